//! Loses credit on purpose, and sees it come back.

use bbcredit_hdl::registers::counters as c;

use super::{Halt, Recovery, Session, halt};
use crate::driver::{Fault, FaultKind, PortId, Trigger, injector};
use crate::measure::LinkFigures;
use crate::units::FrameSize;

/// Each test: what is lost, and as how many of which faults. A checkpoint comes every 16 frames.
const TESTS: [(&str, &[(FaultKind, u16)]); 4] = [
    ("R_RDYs", &[(FaultKind::RrdyLost, 3)]),
    ("frames", &[(FaultKind::SofLost, 3)]),
    ("R_RDYs and their checkpoint", &[(FaultKind::RrdyLost, 2), (FaultKind::BbScrLost, 1)]),
    ("frames and their checkpoint", &[(FaultKind::SofLost, 2), (FaultKind::BbScsLost, 1)]),
];
const FRAMES: u32 = 64;
const CREDITS: u32 = 16;

impl Session<'_> {
    pub(super) fn lose_credits(&mut self) -> Result<(), Halt> {
        let (sender, receiver) = (PortId::A, self.board.far_end(PortId::A));
        let credits = CREDITS.min(self.board.most_credits()?);
        let trial = LinkFigures { credits, frame_bytes: FrameSize::MIN, ..self.link };
        trial.set_up_on(self.board).map_err(halt)?;
        let mut before = [self.board.port(sender)?.snapshot()?, self.board.port(receiver)?.snapshot()?];
        for (done, (lost, faults)) in TESTS.into_iter().enumerate() {
            self.tell("losing credit", done as f64 / TESTS.len() as f64)?;
            // Some credit must be left to reach a checkpoint with.
            let faults: Vec<_> = faults.iter().map(|&(kind, count)| (kind, count.min(credits as u16 - 1))).collect();
            self.board.port_ids().try_for_each(|id| self.board.port(id)?.clear_faults())?;
            for &(kind, count) in faults.iter().filter(|(_, count)| *count > 0) {
                self.board
                    .port(injector(kind, sender, receiver))?
                    .inject(&[Fault::new(kind, Trigger::Next(count))], 1)?;
            }
            trial.send_on(self.board, FRAMES).map_err(halt)?;
            let mut strikes = Vec::new();
            for &(kind, _) in &faults {
                strikes.push(self.board.port(injector(kind, sender, receiver))?.fault_strikes(kind)?);
            }
            let after = [self.board.port(sender)?.snapshot()?, self.board.port(receiver)?.snapshot()?];
            let rise = |end: usize, counter| after[end].get(counter).saturating_sub(before[end].get(counter));
            let credits_recovered = rise(0, c::BB_SCR_CREDITS_RESTORED) + rise(1, c::BB_SCS_CREDITS_RESENT);
            let (credits_lost, link_resets) = (u64::from(strikes[0]), rise(0, c::LINK_RESETS));
            let all_struck = faults.iter().map(|&(_, count)| u32::from(count)).eq(strikes);
            let is_whole = after[0].tx_credit_remaining == credits && link_resets == 0;
            let passed = all_struck && is_whole && credits_recovered >= credits_lost;
            self.report.recovery.push(Recovery { lost, credits_lost, credits_recovered, link_resets, passed });
            before = after;
        }
        Ok(self.board.port_ids().try_for_each(|id| self.board.port(id)?.clear_faults())?)
    }
}
