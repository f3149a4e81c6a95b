//! The one description of a port, and what cannot be built.

use std::num::NonZeroU16;

use crate::Width;
use crate::guest::Guest;
use crate::registers::node::Defaults;

/// What a port is built with. [`check`](Self::check) says whether it can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct PortSpec {
    /// Receive buffers, of each lane. They are the most credits that the port can advertise.
    pub buffers: NonZeroU16,
    /// Bits a cycle.
    pub width: Width,
    /// Credit per lane, as in [`Port::with_lanes`](crate::Port::with_lanes). A node's instruments are on lane 0.
    pub lanes: Option<LaneCount>,
    /// Class 2 end-to-end credit, with the registers of [`registers::end_to_end`](crate::registers::end_to_end).
    pub end_to_end: bool,
    /// The registers' defaults that depend on the speed.
    pub defaults: Defaults,
    /// Occurrences that a node can schedule for each kind of fault. Rounded up to a power of two.
    pub fault_schedule_depth: u16,
    /// R_RDYs and checkpoints that a node's return delay can hold. Rounded up to a power of two.
    pub return_delay_depth: u16,
    /// It is the FCoE port: a [`PausePort`](crate::PausePort), alone or in a node.
    #[doc(hidden)]
    pub pause: bool,
    /// What the exporter is to put in place of our logic.
    #[doc(hidden)]
    pub guest: Option<Guest>,
    /// The buffers are a pool that two ports share.
    pub(crate) pooled: bool,
}

/// What stands round a port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layer {
    /// Nothing: a [`Port`](crate::Port).
    Port,
    /// Registers and clock crossings: a [`Core`](crate::Core).
    Core,
    /// Registers and instruments: a [`Node`](crate::Node).
    Node,
    /// A node with the line code and a UART, for a board.
    Lab,
}

/// Why a port cannot be built, or cannot do what is asked of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each has its message")]
#[non_exhaustive]
pub enum Refusal {
    #[error("lanes is {0}, and must be 1 to 4")]
    LaneCount(usize),
    #[error("width cannot be 32 under pause: the FCoE port is 64 bits wide")]
    NarrowPause,
    #[error("the FCoE port keeps no credit, so it cannot have {0}")]
    CreditUnderPause(&'static str),
    #[error("the lab port is 32 bits wide, for 1, 2, 4 and 8G, and has neither lanes nor end-to-end credit")]
    Lab,
    #[error("your design is {0} bits wide, so the port's width must be {0} too")]
    GuestWidth(usize),
    #[error("your port has streams for {theirs} of the lanes, and the link has {link}")]
    GuestLanes { theirs: usize, link: usize },
    #[error(
        "a port cannot have both lanes and BB_SC: a checkpoint names no lane, so credit that it found lost could not \
         be given back to the right one. Set bb_sc_n to 0, or leave it out"
    )]
    LanesWithBbSc,
    #[error("lanes need a login, which gives each its credit")]
    LanesWithoutLogin,
    #[error("extenders answer with R_RDY, so they cannot carry lanes")]
    LanesWithExtenders,
    #[error("the line code of a 64-bit port is 64b/66b, which always scrambles")]
    Unscrambled,
}

/// What is asked of a port, where that does not suit every build.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Demands {
    /// It is to offer BB_SC.
    pub bb_sc: bool,
    /// It is to run without a login.
    pub no_login: bool,
    /// Its link has distance extenders.
    pub extenders: bool,
    /// Its line code is not to scramble.
    pub no_scrambling: bool,
}

impl PortSpec {
    /// `buffers` buffers at 32 bits, with no option, and with instruments small enough for an FPGA.
    pub const fn new(buffers: NonZeroU16) -> Self {
        Self {
            buffers,
            width: Width::Bits32,
            lanes: None,
            end_to_end: false,
            defaults: Defaults::TABLE,
            fault_schedule_depth: 32,
            return_delay_depth: 512,
            pause: false,
            guest: None,
            pooled: false,
        }
    }

    /// The same at another width.
    #[must_use]
    pub const fn at(self, width: Width) -> Self {
        Self { width, ..self }
    }

    /// Whether `layer` can be built so, and can then meet `demands`.
    ///
    /// # Errors
    /// With the first reason why not.
    pub fn check(&self, layer: Layer, demands: Demands) -> Result<(), Refusal> {
        let (is_wide, has_lanes) = (self.width == Width::Bits64, self.lanes.is_some());
        let (guest_width, link) = (self.guest.and_then(Guest::width).unwrap_or(self.width), self.lane_count().max(1));
        let theirs = if let Some(Guest::Port { lanes, .. }) = self.guest { lanes } else { link };
        let refusals = [
            (self.pause && !is_wide, Refusal::NarrowPause),
            (self.pause && has_lanes, Refusal::CreditUnderPause("lanes")),
            (self.pause && self.end_to_end, Refusal::CreditUnderPause("end-to-end credit")),
            (layer == Layer::Lab && (is_wide || has_lanes || self.end_to_end), Refusal::Lab),
            (self.pause && self.guest.is_some(), Refusal::CreditUnderPause("a design of your own")),
            (guest_width != self.width, Refusal::GuestWidth(32 * guest_width.words())),
            (theirs < link || (theirs > 1) != has_lanes, Refusal::GuestLanes { theirs, link }),
            (has_lanes && demands.bb_sc, Refusal::LanesWithBbSc),
            (has_lanes && demands.no_login, Refusal::LanesWithoutLogin),
            (has_lanes && demands.extenders, Refusal::LanesWithExtenders),
            (is_wide && demands.no_scrambling, Refusal::Unscrambled),
        ];
        refusals.into_iter().find(|(applies, _)| *applies).map_or(Ok(()), |(_, refusal)| Err(refusal))
    }

    /// The lanes whose credit goes back as VC_RDY.
    pub(crate) fn lane_count(&self) -> usize {
        self.lanes.map_or(0, LaneCount::get)
    }
}

/// The simulator's builds. Credits are a register, so a few sizes serve every scenario.
#[doc(hidden)]
impl PortSpec {
    /// With the most buffers.
    pub const LARGE: Self = Self {
        fault_schedule_depth: 1024,
        return_delay_depth: 2 * 8192,
        ..Self::new(NonZeroU16::new(8192).expect("it is not zero"))
    };
    /// It acts alike, in a sixteenth of the memory.
    pub const SMALL: Self = Self { buffers: NonZeroU16::new(512).expect("it is not zero"), ..Self::LARGE };
    /// A link with fewer lanes leaves the rest idle.
    pub const LANES: Self = Self { lanes: Some(LaneCount::Four), ..Self::SMALL };
    pub const END_TO_END: Self = Self { end_to_end: true, ..Self::SMALL };
    pub const PAUSE: Self = Self { pause: true, defaults: Defaults::PAUSE, ..Self::SMALL.at(Width::Bits64) };
}

/// How many lanes a port is built with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "they are numbers")]
#[non_exhaustive]
pub enum LaneCount {
    Two = 2,
    Three = 3,
    Four = 4,
}

impl LaneCount {
    /// As a number.
    pub fn get(self) -> usize {
        self as usize
    }

    /// From a number. One lane is a port without lanes.
    ///
    /// # Errors
    /// Unless it is 1 to 4.
    pub fn of(lanes: usize) -> Result<Option<Self>, Refusal> {
        let count = [Self::Two, Self::Three, Self::Four].into_iter().find(|count| count.get() == lanes);
        if count.is_some() || lanes == 1 { Ok(count) } else { Err(Refusal::LaneCount(lanes)) }
    }
}
