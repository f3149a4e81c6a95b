use crate::prelude::*;

use super::fault_trigger::FaultTrigger;
use crate::PortSpec;
use crate::interfaces::{LineTx, LineTxIn};
use crate::primitives::Const;
use crate::protocol::{BB_SCR, BB_SCS, R_RDY};

/// The frame that an FCoE port is giving its MAC.
#[derive(LogicInterface, Described, Default)]
pub(super) struct Leaving {
    /// Strobe: the MAC takes a beat.
    pub beat: Signal<In, Bit>,
    pub last: Signal<In, Bit>,
    /// In a frame's second beat: it has a VLAN tag, as no pause frame does.
    pub is_tagged: Signal<In, Bit>,
    pub is_xoff: Signal<In, Bit>,
    /// The line is to damage this beat.
    pub damage: Signal<Out, Bit>,
}

/// Damages chosen words on their way to the line. Under pause it chooses a pause frame's type, or an FCoE frame's header.
///
/// A VC_RDY counts as an R_RDY. A lost word has one bit flipped, so it arrives as an unknown ordered set. An extra R_RDY replaces
/// the next third fill word in a row. Triggers are in the order of `FaultKind`.
/// Latency: 1 cycle. Reset cancels every fault.
#[derive(LogicBlock, Default)]
pub(super) struct Injector {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub clear: Signal<In, Bit>,
    pub kind: Signal<In, Bits<3>>,
    pub set_burst: Signal<In, Bit>,
    pub schedule: Signal<In, Bit>,
    pub set_rate: Signal<In, Bit>,
    pub set_seed: Signal<In, Bit>,
    pub argument: Signal<In, Bits<32>>,
    pub strikes: Signal<Out, Bits<32>>,
    /// What is armed of that kind.
    pub armed_rate: Signal<Out, Bits<32>>,
    pub armed_burst: Signal<Out, Bits<16>>,
    pub armed_listed: Signal<Out, Bits<16>>,
    pub clean: LineTxIn,
    pub line: LineTx,
    /// One under pause.
    pub mac: Vec<Leaving>,
    rrdy: Const<32, { R_RDY as u64 }>,
    bb_scr: Const<32, { BB_SCR as u64 }>,
    bb_scs: Const<32, { BB_SCS as u64 }>,
    wide: Wide,
    triggers: Vec<FaultTrigger>,
    recent: DFF<Bits<2>>,
    spoil_next: DFF<Bit>,
    extras: DFF<Bits<16>>,
    /// A one for each of the last two words that was fill.
    fills: DFF<Bits<2>>,
    data: PerWord<DFF<Bits<32>>>,
    control: PerWord<DFF<Bit>>,
    is_rrdy: Words<Local, Bit>,
    is_sof: Words<Local, Bit>,
    is_bb_scr: Words<Local, Bit>,
    is_bb_scs: Words<Local, Bit>,
    is_fill: Words<Local, Bit>,
    inserts: Words<Local, Bit>,
    spoils: Words<Local, Bit>,
    // Of the whole cycle, in which a port sends at most one of these.
    has_rrdy: Signal<Local, Bit>,
    has_sof: Signal<Local, Bit>,
    has_bb_scr: Signal<Local, Bit>,
    has_bb_scs: Signal<Local, Bit>,
    stirred: Signal<Local, Bit>,
    /// The place in its frame of the MAC's next beat, one-hot.
    place: DFF<Bits<5>>,
    is_fcoe: DFF<Bit>,
    /// A bit each for `crc`, `xoff-lost` and `xon-lost`: this beat is the one that it would strike.
    is_target: Signal<Local, Bits<3>>,
}

impl Injector {
    pub fn new(schedule_depth: usize, PortSpec { width, pause, .. }: PortSpec) -> Self {
        Self {
            clean: width.into(),
            line: width.into(),
            wide: width.into(),
            data: width.into(),
            control: width.into(),
            is_rrdy: width.into(),
            is_sof: width.into(),
            is_bb_scr: width.into(),
            is_bb_scs: width.into(),
            is_fill: width.into(),
            inserts: width.into(),
            spoils: width.into(),
            mac: pause.then(Leaving::default).into_iter().collect(),
            triggers: (0..if pause { 8 } else { 6 }).map(|_| FaultTrigger::new(schedule_depth, width)).collect(),
            ..Self::default()
        }
    }
}

