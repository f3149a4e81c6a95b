//! Register writes that the gateware makes at set times.

use std::time::Duration;

use bbcredit_hdl::registers::{Register, lab};

use crate::driver::BusError;
use crate::transport::BoardBus;

/// Writes and waits, gathered to be played.
#[derive(Default)]
pub(crate) struct CueList {
    entries: Vec<(Register, u32)>,
    /// The time reached, and the last one that is in the list.
    cycles: (u32, u32),
    address: Option<u16>,
}

impl CueList {
    pub fn write(&mut self, address: u16, value: u32) {
        self.mark_time();
        if self.address.replace(address) != Some(address) {
            self.entries.push((lab::CUE_ADDRESS, address.into()));
        }
        self.entries.push((lab::CUE_WRITE, value));
    }

    pub fn wait(&mut self, cycles: u64) {
        self.cycles.0 = self.cycles.0.saturating_add(cycles.try_into().unwrap_or(u32::MAX));
    }

    /// Whether its time should be played before it outgrows the gateware's count.
    pub fn is_long(&self) -> bool {
        self.cycles.0 > u32::MAX / 2
    }

    fn mark_time(&mut self) {
        if self.cycles.0 > self.cycles.1 {
            self.entries.push((lab::CUE_WAIT, self.cycles.0));
            self.cycles.1 = self.cycles.0;
        }
    }

    /// Plays the list to its end. False, with nothing done, if the board cannot hold it.
    pub fn play(mut self, bus: &mut BoardBus) -> Result<bool, BusError> {
        self.mark_time();
        if self.entries.len() > bus.get(lab::CUE_DEPTH)? as usize {
            return Ok(false);
        }
        let all = [(lab::CUE_CLEAR, 0)].into_iter().chain(self.entries).chain([(lab::CUE_START, 0)]);
        all.into_iter().try_for_each(|(register, value)| bus.set(register, value))?;
        // Not `Bus::wait`, which takes snapshots on a virtual board.
        while bus.get(lab::CUE_BUSY)? != 0 {
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(true)
    }
}
