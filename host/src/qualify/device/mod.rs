//! Someone else's device: who it is, what it offers, and how long it takes to return a credit.

mod repairs;

use std::time::{Duration, Instant};

use bbcredit_hdl::protocol::GAP_WORDS;
use bbcredit_hdl::registers::{lab, node};

use super::report::{Curve, Peer, Spread};
use super::timing::length_of;
use super::{FarEnd, Halt, Options, QualifyError, Session};
use crate::driver::{Bus, Code, DriverError, LinkState, LoginMode, PortId};
use crate::lab::{PeerLogin, spread};
use crate::sizing::FIXED_LATENCY_CYCLES;
use crate::transport::Board;
use crate::units::{FrameSize, TimeSpan};

/// The roles to try, unless the port is logged in already.
const ROLES: [LoginMode; 3] = [LoginMode::NPort, LoginMode::FPort, LoginMode::EPort];
/// How long a real device is given for each, and then to finish what follows a login.
const LOGIN_PATIENCE: (Duration, TimeSpan) = (Duration::from_secs(10), TimeSpan::from_secs(2));
/// The credits to offer while its recovery is tested: few enough for it to use them all.
const FEW_CREDITS: u32 = 8;
/// The address that our F port assigns.
const ASSIGNED_BY_US: u32 = 0x01_0100;

/// Whether a lone port's fibre leads to something other than itself. It sends nothing to find out.
fn faces_another(board: &mut Board, assumes_so: bool) -> Result<bool, DriverError> {
    let (login, own) = (board.peer_login(PortId::A)?, board.port(PortId::A)?.settings()?);
    if login.is_some_and(|login| Some(login.port_name) != own.port_name) {
        return Ok(true);
    }
    let asks = !matches!(own.mode, Some(LoginMode::Off | LoginMode::FPort));
    let is_answered = asks && board.port(PortId::A)?.status()?.link_state == LinkState::Active;
    if is_answered && board.bus().distance()?.is_none() {
        // On a loop, the port's own login is on its way back.
        board.bus().wait(TimeSpan::from_millis(6))?;
    }
    Ok((is_answered || assumes_so) && board.bus().distance()?.is_none())
}

pub(super) fn far_end(board: &mut Board, options: &Options) -> Result<FarEnd, QualifyError> {
    let far_end = match (board.bus().is_pair(), board.bus().info().has_serdes()) {
        (true, _) => FarEnd::Span,
        (_, false) => FarEnd::Emulated,
        _ if faces_another(board, options.disturb)? => FarEnd::Device,
        _ => FarEnd::Loop,
    };
    match (far_end, options.pattern) {
        (FarEnd::Device, _) if !options.disturb => Err(QualifyError::NotOurs(board.peer_login(PortId::A)?)),
        (FarEnd::Device, _) if board.bus().get(lab::FACES_OUT).map_err(DriverError::from)? == 0 => {
            Err(QualifyError::OldGateware)
        }
        (FarEnd::Device, Some(pattern)) => {
            let allowed = "counting facing another device, since a test pattern has no header".into();
            Err(DriverError::OutOfRange { setting: "pattern", value: pattern.name().into(), allowed }.into())
        }
        _ => Ok(far_end),
    }
}

/// Where to send frames that the device will take: through a fabric to ourselves, and otherwise to the device.
fn usual_destination(login: &PeerLogin, own_address: u32) -> u32 {
    match login.role {
        "F" => own_address,
        "N" if own_address == 0 => ASSIGNED_BY_US,
        "N" => login.address,
        _ => node::TRAFFIC_DESTINATION.default,
    }
}

