use crate::prelude::*;

use super::fcoe::{Addresses, Ethernet, Fcoe};
use crate::buffer::PoolInitiator;
use crate::interfaces::{BusInitiator, BusTarget, LineRx, LineTx, StreamIn, StreamOut};
use crate::port::{Beyond, LaneStreams, Notices, Port, PortSettings, PortStatus};
use crate::primitives::{Const, constant};
use crate::registers::BusSplitter;
use crate::registers::node::{
    HAS_END_TO_END, HAS_POOL, IDENTITY_VALUE, IS_CORE, IS_PAUSE, IS_WIDE, PortRegisters, VERSION_VALUE,
};
use crate::{Layer, PortSpec, Width};

/// A port of either flow control, with its settings, status and counters behind the register bus.
///
/// Latency: an access takes 3 cycles. Reset loads the registers' defaults.
#[derive(LogicBlock, Default)]
pub(crate) struct ManagedPort {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub line_tx: LineTx,
    pub line_rx: LineRx,
    pub s_axis: StreamIn,
    pub m_axis: StreamOut,
    pub lane: Vec<LaneStreams>,
    pub pool: Vec<PoolInitiator>,
    pub return_delay: Vec<Signal<In, Bits<24>>>,
    pub beyond: Vec<Beyond>,
    pub further_freed: Vec<Signal<In, Bit>>,
    /// One of each under pause.
    pub mac: Vec<Ethernet>,
    pub addresses: Vec<Addresses>,
    pub bus: BusTarget,
    /// For the other tables in the window, which answer 2 cycles after the strobe.
    pub further: BusInitiator,
    pub status: PortStatus,
    pub notices: Notices,
    pub tick: Signal<Out, Bit>,
    /// Strobe: the `clear` command.
    pub clear: Signal<Out, Bit>,
    pub port_name: Signal<Out, Bits<64>>,
    pub node_name: Signal<Out, Bits<64>>,
    pub data_field_size: Signal<Out, Bits<12>>,
    identity: Const<32, { IDENTITY_VALUE as u64 }>,
    version: Const<16, { VERSION_VALUE as u64 }>,
    buffers: Constant<Bits<16>>,
    lanes: Constant<Bits<3>>,
    capabilities: Constant<Bits<32>>,
    #[role(Settings)]
    registers: PortRegisters,
    /// Ours, the further one, and any that the port has.
    tables: BusSplitter,
    /// One port, of one kind or the other.
    port: Vec<Port>,
    fcoe: Vec<Fcoe>,
    /// The half of a counter that the address names.
    count: Signal<Local, Bits<32>>,
    sampled_tx_credit: DFF<Bits<16>>,
    sampled_rx_credit: DFF<Bits<16>>,
    sampled_longest_spell: DFF<Bits<24>>,
    answer: DFF<Bits<32>>,
    answered: DFF<Bit>,
}

impl ManagedPort {
    pub fn new(layer: Layer, spec: PortSpec, delay_depth: Option<usize>) -> Self {
        let width = spec.width;
        let mut managed = if spec.pause { Self::under_pause() } else { Self::under_credit(layer, spec, delay_depth) };
        (managed.line_tx, managed.line_rx) = (width.into(), width.into());
        (managed.s_axis, managed.m_axis) = (width.into(), width.into());
        let capabilities = IS_CORE * u32::from(layer == Layer::Core)
            + IS_WIDE * u32::from(width == Width::Bits64)
            + IS_PAUSE * u32::from(spec.pause)
            + HAS_END_TO_END * u32::from(spec.end_to_end)
            + HAS_POOL * managed.pool.len() as u32;
        managed.capabilities = constant(capabilities as usize);
        managed.lanes = constant(1 + managed.lane.len());
        managed.registers = PortRegisters::with_defaults(|register| spec.defaults.of(register));
        managed
    }

    fn under_credit(layer: Layer, spec: PortSpec, delay_depth: Option<usize>) -> Self {
        let port = Port::within(layer, spec, delay_depth);
        Self {
            lane: port.lane.iter().map(|_| LaneStreams::of(spec.width)).collect(),
            pool: port.pool.iter().map(|_| spec.width.into()).collect(),
            return_delay: port.return_delay.iter().map(|_| Signal::default()).collect(),
            beyond: port.beyond.iter().map(|_| Beyond::default()).collect(),
            further_freed: port.further_freed.iter().map(|_| Signal::default()).collect(),
            buffers: constant(spec.buffers.get().into()),
            tables: BusSplitter::in_step(2 + port.bus.len()),
            port: vec![port],
            ..Self::default()
        }
    }

    fn under_pause() -> Self {
        Self {
            mac: vec![Ethernet::default()],
            addresses: vec![Addresses::default()],
            tables: BusSplitter::in_step(3),
            fcoe: vec![Fcoe::default()],
            ..Self::default()
        }
    }
}

