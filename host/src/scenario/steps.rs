//! What happens in a run and when, counted from the start of traffic.

use super::plan::Plan;
use super::{Action, Event};
use crate::units::TimeSpan;

/// Clocks in which a `clear` takes effect.
pub(super) const CLEAR_CLOCKS: u64 = 160;
/// Those in which a port's counters are frozen and its status is read.
const FREEZE_CLOCKS: u64 = 400;

pub(super) enum Step<'a> {
    Start(usize),
    /// With the time for which it has sent.
    Stop(usize, TimeSpan),
    Change(&'a Event<Vec<usize>>),
    Clear(Vec<usize>),
    /// Holds the ports to what an event expects.
    Check(&'a Event<Vec<usize>>),
    /// Keeps what these ports have counted, which is about to be cleared.
    Keep(Vec<usize>),
    /// Reads the counters for the report.
    Close,
}

impl Step<'_> {
    /// Whether it shows on the wire.
    pub fn acts(&self) -> bool {
        matches!(self, Self::Start(_) | Self::Stop(..) | Self::Change(_))
    }
}

impl Plan {
    /// In order. A step that acts keeps its stated time, and one that only clears or reads comes early enough for that.
    pub fn steps(&self) -> Vec<(TimeSpan, Step<'_>)> {
        let (clearing, freezing, mut steps) = (self.clocks(CLEAR_CLOCKS), self.clocks(FREEZE_CLOCKS), Vec::new());
        let clear = |at, ports: Vec<usize>| [(at, Step::Keep(ports.clone())), (at, Step::Clear(ports))];
        for event in &self.events {
            steps.extend((!event.expect.is_empty()).then_some((event.at, Step::Check(event))));
            steps.extend(event.acts().then_some((event.at, Step::Change(event))));
            if event.action == Some(Action::ClearCounters) {
                steps.extend(clear(event.at, event.port.clone()));
            }
        }
        for flow in &self.flows {
            let (port, start) = (flow.source(), flow.shape.start);
            let cut = self.window.as_ref().map(|window| window.end + freezing - start);
            steps.push((start, Step::Start(port)));
            steps.extend(flow.shape.duration.into_iter().chain(cut).min().map(|it| (start + it, Step::Stop(port, it))));
        }
        if let Some(window) = &self.window {
            if window.start > TimeSpan::ZERO {
                steps.extend(clear(window.start, self.all_ports().collect()));
            }
            steps.push((window.end, Step::Close));
        }
        // Of steps at the same moment, the first listed comes first.
        steps.sort_by_key(|(time, _)| *time);
        let is_write = |step: &Step| step.acts() || matches!(step, Step::Clear(_));
        for at in (0..steps.len()).rev() {
            if !steps[at].1.acts() {
                let takes = if is_write(&steps[at].1) { clearing } else { freezing };
                let latest = steps[at + 1..].iter().find(|it| is_write(&it.1)).map(|it| it.0 - takes);
                let earliest = steps[..at].iter().rfind(|it| it.1.acts()).map(|it| it.0).unwrap_or_default();
                steps[at].0 = latest.map_or(steps[at].0, |latest| steps[at].0.min(latest).max(earliest));
            }
        }
        steps.sort_by_key(|(time, _)| *time);
        steps
    }

    /// When to stop waiting for frames that still move. Without it the run ends only when they have arrived or are stuck.
    pub fn deadline(&self) -> Option<TimeSpan> {
        self.window.as_ref().map(|window| window.end + self.patience)
    }
}
