//! What a board says about itself.

use std::fmt;

use bbcredit_hdl::registers::board::{self, BoardKind, SerdesState};
use bbcredit_hdl::registers::{Code, Register};
use serde::{Serialize, Serializer};

use crate::units::Speed;

/// A code from newer gateware may have no name here.
fn by_name<S: Serializer>(code: &Option<impl Code>, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(code.map_or("unknown", Code::name))
}

/// What a board's gateware was built with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BoardInfo {
    /// Which board, unless it is one that this tool does not know.
    #[serde(serialize_with = "by_name")]
    pub kind: Option<BoardKind>,
    /// Its ports.
    pub port_count: usize,
    /// The rate of their word clock.
    pub word_clock_hz: u32,
    /// The link speed that has this word clock.
    pub speed: Option<Speed>,
    /// It runs in a simulator, behind the wall clock.
    pub simulated: bool,
}

impl BoardInfo {
    /// Whether its port is on a transceiver, and not on an emulated fibre.
    pub fn has_serdes(&self) -> bool {
        !matches!(self.kind, Some(BoardKind::Virtual | BoardKind::Ulx3s))
    }

    pub(super) const REGISTERS: [Register; 2] = [board::BOARD_KIND, board::SIMULATED];

    pub(super) fn decode(get: impl Fn(Register) -> u32) -> Self {
        let word_clock_hz = get(board::WORD_CLOCK_HZ);
        Self {
            kind: BoardKind::from_code(get(board::BOARD_KIND)),
            port_count: get(board::PORT_COUNT) as usize,
            word_clock_hz,
            simulated: get(board::SIMULATED) != 0 || get(board::BOARD_KIND) == BoardKind::Virtual.code(),
            speed: Speed::ALL.iter().copied().find(|speed| speed.word_rate_hz() == u64::from(word_clock_hz)),
        }
    }
}

impl fmt::Display for BoardInfo {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let plural = if self.port_count == 1 { "" } else { "s" };
        let played = if self.simulated && self.has_serdes() { "simulated " } else { "" };
        write!(f, "{played}{} board, {} port{plural}", self.kind.map_or("unknown", Code::name), self.port_count)?;
        self.speed.map_or(Ok(()), |speed| write!(f, " at {speed}"))
    }
}

/// A board's clocks, SERDES and SFP. They can be read even when the ports cannot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BoardHealth {
    /// The PLL behind the word clock is locked.
    pub pll_locked: bool,
    /// Register accesses that got no answer from the word clock's side. It wraps.
    pub bus_timeouts: u32,
    /// The local word clock, as counted.
    pub tx_clock_khz: u32,
    /// The recovered word clock, as counted.
    pub rx_clock_khz: u32,
    /// How far the SERDES reset sequence has got.
    #[serde(serialize_with = "by_name")]
    pub serdes_state: Option<SerdesState>,
    /// The SFP reports no light, or the pin is not wired.
    pub sfp_rx_los: bool,
    /// There is no SFP, or the pin is not wired.
    pub sfp_absent: bool,
    /// The SFP reports a laser fault, or the pin is not wired.
    pub sfp_tx_fault: bool,
    #[serde(skip)]
    has_serdes: bool,
    #[serde(skip)]
    due_khz: u32,
}

impl BoardHealth {
    /// The local word clock as a multiple of what it should be, if it is more than 0.1% off.
    pub fn clock_ratio(&self) -> Option<f64> {
        self.ratio(self.tx_clock_khz)
    }

    fn ratio(&self, khz: u32) -> Option<f64> {
        (khz.abs_diff(self.due_khz) > self.due_khz / 1000).then(|| f64::from(khz) / f64::from(self.due_khz.max(1)))
    }

    /// What is wrong with the word clocks. The recovered one counts only while the receiver is ready.
    pub fn clock_error(&self) -> Option<String> {
        let is_receiving = self.has_serdes && self.serdes_state == Some(SerdesState::Ready);
        let clocks = [("word", self.tx_clock_khz), ("recovered", self.rx_clock_khz)];
        let (name, khz) =
            clocks.into_iter().take(1 + usize::from(is_receiving)).find(|&(_, khz)| self.ratio(khz).is_some())?;
        let [found, due] = [khz, self.due_khz].map(|khz| f64::from(khz) / 1e3);
        Some(format!("the {name} clock runs at {found} MHz, where {due} MHz is due"))
    }

    pub(super) const REGISTERS: [Register; 2] = [board::PLL_LOCKED, board::SFP_TX_FAULT];

    pub(super) fn decode(get: impl Fn(Register) -> u32, info: BoardInfo) -> Self {
        Self {
            pll_locked: get(board::PLL_LOCKED) != 0,
            bus_timeouts: get(board::BUS_TIMEOUTS),
            tx_clock_khz: get(board::TX_CLOCK_KHZ),
            rx_clock_khz: get(board::RX_CLOCK_KHZ),
            serdes_state: SerdesState::from_code(get(board::SERDES_STATE)),
            sfp_rx_los: get(board::SFP_RX_LOS) != 0,
            sfp_absent: get(board::SFP_ABSENT) != 0,
            sfp_tx_fault: get(board::SFP_TX_FAULT) != 0,
            has_serdes: info.has_serdes(),
            due_khz: info.word_clock_hz / 1000,
        }
    }
}

impl fmt::Display for BoardHealth {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let megahertz = |kilohertz: u32| format!("{:.3} MHz", f64::from(kilohertz) / 1e3);
        let lock = if self.pll_locked { "locked" } else { "not locked" };
        write!(f, "PLL {lock}; word clock {}", megahertz(self.tx_clock_khz))?;
        if self.has_serdes {
            let state = self.serdes_state.map_or("unknown", Code::name);
            write!(f, "; recovered clock {}; SERDES: {state}", megahertz(self.rx_clock_khz))?;
            let pins =
                [(self.sfp_absent, "no module"), (self.sfp_rx_los, "no light"), (self.sfp_tx_fault, "laser fault")];
            let high: Vec<_> = pins.into_iter().filter_map(|(is_high, trouble)| is_high.then_some(trouble)).collect();
            if !high.is_empty() {
                write!(f, "; SFP pins say {}, or are not wired", high.join(", "))?;
            }
        }
        Ok(())
    }
}
