use crate::prelude::*;

use super::checksum::Checksum;
use super::packet::{DELIMITER, ESCAPE, ESCAPED_DELIMITER, ESCAPED_ESCAPE};
use crate::primitives::Const;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Step {
    Idle,
    Take,
    Escape,
    Send,
    Advance,
}

/// Frames a reply: delimiters, escapes and the CRC.
///
/// The caller strobes `open` with a three-byte header in `word`, then `append` for each register,
/// then `close`: one at a time, and only while `ready`, which falls in the next cycle.
#[derive(LogicBlock, Default)]
pub(super) struct ReplyWriter {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub open: Signal<In, Bit>,
    pub append: Signal<In, Bit>,
    pub close: Signal<In, Bit>,
    pub word: Signal<In, Bits<32>>,
    pub ready: Signal<Out, Bit>,
    pub data: Signal<Out, Bits<8>>,
    pub send: Signal<Out, Bit>,
    pub line_ready: Signal<In, Bit>,
    checksum: Checksum,
    step: DFF<Step>,
    waiting: DFF<Bits<32>>,
    bytes_left: DFF<Bits<3>>,
    closing: DFF<Bit>,
    outgoing: DFF<Bits<8>>,
    delimiter: Const<8, { DELIMITER as u64 }>,
    escape: Const<8, { ESCAPE as u64 }>,
    escaped_delimiter: Const<8, { ESCAPED_DELIMITER as u64 }>,
    escaped_escape: Const<8, { ESCAPED_ESCAPE as u64 }>,
    low_byte: Signal<Local, Bits<8>>,
}

impl Logic for ReplyWriter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, step, waiting, bytes_left, closing, outgoing);
        clock!(self, clock, checksum);
        self.low_byte.next = self.waiting.q.val().get_bits::<8>(0);
        self.checksum.restart.next = self.open.val();
        self.checksum.add.next = self.step.q.val() == Step::Take;
        self.checksum.data.next = self.low_byte.val();
        self.data.next = self.outgoing.q.val();
        self.send.next = false;

        match self.step.q.val() {
            Step::Idle => {
                if self.open.val() {
                    self.waiting.d.next = self.word.val();
                    self.bytes_left.d.next = 3.into();
                    self.outgoing.d.next = self.delimiter.val();
                    self.step.d.next = Step::Send;
                } else if self.append.val() {
                    self.waiting.d.next = self.word.val();
                    self.bytes_left.d.next = 4.into();
                    self.step.d.next = Step::Take;
                } else if self.close.val() {
                    self.waiting.d.next = self.checksum.value.val();
                    self.bytes_left.d.next = 4.into();
                    self.closing.d.next = true;
                    self.step.d.next = Step::Take;
                }
            }
            Step::Take => {
                self.waiting.d.next = self.waiting.q.val() >> 8;
                self.bytes_left.d.next = self.bytes_left.q.val() - 1;
                self.step.d.next = Step::Escape;
                if self.low_byte.val() == self.delimiter.val() {
                    self.outgoing.d.next = self.escaped_delimiter.val();
                } else if self.low_byte.val() == self.escape.val() {
                    self.outgoing.d.next = self.escaped_escape.val();
                } else {
                    self.outgoing.d.next = self.low_byte.val();
                    self.step.d.next = Step::Send;
                }
            }
            Step::Escape => {
                self.data.next = self.escape.val();
                if self.line_ready.val() {
                    self.send.next = true;
                    self.step.d.next = Step::Send;
                }
            }
            Step::Send => {
                if self.line_ready.val() {
                    self.send.next = true;
                    self.step.d.next = Step::Advance;
                }
            }
            Step::Advance => {
                if self.bytes_left.q.val().any() {
                    self.step.d.next = Step::Take;
                } else if self.closing.q.val() {
                    self.closing.d.next = false;
                    self.outgoing.d.next = self.delimiter.val();
                    self.step.d.next = Step::Send;
                } else {
                    self.step.d.next = Step::Idle;
                }
            }
            _ => self.step.d.next = Step::Idle,
        }

        if self.reset.val() {
            self.step.d.next = Step::Idle;
            self.closing.d.next = false;
        }
        self.ready.next = self.step.q.val() == Step::Idle;
    }
}
