//! Loses credit on purpose, and sees it come back.

use bbcredit_hdl::registers::counters as c;

use super::report::Recovery;
use super::session::halt;
use super::{Halt, Session};
use crate::driver::{FaultKind, PortId, injector};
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
    pub(super) fn lose_credits(&mut self, sender: PortId) -> Result<Vec<Recovery>, Halt> {
        let (receiver, credits) = (self.board.far_end(sender), CREDITS.min(self.board.most_credits()?));
        let trial = LinkFigures { credits, frame_bytes: FrameSize::MIN, ..self.link_from(sender) };
        self.log_in_with(|board| trial.set_up_on(board, sender).map_err(halt))?;
        let mut before = [self.board.port(sender)?.snapshot()?, self.board.port(receiver)?.snapshot()?];
        let mut tests = Vec::new();
        for (lost, faults) in TESTS {
            self.done = tests.len() as f64 / TESTS.len() as f64;
            // Some credit must be left to reach a checkpoint with.
            let faults: Vec<_> = faults.iter().map(|&(kind, count)| (kind, count.min(credits as u16 - 1))).collect();
            for &(kind, count) in faults.iter().filter(|(_, count)| *count > 0) {
                self.damage(injector(kind, sender, receiver), kind, count)?;
            }
            trial.send_on(self.board, sender, FRAMES).map_err(halt)?;
            let after = [self.board.port(sender)?.snapshot()?, self.board.port(receiver)?.snapshot()?];
            let rise = |end: usize, counter| after[end].get(counter).saturating_sub(before[end].get(counter));
            let credits_recovered = rise(0, c::BB_SCR_CREDITS_RESTORED) + rise(1, c::BB_SCS_CREDITS_RESENT);
            let (credits_lost, link_resets) = (u64::from(faults[0].1), rise(0, c::LINK_RESETS));
            let is_whole = after[0].tx_credit_remaining == credits && link_resets == 0;
            let passed = self.end_damage()? && is_whole && credits_recovered >= credits_lost;
            tests.push(Recovery { from: sender, lost, credits_lost, credits_recovered, link_resets, passed });
            before = after;
        }
        Ok(tests)
    }
}
