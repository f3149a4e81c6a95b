use crate::prelude::*;

use super::frames;
use crate::primitives::Ram;

/// The login frames, in block RAM.
#[derive(LogicBlock)]
struct Templates {
    clock: Signal<In, Clock>,
    address: Signal<In, Bits<9>>,
    word: Signal<Out, Bits<36>>,
    rom: Ram<9, 36>,
}

impl Default for Templates {
    fn default() -> Self {
        let rom = Ram::preloaded(&frames::rom());
        Self { clock: Signal::default(), address: Signal::default(), word: Signal::default(), rom }
    }
}

impl Logic for Templates {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, rom);
        self.rom.write.next = false;
        self.rom.write_address.next = 0.into();
        self.rom.write_data.next = 0.into();
        self.rom.read_clock.next = self.clock.val();
        self.rom.read_address.next = self.address.val();
        self.word.next = self.rom.read_data.val();
    }
}

/// Plays one login frame, filling in our parameters and what it echoes of the peer's.
///
/// Latency: `leading` comes 4 cycles after `start`, and the words from the cycle after that.
/// Reset abandons a frame. The caller must strobe `start` only while `busy` is low.
#[derive(LogicBlock, Default)]
pub(super) struct Sender {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub start: Signal<In, Bit>,
    pub frame: Signal<In, Bits<3>>,
    pub credits: Signal<In, Bits<16>>,
    pub bb_sc_n: Signal<In, Bits<4>>,
    pub data_field_size: Signal<In, Bits<12>>,
    pub port_name: Signal<In, Bits<64>>,
    pub node_name: Signal<In, Bits<64>>,
    /// SEQ_ID and SEQ_CNT, in their places in the header word.
    pub request_sequence: Signal<In, Bits<32>>,
    pub request_ox_id: Signal<In, Bits<16>>,
    pub accept_sequence: Signal<In, Bits<32>>,
    pub accept_rx_id: Signal<In, Bits<16>>,
    pub busy: Signal<Out, Bit>,
    pub leading: Signal<Out, Bit>,
    pub data: Signal<Out, Bits<32>>,
    pub last: Signal<Out, Bit>,
    templates: Templates,
    /// One bit per pipeline stage that the frame's first word has reached.
    reached: DFF<Bits<5>>,
    chosen: DFF<Bits<3>>,
    index: DFF<Bits<6>>,
    template: DFF<Bits<36>>,
    fixed: DFF<Bits<32>>,
    name: DFF<Bits<32>>,
    echo: DFF<Bits<32>>,
    parameter: DFF<Bits<16>>,
    ending: DFF<Bit>,
    word: DFF<Bits<32>>,
    ended: DFF<Bit>,
    whole: Signal<Local, Bits<32>>,
}

impl Logic for Sender {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, reached, chosen, index, template, fixed, name, echo, parameter, ending, word, ended);
        clock!(self, clock, templates);
        self.templates.address.next =
            (bit_cast::<9, 3>(self.chosen.q.val()) << 6) | bit_cast::<9, 6>(self.index.q.val());
        self.whole.next =
            self.fixed.q.val() | self.name.q.val() | self.echo.q.val() | bit_cast::<32, 16>(self.parameter.q.val());

        if self.reached.q.val().get_bit(0) {
            self.reached.d.next = (self.reached.q.val() << 1) | 1;
            self.index.d.next = self.index.q.val() + 1;
            self.template.d.next = self.templates.word.val();
            self.fixed.d.next = self.template.q.val().get_bits::<32>(0);
            self.ending.d.next = self.reached.q.val().get_bit(2) & (self.template.q.val().get_bits::<4>(32) == 1);
            self.parameter.d.next = 0.into();
            self.echo.d.next = 0.into();
            self.name.d.next = 0.into();
            match self.template.q.val().get_bits::<4>(32).index() {
                2 => self.parameter.d.next = self.credits.val(),
                3 => self.parameter.d.next = bit_cast::<16, 12>(self.data_field_size.val()),
                4 => {
                    self.parameter.d.next =
                        (bit_cast::<16, 4>(self.bb_sc_n.val()) << 12) | bit_cast::<16, 12>(self.data_field_size.val());
                }
                5 => self.parameter.d.next = bit_cast::<16, 4>(self.bb_sc_n.val()),
                8 => self.echo.d.next = self.request_sequence.val(),
                9 => self.echo.d.next = bit_cast::<32, 16>(self.request_ox_id.val()) << 16,
                10 => self.echo.d.next = self.accept_sequence.val(),
                11 => self.echo.d.next = bit_cast::<32, 16>(self.accept_rx_id.val()),
                12 => self.name.d.next = self.port_name.val().get_bits::<32>(32),
                13 => self.name.d.next = self.port_name.val().get_bits::<32>(0),
                14 => self.name.d.next = self.node_name.val().get_bits::<32>(32),
                15 => self.name.d.next = self.node_name.val().get_bits::<32>(0),
                _ => {}
            }
            self.word.d.next = (self.whole.val() << 24)
                | ((self.whole.val() & 0xFF00) << 8)
                | ((self.whole.val() >> 8) & 0xFF00)
                | (self.whole.val() >> 24);
            self.ended.d.next = self.ending.q.val();
        } else {
            self.reached.d.next = bit_cast::<5, 1>(self.start.val().into());
            self.chosen.d.next = self.frame.val();
            self.index.d.next = 0.into();
            self.ending.d.next = false;
            self.ended.d.next = false;
        }
        if self.reset.val() | self.ended.q.val() {
            self.reached.d.next = 0.into();
        }

        self.busy.next = self.reached.q.val().get_bit(0);
        self.leading.next = self.reached.q.val().get_bit(3) & !self.reached.q.val().get_bit(4);
        self.data.next = self.word.q.val();
        self.last.next = self.ended.q.val();
    }
}
