//! Judges an FCoE port: the shape of its frames, the pauses that it asks for, and those that it is asked for.

use super::framing::{Framing, MAX_DATA_FIELD, RESIDUE};
use super::violation::{Log, Rule};
use super::{AUDIT_INTERVAL, MonitorSettings, PortStatus};
use crate::Word;
use crate::stream::FrameLog;

/// 6144 bit times, which are 614.4 ns at 10 Gb/s.
const RESPONSE_WORDS: u64 = 192;
const QUANTUM_WORDS: u64 = 16;
/// A pause frame may also wait for a full frame to end.
const PATIENCE_WORDS: u64 = RESPONSE_WORDS + 550;
/// The idle words after a frame's terminating one.
const GAP_WORDS: u64 = 2;
/// The word, from the start of the preamble, that holds a frame's type or its VLAN tag.
const TYPE_WORD: u64 = 5;
const PRIORITY: usize = 3;

/// The time that `bytes` ask of the lossless priority, if they are a pause frame for it.
fn pause_words(bytes: &[u8]) -> Option<u64> {
    let is_pause = bytes.len() == 60 && bytes[..6] == [0x01, 0x80, 0xC2, 0, 0, 1] && bytes[12..16] == [0x88, 8, 1, 1];
    let time = |at: usize| QUANTUM_WORDS * u64::from(u16::from_be_bytes([bytes[at], bytes[at + 1]]));
    (is_pause && bytes[17] >> PRIORITY & 1 == 1).then(|| time(18 + 2 * PRIORITY))
}

#[derive(Default)]
pub(super) struct PauseLedger {
    sending: FrameLog,
    arriving: FrameLog,
    /// When the frame being sent began.
    started: u64,
    /// The port must start no frame in this time.
    paused: std::ops::Range<u64>,
    started_paused: bool,
    /// When its own last pause frame runs out.
    holds_until: u64,
    /// What the audits have found, since when, and whether that has been reported.
    suspicion: Option<(Rule, u64, bool)>,
}

impl PauseLedger {
    #[inline(always)]
    pub fn observe(
        &mut self,
        settings: &MonitorSettings,
        framing: &mut Framing,
        log: &mut Log,
        status: impl Fn() -> PortStatus,
    ) {
        let (moment, now) = (log.last(), log.now);
        if self.arriving.add_word(now, moment.received) {
            self.frame_arrived(now);
        }
        if now == self.started + TYPE_WORD || moment.sent == Word::START {
            self.frame_starting(framing, log);
        }
        if self.sending.add_word(now, moment.sent) {
            if framing.body.open {
                framing.close(log, GAP_WORDS);
            }
            self.frame_sent(log);
        }
        if now.is_multiple_of(AUDIT_INTERVAL) {
            self.audit(settings, status(), log);
        }
    }

    #[cold]
    fn frame_starting(&mut self, framing: &mut Framing, log: &mut Log) {
        let (sent, now) = (log.last().sent, log.now);
        if sent == Word::START {
            (self.started, self.started_paused) = (now, self.paused.contains(&now));
        } else if sent.data().to_le_bytes()[..2] == [0x81, 0] {
            framing.open(log.cycle() - TYPE_WORD);
            if self.started_paused {
                let late = self.started + RESPONSE_WORDS - self.paused.start;
                log.report(Rule::PauseIgnored, format_args!("a frame started {late} words after an XOFF arrived"));
            }
        }
    }

    #[inline(never)]
    fn frame_arrived(&mut self, now: u64) {
        if let Some(words) = self.arriving.frames.pop().and_then(|it| pause_words(&it.ethernet().filter(|it| it.1)?.0))
        {
            let from = if now < self.paused.end { self.paused.start } else { now + RESPONSE_WORDS };
            self.paused = from..now + words;
        }
    }

    #[inline(never)]
    fn frame_sent(&mut self, log: &mut Log) {
        let Some((bytes, _)) = self.sending.frames.pop().and_then(|frame| frame.ethernet()) else {
            return log.report(Rule::Encapsulation, format_args!("a frame broke off"));
        };
        if let Some(words) = pause_words(&bytes) {
            (self.holds_until, self.suspicion) = (log.now + words, None);
            return;
        }
        let is_fcoe = |header: &[u8]| {
            header[12..14] == [0x81, 0]
                && usize::from(header[14] >> 5) == PRIORITY
                && header[16..18] == [0x89, 0x06]
                && header[18..31] == [0; 13]
                && [0x28, 0x2D, 0x2E, 0x35, 0x36].contains(&header[31])
        };
        match bytes.split_at_checked(32).filter(|(header, _)| is_fcoe(header)).map(|(_, rest)| rest) {
            Some([.., 0x49 | 0x50, 0, 0, 0]) => {}
            Some([inner @ .., 0x41 | 0x42, 0, 0, 0]) if !(28..=28 + MAX_DATA_FIELD).contains(&inner.len()) => {
                log.report(Rule::Length, format_args!("a frame of {} bytes ended as good", inner.len() + 8));
            }
            Some([inner @ .., 0x41 | 0x42, 0, 0, 0]) => {
                if crc32fast::hash(inner) != RESIDUE {
                    log.report(Rule::Crc, format_args!("a frame with a wrong CRC ended as good"));
                }
            }
            _ => log.report(Rule::Encapsulation, format_args!("a frame was neither FCoE nor a priority pause")),
        }
    }

