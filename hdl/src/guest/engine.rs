use crate::prelude::*;

use super::GuestEngine;
use super::hold_off::HoldOff;
use super::intake::Intake;
use crate::CreditEngine;
use crate::primitives::constant;

/// The guest's module. An output that its design lacks is low.
#[derive(LogicBlock, Default)]
#[role(Guest)]
struct TheirEngine {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub tx_credits: Signal<In, Bits<16>>,
    pub rx_credits: Signal<In, Bits<16>>,
    pub bb_sc_n: Signal<In, Bits<4>>,
    pub frame_allowed: Signal<Out, Bit>,
    pub frame_sent: Signal<In, Bit>,
    pub rrdy_due: Signal<Out, Bit>,
    pub rrdy_sent: Signal<In, Bit>,
    pub bb_scs_due: Signal<Out, Bit>,
    pub bb_scs_sent: Signal<In, Bit>,
    pub bb_scr_due: Signal<Out, Bit>,
    pub bb_scr_sent: Signal<In, Bit>,
    pub frame_received: Signal<In, Bit>,
    pub rrdy_received: Signal<In, Bit>,
    pub bb_scs_received: Signal<In, Bit>,
    pub bb_scr_received: Signal<In, Bit>,
    pub buffer_freed: Signal<In, Bit>,
    pub frame_dropped: Signal<In, Bit>,
    pub tx_credit_remaining: Signal<Out, Bits<16>>,
    pub tx_reached_zero: Signal<Out, Bit>,
    pub rx_reached_zero: Signal<Out, Bit>,
    pub bb_scr_credits_restored: Signal<Out, Bits<15>>,
    pub bb_scs_credits_resent: Signal<Out, Bits<15>>,
}

impl Logic for TheirEngine {
    fn update(&mut self) {}
}

/// Someone else's engine behind the pins of [`CreditEngine`].
///
/// The guest says what may be sent, and gives each figure for which it has an output. Our engine runs beside it, as a
/// shadow: it says what the words on the wire imply, and stands in for a side that the guest lacks. Credit that the
/// guest withholds for longer than a frame and its checkpoint can take shows as none left.
#[derive(LogicBlock, Default)]
pub(crate) struct HostedEngine {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub tx_credits: Signal<In, Bits<16>>,
    pub rx_credits: Signal<In, Bits<16>>,
    pub bb_sc_n: Signal<In, Bits<4>>,
    pub frame_allowed: Signal<Out, Bit>,
    pub frame_sent: Signal<In, Bit>,
    pub rrdy_due: Signal<Out, Bit>,
    pub rrdy_sent: Signal<In, Bit>,
    pub bb_scs_due: Signal<Out, Bit>,
    pub bb_scs_sent: Signal<In, Bit>,
    pub bb_scr_due: Signal<Out, Bit>,
    pub bb_scr_sent: Signal<In, Bit>,
    pub frame_received: Signal<In, Bit>,
    pub rrdy_received: Signal<In, Bit>,
    pub bb_scs_received: Signal<In, Bit>,
    pub bb_scr_received: Signal<In, Bit>,
    pub buffer_freed: Signal<In, Bit>,
    pub frame_dropped: Signal<In, Bit>,
    pub tx_credit_remaining: Signal<Out, Bits<16>>,
    pub tx_credit_exhausted: Signal<Out, Bit>,
    pub rx_credit_remaining: Signal<Out, Bits<16>>,
    pub tx_reached_zero: Signal<Out, Bit>,
    pub rx_reached_zero: Signal<Out, Bit>,
    pub surplus_rrdy: Signal<Out, Bit>,
    pub false_bb_scr: Signal<Out, Bit>,
    pub false_bb_scs: Signal<Out, Bit>,
    pub bb_scr_action: Signal<Out, Bit>,
    pub bb_scr_credits_restored: Signal<Out, Bits<15>>,
    pub bb_scs_action: Signal<Out, Bit>,
    pub bb_scs_credits_resent: Signal<Out, Bits<15>>,
    transmits: Constant<Bit>,
    receives: Constant<Bit>,
    shows_credit: Constant<Bit>,
    shows_tx_zero: Constant<Bit>,
    shows_rx_zero: Constant<Bit>,
    shows_restored: Constant<Bit>,
    shows_resent: Constant<Bit>,
    longest_refusal: Constant<Bits<10>>,
    intake: Intake,
    guest: TheirEngine,
    hold_off: HoldOff,
    shadow: CreditEngine,
    /// A guest may answer a frame at any time after its SOF, and the shadow counts an R_RDY only while it owes one.
    /// So it owes each at once, and hears of it late.
    arrived: DFF<Bit>,
    late_rrdy: DFF<Bits<3>>,
    /// Runs down while the guest refuses credit that it is said to have.
    patience: DFF<Bits<10>>,
    credit: Signal<Local, Bits<16>>,
}

