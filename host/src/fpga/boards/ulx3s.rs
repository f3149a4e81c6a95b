use bbcredit_hdl::board::{Capacity, Ulx3s, Ulx3sSize};
use bbcredit_hdl::prelude::Block;
use bbcredit_hdl::verilog::Design;

use super::{Board, Built, Model, NoSuchBuild};
use crate::fpga::{Job, Part};
use crate::units::Speed;

pub(super) const MODEL: Model = Model { name: "ulx3s", about: "ULX3S: two ports joined by an emulated fibre", build };

struct Build(Ulx3sSize, Part);

fn build(speed: Speed, size: Option<&str>) -> Built {
    if speed != Speed::G2 {
        return Err(NoSuchBuild { problem: format!("the ULX3S has no build for {speed}"), choices: "it runs at 2G" });
    }
    let size = size.unwrap_or("85");
    let (size, name, flag) = match size.trim_end_matches(['f', 'F', 'k', 'K']) {
        "12" => (Ulx3sSize::Lfe25, "LFE5U-12F-6", "--12k"),
        "25" => (Ulx3sSize::Lfe25, "LFE5U-25F-6", "--25k"),
        "45" => (Ulx3sSize::Lfe45, "LFE5U-45F-6", "--45k"),
        "85" => (Ulx3sSize::Lfe85, "LFE5U-85F-6", "--85k"),
        _ => {
            let problem = format!("the ULX3S has no build for size {size:?}");
            return Err(NoSuchBuild { problem, choices: "use 12, 25, 45 or 85, as printed on the FPGA" });
        }
    };
    Ok(Box::new(Build(size, Part { name, flag, grade: "6" })))
}

impl Board for Build {
    fn capacity(&self) -> Capacity {
        self.0.capacity()
    }

    fn gateware(&self) -> (Box<dyn Block>, usize) {
        (Box::new(Ulx3s::new(self.0)), 2)
    }

    fn job(&self, design: Design) -> Job {
        let constraints = constraints!("ulx3s/pins.lpf", "ulx3s/clocks.lpf");
        Job { design, part: self.1, constraints, free_pins: false, compact: true }
    }
}
