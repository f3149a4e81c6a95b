use bbcredit_hdl::board::{Capacity, Versa, VersaSpeed};
use bbcredit_hdl::prelude::Block;
use bbcredit_hdl::verilog::Design;

use super::{Board, Built, Model, NoSuchBuild};
use crate::fpga::{Job, Part};
use crate::units::Speed;

pub(super) const MODEL: Model = Model { name: "versa", about: "Lattice ECP5-5G Versa: one port on the SERDES", build };

struct Build(VersaSpeed);

fn build(speed: Speed, size: Option<&str>) -> Built {
    match (speed, size) {
        (_, Some(_)) => {
            Err(NoSuchBuild { problem: "the Versa comes in one size".into(), choices: "leave the size out" })
        }
        (Speed::G2, _) => Ok(Box::new(Build(VersaSpeed::Gfc2))),
        (Speed::G4, _) => Ok(Box::new(Build(VersaSpeed::Gfc4))),
        _ => Err(NoSuchBuild { problem: format!("the Versa has no build for {speed}"), choices: "use 2G or 4G" }),
    }
}

impl Board for Build {
    fn capacity(&self) -> Capacity {
        Versa::CAPACITY
    }

    fn gateware(&self) -> (Box<dyn Block>, usize) {
        (Box::new(Versa::new(self.0)), 1)
    }

    fn job(&self, design: Design) -> Job {
        let constraints = match self.0 {
            VersaSpeed::Gfc2 => constraints!("versa/pins.lpf", "versa/clocks-2g.lpf"),
            VersaSpeed::Gfc4 => constraints!("versa/pins.lpf", "versa/clocks-4g.lpf"),
        };
        Job { design, part: Part::VERSA, constraints, free_pins: false, compact: false }
    }
}
