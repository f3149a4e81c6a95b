//! An engine of which there is only a recording of its pins: where to start judging it, and where to start again.

mod counts;
#[cfg(test)]
mod tests;

use crate::ledger::Breach;
use crate::referee::Referee;
use crate::strobes::*;
use crate::{FIGURE_PINS, Rule, Terms};
pub use counts::EngineCounts;

const SETTING_PINS: [&str; 3] = ["tx_credits", "rx_credits", "bb_sc_n"];
/// Where each kind of pin begins, after `reset`.
const SETTINGS: usize = 1;
const STROBES: usize = SETTINGS + SETTING_PINS.len();
const OFFERS: usize = STROBES + STROBE_PINS.len();
const FIGURES: usize = OFFERS + OFFER_PINS.len();

/// The pins that a recording may hold, in the order in which [`RecordedEngine`] takes their values.
pub fn recorded_pins() -> Vec<&'static str> {
    [&["reset"][..], &SETTING_PINS, &STROBE_PINS, &OFFER_PINS, &FIGURE_PINS].concat()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sight {
    /// Nothing is known of its state.
    Blind,
    /// With these settings, of which any may be X.
    InReset([Option<u64>; 3]),
    /// It has been joined, and has done nothing since. It may be waiting for its first reset.
    Idle,
    Live,
}

/// Reads an engine's pins, cycle by cycle.
pub struct RecordedEngine {
    /// What it has done.
    pub counts: EngineCounts,
    /// The recording began, or went on after a gap, while it was running.
    pub has_joined: bool,
    /// Whether BB_SC was ever on.
    pub used_bb_sc: bool,
    /// Whether a checkpoint came or went.
    pub saw_checkpoint: bool,
    referee: Referee,
    /// A bit for each pin that the recording holds.
    recorded: u32,
    /// The settings that are taken in place of the pins.
    given: [Option<u64>; 3],
    sight: Sight,
    has_breached: bool,
    strobes: Strobes,
}

impl RecordedEngine {
    /// For a recording of the pins for which `has` is true. The `given` settings stand in place of their pins.
    pub fn new(terms: &Terms, has: impl Fn(&str) -> bool, given: [Option<u16>; 3]) -> Self {
        let recorded: u32 = (0..).zip(recorded_pins()).map(|(bit, pin)| u32::from(has(pin)) << bit).sum();
        // An engine need not be told its own buffers, and has no BB_SC unless it is told of that.
        let usual = [0, u16::MAX, 0];
        let given = [0, 1, 2].map(|at| given[at].or((!has(SETTING_PINS[at])).then_some(usual[at])).map(u64::from));
        Self {
            counts: EngineCounts::new(terms.latency),
            has_joined: false,
            used_bb_sc: false,
            saw_checkpoint: false,
            referee: Referee::new(terms, !(recorded >> OFFERS) as Strobes & SENT),
            recorded,
            given,
            sight: Sight::Blind,
            has_breached: false,
            strobes: 0,
        }
    }

    /// Cycles are missing before the next.
    pub fn note_gap(&mut self) {
        self.sight = Sight::Blind;
    }

    /// Takes a cycle of these values, where `None` is X. After a breach the engine is joined afresh, so that one fault
    /// makes one breach.
    pub fn observe(&mut self, values: &[Option<u64>]) -> Option<Breach> {
        self.strobes = 0;
        let breach = self.cycle(values).err()?;
        let was_live = std::mem::replace(&mut self.sight, Sight::Blind) == Sight::Live;
        self.has_breached |= was_live;
        was_live.then_some(breach)
    }

    fn cycle(&mut self, values: &[Option<u64>]) -> Result<(), Breach> {
        let settings = [0, 1, 2].map(|at| self.given[at].or(values[SETTINGS + at]));
        let (mut high, mut known) = (0, 0);
        for (bit, value) in values.iter().enumerate() {
            high |= u32::from(value.is_some_and(|value| value != 0)) << bit;
            known |= u32::from(value.is_some()) << bit;
        }
        if high & 1 == 1 {
            self.sight = Sight::InReset(settings);
            return Ok(());
        }
        match self.sight {
            Sight::InReset(settings) => {
                self.sight = Sight::Live;
                self.referee.reset(known_settings(settings)?);
                self.counts.restart();
            }
            Sight::Idle if known_settings(settings)? == self.referee.ledger.settings => {}
            Sight::Blind | Sight::Idle => {
                self.sight = Sight::Idle;
                self.referee.join(known_settings(settings)?);
            }
            Sight::Live => {}
        }
        // The settings count only in reset.
        let unknown = self.recorded & !known & !(0b111 << SETTINGS);
        if unknown != 0 {
            return Err(is_unknown(recorded_pins()[unknown.trailing_zeros() as usize], "on a live link"));
        }

        let offers = (high >> OFFERS) as Strobes & SENT;
        self.strobes = self.referee.effective((high >> STROBES) as Strobes & ((1 << STROBE_PINS.len()) - 1), offers);
        if self.strobes != 0 {
            self.has_joined |= self.sight == Sight::Idle && !self.has_breached;
            self.sight = Sight::Live;
            self.used_bb_sc |= self.referee.ledger.period != 0;
            self.saw_checkpoint |= self.strobes & (BB_SCS_SENT | BB_SCR_SENT | BB_SCS_RECEIVED | BB_SCR_RECEIVED) != 0;
        }
        let figures = std::array::from_fn(|at| values[FIGURES + at].unwrap_or(0).min(u16::MAX.into()) as u32);
        let verdict = self.referee.cycle(self.strobes, offers, figures);
        if self.sight == Sight::Live {
            self.counts.observe(self.strobes, &self.referee);
        }
        verdict
    }

    /// Whether it is out of reset, and being judged.
    pub fn is_live(&self) -> bool {
        self.sight == Sight::Live
    }

    /// The transmit credits, the receive credits and BB_SC_N in force.
    pub fn terms(&self) -> [u32; 3] {
        let Settings { credits: [tx, rx], bb_sc_n } = self.referee.ledger.settings;
        [tx.into(), rx.into(), bb_sc_n.into()]
    }

    /// The most credit that a right engine could have left, and the frames in its buffers.
    pub fn levels(&self) -> [u32; 2] {
        [self.referee.ledger.levels()[TX], self.referee.ledger.held]
    }

    /// Whether a BB_SCs, and a BB_SCr, reached it in the last cycle.
    pub fn checkpoints_received(&self) -> [bool; 2] {
        [BB_SCS_RECEIVED, BB_SCR_RECEIVED].map(|strobe| self.strobes & strobe != 0)
    }

    /// Whether the rule's situation has arisen.
    pub fn has_met(&self, rule: Rule) -> bool {
        self.referee.cases[rule as usize] > 0
    }
}

fn is_unknown(pin: &str, when: &str) -> Breach {
    Breach { problem: format!("{pin} is X or Z {when}"), rule: Rule::UnknownValues }
}

fn known_settings(values: [Option<u64>; 3]) -> Result<Settings, Breach> {
    let known = |at: usize, most: u16| {
        values[at]
            .map(|value| value.min(most.into()) as u16)
            .ok_or_else(|| is_unknown(SETTING_PINS[at], "as reset ends"))
    };
    Ok(Settings { credits: [known(0, u16::MAX)?, known(1, u16::MAX)?], bb_sc_n: known(2, 15)? as u8 })
}
