//! Looks at what should have settled: the port's status pins, and what it owes.

use super::ledger::WireLedger;
use super::{AUDIT_INTERVAL, Monitor, PortStatus, Rule};

/// The return delay, which may change while a word is on its way into the port.
#[derive(Default)]
pub(super) struct Returns {
    /// The setting at the last two audits.
    delays: [u32; 2],
    last_arrival: u64,
    /// By then the port has acted on every return so far.
    pub acts_by: u64,
}

impl Returns {
    pub fn arrived(&mut self, now: u64, delay: u32, latency: u64) -> u64 {
        self.last_arrival = now;
        let due = now + latency + u64::from(delay.max(self.delays[0]).max(self.delays[1]));
        // Behind one with a longer delay, returns leave three clock cycles apart, which are up to six words.
        self.acts_by = if due < self.acts_by { self.acts_by + 6 } else { due };
        self.acts_by
    }

    fn audit(&mut self, now: u64, delay: u32, latency: u64) {
        if delay > self.delays[0] && now <= self.last_arrival + AUDIT_INTERVAL + latency {
            self.arrived(self.last_arrival, delay, latency);
        }
        self.delays = [delay, self.delays[0]];
    }
}

/// What the last audit found.
#[derive(Clone, Copy)]
pub(super) struct Suspicion {
    rule: Rule,
    ledger: WireLedger,
    /// How many in a row have found it.
    audits: u32,
    reported: bool,
}

impl Monitor {
    /// Reports, once, what stays wrong from one audit to the next with nothing happening between.
    #[inline(never)]
    pub(super) fn audit(&mut self, status: &PortStatus) {
        self.count_unjudged(AUDIT_INTERVAL);
        self.returns.audit(self.log.now, self.settings.return_delay, self.settings.latency());
        if !self.audit_is_due() {
            return;
        }
        // A port that leaves the active state ends its frame first, so the wire does not show that yet.
        let leaving = self.framing.body.open && !status.link_up;
        if !self.handshake.counts() || leaving || self.log.now < self.returns.acts_by {
            self.suspicion = None;
            return;
        }
        if let Some(lanes) = self.lanes.as_ref().filter(|_| self.logged_in) {
            self.ledger = WireLedger::combined(&lanes.ledgers);
        }
        let found = if self.logged_in {
            self.ledger.unsettled(status, &self.terms, self.settings.read_ahead, self.framing.body.open)
        } else {
            status.link_up.then_some(Rule::Login)
        };
        self.suspicion = found.map(|rule| {
            let before = self.suspicion.filter(|it| (it.rule, it.ledger) == (rule, self.ledger));
            let mut now = before.unwrap_or(Suspicion { rule, ledger: self.ledger, audits: 0, reported: false });
            now.audits = now.audits.saturating_add(1);
            // A port's pins trail the wire as its link comes up, and lead it as the link goes down.
            // Two audits in a row can meet those two moments.
            if !now.reported && now.audits >= self.grace(rule) + if status.link_up { 2 } else { 3 } {
                self.ledger.report_unsettled(rule, status, &self.terms, &mut self.log);
                now.reported = true;
            }
            now
        });
    }
}
