//! The port behind registers, and the core that puts both on the user's clocks.

mod axi_lite;
mod fcoe;
mod inbound;
mod interrupts;
mod joint_reset;
mod managed_port;
mod outbound;

use std::num::NonZeroU16;

use crate::prelude::*;

use crate::buffer::PoolInitiator;
use crate::crossing::Synchronizer;
use crate::interfaces::{AxiLiteTarget, BusInitiator, LineRx, LineTx, StreamIn, StreamOut};
use crate::{LaneStreams, Layer, PortSpec, Width};
pub use axi_lite::AxiLiteBridge;
pub(crate) use fcoe::Ethernet;
use inbound::Inbound;
use interrupts::Interrupts;
use joint_reset::JointReset;
pub(crate) use managed_port::ManagedPort;
use outbound::Outbound;

/// A [`Port`](crate::Port) for a system on a chip: its registers on AXI4-Lite and its streams on the user's clock.
///
/// The three clocks need have nothing to do with each other. All three resets together, for 10 cycles
/// of the slowest, empty the core; give them at power-up. After that any one may be given alone, for 10 of its own.
/// A source may stall in mid-frame. A frame's R_RDY is earned when its last word is taken from `m_axis`.
#[derive(LogicBlock)]
pub struct Core {
    /// The line's word clock.
    pub clock: Signal<In, Clock>,
    /// Synchronous, active high. Restarts the port, and loads the registers' defaults.
    pub reset: Signal<In, Bit>,
    /// Words to the line.
    pub line_tx: LineTx,
    /// Words from the line.
    pub line_rx: LineRx,
    /// The clock of both streams.
    pub axis_clock: Signal<In, Clock>,
    /// Synchronous, active high. Ends the packet under way on each stream.
    pub axis_reset: Signal<In, Bit>,
    /// Frames to send. The word before the EOF is replaced by the CRC.
    pub s_axis: StreamIn,
    /// Frames received.
    pub m_axis: StreamOut,
    /// The streams of lanes 1 and up, in a core that has lanes.
    pub lane: Vec<LaneStreams>,
    /// The clock of the registers and of `interrupt`.
    pub axil_clock: Signal<In, Clock>,
    /// Synchronous, active high. Abandons the access under way, and changes no register.
    pub axil_reset: Signal<In, Bit>,
    /// The registers.
    pub s_axil: AxiLiteTarget,
    /// High while a bit is set in both `interrupt_status` and `interrupt_mask`.
    pub interrupt: Signal<Out, Bit>,
    /// One for each lane, if the core's buffers are in a pool.
    #[doc(hidden)]
    pub pool: Vec<PoolInitiator>,
    resets: JointReset,
    resetting: DFF<Bit>,
    port: ManagedPort,
    interrupts: Interrupts,
    outbound: Outbound,
    inbound: Inbound,
    lane_outbound: Vec<Outbound>,
    lane_inbound: Vec<Inbound>,
    bridge: AxiLiteBridge,
    interrupt_seen: Synchronizer,
}

impl Core {
    /// A core with room for `buffers` frames, which is the most credits that it can advertise.
    pub fn new(buffers: NonZeroU16) -> Self {
        Self::with_width(buffers, Width::Bits32)
    }

    /// The same, at either width.
    pub fn with_width(buffers: NonZeroU16, width: Width) -> Self {
        Self::of(PortSpec::new(buffers).at(width))
    }

    /// The core that `spec` describes. Every option suits a core.
    pub fn of(spec: PortSpec) -> Self {
        let (width, further) = (spec.width, || 1..spec.lane_count());
        Self {
            clock: Signal::default(),
            reset: Signal::default(),
            line_tx: width.into(),
            line_rx: width.into(),
            axis_clock: Signal::default(),
            axis_reset: Signal::default(),
            s_axis: width.into(),
            m_axis: width.into(),
            axil_clock: Signal::default(),
            axil_reset: Signal::default(),
            s_axil: AxiLiteTarget::default(),
            interrupt: Signal::default(),
            resets: JointReset::default(),
            resetting: DFF::default(),
            port: ManagedPort::new(Layer::Core, spec, None),
            interrupts: Interrupts::default(),
            pool: (0..spec.pools()).map(|_| width.into()).collect(),
            outbound: Outbound::new(width),
            inbound: Inbound::new(width),
            lane: further().map(|_| LaneStreams::of(width)).collect(),
            lane_outbound: further().map(|_| Outbound::new(width)).collect(),
            lane_inbound: further().map(|_| Inbound::new(width)).collect(),
            bridge: AxiLiteBridge::default(),
            interrupt_seen: Synchronizer::default(),
        }
    }
}

