//! What the monitor is told of a port.

use bbcredit_hdl::registers::pause::{PAUSE_THRESHOLD, RESUME_THRESHOLD};

use super::framing::MAX_DATA_FIELD;
use super::violation::LATENCY;

/// What the wire cannot tell the monitor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MonitorSettings {
    /// The port logs in. If so, the next four are read from the login frames instead.
    pub logs_in: bool,
    /// The peer's receive credits.
    pub tx_credits: u32,
    /// The port's own.
    pub rx_credits: u32,
    /// BB_SC_N.
    pub bb_sc_n: u32,
    /// The largest data field that the port takes.
    pub data_field_size: u32,
    /// The port delivers bad frames, flagged.
    pub cut_through: bool,
    /// Frames that may lie between the receive buffer and the stream that is watched.
    pub read_ahead: u32,
    /// Cycles for which the node holds arriving R_RDYs and BB_SCrs back.
    pub return_delay: u32,
    /// Word times in a cycle of the port's own clock. It is allowed that much longer to act.
    pub words_per_clock: u32,
    /// The level at which an FCoE port sends XOFF.
    pub pause_threshold: u32,
    /// That at which it sends XON.
    pub resume_threshold: u32,
}

impl Default for MonitorSettings {
    fn default() -> Self {
        use bbcredit_hdl::registers::node::{BB_SC_N, RX_CREDITS, TX_CREDITS};
        let (tx_credits, rx_credits, bb_sc_n) = (TX_CREDITS.default, RX_CREDITS.default, BB_SC_N.default);
        Self {
            logs_in: true,
            tx_credits,
            rx_credits,
            bb_sc_n,
            data_field_size: MAX_DATA_FIELD as u32,
            cut_through: false,
            read_ahead: 0,
            return_delay: 0,
            words_per_clock: 1,
            pause_threshold: PAUSE_THRESHOLD.default,
            resume_threshold: RESUME_THRESHOLD.default,
        }
    }
}

impl MonitorSettings {
    /// Follows a write to one of the node's registers.
    pub(crate) fn note_write(&mut self, offset: u16, value: u32) {
        use bbcredit_hdl::registers::{Code, LoginMode, node as registers};
        let written =
            |register: bbcredit_hdl::registers::Register| (offset == register.offset).then_some(value & register.max());
        if let Some(mode) = written(registers::LOGIN_MODE) {
            self.logs_in = mode != LoginMode::Off.code();
        }
        self.cut_through = written(registers::CUT_THROUGH).map_or(self.cut_through, |value| value == 1);
        for (register, setting) in [
            (registers::TX_CREDITS, &mut self.tx_credits),
            (registers::RX_CREDITS, &mut self.rx_credits),
            (registers::BB_SC_N, &mut self.bb_sc_n),
            (registers::DATA_FIELD_SIZE, &mut self.data_field_size),
            (PAUSE_THRESHOLD, &mut self.pause_threshold),
            (RESUME_THRESHOLD, &mut self.resume_threshold),
        ] {
            *setting = written(register).unwrap_or(*setting);
        }
        self.return_delay = written(registers::RETURN_DELAY).map_or(self.return_delay, |it| it * self.words_per_clock);
    }

    pub(super) fn latency(&self) -> u64 {
        LATENCY * u64::from(self.words_per_clock)
    }
}
