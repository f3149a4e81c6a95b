//! The fibre's length, from the time that frames take along it.

use bbcredit_hdl::registers::{Register, lab};

use crate::driver::{Bus, BusError};
use crate::transport::BoardBus;
use crate::units::{Distance, TimeSpan};

/// A port that hears itself has one clock, so its elastic buffer adds or drops no more words than it takes to settle.
const SETTLING_WORDS: u32 = 64;

/// The time that light takes there and back. Round a loop that is twice: once for a frame, and once for its credit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RoundTrip {
    /// The shortest.
    pub min: TimeSpan,
    /// Of the first 1024 frames.
    pub mean: TimeSpan,
    /// The longest.
    pub max: TimeSpan,
    /// The frames in the mean.
    pub samples: u32,
    /// The length that the mean stands for.
    pub distance: Distance,
}

impl BoardBus {
    /// The round trip, once a frame that port `a` sent has come out of the fibre on this board.
    ///
    /// # Errors
    /// If the board does not answer.
    pub fn round_trip(&mut self) -> Result<Option<RoundTrip>, BusError> {
        let mut values = [0; (lab::FLIGHT_OVERHEAD.offset - lab::FLIGHT_COUNT.offset + 1) as usize];
        self.read(lab::FLIGHT_COUNT.offset, &mut values)?;
        let get = |register: Register| f64::from(values[usize::from(register.offset - lab::FLIGHT_COUNT.offset)]);
        let (samples, min, max) = (get(lab::FLIGHT_COUNT), get(lab::FLIGHT_MIN), get(lab::FLIGHT_MAX));
        if samples == 0.0 || min > max {
            return Ok(None);
        }
        // A frame may land between the reads of the count and of the sum.
        let mean = (get(lab::FLIGHT_SUM) / samples).clamp(min, max);
        Ok(Some(self.trip([min, mean, max].map(|cycles| cycles - get(lab::FLIGHT_OVERHEAD)), samples as u32)))
    }

    /// That of a fibre whose length in words was at least, on average and at most `words`.
    pub(crate) fn trip(&self, words: [f64; 3], samples: u32) -> RoundTrip {
        let (words, hertz) = (words.map(|it| it.max(0.0)), f64::from(self.info().word_clock_hz.max(1)));
        let [min, mean, max] = words.map(|words| TimeSpan::from_nanos((2e9 * words / hertz).round() as u64));
        RoundTrip { min, mean, max, samples, distance: self.length_of(words[1].round() as u32) }
    }

    /// The fibre's length: an emulated one's, or a loop's as measured. Between two boards it is known only
    /// once a test has measured it.
    ///
    /// # Errors
    /// If the board does not answer.
    pub fn distance(&mut self) -> Result<Option<Distance>, BusError> {
        if let Some(fibre) = self.fibre()? {
            return Ok(Some(fibre.distance));
        }
        if self.is_pair() {
            return Ok(self.span);
        }
        // Another board of ours sends the very frames that this one does, which would pass for echoes.
        let is_looped = self.get(lab::WORDS_ADDED)?.max(self.get(lab::WORDS_DROPPED)?) <= SETTLING_WORDS;
        Ok(self.round_trip()?.filter(|_| is_looped).map(|trip| trip.distance))
    }
}
