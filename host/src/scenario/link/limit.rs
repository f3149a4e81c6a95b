//! What limited a sender: the cause that took most of the time in which the line was idle.

use bbcredit_hdl::registers::counters as c;

use crate::driver::{LoginMode, PortSettings, Snapshot};
use crate::scenario::Limit;
use crate::scenario::plan::{Plan, PlannedFlow};
use crate::scenario::record::{Record, Seen};
use crate::scenario::report::roughly;
use crate::sizing::CreditLoop;
use crate::text::counted;
use crate::units::TimeSpan;

/// Utilization from which a link counts as full.
pub(super) const FULL: f64 = 0.999;

/// One direction of the link. Times are in cycles.
struct Direction<'a> {
    plan: &'a Plan,
    flow: &'a PlannedFlow,
    record: &'a Record,
    sender: &'a Snapshot,
    receiver: &'a Snapshot,
    frame_words: f64,
    share: f64,
}

/// The idle time that settings alone explain. At each moment the tightest limit takes it all.
#[derive(Default)]
struct Explained {
    credits: f64,
    offered: f64,
    drain: f64,
    /// The longest that one setting of the sink was the tightest, and that setting in words.
    slowest: (f64, String),
}

pub(in crate::scenario) fn explain(plan: &Plan, flow: &PlannedFlow, record: &Record) -> Option<(Limit, String)> {
    let [sender, receiver] = [flow.source(), flow.destination].map(|port| &record.ports[port].snapshot);
    let frame_words = sender.get(c::BYTES_OUT).checked_div(4 * sender.get(c::FRAMES_OUT))? as f64;
    Some(Direction { plan, flow, record, sender, receiver, frame_words, share: sender.utilization? }.explain())
}

