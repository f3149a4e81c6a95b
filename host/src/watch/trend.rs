use std::collections::VecDeque;

use bbcredit_hdl::registers::TICKS_PER_SECOND;
use bbcredit_hdl::registers::counters as c;
use serde::Serialize;

use super::{Interval, Sample};

const WINDOWS: [(&str, u64); 4] = [("1s", 1), ("1min", 60), ("1h", 3600), ("72h", 72 * 3600)];
/// A window keeps about this many points, so its far edge is placed to 1 part in as many.
const POINTS_PER_WINDOW: u64 = 500;

/// Per second of link time, over the last interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "named after the counters")]
pub struct Rates {
    pub frames_in: f64,
    pub frames_out: f64,
    pub bytes_in: f64,
    pub bytes_out: f64,
    pub tx_transitions_to_zero: f64,
    pub rx_transitions_to_zero: f64,
}

impl Rates {
    /// The true rates of a port whose clock runs at `ratio` times the rate that it counts time by.
    #[must_use]
    pub fn at_clock(mut self, ratio: f64) -> Self {
        let Self { frames_in, frames_out, bytes_in, bytes_out, tx_transitions_to_zero, rx_transitions_to_zero } =
            &mut self;
        [frames_in, frames_out, bytes_in, bytes_out, tx_transitions_to_zero, rx_transitions_to_zero]
            .into_iter()
            .for_each(|rate| *rate *= ratio);
        self
    }
}

/// The share of one window that a port spent waiting for credit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TxWaitWindow {
    /// `1s`, `1min`, `1h` or `72h`.
    pub window: &'static str,
    /// 0 to 100, once there is an interval to judge by.
    pub percent: Option<f64>,
    /// The link time behind the figure.
    pub seconds_covered: f64,
    /// Whether the port has been watched for the whole window.
    pub full: bool,
}

/// Ticks watched, and those of them spent waiting.
#[derive(Clone, Copy, Debug, Default)]
struct Point {
    watched: u64,
    waited: u64,
}

/// One port's recent past, in bounded memory. Gaps count for nothing.
#[derive(Debug, Default)]
pub struct Trend {
    last: Option<Sample>,
    rates: Option<Rates>,
    now: Point,
    windows: [VecDeque<Point>; WINDOWS.len()],
}

impl Trend {
    /// Takes the port's next sample.
    pub fn add(&mut self, sample: Sample) {
        let last = self.last.take();
        if let Some(interval) = last.as_ref().map(|last| Interval::between(last, &sample)).filter(|i| i.seconds() > 0.0)
        {
            let rate = |counter| interval.count(counter) as f64 / interval.seconds();
            self.rates = Some(Rates {
                frames_in: rate(c::FRAMES_IN),
                frames_out: rate(c::FRAMES_OUT),
                bytes_in: rate(c::BYTES_IN),
                bytes_out: rate(c::BYTES_OUT),
                tx_transitions_to_zero: rate(c::TX_TRANSITIONS_TO_ZERO),
                rx_transitions_to_zero: rate(c::RX_TRANSITIONS_TO_ZERO),
            });
            self.advance(interval.count(c::ELAPSED_TICKS), interval.count(c::TXWAIT_TICKS));
        }
        self.last = Some(sample);
    }

    /// Keeps the next sample from being compared with the last.
    pub fn gap(&mut self) {
        (self.last, self.rates) = (None, None);
    }

    /// The latest rates, once two samples have followed each other.
    pub fn rates(&self) -> Option<Rates> {
        self.rates
    }

    /// TxWait over the last second, minute, hour and 72 hours, as far as they have been watched.
    pub fn txwait(&self) -> [TxWaitWindow; WINDOWS.len()] {
        std::array::from_fn(|at| {
            let ((window, seconds), start) = (WINDOWS[at], self.windows[at].front().unwrap_or(&self.now));
            let (watched, waited) = (self.now.watched - start.watched, self.now.waited - start.waited);
            TxWaitWindow {
                window,
                percent: (watched > 0).then(|| (100.0 * waited as f64 / watched as f64).min(100.0)),
                seconds_covered: watched as f64 / f64::from(TICKS_PER_SECOND),
                full: self.now.watched >= seconds * u64::from(TICKS_PER_SECOND),
            }
        })
    }

    fn advance(&mut self, watched: u64, waited: u64) {
        let before = self.now;
        self.now =
            Point { watched: before.watched.saturating_add(watched), waited: before.waited.saturating_add(waited) };
        for (points, (_, seconds)) in self.windows.iter_mut().zip(WINDOWS) {
            let length = seconds * u64::from(TICKS_PER_SECOND);
            if points.back().is_none_or(|last| before.watched - last.watched >= length / POINTS_PER_WINDOW) {
                points.push_back(before);
            }
            // The nearest point, so that jitter does not stretch one second over two samples.
            let edge = self.now.watched.saturating_sub(length);
            while points.len() > 1 && points[1].watched.abs_diff(edge) <= points[0].watched.abs_diff(edge) {
                points.pop_front();
            }
        }
    }
}

#[cfg(test)]
mod tests {

    use super::*;
    use crate::driver::PortId;
    use jiff::Timestamp;

    fn sample(elapsed: u64, waited: u64) -> Sample {
        let values = [("elapsed_ticks".into(), elapsed), ("txwait_ticks".into(), waited)].into();
        Sample { values, ..Sample::of(&crate::driver::Snapshot::blank(PortId::A), Timestamp::UNIX_EPOCH) }
    }

    fn percents(trend: &Trend) -> [f64; 4] {
        trend.txwait().map(|window| (window.percent.unwrap() * 10.0).round() / 10.0)
    }

    #[test]
    fn each_window_sees_only_its_own_past_in_bounded_memory() {
        const TEN_SECONDS: u64 = 4_000_000;
        let mut trend = Trend::default();
        // It waits all the time for 99.5 hours, and then not at all for half an hour.
        for step in 0..=36_000 {
            trend.add(sample(step * TEN_SECONDS, step.min(35_820) * TEN_SECONDS));
        }
        assert_eq!(percents(&trend), [0.0, 0.0, 50.0, 99.3]);
        assert!(trend.windows.iter().all(|points| points.len() <= 502));
    }

    #[test]
    fn a_clear_or_a_gap_makes_no_false_figure() {
        let mut trend = Trend::default();
        trend.add(sample(4_000_000, 3_000_000));
        assert_eq!(trend.txwait()[0].percent, None);
        trend.add(sample(399_999, 100_000));
        trend.gap();
        trend.add(sample(9_000_000, 8_000_000));
        trend.add(sample(9_399_999, 8_300_000));
        assert_eq!(percents(&trend), [75.0, 50.0, 50.0, 50.0]);
        assert_eq!(trend.txwait().map(|window| window.full), [true, false, false, false]);
    }
}
