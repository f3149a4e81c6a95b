use crate::prelude::*;

use crate::buffer::PoolInitiator;
use crate::interfaces::{BusTarget, LineRx, LineTx, StreamIn, StreamOut};
use crate::port::{Beyond, LaneStreams, Notices, Port, PortSettings, PortStatus};
use crate::primitives::{Const, constant};
use crate::registers::node::{HAS_END_TO_END, IDENTITY_VALUE, IS_WIDE, PortRegisters, VERSION_VALUE};
use crate::{Layer, PortSpec, Width};

/// A port with its settings, status and counters behind the register bus.
///
/// Latency: an access takes 3 cycles. Reset loads the registers' defaults.
#[derive(LogicBlock)]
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
    pub bus: BusTarget,
    /// What the other tables in the window read, 2 cycles after the strobe.
    pub further_data: Signal<In, Bits<32>>,
    pub capabilities: Signal<In, Bits<32>>,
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
    own_buffers: Vec<Constant<Bits<16>>>,
    lanes: Constant<Bits<3>>,
    own_capabilities: Constant<Bits<32>>,
    registers: PortRegisters,
    port: Port,
    sampled_tx_credit: DFF<Bits<16>>,
    sampled_rx_credit: DFF<Bits<16>>,
    sampled_longest_spell: DFF<Bits<24>>,
    answer: DFF<Bits<32>>,
    answered: DFF<Bit>,
}

impl ManagedPort {
    pub fn new(layer: Layer, spec: PortSpec, delay_depth: Option<usize>) -> Self {
        let (port, PortSpec { buffers, width, defaults, .. }) = (Port::within(layer, spec, delay_depth), spec);
        Self {
            clock: Signal::default(),
            reset: Signal::default(),
            line_tx: width.into(),
            line_rx: width.into(),
            s_axis: width.into(),
            m_axis: width.into(),
            lane: port.lane.iter().map(|_| LaneStreams::of(width)).collect(),
            pool: port.pool.iter().map(|_| PoolInitiator::default()).collect(),
            return_delay: port.return_delay.iter().map(|_| Signal::default()).collect(),
            beyond: port.beyond.iter().map(|_| Beyond::default()).collect(),
            further_freed: port.further_freed.iter().map(|_| Signal::default()).collect(),
            bus: BusTarget::default(),
            further_data: Signal::default(),
            capabilities: Signal::default(),
            status: PortStatus::default(),
            notices: Notices::default(),
            tick: Signal::default(),
            clear: Signal::default(),
            port_name: Signal::default(),
            node_name: Signal::default(),
            data_field_size: Signal::default(),
            identity: Const,
            version: Const,
            own_buffers: port.pool.is_empty().then(|| constant(buffers.get().into())).into_iter().collect(),
            lanes: constant(1 + port.lane.len()),
            own_capabilities: constant(
                (IS_WIDE * u32::from(width == Width::Bits64) + HAS_END_TO_END * port.bus.len() as u32) as usize,
            ),
            registers: PortRegisters::with_defaults(|register| defaults.of(register)),
            port,
            sampled_tx_credit: DFF::default(),
            sampled_rx_credit: DFF::default(),
            sampled_longest_spell: DFF::default(),
            answer: DFF::default(),
            answered: DFF::default(),
        }
    }
}

