//! A link's steady rate, from a run that is long enough for it.

use std::num::NonZeroUsize;

use bbcredit_hdl::pause::ethernet::OVERHEAD_BYTES;
use bbcredit_hdl::registers::counters as c;

use super::{LinkFigures, MeasureError, PauseFigures, Point, SIMULATED_BUFFERS, Search};
use crate::driver::{PortId, PortSettings};
use crate::rtl::{Role, Rtl, Source};
use crate::scenario::{Flow, Login, PortChoice, RunError, Scenario, SimOptions, design};
use crate::units::{Percent, TimeSpan};

/// Without losses the traffic repeats with each use of the credits, so a few uses are enough.
const WINDOWS: u32 = 3;
/// Enough to take in some checkpoints, and for the first and last frame of a slow sink hardly to show.
const MIN_FRAMES: u32 = 64;
const SLOW_SINK_FRAMES: u32 = 400;
/// A run that does not repeat lasts at least this many frame times, and this many trips of a credit.
const UNEVEN_RUN: (u64, u64) = (2000, 20);
/// With BB_SC it also lasts for this many losses, and two checkpoints. Without, this many times as long as the credits should.
const LOSSES: f64 = 20.0;
const LIFETIMES: f64 = 3.0;
/// But those two give way at this many cycles of frames, which take some seconds.
const MOST_BUSY_CYCLES: f64 = 1e7;
/// Under pause a run delivers enough for its ends hardly to show, and no more than takes some seconds. Both are at line rate.
const PAUSE_RUN_BYTES: (f64, f64) = (4e5, 2e7);
/// One with losses lasts for about this many.
const PAUSE_LOSSES: f64 = 10.0;

impl Point {
    /// Whether R_RDYs are lost with no checkpoint to find them.
    fn leaks(&self) -> bool {
        self.loss_rate > 0.0 && self.link.bb_sc_n == 0 && self.pause.is_none()
    }

    /// How long a run that does not repeat must be for its figure to mean something.
    fn uneven_cycles(&self) -> u64 {
        let (link, trip, credits) = (&self.link, self.link.credit_loop(), u64::from(self.link.credits));
        let per_frame = |credits| trip.slot() / trip.window(credits).min(1.0);
        let wanted = if self.leaks() {
            LIFETIMES * (1..=credits).map(per_frame).sum::<f64>() / self.loss_rate
        } else if self.loss_rate > 0.0 {
            per_frame(credits) * (LOSSES / self.loss_rate).max(2_f64.powi(link.bb_sc_n as i32 + 1))
        } else {
            0.0
        };
        // Once every credit is gone, the rest of the time costs nothing.
        let is_affordable = self.leaks() && wanted / LIFETIMES <= MOST_BUSY_CYCLES;
        let wanted = if is_affordable { wanted } else { wanted.min(MOST_BUSY_CYCLES) };
        (wanted as u64).max(UNEVEN_RUN.0 * link.slot()).div_ceil(link.loop_cycles()).max(UNEVEN_RUN.1)
            * link.loop_cycles()
    }

    /// The buffer fills once, and is then emptied and filled several times.
    fn frames_under(&self, pause: &PauseFigures) -> u32 {
        let (buffer, drain) = (f64::from(pause.buffer_bytes), pause.drain.fraction());
        let lossy = if self.loss_rate > 0.0 { PAUSE_LOSSES * buffer / self.loss_rate } else { 0.0 };
        let fillings = if drain < 1.0 { 4.0 * buffer / (1.0 - drain) } else { 0.0 };
        let bytes = 1.5 * buffer + drain * fillings.max(lossy).clamp(PAUSE_RUN_BYTES.0, PAUSE_RUN_BYTES.1);
        (bytes / f64::from(self.link.frame_bytes.wire_bytes() + OVERHEAD_BYTES)).ceil() as u32
    }

    /// If its `duration` is so short that the first use of the credits shows: the shortest in which that hardly does.
    pub fn wants_duration(&self) -> Option<TimeSpan> {
        let steady = self.link.speed.time(UNEVEN_RUN.1 * self.link.loop_cycles());
        self.duration.filter(|&duration| duration < steady && self.pause.is_none()).map(|_| steady)
    }
}

/// Login would change no figure of a plain link, and take a third of the run. A whole port cannot be told to skip it.
fn needs_login(link: &Scenario) -> Result<bool, RunError> {
    let design = design(link.rtl.as_ref(), link.path.as_deref()).as_ref().map(Rtl::for_link).transpose()?;
    let negotiates = |(&choice, it): (&PortChoice, &PortSettings)| {
        it.data_field_size.or(it.tx_credits).is_some()
            || it.mode.is_some()
            || (choice != PortChoice::All && it.bb_sc_n.is_some())
    };
    let is_plain = link.events.is_empty() && link.link.lanes <= Some(1) && link.link.extender_buffers.is_none();
    Ok(!is_plain || link.ports.iter().any(negotiates) || design.is_some_and(|it| it.role() == Role::Port))
}

