use crate::prelude::*;

use crate::crossing::Synchronizer;
use crate::primitives::constant;
use crate::registers::board::SerdesState;

/// How long a lock or a signal must hold before it is believed, and how long a reset lasts.
const STEADY_US: usize = 32;
/// The time that clock recovery gets to lock, and then must stay locked for.
const RECOVERY_US: usize = 500;
/// A receiver with no word sync for this long has locked to the wrong rate.
const NO_SYNC_US: usize = 2000;

/// Releases the resets of an ECP5 SERDES in order, and starts again when a lock is lost.
///
/// Trouble in the receiver leaves the transmitter running, since a looped port has no other signal.
/// It runs on the free-running clock, and its status inputs may come from any. Its outputs are registered.
/// Reset, which the caller holds until the reference clock is stable, asserts every SERDES reset.
#[derive(LogicBlock, Default)]
pub struct Sequencer {
    /// The free-running clock.
    pub clock: Signal<In, Clock>,
    /// Synchronous reset.
    pub reset: Signal<In, Bit>,
    /// The transmit PLL is not locked.
    pub tx_unlocked: Signal<In, Bit>,
    /// The clock recovery is not locked.
    pub rx_unlocked: Signal<In, Bit>,
    /// The receiver sees no signal.
    pub no_signal: Signal<In, Bit>,
    /// The line code has word sync.
    pub word_sync: Signal<In, Bit>,
    /// Resets the whole unit and its transmit PLL.
    pub reset_all: Signal<Out, Bit>,
    /// Resets the transmit logic.
    pub reset_tx: Signal<Out, Bit>,
    /// Resets the clock recovery.
    pub reset_recovery: Signal<Out, Bit>,
    /// Resets the receive logic.
    pub reset_rx: Signal<Out, Bit>,
    /// The transmit clock has been running for 128 cycles.
    pub tx_ready: Signal<Out, Bit>,
    /// Received bits mean something.
    pub rx_ready: Signal<Out, Bit>,
    /// A [`SerdesState`] code.
    pub state: Signal<Out, Bits<3>>,
    tx_lost: Synchronizer,
    rx_lost: Synchronizer,
    dark: Synchronizer,
    in_sync: Synchronizer,
    step: DFF<SerdesState>,
    /// Counts down, and has run out when its top bit is set.
    timer: DFF<Bits<20>>,
    unit_held: DFF<Bit>,
    tx_held: DFF<Bit>,
    recovery_held: DFF<Bit>,
    rx_held: DFF<Bit>,
    rx_running: DFF<Bit>,
    tx_age: DFF<Bits<8>>,
    sending: Signal<Local, Bit>,
    expired: Signal<Local, Bit>,
    steady: Constant<Bits<20>>,
    recovery: Constant<Bits<20>>,
    no_sync: Constant<Bits<20>>,
}

impl Sequencer {
    /// A sequencer whose clock runs at `clock_hz`, a whole number of MHz.
    pub fn new(clock_hz: u32) -> Self {
        let cycles = |microseconds| constant(microseconds * (clock_hz as usize / 1_000_000));
        Self {
            steady: cycles(STEADY_US),
            recovery: cycles(RECOVERY_US),
            no_sync: cycles(NO_SYNC_US),
            ..Self::default()
        }
    }
}

impl Logic for Sequencer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, step, timer, unit_held, tx_held, recovery_held, rx_held, rx_running, tx_age);
        clock!(self, clock, tx_lost, rx_lost, dark, in_sync);
        self.tx_lost.level.next = self.tx_unlocked.val();
        self.rx_lost.level.next = self.rx_unlocked.val();
        self.dark.level.next = self.no_signal.val();
        self.in_sync.level.next = self.word_sync.val();

        self.expired.next = self.timer.q.val().get_bit(19);
        self.timer.d.next = self.timer.q.val() - 1;
        match self.step.q.val() {
            SerdesState::NoReference => {
                if self.expired.val() {
                    self.step.d.next = SerdesState::TxUnlocked;
                    self.timer.d.next = self.steady.val();
                }
            }
            SerdesState::TxUnlocked => {
                if self.tx_lost.synchronized.val() {
                    self.timer.d.next = self.steady.val();
                } else if self.expired.val() {
                    self.step.d.next = SerdesState::NoSignal;
                    self.timer.d.next = self.steady.val();
                }
            }
            SerdesState::NoSignal => {
                if self.dark.synchronized.val() {
                    self.timer.d.next = self.steady.val();
                } else if self.expired.val() {
                    self.step.d.next = SerdesState::RxReset;
                    self.timer.d.next = 8.into();
                }
            }
            SerdesState::RxReset => {
                if self.expired.val() {
                    self.step.d.next = SerdesState::RxSettling;
                    self.timer.d.next = self.recovery.val();
                }
            }
            SerdesState::RxSettling => {
                if self.expired.val() {
                    self.step.d.next = SerdesState::RxChecking;
                    self.timer.d.next = self.recovery.val();
                }
            }
            SerdesState::RxChecking => {
                if self.dark.synchronized.val() | self.rx_lost.synchronized.val() {
                    self.step.d.next = SerdesState::NoSignal;
                    self.timer.d.next = self.steady.val();
                } else if self.expired.val() {
                    self.step.d.next = SerdesState::Ready;
                    self.timer.d.next = self.no_sync.val();
                }
            }
            _ => {
                if self.dark.synchronized.val() | self.rx_lost.synchronized.val() | self.expired.val() {
                    self.step.d.next = SerdesState::NoSignal;
                    self.timer.d.next = self.steady.val();
                } else if self.in_sync.synchronized.val() {
                    self.timer.d.next = self.no_sync.val();
                }
            }
        }
        self.sending.next =
            (self.step.q.val() != SerdesState::NoReference) & (self.step.q.val() != SerdesState::TxUnlocked);
        if self.reset.val() | (self.sending.val() & self.tx_lost.synchronized.val()) {
            self.step.d.next = SerdesState::NoReference;
            self.timer.d.next = self.steady.val();
        }

        self.unit_held.d.next = self.step.q.val() == SerdesState::NoReference;
        self.tx_held.d.next = !self.sending.val();
        self.recovery_held.d.next = !self.sending.val() | (self.step.q.val() == SerdesState::RxReset);
        self.rx_held.d.next = self.step.q.val() != SerdesState::Ready;
        self.rx_running.d.next = self.step.q.val() == SerdesState::Ready;
        if !self.sending.val() {
            self.tx_age.d.next = 0.into();
        } else if !self.tx_age.q.val().get_bit(7) {
            self.tx_age.d.next = self.tx_age.q.val() + 1;
        }

        self.reset_all.next = self.unit_held.q.val();
        self.reset_tx.next = self.tx_held.q.val();
        self.reset_recovery.next = self.recovery_held.q.val();
        self.reset_rx.next = self.rx_held.q.val();
        self.tx_ready.next = self.tx_age.q.val().get_bit(7);
        self.rx_ready.next = self.rx_running.q.val();
        self.state.next = self.step.q.val().into();
    }
}
