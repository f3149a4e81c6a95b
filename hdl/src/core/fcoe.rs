use crate::prelude::*;

use crate::Width;
use crate::interfaces::{BusTarget, CounterAccess, LineTx, StreamIn, StreamOut};
use crate::pause::{BUFFER_BYTES, MacRx, MacTx, PausePort, PauseSettings, PauseStatus};
use crate::port::{Notices, PortStatus};
use crate::primitives::Const;
use crate::protocol::MAX_DATA_FIELD_BYTES;
use crate::registers::pause::PauseRegisters;
use crate::registers::{LinkState, LoginStatus};

/// The default of FCoE's addresses, which end in the Fibre Channel address.
const ADDRESS_PREFIX: u64 = 0x0E_FC_00 << 24;

/// The pins that an FCoE port has in place of a line.
#[derive(LogicInterface, Described, Default)]
pub(crate) struct Ethernet {
    pub tx: MacTx,
    pub rx: MacRx,
    pub status: PauseStatus,
}

/// The Fibre Channel addresses of an FCoE port and its peer.
#[derive(LogicInterface, Described, Default)]
pub(crate) struct Addresses {
    pub own: Signal<In, Bits<24>>,
    pub peer: Signal<In, Bits<24>>,
}

/// A [`PausePort`] with the largest buffer and its own registers, in the place of a [`Port`](crate::Port).
///
/// Its link is always up, and its line and its figures of credit are zero. Reset loads the registers' defaults.
#[derive(LogicBlock, SmartDefault)]
pub(super) struct Fcoe {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub mac: Ethernet,
    pub addresses: Addresses,
    pub tick_period: Signal<In, Bits<20>>,
    pub bus: BusTarget,
    #[default(Width::Bits64.into())]
    pub s_axis: StreamIn,
    #[default(Width::Bits64.into())]
    pub m_axis: StreamOut,
    pub counters: CounterAccess,
    pub tick: Signal<Out, Bit>,
    #[default(Width::Bits64.into())]
    pub line_tx: LineTx,
    pub status: PortStatus,
    pub notices: Notices,
    address_prefix: Const<48, ADDRESS_PREFIX>,
    active: Const<4, { LinkState::Active as u64 }>,
    logged_in: Const<2, { LoginStatus::Done as u64 }>,
    data_field_size: Const<12, { MAX_DATA_FIELD_BYTES as u64 }>,
    registers: PauseRegisters,
    #[default(PausePort::new(*BUFFER_BYTES.end()))]
    port: PausePort,
}

impl Logic for Fcoe {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, registers, port);
        self.registers.reset.next = self.reset.val();
        BusTarget::link(&mut self.bus, &mut self.registers.bus);
        PauseStatus::join(&mut self.port.status, &mut self.registers);

        self.port.reset.next = self.reset.val();
        PauseSettings::join(&mut self.registers, &mut self.port.setting);
        self.port.setting.own_address.next = self.address_prefix.val() | bit_cast::<48, 24>(self.addresses.own.val());
        self.port.setting.peer_address.next = self.address_prefix.val() | bit_cast::<48, 24>(self.addresses.peer.val());
        self.port.setting.vlan.next = 100.into();
        self.port.setting.priority.next = 3.into();
        self.port.setting.tick_period.next = self.tick_period.val();
        MacTx::link(&mut self.mac.tx, &mut self.port.mac_tx);
        MacRx::link(&mut self.mac.rx, &mut self.port.mac_rx);
        PauseStatus::link(&mut self.mac.status, &mut self.port.status);
        StreamIn::link(&mut self.s_axis, &mut self.port.s_axis);
        StreamOut::link(&mut self.m_axis, &mut self.port.m_axis);
        CounterAccess::link(&mut self.counters, &mut self.port.counters);
        self.tick.next = self.port.tick.val();

        self.status.link_state.next = self.active.val();
        self.status.link_up.next = true;
        self.status.login_status.next = self.logged_in.val();
        self.status.agreed_data_field_size.next = self.data_field_size.val();
        self.status.reset_cause.next = 0.into();
        self.status.failure_cause.next = 0.into();
        self.status.agreed_tx_credits.next = 0.into();
        self.status.agreed_rx_credits.next = 0.into();
        self.status.agreed_bb_sc_n.next = 0.into();
        self.status.tx_credit_remaining.next = 0.into();
        self.status.rx_credit_remaining.next = 0.into();
        self.status.buffers_used.next = 0.into();
        self.status.longest_zero_credit_ticks.next = 0.into();
        self.status.port_address.next = 0.into();
        self.status.login_failure.next = 0.into();
        self.status.login_reject.next = 0.into();
        self.status.tx_waiting.next = false;
        self.notices.bb_sc_refused.next = false;
        self.notices.plogi_bb_sc_n.next = 0.into();
        self.notices.credit_loss.next = false;
        self.notices.overrun.next = false;
        for i in 0..self.line_tx.data.words() {
            self.line_tx.data[i].next = 0.into();
            self.line_tx.control[i].next = false;
        }
    }
}
