use crate::prelude::*;

use super::parameters::{Echo, OwnParameters};
use crate::primitives::Rom;

/// Makes one word of each cycle from its template. The other pins are those of the sender.
///
/// Latency: 4 cycles from `index`, while `playing`.
#[derive(LogicBlock, Default)]
pub(super) struct Player {
    pub clock: Signal<In, Clock>,
    pub playing: Signal<In, Bit>,
    /// It has been playing for 2 cycles, so that `entry` is of this frame.
    pub is_fetched: Signal<In, Bit>,
    pub index: Signal<In, Bits<9>>,
    pub ours: OwnParameters,
    pub echo: Echo,
    pub generation: Signal<In, Bits<4>>,
    pub asking: Signal<In, Bit>,
    pub data: Signal<Out, Bits<32>>,
    pub last: Signal<Out, Bit>,
    templates: Rom<9, 36>,
    entry: DFF<Bits<36>>,
    fixed: DFF<Bits<32>>,
    name: DFF<Bits<32>>,
    echoed: DFF<Bits<32>>,
    parameter: DFF<Bits<16>>,
    ending: DFF<Bit>,
    word: DFF<Bits<32>>,
    ended: DFF<Bit>,
    code: Signal<Local, Bits<4>>,
    whole: Signal<Local, Bits<32>>,
}

impl Player {
    pub fn new(words: Vec<u64>) -> Self {
        Self { templates: Rom::new(words), ..Self::default() }
    }
}

#[allow(clippy::collapsible_match, reason = "kernels have no match guards")]
impl Logic for Player {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, entry, fixed, name, echoed, parameter, ending, word, ended);
        clock!(self, clock, templates);
        self.templates.read.next = self.playing.val();
        self.templates.address.next = self.index.val();
        self.code.next = self.entry.q.val().get_bits::<4>(32);
        self.whole.next =
            self.fixed.q.val() ^ (self.name.q.val() | self.echoed.q.val() | bit_cast::<32, 16>(self.parameter.q.val()));

        if self.playing.val() {
            self.entry.d.next = self.templates.word.val();
            self.fixed.d.next = self.entry.q.val().get_bits::<32>(0);
            self.ending.d.next = self.is_fetched.val() & ((self.code.val() == 1) | (self.code.val() == 7));
            self.parameter.d.next = 0.into();
            self.echoed.d.next = 0.into();
            self.name.d.next = 0.into();
            match self.code.val().index() {
                2 => self.parameter.d.next = self.ours.credits.val(),
                3 => self.parameter.d.next = bit_cast::<16, 12>(self.ours.data_field_size.val()),
                4 => {
                    self.parameter.d.next = (bit_cast::<16, 4>(self.ours.bb_sc_n.val()) << 12)
                        | bit_cast::<16, 12>(self.ours.data_field_size.val());
                }
                5 => {
                    self.parameter.d.next = bit_cast::<16, 4>(self.ours.bb_sc_n.val());
                    // Revision 2 has no BB_SC_N, so an ELP that offers one is of revision 4.
                    if self.ours.bb_sc_n.val().any() {
                        self.echoed.d.next = 0x0600_0000.into();
                    }
                }
                6 => {
                    // From SOFi3 to SOFi2.
                    if self.echo.request_is_class_2.val() {
                        self.parameter.d.next = 0x0303.into();
                    }
                }
                7 => {
                    // From EOFt to EOFn.
                    if self.echo.request_is_class_2.val() {
                        self.parameter.d.next = 0xA0A0.into();
                    }
                }
                8 => self.echoed.d.next = self.echo.request_sequence.val(),
                9 => self.echoed.d.next = bit_cast::<32, 16>(self.echo.request_ox_id.val()) << 16,
                10 => self.echoed.d.next = self.echo.reply_sequence.val(),
                11 => {
                    self.echoed.d.next = bit_cast::<32, 4>(self.generation.val()) << 28;
                    if !self.asking.val() {
                        self.parameter.d.next = self.echo.reply_rx_id.val();
                    }
                }
                12 => self.name.d.next = self.ours.port_name.val().get_bits::<32>(32),
                13 => self.name.d.next = self.ours.port_name.val().get_bits::<32>(0),
                14 => self.name.d.next = self.ours.node_name.val().get_bits::<32>(32),
                15 => self.name.d.next = self.ours.node_name.val().get_bits::<32>(0),
                _ => {}
            }
            self.word.d.next = (self.whole.val() << 24)
                | ((self.whole.val() & 0xFF00) << 8)
                | ((self.whole.val() >> 8) & 0xFF00)
                | (self.whole.val() >> 24);
            self.ended.d.next = self.ending.q.val();
        } else {
            self.ending.d.next = false;
            self.ended.d.next = false;
        }
        self.data.next = self.word.q.val();
        self.last.next = self.ended.q.val();
    }
}
