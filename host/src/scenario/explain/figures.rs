//! What the judge is told of each port of a run.

use bbcredit_hdl::protocol::GAP_WORDS;
use bbcredit_hdl::registers::{Register, counters as c, end_to_end};

use super::Explainer;
use crate::causes::{Acks, Credit, Figures, Pace, Pause, Reader};
use crate::driver::{FaultKind, LoginMode, PortSettings};
use crate::scenario::plan::PlannedFlow;
use crate::scenario::record::{Reading, Seen};
use crate::scenario::report::roughly;
use crate::sizing::{Back, CreditLoop, Exchange, MAX_FRAMES, headroom_for};
use crate::units::{FrameSize, TimeSpan};

/// Word times by which an elastic buffer may make a credit's round longer than its quickest.
const DRIFT_WORDS: u64 = 4;
/// The share of what a link can take from which it sets the pace.
const NEARLY: f64 = 0.9;

impl Explainer<'_> {
    pub(super) fn struck(&self, port: usize, kind: FaultKind) -> u64 {
        self.record.strikes[port].iter().find(|it| it.0 == kind).map_or(0, |it| it.1.into())
    }

    fn mean_words(&self, port: usize) -> f64 {
        self.count(port, c::BYTES_OUT) as f64 / 4.0 / self.count(port, c::FRAMES_OUT).max(1) as f64
    }

    /// The seconds that a port's mean frame and its gap take.
    fn slot(&self, port: usize) -> f64 {
        let gap = self.plan.flow_control().overhead_words() as f64;
        (self.mean_words(port) + gap) / self.plan.speed_of(port).word_rate_hz() as f64
    }

    /// The seconds over which a port is judged: those in which it had traffic to send.
    fn span(&self, port: usize) -> f64 {
        let snapshot = &self.record.ports[port].snapshot;
        let sending = snapshot.get(c::FRAMES_OUT) as f64 * self.slot(port);
        let by_share = snapshot.utilization.filter(|&share| share > 0.0 && sending > 0.0).map(|share| sending / share);
        let offered = self
            .plan
            .window
            .as_ref()
            .map(|it| it.end - it.start)
            .or(self.record.offered.get(&port).copied())
            .map(TimeSpan::seconds);
        offered
            .or(by_share)
            .unwrap_or(self.plan.speed_of(port).time(snapshot.get(c::ELAPSED_CYCLES)).seconds())
            .max(1e-12)
    }

    /// The seconds that the simulator saw a port spend on something. A board has no such figure.
    fn seen(&self, port: usize, total: impl Fn(&Seen) -> u64) -> Option<f64> {
        let at = |reading: &Reading| reading.ports.get(port).map(&total);
        Some(self.plan.speed.time(at(&self.record.closing)? - at(&self.record.opening)?).seconds())
    }

    pub(super) fn figures(&self, port: usize) -> Figures {
        let (plan, peer, span) = (self.plan, self.plan.peer(port), self.span(port));
        let (snapshot, count) = (&self.record.ports[port].snapshot, |counter| self.count(port, counter));
        let rate = |port| self.plan.speed_of(port).word_rate_hz() as f64;
        let flows: Vec<_> = plan.flows.iter().filter(|flow| flow.path.contains(&port)).collect();
        let is_paced = flows.iter().all(|flow| plan.traffic(flow).gap > TimeSpan::ZERO);
        let interruptions = count(c::LINK_RESETS) + count(c::LINK_FAILURES);
        let was_down = interruptions + count(c::OLS_OUT) + count(c::OLS_IN) > 0;
        // A board counts waits in whole ticks, so a short run may show none.
        let ticks = |ticks| (TimeSpan::TXWAIT_TICK * ticks).seconds();
        let counted_wait = ticks(count(c::TXWAIT_TICKS) + count(c::TX_TRANSITIONS_TO_ZERO).min(1));
        let asked = self.record.ports[peer].snapshot.pause.as_ref().map(|it| it.rxwait_ticks);
        let lost_frames: u64 = self.lost_frames(port).iter().map(|(count, _)| count).sum();
        let payload = 4.0 * (self.mean_words(port) - f64::from(FrameSize::MIN.words())).max(0.0);
        let arrived = 1.0 - (lost_frames as f64 / count(c::FRAMES_OUT).max(1) as f64).min(1.0);
        let ring = self.wire.and_then(|wire| wire.deadlock.as_ref()).map(|(ring, ..)| ring);
        Figures {
            name: plan.name(port).into(),
            peer,
            speed: Some(self.plan.speed_of(port)),
            busy: snapshot.utilization,
            waiting: Some(self.seen(port, |seen| seen.waiting).unwrap_or(counted_wait) / span),
            down: self.seen(port, |seen| seen.down).map_or(f64::from(was_down), |down| down / span),
            returns: f64::from(!is_paced),
            load: Some(flows.iter().map(|flow| plan.load(flow) * rate(flow.source()) / rate(port)).sum()),
            sources: flows.iter().map(|flow| flow.source()).collect(),
            payload_rate: Some(arrived * payload / self.slot(port)),
            frames: Some(count(c::FRAMES_OUT)),
            // A link that goes down drops the frame that was waiting.
            dropped: count(c::TIMEOUT_DISCARDS).saturating_sub(interruptions),
            damaged: if was_down { self.damaged(port).saturating_sub(interruptions) } else { lost_frames },
            interruptions,
            ended_down: !snapshot.status.link_up,
            pause: asked.map(|asked| Pause {
                unasked: ticks(count(c::TXWAIT_TICKS).saturating_sub(asked)) / span
                    * self.struck(port, FaultKind::XonLost).min(1) as f64,
                resume_needed: headroom_for(self.plan.speed_of(port), plan.cable(port).distance),
            }),
            acks: None,
            reader: self.reader(port),
            ring: ring.filter(|ring| ring.contains(&port)).map(|ring| ring[0]),
            credit: if plan.is_pause() { Credit::default() } else { self.credit(port) },
        }
    }

    /// It needs the figures of every port on the flow's way.
    pub(super) fn acks(&self, flow: &PlannedFlow) -> Acks {
        let read = |register: Register| *self.record.ports[flow.source()].end_to_end.get(register.name).unwrap_or(&0);
        let is_full = |&port: &usize| {
            let it = &self.ports[port];
            it.waiting > Some(1.0 - NEARLY) || (it.load > Some(1.0) && it.busy >= Some(NEARLY))
        };
        // Each hop takes a credit's round, and as long again for the ACK as for a frame of its size.
        let hop = |&port: &usize| {
            let ack = CreditLoop { frame_words: FrameSize::MIN.words().into(), round_trip_cycles: 0, ..self.way(port) };
            (self.way(port).cycles() + ack.cycles()) / self.plan.speed_of(port).word_rate_hz() as f64
        };
        let round: f64 = flow.path.iter().map(hop).sum();
        let given = flow.shape.ee_credits.unwrap_or(end_to_end::EE_CREDITS.default);
        let allowed = f64::from(given) * self.slot(self.plan.peer(flow.destination)) / round;
        let is_slow = self.ports[flow.destination].slowest_pace().is_some_and(|pace| pace.rate < allowed);
        Acks {
            given: given.into(),
            waiting: (TimeSpan::TXWAIT_TICK * read(end_to_end::EE_WAIT_TICKS).into()).seconds()
                / self.span(flow.source()),
            is_paced: is_slow || flow.path[1..].iter().any(is_full),
            needed: (round * self.plan.load(flow) / self.slot(flow.source())).ceil() as u64 + 1,
        }
    }

    fn reader(&self, port: usize) -> Reader {
        let (plan, record, sender) = (self.plan, self.record, self.plan.peer(port));
        let span = self.span(sender);
        if plan.ports[port].on_switch {
            let outputs = record.closing.ports.get(port).into_iter().flat_map(|seen| seen.blocked_by.keys());
            let blocked = |output| self.seen(port, |seen| *seen.blocked_by.get(output).unwrap_or(&0));
            return Reader::Switch(outputs.map(|output| (*output, blocked(output).unwrap_or(0.0) / span)).collect());
        }
        let offer = plan.flow_from(sender).map(|flow| flow.shape.start);
        let start = plan.window.as_ref().map(|window| window.start).or(offer).unwrap_or_default().seconds();
        let since = |(since, _): &(TimeSpan, PortSettings)| ((since.seconds() - start) / span).clamp(0.0, 1.0);
        let states = &record.settings[port];
        let pace = |(state, until): (&(TimeSpan, PortSettings), f64)| {
            let (rate, hold) = (state.1.drain.map_or(1.0, |it| it.fraction()), state.1.drain_hold.unwrap_or_default());
            let manner = match hold {
                _ if rate == 0.0 => "stopped emptying its buffer".into(),
                TimeSpan::ZERO => format!("emptied its buffer at {:.1}% of line rate", rate * 100.0),
                _ => format!("held each frame for {hold}"),
            };
            Pace { time: until - since(state), rate: 1.0 / (1.0 / rate + hold.seconds() / self.slot(sender)), manner }
        };
        let has_read = |seen: &Seen| seen.delivered.values().any(|from| from.last >= record.closing.cycle);
        Reader::Device {
            paces: states.iter().zip(states.iter().skip(1).map(since).chain([1.0])).map(pace).collect(),
            stopped: record.last.ports.get(port).is_some_and(|seen| seen.holds_frames && !has_read(seen)),
        }
    }

    /// The credits that a port lacked at the end, and the most that it lacked at any time.
    pub(super) fn shortfall(&self, port: usize) -> (u64, u64) {
        let [own, peer] = [port, self.plan.peer(port)].map(|end| &self.record.ports[end].snapshot);
        // Frozen counters show the credit that was on its way, but the wire has then been audited.
        if let Some(seen) = self.record.last.ports.get(port).filter(|_| self.plan.is_audited) {
            return (seen.credits_still_lost.into(), seen.credits_lost.into());
        }
        let short = own.status.tx_credits.saturating_sub(own.tx_credit_remaining + peer.status.buffers_used);
        let short = u64::from(short) * u64::from(own.status.link_up && own.knows("tx_credit_remaining"));
        (short, short.max(self.struck(port, FaultKind::RrdyLost) + self.struck(port, FaultKind::SofLost)))
    }

    fn credit(&self, port: usize) -> Credit {
        let (plan, peer, status) = (self.plan, self.plan.peer(port), &self.record.ports[port].snapshot.status);
        let has_login = self.has_login(port);
        let stated = self.record.settings[if has_login { peer } else { port }].iter();
        let stated = stated.filter_map(|(_, it)| if has_login { it.credits } else { it.tx_credits });
        let given = u64::from(stated.chain(status.link_up.then_some(status.tx_credits)).min().unwrap_or(1).max(1));
        let timeouts = self.count(port, c::CREDIT_LOSS);
        // Across extenders even a recovery that cannot be proved false is no sign of a loss.
        let is_extended = plan.cable(port).extender_buffers.is_some();
        let actions = self.count(port, c::BB_SCR_ACTIONS) + self.count(port, c::BB_SCS_ACTIONS);
        let recovered = self.count(port, c::BB_SCR_CREDITS_RESTORED) + self.count(peer, c::BB_SCS_CREDITS_RESENT);
        let (recovered, (short, most)) = (recovered * u64::from(!is_extended), self.shortfall(port));
        let way = self.way(port);
        let (out, back) = (self.frame_words(port), self.frame_words(peer));
        // A design that keeps a reserve, or holds R_RDYs back, would undo any advice.
        let is_plain = !is_extended && [port, peer].iter().all(|end| !self.record.with_own_policy.contains(end));
        // More credit lets the peer send all that it has, unless it is this port's reader that holds it back.
        let offered = plan.flow_from(peer).filter(|_| self.is_prompt(port) && !plan.ports[port].on_switch);
        let load = offered.map(|flow| plan.load(flow)).or(self.record.ports[peer].snapshot.utilization);
        let back = if peer == port { Back::Looped } else { Back::Frames(&back, load.unwrap_or(1.0)) };
        let exchange = Exchange { out: &out, back, bb_sc_n: status.bb_sc_n };
        let needed = (!out.is_empty() && is_plain).then(|| exchange.credits(way));
        Credit {
            given: Some(given),
            window: Some(way.window(given)),
            tolerance: 0.0,
            round: is_plain.then(|| roughly(self.plan.speed_of(port).time(way.cycles() as u64))),
            needed,
            recovered,
            period: Some(1 << status.bb_sc_n),
            missing: short.max(most.saturating_sub(recovered)),
            // With some credit left, only a peer that held its frames can have kept the port at zero.
            has_leaked: short > 0 || (timeouts > 0 && most >= given),
            timeouts,
            false_claims: self.count(port, c::CREDIT_EXCESS) + actions * u64::from(is_extended),
        }
    }

    pub(super) fn has_login(&self, port: usize) -> bool {
        self.record.settings[port][0].1.mode != Some(LoginMode::Off)
    }

    fn is_prompt(&self, port: usize) -> bool {
        self.record.settings[port].iter().all(|(_, it)| {
            it.drain.is_none_or(|rate| rate.fraction() >= 1.0) && it.drain_hold.unwrap_or_default() == TimeSpan::ZERO
        })
    }

    /// A credit's way round with a prompt peer: as the run measured it, or else by the formula.
    fn way(&self, port: usize) -> CreditLoop {
        let (plan, states) = (self.plan, |port: usize| self.record.settings[port].iter().map(|(_, state)| state));
        let (peer, delay) = (plan.peer(port), states(port).filter_map(|it| it.return_delay).max().unwrap_or_default());
        let formula = CreditLoop {
            frame_words: self.mean_words(port),
            round_trip_cycles: 2 * self.plan.speed_of(port).cycles(plan.cable(port).distance.one_way())
                + self.plan.speed_of(port).cycles(delay),
            cut_through: states(peer).all(|it| it.cut_through == Some(true)),
            width: plan.ports[port].spec.width,
        };
        // Even the quickest R_RDY may have waited for a gap, so the formula is better wherever it is exact.
        let has_other_stages = plan.rtl.is_some() || plan.is_coded(port);
        let timed = self
            .wire
            .filter(|_| has_other_stages && self.is_prompt(peer) && plan.cable(port).extender_buffers.is_none());
        let Some(latency) = timed.and_then(|wire| wire.trips[port].latency[usize::from(!formula.cut_through)]) else {
            return formula;
        };
        let measured = formula.with_latency(latency + DRIFT_WORDS * u64::from(plan.is_coded(port)));
        // Our own port is never quicker than its formula. It seems so if it answers a frame that it dropped.
        if plan.rtl.is_some() || measured.cycles() > formula.cycles() { measured } else { formula }
    }

    /// The frames that a port would send if nothing held it back, in words.
    fn frame_words(&self, port: usize) -> Vec<u32> {
        let Some(flow) = self.plan.flow_from(port).filter(|flow| flow.shape.replay.is_none()) else {
            return self.wire.map(|wire| wire.trips[port].frame_words.clone()).unwrap_or_default();
        };
        let (traffic, status) = (self.plan.traffic(flow), &self.record.ports[port].snapshot.status);
        let (mut left, most) =
            (self.plan.speed_of(port).word_rate_hz() as f64 * self.span(port), status.data_field_size / 4);
        let count =
            if traffic.smallest == traffic.largest { 1 } else { traffic.frames.map_or(usize::MAX, |it| it as usize) };
        let words = traffic.frame_words(self.plan.ports[port].id).map(|words| words.min(most + FrameSize::MIN.words()));
        let fits = |&words: &u32| {
            let had_room = left > 0.0;
            left -= f64::from(words) + GAP_WORDS as f64;
            had_room
        };
        words.take(count.min(MAX_FRAMES)).take_while(fits).collect()
    }
}
