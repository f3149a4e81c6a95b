//! A port's counters in a switch operator's wording.

use std::fmt;

use bbcredit_hdl::registers::counters::{self as c, Counter};

use super::settings::span_of_ticks;
use super::{Code, FailureCause, LoginStatus, ResetCause, Snapshot};

const LABEL_WIDTH: usize = 46;

/// Whether a line is printed when its counter is zero.
#[derive(Clone, Copy, PartialEq)]
enum Shown {
    Always,
    IfCounted,
}
use Shown::{Always, IfCounted};

type Rows = &'static [(&'static str, Counter, Shown)];

const TOTALS: Rows = &[
    ("Rx total frames", c::FRAMES_IN, Always),
    ("Tx total frames", c::FRAMES_OUT, Always),
    ("Rx total bytes", c::BYTES_IN, Always),
    ("Tx total bytes", c::BYTES_OUT, Always),
];

const CONGESTION: Rows = &[
    ("Rx B2B credit transitions to zero", c::RX_TRANSITIONS_TO_ZERO, Always),
    ("Tx B2B credit transitions to zero", c::TX_TRANSITIONS_TO_ZERO, Always),
    ("TxWait 2.5us due to lack of transmit credits", c::TXWAIT_TICKS, Always),
    ("Tx Timeout discards", c::TIMEOUT_DISCARDS, Always),
    ("Tx Credit loss", c::CREDIT_LOSS, Always),
    ("BB_SCs credit resend actions", c::BB_SCS_ACTIONS, Always),
    ("BB_SCs credits resent", c::BB_SCS_CREDITS_RESENT, IfCounted),
    ("BB_SCr Tx credit increment actions", c::BB_SCR_ACTIONS, Always),
    ("BB_SCr credits restored", c::BB_SCR_CREDITS_RESTORED, IfCounted),
    ("Excess credit returns", c::CREDIT_EXCESS, IfCounted),
];

const ERRORS: Rows = &[
    ("Link resets", c::LINK_RESETS, Always),
    ("Rx Invalid CRCs", c::CRC_ERRORS, Always),
    ("Rx Invalid transmission words", c::INVALID_WORDS, Always),
    ("Rx Buffer overruns", c::OVERRUNS, IfCounted),
    ("Rx Too long frames", c::TOO_LONG, IfCounted),
    ("Rx Too short frames", c::TOO_SHORT, IfCounted),
    ("Rx Unterminated frames", c::UNTERMINATED, IfCounted),
    ("Rx Aborted frames", c::ABORTED_IN, IfCounted),
    ("Tx Aborted frames", c::ABORTED_OUT, IfCounted),
    ("Rx Link failures", c::LINK_FAILURES, IfCounted),
    ("Rx Sync losses", c::SYNC_LOSSES, IfCounted),
    ("Rx Signal losses", c::SIGNAL_LOSSES, IfCounted),
    ("Rx Primitive sequence protocol errors", c::PROTOCOL_ERRORS, IfCounted),
    ("Rx Link Reset(LR)", c::LR_IN, IfCounted),
    ("Tx Link Reset(LR)", c::LR_OUT, IfCounted),
    ("Rx Link Reset Responses(LRR)", c::LRR_IN, IfCounted),
    ("Tx Link Reset Responses(LRR)", c::LRR_OUT, IfCounted),
    ("Rx Offline Sequences(OLS)", c::OLS_IN, IfCounted),
    ("Tx Offline Sequences(OLS)", c::OLS_OUT, IfCounted),
    ("Rx Non-Operational Sequences(NOS)", c::NOS_IN, IfCounted),
    ("Tx Non-Operational Sequences(NOS)", c::NOS_OUT, IfCounted),
];

fn line(f: &mut fmt::Formatter, label: &str, value: impl fmt::Display) -> fmt::Result {
    writeln!(f, "    {:<LABEL_WIDTH$} {value}", format!("{label}:"))
}

impl Snapshot {
    fn rows(&self, f: &mut fmt::Formatter, rows: Rows) -> fmt::Result {
        let all = f.alternate();
        let mut shown = rows.iter().filter(|&&(_, counter, shown)| all || shown == Always || self.get(counter) > 0);
        shown.try_for_each(|&(label, counter, _)| line(f, label, self.get(counter)))
    }
}

/// Rare counters are left out while they are zero, unless the format is `{:#}`.
impl fmt::Display for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let status = &self.status;
        match (status.link_up, status.login_status) {
            (true, _) => writeln!(f, "Port {} is up", self.port)?,
            (false, LoginStatus::Done | LoginStatus::Waiting) => {
                writeln!(
                    f,
                    "Port {} is down ({}: {})",
                    self.port,
                    status.link_state.name(),
                    status.link_state.meaning()
                )?;
            }
            (false, login) => writeln!(f, "Port {} is down ({})", self.port, login.meaning())?,
        }
        line(f, "Transmit B2B credit", status.tx_credits)?;
        line(f, "Receive B2B credit", status.rx_credits)?;
        line(f, "B2B state change number (BB_SC_N)", status.bb_sc_n)?;
        line(f, "Seconds since counters were cleared", self.seconds_since_clear)?;
        self.rows(f, TOTALS)?;
        if let Some(share) = self.utilization {
            line(f, "Tx utilization", format_args!("{:.1}%", share * 100.0))?;
        }
        line(f, "Rx B2B credit remaining", self.rx_credit_remaining)?;
        line(f, "Tx B2B credit remaining", self.tx_credit_remaining)?;
        self.rows(f, CONGESTION)?;
        if self.longest_zero_credit_ticks > 0 || f.alternate() {
            line(f, "Longest spell at zero Tx credit", span_of_ticks(self.longest_zero_credit_ticks.into()))?;
        }
        self.rows(f, ERRORS)?;
        if status.reset_cause != ResetCause::Never && self.get(c::LINK_RESETS) > 0 {
            line(f, "Last link reset", status.reset_cause.meaning())?;
        }
        if status.failure_cause != FailureCause::Never && self.get(c::LINK_FAILURES) > 0 {
            line(f, "Last link failure", status.failure_cause.meaning())?;
        }
        for (label, count) in [
            ("Rx Buffers in use", status.buffers_used),
            ("Sink frames with wrong content", self.sink.sink_content_errors),
            ("Sink frames out of order", self.sink.sink_order_errors),
            ("Sink frames missing", self.sink.sink_missing_frames),
        ] {
            if count > 0 || f.alternate() {
                line(f, label, count)?;
            }
        }
        Ok(())
    }
}
