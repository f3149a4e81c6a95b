//! Every error and outage from the first reading to the last, less those that a test made on purpose.

use std::collections::BTreeMap;

use bbcredit_hdl::registers::{counters as c, node};
use jiff::Timestamp;

use super::FarEnd;
use super::report::{ErrorTest, Outage};
use crate::driver::PortId;
use crate::lab::Alarms;
use crate::units::TimeSpan;
use crate::watch::{Interval, Reading, Sample};

/// What counts as an error. One flipped bit may be in two of these, so the rate errs on the high side.
const ERRORS: [&str; 12] = [
    "invalid_words",
    "crc_errors",
    "too_long",
    "too_short",
    "unterminated",
    "overruns",
    "sink_content_errors",
    "sink_order_errors",
    "sync_losses",
    "signal_losses",
    "link_failures",
    "elastic_slips",
];
/// Each error may cause one of each of these. More count too, as when a box on the line swallows frames or credits.
const LOSSES: [&str; 4] = ["sink_missing_frames", "bb_scr_credits_restored", "bb_scs_credits_resent", "credit_excess"];
/// The counts that show an outage, with its cause and whether a new login raises them too.
const OUTAGES: [(&str, &str, bool); 6] = [
    ("signal_losses", "lost the light", false),
    ("sync_losses", "lost word sync", false),
    ("link_failures", "saw the link fail", false),
    ("ols_out", "went offline", true),
    ("ols_in", "saw its far end go offline", true),
    ("link_resets", "saw a link reset", true),
];
/// The seconds at zero credit that are an outage. Light takes so long for a round trip over 1000 km.
const STALL: f64 = 0.01;
/// The outages listed, and the points of the plot. More are merged into the last.
const MOST_KEPT: usize = 1000;

/// The mean that gives `count` events or fewer only 5% of the time.
fn poisson_bound(count: u64) -> f64 {
    let next = count as f64 + 1.0;
    // Wilson and Hilferty's approximation, which is right to five digits from here on.
    if count > 100 {
        return next * (1.0 - 1.0 / (9.0 * next) + 1.644_854 / (3.0 * next.sqrt())).powi(3);
    }
    let chance = |mean: f64| {
        let terms = (1..=count).scan(1.0, |term, k| {
            *term *= mean / k as f64;
            Some(*term)
        });
        (1.0 + terms.sum::<f64>()) * (-mean).exp()
    };
    let halve = |(low, high): (f64, f64), _| {
        if chance(low.midpoint(high)) > 0.05 { (low.midpoint(high), high) } else { (low, low.midpoint(high)) }
    };
    (0..50).fold((0.0, 200.0), halve).1
}

/// What one port has received.
struct End {
    last: Sample,
    counts: BTreeMap<&'static str, u64>,
    /// What is yet to be forgiven.
    expected: BTreeMap<&'static str, u64>,
    /// Words, seconds and frames, outside outages.
    checked: (u64, f64, u64),
    levels: Option<Alarms>,
    /// The seconds for which it has waited for credit since its last frame.
    stalled: f64,
}

impl End {
    /// Whether it has been without credit for long, up to `sample` or since the last one.
    fn stalls(&mut self, sample: &Sample) -> bool {
        let interval = Interval::between(&self.last, sample);
        let is_still = interval.count(c::FRAMES_OUT) == 0 && interval.count(c::TXWAIT_TICKS) > 0;
        self.stalled = if is_still { self.stalled + interval.seconds() } else { 0.0 };
        let [before, longest] = [&self.last, sample].map(|it| it.get(node::LONGEST_ZERO_CREDIT_TICKS.name));
        self.stalled >= STALL || (longest > before && (TimeSpan::TXWAIT_TICK * longest).seconds() >= STALL)
    }
}

pub(super) struct Witness {
    pub phase: String,
    far_end: FarEnd,
    ends: BTreeMap<PortId, End>,
    expects_login: bool,
    /// No test withholds credit any more, and the traffic is meant to flow.
    pub is_soaking: bool,
    /// Link time since the first reading.
    pub seconds: f64,
    pub outages: Vec<Outage>,
    /// The errors so far, at each time.
    pub history: Vec<(f64, u64)>,
    pub clock_error: Option<String>,
}

