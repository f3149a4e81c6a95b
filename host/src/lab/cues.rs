//! Register writes that the gateware makes at set times, on one board or on two.

use std::time::{Duration, Instant};

use bbcredit_hdl::registers::{PORT_WINDOW, Register, lab, node};

use crate::driver::{Bus, BusError, PortId};
use crate::transport::{BoardBus, TransportError};
use crate::units::Distance;

/// From the start of the first board's list to that of the second's, less the fibre and the line code.
const SIGNAL_CYCLES: u64 = 17;
/// The signal is over by then.
const AFTER_SIGNAL_CYCLES: u64 = 64;
/// The second list ends no later than this after the first.
const LAG: Duration = Duration::from_secs(5);

/// One board's entries.
#[derive(Default)]
struct Entries {
    entries: Vec<(Register, u32)>,
    /// The cycles by which its times are put off, and the last time that is in the list.
    lead: u32,
    time: u32,
    address: Option<u16>,
}

impl Entries {
    fn mark_time(&mut self, cycles: u32) {
        let time = cycles.saturating_add(self.lead);
        if time > self.time {
            self.entries.push((lab::CUE_WAIT, time));
            self.time = time;
        }
    }

    fn write(&mut self, cycles: u32, address: u16, value: u32) {
        self.mark_time(cycles);
        if self.address.replace(address) != Some(address) {
            self.entries.push((lab::CUE_ADDRESS, address.into()));
        }
        self.entries.push((lab::CUE_WRITE, value));
    }
}

/// Writes and waits, gathered to be played.
pub(crate) struct CueList {
    boards: Vec<Entries>,
    cycles: u32,
    /// The first board starts the second, through the fibre.
    is_in_step: bool,
}

impl CueList {
    /// The host starts each board, so two are a request apart.
    pub fn new(bus: &BoardBus) -> Self {
        Self { boards: bus.ends().map(|_| Entries::default()).collect(), cycles: 0, is_in_step: false }
    }

    /// The first board starts the second by changing its fill word for a moment, and waits until that has crossed the
    /// fibre. The link must be up.
    pub fn in_step(bus: &BoardBus) -> Self {
        let mut list = Self { is_in_step: bus.is_pair(), ..Self::new(bus) };
        if let ([near, far], Some(speed)) = (&mut list.boards[..], bus.info().speed) {
            let flight = speed.cycles(bus.span.unwrap_or(Distance::ZERO).one_way());
            (near.lead, far.lead) = ((SIGNAL_CYCLES + flight + AFTER_SIGNAL_CYCLES) as u32, AFTER_SIGNAL_CYCLES as u32);
        }
        list
    }

    /// Puts the signal before the first board's entries, and the line code's latency into their times.
    fn add_signal(&mut self, bus: &mut BoardBus) -> Result<(), BusError> {
        let (address, mut fill) = (PortId::A.base() + node::FILL_ARBFF.offset, [0]);
        bus.read(address, &mut fill)?;
        let (near, overhead) = (&mut self.boards[0], bus.get(lab::FLIGHT_OVERHEAD)?);
        near.mark_time(self.cycles);
        near.entries.iter_mut().filter(|it| it.0 == lab::CUE_WAIT).for_each(|it| it.1 = it.1.saturating_add(overhead));
        let signal = [(lab::CUE_ADDRESS, address.into()), (lab::CUE_WRITE, fill[0] ^ 1), (lab::CUE_WRITE, fill[0])];
        near.entries.splice(0..0, signal);
        Ok(())
    }

    /// Writes to a port's window.
    pub fn write(&mut self, address: u16, value: u32) {
        match self.boards.get_mut(1).filter(|_| address >= PortId::B.base()) {
            Some(far) => far.write(self.cycles, address - PORT_WINDOW, value),
            None => self.boards[0].write(self.cycles, address, value),
        }
    }

    /// Writes to a register of every board.
    pub fn set(&mut self, register: Register, value: u32) {
        self.boards.iter_mut().for_each(|board| board.write(self.cycles, register.offset, value));
    }

    pub fn wait(&mut self, cycles: u64) {
        self.cycles = self.cycles.saturating_add(cycles.try_into().unwrap_or(u32::MAX));
    }

    /// Whether its time should be played before it outgrows the gateware's count.
    pub fn is_long(&self) -> bool {
        self.cycles > u32::MAX / 2
    }

    /// Plays the list to its end. False, with nothing played, if a board cannot hold it.
    pub fn play(mut self, bus: &mut BoardBus) -> Result<bool, BusError> {
        if self.is_in_step {
            self.add_signal(bus)?;
        }
        let ends: Vec<_> = bus.ends().collect();
        for (&end, mut board) in ends.iter().zip(self.boards) {
            board.mark_time(self.cycles);
            let bus = bus.end(end)?;
            if board.entries.len() > bus.get(lab::CUE_DEPTH)? as usize {
                return Ok(false);
            }
            [(lab::CUE_CLEAR, 0)]
                .into_iter()
                .chain(board.entries)
                .try_for_each(|(register, value)| bus.set(register, value))?;
        }
        for &end in ends.iter().rev() {
            bus.end(end)?.set(if self.is_in_step && end == PortId::B { lab::CUE_FOLLOW } else { lab::CUE_START }, 0)?;
        }
        for end in ends {
            let began = Instant::now();
            // Not `Bus::wait`, which takes snapshots on a virtual board.
            while bus.end(end)?.get(lab::CUE_BUSY)? != 0 {
                bus.heed_interrupt()?;
                if end == PortId::B && began.elapsed() > LAG {
                    return Err(TransportError::NoSignal(bus.end(end)?.address().into()).into());
                }
                std::thread::sleep(Duration::from_millis(1));
            }
        }
        Ok(true)
    }
}
