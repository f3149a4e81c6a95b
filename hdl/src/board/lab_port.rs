//! One port with all that a lab needs round it, for any FPGA and any raw transceiver.

use std::num::NonZeroU16;

use crate::prelude::*;

use super::WORD_HZ_PER_GFC;
use super::console::{Console, Identity};
use super::rig::{Rig, RigSize};
use crate::bridge::packet::BAUD;
use crate::crossing::Synchronizer;
use crate::interfaces::{BusInitiator, LineRxOut, LineTx};
use crate::registers::board::BoardKind;
use crate::{LineCode, Node, PortSpec};

/// Cycles from the node's line, through `tx_bits` wired to `rx_bits`, back to the node.
pub(super) const LINE_CODE_CYCLES: usize = 18;

/// How a [`LabPort`] is built.
#[derive(Clone, Copy, Debug)]
pub struct LabOptions {
    /// Receive buffers.
    pub buffers: NonZeroU16,
    /// The link speed, in GFC.
    pub gfc: u32,
    /// The free-running clock: 16 to 250 MHz.
    pub clock_hz: u32,
    /// Word times from `tx_bits` to `rx_bits` over a loop of no length, up to 200.
    pub transceiver_words: u8,
    /// Frames are scrambled and the fill word is ARBff, as at 8GFC.
    pub scrambling: bool,
}

/// A node with its line code, the lab's instruments, and a UART through which the host tool drives them.
///
/// The UART and the board's registers run on `clock`, so they answer while the transceiver is dead.
#[derive(LogicBlock)]
pub struct LabPort {
    /// Free-running, at the rate given at build time.
    pub clock: Signal<In, Clock>,
    /// Resets everything while high. From any clock. It also resets itself at power-up.
    pub reset: Signal<In, Bit>,
    /// From the host: 1 Mbaud, 8N1.
    pub uart_rx: Signal<In, Bit>,
    /// To the host.
    pub uart_tx: Signal<Out, Bit>,
    /// The transceiver's reference clock is stable. From any clock.
    pub reference_locked: Signal<In, Bit>,
    /// On `clock`: high at power-up, after a `restart` command, and while the reference is not locked.
    pub transceiver_reset: Signal<Out, Bit>,
    /// On `clock`: a `SerdesState` code, which is only shown. 6 is ready.
    pub transceiver_state: Signal<In, Bits<3>>,
    /// `tx_clock` runs. From a flip-flop on any clock; it must fall with `transceiver_reset`.
    pub tx_ready: Signal<In, Bit>,
    /// The word clock: the line rate over 40.
    pub tx_clock: Signal<In, Clock>,
    /// Four encoded characters. Bit 0 goes first.
    pub tx_bits: Signal<Out, Bits<40>>,
    /// The receiver has a signal and has locked to it. From a flip-flop on any clock.
    pub rx_ready: Signal<In, Bit>,
    /// The recovered word clock.
    pub rx_clock: Signal<In, Clock>,
    /// The next 40 bits, cut from the stream anywhere. Bit 0 came first.
    pub rx_bits: Signal<In, Bits<40>>,
    /// Turns the laser off.
    pub sfp_tx_disable: Signal<Out, Bit>,
    /// No light. Like the next two it is only reported.
    pub sfp_rx_los: Signal<In, Bit>,
    /// No module.
    pub sfp_absent: Signal<In, Bit>,
    /// A laser fault.
    pub sfp_tx_fault: Signal<In, Bit>,
    /// Open drain: low pulls the line down, and high lets it go.
    pub sfp_scl: Signal<Out, Bit>,
    /// Likewise.
    pub sfp_sda_out: Signal<Out, Bit>,
    /// The level on SDA. Tie it high if I2C is not wired.
    pub sfp_sda_in: Signal<In, Bit>,
    /// One on a Versa: the level on SCL, which a module holds low to stretch the clock.
    pub(super) sfp_scl_in: Vec<Signal<In, Bit>>,
    /// For an LED, like the next four: the receiver has word sync.
    pub word_sync: Signal<Out, Bit>,
    /// The link is up.
    pub link_up: Signal<Out, Bit>,
    /// A frame waits for credit.
    pub tx_waiting: Signal<Out, Bit>,
    /// Blinks.
    pub heartbeat: Signal<Out, Bit>,
    /// Changes with each register access.
    pub activity: Signal<Out, Bit>,
    console: Console,
    line: LineCode,
    rig: Rig,
    rx_invert: Synchronizer,
    lit: Synchronizer,
    visible: DFF<Bit>,
}

impl LabPort {
    /// The port for a board of the user's own.
    pub fn new(options: LabOptions) -> Self {
        Self::of(options.identity(), options)
    }

