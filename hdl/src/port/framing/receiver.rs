use crate::prelude::*;

use super::aligner::Aligner;
use super::decoder::{Decoded, Decoder};
use super::single_file::SingleFile;
use crate::Width;
use crate::interfaces::LineRx;
use crate::port::bundles::Arrival;
use crate::primitives::Crc;

/// Decodes the line's words, into events one at a time and words for the deframer.
///
/// Latency: 2 cycles. At 64 bits the events and the words take 2 more, in which each SOF moves to the low half.
/// There, an SOF straight after another is an invalid word. Reset forgets the events that wait.
#[derive(LogicBlock, Default)]
pub(super) struct Receiver {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub line: LineRx,
    /// A bit for each lane whose VC_RDY is a known word.
    pub known_lanes: Signal<In, Bits<4>>,
    pub arrival: Arrival,
    pub decoded: Decoded,
    /// A cycle after `decoded`: the word before this one was a right CRC.
    pub after_crc: Words<Out, Bit>,
    /// Strobe: a word was damaged, or an unknown ordered set.
    pub invalid: Words<Out, Bit>,
    wide: Wide,
    decoder: PerWord<Decoder>,
    /// At 64 bits with lanes, each word's VC_RDY as an event. Otherwise there are none.
    lane_event: Vec<Signal<Local, Bits<4>>>,
    crc: Crc,
    aligner: WideOnly<Aligner>,
    events: WideOnly<SingleFile>,
    crc_right: PerWord<DFF<Bit>>,
    first_crc_right: DFF<Bit>,
    second_crc_right: DFF<Bit>,
    header: DFF<Bits<32>>,
    ended_in_sof: DFF<Bit>,
    /// The word was a second SOF, or found the events' queue full.
    surplus: PerWord<DFF<Bit>>,
    after_sof: Words<Local, Bit>,
}

impl Receiver {
    pub fn new(has_lanes: bool, width: Width) -> Self {
        let words = if has_lanes && width == Width::Bits64 { 2 } else { 0 };
        Self {
            lane_event: (0..words).map(|_| Signal::default()).collect(),
            line: width.into(),
            arrival: width.into(),
            decoded: width.into(),
            after_crc: width.into(),
            invalid: width.into(),
            wide: width.into(),
            decoder: width.into(),
            crc: Crc::new(width),
            aligner: WideOnly::with(width, Aligner::new),
            events: WideOnly::with(width, SingleFile::new),
            crc_right: width.into(),
            surplus: width.into(),
            after_sof: width.into(),
            ..Self::default()
        }
    }
}

