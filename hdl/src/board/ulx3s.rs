//! The ULX3S, and the virtual board that is made from it.

use crate::prelude::*;

use super::console::{Console, Identity};
use super::fibre::Fibre;
use super::pll::{Dividers, Pll};
use super::rig::{Rig, RigSize};
use super::{Capacity, WORD_HZ_PER_GFC};
use crate::Width;
use crate::bridge::packet::BAUD;
use crate::buffer::BufferPool;
use crate::interfaces::{BusInitiator, LineRxOut, LineTx};
use crate::primitives::Const;
use crate::registers::board::{BoardKind, SerdesState};
use crate::{Node, PortSpec};

const CLOCK_HZ: u32 = 25_000_000;

const IDENTITY: Identity = Identity {
    kind: BoardKind::Ulx3s,
    ports: 2,
    word_clock_hz: 2 * WORD_HZ_PER_GFC,
    clock_hz: CLOCK_HZ,
    cycles_per_bit: (CLOCK_HZ / BAUD) as usize,
    has_sfp: false,
    simulated: false,
};

/// The FPGA on a ULX3S. A 12F takes the 25F's design.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "named after the parts")]
pub enum Ulx3sSize {
    Lfe25,
    Lfe45,
    Lfe85,
}

impl Ulx3sSize {
    /// How its block RAM is shared between receive buffers and fibre.
    pub fn capacity(self) -> Capacity {
        let (buffers, fibre_words) = match self {
            Self::Lfe25 => (24, 4096),
            Self::Lfe45 => (56, 7168),
            Self::Lfe85 => (112, 14336),
        };
        Capacity { buffers, fibre_words }
    }

    /// Banks in the buffer pool: an even number, so that two ports can halve it.
    fn banks(self) -> usize {
        if self == Self::Lfe25 { 6 } else { 14 }
    }

    fn node(self) -> Node {
        let mut options = PortSpec::of_any_size(self.capacity().non_zero_buffers());
        if self == Self::Lfe25 {
            // The schedules are made of LUTs, which this size is short of.
            options.fault_schedule_depth = 16;
        }
        Node::new(PortSpec { pooled: true, ..options })
    }
}

/// Two nodes joined by an emulated fibre, behind a UART: a ULX3S but for its PLL.
#[derive(LogicBlock)]
struct TwoPorts {
    pub clock: Signal<In, Clock>,
    pub word_clock: Signal<In, Clock>,
    pub pll_locked: Signal<In, Bit>,
    pub button: Signal<In, Bit>,
    pub uart_rx: Signal<In, Bit>,
    pub uart_tx: Signal<Out, Bit>,
    pub leds: Signal<Out, Bits<8>>,
    pub esp32_pins: Signal<In, Bits<2>>,
    console: Console,
    rig: Rig,
    fibre: Fibre,
    no_serdes: Const<3, { SerdesState::Ready as u64 }>,
}

impl TwoPorts {
    fn new(identity: Identity, size: Ulx3sSize) -> Self {
        let capacity = size.capacity();
        let nodes: Vec<_> = (0..identity.ports).map(|_| size.node()).collect();
        let pool =
            BufferPool::new(nodes.len(), size.banks(), usize::from(capacity.buffers) / size.banks(), Width::Bits32);
        Self {
            clock: Signal::default(),
            word_clock: Signal::default(),
            pll_locked: Signal::default(),
            button: Signal::default(),
            uart_rx: Signal::default(),
            uart_tx: Signal::default(),
            leds: Signal::default(),
            console: Console::new(identity),
            esp32_pins: Signal::default(),
            rig: Rig::new(
                nodes,
                Some(pool),
                RigSize {
                    word_clock_hz: identity.word_clock_hz,
                    fibre_max_words: capacity.fibre_words,
                    flight_overhead: 0,
                    // The smallest size has no block RAM to spare.
                    cue_depth: if size == Ulx3sSize::Lfe25 { 32 } else { 512 },
                    fills_arbff: false,
                },
            ),
            fibre: Fibre::new(capacity.fibre_words),
            no_serdes: Const,
        }
    }
}

impl Logic for TwoPorts {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, console);
        clock!(self, word_clock, rig, fibre);
        self.console.button.next = self.button.val();
        self.console.uart_rx.next = self.uart_rx.val();
        self.uart_tx.next = self.console.uart_tx.val();
        self.console.pll_locked.next = self.pll_locked.val();
        self.console.sfp_rx_los.next = false;
        self.console.sfp_absent.next = false;
        self.console.sfp_tx_fault.next = false;
        self.console.sfp_sda_in.next = true;
        self.console.sfp_scl_in.next = true;
        self.console.esp32_pins.next = self.esp32_pins.val();
        self.console.serdes_state.next = self.no_serdes.val();
        self.console.word_clock.next = self.word_clock.val();
        self.console.rx_word_clock.next = self.word_clock.val();
        self.console.word_reset.next = self.rig.reset.val();
        BusInitiator::join(&mut self.console.bus, &mut self.rig.bus);

        self.rig.run.next = self.console.run.val();
        self.rig.word_added.next = false;
        self.rig.word_dropped.next = false;
        self.rig.slipped.next = false;
        self.fibre.reset.next = self.rig.reset.val();
        self.fibre.words.next = self.rig.fibre_words.val();
        self.fibre.cut.next = self.rig.fibre_cut.val();
        for i in 0..2 {
            LineTx::join(&mut self.rig.line_tx[i], &mut self.fibre.sent[i]);
            LineRxOut::join(&mut self.fibre.received[i], &mut self.rig.line_rx[i]);
        }

        self.leds.next = bit_cast::<8, 1>(self.console.heartbeat.val().into())
            .replace_bit(1, self.console.run.val())
            .replace_bit(2, self.fibre.received[0].signal.val())
            .replace_bit(3, self.rig.link_up[0].val())
            .replace_bit(4, self.rig.link_up[1].val())
            .replace_bit(5, self.rig.tx_waiting[0].val())
            .replace_bit(6, self.rig.tx_waiting[1].val())
            .replace_bit(7, self.console.activity.val());
    }
}

