use crate::prelude::*;

use super::bundles::{Body, NoticeIn};
use super::encapsulator::Encapsulator;
use super::outbox::Outbox;
use super::pins::{MacTx, PauseSettings};
use super::sender::Sender;
use super::tally::Tally;
use crate::Width;
use crate::interfaces::{StreamIn, StreamOut};

/// All that stands between the user's frames and the MAC. Whatever the source does, no frame has a gap or is too
/// long, and so a pause frame waits for one frame at most.
///
/// Latency: 6 cycles from a packet's last beat to its frame's first. Reset forgets every frame.
#[derive(LogicBlock, Default)]
pub struct Transmitter {
    pub(super) clock: Signal<In, Clock>,
    pub(super) reset: Signal<In, Bit>,
    pub(super) setting: PauseSettings,
    pub(super) user: StreamIn,
    pub(super) mac: MacTx,
    pub(super) paused: Signal<In, Bit>,
    /// Frames are to be dropped.
    pub(super) timed_out: Signal<In, Bit>,
    pub(super) notice: NoticeIn,
    /// Strobe: a pause frame starts.
    pub(super) pause_starts: Signal<Out, Bit>,
    pub(super) frame_waiting: Signal<Out, Bit>,
    pub(super) counts: Departures,
    outbox: Outbox,
    encapsulator: Encapsulator,
    sender: Sender,
    /// Frames that have been taken, in part at least, and have not begun to leave.
    waiting: Tally<10>,
}

/// What the counters of the same names gain in this cycle.
#[derive(LogicInterface, Described, Default)]
pub(super) struct Departures {
    pub frames_out: Signal<Out, Bit>,
    pub bytes_out: Signal<Out, Bits<4>>,
    pub aborted_out: Signal<Out, Bit>,
    pub timeout_discards: Signal<Out, Bit>,
}

impl Transmitter {
    /// For frames of up to this odd number of words, from 9 to 1019.
    pub fn new(frame_words: usize) -> Self {
        Self {
            user: StreamIn::of(Width::Bits64),
            encapsulator: Encapsulator::new(),
            outbox: Outbox::new(frame_words),
            ..Self::default()
        }
    }
}

impl Logic for Transmitter {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, outbox, encapsulator, sender, waiting);
        self.outbox.reset.next = self.reset.val();
        StreamIn::link(&mut self.user, &mut self.outbox.user);
        self.encapsulator.reset.next = self.reset.val();
        StreamOut::join(&mut self.outbox.whole, &mut self.encapsulator.user);
        self.encapsulator.ready.next = self.sender.ready.val();
        self.sender.reset.next = self.reset.val();
        Body::join(&mut self.encapsulator.body, &mut self.sender.body);
        PauseSettings::link(&mut self.setting, &mut self.sender.setting);
        NoticeIn::link(&mut self.notice, &mut self.sender.notice);
        self.sender.paused.next = self.paused.val();
        self.sender.timed_out.next = self.timed_out.val();
        MacTx::link(&mut self.mac, &mut self.sender.mac);
        self.pause_starts.next = self.sender.pause_starts.val();

        self.waiting.reset.next = self.reset.val();
        self.waiting.up.next = self.outbox.begins.val();
        self.waiting.down.next = self.sender.sent_frame.val() | self.sender.discarded.val();
        self.frame_waiting.next = self.waiting.count.val().any();
        self.counts.frames_out.next = self.sender.sent_frame.val();
        self.counts.bytes_out.next = self.sender.sent_bytes.val();
        self.counts.aborted_out.next = self.encapsulator.aborted.val();
        self.counts.timeout_discards.next = self.sender.discarded.val();
    }
}
