//! The lab boards as jobs.

use bbcredit_hdl::board::{Capacity, Ulx3s, Ulx3sSize, Versa, VersaSpeed};
use bbcredit_hdl::verilog::export;

use super::{FpgaError, Job, Part};
use crate::units::Speed;

macro_rules! constraints {
    ($($file:literal),+) => { concat!($(include_str!(concat!("../../constraints/", $file))),+) };
}

/// A lab board, in one of its builds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Board(Build);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Build {
    Versa(VersaSpeed),
    Ulx3s(Ulx3sSize, Part),
}

impl Board {
    /// The ECP5-5G Versa, if `speed` is 2G or 4G.
    pub fn versa(speed: Speed) -> Option<Self> {
        let speed = [VersaSpeed::Gfc2, VersaSpeed::Gfc4].into_iter().find(|known| *known as u32 == speed.gfc())?;
        Some(Self(Build::Versa(speed)))
    }

    /// The ULX3S, with an FPGA of this many thousand LUTs: 12, 25, 45 or 85.
    pub fn ulx3s(size: u32) -> Option<Self> {
        let (size, name, flag) = match size {
            12 => (Ulx3sSize::Lfe25, "LFE5U-12F-6", "--12k"),
            25 => (Ulx3sSize::Lfe25, "LFE5U-25F-6", "--25k"),
            45 => (Ulx3sSize::Lfe45, "LFE5U-45F-6", "--45k"),
            85 => (Ulx3sSize::Lfe85, "LFE5U-85F-6", "--85k"),
            _ => return None,
        };
        Some(Self(Build::Ulx3s(size, Part { name, flag, grade: "6" })))
    }

    /// `versa` or `ulx3s`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Build::Versa(_) => "versa",
            Build::Ulx3s(..) => "ulx3s",
        }
    }

    /// The speed of its links.
    pub fn speed(self) -> Speed {
        if self.0 == Build::Versa(VersaSpeed::Gfc4) { Speed::G4 } else { Speed::G2 }
    }

    /// Receive buffers, which its ports share.
    pub fn buffers(self) -> u16 {
        self.capacity().buffers
    }

    /// The longest emulated fibre in words one way, or 0 with a real one.
    pub fn fibre_words(self) -> usize {
        self.capacity().fibre_words
    }

    fn capacity(self) -> Capacity {
        match self.0 {
            Build::Versa(_) => Versa::CAPACITY,
            Build::Ulx3s(size, _) => size.capacity(),
        }
    }

    /// Its Verilog, FPGA and constraints.
    ///
    /// # Errors
    /// If the gateware cannot be exported.
    pub fn job(self) -> Result<Job, FpgaError> {
        let top = format!("bbcredit_{}", self.name());
        let (design, part, constraints) = match self.0 {
            Build::Versa(speed) => {
                let constraints = match speed {
                    VersaSpeed::Gfc2 => constraints!("versa/pins.lpf", "versa/clocks-2g.lpf"),
                    VersaSpeed::Gfc4 => constraints!("versa/pins.lpf", "versa/clocks-4g.lpf"),
                };
                (export(&Versa::new(speed), &top)?, Part::VERSA, constraints)
            }
            Build::Ulx3s(size, part) => {
                (export(&Ulx3s::new(size), &top)?, part, constraints!("ulx3s/pins.lpf", "ulx3s/clocks.lpf"))
            }
        };
        Ok(Job {
            design,
            part,
            constraints: constraints.to_owned(),
            free_pins: false,
            compact: matches!(self.0, Build::Ulx3s(..)),
        })
    }
}