impl Logic for Injector {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, recent, spoil_next, extras, fills, place, is_fcoe);
        for i in 0..self.data.words() {
            // Among the ordered sets that a port sends, one or two bytes tell these apart.
            self.is_sof[i].next = self.clean.control[i].val() & (self.clean.data[i].val().get_bits::<8>(8) == 0xB5);
            self.is_rrdy[i].next = self.clean.control[i].val()
                & ((self.clean.data[i].val().get_bits::<8>(24) == self.rrdy.val().get_bits::<8>(24))
                    | (self.clean.data[i].val().get_bits::<8>(8) == 0xF5));
            self.is_bb_scr[i].next = self.clean.control[i].val()
                & (self.clean.data[i].val().get_bits::<8>(24) == self.bb_scr.val().get_bits::<8>(24));
            self.is_bb_scs[i].next = self.clean.control[i].val()
                & (self.clean.data[i].val().get_bits::<8>(24) == self.bb_scs.val().get_bits::<8>(24));
            self.is_fill[i].next = self.clean.control[i].val()
                & ((self.clean.data[i].val().get_bits::<8>(24) == 0xB5)
                    | (self.clean.data[i].val().get_bits::<8>(24) == 0xFF));
        }
        if self.wide.val() {
            self.has_rrdy.next = self.is_rrdy[0].val() | self.is_rrdy[1].val();
            self.has_sof.next = self.is_sof[0].val() | self.is_sof[1].val();
            self.has_bb_scr.next = self.is_bb_scr[0].val() | self.is_bb_scr[1].val();
            self.has_bb_scs.next = self.is_bb_scs[0].val() | self.is_bb_scs[1].val();
        } else {
            self.has_rrdy.next = self.is_rrdy.val();
            self.has_sof.next = self.is_sof.val();
            self.has_bb_scr.next = self.is_bb_scr.val();
            self.has_bb_scs.next = self.is_bb_scs.val();
        }
        self.stirred.next = self.has_rrdy.val()
            | self.has_sof.val()
            | self.has_bb_scr.val()
            | self.has_bb_scs.val()
            | self.reset.val()
            | self.clear.val()
            | self.set_burst.val()
            | self.schedule.val()
            | self.set_rate.val()
            | self.set_seed.val();
        for i in 0..self.mac.len() {
            self.is_target.next = bits::<3>(0)
                .replace_bit(0, self.place.q.val().get_bit(4) & self.is_fcoe.q.val())
                .replace_bit(
                    1,
                    self.place.q.val().get_bit(1) & !self.mac[i].is_tagged.val() & self.mac[i].is_xoff.val(),
                )
                .replace_bit(
                    2,
                    self.place.q.val().get_bit(1) & !self.mac[i].is_tagged.val() & !self.mac[i].is_xoff.val(),
                );
            if self.reset.val() | (self.mac[i].beat.val() & self.mac[i].last.val()) {
                self.place.d.next = 1.into();
            } else if self.mac[i].beat.val() {
                self.place.d.next = self.place.q.val() << 1;
            }
            if self.place.q.val().get_bit(1) {
                self.is_fcoe.d.next = self.mac[i].is_tagged.val();
            }
            self.stirred.next = self.stirred.val() | (self.mac[i].beat.val() & self.is_target.val().any());
        }
        self.recent.d.next = (self.recent.q.val() << 1) | bit_cast::<2, 1>(self.stirred.val().into());

        self.strikes.next = 0.into();
        self.armed_rate.next = 0.into();
        self.armed_burst.next = 0.into();
        self.armed_listed.next = 0.into();
        for i in 0..self.triggers.len() {
            self.triggers[i].clock.next = self.clock.val();
            self.triggers[i].clear.next = self.clear.val() | self.reset.val();
            self.triggers[i].set_burst.next = self.set_burst.val() & (self.kind.val().index() == i);
            self.triggers[i].schedule.next = self.schedule.val() & (self.kind.val().index() == i);
            self.triggers[i].set_rate.next = self.set_rate.val() & (self.kind.val().index() == i);
            self.triggers[i].set_seed.next = self.set_seed.val() & (self.kind.val().index() == i);
            self.triggers[i].argument.next = self.argument.val();
            self.triggers[i].review.next = self.stirred.val() | self.recent.q.val().any();
            if self.kind.val().index() == i {
                self.strikes.next = self.triggers[i].strikes.val();
                self.armed_rate.next = self.triggers[i].armed_rate.val();
                self.armed_burst.next = self.triggers[i].armed_burst.val();
                self.armed_listed.next = self.triggers[i].armed_listed.val();
            }
        }
        self.triggers[0].occurred.next = self.has_rrdy.val();
        self.triggers[1].occurred.next = self.has_rrdy.val();
        self.triggers[2].occurred.next = self.has_sof.val();
        self.triggers[3].occurred.next = self.has_bb_scr.val();
        self.triggers[4].occurred.next = self.has_bb_scs.val();
        self.triggers[5].occurred.next = self.has_sof.val();
        for i in 0..self.mac.len() {
            self.mac[i].damage.next = false;
            for kind in 0..3 {
                self.triggers[5 + kind].occurred.next = self.mac[i].beat.val() & self.is_target.val().get_bit(kind);
                if self.is_target.val().get_bit(kind) {
                    self.mac[i].damage.next = self.triggers[5 + kind].armed.val();
                }
            }
        }

        self.inserts.next = self.is_fill.val() & self.fills.q.val().all() & self.extras.q.val().any();
        self.spoils.next = self.spoil_next.q.val();
        if self.wide.val() {
            self.inserts[1].next = self.is_fill[1].val()
                & self.is_fill[0].val()
                & !self.inserts[0].val()
                & self.fills.q.val().get_bit(0)
                & self.extras.q.val().any();
            self.spoils[1].next = self.is_sof[0].val() & self.triggers[5].armed.val();
            self.fills.d.next = bit_cast::<2, 1>((self.is_fill[1].val() & !self.inserts[1].val()).into())
                .replace_bit(1, self.is_fill[0].val() & !self.inserts[0].val());
            self.extras.d.next = self.extras.q.val() + (self.has_rrdy.val() & self.triggers[1].armed.val())
                - bit_cast::<16, 1>((self.inserts[0].val() | self.inserts[1].val()).into());
        } else {
            self.fills.d.next =
                (self.fills.q.val() << 1) | bit_cast::<2, 1>((self.is_fill.val() & !self.inserts.val()).into());
            if self.has_rrdy.val() & self.triggers[1].armed.val() {
                self.extras.d.next = self.extras.q.val() + 1;
            } else if self.inserts.val() {
                self.extras.d.next = self.extras.q.val() - 1;
            }
        }
        if self.clear.val() | self.reset.val() {
            self.extras.d.next = 0.into();
        }
        for i in 0..self.data.words() {
            dff_setup!(self, clock, data[i], control[i]);
            self.control[i].d.next = self.clean.control[i].val();
            self.data[i].d.next = self.clean.data[i].val() ^ bits::<32>(0).replace_bit(0, self.spoils[i].val());
            self.spoil_next.d.next = self.is_sof[i].val() & self.triggers[5].armed.val();
            if self.inserts[i].val() {
                self.data[i].d.next = self.rrdy.val();
            } else if (self.is_rrdy[i].val() & self.triggers[0].armed.val())
                | (self.is_sof[i].val() & self.triggers[2].armed.val())
                | (self.is_bb_scr[i].val() & self.triggers[3].armed.val())
                | (self.is_bb_scs[i].val() & self.triggers[4].armed.val())
            {
                self.data[i].d.next = self.clean.data[i].val() ^ 0x0100_0000;
            }
            self.line.data[i].next = self.data[i].q.val();
            self.line.control[i].next = self.control[i].q.val();
        }
    }
}
