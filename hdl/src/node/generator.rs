use crate::prelude::*;

use super::PATTERN_STEP;
use super::pattern::Pattern;
use crate::Width;
use crate::interfaces::StreamOut;
use crate::primitives::{Const, Random};
use crate::protocol::{EOF_T, SOF_I2, SOF_I3, SOF_N3};

/// Offers frames that a sink can check, each a sequence of its own.
///
/// RX_ID holds the frame's length in words and Parameter its serial number, both low byte first.
/// Each later word is the one before plus a constant. Serial numbers run on from one start to the
/// next. At 64 bits a frame must follow the last at once to keep line rate, so its size is drawn meanwhile.
/// Latency: 5 cycles from `start` to `tvalid`. Reset stops it and zeroes the serial number.
#[derive(LogicBlock, Default)]
pub(super) struct Generator {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub start: Signal<In, Bit>,
    pub stop: Signal<In, Bit>,
    /// Zero is no limit.
    pub frames: Signal<In, Bits<32>>,
    pub min_words: Signal<In, Bits<10>>,
    pub max_words: Signal<In, Bits<10>>,
    /// The most that the peer takes.
    pub peer_data_words: Signal<In, Bits<10>>,
    pub gap: Signal<In, Bits<24>>,
    pub seed: Signal<In, Bits<32>>,
    pub source: Signal<In, Bits<24>>,
    pub destination: Signal<In, Bits<24>>,
    pub class_2: Signal<In, Bit>,
    /// A `TrafficPattern` code. A test pattern's frames take no serial number.
    pub pattern: Signal<In, Bits<2>>,
    pub stream: StreamOut,
    pub busy: Signal<Out, Bit>,
    pub taken: Signal<Out, Bits<32>>,
    sof: Const<32, { SOF_I3 as u64 }>,
    sof_class_2: Const<32, { SOF_I2 as u64 }>,
    eof: Const<32, { EOF_T as u64 }>,
    pattern_step: Const<32, PATTERN_STEP>,
    sof_of_pattern: Const<32, { SOF_N3 as u64 }>,
    wide: Wide,
    test: Pattern,
    random: Random,
    running: DFF<Bit>,
    /// One bit per cycle since the size last changed; it takes 3 to work out.
    sizing: DFF<Bits<3>>,
    spread: DFF<Bits<10>>,
    scaled: DFF<Bits<32>>,
    drawn: DFF<Bits<10>>,
    longest: DFF<Bits<10>>,
    all_taken: DFF<Bit>,
    pause: DFF<Bits<24>>,
    rested: DFF<Bit>,
    count: DFF<Bits<32>>,
    serial: DFF<Bits<32>>,
    length: DFF<Bits<10>>,
    /// Words offered so far, this beat included.
    index: DFF<Bits<10>>,
    next_is_last: DFF<Bit>,
    word: PerWord<DFF<Bits<32>>>,
    valid: DFF<Bit>,
    last: DFF<Bit>,
    /// This frame is the last that was asked for.
    is_final: DFF<Bit>,
    /// The gap is no more than the port leaves anyway.
    is_unpaced: DFF<Bit>,
    finish: Signal<Local, Bit>,
    /// The next frame's size is being worked out.
    sizes: Signal<Local, Bit>,
    /// Its first beat is being made.
    opens: Signal<Local, Bit>,
    /// The place in the frame of each word of the next beat.
    place: Words<Local, Bits<10>>,
    addressed: Signal<Local, Bits<32>>,
}

impl Generator {
    pub fn new(width: Width) -> Self {
        Self {
            stream: width.into(),
            wide: width.into(),
            word: width.into(),
            place: width.into(),
            test: Pattern::new(width),
            ..Self::default()
        }
    }
}

