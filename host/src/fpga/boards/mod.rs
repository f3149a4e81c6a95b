//! The lab boards. Each is a module with a [`Board`], and a row of [`MODELS`].

/// The board's files in `constraints/`, joined.
macro_rules! constraints {
    ($($file:literal),+) => { concat!($(include_str!(concat!("../../../constraints/", $file))),+).to_owned() };
}

mod ulx3s;
mod versa;

use bbcredit_hdl::board::Capacity;
use bbcredit_hdl::prelude::Block;
use bbcredit_hdl::verilog::Design;

use super::Job;
use crate::units::Speed;

/// Every board that `bitstream` builds for.
pub const MODELS: &[Model] = &[versa::MODEL, ulx3s::MODEL];

/// A product, which may come in several builds.
pub struct Model {
    /// As `--board` spells it.
    pub name: &'static str,
    /// One line for the help.
    pub about: &'static str,
    /// The build for a speed and an FPGA size.
    pub build: fn(Speed, Option<&str>) -> Built,
}

type Built = Result<Box<dyn Board>, NoSuchBuild>;

/// A speed or a size that a board does not come in.
#[derive(Debug, thiserror::Error)]
#[error("{problem}")]
#[non_exhaustive]
pub struct NoSuchBuild {
    /// What is wrong.
    pub problem: String,
    /// What there is.
    pub choices: &'static str,
}

/// One build of a board.
pub trait Board {
    /// What its block RAM holds.
    fn capacity(&self) -> Capacity;

    /// Its top block, and how many ports that has.
    fn gateware(&self) -> (Box<dyn Block>, usize);

    /// The FPGA and the constraints for `design`, which is that block's Verilog.
    fn job(&self, design: Design) -> Job;
}
