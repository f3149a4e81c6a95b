//! One node facing a scripted peer, one looped to itself, or two facing each other.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use bbcredit_hdl::PortSpec;
use bbcredit_hdl::protocol::{EOF_N, EOF_POSITIVE_FORM, EOFS, IDLE, LR, LRR, NOS, SOF_I3, SOFS};
use bbcredit_hdl::registers::counters::Counter;
use bbcredit_hdl::registers::{Code, FaultKind, LinkState, LoginMode, Register, node as reg};
use bbcredit_sim::{Beat, Gateware, Link, Network, Node, NodeKind, PortStatus, Word as LineWord};

pub const A: usize = 0;
pub const B: usize = 1;

/// Cycles that a word of `inbound` takes to reach its end from a scripted peer.
pub const SCRIPT_DELAY: u32 = 1;

/// Ticks are as short as they can be, so that timers run out soon.
pub const CYCLES_PER_TICK: u32 = 8;

thread_local!(static PLAIN_KIND: Cell<NodeKind> = const { Cell::new(NodeKind::Plain) });

/// Runs `test` with 64-bit nodes. A cycle of the rig is still one word.
pub fn with_wide_nodes<T>(test: impl FnOnce() -> T) -> T {
    PLAIN_KIND.set(NodeKind::Wide);
    let result = test();
    PLAIN_KIND.set(NodeKind::Plain);
    result
}

/// Runs these tests of the module again at 64 bits.
macro_rules! also_at_64_bits {
    ($($test:ident),+ $(,)?) => {
        mod at_64_bits {$(
            #[test]
            fn $test() {
                $crate::node::rig::with_wide_nodes(super::$test);
            }
        )+}
    };
}
pub(super) use also_at_64_bits;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Word {
    Set(u32),
    Data(u32),
    Damaged,
    NoSync,
    Dark,
}

/// A frame with `body` between its delimiters, CRC added.
pub fn frame_of(sof: u32, body: &[u32], eof: u32) -> Vec<u32> {
    let bytes: Vec<u8> = body.iter().flat_map(|word| word.to_le_bytes()).collect();
    [&[sof], body, &[crc32fast::hash(&bytes), eof]].concat()
}

/// A frame of `words` words in all, whose content depends on `tag`.
pub fn frame(words: u32, tag: u32) -> Vec<u32> {
    frame_of(SOF_I3, &(0..words - 3).map(|at| (tag << 16) | at).collect::<Vec<_>>(), EOF_N)
}

pub fn on_the_line(frame: &[u32]) -> Vec<Word> {
    let delimiter = |at| at == 0 || at == frame.len() - 1;
    frame.iter().enumerate().map(|(at, &word)| if delimiter(at) { Word::Set(word) } else { Word::Data(word) }).collect()
}

impl Word {
    pub fn on_the_fibre(self) -> LineWord {
        match self {
            Self::Set(data) => LineWord::new(data, true),
            Self::Data(data) => LineWord::new(data, false),
            Self::Damaged => LineWord::received(0, false, true, true, true),
            Self::NoSync => LineWord::received(IDLE, true, false, false, true),
            Self::Dark => LineWord::DARK,
        }
    }
}

/// A peer that sends whatever the test last chose.
#[derive(Clone, Default)]
struct Script(Arc<Mutex<Option<LineWord>>>);

impl Node for Script {
    fn step(&mut self, _: LineWord) {}

    fn words(&self) -> (LineWord, LineWord) {
        let word = self.0.lock().unwrap().unwrap_or_default();
        (word, word)
    }
}

/// Our node, whose pins the test can reach while the network runs it, and whose words a script can replace.
#[derive(Clone)]
struct Probed(Arc<Mutex<Gateware>>, Script);

impl Probed {
    fn get(&self) -> MutexGuard<'_, Gateware> {
        self.0.lock().unwrap()
    }
}

impl Node for Probed {
    fn step(&mut self, received: LineWord) {
        self.get().step(received);
    }

    fn words(&self) -> (LineWord, LineWord) {
        let (tapped, sent) = self.get().words();
        (tapped, self.1.0.lock().unwrap().unwrap_or(sent))
    }

