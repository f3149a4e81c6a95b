use crate::prelude::*;

use super::cues::Cues;
use super::far_end::{Echoes, FillChange, LoginTap};
use super::flight::FlightTimer;
use super::trace::Trace;
use crate::Node;
use crate::buffer::{BufferPool, PoolInitiator};
use crate::crossing::Synchronizer;
use crate::interfaces::{BusInitiator, BusTarget, LineRx, LineTx, StreamOut};
use crate::primitives::{Const, constant};
use crate::registers::lab::{LabRegisters, TRACE_BASE};
use crate::registers::node::{FILL_ARBFF, TICK_PERIOD, TICK_PERIOD_SCALE};
use crate::registers::{BusSplitter, FIRST_PORT_BASE, PORT_WINDOW, TICKS_PER_SECOND};

/// What differs between boards.
#[derive(Clone, Copy)]
pub(super) struct RigSize {
    pub word_clock_hz: u32,
    /// Zero for a real fibre.
    pub fibre_max_words: usize,
    /// Cycles from a node's line to its line over a loop of no length.
    pub flight_overhead: usize,
    pub cue_depth: usize,
    /// The line is 8GFC's, so the ports start with ARBff as their fill word.
    pub fills_arbff: bool,
}

/// A board's nodes, its instruments and the lab registers, behind one bus on the word clock.
///
/// Latency: an access takes 3 cycles more than the addressed block's. It is in reset while `run` is low. Then it
/// sets each node's tick for the word clock, so that timers are true with no host, before it lowers `reset`.
#[derive(LogicBlock)]
pub(super) struct Rig {
    pub clock: Signal<In, Clock>,
    /// From a flip-flop on any clock.
    pub run: Signal<In, Bit>,
    /// For the rest of the word clock's logic.
    pub reset: Signal<Out, Bit>,
    pub bus: BusTarget,
    pub line_tx: Vec<LineTx>,
    pub line_rx: Vec<LineRx>,
    pub link_up: Vec<Signal<Out, Bit>>,
    pub tx_waiting: Vec<Signal<Out, Bit>>,
    pub fibre_words: Signal<Out, Bits<20>>,
    pub fibre_cut: Signal<Out, Bit>,
    pub tx_invert: Signal<Out, Bit>,
    pub rx_invert: Signal<Out, Bit>,
    /// Strobes from the line code.
    pub word_added: Signal<In, Bit>,
    pub word_dropped: Signal<In, Bit>,
    pub slipped: Signal<In, Bit>,
    nodes: Vec<Node>,
    /// One if the nodes share their buffers.
    pool: Vec<BufferPool>,
    registers: LabRegisters,
    trace: Trace,
    flight: FlightTimer,
    cues: Cues,
    /// One of each on a real fibre, whose far end is not this board's.
    login_tap: Vec<LoginTap>,
    echoes: Vec<Echoes>,
    fill_change: Vec<FillChange>,
    flight_overhead: Constant<Bits<8>>,
    running: Synchronizer,
    in_reset: DFF<Bit>,
    /// Fills with ones after the reset, which gives the nodes time to take their tick and fill word.
    started: DFF<Bits<8>>,
    added: DFF<Bits<32>>,
    dropped: DFF<Bits<32>>,
    slips: DFF<Bits<16>>,
    done: DFF<Bit>,
    read_data: DFF<Bits<32>>,
    /// Which port's window the address is in, counting the board's own windows too.
    window: Signal<Local, Bits<7>>,
    /// The lab's registers, the trace, and each node.
    windows: BusSplitter,
    fibre_max_words: Constant<Bits<20>>,
    pool_buffers: Constant<Bits<16>>,
    pool_bank_buffers: Constant<Bits<16>>,
    end_window: Constant<Bits<7>>,
    tick_address: Const<16, { TICK_PERIOD.offset as u64 }>,
    tick_period: Constant<Bits<32>>,
    fills_arbff: Constant<Bit>,
    fill_address: Const<16, { FILL_ARBFF.offset as u64 }>,
}

// The kernel spells these out as bit positions.
const _: () = assert!(TRACE_BASE == 1 << 11 && PORT_WINDOW == 1 << 9 && FIRST_PORT_BASE == 8 * PORT_WINDOW);

