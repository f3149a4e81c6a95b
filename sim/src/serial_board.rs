//! The Verilated board with a host's UART on its pins.

mod optics;

use std::collections::VecDeque;

use bbcredit_hdl::board::VirtualBoard;
use verilator_sys::{Input, Model, Output, Recipe};

use crate::gateware::instantiate;
use crate::leap::Dozing;
use crate::{Guard, SimError};

pub use optics::Loop;
use optics::Optics;

const PINS: &str = "the model has the virtual board's pins";
const CYCLES_PER_BIT: u32 = VirtualBoard::CYCLES_PER_BIT as u32;
/// A start bit, eight data bits and a stop bit.
const CYCLES_PER_BYTE: u32 = 10 * CYCLES_PER_BIT;
/// The LEDs that say that each port's link is up.
const LINK_LEDS: u8 = 0b1_1000;
/// About 40 ms of link time, several times what the link needs.
const POWER_UP_CYCLES: u64 = 1 << 21;

/// The virtual board, seen through its serial port.
pub struct SerialBoard {
    dozing: Dozing,
    guard: Option<Guard>,
    level: u8,
    to_board: Input<u8>,
    from_board: Output<u8>,
    input: VecDeque<u8>,
    /// Cycles for which the first byte of `input` has been on the line.
    input_cycle: u32,
    output: Vec<u8>,
    /// Cycles since the start bit of the byte now arriving, and its bits so far.
    arriving: Option<(u32, u8)>,
    quiet_cycles: u32,
    /// Round a Versa.
    optics: Option<Optics>,
}

impl SerialBoard {
    /// Powers a ULX3S up, and runs it until its link is up.
    pub fn power_up() -> Self {
        Self::start(None, None)
    }

    /// What its model is built from: a Versa if there is a `fibre`.
    #[doc(hidden)]
    pub fn design(fibre: Option<Loop>) -> Recipe {
        if fibre.is_some() { Recipe::VirtualVersa } else { Recipe::VirtualBoard }
    }

    /// Either board. A fresh `hosting` model of it, which holds a guest, takes the usual one's place and never sleeps.
    ///
    /// # Panics
    /// Where [`try_start`](Self::try_start) fails.
    pub fn start(fibre: Option<Loop>, hosting: Option<(Model, Guard)>) -> Self {
        Self::try_start(fibre, hosting).expect("the board's model builds")
    }

    /// The same.
    ///
    /// # Errors
    /// If the board's model cannot be built.
    pub fn try_start(fibre: Option<Loop>, hosting: Option<(Model, Guard)>) -> Result<Self, SimError> {
        let (model, guard) = hosting.unzip();
        let model = model.map_or_else(|| instantiate(Self::design(fibre)), Ok)?;
        let (pin, when_up) = if fibre.is_some() { ("link_up", 1) } else { ("leds", LINK_LEDS) };
        let leds: Output<u8> = model.output(pin).expect(PINS);
        let clock = model.input("clock").expect(PINS);
        let mut board = Self {
            to_board: model.input("uart_rx").expect(PINS),
            from_board: model.output("uart_tx").expect(PINS),
            optics: fibre.map(|fibre| Optics::new(&model, fibre)),
            dozing: Dozing::new(model, clock, None),
            guard,
            level: 0,
            input: VecDeque::new(),
            input_cycle: 0,
            output: Vec::new(),
            arriving: None,
            quiet_cycles: 0,
        };
        for _ in (0..POWER_UP_CYCLES + 12 * fibre.map_or(0, |fibre| fibre.words as u64)).step_by(1024) {
            board.run(1024);
            if board.dozing.model().read(leds) & when_up == when_up || board.failure().is_some() {
                break;
            }
        }
        Ok(board)
    }

    /// Its model, for a profile of the gateware.
    #[doc(hidden)]
    pub fn model(&self) -> &Model {
        self.dozing.model()
    }

    /// Queues bytes for the board's UART.
    pub fn send(&mut self, bytes: &[u8]) {
        self.input.extend(bytes);
    }

    /// Forgets all but the first `bytes` of those queued.
    pub fn cut_backlog(&mut self, bytes: usize) {
        self.input.truncate(bytes.max(1));
    }

    /// The bytes that the board has sent since the last call.
    pub fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.output)
    }

    /// Whether bytes are moving either way, or did a moment ago.
    pub fn is_talking(&self) -> bool {
        !self.input.is_empty() || self.quiet_cycles < 4 * CYCLES_PER_BYTE
    }

    /// With true, the board sleeps through idle time, unless it is on a loop, whose words must keep moving.
    pub fn set_leaping(&mut self, leaps: bool) {
        self.dozing.set_leaping(leaps && self.optics.is_none() && self.guard.is_none());
    }

    /// Why a guest has stopped the board.
    pub fn failure(&self) -> Option<String> {
        self.guard.as_ref()?.failure()
    }

    /// Each kind of line that a guest has printed since the last call, and how often.
    pub fn take_printed(&mut self) -> Vec<(String, u64)> {
        self.guard.as_mut().map(Guard::take_printed).unwrap_or_default()
    }

    /// If the board is asleep and far from its next timer, lets up to `most` cycles pass at no cost, and says how many.
    pub fn leap(&mut self, most: u64) -> Option<u64> {
        let period = self.dozing.period().filter(|&period| self.dozing.slack() >= period && !self.is_talking())?;
        let cycles = most.min(self.dozing.slack()) / period * period;
        self.dozing.rest(cycles);
        Some(cycles)
    }

    /// Runs this many word clock cycles.
    pub fn run(&mut self, cycles: u64) {
        for _ in 0..cycles {
            self.quiet_cycles = self.quiet_cycles.saturating_add(1);
            let level = self.next_level();
            if let Some(optics) = &mut self.optics {
                optics.step(self.dozing.disturb());
            }
            if std::mem::replace(&mut self.level, level) != level {
                self.dozing.disturb().write(self.to_board, level);
            }
            self.dozing.pulse();
            self.guard.iter_mut().for_each(|guard| guard.after_cycle(self.dozing.disturb()));
            self.listen(self.dozing.model().read(self.from_board));
        }
    }

    fn next_level(&mut self) -> u8 {
        let Some(&byte) = self.input.front() else { return 1 };
        let level = (0x200 | u16::from(byte) << 1) >> (self.input_cycle / CYCLES_PER_BIT) & 1;
        (self.input_cycle, self.quiet_cycles) = ((self.input_cycle + 1) % CYCLES_PER_BYTE, 0);
        if self.input_cycle == 0 {
            self.input.pop_front();
        }
        level as u8
    }

    fn listen(&mut self, level: u8) {
        let Some((cycle, bits)) = self.arriving.or((level == 0).then_some((0, 0))) else { return };
        self.quiet_cycles = 0;
        self.arriving = match (cycle / CYCLES_PER_BIT, cycle % CYCLES_PER_BIT == CYCLES_PER_BIT / 2) {
            (9, true) => {
                self.output.extend((level == 1).then_some(bits));
                None
            }
            (_, true) => Some((cycle + 1, bits >> 1 | level << 7)),
            (_, false) => Some((cycle + 1, bits)),
        };
    }
}
