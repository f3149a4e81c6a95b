use crate::prelude::*;

/// Decides whether the receiver has block lock, and moves the blocks' boundary until it has.
///
/// 64 valid headers in a row gain it, and 16 invalid ones in a window of 64 lose it. That, or any invalid header
/// without lock, asks for a slip; the next 32 blocks are ignored. Latency: two cycles. Reset loses lock.
#[derive(LogicBlock, Default)]
pub(super) struct BlockLock {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Strobe: this is a block's header.
    pub valid: Signal<In, Bit>,
    pub header: Signal<In, Bits<2>>,
    pub lock: Signal<Out, Bit>,
    /// Strobe: move the boundary by one bit.
    pub slip: Signal<Out, Bit>,
    in_reset: DFF<Bit>,
    has_header: DFF<Bit>,
    is_bad: DFF<Bit>,
    locked: DFF<Bit>,
    slipping: DFF<Bit>,
    waiting: DFF<Bit>,
    headers: DFF<Bits<6>>,
    bad_headers: DFF<Bits<4>>,
}

impl Logic for BlockLock {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, in_reset, has_header, is_bad, locked, slipping, waiting, headers, bad_headers);
        self.in_reset.d.next = self.reset.val();
        self.has_header.d.next = self.valid.val();
        self.is_bad.d.next = !self.header.val().xor();
        self.slipping.d.next = false;
        if self.in_reset.q.val() | self.slipping.q.val() {
            self.locked.d.next = false;
            self.waiting.d.next = self.slipping.q.val();
            // Half a window to wait, or a whole one to test.
            self.headers.d.next = bit_cast::<6, 1>(self.slipping.q.val().into()) << 5;
            self.bad_headers.d.next = 0.into();
        } else if self.has_header.q.val() {
            self.headers.d.next = self.headers.q.val() + 1;
            if self.waiting.q.val() {
                self.waiting.d.next = !self.headers.q.val().all();
            } else if self.is_bad.q.val() & (!self.locked.q.val() | self.bad_headers.q.val().all()) {
                self.slipping.d.next = true;
            } else if self.headers.q.val().all() {
                self.locked.d.next = true;
                self.bad_headers.d.next = 0.into();
            } else if self.is_bad.q.val() {
                self.bad_headers.d.next = self.bad_headers.q.val() + 1;
            }
        }
        self.lock.next = self.locked.q.val();
        self.slip.next = self.slipping.q.val();
    }
}
