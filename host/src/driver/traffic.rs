use bbcredit_hdl::registers::node;

use super::quantity::cycles;
use super::{DriverError, Port};
use crate::units::{FrameSize, TimeSpan};

/// What a port's generator offers.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// How many frames; `None` runs until stopped.
    pub frames: Option<u32>,
    /// The smallest frame.
    pub smallest: FrameSize,
    /// The largest. Sizes are spread evenly between the two.
    pub largest: FrameSize,
    /// Time to leave between frames. The port always leaves six words.
    pub gap: TimeSpan,
    /// Seed of the sizes.
    pub seed: u64,
    /// The frames' S_ID.
    pub source: u32,
    /// The frames' D_ID.
    pub destination: u32,
}

impl Traffic {
    /// Frames of one size, back to back, until stopped.
    pub fn of(size: FrameSize) -> Self {
        Self {
            frames: None,
            smallest: size,
            largest: size,
            gap: TimeSpan::ZERO,
            seed: 1,
            source: node::TRAFFIC_SOURCE.default,
            destination: node::TRAFFIC_DESTINATION.default,
        }
    }

    /// The words of each frame that the generator of `port` draws.
    pub(crate) fn frame_words(&self, port: super::PortId) -> impl Iterator<Item = u32> {
        let (least, spread) = (self.smallest.words(), self.largest.words() - self.smallest.words() + 1);
        let step = |&state: &u32| {
            let state = state ^ state << 13;
            let state = state ^ state >> 17;
            Some(state ^ state << 5)
        };
        let draws = std::iter::successors(Some(mix(self.seed, port.index() as u64)), step);
        draws.map(move |draw| least + (((draw & 0xFFFF) * spread) >> 16))
    }
}

/// A well-mixed, non-zero seed for one of the gateware's shift registers.
pub(super) fn mix(seed: u64, stream: u64) -> u32 {
    // SplitMix64's finalizer, spelled out so that no library update can change a seeded run.
    let mut value = seed.wrapping_add((stream + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    value = (value ^ value >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    value = (value ^ value >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    ((value ^ value >> 31) as u32).max(1)
}

impl Port<'_> {
    /// Checks that the generator can offer `traffic`, and changes nothing.
    ///
    /// # Errors
    /// If a figure is out of range, or the bus fails.
    pub fn check_traffic(&mut self, traffic: &Traffic) -> Result<(), DriverError> {
        self.checked_gap(traffic).map(drop)
    }

    fn checked_gap(&mut self, traffic: &Traffic) -> Result<u32, DriverError> {
        if traffic.frames == Some(0) {
            return Err(DriverError::out_of_range("frames", 0, "1 or more"));
        }
        if traffic.smallest > traffic.largest {
            let allowed = format!("no more than the largest, {}", traffic.largest);
            return Err(DriverError::out_of_range("the smallest frame", traffic.smallest, allowed));
        }
        cycles("gap", node::TRAFFIC_GAP, traffic.gap, self.words_per_tick()?)
    }

    /// The sizes, the gap and the addresses that the generator was last set up with, as traffic that runs until stopped.
    ///
    /// # Errors
    /// If the bus fails.
    pub fn traffic_shape(&mut self) -> Result<Traffic, DriverError> {
        let mut size = |register| self.read(register).map(|words| FrameSize::new(4 * words).unwrap_or(FrameSize::MAX));
        let (smallest, largest) = (size(node::TRAFFIC_MIN_WORDS)?, size(node::TRAFFIC_MAX_WORDS)?);
        let gap = TimeSpan::TXWAIT_TICK * self.read(node::TRAFFIC_GAP)?.into() * node::TICK_PERIOD_SCALE.into();
        let (source, destination) = (self.read(node::TRAFFIC_SOURCE)?, self.read(node::TRAFFIC_DESTINATION)?);
        let gap = gap / self.words_per_tick()?.max(1).into();
        Ok(Traffic { smallest, gap, source, destination, ..Traffic::of(largest) })
    }

    /// Scaled as the tick's period is.
    fn words_per_tick(&mut self) -> Result<u32, DriverError> {
        Ok(self.read(node::TICK_PERIOD)? * self.info.width().words() as u32)
    }

    /// Sets the generator up, without starting it.
    ///
    /// # Errors
    /// If a figure is out of range, or the bus fails.
    pub fn prepare_traffic(&mut self, traffic: &Traffic) -> Result<(), DriverError> {
        let gap = self.checked_gap(traffic)?;
        self.write(node::TRAFFIC_SOURCE, traffic.source)?;
        self.write(node::TRAFFIC_DESTINATION, traffic.destination)?;
        self.write(node::TRAFFIC_FRAMES, traffic.frames.unwrap_or(0))?;
        self.write(node::TRAFFIC_MIN_WORDS, traffic.smallest.words())?;
        self.write(node::TRAFFIC_MAX_WORDS, traffic.largest.words())?;
        self.write(node::TRAFFIC_GAP, gap)?;
        self.write(node::TRAFFIC_SEED, mix(traffic.seed, self.info.id.index() as u64))
    }

    /// Starts the generator, as last prepared.
    ///
    /// # Errors
    /// If the bus fails.
    pub fn start_traffic(&mut self) -> Result<(), DriverError> {
        self.write(node::TRAFFIC_START, 0)
    }

    /// Stops the generator after the frame that it is offering.
    ///
    /// # Errors
    /// If the bus fails.
    pub fn stop_traffic(&mut self) -> Result<(), DriverError> {
        self.write(node::TRAFFIC_STOP, 0)
    }
}
