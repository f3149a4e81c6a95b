//! A dump's time.

use dump::{Cycle, Header};

use crate::units::{Speed, TimeSpan};

/// A bench's clock is a rounded half period, so it is taken for the speed that is this near.
const TOLERANCE: f64 = 0.03;

/// The edges so far.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    exponent: Option<i32>,
    is_table: bool,
    /// Of the last edge, in the dump's units.
    pub time: u64,
    pub cycles: u64,
    /// Whole cycles of which both edges are in the dump, and their time.
    timed: (u64, u64),
}

impl Clock {
    pub fn of(header: &Header) -> Self {
        // A simulator that was given no time scale writes one second.
        let exponent = header.time_exponent.filter(|exponent| (-18..0).contains(exponent));
        Self { exponent, is_table: header.is_table, time: 0, cycles: 0, timed: (0, 0) }
    }

    pub fn tick(&mut self, cycle: &Cycle) {
        if self.cycles > 0 && !cycle.follows_gap {
            self.timed = (self.timed.0 + cycle.count, self.timed.1 + cycle.time.saturating_sub(self.time));
        }
        (self.time, self.cycles) = (cycle.time, self.cycles + cycle.count);
    }

    /// The time of the last edge, if the dump has a time scale.
    pub fn now(&self) -> Option<TimeSpan> {
        let attoseconds = u128::from(self.time) * 10_u128.pow((self.exponent? + 18) as u32);
        Some(TimeSpan::from_picos(attoseconds / 1_000_000))
    }

    /// That time as a viewer shows it.
    pub fn place(&self) -> String {
        let untimed = || format!("{} {}", if self.is_table { "sample" } else { "time" }, self.time);
        self.now().map_or_else(untimed, |time| time.to_string())
    }

    /// Says that `speed` was assumed, if none was `given` and the clock shows none.
    pub fn note(&self, given: Option<Speed>, words: u32, speed: Speed) -> Option<String> {
        let note =
            || format!("The dump's clock shows no speed, so times of the link are for {speed}; --speed gives another.");
        given.or(self.speed(words)).is_none().then(note)
    }

    /// The speed whose clock this is, at so many words a cycle.
    pub fn speed(&self, words: u32) -> Option<Speed> {
        let seconds = self.timed.1 as f64 * 10_f64.powi(self.exponent?);
        let word_rate = (self.timed.0 * u64::from(words)) as f64 / seconds;
        Speed::ALL.iter().copied().find(|speed| (word_rate / speed.word_rate_hz() as f64 - 1.0).abs() < TOLERANCE)
    }
}
