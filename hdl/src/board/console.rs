use crate::prelude::*;

use super::frequency::FrequencyMeter;
use super::sfp::{STEPS_PER_SECOND, SfpReader};
use crate::bridge::Bridge;
use crate::crossing::{BusCrossing, Synchronizer};
use crate::interfaces::BusInitiator;
use crate::primitives::{Const, constant};
use crate::registers::board::{BoardKind, BoardRegisters, IDENTITY_VALUE, VERSION_VALUE};
use crate::registers::{BusSplitter, Code};

/// What a board says about itself, and how fast its free-running side goes.
#[derive(Clone, Copy)]
pub(super) struct Identity {
    pub kind: BoardKind,
    pub ports: usize,
    pub word_clock_hz: u32,
    pub clock_hz: u32,
    pub cycles_per_bit: usize,
    pub has_sfp: bool,
    pub simulated: bool,
}

/// All that must work with no word clock: the UART bridge, the board's registers and the clock counters.
///
/// It resets itself for 16 cycles at power-up and after `button`. The other addresses cross to `bus`.
#[derive(LogicBlock)]
pub(super) struct Console {
    pub clock: Signal<In, Clock>,
    /// From any clock, like `pll_locked` and the SFP's pins.
    pub button: Signal<In, Bit>,
    pub uart_rx: Signal<In, Bit>,
    pub uart_tx: Signal<Out, Bit>,
    pub pll_locked: Signal<In, Bit>,
    pub sfp_rx_los: Signal<In, Bit>,
    pub sfp_absent: Signal<In, Bit>,
    pub sfp_tx_fault: Signal<In, Bit>,
    pub sfp_tx_disable: Signal<Out, Bit>,
    pub sfp_scl: Signal<Out, Bit>,
    pub sfp_sda_out: Signal<Out, Bit>,
    pub sfp_sda_in: Signal<In, Bit>,
    pub sfp_scl_in: Signal<In, Bit>,
    pub esp32_pins: Signal<In, Bits<2>>,
    pub serdes_state: Signal<In, Bits<3>>,
    /// Registered. Low while the PLL is unlocked, and for 16 cycles after a reset or a `restart` command.
    pub run: Signal<Out, Bit>,
    pub heartbeat: Signal<Out, Bit>,
    /// Changes with every register access.
    pub activity: Signal<Out, Bit>,
    pub rx_word_clock: Signal<In, Clock>,
    pub word_clock: Signal<In, Clock>,
    pub word_reset: Signal<In, Bit>,
    /// On `word_clock`.
    pub bus: BusInitiator,
    bridge: Bridge,
    registers: BoardRegisters,
    crossing: BusCrossing,
    windows: BusSplitter,
    tx_meter: FrequencyMeter,
    rx_meter: FrequencyMeter,
    sfp: Vec<SfpReader>,
    simulated: Constant<Bits<1>>,
    pressed: Synchronizer,
    locked: Synchronizer,
    dark: Synchronizer,
    absent: Synchronizer,
    faulty: Synchronizer,
    /// Relies on flip-flops being zero after configuration.
    age: DFF<Bits<5>>,
    run_age: DFF<Bits<5>>,
    timeouts: DFF<Bits<16>>,
    #[role(Time)]
    blinker: DFF<Bits<26>>,
    accessed: DFF<Bit>,
    reset: Signal<Local, Bit>,
    identity: Const<32, { IDENTITY_VALUE as u64 }>,
    version: Const<16, { VERSION_VALUE as u64 }>,
    kind: Constant<Bits<8>>,
    ports: Constant<Bits<8>>,
    word_clock_hz: Constant<Bits<32>>,
}

impl Console {
    pub fn new(board: Identity) -> Self {
        // A simulated module needs no time, and its board has little.
        let sfp_step_cycles = if board.simulated { 4 } else { board.clock_hz / STEPS_PER_SECOND };
        Self {
            clock: Signal::default(),
            button: Signal::default(),
            uart_rx: Signal::default(),
            uart_tx: Signal::default(),
            pll_locked: Signal::default(),
            sfp_rx_los: Signal::default(),
            sfp_absent: Signal::default(),
            sfp_tx_fault: Signal::default(),
            sfp_tx_disable: Signal::default(),
            sfp_scl: Signal::default(),
            sfp_sda_out: Signal::default(),
            sfp_sda_in: Signal::default(),
            esp32_pins: Signal::default(),
            serdes_state: Signal::default(),
            run: Signal::default(),
            heartbeat: Signal::default(),
            activity: Signal::default(),
            rx_word_clock: Signal::default(),
            word_clock: Signal::default(),
            word_reset: Signal::default(),
            bus: BusInitiator::default(),
            bridge: Bridge::new(board.cycles_per_bit),
            registers: BoardRegisters::default(),
            crossing: BusCrossing::default(),
            windows: BusSplitter::by_address(2),
            tx_meter: FrequencyMeter::new(board.clock_hz),
            rx_meter: FrequencyMeter::new(board.clock_hz),
            sfp: board.has_sfp.then(|| SfpReader::new(sfp_step_cycles)).into_iter().collect(),
            sfp_scl_in: Signal::default(),
            simulated: constant(board.simulated.into()),
            pressed: Synchronizer::default(),
            locked: Synchronizer::default(),
            dark: Synchronizer::default(),
            absent: Synchronizer::default(),
            faulty: Synchronizer::default(),
            age: DFF::default(),
            run_age: DFF::default(),
            timeouts: DFF::default(),
            blinker: DFF::default(),
            accessed: DFF::default(),
            reset: Signal::default(),
            identity: Const,
            version: Const,
            kind: constant(board.kind.code() as usize),
            ports: constant(board.ports),
            word_clock_hz: constant(board.word_clock_hz as usize),
        }
    }
}

