//! Scenarios on a board.

use bbcredit_hdl::registers::{lab, node};
use bbcredit_hdl::{Demands, Layer};

use super::Outcome;
use super::cued::CuedBoard;
use crate::driver::{Bus, DriverError, FlowControl, PortId};
use crate::scenario::judge::judge;
use crate::scenario::rig::{Registers, Rig};
use crate::scenario::{Action, Event, PortChoice, RunError, Scenario, runner};
use crate::transport::Board;
use crate::units::{Distance, Speed, TimeSpan};

/// A host on USB keeps time to some milliseconds, so it cannot be trusted with anything finer.
const FINEST_TIMING: TimeSpan = TimeSpan::from_millis(100);

/// A measured length is right to within this.
const TOLERANCE: Distance = Distance::from_metres(20);

/// Restarts the board as a link of `distance`, or of its loop's own length. Gives the fibre's length, and the
/// return delay that must stand in for the rest.
pub(crate) fn restart_as(board: &mut Board, distance: Option<Distance>) -> Result<(Distance, TimeSpan), RunError> {
    if let Some((fibre, distance)) = board.bus().fibre()?.zip(distance) {
        if distance > fibre.longest {
            let longest = fibre.longest;
            return Err(RunError::Unsupported(format!("it needs {distance}, and the board's fibre reaches {longest}")));
        }
        board.bus().restart()?;
        board.bus().set_fibre_length(distance)?;
        return Ok((distance, TimeSpan::ZERO));
    }
    let length = board.measured_distance()?;
    if let Some(distance) = distance.filter(|it| it.millimetres() + TOLERANCE.millimetres() < length.millimetres()) {
        let fibre = if board.bus().is_pair() { "the span between the boards" } else { "the board's loop" };
        let reason =
            format!("it needs {distance}, and {fibre} is {length} long; with no `distance` it would run at that");
        return Err(RunError::Unsupported(reason));
    }
    board.restart()?;
    let rest = distance.unwrap_or(length).round_trip() - length.round_trip();
    Ok((length, if rest > TOLERANCE.round_trip() { rest } else { TimeSpan::ZERO }))
}

/// Leaves no step to come and no fault armed. A run that was cut short also leaves no traffic, and its cable in.
fn disarm(board: &mut Board, was_cut_short: bool) -> Result<(), DriverError> {
    for end in board.bus().ends().filter(|_| was_cut_short) {
        [lab::CUE_CLEAR, lab::FIBRE_CUT].into_iter().try_for_each(|register| board.bus().end(end)?.set(register, 0))?;
    }
    board.port_ids().filter(|_| was_cut_short).try_for_each(|id| board.port(id)?.stop_traffic())?;
    board.port_ids().try_for_each(|id| board.port(id)?.clear_faults())
}

