//! The Lattice ECP5-5G Versa.

mod gearbox;
mod halver;
mod sequencer;
mod serdes;
mod simulated;

use crate::prelude::*;

use super::console::Identity;
use super::pll::{Dividers, Pll};
use super::{Capacity, LabOptions, LabPort};
use crate::registers::board::BoardKind;
pub use gearbox::Gearbox;
use halver::ClockHalver;
pub use sequencer::Sequencer;
use serdes::Serdes;
pub use simulated::VirtualVersa;

const CLOCK_HZ: u32 = 100_000_000;
/// The gearbox both ways, and a SERDES of one register each way. A real one is likely a few words slower.
const TRANSCEIVER_WORDS: u8 = 12;

/// The line rate of a Versa build.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum VersaSpeed {
    /// 2.125 Gbaud.
    #[default]
    Gfc2 = 2,
    /// 4.25 Gbaud.
    Gfc4 = 4,
}

/// The top for a Versa: one port on the SERDES lane that has SMA connectors.
#[derive(LogicBlock)]
pub struct Versa {
    /// 100 MHz.
    pub clock: Signal<In, Clock>,
    /// Resets everything while low.
    pub button_n: Signal<In, Bit>,
    /// From the FTDI chip.
    pub uart_rx: Signal<In, Bit>,
    /// To the FTDI chip.
    pub uart_tx: Signal<Out, Bit>,
    /// Turns the laser off.
    pub sfp_tx_disable: Signal<Out, Bit>,
    /// No light. Like the next two it is only reported, since a breakout board may not wire it.
    pub sfp_rx_los: Signal<In, Bit>,
    /// No module.
    pub sfp_absent: Signal<In, Bit>,
    /// A laser fault.
    pub sfp_tx_fault: Signal<In, Bit>,
    /// The SFP's I2C clock, open drain.
    pub sfp_scl: Signal<Out, Bit>,
    /// Its data, open drain.
    pub sfp_sda_out: Signal<Out, Bit>,
    /// Wired to the same line.
    pub sfp_sda_in: Signal<In, Bit>,
    /// Wired to the clock's line, for a module that stretches it. Left open, it reads high.
    pub sfp_scl_in: Signal<In, Bit>,
    /// Lit when low.
    pub leds_n: Signal<Out, Bits<8>>,
    // The constraints name the clocks that these four blocks make.
    reference: Pll,
    serdes: Serdes,
    tx_word: ClockHalver,
    rx_word: ClockHalver,
    sequencer: Sequencer,
    gearbox: Gearbox,
    lab: LabPort,
}

impl Versa {
    /// How its block RAM is spent.
    pub const CAPACITY: Capacity = Capacity { buffers: 64, fibre_words: 0 };

    /// The design for one line rate.
    pub fn new(speed: VersaSpeed) -> Self {
        let buffers = Self::CAPACITY.non_zero_buffers();
        let options = LabOptions {
            buffers,
            gfc: speed as u32,
            clock_hz: CLOCK_HZ,
            transceiver_words: TRANSCEIVER_WORDS,
            scrambling: false,
        };
        Self {
            clock: Signal::default(),
            button_n: Signal::default(),
            uart_rx: Signal::default(),
            uart_tx: Signal::default(),
            sfp_tx_disable: Signal::default(),
            sfp_rx_los: Signal::default(),
            sfp_absent: Signal::default(),
            sfp_tx_fault: Signal::default(),
            leds_n: Signal::default(),
            reference: Pll::new(Dividers { input: 4, feedback: 1, primary: 17, secondary: 2 }),
            serdes: Serdes::new(speed),
            tx_word: ClockHalver::default(),
            rx_word: ClockHalver::default(),
            sfp_scl: Signal::default(),
            sfp_sda_out: Signal::default(),
            sfp_sda_in: Signal::default(),
            sfp_scl_in: Signal::default(),
            sequencer: Sequencer::new(CLOCK_HZ),
            gearbox: Gearbox::default(),
            lab: LabPort::of(Identity { kind: BoardKind::Versa, ..options.identity() }, options),
        }
    }
}

impl Logic for Versa {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, lab, sequencer);
        self.reference.reference.next = self.clock.val();
        self.serdes.reference.next = self.reference.output_clock.val();
        self.tx_word.clock.next = self.serdes.tx_clock.val();
        self.rx_word.clock.next = self.serdes.rx_clock.val();

        self.lab.reset.next = !self.button_n.val();
        self.lab.uart_rx.next = self.uart_rx.val();
        self.uart_tx.next = self.lab.uart_tx.val();
        self.lab.reference_locked.next = self.reference.locked.val();
        self.lab.sfp_rx_los.next = self.sfp_rx_los.val();
        self.lab.sfp_absent.next = self.sfp_absent.val();
        self.lab.sfp_tx_fault.next = self.sfp_tx_fault.val();
        self.lab.sfp_sda_in.next = self.sfp_sda_in.val();
        self.lab.sfp_scl_in[0].next = self.sfp_scl_in.val();
        self.sfp_tx_disable.next = self.lab.sfp_tx_disable.val();
        self.sfp_scl.next = self.lab.sfp_scl.val();
        self.sfp_sda_out.next = self.lab.sfp_sda_out.val();

        self.sequencer.reset.next = self.lab.transceiver_reset.val();
        self.sequencer.tx_unlocked.next = self.serdes.tx_unlocked.val();
        self.sequencer.rx_unlocked.next = self.serdes.rx_unlocked.val();
        self.sequencer.no_signal.next = self.serdes.no_signal.val();
        self.sequencer.word_sync.next = self.lab.word_sync.val();
        self.serdes.reset_all.next = self.sequencer.reset_all.val();
        self.serdes.reset_tx.next = self.sequencer.reset_tx.val();
        self.serdes.reset_recovery.next = self.sequencer.reset_recovery.val();
        self.serdes.reset_rx.next = self.sequencer.reset_rx.val();

        self.gearbox.tx_word_clock.next = self.tx_word.halved.val();
        self.gearbox.tx_word.next = self.lab.tx_bits.val();
        self.gearbox.tx_clock.next = self.serdes.tx_clock.val();
        self.serdes.tx_bits.next = self.gearbox.tx_bits.val();
        self.gearbox.rx_clock.next = self.serdes.rx_clock.val();
        self.gearbox.rx_bits.next = self.serdes.rx_bits.val();
        self.gearbox.rx_word_clock.next = self.rx_word.halved.val();

        self.lab.transceiver_state.next = self.sequencer.state.val();
        self.lab.tx_ready.next = self.sequencer.tx_ready.val();
        self.lab.tx_clock.next = self.tx_word.halved.val();
        self.lab.rx_ready.next = self.sequencer.rx_ready.val();
        self.lab.rx_clock.next = self.rx_word.halved.val();
        self.lab.rx_bits.next = self.gearbox.rx_word.val();

        self.leds_n.next = !bit_cast::<8, 1>(self.lab.heartbeat.val().into())
            .replace_bit(1, self.lab.activity.val())
            .replace_bit(2, self.lab.word_sync.val())
            .replace_bit(3, self.lab.link_up.val())
            .replace_bit(4, self.lab.transceiver_reset.val())
            .replace_bit(5, !self.sequencer.tx_ready.val())
            .replace_bit(6, !self.sequencer.rx_ready.val())
            .replace_bit(7, self.lab.tx_waiting.val());
    }
}
