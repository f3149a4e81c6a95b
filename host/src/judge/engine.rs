//! An engine, by its strobes.

use std::ops::ControlFlow;

use bbcredit_hdl::registers::counters as c;
use bbcredit_sim::Timeline;
use dump::Cycle;
use engine_bench::{FIGURE_PINS, Handshake, OFFER_PINS, RecordedEngine, Rule, Terms, recorded_pins};

use super::clock::Clock;
use super::limit::{self, Sending};
use super::report::{Dated, MAX_LISTED, Report};
use super::subject::Subject;
use super::{Case, JudgeError, Options};
use crate::units::{Speed, TimeSpan};

/// The rules to which a breach is laid, and which can therefore be waived.
const BREAKABLE: [Rule; 8] = [
    Rule::CreditLimit,
    Rule::RrdyPerBuffer,
    Rule::BbScsPlace,
    Rule::BbScrPlace,
    Rule::OfferStays,
    Rule::CreditShown,
    Rule::ZeroCounts,
    Rule::RecoveryCounts,
];

/// The rules whose situations a bench may bring about, each with the rule that its breach is laid to.
const SITUATIONS: [(Rule, Rule); 8] = [
    (Rule::CreditReturn, Rule::CreditLimit),
    (Rule::TakeAndReturn, Rule::CreditLimit),
    (Rule::SurplusRrdy, Rule::CreditLimit),
    (Rule::LostRrdy, Rule::CreditLimit),
    (Rule::FalseCheckpoint, Rule::CreditLimit),
    (Rule::FreeAndAnswer, Rule::RrdyPerBuffer),
    (Rule::DroppedFrame, Rule::RrdyPerBuffer),
    (Rule::LostFrame, Rule::RrdyPerBuffer),
];

/// An engine in the course of being judged.
struct Hearing<'a> {
    options: &'a Options,
    subject: &'a Subject,
    terms: Terms,
    engine: RecordedEngine,
    clock: Clock,
    broken: Vec<Rule>,
    violations: Vec<Dated>,
    violation_count: u64,
    timeline: Timeline,
}

fn has(subject: &Subject, pin: &str) -> bool {
    recorded_pins().into_iter().zip(&subject.probes).any(|(name, probe)| name == pin && probe.is_some())
}

/// The terms of `check` for the pins that the dump has.
fn terms(subject: &Subject, options: &Options) -> Result<Terms, JudgeError> {
    let has = |pin| has(subject, pin);
    let knows_buffers = options.rx_credits.is_some() || has("rx_credits");
    let mut terms = Terms {
        transmits: has("frame_sent"),
        receives: has("buffer_freed"),
        drops: has("frame_dropped"),
        latency: options.max_latency,
        ..Terms::default()
    };
    let interface = &mut terms.interface;
    (interface.handshake, interface.max_hold) = (options.handshake, options.max_hold);
    interface.initial_grant = options.initial_grant;
    interface.figures =
        FIGURE_PINS.map(|pin| has(pin) && (pin != "rx_reached_zero" || knows_buffers && has("frame_received")));
    let waived = options.waived(&BREAKABLE, Rule::name)?;
    // The rules that build on a checkpoint's place are still judged when that is waived.
    terms.waived = waived.into_iter().filter(|rule| !matches!(rule, Rule::BbScsPlace | Rule::BbScrPlace)).collect();

    if options.wire_pcap.is_some() {
        Err(JudgeError::Flag("an engine's strobes hold no frames, so --wire-pcap needs a port's line".into()))
    } else if terms.transmits && options.tx_credits.is_none() && !has("tx_credits") {
        Err(JudgeError::NoTerms("transmit credits"))
    } else if terms.receives && options.initial_grant && !knows_buffers {
        Err(JudgeError::NoTerms("receive credits"))
    } else {
        Ok(terms)
    }
}