impl Logic for Core {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, resetting);
        clock!(self, clock, resets, port, interrupts, outbound, inbound);
        clock!(self, axil_clock, bridge, interrupt_seen);
        self.resets.reset.next = self.reset.val();
        self.resets.axis_clock.next = self.axis_clock.val();
        self.resets.axis_reset.next = self.axis_reset.val();
        self.resets.axil_clock.next = self.axil_clock.val();
        self.resets.axil_reset.next = self.axil_reset.val();
        self.resetting.d.next = self.reset.val() | self.resets.cold.val();

        self.port.reset.next = self.resetting.q.val();
        for i in 0..self.pool.len() {
            PoolInitiator::link(&mut self.pool[i], &mut self.port.pool[i]);
        }
        LineTx::link(&mut self.line_tx, &mut self.port.line_tx);
        LineRx::link(&mut self.line_rx, &mut self.port.line_rx);

        self.outbound.user_clock.next = self.axis_clock.val();
        self.outbound.user_reset.next = self.axis_reset.val() | self.resets.axis_cold.val();
        self.outbound.user_cold.next = self.resets.axis_cold.val();
        self.outbound.cold.next = self.resets.cold.val();
        StreamIn::link(&mut self.s_axis, &mut self.outbound.source);
        StreamOut::join(&mut self.outbound.stream, &mut self.port.s_axis);
        self.inbound.user_clock.next = self.axis_clock.val();
        self.inbound.user_reset.next = self.axis_reset.val();
        self.inbound.user_cold.next = self.resets.axis_cold.val();
        self.inbound.cold.next = self.resets.cold.val();
        StreamOut::join(&mut self.port.m_axis, &mut self.inbound.source);
        StreamOut::link(&mut self.m_axis, &mut self.inbound.stream);
        self.port.beyond[0].freed.next = self.inbound.freed.val();
        self.port.beyond[0].empty.next = self.inbound.empty.val();
        self.port.beyond[0].warm.next = !self.resets.cold.val();
        for i in 0..self.lane.len() {
            self.lane_outbound[i].clock.next = self.clock.val();
            self.lane_outbound[i].cold.next = self.outbound.cold.val();
            self.lane_outbound[i].user_clock.next = self.axis_clock.val();
            self.lane_outbound[i].user_reset.next = self.outbound.user_reset.val();
            self.lane_outbound[i].user_cold.next = self.outbound.user_cold.val();
            StreamIn::link(&mut self.lane[i].s_axis, &mut self.lane_outbound[i].source);
            StreamOut::join(&mut self.lane_outbound[i].stream, &mut self.port.lane[i].s_axis);
            self.lane_inbound[i].clock.next = self.clock.val();
            self.lane_inbound[i].cold.next = self.inbound.cold.val();
            self.lane_inbound[i].user_clock.next = self.axis_clock.val();
            self.lane_inbound[i].user_reset.next = self.inbound.user_reset.val();
            self.lane_inbound[i].user_cold.next = self.inbound.user_cold.val();
            StreamOut::join(&mut self.port.lane[i].m_axis, &mut self.lane_inbound[i].source);
            StreamOut::link(&mut self.lane[i].m_axis, &mut self.lane_inbound[i].stream);
            self.port.further_freed[i].next = self.lane_inbound[i].freed.val();
            self.port.beyond[0].empty.next = self.port.beyond[0].empty.val() & self.lane_inbound[i].empty.val();
        }

        self.bridge.reset.next = self.axil_reset.val();
        self.bridge.cold.next = self.resets.axil_cold.val();
        self.bridge.far_clock.next = self.clock.val();
        self.bridge.far_reset.next = self.resetting.q.val();
        self.bridge.far_cold.next = self.resets.cold.val();
        AxiLiteTarget::link(&mut self.s_axil, &mut self.bridge.axi);
        BusInitiator::join(&mut self.bridge.far, &mut self.port.bus);
        BusInitiator::join(&mut self.port.further, &mut self.interrupts.bus);

        self.interrupts.reset.next = self.resetting.q.val();
        self.interrupts.tick.next = self.port.tick.val();
        self.interrupts.link_up.next = self.port.status.link_up.val();
        self.interrupts.tx_waiting.next = self.port.status.tx_waiting.val();
        self.interrupts.credit_loss.next = self.port.notices.credit_loss.val();
        self.interrupts.overrun.next = self.port.notices.overrun.val();
        self.interrupt_seen.level.next = self.interrupts.raised.val();
        self.interrupt.next = self.interrupt_seen.synchronized.val();
    }
}
