use crate::prelude::*;

use crate::registers::LinkState;

/// Finds the word from which credit is counted, and notices when the two ends may disagree on it.
///
/// A port counts what it sends from its own last primitive sequence, and what it receives from the
/// peer's. On a long fibre, the answer to an earlier handshake can end this one too soon, or take a
/// port through LR3 and back with nothing but IDLEs to show for it. `in_doubt` then asks for a whole
/// link reset before anything is sent. Latency: 1 cycle. Reset closes.
#[derive(LogicBlock, Default)]
pub(super) struct Opening {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub state: Signal<In, LinkState>,
    pub holding: Signal<In, Bit>,
    pub settled: Signal<In, Bit>,
    /// Strobe: the next state is not the active one.
    pub leaving: Signal<In, Bit>,
    pub awaits_idle: Signal<In, Bit>,
    /// Fill, NOS, OLS, LR and LRR, from bit 0.
    pub heard: Signal<In, Bits<5>>,
    pub lost: Signal<In, Bit>,
    /// Strobe: an SOF, R_RDY or checkpoint arrived.
    pub traffic: Signal<In, Bit>,
    pub line_quiet: Signal<In, Bit>,
    /// High from the third IDLE of the handshake, which may be well before the active state.
    pub open: Signal<Out, Bit>,
    pub interrupted: Signal<Out, Bit>,
    pub in_doubt: Signal<Out, Bit>,
    is_open: DFF<Bit>,
    /// Something that counts has gone out since our last primitive sequence.
    spoke: DFF<Bit>,
    doubt: DFF<Bit>,
    in_lr3: DFF<Bit>,
    /// The state table acts on any primitive sequence at once.
    alert: DFF<Bit>,
    /// A primitive sequence is on the line.
    announcing: DFF<Bit>,
    /// The buffer has yet to be emptied in this handshake, and a primitive sequence to be sent.
    afresh: DFF<Bit>,
    closing_state: Signal<Local, Bit>,
}

impl Logic for Opening {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_open, spoke, doubt, in_lr3, alert, announcing, afresh);
        self.closing_state.next = (self.state.val() == LinkState::Active) | (self.state.val() == LinkState::Lr3);
        self.in_lr3.d.next = self.state.val() == LinkState::Lr3;
        self.alert.d.next = self.settled.val() & (self.state.val() == LinkState::Active);
        self.announcing.d.next = self.settled.val()
            & !self.closing_state.val()
            & !((self.state.val() == LinkState::Lr2) & self.holding.val());
        self.afresh.d.next = !self.closing_state.val() & !((self.state.val() == LinkState::Lr2) & !self.holding.val());

        self.interrupted.next = self.heard.val().get_bits::<4>(1).any() | self.lost.val();
        self.is_open.d.next = (self.is_open.q.val() | (self.awaits_idle.val() & self.heard.val().get_bit(0)))
            & !self.interrupted.val()
            & !self.leaving.val()
            & !self.reset.val();
        self.spoke.d.next = !self.announcing.q.val() & (self.spoke.q.val() | !self.line_quiet.val());
        self.doubt.d.next = !self.afresh.q.val()
            & (self.doubt.q.val()
                | (self.in_lr3.q.val() & (self.spoke.q.val() | (self.traffic.val() & !self.is_open.q.val())))
                | (self.is_open.q.val() & self.interrupted.val() & !self.alert.q.val()));

        self.open.next = self.is_open.q.val();
        self.in_doubt.next = self.doubt.q.val();
    }
}
