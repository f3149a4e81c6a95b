use crate::Word;
use crate::monitor::PortStatus;

/// One port in one cycle.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sample {
    pub tapped: Word,
    pub sent: Word,
    pub received: Word,
    pub status: PortStatus,
}
