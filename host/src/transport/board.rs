use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use bbcredit_hdl::registers::board::NO_ANSWER;
use bbcredit_hdl::registers::{Register, counters, node};

use super::connection::{Connection, UartStatistics};
use super::link::Link;
use super::serial::SerialLink;
use super::tcp::TcpLink;
use super::{BoardHealth, BoardInfo, DeviceAddress, TransportError, usb};
use crate::driver::{Bus, BusError, Driver, DriverError, PortId};
use crate::lab::SfpIdentity;
use crate::units::{Distance, TimeSpan};

/// Registers from here up are behind the crossing to the word clock.
const FIRST_CROSSED_ADDRESS: u16 = 0x100;
/// Less link time than any board takes for a request and its reply.
const SHORTEST_EXCHANGE: TimeSpan = TimeSpan::from_micros(10);
/// A virtual board is polled through a wait this short. A longer one gives it the second time to fall asleep.
const SHORT_WAIT: TimeSpan = TimeSpan::from_millis(2);
const TIME_TO_SLEEP: Duration = Duration::from_millis(50);
/// How long a virtual board's time may stand still.
const STALL_TIMEOUT: Duration = Duration::from_secs(10);

/// A board with its ports checked. [`Driver::bus`] gives the board's own side.
pub type Board = Driver<BoardBus>;

/// Opens a board, and checks its identity and that of each port.
///
/// # Errors
/// If there is no such board, or it is not ours. [`TransportError::inside`] finds the cause.
pub fn open(address: &DeviceAddress) -> Result<Board, DriverError> {
    BoardBus::open(address)?.into_board()
}

/// A board's registers, over USB, a serial port or TCP.
///
/// That of [two boards](super::open_link) is the first one's, with the second's port in the window of port `b`.
pub struct BoardBus {
    pub(super) connection: Connection,
    info: BoardInfo,
    bus_timeouts: u32,
    pub(super) far: Option<Box<Self>>,
    stop: Arc<AtomicBool>,
    /// The fibre to the far board, once it has been measured.
    pub(crate) span: Option<Distance>,
    /// What the SFP's memory held when it last passed its checksums.
    pub(crate) module: Option<SfpIdentity>,
}

fn read_block(
    connection: &mut Connection,
    [first, last]: [Register; 2],
) -> Result<impl Fn(Register) -> u32 + use<>, TransportError> {
    let mut values = vec![0; usize::from(last.offset - first.offset) + 1];
    connection.read(first.offset, &mut values)?;
    Ok(move |register: Register| values[usize::from(register.offset - first.offset)])
}

impl BoardBus {
    /// Opens a board without looking at its ports, which works even if their clock is dead.
    ///
    /// # Errors
    /// If there is no such board, or it is not ours.
    pub fn open(address: &DeviceAddress) -> Result<Self, TransportError> {
        let link: Box<dyn Link> = match address {
            DeviceAddress::Usb(serial) => Box::new(usb::open(serial.as_deref())?),
            DeviceAddress::Tcp(address) => Box::new(TcpLink::new(address)),
            DeviceAddress::Serial(path) => Box::new(SerialLink::new(path)),
        };
        let mut connection = Connection::new(link);
        let info = BoardInfo::decode(read_block(&mut connection, BoardInfo::REGISTERS)?);
        let bus_timeouts = BoardHealth::decode(read_block(&mut connection, BoardHealth::REGISTERS)?, info).bus_timeouts;
        Ok(Self { connection, info, bus_timeouts, far: None, stop: Arc::default(), span: None, module: None })
    }

    /// Checks the ports.
    ///
    /// # Errors
    /// If one does not answer, or is not ours.
    pub fn into_board(self) -> Result<Board, DriverError> {
        let port_count = self.port_count();
        Driver::connect(self, port_count)
    }

    /// The address that picks this very board.
    pub fn address(&self) -> &str {
        self.connection.name()
    }

    /// What the gateware was built with.
    pub fn info(&self) -> BoardInfo {
        self.info
    }

    /// The board's clocks, SERDES and SFP now.
    ///
    /// # Errors
    /// If the board does not answer.
    pub fn health(&mut self) -> Result<BoardHealth, TransportError> {
        self.hold()?;
        Ok(BoardHealth::decode(read_block(&mut self.connection, BoardHealth::REGISTERS)?, self.info))
    }

