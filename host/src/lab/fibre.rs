use bbcredit_hdl::registers::lab;

use crate::driver::{BusError, DriverError};
use crate::transport::BoardBus;
use crate::units::Distance;

const SHORTEST_WORDS: u32 = 4;
/// Light takes 5 ns for a metre of fibre.
const METRES_PER_SECOND: u64 = 200_000_000;

/// A board's emulated fibre. Lengths are one way, and as exact as a word is long: 3.8 m at 2GFC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Fibre {
    /// Its length now.
    pub distance: Distance,
    /// The most that fits in the board's memory.
    pub longest: Distance,
    /// It is pulled.
    pub cut: bool,
}

impl BoardBus {
    /// The emulated fibre, unless the board has a real one.
    ///
    /// # Errors
    /// If the board does not answer.
    pub fn fibre(&mut self) -> Result<Option<Fibre>, BusError> {
        let longest = self.get(lab::FIBRE_MAX_WORDS)?;
        if longest == 0 {
            return Ok(None);
        }
        let words = self.get(lab::FIBRE_WORDS)?.max(SHORTEST_WORDS).min(longest);
        let cut = self.get(lab::FIBRE_CUT)? != 0;
        Ok(Some(Fibre { distance: self.length_of(words), longest: self.length_of(longest), cut }))
    }

    /// Sets the emulated fibre's length, to the nearest word. A change takes the link down for a moment.
    ///
    /// # Errors
    /// If the board has no emulated fibre that long, or does not answer.
    pub fn set_fibre_length(&mut self, distance: Distance) -> Result<(), DriverError> {
        self.check_fibre_length(distance)?;
        Ok(self.set(lab::FIBRE_WORDS, self.words_in(distance).max(SHORTEST_WORDS))?)
    }

    pub(super) fn check_fibre_length(&mut self, distance: Distance) -> Result<(), DriverError> {
        let longest = self.fibre()?.map(|fibre| fibre.longest);
        if longest.is_none_or(|longest| distance > longest) {
            let allowed = longest.map_or("left alone on a board with a real fibre".into(), |longest| {
                format!("{longest} or less on this board; a return delay can stand in for more")
            });
            return Err(DriverError::OutOfRange { setting: "distance", value: distance.to_string(), allowed });
        }
        Ok(())
    }

    fn words_in(&self, distance: Distance) -> u32 {
        let scale = 1000 * METRES_PER_SECOND;
        (distance.millimetres().saturating_mul(self.info().word_clock_hz.into()).saturating_add(scale / 2) / scale)
            as u32
    }

    /// The roundest length that has this many words, so that 10km reads back as 10km.
    pub(super) fn length_of(&self, words: u32) -> Distance {
        let metres = u64::from(words) * METRES_PER_SECOND / u64::from(self.info().word_clock_hz).max(1);
        let mut rounded =
            [1000, 100, 10].into_iter().map(|step| Distance::from_metres((metres + step / 2) / step * step));
        rounded.find(|&length| self.words_in(length) == words).unwrap_or(Distance::from_metres(metres))
    }
}
