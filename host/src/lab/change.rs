//! Changing a board that is in use: all of a change, or none of it.

use bbcredit_hdl::protocol::{GAP_WORDS, MIN_FRAME_WORDS};
use bbcredit_hdl::registers::{board as board_registers, lab, node};

use crate::driver::{Bus, BusError, Code, DriverError, LoginMode, PortId, PortSettings, Traffic, TrafficPattern};
use crate::transport::{Board, BoardBus};
use crate::units::{Distance, TimeSpan};

/// Link time allowed for the link to come back, as steps: several times OLS, login and a link reset on the longest loop.
const LINK_TIMEOUT: (u32, TimeSpan) = (400, TimeSpan::from_micros(250));
/// Link time for a PLL to lock and the SERDES to start.
const RESTART_TIME: TimeSpan = TimeSpan::from_millis(20);

/// What to change on a board. What is `None` or false stays as it is.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// First puts every setting of the whole board at its default. Of two boards, this and the last three are for
    /// those with a chosen port.
    pub restart: bool,
    /// For each chosen port.
    pub settings: PortSettings,
    /// Stops their traffic.
    pub stop: bool,
    /// Starts this traffic on them, once the link is back.
    pub start: Option<(Traffic, TrafficPattern)>,
    /// Resets the link.
    pub link_reset: bool,
    /// The emulated fibre's length.
    pub distance: Option<Distance>,
    /// False pulls the emulated fibre, or turns the laser off.
    pub light: Option<bool>,
    /// Inverts the bits that a transceiver sends.
    pub invert_tx: Option<bool>,
    /// Inverts those that it receives.
    pub invert_rx: Option<bool>,
}

impl Change {
    fn disturbs_link(&self) -> bool {
        let it = &self.settings;
        let restarts = it.given().any(|key| key.restarts);
        let switches = it.online.or(self.light).or(self.invert_tx).or(self.invert_rx).is_some();
        let login = it.port_name.or(it.node_name).is_some();
        restarts || switches || login || self.link_reset || self.restart || self.distance.is_some()
    }
}

impl BoardBus {
    /// Restarts the SERDES and the ports, with every setting at its default.
    ///
    /// # Errors
    /// If the board does not answer.
    pub fn restart(&mut self) -> Result<(), BusError> {
        self.set(board_registers::SFP_TX_DISABLE, 0)?;
        self.set(board_registers::RESTART, 0)?;
        // The wall clock, since the ports' own may be what is broken. A virtual board is back by the next request.
        if !self.info().simulated {
            std::thread::sleep(RESTART_TIME.into());
        }
        Ok(())
    }

    /// Whether the laser is on and the fibre is not cut.
    ///
    /// # Errors
    /// If the board does not answer.
    pub fn has_light(&mut self) -> Result<bool, BusError> {
        Ok(self.get(lab::FIBRE_CUT)? | self.get(board_registers::SFP_TX_DISABLE)? == 0)
    }

    /// Refuses a test pattern that the line would not carry.
    pub(crate) fn check_pattern(&mut self, pattern: TrafficPattern) -> Result<(), DriverError> {
        if pattern == TrafficPattern::Counting || self.get(lab::SCRAMBLING)? == 0 {
            return Ok(());
        }
        let allowed =
            "counting while the board scrambles its frames, since the line would not carry the pattern".into();
        Err(DriverError::OutOfRange { setting: "pattern", value: pattern.name().into(), allowed })
    }

    /// Refuses a return delay under which more returns could be on their way than the gateware holds back.
    pub(crate) fn check_return_delay(&self, delay: TimeSpan, credits: u32, bb_sc_n: u32) -> Result<(), DriverError> {
        let frames = delay.seconds() * f64::from(self.info().word_clock_hz) / (MIN_FRAME_WORDS + GAP_WORDS) as f64;
        let with_checkpoints = if bb_sc_n == 0 { 1.0 } else { 1.0 + 0.5_f64.powi(bb_sc_n as i32) };
        let most = (f64::from(lab::RETURNS_HELD) / with_checkpoints) as u32;
        if credits <= most || frames <= f64::from(most) {
            return Ok(());
        }
        let allowed = format!(
            "used with {most} transmit credits or fewer, and not {credits}, since the board holds no more back"
        );
        Err(DriverError::OutOfRange { setting: "return_delay", value: delay.to_string(), allowed })
    }
}

impl Board {
    /// Makes `change` on the ports `ids`, and waits for a link that it has disturbed. Returns false if that should
    /// have come up and did not.
    ///
    /// # Errors
    /// If the board fails, or refuses a part. Its settings are then as they were.
    pub fn apply(&mut self, ids: &[PortId], change: &Change) -> Result<bool, DriverError> {
        self.check_change(ids, change)?;
        // Only a pool can refuse half way: a port that still holds frames keeps its banks.
        let may_be_refused = change.settings.credits.is_some() && self.bus().pool()?.is_some();
        let saved = may_be_refused.then(|| self.save()).transpose()?;
        // If the board has gone, the first error says so.
        self.make_change(ids, change).inspect_err(|_| _ = saved.map(|saved| self.restore(&saved)))
    }

