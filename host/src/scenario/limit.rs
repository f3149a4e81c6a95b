//! One sentence on what limited a sender.

use bbcredit_hdl::protocol::GAP_WORDS;
use bbcredit_hdl::registers::counters as c;

use super::Flow;
use crate::driver::{PortSettings, Snapshot};
pub use crate::sizing::FIXED_LATENCY_CYCLES;
use crate::text::counted;
use crate::units::{Distance, Speed, TimeSpan};

/// Utilization from which a link counts as full.
const FULL: f64 = 0.999;

/// What held a port's traffic back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Limit {
    /// Nothing: the line was full.
    LineRate,
    /// Too few credits for the time that one takes to come back.
    Credits,
    /// Credits that went missing.
    LostCredits,
    /// The receiver emptied its buffer too slowly.
    Drain,
    /// No more was offered.
    OfferedLoad,
    /// R_RDYs and checkpoints took room on the line.
    Returns,
    /// The link was reset, or down.
    Interruptions,
}

/// What is known of one direction of the link.
pub(super) struct Direction<'a> {
    pub speed: Speed,
    pub distance: Distance,
    pub flow: &'a Flow,
    pub sender: &'a Snapshot,
    pub receiver: &'a Snapshot,
    pub sender_settings: &'a PortSettings,
    /// Every state that the receiver's settings were in.
    pub receiver_settings: &'a [PortSettings],
}

/// To three figures.
pub(super) fn roughly(span: TimeSpan) -> TimeSpan {
    let unit = 10_u128.pow(span.picos().checked_ilog10().unwrap_or(0).saturating_sub(2));
    TimeSpan::from_picos((span.picos() + unit / 2) / unit * unit)
}

impl Direction<'_> {
    fn cycles(&self, span: Option<TimeSpan>) -> f64 {
        self.speed.cycles(span.unwrap_or_default()) as f64
    }

    /// The share of line rate that the sink took at its slowest, and how that was set.
    fn slowest_sink(&self, slot: f64) -> Option<(f64, String)> {
        let pace = |settings: &PortSettings| {
            let (rate, hold) = (settings.drain?, settings.drain_hold?);
            let how = match (rate.ppm(), hold) {
                (0, _) => "stopped emptying its buffer".into(),
                (_, TimeSpan::ZERO) => format!("emptied its buffer at {:.1}% of line rate", rate.fraction() * 100.0),
                _ => format!("held each frame for {hold}"),
            };
            Some((slot / (slot / rate.fraction() + self.cycles(Some(hold))), how))
        };
        self.receiver_settings.iter().filter_map(pace).min_by(|a, b| a.0.total_cmp(&b.0))
    }

    pub fn explain(&self) -> Option<(Limit, String)> {
        let Self { sender, receiver, speed, .. } = *self;
        let (share, frames) = (sender.utilization?, sender.get(c::FRAMES_OUT));
        let words = sender.get(c::BYTES_OUT).checked_div(4 * frames)? as f64;
        let slot = words + GAP_WORDS as f64;
        let payload = share * (words - 9.0).max(0.0) / slot * 4.0 * speed.word_rate_hz() as f64 / 1e6;

        let cuts_through = self.receiver_settings.iter().any(|settings| settings.cut_through == Some(true));
        let loop_cycles = self.cycles(Some(self.distance.round_trip()))
            + self.cycles(self.sender_settings.return_delay)
            + words * if cuts_through { 1.0 } else { 2.0 }
            + FIXED_LATENCY_CYCLES as f64;
        let credits = u64::from(sender.status.tx_credits);
        let window = (credits as f64 * slot / loop_cycles).min(1.0);

        let recovered = sender.get(c::BB_SCR_CREDITS_RESTORED) + receiver.get(c::BB_SCS_CREDITS_RESENT);
        let missing = credits.saturating_sub((sender.tx_credit_remaining + receiver.status.buffers_used).into());
        let lost = recovered + if sender.status.link_up { missing } else { 0 };
        let interruptions =
            sender.get(c::LINK_RESETS) + sender.get(c::LINK_FAILURES) + sender.get(c::OLS_OUT) + sender.get(c::OLS_IN);
        let idle_cycles = frames as f64 * slot * (1.0 / share - 1.0);
        // Waits are counted in whole ticks, so a short run may show none.
        let waited = self.cycles(Some(sender.time(c::TXWAIT_TICKS))) + self.cycles(Some(TimeSpan::TXWAIT_TICK));
        let starved = sender.get(c::TX_TRANSITIONS_TO_ZERO) > 0 && waited >= idle_cycles / 2.0;
        let slow_sink = self.slowest_sink(slot).filter(|(pace, _)| *pace < window && (lost == 0 || share > 0.8 * pace));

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
        } else if !starved && self.flow.gap > TimeSpan::ZERO {
            (Limit::OfferedLoad, format!("{from} offered no more"))
        } else if !starved {
            (Limit::Returns, format!("the R_RDYs and checkpoints that {from} sent between frames took the rest"))
        } else if lost > 0 && share < 0.97 * window {
            (
                Limit::LostCredits,
                format!("lost credits limited it: {lost} went missing, and BB_SC recovered {recovered}"),
            )
        } else {
            let needed = ((loop_cycles / slot).ceil() as u64).max(credits + 1);
            let (have, takes) = (counted(credits, "credit"), roughly(speed.time(loop_cycles as u64)));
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
}