impl Session<'_> {
    pub(super) fn test_device(&mut self) -> Result<(), Halt> {
        let peer = self.attempt("logging in", Self::meet)?;
        self.report.peer = Some(peer);
        self.attempt("timing its credits", Self::time_its_credits)?;
        self.attempt("losing credit", Self::test_its_recovery)
    }

    /// Logs in with the plain settings and these credits, and waits for any link reset that the device adds.
    pub(super) fn offer_device(&mut self, credits: u32) -> Result<(), Halt> {
        self.plain.set(node::RX_CREDITS, credits);
        let (plain, is_simulated) = (self.plain.clone(), self.is_simulated());
        self.log_in_with(|board| {
            let began = Instant::now();
            board.restore(&plain)?;
            while !is_simulated && !board.await_link()? && began.elapsed() < LOGIN_PATIENCE.0 {}
            if board.is_up()? {
                board.bus().wait(if is_simulated { TimeSpan::from_millis(2) } else { LOGIN_PATIENCE.1 })?;
                board.await_link()?;
            }
            Ok(())
        })
    }

    fn meet(&mut self) -> Result<Peer, Halt> {
        let present = self.board.port(PortId::A)?.settings()?.mode.filter(|&mode| mode != LoginMode::Off);
        let present = present.filter(|_| self.board.is_up().unwrap_or(false));
        self.quieten()?;
        for mode in present.into_iter().chain(ROLES) {
            self.plain.set(node::LOGIN_MODE, mode.code());
            self.offer_device(FEW_CREDITS)?;
            let status = self.board.port(PortId::A)?.status()?;
            let Some(login) = self.board.peer_login(PortId::A)?.filter(|_| status.link_up) else { continue };
            let destination = self.options.destination.unwrap_or(usual_destination(&login, status.port_address));
            self.plain.set(node::TRAFFIC_DESTINATION, destination);
            self.board.port(PortId::A)?.write(node::TRAFFIC_DESTINATION, destination)?;
            return Ok(Peer {
                login,
                credits: status.tx_credits,
                bb_sc_n_in_force: status.bb_sc_n,
                data_field_size: status.data_field_size,
                own_address: status.port_address,
                destination,
                credit_return_us: None,
                sends_bb_scr: None,
                sends_bb_scs: None,
            });
        }
        let meaning = self.board.port(PortId::A)?.status()?.login_meaning();
        Err(Halt::Failed(format!("the device logs in with neither an N, an F nor an E port ({meaning})")))
    }

    fn time_returns(&mut self, size: FrameSize) -> Result<([f64; 3], u32), Halt> {
        let times = self.board.time_returns(PortId::A, size)?;
        let spread = spread(&times).ok_or(Halt::Failed("the device did not return a credit for each frame".into()))?;
        Ok((spread, times.len() as u32))
    }

    fn time_its_credits(&mut self) -> Result<(), Halt> {
        let (speed, overhead) = (self.link.speed, f64::from(self.board.bus().get(lab::FLIGHT_OVERHEAD)?));
        let (cycles, samples) = self.time_returns(FrameSize::MIN)?;
        let times = cycles.map(|cycles| speed.time((cycles - overhead).max(0.0).round() as u64));
        let peer = self.report.peer.as_mut().expect("it has logged in");
        peer.credit_return_us = Some(Spread::in_micros(times, samples));
        let (credits, largest) = (peer.credits, FrameSize::new(FrameSize::MIN.bytes() + peer.data_field_size));

        // Its own time cannot be told from the fibre's, so all of it counts as length.
        let way = self.report.direction(PortId::A);
        way.distance = Some(length_of(times[2] + way.return_delay));
        let (delay, mut curves) = (speed.cycles(way.return_delay) as f64, Vec::new());
        for &size in &self.options.frame_bytes {
            let bytes = size.min(largest.as_ref().map_or(FrameSize::MAX, |&largest| largest));
            let (slowest, slot) = (self.time_returns(bytes)?.0[2] + delay, bytes.words() as usize + GAP_WORDS);
            let credits_needed = ((slowest + FIXED_LATENCY_CYCLES as f64) / slot as f64).ceil() as u32;
            curves.push(Curve { bytes, credits_needed, extrapolated: true, buffers: credits, curve: Vec::new() });
        }
        self.report.direction(PortId::A).frames = curves;
        Ok(())
    }
}
