//! What the monitor needs for a port that is not wholly ours.

use super::{AUDIT_INTERVAL, Monitor, PortStatus, Rule};

impl Monitor {
    /// Stops holding the port to `rule`.
    pub fn waive(&mut self, rule: Rule) {
        self.log.waived.push(rule);
    }

    /// Allows what `bbcredit check` allows: `latency` cycles more to act on each word, and to clamp a false BB_SCr.
    pub fn allow_guest(&mut self, latency: u32) {
        self.extra_latency = latency.max(1);
    }

    /// Allows for a whole port of another make, which need not guard its engine against false checkpoints.
    pub fn allow_guest_port(&mut self) {
        self.is_foreign = true;
    }

    pub(super) fn is_guests(&self) -> bool {
        self.extra_latency > 0
    }

    /// An R_RDY and its checkpoint may each take the latency, and both must fit between two audits.
    pub(super) fn audit_is_due(&self) -> bool {
        let every = (2 * u64::from(self.extra_latency) + 16).div_ceil(AUDIT_INTERVAL)
            * u64::from(self.settings.words_per_clock);
        (self.log.now / AUDIT_INTERVAL).is_multiple_of(every)
    }

    pub(crate) fn is_active(&self) -> bool {
        self.handshake.is_active()
    }

    /// What a right port's status pins would show, but for its link state and its waiting.
    pub(crate) fn implied_status(&self) -> PortStatus {
        let (outstanding, unanswered) = self.ledger.balance();
        PortStatus {
            link_up: self.link_up(),
            tx_credit_remaining: self.terms.tx_credits.saturating_sub(outstanding),
            rx_credit_remaining: self.terms.rx_credits.saturating_sub(unanswered),
            buffers_used: self.ledger.surely_held(),
            ..PortStatus::default()
        }
    }

    /// The transmit and receive credits, BB_SC_N, and the largest data field that the peer takes.
    pub(crate) fn terms(&self) -> [u32; 4] {
        [self.terms.tx_credits, self.terms.rx_credits, self.terms.bb_sc_n, self.terms.tx_data_field as u32]
    }
}
