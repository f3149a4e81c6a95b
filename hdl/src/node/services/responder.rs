use crate::prelude::*;

use super::request::Request;
use crate::Width;
use crate::interfaces::{StreamIn, StreamOut};
use crate::primitives::{Const, Ram};
use crate::protocol::{EOF_T, SOF_F, SOF_N2};
use crate::service::template::*;
use crate::service::{EchoOut, OwnParameters, Sender};

// Where each template begins.
const ACK_OF_CLASS_F: u64 = 0;
const ACK_OF_CLASS_2: u64 = SLOT;
const SW_RJT: u64 = 2 * SLOT;
const LS_RJT: u64 = 3 * SLOT;
const ECHO_ACCEPT: u64 = 4 * SLOT;
const PLOGI_ACCEPT: u64 = 5 * SLOT;

fn templates() -> [Vec<u64>; 6] {
    let (unaddressed, not_supported) = ([0, 0], rejection(0x0B, 0));
    let (increasing_offset, sequences_and_categories) = (0x8000_0000, 0x00FF_001F);
    let common = [increasing_offset | SIZE_UNDER_N, sequences_and_categories, E_D_TOV_MS];
    let class = [CLASS_VALID_IN_ORDER, SIZE, 0x00FF_0000, 0x0001_0000];
    [
        acknowledgement(SOF_F, unaddressed, EOF_T),
        acknowledgement(SOF_N2, unaddressed, EOF_T),
        switch_reply(unaddressed, &not_supported),
        link_service_reply(unaddressed, &not_supported),
        // The request's own words follow the first.
        link_service_reply(unaddressed, &[LAST | (ACCEPT << 24)]),
        link_service_reply(unaddressed, &service_parameters(ACCEPT, common, class)),
    ]
}

/// Answers the link service requests that reach a sink: it accepts ECHO and another N port's PLOGI,
/// and rejects the rest. Requests of class 2 and F are acknowledged first.
///
/// Frames pass through, requests flagged so that the sink ignores them. One reply is kept at a time,
/// and the next request waits for it unless the link is down. Latency: under 70 cycles, for which
/// the stream stalls. Reset forgets the reply.
#[derive(LogicBlock, Default)]
pub(super) struct Responder {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub enabled: Signal<In, Bit>,
    pub link_up: Signal<In, Bit>,
    pub ours: OwnParameters,
    pub received: StreamIn,
    pub to_sink: StreamOut,
    pub replies: StreamOut,
    ack_of_class_f: Const<9, ACK_OF_CLASS_F>,
    ack_of_class_2: Const<9, ACK_OF_CLASS_2>,
    sw_rjt: Const<9, SW_RJT>,
    ls_rjt: Const<9, LS_RJT>,
    echo_accept: Const<9, ECHO_ACCEPT>,
    plogi_accept: Const<9, PLOGI_ACCEPT>,
    sender: Sender,
    wide: Wide,
    /// A memory for each word of a beat. The ACK is in words 6 to 14, and the reply starts at 16. Bit 32 marks a last word.
    store: PerWord<Ram<10, 33>>,
    request: Request,
    /// From bit 0: the ACK and the reply are yet to be written.
    composing: DFF<Bits<2>>,
    starting: DFF<Bit>,
    /// A bit for each of the first three words that the sender plays.
    opening: DFF<Bits<3>>,
    playing: DFF<Bit>,
    write_at: DFF<Bits<10>>,
    read_at: DFF<Bits<10>>,
    written: DFF<Bit>,
    sending: DFF<Bit>,
    addresses: Signal<Local, Bits<32>>,
    /// In words, as `write_at` and `read_at` are.
    write_address: Signal<Local, Bits<10>>,
    read_address: Signal<Local, Bits<10>>,
    following: Signal<Local, Bits<10>>,
    played: Signal<Local, Bits<33>>,
}

impl Responder {
    pub fn new(width: Width) -> Self {
        Self {
            received: width.into(),
            to_sink: width.into(),
            replies: width.into(),
            sender: Sender::new(&templates(), Width::Bits32),
            wide: width.into(),
            store: PerWord::with(width, || Ram::new(1024 / width.words())),
            request: Request::new(width),
            ..Self::default()
        }
    }
}

