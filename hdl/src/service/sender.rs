use crate::prelude::*;

use crate::primitives::Rom;

/// What a port says of itself.
#[derive(LogicInterface, Default)]
pub(crate) struct OwnParameters {
    pub credits: Signal<In, Bits<16>>,
    pub bb_sc_n: Signal<In, Bits<4>>,
    pub data_field_size: Signal<In, Bits<12>>,
    pub port_name: Signal<In, Bits<64>>,
    pub node_name: Signal<In, Bits<64>>,
}

/// What an answer repeats of the frame that it answers.
#[derive(LogicInterface, Default)]
pub(crate) struct Echo {
    /// SEQ_ID and SEQ_CNT, in their places in the header word.
    pub request_sequence: Signal<In, Bits<32>>,
    pub request_ox_id: Signal<In, Bits<16>>,
    pub request_is_class_2: Signal<In, Bit>,
    pub reply_sequence: Signal<In, Bits<32>>,
    pub reply_rx_id: Signal<In, Bits<16>>,
}

/// The other end of [`Echo`].
#[derive(LogicInterface, Default)]
#[join = "Echo"]
pub(crate) struct EchoOut {
    pub request_sequence: Signal<Out, Bits<32>>,
    pub request_ox_id: Signal<Out, Bits<16>>,
    pub request_is_class_2: Signal<Out, Bit>,
    pub reply_sequence: Signal<Out, Bits<32>>,
    pub reply_rx_id: Signal<Out, Bits<16>>,
}

/// Plays one frame from a template, filling in our parameters and what it echoes of the peer's.
///
/// Latency: `leading` comes 4 cycles after `start`, and the words from the cycle after that.
/// Reset abandons a frame. The caller must strobe `start` only while `busy` is low.
#[derive(LogicBlock, Default)]
pub(crate) struct Sender {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub start: Signal<In, Bit>,
    /// With `start`: where the template begins.
    pub template: Signal<In, Bits<9>>,
    pub ours: OwnParameters,
    pub echo: Echo,
    /// The top bits of our OX_ID.
    pub generation: Signal<In, Bits<4>>,
    /// The frame is our request, which has no RX_ID to echo.
    pub asking: Signal<In, Bit>,
    pub busy: Signal<Out, Bit>,
    pub leading: Signal<Out, Bit>,
    pub data: Signal<Out, Bits<32>>,
    pub last: Signal<Out, Bit>,
    templates: Rom<9, 36>,
    /// One bit per pipeline stage that the frame's first word has reached.
    reached: DFF<Bits<5>>,
    index: DFF<Bits<9>>,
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

impl Sender {
    pub fn new(templates: &[Vec<u64>]) -> Self {
        Self { templates: Rom::new(templates.concat()), ..Self::default() }
    }
}

#[allow(clippy::collapsible_match, reason = "kernels have no match guards")]
impl Logic for Sender {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, reached, index, entry, fixed, name, echoed, parameter, ending, word, ended);
        clock!(self, clock, templates);
        self.templates.read.next = self.reached.q.val().get_bit(0);
        self.templates.address.next = self.index.q.val();
        self.code.next = self.entry.q.val().get_bits::<4>(32);
        self.whole.next =
            self.fixed.q.val() ^ (self.name.q.val() | self.echoed.q.val() | bit_cast::<32, 16>(self.parameter.q.val()));

        if self.reached.q.val().get_bit(0) {
            self.reached.d.next = (self.reached.q.val() << 1) | 1;
            self.index.d.next = self.index.q.val() + 1;
            self.entry.d.next = self.templates.word.val();
            self.fixed.d.next = self.entry.q.val().get_bits::<32>(0);
            self.ending.d.next = self.reached.q.val().get_bit(2) & ((self.code.val() == 1) | (self.code.val() == 7));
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
            self.reached.d.next = bit_cast::<5, 1>(self.start.val().into());
            self.index.d.next = self.template.val();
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