/// The top for a ULX3S: two ports at the 2GFC word rate, joined by a fibre in block RAM.
#[derive(LogicBlock)]
pub struct Ulx3s {
    /// 25 MHz.
    pub clock: Signal<In, Clock>,
    /// Resets everything while high.
    pub button: Signal<In, Bit>,
    /// From the FTDI chip.
    pub uart_rx: Signal<In, Bit>,
    /// To the FTDI chip.
    pub uart_tx: Signal<Out, Bit>,
    /// Lit when high.
    pub leds: Signal<Out, Bits<8>>,
    /// Ball L2, which is pulled up. While it is low, the ESP32 of a board up to v3.0 loads its own bitstream over ours.
    pub wifi_gpio0: Signal<In, Bit>,
    /// Ball F1, the same on v3.1. On older boards it is the ESP32's enable, so neither is driven.
    pub wifi_gpio0_v31: Signal<In, Bit>,
    word: Pll,
    ports: TwoPorts,
}

impl Ulx3s {
    /// The design that fills an FPGA of this size.
    pub fn new(size: Ulx3sSize) -> Self {
        Self {
            clock: Signal::default(),
            button: Signal::default(),
            uart_rx: Signal::default(),
            uart_tx: Signal::default(),
            leds: Signal::default(),
            wifi_gpio0: Signal::default(),
            wifi_gpio0_v31: Signal::default(),
            word: Pll::new(Dividers { input: 1, feedback: 1, primary: 17, secondary: 8 }),
            ports: TwoPorts::new(IDENTITY, size),
        }
    }
}

impl Logic for Ulx3s {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, ports);
        // A register shows them, so that synthesis keeps the pins and their pull-ups.
        self.ports.esp32_pins.next =
            bit_cast::<2, 1>(self.wifi_gpio0.val().into()).replace_bit(1, self.wifi_gpio0_v31.val());
        self.word.reference.next = self.clock.val();
        self.ports.word_clock.next = self.word.output_clock.val();
        self.ports.pll_locked.next = self.word.locked.val();
        self.ports.button.next = self.button.val();
        self.ports.uart_rx.next = self.uart_rx.val();
        self.uart_tx.next = self.ports.uart_tx.val();
        self.leds.next = self.ports.leds.val();
    }
}

/// The largest ULX3S with no PLL, for simulation: one clock is both the board's and the word clock.
///
/// A cycle stands for one word at 2GFC, and a UART bit lasts [`Self::CYCLES_PER_BIT`] of them. It resets itself,
/// and answers after 64 cycles with `uart_rx` high.
#[derive(LogicBlock)]
pub struct VirtualBoard {
    /// The only clock.
    pub clock: Signal<In, Clock>,
    /// Resets everything while high.
    pub button: Signal<In, Bit>,
    /// From the host.
    pub uart_rx: Signal<In, Bit>,
    /// To the host.
    pub uart_tx: Signal<Out, Bit>,
    /// As on the ULX3S.
    pub leds: Signal<Out, Bits<8>>,
    ports: TwoPorts,
}

impl VirtualBoard {
    /// Cycles of `clock` in a UART bit: fewer than on the real board, since each must be simulated.
    pub const CYCLES_PER_BIT: usize = 8;
}

impl Default for VirtualBoard {
    fn default() -> Self {
        let (clock_hz, cycles_per_bit) = (IDENTITY.word_clock_hz, Self::CYCLES_PER_BIT);
        let identity = Identity { kind: BoardKind::Virtual, clock_hz, cycles_per_bit, simulated: true, ..IDENTITY };
        Self {
            clock: Signal::default(),
            button: Signal::default(),
            uart_rx: Signal::default(),
            uart_tx: Signal::default(),
            leds: Signal::default(),
            ports: TwoPorts::new(identity, Ulx3sSize::Lfe85),
        }
    }
}

impl Logic for VirtualBoard {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, ports);
        self.ports.word_clock.next = self.clock.val();
        self.ports.pll_locked.next = true;
        self.ports.esp32_pins.next = 3.into();
        self.ports.button.next = self.button.val();
        self.ports.uart_rx.next = self.uart_rx.val();
        self.uart_tx.next = self.ports.uart_tx.val();
        self.leds.next = self.ports.leds.val();
    }
}
