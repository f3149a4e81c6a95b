//! The middle of a run: each step at its time.

use bbcredit_hdl::registers::node;

use super::{READING_CLOCKS, Runner};
use crate::driver::{Fault, Trigger, injector};
use crate::scenario::expect::misses;
use crate::scenario::steps::{CLEAR_CLOCKS, Step};
use crate::scenario::{Action, Event, PortReport, RunError};
use crate::units::TimeSpan;

/// Traffic starts this many clocks after the last word of the last login can have arrived,
const ARMING_CLOCKS: u64 = 512;
/// and this many more for each occurrence of a fault that a flow lists.
const LISTING_CLOCKS: u64 = 8;

impl Runner<'_> {
    pub(super) fn play(&mut self) -> Result<(), RunError> {
        let (plan, mut steps) = (self.plan, self.plan.steps());
        let listed = |fault: &Fault| if let Trigger::At(numbers) = &fault.trigger { numbers.len() as u64 } else { 0 };
        let listed: u64 = plan.flows.iter().flat_map(|flow| &flow.shape.faults).map(listed).sum();
        let arming = self.now() + plan.longest_round_trip() / 2;
        let origin = plan.speed.time(plan.speed.cycles(arming + plan.clocks(ARMING_CLOCKS + LISTING_CLOCKS * listed)));
        let end = steps.last().map(|(time, _)| *time).unwrap_or_default();
        self.wait_until(arming, None)?;
        self.write_all(node::FAULT_CLEAR, 0)?;
        plan.flows.iter().try_for_each(|flow| self.inject(flow.source(), &flow.shape.faults))?;

        // A rig that keeps time itself takes the steps that act first, so that no other comes in their way.
        for is_cued in [Step::acts, |step: &Step| matches!(step, Step::Clear(_))] {
            let mut left = Vec::new();
            for (time, step) in steps {
                if is_cued(&step) && self.rig.act_at(Some(origin + time)) {
                    self.take(&step, time)?;
                } else {
                    left.push((time, step));
                }
            }
            steps = left;
        }
        self.rig.act_at(None);
        self.wait_until(origin - plan.clocks(CLEAR_CLOCKS), None)?;
        self.write_all(node::CLEAR, 0)?;
        self.wait_until(origin, None)?;

        self.origin = self.now();
        self.rig.begin();
        self.progress.phase = "sending";
        for (time, step) in steps {
            self.wait_until(time, Some(end))?;
            self.take(&step, time)?;
        }
        self.wait_until(end + plan.clocks(READING_CLOCKS), Some(end))?;
        self.rig.catch_up(false)?;
        for port in std::mem::take(&mut self.offers.unread_stops) {
            self.read_stop(port)?;
        }
        Ok(())
    }

    fn take(&mut self, step: &Step, time: TimeSpan) -> Result<(), RunError> {
        let plan = self.plan;
        match *step {
            Step::Start(port) => match self.offers.replays.remove(&port) {
                Some(frames) => self.rig.feed(port, frames),
                None => self.port(port).start_traffic()?,
            },
            Step::Stop(port, span) => self.stop(port, span)?,
            Step::Change(event) => event.port.iter().try_for_each(|&port| self.change(event, port))?,
            Step::Clear(ref ports) => ports.iter().try_for_each(|&port| self.port(port).write(node::CLEAR, 0))?,
            // A host cannot read a board in time.
            Step::Keep(_) if self.rig.clock().is_none() => {}
            Step::Keep(ref ports) => {
                let reports = self.read_at(time)?;
                ports.iter().for_each(|&port| self.record.spans[port].push(reports[port].snapshot.clone()));
            }
            Step::Check(event) => {
                let (mut reports, when) = (self.read_at(time)?, format!(" at {}", event.at));
                reports.iter_mut().enumerate().for_each(|(port, report)| self.rig.amend(port, &mut report.snapshot));
                for &port in &event.port {
                    let (values, other) = (reports[port].values(), |name: &str| reports.get(plan.port(name).ok()?));
                    self.record.misses.extend(misses(plan.name(port), &when, &event.expect, &values, other));
                }
                self.record.first_miss = self.record.first_miss.or(self.record.misses.first().map(|_| event.at));
            }
            Step::Close => self.closed = Some(self.read_at(time)?),
        }
        Ok(())
    }

    /// Steps of the same time share one reading.
    fn read_at(&mut self, time: TimeSpan) -> Result<Vec<PortReport>, RunError> {
        if let Some((_, reports)) = self.latest.as_ref().filter(|it| it.0 == time) {
            return Ok(reports.clone());
        }
        if self.rig.is_cued() {
            self.write_all(node::SNAPSHOT, 0)?;
            self.offers.unread_stops.clear();
            self.rig.catch_up(false)?;
        } else {
            self.freeze_counters()?;
        }
        let reports = self.reports(true)?;
        self.rig.catch_up(true)?;
        self.latest = Some((time, reports.clone()));
        Ok(reports)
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

    fn stop(&mut self, port: usize, span: TimeSpan) -> Result<(), RunError> {
        self.record.offered.insert(port, span);
        if self.rig.is_cued() {
            self.offers.unread_stops.insert(port);
            self.port(port).write(node::SNAPSHOT, 0)?;
        } else if !self.rig.end_offer(port) {
            self.port(port).counter_command(node::SNAPSHOT)?;
            self.read_stop(port)?;
        }
        Ok(self.port(port).stop_traffic()?)
    }

    /// Takes a port's utilization from the counters that were frozen as its traffic stopped.
    fn read_stop(&mut self, port: usize) -> Result<(), RunError> {
        let start = self.plan.flow_from(port).map(|flow| flow.shape.start).unwrap_or_default();
        let share = self.port(port).last_snapshot()?.busy_share(self.plan.speed.cycles(start));
        self.offers.utilization.insert(port, share);
        Ok(())
    }

    fn change(&mut self, event: &Event<Vec<usize>>, port: usize) -> Result<(), RunError> {
        self.apply(port, &event.set, event.at)?;
        self.inject(port, &event.faults)?;
        if let Some(rate) = event.ber {
            self.rig.set_bit_error_rate(port, rate);
        }
        match event.action {
            Some(Action::LinkReset) => self.port(port).reset_link()?,
            Some(Action::PullCable) => {
                self.unplugged.insert(port);
                self.rig.set_plugged(port, false)?;
            }
            Some(Action::ReplaceCable) => {
                self.unplugged.remove(&port);
                self.rig.set_plugged(port, true)?;
            }
            Some(Action::ClearCounters) | None => {}
        }
        Ok(())
    }
}
