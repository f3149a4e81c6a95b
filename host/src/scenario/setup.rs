//! The start of a run: settings, traffic, and bringing the link up.

use bbcredit_hdl::registers::{Register, node};

use super::limit::roughly;
use super::rig::Rig;
use super::runner::Runner;
use super::{Login, RunError, Stall};
use crate::capture::Capture;
use crate::driver::{Code, LoginMode, PortId, PortSettings, Traffic, WorldWideName};
use crate::units::TimeSpan;

impl<R: Rig> Runner<'_, R> {
    fn defaults(&self, port: PortId) -> PortSettings {
        let scenario = self.scenario;
        let credits = |port| scenario.stated_settings(port).credits.or(Some(node::RX_CREDITS.default));
        let name = |prefix: u64| Some(WorldWideName(prefix << 56 | (0xA + port.index() as u64)));
        let ticks = |span: TimeSpan, register: Register| {
            let ticks = span.picos().div_ceil(TimeSpan::TXWAIT_TICK.picos()).min(register.default.into());
            (!scenario.link.true_timers).then_some(TimeSpan::TXWAIT_TICK * ticks as u64)
        };
        PortSettings {
            mode: Some(match scenario.link.login {
                Login::Elp => LoginMode::EPort,
                Login::Flogi if port == PortId::A => LoginMode::NPort,
                Login::Flogi => LoginMode::FPort,
                Login::None => LoginMode::Off,
            }),
            credits: credits(port),
            // The peer's own check names the cause if its credits are out of range.
            tx_credits: credits(scenario.peer(port)).map(|credits| credits.clamp(1, node::TX_CREDITS.max())),
            port_name: name(0x30),
            node_name: name(0x31),
            ols_time: ticks(scenario.link.distance().round_trip() + TimeSpan::from_micros(10), node::OLS_TIME),
            login_timeout: ticks(self.round_trip() * 10 + TimeSpan::from_micros(500), node::LOGIN_TIMEOUT),
            ..PortSettings::default()
        }
    }

    /// Sets both ports up while they are offline, so that neither logs in with half its settings.
    pub fn configure(&mut self) -> Result<(), RunError> {
        let scenario = self.scenario;
        for port in scenario.port_ids() {
            let mut handle = self.driver.port(port)?;
            handle.write(node::ONLINE, 0)?;
            // Released now, the banks are there for whichever port needs them.
            if handle.info().capabilities & node::HAS_POOL != 0 {
                handle.write(node::RX_CREDITS, 1)?;
            }
        }
        for port in scenario.port_ids() {
            let mut handle = self.driver.port(port)?;
            handle.set_clock(self.speed.word_rate_hz())?;
            let mut later = scenario.events.iter().filter(|event| event.port.includes(port));
            later.try_for_each(|event| handle.check(&event.set))?;
            let settings = scenario.stated_settings(port).or(&self.defaults(port));
            self.apply(port, &PortSettings { online: None, ..settings })?;
        }
        if let PortSettings { ols_time: Some(ols), login_timeout: Some(login), .. } = *self.settings(PortId::A)
            && !scenario.link.true_timers
        {
            self.notes.push(format!("Bring-up timers are shortened: OLS to {ols}, and the login time-out to {login}."));
        }
        Ok(())
    }

    /// Finds every mistake in the traffic before the link is brought up.
    pub fn prepare_traffic(&mut self) -> Result<(), RunError> {
        let scenario = self.scenario;
        for (&port, flow) in &scenario.traffic {
            let mut handle = self.driver.port(port)?;
            if let Some(path) = &flow.replay {
                let Capture { frames, skipped, wrong_crcs } = Capture::read(&scenario.resolve(path))?;
                handle.write(node::TX_FROM_USER, 1)?;
                let count = frames.len();
                self.notes.push(format!("Port {port} replays {count} frames, and skips {skipped} other packets."));
                if wrong_crcs > 0 {
                    self.notes.push(format!("The port mends the wrong CRC of {wrong_crcs} of those frames."));
                }
                self.quotas.insert(port, count as u64);
                self.replays.insert(port, frames);
            } else {
                let address = |port: PortId| 0x01_0100 + 0x100 * port.index() as u32;
                handle.prepare_traffic(&Traffic {
                    frames: flow.frames,
                    smallest: flow.frame_bytes.min,
                    largest: flow.frame_bytes.max,
                    gap: flow.gap,
                    seed: scenario.seed(),
                    source: address(port),
                    destination: address(scenario.peer(port)),
                })?;
                self.quotas.extend(flow.frames.map(|frames| (port, frames.into())));
            }
        }
        for port in scenario.port_ids() {
            let later =
                scenario.events.iter().filter(|event| event.port.includes(port)).flat_map(|event| &event.faults);
            let first = scenario.traffic.get(&port).into_iter().flat_map(|flow| &flow.faults);
            self.driver.port(port)?.check_faults(&first.chain(later).cloned().collect::<Vec<_>>())?;
        }
        Ok(())
    }

    pub fn bring_up(&mut self) -> Result<Option<Stall>, RunError> {
        /// Logins that may fail, on a noisy line, before the run gives up.
        const ATTEMPTS: u64 = 20;
        let ports = self.scenario.port_ids();
        for port in ports.clone() {
            let online = self.scenario.stated_settings(port).online.or(Some(true));
            self.apply(port, &PortSettings { online, ..PortSettings::default() })?;
        }
        let attempt = |port| {
            let PortSettings { ols_time, login_timeout, .. } = *self.settings(port);
            ols_time.unwrap_or_default() + login_timeout.unwrap_or_default() + self.round_trip() * 10
        };
        let limit = ports.clone().map(attempt).max().unwrap_or_default()
            * if self.scenario.link.true_timers { 2 } else { ATTEMPTS };
        let step = self.round_trip().max(self.speed.time(1024)) / 2;
        loop {
            let statuses = ports.clone().map(|port| self.driver.port(port)?.status()).collect::<Result<Vec<_>, _>>()?;
            let Some((port, status)) = ports.clone().zip(statuses).find(|(_, status)| !status.link_up) else {
                return Ok(None);
            };
            let now = self.now();
            if now > limit || ports.clone().any(|port| self.settings(port).online == Some(false)) {
                let (state, login) = (status.link_state.meaning(), status.login_status.meaning());
                let message = format!("The link did not come up in {} (port {port}: {state}; {login}).", roughly(now));
                return Ok(Some(Stall { port, message, timers: Vec::new() }));
            }
            self.wait_until(now + step.max(now / 32), None)?;
        }
    }
}