impl Logic for Responder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, composing, starting, opening, playing, write_at, read_at, written, sending);
        clock!(self, clock, sender, request);
        self.request.reset.next = self.reset.val();
        self.request.enabled.next = self.enabled.val();
        self.request.link_up.next = self.link_up.val();
        self.request.composing.next = self.composing.q.val().any() | self.written.q.val();
        self.request.reply_waits.next = self.sending.q.val();
        StreamIn::link(&mut self.received, &mut self.request.received);
        StreamOut::link(&mut self.to_sink, &mut self.request.to_sink);

        self.sender.reset.next = self.reset.val();
        self.sender.start.next = self.starting.q.val();
        self.sender.generation.next = 0.into();
        self.sender.asking.next = false;
        OwnParameters::link(&mut self.ours, &mut self.sender.ours);
        EchoOut::join(&mut self.request.echo, &mut self.sender.echo);
        if self.composing.q.val().get_bit(0) & self.request.is_class_f.val() {
            self.sender.template.next = self.ack_of_class_f.val();
        } else if self.composing.q.val().get_bit(0) {
            self.sender.template.next = self.ack_of_class_2.val();
        } else if self.request.is_class_f.val() {
            self.sender.template.next = self.sw_rjt.val();
        } else if self.request.is_echo.val() {
            self.sender.template.next = self.echo_accept.val();
        } else if self.request.is_plogi.val() {
            self.sender.template.next = self.plogi_accept.val();
        } else {
            self.sender.template.next = self.ls_rjt.val();
        }

        self.starting.d.next = self.composing.q.val().any() & !self.sender.busy.val() & !self.starting.q.val();
        self.opening.d.next = (self.opening.q.val() << 1) | bit_cast::<3, 1>(self.sender.leading.val().into());
        self.playing.d.next = self.sender.leading.val() | (self.playing.q.val() & !self.sender.last.val());
        self.written.d.next = self.playing.q.val() & self.sender.last.val() & !self.composing.q.val().get_bit(0);
        if self.request.taken.val() {
            self.composing.d.next = 2.into();
            self.write_at.d.next = 16.into();
            self.read_at.d.next = 16.into();
            if self.request.is_class_f.val() | self.request.echo.request_is_class_2.val() {
                self.composing.d.next = 3.into();
                self.write_at.d.next = 6.into();
                self.read_at.d.next = 6.into();
            }
        } else if self.playing.q.val() {
            self.write_at.d.next = self.write_at.q.val() + 1;
            if self.sender.last.val() {
                self.composing.d.next = (self.composing.q.val() << 1) & 2;
                self.write_at.d.next = 16.into();
            }
        }

        self.addresses.next = 0.into();
        if self.opening.q.val().get_bit(1) {
            self.addresses.next = bit_cast::<32, 24>(self.request.source.val()) << 8;
        } else if self.opening.q.val().get_bit(2) {
            self.addresses.next = bit_cast::<32, 24>(self.request.destination.val()) << 8;
        }
        self.played.next = bit_cast::<33, 32>(self.sender.data.val() | self.addresses.val()).replace_bit(
            32,
            self.sender.last.val() & (self.composing.q.val().get_bit(0) | !self.request.is_echo.val()),
        );
        self.write_address.next = self.request.place.val() + 16;
        if self.playing.q.val() {
            self.write_address.next = self.write_at.q.val();
        }
        self.replies.tdata.next = self.store.read_data.val().get_bits::<32>(0);
        self.replies.tvalid.next = self.sending.q.val();
        self.replies.tuser.next = false;
        if self.wide.val() {
            self.following.next = self.read_at.q.val() + 2;
            self.store[0].write_data.next = bit_cast::<33, 32>(self.received.tdata[0].val())
                .replace_bit(32, self.received.tlast.val() & !self.received.tkeep[1].val().get_bit(0));
            self.store[1].write_data.next =
                bit_cast::<33, 32>(self.received.tdata[1].val()).replace_bit(32, self.received.tlast.val());
            self.replies.tdata[1].next = self.store[1].read_data.val().get_bits::<32>(0);
            self.replies.tlast.next =
                self.store[0].read_data.val().get_bit(32) | self.store[1].read_data.val().get_bit(32);
            self.replies.tkeep[0].next = 0xF.into();
            self.replies.tkeep[1].next = 0xF.into();
            if self.store[0].read_data.val().get_bit(32) {
                self.replies.tkeep[1].next = 0.into();
            }
        } else {
            self.following.next = self.read_at.q.val() + 1;
            if self.read_at.q.val() == 14 {
                self.following.next = 16.into();
            }
            self.store.write_data.next =
                bit_cast::<33, 32>(self.received.tdata.val()).replace_bit(32, self.received.tlast.val());
            self.replies.tlast.next = self.store.read_data.val().get_bit(32);
        }

        self.read_address.next = self.read_at.q.val();
        if self.written.q.val() {
            self.sending.d.next = true;
        } else if self.sending.q.val() & self.replies.tready.val() {
            self.read_address.next = self.following.val();
            self.read_at.d.next = self.following.val();
            self.sending.d.next = !self.replies.tlast.val() | (self.read_at.q.val() == 14);
        }
        for i in 0..self.store.words() {
            self.store[i].clock.next = self.clock.val();
            self.store[i].read_clock.next = self.clock.val();
            if self.playing.q.val() {
                self.store[i].write_data.next = self.played.val();
            }
            if self.wide.val() {
                self.store[i].write.next = self.request.echoes.val()
                    | (self.playing.q.val() & (self.write_at.q.val().get_bits::<1>(0).index() == i));
                self.store[i].write_address.next = self.write_address.val() >> 1;
                self.store[i].read_address.next = self.read_address.val() >> 1;
            } else {
                self.store[i].write.next = self.request.echoes.val() | self.playing.q.val();
                self.store[i].write_address.next = self.write_address.val();
                self.store[i].read_address.next = self.read_address.val();
            }
        }
        if self.reset.val() {
            self.composing.d.next = 0.into();
            self.playing.d.next = false;
            self.sending.d.next = false;
        }
    }
}
