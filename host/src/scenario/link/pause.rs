//! What limited the senders of a link under pause.

use bbcredit_hdl::pause::ethernet::OVERHEAD_BYTES;
use bbcredit_hdl::protocol::GAP_WORDS;
use bbcredit_hdl::registers::counters as c;

use crate::driver::FaultKind;
use crate::scenario::Limit;
use crate::scenario::plan::{Plan, PlannedFlow};
use crate::scenario::record::{Record, Seen};
use crate::scenario::report::roughly;
use crate::sizing::headroom_for;
use crate::text::counted;
use crate::units::TimeSpan;

/// The cycles that a flow's delivered frames took of the line, and those from its first arrival to its last delivery.
fn deliveries(plan: &Plan, flow: &PlannedFlow, record: &Record) -> Option<(f64, f64)> {
    let seen = record.last.ports[flow.destination].delivered.values().next()?;
    let busy = seen.cycles + seen.frames * (u64::from(OVERHEAD_BYTES) / 4 - GAP_WORDS as u64);
    let arrives = record.opening.cycle + plan.speed.cycles(flow.shape.start + plan.cable(0).distance.one_way());
    // A frame is stored whole before it is sent, and again before it is read.
    Some((busy as f64, seen.last.saturating_sub(arrives + (seen.cycles + busy) / seen.frames).max(busy) as f64))
}

/// The share of line rate at which a flow's frames were delivered.
pub(in crate::scenario) fn throughput(plan: &Plan, flow: &PlannedFlow, record: &Record) -> Option<f64> {
    flow.shape.replay.is_none().then(|| deliveries(plan, flow, record).map_or(0.0, |(busy, span)| busy / span))
}

pub(in crate::scenario) fn explain(plan: &Plan, flow: &PlannedFlow, record: &Record) -> Option<(Limit, String)> {
    let [sender, receiver] = [flow.source(), flow.destination].map(|port| &record.ports[port].snapshot);
    let (share, buffer, (from, to)) = (sender.utilization?, receiver.pause.as_ref()?, (sender.port, receiver.port));
    let frame_bytes = sender.get(c::BYTES_OUT).checked_div(sender.get(c::FRAMES_OUT))? as f64;
    let slot_bytes = frame_bytes + f64::from(OVERHEAD_BYTES);
    let observed = |port: usize, total: fn(&Seen) -> u64| {
        (total(&record.last.ports[port]) - total(&record.opening.ports[port])) as f64
    };
    let struck = |kind| record.strikes[flow.source()].iter().find(|it| it.0 == kind).map_or(0, |it| u64::from(it.1));
    let time = |cycles: f64| roughly(plan.speed.time(cycles as u64));

    let busy = sender.get(c::FRAMES_OUT) as f64 * slot_bytes / 4.0;
    let idle = busy / share.max(f64::MIN_POSITIVE) - busy;
    let paused = observed(flow.source(), |seen| seen.no_credit);
    let unasked =
        plan.speed.cycles(TimeSpan::TXWAIT_TICK * sender.get(c::TXWAIT_TICKS).saturating_sub(buffer.rxwait_ticks));
    let dry = deliveries(plan, flow, record).map_or(0.0, |it| it.1 - observed(flow.destination, |seen| seen.occupied));
    let is_held_back = observed(flow.source(), |seen| seen.waiting) > idle / 2.0 || sender.get(c::TIMEOUT_DISCARDS) > 0;
    let (limit, cause) = if share >= super::limit::FULL {
        (Limit::LineRate, "only the line rate limited it".into())
    } else if !is_held_back && plan.traffic(flow).gap == TimeSpan::ZERO && sender.pause.as_ref()?.pause_frames_out > 0 {
        (Limit::Returns, format!("the pause frames that {from} sent between frames took the rest"))
    } else if !is_held_back {
        (Limit::OfferedLoad, format!("{from} offered no more"))
    } else if struck(FaultKind::XonLost) > 0 && unasked as f64 > paused / 2.0 {
        let lost = counted(struck(FaultKind::XonLost), "lost XON");
        (Limit::LostXon, format!("{lost} left it paused for {} longer than {to} asked", time(unasked as f64)))
    } else if dry > idle / 2.0 {
        let cause =
            format!("its thresholds limited it, since {to}'s buffer ran dry for {} while it was paused", time(dry));
        (Limit::Thresholds, cause)
    } else {
        (Limit::Drain, format!("slow drain limited it, since {to} paused it for {}", time(paused)))
    };
    let payload = share * (frame_bytes - 36.0).max(0.0) / slot_bytes * 4.0 * plan.speed.word_rate_hz() as f64 / 1e6;
    let mut text =
        format!("{from} to {to} ran at {:.1}% of line rate ({payload:.1} MB/s of payload): {cause}.", share * 100.0);

    let headroom = buffer.buffer_bytes - buffer.pause_threshold;
    if let dropped @ 1.. = receiver.get(c::OVERRUNS) {
        let needed = headroom_for(plan.speed, plan.cable(0).distance);
        text += &format!(" {to} dropped {}", counted(dropped, "frame"));
        text += &match struck(FaultKind::XoffLost) {
            0 if headroom < needed => {
                format!(": it has {headroom} bytes of headroom, and this link calls for {needed}.")
            }
            0 => ".".into(),
            lost => format!(" after {}.", counted(lost, "lost XOFF")),
        };
    } else if let Some(used) = buffer.peak_buffered_bytes.checked_sub(buffer.pause_threshold) {
        text += &format!(" {to} dropped nothing, and used {used} of its {headroom} bytes of headroom.");
    }
    if let discards @ 1.. = sender.get(c::TIMEOUT_DISCARDS) {
        text += &format!(" {from} dropped {} after its pause time-out.", counted(discards, "frame"));
    }
    Some((limit, text))
}
