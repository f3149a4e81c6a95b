//! The error test, and the rate that it leaves possible.

use std::collections::BTreeMap;

use bbcredit_hdl::registers::{counters as c, lab, node};

use super::{ErrorTest, Halt, Session, halt};
use crate::driver::{Bus, Code, PortId, Traffic, Trigger};
use crate::measure::LinkFigures;
use crate::units::{FrameSize, TimeSpan};
use crate::watch::{Interval, Sample};

/// What counts as an error. One flipped bit may be in two of these, so the rate errs on the high side.
const KINDS: [&str; 11] = [
    "invalid_words",
    "crc_errors",
    "too_long",
    "too_short",
    "unterminated",
    "overruns",
    "sink_content_errors",
    "sink_order_errors",
    "sync_losses",
    "link_failures",
    "elastic_slips",
];
/// The test is read this many times, for its plot.
const LOOKS: u64 = 20;
/// The longest wait between two chances to stop, on a simulated board and on a real one.
const LONGEST_WAIT: [TimeSpan; 2] = [TimeSpan::from_millis(2), TimeSpan::from_millis(200)];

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

impl Session<'_> {
    fn sample(&mut self, id: PortId) -> Result<Sample, Halt> {
        let mut sample = Sample::of(&self.board.port(id)?.snapshot()?, jiff::Timestamp::now());
        sample.values.insert(lab::ELASTIC_SLIPS.name.into(), self.board.bus().get(lab::ELASTIC_SLIPS)?.into());
        Ok(sample)
    }

    pub(super) fn count_errors(&mut self) -> Result<(), Halt> {
        let (info, ids): (_, Vec<_>) = (self.board.bus().info(), self.board.port_ids().collect());
        LinkFigures { credits: self.board.most_credits()?, ..self.link }.set_up_on(self.board).map_err(halt)?;
        for (id, faults) in self.saved.faults() {
            let rates: Vec<_> = faults.iter().filter(|it| matches!(it.trigger, Trigger::Rate(_))).cloned().collect();
            self.board.port(id)?.inject(&rates, 1)?;
            self.report
                .notes
                .extend(rates.iter().map(|it| format!("{it} was armed on port {id}, and strikes in the error test.")));
        }
        let first = ids.iter().map(|&id| self.sample(id)).collect::<Result<Vec<_>, _>>()?;
        let mut port = self.board.port(PortId::A)?;
        port.prepare_traffic(&Traffic::of(FrameSize::MAX))?;
        port.write(node::TRAFFIC_PATTERN, self.options.pattern.code())?;
        port.start_traffic()?;

        let (speed, duration) = (self.link.speed, self.options.duration);
        let (mut cycles, mut test) = (0, ErrorTest { pattern: self.options.pattern.name(), ..ErrorTest::default() });
        while cycles < speed.cycles(duration).max(1) {
            let mut left = (duration - speed.time(cycles)).min(duration / LOOKS);
            while left > TimeSpan::ZERO {
                self.tell("counting errors", speed.time(cycles).seconds() / duration.seconds())?;
                let wait = left.min(LONGEST_WAIT[usize::from(!info.simulated)]);
                self.board.bus().wait(wait)?;
                left = left - wait;
            }
            let mut kinds = BTreeMap::<_, u64>::new();
            for before in &first {
                let after = self.sample(before.port)?;
                let interval = Interval::between(before, &after);
                KINDS.iter().for_each(|&kind| *kinds.entry(kind).or_default() += interval.rise(kind));
                if before.port == PortId::A {
                    (cycles, test.frames) = (interval.count(c::ELAPSED_CYCLES), interval.count(c::FRAMES_OUT));
                }
            }
            kinds.retain(|_, count| *count > 0);
            (test.seconds, test.count, test.kinds) = (speed.time(cycles).seconds(), kinds.values().sum(), kinds);
            test.history.push((test.seconds, test.count));
        }
        self.board.port(PortId::A)?.stop_traffic()?;
        // Every word on the line is checked, fill words too. An emulated fibre has no line code.
        test.bits = cycles * if info.has_serdes() { 40 } else { 32 };
        test.rate_below = poisson_bound(test.count) / test.bits as f64;
        self.report.errors = Some(test);
        Ok(())
    }
}

#[test]
fn the_bound_is_that_of_the_tables() {
    for (count, bound) in [(0, 2.9957), (1, 4.7439), (10, 16.9622), (100, 118.079), (101, 119.161)] {
        assert!((poisson_bound(count) / bound - 1.0).abs() < 1e-4, "{count}: {}", poisson_bound(count));
    }
}