impl Logic for Console {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, age, run_age, timeouts, blinker, accessed);
        clock!(self, clock, bridge, registers, crossing, tx_meter, rx_meter, pressed, locked, dark, absent, faulty);
        self.pressed.level.next = self.button.val();
        self.locked.level.next = self.pll_locked.val();
        self.dark.level.next = self.sfp_rx_los.val();
        self.absent.level.next = self.sfp_absent.val();
        self.faulty.level.next = self.sfp_tx_fault.val();

        self.reset.next = !self.age.q.val().get_bit(4);
        if self.pressed.synchronized.val() {
            self.age.d.next = 0.into();
        } else if self.reset.val() {
            self.age.d.next = self.age.q.val() + 1;
        }
        if self.reset.val() | self.registers.restart.val() | !self.locked.synchronized.val() {
            self.run_age.d.next = 0.into();
        } else if !self.run_age.q.val().get_bit(4) {
            self.run_age.d.next = self.run_age.q.val() + 1;
        }
        self.run.next = self.run_age.q.val().get_bit(4);

        self.bridge.reset.next = self.reset.val();
        self.bridge.uart_rx.next = self.uart_rx.val();
        self.uart_tx.next = self.bridge.uart_tx.val();
        self.registers.reset.next = self.reset.val();
        self.crossing.reset.next = self.reset.val();
        BusInitiator::join(&mut self.bridge.bus, &mut self.windows.host);
        self.windows.selected[0].next = !self.bridge.bus.address.val().get_bits::<8>(8).any();
        BusInitiator::join(&mut self.windows.targets[0], &mut self.registers.bus);
        self.windows.selected[1].next = self.bridge.bus.address.val().get_bits::<8>(8).any();
        BusInitiator::join(&mut self.windows.targets[1], &mut self.crossing.near);
        self.crossing.far_clock.next = self.word_clock.val();
        self.crossing.cold.next = false;
        self.crossing.far_cold.next = false;
        self.crossing.far_reset.next = self.word_reset.val();
        BusInitiator::link(&mut self.bus, &mut self.crossing.far);

        self.tx_meter.reset.next = self.reset.val();
        self.tx_meter.measured.next = self.word_clock.val();
        self.rx_meter.reset.next = self.reset.val();
        self.rx_meter.measured.next = self.rx_word_clock.val();
        if self.reset.val() {
            self.timeouts.d.next = 0.into();
        } else if self.crossing.timed_out.val() {
            self.timeouts.d.next = self.timeouts.q.val() + 1;
        }
        self.blinker.d.next = self.blinker.q.val() + 1;
        self.accessed.d.next = self.accessed.q.val() ^ (self.bridge.bus.read.val() | self.bridge.bus.write.val());
        self.heartbeat.next = self.blinker.q.val().get_bit(25);
        self.activity.next = self.accessed.q.val();

        self.registers.identity.next = self.identity.val();
        self.registers.version.next = self.version.val();
        self.registers.board_kind.next = self.kind.val();
        self.registers.port_count.next = self.ports.val();
        self.registers.word_clock_hz.next = self.word_clock_hz.val();
        self.registers.pll_locked.next = self.locked.synchronized.val().into();
        self.registers.bus_timeouts.next = self.timeouts.q.val();
        self.registers.tx_clock_khz.next = self.tx_meter.khz.val();
        self.registers.rx_clock_khz.next = self.rx_meter.khz.val();
        self.registers.serdes_state.next = self.serdes_state.val();
        self.registers.sfp_rx_los.next = self.dark.synchronized.val().into();
        self.registers.sfp_absent.next = self.absent.synchronized.val().into();
        self.registers.sfp_tx_fault.next = self.faulty.synchronized.val().into();
        self.sfp_tx_disable.next = self.registers.sfp_tx_disable.val().any();
        self.registers.simulated.next = self.simulated.val();
        self.registers.esp32_pins.next = self.esp32_pins.val();

        self.sfp_scl.next = true;
        self.sfp_sda_out.next = true;
        self.registers.sfp_state.next = 0.into();
        self.registers.sfp_data.next = 0.into();
        for i in 0..self.sfp.len() {
            self.sfp[i].clock.next = self.clock.val();
            self.sfp[i].reset.next = self.reset.val();
            self.sfp[i].start.next = self.registers.sfp_read.val();
            self.sfp[i].place.next = self.registers.argument.val().get_bits::<9>(0);
            self.sfp[i].sda_level.next = self.sfp_sda_in.val();
            self.sfp[i].scl_level.next = self.sfp_scl_in.val();
            self.sfp_scl.next = self.sfp[i].scl.val();
            self.sfp_sda_out.next = self.sfp[i].sda.val();
            self.registers.sfp_state.next = self.sfp[i].state.val();
            self.registers.sfp_data.next = self.sfp[i].data.val();
        }
    }
}