impl Logic for ManagedPort {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, sampled_tx_credit, sampled_rx_credit, sampled_longest_spell, answer, answered);
        clock!(self, clock, registers);
        self.registers.reset.next = self.reset.val();
        BusTarget::link(&mut self.bus, &mut self.tables.host);
        BusInitiator::join(&mut self.tables.targets[0], &mut self.registers.bus);
        BusInitiator::link(&mut self.further, &mut self.tables.targets[1]);
        self.clear.next = self.registers.clear.val();
        self.port_name.next = self.registers.port_name.val();
        self.node_name.next = self.registers.node_name.val();
        self.data_field_size.next = self.registers.data_field_size.val();

        for i in 0..self.port.len() {
            self.port[i].clock.next = self.clock.val();
            self.port[i].reset.next = self.reset.val();
            PortSettings::join(&mut self.registers, &mut self.port[i].setting);
            self.port[i].link_reset.next =
                self.registers.link_reset.val() & self.registers.reset_on_request.val().any();
            LineRx::link(&mut self.line_rx, &mut self.port[i].line_rx);
            LineTx::link(&mut self.line_tx, &mut self.port[i].line_tx);
            StreamIn::link(&mut self.s_axis, &mut self.port[i].s_axis);
            StreamOut::link(&mut self.m_axis, &mut self.port[i].m_axis);
            PortStatus::link(&mut self.status, &mut self.port[i].status);
            Notices::link(&mut self.notices, &mut self.port[i].notices[0]);
            self.tick.next = self.port[i].tick.val();
            self.port[i].counters.address.next = self.bus.address.val().get_bits::<7>(0);
            self.port[i].counters.snapshot.next = self.registers.snapshot.val();
            self.port[i].counters.clear.next = self.registers.clear.val();
            self.registers.counters_busy.next = self.port[i].counters.busy.val().into();
            self.count.next = self.port[i].counters.data.val();
            if self.port[i].counters.sampled.val() {
                self.sampled_tx_credit.d.next = self.status.tx_credit_remaining.val();
                self.sampled_rx_credit.d.next = self.status.rx_credit_remaining.val();
                self.sampled_longest_spell.d.next = self.status.longest_zero_credit_ticks.val();
            }
            for table in 2..self.tables.targets.len() {
                BusInitiator::join(&mut self.tables.targets[table], &mut self.port[i].bus[0]);
            }
        }
        for i in 0..self.fcoe.len() {
            self.fcoe[i].clock.next = self.clock.val();
            self.fcoe[i].reset.next = self.reset.val();
            self.fcoe[i].tick_period.next = self.registers.tick_period.val();
            Ethernet::link(&mut self.mac[i], &mut self.fcoe[i].mac);
            Addresses::link(&mut self.addresses[i], &mut self.fcoe[i].addresses);
            LineTx::link(&mut self.line_tx, &mut self.fcoe[i].line_tx);
            StreamIn::link(&mut self.s_axis, &mut self.fcoe[i].s_axis);
            StreamOut::link(&mut self.m_axis, &mut self.fcoe[i].m_axis);
            PortStatus::link(&mut self.status, &mut self.fcoe[i].status);
            Notices::link(&mut self.notices, &mut self.fcoe[i].notices);
            self.tick.next = self.fcoe[i].tick.val();
            self.fcoe[i].counters.address.next = self.bus.address.val().get_bits::<7>(0);
            self.fcoe[i].counters.snapshot.next = self.registers.snapshot.val();
            self.fcoe[i].counters.clear.next = self.registers.clear.val();
            self.registers.counters_busy.next = self.fcoe[i].counters.busy.val().into();
            self.count.next = self.fcoe[i].counters.data.val();
            BusInitiator::join(&mut self.tables.targets[2], &mut self.fcoe[i].bus);
        }

        for i in 0..self.lane.len() {
            LaneStreams::link(&mut self.lane[i], &mut self.port[0].lane[i]);
        }
        for i in 0..self.return_delay.len() {
            self.port[0].return_delay[i].next = self.return_delay[i].val();
        }
        for i in 0..self.beyond.len() {
            Beyond::link(&mut self.beyond[i], &mut self.port[0].beyond[i]);
        }
        for i in 0..self.further_freed.len() {
            self.port[0].further_freed[i].next = self.further_freed[i].val();
        }
        self.registers.buffers.next = self.buffers.val();
        for i in 0..self.pool.len() {
            PoolInitiator::link(&mut self.pool[i], &mut self.port[0].pool[i]);
            self.registers.buffers.next = self.pool[i].owned.val() + self.pool[i].spare.val();
        }

        PortStatus::join(&mut self.status, &mut self.registers);
        self.registers.identity.next = self.identity.val();
        self.registers.version.next = self.version.val();
        self.registers.capabilities.next = self.capabilities.val();
        self.registers.lanes.next = self.lanes.val();
        self.registers.tx_credit_remaining.next = self.sampled_tx_credit.q.val();
        self.registers.rx_credit_remaining.next = self.sampled_rx_credit.q.val();
        self.registers.longest_zero_credit_ticks.next = self.sampled_longest_spell.q.val();
        self.registers.bb_sc_refused.next = self.notices.bb_sc_refused.val().into();

        // The upper half of the window is the counters' snapshot.
        self.answered.d.next = self.tables.host.done.val();
        if self.tables.host.done.val() {
            self.answer.d.next = self.tables.host.read_data.val();
            if self.bus.address.val().get_bits::<2>(7) == 2 {
                self.answer.d.next = self.count.val();
            }
        }
        self.bus.read_data.next = self.answer.q.val();
        self.bus.done.next = self.answered.q.val();
    }
}