    /// Checks that the ports `ids` can take `change`, and changes nothing.
    ///
    /// # Errors
    /// If the board fails, or refuses a part.
    pub fn check_change(&mut self, ids: &[PortId], change: &Change) -> Result<(), DriverError> {
        let new = &change.settings;
        self.check_beside(ids, new, change.restart.then_some(node::RX_CREDITS.default))?;
        change.distance.map_or(Ok(()), |distance| self.bus().check_fibre_length(distance))?;
        if change.invert_tx.or(change.invert_rx) == Some(true) && !self.bus().info().has_serdes() {
            let allowed = "left off on a board with an emulated fibre".into();
            return Err(DriverError::OutOfRange { setting: "polarity", value: "inverted".into(), allowed });
        }
        change.start.iter().try_for_each(|&(_, pattern)| self.bus().check_pattern(pattern))?;
        for &id in ids {
            let mut port = self.port(id)?;
            change.start.iter().try_for_each(|(traffic, _)| port.check_traffic(traffic))?;
            if new.return_delay.is_some() || new.tx_credits.is_some() || new.mode.is_some() || new.bb_sc_n.is_some() {
                let (old, agreed) = if change.restart {
                    Default::default()
                } else {
                    (port.settings()?, port.read(node::AGREED_TX_CREDITS)?)
                };
                let all = new.or(&old);
                let credits = all.tx_credits.filter(|_| all.mode == Some(LoginMode::Off)).unwrap_or(agreed);
                let bb_sc_n = all.bb_sc_n.unwrap_or(node::BB_SC_N.default);
                self.bus().check_return_delay(all.return_delay.unwrap_or_default(), credits, bb_sc_n)?;
            }
        }
        Ok(())
    }

    fn make_change(&mut self, ids: &[PortId], change: &Change) -> Result<bool, DriverError> {
        let is_pair = self.bus().is_pair();
        for end in self.bus().ends().filter(|end| !is_pair || ids.contains(end)) {
            let bus = self.bus().end(end)?;
            if change.restart {
                bus.restart()?;
            }
            change.distance.map_or(Ok(()), |distance| bus.set_fibre_length(distance))?;
            let dark = if bus.info().has_serdes() { board_registers::SFP_TX_DISABLE } else { lab::FIBRE_CUT };
            for (register, value) in [
                (lab::FIBRE_CUT, change.light.filter(|&on| on).map(|_| false)),
                (dark, change.light.map(|on| !on)),
                (lab::TX_INVERT, change.invert_tx),
                (lab::RX_INVERT, change.invert_rx),
            ] {
                value.map_or(Ok(()), |value| bus.set(register, value.into()))?;
            }
        }
        if change.stop || change.start.is_some() {
            ids.iter().try_for_each(|&id| self.port(id)?.stop_traffic())?;
        }
        self.configure_ports(ids, &change.settings)?;
        // Both ends of an emulated fibre are one link, which needs only one reset.
        if let Some(&id) = ids.first().filter(|_| change.link_reset) {
            self.port(id)?.reset_link()?;
        }
        let is_well = !change.disturbs_link() || self.await_link()?;
        if let Some((traffic, pattern)) = &change.start {
            for &id in ids {
                self.port(id)?.prepare_traffic(traffic)?;
                self.port(id)?.write(node::TRAFFIC_PATTERN, pattern.code())?;
            }
            ids.iter().try_for_each(|&id| self.port(id)?.start_traffic())?;
        }
        Ok(is_well)
    }

    /// Whether every port's link is up.
    pub(crate) fn is_up(&mut self) -> Result<bool, DriverError> {
        self.port_ids().try_fold(true, |up, id| Ok(up && self.port(id)?.read(node::LINK_UP)? != 0))
    }

    /// Whether no end's light is turned off.
    pub(crate) fn has_light(&mut self) -> Result<bool, BusError> {
        self.bus().ends().try_fold(true, |lit, end| Ok(lit && self.bus().end(end)?.has_light()?))
    }

    /// Restarts the board, or both. The polarity stays, as a fact of the cabling.
    pub(crate) fn restart(&mut self) -> Result<(), BusError> {
        for end in self.bus().ends() {
            let bus = self.bus().end(end)?;
            let polarity = [(lab::TX_INVERT, bus.get(lab::TX_INVERT)?), (lab::RX_INVERT, bus.get(lab::RX_INVERT)?)];
            bus.restart()?;
            polarity.into_iter().try_for_each(|(register, value)| bus.set(register, value))?;
        }
        Ok(())
    }

    /// Takes port a offline and back, so that it logs in again.
    pub(crate) fn restart_link(&mut self) -> Result<(), DriverError> {
        let online = self.port(PortId::A)?.read(node::ONLINE)?;
        self.port(PortId::A)?.write(node::ONLINE, 0)?;
        self.bus().wait(LINK_TIMEOUT.1)?;
        self.port(PortId::A)?.write(node::ONLINE, online)
    }

    /// Waits for every port, so that the next command finds a working link. False if that should have happened and did not.
    pub(crate) fn await_link(&mut self) -> Result<bool, DriverError> {
        let mut meant_to_be_down = !self.has_light()?;
        for id in self.port_ids() {
            meant_to_be_down |= self.port(id)?.read(node::ONLINE)? == 0;
        }
        // A simulated board takes seconds over each step, and has no laser or PLL to wait for.
        for _ in 0..LINK_TIMEOUT.0 / if self.bus().info().simulated { 4 } else { 1 } {
            self.bus().wait(LINK_TIMEOUT.1)?;
            if meant_to_be_down || self.is_up()? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The length of the fibre, after a restart if it has yet to be measured. Zero if it cannot be.
    pub(crate) fn measured_distance(&mut self) -> Result<Distance, DriverError> {
        if self.bus().distance()?.is_none() && (self.bus().is_pair() || !self.is_up()?) {
            self.restart()?;
            if self.await_link()? && self.bus().is_pair() {
                self.measure_span(PortId::A)?;
            }
        }
        Ok(self.bus().distance()?.unwrap_or_default())
    }
}
