//! The lists and ranges that spell the values of a sweep.

use crate::units::{Distance, LinkSpeed, Percent, Speed, TimeSpan};

/// The most runs in a sweep.
pub const MAX_RUNS: usize = 1000;
/// The values in a range that states no step.
const DEFAULT_VALUES: usize = 16;
/// The speeds that Fibre Channel lacks, in G.
const ETHERNET_ONLY: [f64; 2] = [25.0, 40.0];

/// How values are written, and read as numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Scale {
    Whole,
    Chance,
    Kilometres,
    Microseconds,
    Percent,
    Speed,
}

/// The values of one key or flag, as they would be typed. Quantities rise, and come once each.
#[derive(Clone, Debug)]
pub struct Values {
    /// Their text.
    pub each: Vec<String>,
    scale: Scale,
}

impl Scale {
    /// Mostly the unit tells.
    fn of(name: &str, sample: &str) -> Self {
        match name.rsplit(['.', '_']).next() {
            Some("speed") => Self::Speed,
            Some("rate" | "ber") => Self::Chance,
            _ => [Self::Whole, Self::Percent, Self::Kilometres, Self::Microseconds]
                .into_iter()
                .find(|scale| scale.number(sample).is_some())
                .unwrap_or(Self::Whole),
        }
    }

    fn number(self, text: &str) -> Option<f64> {
        Some(match self {
            Self::Whole => text.trim().parse::<i32>().ok()?.into(),
            Self::Chance => text.trim().parse().ok().filter(|chance: &f64| chance.is_finite())?,
            Self::Kilometres => text.parse::<Distance>().ok()?.km(),
            Self::Microseconds => text.parse::<TimeSpan>().ok()?.seconds() * 1e6,
            Self::Percent => f64::from(text.parse::<Percent>().ok()?.ppm()) / 1e4,
            Self::Speed => text.parse::<LinkSpeed>().ok()?.0.gfc().into(),
        })
    }

    /// The nearest value that there is.
    fn text(self, value: f64) -> String {
        match self {
            Self::Whole => (value.round() as i64).to_string(),
            Self::Chance if value == 0.0 => "0".into(),
            Self::Chance => format!("{:e}", format!("{value:.5e}").parse().unwrap_or(value)),
            Self::Kilometres => Distance::from_metres((value * 1e3).round() as u64).to_string(),
            Self::Microseconds => TimeSpan::from_nanos((value * 1e3).round() as u64).to_string(),
            Self::Percent => format!("{}%", (value * 1e4).round() / 1e4),
            Self::Speed if ETHERNET_ONLY.contains(&value) => format!("{value}G"),
            Self::Speed => {
                Speed::ALL.iter().min_by_key(|it| it.gfc().abs_diff(value as u32)).unwrap_or(&Speed::G1).to_string()
            }
        }
    }

