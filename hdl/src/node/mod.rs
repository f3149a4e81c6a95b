//! The node: a port with the lab instruments, all behind the register table.

mod drain;
mod fault_trigger;
mod generator;
mod injector;
mod sink;
mod transport;

use std::num::NonZeroU16;

use crate::prelude::*;

use crate::buffer::PoolInitiator;
use crate::interfaces::{BusTarget, LineRx, LineTx, StreamIn, StreamOut};
use crate::port::{LaneCount, LaneStreams, Port, PortStatus};
use crate::primitives::{Const, constant};
use crate::registers::node::{HAS_END_TO_END, HAS_POOL, IDENTITY_VALUE, NodeRegisters, VERSION_VALUE};
use drain::Drain;
use generator::Generator;
use injector::Injector;
use sink::Sink;
use transport::Transport;

/// What each word of a generated payload adds to the one before.
const PATTERN_STEP: u64 = 0x9E37_79B9;

/// How big a [`Node`] is built.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct NodeOptions {
    /// Receive buffers.
    pub buffers: NonZeroU16,
    /// Occurrences that can be scheduled for each kind of fault. Rounded up to a power of two.
    pub fault_schedule_depth: u16,
    /// R_RDYs and checkpoints that the return delay can hold. Rounded up to a power of two.
    pub return_delay_depth: u16,
    /// Credit per lane, as in [`Port::with_lanes`]. The generator and the sink are on lane 0.
    pub lanes: Option<LaneCount>,
    /// Class 2 end-to-end credit, with the registers of [`registers::end_to_end`](crate::registers::end_to_end).
    pub end_to_end: bool,
}

impl NodeOptions {
    /// `buffers` buffers, with instruments small enough for an FPGA.
    pub const fn new(buffers: NonZeroU16) -> Self {
        Self { buffers, fault_schedule_depth: 32, return_delay_depth: 512, lanes: None, end_to_end: false }
    }
}

fn usable_depth(wanted: u16) -> usize {
    usize::from(wanted).clamp(16, 1 << 15).next_power_of_two()
}

/// A [`Port`] with a traffic generator, a checking sink and a fault injector, set and read through
/// the registers of [`registers::node`](crate::registers::node).
///
/// Latency: a bus access takes 3 cycles, and the injector adds 1 to the line. Reset loads the
/// registers' defaults, with which the link comes up as an E port at 2GFC. Hold it for 10 cycles.
#[derive(LogicBlock)]
pub struct Node {
    /// The word clock. Every pin is synchronous to its rising edge.
    pub clock: Signal<In, Clock>,
    /// Synchronous, active high.
    pub reset: Signal<In, Bit>,
    /// Words to the line, faults included.
    pub line_tx: LineTx,
    /// The port's own words, a cycle earlier and before any fault, for a monitor.
    pub tap: LineTx,
    /// Words from the line.
    pub line_rx: LineRx,
    /// Frames to send while `tx_from_user` is set.
    pub s_axis: StreamIn,
    /// Frames received while `rx_to_user` is set.
    pub m_axis: StreamOut,
    /// The streams of lanes 1 and up, in a node that has lanes.
    pub lane: Vec<LaneStreams>,
    /// One if the node's buffers are in a pool.
    pub(crate) pool: Vec<PoolInitiator>,
    /// The registers.
    pub bus: BusTarget,
    /// The port's status, for LEDs and waveforms.
    pub status: PortStatus,
    /// The generator has frames left to offer.
    pub traffic_busy: Signal<Out, Bit>,
    /// The sink takes the word that `m_axis` shows at the next edge. For a capture.
    pub sink_beat: Signal<Out, Bit>,
    identity: Const<32, { IDENTITY_VALUE as u64 }>,
    version: Const<16, { VERSION_VALUE as u64 }>,
    buffers: Constant<Bits<16>>,
    fault_schedule_depth: Constant<Bits<16>>,
    capabilities: Constant<Bits<32>>,
    lanes: Constant<Bits<3>>,
    registers: NodeRegisters,
    port: Port,
    transport: Transport,
    generator: Generator,
    drain: Drain,
    sink: Sink,
    injector: Injector,
    sampled_tx_credit: DFF<Bits<16>>,
    sampled_rx_credit: DFF<Bits<16>>,
    sampled_longest_spell: DFF<Bits<24>>,
    answer: DFF<Bits<32>>,
    answered: DFF<Bit>,
}