    fn status(&self) -> PortStatus {
        self.get().status()
    }

    fn words_per_clock(&self) -> u32 {
        self.get().words_per_clock()
    }

    fn lanes(&self) -> usize {
        self.get().lanes()
    }

    fn sink_beat(&self) -> Option<Beat> {
        self.get().sink_beat()
    }

    fn request(&mut self, offset: u16, value: Option<u32>) {
        self.get().request(offset, value);
    }

    fn answer(&self) -> Option<u32> {
        self.get().answer()
    }
}

pub struct End {
    node: Probed,
    /// Words that its peer is to send next, in place of its own.
    pub inbound: VecDeque<Word>,
    /// Everything sent since the test last emptied this.
    pub sent: Vec<Word>,
    /// What the user offers, a cycle each: a word with its `tlast` and `tuser`, or a stall.
    pub outbox: VecDeque<Option<(u32, bool, bool)>>,
    /// Frames delivered to the user, with their `tuser`.
    pub delivered: Vec<(Vec<u32>, bool)>,
    pub reading: bool,
    partial: Vec<u32>,
    uses_streams: bool,
}

impl End {
    fn new(model: &str) -> Self {
        let kind = match model {
            "lane_node" => NodeKind::Of(PortSpec::LANES.at(PLAIN_KIND.get().width())),
            "end_to_end_node" => NodeKind::Of(PortSpec::END_TO_END.at(PLAIN_KIND.get().width())),
            _ => PLAIN_KIND.get(),
        };
        Self {
            node: Probed(Arc::new(Mutex::new(Gateware::new(kind).unwrap())), Script::default()),
            inbound: VecDeque::new(),
            sent: Vec::new(),
            outbox: VecDeque::new(),
            delivered: Vec::new(),
            reading: true,
            partial: Vec::new(),
            uses_streams: false,
        }
    }

    pub fn pin(&self, name: &str) -> u64 {
        self.node.get().model().get(name).unwrap()
    }

    pub fn exchange(&mut self, lane: usize, offer: Option<Beat>, ready: bool) -> (bool, Option<Beat>) {
        self.node.get().exchange(lane, offer, ready)
    }

    fn move_streams(&mut self) {
        let offer = self.outbox.front().copied().flatten().map(|(data, last, bad)| Beat { data, last, bad });
        let (taken, arriving) = self.node.get().exchange(0, offer, self.reading);
        if offer.is_none() || taken {
            self.outbox.pop_front();
        }
        if let Some(beat) = arriving.filter(|_| self.reading) {
            self.partial.push(beat.data);
            if beat.last {
                self.delivered.push((std::mem::take(&mut self.partial), beat.bad));
            }
        }
    }

    pub fn offer(&mut self, frame: &[u32]) {
        self.outbox.extend(frame.iter().enumerate().map(|(at, &word)| Some((word, at == frame.len() - 1, false))));
    }

    pub fn count_sent(&self, set: u32) -> usize {
        self.sent.iter().filter(|word| **word == Word::Set(set)).count()
    }

    /// The finished frames in `sent`.
    pub fn frames_sent(&self) -> Vec<Vec<u32>> {
        let (mut frames, mut open) = (Vec::new(), Vec::new());
        for word in &self.sent {
            match *word {
                Word::Set(sof) if SOFS.contains(&sof) => open = vec![sof],
                Word::Set(eof) if EOFS.contains(&(eof & !EOF_POSITIVE_FORM)) => {
                    frames.push([&open[..], &[eof]].concat())
                }
                Word::Data(data) => open.push(data),
                _ => {}
            }
        }
        frames
    }
}

pub struct Rig {
    pub ends: Vec<End>,
    /// Which end hears each end. With none, the test is the peer.
    peers: Vec<usize>,
    /// What a scripted end hears once `inbound` is empty.
    pub hearing: Word,
    pub cable_in: bool,
    pub cycle: u64,
    /// Cycles of fibre, one way.
    pub delay: u32,
    /// Its monitors watch each end.
    pub network: Network,
    /// What speaks to each end.
    scripts: Vec<Script>,
}

