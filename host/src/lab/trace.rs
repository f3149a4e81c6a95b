use std::fmt;
use std::str::FromStr;

use bbcredit_hdl::protocol::K28_5;
use bbcredit_hdl::registers::lab::{self, TraceState, TraceTrigger as Kind};
use serde::{Serialize, Serializer};

use super::OrderedSet;
use crate::driver::{Bus, BusError, Code, DriverError, PortId};
use crate::transport::BoardBus;

/// What ends a trace: `now`, `invalid`, `link-down`, `credit-wait`, `sent:SET` or `received:SET`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TraceTrigger {
    kind: Kind,
    word: Option<OrderedSet>,
}

/// Text that is not a [`TraceTrigger`].
#[derive(Debug, thiserror::Error)]
#[error(
    "write now, invalid, link-down, credit-wait, sent:SET or received:SET, where SET is one of {}",
    OrderedSet::names()
)]
#[non_exhaustive]
pub struct TriggerError;

impl TraceTrigger {
    pub(crate) fn sent(word: u32) -> Self {
        Self { kind: Kind::Sent, word: Some(OrderedSet(word)) }
    }

    pub(crate) fn received(word: u32) -> Self {
        Self { kind: Kind::Received, word: Some(OrderedSet(word)) }
    }
}

impl FromStr for TraceTrigger {
    type Err = TriggerError;

    fn from_str(text: &str) -> Result<Self, TriggerError> {
        let text = text.trim().to_ascii_lowercase();
        let (kind, word) = match (text.as_str(), text.split_once(':')) {
            ("now", _) => (Kind::Manual, None),
            ("invalid", _) => (Kind::Invalid, None),
            ("link-down", _) => (Kind::LinkDown, None),
            ("credit-wait", _) => (Kind::CreditWait, None),
            (_, Some(("sent", name))) => (Kind::Sent, Some(name)),
            (_, Some(("received", name))) => (Kind::Received, Some(name)),
            _ => return Err(TriggerError),
        };
        Ok(Self { kind, word: word.map(|name| OrderedSet::named(name).ok_or(TriggerError)).transpose()? })
    }
}

/// What began in one direction of the line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TraceEvent {
    /// An ordered set, or a run of the same one.
    OrderedSet(OrderedSet),
    /// A run of words that broke the line code.
    Invalid,
    /// A loss of word sync.
    SyncLost,
}

impl TraceEvent {
    fn of(note: u32) -> Option<Self> {
        let set = Self::OrderedSet(OrderedSet(note & !0xFF | u32::from(K28_5)));
        let flags = [
            (lab::TRACE_SYNC_LOST, Self::SyncLost),
            (lab::TRACE_INVALID, Self::Invalid),
            (lab::TRACE_ORDERED_SET, set),
        ];
        flags.into_iter().find(|(flag, _)| note & flag != 0).map(|(_, event)| event)
    }
}

impl fmt::Display for TraceEvent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::OrderedSet(set) => set.fmt(f),
            Self::Invalid => f.pad("invalid word"),
            Self::SyncLost => f.pad("sync lost"),
        }
    }
}

impl Serialize for TraceEvent {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

/// One moment of a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TraceEntry {
    /// Words since the trigger, or since the last entry if there was no trigger. A quiet spell of
    /// more than 2^32 words looks shorter than it was.
    pub cycle: i64,
    /// What the port began to send.
    pub sent: Option<TraceEvent>,
    /// What it began to receive.
    pub received: Option<TraceEvent>,
}

/// What the trace buffer held.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Trace {
    /// The port traced.
    pub port: PortId,
    /// Whether the trigger came. Its entry has cycle 0.
    pub triggered: bool,
    /// Oldest first.
    pub entries: Vec<TraceEntry>,
}

impl Trace {
    /// The entries as a table, for a board whose word clock has this rate.
    pub fn table(&self, hertz: u32) -> String {
        let origin = if self.triggered { "the trigger" } else { "the last entry (no trigger)" };
        let heading = ["time, us", "word", "sent", "received", ""].map(String::from);
        let rows = self.entries.iter().map(|entry| {
            let name = |event: Option<TraceEvent>| event.map_or(String::new(), |event| event.to_string());
            let mark = if self.triggered && entry.cycle == 0 { "<- trigger" } else { "" };
            let micros = entry.cycle as f64 * 1e6 / f64::from(hertz);
            [format!("{micros:.3}"), entry.cycle.to_string(), name(entry.sent), name(entry.received), mark.into()]
        });
        let rows = crate::text::table(">><", (!self.entries.is_empty()).then_some(heading).into_iter().chain(rows));
        format!("Port {}: {} entries, timed from {origin}\n{rows}", self.port, self.entries.len())
    }
}

