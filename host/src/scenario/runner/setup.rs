//! The start of a run: settings, traffic, and bringing the link up.

use bbcredit_hdl::registers::{Register, node};

use super::Runner;
use crate::capture::Capture;
use crate::driver::{Code, LoginMode, PortSettings, WorldWideName};
use crate::scenario::report::roughly;
use crate::scenario::{RunError, Stall};
use crate::units::TimeSpan;

impl Runner<'_> {
    fn defaults(&self, port: usize) -> PortSettings {
        let (plan, own) = (self.plan, &self.plan.ports[port]);
        if plan.is_pause() {
            return PortSettings::default();
        }
        let name = |prefix: u64| Some(WorldWideName(prefix << 56 | own.serial));
        let ticks = |span: TimeSpan, register: Register| {
            let ticks = span.picos().div_ceil(TimeSpan::TXWAIT_TICK.picos()).min(register.default.into());
            (!plan.true_timers).then_some(TimeSpan::TXWAIT_TICK * ticks as u64)
        };
        let credits = |port: usize| {
            let own = &plan.ports[port];
            own.settings.credits.unwrap_or(node::RX_CREDITS.default.min(own.spec.buffers.get().into()))
        };
        PortSettings {
            mode: Some(own.mode),
            credits: Some(credits(port)),
            // The peer's own check names the cause if its credits are out of range.
            tx_credits: Some(credits(own.peer).clamp(1, node::TX_CREDITS.max())),
            port_name: name(0x30),
            node_name: name(0x31),
            ols_time: ticks(plan.cable(port).distance.round_trip() + TimeSpan::from_micros(10), node::OLS_TIME),
            login_timeout: ticks(plan.round_trip(port) * 10 + TimeSpan::from_micros(500), node::LOGIN_TIMEOUT),
            ..PortSettings::default()
        }
    }

    /// Sets the ports up while they are offline, so that none logs in with half its settings.
    pub(super) fn configure(&mut self) -> Result<(), RunError> {
        let plan = self.plan;
        for port in plan.all_ports() {
            let mut handle = self.port(port);
            handle.write(node::ONLINE, 0)?;
            // Released now, the banks are there for whichever port needs them.
            if handle.info().capabilities & node::HAS_POOL != 0 {
                handle.write(node::RX_CREDITS, 1)?;
            }
        }
        for (port, planned) in plan.ports.iter().enumerate() {
            let mut handle = self.port(port);
            handle.set_clock(plan.speed.word_rate_hz())?;
            plan.events_on(port).try_for_each(|event| handle.check(&event.set))?;
            if planned.on_switch {
                handle.write(node::TX_FROM_USER, 1)?;
                handle.write(node::RX_TO_USER, 1)?;
            }
            self.apply(port, &PortSettings { online: None, ..planned.settings.or(&self.defaults(port)) })?;
        }
        if let PortSettings { ols_time: Some(ols), login_timeout: Some(login), .. } = *self.settings(0)
            && !plan.true_timers
            && plan.window.is_none()
        {
            let note = format!("Bring-up timers are shortened: OLS to {ols}, and the login time-out to {login}.");
            self.record.notes.push(note);
        }
        Ok(())
    }

    /// Finds every mistake in the traffic before the links are brought up.
    pub(super) fn prepare_traffic(&mut self) -> Result<(), RunError> {
        let plan = self.plan;
        for flow in &plan.flows {
            let port = flow.source();
            if let Some(path) = &flow.shape.replay {
                let (mut capture, receiver) = (Capture::read(path)?, plan.peer(port));
                if let Some(mode) = self.settings(receiver).mode.filter(|&mode| mode != LoginMode::Off) {
                    capture.leave_out_logins(mode == LoginMode::EPort);
                }
                self.port(port).write(node::TX_FROM_USER, 1)?;
                // The capture holds the replies to its requests.
                self.port(receiver).write(node::ANSWER_REQUESTS, 0)?;
                self.record.notes.extend(capture.notes(plan.name(port)));
                self.quotas.insert(port, capture.frames.len() as u64);
                self.replays.insert(port, capture.frames);
            } else {
                self.port(port).prepare_traffic(&plan.traffic(flow))?;
                flow.registers.iter().try_for_each(|&(register, value)| self.port(port).write(register, value))?;
                self.quotas.extend(flow.shape.frames.map(|frames| (port, frames.into())));
            }
        }
        Ok(plan.all_ports().try_for_each(|port| self.port(port).check_faults(&plan.faults(port)))?)
    }

    pub(super) fn bring_up(&mut self) -> Result<(), RunError> {
        /// Logins that may fail, on a noisy line, before the run gives up.
        const ATTEMPTS: u64 = 20;
        /// A port has answered all that it will by then, but for its timers.
        const SETTLED_CYCLES: u64 = 4096;
        let (plan, round_trip) = (self.plan, self.plan.longest_round_trip());
        // That is the MAC's business, and FIP's.
        if plan.is_pause() {
            return Ok(());
        }
        for (port, planned) in plan.ports.iter().enumerate() {
            self.apply(port, &PortSettings { online: planned.settings.online.or(Some(true)), ..Default::default() })?;
        }
        let attempt = |port| {
            let PortSettings { ols_time, login_timeout, .. } = *self.settings(port);
            ols_time.unwrap_or_default() + login_timeout.unwrap_or_default() + round_trip * 10
        };
        let limit =
            plan.all_ports().map(attempt).max().unwrap_or_default() * if plan.true_timers { 2 } else { ATTEMPTS };
        let step = round_trip.max(plan.speed.time(1024)) / 2;
        let offline = plan.all_ports().find(|&port| self.settings(port).online == Some(false));
        let mut still_on_idle: Vec<_> = plan.all_ports().filter(|&port| plan.implies_arbff(port)).collect();
        loop {
            let began = self.now();
            let statuses = plan.all_ports().map(|port| self.port(port).status()).collect::<Result<Vec<_>, _>>()?;
            let now = self.now();
            // Done while waiting for the next look, it does not delay the traffic.
            for port in still_on_idle.drain(..) {
                self.apply(port, &PortSettings { fill_arbff: Some(true), ..Default::default() })?;
            }
            let Some(port) = statuses.iter().position(|status| !status.link_up) else { return Ok(()) };
            if now > limit || offline.is_some() {
                let port = offline.unwrap_or(port);
                let (state, login) = (statuses[port].link_state.meaning(), statuses[port].login_meaning());
                let (name, took) = (plan.name(port), roughly(now));
                let message = format!("The link did not come up in {took} (port {name}: {state}; {login}).");
                self.record.stall = Some(Stall { port: plan.ports[port].id, message, timers: Vec::new() });
                self.record.never_up = Some(port);
                return Ok(());
            }
            // Looks at a link that is waiting for a timer are left out. The next is still made at its own time,
            // since that decides when traffic starts, and so the digest.
            let after = |end: TimeSpan| plan.speed.time(plan.speed.cycles(end) + plan.speed.cycles(step.max(end / 32)));
            let mut next = after(now);
            if self.rig.stillness() > round_trip + plan.speed.time(SETTLED_CYCLES) {
                self.wait_for_change(step, limit)?;
                while next < self.now() {
                    next = after(next + (now - began));
                }
            }
            self.wait_until(next, None)?;
        }
    }
}
