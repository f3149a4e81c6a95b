//! Makes a port's figures those of the user's design, and leaves out the ones that cannot be known.
//!
//! Where an engine has no output for a figure, the port shows what the wire implies. That stands only if the engine
//! is seen to have acted on it.

use bbcredit_hdl::guest::{Guest, GuestEngine};
use bbcredit_hdl::registers::counters as c;
use bbcredit_hdl::registers::node::{BB_SC_N, RX_CREDITS};
use bbcredit_sim::{Network, PortStatus, Rule, WIRE_COUNTERS};

use super::{Design, Guests};
use crate::driver::Snapshot;
use crate::scenario::plan::Plan;
use crate::scenario::record::Record;

/// What a whole port keeps to itself, beside the counters that its wire does not show.
const PRIVATE: [&str; 7] = [
    "longest_zero_credit_ticks",
    "login_failure",
    "login_reject",
    "bb_sc_refused",
    "port_address",
    "reset_cause",
    "failure_cause",
];
const CREDIT: &str = "tx_credit_remaining";

/// A port once all was over.
pub(super) struct Ending {
    status: PortStatus,
    /// The frames that it could still send.
    held: Option<u32>,
    /// The rules that it broke, or need not keep.
    unkept: Vec<Rule>,
}

impl Ending {
    fn kept(&self, rules: &[Rule]) -> bool {
        !rules.iter().any(|rule| self.unkept.contains(rule))
    }
}

/// The keys that cannot be known of an engine. There is no `ending` while the run goes on.
fn unknown_of_engine(engine: GuestEngine, it: &Snapshot, ending: Option<&Ending>) -> Vec<&'static str> {
    let follows = |rules: &[Rule]| ending.is_none_or(|ending| ending.kept(rules));
    let sends_by_wire = follows(&[Rule::CreditCount, Rule::NoCredit]);
    let answers_by_wire = follows(&[Rule::UnearnedRrdy]);
    // A reset wipes out the evidence of what was recovered before it.
    let is_unbroken =
        [c::LINK_RESETS, c::LINK_FAILURES, c::OLS_OUT, c::OLS_IN].iter().all(|&counter| it.get(counter) == 0);
    let ending = ending.filter(|ending| is_unbroken && ending.status.link_up);
    let has_restored = ending.is_some_and(|ending| ending.held == Some(ending.status.tx_credit_remaining));
    let owes = |status: PortStatus| status.rx_credit_remaining + status.buffers_used < it.status.rx_credits;
    let has_resent = ending.is_some_and(|ending| !owes(ending.status));

    let is_known = |counter, follows, is_confirmed| {
        it.status.bb_sc_n == 0 && it.get(counter) == 0 || follows && (is_confirmed || it.get(counter) == 0)
    };
    let mut unknown = Vec::new();
    if engine.transmits && !engine.shows.tx_reached_zero && !sends_by_wire {
        unknown.push(c::TX_TRANSITIONS_TO_ZERO.name);
    }
    if engine.transmits
        && !engine.shows.bb_scr_credits_restored
        && !is_known(c::BB_SCR_ACTIONS, sends_by_wire, has_restored)
    {
        unknown.extend([c::BB_SCR_ACTIONS.name, c::BB_SCR_CREDITS_RESTORED.name]);
    }
    if engine.receives
        && !engine.shows.bb_scs_credits_resent
        && !is_known(c::BB_SCS_ACTIONS, answers_by_wire, has_resent)
    {
        unknown.extend([c::BB_SCS_ACTIONS.name, c::BB_SCS_CREDITS_RESENT.name]);
    }
    unknown
}

