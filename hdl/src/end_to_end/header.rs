use crate::prelude::*;

use crate::Width;

/// Watches a stream, and keeps the fields of each frame's header. Their bytes lie as they do in the word.
///
/// A field is right from the cycle after its beat. It stands until the cycle after the frame's end, and the first
/// three until the next frame's first beat. Reset starts a frame.
#[derive(LogicBlock, Default)]
pub(super) struct Header {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Strobe: `word` and `last` are a beat of the stream.
    pub beat: Signal<In, Bit>,
    pub word: Words<In, Bits<32>>,
    pub last: Signal<In, Bit>,
    /// The next beat starts a frame.
    pub first: Signal<Out, Bit>,
    /// Strobe: the next three are those of a new frame.
    pub addressed: Signal<Out, Bit>,
    /// It is of class 2 and not link control, so it costs end-to-end credit and earns an ACK.
    pub is_data: Signal<Out, Bit>,
    /// It is a class 2 ACK_1.
    pub is_ack: Signal<Out, Bit>,
    pub destination: Signal<Out, Bits<24>>,
    pub source: Signal<Out, Bits<24>>,
    /// The first byte of F_CTL.
    pub control: Signal<Out, Bits<8>>,
    /// The words of the sequence and of the exchange.
    pub identifiers: Signal<Out, Bits<64>>,
    /// The last beat was part of an ACK_1. If that was a lone SOF, `word` must be the one after it.
    pub was_ack: Signal<Out, Bit>,
    /// A bit for the place of the next beat's first word in its frame, and none beyond the header.
    place: DFF<Bits<6>>,
    class_2: DFF<Bit>,
    told: DFF<Bit>,
    data: DFF<Bit>,
    ack: DFF<Bit>,
    d_id: DFF<Bits<24>>,
    s_id: DFF<Bits<24>>,
    f_ctl: DFF<Bits<8>>,
    sequence: DFF<Bits<32>>,
    exchange: DFF<Bits<32>>,
    at: Signal<Local, Bits<6>>,
    is_class_2: Signal<Local, Bit>,
}

impl From<Width> for Header {
    fn from(width: Width) -> Self {
        Self { word: width.into(), ..Self::default() }
    }
}

impl Logic for Header {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, place, class_2, told, data, ack, d_id, s_id, f_ctl, sequence, exchange);
        self.is_class_2.next = self.class_2.q.val();
        self.told.d.next = false;
        if self.place.q.val().get_bit(0) {
            // The third bytes of SOFi2 and SOFn2.
            self.is_class_2.next = !self.last.val()
                & ((self.word[0].val().get_bits::<8>(16) == 0x55) | (self.word[0].val().get_bits::<8>(16) == 0x35));
            if self.beat.val() {
                self.class_2.d.next = self.is_class_2.val();
                self.told.d.next = self.last.val();
                self.data.d.next = false;
                self.ack.d.next = false;
            }
        }
        self.at.next = self.place.q.val();
        for i in 0..self.word.words() {
            if self.at.val().get_bit(1) & self.beat.val() {
                self.told.d.next = true;
                self.data.d.next = self.is_class_2.val() & (self.word[i].val().get_bits::<4>(4) != 0xC);
                self.ack.d.next = self.is_class_2.val() & (self.word[i].val().get_bits::<8>(0) == 0xC0);
                self.d_id.d.next = self.word[i].val().get_bits::<24>(8);
            }
            // These need no strobe, since the last that each takes is its beat.
            if self.at.val().get_bit(2) {
                self.s_id.d.next = self.word[i].val().get_bits::<24>(8);
            }
            if self.at.val().get_bit(3) {
                self.f_ctl.d.next = self.word[i].val().get_bits::<8>(8);
            }
            if self.at.val().get_bit(4) {
                self.sequence.d.next = self.word[i].val();
            }
            if self.at.val().get_bit(5) {
                self.exchange.d.next = self.word[i].val();
            }
            self.at.next = self.at.val() << 1;
        }
        if self.reset.val() | (self.beat.val() & self.last.val()) {
            self.place.d.next = 1.into();
        } else if self.beat.val() {
            self.place.d.next = self.at.val();
        }

        self.first.next = self.place.q.val().get_bit(0);
        self.addressed.next = self.told.q.val();
        self.is_data.next = self.data.q.val();
        self.is_ack.next = self.ack.q.val();
        self.destination.next = self.d_id.q.val();
        self.source.next = self.s_id.q.val();
        self.control.next = self.f_ctl.q.val();
        self.identifiers.next =
            bit_cast::<64, 32>(self.sequence.q.val()) | (bit_cast::<64, 32>(self.exchange.q.val()) << 32);
        self.was_ack.next = self.ack.q.val()
            | (self.place.q.val().get_bit(1) & self.class_2.q.val() & (self.word[0].val().get_bits::<8>(0) == 0xC0));
    }
}
