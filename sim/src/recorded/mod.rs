//! A port of which there is only a recording of its pins, under the monitor that watches a simulated one.

mod link;
mod pins;
mod words;

use bbcredit_hdl::registers::counters as c;

use crate::{PortStatus, Word};
pub use link::{RecordedLink, RecordingTerms};
pub use pins::LinePin;
use pins::LinePin::*;
use words::Unpacker;

/// Of a stretch in which nothing changes, this many cycles are judged one by one at each end.
const WATCHED_REST: u64 = 4096;

/// Reads a port's pins, cycle by cycle.
pub struct Recorded {
    /// What has been made of them.
    pub link: RecordedLink,
    /// Of each pin. It is 0 for one that the recording lacks.
    widths: Vec<u32>,
    tx: Unpacker,
    rx: Unpacker,
    /// The receiver's pins have had a value.
    has_heard: bool,
}

impl Recorded {
    /// For pins of these widths, in the order of [`LinePin::ALL`]. The data must have 32 or 64 bits.
    pub fn new(widths: Vec<u32>, terms: RecordingTerms) -> Self {
        let width = |pin: LinePin| widths[pin as usize];
        let tx = Unpacker::new(width(TxData), width(TxControl), 0);
        let rx = Unpacker::new(width(RxData), width(RxControl), width(RxError));
        let link = RecordedLink::new(terms, |pin| width(pin) > 0);
        Self { link, widths, tx, rx, has_heard: false }
    }

    /// Whether the design holds the first byte highest.
    pub fn swaps_bytes(&self) -> bool {
        self.tx.swaps_bytes()
    }

    /// Cycles are missing before the next.
    pub fn note_gap(&mut self) {
        self.link.lose_sight(false);
    }

    /// Takes `count` cycles of these values, where `None` is X. Returns a pin that is X on a live link.
    pub fn observe(&mut self, values: &[Option<u64>], count: u64) -> Option<LinePin> {
        let watched = count.min(2 * WATCHED_REST);
        let mut unknown = None;
        for cycle in 0..watched {
            if cycle == WATCHED_REST {
                self.link.rest(count - watched);
            }
            unknown = self.cycle(values);
        }
        unknown
    }

    fn cycle(&mut self, values: &[Option<u64>]) -> Option<LinePin> {
        let has = |pin: LinePin| self.widths[pin as usize] > 0;
        let or = |pin: LinePin, usual: u64| if has(pin) { values[pin as usize] } else { Some(usual) };
        let flag = |pin: LinePin| values[pin as usize].map(|value| value != 0);
        let (was_live, words) = (self.link.is_live(), self.widths[TxData as usize] as usize / 32);
        let is_in_reset = or(Reset, 0).map_or(!was_live, |reset| reset != 0);
        if flag(Enable) == Some(false) && !is_in_reset {
            return None;
        }

        let sent = values[TxData as usize].zip(values[TxControl as usize]);
        let sent = sent.map(|(data, control)| self.tx.words(data, control, 0, true, true));
        let (sync, signal) = (or(RxSync, 1), or(RxSignal, 1));
        let is_deaf = sync == Some(0) || signal == Some(0);
        let received = match (values[RxData as usize], values[RxControl as usize], or(RxError, 0), sync.and(signal)) {
            (Some(data), Some(control), Some(error), Some(_)) if !is_deaf => {
                self.rx.words(data, control, error, true, true)
            }
            _ => [Word::received(0, false, false, false, signal != Some(0)); 2],
        };

        let is_taken = flag(StreamValid) == Some(true) && or(StreamReady, 1) != Some(0) || flag(SinkBeat) == Some(true);
        let level = |pin: LinePin| values[pin as usize].map(|value| value.min(u32::MAX.into()) as u32);
        let shown = |implied: PortStatus| PortStatus {
            link_up: flag(LinkUp).unwrap_or(implied.link_up),
            tx_credit_remaining: level(TxCredit).unwrap_or(implied.tx_credit_remaining),
            rx_credit_remaining: level(RxCredit).unwrap_or(implied.rx_credit_remaining),
            buffers_used: level(Buffers).unwrap_or(implied.buffers_used),
            ..implied
        };
        for half in 0..words {
            if is_in_reset {
                self.link.lose_sight(true);
            }
            let wants = (flag(Offers), flag(TxWaiting));
            self.link.observe(sent.map(|words| words[half]), received[half], shown, wants);
        }
        if is_taken && self.link.is_live() {
            let is_last = flag(StreamLast) == Some(true);
            self.link.beat_taken(is_last);
            self.link.counts.add(c::FRAMES_DELIVERED, (is_last && flag(StreamBad) != Some(true)).into());
        }

        self.has_heard |= received[0].has_sync();
        let matters = |pin: LinePin| match pin {
            RxData | RxControl | RxError => self.has_heard && !is_deaf,
            RxSync | RxSignal => self.has_heard,
            StreamReady | StreamLast => flag(StreamValid) == Some(true),
            StreamBad => is_taken && flag(StreamLast) == Some(true),
            _ => true,
        };
        let is_unknown = |&&pin: &&LinePin| values[pin as usize].is_none() && has(pin) && matters(pin);
        LinePin::ALL.iter().find(is_unknown).copied().filter(|_| was_live && !is_in_reset)
    }
}
