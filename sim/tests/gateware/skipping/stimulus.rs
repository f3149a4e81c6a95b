//! Random input for any model. Its line is looped, so that a link comes up and carries frames between the upsets.

use std::collections::VecDeque;

use bbcredit_hdl::board::VirtualBoard;
use bbcredit_hdl::bridge::packet::{READ, WRITE};
use bbcredit_hdl::protocol::{EOF_T, IDLE, R_RDY, SOF_I3};
use bbcredit_hdl::registers::node::*;
use bbcredit_hdl::registers::{Access, FIRST_PORT_BASE, PORT_WINDOW, Register, board, end_to_end, lab, pause};
use fastrand::Rng;
use verilator_sys::Pin;

/// Each input that an output comes back to.
const LOOPS: [(&str, &str); 9] = [
    ("line_rx_data", "line_tx_data"),
    ("line_rx_control", "line_tx_control"),
    ("rx_bits", "tx_bits"),
    ("mac_0_rx_tdata", "mac_0_tx_tdata"),
    ("mac_0_rx_tkeep", "mac_0_tx_tkeep"),
    ("mac_0_rx_tlast", "mac_0_tx_tlast"),
    ("mac_0_rx_tvalid", "mac_0_tx_tvalid"),
    ("sfp_sda_in", "sfp_sda_out"),
    ("sfp_scl_in", "sfp_scl"),
];
const USUALLY_HIGH: [&str; 6] = ["line_rx_sync", "line_rx_signal", "rx_signal", "light", "mac_0_tx_tready", "uart_rx"];
const USUALLY_LOW: [&str; 4] = ["reset", "line_rx_error", "mac_0_rx_tuser", "button"];

/// The button undoes all that a board has been told, so it is left for late in the run.
const BUTTON_FROM: u64 = 1_100_000;

/// What gets a link going soon, whatever has been written before.
const REVIVAL: [(Register, u32); 10] = [
    (TICK_PERIOD, 300),
    (OLS_TIME, 2),
    (LOGIN_MODE, 1),
    (ONLINE, 1),
    (RX_CREDITS, 3),
    (R_T_TOV, 200),
    (LOGIN_TIMEOUT, 200),
    (TRAFFIC_MIN_WORDS, 9),
    (DRAIN_RATE, FULL_DRAIN_RATE),
    (TRAFFIC_START, 0),
];

pub struct Stimulus {
    random: Rng,
    /// In each cycle, one chance in this of an upset. It is drawn anew now and then, so that things also go to sleep.
    calm: u32,
    /// Writes, as address and value.
    writes: VecDeque<(u16, u32)>,
    uart: VecDeque<bool>,
    is_board: bool,
    /// The strobe that the bus gets in this cycle, with its address and value.
    access: Option<(bool, u16, u32)>,
    /// For a line code, which has no port: whether this cycle's words are ordered sets.
    is_control: bool,
    cycle: u64,
}

impl Stimulus {
    pub fn new(seed: u64, pins: &[Pin]) -> Self {
        let (random, is_board) = (Rng::with_seed(seed), pins.iter().any(|pin| pin.name == "uart_rx"));
        let (writes, uart) = Default::default();
        Self { random, calm: u32::MAX, writes, uart, is_board, access: None, is_control: true, cycle: 0 }
    }

    fn one_in(&mut self, chances: u32) -> bool {
        self.random.u32(..chances.max(1)) == 0
    }

    fn any_access(&mut self) -> (bool, u16, u32) {
        let tables = [ALL, ALL, ALL, pause::ALL, end_to_end::ALL, lab::ALL, board::ALL];
        let table = tables[self.random.usize(..tables.len())];
        let register = table[self.random.usize(..table.len())];
        let values = [
            register.default,
            self.random.u32(..2),
            self.random.u32(..40),
            self.random.u32(..600),
            self.random.u32(..),
        ];
        let address = if self.one_in(8) { self.random.u16(..PORT_WINDOW) } else { register.offset };
        let base = if self.is_board && table != board::ALL && table != lab::ALL { self.any_window() } else { 0 };
        (register.access != Access::Status, base + address, values[self.random.usize(..values.len())])
    }

    fn any_window(&mut self) -> u16 {
        FIRST_PORT_BASE + PORT_WINDOW * self.random.u16(..2)
    }