impl Logic for Receiver {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, first_crc_right, second_crc_right, header, ended_in_sof);
        clock!(self, clock, crc);
        for i in 0..self.decoder.words() {
            dff_setup!(self, clock, crc_right[i], surplus[i]);
            self.decoder[i].clock.next = self.clock.val();
            self.decoder[i].known_lanes.next = self.known_lanes.val();
            self.decoder[i].line.data.next = self.line.data[i].val();
            self.decoder[i].line.control.next = self.line.control[i].val();
            self.decoder[i].line.error.next = self.line.error[i].val();
            self.decoder[i].line.sync.next = self.line.sync.val();
            self.decoder[i].line.signal.next = self.line.signal.val();
            self.arrival.repeated[i].next = self.decoder[i].arrival.repeated.val();
            self.invalid[i].next = self.decoder[i].invalid.val();
            // Restarting on every ordered set, not only an SOF, keeps an idle port still.
            self.crc.start[i].next = self.decoder[i].word.boundary.val();
            self.crc.word[i].next = self.decoder[i].word.data.val();
            self.crc_right[i].d.next = self.crc.state[i].val().all();
        }
        if !self.wide.val() {
            Arrival::link(&mut self.arrival, &mut self.decoder.arrival);
            Decoded::link(&mut self.decoded, &mut self.decoder.word);
            self.after_crc.next = self.crc_right.q.val();
        } else {
            self.ended_in_sof.d.next = self.decoder[1].word.sof.val();
            self.after_sof[0].next = self.ended_in_sof.q.val();
            self.after_sof[1].next = self.decoder[0].word.sof.val();
            self.aligner.clock.next = self.clock.val();
            self.events.clock.next = self.clock.val();
            self.events.reset.next = self.reset.val();
            for i in 0..self.decoder.words() {
                self.aligner.words.data[i].next = self.decoder[i].word.data.val();
                self.aligner.words.sof[i].next = self.decoder[i].word.sof.val() & !self.after_sof[i].val();
                self.aligner.words.eof[i].next = self.decoder[i].word.eof.val();
                self.aligner.words.aborts[i].next = self.decoder[i].word.aborts.val();
                self.aligner.words.boundary[i].next = self.decoder[i].word.boundary.val();
                self.aligner.words.damaged[i].next = self.decoder[i].word.damaged.val();
                self.events.arriving[i].next = bits::<4>(0)
                    .replace_bit(0, self.aligner.words.sof[i].val())
                    .replace_bit(1, self.decoder[i].arrival.rrdy.val())
                    .replace_bit(2, self.decoder[i].arrival.bb_scs.val())
                    .replace_bit(3, self.decoder[i].arrival.bb_scr.val());
                self.surplus[i].d.next =
                    (self.decoder[i].word.sof.val() & self.after_sof[i].val()) | self.events.refused[i].val();
                self.invalid[i].next = self.decoder[i].invalid.val() | self.surplus[i].q.val();
            }
            Decoded::link(&mut self.decoded, &mut self.aligner.aligned);
            self.arrival.sof.next = self.events.event.val().get_bit(0);
            self.arrival.rrdy.next = self.events.event.val().get_bit(1);
            self.arrival.bb_scs.next = self.events.event.val().get_bit(2);
            self.arrival.bb_scr.next = self.events.event.val().get_bit(3);
            self.arrival.vc_rdy.next = false;
            self.arrival.lane.next = 0.into();
            // With lanes, an event's upper bits are a number: R_RDY, BB_SCs, BB_SCr, and from 4 on each lane's VC_RDY.
            for i in 0..self.lane_event.len() {
                self.lane_event[i].next = bits::<4>(0b1000)
                    .replace_bit(1, self.decoder[i].arrival.lane.val().get_bit(0))
                    .replace_bit(2, self.decoder[i].arrival.lane.val().get_bit(1));
                if self.decoder[i].arrival.vc_rdy.val() {
                    self.events.arriving[i].next = self.lane_event[i].val();
                } else if self.decoder[i].arrival.bb_scr.val() {
                    self.events.arriving[i].next = 0b0110.into();
                }
                self.arrival.rrdy.next = self.events.event.val() == 0b0010;
                self.arrival.bb_scs.next = self.events.event.val() == 0b0100;
                self.arrival.bb_scr.next = self.events.event.val() == 0b0110;
                self.arrival.vc_rdy.next = self.events.event.val().get_bit(3);
                self.arrival.lane.next = self.events.event.val().get_bits::<2>(1);
            }
            self.arrival.lit.next = self.decoder.arrival.lit.val();
            self.arrival.in_sync.next = self.decoder.arrival.in_sync.val();
            self.header.d.next = self.aligner.aligned.data[1].val();
            self.arrival.data.next = self.header.q.val();

            // The CRC runs on the words as they came, while they are being aligned.
            self.first_crc_right.d.next = self.crc_right[1].q.val();
            self.second_crc_right.d.next = self.crc.state[0].val().all();
            if self.aligner.is_late.val() {
                self.first_crc_right.d.next = self.crc_right[0].q.val();
                self.second_crc_right.d.next = self.crc_right[1].q.val();
            }
            self.after_crc[0].next = self.first_crc_right.q.val();
            self.after_crc[1].next = self.second_crc_right.q.val();
        }
    }
}