impl Witness {
    pub fn new(first: &Reading, far_end: FarEnd) -> Self {
        let was_down = first.ports.iter().any(|(sample, _)| sample.is_down());
        let end = |(sample, _): &(Sample, _)| {
            // A link that has yet to come up may fail on its way.
            let expected = was_down.then_some(("link_failures", u64::MAX)).into_iter().collect();
            let (counts, checked, levels, stalled) = Default::default();
            (sample.port, End { last: sample.clone(), counts, expected, checked, levels, stalled })
        };
        let (phase, seconds, outages, clock_error, is_soaking) = Default::default();
        let (ends, history) = (first.ports.iter().map(end).collect(), vec![(0.0, 0)]);
        Self { phase, far_end, ends, expects_login: was_down, is_soaking, seconds, outages, history, clock_error }
    }

    /// The link is about to go down and up, until a reading finds it up.
    pub fn expect_login(&mut self) {
        self.expects_login = true;
    }

    /// This many words were damaged on their way to `port`.
    pub fn expect_damage(&mut self, port: PortId, words: u64) {
        if let Some(end) = self.ends.get_mut(&port).filter(|_| self.far_end != FarEnd::Device) {
            let expected = end.expected.entry("invalid_words").or_default();
            *expected = expected.saturating_add(words);
        }
    }