    /// What has crossed the UART so far.
    pub fn statistics(&self) -> UartStatistics {
        self.connection.statistics()
    }

    /// Lets other programs use the board until the next access, which waits for its turn.
    pub fn release(&mut self) {
        self.connection.release();
        self.far.iter_mut().for_each(|far| far.release());
    }

    /// Has every wait end in [`TransportError::Interrupted`] while `stop` is raised.
    pub fn interrupt_on(&mut self, stop: Arc<AtomicBool>) {
        self.stop = stop;
    }

    pub(crate) fn heed_interrupt(&self) -> Result<(), TransportError> {
        if self.stop.load(Ordering::Relaxed) { Err(TransportError::Interrupted) } else { Ok(()) }
    }

    /// Reads one of the board's or the lab's registers.
    ///
    /// # Errors
    /// If the board does not answer.
    pub fn get(&mut self, register: Register) -> Result<u32, BusError> {
        let mut value = [0];
        self.read(register.offset, &mut value)?;
        Ok(value[0])
    }

    /// Writes one of the board's or the lab's registers.
    ///
    /// # Errors
    /// If the board does not answer.
    pub fn set(&mut self, register: Register, value: u32) -> Result<(), BusError> {
        self.write(register.offset, value)
    }

    /// Port `a`'s own time. It replaces that port's snapshot.
    fn elapsed_ticks(&mut self) -> Result<u32, BusError> {
        let (base, mut ticks) = (PortId::A.base(), [0]);
        self.write(base + node::SNAPSHOT.offset, 0)?;
        self.read(base + counters::ELAPSED_TICKS.offset, &mut ticks)?;
        Ok(ticks[0])
    }

    /// A virtual board runs far behind the wall clock, so only it can tell how much time has passed.
    fn wait_for_ticks(&mut self, mut ticks: u128) -> Result<(), BusError> {
        let (mut last, mut moved) = (self.elapsed_ticks()?, Instant::now());
        // An idle board keeps up with the wall clock, but only while it is left alone.
        let is_long = TimeSpan::TXWAIT_TICK * ticks as u64 > SHORT_WAIT;
        while ticks > 0 {
            self.heed_interrupt()?;
            let left = Duration::from(TimeSpan::TXWAIT_TICK * ticks as u64).min(Duration::from_secs(1));
            std::thread::sleep(if is_long { left + TIME_TO_SLEEP } else { Duration::from_millis(1) });
            let now = self.elapsed_ticks()?;
            if now != last {
                moved = Instant::now();
            } else if moved.elapsed() > STALL_TIMEOUT {
                return Err(TransportError::NoWordClock(self.address().into(), self.health()?).into());
            }
            ticks = ticks.saturating_sub(now.wrapping_sub(last).into());
            last = now;
        }
        Ok(())
    }
}

impl Bus for BoardBus {
    fn read(&mut self, address: u16, values: &mut [u32]) -> Result<(), BusError> {
        if let Some((far, address)) = self.route(address)? {
            return far.read(address, values);
        }
        self.connection.read(address, values)?;
        // A register may truly hold all ones, so the board's count of time-outs decides.
        if address >= FIRST_CROSSED_ADDRESS && values.contains(&NO_ANSWER) {
            let health = self.health()?;
            if std::mem::replace(&mut self.bus_timeouts, health.bus_timeouts) != health.bus_timeouts {
                return Err(TransportError::NoWordClock(self.address().into(), health).into());
            }
        }
        Ok(())
    }

    fn write(&mut self, address: u16, value: u32) -> Result<(), BusError> {
        match self.route(address)? {
            Some((far, address)) => far.write(address, value),
            None => Ok(self.connection.write(address, value)?),
        }
    }

    fn wait(&mut self, span: TimeSpan) -> Result<(), BusError> {
        self.heed_interrupt()?;
        if !self.info.simulated {
            std::thread::sleep(span.into());
            Ok(())
        } else if span <= SHORTEST_EXCHANGE {
            self.read(0, &mut [0])
        } else {
            self.wait_for_ticks(span.picos().div_ceil(TimeSpan::TXWAIT_TICK.picos()) + 1)
        }
    }
}
