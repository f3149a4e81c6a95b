//! Tops for the lab boards. `constraints/` holds their pins and clocks.

mod console;
mod cues;
mod far_end;
mod fibre;
mod flight;
mod frequency;
mod lab_port;
mod pll;
mod rig;
mod sfp;
mod trace;
mod ulx3s;
mod versa;

use std::num::NonZeroU16;

pub use fibre::Fibre;
pub use frequency::FrequencyMeter;
pub use lab_port::{LabOptions, LabPort};
pub use trace::Trace;
pub use ulx3s::{Ulx3s, Ulx3sSize, VirtualBoard};
pub use versa::{Gearbox, Sequencer, Versa, VersaSpeed, VirtualVersa};

const WORD_HZ_PER_GFC: u32 = 26_562_500;

/// What fits in a board's block RAM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capacity {
    /// Receive buffers, which the board's ports share.
    pub buffers: u16,
    /// The longest emulated fibre, in words one way.
    pub fibre_words: usize,
}

impl Capacity {
    fn non_zero_buffers(self) -> NonZeroU16 {
        NonZeroU16::new(self.buffers).unwrap_or(NonZeroU16::MIN)
    }
}
