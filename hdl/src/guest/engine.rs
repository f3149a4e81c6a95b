use crate::prelude::*;

use super::hold_off::HoldOff;
use super::intake::Intake;
use super::{GUEST_MODULE, GuestEngine};
use crate::CreditEngine;
use crate::primitives::constant;

/// The guest's module, with its strobes gathered as [`Intake`] and [`HoldOff`] order them.
#[derive(LogicBlock, Default)]
struct Socket {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub settings: Signal<In, Bits<36>>,
    pub word: Signal<In, Bits<4>>,
    pub freed: Signal<In, Bit>,
    pub dropped: Signal<In, Bit>,
    pub sent: Signal<In, Bits<4>>,
    pub offers: Signal<Out, Bits<4>>,
}

impl Logic for Socket {
    fn update(&mut self) {}

    fn connect(&mut self) {
        self.offers.connect();
    }

    fn hdl(&self) -> Verilog {
        let code = format!(
            "{GUEST_MODULE} {GUEST_MODULE} (
  .clock(clock), .reset(reset), .tx_credits(settings[15:0]), .rx_credits(settings[31:16]), .bb_sc_n(settings[35:32]),
  .rrdy_received(word[0]), .frame_received(word[1]), .bb_scr_received(word[2]), .bb_scs_received(word[3]),
  .buffer_freed(freed), .frame_dropped(dropped),
  .frame_sent(sent[0]), .rrdy_sent(sent[1]), .bb_scs_sent(sent[2]), .bb_scr_sent(sent[3]),
  .frame_allowed(offers[0]), .rrdy_due(offers[1]), .bb_scs_due(offers[2]), .bb_scr_due(offers[3])
);"
        );
        Verilog::Wrapper(Wrapper { code, cores: String::new() })
    }
}

/// Someone else's engine behind the pins of [`CreditEngine`].
///
/// The guest says what may be sent. Our engine runs as its shadow: it keeps the counters, and stands in for a side
/// that the guest lacks. Credit that the guest withholds for longer than its latency shows as none left.
#[derive(LogicBlock)]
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
    latency: Constant<Bits<7>>,
    transmits: Constant<Bit>,
    receives: Constant<Bit>,
    drops: Constant<Bit>,
    intake: Intake,
    guest: Socket,
    hold_off: HoldOff,
    shadow: CreditEngine,
    /// A guest may be the quicker to owe an R_RDY, and the shadow counts one only while it owes it. So it hears late.
    late_rrdy: DFF<Bits<3>>,
    late_bb_scr: DFF<Bits<3>>,
    /// Runs down while the guest refuses credit that the shadow has.
    patience: DFF<Bits<7>>,
}

impl HostedEngine {
    /// In a port whose return delay holds `delayed` words.
    pub fn new(guest: GuestEngine, delayed: usize) -> Self {
        Self {
            clock: Signal::default(),
            reset: Signal::default(),
            tx_credits: Signal::default(),
            rx_credits: Signal::default(),
            bb_sc_n: Signal::default(),
            frame_allowed: Signal::default(),
            frame_sent: Signal::default(),
            rrdy_due: Signal::default(),
            rrdy_sent: Signal::default(),
            bb_scs_due: Signal::default(),
            bb_scs_sent: Signal::default(),
            bb_scr_due: Signal::default(),
            bb_scr_sent: Signal::default(),
            frame_received: Signal::default(),
            rrdy_received: Signal::default(),
            bb_scs_received: Signal::default(),
            bb_scr_received: Signal::default(),
            buffer_freed: Signal::default(),
            frame_dropped: Signal::default(),
            tx_credit_remaining: Signal::default(),
            tx_credit_exhausted: Signal::default(),
            rx_credit_remaining: Signal::default(),
            tx_reached_zero: Signal::default(),
            rx_reached_zero: Signal::default(),
            surplus_rrdy: Signal::default(),
            false_bb_scr: Signal::default(),
            false_bb_scs: Signal::default(),
            bb_scr_action: Signal::default(),
            bb_scr_credits_restored: Signal::default(),
            bb_scs_action: Signal::default(),
            bb_scs_credits_resent: Signal::default(),
            latency: constant(guest.latency.clamp(1, 64).into()),
            transmits: Constant::new(guest.transmits),
            receives: Constant::new(guest.receives),
            drops: Constant::new(guest.drops),
            intake: Intake::new(delayed),
            guest: Socket::default(),
            hold_off: HoldOff::default(),
            shadow: CreditEngine::default(),
            late_rrdy: DFF::default(),
            late_bb_scr: DFF::default(),
            patience: DFF::default(),
        }
    }
}

