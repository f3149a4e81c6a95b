//! A port's settings and status. Each pin means what the register of the same name does.

#![allow(missing_docs, reason = "the register table documents these")]

use crate::prelude::*;

use crate::registers::node::{PortRegisters, port_pins};
use crate::registers::{settings_bundle, wires};

port_pins! { settings_bundle
    /// What a [`Port`](super::Port) is told. Times are in ticks of 2.5 us.
    PortSettings from PortRegisters {} {}
}

/// What a [`Port`](super::Port) reports, as it is now. See [`registers::node`](crate::registers::node) for each.
#[derive(LogicInterface, Described, Default)]
pub struct PortStatus {
    pub link_state: Signal<Out, Bits<4>>,
    pub link_up: Signal<Out, Bit>,
    pub login_status: Signal<Out, Bits<2>>,
    pub reset_cause: Signal<Out, Bits<3>>,
    pub failure_cause: Signal<Out, Bits<3>>,
    pub agreed_tx_credits: Signal<Out, Bits<16>>,
    pub agreed_rx_credits: Signal<Out, Bits<16>>,
    pub agreed_bb_sc_n: Signal<Out, Bits<4>>,
    pub agreed_data_field_size: Signal<Out, Bits<12>>,
    /// The peer's credits less the frames not yet answered.
    pub tx_credit_remaining: Signal<Out, Bits<16>>,
    /// Our credits less the frames whose R_RDY has not left.
    pub rx_credit_remaining: Signal<Out, Bits<16>>,
    pub buffers_used: Signal<Out, Bits<16>>,
    pub tx_waiting: Signal<Out, Bit>,
    /// The longest spell at zero transmit credit since the counters were cleared, in ticks.
    pub longest_zero_credit_ticks: Signal<Out, Bits<24>>,
    pub port_address: Signal<Out, Bits<24>>,
    pub login_failure: Signal<Out, Bits<3>>,
    pub login_reject: Signal<Out, Bits<16>>,
}

wires!(PortStatus: PortStatus => PortRegisters {
    link_state link_up login_status reset_cause failure_cause agreed_tx_credits agreed_rx_credits agreed_bb_sc_n
    agreed_data_field_size buffers_used tx_waiting port_address login_failure login_reject
});

/// What a port also tells the registers round it, where it has any.
#[derive(LogicInterface, Described, Default)]
pub(crate) struct Notices {
    pub bb_sc_refused: Signal<Out, Bit>,
    /// What a PLOGI or its accept should offer.
    pub plogi_bb_sc_n: Signal<Out, Bits<4>>,
    /// Strobe: the counter of that name is stepping.
    pub credit_loss: Signal<Out, Bit>,
    /// Likewise.
    pub overrun: Signal<Out, Bit>,
}

/// What a port is told of the frames that have left its stream, where the user is further on.
#[derive(LogicInterface, Described, Default)]
pub(crate) struct Beyond {
    /// Strobe: the user has read one to its end, which earns its R_RDY.
    pub freed: Signal<In, Bit>,
    /// The user has read them all.
    pub empty: Signal<In, Bit>,
    /// The crossing outlives a reset, so the packets under way must be seen to their ends.
    pub warm: Signal<In, Bit>,
}
