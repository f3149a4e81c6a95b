//! One end of a link: a node, its monitor, and whatever is attached to them.

use std::ops::Range;

use bbcredit_hdl::registers::{Code, LoginMode, node as registers};

use crate::fibre::FibreEnd;
use crate::line::{LineCoder, LineCounts, NO_EDGE};
use crate::monitor::{Monitor, PortStatus};
use crate::node::{Node, NodeKind};
use crate::stream::{FrameLog, UserStreams};
use crate::wave::Sample;
use crate::{Frame, SimError, Timeline, Trace, Word};

/// What is recorded or driven only on request.
#[derive(Default)]
struct Attachments {
    streams: Option<UserStreams>,
    wire: Option<FrameLog>,
    sunk: Option<FrameLog>,
    timeline: Option<Timeline>,
    window: Range<u64>,
    samples: Vec<Sample>,
}

/// One port of a [`Network`](crate::Network).
// Two threads must not share a cache line.
#[repr(align(128))]
pub struct Station {
    pub(crate) node: Node,
    coder: Option<LineCoder>,
    outgoing: FibreEnd,
    incoming: FibreEnd,
    /// All ones while the cable is in.
    plugged: u64,
    pub(crate) monitor: Monitor,
    trace: Trace,
    attachments: Option<Box<Attachments>>,
    pub(crate) cycle: u64,
    /// Cycles in which a slower clock had no edge.
    skipped: u64,
    pub(crate) peer: usize,
    /// How far it may run ahead of its peer.
    pub(crate) lead: u64,
}

impl Station {
    pub(crate) fn new(
        kind: NodeKind,
        (outgoing, incoming): (FibreEnd, FibreEnd),
        coder: Option<LineCoder>,
        peer: usize,
        lead: u64,
    ) -> Result<Self, SimError> {
        Ok(Self {
            node: Node::new(kind)?,
            coder,
            outgoing,
            incoming,
            plugged: u64::MAX,
            monitor: if kind == NodeKind::Lanes { Monitor::with_lanes() } else { Monitor::default() },
            trace: Trace::starting_at(0),
            attachments: None,
            cycle: 0,
            skipped: 0,
            peer,
            lead,
        })
    }

    /// Runs up to cycle `end`. The caller has made sure that the fibre holds that many words.
    #[inline]
    pub(crate) fn run_until(&mut self, end: u64) {
        match (self.coder.is_some(), self.attachments.is_some()) {
            (false, false) => self.batch::<false, false>(end),
            (false, true) => self.batch::<false, true>(end),
            (true, _) => self.batch::<true, true>(end),
        }
    }

    fn batch<const CODED: bool, const ATTACHED: bool>(&mut self, end: u64) {
        let Self { node, monitor, .. } = self;
        for cycle in self.cycle..end {
            let slot = self.incoming.receive() & self.plugged;
            let (mut received, mut code) = (Word::from_bits(slot), None);
            if CODED && let Some(coder) = &mut self.coder {
                coder.receive(slot);
                if !coder.has_edge() {
                    self.outgoing.send(NO_EDGE & self.plugged);
                    self.skipped += 1;
                    if let Some(attached) = self.attachments.as_mut().filter(|it| it.window.contains(&cycle)) {
                        attached.samples.push(attached.samples.last().copied().unwrap_or_default());
                    }
                    continue;
                }
                let step = coder.step(node.sent());
                (received, code) = (step.0, Some(step.1));
            }
            if ATTACHED && let Some(streams) = self.attachments.as_mut().and_then(|it| it.streams.as_mut()) {
                streams.drive(node, cycle);
            }

            node.step(received);
            let (tapped, sent) = (node.tapped(), node.sent());
            self.outgoing.send(code.unwrap_or(sent.to_bits()) & self.plugged);
            monitor.observe(cycle, tapped, received, || node.status());
            self.trace.add(cycle, sent);

            if ATTACHED && let Some(attached) = &mut self.attachments {
                if let Some(wire) = &mut attached.wire {
                    wire.add_word(cycle, sent);
                }
                if let Some((sunk, beat)) = attached.sunk.as_mut().zip(node.sink_beat()) {
                    sunk.add_beat(cycle, beat);
                }
                if let Some(timeline) = &mut attached.timeline {
                    timeline.add(cycle, &Sample { tapped, sent, received, status: node.status() });
                }
                if attached.window.contains(&cycle) {
                    attached.samples.push(Sample { tapped, sent, received, status: node.status() });
                }
            }
        }
        self.cycle = end;
    }

