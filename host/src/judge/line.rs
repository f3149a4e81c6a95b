//! A port, by the words on its line.

use std::ops::ControlFlow;

use bbcredit_hdl::registers::counters as c;
use bbcredit_sim::{LinePin, Recorded, RecordingTerms, Rule, Timeline};
use dump::{Cycle, Probe};

use super::clock::Clock;
use super::limit::{self, Sending};
use super::report::{Dated, MAX_LISTED, Report};
use super::{Case, JudgeError, Options, UNKNOWN_VALUE};
use crate::capture::CaptureWriter;
use crate::files::{Destination, Kind, OutputFile, WriteError};
use crate::scenario::Moment;
use crate::text::counted;
use crate::units::{Speed, TimeSpan, Width};

/// The monitor's other rules are those of the FCoE port.
fn rules() -> &'static [Rule] {
    &Rule::ALL[..Rule::ALL.iter().position(|&rule| rule == Rule::Encapsulation).unwrap_or_default()]
}

/// A port in the course of being judged.
struct Hearing<'a> {
    options: &'a Options,
    probes: &'a [Option<Probe>],
    port: Recorded,
    clock: Clock,
    words: u32,
    /// Those of the monitor, in its order; and the first cycle of each spell of X.
    violations: Vec<Dated>,
    unknowns: Vec<Dated>,
    unknown_spells: u64,
    was_unknown: bool,
    capture: Option<CaptureWriter<OutputFile>>,
}