impl Direction<'_> {
    fn cycles(&self, span: TimeSpan) -> f64 {
        self.plan.speed.cycles(span) as f64
    }

    fn settings(&self, port: usize, time: f64) -> &PortSettings {
        let states = &self.record.settings[port];
        &states[states.partition_point(|(since, _)| self.cycles(*since) <= time).saturating_sub(1)].1
    }

    /// The credits, and their way round, at a time.
    fn credit_loop(&self, time: f64) -> (u64, CreditLoop) {
        let (own, peer) = (self.settings(self.flow.source(), time), self.settings(self.flow.destination, time));
        let round_trip = self.plan.cable(0).distance.round_trip() + own.return_delay.unwrap_or_default();
        let (round_trip_cycles, cut_through) = (self.plan.speed.cycles(round_trip), peer.cut_through == Some(true));
        let credits = if own.mode == Some(LoginMode::Off) { own.tx_credits } else { peer.credits };
        (
            credits.unwrap_or(1).into(),
            CreditLoop { frame_words: self.frame_words, round_trip_cycles, cut_through, width: self.plan.width() },
        )
    }

    /// For how long traffic was offered.
    fn span(&self) -> f64 {
        let busy = self.sender.get(c::FRAMES_OUT) as f64 * self.credit_loop(0.0).1.slot();
        let measured = self.record.offered.get(&self.flow.source()).map(|&span| self.cycles(span));
        measured.unwrap_or(busy / self.share.max(f64::MIN_POSITIVE))
    }

    fn explained(&self, span: f64) -> Explained {
        let start = self.cycles(self.flow.shape.start);
        let changes =
            self.record.settings.iter().flatten().map(|(since, _)| self.cycles(*since).clamp(start, start + span));
        let mut times: Vec<_> = changes.chain([start, start + span]).collect();
        times.sort_by(f64::total_cmp);
        let mut sums = Explained::default();
        for &[from, to] in times.array_windows() {
            let ((credits, trip), sink) = (self.credit_loop(from), self.settings(self.flow.destination, from));
            let (rate, hold) = (sink.drain.unwrap_or_default(), sink.drain_hold.unwrap_or_default());
            let pace = trip.slot() / (trip.slot() / rate.fraction() + self.cycles(hold));
            let offered = (trip.slot() / (self.frame_words + self.cycles(self.plan.traffic(self.flow).gap))).min(1.0);
            let window = trip.utilization(credits);
            let idle = (to - from) * (1.0 - pace.min(offered).min(window));
            if pace < offered.min(window) {
                sums.drain += idle;
                let how = match (rate.ppm(), hold) {
                    (0, _) => "stopped emptying its buffer".into(),
                    (_, TimeSpan::ZERO) => {
                        format!("emptied its buffer at {:.1}% of line rate", rate.fraction() * 100.0)
                    }
                    _ => format!("held each frame for {hold}"),
                };
                sums.slowest = if idle > sums.slowest.0 { (idle, how) } else { sums.slowest };
            } else {
                *if offered < window { &mut sums.offered } else { &mut sums.credits } += idle;
            }
        }
        sums
    }

    fn recovered(&self) -> u64 {
        self.sender.get(c::BB_SCR_CREDITS_RESTORED) + self.receiver.get(c::BB_SCS_CREDITS_RESENT)
    }

    /// Credits that went missing, whether or not they came back.
    fn lost(&self) -> u64 {
        let (own, held) = (&self.sender.status, self.receiver.status.buffers_used);
        let missing = own.tx_credits.saturating_sub(self.sender.tx_credit_remaining + held);
        self.recovered() + if own.link_up { missing.into() } else { 0 }
    }

    /// The idle time, shared among its causes.
    fn losses(&self, span: f64, explained: &Explained) -> [(Limit, f64); 6] {
        let (sender, port, idle) = (self.sender, self.flow.source(), span * (1.0 - self.share));
        let interruptions =
            [c::LINK_RESETS, c::LINK_FAILURES, c::OLS_OUT, c::OLS_IN].map(|it| sender.get(it)).iter().sum::<u64>();
        let observed = |total: fn(&Seen) -> u64| {
            Some((total(self.record.last.ports.get(port)?) - total(&self.record.opening.ports[port])) as f64)
        };
        // A board counts waits in whole ticks, so a short run may show none.
        let ticks = sender.get(c::TXWAIT_TICKS) + u64::from(sender.get(c::TX_TRANSITIONS_TO_ZERO) > 0);
        let waited = observed(|seen| seen.waiting).unwrap_or(self.cycles(TimeSpan::TXWAIT_TICK * ticks)).min(idle);
        let down = observed(|seen| seen.down).unwrap_or(if interruptions > 0 { idle } else { 0.0 }).min(idle - waited);
        // Frames that are dropped take time too.
        let (waited, spare) = if sender.get(c::TIMEOUT_DISCARDS) > 0 && explained.offered == 0.0 {
            (idle - down, 0.0)
        } else {
            (waited, idle - waited - down)
        };

        // A stopped sink also holds up the link resets that it brings about.
        let timed_out = down * (sender.get(c::CREDIT_LOSS) as f64 / interruptions.max(1) as f64).min(1.0);
        let drain = explained.drain.min(waited + timed_out);
        let starved = waited + timed_out - drain;
        let loses = self.lost() > 0 || sender.get(c::CREDIT_LOSS) > 0 || self.record.ports[port].faults_injected > 0;
        // Too few credits cost time only while some are still going round.
        let spell = self.cycles(TimeSpan::TXWAIT_TICK * sender.longest_zero_credit_ticks.into());
        let stuck = if spell > 2.0 * self.credit_loop(span).1.cycles() {
            spell * sender.get(c::CREDIT_LOSS).max(1) as f64
        } else {
            0.0
        };
        let going = (1.0 - (stuck.min(starved) + down) / span).max(0.0);
        let credits = if loses {
            (explained.credits * going).min(starved)
        } else if explained.credits > 0.0 || drain == 0.0 {
            starved
        } else {
            0.0
        };
        let is_paced = self.plan.traffic(self.flow).gap > TimeSpan::ZERO;
        [
            (Limit::Returns, if is_paced { 0.0 } else { spare }),
            (Limit::OfferedLoad, if is_paced { spare } else { 0.0 }),
            (Limit::Interruptions, down - timed_out),
            (Limit::LostCredits, if loses { starved - credits } else { 0.0 }),
            (Limit::Credits, credits),
            (Limit::Drain, drain),
        ]
    }

    fn explain(&self) -> (Limit, String) {
        let (&Self { sender, receiver, share, .. }, speed, span) = (self, self.plan.speed, self.span());
        let (explained, (credits, trip)) =
            (self.explained(span), self.credit_loop(self.cycles(self.flow.shape.start) + span));
        let is_full = share >= FULL && !(trip.utilization(credits) < 1.0 && sender.get(c::TXWAIT_TICKS) > 0);
        let most = self.losses(span, &explained).into_iter().max_by(|a, b| a.1.total_cmp(&b.1));
        let limit = most.filter(|_| !is_full).map_or(Limit::LineRate, |(limit, _)| limit);

        let (from, to, lost, recovered) = (sender.port, receiver.port, self.lost(), self.recovered());
        let cause = match (limit, sender.get(c::CREDIT_LOSS)) {
            (Limit::LineRate, _) => "only the line rate limited it".into(),
            (Limit::Drain, _) => {
                format!("slow drain limited it, since {to} {}; more credits would not help", explained.slowest.1)
            }
            (Limit::Interruptions, _) => "link resets or time with the link down limited it".into(),
            (Limit::OfferedLoad, _) => format!("{from} offered no more"),
            (Limit::Returns, _) => format!("the R_RDYs and checkpoints that {from} sent between frames took the rest"),
            (Limit::LostCredits, 0) => {
                format!("lost credits limited it: {lost} went missing, and BB_SC recovered {recovered}")
            }
            (Limit::LostCredits, timeouts) => {
                format!("time at zero credit limited it, with {}", counted(timeouts, "credit-loss time-out"))
            }
            (Limit::Credits | Limit::Thresholds | Limit::LostXon, _) => {
                let (have, takes) = (counted(credits, "credit"), roughly(speed.time(trip.cycles() as u64)));
                let needed = trip.credits().max(credits + 1);
                let ends = [self.flow.source(), self.flow.destination];
                if ends.iter().any(|end| self.record.with_own_policy.contains(end)) {
                    format!("its {have} limited it")
                } else {
                    format!("its {have} limited it, since one takes {takes} to come back; {needed} would fill the link")
                }
            }
        };
        let overrun = if receiver.get(c::OVERRUNS) > 0 { format!(", and {to} was overrun") } else { String::new() };
        let mut repaired = if limit == Limit::LostCredits || recovered == 0 {
            String::new()
        } else if overrun.is_empty() {
            format!(" BB_SC recovered {}.", counted(recovered, "lost credit"))
        } else {
            format!(" BB_SC put back {}{overrun}.", counted(recovered, "credit"))
        };
        if let refused @ 1.. = self.sender.get(c::CREDIT_EXCESS) {
            repaired += &format!(" {from} refused {} of credit that was not owed.", counted(refused, "claim"));
        }
        if limit != Limit::LostCredits && lost > recovered && self.record.stall.is_none() {
            repaired += &format!(" It ended short of {}.", counted(lost - recovered, "credit"));
        }
        let payload = share * (self.frame_words - 9.0).max(0.0) / trip.slot() * 4.0 * speed.word_rate_hz() as f64 / 1e6;
        let rate = format!("{:.1}% of line rate ({payload:.1} MB/s of payload)", share * 100.0);
        (limit, format!("{from} to {to} ran at {rate}: {cause}.{repaired}"))
    }
}
