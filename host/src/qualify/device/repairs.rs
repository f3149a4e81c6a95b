//! Whether a device sends its checkpoints, and makes good the credit that we lose for it.
//!
//! Its count of our credits cannot be read. So the sink is stopped, and the frames that it then sends are counted.

use bbcredit_hdl::protocol::{BB_SCR, BB_SCS};
use bbcredit_hdl::registers::{counters as c, lab, node};

use super::super::report::Recovery;
use super::super::session::halt;
use super::super::{Halt, Session};
use crate::driver::{Bus, FaultKind, PortId};
use crate::lab::{TraceState, TraceTrigger};
use crate::measure::LinkFigures;
use crate::units::{FrameSize, TimeSpan};

const LOST: u32 = 2;
const F_PORT: u32 = 0xFF_FFFE;
/// From one ECHO to the next.
const ECHO_CYCLES: u64 = 4200;
/// A real device answers an ECHO in software. This is less than any waits for credit before it drops a frame.
const ANSWER_TIME: TimeSpan = TimeSpan::from_millis(50);

/// What makes the device send us a frame.
#[derive(Clone, Copy, PartialEq)]
enum Bait {
    /// One of the generator's, which a fabric routes back.
    Frame,
    Echo,
}

impl Session<'_> {
    fn small_frames(&mut self) -> Result<LinkFigures, Halt> {
        let credits = self.board.port(PortId::A)?.read(node::AGREED_TX_CREDITS)?;
        Ok(LinkFigures { credits, frame_bytes: FrameSize::MIN, ..self.link_from(PortId::A) })
    }

    fn await_answers(&mut self) -> Result<(), Halt> {
        let slack = if self.is_simulated() { TimeSpan::from_micros(100) } else { ANSWER_TIME };
        let round_trip = self.link_from(PortId::A).distance.round_trip();
        Ok(self.board.bus().wait(slack + round_trip * 4)?)
    }

    /// Sends `count` of `bait`, and waits for what comes back.
    fn send(&mut self, bait: Bait, count: u32) -> Result<(), Halt> {
        if bait == Bait::Frame {
            self.small_frames()?.send_on(self.board, PortId::A, count).map_err(halt)?;
            return self.await_answers();
        }
        self.board.port(PortId::A)?.write(node::TX_FROM_USER, 1)?;
        self.board.bus().set(lab::ECHO_SEND, count)?;
        let mut left = count;
        while left > 0 {
            self.board.bus().wait(self.link.speed.time(u64::from(left) * ECHO_CYCLES))?;
            let before = std::mem::replace(&mut left, self.board.bus().get(lab::ECHOES_LEFT)?);
            if left == before {
                self.board.bus().set(lab::ECHO_SEND, 0)?;
                return Err(Halt::Failed("the device stopped returning credit".into()));
            }
        }
        self.await_answers()?;
        Ok(self.board.port(PortId::A)?.write(node::TX_FROM_USER, 0)?)
    }

    /// How many frames the device sends while we return no credit.
    fn credits_that_it_holds(&mut self, bait: Bait) -> Result<u32, Halt> {
        let offered = self.board.port(PortId::A)?.read(node::AGREED_RX_CREDITS)?;
        self.board.port(PortId::A)?.write(node::DRAIN_RATE, 0)?;
        let held = self.send(bait, offered).and_then(|()| Ok(self.board.port(PortId::A)?.snapshot()?));
        self.board.port(PortId::A)?.write(node::DRAIN_RATE, node::FULL_DRAIN_RATE)?;
        self.await_answers()?;
        Ok(offered - held?.rx_credit_remaining.min(offered))
    }

    /// A bait with which the device fills every buffer of ours.
    fn find_bait(&mut self) -> Result<Option<Bait>, Halt> {
        let Some(peer) = self.report.peer.filter(|peer| peer.login.role != "E") else { return Ok(None) };
        let (source, destination) = match (peer.login.role, peer.own_address) {
            ("F", own) => (own, F_PORT),
            (_, 0) => (F_PORT, super::ASSIGNED_BY_US),
            (_, own) => (own, peer.login.address),
        };
        self.board.bus().set(lab::ECHO_SOURCE, source)?;
        self.board.bus().set(lab::ECHO_DESTINATION, destination)?;
        for bait in [Bait::Frame, Bait::Echo] {
            if self.credits_that_it_holds(bait)? == super::FEW_CREDITS {
                return Ok(Some(bait));
            }
        }
        Ok(None)
    }

    /// Whether `checkpoint` arrives during that much bait.
    fn hears(&mut self, checkpoint: u32, bait: Bait, count: u32) -> Result<bool, Halt> {
        self.board.bus().arm_trace(PortId::A, TraceTrigger::received(checkpoint), 0)?;
        self.send(bait, count)?;
        Ok(self.board.bus().trace_state()? != TraceState::Armed)
    }

    /// Damages words of one kind, goes on past two checkpoints, and counts the credits that are still missing.
    fn lose(&mut self, kind: FaultKind, bait: Bait, period: u32, credits: u32) -> Result<Recovery, Halt> {
        let (count, before) = (LOST.min(credits - 1), self.board.port(PortId::A)?.snapshot()?);
        self.damage(PortId::A, kind, count as u16)?;
        // A device that repairs by resetting the link fails this test, and that is no outage of the fibre's.
        self.witness.expect_login();
        self.send(bait, 2 * period + count)?;
        let (lost, left) = match kind {
            FaultKind::SofLost => ("our frames", self.board.port(PortId::A)?.snapshot()?.tx_credit_remaining),
            _ => ("our R_RDYs", self.credits_that_it_holds(bait)?),
        };
        let link_resets = self.board.port(PortId::A)?.snapshot()?.get(c::LINK_RESETS) - before.get(c::LINK_RESETS);
        let passed = self.end_damage()? && left == credits && link_resets == 0;
        if !passed {
            // Its credit must not stay lost.
            self.log_in_with(|board| {
                Ok(board.port(PortId::A)?.reset_link().and_then(|()| board.await_link().map(drop))?)
            })?;
        }
        let credits_recovered = if link_resets == 0 { (left + count).saturating_sub(credits).into() } else { 0 };
        Ok(Recovery { from: PortId::A, lost, credits_lost: count.into(), credits_recovered, link_resets, passed })
    }

    pub(super) fn test_its_recovery(&mut self) -> Result<(), Halt> {
        let Some(mut peer) = self.report.peer.filter(|peer| peer.bb_sc_n_in_force > 0) else { return Ok(()) };
        let (period, bait, mut tests) = (1 << peer.bb_sc_n_in_force, self.find_bait()?, Vec::new());
        peer.sends_bb_scr = Some(self.hears(BB_SCR, Bait::Frame, period + 1)?);
        peer.sends_bb_scs = bait.map(|bait| self.hears(BB_SCS, bait, period + 1)).transpose()?;
        self.look()?;
        if peer.credits > 1 {
            tests.push(self.lose(FaultKind::SofLost, Bait::Frame, period, peer.credits)?);
        }
        if let Some(bait) = bait {
            tests.push(self.lose(FaultKind::RrdyLost, bait, period, super::FEW_CREDITS)?);
        }
        (self.report.peer, self.report.direction(PortId::A).recovery) = (Some(peer), tests);
        Ok(())
    }
}
