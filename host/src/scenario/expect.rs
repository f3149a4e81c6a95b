//! Expected values, and how a port's report is held against them.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use serde::de::{self, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Number, Value};

use super::PortReport;
use crate::driver::PortId;

/// Every key of a port's report, with a value of its type.
static EXAMPLE: LazyLock<Map<String, Value>> = LazyLock::new(|| PortReport::example().values());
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
    pub(super) fn reference(&self) -> Option<(PortId, Key)> {
        let Self::Exactly(Value::String(text)) = self else { return None };
        let (port, key) = text.split_once('.')?;
        Some((port.parse().ok()?, Key::named(key)?))
    }

    /// Why `key` could never hold this.
    pub(super) fn misfit(&self, key: Key) -> Option<&'static str> {
        match (&EXAMPLE[key.0], self) {
            (Value::Number(_), Self::Within { .. } | Self::Exactly(Value::Number(_)))
            | (Value::Bool(_), Self::Exactly(Value::Bool(_)))
            | (Value::String(_), Self::Exactly(Value::String(_))) => None,
            (Value::Number(_), _) if self.reference().is_some() => None,
            (Value::Number(_), _) => {
                Some("a number, a range like { min = 1, max = 5 }, or a key like \"a.frames_out\"")
            }
            (Value::Bool(_), _) => Some("true or false"),
            _ => Some("a word in quotes"),
        }
    }

    pub(super) fn admits(&self, actual: &Value) -> bool {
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
}

impl Miss {
    pub(super) fn new(what: impl ToString, expected: impl ToString, actual: impl ToString) -> Self {
        Self { what: what.to_string(), expected: expected.to_string(), actual: actual.to_string() }
    }
}

impl fmt::Display for Miss {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: expected {}, got {}", self.what, self.expected, self.actual)
    }
}

/// What `port` gets wrong. `when` ends the name of each miss.
pub(super) fn misses(
    port: PortId,
    wanted: &Expectations,
    ports: &BTreeMap<PortId, PortReport>,
    when: &str,
) -> Vec<Miss> {
    let value = |port, key: Key| ports.get(&port).and_then(|report| report.values().remove(key.0));
    let miss = |(&key, expected): (&Key, &Expected)| {
        let referred = expected.reference().and_then(|(port, key)| Some((port, key, value(port, key)?)));
        let (expected, source) = match referred {
            Some((port, key, value)) => (Expected::Exactly(value), format!(" (as {port}.{})", key.0)),
            None => (expected.clone(), String::new()),
        };
        let actual = value(port, key);
        let shown = actual.as_ref().map_or("no value".into(), Value::to_string);
        let met = actual.is_some_and(|actual| expected.admits(&actual));
        (!met).then(|| Miss::new(format!("{port}.{}{when}", key.0), format!("{expected}{source}"), shown))
    };
    wanted.iter().filter_map(miss).collect()
}
