//! The Verilated board with a host's UART on its pins.

mod device;
mod optics;
mod sfp;
mod uart;

use verilator_sys::{Input, Model, Output, Recipe};

use crate::gateware::instantiate;
use crate::leap::Dozing;
use crate::line::NO_EDGE;
use crate::{Guard, SimError};

use device::Device;
pub use optics::Loop;
use optics::Optics;
use uart::Uart;

const PINS: &str = "the model has the virtual board's pins";
/// The LEDs that say that each port's link is up.
const LINK_LEDS: u8 = 0b1_1000;
/// About 40 ms of link time, several times what the link needs.
const POWER_UP_CYCLES: u64 = 1 << 21;
/// The second of two boards is 200 ppm slower.
const CYCLES_PER_MISSED_EDGE: u32 = 5000;

/// What a Versa's fibre leads to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FarEnd {
    /// Its own receiver.
    #[default]
    Itself,
    /// A second Versa, whose clock is 200 ppm slower.
    Board,
    /// A model of a switch's F port. It answers ECHO, and sends back the frames that a port addresses to itself.
    Switch,
    /// One that sends checkpoints, and does nothing about those that it receives.
    BrokenSwitch,
    /// One that offers BB_SC, and sends no checkpoint.
    SilentSwitch,
    /// A model of an adapter, point to point. It answers ECHO.
    Adapter,
}

enum Far {
    Itself,
    /// With the cycles since its clock last missed an edge.
    Board(Box<SerialBoard>, u32),
    Device(Box<Device>),
}

/// The virtual board, seen through its serial port.
pub struct SerialBoard {
    dozing: Dozing,
    guard: Option<Guard>,
    level: u8,
    to_board: Input<u8>,
    from_board: Output<u8>,
    uart: Uart,
    /// Round a Versa.
    optics: Option<Optics>,
    far: Far,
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
        let mut board = Self::new(fibre, hosting, 1)?;
        let mut patience = POWER_UP_CYCLES;
        match fibre.map(|fibre| (fibre, fibre.far_end)) {
            None | Some((_, FarEnd::Itself)) => {}
            Some((fibre, FarEnd::Board)) => {
                board.far = Far::Board(Self::new(Some(Loop { swapped: false, ..fibre }), None, 2)?.into(), 0);
            }
            // A board starts as an E port, which none of these logs in.
            Some((fibre, _)) => (board.far, patience) = (Far::Device(Device::new(fibre)?.into()), POWER_UP_CYCLES / 6),
        }
        let (pin, when_up) = if fibre.is_some() { ("link_up", 1) } else { ("leds", LINK_LEDS) };
        let leds: Output<u8> = board.model().output(pin).expect(PINS);
        let is_up = |board: &Self| board.model().read(leds) & when_up == when_up;
        for _ in (0..patience + 12 * fibre.map_or(0, |fibre| fibre.words as u64)).step_by(1024) {
            board.run(1024);
            if (is_up(&board) && board.far_board().is_none_or(|far| is_up(far))) || board.failure().is_some() {
                break;
            }
        }
        Ok(board)
    }

    fn new(fibre: Option<Loop>, hosting: Option<(Model, Guard)>, serial: u32) -> Result<Self, SimError> {
        let (model, guard) = hosting.unzip();
        let model = model.map_or_else(|| instantiate(Self::design(fibre)), Ok)?;
        let clock = model.input("clock").expect(PINS);
        Ok(Self {
            to_board: model.input("uart_rx").expect(PINS),
            from_board: model.output("uart_tx").expect(PINS),
            optics: fibre.map(|fibre| Optics::new(&model, fibre, serial)),
            dozing: Dozing::new(model, clock, None),
            guard,
            level: 0,
            uart: Uart::default(),
            far: Far::Itself,
        })
    }

    /// The second of two Versas, for its UART. Running this board runs that one too.
    pub fn far_board(&mut self) -> Option<&mut Self> {
        if let Far::Board(board, _) = &mut self.far { Some(board) } else { None }
    }

    /// Its model, for a profile of the gateware.
    #[doc(hidden)]
    pub fn model(&self) -> &Model {
        self.dozing.model()
    }

    /// Queues bytes for the board's UART.
    pub fn send(&mut self, bytes: &[u8]) {
        self.uart.input.extend(bytes);
    }

    /// Forgets all but the first `bytes` of those queued.
    pub fn cut_backlog(&mut self, bytes: usize) {
        self.uart.input.truncate(bytes.max(1));
    }

    /// The bytes that the board has sent since the last call.
    pub fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.uart.output)
    }

    /// Whether bytes are moving either way, or did a moment ago.
    pub fn is_talking(&self) -> bool {
        self.uart.is_talking() || matches!(&self.far, Far::Board(board, _) if board.is_talking())
    }

    /// With true, the board sleeps through idle time, unless it is on a fibre, whose words must keep moving.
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

    /// Runs this many word clock cycles, with whatever is at the fibre's far end.
    pub fn run(&mut self, cycles: u64) {
        for _ in 0..cycles {
            let sent = self.sent();
            let returned = match &mut self.far {
                Far::Itself => sent,
                Far::Device(device) => device.step(sent),
                Far::Board(board, lag) => {
                    *lag = (*lag + 1) % CYCLES_PER_MISSED_EDGE;
                    let returned = if *lag == 0 { NO_EDGE } else { board.sent() };
                    board.step(*lag != 0, sent);
                    returned
                }
            };
            self.step(true, returned);
        }
    }

    #[inline]
    fn sent(&self) -> u64 {
        self.optics.as_ref().map_or(0, |optics| optics.sent(self.dozing.model()))
    }

    /// One word time, in which the far end sends `slot`.
    #[inline]
    fn step(&mut self, has_edge: bool, slot: u64) {
        if has_edge {
            let level = self.uart.speak();
            if std::mem::replace(&mut self.level, level) != level {
                self.dozing.disturb().write(self.to_board, level);
            }
            self.dozing.pulse();
            self.guard.iter_mut().for_each(|guard| guard.after_cycle(self.dozing.disturb()));
            self.uart.listen(self.dozing.model().read(self.from_board));
        }
        if let Some(optics) = &mut self.optics {
            optics.receive(self.dozing.disturb(), slot);
        }
    }
}
