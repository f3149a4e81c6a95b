//! A port's counters in a switch operator's wording.

use std::fmt;
use std::ops::Range;

use bbcredit_hdl::registers::counters as c;

use super::quantity::span_of_ticks;
use super::{Code, FailureCause, LoginFailure, LoginStatus, PauseReport, ResetCause, Snapshot};

const LABEL_WIDTH: usize = 46;

/// The numbers of the counters' lines in each part of the report.
const TOTALS: Range<u8> = 0..20;
const CONGESTION: Range<u8> = 20..40;
const ERRORS: Range<u8> = 40..u8::MAX;

fn line(f: &mut fmt::Formatter, label: &str, value: impl fmt::Display) -> fmt::Result {
    writeln!(f, "    {:<LABEL_WIDTH$} {value}", format!("{label}:"))
}

/// Only the codes that LS_RJT and SW_RJT share, or that only one of them has, are named.
fn reject_in_words(reject: u32) -> String {
    const REASONS: &[(u32, &str)] = &[
        (0x01, "invalid command"),
        (0x02, "invalid revision"),
        (0x03, "logical error"),
        (0x04, "invalid size"),
        (0x05, "busy"),
        (0x07, "protocol error"),
        (0x09, "unable to perform"),
        (0x0B, "not supported"),
        (0x0E, "in progress"),
    ];
    const EXPLANATIONS: &[(u32, &str)] = &[
        (0x04, "unknown flow control mode"),
        (0x07, "receive size"),
        (0x0B, "credit"),
        (0x0D, "port name"),
        (0x0E, "node or switch name"),
        (0x0F, "common parameters or time-outs"),
        (0x19, "already in progress"),
        (0x1E, "login required"),
        (0x1F, "bad address"),
        (0x29, "no resources"),
        (0x2C, "request not supported"),
    ];
    let named = |code: u32, names: &[(u32, &str)]| match names.iter().find(|row| row.0 == code) {
        Some((_, name)) => format!("0x{code:02x} ({name})"),
        None => format!("0x{code:02x}"),
    };
    format!("reason {}, explanation {}", named(reject >> 8, REASONS), named(reject & 0xFF, EXPLANATIONS))
}

/// The lines of those counters whose numbers are in `part`.
fn rows(f: &mut fmt::Formatter, counters: impl Iterator<Item = (c::Counter, u64)>, part: Range<u8>) -> fmt::Result {
    let mut rows: Vec<_> = counters.filter_map(|(counter, value)| Some((counter.line?, value))).collect();
    rows.retain(|(it, value)| part.contains(&it.number) && (it.always || *value > 0 || f.alternate()));
    rows.sort_by_key(|(it, _)| it.number);
    rows.into_iter().try_for_each(|(it, value)| line(f, it.label, value))
}

/// Some counters on their own, as a snapshot shows them.
pub(crate) fn counter_lines(counters: &[(c::Counter, u64)]) -> impl fmt::Display {
    fmt::from_fn(|f| rows(f, counters.iter().copied(), TOTALS.start..ERRORS.end))
}

impl Snapshot {
    fn rows(&self, f: &mut fmt::Formatter, numbers: Range<u8>) -> fmt::Result {
        rows(f, self.counters(), numbers)
    }

    fn totals(&self, f: &mut fmt::Formatter) -> fmt::Result {
        line(f, "Seconds since counters were cleared", self.seconds_since_clear)?;
        self.rows(f, TOTALS)?;
        self.utilization.map_or(Ok(()), |share| line(f, "Tx utilization", format_args!("{:.1}%", share * 100.0)))
    }

    fn sink(&self, f: &mut fmt::Formatter, held: &str) -> fmt::Result {
        let all = f.alternate();
        let rows = [
            (held, self.held()),
            ("Sink frames with wrong content", self.sink.sink_content_errors),
            ("Sink frames out of order", self.sink.sink_order_errors),
            ("Sink frames missing", self.sink.sink_missing_frames),
        ];
        rows.into_iter().filter(|row| row.1 > 0 || all).try_for_each(|(label, count)| line(f, label, count))
    }

    fn under_pause(&self, f: &mut fmt::Formatter, own: &PauseReport) -> fmt::Result {
        writeln!(f, "Port {} is an FCoE port{}", self.port, if own.paused { ", and paused" } else { "" })?;
        line(f, "Buffer size, bytes", own.buffer_bytes)?;
        line(f, "Pause threshold, bytes", own.pause_threshold)?;
        line(f, "Resume threshold, bytes", own.resume_threshold)?;
        self.totals(f)?;
        line(f, "Rx Most bytes buffered", own.peak_buffered_bytes)?;
        line(f, "Rx Pause frames", format_args!("{} ({} XOFF)", own.pause_frames_in, own.xoff_in))?;
        line(f, "Tx Pause frames", format_args!("{} ({} XOFF)", own.pause_frames_out, own.xoff_out))?;
        self.rows(f, CONGESTION.start..ERRORS.end)?;
        self.sink(f, "Rx Bytes buffered")
    }
}

/// Rare counters are left out while they are zero, unless the format is `{:#}`.
impl fmt::Display for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(own) = &self.pause {
            return self.under_pause(f, own);
        }
        let status = &self.status;
        match (status.link_up, status.login_status) {
            (true, _) => writeln!(f, "Port {} is up", self.port)?,
            (false, LoginStatus::Done | LoginStatus::Waiting) if status.login_failure == LoginFailure::Never => {
                writeln!(
                    f,
                    "Port {} is down ({}: {})",
                    self.port,
                    status.link_state.name(),
                    status.link_state.meaning()
                )?;
            }
            (false, _) => writeln!(f, "Port {} is down ({})", self.port, status.login_meaning())?,
        }
        if status.login_reject != 0 {
            line(f, "Last login reject", reject_in_words(status.login_reject))?;
        }
        if status.login_failure == LoginFailure::FlowControl {
            line(f, "To log in", "set the peer's port to R_RDY mode")?;
        }
        if status.port_address != 0 {
            line(f, "Port address (FCID)", format_args!("0x{:06x}", status.port_address))?;
        }
        line(f, "Transmit B2B credit", status.tx_credits)?;
        line(f, "Receive B2B credit", status.rx_credits)?;
        line(f, "B2B state change number (BB_SC_N)", status.bb_sc_n)?;
        if status.bb_sc_refused {
            line(f, "BB_SC", "off, since the peer rejected the login that offered it")?;
        }
        self.totals(f)?;
        line(f, "Rx B2B credit remaining", self.rx_credit_remaining)?;
        if self.knows("tx_credit_remaining") {
            line(f, "Tx B2B credit remaining", self.tx_credit_remaining)?;
        }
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
        self.sink(f, "Rx Buffers in use")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::driver::PortId;

    #[test]
    fn a_failed_login_is_shown_with_its_cause_and_an_address_in_hex() {
        let mut port = Snapshot::blank(PortId::A);
        (port.status.login_failure, port.status.login_reject) = (LoginFailure::Rejected, 0x0929);
        let text = port.to_string();
        assert!(text.starts_with("Port a is down (the peer rejected our request)"), "{text}");
        assert!(text.contains("reason 0x09 (unable to perform), explanation 0x29 (no resources)"), "{text}");
        port.status.login_failure = LoginFailure::FlowControl;
        assert!(port.to_string().contains("R_RDY mode"));
        port.status.port_address = 0xED_0100;
        assert!(port.to_string().contains("0xed0100"));
    }
}