impl Scenario {
    /// Restarts the board, or both, and runs the scenario on it. The board keeps the scenario's settings, but no fault.
    ///
    /// # Errors
    /// [`RunError::Unsupported`], with the reason, for what this board cannot do or measure. Otherwise
    /// if the scenario is not valid or the board fails.
    pub fn run_on(&self, board: &mut Board) -> Result<Outcome, RunError> {
        self.validate()?;
        let mut demands = Demands::default();
        demands.speed = self.link.speed.map(|_| self.link.speed().into());
        for port in self.plan(self.link.speed())?.ports {
            port.spec.check(Layer::Lab, demands).map_err(|refusal| RunError::Unsupported(refusal.to_string()))?;
        }
        let (info, has_cues) = (board.bus().info(), board.bus().get(lab::CUE_DEPTH)? > 0);
        let speed =
            info.speed.ok_or_else(|| RunError::Unsupported("the board's clock is no Fibre Channel speed".into()))?;
        let (can_pull, ports) = (has_cues || !info.has_serdes(), board.port_ids().len());
        let cabled = if self.link.loopback { ports } else { 2 };
        if let Some(reason) = self.needs_simulator(has_cues).or_else(|| self.needs_other_board(speed, cabled, can_pull))
        {
            return Err(RunError::Unsupported(reason));
        }
        if board.bus().is_pair() && board.bus().end(PortId::B).map_err(DriverError::from)?.get(lab::FACES_OUT)? == 0 {
            return Err(RunError::Unsupported(
                "the second board's gateware is too old to keep time with the first".into(),
            ));
        }
        let mut notes =
            vec![format!("It ran on the {}, where no monitor watches the wire.", board.bus().description())];
        let mut scenario = self.clone();
        if ports < cabled {
            let needs_two =
                |why| RunError::Unsupported(format!("it needs two boards, since {why}; give --device twice"));
            let sender;
            (scenario, sender) = self.as_loop().map_err(needs_two)?;
            notes.push(format!("The looped port a sent as port {sender}, and received as its far end."));
        }

        let wanted = if info.has_serdes() { self.link.distance } else { Some(self.link.distance()) };
        let (length, delay) = restart_as(board, wanted)?;
        scenario.link.distance = Some(length);
        if delay > TimeSpan::ZERO {
            scenario.delay_returns(delay);
            notes.push(format!(
                "The fibre is {length} long, and a delay of {delay} on the R_RDYs stood in for the rest."
            ));
        }
        // The link may have logged in with its defaults meanwhile.
        board.port_ids().try_for_each(|id| board.port(id)?.write(node::ONLINE, 0))?;
        board.port_ids().try_for_each(|id| board.port(id)?.clear_counters())?;
        let mut rig = CuedBoard { bus: board.bus(), speed, has_cues, list: None };
        let result = scenario.run_with(&mut rig, speed);
        let disarmed = disarm(board, result.is_err());
        let mut outcome = result?;
        disarmed?;
        outcome.notes.extend(notes);
        Ok(Outcome { distance: wanted.unwrap_or(length), ..outcome })
    }

    fn delay_returns(&mut self, delay: TimeSpan) {
        for id in self.port_ids() {
            let mut settings = self.stated_settings(id);
            settings.return_delay = Some(settings.return_delay.unwrap_or_default() + delay);
            self.ports.insert(PortChoice::One(id), settings);
        }
        let changed = self.events.iter_mut().filter_map(|event| event.set.return_delay.as_mut());
        changed.for_each(|changed| *changed = *changed + delay);
        // The frames' half of the way is now added to the R_RDYs', so a receiver's settings are that much early.
        for event in &mut self.events {
            let only_receives = matches!(event.port, PortChoice::One(id) if !self.traffic.contains_key(&id));
            if only_receives && event.action.is_none() && event.faults.is_empty() && event.expect.is_empty() {
                event.at = event.at - delay / 2;
            }
        }
    }

    /// Runs the scenario on ports behind a bus of your own, which are cabled as it says and fresh from reset.
    ///
    /// # Errors
    /// As [`run_on`](Self::run_on).
    pub fn run_on_bus(&self, bus: &mut dyn Bus) -> Result<Outcome, RunError> {
        self.validate()?;
        self.needs_simulator(false).map_or(Ok(()), |reason| Err(RunError::Unsupported(reason)))?;
        self.run_with(&mut Registers(bus), self.link.speed())
    }

    fn run_with(&self, rig: &mut dyn Rig, speed: Speed) -> Result<Outcome, RunError> {
        let plan = self.plan(speed)?;
        match runner::run(&plan, rig, &|_| {}) {
            Err(RunError::Driver(error @ (DriverError::TooManyCredits { .. } | DriverError::TooManyFaults { .. }))) => {
                Err(RunError::Unsupported(error.to_string()))
            }
            result => Ok(self.view(judge("", &plan, &mut result?), Vec::new())),
        }
    }