impl Rig {
    pub fn new(nodes: Vec<Node>, pool: Option<BufferPool>, size: RigSize) -> Self {
        let RigSize { word_clock_hz, fibre_max_words, flight_overhead, cue_depth, fills_arbff } = size;
        fn each<T: Default>(count: usize) -> Vec<T> {
            (0..count).map(|_| T::default()).collect()
        }
        let far_ends = usize::from(fibre_max_words == 0);
        Self {
            clock: Signal::default(),
            run: Signal::default(),
            reset: Signal::default(),
            bus: BusTarget::default(),
            line_tx: each(nodes.len()),
            line_rx: each(nodes.len()),
            link_up: each(nodes.len()),
            tx_waiting: each(nodes.len()),
            fibre_words: Signal::default(),
            fibre_cut: Signal::default(),
            word_added: Signal::default(),
            word_dropped: Signal::default(),
            slipped: Signal::default(),
            registers: LabRegisters::default(),
            trace: Trace::default(),
            flight: FlightTimer::default(),
            cues: Cues::new(cue_depth),
            login_tap: each(far_ends),
            echoes: each(far_ends),
            fill_change: each(far_ends),
            flight_overhead: constant(flight_overhead),
            tx_invert: Signal::default(),
            rx_invert: Signal::default(),
            running: Synchronizer::default(),
            in_reset: DFF::default(),
            started: DFF::default(),
            added: DFF::default(),
            dropped: DFF::default(),
            slips: DFF::default(),
            done: DFF::default(),
            read_data: DFF::default(),
            window: Signal::default(),
            windows: BusSplitter::by_address(2 + nodes.len()),
            fibre_max_words: constant(fibre_max_words),
            pool_buffers: constant(pool.as_ref().map_or(0, BufferPool::slots)),
            pool_bank_buffers: constant(pool.as_ref().map_or(0, BufferPool::slots_per_bank)),
            end_window: constant(8 + nodes.len()),
            tick_address: Const,
            fills_arbff: Constant::new(fills_arbff),
            fill_address: Const,
            tick_period: constant((word_clock_hz / (TICKS_PER_SECOND / TICK_PERIOD_SCALE)) as usize),
            nodes,
            pool: pool.into_iter().collect(),
        }
    }
}