impl Logic for Generator {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, running, sizing, spread, scaled, drawn, longest, all_taken, pause, rested, count);
        dff_setup!(self, clock, serial, length, index, next_is_last, valid, last, is_final, is_unpaced);
        clock!(self, clock, random, test);
        self.test.kind.next = self.pattern.val();
        self.test.step.next = self.stream.tready.val();
        for i in 0..self.word.words() {
            dff_setup!(self, clock, word[i]);
            self.place[i].next = self.index.q.val() | i.to_bits();
            self.test.index[i].next = self.place[i].val().get_bits::<6>(0);
            self.stream.tdata[i].next = self.word[i].q.val();
        }
        self.finish.next = self.valid.q.val() & self.last.q.val() & self.stream.tready.val();
        self.random.load.next = self.start.val();
        self.random.seed.next = self.seed.val();
        if self.wide.val() {
            self.random.step.next = self.valid.q.val() & (self.index.q.val() == 2) & self.stream.tready.val();
            self.sizes.next = self.running.q.val();
            self.opens.next = self.running.q.val() & (!self.valid.q.val() | self.finish.val());
            self.test.start.next = !self.valid.q.val() | self.last.q.val();
        } else {
            self.random.step.next = self.finish.val();
            self.sizes.next = self.running.q.val() & !self.valid.q.val();
            self.opens.next = self.sizes.val();
            self.test.start.next = !self.valid.q.val();
        }
        self.spread.d.next = self.max_words.val() - self.min_words.val() + 1;
        self.addressed.next = (bit_cast::<32, 8>(self.destination.val().get_bits::<8>(16)) << 8)
            | (bit_cast::<32, 8>(self.destination.val().get_bits::<8>(8)) << 16)
            | (bit_cast::<32, 8>(self.destination.val().get_bits::<8>(0)) << 24);

        if self.sizes.val() {
            self.sizing.d.next = (self.sizing.q.val() << 1) | 1;
            self.scaled.d.next = self.random.value.val().get_bits::<16>(0) * bit_cast::<16, 10>(self.spread.q.val());
            self.drawn.d.next = self.min_words.val() + self.scaled.q.val().get_bits::<10>(16);
            self.longest.d.next = self.peer_data_words.val() + 9;
            self.all_taken.d.next = self.frames.val().any() & (self.count.q.val() >= self.frames.val());
            if self.wide.val() {
                self.is_final.d.next = self.frames.val().any() & ((self.count.q.val() + 1) >= self.frames.val());
                self.is_unpaced.d.next = self.gap.val() <= 6;
            }
        }
        if !self.valid.q.val() {
            if self.running.q.val() {
                self.pause.d.next = self.pause.q.val() + 1;
                self.rested.d.next = self.rested.q.val() | (self.pause.q.val() >= self.gap.val());
                if self.sizing.q.val().get_bit(2) {
                    self.running.d.next = !self.all_taken.q.val();
                    self.valid.d.next = self.rested.q.val() & !self.all_taken.q.val();
                }
                if self.wide.val() {
                    self.pause.d.next = self.pause.q.val() + 2;
                    self.valid.d.next = self.sizing.q.val().get_bit(2)
                        & (self.rested.q.val() | (self.pause.q.val() >= self.gap.val()))
                        & !self.all_taken.q.val();
                }
            }
        } else if self.stream.tready.val() {
            self.last.d.next = self.next_is_last.q.val();
            if self.wide.val() {
                self.index.d.next = self.index.q.val() + 2;
                self.next_is_last.d.next = (self.index.q.val() + 4) >= self.length.q.val();
            } else {
                self.index.d.next = self.index.q.val() + 1;
                self.next_is_last.d.next = (self.index.q.val() + 2) == self.length.q.val();
            }
            for i in 0..self.word.words() {
                if self.next_is_last.q.val() {
                    // In a beat with the EOF, a word before it is the CRC's place.
                    self.word[i].d.next = self.eof.val();
                } else if self.pattern.val().any() {
                    self.word[i].d.next = self.test.word[i].val();
                } else if self.index.q.val() > 6 {
                    self.word[i].d.next = self.word[i].q.val() + self.pattern_step.val();
                    if self.wide.val() {
                        self.word[i].d.next = self.word[i].q.val() + (self.pattern_step.val() << 1);
                    }
                } else {
                    match self.place[i].val().get_bits::<3>(0).index() {
                        1 => self.word[i].d.next = self.addressed.val(),
                        2 => {
                            self.word[i].d.next = (bit_cast::<32, 8>(self.source.val().get_bits::<8>(16)) << 8)
                                | (bit_cast::<32, 8>(self.source.val().get_bits::<8>(8)) << 16)
                                | (bit_cast::<32, 8>(self.source.val().get_bits::<8>(0)) << 24);
                        }
                        // TYPE FF, vendor specific, and F_CTL for an exchange of one frame.
                        3 => self.word[i].d.next = 0x38FF.into(),
                        4 => self.word[i].d.next = 0.into(),
                        5 => {
                            self.word[i].d.next =
                                (bit_cast::<32, 10>(self.length.q.val()) << 16) | (self.serial.q.val() & 0x7FFF)
                        }
                        _ => {
                            self.word[i].d.next = self.serial.q.val();
                            if i == 1 {
                                self.word[i].d.next = self.serial.q.val() + self.pattern_step.val();
                            }
                        }
                    }
                }
            }
            if self.last.q.val() {
                self.rested.d.next = false;
                self.count.d.next = self.count.q.val() + 1;
                self.serial.d.next = self.serial.q.val() + !self.pattern.val().any();
                // `pause` starts at the words that the gap has before this counter can end it.
                if self.wide.val() {
                    self.valid.d.next = self.running.q.val()
                        & self.sizing.q.val().get_bit(2)
                        & self.is_unpaced.q.val()
                        & !self.is_final.q.val();
                    self.all_taken.d.next = self.is_final.q.val() & self.sizing.q.val().get_bit(2);
                    // Half a beat is part of the gap, and so is the word by which the last gap was too long.
                    self.pause.d.next = bits::<24>(6)
                        + self.length.q.val().get_bit(0)
                        + (self.pause.q.val().get_bit(0) != self.gap.val().get_bit(0));
                } else {
                    self.valid.d.next = false;
                    // A cycle ahead, which a port with lanes needs to pick one within the gap.
                    self.sizing.d.next = 1.into();
                    self.pause.d.next = 4.into();
                }
            }
        }
        if self.opens.val() {
            self.length.d.next = self.drawn.q.val();
            if self.drawn.q.val() > self.longest.q.val() {
                self.length.d.next = self.longest.q.val();
            } else if self.drawn.q.val() < 9 {
                self.length.d.next = 9.into();
            }
            self.word.d.next = self.sof.val();
            if self.class_2.val() {
                self.word.d.next = self.sof_class_2.val();
            }
            if self.pattern.val().any() {
                self.length.d.next = self.test.words.val();
                self.word.d.next = self.sof_of_pattern.val();
            }
            self.index.d.next = 1.into();
            if self.wide.val() {
                self.index.d.next = 2.into();
                self.word[1].d.next = self.addressed.val();
                if self.pattern.val().any() {
                    self.word[1].d.next = self.test.opening.val();
                }
            }
            self.next_is_last.d.next = false;
            self.last.d.next = false;
        }

        if self.start.val() {
            self.running.d.next = true;
            self.sizing.d.next = 0.into();
            self.rested.d.next = true;
            self.count.d.next = 0.into();
        }
        if self.stop.val() | self.reset.val() {
            self.running.d.next = false;
        }
        if self.reset.val() {
            self.valid.d.next = false;
            self.count.d.next = 0.into();
            self.serial.d.next = 0.into();
        }

        if self.wide.val() {
            self.stream.tkeep[0].next = 0xF.into();
            self.stream.tkeep[1].next = 0xF.into();
            if self.last.q.val() & self.length.q.val().get_bit(0) {
                self.stream.tkeep[1].next = 0.into();
            }
        }
        self.stream.tvalid.next = self.valid.q.val();
        self.stream.tlast.next = self.last.q.val();
        self.stream.tuser.next = false;
        self.busy.next = self.running.q.val() | self.valid.q.val();
        self.taken.next = self.count.q.val();
    }
}
