//! A port's counters, from the words on its wire.

use bbcredit_hdl::registers::counters::{self as c, Counter, FIRST_OFFSET};

use super::waits::Waits;
use crate::monitor::Found;
use crate::word::Meaning;
use crate::{Monitor, PortStatus, Word};

/// A primitive sequence counts after this many equal words.
const SEQUENCE_RUN: u32 = 3;
/// A port's pins show a frame within this many word times of its SOF.
const PIN_DELAY: u64 = 32;

/// The counters that the wire shows.
const COUNTED: &[Counter] = &[
    c::FRAMES_IN,
    c::FRAMES_OUT,
    c::BYTES_IN,
    c::BYTES_OUT,
    c::TX_TRANSITIONS_TO_ZERO,
    c::RX_TRANSITIONS_TO_ZERO,
    c::TXWAIT_TICKS,
    c::ELAPSED_TICKS,
    c::BB_SCS_ACTIONS,
    c::BB_SCS_CREDITS_RESENT,
    c::BB_SCR_ACTIONS,
    c::BB_SCR_CREDITS_RESTORED,
    c::FRAMES_DELIVERED,
    c::ELAPSED_CYCLES,
    c::CRC_ERRORS,
    c::INVALID_WORDS,
    c::LINK_RESETS,
    c::OLS_IN,
    c::OLS_OUT,
    c::LRR_IN,
    c::LRR_OUT,
    c::NOS_IN,
    c::NOS_OUT,
    c::LR_IN,
    c::LR_OUT,
];

/// One direction of the wire.
#[derive(Clone, Copy, Default)]
struct Side {
    last: Word,
    /// How often in a row that has come, if it is a word of a primitive sequence.
    run: u32,
    in_frame: bool,
    is_damaged: bool,
    since_sof: u64,
}

/// What a port has counted since it was cleared.
#[derive(Clone)]
pub struct WireCounts {
    totals: [u64; 64],
    /// Sent, and received.
    sides: [Side; 2],
    before: PortStatus,
    was_active: bool,
    /// Words that have arrived damaged between frames, and those of them that began a frame.
    damaged: u64,
    lost_sofs: u64,
    pub(crate) waits: Waits,
}

impl Default for WireCounts {
    fn default() -> Self {
        let (sides, before, waits) = Default::default();
        Self { totals: [0; _], sides, before, was_active: false, damaged: 0, lost_sofs: 0, waits }
    }
}

fn place(counter: Counter) -> usize {
    usize::from(counter.offset - FIRST_OFFSET) / 2
}

impl WireCounts {
    /// Each counter that the wire shows, where a tick is `tick` word times.
    pub fn counters(&self, tick: f64) -> impl Iterator<Item = (Counter, u64)> {
        let ticks = move |cycles: u64| (cycles as f64 / tick) as u64;
        COUNTED.iter().map(move |&counter| match counter {
            c::ELAPSED_TICKS => (counter, ticks(self.get(c::ELAPSED_CYCLES))),
            c::TXWAIT_TICKS => (counter, ticks(self.waiting())),
            _ => (counter, self.get(counter)),
        })
    }

    /// One of those that are not in ticks.
    pub fn get(&self, counter: Counter) -> u64 {
        self.totals[place(counter)]
    }

    /// Word times with a frame ready, the line free and no credit.
    pub fn waiting(&self) -> u64 {
        self.waits.total()
    }

    /// How many separate waits those were.
    pub fn wait_count(&self) -> u64 {
        self.waits.count
    }

    /// The words that arrived damaged between frames and began none. Each may have been an R_RDY.
    pub fn lost_rrdys(&self) -> u64 {
        self.damaged - self.lost_sofs
    }

    /// The longest spell at zero transmit credit, in word times.
    pub fn longest_spell(&self) -> u64 {
        self.waits.longest_spell
    }

    pub(crate) fn clear(&mut self) {
        (self.totals, self.damaged, self.lost_sofs) = ([0; _], 0, 0);
        self.waits.clear();
    }

    pub(crate) fn add(&mut self, counter: Counter, count: u64) {
        self.totals[place(counter)] += count;
    }

    /// Whether a frame is under way: one sent, and one received.
    pub(crate) fn in_frame(&self) -> [bool; 2] {
        self.sides.map(|side| side.in_frame)
    }

