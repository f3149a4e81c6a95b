//! A port's counters in a switch operator's wording.

use std::fmt;

use bbcredit_hdl::registers::counters as c;

use super::quantity::span_of_ticks;
use super::table::{Column, side_by_side};
use super::{Code, FailureCause, LoginFailure, LoginStatus, ResetCause, Snapshot};

/// Where the figures that are not counters stand among the counters' lines.
const SENDING: u8 = 6;
const RECEIVING: u8 = 7;
const TERMS: u8 = 8;
const TIME: u8 = 19;
const SPELL: u8 = 30;
const SINK: u8 = 70;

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

impl Snapshot {
    /// Its column in a table of ports.
    #[doc(hidden)]
    pub fn column(&self) -> Column {
        let state = match (&self.pause, self.status.link_up) {
            (Some(_), _) => "",
            (None, true) => " is up",
            (None, false) => " is down",
        };
        let mut column = Column::new(format!("Port {}{state}", self.port), self.counters());
        column.figure(TIME, "Seconds since counters were cleared", self.seconds_since_clear);
        if let Some(share) = self.utilization {
            column.figure(TIME, "Tx utilization", format!("{:.1}%", share * 100.0));
        }
        column.rare(SINK, if self.pause.is_some() { "Rx Bytes buffered" } else { "Rx Buffers in use" }, self.held());
        column.rare(SINK, "Sink frames with wrong content", self.sink.sink_content_errors);
        column.rare(SINK, "Sink frames out of order", self.sink.sink_order_errors);
        column.rare(SINK, "Sink frames missing", self.sink.sink_missing_frames);
        if let Some(own) = &self.pause {
            column.figure(SENDING, "Tx Pause frames", own.pause_frames_out);
            column.figure(SENDING, "Tx Pause frames that were XOFF", own.xoff_out);
            column.figure(RECEIVING, "Rx Pause frames", own.pause_frames_in);
            column.figure(RECEIVING, "Rx Pause frames that were XOFF", own.xoff_in);
            column.figure(RECEIVING, "Rx Most bytes buffered", own.peak_buffered_bytes);
            column.figure(TERMS, "Buffer size (bytes)", own.buffer_bytes);
            column.figure(TERMS, "Pause threshold (bytes)", own.pause_threshold);
            column.figure(TERMS, "Resume threshold (bytes)", own.resume_threshold);
            column.remarks.extend(own.paused.then(|| format!("The peer has paused {}.", self.port)));
            return column;
        }
        column.figure(SENDING, "Transmit B2B credit", self.status.tx_credits);
        if self.knows("tx_credit_remaining") {
            column.figure(SENDING, "Tx B2B credit remaining", self.tx_credit_remaining);
        }
        column.figure(RECEIVING, "Receive B2B credit", self.status.rx_credits);
        column.figure(RECEIVING, "Rx B2B credit remaining", self.rx_credit_remaining);
        column.figure(TERMS, "B2B state change number (BB_SC_N)", self.status.bb_sc_n);
        column.rare(SPELL, "Longest spell at zero Tx credit", span_of_ticks(self.longest_zero_credit_ticks.into()));
        let remarks = self.remarks();
        column.remarks.extend((!remarks.is_empty()).then(|| format!("At {}, {}.", self.port, remarks.join("; "))));
        column
    }

    /// What a number cannot say of the link and the login.
    fn remarks(&self) -> Vec<String> {
        let status = &self.status;
        let has_no_login_trouble = matches!(status.login_status, LoginStatus::Done | LoginStatus::Waiting)
            && status.login_failure == LoginFailure::Never;
        let why_down = match has_no_login_trouble {
            true => format!("{}: {}", status.link_state.name(), status.link_state.meaning()),
            false => status.login_meaning().into(),
        };
        let remarks = [
            (!status.link_up, format!("the link is down ({why_down})")),
            (status.login_reject != 0, format!("the last login reject had {}", reject_in_words(status.login_reject))),
            (status.login_failure == LoginFailure::FlowControl, "set the peer's port to R_RDY mode to log in".into()),
            (status.port_address != 0, format!("the address (FCID) is 0x{:06x}", status.port_address)),
            (status.bb_sc_refused, "BB_SC is off, since the peer rejected the login that offered it".into()),
            (
                status.reset_cause != ResetCause::Never && self.get(c::LINK_RESETS) > 0,
                format!("the last link reset: {}", status.reset_cause.meaning()),
            ),
            (
                status.failure_cause != FailureCause::Never && self.get(c::LINK_FAILURES) > 0,
                format!("the last link failure: {}", status.failure_cause.meaning()),
            ),
        ];
        remarks.into_iter().filter_map(|(applies, remark)| applies.then_some(remark)).collect()
    }
}

/// Rare counters are left out while they are zero, unless the format is `{:#}`.
impl fmt::Display for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&side_by_side(&[self.column()], (!f.alternate()).then_some(usize::MAX)))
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
        assert!(text.contains("Port a is down") && text.contains("the peer rejected our request"), "{text}");
        assert!(text.contains("reason 0x09 (unable to perform), explanation 0x29 (no resources)"), "{text}");
        port.status.login_failure = LoginFailure::FlowControl;
        assert!(port.to_string().contains("R_RDY mode"));
        port.status.port_address = 0xED_0100;
        assert!(port.to_string().contains("0xed0100"));
    }
}
