//! Two boards at the ends of one fibre, as one device with ports `a` and `b`.

use bbcredit_hdl::registers::PORT_WINDOW;

use super::{Board, BoardBus, DeviceAddress, TransportError};
use crate::driver::{DriverError, PortId};

/// Opens one board, or two that are cabled together. The first has port `a`, and the second port `b`.
///
/// # Errors
/// As [`open`](super::open), or if the boards cannot be one link.
pub fn open_link(addresses: &[DeviceAddress]) -> Result<Board, DriverError> {
    BoardBus::open_link(addresses)?.into_board()
}

fn refusal(value: impl ToString, allowed: impl ToString) -> DriverError {
    DriverError::OutOfRange { setting: "the device", value: value.to_string(), allowed: allowed.to_string() }
}

impl BoardBus {
    /// The same as [`open_link`], without looking at the ports.
    ///
    /// # Errors
    /// Likewise.
    pub fn open_link(addresses: &[DeviceAddress]) -> Result<Self, DriverError> {
        let [near, far] = match addresses {
            [only] => return Ok(Self::open(only)?),
            [near, far] => [near, far],
            _ => return Err(refusal(format!("{} boards", addresses.len()), "one board, or two")),
        };
        let mut near = Self::open(near)?;
        near.release();
        let mut far = Self::open(far)?;
        far.release();
        if near.address() == far.address() {
            return Err(refusal(format!("{} twice", near.address()), "two different boards"));
        }
        if let Some(bus) = [&near, &far].into_iter().find(|bus| !bus.info().has_serdes()) {
            return Err(refusal(format!("a pair with {} ({})", bus.address(), bus.info()), "boards with a real fibre"));
        }
        if near.info().word_clock_hz != far.info().word_clock_hz {
            return Err(refusal(format!("a {} and a {}", near.info(), far.info()), "boards of one speed"));
        }
        near.far = Some(far.into());
        Ok(near)
    }

    /// Whether it is of two boards.
    pub fn is_pair(&self) -> bool {
        self.far.is_some()
    }

    pub(crate) fn port_count(&self) -> usize {
        self.info().port_count + usize::from(self.is_pair())
    }

    /// The first port of each board.
    pub fn ends(&self) -> impl Iterator<Item = PortId> + use<> {
        PortId::all().take(1 + usize::from(self.is_pair()))
    }

    /// The board that has `port`, for its own registers.
    ///
    /// # Errors
    /// If a board cannot be taken hold of.
    pub fn end(&mut self, port: PortId) -> Result<&mut Self, TransportError> {
        self.hold()?;
        if port != PortId::B || !self.is_pair() {
            return Ok(self);
        }
        Ok(self.far.as_deref_mut().expect("it is a pair"))
    }

    /// The address of each board.
    pub fn addresses(&self) -> Vec<&str> {
        [self.address()].into_iter().chain(self.far.as_deref().map(Self::address)).collect()
    }

    /// Those as one name.
    pub fn name(&self) -> String {
        self.addresses().join("+")
    }

    /// What the board is, or the two are.
    pub fn description(&self) -> String {
        self.info()
            .to_string()
            .replace("board, 1 port", if self.is_pair() { "boards, 2 ports" } else { "board, 1 port" })
    }

    /// Takes two boards in the order in which every program does, so that none waits for one that waits for it.
    pub(super) fn hold(&mut self) -> Result<(), TransportError> {
        let Some(far) = &mut self.far else { return Ok(()) };
        let mut both = [&mut self.connection, &mut far.connection];
        both.sort_by(|one, other| one.name().cmp(other.name()));
        both.into_iter().try_for_each(|connection| connection.hold())
    }

    /// The far board and the address there, if `address` is one of its port's.
    pub(super) fn route(&mut self, address: u16) -> Result<Option<(&mut Self, u16)>, TransportError> {
        self.hold()?;
        let is_far = address.wrapping_sub(PortId::B.base()) < PORT_WINDOW;
        Ok(self.far.as_deref_mut().filter(|_| is_far).map(|far| (far, address - PORT_WINDOW)))
    }
}

impl Board {
    /// Opens the very same boards again, as after a replug.
    ///
    /// # Errors
    /// If one is still missing.
    pub fn reopen(&mut self) -> Result<(), DriverError> {
        self.bus().release();
        let addresses: Vec<_> = self.bus().addresses().into_iter().flat_map(str::parse).collect();
        let span = self.bus().span;
        *self = open_link(&addresses)?;
        self.bus().span = span;
        Ok(())
    }
}