    /// Moves on to the next cycle.
    pub fn advance(&mut self) {
        // An access takes a board 8,000 cycles, so it is set up once.
        let episode = if self.is_board { u64::MAX } else { 6000 };
        if self.cycle % episode == 20 {
            self.calm = if self.is_board { 3000 } else { [300, 3000, 30_000, u32::MAX][self.random.usize(..4)] };
            let bases = if self.is_board { vec![FIRST_PORT_BASE, FIRST_PORT_BASE + PORT_WINDOW] } else { vec![0] };
            self.writes.extend(self.is_board.then_some((lab::FIBRE_WORDS.offset, 20)));
            for base in bases {
                self.writes.extend(REVIVAL.map(|(register, value)| (base + register.offset, value)));
            }
        }
        self.cycle += 1;
        self.is_control ^= self.one_in(12);
        self.access = None;
        self.uart.pop_front();
        if !self.uart.is_empty() || !self.cycle.is_multiple_of(8) {
            return;
        }
        self.access = self.writes.pop_front().map(|(address, value)| (true, address, value));
        self.access = self.access.or_else(|| self.one_in(6).then(|| self.any_access()));
        if let Some((writes, address, value)) = self.access.filter(|_| self.is_board) {
            let (operation, value) = if writes { (WRITE, value) } else { (READ, 1 + value % 4) };
            let bytes = crate::bridge::request(operation, self.cycle as u16, address, value);
            self.uart = crate::bridge::levels(&bytes, VirtualBoard::CYCLES_PER_BIT as f64).into();
        }
    }

    /// The next value of an input that has the value `was`. `shown` gives any output.
    pub fn value(&mut self, pin: &Pin, was: u64, shown: impl Fn(&str) -> Option<u64>) -> u64 {
        let (name, any) = (&*pin.name, self.random.u64(..));
        let is_upset = self.one_in(self.calm.saturating_mul(4));
        let looped = LOOPS.iter().find(|it| it.0 == name).and_then(|it| shown(it.1));
        match name {
            _ if looped.is_some() => looped.unwrap() ^ u64::from(is_upset) << (any % pin.width as u64),
            "reset" if self.cycle < 16 => 1,
            "uart_rx" => u64::from(self.uart.front().copied().unwrap_or(true)),
            "bus_write" | "bus_read" => self.access.is_some_and(|it| it.0 == (name == "bus_write")).into(),
            "bus_address" => self.access.map_or(was, |it| it.1.into()),
            "bus_write_data" => self.access.map_or(was, |it| it.2.into()),
            "line_tx_control" => {
                if self.is_control {
                    u64::MAX
                } else {
                    0
                }
            }
            "line_tx_data" if self.is_control => {
                let set = if self.one_in(4) { [SOF_I3, EOF_T, R_RDY][any as usize % 3] } else { IDLE };
                u64::from(set) | u64::from(IDLE) << 32
            }
            _ if USUALLY_HIGH.contains(&name) || USUALLY_LOW.contains(&name) => {
                let usual = u64::from(USUALLY_HIGH.contains(&name));
                let leaves = is_upset && self.one_in(8) && (name != "button" || self.cycle > BUTTON_FROM);
                if (was == usual && leaves) || (was != usual && !self.one_in(12)) { usual ^ 1 } else { usual }
            }
            _ if name.ends_with("tlast") || name.ends_with("tuser") => self.one_in(16).into(),
            _ if name.ends_with("tvalid") || name.ends_with("tready") => (!self.one_in(self.calm / 40)).into(),
            _ if name.ends_with("tkeep") => {
                if self.one_in(16) {
                    0x0F
                } else {
                    0xFF
                }
            }
            _ if name.ends_with("tdata") && self.one_in(4) => SOF_I3.into(),
            // The settings of a block with no registers.
            _ if pin.width > 1 && pin.width < 32 => {
                if self.cycle == 1 || is_upset {
                    any % 6
                } else {
                    was
                }
            }
            _ if pin.width == 1 => self.one_in(8).into(),
            _ => any,
        }
    }

    /// Whether a clock misses this edge, as one does that is not in step with the others.
    pub fn skips_edge(&mut self) -> bool {
        !self.is_board && self.one_in(self.calm.min(2000))
    }
}
