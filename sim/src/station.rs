//! One end of a link: a node, its monitor, and whatever is attached to them.

use std::ops::Range;

use crate::fibre::FibreEnd;
use crate::line::{LineCoder, LineCounts, NO_EDGE};
use crate::monitor::{Monitor, PortStatus};
use crate::sample::Sample;
use crate::stream::{FrameLog, UserStreams};
use crate::tally::GLANCE_CYCLES;
use crate::{Beat, Frame, Gear, Node, Tally, Timeline, Trace, Word};

/// A node stays awake for a round trip after each new word, up to this. A shorter sleep would be paid for in full
/// on waking, while the peer's thread waits.
const LONGEST_VIGIL: u64 = 1 << 17;

/// What is recorded or driven only on request.
#[derive(Default)]
struct Attachments {
    streams: Option<UserStreams>,
    wire: Option<FrameLog>,
    sunk: Option<FrameLog>,
    counts_deliveries: bool,
    timeline: Option<Timeline>,
}

/// One port of a [`Network`](crate::Network).
// Two threads must not share a cache line.
#[repr(align(128))]
pub struct Station {
    pub(crate) node: Box<dyn Node>,
    coder: Option<LineCoder>,
    outgoing: FibreEnd,
    incoming: FibreEnd,
    /// All ones while the cable is in.
    plugged: u64,
    monitor: Monitor,
    trace: Trace,
    tally: Tally,
    next_glance: u64,
    /// The port's own word, and the cycle at which that last changed.
    stirred: (Word, u64),
    first_strike: Option<u64>,
    attachments: Option<Box<Attachments>>,
    /// Those that the waveform has yet to take.
    pub(crate) samples: Vec<(Sample, Vec<u8>)>,
    gear: Gear,
    cycle: u64,
    pub(crate) peer: usize,
    /// The fibre's, unless extenders stand between the port and its peer.
    pub(crate) delay: Option<u64>,
    received: Word,
}

/// Keeps a node's place while that runs.
struct Away;

impl Node for Away {
    fn step(&mut self, _: Word) {}

    fn words(&self) -> (Word, Word) {
        (Word::DARK, Word::DARK)
    }
}

/// Lets the monitor see each packet that leaves the stream.
fn exchange(
    node: &mut (impl Node + ?Sized),
    monitor: &mut Monitor,
    lane: usize,
    offer: Option<Beat>,
    ready: bool,
) -> (bool, Option<Beat>) {
    let (taken, arriving) = node.exchange(lane, offer, ready);
    if ready && arriving.is_some_and(|beat| beat.last) {
        monitor.packet_read(lane);
    }
    (taken, arriving)
}

impl Station {
    pub(crate) fn new(
        node: Box<dyn Node>,
        (outgoing, incoming): (FibreEnd, FibreEnd),
        coder: Option<LineCoder>,
        peer: usize,
        delay: Option<u64>,
        gear: Gear,
    ) -> Self {
        let has_lanes = node.lanes() > 1;
        let mut monitor = match node.status().pause {
            Some(_) => Monitor::of_pause_port(),
            None if has_lanes => Monitor::with_lanes(),
            None => Monitor::default(),
        };
        monitor.settings.read_ahead = node.read_ahead();
        monitor.settings.words_per_clock = node.words_per_clock();
        Self {
            node,
            coder,
            outgoing,
            incoming,
            plugged: u64::MAX,
            monitor,
            trace: Trace::starting_at(0),
            tally: Tally::default(),
            next_glance: 0,
            stirred: (Word::DARK, 0),
            first_strike: None,
            attachments: has_lanes.then(Box::default),
            samples: Vec::new(),
            gear,
            cycle: 0,
            peer,
            delay,
            received: Word::DARK,
        }
    }

    /// The caller has made sure that the fibre holds the words for these cycles of the network's.
    pub(crate) fn run(&mut self, cycles: Range<u64>, records: bool) {
        if records {
            for cycle in cycles {
                self.run(cycle..cycle + 1, false);
                let sample = self.sample();
                self.samples.push(sample);
            }
            return;
        }
        let cycles = self.cycle..self.gear.words(cycles.end);
        self.cycle = cycles.end;
        let mut node = std::mem::replace(&mut self.node, Box::new(Away));
        let is_bare = self.coder.is_none() && self.attachments.is_none();
        match node.as_gateware() {
            Some(ours) if is_bare => self.run_with::<true>(ours, cycles),
            Some(ours) => self.run_with::<false>(ours, cycles),
            None => self.run_with::<false>(&mut *node, cycles),
        }
        self.node = node;
    }

    /// A cycle takes so little time that a call, or a test for what a `BARE` station lacks, would show.
    #[inline(never)]
    fn run_with<const BARE: bool>(&mut self, node: &mut (impl Node + ?Sized), cycles: Range<u64>) {
        for cycle in cycles {
            self.step::<BARE>(node, cycle);
            if cycle == self.next_glance {
                self.next_glance += GLANCE_CYCLES;
                self.tally.glance(node.status(), GLANCE_CYCLES);
            }
        }
    }

