//! The Lattice ECP5-5G Versa.

mod gearbox;
mod halver;
mod sequencer;
mod serdes;

use crate::prelude::*;

use super::console::{Console, Identity};
use super::pll::{Dividers, Pll};
use super::rig::Rig;
use super::{Capacity, WORD_HZ_PER_GFC};
use crate::LineCode;
use crate::bridge::packet::BAUD;
use crate::interfaces::{BusInitiator, LineRxOut, LineTx};
use crate::registers::board::BoardKind;
use crate::{Node, NodeOptions};
pub use gearbox::Gearbox;
use halver::ClockHalver;
pub use sequencer::Sequencer;
use serdes::Serdes;

const CLOCK_HZ: u32 = 100_000_000;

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
    /// Lit when low.
    pub leds_n: Signal<Out, Bits<8>>,
    // The constraints name the clocks that these four blocks make.
    reference: Pll,
    serdes: Serdes,
    tx_word: ClockHalver,
    rx_word: ClockHalver,
    console: Console,
    sequencer: Sequencer,
    gearbox: Gearbox,
    line: LineCode,
    rig: Rig,
}

impl Versa {
    /// How its block RAM is spent.
    pub const CAPACITY: Capacity = Capacity { buffers: 64, fibre_words: 0 };

    /// The design for one line rate.
    pub fn new(speed: VersaSpeed) -> Self {
        let identity = Identity {
            kind: BoardKind::Versa,
            ports: 1,
            word_clock_hz: speed as u32 * WORD_HZ_PER_GFC,
            clock_hz: CLOCK_HZ,
            cycles_per_bit: (CLOCK_HZ / BAUD) as usize,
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
            console: Console::new(identity),
            sequencer: Sequencer::new(CLOCK_HZ),
            gearbox: Gearbox::default(),
            line: LineCode::default(),
            rig: Rig::new(
                vec![Node::new(NodeOptions::new(Self::CAPACITY.non_zero_buffers()))],
                None,
                0,
                identity.word_clock_hz,
            ),
        }
    }
}

impl Logic for Versa {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, console, sequencer);
        self.reference.reference.next = self.clock.val();
        self.serdes.reference.next = self.reference.output_clock.val();
        self.tx_word.clock.next = self.serdes.tx_clock.val();
        self.rx_word.clock.next = self.serdes.rx_clock.val();

        self.console.button.next = !self.button_n.val();
        self.console.uart_rx.next = self.uart_rx.val();
        self.uart_tx.next = self.console.uart_tx.val();
        self.console.pll_locked.next = self.reference.locked.val();
        self.console.sfp_rx_los.next = self.sfp_rx_los.val();
        self.console.sfp_absent.next = self.sfp_absent.val();
        self.console.sfp_tx_fault.next = self.sfp_tx_fault.val();
        self.sfp_tx_disable.next = self.console.sfp_tx_disable.val();
        self.console.serdes_state.next = self.sequencer.state.val();
        self.console.word_clock.next = self.tx_word.halved.val();
        self.console.rx_word_clock.next = self.rx_word.halved.val();
        self.console.word_reset.next = self.rig.reset.val();
        BusInitiator::join(&mut self.console.bus, &mut self.rig.bus);

        self.sequencer.reset.next = !self.console.run.val();
        self.sequencer.tx_unlocked.next = self.serdes.tx_unlocked.val();
        self.sequencer.rx_unlocked.next = self.serdes.rx_unlocked.val();
        self.sequencer.no_signal.next = self.serdes.no_signal.val();
        self.sequencer.word_sync.next = self.line.line_rx.sync.val();
        self.serdes.reset_all.next = self.sequencer.reset_all.val();
        self.serdes.reset_tx.next = self.sequencer.reset_tx.val();
        self.serdes.reset_recovery.next = self.sequencer.reset_recovery.val();
        self.serdes.reset_rx.next = self.sequencer.reset_rx.val();

        self.gearbox.tx_word_clock.next = self.tx_word.halved.val();
        self.gearbox.tx_word.next = self.line.tx_bits.val();
        self.gearbox.tx_clock.next = self.serdes.tx_clock.val();
        self.serdes.tx_bits.next = self.gearbox.tx_bits.val();
        self.gearbox.rx_clock.next = self.serdes.rx_clock.val();
        self.gearbox.rx_bits.next = self.serdes.rx_bits.val();
        self.gearbox.rx_word_clock.next = self.rx_word.halved.val();

        self.line.clock.next = self.tx_word.halved.val();
        self.line.reset.next = self.rig.reset.val();
        self.line.rx_clock.next = self.rx_word.halved.val();
        self.line.rx_bits.next = self.gearbox.rx_word.val();
        self.line.rx_signal.next = self.sequencer.rx_ready.val();

        self.rig.clock.next = self.tx_word.halved.val();
        self.rig.run.next = self.sequencer.tx_ready.val();
        self.rig.word_added.next = self.line.word_added.val();
        self.rig.word_dropped.next = self.line.word_dropped.val();
        self.rig.slipped.next = self.line.slipped.val();
        LineTx::join(&mut self.rig.line_tx[0], &mut self.line.line_tx);
        LineRxOut::join(&mut self.line.line_rx, &mut self.rig.line_rx[0]);

        self.leds_n.next = !bit_cast::<8, 1>(self.console.heartbeat.val().into())
            .replace_bit(1, self.console.activity.val())
            .replace_bit(2, self.line.line_rx.sync.val())
            .replace_bit(3, self.rig.link_up[0].val())
            .replace_bit(4, !self.console.run.val())
            .replace_bit(5, !self.sequencer.tx_ready.val())
            .replace_bit(6, !self.sequencer.rx_ready.val())
            .replace_bit(7, self.rig.tx_waiting[0].val());
    }
}