impl Node {
    /// A node of the given size.
    pub fn new(options: NodeOptions) -> Self {
        let plain = || Port::new(options.buffers);
        Self::round(options.lanes.map_or_else(plain, |lanes| Port::with_lanes(options.buffers, lanes)), options)
    }

    /// A node whose buffers come from a pool of `options.buffers` in all.
    pub(crate) fn pooled(options: NodeOptions) -> Self {
        Self::round(Port::pooled(options.buffers), options)
    }

    fn round(port: Port, options: NodeOptions) -> Self {
        let capabilities = HAS_END_TO_END * u32::from(options.end_to_end) + HAS_POOL * port.pool.len() as u32;
        let schedule_depth = usable_depth(options.fault_schedule_depth);
        Self {
            clock: Signal::default(),
            reset: Signal::default(),
            line_tx: LineTx::default(),
            tap: LineTx::default(),
            line_rx: LineRx::default(),
            s_axis: StreamIn::default(),
            m_axis: StreamOut::default(),
            lane: port.lane.iter().map(|_| LaneStreams::default()).collect(),
            pool: port.pool.iter().map(|_| PoolInitiator::default()).collect(),
            bus: BusTarget::default(),
            status: PortStatus::default(),
            traffic_busy: Signal::default(),
            sink_beat: Signal::default(),
            identity: Const,
            version: Const,
            buffers: constant(options.buffers.get().into()),
            fault_schedule_depth: constant(schedule_depth),
            capabilities: constant(capabilities as usize),
            lanes: constant(1 + port.lane.len()),
            registers: NodeRegisters::default(),
            port: port.with_return_delay(usable_depth(options.return_delay_depth)),
            transport: Transport::new(options.end_to_end),
            generator: Generator::default(),
            drain: Drain::default(),
            sink: Sink::default(),
            injector: Injector::new(schedule_depth),
            sampled_tx_credit: DFF::default(),
            sampled_rx_credit: DFF::default(),
            sampled_longest_spell: DFF::default(),
            answer: DFF::default(),
            answered: DFF::default(),
        }
    }
}