impl HostedEngine {
    /// In a port whose return delay holds `delayed` words.
    pub fn new(guest: GuestEngine, delayed: usize) -> Self {
        Self {
            transmits: Constant::new(guest.transmits),
            receives: Constant::new(guest.receives),
            shows_credit: Constant::new(guest.shows.tx_credit_remaining),
            shows_tx_zero: Constant::new(guest.shows.tx_reached_zero),
            shows_rx_zero: Constant::new(guest.shows.rx_reached_zero),
            shows_restored: Constant::new(guest.shows.bb_scr_credits_restored),
            shows_resent: Constant::new(guest.shows.bb_scs_credits_resent),
            longest_refusal: constant(2 * (usize::from(guest.latency) + usize::from(guest.word_spacing)) + 2),
            intake: Intake::new(guest, delayed),
            hold_off: HoldOff::new(guest),
            ..Self::default()
        }
    }
}

impl Logic for HostedEngine {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, arrived, late_rrdy, patience);
        clock!(self, clock, intake, guest, hold_off, shadow);
        self.intake.reset.next = self.reset.val();
        self.intake.settings.next = bit_cast::<36, 16>(self.tx_credits.val())
            | (bit_cast::<36, 16>(self.rx_credits.val()) << 16)
            | (bit_cast::<36, 4>(self.bb_sc_n.val()) << 32);
        self.intake.frame.next = self.frame_received.val();
        self.intake.rrdy.next = self.rrdy_received.val();
        self.intake.bb_scs.next = self.bb_scs_received.val();
        self.intake.bb_scr.next = self.bb_scr_received.val();
        self.intake.freed.next = self.buffer_freed.val();
        self.intake.dropped.next = self.frame_dropped.val();

        self.guest.reset.next = self.intake.guest_reset.val();
        self.guest.tx_credits.next = self.intake.guest_settings.val().get_bits::<16>(0);
        self.guest.rx_credits.next = self.intake.guest_settings.val().get_bits::<16>(16);
        self.guest.bb_sc_n.next = self.intake.guest_settings.val().get_bits::<4>(32);
        self.guest.rrdy_received.next = self.intake.word.val().get_bit(0);
        self.guest.frame_received.next = self.intake.word.val().get_bit(1);
        self.guest.bb_scr_received.next = self.intake.word.val().get_bit(2);
        self.guest.bb_scs_received.next = self.intake.word.val().get_bit(3);
        self.guest.buffer_freed.next = self.intake.guest_freed.val();
        self.guest.frame_dropped.next = self.intake.guest_dropped.val();
        self.guest.frame_sent.next = self.hold_off.guest_sent.val().get_bit(0);
        self.guest.rrdy_sent.next = self.hold_off.guest_sent.val().get_bit(1);
        self.guest.bb_scs_sent.next = self.hold_off.guest_sent.val().get_bit(2);
        self.guest.bb_scr_sent.next = self.hold_off.guest_sent.val().get_bit(3);

        self.hold_off.running.next = self.intake.running.val();
        self.hold_off.guest_offers.next = bit_cast::<4, 1>(self.guest.frame_allowed.val().into())
            .replace_bit(1, self.guest.rrdy_due.val())
            .replace_bit(2, self.guest.bb_scs_due.val())
            .replace_bit(3, self.guest.bb_scr_due.val());
        self.hold_off.sent.next = bit_cast::<4, 1>((self.frame_sent.val() & self.transmits.val()).into())
            .replace_bit(1, self.rrdy_sent.val())
            .replace_bit(2, self.bb_scs_sent.val())
            .replace_bit(3, self.bb_scr_sent.val());

        self.shadow.reset.next = self.reset.val();
        self.shadow.tx_credits.next = self.tx_credits.val();
        self.shadow.rx_credits.next = self.rx_credits.val();
        self.shadow.bb_sc_n.next = self.bb_sc_n.val();
        self.shadow.frame_sent.next = self.frame_sent.val();
        self.shadow.frame_received.next = self.frame_received.val();
        self.shadow.rrdy_received.next = self.rrdy_received.val();
        self.shadow.bb_scs_received.next = self.bb_scs_received.val();
        self.shadow.bb_scr_received.next = self.bb_scr_received.val();
        self.arrived.d.next = self.frame_received.val() & !self.reset.val();
        self.late_rrdy.d.next = (self.late_rrdy.q.val() << 1) | bit_cast::<3, 1>(self.rrdy_sent.val().into());
        // On the guest's sides, the shadow's checkpoints must hold nothing up.
        if self.receives.val() {
            self.shadow.buffer_freed.next = self.arrived.q.val();
            self.shadow.frame_dropped.next = false;
            self.shadow.rrdy_sent.next = self.late_rrdy.q.val().get_bit(2);
            self.shadow.bb_scr_sent.next = self.shadow.bb_scr_due.val();
            self.rrdy_due.next = self.hold_off.offers.val().get_bit(1);
            self.bb_scr_due.next = self.hold_off.offers.val().get_bit(3);
        } else {
            self.shadow.buffer_freed.next = self.buffer_freed.val();
            self.shadow.frame_dropped.next = self.frame_dropped.val();
            self.shadow.rrdy_sent.next = self.rrdy_sent.val();
            self.shadow.bb_scr_sent.next = self.bb_scr_sent.val();
            self.rrdy_due.next = self.shadow.rrdy_due.val();
            self.bb_scr_due.next = self.shadow.bb_scr_due.val();
        }
        if self.transmits.val() {
            self.shadow.bb_scs_sent.next = self.shadow.bb_scs_due.val();
            self.frame_allowed.next = self.hold_off.offers.val().get_bit(0);
            self.bb_scs_due.next = self.hold_off.offers.val().get_bit(2);
        } else {
            self.shadow.bb_scs_sent.next = self.bb_scs_sent.val();
            self.frame_allowed.next = self.shadow.frame_allowed.val();
            self.bb_scs_due.next = self.shadow.bb_scs_due.val();
        }

        self.credit.next = self.shadow.tx_credit_remaining.val();
        self.tx_reached_zero.next = self.shadow.tx_reached_zero.val();
        self.rx_reached_zero.next = self.shadow.rx_reached_zero.val();
        self.bb_scr_credits_restored.next = self.shadow.bb_scr_credits_restored.val();
        self.bb_scs_credits_resent.next = self.shadow.bb_scs_credits_resent.val();
        if self.intake.running.val() {
            if self.shows_credit.val() {
                self.credit.next = self.guest.tx_credit_remaining.val();
            }
            if self.shows_tx_zero.val() {
                self.tx_reached_zero.next = self.guest.tx_reached_zero.val();
            }
            if self.shows_rx_zero.val() {
                self.rx_reached_zero.next = self.guest.rx_reached_zero.val();
            }
            if self.shows_restored.val() {
                self.bb_scr_credits_restored.next = self.guest.bb_scr_credits_restored.val();
            }
            if self.shows_resent.val() {
                self.bb_scs_credits_resent.next = self.guest.bb_scs_credits_resent.val();
            }
        }
        self.bb_scr_action.next = self.bb_scr_credits_restored.val().any();
        self.bb_scs_action.next = self.bb_scs_credits_resent.val().any();
        self.rx_credit_remaining.next = self.shadow.rx_credit_remaining.val();
        self.surplus_rrdy.next = self.shadow.surplus_rrdy.val();
        self.false_bb_scr.next = self.shadow.false_bb_scr.val();
        self.false_bb_scs.next = self.shadow.false_bb_scs.val();

        if !self.transmits.val()
            | !self.intake.running.val()
            | !self.credit.val().any()
            | (self.guest.frame_allowed.val() & !self.guest.bb_scs_due.val())
        {
            self.patience.d.next = self.longest_refusal.val();
        } else if self.patience.q.val().any() {
            self.patience.d.next = self.patience.q.val() - 1;
        }
        self.tx_credit_remaining.next = 0.into();
        if self.patience.q.val().any() {
            self.tx_credit_remaining.next = self.credit.val();
        }
        self.tx_credit_exhausted.next = !self.patience.q.val().any() | !self.credit.val().any();
    }
}