    /// Reports, once, what stays wrong for longer than a port may take.
    #[inline(never)]
    fn audit(&mut self, settings: &MonitorSettings, status: PortStatus, log: &mut Log) {
        let (now, own) = (log.now, status.pause.unwrap_or_default());
        let (level, holds) = (own.buffered_bytes, now < self.holds_until);
        let found = [
            (Rule::XoffWithheld, !holds && (level >= settings.pause_threshold || own.holding_peer)),
            (Rule::XonWithheld, holds && level <= settings.resume_threshold),
            (Rule::PauseInvented, own.paused && now >= self.paused.end),
        ];
        let found = found.into_iter().find_map(|(rule, is_broken)| is_broken.then_some(rule));
        self.suspicion = found.map(|rule| match self.suspicion {
            Some((before, since, reported)) if before == rule => {
                let is_due = now > since + PATIENCE_WORDS;
                if is_due && !reported {
                    log.report(
                        rule,
                        format_args!("that has been so for {} words, with {level} bytes held", now - since),
                    );
                }
                (rule, since, is_due)
            }
            _ => (rule, now, false),
        });
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use crate::mac::{Mac, MacBeat};
    use crate::{Monitor, PauseStatus, PortStatus, Rule};

    fn pause(quanta: u16) -> Vec<u8> {
        let head = [1, 0x80, 0xC2, 0, 0, 1, 2, 0, 0, 0, 0, 1, 0x88, 8, 1, 1, 0, 8, 0, 0, 0, 0, 0, 0];
        [&head[..], &quanta.to_be_bytes(), &[0; 34]].concat()
    }

    fn fcoe(words: usize) -> Vec<u8> {
        let (head, inner) = ([0x81, 0, 0x60, 1, 0x89, 6], vec![7; 4 * words]);
        let crc = crc32fast::hash(&inner).to_le_bytes();
        [&[2; 12][..], &head, &[0; 13], &[0x2E], &inner, &crc, &[0x42, 0, 0, 0]].concat()
    }

    /// The rules broken by a port that sends and hears these frames at these times, and says `own` of itself.
    fn broken(sent: &[(u64, Vec<u8>)], heard: &[(u64, Vec<u8>)], own: PauseStatus) -> Vec<Rule> {
        let (mut monitor, mut macs) = (Monitor::of_pause_port(), [(); 2].map(|()| (Mac::default(), VecDeque::new())));
        for cycle in 0..3000 {
            for ((mac, beats), frames) in macs.iter_mut().zip([sent, heard]) {
                for (_, bytes) in frames.iter().filter(|it| it.0 == cycle) {
                    for (at, beat) in bytes.chunks(8).enumerate() {
                        let data = beat.iter().rev().fold(0, |data, &byte| data << 8 | u64::from(byte));
                        beats.push_back(MacBeat {
                            data,
                            last: 8 * at + 8 >= bytes.len(),
                            half: beat.len() < 8,
                            bad: false,
                        });
                    }
                }
                if mac.is_ready() {
                    beats.pop_front().into_iter().for_each(|beat| mac.send(beat));
                }
            }
            let [sent, received] = macs.each_mut().map(|(mac, _)| mac.transmit().0);
            monitor.observe(cycle, sent, received, || PortStatus { pause: Some(own), ..PortStatus::default() });
        }
        monitor.violations().iter().map(|it| it.rule).collect()
    }

    #[test]
    fn a_frame_may_start_for_6144_bit_times_after_an_xoff_and_then_only_once_it_is_over() {
        // The XOFF's last word arrives in cycle 18.
        for (start, is_late) in [(18 + 191, false), (18 + 192, true), (18 + 1599, true), (18 + 1600, false)] {
            let rules = broken(&[(start, fcoe(6))], &[(0, pause(100))], PauseStatus::default());
            assert_eq!(rules, Vec::from_iter(is_late.then_some(Rule::PauseIgnored)), "{start}");
        }
        assert_eq!(broken(&[(600, fcoe(6))], &[(0, pause(100)), (500, pause(0))], PauseStatus::default()), []);
        assert_eq!(broken(&[(600, pause(0))], &[(0, pause(100))], PauseStatus::default()), []);
    }

    #[test]
    fn a_port_is_held_to_its_thresholds_and_to_the_time_that_it_was_given() {
        let full = PauseStatus { buffered_bytes: 40_320, ..PauseStatus::default() };
        assert_eq!(broken(&[], &[], full), [Rule::XoffWithheld]);
        assert_eq!(broken(&[(0, pause(50))], &[], full), [Rule::XoffWithheld]);
        assert_eq!(broken(&[(600, pause(500))], &[], full), []);
        assert_eq!(broken(&[(0, pause(500))], &[], PauseStatus::default()), [Rule::XonWithheld]);
        let paused = PauseStatus { paused: true, ..PauseStatus::default() };
        assert_eq!(broken(&[], &[(0, pause(50))], paused), [Rule::PauseInvented]);
        assert_eq!(broken(&[], &[(0, pause(500))], paused), []);
    }

    #[test]
    fn a_misshapen_frame_is_reported() {
        let changed = |at: usize| {
            let mut frame = fcoe(6);
            frame[at] ^= 0x20;
            frame
        };
        let misshapen = [12, 14, 17, 18, 31, 60, 63].map(|at| (changed(at), Rule::Encapsulation));
        let others = [(changed(40), Rule::Crc), (fcoe(5), Rule::Length), (fcoe(535), Rule::Length)];
        for (frame, rule) in misshapen.into_iter().chain(others) {
            assert_eq!(broken(&[(0, frame)], &[], PauseStatus::default()), [rule]);
        }
    }
}
