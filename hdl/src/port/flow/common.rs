use crate::prelude::*;

use crate::port::bundles::AgreementIn;
use crate::port::pins::{Beyond, PortSettings};

/// What every lane is told alike.
#[derive(LogicInterface, Described, Default)]
pub(crate) struct Common {
    pub reset: Signal<In, Bit>,
    /// With `reset`: it is not the first since power-up.
    pub warm: Signal<In, Bit>,
    /// Strobe: 2.5 us have passed.
    pub tick: Signal<In, Bit>,
    /// Strobe: the counters are being cleared.
    pub clear: Signal<In, Bit>,
    /// A frame is read only once `beyond` says so.
    pub hands_over: Signal<In, Bit>,
    pub beyond: Beyond,
    pub setting: PortSettings,
    pub agreement: AgreementIn,
}
