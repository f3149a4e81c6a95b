//! What the monitor needs for a port that is not wholly ours.

use super::ledger::WireLedger;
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

    /// Allows the port to hold an owed R_RDY back for this many cycles of its clock.
    pub fn allow_holding(&mut self, cycles: u32) {
        self.longest_hold = cycles;
    }

    /// The audits in a row, beyond the usual, that may find `rule` broken.
    pub(super) fn grace(&self, rule: Rule) -> u32 {
        if rule == Rule::RrdyWithheld { self.longest_hold.div_ceil(self.audit_cycles() as u32) } else { 0 }
    }

    /// Whether it has watched the port up to `cycle`.
    pub(crate) fn has_reached(&self, cycle: u64) -> bool {
        self.log.cycle() >= cycle
    }

    /// Holds the frames that a lane could really send, as a run ended, to what the wire implies.
    pub(crate) fn judge_credit_held(&mut self, lane: usize, held: u32) {
        let (ledger, status) =
            (*self.ledger_of(lane), PortStatus { tx_credit_remaining: held, ..PortStatus::default() });
        if self.handshake.counts() && ledger.unsettled(&status, &self.terms, 0, true) == Some(Rule::CreditCount) {
            let due = self.terms.tx_credits.saturating_sub(ledger.balance().0);
            let detail = format_args!("at the end the port could send {held} frames, and the wire implies {due}");
            self.log.report(Rule::CreditCount, detail);
        }
    }

    pub(super) fn is_guests(&self) -> bool {
        self.extra_latency > 0
    }

    /// In cycles of the port's clock. An R_RDY and its checkpoint may each take the latency, and both must fit.
    fn audit_cycles(&self) -> u64 {
        (2 * u64::from(self.extra_latency) + 16).next_multiple_of(AUDIT_INTERVAL)
    }

    pub(super) fn audit_is_due(&self) -> bool {
        self.log.now.is_multiple_of(self.audit_cycles() * u64::from(self.settings.words_per_clock))
    }

    pub(crate) fn is_active(&self) -> bool {
        self.handshake.is_active()
    }

    /// What a right port's status pins would show, but for its link state and its waiting.
    pub(crate) fn implied_status(&self) -> PortStatus {
        let lanes = self.lanes.as_ref().filter(|_| self.logged_in);
        let ledgers = lanes.map_or(std::slice::from_ref(&self.ledger), |lanes| &lanes.ledgers);
        let poorest =
            |(outstanding, unanswered): (u32, u32), lane: (u32, u32)| (outstanding.max(lane.0), unanswered.max(lane.1));
        let (outstanding, unanswered) = ledgers.iter().map(WireLedger::balance).fold((0, 0), poorest);
        PortStatus {
            link_up: self.link_up(),
            tx_credit_remaining: self.terms.tx_credits.saturating_sub(outstanding),
            rx_credit_remaining: self.terms.rx_credits.saturating_sub(unanswered),
            buffers_used: ledgers.iter().map(WireLedger::surely_held).sum(),
            ..PortStatus::default()
        }
    }

    /// The transmit and receive credits, BB_SC_N, and the largest data field that the peer takes.
    pub(crate) fn terms(&self) -> [u32; 4] {
        [self.terms.tx_credits, self.terms.rx_credits, self.terms.bb_sc_n, self.terms.tx_data_field as u32]
    }
}
