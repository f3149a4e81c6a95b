//! Holds a design's pins to a ledger with no latency.

use std::collections::VecDeque;

use super::trial::{Phase, Trial};
use super::{Event, Evidence};

const TRACE_LENGTH: usize = 10;

/// The bits of the bench's record of a cycle.
#[derive(Clone, Copy)]
enum Bit {
    FrameAllowed,
    RrdyDue,
    BbScsDue,
    BbScrDue,
    FrameReceived,
    RrdyReceived,
    BbScsReceived,
    BbScrReceived,
    BufferFreed,
    FrameDropped,
    FrameSent,
    RrdySent,
    BbScsSent,
    BbScrSent,
    FrameLost,
    RrdyLost,
    BbScsLost,
    BbScrLost,
    Invented,
}

/// The bits from `FrameReceived` on, and then one of the judge's own.
const EVENT_NAMES: [&str; 16] = [
    "frame_received",
    "rrdy_received",
    "bb_scs_received",
    "bb_scr_received",
    "buffer_freed",
    "frame_dropped",
    "frame_sent",
    "rrdy_sent",
    "bb_scs_sent",
    "bb_scr_sent",
    "(a frame is lost on its way here)",
    "(an R_RDY is lost on its way here)",
    "(a BB_SCs is lost on its way here)",
    "(a BB_SCr is lost on its way here)",
    "(invented by the link)",
    "reset",
];
const RESET_EVENT: u32 = 1 << (EVENT_NAMES.len() - 1);

/// How often each situation arose.
#[derive(Default)]
pub(super) struct Tally {
    pub ran_out: u64,
    pub rrdys_received: u64,
    pub rrdys_sent: u64,
    pub takes_with_return: u64,
    pub frees_with_answer: u64,
    pub dropped: u64,
    pub invented: u64,
    pub lost: u64,
    pub checkpoints_sent: u64,
    pub recoveries: u64,
    pub recoveries_after_lost_checkpoint: u64,
    pub resets_in_traffic: u64,
}