impl Rig {
    pub fn of_model(model: &str, ends: usize, peers: Vec<usize>, delay: usize) -> Self {
        let (ends, script): (Vec<_>, _) = ((0..ends).map(|_| End::new(model)).collect(), Script::default());
        let link = Link::new(A, peers.first().copied().unwrap_or(B), delay.saturating_sub(1) as u64);
        let network = Network::with_nodes(&[link], |port, _| match ends.get(port) {
            Some(end) => Ok(Box::new(end.node.clone())),
            None => Ok(Box::new(script.clone())),
        });
        let scripts = (0..ends.len()).map(|end| peers.get(end).map_or(&script, |&peer| &ends[peer].node.1).clone());
        let (network, scripts, delay) = (network.unwrap(), scripts.collect(), delay as u32);
        let mut rig = Self { ends, peers, hearing: Word::Dark, cable_in: false, cycle: 0, delay, network, scripts };
        rig.run(10);
        rig.write_all(reg::TICK_PERIOD, CYCLES_PER_TICK * reg::TICK_PERIOD_SCALE);
        rig.write_all(reg::OLS_TIME, 10);
        // The first tick still has the default period.
        rig.run(150 * rig.words_per_clock());
        rig.cable_in = true;
        rig
    }

    /// Two ends with different names, `delay` cycles apart.
    pub fn pair(delay: usize) -> Self {
        let mut rig = Self::of_model("node", 2, vec![B, A], delay);
        rig.write(B, reg::NODE_NAME_LOW, 2);
        rig
    }

    pub fn looped(delay: usize) -> Self {
        Self::of_model("node", 1, vec![A], delay)
    }

    pub fn scripted() -> Self {
        Self::of_model("node", 1, Vec::new(), 0)
    }

    /// A scripted end on an active link that needs no login, with its user streams in use.
    pub fn scripted_and_up(settings: &[(Register, u32)]) -> Self {
        let mut rig = Self::scripted();
        rig.write(A, reg::LOGIN_MODE, LoginMode::Off.code());
        rig.write(A, reg::BB_SC_N, 0);
        settings.iter().for_each(|(register, value)| rig.write(A, *register, *value));
        rig.use_streams(A);
        rig.activate();
        rig.clear();
        rig
    }

    /// Plays the peer's part in bringing the link to the active state.
    pub fn activate(&mut self) {
        for set in [NOS, LR, LRR, IDLE] {
            self.hear(Word::Set(set), 300);
        }
        assert_eq!(self.state(A), LinkState::Active);
    }

    pub fn use_streams(&mut self, end: usize) {
        self.write(end, reg::TX_FROM_USER, 1);
        self.write(end, reg::RX_TO_USER, 1);
        self.ends[end].uses_streams = true;
    }

    pub fn run(&mut self, cycles: u32) {
        let otherwise = if self.peers.is_empty() { Some(self.hearing) } else { (!self.cable_in).then_some(Word::Dark) };
        for _ in 0..cycles {
            for (end, script) in self.ends.iter_mut().zip(&self.scripts) {
                *script.0.lock().unwrap() = end.inbound.pop_front().or(otherwise).map(Word::on_the_fibre);
                if end.uses_streams {
                    end.move_streams();
                }
            }
            self.network.run(1);
            for end in &mut self.ends {
                let sent = end.node.get().words().1;
                end.sent.push(if sent.is_control() { Word::Set(sent.data()) } else { Word::Data(sent.data()) });
            }
            self.cycle += 1;
        }
    }

    #[track_caller]
    pub fn run_until(&mut self, most: u32, done: impl Fn(&Self) -> bool) -> u32 {
        let cycles = (0..most).find(|_| {
            done(self) || {
                self.run(1);
                false
            }
        });
        let states: Vec<_> = (0..self.ends.len()).map(|end| self.state(end)).collect();
        cycles.unwrap_or_else(|| panic!("not done after {most} cycles, in {states:?}"))
    }

    pub fn is_up(&self) -> bool {
        self.ends.iter().all(|end| end.pin("status_link_up") == 1)
    }

