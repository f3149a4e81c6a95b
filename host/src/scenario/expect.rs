//! Expected values, and how a port's report is held against them.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use bbcredit_hdl::registers::Under;
use serde::de::{self, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Number, Value};

use super::PortReport;
use crate::driver::FlowControl;

/// Every key of a port's report, with a value of its type.
static EXAMPLE: LazyLock<Map<String, Value>> =
    LazyLock::new(|| CREDIT_KEYS.clone().into_iter().chain(PAUSE_KEYS.clone()).collect());
static PAUSE_KEYS: LazyLock<Map<String, Value>> = LazyLock::new(|| PortReport::example(FlowControl::Pause).values());
static CREDIT_KEYS: LazyLock<Map<String, Value>> = LazyLock::new(|| PortReport::example(FlowControl::Credit).values());
static KEYS: LazyLock<Vec<&str>> = LazyLock::new(|| EXAMPLE.keys().map(String::as_str).collect());

/// What one port must show.
pub type Expectations = BTreeMap<Key, Expected>;

/// The name of something in a port's report, such as `frames_out`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Key(&'static str);

impl Key {
    /// The key with this name.
    pub fn named(name: &str) -> Option<Self> {
        KEYS.iter().copied().find(|&key| key == name).map(Self)
    }

    /// Its name.
    pub fn name(self) -> &'static str {
        self.0
    }

    /// The flow control under which a port has it.
    pub(super) fn under(self) -> Under {
        match [FlowControl::Credit, FlowControl::Pause]
            .map(|flow| PortReport::example(flow).values().contains_key(self.0))
        {
            [true, false] => Under::Credit,
            [false, true] => Under::Pause,
            _ => Under::Either,
        }
    }

    pub(super) fn example(self) -> &'static Value {
        &EXAMPLE[self.0]
    }
}

impl AsRef<str> for Key {
    fn as_ref(&self) -> &str {
        self.0
    }
}

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let name = String::deserialize(from)?;
        Self::named(&name).ok_or_else(|| de::Error::unknown_field(&name, &KEYS))
    }
}

/// What a key must hold.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Expected {
    /// This number, word or truth value. For a number, text such as `"a.frames_out"` means that key's value.
    Exactly(Value),
    /// A number in this range, ends included.
    Within {
        /// The least.
        #[serde(skip_serializing_if = "Option::is_none")]
        min: Option<Number>,
        /// The most.
        #[serde(skip_serializing_if = "Option::is_none")]
        max: Option<Number>,
    },
}

impl<'de> Deserialize<'de> for Expected {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Range {
            min: Option<Number>,
            max: Option<Number>,
        }

        struct Visitor;
        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Expected;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a value, or a range like { min = 1, max = 5 }")
            }
            fn visit_bool<E>(self, value: bool) -> Result<Expected, E> {
                Ok(Expected::Exactly(value.into()))
            }
            fn visit_i64<E>(self, value: i64) -> Result<Expected, E> {
                Ok(Expected::Exactly(value.into()))
            }
            fn visit_u64<E>(self, value: u64) -> Result<Expected, E> {
                Ok(Expected::Exactly(value.into()))
            }
            fn visit_f64<E>(self, value: f64) -> Result<Expected, E> {
                Ok(Expected::Exactly(value.into()))
            }
            fn visit_str<E>(self, value: &str) -> Result<Expected, E> {
                Ok(Expected::Exactly(value.into()))
            }
            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Expected, A::Error> {
                let Range { min, max } = Range::deserialize(MapAccessDeserializer::new(map))?;
                match (&min, &max) {
                    (None, None) => Err(de::Error::custom("a range needs `min`, `max` or both")),
                    (Some(min), Some(max)) if !at_most(min, max) => Err(de::Error::custom("`min` is above `max`")),
                    _ => Ok(Expected::Within { min, max }),
                }
            }
        }
        from.deserialize_any(Visitor)
    }
}

/// Exact for whole numbers, which may pass 2^53.
fn at_most(low: &Number, high: &Number) -> bool {
    low.as_u64().zip(high.as_u64()).map_or(low.as_f64() <= high.as_f64(), |(low, high)| low <= high)
}

impl Expected {
    /// The port and key that it refers to, if it is text like `a.frames_out`.
    pub(super) fn reference(&self) -> Option<(&str, Key)> {
        let Self::Exactly(Value::String(text)) = self else { return None };
        let (port, key) = text.split_once('.')?;
        Some((port.trim(), Key::named(key)?))
    }

