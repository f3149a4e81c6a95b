//! The middle of a run: traffic and events, each at its time.

use bbcredit_hdl::registers::node;

use super::Runner;
use crate::driver::{Fault, injector};
use crate::scenario::expect::misses;
use crate::scenario::report::END_TO_END;
use crate::scenario::{Action, Event, RunError};
use crate::units::TimeSpan;

/// A `clear` or a `snapshot` has taken effect by then.
const COUNTER_CYCLES: u64 = 300;
/// Steps in the history of a window.
const HISTORY_STEPS: u64 = 60;

enum Step<'a> {
    History,
    Event(&'a Event<Vec<usize>>),
    Start(usize),
    Stop(usize, TimeSpan),
    Open,
    Close,
}

impl Runner<'_> {
    pub(super) fn play(&mut self) -> Result<(), RunError> {
        let plan = self.plan;
        self.write_all(node::FAULT_CLEAR)?;
        // Of steps at the same moment, the first listed comes first.
        let history = plan.window.iter().flat_map(|it| (0..=HISTORY_STEPS).map(|step| it.end * step / HISTORY_STEPS));
        let mut steps: Vec<_> = history.map(|time| (time, Step::History)).collect();
        steps.extend(plan.events.iter().map(|event| (event.at, Step::Event(event))));
        for flow in &plan.flows {
            let (port, start) = (flow.source(), flow.shape.start);
            self.inject(port, &flow.shape.faults)?;
            steps.push((start, Step::Start(port)));
            steps.extend(flow.shape.duration.map(|span| (start + span, Step::Stop(port, start))));
        }
        if let Some(window) = &plan.window {
            steps.extend((window.start > TimeSpan::ZERO).then_some((window.start, Step::Open)));
            steps.push((window.end, Step::Close));
            self.command_counters(node::CLEAR)?;
        } else {
            plan.all_ports().try_for_each(|port| self.port(port).clear_counters())?;
        }
        steps.sort_by_key(|(time, _)| *time);
        let end = steps.last().map(|(time, _)| *time);

        self.origin = Some(self.now());
        self.rig.begin();
        self.record.opening = self.rig.reading();
        self.progress.phase = "sending";
        for (time, step) in steps {
            self.wait_until(time, end)?;
            match step {
                Step::History => self.record.history.push(self.rig.reading()),
                Step::Event(event) => event.port.iter().try_for_each(|&port| self.happen(event, port))?,
                Step::Start(port) => match self.replays.remove(&port) {
                    Some(frames) => self.rig.feed(port, frames),
                    None => self.port(port).start_traffic()?,
                },
                Step::Stop(port, start) => self.stop(port, start)?,
                Step::Open => {
                    self.record.opening = self.rig.reading();
                    self.write_all(node::CLEAR)?;
                }
                Step::Close => self.close()?,
            }
        }
        self.rig.catch_up(false)?;
        for (port, start) in std::mem::take(&mut self.unread_stops) {
            let share = self.port(port).last_snapshot()?.busy_share(plan.speed.cycles(start));
            self.utilization.insert(port, share);
        }
        Ok(())
    }

    /// Gives every port's counters the command at nearly the same moment, and waits for them.
    fn command_counters(&mut self, command: bbcredit_hdl::registers::Register) -> Result<(), RunError> {
        self.write_all(command)?;
        self.wait_until(self.now() + self.plan.speed.time(COUNTER_CYCLES), None)
    }

    /// Arms faults in the credit loop of `sender`'s traffic.
    fn inject(&mut self, sender: usize, faults: &[Fault]) -> Result<(), RunError> {
        let (seed, ends) = (self.plan.seed_of(sender), [sender, self.plan.peer(sender)]);
        for (side, port) in ends.into_iter().enumerate() {
            let own: Vec<_> = faults.iter().filter(|fault| injector(fault.kind, 0, 1) == side).cloned().collect();
            self.port(port).inject(&own, seed)?;
        }
        Ok(())
    }

    fn stop(&mut self, port: usize, start: TimeSpan) -> Result<(), RunError> {
        if self.rig.is_cued() {
            self.unread_stops.insert(port, start);
            self.port(port).write(node::SNAPSHOT, 0)?;
            return Ok(self.port(port).stop_traffic()?);
        }
        let counted = match self.rig.clock() {
            Some(_) => None,
            None => Some(self.port(port).snapshot()?.busy_share(self.plan.speed.cycles(start))),
        };
        self.end_offer(port, counted);
        Ok(self.port(port).stop_traffic()?)
    }

    /// Freezes the counters, reads the end-to-end registers, which no snapshot holds, and stops the traffic.
    fn close(&mut self) -> Result<(), RunError> {
        let plan = self.plan;
        self.record.closing = self.rig.reading();
        self.command_counters(node::SNAPSHOT)?;
        for port in plan.all_ports().filter(|&port| plan.ports[port].spec.end_to_end) {
            let values = END_TO_END.iter().map(|&it| Ok((it.name, self.port(port).read(it)?)));
            let values = values.collect::<Result<_, RunError>>()?;
            self.record.end_to_end.insert(port, values);
        }
        self.write_all(node::TRAFFIC_STOP)
    }

    fn happen(&mut self, event: &Event<Vec<usize>>, port: usize) -> Result<(), RunError> {
        if !event.expect.is_empty() {
            let mut ends = vec![port.min(self.plan.peer(port)), port.max(self.plan.peer(port))];
            ends.dedup();
            let is_cued = self.rig.is_cued();
            if is_cued {
                ends.iter().try_for_each(|&end| self.port(end).write(node::SNAPSHOT, 0))?;
                self.unread_stops.clear();
                self.rig.catch_up(false)?;
            }
            let reports: Vec<_> = self.reports(&ends, is_cued, true)?.into_iter().map(|(report, _)| report).collect();
            self.rig.catch_up(true)?;
            let (own, when) = (&reports[port - ends[0]], format!(" at {}", event.at));
            self.record.misses.extend(misses(self.plan.name(port), &when, &event.expect, &own.values(), &reports));
        }
        self.record.first_miss = self.record.first_miss.or(self.record.misses.first().map(|_| event.at));
        self.apply(port, &event.set)?;
        self.inject(port, &event.faults)?;
        if let Some(rate) = event.ber {
            self.rig.set_bit_error_rate(port, rate);
        }
        match event.action {
            Some(Action::LinkReset) => self.port(port).reset_link()?,
            Some(Action::ClearCounters) => self.port(port).clear_counters()?,
            Some(Action::PullCable) => {
                self.unplugged.insert(port);
                self.rig.set_plugged(port, false)?;
            }
            Some(Action::ReplaceCable) => {
                self.unplugged.remove(&port);
                self.rig.set_plugged(port, true)?;
            }
            None => {}
        }
        Ok(())
    }
}
