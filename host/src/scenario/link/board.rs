//! Scenarios on a board.

use bbcredit_hdl::registers::{board, lab};

use super::Outcome;
use crate::driver::{Bus, DriverError, PortId};
use crate::scenario::rig::{Registers, Rig};
use crate::scenario::{Action, PortChoice, RunError, Scenario, runner};
use crate::transport::{Board, BoardBus};
use crate::units::{Distance, Speed, TimeSpan};

/// A host on USB keeps time to some milliseconds, so it cannot be trusted with anything finer.
const FINEST_TIMING: TimeSpan = TimeSpan::from_millis(100);

impl Rig for BoardBus {
    fn set_plugged(&mut self, _: usize, plugged: bool) -> Result<(), RunError> {
        Ok(self.set(lab::FIBRE_CUT, (!plugged).into())?)
    }
}

impl Scenario {
    /// Restarts the board and runs the scenario on it. The board keeps the scenario's settings.
    ///
    /// # Errors
    /// [`RunError::Unsupported`], with the reason, for what this board cannot do or measure. Otherwise
    /// if the scenario is not valid or the board fails.
    pub fn run_on(&self, board: &mut Board) -> Result<Outcome, RunError> {
        self.validate()?;
        let (info, longest_fibre) = (board.bus().info(), board.bus().fibre()?.map(|fibre| fibre.longest));
        let speed =
            info.speed.ok_or_else(|| RunError::Unsupported("the board's clock is no Fibre Channel speed".into()))?;
        if let Some(reason) =
            self.needs_simulator().or_else(|| self.needs_other_board(speed, info.port_count, longest_fibre))
        {
            return Err(RunError::Unsupported(reason));
        }

        board.bus().set(board::RESTART, 0)?;
        board.bus().wait(TimeSpan::from_micros(10))?;
        let (mut scenario, distance) = (self.clone(), self.link.distance());
        if longest_fibre.is_some() {
            board.bus().set_fibre_length(distance)?;
        } else {
            // A real loopback is as short as a patch cable, so the credit is delayed instead.
            let mut settings = self.stated_settings(PortId::A);
            settings.return_delay = Some(settings.return_delay.unwrap_or_default() + distance.round_trip());
            scenario.ports.insert(PortChoice::One(PortId::A), settings);
            scenario.link.distance = Some(Distance::ZERO);
        }
        let mut outcome = scenario.run_with(board.bus(), speed)?;
        outcome.notes.push(format!("It ran on the {info}, where no monitor watches the wire."));
        Ok(Outcome { distance, ..outcome })
    }

    /// Runs the scenario on ports behind a bus of your own, which are cabled as it says and fresh from reset.
    ///
    /// # Errors
    /// As [`run_on`](Self::run_on).
    pub fn run_on_bus(&self, bus: &mut dyn Bus) -> Result<Outcome, RunError> {
        self.validate()?;
        self.needs_simulator().map_or(Ok(()), |reason| Err(RunError::Unsupported(reason)))?;
        self.run_with(&mut Registers(bus), self.link.speed())
    }

    fn run_with(&self, rig: &mut dyn Rig, speed: Speed) -> Result<Outcome, RunError> {
        let plan = self.plan(speed);
        match runner::run(&plan, rig, &|_| {}) {
            Err(RunError::Driver(error @ (DriverError::TooManyCredits { .. } | DriverError::TooManyFaults { .. }))) => {
                Err(RunError::Unsupported(error.to_string()))
            }
            result => Ok(self.judge(&plan, result?)),
        }
    }

    /// Why no board can run it.
    fn needs_simulator(&self) -> Option<String> {
        let flows = self.traffic.values().flat_map(|flow| [flow.start, flow.start + flow.span().unwrap_or_default()]);
        let mut times: Vec<_> = flows.chain(self.events.iter().map(|event| event.at)).chain([TimeSpan::ZERO]).collect();
        times.sort();
        times.dedup();
        let is_fine = times.windows(2).any(|pair| pair[1] - pair[0] < FINEST_TIMING);

        let is_timed = |port| self.traffic.get(port).is_some_and(|flow| flow.span().is_some());
        let at_end =
            self.expect.iter().flat_map(|(port, wanted)| wanted.keys().map(move |key| (key.name(), is_timed(port))));
        let on_the_way = self.events.iter().flat_map(|event| event.expect.keys().map(|key| (key.name(), false)));
        let unmeasured = at_end.chain(on_the_way).find(|&(key, is_timed)| match key {
            "utilization" | "limited_by" => !is_timed,
            "txwait_ticks" | "longest_zero_credit_ticks" => self.expect_stall,
            _ => ["elapsed_ticks", "elapsed_cycles", "seconds_since_clear"].contains(&key),
        });

        Some(if self.digest.is_some() {
            "it pins a digest of the wire, which only the simulator sees".into()
        } else if self.plan(self.link.speed()).is_coded(0) {
            "a board cannot make bit errors or a clock offset".into()
        } else if self.traffic.values().any(|flow| flow.replay.is_some()) {
            "a board has no user stream to replay a capture through".into()
        } else if is_fine {
            format!("it times steps less than {FINEST_TIMING} apart, which a host cannot do on a board")
        } else {
            format!("it expects {}, which depends on timing that only the simulator has", unmeasured?.0)
        })
    }

    /// Why this board cannot.
    fn needs_other_board(&self, speed: Speed, ports: usize, longest_fibre: Option<Distance>) -> Option<String> {
        let (wanted, distance) = (self.link.speed.unwrap_or(speed), self.link.distance());
        let pulls = self.events.iter().any(|event| event.action == Some(Action::PullCable));
        Some(if wanted != speed {
            format!("it needs {wanted}, and the board runs at {speed}")
        } else if self.link.loopback && ports > 1 {
            "it needs a loopback, and the board's ports are joined to each other".into()
        } else if !self.link.loopback && ports < 2 {
            "it needs two ports, and the board has one".into()
        } else if longest_fibre.is_none() && pulls {
            "the board cannot pull its own cable".into()
        } else {
            let longest = longest_fibre.filter(|&longest| distance > longest)?;
            format!("it needs {distance}, and the board's fibre reaches {longest}")
        })
    }
}