pub(super) fn judge(Case { path, dump, subject, options }: Case) -> Result<(Report, Timeline), JudgeError> {
    let widths: Vec<_> = subject.probes.iter().map(|probe| probe.map_or(0, |probe| probe.width)).collect();
    let words = widths[LinePin::TxData as usize] / 32;
    if options.tx_credits.is_some() != options.rx_credits.is_some() {
        return Err(JudgeError::Flag("a port takes --tx-credits and --rx-credits together".into()));
    }
    let bb_sc_n = options.bb_sc_n.unwrap_or(0).into();
    let terms = RecordingTerms {
        credits: options.tx_credits.zip(options.rx_credits).map(|(tx, rx)| [tx.into(), rx.into(), bb_sc_n]),
        // Our own waveforms have a word in each cycle at either width.
        words_per_clock: if dump.header.is_ours { 2 } else { words },
        has_lanes: options.lanes > 1,
        latency: options.max_latency,
        longest_hold: options.max_hold,
        waived: options.waived(rules(), Rule::name)?,
        violations: MAX_LISTED,
        keeps_frames: options.wire_pcap.is_some(),
    };
    let unwritable = |error| WriteError::Io(options.wire_pcap.clone().unwrap_or_default(), error);
    let start_capture = |name| {
        let file = Destination::open(name, Kind::Pcapng, &[path.into()])?.start()?;
        CaptureWriter::pcapng(file, &["a to b".into(), "b to a".into()], false).map_err(unwritable)
    };
    let mut hearing = Hearing {
        options,
        probes: &subject.probes,
        port: Recorded::new(widths, terms),
        clock: Clock::of(&dump.header),
        words,
        violations: Vec::new(),
        unknowns: Vec::new(),
        unknown_spells: 0,
        was_unknown: false,
        capture: options.wire_pcap.as_deref().map(start_capture).transpose()?,
    };

    let mut written = Ok(());
    let mut take = |cycle: &Cycle| {
        hearing.take(cycle);
        if hearing.capture.is_some() {
            written = hearing.capture_frames();
        }
        let is_hopeless = hearing.port.link.has_joined && hearing.port.link.lacks_terms();
        if written.is_err() || is_hopeless { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    dump.cycles(subject.clock, &subject.probes, &mut take)
        .map_err(|error| JudgeError::Unreadable(path.into(), error))?;
    written.map_err(unwritable)?;

    let link = &hearing.port.link;
    if link.lacks_terms() {
        return Err(JudgeError::NoTerms("login"));
    } else if link.saw_checkpoint && !link.saw_login && options.bb_sc_n.is_none() {
        return Err(JudgeError::NoTerms("BB_SC_N, and has checkpoints"));
    }
    hearing.capture.take().map(|capture| capture.into_inner().commit()).transpose()?;
    Ok((hearing.report(subject.scope), hearing.port.link.timeline))
}

impl Hearing<'_> {
    fn has(&self, pin: LinePin) -> bool {
        self.probes[pin as usize].is_some()
    }

    fn speed(&self) -> Speed {
        let usual = if self.words == 2 { Speed::G16 } else { Speed::G4 };
        self.options.speed.or(self.clock.speed(self.words)).unwrap_or(usual)
    }

    fn take(&mut self, cycle: &Cycle) {
        self.clock.tick(cycle);
        if cycle.follows_gap {
            self.port.note_gap();
        }
        let began = self.port.link.cycle;
        let unknown = self.port.observe(cycle.values, cycle.count);
        let was_unknown = std::mem::replace(&mut self.was_unknown, unknown.is_some());
        if let Some(pin) = unknown.filter(|_| !was_unknown && !self.options.waives(UNKNOWN_VALUE)) {
            self.unknown_spells += 1;
            if self.unknowns.len() < MAX_LISTED {
                let detail = format!("{} is X or Z on a live link", pin.name());
                self.unknowns.push(Dated::new(&self.clock, began, UNKNOWN_VALUE, detail));
            }
        }
        while let Some(new) = self.port.link.monitor.violations().get(self.violations.len()) {
            self.violations.push(Dated::new(&self.clock, new.cycle, new.rule.name(), new.detail.clone()));
        }
    }

    fn capture_frames(&mut self) -> std::io::Result<()> {
        for (interface, frames) in self.port.link.take_frames().into_iter().enumerate() {
            for frame in frames {
                let time = self.clock.now().unwrap_or_else(|| self.speed().time(frame.cycle));
                self.capture.iter_mut().try_for_each(|file| file.add(interface, time.into(), &frame.bytes()))?;
            }
        }
        Ok(())
    }

    fn why_not_judged(&self, rule: Rule) -> Option<&'static str> {
        use Rule::*;
        let link = &self.port.link;
        Some(match rule {
            _ if self.options.waives(rule.name()) => "it is waived",
            CreditCount if !self.has(LinePin::TxCredit) => "the dump has no status_tx_credit_remaining",
            BufferNotFree | BufferCount | RrdyWithheld if !self.has(LinePin::StreamValid) => {
                "the dump has no m_axis_tvalid, tready and tlast on the line's clock"
            }
            BufferCount if !self.has(LinePin::Buffers) => "the dump has no status_buffers_used",
            BufferNotFree | RrdyWithheld if link.counts.get(c::FRAMES_IN) == 0 => "the port received no frame",
            BufferNotFree | RrdyWithheld if !link.followed_buffers => {
                "the dump does not show what its buffers began with"
            }
            NoCredit | Gap | Length | Crc if link.counts.get(c::FRAMES_OUT) == 0 => "the port sent no frame",
            CheckpointMissing if link.terms()[2] == 0 => "BB_SC is off",
            Login if !link.saw_login => "the dump has no login",
            _ => return None,
        })
    }

    fn why_nothing(&self) -> Option<&'static str> {
        let link = &self.port.link;
        let is_unjudged = link.monitor.unjudged_cycles() + 128 >= link.counts.get(c::ELAPSED_CYCLES) - link.down;
        Some(match () {
            () if self.clock.cycles == 0 => "the clock never rises",
            () if link.timeline.slices().is_empty() => "the port never sends an ordered set outside its reset",
            () if !link.saw_traffic && !link.status.link_up && !link.has_joined => "the link does not come up",
            () if !link.saw_traffic => "no whole frame crosses the link, but for any of its login",
            () if is_unjudged && link.monitor.unjudged_cycles() > 0 => {
                "the link's handshake leaves its credit in doubt"
            }
            () => return None,
        })
    }

    fn notes(&self) -> Vec<String> {
        let (link, speed) = (&self.port.link, self.speed());
        let is_inferred = !self.has(LinePin::TxWaiting) && !self.has(LinePin::Offers);
        let unjudged = link.monitor.unjudged_cycles();
        let notes = [
            self.port.swaps_bytes().then(|| "The first byte of each word is its highest.".into()),
            self.clock.note(self.options.speed, self.words, speed),
            link.has_joined.then(|| super::JOINED.into()),
            is_inferred
                .then(|| "TxWait is inferred: it counts idle time that a frame ends as soon as credit comes.".into()),
            (unjudged > 0).then(|| {
                format!("After a doubtful handshake or checkpoint, only framing was judged for {unjudged} cycles.")
            }),
        ];
        notes.into_iter().flatten().collect()
    }

    fn report(&mut self, scope: String) -> Report {
        let (link, speed) = (&self.port.link, self.speed());
        let mut report = Report::new("port", scope, speed, link.cycle);
        for (dated, kept) in self.violations.iter_mut().zip(link.monitor.violations()) {
            let moment = |it: &bbcredit_sim::Moment| Moment {
                cycle: it.cycle,
                sent: it.sent.to_string(),
                received: it.received.to_string(),
            };
            dated.violation.words = kept.words.iter().map(moment).collect();
        }
        report.violations = self.violations.drain(..).chain(self.unknowns.drain(..)).collect();
        report.violation_count = link.monitor.violation_count() + self.unknown_spells;

        let tick = TimeSpan::TXWAIT_TICK.seconds() * speed.word_rate_hz() as f64;
        let knows_tx = self.has(LinePin::TxCredit) || !(link.has_joined && link.joined_traffic);
        let knows_rx = self.has(LinePin::RxCredit) || !link.joined_arrivals;
        let is_shown = |counter| match counter {
            c::FRAMES_DELIVERED => self.has(LinePin::StreamValid),
            c::RX_TRANSITIONS_TO_ZERO => knows_rx,
            _ => true,
        };
        link.counts
            .counters(tick)
            .filter(|it| is_shown(it.0))
            .for_each(|(counter, value)| report.count(counter, value));
        let [tx_credits, rx_credits, bb_sc_n] = link.terms();
        let levels = [
            knows_tx.then_some(("tx_credit_remaining", link.status.tx_credit_remaining)),
            knows_rx.then_some(("rx_credit_remaining", link.status.rx_credit_remaining)),
        ];
        let terms = [("tx_credits", tx_credits), ("rx_credits", rx_credits), ("bb_sc_n", bb_sc_n)];
        levels.into_iter().flatten().chain(terms).for_each(|(key, value)| report.put(key, value));
        report.put("longest_zero_credit_ticks", (link.counts.longest_spell() as f64 / tick).ceil() as u64);
        report.put("link_up", link.status.link_up);
        if let Some(sending) = Sending::of_port(link, if self.words == 2 { Width::Bits64 } else { speed.width() }) {
            limit::explain(&sending, speed, &mut report);
        }

        let unanswered = rx_credits.saturating_sub(link.status.rx_credit_remaining);
        if unanswered > 0 && link.status.link_up && !self.has(LinePin::StreamValid) {
            report.summary.push(format!(
                "At the end a had sent no R_RDY for {}. The dump does not show whether its buffers still held them.",
                counted(unanswered.into(), "frame")
            ));
        }

        (report.nothing_to_judge, report.notes) = (self.why_nothing().map(String::from), self.notes());
        let unknown = (UNKNOWN_VALUE, self.options.waives(UNKNOWN_VALUE).then_some("it is waived"));
        let rules = rules().iter().map(|&rule| (rule.name(), self.why_not_judged(rule))).chain([unknown]);
        report.conclude(rules.map(|(rule, why)| (rule, why.map(String::from))));
        report
    }
}
