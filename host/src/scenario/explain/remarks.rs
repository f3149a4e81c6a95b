//! What was lost or damaged on a port's way to its peer, whatever the verdict.

use std::collections::BTreeSet;

use bbcredit_hdl::registers::{counters as c, end_to_end};

use super::Explainer;
use crate::causes::{Cause, Charge};
use crate::driver::FaultKind;
use crate::scenario::Action;
use crate::sizing::headroom_for;
use crate::text::counted;

impl Explainer<'_> {
    /// The frames that a port sent and its peer could not deliver, by what became of them.
    pub(super) fn lost_frames(&self, port: usize) -> [(u64, &'static str); 7] {
        let (plan, peer) = (self.plan, self.plan.peer(port));
        let there = |counter| self.count(peer, counter);
        // A switch that streams a frame can only abort it once it proves damaged. It was lost on an earlier link.
        let hops = plan.flows.iter().flat_map(|flow| flow.path.windows(2)).filter(|hop| hop[1] == port);
        let inputs: BTreeSet<_> = hops.map(|hop| plan.peer(hop[0])).collect();
        let spoiled = [c::CRC_ERRORS, c::TOO_LONG, c::TOO_SHORT, c::UNTERMINATED, c::ABORTED_IN];
        let came_spoiled = inputs.iter().flat_map(|&input| spoiled.map(|counter| self.count(input, counter))).sum();
        let passed_on = self.count(port, c::ABORTED_OUT).min(came_spoiled);
        let is_whole_run =
            plan.window.is_none() && plan.events.iter().all(|it| it.action != Some(Action::ClearCounters));
        let unseen = match plan.cable(port).extender_buffers {
            Some(_) => 0,
            None if is_whole_run => self.count(port, c::FRAMES_OUT).saturating_sub(there(c::FRAMES_IN)),
            None => there(c::BB_SCS_CREDITS_RESENT),
        };
        [
            (there(c::CRC_ERRORS), "came damaged"),
            (there(c::OVERRUNS), "overran the buffer"),
            (there(c::TOO_LONG), "came too long"),
            (there(c::TOO_SHORT), "came too short"),
            (there(c::UNTERMINATED), "came without an EOF"),
            (there(c::ABORTED_IN).saturating_sub(passed_on), "came aborted"),
            (unseen, "never came"),
        ]
    }

    /// Those of them that came.
    pub(super) fn damaged(&self, port: usize) -> u64 {
        let [came @ .., _] = self.lost_frames(port);
        came.iter().map(|(count, _)| count).sum()
    }

    /// Sentences on a port's traffic. What `verdict` has said is left out.
    pub(super) fn remarks(&self, port: usize, verdict: Option<&Charge>) -> Vec<String> {
        let (it, peer) = (&self.ports[port], self.plan.peer(port));
        let (name, other, credit) = (&it.name, self.plan.name(peer), &it.credit);
        let unsaid = |cause| u64::from(verdict.is_none_or(|it| (it.cause, it.culprit) != (cause, port)));
        let fates =
            self.lost_frames(port).into_iter().chain([(self.count(port, c::TIMEOUT_DISCARDS), "timed out unsent")]);
        let fates = fates.filter(|&(count, _)| count > 0);
        let listed: Vec<_> = fates.clone().map(|(count, fate)| format!("{count} {fate}")).collect();
        let acks = self.record.ports[port].end_to_end.get(end_to_end::ACK_TIMEOUTS.name);
        let short = if self.record.stall.is_none() { self.shortfall(port).0 } else { 0 };
        let counts = [
            (fates.map(|(count, _)| count).sum(), "frame", "It lost ", format!(": {}", listed.join(", "))),
            (credit.recovered * unsaid(Cause::LostCredits), "lost credit", "BB_SC recovered ", String::new()),
            (
                self.count(port, c::CREDIT_EXCESS),
                "claim",
                &format!("{name} refused "),
                " of credit that was not owed".into(),
            ),
            (short * unsaid(Cause::LostCredits), "credit", "It ended short of ", String::new()),
            (it.interruptions * unsaid(Cause::LinkDown), "time", "The link failed or was reset ", String::new()),
            (acks.map_or(0, |&it| it.into()), "ACK", &format!("{name} gave up on "), String::new()),
        ];
        let said = counts.iter().filter(|(count, ..)| *count > 0);
        let mut remarks: Vec<_> =
            said.map(|(count, noun, before, after)| format!("{before}{}{after}.", counted(*count, noun))).collect();
        if let (words @ 1.., []) = (self.count(peer, c::INVALID_WORDS), &remarks[..]) {
            remarks.push(format!("{} reached {other}.", counted(words, "damaged word")));
        }
        remarks.extend(self.headroom(port));
        remarks
    }

    /// Under pause: how the peer's buffer coped.
    fn headroom(&self, port: usize) -> Option<String> {
        let (peer, name) = (&self.record.ports[self.plan.peer(port)].snapshot, self.plan.name(self.plan.peer(port)));
        let buffer = peer.pause.as_ref()?;
        let headroom = buffer.buffer_bytes - buffer.pause_threshold;
        let needed = headroom_for(self.plan.speed_of(port), self.plan.cable(port).distance);
        match (peer.get(c::OVERRUNS), self.struck(port, FaultKind::XoffLost)) {
            (0, _) => (buffer.peak_buffered_bytes.checked_sub(buffer.pause_threshold))
                .map(|used| format!("{name} dropped nothing, and used {used} of its {headroom} bytes of headroom.")),
            (_, 0) => (headroom < needed)
                .then(|| format!("{name} has {headroom} bytes of headroom, and this link calls for {needed}.")),
            (_, lost) => Some(format!("That followed {}.", counted(lost, "lost XOFF"))),
        }
    }
}