    /// Why no board can run it. With cues, only a step that the host reads after must leave it time.
    fn needs_simulator(&self, has_cues: bool) -> Option<String> {
        if self.link.flow == FlowControl::Pause {
            return Some("it is an FCoE link, and a board has only the credit port".into());
        }
        if self.link.extender_buffers > Some(0) || self.traffic.values().any(|flow| flow.class == Some(2)) {
            return Some("it needs extenders or end-to-end credit, which only the simulator has".into());
        }
        if self.model().expect.needs_audit() || self.link.duration.is_some() {
            return Some(
                "it sets `link.duration` or expects `credits_lost`, which only the simulator can follow".into(),
            );
        }
        if self.rtl.is_some() {
            return Some("it names RTL, and a board runs only what its bitstream holds".into());
        }
        let flows = self.traffic.values().flat_map(|flow| [flow.start, flow.start + flow.span().unwrap_or_default()]);
        let mut times: Vec<_> = flows.chain(self.events.iter().map(|event| event.at)).chain([TimeSpan::ZERO]).collect();
        times.sort();
        times.dedup();
        let reads = || self.events.iter().filter(|event| !event.expect.is_empty()).map(|event| event.at);
        let acts =
            |event: &&Event| event.action.is_some() || !event.faults.is_empty() || event.set != Default::default();
        let reads_then_acts = self.events.iter().filter(acts).any(|event| reads().any(|at| at == event.at));
        let host_times = |step| !has_cues || reads_then_acts || reads().any(|at| at == step);
        let is_fine = times.windows(2).any(|pair| pair[1] - pair[0] < FINEST_TIMING && host_times(pair[0]));

        // A later snapshot would replace the one taken when the traffic stops.
        let stop = |port| self.traffic.get(port).and_then(|flow| Some(flow.start + flow.span()?));
        let is_timed = |port| stop(port).is_some_and(|stop| !has_cues || reads().all(|at| at < stop));
        let at_end =
            self.expect.iter().flat_map(|(port, wanted)| wanted.keys().map(move |key| (key.name(), is_timed(port))));
        let on_the_way = self.events.iter().flat_map(|event| event.expect.keys().map(|key| (key.name(), false)));
        let unmeasured = at_end.chain(on_the_way).find(|&(key, is_timed)| match key {
            "utilization" | "limited_by" => !is_timed,
            // These go on rising until the host reads them.
            "txwait_ticks" | "longest_zero_credit_ticks" | "link_failures" => self.expect_stall,
            _ => ["elapsed_ticks", "elapsed_cycles", "seconds_since_clear"].contains(&key),
        });

        Some(if self.digest.is_some() {
            "it pins a digest of the wire, which only the simulator sees".into()
        } else if self.link.scrambling.is_some() {
            "it sets `scrambling`, which on a board is part of the bitstream".into()
        } else if self.plan(self.link.speed()).is_ok_and(|plan| plan.is_coded(0)) {
            "a board cannot make bit errors or a clock offset".into()
        } else if self.traffic.values().any(|flow| flow.replay.is_some()) {
            "a board has no user stream to replay a capture through".into()
        } else if is_fine && has_cues {
            format!("a step follows an `expect` by less than {FINEST_TIMING}, and a host cannot read a board so fast")
        } else if is_fine {
            format!("it times steps less than {FINEST_TIMING} apart, which a host cannot do on a board")
        } else {
            format!("it expects {}, which depends on timing that only the simulator has", unmeasured?.0)
        })
    }

    /// Why this board cannot.
    fn needs_other_board(&self, speed: Speed, ports: usize, can_pull: bool) -> Option<String> {
        let wanted = self.link.speed.unwrap_or(speed);
        let pulls = self.events.iter().any(|event| event.action == Some(Action::PullCable));
        Some(if wanted != speed {
            format!("it needs {wanted}, and the board runs at {speed}")
        } else if self.ports.values().any(|settings| settings.buffers.is_some()) {
            "it sets `buffers`, which on a board are part of the bitstream".into()
        } else if self.link.loopback && ports > 1 {
            "it needs a loopback, and the board's ports are joined to each other".into()
        } else {
            (pulls && !can_pull).then_some("the board cannot pull its own cable")?.into()
        })
    }
}