pub(super) fn judge(Case { path, dump, subject, options }: Case) -> Result<(Report, Timeline), JudgeError> {
    let terms = terms(&subject, options)?;
    let given = [options.tx_credits, options.rx_credits, options.bb_sc_n.map(u16::from)];
    let mut hearing = Hearing {
        options,
        subject: &subject,
        engine: RecordedEngine::new(&terms, |pin| has(&subject, pin), given),
        terms,
        clock: Clock::of(&dump.header),
        broken: Vec::new(),
        violations: Vec::new(),
        violation_count: 0,
        timeline: Timeline::default(),
    };
    let mut take = |cycle: &Cycle| {
        hearing.take(cycle);
        ControlFlow::Continue(())
    };
    dump.cycles(subject.clock, &subject.probes, &mut take)
        .map_err(|error| JudgeError::Unreadable(path.into(), error))?;
    hearing.check_bb_sc()?;
    Ok((hearing.report(), hearing.timeline))
}

impl Hearing<'_> {
    fn has(&self, pin: &str) -> bool {
        has(self.subject, pin)
    }

    fn take(&mut self, cycle: &Cycle) {
        let now = self.clock.cycles;
        self.clock.tick(cycle);
        if cycle.follows_gap {
            self.engine.note_gap();
        }
        if let Some(breach) = self.engine.observe(cycle.values)
            && !self.options.waives(breach.rule.name())
        {
            self.violation_count += 1;
            let is_new = !self.broken.contains(&breach.rule);
            self.broken.extend(is_new.then_some(breach.rule));
            if is_new || self.violations.len() < MAX_LISTED {
                self.violations.push(Dated::new(&self.clock, now, breach.rule.name(), breach.problem));
            }
        }
        if self.options.plot.is_some() {
            let engine = &self.engine;
            self.timeline.add_engine(now, engine.levels(), engine.checkpoints_received(), !engine.is_live());
        }
    }

    /// A checkpoint that went unseen, or whose period is not known, would look like a breach.
    fn check_bb_sc(&self) -> Result<(), JudgeError> {
        if self.engine.saw_checkpoint && self.options.bb_sc_n.is_none() && !self.has("bb_sc_n") {
            return Err(JudgeError::NoTerms("BB_SC_N, and has checkpoints"));
        }
        let mut needed = Vec::new();
        let is_ready = self.options.handshake == Handshake::Ready;
        if self.engine.used_bb_sc && self.terms.transmits {
            needed.extend(["bb_scs_sent", "bb_scr_received"].into_iter().chain(is_ready.then_some("bb_scs_due")));
        }
        if self.engine.used_bb_sc && self.terms.receives {
            let pins = ["bb_scr_sent", "bb_scs_received", "frame_received"];
            needed.extend(pins.into_iter().chain(is_ready.then_some("bb_scr_due")));
        }
        let missing: Vec<_> = needed.into_iter().filter(|pin| !self.has(pin)).collect();
        if missing.is_empty() { Ok(()) } else { Err(self.subject.lacks(&missing)) }
    }

    fn why_not_judged(&self, rule: Rule) -> Option<String> {
        let laid_to = SITUATIONS.iter().find(|row| row.0 == rule).map_or(rule, |row| row.1);
        Some(match rule {
            _ if self.options.waives(laid_to.name()) => "it is waived".into(),
            _ if self.broken.contains(&rule) => return None,
            _ if !self.terms.open_rules().has(rule) => "the dump lacks its pins".into(),
            _ if self.broken.contains(&laid_to) => format!("{} must pass first", laid_to.name()),
            _ if !self.engine.has_met(rule) => "the bench never brought its case about".into(),
            _ => return None,
        })
    }

    fn notes(&self, speed: Speed, words: u32) -> Vec<String> {
        let in_use = [self.terms.transmits, self.terms.receives];
        let unseen: Vec<_> =
            OFFER_PINS.into_iter().zip(in_use).filter(|&(pin, used)| used && !self.has(pin)).map(|it| it.0).collect();
        let notes = [
            self.clock.note(self.options.speed, words, speed),
            self.engine.has_joined.then(|| super::JOINED.into()),
            (!unseen.is_empty()).then(|| {
                format!(
                    "Without {}, it can be caught only in sending too much, and not in losing credit.",
                    unseen.join(" and ")
                )
            }),
            (self.engine.counts.frames[0] > 0).then(|| {
                "An engine does not show when a frame is ready. Line rate is the closest that two of its frames came, \
                 and TxWait is each spell at zero credit less that time."
                    .into()
            }),
        ];
        notes.into_iter().flatten().collect()
    }

    fn report(&mut self) -> Report {
        let speed = self.options.speed.or(self.clock.speed(1)).or(self.clock.speed(2)).unwrap_or(Speed::G4);
        let words = if self.clock.speed(1) == Some(speed) { 1 } else { speed.width().words() as u64 };
        let mut report = Report::new("engine", self.subject.scope.clone(), speed, self.clock.cycles);
        report.words_per_cycle = words;
        (report.violations, report.violation_count) = (std::mem::take(&mut self.violations), self.violation_count);

        let (engine, counts, Terms { transmits, receives, .. }) = (&self.engine, &self.engine.counts, &self.terms);
        let tick = TimeSpan::TXWAIT_TICK.seconds() * speed.word_rate_hz() as f64 / words as f64;
        let ticks = |cycles: u64| (cycles as f64 / tick) as u64;
        let knows_buffers = self.options.rx_credits.is_some() || self.has("rx_credits");
        let follows_buffers = *receives && knows_buffers && self.has("frame_received") && !engine.has_joined;
        let counters = [
            (c::FRAMES_OUT, counts.frames[0], *transmits),
            (c::FRAMES_IN, counts.frames[1], self.has("frame_received")),
            (c::TX_TRANSITIONS_TO_ZERO, counts.zeros[0], *transmits),
            (c::RX_TRANSITIONS_TO_ZERO, counts.zeros[1], follows_buffers),
            (c::TXWAIT_TICKS, ticks(counts.waiting()), *transmits),
            (c::ELAPSED_TICKS, ticks(counts.cycles), true),
            (c::ELAPSED_CYCLES, counts.cycles, true),
            (c::BB_SCR_ACTIONS, counts.actions[0], *transmits),
            (c::BB_SCR_CREDITS_RESTORED, counts.recovered[0], *transmits),
            (c::BB_SCS_ACTIONS, counts.actions[1], *receives),
            (c::BB_SCS_CREDITS_RESENT, counts.recovered[1], *receives),
        ];
        counters.into_iter().filter(|row| row.2).for_each(|(counter, value, _)| report.count(counter, value));
        let [tx_credits, rx_credits, bb_sc_n] = engine.terms();
        let keys = [
            ("tx_credits", tx_credits.into(), *transmits),
            ("rx_credits", rx_credits.into(), knows_buffers),
            ("bb_sc_n", bb_sc_n.into(), true),
            ("tx_credit_remaining", engine.levels()[0].into(), *transmits),
            ("longest_zero_credit_ticks", (counts.longest_spell as f64 / tick).ceil() as u64, *transmits),
        ];
        keys.into_iter().filter(|row| row.2).for_each(|(key, value, _)| report.put(key, value));
        if counts.frames[0] > 0 {
            limit::explain(&Sending::of_engine(engine, words), speed, &mut report);
        }

        let did_something = engine.has_met(Rule::CreditLimit) || engine.has_met(Rule::RrdyPerBuffer);
        let why_nothing = match () {
            () if self.clock.cycles == 0 => Some("the clock never rises"),
            () if !did_something => Some("outside its reset, the engine sends no frame and frees no buffer"),
            () => None,
        };
        (report.nothing_to_judge, report.notes) = (why_nothing.map(String::from), self.notes(speed, words as u32));
        let is_listed = |rule: &Rule| match rule {
            Rule::OfferStays => self.options.handshake == Handshake::Ready,
            _ => {
                *rule == Rule::UnknownValues || BREAKABLE.contains(rule) || SITUATIONS.iter().any(|row| row.0 == *rule)
            }
        };
        report
            .conclude(Rule::ALL.iter().copied().filter(is_listed).map(|rule| (rule.name(), self.why_not_judged(rule))));
        report
    }
}