impl BoardBus {
    /// Empties the trace buffer, and records `port` until `after` entries have followed the trigger.
    ///
    /// # Errors
    /// If there is no such port, `after` is more than the buffer holds, or the board does not answer.
    pub fn arm_trace(&mut self, port: PortId, trigger: TraceTrigger, after: u16) -> Result<(), DriverError> {
        let count = self.info().port_count;
        if self.is_pair() && port == PortId::B {
            return self.end(port)?.arm_trace(PortId::A, trigger, after);
        }
        if port.index() >= count {
            return Err(DriverError::NoSuchPort { port, count });
        }
        if after >= lab::TRACE_DEPTH {
            let allowed = format!("less than {}", lab::TRACE_DEPTH);
            return Err(DriverError::OutOfRange { setting: "after", value: after.to_string(), allowed });
        }
        self.set(lab::TRACE_PORT, port.index() as u32)?;
        self.set(lab::TRACE_TRIGGER, trigger.kind.code())?;
        trigger.word.map_or(Ok(()), |word| self.set(lab::TRACE_WORD, word.0))?;
        self.set(lab::TRACE_AFTER, after.into())?;
        self.set(lab::TRACE_ARM, 0)?;
        if trigger.kind == Kind::Manual {
            self.set(lab::TRACE_FORCE, 0)?;
        }
        Ok(())
    }

    /// Reads the trace of the board that has `port`.
    ///
    /// # Errors
    /// If that does not answer.
    pub fn read_trace_at(&mut self, port: PortId) -> Result<Trace, BusError> {
        let trace = self.end(port)?.read_trace()?;
        Ok(if self.is_pair() { Trace { port, ..trace } } else { trace })
    }

    /// What the trace buffer is doing.
    ///
    /// # Errors
    /// If the board does not answer.
    pub fn trace_state(&mut self) -> Result<TraceState, BusError> {
        Ok(TraceState::from_code(self.get(lab::TRACE_STATE)?).unwrap_or(TraceState::Stopped))
    }

    /// Stops the trace buffer and reads it. One that still waited for its trigger goes on waiting.
    ///
    /// # Errors
    /// If the board does not answer.
    pub fn read_trace(&mut self) -> Result<Trace, BusError> {
        self.set(lab::TRACE_STOP, 0)?;
        let triggered = self.trace_state()? == TraceState::Done;
        let port = PortId::all().nth(self.get(lab::TRACE_PORT)? as usize).unwrap_or(PortId::A);
        let count = self.get(lab::TRACE_COUNT)?.min(lab::TRACE_DEPTH.into()) as usize;
        let origin = if triggered { self.get(lab::TRACE_TRIGGER_ENTRY)? as usize } else { count.saturating_sub(1) };
        let mut words = vec![0; count * usize::from(lab::TRACE_STRIDE)];
        self.read(lab::TRACE_BASE, &mut words)?;
        if !triggered {
            self.set(lab::TRACE_RESUME, 0)?;
        }
        Ok(Trace { port, triggered, entries: decode(&words, origin) })
    }
}

fn decode(words: &[u32], origin: usize) -> Vec<TraceEntry> {
    let (mut cycle, mut last) = (0, words.first().copied().unwrap_or(0));
    let mut entries: Vec<_> = (words.chunks_exact(lab::TRACE_STRIDE.into()))
        .map(|entry| {
            cycle += i64::from(entry[0].wrapping_sub(std::mem::replace(&mut last, entry[0])));
            TraceEntry { cycle, sent: TraceEvent::of(entry[1]), received: TraceEvent::of(entry[2]) }
        })
        .collect();
    let zero = entries.get(origin).map_or(0, |entry| entry.cycle);
    entries.iter_mut().for_each(|entry| entry.cycle -= zero);
    entries
}

#[cfg(test)]
mod tests {
    use bbcredit_hdl::protocol::{EOF_POSITIVE_FORM, EOF_T};

    use super::*;

    #[test]
    fn time_runs_on_through_a_wrap_and_either_form_of_an_eof_has_its_name() {
        let eof = (EOF_T | EOF_POSITIVE_FORM) & !0xFF | lab::TRACE_ORDERED_SET;
        let entries = decode(&[u32::MAX - 1, eof, 0, 0, 3, 0, lab::TRACE_INVALID, 0, 9, 0x0302_0101, 0, 0], 1);
        assert_eq!(
            serde_json::to_value(entries).unwrap(),
            serde_json::json!([
                {"cycle": -5, "sent": "EOFt", "received": null},
                {"cycle": 0, "sent": null, "received": "invalid word"},
                {"cycle": 6, "sent": "K28.5 01 02 03", "received": null},
            ])
        );
    }
}
