//! The start of a run: settings, traffic, and bringing the link up.

use bbcredit_hdl::registers::{Register, end_to_end, node};

use super::Runner;
use crate::capture::Capture;
use crate::driver::{Code, LoginMode, PortInfo, PortSettings, WorldWideName};
use crate::scenario::report::roughly;
use crate::scenario::{RunError, Stall};
use crate::units::TimeSpan;

/// Since power-up, in the ports' clocks: when they are given their clock rate and settings, and when they go online.
const SETTING_UP_CLOCKS: u64 = 128;
const ONLINE_CLOCKS: u64 = 1024;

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
        // A design of the user's may hold back the R_RDY of each login frame.
        let login_slack = TimeSpan::from_micros(if plan.rtl.is_some() { 5000 } else { 500 });
        PortSettings {
            mode: Some(own.mode),
            credits: Some(credits(port)),
            // The peer's own check names the cause if its credits are out of range.
            tx_credits: Some(credits(own.peer).clamp(1, node::TX_CREDITS.max())),
            fill_arbff: plan.speed_of(port).scrambles_frames().then_some(true),
            port_name: name(0x30),
            node_name: name(0x31),
            ols_time: ticks(plan.cable(port).distance.round_trip() + TimeSpan::from_micros(10), node::OLS_TIME),
            login_timeout: ticks(plan.round_trip(port) * 10 + login_slack, node::LOGIN_TIMEOUT),
            ..PortSettings::default()
        }
    }

    /// Sets the ports up while they are offline, so that none logs in with half its settings.
    pub(super) fn configure(&mut self) -> Result<(), RunError> {
        let plan = self.plan;
        for (port, planned) in plan.ports.iter().enumerate() {
            self.rig.select(port);
            self.infos.push(PortInfo::read(self.rig, planned.id)?);
        }
        self.wait_until(plan.clocks(SETTING_UP_CLOCKS), None)?;
        for (port, planned) in plan.ports.iter().enumerate() {
            let mut handle = self.port(port);
            handle.set_clock(plan.speed_of(port).word_rate_hz())?;
            handle.write(node::ONLINE, 0)?;
            // Released now, the banks are there for whichever port needs them.
            if handle.info().capabilities & node::HAS_POOL != 0 {
                handle.write(node::RX_CREDITS, 1)?;
            }
            if planned.on_switch {
                handle.write(node::TX_FROM_USER, 1)?;
                handle.write(node::RX_TO_USER, 1)?;
            }
        }
        for (port, held) in self.each(|port| port.settings())?.into_iter().enumerate() {
            let settings = PortSettings { online: None, ..plan.ports[port].settings.or(&self.defaults(port)) };
            plan.events_on(port).try_for_each(|event| self.port(port).check(&event.set))?;
            self.port(port).configure(&settings)?;
            self.record.settings[port].push((TimeSpan::ZERO, settings.or(&held)));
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
                flow.path.iter().try_for_each(|&hop| self.port(plan.peer(hop)).write(node::ANSWER_REQUESTS, 0))?;
                let ends = [flow.destination, port].map(|end| plan.ports[end].address);
                capture.frames.iter_mut().filter(|_| flow.path.len() > 1).for_each(|frame| readdress(frame, ends));
                self.record.notes.extend(capture.notes(plan.name(port)));
                self.offers.quotas.insert(port, capture.frames.len() as u64);
                self.offers.replays.insert(port, capture.frames);
            } else {
                let (shape, mut handle) = (&flow.shape, self.port(port));
                handle.prepare_traffic(&plan.traffic(flow))?;
                let ticks = shape.ack_timeout.map(|span| span.picos().div_ceil(TimeSpan::TXWAIT_TICK.picos()) as u32);
                for (register, value) in [
                    (end_to_end::TRAFFIC_CLASS_2, (shape.class == Some(2)).then_some(1)),
                    (end_to_end::EE_CREDITS, shape.ee_credits),
                    (end_to_end::ACK_TIMEOUT, ticks),
                ] {
                    value.into_iter().try_for_each(|value| handle.write(register, value))?;
                }
                self.offers.quotas.extend(shape.frames.map(|frames| (port, frames.into())));
            }
        }
        Ok(plan.all_ports().try_for_each(|port| self.port(port).check_faults(&plan.faults(port)))?)
    }

    pub(super) fn bring_up(&mut self) -> Result<(), RunError> {
        /// Logins that may fail, on a noisy line, before the run gives up.
        const ATTEMPTS: u64 = 20;
        let (plan, round_trip) = (self.plan, self.plan.longest_round_trip());
        self.wait_until(plan.clocks(ONLINE_CLOCKS), None)?;
        // That is the MAC's business, and FIP's.
        if plan.is_pause() {
            return Ok(());
        }
        for (port, planned) in plan.ports.iter().enumerate() {
            let online = planned.settings.online.or(Some(true));
            self.apply(port, &PortSettings { online, ..Default::default() }, TimeSpan::ZERO)?;
        }
        let attempt = |port| {
            let PortSettings { ols_time, login_timeout, .. } = *self.settings(port);
            ols_time.unwrap_or_default() + login_timeout.unwrap_or_default() + round_trip * 10
        };
        let attempts = if plan.true_timers { 2 } else { ATTEMPTS };
        let limit = self.now() + plan.all_ports().map(attempt).max().unwrap_or_default() * attempts;
        let offline = plan.all_ports().find(|&port| self.settings(port).online == Some(false));
        while offline.is_none() && self.now() < limit {
            let step = (round_trip.max(plan.speed.time(1024)) / 2).max(self.now() / 32);
            let is_up = self.rig.wait_for_links(step, (limit - self.now()).min(self.rig.slice()))?;
            self.has_waited(step)?;
            if is_up.map_or_else(|| self.each(|port| Ok(port.status()?.link_up)).map(|up| !up.contains(&false)), Ok)? {
                return Ok(());
            }
        }
        let (took, statuses) = (roughly(self.now()), self.each(|port| port.status())?);
        let port = offline.or(statuses.iter().position(|status| !status.link_up)).unwrap_or(0);
        let (state, login) = (statuses[port].link_state.meaning(), statuses[port].login_meaning());
        let message = format!("The link did not come up in {took} (port {}: {state}; {login}).", plan.name(port));
        self.record.stall = Some(Stall { port: plan.ports[port].id, message, timers: Vec::new() });
        self.record.never_up = Some(port);
        Ok(())
    }
}

/// Gives a frame the D_ID and S_ID by which switches route it. A CRC that was wrong stays so.
fn readdress(frame: &mut [u8], addresses: [u32; 2]) {
    let [_, _, _, _, covered @ .., a, b, c, d, _, _, _, _] = frame else { return };
    let error = u32::from_le_bytes([*a, *b, *c, *d]) ^ crc32fast::hash(covered);
    for (word, address) in covered.chunks_exact_mut(4).zip(addresses) {
        word[1..].copy_from_slice(&address.to_be_bytes()[1..]);
    }
    [*a, *b, *c, *d] = (crc32fast::hash(covered) ^ error).to_le_bytes();
}