impl Design {
    fn amend(&self, snapshot: &mut Snapshot, ending: Option<&Ending>) {
        let (mut unknown, shows_credit) = match self.guest {
            Guest::Engine(engine) => (unknown_of_engine(engine, snapshot, ending), engine.shows.tx_credit_remaining),
            Guest::Buffer { .. } => return,
            Guest::Port { .. } => {
                let hidden = c::ALL.iter().filter(|counter| !WIRE_COUNTERS.contains(counter));
                (hidden.map(|counter| counter.name).chain(PRIVATE).collect(), false)
            }
        };
        // A fabric's counters are frozen while its traffic still runs, so the count may be of a later time.
        let counted =
            ending.filter(|it| it.status.tx_credit_remaining == snapshot.tx_credit_remaining).and_then(|it| it.held);
        if let Some(held) = counted {
            snapshot.tx_credit_remaining = held;
        } else if self.sides().0 && !shows_credit && snapshot.tx_credit_remaining > 0 {
            unknown.push(CREDIT);
        }
        snapshot.forget(&unknown);
    }
}

impl Guests {
    /// Counts the credit that each of the design's ports holds. Those ports are of no use afterwards.
    pub fn count_credit(&mut self, plan: &Plan, network: &mut Network) {
        self.listen(plan, network);
        let Some(design) = &self.design else { return };
        for &port in &self.ports {
            let (station, is_gated) = (&mut network.ports_mut()[port], plan.ports[port].spec.end_to_end);
            let status = station.status();
            let held = design.sides().0.then(|| station.count_credit(plan.cable(port).lanes, is_gated)).flatten();
            if station.node().failure().is_none() {
                station.node().take_printed();
            }
            let broken = station.monitor().violations().iter().map(|violation| violation.rule);
            self.endings.insert(port, Ending { status, held, unkept: broken.chain(self.waived.clone()).collect() });
        }
    }

    /// Makes a snapshot of `port` the design's own.
    pub fn amend(&self, port: usize, snapshot: &mut Snapshot) {
        self.at(port).inspect(|design| design.amend(snapshot, self.endings.get(&port)));
    }

    /// Does that for the end of the run, and says in `record` what the design has changed.
    pub fn conclude(&self, plan: &Plan, record: &mut Record) {
        record.notes.extend(self.notes.iter().chain(&self.printed).cloned());
        let Some(design) = &self.design else { return };
        for &port in &self.ports {
            self.amend(port, &mut record.ports[port].snapshot);
            if self.endings.get(&port).is_some_and(|ending| !ending.unkept.is_empty()) {
                record.with_own_policy.push(port);
            }
            if matches!(design.guest, Guest::Port { .. }) && record.never_up.is_none() {
                design.adopt_its_terms(plan, port, record);
            }
        }
        for &port in self.lowered.iter().filter(|_| design.rtl.source().imposed) {
            record.excuses.push((format!("{}.bb_sc_n", plan.name(port)), design.lowering()));
        }
    }
}

impl Design {
    /// A whole port offers what it likes at login, whatever the plan says.
    fn adopt_its_terms(&self, plan: &Plan, port: usize, record: &mut Record) {
        let (status, stated) = (&record.ports[port].snapshot.status, &plan.ports[port].settings);
        let (credits, bb_sc_n) = (status.rx_credits, status.bb_sc_n);
        if !status.link_up {
            return;
        }
        record.settings[port].iter_mut().for_each(|(_, it)| (it.credits, it.bb_sc_n) = (Some(credits), Some(bb_sc_n)));
        let usual_bb_sc_n = if plan.cable(port).lanes > 1 { 0 } else { BB_SC_N.default };
        let terms = [
            ("credits", credits, stated.credits, RX_CREDITS.default),
            ("bb_sc_n", bb_sc_n, stated.bb_sc_n, usual_bb_sc_n),
        ];
        for (key, own, stated, usual) in terms.into_iter().filter(|_| self.rtl.source().imposed) {
            let (name, wanted) = (self.name(), stated.unwrap_or(usual));
            let reason = format!("{key} is {own} with {name}, and {wanted} in the scenario");
            if own != wanted && stated.is_some() {
                record.unsupported.get_or_insert(reason);
            } else if own != wanted {
                record.excuses.push((String::new(), reason));
            }
        }
    }
}
