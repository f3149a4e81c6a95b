//! Why a recorded port was slow: what its own pins can tell the ranking of causes.

use bbcredit_hdl::protocol::{FILL_ROUND_PRIMITIVE, GAP_WORDS, MIN_FRAME_WORDS};
use bbcredit_hdl::registers::counters as c;
use bbcredit_sim::RecordedLink;
use engine_bench::RecordedEngine;

use super::Report;
use crate::causes::{self, Cause, Credit, Figures, percent};
use crate::scenario::{Limit, roughly};
use crate::sizing::{Back, CreditLoop, Exchange};
use crate::text::counted;
use crate::units::{Speed, Width};

/// How far the quickest round of a credit may be from a prompt peer's usual one.
const TOLERANCE: f64 = 0.1;
/// A slow reader makes every frame wait. With fewer waits for each frame than this, they go in bursts.
const IN_BURSTS: f64 = 0.6;
/// A spell at zero credit of this many rounds means that the credit is lost, or that the peer has stopped.
const STALLED_ROUNDS: f64 = 4.0;

/// The traffic that a port or an engine sent. Times are in word times.
#[derive(Default)]
pub(super) struct Sending {
    frames: u64,
    /// For how long it had traffic to send, and how much of that its frames and their gaps took.
    span: u64,
    busy: Option<u64>,
    waiting: u64,
    waits: u64,
    longest_spell: u64,
    down: u64,
    /// The time that its own R_RDYs and checkpoints can have taken.
    returns: u64,
    resets: u64,
    /// A mean frame and its gap, and the payload's share of that.
    slot: f64,
    payload_share: Option<f64>,
    credits: u32,
    bb_sc_n: u32,
    /// A credit's quickest round, and the credits that would fill the link.
    round: Option<f64>,
    needed: Option<u64>,
    /// The share of line rate that its credits allow, where its frames are known one by one.
    window: Option<f64>,
    longest_frame: f64,
    recovered: u64,
    lost: u64,
}

impl Sending {
    /// `None` if the port sent no frame.
    pub fn of_port(link: &RecordedLink, width: Width) -> Option<Self> {
        let (usage, count) = (link.monitor.usage(), |counter| link.counts.get(counter));
        let (start, frames) = (usage.first_sof?, Some(count(c::FRAMES_OUT)).filter(|&frames| frames > 0)?);
        let is_stuck = link.status.tx_credit_remaining == 0 && (link.is_waiting() || !link.status.link_up);
        let frame_words = count(c::BYTES_OUT) as f64 / 4.0 / frames as f64;
        let (slot, [credits, peer_credits, bb_sc_n]) = (frame_words + GAP_WORDS as f64, link.terms());
        let mut it = Self {
            frames,
            span: (if is_stuck { link.cycle } else { usage.busy_until }).saturating_sub(start),
            busy: Some(usage.busy_cycles),
            waiting: link.counts.waiting(),
            waits: link.counts.wait_count(),
            longest_spell: link.counts.longest_spell(),
            down: link.down,
            returns: 2 * (1 + FILL_ROUND_PRIMITIVE as u64) * count(c::FRAMES_IN),
            resets: count(c::LINK_RESETS),
            slot,
            payload_share: Some((frame_words - MIN_FRAME_WORDS as f64).max(0.0) / slot),
            credits,
            bb_sc_n,
            recovered: count(c::BB_SCR_CREDITS_RESTORED),
            lost: link.counts.lost_rrdys(),
            ..Self::default()
        };
        let stored = CreditLoop { frame_words, round_trip_cycles: 0, cut_through: false, width };
        let way = if link.has_joined && link.joined_traffic {
            it.round_of_bursts().map(|round| stored.with_latency((round - 2.0 * frame_words).max(0.0) as u64))
        } else {
            quickest_way(link, stored)
        };
        let out: Vec<_> = link.monitor.frame_words().collect();
        it.round = way.map(CreditLoop::cycles);
        let words_in = (count(c::BYTES_IN) / 4 + GAP_WORDS as u64 * count(c::FRAMES_IN)) as f64;
        let load = words_in / it.span.max(link.receiving_span()).max(1) as f64;
        // A peer that sent all that its credits allow will send more once it has enough.
        let allowed = f64::from(peer_credits) * words_in / count(c::FRAMES_IN).max(1) as f64;
        let is_held = it.round.is_some_and(|round| load * round * (1.0 + 2.0 * TOLERANCE) >= allowed);
        let exchange =
            Exchange { out: &out, back: Back::Frames(&link.received_words, if is_held { 1.0 } else { load }), bb_sc_n };
        let way = way.filter(|_| !out.is_empty());
        it.needed = way.map(|way| exchange.credits(way));
        let window = way.map(|way| exchange.window(way, credits.into()));
        it.window = window.map(|window| if window < 1.0 { window / (1.0 + TOLERANCE / 2.0) } else { window });
        // Most fit in the gaps. The rest are estimated, so they get room to spare.
        let stretch = way.map(|way| 2.0 * exchange.stretch(way) + 1.0);
        it.returns = stretch.map_or(it.returns, |words| it.returns.min((words * frames as f64) as u64));
        it.longest_frame = out.iter().max().map_or(0.0, |&words| words.into());
        Some(it)
    }