    /// The highest count that can meet it, unless that is another key's.
    pub(super) fn most(&self) -> Option<f64> {
        match self {
            Self::Exactly(value) => value.as_f64(),
            Self::Within { max, .. } => max.as_ref().map_or(Some(f64::INFINITY), Number::as_f64),
        }
    }

    /// Checks that `key`, whose values are like `example`, could hold this.
    pub(super) fn check_type(&self, key: &str, example: &Value) -> Result<(), String> {
        let fit = match (example, self) {
            (Value::Number(_), Self::Within { .. } | Self::Exactly(Value::Number(_)))
            | (Value::Bool(_), Self::Exactly(Value::Bool(_)))
            | (Value::String(_), Self::Exactly(Value::String(_))) => return Ok(()),
            (Value::Number(_), _) => "a number, a range like { min = 1, max = 5 }, or a key like \"a.frames_out\"",
            (Value::Bool(_), _) => "true or false",
            _ => "a word in quotes",
        };
        Err(format!("{key} cannot be {self}: write {fit}"))
    }

    fn admits(&self, actual: &Value) -> bool {
        match (self, actual) {
            (Self::Exactly(Value::Number(wanted)), Value::Number(found)) => {
                at_most(wanted, found) && at_most(found, wanted)
            }
            (Self::Exactly(wanted), _) => wanted == actual,
            (Self::Within { min, max }, Value::Number(found)) => {
                min.iter().all(|min| at_most(min, found)) && max.iter().all(|max| at_most(found, max))
            }
            (Self::Within { .. }, _) => false,
        }
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exactly(value) => value.fmt(f),
            Self::Within { min: Some(min), max: Some(max) } => write!(f, "{min} to {max}"),
            Self::Within { min: Some(min), .. } => write!(f, "{min} or more"),
            Self::Within { max: Some(max), .. } => write!(f, "{max} or less"),
            Self::Within { .. } => f.write_str("any number"),
        }
    }
}

/// An expectation that was not met.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Miss {
    /// What was looked at, such as `a.frames_out`.
    pub what: String,
    /// What it should have been.
    pub expected: String,
    /// What it was.
    pub actual: String,
    /// The figure that it turns on, if that cannot be known of the user's design.
    #[serde(skip)]
    pub(super) unknown: Option<String>,
}

impl Miss {
    pub(super) fn new(what: impl ToString, expected: impl ToString, actual: impl ToString) -> Self {
        Self { what: what.to_string(), expected: expected.to_string(), actual: actual.to_string(), unknown: None }
    }
}

impl fmt::Display for Miss {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: expected {}, got {}", self.what, self.expected, self.actual)
    }
}

/// Every key of a report, with its value.
pub(super) fn values(report: &impl Serialize) -> Map<String, Value> {
    if let Ok(Value::Object(values)) = serde_json::to_value(report) { values } else { Map::new() }
}

/// What the `values` of `name` get wrong. `when` ends the name of each miss, and `ports` gives those that it refers to.
pub(super) fn misses<'a>(
    name: &str,
    when: &str,
    wanted: &BTreeMap<impl AsRef<str>, Expected>,
    values: &Map<String, Value>,
    ports: impl Fn(&str) -> Option<&'a PortReport>,
) -> Vec<Miss> {
    let miss = |key: &str, expected: &Expected| {
        let mut figures = [(name, key)].into_iter().chain(expected.reference().map(|(port, key)| (port, key.0)));
        if let Some((port, hidden)) = figures.find(|(port, key)| ports(port).is_some_and(|it| !it.snapshot.knows(key)))
        {
            let miss = Miss::new(format!("{name}.{key}{when}"), expected, "what cannot be known");
            return Some(Miss { unknown: Some(format!("{port}.{hidden}{when}")), ..miss });
        }
        let referred =
            expected.reference().and_then(|(port, key)| Some((port, key, ports(port)?.values().remove(key.0)?)));
        let (expected, source) = match referred {
            Some((port, key, value)) => (Expected::Exactly(value), format!(" (as {port}.{})", key.0)),
            None => (expected.clone(), String::new()),
        };
        let actual = values.get(key);
        let shown = actual.map_or("no value".into(), Value::to_string);
        let met = actual.is_some_and(|actual| expected.admits(actual));
        (!met).then(|| Miss::new(format!("{name}.{key}{when}"), format!("{expected}{source}"), shown))
    };
    wanted.iter().filter_map(|(key, expected)| miss(key.as_ref(), expected)).collect()
}
