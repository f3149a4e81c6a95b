use crate::prelude::*;

use super::{Identity, LabOptions, LabPort, Versa};
use crate::board::{VirtualBoard, WORD_HZ_PER_GFC};
use crate::primitives::Const;
use crate::registers::board::{BoardKind, SerdesState};

/// A Versa at 2GFC with no PLL, SERDES or gearbox, for simulation. Its clock and its UART are as on [`VirtualBoard`].
#[derive(LogicBlock)]
pub struct VirtualVersa {
    /// The board's own clock.
    pub clock: Signal<In, Clock>,
    /// The far end's, as recovered from the line.
    pub rx_clock: Signal<In, Clock>,
    /// From the host.
    pub uart_rx: Signal<In, Bit>,
    /// To the host.
    pub uart_tx: Signal<Out, Bit>,
    /// Into the fibre.
    pub tx_bits: Signal<Out, Bits<40>>,
    /// Out of it.
    pub rx_bits: Signal<In, Bits<40>>,
    /// The receiver has light.
    pub light: Signal<In, Bit>,
    /// The laser is off.
    pub sfp_tx_disable: Signal<Out, Bit>,
    /// As on the Versa.
    pub sfp_scl: Signal<Out, Bit>,
    /// Likewise.
    pub sfp_sda_out: Signal<Out, Bit>,
    /// Likewise.
    pub sfp_sda_in: Signal<In, Bit>,
    /// Likewise.
    pub sfp_scl_in: Signal<In, Bit>,
    /// The link is up.
    pub link_up: Signal<Out, Bit>,
    lab: LabPort,
    ready: Const<3, { SerdesState::Ready as u64 }>,
    dark: Const<3, { SerdesState::NoSignal as u64 }>,
}

impl Default for VirtualVersa {
    fn default() -> Self {
        let buffers = Versa::CAPACITY.non_zero_buffers();
        let options =
            LabOptions { buffers, gfc: 2, clock_hz: 2 * WORD_HZ_PER_GFC, transceiver_words: 0, scrambling: false };
        let cycles_per_bit = VirtualBoard::CYCLES_PER_BIT;
        let identity = Identity { kind: BoardKind::Versa, cycles_per_bit, simulated: true, ..options.identity() };
        Self {
            lab: LabPort::of(identity, options),
            clock: Default::default(),
            uart_rx: Default::default(),
            uart_tx: Default::default(),
            tx_bits: Default::default(),
            rx_bits: Default::default(),
            light: Default::default(),
            sfp_tx_disable: Default::default(),
            sfp_scl: Default::default(),
            sfp_sda_out: Default::default(),
            sfp_sda_in: Default::default(),
            sfp_scl_in: Default::default(),
            rx_clock: Default::default(),
            link_up: Default::default(),
            ready: Default::default(),
            dark: Default::default(),
        }
    }
}

impl Logic for VirtualVersa {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, lab);
        self.lab.tx_clock.next = self.clock.val();
        self.lab.rx_clock.next = self.rx_clock.val();
        self.lab.reset.next = false;
        self.lab.uart_rx.next = self.uart_rx.val();
        self.uart_tx.next = self.lab.uart_tx.val();
        self.lab.reference_locked.next = true;
        self.lab.tx_ready.next = !self.lab.transceiver_reset.val();
        self.lab.rx_ready.next = self.light.val();
        self.lab.transceiver_state.next = self.dark.val();
        if self.light.val() {
            self.lab.transceiver_state.next = self.ready.val();
        }
        self.tx_bits.next = self.lab.tx_bits.val();
        self.lab.rx_bits.next = self.rx_bits.val();
        self.lab.sfp_rx_los.next = !self.light.val();
        self.lab.sfp_absent.next = false;
        self.lab.sfp_tx_fault.next = false;
        self.lab.sfp_sda_in.next = self.sfp_sda_in.val();
        self.lab.sfp_scl_in[0].next = self.sfp_scl_in.val();
        self.sfp_tx_disable.next = self.lab.sfp_tx_disable.val();
        self.sfp_scl.next = self.lab.sfp_scl.val();
        self.sfp_sda_out.next = self.lab.sfp_sda_out.val();
        self.link_up.next = self.lab.link_up.val();
    }
}
