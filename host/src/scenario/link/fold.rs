//! A link with one sender, as a loop. A looped port sends as the one end does, and receives as the other.

use serde_json::{Map, Value, json};

use crate::driver::{PortId, PortSettings};
use crate::scenario::{Action, Event, Expectations, Expected, Flow, Key, Login, PortChoice, Scenario};

/// How the settings and figures start that belong to a port as a sender, and as a receiver.
const SIDES: [&[&str]; 2] = [
    &[
        "tx_",
        "txwait",
        "return_delay",
        "credit_loss",
        "reset_on_credit_loss",
        "congestion_drop",
        "no_credit_drop",
        "frames_out",
        "bytes_out",
        "aborted_out",
        "bb_scr_",
        "timeout_discards",
        "traffic_",
        "longest_zero",
        "utilization",
        "limited_by",
        "credits_needed",
        "faults_injected",
    ],
    &[
        "rx_",
        "credits",
        "drain",
        "cut_through",
        "reset_on_overrun",
        "frames_in",
        "bytes_in",
        "aborted_in",
        "bb_scs_",
        "overruns",
        "frames_delivered",
        "crc_errors",
        "too_",
        "unterminated",
        "sink_",
        "buffers_used",
    ],
];
/// Figures of the link as a whole.
const SHARED: [&str; 7] =
    ["link_up", "link_state", "link_resets", "link_failures", "login_status", "bb_sc_n", "credit_excess"];

/// 0 for the sender's, and 1 for the receiver's.
fn side_of(key: &str) -> Option<usize> {
    SIDES.iter().position(|starts| starts.iter().any(|start| key.starts_with(start)))
}

fn keys(settings: &PortSettings) -> Map<String, Value> {
    let mut keys = json!(settings).as_object().cloned().unwrap_or_default();
    keys.retain(|_, value| !value.is_null());
    keys
}

/// The sender's and the receiver's as those of one port.
fn merged(ends: [&PortSettings; 2]) -> Result<PortSettings, String> {
    let (ends, mut merged) = (ends.map(keys), Map::new());
    for key in ends.iter().flat_map(Map::keys) {
        if side_of(key).is_none() && ends[0].get(key) != ends[1].get(key) {
            return Err(format!("its ends differ in `{key}`"));
        }
        merged.extend(ends[side_of(key).unwrap_or(0)].get(key).map(|value| (key.clone(), value.clone())));
    }
    serde_json::from_value(merged.into()).map_err(|error| error.to_string())
}

/// Whether a looped port's `key` is that of `port`, one of the sender and the receiver in `ends`, or of both.
fn stands_for(key: Key, port: PortChoice, ends: [PortId; 2]) -> bool {
    side_of(key.name()).map_or(SHARED.contains(&key.name()), |side| port == PortChoice::One(ends[side]))
}

/// Adds what is expected of `port`.
fn expect(all: &mut Expectations, more: &Expectations, port: PortChoice, ends: [PortId; 2]) -> Result<(), String> {
    let refusal = |key: Key| format!("a loop cannot tell one end's `{}` from the other's", key.name());
    for (&key, value) in more {
        let value = match value.reference() {
            Some((name, other)) if name.parse().is_ok_and(|id| stands_for(other, PortChoice::One(id), ends)) => {
                Expected::Exactly(format!("a.{}", other.name()).into())
            }
            Some((_, other)) => return Err(refusal(other)),
            None => value.clone(),
        };
        if !stands_for(key, port, ends) || all.insert(key, value.clone()).is_some_and(|other| other != value) {
            return Err(refusal(key));
        }
    }
    Ok(())
}

fn fold_event(event: &Event, ends: [PortId; 2]) -> Result<Event, String> {
    let is_end = ends.map(|end| [PortChoice::All, PortChoice::One(end)].contains(&event.port));
    let is_out_of_place = |key: &String| side_of(key).map_or(is_end != [true; 2], |side| !is_end[side]);
    if keys(&event.set).keys().any(is_out_of_place)
        || (!event.faults.is_empty() && !is_end[0])
        || (event.action == Some(Action::ClearCounters) && is_end != [true; 2])
    {
        return Err(format!("its event at {} is for one end, and would reach both", event.at));
    }
    let mut folded = Event { port: PortChoice::One(PortId::A), expect: Expectations::new(), ..event.clone() };
    expect(&mut folded.expect, &event.expect, event.port, ends)?;
    Ok(folded)
}

impl Scenario {
    /// The same test for a looped port, and the sender that it stands for. Otherwise why there is none.
    pub(super) fn as_loop(&self) -> Result<(Self, PortId), String> {
        let [(&sender, flow)] = self.traffic.iter().collect::<Vec<_>>()[..] else {
            return Err("it does not have exactly one sender".into());
        };
        if self.link.login == Login::Flogi {
            return Err("its ends have different roles".into());
        }
        let ends = if sender == PortId::A { [PortId::A, PortId::B] } else { [PortId::B, PortId::A] };
        let settings = merged(ends.map(|end| self.stated_settings(end)).each_ref())?;
        let mut expected = Expectations::new();
        for (&port, more) in &self.expect {
            expect(&mut expected, more, PortChoice::One(port), ends)?;
        }
        let mut folded = self.clone();
        folded.link.loopback = true;
        folded.ports = [(PortChoice::All, settings)].into();
        folded.traffic = [(PortId::A, Flow { to: None, ..flow.clone() })].into();
        folded.events = self.events.iter().map(|event| fold_event(event, ends)).collect::<Result<_, _>>()?;
        folded.expect = [(PortId::A, expected)].into();
        Ok((folded, sender))
    }
}