    pub(crate) fn edges(&self) -> u64 {
        self.cycle - self.skipped
    }

    /// Tells the monitor of the settings that the wire does not show.
    pub(crate) fn note_write(&mut self, offset: u16, value: u32) {
        let settings = &mut self.monitor.settings;
        let written =
            |register: bbcredit_hdl::registers::Register| (offset == register.offset).then_some(value & register.max());
        if let Some(mode) = written(registers::LOGIN_MODE) {
            settings.logs_in = mode != LoginMode::Off.code();
        }
        for (register, setting) in [
            (registers::TX_CREDITS, &mut settings.tx_credits),
            (registers::RX_CREDITS, &mut settings.rx_credits),
            (registers::BB_SC_N, &mut settings.bb_sc_n),
            (registers::RETURN_DELAY, &mut settings.return_delay),
        ] {
            *setting = written(register).unwrap_or(*setting);
        }
    }

    fn attachments(&mut self) -> &mut Attachments {
        self.attachments.get_or_insert_default()
    }

    pub(crate) fn set_window(&mut self, window: Range<u64>) {
        self.attachments().window = window;
    }

    pub(crate) fn samples(&self) -> &[Sample] {
        self.attachments.as_ref().map_or(&[], |attached| &attached.samples)
    }

    /// Also lets the plain loop take over again once the window has passed.
    pub(crate) fn clear_samples(&mut self) {
        self.attachments().samples.clear();
        let cycle = self.cycle;
        self.attachments.take_if(|it| {
            it.window.end <= cycle
                && it.streams.is_none()
                && it.wire.is_none()
                && it.sunk.is_none()
                && it.timeline.is_none()
        });
    }

    /// The node's status pins.
    pub fn status(&self) -> PortStatus {
        self.node.status()
    }

    /// The port's wire monitor.
    pub fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    /// The digest of what the port has sent.
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// Starts the trace, the monitor's measure of usage and the line counts afresh.
    pub fn start_measuring(&mut self) {
        self.trace = Trace::starting_at(self.cycle);
        self.monitor.restart_usage();
        if let Some(coder) = &mut self.coder {
            coder.counts = LineCounts::default();
        }
    }

    /// Pulls the cable out of this port, or puts it back. The port goes dark at once, and its peer
    /// when the last light has crossed the fibre.
    pub fn set_plugged(&mut self, plugged: bool) {
        self.plugged = if plugged { u64::MAX } else { 0 };
    }

    /// Flips each arriving bit with this chance. It has no effect without the line code.
    pub fn set_bit_error_rate(&mut self, rate: f64) {
        if let Some(coder) = &mut self.coder {
            coder.set_bit_error_rate(rate.clamp(0.0, 1.0));
        }
    }

    /// What the line code has met, if the link has one.
    pub fn line_counts(&self) -> Option<LineCounts> {
        self.coder.as_ref().map(|coder| coder.counts)
    }

    /// Starts to keep a [`Timeline`], from this cycle.
    pub fn start_timeline(&mut self) {
        self.attachments().timeline = Some(Timeline::starting_at(self.cycle));
    }

    /// The timeline, if one was started.
    pub fn timeline(&self) -> Option<&Timeline> {
        self.attachments.as_ref()?.timeline.as_ref()
    }

    /// The user streams, which are driven from the first call on.
    pub fn streams(&mut self) -> &mut UserStreams {
        self.attachments().streams.get_or_insert_default()
    }

    /// Hands over the frames that the node's own sink has read since the last call. The first call starts the record.
    pub fn take_sunk_frames(&mut self) -> Vec<Frame> {
        std::mem::take(&mut self.attachments().sunk.get_or_insert_default().frames)
    }

    /// Hands over the frames put on the wire since the last call, login included. The first call starts the record.
    pub fn take_wire_frames(&mut self) -> Vec<Frame> {
        std::mem::take(&mut self.attachments().wire.get_or_insert_default().frames)
    }
}
