//! The manifest of what moves in an idle design, from which the simulator leaps over idle time.
//!
//! Blocks only say which registers count time. What depends on those is found in the netlist, so logic that is added
//! later cannot be leapt over.

mod formulas;
mod uses;

use serde::{Deserialize, Serialize};

use super::Role;
use super::netlist::{Netlist, NodeId, Op};
pub use formulas::Formulas;

/// Signals are named by their paths. All that is not named here must repeat, or there is no leap.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Idle {
    /// The registers that count time.
    pub times: Vec<Time>,
    /// The counter banks.
    pub banks: Vec<Bank>,
    /// The fibres in memory.
    pub fibres: Vec<Fibre>,
    /// In 32nds of a cycle.
    pub tick_periods: Vec<NodeId>,
    /// State and pins that need not repeat.
    pub uncompared: Vec<String>,
    /// Each [`NodeId`] here is one of these.
    pub formulas: Formulas,
}

/// A register that counts time, and all that its value can do.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Time {
    /// Its path.
    pub register: String,
    /// What it is compared with.
    pub marks: Vec<NodeId>,
    /// Those of [`Idle::times`] that it is compared with.
    pub rivals: Vec<usize>,
    /// Its high bits are read, so something may happen at each multiple of this.
    pub stride: Option<u64>,
    /// From here up, the comparisons do not see all of it.
    pub ceiling: Option<u64>,
    /// High whenever it is used in any other way.
    pub is_read: Option<NodeId>,
}

/// A [`Role::CounterBank`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each is named for its role")]
pub struct Bank {
    pub phase: String,
    pub totals: String,
    /// Each counter's slot, with its accumulator and that one's last sum.
    pub counters: Vec<(usize, [String; 2])>,
}

/// A [`Role::Fibre`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each is named for its role")]
pub struct Fibre {
    pub strands: Vec<String>,
    pub addresses: Vec<String>,
    pub end: String,
    /// With its value when the fibre is full.
    pub filled: (String, u64),
}

impl Idle {
    /// Nothing, if the design does not keep to what its roles say.
    pub fn of(netlist: &Netlist) -> Option<Self> {
        let mut netlist = netlist.clone();
        let (mut times, followers) = uses::times(&mut netlist);
        let parts = Parts { netlist: &netlist, within: "" };
        let unseen = [Role::Unseen, Role::SweepPhase, Role::Totals];
        let hidden: Vec<_> = unseen.iter().flat_map(|&role| parts.states(role)).collect();
        let mut blocks: Vec<_> = unseen.iter().flat_map(|&role| parts.paths(role)).map(holder).collect();
        blocks.sort_unstable();
        blocks.dedup();
        blocks.iter().all(|block| stays_inside(&netlist, block, &hidden)).then_some(())?;

        let blocks = |role| parts.paths(role).map(|within| Parts { within, ..parts });
        let (mut tick_periods, name) = (netlist.tick_periods.clone(), |at: usize| netlist.signals[at].name.clone());
        let roots = times.iter_mut().flat_map(|time| time.marks.iter_mut().chain(&mut time.is_read));
        Some(Self {
            formulas: Formulas::extract(&netlist, roots.chain(&mut tick_periods).collect())?,
            banks: blocks(Role::CounterBank).map(Parts::bank).collect::<Option<_>>()?,
            fibres: blocks(Role::Fibre).map(Parts::fibre).collect::<Option<_>>()?,
            uncompared: hidden.into_iter().chain(parts.memories(Role::Frames)).map(name).chain(followers).collect(),
            times,
            tick_periods,
        })
    }
}

/// The path of the block that holds the part at `path`.
fn holder(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |it| it.0)
}

/// Whether the `hidden` state in `block` reaches no pin, and nothing outside the block but other such state.
fn stays_inside(netlist: &Netlist, block: &str, hidden: &[usize]) -> bool {
    let is_inside = |signal: usize| is_under(&netlist.signals[signal].name, block);
    let mut depends = Vec::with_capacity(netlist.nodes.len());
    for node in &netlist.nodes {
        let is_it = matches!(node.op, Op::Signal(signal) if is_inside(signal) && hidden.contains(&signal));
        depends.push(is_it || node.operands.iter().any(|&operand| depends[operand]));
    }
    let outside = (0..netlist.signals.len()).filter(|&signal| !is_inside(signal) && !hidden.contains(&signal));
    let readers = outside.filter_map(|signal| Some(netlist.signals[signal].update?.next));
    !readers.chain(netlist.pins.iter().map(|pin| pin.1)).any(|node| depends[node])
}

fn is_under(name: &str, path: &str) -> bool {
    path.is_empty() || name.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// The parts of one block that have roles.
#[derive(Clone, Copy)]
struct Parts<'a> {
    netlist: &'a Netlist,
    within: &'a str,
}

impl<'a> Parts<'a> {
    fn paths(self, role: Role) -> impl Iterator<Item = &'a str> {
        let parts = self.netlist.roles.iter().filter(move |it| it.role == role && is_under(&it.path, self.within));
        parts.map(|it| it.path.as_str())
    }

    /// The signals in the parts that have `role`. The netlist has none that no output depends on.
    fn states(self, role: Role) -> impl Iterator<Item = usize> {
        let signals = &self.netlist.signals;
        self.paths(role).flat_map(move |path| (0..signals.len()).filter(move |&at| is_under(&signals[at].name, path)))
    }

    fn memories(self, role: Role) -> impl Iterator<Item = usize> {
        self.states(role).filter(move |&at| self.netlist.signals[at].depth.is_some())
    }

    fn names(self, signals: impl Iterator<Item = usize>) -> Vec<String> {
        signals.map(|at| self.netlist.signals[at].name.clone()).collect()
    }

    fn register(self, role: Role) -> Option<String> {
        self.names(self.states(role)).pop()
    }

    fn bank(self) -> Option<Bank> {
        let counter = |part: &super::netlist::Part| {
            let Role::Accumulates(slot) = part.role else { return None };
            is_under(&part.path, self.within).then_some(())?;
            Some((slot, [part.path.clone(), self.register(Role::Accumulated(slot))?]))
        };
        let counters = self.netlist.roles.iter().filter_map(counter).collect();
        Some(Bank {
            phase: self.register(Role::SweepPhase)?,
            totals: self.names(self.memories(Role::Totals)).pop()?,
            counters,
        })
    }

    fn fibre(self) -> Option<Fibre> {
        let filled = &self.netlist.signals[self.states(Role::StrandFilled).next()?];
        Some(Fibre {
            strands: self.names(self.memories(Role::Strand)),
            addresses: self.names(self.states(Role::StrandAddress)),
            end: self.register(Role::StrandEnd)?,
            filled: (filled.name.clone(), (1 << filled.width) - 1),
        })
    }
}
