use crate::prelude::*;

use crate::interfaces::{LineRx, LineTxIn};

/// Times frames along a fibre whose two ends are on this board, one at a time, whatever traffic there is.
///
/// It knows a frame by its CRC. So it skips one that repeats the last, as a test pattern's do, and gives one up
/// after 2^22 cycles. The figures are those of [`crate::registers::lab`]: a wire takes no cycles.
/// `clear` or a loss of sync forgets them.
#[derive(LogicBlock, Default)]
pub(super) struct FlightTimer {
    /// The word clock.
    pub clock: Signal<In, Clock>,
    /// Strobe, or a reset.
    pub clear: Signal<In, Bit>,
    /// What goes into the fibre.
    pub sent: LineTxIn,
    /// What comes out.
    pub received: LineRx,
    /// Frames in `sum`.
    pub count: Signal<Out, Bits<11>>,
    /// Of their times.
    pub sum: Signal<Out, Bits<32>>,
    /// The shortest time.
    pub min: Signal<Out, Bits<22>>,
    /// The longest.
    pub max: Signal<Out, Bits<22>>,
    last_sent: DFF<Bits<32>>,
    sent_data: DFF<Bit>,
    /// The low byte of the last frame's CRC.
    previous: DFF<Bits<8>>,
    mark: DFF<Bits<32>>,
    last_received: DFF<Bits<32>>,
    received_data: DFF<Bit>,
    flying: DFF<Bit>,
    landed: DFF<Bit>,
    /// One bit for each of the two cycles in which the time is compared and stored.
    storing: DFF<Bits<2>>,
    time: DFF<Bits<23>>,
    is_shorter: DFF<Bit>,
    is_longer: DFF<Bit>,
    forget: DFF<Bit>,
    frames: DFF<Bits<11>>,
    total: DFF<Bits<32>>,
    shortest: DFF<Bits<22>>,
    longest: DFF<Bits<22>>,
}

impl Logic for FlightTimer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, last_sent, sent_data, previous, mark, last_received, received_data, flying, landed);
        dff_setup!(self, clock, storing, time, is_shorter, is_longer, forget, frames, total, shortest, longest);
        self.last_sent.d.next = self.sent.data.val();
        self.sent_data.d.next = !self.sent.control.val();
        self.last_received.d.next = self.received.data.val();
        self.received_data.d.next = !self.received.control.val();
        self.forget.d.next = self.clear.val() | !self.received.sync.val();

        self.landed.d.next = self.received_data.q.val()
            & self.received.control.val()
            & (self.last_received.q.val() == self.mark.q.val());
        self.storing.d.next = self.storing.q.val() << 1;
        if self.flying.q.val() {
            self.flying.d.next = !self.landed.q.val() & !self.time.q.val().get_bit(22);
            if self.landed.q.val() {
                self.storing.d.next = 1.into();
            } else {
                self.time.d.next = self.time.q.val() + 1;
            }
        }
        if self.sent_data.q.val() & self.sent.control.val() {
            self.previous.d.next = self.last_sent.q.val().get_bits::<8>(0);
            if !self.flying.q.val() & !self.storing.q.val().any() {
                self.flying.d.next = self.previous.q.val() != self.last_sent.q.val().get_bits::<8>(0);
                self.mark.d.next = self.last_sent.q.val();
                self.time.d.next = 0.into();
                self.landed.d.next = false;
            }
        }

        if self.storing.q.val().get_bit(0) {
            self.is_shorter.d.next = self.time.q.val().get_bits::<22>(0) < self.shortest.q.val();
            self.is_longer.d.next = self.time.q.val().get_bits::<22>(0) > self.longest.q.val();
        }
        if self.storing.q.val().get_bit(1) {
            if self.is_shorter.q.val() {
                self.shortest.d.next = self.time.q.val().get_bits::<22>(0);
            }
            if self.is_longer.q.val() {
                self.longest.d.next = self.time.q.val().get_bits::<22>(0);
            }
            if !self.frames.q.val().get_bit(10) {
                self.frames.d.next = self.frames.q.val() + 1;
                self.total.d.next = self.total.q.val() + bit_cast::<32, 23>(self.time.q.val());
            }
        }
        if self.forget.q.val() {
            self.flying.d.next = false;
            self.storing.d.next = 0.into();
            self.frames.d.next = 0.into();
            self.total.d.next = 0.into();
            self.shortest.d.next = 0x3F_FFFF.into();
            self.longest.d.next = 0.into();
        }
        self.count.next = self.frames.q.val();
        self.sum.next = self.total.q.val();
        self.min.next = self.shortest.q.val();
        self.max.next = self.longest.q.val();
    }
}