impl Logic for Node {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, sampled_tx_credit, sampled_rx_credit, sampled_longest_spell, answer, answered);
        clock!(self, clock, registers, port, transport, generator, drain, sink, injector);

        // The bus. The upper half of the window is the counters' snapshot.
        self.registers.reset.next = self.reset.val();
        self.registers.bus.address.next = self.bus.address.val();
        self.registers.bus.read.next = self.bus.read.val();
        self.registers.bus.write.next = self.bus.write.val();
        self.registers.bus.write_data.next = self.bus.write_data.val();
        self.port.counters.address.next = self.bus.address.val().get_bits::<7>(0);
        self.answered.d.next = self.registers.bus.done.val();
        if self.registers.bus.done.val() {
            self.answer.d.next = self.registers.bus.read_data.val() | self.transport.bus.read_data.val();
            if self.bus.address.val().get_bits::<2>(7) == 2 {
                self.answer.d.next = self.port.counters.data.val();
            }
        }
        self.bus.read_data.next = self.answer.q.val();
        self.bus.done.next = self.answered.q.val();
        if self.port.counters.sampled.val() {
            self.sampled_tx_credit.d.next = self.port.status.tx_credit_remaining.val();
            self.sampled_rx_credit.d.next = self.port.status.rx_credit_remaining.val();
            self.sampled_longest_spell.d.next = self.port.status.longest_zero_credit_ticks.val();
        }

        // The port.
        self.port.reset.next = self.reset.val();
        self.port.setting.online.next = self.registers.online.val().any();
        self.port.setting.login_mode.next = self.registers.login_mode.val();
        self.port.setting.rx_credits.next = self.registers.rx_credits.val();
        self.port.setting.tx_credits.next = self.registers.tx_credits.val();
        self.port.setting.bb_sc_n.next = self.registers.bb_sc_n.val();
        self.port.setting.data_field_size.next = self.registers.data_field_size.val();
        self.port.setting.port_name.next = (bit_cast::<64, 32>(self.registers.port_name_high.val()) << 32)
            | bit_cast::<64, 32>(self.registers.port_name_low.val());
        self.port.setting.node_name.next = (bit_cast::<64, 32>(self.registers.node_name_high.val()) << 32)
            | bit_cast::<64, 32>(self.registers.node_name_low.val());
        self.port.setting.fill_arbff.next = self.registers.fill_arbff.val().any();
        self.port.setting.cut_through.next = self.registers.cut_through.val().any();
        self.port.setting.reset_on_credit_loss.next = self.registers.reset_on_credit_loss.val().any();
        self.port.setting.reset_on_overrun.next = self.registers.reset_on_overrun.val().any();
        self.port.setting.reset_on_false_checkpoint.next = self.registers.reset_on_false_checkpoint.val().any();
        self.port.setting.tick_period.next = self.registers.tick_period.val();
        self.port.setting.r_t_tov.next = self.registers.r_t_tov.val();
        self.port.setting.ols_time.next = self.registers.ols_time.val();
        self.port.setting.drain_timeout.next = self.registers.drain_timeout.val();
        self.port.setting.login_timeout.next = self.registers.login_timeout.val();
        self.port.setting.credit_loss_timeout.next = self.registers.credit_loss_timeout.val();
        self.port.setting.congestion_drop_timeout.next = self.registers.congestion_drop_timeout.val();
        self.port.setting.no_credit_drop_timeout.next = self.registers.no_credit_drop_timeout.val();
        self.port.return_delay[0].next = self.registers.return_delay.val();
        self.port.link_reset.next = self.registers.link_reset.val() & self.registers.reset_on_request.val().any();
        self.port.counters.snapshot.next = self.registers.snapshot.val();
        self.port.counters.clear.next = self.registers.clear.val();
        LineRx::link(&mut self.line_rx, &mut self.port.line_rx);
        LineTx::link(&mut self.tap, &mut self.port.line_tx);
        PortStatus::link(&mut self.status, &mut self.port.status);

        for i in 0..self.lane.len() {
            LaneStreams::link(&mut self.lane[i], &mut self.port.lane[i]);
        }
        self.transport.reset.next = self.reset.val();
        self.transport.tick.next = self.port.tick.val();
        self.transport.clear.next = self.registers.clear.val();
        self.transport.bus.address.next = self.bus.address.val();
        self.transport.bus.read.next = self.bus.read.val();
        self.transport.bus.write.next = self.bus.write.val();
        self.transport.bus.write_data.next = self.bus.write_data.val();
        StreamOut::join(&mut self.transport.to_port, &mut self.port.s_axis);
        StreamOut::join(&mut self.port.m_axis, &mut self.transport.from_port);

        // Frames out.
        self.generator.class_2.next = self.transport.traffic_class_2.val();
        self.generator.reset.next = self.reset.val();
        self.generator.start.next = self.registers.traffic_start.val();
        self.generator.stop.next = self.registers.traffic_stop.val();
        self.generator.frames.next = self.registers.traffic_frames.val();
        self.generator.min_words.next = self.registers.traffic_min_words.val();
        self.generator.max_words.next = self.registers.traffic_max_words.val();
        self.generator.peer_data_words.next = self.port.status.agreed_data_field_size.val().get_bits::<10>(2);
        self.generator.gap.next = self.registers.traffic_gap.val();
        self.generator.seed.next = self.registers.traffic_seed.val();
        self.generator.source.next = self.registers.traffic_source.val();
        self.generator.destination.next = self.registers.traffic_destination.val();
        self.traffic_busy.next = self.generator.busy.val();
        if self.registers.tx_from_user.val().any() {
            StreamIn::link(&mut self.s_axis, &mut self.transport.from_user);
            self.generator.stream.tready.next = false;
        } else {
            StreamOut::join(&mut self.generator.stream, &mut self.transport.from_user);
            self.s_axis.tready.next = false;
        }

        // Frames in.
        StreamOut::link(&mut self.m_axis, &mut self.transport.to_user);
        self.drain.tvalid.next = false;
        if !self.registers.rx_to_user.val().any() {
            self.m_axis.tvalid.next = false;
            self.drain.tvalid.next = self.transport.to_user.tvalid.val();
            self.transport.to_user.tready.next = self.drain.tready.val();
        }
        self.drain.reset.next = self.reset.val();
        self.drain.tick.next = self.port.tick.val();
        self.drain.rate.next = self.registers.drain_rate.val();
        self.drain.hold.next = self.registers.drain_hold.val();
        self.drain.tlast.next = self.transport.to_user.tlast.val();
        self.sink.reset.next = self.reset.val();
        self.sink.clear.next = self.registers.clear.val();
        self.sink.beat.next =
            self.transport.to_user.tvalid.val() & self.drain.tready.val() & !self.registers.rx_to_user.val().any();
        self.sink_beat.next = self.sink.beat.val();
        self.sink.tdata.next = self.transport.to_user.tdata.val();
        self.sink.tlast.next = self.transport.to_user.tlast.val();
        self.sink.tuser.next = self.transport.to_user.tuser.val();

        // Faults.
        self.injector.reset.next = self.reset.val();
        self.injector.clear.next = self.registers.fault_clear.val();
        self.injector.kind.next = self.registers.fault_kind.val();
        self.injector.set_burst.next = self.registers.fault_burst.val();
        self.injector.schedule.next = self.registers.fault_schedule.val();
        self.injector.set_rate.next = self.registers.fault_rate.val();
        self.injector.set_seed.next = self.registers.fault_seed.val();
        self.injector.argument.next = self.registers.argument.val();
        LineTx::join(&mut self.port.line_tx, &mut self.injector.clean);
        LineTx::link(&mut self.line_tx, &mut self.injector.line);

        // Status.
        self.registers.identity.next = self.identity.val();
        self.registers.version.next = self.version.val();
        self.registers.capabilities.next = self.capabilities.val();
        self.registers.lanes.next = self.lanes.val();
        self.registers.buffers.next = self.buffers.val();
        for i in 0..self.pool.len() {
            PoolInitiator::link(&mut self.pool[i], &mut self.port.pool[i]);
            self.registers.buffers.next = self.pool[i].owned.val() + self.pool[i].spare.val();
        }
        self.registers.fault_schedule_depth.next = self.fault_schedule_depth.val();
        self.registers.link_state.next = self.port.status.link_state.val();
        self.registers.link_up.next = self.port.status.link_up.val().into();
        self.registers.login_status.next = self.port.status.login_status.val();
        self.registers.reset_cause.next = self.port.status.reset_cause.val();
        self.registers.failure_cause.next = self.port.status.failure_cause.val();
        self.registers.agreed_tx_credits.next = self.port.status.agreed_tx_credits.val();
        self.registers.agreed_rx_credits.next = self.port.status.agreed_rx_credits.val();
        self.registers.agreed_bb_sc_n.next = self.port.status.agreed_bb_sc_n.val();
        self.registers.agreed_data_field_size.next = self.port.status.agreed_data_field_size.val();
        self.registers.buffers_used.next = self.port.status.buffers_used.val();
        self.registers.tx_waiting.next = self.port.status.tx_waiting.val().into();
        self.registers.counters_busy.next = self.port.counters.busy.val().into();
        self.registers.traffic_busy.next = self.generator.busy.val().into();
        self.registers.traffic_taken.next = self.generator.taken.val();
        self.registers.sink_good_frames.next = self.sink.good_frames.val();
        self.registers.sink_content_errors.next = self.sink.content_errors.val();
        self.registers.sink_order_errors.next = self.sink.order_errors.val();
        self.registers.sink_missing_frames.next = self.sink.missing_frames.val();
        self.registers.fault_strikes.next = self.injector.strikes.val();
        self.registers.tx_credit_remaining.next = self.sampled_tx_credit.q.val();
        self.registers.rx_credit_remaining.next = self.sampled_rx_credit.q.val();
        self.registers.longest_zero_credit_ticks.next = self.sampled_longest_spell.q.val();
    }
}