    /// A cycle of the engine's clock is `words` word times.
    pub fn of_engine(engine: &RecordedEngine, words: u64) -> Self {
        let (counts, [credits, _, bb_sc_n]) = (&engine.counts, engine.terms());
        let mut it = Self {
            frames: counts.frames[0],
            span: counts.span() * words,
            busy: counts.slot.map(|slot| slot * words * counts.frames[0]),
            waiting: counts.waiting() * words,
            waits: counts.waits,
            longest_spell: counts.longest_spell * words,
            slot: (counts.slot.unwrap_or(1) * words) as f64,
            credits,
            bb_sc_n,
            recovered: counts.recovered[0],
            ..Self::default()
        };
        it.round = if engine.has_joined { it.round_of_bursts() } else { counts.round().map(|it| (it * words) as f64) };
        it.needed = it.round.map(|round| (round / it.slot).ceil() as u64);
        it
    }

    /// In mid-traffic nothing says which frame an R_RDY answers. But a port that waits has all its credit under way.
    fn round_of_bursts(&self) -> Option<f64> {
        let busy = self.busy.filter(|&busy| busy > 0 && self.waiting > 0)? as f64;
        let in_bursts = (self.waits as f64) < IN_BURSTS * self.frames as f64;
        in_bursts.then(|| f64::from(self.credits) * self.slot * (busy + self.waiting as f64) / busy)
    }

    fn share(&self, time: u64) -> f64 {
        (time as f64 / self.span.max(1) as f64).min(1.0)
    }

    fn figures(&self, speed: Speed) -> Figures {
        let (given, missing) = (u64::from(self.credits), self.lost.saturating_sub(self.recovered));
        let is_beyond_any_round = self.round.is_none_or(|round| self.longest_spell as f64 > STALLED_ROUNDS * round);
        Figures {
            name: "a".into(),
            speed: Some(speed),
            busy: self.busy.map(|busy| self.share(busy)),
            waiting: Some(self.share(self.waiting)),
            down: self.share(self.down),
            returns: self.share(self.returns),
            payload_rate: self.payload_share.map(|share| 4.0 * share * speed.word_rate_hz() as f64),
            frames: Some(self.frames),
            interruptions: self.resets,
            credit: Credit {
                given: Some(given),
                window: self.window.or(self.round.map(|round| given as f64 * self.slot / round)),
                // The quickest answer may have been to a damaged frame, which nobody read.
                tolerance: TOLERANCE + self.round.map_or(0.0, |round| self.longest_frame / round),
                round: self.round.map(|round| roughly(speed.time(round as u64))),
                needed: self.needed,
                recovered: self.recovered,
                period: Some(1 << self.bb_sc_n),
                missing,
                has_leaked: is_beyond_any_round && self.share(self.longest_spell) > 0.5 && missing >= given,
                ..Credit::default()
            },
            ..Figures::default()
        }
    }
}

/// A credit's way round as the monitor timed it, with the kind of peer that leaves less of the time unexplained.
fn quickest_way(link: &RecordedLink, stored: CreditLoop) -> Option<CreditLoop> {
    let way = |cut_through: bool| {
        Some(CreditLoop { cut_through, ..stored }.with_latency(link.monitor.credit_latency(!cut_through)?))
    };
    [way(true)?, way(false)?].into_iter().max_by(|a, b| a.cycles().total_cmp(&b.cycles()))
}

/// Adds the utilization and what limited it.
pub(super) fn explain(sending: &Sending, speed: Speed, report: &mut Report) {
    let ports = sending.figures(speed).alone();
    let (busy, charge) = (ports[0].busy, causes::limit(&ports, 0));
    let cause = charge.as_ref().map(|charge| charge.cause);
    if let Some(busy) = busy {
        report.put("utilization", busy);
    }
    if busy.is_none() || cause == Some(Cause::Undecided) {
        let rate = busy.map(|busy| format!("ran at {} of line rate, and ", percent(busy))).unwrap_or_default();
        report.summary.push(format!(
            "a {rate}waited for credit for {} of the time. Its own pins do not show whether its credits were too few, lost \
             or returned late.",
            percent(sending.share(sending.waiting))
        ));
    } else {
        report.put("limited_by", Limit::of(charge.as_ref()));
        report.summary.push(causes::sentence(&ports, 0, charge.as_ref()));
        if let (Some(needed), Some(Cause::TooFewCredits)) = (sending.needed, cause) {
            report.put("credits_needed", needed);
        }
    }
    if sending.recovered > 0 {
        report.summary.push(format!("BB_SC restored {}.", counted(sending.recovered, "lost credit")));
    }
}