    fn expect_any(&mut self, kinds: &[&'static str]) {
        self.ends.values_mut().for_each(|end| end.expected.extend(kinds.iter().map(|&kind| (kind, u64::MAX))));
    }

    /// A test loses frames or credits, and judges their repair itself.
    pub fn expect_repairs(&mut self) {
        self.expect_any(&LOSSES);
    }

    /// A sink finds the first frame out of turn, if it missed the last ones before the test.
    pub fn expect_first_frames(&mut self) {
        self.expect_any(&["sink_missing_frames", "sink_order_errors"]);
    }

    /// The board was set to do damage when the test began.
    pub fn expect_leftovers(&mut self) {
        self.expect_any(&ERRORS[..8]);
        self.expect_repairs();
    }

    pub fn expect_nothing(&mut self) {
        let is_coming_up = self.expects_login;
        self.ends.values_mut().for_each(|end| end.expected.retain(|&kind, _| is_coming_up && kind == "link_failures"));
    }

    /// Whether the link is out now.
    pub fn is_out(&self) -> bool {
        self.outages.iter().any(|outage| outage.counts && outage.to.is_none())
    }

    pub fn counted_outages(&self) -> usize {
        self.outages.iter().filter(|outage| outage.counts).count()
    }

    fn last_time(&self) -> Timestamp {
        self.ends.values().map(|end| end.last.time).max().unwrap_or_default()
    }

    fn begin_outage(&mut self, cause: String, counts: bool) {
        let is_full = self.outages.len() >= MOST_KEPT;
        match self.outages.iter_mut().rfind(|it| it.counts == counts && (it.to.is_none() || is_full)) {
            Some(outage) => outage.to = None,
            None => {
                let (from, phase, link_seconds) = (self.last_time(), self.phase.clone(), (self.seconds, self.seconds));
                self.outages.push(Outage { from, to: None, phase, cause, counts, link_seconds });
            }
        }
    }

    pub fn lose_contact(&mut self, cause: &str) {
        self.begin_outage(format!("the host lost the board: {}", cause.lines().next().unwrap_or_default()), false);
    }

    /// Takes the next reading. True if the link was out since the last one.
    pub fn take(&mut self, reading: &Reading, has_restarted: bool) -> bool {
        let mut is_up = reading.ports.iter().all(|(sample, _)| !sample.is_down());
        let (mut causes, mut seconds) = (Vec::new(), 0.0_f64);
        for ((sample, _), end) in reading.ports.iter().zip(self.ends.values_mut()) {
            if end.stalls(sample) && self.is_soaking {
                causes.push((OUTAGES.len(), format!("port {} had no credit to send with", sample.port)));
                is_up &= sample.get("tx_credit_remaining") > 0;
            }
            let interval = Interval::between(&end.last, sample);
            let mut rises = BTreeMap::new();
            for kind in ERRORS.into_iter().chain(LOSSES) {
                // Another maker's frames are not the generator's.
                let rise =
                    if self.far_end == FarEnd::Device && kind.starts_with("sink") { 0 } else { interval.rise(kind) };
                let expected = end.expected.entry(kind).or_default();
                rises.insert(kind, rise.saturating_sub(*expected));
                *expected = expected.saturating_sub(rise);
                *end.counts.entry(kind).or_default() += rises[kind];
            }
            for (rank, (kind, what, is_of_login)) in OUTAGES.into_iter().enumerate() {
                if rises.get(kind).copied().unwrap_or(interval.rise(kind)) > 0 && !(is_of_login && self.expects_login) {
                    causes.push((rank, format!("port {} {what}", sample.port)));
                }
            }
            if interval.was_cleared() {
                causes
                    .push((OUTAGES.len(), format!("port {}'s counters were cleared, which hides errors", sample.port)));
            }
            seconds = seconds.max(interval.seconds());
            end.levels = reading.levels(sample.port).map(|now| Alarms::widened(end.levels, now)).or(end.levels);
        }
        let cause = match causes.into_iter().min() {
            _ if has_restarted => {
                Some(format!("{} board restarted", if self.far_end == FarEnd::Span { "a" } else { "the" }))
            }
            None if !is_up && !self.expects_login => Some("the link was down".into()),
            first => first.map(|(_, cause)| cause),
        };
        let was_out = cause.is_some() || (self.is_out() && !is_up);
        let ends_outage = is_up && (was_out || self.is_out());
        cause.into_iter().for_each(|cause| self.begin_outage(cause, true));

        for ((sample, _), end) in reading.ports.iter().zip(self.ends.values_mut()) {
            let interval = Interval::between(&end.last, sample);
            if !was_out && is_up {
                end.checked.0 += interval.count(c::ELAPSED_CYCLES);
                end.checked.1 += interval.seconds();
                end.checked.2 += interval.count(c::FRAMES_IN);
            }
            end.last = sample.clone();
        }
        let (now, count) = (self.last_time(), self.total().count);
        self.seconds += seconds;
        for outage in self.outages.iter_mut().filter(|outage| outage.to.is_none()) {
            (outage.to, outage.link_seconds.1) = ((is_up || !outage.counts).then_some(now), self.seconds);
        }
        if self.history.last().is_some_and(|last| last.1 != count) {
            self.history.truncate(MOST_KEPT);
            self.history.push((self.seconds, count));
        }
        self.clock_error = self.clock_error.take().or(reading.clock_error().filter(|_| !has_restarted));
        // The end of an outage's login may fall just after the reading.
        self.expects_login = ends_outage || (self.expects_login && !is_up);
        was_out
    }

    /// The lowest and highest of each level that the port's SFP has given.
    pub fn levels(&self, port: PortId) -> Option<Alarms> {
        self.ends.get(&port)?.levels
    }

    pub fn total(&self) -> ErrorTest {
        self.received(|_| true)
    }

    /// What the chosen ports have received.
    pub fn received(&self, is_chosen: impl Fn(PortId) -> bool) -> ErrorTest {
        let errors = self.ends.values().flat_map(|end| &end.counts).filter(|(kind, _)| ERRORS.contains(kind));
        // An outage may take any number of frames and credits with it.
        let explained = if self.counted_outages() > 0 && errors.clone().any(|(_, &count)| count > 0) {
            u64::MAX
        } else {
            errors.map(|(_, count)| count).sum()
        };
        let mut test = ErrorTest::default();
        for (_, End { counts, checked: (words, seconds, frames), .. }) in self.ends.iter().filter(|it| is_chosen(*it.0))
        {
            for (&kind, &count) in counts {
                let count = if LOSSES.contains(&kind) { count.saturating_sub(explained) } else { count };
                if count > 0 {
                    *test.kinds.entry(kind).or_default() += count;
                }
            }
            // Every word on the line is checked, fill words too. An emulated fibre has no line code.
            test.bits += words * if self.far_end == FarEnd::Emulated { 32 } else { 40 };
            (test.seconds, test.frames) = (test.seconds.max(*seconds), test.frames + frames);
        }
        test.count = test.kinds.values().sum();
        test.rate_below = (poisson_bound(test.count) / test.bits as f64).min(1.0);
        test
    }
}

#[test]
fn the_bound_is_that_of_the_tables() {
    for (count, bound) in [(0, 2.9957), (1, 4.7439), (10, 16.9622), (100, 118.079), (101, 119.161)] {
        assert!((poisson_bound(count) / bound - 1.0).abs() < 1e-4, "{count}: {}", poisson_bound(count));
    }
}
