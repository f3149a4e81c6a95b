//! The node: a port with the lab instruments, all behind the register table.

mod drain;
mod fault_trigger;
mod generator;
mod injector;
mod pattern;
mod services;
mod sink;
mod transport;

use crate::prelude::*;

use crate::buffer::PoolInitiator;
use crate::core::{Ethernet, ManagedPort};
use crate::interfaces::{BusInitiator, BusTarget, LineRx, LineTx, Payload, StreamIn, StreamOut};
use crate::port::{LaneStreams, PortStatus};
use crate::primitives::{Const, constant};
use crate::registers::BusSplitter;
use crate::registers::node::{InstrumentRegisters, TRAFFIC_SOURCE};
use crate::{Layer, PortSpec};
use drain::Drain;
use generator::Generator;
use injector::Injector;
use services::Services;
use sink::Sink;
use transport::Transport;

/// What each word of a generated payload adds to the one before.
const PATTERN_STEP: u64 = 0x9E37_79B9;

/// What a [`Node`] is built with.
pub type NodeOptions = PortSpec;

fn usable_depth(wanted: u16) -> usize {
    usize::from(wanted).clamp(16, 1 << 15).next_power_of_two()
}

/// A [`Port`](crate::Port) with a traffic generator, a checking sink and a fault injector, set and read
/// through the registers of [`registers::node`](crate::registers::node). While the sink has the frames,
/// the node answers ECHO and PLOGI, and rejects other link service requests.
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
    /// One for each lane, if the node's buffers are in a pool.
    #[doc(hidden)]
    pub pool: Vec<PoolInitiator>,
    /// One round an FCoE port, whose line is idle.
    pub(crate) mac: Vec<Ethernet>,
    /// There: the line is to damage the beat that the MAC is offered.
    pub(crate) damage: Vec<Signal<Out, Bit>>,
    /// The registers.
    pub bus: BusTarget,
    /// The port's status, for LEDs and waveforms.
    pub status: PortStatus,
    /// The generator has frames left to offer.
    pub traffic_busy: Signal<Out, Bit>,
    /// The sink takes the beat that `m_axis` shows at the next edge. For a capture.
    pub sink_beat: Signal<Out, Bit>,
    default_source: Const<24, { TRAFFIC_SOURCE.default as u64 }>,
    fault_schedule_depth: Constant<Bits<16>>,
    tables: BusSplitter,
    registers: InstrumentRegisters,
    port: ManagedPort,
    services: Services,
    transport: Transport,
    generator: Generator,
    drain: Drain,
    sink: Sink,
    injector: Injector,
    uses_address: DFF<Bit>,
}

impl Node {
    /// The node that `options` describe. Every option suits a node.
    pub fn new(options: PortSpec) -> Self {
        let width = options.width;
        let port = ManagedPort::new(Layer::Node, options, Some(usable_depth(options.return_delay_depth)));
        let schedule_depth = usable_depth(options.fault_schedule_depth);
        Self {
            clock: Signal::default(),
            reset: Signal::default(),
            line_tx: width.into(),
            tap: width.into(),
            line_rx: width.into(),
            s_axis: width.into(),
            m_axis: width.into(),
            lane: port.lane.iter().map(|_| LaneStreams::of(width)).collect(),
            pool: port.pool.iter().map(|_| width.into()).collect(),
            mac: port.mac.iter().map(|_| Ethernet::default()).collect(),
            damage: port.mac.iter().map(|_| Signal::default()).collect(),
            bus: BusTarget::default(),
            status: PortStatus::default(),
            traffic_busy: Signal::default(),
            sink_beat: Signal::default(),
            default_source: Const,
            fault_schedule_depth: constant(schedule_depth),
            tables: BusSplitter::in_step(2),
            registers: InstrumentRegisters::default(),
            // A node in a pool or under pause faces only its like, so it has no responder.
            services: Services::new(!options.pooled && !options.pause, width),
            port,
            transport: Transport::new(options.end_to_end, width),
            generator: Generator::new(width),
            drain: Drain::new(options),
            sink: Sink::new(width),
            injector: Injector::new(schedule_depth, options),
            uses_address: DFF::default(),
        }
    }
}