impl Logic for ManagedPort {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, sampled_tx_credit, sampled_rx_credit, sampled_longest_spell, answer, answered);
        clock!(self, clock, registers, port);
        // The upper half of the window is the counters' snapshot.
        self.registers.reset.next = self.reset.val();
        self.registers.bus.address.next = self.bus.address.val();
        self.registers.bus.read.next = self.bus.read.val();
        self.registers.bus.write.next = self.bus.write.val();
        self.registers.bus.write_data.next = self.bus.write_data.val();
        self.port.counters.address.next = self.bus.address.val().get_bits::<7>(0);
        self.answered.d.next = self.registers.bus.done.val();
        if self.registers.bus.done.val() {
            self.answer.d.next = self.registers.bus.read_data.val() | self.further_data.val();
            if self.bus.address.val().get_bits::<2>(7) == 2 {
                self.answer.d.next = self.port.counters.data.val();
            }
        }
        for i in 0..self.port.bus.len() {
            self.port.bus[i].address.next = self.bus.address.val();
            self.port.bus[i].read.next = self.bus.read.val();
            self.port.bus[i].write.next = self.bus.write.val();
            self.port.bus[i].write_data.next = self.bus.write_data.val();
            // That table reads as zero outside its own addresses.
            if self.registers.bus.done.val() & self.port.bus[i].read_data.val().any() {
                self.answer.d.next = self.port.bus[i].read_data.val();
            }
        }
        self.bus.read_data.next = self.answer.q.val();
        self.bus.done.next = self.answered.q.val();
        if self.port.counters.sampled.val() {
            self.sampled_tx_credit.d.next = self.port.status.tx_credit_remaining.val();
            self.sampled_rx_credit.d.next = self.port.status.rx_credit_remaining.val();
            self.sampled_longest_spell.d.next = self.port.status.longest_zero_credit_ticks.val();
        }

        self.port.reset.next = self.reset.val();
        PortSettings::join(&mut self.registers, &mut self.port.setting);
        self.port.link_reset.next = self.registers.link_reset.val() & self.registers.reset_on_request.val().any();
        self.port.counters.snapshot.next = self.registers.snapshot.val();
        self.port.counters.clear.next = self.registers.clear.val();
        LineRx::link(&mut self.line_rx, &mut self.port.line_rx);
        LineTx::link(&mut self.line_tx, &mut self.port.line_tx);
        StreamIn::link(&mut self.s_axis, &mut self.port.s_axis);
        StreamOut::link(&mut self.m_axis, &mut self.port.m_axis);
        PortStatus::link(&mut self.status, &mut self.port.status);
        Notices::link(&mut self.notices, &mut self.port.notices[0]);
        self.tick.next = self.port.tick.val();
        self.clear.next = self.registers.clear.val();
        self.port_name.next = self.port.setting.port_name.val();
        self.node_name.next = self.port.setting.node_name.val();
        self.data_field_size.next = self.registers.data_field_size.val();
        for i in 0..self.lane.len() {
            LaneStreams::link(&mut self.lane[i], &mut self.port.lane[i]);
        }
        for i in 0..self.return_delay.len() {
            self.port.return_delay[i].next = self.return_delay[i].val();
        }
        for i in 0..self.beyond.len() {
            Beyond::link(&mut self.beyond[i], &mut self.port.beyond[i]);
        }
        for i in 0..self.further_freed.len() {
            self.port.further_freed[i].next = self.further_freed[i].val();
        }
        for i in 0..self.own_buffers.len() {
            self.registers.buffers.next = self.own_buffers[i].val();
        }
        for i in 0..self.pool.len() {
            PoolInitiator::link(&mut self.pool[i], &mut self.port.pool[i]);
            self.registers.buffers.next = self.pool[i].owned.val() + self.pool[i].spare.val();
        }

        self.registers.capabilities.next = self.capabilities.val() | self.own_capabilities.val();
        self.registers.identity.next = self.identity.val();
        self.registers.version.next = self.version.val();
        self.registers.lanes.next = self.lanes.val();
        PortStatus::join(&mut self.port.status, &mut self.registers);
        self.registers.counters_busy.next = self.port.counters.busy.val().into();
        self.registers.tx_credit_remaining.next = self.sampled_tx_credit.q.val();
        self.registers.rx_credit_remaining.next = self.sampled_rx_credit.q.val();
        self.registers.longest_zero_credit_ticks.next = self.sampled_longest_spell.q.val();
        self.registers.bb_sc_refused.next = self.port.notices[0].bb_sc_refused.val().into();
    }
}
