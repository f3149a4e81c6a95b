use bbcredit_hdl::registers::counters::Counter;
use bbcredit_hdl::registers::{Register, node};

use super::{Bus, Code, DriverError, PortId};
use crate::units::{TimeSpan, Width};

/// What a port was built with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct PortInfo {
    /// Its name.
    pub id: PortId,
    /// A bit per build option.
    pub capabilities: u32,
    /// Receive buffers, and so the most credits that it can advertise. In a pool: its own and the spare ones.
    pub buffers: u32,
    /// Occurrences that can be listed for each kind of fault.
    pub fault_schedule_depth: u32,
}

impl PortInfo {
    /// Bits that it takes in a cycle of its clock.
    pub fn width(&self) -> Width {
        if self.capabilities & node::IS_WIDE == 0 { Width::Bits32 } else { Width::Bits64 }
    }

    pub(crate) fn read(bus: &mut dyn Bus, id: PortId) -> Result<Self, DriverError> {
        let block = Block::read(bus, id, node::IDENTITY.offset, node::FAULT_SCHEDULE_DEPTH.offset)?;
        let (identity, version) = (block.get(node::IDENTITY), block.get(node::VERSION));
        if identity != node::IDENTITY_VALUE {
            return Err(DriverError::NotAPort { port: id, found: identity });
        }
        if version != node::VERSION_VALUE {
            return Err(DriverError::Version { port: id, found: version, known: node::VERSION_VALUE });
        }
        Ok(Self {
            id,
            capabilities: block.get(node::CAPABILITIES),
            buffers: block.get(node::BUFFERS),
            fault_schedule_depth: block.get(node::FAULT_SCHEDULE_DEPTH),
        })
    }
}

/// Neighbouring registers, read in one burst.
pub(super) struct Block {
    port: PortId,
    first: u16,
    values: Vec<u32>,
}

impl Block {
    fn read(bus: &mut dyn Bus, port: PortId, first: u16, last: u16) -> Result<Self, DriverError> {
        let mut block = Self::of_zeros(port, first, last);
        bus.read(port.base() + first, &mut block.values)?;
        Ok(block)
    }

    pub fn of_zeros(port: PortId, first: u16, last: u16) -> Self {
        Self { port, first, values: vec![0; usize::from(last - first) + 1] }
    }

    pub fn at(&self, offset: u16) -> u32 {
        self.values[usize::from(offset - self.first)]
    }

    pub fn get(&self, register: Register) -> u32 {
        self.at(register.offset)
    }

    pub fn count(&self, counter: Counter) -> u64 {
        u64::from(self.at(counter.offset + 1)) << 32 | u64::from(self.at(counter.offset))
    }

    pub fn flag(&self, register: Register) -> bool {
        self.get(register) != 0
    }

    pub fn code<C: Code>(&self, register: Register) -> Result<C, DriverError> {
        let value = self.get(register);
        let what = || format!("its {} register holds the unknown code {value}", register.name);
        C::from_code(value).ok_or_else(|| DriverError::Faulty { port: self.port, what: what() })
    }
}

/// One port of a [`Driver`](super::Driver).
pub struct Port<'bus> {
    bus: &'bus mut dyn Bus,
    pub(super) info: PortInfo,
}

impl<'bus> Port<'bus> {
    pub(crate) fn new(bus: &'bus mut dyn Bus, info: PortInfo) -> Self {
        Self { bus, info }
    }

    /// What the port was built with.
    pub fn info(&self) -> PortInfo {
        self.info
    }

    /// Reads one register of the port's window.
    ///
    /// # Errors
    /// If the bus fails.
    pub fn read(&mut self, register: Register) -> Result<u32, DriverError> {
        Ok(self.read_block(register.offset, register.offset)?.get(register))
    }

    /// Writes one register of the port's window.
    ///
    /// # Errors
    /// If the value does not fit, or the bus fails.
    pub fn write(&mut self, register: Register, value: u32) -> Result<(), DriverError> {
        if value > register.max() {
            return Err(DriverError::out_of_range(register.name, value, format!("0 to {}", register.max())));
        }
        Ok(self.bus.write(self.info.id.base() + register.offset, value)?)
    }

    /// Starts a link reset, if the link is up.
    ///
    /// # Errors
    /// If the bus fails.
    pub fn reset_link(&mut self) -> Result<(), DriverError> {
        self.write(node::LINK_RESET, 0)
    }

    /// Zeroes every counter, and returns once that has happened.
    ///
    /// # Errors
    /// If the bus fails.
    pub fn clear_counters(&mut self) -> Result<(), DriverError> {
        self.counter_command(node::CLEAR)
    }

    pub(super) fn read_block(&mut self, first: u16, last: u16) -> Result<Block, DriverError> {
        Block::read(self.bus, self.info.id, first, last)
    }

    pub(crate) fn counter_command(&mut self, command: Register) -> Result<(), DriverError> {
        self.write(command, 0)?;
        self.await_counters(command)
    }

    pub(crate) fn await_counters(&mut self, command: Register) -> Result<(), DriverError> {
        /// The counters take a few hundred cycles at most, and a poll is at least four.
        const POLLS: usize = 500;
        for _ in 0..POLLS {
            if self.read(node::COUNTERS_BUSY)? == 0 {
                return Ok(());
            }
            self.bus.wait(TimeSpan::from_nanos(10))?;
        }
        let what = format!("its counters never finished the {} command", command.name);
        Err(DriverError::Faulty { port: self.info.id, what })
    }
}