/// The pins and words of one of the two things that an engine sends.
struct Kind {
    offer: (Bit, &'static str),
    checkpoint_due: (Bit, &'static str),
    sent: Bit,
    checkpoint_sent: Bit,
    items: &'static str,
    none_left: &'static str,
    some_left: &'static str,
}

const FRAMES: Kind = Kind {
    offer: (Bit::FrameAllowed, "frame_allowed"),
    checkpoint_due: (Bit::BbScsDue, "bb_scs_due"),
    sent: Bit::FrameSent,
    checkpoint_sent: Bit::BbScsSent,
    items: "frames",
    none_left: "no credit is left",
    some_left: "there has been credit",
};

const RRDYS: Kind = Kind {
    offer: (Bit::RrdyDue, "rrdy_due"),
    checkpoint_due: (Bit::BbScrDue, "bb_scr_due"),
    sent: Bit::RrdySent,
    checkpoint_sent: Bit::BbScrSent,
    items: "R_RDYs",
    none_left: "no R_RDY is owed",
    some_left: "an R_RDY has been owed",
};

#[derive(Clone, Copy)]
struct Record(u32);

impl Record {
    fn has(self, bit: Bit) -> bool {
        self.0 >> bit as u32 & 1 == 1
    }

    fn count(self, bit: Bit) -> u32 {
        self.has(bit).into()
    }
}

/// What a correct engine may send of one kind.
#[derive(Default)]
struct Lane {
    /// Credit left, or R_RDYs owed.
    available: u32,
    since_checkpoint: u32,
    /// Cycles until the outputs must have caught up with the last word sent.
    settling: u32,
    ready_for: u32,
}

#[derive(Clone, Copy)]
struct Terms {
    /// 2^N, or `None` with BB_SC off.
    period: Option<u32>,
    latency: u32,
    minds_checkpoints: bool,
}

impl Lane {
    fn step(&mut self, kind: &Kind, record: Record, terms: Terms) -> Result<(), String> {
        let checkpoint_owed = terms.period == Some(self.since_checkpoint);
        self.settling = self.settling.saturating_sub(1);
        if self.settling == 0 {
            self.check(kind, record, terms, checkpoint_owed)?;
        }
        if record.has(kind.sent) {
            self.available -= 1;
            self.since_checkpoint += 1;
            self.settling = terms.latency;
        } else if record.has(kind.checkpoint_sent) {
            self.since_checkpoint = 0;
            self.settling = terms.latency;
        }
        self.ready_for = if self.available > 0 && !checkpoint_owed { self.ready_for + 1 } else { 0 };
        Ok(())
    }

    fn check(&self, kind: &Kind, record: Record, terms: Terms, checkpoint_owed: bool) -> Result<(), String> {
        let Kind { offer: (offer, offer_pin), checkpoint_due: (due, due_pin), items, none_left, some_left, .. } = *kind;
        let (count, latency) = (self.since_checkpoint, terms.latency);
        // The framer puts a due checkpoint first, so the offer beside it does not matter.
        Err(match (record.has(due), terms.period) {
            (true, None) if terms.minds_checkpoints => format!("{due_pin} is high, but BB_SC is off"),
            (true, Some(period)) if !checkpoint_owed => format!("{due_pin} is high after {count} of {period} {items}"),
            (true, _) => return Ok(()),
            _ if checkpoint_owed => {
                format!("{due_pin} is still low {latency} cycles after the last of {count} {items}")
            }
            _ if record.has(offer) && self.available == 0 => format!("{offer_pin} is high, but {none_left}"),
            _ if !record.has(offer) && self.ready_for >= latency => {
                format!("{offer_pin} is low, but {some_left} for {} cycles", self.ready_for)
            }
            _ => return Ok(()),
        })
    }
}

/// Frames or R_RDYs received since the last checkpoint received.
#[derive(Default)]
struct Arrivals {
    count: u32,
    checkpoint_was_lost: bool,
}

impl Arrivals {
    /// How many a checkpoint in this cycle finds lost.
    fn step(&mut self, [item, checkpoint, lost]: [bool; 3], period: Option<u32>, tally: &mut Tally) -> u32 {
        self.count += u32::from(item);
        self.checkpoint_was_lost |= lost;
        let Some(period) = period.filter(|_| checkpoint) else { return 0 };
        let missing = (period - self.count % period) % period;
        tally.recoveries += u64::from(missing > 0);
        tally.recoveries_after_lost_checkpoint += u64::from(missing > 0 && self.checkpoint_was_lost);
        *self = Self::default();
        missing
    }
}

pub(super) struct Judge {
    pub tally: Tally,
    cycle: u64,
    terms: Terms,
    /// A direction with no traffic is not judged, or its bugs would fail the other's rules.
    design_sends: bool,
    peer_sends: bool,
    frames_out: Lane,
    rrdys_out: Lane,
    frames_in: Arrivals,
    rrdys_in: Arrivals,
    /// The cycle, its event bits, and the credit and the R_RDYs owed after it.
    recent: VecDeque<(u64, u32, u32, u32)>,
}

impl Judge {
    pub fn new(trial: &Trial, latency: u32) -> Self {
        Self {
            tally: Tally::default(),
            cycle: 0,
            terms: Terms { period: None, latency, minds_checkpoints: trial.minds_checkpoints },
            design_sends: trial.phases.iter().any(|phase| phase.activity.design.offer > 0),
            peer_sends: trial.phases.iter().any(|phase| phase.activity.peer.offer > 0),
            frames_out: Lane::default(),
            rrdys_out: Lane::default(),
            frames_in: Arrivals::default(),
            rrdys_in: Arrivals::default(),
            recent: VecDeque::new(),
        }
    }

    /// Takes the record of the next cycle, and says what is wrong with it.
    pub fn step(&mut self, phase: &Phase, record: u32) -> Result<(), String> {
        if phase.reset {
            self.reset(phase);
        } else {
            self.exchange(phase, Record(record))?;
            self.note(record >> Bit::FrameReceived as u32);
        }
        self.cycle += 1;
        Ok(())
    }

    fn reset(&mut self, phase: &Phase) {
        self.tally.resets_in_traffic += u64::from(self.frames_in.count + self.rrdys_out.available > 0);
        self.terms.period = (phase.bb_sc_n > 0).then_some(1 << phase.bb_sc_n);
        self.frames_out = Lane { available: phase.credits.into(), ..Lane::default() };
        (self.rrdys_out, self.frames_in, self.rrdys_in) = Default::default();
        self.recent.pop_back_if(|(_, events, ..)| *events == RESET_EVENT);
        self.note(RESET_EVENT);
    }

    fn exchange(&mut self, phase: &Phase, record: Record) -> Result<(), String> {
        let (tally, period) = (&mut self.tally, self.terms.period);
        let has = |bits: [Bit; 3]| bits.map(|bit| record.has(bit));
        let restored = self.rrdys_in.step(has([Bit::RrdyReceived, Bit::BbScrReceived, Bit::BbScrLost]), period, tally);
        let resent = self.frames_in.step(has([Bit::FrameReceived, Bit::BbScsReceived, Bit::BbScsLost]), period, tally);
        let credit = self.frames_out.available + record.count(Bit::RrdyReceived) + restored;
        self.frames_out.available = credit.min(phase.credits.into());
        self.rrdys_out.available += record.count(Bit::BufferFreed) + record.count(Bit::FrameDropped) + resent;

        if self.design_sends {
            self.frames_out.step(&FRAMES, record, self.terms)?;
        }
        if self.peer_sends {
            self.rrdys_out.step(&RRDYS, record, self.terms)?;
        }

        let count = |bit| u64::from(record.has(bit));
        tally.ran_out += u64::from(record.has(Bit::FrameSent) && self.frames_out.available == 0);
        tally.rrdys_received += count(Bit::RrdyReceived);
        tally.rrdys_sent += count(Bit::RrdySent);
        tally.takes_with_return += count(Bit::FrameSent) & count(Bit::RrdyReceived);
        tally.frees_with_answer += count(Bit::RrdySent) & count(Bit::BufferFreed);
        tally.dropped += count(Bit::FrameDropped);
        tally.invented += count(Bit::Invented);
        tally.lost += count(Bit::FrameLost) + count(Bit::RrdyLost);
        tally.checkpoints_sent += count(Bit::BbScsSent) + count(Bit::BbScrSent);
        Ok(())
    }

    fn note(&mut self, events: u32) {
        if events != 0 {
            if self.recent.len() == TRACE_LENGTH {
                self.recent.pop_front();
            }
            self.recent.push_back((self.cycle, events, self.frames_out.available, self.rrdys_out.available));
        }
    }

    pub fn evidence(&self, phase: &Phase, problem: String, halted: bool) -> Box<Evidence> {
        let event = |&(cycle, events, credit, owed): &(u64, u32, u32, u32)| {
            let names = EVENT_NAMES.iter().enumerate().filter(|(bit, _)| events >> bit & 1 == 1);
            Event { cycle, what: names.map(|(_, name)| *name).collect(), credit, owed }
        };
        let trace = self.recent.iter().map(event).collect();
        let Phase { credits, bb_sc_n, .. } = *phase;
        Box::new(Evidence { problem, halted, cycle: self.cycle, credits, bb_sc_n, trace, wave: None })
    }
}