    /// From `low` to `high`, with no step given.
    fn spread(self, low: f64, high: f64) -> Vec<f64> {
        match self {
            Self::Chance if low > 0.0 => {
                let powers = low.log10().floor().max(-30.0) as i32..0;
                let round = powers.flat_map(|power| [1.0, 3.0].map(|digit| digit * 10_f64.powi(power)));
                round.filter(|value| (low..high).contains(value)).chain([low, high]).collect()
            }
            Self::Speed if ETHERNET_ONLY.contains(&high) => {
                [10.0].into_iter().chain(ETHERNET_ONLY).filter(|it| (low..=high).contains(it)).collect()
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

    /// The values of a range. Anything else, such as a path, is one value.
    fn expand(self, item: &str) -> Result<Vec<String>, String> {
        let (low, rest) = item.split_once("..").unwrap_or_default();
        let (high, step) = rest.split_once(':').map_or((rest, None), |(high, step)| (high, Some(step.trim())));
        let Some((low, high)) = self.number(low).zip(self.number(high.trim_start_matches('='))) else {
            return Ok(vec![item.trim().into()]);
        };
        if low >= high {
            return Err("a range must rise".into());
        }
        let (factor, step) = match step.map(|step| (step.strip_prefix(['x', 'X']), step)) {
            None => return Ok(self.spread(low, high).into_iter().map(|value| self.text(value)).collect()),
            Some((Some(factor), _)) => (factor.parse().unwrap_or(1.0), 0.0),
            Some((None, step)) => (1.0, self.number(step).unwrap_or(0.0)),
        };
        if (low * factor + step).partial_cmp(&low) != Some(std::cmp::Ordering::Greater) {
            return Err("the step must rise: write it like :4 with the range's unit, or :x2 from above zero".into());
        }
        let values = std::iter::successors(Some(low), |value| Some(value * factor + step));
        let values = values.take_while(|&value| value <= high + high.abs() * 1e-9).take(MAX_RUNS + 1);
        Ok(values.map(|value| self.text(value)).collect())
    }
}

impl Values {
    /// Reads lists, tables or quoted texts, split by commas.
    ///
    /// # Errors
    /// If they are not TOML.
    pub fn of_toml(text: &str) -> Result<Self, String> {
        let listed = format!("[{text}]").parse::<toml::Value>().map_err(|error| error.message().to_owned())?;
        let each = listed.as_array().into_iter().flatten().map(ToString::to_string).collect();
        Ok(Self { each, scale: Scale::Whole })
    }

    /// Reads the values and ranges of `name`, split by commas.
    ///
    /// # Errors
    /// If a range is wrong, or there are too many.
    pub fn parse(name: &str, text: &str) -> Result<Self, String> {
        let last = text.rsplit(',').next().and_then(|item| item.rsplit("..").next()?.split(':').next());
        let (scale, mut each) = (Scale::of(name, last.unwrap_or(text).trim_start_matches('=')), Vec::new());
        for item in text.split(',') {
            each.extend(scale.expand(item)?);
            if each.len() > MAX_RUNS {
                return Err(format!("that is more than the limit of {MAX_RUNS} values"));
            }
        }
        if each.iter().all(|text| scale.number(text).is_some()) {
            each.sort_by(|a, b| scale.number(a).partial_cmp(&scale.number(b)).unwrap_or(std::cmp::Ordering::Equal));
            each.dedup_by_key(|text| scale.number(text));
        }
        Ok(Self { each, scale })
    }

    /// Where the value at `index` lies on a plot. What is no quantity goes by its place, from 1.
    pub fn position(&self, index: usize) -> f64 {
        let is_quantity = self.each.iter().all(|text| self.scale.number(text).is_some());
        self.scale.number(&self.each[index]).filter(|_| is_quantity).unwrap_or((index + 1) as f64)
    }

    /// What those positions are in.
    pub fn unit(&self) -> String {
        match self.scale {
            _ if self.each.iter().any(|text| self.scale.number(text).is_none()) => {
                (1..).zip(&self.each).map(|(place, text)| format!(", {place} is {text}")).collect()
            }
            Scale::Whole | Scale::Chance => String::new(),
            Scale::Kilometres => ", km".into(),
            Scale::Microseconds => ", µs".into(),
            Scale::Percent => ", %".into(),
            Scale::Speed => ", G".into(),
        }
    }

    /// Whether they are chances above zero, which suit a logarithmic axis.
    pub fn are_chances(&self) -> bool {
        self.scale == Scale::Chance && self.position(0) > 0.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_and_ranges_give_rising_values_and_bad_ones_are_refused() {
        for (name, text, expected) in [
            ("credits", "8,1..3,2", "1 2 3 8"),
            ("credits", "1..20:x4", "1 4 16"),
            ("distance", "0m..1km:500m", "0m 500m 1km"),
            ("link.ppm", "-200..=200:200", "-200 0 200"),
            ("loss_rate", "0,1e-3..1e-1:x10", "0 1e-3 1e-2 1e-1"),
            ("link.ber", "1e-3..0.02", "1e-3 3e-3 1e-2 2e-2"),
            ("speed", "2G..8G", "2G 4G 8G"),
            ("ports.b.drain", "50%,10%..20%:2.5%", "10% 12.5% 15% 17.5% 20% 50%"),
            ("events.0.at", "500us..1ms:250us", "500us 750us 1ms"),
            ("replay", "../b.pcap,a.pcap", "../b.pcap a.pcap"),
            ("speed", "10G..40G", "10G 25G 40G"),
            ("speed", "2G,4G..16G", "2G 4G 8G 16G"),
            ("frame_bytes", "36..44:4", "36 40 44"),
            ("DEPTH", "'0,'1", "'0 '1"),
        ] {
            assert_eq!(Values::parse(name, text).unwrap().each.join(" "), expected);
        }
        assert_eq!(Values::of_toml("['crc@1,2'],[]").unwrap().each, ["[\"crc@1,2\"]", "[]"]);
        assert!(Values::of_toml("[1").is_err());
        assert_eq!(Values::parse("bb_sc_n", "0..15").unwrap().each.len(), 16);
        for text in ["5..5", "1..9:x1", "1..9:xnan", "1..9:0", "1..8192:1"] {
            assert!(Values::parse("credits", text).is_err(), "{text}");
        }
    }
}