    #[inline(always)]
    fn step<const BARE: bool>(&mut self, node: &mut (impl Node + ?Sized), cycle: u64) {
        let slot = self.incoming.receive() & self.plugged;
        let (mut received, mut code) = (Word::from_bits(slot), None);
        if let Some(coder) = self.coder.as_mut().filter(|_| !BARE) {
            let Some(step) = coder.step(slot, node.words().1) else {
                return self.outgoing.send(NO_EDGE & self.plugged);
            };
            (received, code) = (step.0, Some(step.1));
        }
        if let Some(streams) = self.attachments.as_mut().filter(|_| !BARE).and_then(|it| it.streams.as_mut()) {
            streams.drive(|offer, ready| exchange(node, &mut self.monitor, 0, offer, ready), cycle);
        }

        node.step(received);
        let (tapped, sent) = node.words();
        self.received = received;
        self.outgoing.send(code.unwrap_or(sent.to_bits()) & self.plugged);
        self.monitor.observe(cycle, tapped, received, || node.status());
        self.trace.add(cycle, sent);
        // Unless a fault strikes, the line carries one of the port's last few words.
        if sent != tapped && sent != self.stirred.0 && !self.monitor.saw_lately(sent) {
            self.first_strike.get_or_insert(cycle);
        }
        if tapped != self.stirred.0 {
            self.stirred = (tapped, cycle);
        }

        let sunk = node.sink_beat();
        if sunk.is_some_and(|beat| beat.last) {
            self.monitor.packet_read(0);
        }

        let Some(attached) = self.attachments.as_mut().filter(|_| !BARE) else { return };
        self.monitor.follow_lanes();
        if let Some(wire) = &mut attached.wire {
            wire.add_word(cycle, sent);
        }
        if let Some(beat) = sunk {
            attached.sunk.iter_mut().for_each(|sunk| sunk.add_beat(cycle, beat));
            if attached.counts_deliveries {
                self.tally.add_beat(cycle, beat);
            }
        }
        if let Some(timeline) = &mut attached.timeline {
            timeline.add(cycle, &Sample { tapped, sent, received, status: node.status() });
        }
    }

    /// Drives one lane's streams for the next cycle, as [`Node::exchange`] does.
    pub(crate) fn exchange(&mut self, lane: usize, offer: Option<Beat>, ready: bool) -> (bool, Option<Beat>) {
        exchange(&mut *self.node, &mut self.monitor, lane, offer, ready)
    }

    pub(crate) fn set_leaping(&mut self, leaps: bool) {
        self.node.set_leaping(leaps.then(|| (2 * self.delay.unwrap_or(0)).min(LONGEST_VIGIL)));
        self.coder.iter_mut().for_each(|coder| coder.dozing.set_leaping(leaps));
    }

    /// The cycles for which nothing can happen here, if nothing happens elsewhere.
    pub(crate) fn slack(&self) -> u64 {
        let own = self.coder.as_ref().map_or(u64::MAX, LineCoder::slack).min(self.node.slack());
        if self.outgoing.is_steady() && self.monitor.is_settled() { self.gear.cycles(own) } else { 0 }
    }

    /// Lets every station's slack pass, up to the network's cycle `end`.
    pub(crate) fn rest(&mut self, end: u64) {
        let cycles = self.gear.words(end) - self.cycle;
        self.node.rest(cycles);
        self.monitor.rest(cycles);
        self.coder.iter_mut().for_each(|coder| coder.rest(cycles));
        self.cycle += cycles;
        let glanced = self.cycle.saturating_sub(self.next_glance).next_multiple_of(GLANCE_CYCLES);
        self.next_glance += glanced;
        self.tally.glance(self.node.status(), glanced);
    }

    /// Its link's speed, against the network's.
    pub fn gear(&self) -> Gear {
        self.gear
    }

    /// The cycle at which the fault injector first changed a word.
    pub fn first_strike(&self) -> Option<u64> {
        self.first_strike
    }

    pub(crate) fn sample(&mut self) -> (Sample, Vec<u8>) {
        let (tapped, sent) = self.node.words();
        (Sample { tapped, sent, received: self.received, status: self.node.status() }, self.node.dump().into())
    }

    /// Whether the port's clock has an edge in `cycle`, the network's next.
    pub(crate) fn edge_is_due(&self, cycle: u64) -> bool {
        self.gear.words(cycle + 1) > self.cycle && self.coder.as_ref().is_none_or(LineCoder::edge_is_due)
    }

    /// Tells the monitor of the settings that the wire does not show.
    #[doc(hidden)]
    pub fn note_write(&mut self, offset: u16, value: u32) {
        self.monitor.settings.note_write(offset, value);
    }

    fn attachments(&mut self) -> &mut Attachments {
        self.attachments.get_or_insert_default()
    }

    /// Where its time has gone.
    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// Has the tally count what the sink reads, from now on.
    pub fn count_deliveries(&mut self) {
        self.attachments().counts_deliveries = true;
    }

    /// Has it also verify each Fibre Channel frame. The sink checks only the words that its generator can foresee.
    pub fn verify_deliveries(&mut self) {
        self.count_deliveries();
        self.tally.whole.get_or_insert_default();
    }

    /// The cycle at which the word that it sends last changed.
    pub fn last_stirred(&self) -> u64 {
        self.stirred.1
    }

    /// The node's status pins.
    pub fn status(&self) -> PortStatus {
        self.node.status()
    }

    /// The port's wire monitor.
    pub fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    /// The same, to tell it what a guest may do.
    pub fn monitor_mut(&mut self) -> &mut Monitor {
        &mut self.monitor
    }

    /// The port itself.
    pub fn node(&mut self) -> &mut dyn Node {
        &mut *self.node
    }

    /// The models of its node and of its line code, for a profile of the gateware.
    #[doc(hidden)]
    pub fn models(&self) -> [Option<&verilator_sys::Model>; 2] {
        [self.node.verilated(), self.coder.as_ref().map(|coder| coder.dozing.model())]
    }

    /// The digest of what the port has sent.
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// Starts the trace, the monitor's measure of usage and the line counts afresh.
    pub fn start_measuring(&mut self) {
        self.trace = Trace::starting_at(self.cycle);
        self.monitor.restart_usage();
        self.first_strike = None;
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