impl Logic for Node {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, uses_address);
        clock!(self, clock, registers, port, services, transport, generator, drain, sink, injector);

        self.registers.reset.next = self.reset.val();
        BusTarget::link(&mut self.bus, &mut self.port.bus);
        BusInitiator::join(&mut self.port.further, &mut self.tables.host);
        BusInitiator::join(&mut self.tables.targets[0], &mut self.registers.bus);
        BusInitiator::join(&mut self.tables.targets[1], &mut self.transport.bus);

        // The port.
        self.port.reset.next = self.reset.val();
        for i in 0..self.port.return_delay.len() {
            self.port.return_delay[i].next = self.registers.return_delay.val();
        }
        LineRx::link(&mut self.line_rx, &mut self.port.line_rx);
        LineTx::link(&mut self.tap, &mut self.port.line_tx);
        PortStatus::link(&mut self.status, &mut self.port.status);

        for i in 0..self.lane.len() {
            LaneStreams::link(&mut self.lane[i], &mut self.port.lane[i]);
        }
        for i in 0..self.pool.len() {
            PoolInitiator::link(&mut self.pool[i], &mut self.port.pool[i]);
        }
        self.transport.reset.next = self.reset.val();
        self.transport.tick.next = self.port.tick.val();
        self.transport.clear.next = self.port.clear.val();
        StreamOut::join(&mut self.transport.to_port, &mut self.port.s_axis);
        StreamOut::join(&mut self.port.m_axis, &mut self.transport.from_port);

        self.services.reset.next = self.reset.val();
        self.services.enabled.next = self.registers.answer_requests.val().any();
        self.services.link_up.next = self.port.status.link_up.val();
        self.services.ours.credits.next = self.port.status.agreed_rx_credits.val();
        self.services.ours.bb_sc_n.next = self.port.notices.plogi_bb_sc_n.val();
        self.services.ours.data_field_size.next = self.port.data_field_size.val();
        self.services.ours.port_name.next = self.port.port_name.val();
        self.services.ours.node_name.next = self.port.node_name.val();
        StreamOut::join(&mut self.services.to_port, &mut self.transport.from_user);

        // Frames out.
        self.generator.class_2.next = self.transport.traffic_class_2.val();
        self.generator.pattern.next = self.registers.traffic_pattern.val();
        self.generator.reset.next = self.reset.val();
        self.generator.start.next = self.registers.traffic_start.val();
        self.generator.stop.next = self.registers.traffic_stop.val();
        self.generator.frames.next = self.registers.traffic_frames.val();
        self.generator.min_words.next = self.registers.traffic_min_words.val();
        self.generator.max_words.next = self.registers.traffic_max_words.val();
        self.generator.peer_data_words.next = self.port.status.agreed_data_field_size.val().get_bits::<10>(2);
        self.generator.gap.next = self.registers.traffic_gap.val();
        self.generator.seed.next = self.registers.traffic_seed.val();
        self.uses_address.d.next = self.port.status.port_address.val().any()
            & (self.registers.traffic_source.val() == self.default_source.val());
        self.generator.source.next = self.registers.traffic_source.val();
        if self.uses_address.q.val() {
            self.generator.source.next = self.port.status.port_address.val();
        }
        self.generator.destination.next = self.registers.traffic_destination.val();
        self.traffic_busy.next = self.generator.busy.val();
        if self.registers.tx_from_user.val().any() {
            StreamIn::link(&mut self.s_axis, &mut self.services.own_frames);
            self.generator.stream.tready.next = false;
        } else {
            StreamOut::join(&mut self.generator.stream, &mut self.services.own_frames);
            self.s_axis.tready.next = false;
        }

        // Frames in.
        Payload::join(&mut self.transport.to_user, &mut self.m_axis);
        self.m_axis.tvalid.next = self.transport.to_user.tvalid.val() & self.registers.rx_to_user.val().any();
        Payload::join(&mut self.transport.to_user, &mut self.services.received);
        self.services.received.tvalid.next =
            self.transport.to_user.tvalid.val() & !self.registers.rx_to_user.val().any();
        self.transport.to_user.tready.next = self.services.received.tready.val();
        if self.registers.rx_to_user.val().any() {
            self.transport.to_user.tready.next = self.m_axis.tready.val();
        }
        self.services.to_sink.tready.next = self.drain.tready.val();
        self.drain.reset.next = self.reset.val();
        self.drain.tick.next = self.port.tick.val();
        self.drain.rate.next = self.registers.drain_rate.val();
        self.drain.hold.next = self.registers.drain_hold.val();
        self.drain.tvalid.next = self.services.to_sink.tvalid.val();
        self.drain.tlast.next = self.services.to_sink.tlast.val();
        self.sink.reset.next = self.reset.val();
        self.sink.clear.next = self.port.clear.val();
        self.sink.beat.next = self.services.to_sink.tvalid.val() & self.drain.tready.val();
        self.sink_beat.next = self.sink.beat.val();
        for i in 0..self.sink.tdata.words() {
            self.sink.tdata[i].next = self.services.to_sink.tdata[i].val();
        }
        for i in 0..self.sink.half.words() {
            self.sink.half[i].next = !self.services.to_sink.tkeep[1].val().get_bit(0);
            self.drain.half[i].next = self.sink.half[i].val();
        }
        self.sink.tlast.next = self.services.to_sink.tlast.val();
        self.sink.tuser.next = self.services.to_sink.tuser.val();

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

        // FCoE.
        for i in 0..self.mac.len() {
            Ethernet::link(&mut self.mac[i], &mut self.port.mac[i]);
            self.port.addresses[i].own.next = self.registers.traffic_source.val();
            self.port.addresses[i].peer.next = self.registers.traffic_destination.val();
            // The generator counts on a port to keep each frame waiting for four words, and this one takes it at once.
            if !self.registers.traffic_gap.val().get_bits::<22>(2).all() {
                self.generator.gap.next = self.registers.traffic_gap.val() + 4;
            }
            self.traffic_busy.next = self.generator.busy.val() | self.mac[i].status.frame_waiting.val();
            self.injector.mac[i].beat.next = self.mac[i].tx.tvalid.val() & self.mac[i].tx.tready.val();
            self.injector.mac[i].last.next = self.mac[i].tx.tlast.val();
            self.injector.mac[i].is_tagged.next = self.port.mac[0].tx.tdata.val().get_bits::<8>(32) == 0x81;
            self.injector.mac[i].is_xoff.next = self.mac[i].status.holding_peer.val();
            self.damage[i].next = self.injector.mac[i].damage.val();
        }

        // Status.
        self.registers.fault_schedule_depth.next = self.fault_schedule_depth.val();
        self.registers.traffic_busy.next = self.traffic_busy.val().into();
        self.registers.traffic_taken.next = self.generator.taken.val();
        self.registers.sink_good_frames.next = self.sink.good_frames.val();
        self.registers.sink_content_errors.next = self.sink.content_errors.val();
        self.registers.sink_order_errors.next = self.sink.order_errors.val();
        self.registers.sink_missing_frames.next = self.sink.missing_frames.val();
        self.registers.fault_strikes.next = self.injector.strikes.val();
        self.registers.fault_armed_rate.next = self.injector.armed_rate.val();
        self.registers.fault_armed_burst.next = self.injector.armed_burst.val();
        self.registers.fault_armed_listed.next = self.injector.armed_listed.val();
    }
}