/// Runs a link on the Verilated gateware, on `threads` or as many as suit it, and gives the rate of its first sender.
/// Traffic that states no amount lasts as long as that needs.
///
/// # Errors
/// If the link is not valid or does not come up, a port breaks a rule, or a run that nothing disturbs stalls.
pub fn steady_rate(link: &Scenario, threads: Option<NonZeroUsize>) -> Result<Point, MeasureError> {
    let (mut link, (sender, receiver)) = (link.clone(), link.first_sender());
    let (mut point, flow) = (Point::of(&link), link.traffic.entry(sender).or_default().clone());
    let is_slow = |it: &PortSettings| it.drain.is_some_and(|it| it < Percent::FULL) || it.drain_hold.is_some();
    let has_slow_sink = link.ports.values().any(is_slow);
    let is_disturbed = link.traffic.values().any(|it| !it.faults.is_empty())
        || !link.events.is_empty()
        || link.link.ber.is_some_and(|rate| rate > 0.0)
        || link.ports.values().any(|it| it.drain == Some(Percent::ZERO));
    // Under a rule of the user's own, too, the traffic need not repeat with each use of the credits.
    let is_uneven = is_disturbed
        || link.traffic.len() > 1
        || flow.frame_bytes.min != flow.frame_bytes.max
        || (flow.load, flow.gap, flow.class) != Default::default()
        || link.rtl.as_ref().is_some_and(|it| !it.waive.is_empty());
    let is_open = |it: &Flow| it.frames.is_none() && it.duration.is_none() && it.replay.is_none();
    let is_free = is_open(&flow) && link.link.duration.is_none();

    let least = if has_slow_sink { SLOW_SINK_FRAMES } else { MIN_FRAMES };
    let timed = point.link.frames_in_windows(WINDOWS.max(least.div_ceil(point.link.frames_in_windows(1).max(1))));
    let last_event = link.events.iter().map(|event| event.at).max().unwrap_or_default();
    let (frames, duration) = match &point.pause {
        Some(pause) => (Some(point.frames_under(pause)), None),
        None if is_uneven => (None, Some(last_event + point.link.speed.time(point.uneven_cycles()))),
        // One more frame marks the end of the last window.
        None => (Some(timed.saturating_add(1)), None),
    };
    for flow in link.traffic.values_mut().filter(|it| is_free && is_open(it)) {
        (flow.frames, flow.duration) = (frames, duration);
    }
    if is_free && point.leaks() {
        // A time-out would hide a leak behind a link reset.
        let all = link.ports.entry(PortChoice::All).or_default();
        all.reset_on_credit_loss.get_or_insert(all.credit_loss_timeout.is_some());
        all.congestion_drop_timeout.get_or_insert(TimeSpan::ZERO);
    }
    if point.pause.is_none() && link.link.login == Login::Elp && !needs_login(&link)? {
        link.link.login = Login::None;
    }

    let outcome = link.simulate(&SimOptions { threads, ..SimOptions::default() })?;
    let stall = outcome.stall.as_ref().filter(|_| !outcome.came_up || !(is_disturbed || link.expect_stall));
    if let Some(what) = outcome.violations.first().map(ToString::to_string).or(stall.map(|it| it.message.clone())) {
        let LinkFigures { credits, distance, .. } = point.link;
        let of_credit = |what| MeasureError::Failed { credits, distance, what };
        return Err(if point.pause.is_some() { MeasureError::PauseFailed { distance, what } } else { of_credit(what) });
    }
    let (own, far) = (&outcome.ports[&sender], &outcome.ports[&receiver].snapshot);
    let mut share = own.snapshot.utilization.unwrap_or(0.0);
    if let Some((pause, buffer)) = point.pause.as_mut().zip(far.pause.as_ref()) {
        (pause.overruns, pause.peak_buffered_bytes) = (far.get(c::OVERRUNS), buffer.peak_buffered_bytes);
        (pause.pause_frames, pause.pause_frames_lost) = (buffer.pause_frames_out, own.faults_injected);
        return Ok(point.at(own.throughput.unwrap_or(share)));
    }
    if is_free && !is_uneven {
        share = f64::from(timed) / (f64::from(timed + 1) / share - 1.0);
    }
    point.credits_lost = own.faults_injected;
    point.credits_restored = own.snapshot.get(c::BB_SCR_CREDITS_RESTORED);
    (point.stalled, point.stall_to_come) = (outcome.stall.is_some(), outcome.stall.is_none() && point.leaks());
    // What a slow sink has yet to read flatters the sender.
    Ok(point.at(own.throughput.filter(|_| has_slow_sink).map_or(share, |delivered| delivered.min(share))))
}

impl LinkFigures {
    /// Searches in the simulator for the fewest credits that reach line rate, up to those that a design of the
    /// user's own supports. `starting` hears of each run first.
    ///
    /// # Errors
    /// If a figure is out of range, the link fails, or the design does not build or halts.
    pub fn fewest_credits_simulated(
        &self,
        rtl: Option<&Source>,
        threads: Option<NonZeroUsize>,
        starting: &dyn Fn(u32),
    ) -> Result<Search, MeasureError> {
        let terms = rtl.map(|it| Rtl::for_link(it)?.terms()).transpose().map_err(RunError::from)?;
        self.search(terms.map_or(u32::MAX, |it| it.max_credits.into()).min(SIMULATED_BUFFERS), |link| {
            starting(link.credits);
            steady_rate(&Scenario { rtl: rtl.cloned(), ..link.scenario() }, threads)
        })
    }

    /// The link, with port `a` sending as fast as it may.
    pub fn scenario(&self) -> Scenario {
        let mut scenario = Scenario::default();
        let link = &mut scenario.link;
        (link.speed, link.distance, link.width) = (Some(self.speed), Some(self.distance), self.width);
        let all = scenario.ports.entry(PortChoice::All).or_default();
        (all.credits, all.bb_sc_n, all.cut_through) = (Some(self.credits), Some(self.bb_sc_n), Some(self.cut_through));
        scenario.traffic.entry(PortId::A).or_default().frame_bytes = self.frame_bytes.into();
        scenario
    }
}