impl Logic for HostedEngine {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, late_rrdy, late_bb_scr, patience);
        clock!(self, clock, intake, guest, hold_off, shadow);
        self.intake.reset.next = self.reset.val();
        self.intake.settings.next = bit_cast::<36, 16>(self.tx_credits.val())
            | (bit_cast::<36, 16>(self.rx_credits.val()) << 16)
            | (bit_cast::<36, 4>(self.bb_sc_n.val()) << 32);
        self.intake.latency.next = self.latency.val();
        self.intake.takes_drops.next = self.drops.val();
        self.intake.frame.next = self.frame_received.val();
        self.intake.rrdy.next = self.rrdy_received.val();
        self.intake.bb_scs.next = self.bb_scs_received.val();
        self.intake.bb_scr.next = self.bb_scr_received.val();
        self.intake.freed.next = self.buffer_freed.val();
        self.intake.dropped.next = self.frame_dropped.val();

        self.guest.reset.next = self.intake.guest_reset.val();
        self.guest.settings.next = self.intake.guest_settings.val();
        self.guest.word.next = self.intake.word.val();
        self.guest.freed.next = self.intake.guest_freed.val();
        self.guest.dropped.next = self.intake.guest_dropped.val();
        self.guest.sent.next = self.hold_off.guest_sent.val();

        self.hold_off.running.next = self.intake.running.val();
        self.hold_off.latency.next = self.latency.val();
        self.hold_off.guest_offers.next = self.guest.offers.val();
        self.hold_off.sent.next = bit_cast::<4, 1>(self.frame_sent.val().into())
            | (bit_cast::<4, 1>(self.rrdy_sent.val().into()) << 1)
            | (bit_cast::<4, 1>(self.bb_scs_sent.val().into()) << 2)
            | (bit_cast::<4, 1>(self.bb_scr_sent.val().into()) << 3);

        self.shadow.reset.next = self.reset.val();
        self.shadow.tx_credits.next = self.tx_credits.val();
        self.shadow.rx_credits.next = self.rx_credits.val();
        self.shadow.bb_sc_n.next = self.bb_sc_n.val();
        self.shadow.frame_sent.next = self.frame_sent.val();
        self.shadow.bb_scs_sent.next = self.bb_scs_sent.val();
        self.shadow.frame_received.next = self.frame_received.val();
        self.shadow.rrdy_received.next = self.rrdy_received.val();
        self.shadow.bb_scs_received.next = self.bb_scs_received.val();
        self.shadow.bb_scr_received.next = self.bb_scr_received.val();
        self.shadow.buffer_freed.next = self.buffer_freed.val();
        self.shadow.frame_dropped.next = self.frame_dropped.val();
        self.late_rrdy.d.next = (self.late_rrdy.q.val() << 1) | bit_cast::<3, 1>(self.rrdy_sent.val().into());
        self.late_bb_scr.d.next = (self.late_bb_scr.q.val() << 1) | bit_cast::<3, 1>(self.bb_scr_sent.val().into());
        if self.receives.val() {
            self.shadow.rrdy_sent.next = self.late_rrdy.q.val().get_bit(2);
            self.shadow.bb_scr_sent.next = self.late_bb_scr.q.val().get_bit(2);
            self.rrdy_due.next = self.hold_off.offers.val().get_bit(1);
            self.bb_scr_due.next = self.hold_off.offers.val().get_bit(3);
        } else {
            self.shadow.rrdy_sent.next = self.rrdy_sent.val();
            self.shadow.bb_scr_sent.next = self.bb_scr_sent.val();
            self.rrdy_due.next = self.shadow.rrdy_due.val();
            self.bb_scr_due.next = self.shadow.bb_scr_due.val();
        }
        if self.transmits.val() {
            self.frame_allowed.next = self.hold_off.offers.val().get_bit(0);
            self.bb_scs_due.next = self.hold_off.offers.val().get_bit(2);
        } else {
            self.frame_allowed.next = self.shadow.frame_allowed.val();
            self.bb_scs_due.next = self.shadow.bb_scs_due.val();
        }

        if !self.transmits.val() | !self.hold_off.refusing.val() | self.shadow.tx_credit_exhausted.val() {
            self.patience.d.next = self.latency.val() + 2;
        } else if self.patience.q.val().any() {
            self.patience.d.next = self.patience.q.val() - 1;
        }
        if self.patience.q.val().any() {
            self.tx_credit_remaining.next = self.shadow.tx_credit_remaining.val();
            self.tx_credit_exhausted.next = self.shadow.tx_credit_exhausted.val();
        } else {
            self.tx_credit_remaining.next = 0.into();
            self.tx_credit_exhausted.next = true;
        }
        self.rx_credit_remaining.next = self.shadow.rx_credit_remaining.val();
        self.tx_reached_zero.next = self.shadow.tx_reached_zero.val();
        self.rx_reached_zero.next = self.shadow.rx_reached_zero.val();
        self.surplus_rrdy.next = self.shadow.surplus_rrdy.val();
        self.false_bb_scr.next = self.shadow.false_bb_scr.val();
        self.false_bb_scs.next = self.shadow.false_bb_scs.val();
        self.bb_scr_action.next = self.shadow.bb_scr_action.val();
        self.bb_scr_credits_restored.next = self.shadow.bb_scr_credits_restored.val();
        self.bb_scs_action.next = self.shadow.bb_scs_action.val();
        self.bb_scs_credits_resent.next = self.shadow.bb_scs_credits_resent.val();
    }
}
