//! The one description of a port, and what cannot be built.

use std::num::NonZeroU16;

use crate::Width;
use crate::guest::Guest;
use crate::registers::Under;
use crate::registers::node::Defaults;

/// What a port is built with. [`check`](Self::check) says whether it can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct PortSpec {
    /// Receive buffers, of each lane. They are the most credits that the port can advertise.
    pub buffers: NonZeroU16,
    /// Buffers beyond the credits advertised take frames that come without credit. Otherwise those are overruns.
    pub spares: bool,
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
    /// The buffers are a pool that ports share: one [`BufferPool`](crate::buffer::BufferPool) for each lane, all alike.
    #[doc(hidden)]
    pub pooled: bool,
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
    /// A node with the line code and a UART: the lab port, or a board's own.
    Lab,
    /// Only its line code or its adapter, to face other equipment.
    Line,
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
    #[error("`{0}` means nothing under pause")]
    CreditUnderPause(&'static str),
    #[error("`{0}` means nothing under credit")]
    PauseUnderCredit(&'static str),
    #[error("speed cannot be {0}G under pause: it must be 10, 25 or 40G")]
    SpeedUnderPause(u32),
    #[error("speed can be {0}G only under pause")]
    SpeedUnderCredit(u32),
    #[error("a board's port cannot have {0}")]
    Lab(&'static str),
    #[error("the free-running clock must be 16MHz to 250MHz")]
    FreeClock,
    #[error("your design is {0} bits wide, so the port's width must be {0} too")]
    GuestWidth(usize),
    #[error("your port has streams for {theirs} of the lanes, and the link has {link}")]
    GuestLanes { theirs: usize, link: usize },
    #[error("a design of your own that has the receive buffers cannot take them from a pool")]
    GuestInPool,
    #[error(
        "a port cannot have both lanes and BB_SC: a checkpoint names no lane, so credit that it found lost could not \
         be given back to the right one. Set bb_sc_n to 0, or leave it out"
    )]
    LanesWithBbSc,
    #[error("lanes need a login, which gives each its credit")]
    LanesWithoutLogin,
    #[error("extenders learn the credit from the login, so without one they would do nothing")]
    ExtendersWithoutLogin,
    #[error("extenders answer with R_RDY, so they cannot carry lanes")]
    LanesWithExtenders,
    #[error("the line code of a 64-bit port is 64b/66b, which always scrambles")]
    Unscrambled,
    #[error("{0}G uses 8b/10b, which is 32 bits wide, so with the line code the width must be 32")]
    NarrowCode(u32),
    #[error("{0}G uses 64b/66b, which is 64 bits wide, so with the line code the width must be 64")]
    WideCode(u32),
    #[error("there is no line code here for {0}G, which needs forward error correction")]
    NoCode(u32),
    #[error("extenders pass words on, so they cannot carry the line code")]
    ExtendersWithCode,
    #[error(
        "extenders cannot carry BB_SC: they answer frames themselves, so the checkpoints come out false and reset the \
         link. Set bb_sc_n to 0, or leave it out"
    )]
    ExtendersWithBbSc,
}

/// A link's speed, as the number in its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is named for its kind of link")]
pub enum Rate {
    FibreChannel(u32),
    Ethernet(u32),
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
    /// It is to run through the line code.
    pub line_code: bool,
    /// Its line code is not to scramble.
    pub no_scrambling: bool,
    /// The speed that its link is to have.
    pub speed: Option<Rate>,
    /// The clock from which a lab port's UART runs.
    pub free_clock_hz: Option<u32>,
    /// A setting, a flag, a fault or a figure that is named, and the flow control that it belongs to.
    pub named: Option<(&'static str, Under)>,
}

impl PortSpec {
    /// `buffers` buffers at 32 bits, with no option, and with instruments small enough for an FPGA.
    pub const fn new(buffers: NonZeroU16) -> Self {
        Self {
            buffers,
            spares: true,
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

    /// The same without spares, so that it stands for a port that has as many buffers as it advertises credits.
    pub(crate) const fn of_any_size(buffers: NonZeroU16) -> Self {
        Self { spares: false, ..Self::new(buffers) }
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
        let (is_lab, is_coded) = (layer == Layer::Lab, demands.line_code || layer == Layer::Line);
        let (name, under) = demands.named.unwrap_or(("", Under::Either));
        let (gfc, gbps) = match demands.speed {
            Some(Rate::FibreChannel(gfc)) => (gfc, 0),
            Some(Rate::Ethernet(gbps)) => (0, gbps),
            None => (0, 0),
        };
        let refusals = [
            (is_lab && self.pause, Refusal::Lab("pause")),
            (self.pause && under == Under::Credit, Refusal::CreditUnderPause(name)),
            (!self.pause && under == Under::Pause, Refusal::PauseUnderCredit(name)),
            (self.pause && gfc > 0, Refusal::SpeedUnderPause(gfc)),
            (!self.pause && gbps > 0, Refusal::SpeedUnderCredit(gbps)),
            (self.pause && !is_wide, Refusal::NarrowPause),
            (self.pause && has_lanes, Refusal::CreditUnderPause("lanes")),
            (self.pause && self.end_to_end, Refusal::CreditUnderPause("end_to_end")),
            (self.pause && self.pooled, Refusal::CreditUnderPause("pooled")),
            // From 16 cycles a bit, the UART is within 3% of its rate.
            (demands.free_clock_hz.is_some_and(|hz| !(16_000_000..=250_000_000).contains(&hz)), Refusal::FreeClock),
            (is_lab && gfc > 8, Refusal::Lab("that speed: it is for 1, 2, 4 and 8G")),
            (is_lab && is_wide, Refusal::Lab("a width of 64 bits: it is 32 bits wide")),
            (is_lab && has_lanes, Refusal::Lab("lanes")),
            (is_lab && self.end_to_end, Refusal::Lab("end-to-end credit")),
            (self.pause && self.guest.is_some(), Refusal::CreditUnderPause("rtl")),
            (guest_width != self.width, Refusal::GuestWidth(32 * guest_width.words())),
            (theirs < link || (theirs > 1) != has_lanes, Refusal::GuestLanes { theirs, link }),
            (
                self.pooled && matches!(self.guest, Some(Guest::Port { .. } | Guest::Buffer { .. })),
                Refusal::GuestInPool,
            ),
            (has_lanes && demands.bb_sc, Refusal::LanesWithBbSc),
            (has_lanes && demands.no_login, Refusal::LanesWithoutLogin),
            (has_lanes && demands.extenders, Refusal::LanesWithExtenders),
            (is_wide && demands.no_scrambling, Refusal::Unscrambled),
            (demands.extenders && is_coded, Refusal::ExtendersWithCode),
            (demands.extenders && demands.bb_sc, Refusal::ExtendersWithBbSc),
            (demands.extenders && demands.no_login, Refusal::ExtendersWithoutLogin),
            (layer == Layer::Line && gfc > 16, Refusal::NoCode(gfc)),
            (is_coded && is_wide && (1..=8).contains(&gfc), Refusal::NarrowCode(gfc)),
            (is_coded && !is_wide && gfc > 8, Refusal::WideCode(gfc)),
        ];
        refusals.into_iter().find(|(applies, _)| *applies).map_or(Ok(()), |(_, refusal)| Err(refusal))
    }

    /// The pools in which it has a share.
    pub(crate) fn pools(&self) -> usize {
        if self.pooled { self.lane_count().max(1) } else { 0 }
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
        ..Self::of_any_size(NonZeroU16::new(8192).expect("it is not zero"))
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
