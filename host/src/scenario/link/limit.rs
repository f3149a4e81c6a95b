//! One sentence on what limited a sender.

use bbcredit_hdl::registers::counters as c;

use crate::driver::PortSettings;
use crate::scenario::Limit;
use crate::scenario::plan::{Plan, PlannedFlow};
use crate::scenario::record::Record;
use crate::scenario::report::roughly;
use crate::sizing::CreditLoop;
use crate::text::counted;
use crate::units::TimeSpan;

/// Utilization from which a link counts as full.
const FULL: f64 = 0.999;

pub(super) fn explain(plan: &Plan, flow: &PlannedFlow, record: &Record) -> Option<(Limit, String)> {
    let (speed, ends) = (plan.speed, [flow.source(), flow.destination]);
    let [sender, receiver] = ends.map(|port| &record.ports[port].snapshot);
    let [sender_settings, receiver_settings] = ends.map(|port| record.settings[port].iter().map(|(_, it)| it));
    let cycles = |span: Option<TimeSpan>| speed.cycles(span.unwrap_or_default()) as f64;
    let (share, frames) = (sender.utilization?, sender.get(c::FRAMES_OUT));
    let trip = CreditLoop {
        frame_words: sender.get(c::BYTES_OUT).checked_div(4 * frames)? as f64,
        round_trip_cycles: speed.cycles(plan.cable(0).distance.round_trip() + sender_settings.last()?.return_delay?),
        cut_through: receiver_settings.clone().any(|settings| settings.cut_through == Some(true)),
    };
    let (slot, credits) = (trip.slot(), u64::from(sender.status.tx_credits));
    let payload = share * (trip.frame_words - 9.0).max(0.0) / slot * 4.0 * speed.word_rate_hz() as f64 / 1e6;
    let window = trip.utilization(credits);
    let pace = |settings: &PortSettings| {
        let (rate, hold) = (settings.drain?, settings.drain_hold?);
        let how = match (rate.ppm(), hold) {
            (0, _) => "stopped emptying its buffer".into(),
            (_, TimeSpan::ZERO) => format!("emptied its buffer at {:.1}% of line rate", rate.fraction() * 100.0),
            _ => format!("held each frame for {hold}"),
        };
        Some((slot / (slot / rate.fraction() + cycles(Some(hold))), how))
    };

    let recovered = sender.get(c::BB_SCR_CREDITS_RESTORED) + receiver.get(c::BB_SCS_CREDITS_RESENT);
    let missing = credits.saturating_sub((sender.tx_credit_remaining + receiver.status.buffers_used).into());
    let lost = recovered + if sender.status.link_up { missing } else { 0 };
    let interruptions =
        sender.get(c::LINK_RESETS) + sender.get(c::LINK_FAILURES) + sender.get(c::OLS_OUT) + sender.get(c::OLS_IN);
    let idle_cycles = frames as f64 * slot * (1.0 / share - 1.0);
    // Waits are counted in whole ticks, so a short run may show none.
    let waited = cycles(Some(sender.time(c::TXWAIT_TICKS))) + cycles(Some(TimeSpan::TXWAIT_TICK));
    let starved = sender.get(c::TX_TRANSITIONS_TO_ZERO) > 0 && waited >= idle_cycles / 2.0;
    let slow_sink = receiver_settings
        .filter_map(pace)
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .filter(|(pace, _)| *pace < window && (lost == 0 || share > 0.8 * pace));

    let (from, to) = (sender.port, receiver.port);
    let (limit, cause) = if share >= FULL && !(starved && window < 1.0 && sender.get(c::TXWAIT_TICKS) > 0) {
        (Limit::LineRate, "only the line rate limited it".into())
    } else if let Some((_, how)) = slow_sink.filter(|_| starved) {
        (Limit::Drain, format!("slow drain limited it, since {to} {how}; more credits would not help"))
    } else if sender.get(c::CREDIT_LOSS) > 0 {
        let timeouts = counted(sender.get(c::CREDIT_LOSS), "credit-loss time-out");
        (Limit::LostCredits, format!("time at zero credit limited it, with {timeouts}"))
    } else if interruptions > 0 {
        (Limit::Interruptions, "link resets or time with the link down limited it".into())
    } else if !starved && plan.traffic(flow).gap > TimeSpan::ZERO {
        (Limit::OfferedLoad, format!("{from} offered no more"))
    } else if !starved {
        (Limit::Returns, format!("the R_RDYs and checkpoints that {from} sent between frames took the rest"))
    } else if lost > 0 && share < 0.97 * window {
        (Limit::LostCredits, format!("lost credits limited it: {lost} went missing, and BB_SC recovered {recovered}"))
    } else {
        let needed = trip.credits().max(credits + 1);
        let (have, takes) = (counted(credits, "credit"), roughly(speed.time(trip.cycles() as u64)));
        (
            Limit::Credits,
            format!("its {have} limited it, since one takes {takes} to come back; {needed} would fill the link"),
        )
    };
    let mut repaired = match (limit, recovered) {
        (Limit::LostCredits, _) | (_, 0) => String::new(),
        _ if receiver.get(c::OVERRUNS) > 0 => {
            format!(" BB_SC put back {}, and {to} was overrun.", counted(recovered, "credit"))
        }
        _ => format!(" BB_SC recovered {}.", counted(recovered, "lost credit")),
    };
    if limit == Limit::LineRate && lost > recovered {
        repaired += &format!(" It ended short of {}.", counted(lost - recovered, "credit"));
    }
    let rate = format!("{:.1}% of line rate ({payload:.1} MB/s of payload)", share * 100.0);
    Some((limit, format!("{from} to {to} ran at {rate}: {cause}.{repaired}")))
}
