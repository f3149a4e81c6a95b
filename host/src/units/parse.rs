//! The one parser and printer behind every quantity.

use std::{fmt, marker::PhantomData, str::FromStr};

/// Why some text is not the quantity that was asked for.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not a {quantity}: {problem}; write it like {example}")]
#[non_exhaustive]
pub struct UnitError {
    /// The refused text, shortened if it was long.
    pub text: String,
    /// What was asked for, such as `distance`.
    pub quantity: &'static str,
    /// What is wrong with the text.
    pub problem: UnitProblem,
    /// Some valid spellings.
    pub example: &'static str,
}

/// The cause of a [`UnitError`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum UnitProblem {
    /// The text does not start with a decimal number.
    #[error("it does not start with a plain decimal number")]
    NotANumber,
    /// A comma separates thousands in some countries and decimals in others.
    #[error("a comma is ambiguous, so use a point for decimals and nothing between thousands")]
    Comma,
    /// The number has a minus sign.
    #[error("it is negative")]
    Negative,
    /// A bare number, where the unit is in doubt.
    #[error("it has no unit")]
    MissingUnit,
    /// The unit does not belong to this quantity.
    #[error("its unit is unknown")]
    UnknownUnit,
    /// The number has more decimals than the quantity can hold.
    #[error("it has too many decimals")]
    TooFine,
    /// The value is outside the range given.
    #[error("it must be {0}")]
    OutOfRange(&'static str),
}

/// How one quantity is spelled.
pub(super) struct Grammar {
    pub name: &'static str,
    pub example: &'static str,
    /// Lower-case spellings, and how many base units each stands for.
    pub units: &'static [(&'static [&'static str], u128)],
    pub min: u128,
    pub max: u128,
    pub range: &'static str,
}

impl Grammar {
    /// The value of `text` in base units.
    pub fn parse(&self, text: &str) -> Result<u128, UnitError> {
        self.value(text.trim()).map_err(|problem| self.error(text, problem))
    }

    pub fn error(&self, text: &str, problem: UnitProblem) -> UnitError {
        UnitError { text: text.chars().take(40).collect(), quantity: self.name, problem, example: self.example }
    }

    fn value(&self, text: &str) -> Result<u128, UnitProblem> {
        if text.starts_with(['-', '\u{2212}']) {
            return Err(UnitProblem::Negative);
        }
        let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
        let (number, unit) = text.split_at(end);
        let (whole, decimals) = number.split_once('.').unwrap_or((number, ""));
        if decimals.contains('.') || (whole.is_empty() && decimals.is_empty()) {
            return Err(UnitProblem::NotANumber);
        }
        if unit.starts_with(',') {
            return Err(UnitProblem::Comma);
        }
        let decimals = decimals.trim_end_matches('0');
        if decimals.len() > 18 {
            return Err(UnitProblem::TooFine);
        }
        let out_of_range = UnitProblem::OutOfRange(self.range);
        let digits = (whole.bytes().chain(decimals.bytes()))
            .try_fold(0u128, |sum, digit| sum.checked_mul(10)?.checked_add((digit - b'0').into()))
            .ok_or(out_of_range)?;

        let unit = unit.trim_start().to_lowercase();
        let known = self.units.iter().find(|(names, _)| names.contains(&&*unit));
        let scale = match known {
            Some(&(_, scale)) => scale,
            // Zero is the same in every unit.
            None if unit.is_empty() && digits == 0 => 1,
            None if unit.is_empty() => return Err(UnitProblem::MissingUnit),
            None => return Err(UnitProblem::UnknownUnit),
        };
        let scaled = digits.checked_mul(scale).ok_or(out_of_range)?;
        let divisor = 10u128.pow(decimals.len() as u32);
        // Digits finer than we count, as in 6.2mi, are rounded. A fraction of something whole is an error.
        let (whole, rest) = (scaled / divisor, scaled % divisor);
        let value = whole + u128::from(scale > 1 && rest >= divisor - rest);
        if !(self.min..=self.max).contains(&value) {
            Err(out_of_range)
        } else if rest != 0 && (scale == 1 || value == 0) {
            Err(UnitProblem::TooFine)
        } else {
            Ok(value)
        }
    }
}

/// Prints `value` exactly, in the first unit that it reaches, or else the last. Each unit is a
/// name and a power of ten.
pub(super) fn print(f: &mut fmt::Formatter, value: u128, units: &[(&str, u32)]) -> fmt::Result {
    let reached = units.iter().find(|(_, power)| value >= 10u128.pow(*power));
    let &(name, power) = reached.or(units.last()).unwrap_or(&("", 0));
    let scale = 10u128.pow(power);
    let decimals = format!(".{:01$}", value % scale, power as usize);
    let decimals = decimals.trim_end_matches('0').trim_end_matches('.');
    f.pad(&format!("{}{decimals}{name}", value / scale))
}

/// Sends numbers through the parser too, so that a bare one gets the error with an example.
pub(super) struct Spelled<T>(pub &'static str, pub PhantomData<T>);

impl<T: FromStr<Err = UnitError>> serde::de::Visitor<'_> for Spelled<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a quantity like {}", self.0)
    }
    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }
    fn visit_i64<E: serde::de::Error>(self, number: i64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }
    fn visit_u64<E: serde::de::Error>(self, number: u64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }
    fn visit_f64<E: serde::de::Error>(self, number: f64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }
}

macro_rules! deserialize_spelled {
    ($type:ty, $grammar:expr) => {
        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                from.deserialize_any(super::parse::Spelled($grammar.example, std::marker::PhantomData))
            }
        }
    };
}

macro_rules! serde_spelled {
    ($type:ty, $grammar:expr) => {
        super::parse::deserialize_spelled!($type, $grammar);

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                to.collect_str(self)
            }
        }
    };
}

pub(super) use {deserialize_spelled, serde_spelled};
