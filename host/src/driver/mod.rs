//! The driver: a node's registers in real units, over any [`Bus`].
//!
//! The simulator and a board differ only in their bus, so everything here serves both.

/// Lets serde store a type as the text that it displays and parses.
macro_rules! stored_as_text {
    ($type:ty) => {
        impl TryFrom<String> for $type {
            type Error = <$type as std::str::FromStr>::Err;

            fn try_from(text: String) -> Result<Self, Self::Error> {
                text.parse()
            }
        }

        impl From<$type> for String {
            fn from(value: $type) -> String {
                value.to_string()
            }
        }
    };
}

mod bus;
mod error;
mod fault;
mod flow;
mod names;
mod pause;
mod port;
mod port_id;
mod quantity;
mod report;
mod settings;
mod snapshot;
mod table;
#[cfg(test)]
mod tests;
mod traffic;

pub use bbcredit_hdl::registers::{
    Code, FailureCause, FaultKind, LinkState, LoginFailure, LoginMode, LoginStatus, ResetCause, TrafficPattern,
};
pub use bus::{Bus, BusError};
pub use error::DriverError;
pub use fault::{Fault, FaultError, Trigger, injector};
pub use flow::FlowControl;
pub use names::{WorldWideName, parse_login};
pub use pause::PauseReport;
pub use port::{Port, PortInfo};
pub use port_id::{PortId, PortIdError};
pub use settings::PortSettings;
pub use snapshot::{LinkStatus, SinkCounts, Snapshot};
#[doc(hidden)]
pub use table::{Column, SCREEN, side_by_side};
pub use traffic::Traffic;

/// A device's ports, behind one bus.
pub struct Driver<B> {
    bus: B,
    ports: Vec<PortInfo>,
}

impl<B: Bus> Driver<B> {
    /// Checks the identity and version of the first `port_count` ports.
    ///
    /// # Errors
    /// If the bus fails, or a port is not one that this driver knows.
    pub fn connect(mut bus: B, port_count: usize) -> Result<Self, DriverError> {
        let ids = PortId::all().take(port_count);
        let ports = ids.map(|id| PortInfo::read(&mut bus, id)).collect::<Result<_, _>>()?;
        Ok(Self { bus, ports })
    }

    /// The device's ports, in order.
    pub fn port_ids(&self) -> impl ExactSizeIterator<Item = PortId> + use<B> {
        PortId::all().take(self.ports.len())
    }

    /// One port.
    ///
    /// # Errors
    /// If the device has no such port.
    pub fn port(&mut self, id: PortId) -> Result<Port<'_>, DriverError> {
        let info = self.ports.get(id.index()).ok_or(DriverError::NoSuchPort { port: id, count: self.ports.len() })?;
        Ok(Port::new(&mut self.bus, *info))
    }

    /// The bus, for registers outside the ports' windows.
    pub fn bus(&mut self) -> &mut B {
        &mut self.bus
    }

    /// Gives the bus back.
    pub fn into_bus(self) -> B {
        self.bus
    }
}