    /// Waits for a link that is up and stays up, then clears the counters and the record of words.
    #[track_caller]
    pub fn bring_up(&mut self) {
        self.run(50);
        self.run_until(400_000, Self::is_up);
        self.run(2 * self.delay + 100);
        assert!(self.is_up());
        self.clear();
    }

    pub fn hear(&mut self, word: Word, cycles: u32) {
        self.hearing = word;
        self.run(cycles);
    }

    /// Sends `words` to a scripted end, and lets it act on them.
    pub fn play(&mut self, words: &[Word]) {
        self.ends[A].inbound.extend(words);
        self.run(words.len() as u32 + 60);
    }

    pub fn state(&self, end: usize) -> LinkState {
        LinkState::from_code(self.ends[end].pin("status_link_state") as u32).unwrap()
    }

    pub fn words_per_clock(&self) -> u32 {
        self.ends[A].node.words_per_clock()
    }

    fn access(&mut self, end: usize, offset: u16, value: Option<u32>) -> u32 {
        self.ends[end].node.request(offset, value);
        self.run_until(18, |rig| rig.ends[end].node.answer().is_some());
        value.into_iter().for_each(|value| self.network.ports_mut()[end].note_write(offset, value));
        self.ends[end].node.answer().unwrap()
    }

    pub fn write(&mut self, end: usize, register: Register, value: u32) {
        self.access(end, register.offset, Some(value));
    }

    pub fn write_all(&mut self, register: Register, value: u32) {
        (0..self.ends.len()).for_each(|end| self.write(end, register, value));
    }

    pub fn read(&mut self, end: usize, register: Register) -> u32 {
        self.access(end, register.offset, None)
    }

    pub fn read_code<C: Code>(&mut self, end: usize, register: Register) -> C {
        C::from_code(self.read(end, register)).unwrap()
    }

    fn command_counters(&mut self, end: usize, command: Register) {
        self.write(end, command, 0);
        while self.read(end, reg::COUNTERS_BUSY) == 1 {}
    }

    pub fn clear(&mut self) {
        for end in 0..self.ends.len() {
            self.command_counters(end, reg::CLEAR);
            self.ends[end].sent.clear();
        }
    }

    /// These counters, from one snapshot.
    pub fn counters<const N: usize>(&mut self, end: usize, counters: [Counter; N]) -> [u64; N] {
        self.command_counters(end, reg::SNAPSHOT);
        counters.map(|counter| {
            let [low, high] = [0, 1].map(|half| u64::from(self.access(end, counter.offset + half, None)));
            (high << 32) | low
        })
    }

    pub fn counter(&mut self, end: usize, counter: Counter) -> u64 {
        self.counters(end, [counter])[0]
    }

    pub fn strike(&mut self, end: usize, kind: FaultKind, occurrences: &[u32]) {
        self.write(end, reg::FAULT_KIND, kind.code());
        occurrences.iter().for_each(|number| self.write(end, reg::FAULT_SCHEDULE, *number));
    }

    /// Starts the generator. No frames means no limit.
    pub fn generate(&mut self, end: usize, frames: u32, words: std::ops::RangeInclusive<u32>) {
        self.write(end, reg::TRAFFIC_FRAMES, frames);
        self.write(end, reg::TRAFFIC_MIN_WORDS, *words.start());
        self.write(end, reg::TRAFFIC_MAX_WORDS, *words.end());
        self.write(end, reg::TRAFFIC_START, 0);
    }

    /// The closing check: nothing is held, and each end has all of its peer's credit.
    #[track_caller]
    pub fn assert_all_credit_home(&mut self) {
        assert!(self.is_up());
        assert_eq!(self.network.ports()[A].monitor().violations(), []);
        for (end, &peer) in self.ends.iter().zip(&self.peers) {
            let advertised = self.ends[peer].pin("status_agreed_rx_credits");
            assert_eq!(end.pin("status_tx_credit_remaining"), advertised);
            assert_eq!(self.ends[peer].pin("status_rx_credit_remaining"), advertised);
            assert_eq!(end.pin("status_buffers_used"), 0);
        }
    }
}