impl Logic for Rig {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, in_reset, started, added, dropped, slips, done, read_data);
        clock!(self, clock, registers, trace, flight, cues, running);
        BusTarget::link(&mut self.bus, &mut self.cues.host);
        self.running.level.next = self.run.val();
        self.in_reset.d.next = !self.running.synchronized.val();
        self.started.d.next = (self.started.q.val() << 1) | 1;
        self.reset.next = !self.started.q.val().get_bit(7);
        self.window.next = self.cues.bus.address.val().get_bits::<7>(9);

        // Addresses past the last port belong to nobody, and read as zero.
        self.done.d.next =
            (self.cues.bus.read.val() | self.cues.bus.write.val()) & (self.window.val() >= self.end_window.val());
        self.read_data.d.next = 0.into();
        BusInitiator::join(&mut self.cues.bus, &mut self.windows.host);
        if self.windows.host.done.val() {
            self.done.d.next = true;
            self.read_data.d.next = self.windows.host.read_data.val();
        }
        self.registers.reset.next = self.in_reset.q.val();
        self.windows.selected[0].next = self.window.val() < 4;
        BusInitiator::join(&mut self.windows.targets[0], &mut self.registers.bus);
        self.windows.selected[1].next = self.window.val().get_bits::<5>(2) == 1;
        BusInitiator::join(&mut self.windows.targets[1], &mut self.trace.bus);

        self.trace.sent.data.next = self.nodes[0].line_tx.data.val();
        self.trace.sent.control.next = self.nodes[0].line_tx.control.val();
        LineRx::link(&mut self.line_rx[0], &mut self.trace.received);
        self.trace.link_up.next = self.nodes[0].status.link_up.val();
        self.trace.tx_waiting.next = self.nodes[0].status.tx_waiting.val();
        for i in 0..self.nodes.len() {
            self.nodes[i].clock.next = self.clock.val();
            self.nodes[i].reset.next = self.in_reset.q.val();
            self.windows.selected[2 + i].next = self.window.val().index() == 8 + i;
            BusInitiator::join(&mut self.windows.targets[2 + i], &mut self.nodes[i].bus);
            if !self.started.q.val().get_bit(7) {
                self.nodes[i].bus.address.next = self.tick_address.val();
                self.nodes[i].bus.write_data.next = self.tick_period.val();
                self.nodes[i].bus.write.next = self.started.q.val() == 1;
                if self.fills_arbff.val() {
                    if self.started.q.val().get_bit(3) {
                        self.nodes[i].bus.address.next = self.fill_address.val();
                        self.nodes[i].bus.write_data.next = 1.into();
                        self.nodes[i].bus.write.next = !self.started.q.val().get_bit(4);
                    }
                }
            }
            LineTx::link(&mut self.line_tx[i], &mut self.nodes[i].line_tx);
            LineRx::link(&mut self.line_rx[i], &mut self.nodes[i].line_rx);
            self.link_up[i].next = self.nodes[i].status.link_up.val();
            self.tx_waiting[i].next = self.nodes[i].status.tx_waiting.val();
            self.nodes[i].s_axis.tdata.next = 0.into();
            self.nodes[i].s_axis.tvalid.next = false;
            self.nodes[i].s_axis.tlast.next = false;
            self.nodes[i].s_axis.tuser.next = false;
            self.nodes[i].m_axis.tready.next = true;

            // The last node is at the far end of the first one's fibre.
            LineRx::link(&mut self.line_rx[i], &mut self.flight.received);

            if self.registers.trace_port.val().index() == i {
                self.trace.sent.data.next = self.nodes[i].line_tx.data.val();
                self.trace.sent.control.next = self.nodes[i].line_tx.control.val();
                LineRx::link(&mut self.line_rx[i], &mut self.trace.received);
                self.trace.link_up.next = self.nodes[i].status.link_up.val();
                self.trace.tx_waiting.next = self.nodes[i].status.tx_waiting.val();
            }
        }
        for p in 0..self.pool.len() {
            self.pool[p].clock.next = self.clock.val();
            self.pool[p].reset.next = self.in_reset.q.val();
            for i in 0..self.nodes.len() {
                PoolInitiator::join(&mut self.nodes[i].pool[p], &mut self.pool[p].ports[i]);
            }
        }
        self.cues.bus.done.next = self.done.q.val();
        self.cues.bus.read_data.next = self.read_data.q.val();

        self.trace.reset.next = self.in_reset.q.val();
        self.trace.trigger.next = self.registers.trace_trigger.val();
        self.trace.word.next = self.registers.trace_word.val();
        self.trace.after.next = self.registers.trace_after.val();
        self.trace.arm.next = self.registers.trace_arm.val();
        self.trace.trigger_now.next = self.registers.trace_force.val();
        self.trace.stop.next = self.registers.trace_stop.val();
        self.trace.resume.next = self.registers.trace_resume.val();
        self.registers.trace_state.next = self.trace.state.val();
        self.registers.trace_count.next = self.trace.count.val();
        self.registers.trace_trigger_entry.next = self.trace.trigger_entry.val();

        self.flight.clear.next = self.in_reset.q.val() | self.registers.flight_clear.val();
        self.flight.sent.data.next = self.nodes[0].line_tx.data.val();
        self.flight.sent.control.next = self.nodes[0].line_tx.control.val();
        self.registers.flight_count.next = self.flight.count.val();
        self.registers.flight_sum.next = self.flight.sum.val();
        self.registers.flight_min.next = self.flight.min.val();
        self.registers.flight_max.next = self.flight.max.val();
        self.registers.flight_overhead.next = self.flight_overhead.val();

        self.cues.reset.next = !self.started.q.val().get_bit(7);
        self.cues.clear.next = self.registers.cue_clear.val();
        self.cues.add_wait.next = self.registers.cue_wait.val();
        self.cues.add_address.next = self.registers.cue_address.val();
        self.cues.add_write.next = self.registers.cue_write.val();
        self.cues.argument.next = self.registers.argument.val();
        self.cues.start.next = self.registers.cue_start.val();
        self.registers.cue_busy.next = self.cues.busy.val().into();
        self.registers.cue_depth.next = self.cues.depth.val();

        self.registers.scrambling.next = self.fills_arbff.val().into();
        self.registers.faces_out.next = 0.into();
        self.registers.echoes_left.next = 0.into();
        self.registers.peer_address.next = 0.into();
        self.registers.peer_login_1.next = 0.into();
        self.registers.peer_login_2.next = 0.into();
        self.registers.peer_login_3.next = 0.into();
        self.registers.peer_login_4.next = 0.into();
        self.registers.peer_login_5.next = 0.into();
        self.registers.peer_login_6.next = 0.into();
        self.registers.peer_login_7.next = 0.into();
        self.registers.peer_login_8.next = 0.into();
        for i in 0..self.login_tap.len() {
            self.registers.faces_out.next = 1.into();
            self.login_tap[i].clock.next = self.clock.val();
            self.login_tap[i].link_up.next = self.nodes[i].status.link_up.val();
            LineRx::link(&mut self.line_rx[i], &mut self.login_tap[i].line);
            self.registers.peer_address.next = self.login_tap[i].address.val();
            self.registers.peer_login_1.next = self.login_tap[i].payload[0].val();
            self.registers.peer_login_2.next = self.login_tap[i].payload[1].val();
            self.registers.peer_login_3.next = self.login_tap[i].payload[2].val();
            self.registers.peer_login_4.next = self.login_tap[i].payload[3].val();
            self.registers.peer_login_5.next = self.login_tap[i].payload[4].val();
            self.registers.peer_login_6.next = self.login_tap[i].payload[5].val();
            self.registers.peer_login_7.next = self.login_tap[i].payload[6].val();
            self.registers.peer_login_8.next = self.login_tap[i].payload[7].val();

            self.echoes[i].clock.next = self.clock.val();
            self.echoes[i].reset.next = self.in_reset.q.val();
            self.echoes[i].set_source.next = self.registers.echo_source.val();
            self.echoes[i].set_destination.next = self.registers.echo_destination.val();
            self.echoes[i].send.next = self.registers.echo_send.val();
            self.echoes[i].argument.next = self.registers.argument.val();
            self.registers.echoes_left.next = self.echoes[i].left.val();
            StreamOut::join(&mut self.echoes[i].stream, &mut self.nodes[i].s_axis);

            self.fill_change[i].clock.next = self.clock.val();
            self.fill_change[i].arm.next = self.registers.cue_follow.val();
            self.fill_change[i].cancel.next = self.in_reset.q.val() | self.registers.cue_clear.val();
            LineRx::link(&mut self.line_rx[i], &mut self.fill_change[i].line);
            self.cues.start.next = self.registers.cue_start.val() | self.fill_change[i].came.val();
            self.registers.cue_busy.next = (self.cues.busy.val() | self.fill_change[i].waiting.val()).into();
        }

        if self.word_added.val() {
            self.added.d.next = self.added.q.val() + 1;
        }
        if self.word_dropped.val() {
            self.dropped.d.next = self.dropped.q.val() + 1;
        }
        if self.slipped.val() {
            self.slips.d.next = self.slips.q.val() + 1;
        }
        if self.in_reset.q.val() {
            self.started.d.next = 0.into();
            self.added.d.next = 0.into();
            self.dropped.d.next = 0.into();
            self.slips.d.next = 0.into();
        }
        self.registers.words_added.next = self.added.q.val();
        self.registers.words_dropped.next = self.dropped.q.val();
        self.registers.elastic_slips.next = self.slips.q.val();
        self.registers.fibre_max_words.next = self.fibre_max_words.val();
        self.registers.pool_buffers.next = self.pool_buffers.val();
        self.registers.pool_bank_buffers.next = self.pool_bank_buffers.val();
        self.fibre_words.next = self.registers.fibre_words.val();
        self.fibre_cut.next = self.registers.fibre_cut.val().any();
        self.tx_invert.next = self.registers.tx_invert.val().any();
        self.rx_invert.next = self.registers.rx_invert.val().any();
    }
}
