use crate::prelude::*;

use super::fault_trigger::FaultTrigger;
use crate::interfaces::{LineTx, LineTxIn};
use crate::primitives::Const;
use crate::protocol::{BB_SCR, BB_SCS, R_RDY};

/// Damages chosen words on their way to the line.
///
/// A VC_RDY counts as an R_RDY. A lost word has one bit flipped, so it arrives as an unknown ordered set. An extra R_RDY replaces
/// the next third fill word in a row. Triggers are in the order of `FaultKind`.
/// Latency: 1 cycle. Reset cancels every fault.
#[derive(LogicBlock)]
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
    rrdy: Const<32, { R_RDY as u64 }>,
    bb_scr: Const<32, { BB_SCR as u64 }>,
    bb_scs: Const<32, { BB_SCS as u64 }>,
    triggers: [FaultTrigger; 6],
    recent: DFF<Bits<2>>,
    spoil_next: DFF<Bit>,
    extras: DFF<Bits<16>>,
    /// A one for each of the last two words that was fill.
    fills: DFF<Bits<2>>,
    data: DFF<Bits<32>>,
    control: DFF<Bit>,
    is_rrdy: Signal<Local, Bit>,
    is_sof: Signal<Local, Bit>,
    is_bb_scr: Signal<Local, Bit>,
    is_bb_scs: Signal<Local, Bit>,
    is_fill: Signal<Local, Bit>,
    stirred: Signal<Local, Bit>,
    inserts: Signal<Local, Bit>,
}

impl Injector {
    pub fn new(schedule_depth: usize) -> Self {
        Self {
            clock: Signal::default(),
            reset: Signal::default(),
            clear: Signal::default(),
            kind: Signal::default(),
            set_burst: Signal::default(),
            schedule: Signal::default(),
            set_rate: Signal::default(),
            set_seed: Signal::default(),
            argument: Signal::default(),
            strikes: Signal::default(),
            armed_rate: Signal::default(),
            armed_burst: Signal::default(),
            armed_listed: Signal::default(),
            clean: LineTxIn::default(),
            line: LineTx::default(),
            rrdy: Const,
            bb_scr: Const,
            bb_scs: Const,
            triggers: std::array::from_fn(|_| FaultTrigger::new(schedule_depth)),
            recent: DFF::default(),
            spoil_next: DFF::default(),
            extras: DFF::default(),
            fills: DFF::default(),
            data: DFF::default(),
            control: DFF::default(),
            is_rrdy: Signal::default(),
            is_sof: Signal::default(),
            is_bb_scr: Signal::default(),
            is_bb_scs: Signal::default(),
            is_fill: Signal::default(),
            stirred: Signal::default(),
            inserts: Signal::default(),
        }
    }
}

impl Logic for Injector {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, recent, spoil_next, extras, fills, data, control);
        // Among the ordered sets that a port sends, one or two bytes tell these apart.
        self.is_sof.next = self.clean.control.val() & (self.clean.data.val().get_bits::<8>(8) == 0xB5);
        self.is_rrdy.next = self.clean.control.val()
            & ((self.clean.data.val().get_bits::<8>(24) == self.rrdy.val().get_bits::<8>(24))
                | (self.clean.data.val().get_bits::<8>(8) == 0xF5));
        self.is_bb_scr.next =
            self.clean.control.val() & (self.clean.data.val().get_bits::<8>(24) == self.bb_scr.val().get_bits::<8>(24));
        self.is_bb_scs.next =
            self.clean.control.val() & (self.clean.data.val().get_bits::<8>(24) == self.bb_scs.val().get_bits::<8>(24));
        self.is_fill.next = self.clean.control.val()
            & ((self.clean.data.val().get_bits::<8>(24) == 0xB5) | (self.clean.data.val().get_bits::<8>(24) == 0xFF));
        self.stirred.next = self.is_rrdy.val()
            | self.is_sof.val()
            | self.is_bb_scr.val()
            | self.is_bb_scs.val()
            | self.reset.val()
            | self.clear.val()
            | self.set_burst.val()
            | self.schedule.val()
            | self.set_rate.val()
            | self.set_seed.val();
        self.recent.d.next = (self.recent.q.val() << 1) | bit_cast::<2, 1>(self.stirred.val().into());

        self.strikes.next = 0.into();
        self.armed_rate.next = 0.into();
        self.armed_burst.next = 0.into();
        self.armed_listed.next = 0.into();
        for i in 0..6 {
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
        self.triggers[0].occurred.next = self.is_rrdy.val();
        self.triggers[1].occurred.next = self.is_rrdy.val();
        self.triggers[2].occurred.next = self.is_sof.val();
        self.triggers[3].occurred.next = self.is_bb_scr.val();
        self.triggers[4].occurred.next = self.is_bb_scs.val();
        self.triggers[5].occurred.next = self.is_sof.val();

        self.inserts.next = self.is_fill.val() & self.fills.q.val().all() & self.extras.q.val().any();
        self.control.d.next = self.clean.control.val();
        self.data.d.next = self.clean.data.val() ^ bit_cast::<32, 1>(self.spoil_next.q.val().into());
        self.spoil_next.d.next = self.is_sof.val() & self.triggers[5].armed.val();
        self.fills.d.next =
            (self.fills.q.val() << 1) | bit_cast::<2, 1>((self.is_fill.val() & !self.inserts.val()).into());
        if (self.is_rrdy.val() & self.triggers[0].armed.val())
            | (self.is_sof.val() & self.triggers[2].armed.val())
            | (self.is_bb_scr.val() & self.triggers[3].armed.val())
            | (self.is_bb_scs.val() & self.triggers[4].armed.val())
        {
            self.data.d.next = self.clean.data.val() ^ 0x0100_0000;
        }
        if self.is_rrdy.val() & self.triggers[1].armed.val() {
            self.extras.d.next = self.extras.q.val() + 1;
        } else if self.inserts.val() {
            self.extras.d.next = self.extras.q.val() - 1;
            self.data.d.next = self.rrdy.val();
        }
        if self.clear.val() | self.reset.val() {
            self.extras.d.next = 0.into();
        }

        self.line.data.next = self.data.q.val();
        self.line.control.next = self.control.q.val();
    }
}