    /// Follows the monitor's own look at these words. `status` is that of the port's pins, or what the wire implies.
    pub(crate) fn observe(&mut self, monitor: &mut Monitor, sent: Word, received: Word, status: PortStatus) {
        self.add(c::ELAPSED_CYCLES, 1);
        self.follow(0, sent, [c::FRAMES_OUT, c::BYTES_OUT], [c::LR_OUT, c::LRR_OUT, c::OLS_OUT, c::NOS_OUT]);
        match (received.meaning(), self.sides[1].in_frame) {
            (Meaning::Eof { good: true }, true) if self.sides[1].is_damaged || monitor.purpose(false).is_none() => {
                self.add(c::CRC_ERRORS, 1);
            }
            (Meaning::Eof { .. }, false) => self.lost_sofs += u64::from(self.lost_sofs < self.damaged),
            (Meaning::Invalid, in_frame) if received.has_sync() => {
                self.add(c::INVALID_WORDS, 1);
                self.damaged += u64::from(!in_frame);
            }
            (Meaning::Rrdy | Meaning::BbScr | Meaning::BbScs, _) => self.recover(monitor.take_found()),
            _ => {}
        }
        self.follow(1, received, [c::FRAMES_IN, c::BYTES_IN], [c::LR_IN, c::LRR_IN, c::OLS_IN, c::NOS_IN]);

        let is_resetting = [sent, received].iter().any(|word| word.meaning() == Meaning::Reset);
        self.add(c::LINK_RESETS, (self.was_active && !monitor.is_active() && is_resetting).into());
        self.was_active = monitor.is_active();

        let before = std::mem::replace(&mut self.before, status);
        let ran_out = |level: fn(&PortStatus) -> u32| {
            before.link_up && status.link_up && level(&before) == 1 && level(&status) == 0
        };
        self.add(c::TX_TRANSITIONS_TO_ZERO, ran_out(|it| it.tx_credit_remaining).into());
        let by_frame = self.sides[1].since_sof < PIN_DELAY;
        self.add(c::RX_TRANSITIONS_TO_ZERO, (by_frame && ran_out(|it| it.rx_credit_remaining)).into());
    }

    fn follow(&mut self, side: usize, word: Word, [frames, bytes]: [Counter; 2], sequences: [Counter; 4]) {
        let (it, meaning) = (&mut self.sides[side], word.meaning());
        let is_sof = meaning == Meaning::Sof;
        let goes_on = it.in_frame && matches!(meaning, Meaning::Data | Meaning::Invalid) && word.has_sync();
        let is_counted = is_sof || goes_on || it.in_frame && matches!(meaning, Meaning::Eof { .. });
        let is_sequence = matches!(meaning, Meaning::Reset | Meaning::Offline);
        let run = if word == it.last { it.run.saturating_add(is_sequence.into()) } else { is_sequence.into() };
        let is_damaged = goes_on && (it.is_damaged || meaning == Meaning::Invalid);
        let since_sof = if is_sof { 0 } else { it.since_sof + 1 };
        *it = Side { last: word, run, in_frame: is_sof || goes_on, is_damaged, since_sof };
        self.add(frames, is_sof.into());
        self.add(bytes, 4 * u64::from(is_counted));
        // A port counts its own from the first word.
        if run == [1, SEQUENCE_RUN][side] {
            let named = ["LR", "LRR", "OLS", "NOS"].into_iter().zip(sequences).find(|row| row.0 == word.name());
            named.into_iter().for_each(|(_, counter)| self.add(counter, 1));
        }
    }

    fn recover(&mut self, [rrdys, frames]: [Found; 2]) {
        for (found, seen, actions, credits) in [
            (rrdys, self.lost_rrdys(), c::BB_SCR_ACTIONS, c::BB_SCR_CREDITS_RESTORED),
            (frames, self.lost_sofs, c::BB_SCS_ACTIONS, c::BB_SCS_CREDITS_RESENT),
        ] {
            // Where a period began before the recording, only the damage on the wire tells how much of it was lost.
            let lost = u64::from(found.surely) + u64::from(found.perhaps).min(seen);
            self.add(actions, (lost > 0).into());
            self.add(credits, lost);
        }
    }
}
