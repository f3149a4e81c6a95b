//! The figures that a sweep can vary, and the lists and ranges that spell their values.

use bbcredit_hdl::pause::BUFFER_BYTES;

use super::{SIMULATED_BUFFERS, Trial};
use crate::units::{Distance, FrameSize, LinkSpeed, Percent, Speed};

pub(super) const MAX_RUNS: usize = 1000;
/// The values in a range that states no step.
const DEFAULT_VALUES: usize = 16;

/// A figure of a [`Trial`]. Its values are held as numbers, with distances in km.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
#[allow(missing_docs, reason = "each is a field of `Trial`")]
pub enum Axis {
    Credits,
    Distance,
    FrameBytes,
    LossRate,
    BbScN,
    Speed,
    BufferBytes,
    PauseThreshold,
    ResumeThreshold,
    Drain,
}

/// One figure's values, rising, each once.
#[derive(Clone, Debug)]
pub struct Values(pub(super) Vec<f64>);

impl Axis {
    /// For a table's column.
    pub fn heading(self) -> &'static str {
        match self {
            Self::Credits => "Credits",
            Self::Distance => "Distance",
            Self::FrameBytes => "Frame bytes",
            Self::LossRate => "Loss rate",
            Self::BbScN => "BB_SC_N",
            Self::Speed => "Speed",
            Self::BufferBytes => "Buffer",
            Self::PauseThreshold => "Pause at",
            Self::ResumeThreshold => "Resume at",
            Self::Drain => "Drain",
        }
    }

    /// For a plot's axis.
    pub fn label(self) -> &'static str {
        match self {
            Self::Credits => "credits",
            Self::Distance => "distance, km",
            Self::FrameBytes => "frame size, bytes",
            Self::LossRate => "share of R_RDYs lost",
            Self::BbScN => "BB_SC_N (0 is off)",
            Self::Speed => "speed, GFC",
            Self::BufferBytes => "buffer, bytes",
            Self::PauseThreshold => "pause threshold, bytes",
            Self::ResumeThreshold => "resume threshold, bytes",
            Self::Drain => "drain, % of line rate",
        }
    }

    /// This figure of `trial`.
    pub fn get(self, trial: &Trial) -> f64 {
        let pause = trial.pause.unwrap_or_default();
        match self {
            Self::Credits => trial.credits.into(),
            Self::Distance => trial.distance.km(),
            Self::FrameBytes => trial.frame_bytes.bytes().into(),
            Self::LossRate => trial.loss_rate,
            Self::BbScN => trial.bb_sc_n.into(),
            Self::Speed => trial.speed.gfc().into(),
            Self::BufferBytes => pause.buffer_bytes.unwrap_or(0).into(),
            Self::PauseThreshold => pause.pause_threshold.unwrap_or(0).into(),
            Self::ResumeThreshold => pause.resume_threshold.unwrap_or(0).into(),
            Self::Drain => f64::from(pause.drain.ppm()) / 1e4,
        }
    }

    /// `trial`, with the nearest value that this figure can have.
    pub fn set(self, mut trial: Trial, value: f64) -> Trial {
        let whole = value.round() as u32;
        match self {
            Self::Credits => trial.credits = whole,
            Self::Distance => trial.distance = Distance::from_metres((value * 1e3).round() as u64),
            Self::FrameBytes => trial.frame_bytes = FrameSize::new(whole).unwrap_or(trial.frame_bytes),
            Self::LossRate => trial.loss_rate = format!("{value:.5e}").parse().unwrap_or(value),
            Self::BbScN => trial.bb_sc_n = whole,
            Self::Speed => {
                let of_ethernet = [Speed::E25, Speed::E40].into_iter().find(|speed| f64::from(speed.gfc()) == value);
                let nearest = Speed::ALL.iter().copied().min_by_key(|speed| speed.gfc().abs_diff(whole));
                let speed = of_ethernet.or(nearest).unwrap_or(trial.speed);
                trial.speed = if trial.pause.is_some() { speed.on_ethernet() } else { speed };
            }
            Self::BufferBytes => trial.pause.get_or_insert_default().buffer_bytes = Some(whole),
            Self::PauseThreshold => trial.pause.get_or_insert_default().pause_threshold = Some(whole),
            Self::ResumeThreshold => trial.pause.get_or_insert_default().resume_threshold = Some(whole),
            Self::Drain => {
                let share = Percent::from_ppm((value * 1e4).round() as u32);
                trial.pause.get_or_insert_default().drain = share.unwrap_or(Percent::FULL);
            }
        }
        trial
    }

    /// The value alone, for a table.
    pub fn cell(self, trial: &Trial) -> String {
        match self {
            Self::Distance => trial.distance.to_string(),
            Self::Speed => trial.speed.to_string(),
            Self::Drain => format!("{}%", self.get(trial)),
            Self::LossRate if trial.loss_rate > 0.0 => format!("{:e}", trial.loss_rate),
            _ => self.get(trial).to_string(),
        }
    }

    /// The value in words, for a title or a legend.
    pub fn phrase(self, trial: &Trial) -> String {
        let cell = self.cell(trial);
        match self {
            Self::Credits if trial.credits == 1 => "1 credit".into(),
            Self::Credits => format!("{cell} credits"),
            Self::FrameBytes => format!("{cell}-byte frames"),
            Self::LossRate => format!("loss rate {cell}"),
            Self::BbScN if trial.bb_sc_n == 0 => "BB_SC off".into(),
            Self::BbScN => format!("BB_SC_N {cell}"),
            Self::BufferBytes => format!("{cell}-byte buffer"),
            Self::PauseThreshold => format!("pause at {cell}"),
            Self::ResumeThreshold => format!("resume at {cell}"),
            Self::Drain => format!("drain {cell}"),
            Self::Distance | Self::Speed => cell,
        }
    }

    fn parse_one(self, text: &str) -> Result<f64, String> {
        let whole = |low: u32, high: u32| {
            let number = text.trim().parse().ok().filter(|number| (low..=high).contains(number));
            number
                .map(f64::from)
                .ok_or(format!("{text:?} is not a whole number from {low} to {high}; a range is like 1..8"))
        };
        let explain = |error: crate::units::UnitError| error.to_string();
        match self {
            Self::Credits => whole(1, SIMULATED_BUFFERS),
            Self::BbScN => whole(0, 15),
            Self::FrameBytes => Ok(text.parse::<FrameSize>().map_err(explain)?.bytes().into()),
            Self::Speed => Ok(text.parse::<LinkSpeed>().map_err(explain)?.0.gfc().into()),
            Self::BufferBytes => whole(*BUFFER_BYTES.start(), *BUFFER_BYTES.end()),
            Self::PauseThreshold => whole(1, *BUFFER_BYTES.end()),
            Self::ResumeThreshold => whole(0, *BUFFER_BYTES.end()),
            Self::Drain => match f64::from(text.parse::<Percent>().map_err(explain)?.ppm()) / 1e4 {
                percent if percent >= 1.0 => Ok(percent),
                _ => Err("a sweep's drain must be 1% or more".into()),
            },
            Self::Distance => match text.parse::<Distance>().map_err(explain)? {
                distance if distance <= Distance::LONGEST_SIMULATED => Ok(distance.km()),
                distance => Err(format!("{distance} is beyond the limit of {}", Distance::LONGEST_SIMULATED)),
            },
            Self::LossRate => {
                let rate = text.trim().parse().ok().filter(|rate| (0.0..=1.0).contains(rate));
                rate.ok_or(format!("{text:?} is not a chance from 0 to 1, like 1e-3"))
            }
        }
    }

    /// From `low` to `high`, with no step given.
    pub(super) fn spread(self, low: f64, high: f64) -> Vec<f64> {
        match self {
            Self::LossRate if low > 0.0 => {
                let powers = low.log10().floor().max(-30.0) as i32..0;
                let round = powers.flat_map(|power| [1.0, 3.0].map(|digit| digit * 10_f64.powi(power)));
                round.filter(|value| (low..high).contains(value)).chain([low, high]).collect()
            }
            Self::Speed => (0..7).map(|power| f64::from(1 << power)).filter(|it| (low..=high).contains(it)).collect(),
            _ => {
                let least = (high - low) / DEFAULT_VALUES as f64;
                let scale = 10_f64.powf(least.log10().floor());
                let step = [1.0, 2.0, 4.0, 5.0].map(|it| it * scale).into_iter().find(|&it| it >= least);
                let step = step.unwrap_or(10.0 * scale);
                let first = (low / step).ceil();
                let round = (0..=DEFAULT_VALUES).map(|index| (first + index as f64) * step);
                round.filter(|&value| value < high).chain([low, high]).collect()
            }
        }
    }

    fn parse_range(self, low: &str, rest: &str) -> Result<Vec<f64>, String> {
        let (high, step) = rest.split_once(':').map_or((rest, None), |(high, step)| (high, Some(step.trim())));
        let (low, high) = (self.parse_one(low)?, self.parse_one(high)?);
        if low >= high {
            return Err("a range must rise".into());
        }
        let Some(step) = step else { return Ok(self.spread(low, high)) };
        let (factor, step) = match step.strip_prefix(['x', 'X']) {
            Some(factor) => (factor.parse().unwrap_or(1.0), 0.0),
            // A step may be smaller than any frame.
            None if matches!(self, Self::FrameBytes | Self::BufferBytes) => {
                (1.0, step.parse::<u32>().map_or(0.0, f64::from))
            }
            None => (1.0, self.parse_one(step)?),
        };
        if (low * factor + step).partial_cmp(&low) != Some(std::cmp::Ordering::Greater) {
            return Err("the step must rise: write it like :4, or :x2 from above zero".into());
        }
        let values = std::iter::successors(Some(low), |value| Some(value * factor + step));
        Ok(values.take_while(|&value| value <= high * (1.0 + 1e-9)).take(MAX_RUNS + 1).collect())
    }

    /// Reads values and ranges, split by commas.
    pub fn parse(self, text: &str) -> Result<Values, String> {
        let mut values = Vec::new();
        for item in text.split(',') {
            match item.split_once("..") {
                Some((low, rest)) => values.extend(self.parse_range(low, rest.trim_start_matches('='))?),
                None => values.push(self.parse_one(item)?),
            }
            if values.len() > MAX_RUNS {
                return Err(format!("that is more than the limit of {MAX_RUNS} values"));
            }
        }
        Ok(self.tidy(values))
    }

    pub(super) fn tidy(self, values: Vec<f64>) -> Values {
        let mut values: Vec<_> = values.into_iter().map(|value| self.get(&self.set(Trial::default(), value))).collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        Values(values)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_and_ranges_give_rising_values_and_bad_ones_are_refused() {
        for (axis, text, expected) in [
            (Axis::Credits, "8,1..3,2", &[1.0, 2.0, 3.0, 8.0][..]),
            (Axis::Credits, "1..20:x4", &[1.0, 4.0, 16.0]),
            (Axis::Distance, "0m..1km:500m", &[0.0, 0.5, 1.0]),
            (Axis::FrameBytes, "36..44:4", &[36.0, 40.0, 44.0]),
            (Axis::LossRate, "0,1e-3..1e-1:x10", &[0.0, 1e-3, 1e-2, 1e-1]),
            (Axis::LossRate, "1e-3..0.02", &[1e-3, 3e-3, 1e-2, 2e-2]),
            (Axis::Speed, "2G..8G", &[2.0, 4.0, 8.0]),
        ] {
            assert_eq!(axis.parse(text).unwrap().0, expected, "{text}");
        }
        assert_eq!(Axis::BbScN.parse("0..15").unwrap().0.len(), 16);
        for text in ["", "0", "5..5", "1..9:x1", "1..9:xnan", "1..9:0", "1..8192:1", "1..", "9000"] {
            assert!(Axis::Credits.parse(text).is_err(), "{text}");
        }
    }
}
