//! The port behind registers, and the core that puts both on the user's clocks.

mod managed_port;

pub(crate) use managed_port::ManagedPort;
