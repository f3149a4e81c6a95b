/// What a port says of itself on its status pins. The monitor checks these claims against the wire.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PortStatus {
    /// A `LinkState` code.
    pub link_state: u8,
    /// Active and logged in.
    pub link_up: bool,
    /// The peer's credits less the frames not yet answered.
    pub tx_credit_remaining: u32,
    /// Our credits less the frames whose R_RDY has not left.
    pub rx_credit_remaining: u32,
    /// Receive buffers that hold a frame.
    pub buffers_used: u32,
    /// A frame waits for credit.
    pub tx_waiting: bool,
    /// Only of an FCoE port. It has one credit unless it is paused, and one buffer.
    pub pause: Option<PauseStatus>,
}

/// What an FCoE port says of itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PauseStatus {
    /// Its buffer's level.
    pub buffered_bytes: u32,
    /// The peer has paused it.
    pub paused: bool,
    /// The last pause frame that it sent was an XOFF.
    pub holding_peer: bool,
}
