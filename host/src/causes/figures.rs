//! What the judge is told of a port.

use crate::units::{Speed, TimeSpan};

/// One port over some stretch of time. Times are shares of that, 0 to 1. What is not known keeps its default.
#[derive(Debug, Clone, Default)]
pub struct Figures {
    pub name: String,
    /// The place of the fibre's far end among the ports. On a loop it is the port's own.
    pub peer: usize,
    pub speed: Option<Speed>,
    /// Time spent on frames and their gaps.
    pub busy: Option<f64>,
    /// Time with a frame ready and no credit, or paused.
    pub waiting: Option<f64>,
    /// Time with the link down.
    pub down: f64,
    /// The most time that its own R_RDYs, checkpoints or pause frames can have taken.
    pub returns: f64,
    /// The share of line rate that is offered through it, which may pass 1, and the ports that offer it.
    pub load: Option<f64>,
    pub sources: Vec<usize>,
    /// Bytes of payload that would arrive in a second of full line.
    pub payload_rate: Option<f64>,
    /// The frames that each count below is weighed against.
    pub frames: Option<u64>,
    /// Those that it dropped for want of credit.
    pub dropped: u64,
    /// Those that the link damaged or lost while it was up.
    pub damaged: u64,
    /// Link resets and failures.
    pub interruptions: u64,
    pub ended_down: bool,
    pub credit: Credit,
    /// Only for a sender in class 2.
    pub acks: Option<Acks>,
    /// Only under pause.
    pub pause: Option<Pause>,
    /// What empties its receive buffers.
    pub reader: Reader,
    /// The first port of the deadlock that it is in.
    pub ring: Option<usize>,
}

/// A port's transmit credit.
#[derive(Debug, Clone, Default)]
pub struct Credit {
    /// What the peer advertises.
    pub given: Option<u64>,
    /// The share of line rate that those allow if the peer is prompt. It may pass 1.
    pub window: Option<f64>,
    /// The share by which the rate must fall short of `window` for a reader that is not seen to be called slow.
    pub tolerance: f64,
    /// The time in which a prompt peer's credit comes back, and the fewest credits that fill the link.
    pub round: Option<TimeSpan>,
    pub needed: Option<u64>,
    /// Credits that BB_SC gave back, and the frames between its checkpoints.
    pub recovered: u64,
    pub period: Option<u64>,
    /// Other credits that went missing, or may have.
    pub missing: u64,
    /// Some stayed lost: to the end, or until the credit-loss time-out.
    pub has_leaked: bool,
    pub timeouts: u64,
    /// Claims of credit that was not owed.
    pub false_claims: u64,
}

/// A sender's end-to-end credit.
#[derive(Debug, Clone, Default)]
pub struct Acks {
    /// The frames that may be unacknowledged.
    pub given: u64,
    /// As many as cover the way there and back.
    pub needed: u64,
    /// Time with none of them at hand.
    pub waiting: f64,
    /// Something on the way, or at its end, could take no more frames.
    pub is_paced: bool,
}

/// A port that its peer pauses.
#[derive(Debug, Clone, Default)]
pub struct Pause {
    /// Time paused beyond what the peer asked, after a lost XON.
    pub unasked: f64,
    /// The peer's lowest resume threshold that keeps its buffer from running dry.
    pub resume_needed: u32,
}

/// What empties a port's receive buffers.
#[derive(Debug, Clone, Default)]
pub enum Reader {
    #[default]
    Unknown,
    /// A device, with each pace that it kept. One that has `stopped` holds frames and reads none.
    Device { paces: Vec<Pace>, stopped: bool },
    /// A switch, with the time for which a frame waited for each output.
    Switch(Vec<(usize, f64)>),
}

/// A stretch in which a reader took frames at one rate.
#[derive(Debug, Clone, Default)]
pub struct Pace {
    pub time: f64,
    /// As a share of line rate.
    pub rate: f64,
    /// What it did, such as "held each frame for 10us".
    pub manner: String,
}

impl Figures {
    /// This port, and second a peer of which nothing is known.
    pub fn alone(self) -> [Self; 2] {
        [Self { peer: 1, ..self }, Self { name: "its peer".into(), ..Self::default() }]
    }

    pub(super) fn busy(&self) -> f64 {
        self.busy.unwrap_or(0.0)
    }

    /// The share of line rate that it would use if nothing held it back.
    pub(super) fn wanted(&self) -> f64 {
        self.load.unwrap_or(1.0).min(1.0)
    }

    pub(super) fn dropped_share(&self) -> f64 {
        self.dropped as f64 / self.frames.unwrap_or(0).saturating_add(self.dropped).max(1) as f64
    }

    /// The time lost to flow control. A frame that is dropped stands for the time that it would have taken.
    pub(super) fn waited(&self) -> f64 {
        self.waiting.unwrap_or(0.0).max(self.dropped_share() * self.wanted()).min(1.0 - self.busy())
    }

    /// The pace of its reader that cost the most, if any was below line rate.
    pub fn slowest_pace(&self) -> Option<&Pace> {
        let Reader::Device { paces, .. } = &self.reader else { return None };
        let cost = |pace: &&Pace| pace.time * (1.0 - pace.rate);
        paces.iter().max_by(|a, b| cost(a).total_cmp(&cost(b))).filter(|pace| pace.rate < 1.0)
    }

    /// The output of its switch for which its frames waited longest, and that time.
    pub(super) fn worst_output(&self) -> Option<(usize, f64)> {
        let Reader::Switch(outputs) = &self.reader else { return None };
        outputs.iter().copied().max_by(|a, b| a.1.total_cmp(&b.1))
    }

    pub(super) fn has_stopped(&self) -> bool {
        matches!(self.reader, Reader::Device { stopped: true, .. })
    }
}