    pub(super) fn of(identity: Identity, options: LabOptions) -> Self {
        let size = RigSize {
            word_clock_hz: identity.word_clock_hz,
            fibre_max_words: 0,
            flight_overhead: LINE_CODE_CYCLES + usize::from(options.transceiver_words.min(200)),
            cue_depth: 512,
            fills_arbff: options.scrambling,
        };
        Self {
            console: Console::new(identity),
            sfp_scl_in: (identity.kind == BoardKind::Versa).then(Signal::default).into_iter().collect(),
            rig: Rig::new(vec![Node::new(PortSpec::of_any_size(options.buffers))], None, size),
            clock: Default::default(),
            reset: Default::default(),
            uart_rx: Default::default(),
            uart_tx: Default::default(),
            reference_locked: Default::default(),
            transceiver_reset: Default::default(),
            transceiver_state: Default::default(),
            tx_ready: Default::default(),
            tx_clock: Default::default(),
            tx_bits: Default::default(),
            rx_ready: Default::default(),
            rx_clock: Default::default(),
            rx_bits: Default::default(),
            sfp_tx_disable: Default::default(),
            sfp_rx_los: Default::default(),
            sfp_absent: Default::default(),
            sfp_tx_fault: Default::default(),
            sfp_scl: Default::default(),
            sfp_sda_out: Default::default(),
            sfp_sda_in: Default::default(),
            word_sync: Default::default(),
            link_up: Default::default(),
            tx_waiting: Default::default(),
            heartbeat: Default::default(),
            activity: Default::default(),
            line: if options.scrambling { LineCode::scrambling() } else { LineCode::default() },
            rx_invert: Default::default(),
            lit: Default::default(),
            visible: Default::default(),
        }
    }
}

impl LabOptions {
    pub(super) fn identity(self) -> Identity {
        Identity {
            kind: BoardKind::Custom,
            ports: 1,
            word_clock_hz: self.gfc * WORD_HZ_PER_GFC,
            clock_hz: self.clock_hz,
            cycles_per_bit: ((self.clock_hz + BAUD / 2) / BAUD) as usize,
            has_sfp: true,
            simulated: false,
        }
    }
}

impl Logic for LabPort {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, tx_clock, visible);
        clock!(self, clock, console);
        clock!(self, tx_clock, line, rig, lit);
        clock!(self, rx_clock, rx_invert);
        self.console.button.next = self.reset.val();
        self.console.uart_rx.next = self.uart_rx.val();
        self.uart_tx.next = self.console.uart_tx.val();
        self.console.pll_locked.next = self.reference_locked.val();
        self.transceiver_reset.next = !self.console.run.val();
        self.console.serdes_state.next = self.transceiver_state.val();
        self.console.esp32_pins.next = 0.into();
        self.console.word_clock.next = self.tx_clock.val();
        self.console.rx_word_clock.next = self.rx_clock.val();
        self.console.word_reset.next = self.rig.reset.val();
        BusInitiator::join(&mut self.console.bus, &mut self.rig.bus);

        self.console.sfp_rx_los.next = self.sfp_rx_los.val();
        self.console.sfp_absent.next = self.sfp_absent.val();
        self.console.sfp_tx_fault.next = self.sfp_tx_fault.val();
        self.console.sfp_sda_in.next = self.sfp_sda_in.val();
        self.console.sfp_scl_in.next = true;
        for i in 0..self.sfp_scl_in.len() {
            self.console.sfp_scl_in.next = self.sfp_scl_in[i].val();
        }
        self.sfp_tx_disable.next = self.console.sfp_tx_disable.val();
        self.sfp_scl.next = self.console.sfp_scl.val();
        self.sfp_sda_out.next = self.console.sfp_sda_out.val();

        self.line.reset.next = self.rig.reset.val();
        self.line.rx_clock.next = self.rx_clock.val();
        self.lit.level.next = self.rx_ready.val();
        self.visible.d.next = self.lit.synchronized.val() & !self.rig.fibre_cut.val();
        self.line.rx_signal.next = self.visible.q.val();
        self.tx_bits.next = self.line.tx_bits.val();
        if self.rig.tx_invert.val() {
            self.tx_bits.next = !self.line.tx_bits.val();
        }
        self.rx_invert.level.next = self.rig.rx_invert.val();
        self.line.rx_bits.next = self.rx_bits.val();
        if self.rx_invert.synchronized.val() {
            self.line.rx_bits.next = !self.rx_bits.val();
        }

        self.rig.run.next = self.tx_ready.val();
        self.rig.word_added.next = self.line.word_added.val();
        self.rig.word_dropped.next = self.line.word_dropped.val();
        self.rig.slipped.next = self.line.slipped.val();
        LineTx::join(&mut self.rig.line_tx[0], &mut self.line.line_tx);
        LineRxOut::join(&mut self.line.line_rx, &mut self.rig.line_rx[0]);

        self.word_sync.next = self.line.line_rx.sync.val();
        self.link_up.next = self.rig.link_up[0].val();
        self.tx_waiting.next = self.rig.tx_waiting[0].val();
        self.heartbeat.next = self.console.heartbeat.val();
        self.activity.next = self.console.activity.val();
    }
}
