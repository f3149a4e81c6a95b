//! What happens at a clock's edge: see who is awake, run them, and refresh the copies and the outputs.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use bbcredit_hdl::verilog::netlist::NodeId;

use super::body::{Body, Task};
use super::expression::variable;
use super::{Drive, Module};
use crate::plan::Wakes;
use crate::profile::Part;

/// What must be refreshed if one of some clusters has run.
#[derive(Default)]
struct Refresh {
    copies: Vec<usize>,
    latches: Vec<(String, NodeId)>,
}

type Refreshes = BTreeMap<BTreeSet<usize>, Refresh>;

impl Module<'_> {
    /// Each input that wakes clusters of `clock`, the variable with its value at the last edge, and whom it wakes.
    pub(super) fn watched(&self, clock: usize) -> impl Iterator<Item = (usize, String, Wakes)> {
        let plan = self.plan;
        (0..plan.wakes.len()).filter(|&signal| plan.logic.is_input(signal)).filter_map(move |signal| {
            let mut wakes = plan.wakes[signal].clone();
            wakes.retain(|&(word, _), _| plan.words[word] == clock);
            (!wakes.is_empty()).then(|| (signal, format!("last{clock}_{}", variable(&plan.logic, signal)), wakes))
        })
    }

    pub(super) fn edge(&self, task: &mut Task) {
        let (plan, clock) = (self.plan, task.clock);
        let words: Vec<_> = (0..plan.words.len()).filter(|&word| plan.words[word] == clock).collect();
        for word in &words {
            ["now", "armed", "next_wake", "next_soft"]
                .iter()
                .for_each(|kind| drop(task.local(format!("{kind}{word}"), 64)));
            task.line(format_args!("next_wake{word} = skip_wake{word};\nnext_soft{word} = skip_soft{word};"));
        }
        for (signal, last, wakes) in self.watched(clock) {
            let name = variable(&plan.logic, signal);
            task.line(format_args!("if ({name} != {last}) begin\n{last} = {name};"));
            task.wake(&wakes);
            task.line("end");
        }
        for word in &words {
            task.line(format_args!("now{word} = next_wake{word} | (next_soft{word} & skip_armed{word});"));
            task.line(format_args!(
                "armed{word} = skip_armed{word} & ~now{word};\nnext_wake{word} = 64'h0;\nnext_soft{word} = 64'h0;"
            ));
        }
        let parts = &plan.domains[&clock];
        parts.iter().for_each(|part| self.run(task, part));
        self.refresh(task, parts, self.refreshes(clock));
        for word in &words {
            task.line(format_args!("skip_wake{word} = next_wake{word};\nskip_soft{word} = next_soft{word};\nskip_armed{word} = armed{word};"));
        }
        if self.drive == Drive::Calls {
            self.settle(task);
        }
    }

    /// What `fill` writes, under a test that one of `clusters` is awake.
    fn if_awake(&self, task: &mut Task, clusters: impl IntoIterator<Item = usize>, fill: impl FnOnce(&mut Task)) {
        let Some(mask) = self.plan.mask(clusters) else { return fill(task) };
        let bits: Vec<_> = mask.iter().map(|(word, bits)| format!("(now{word} & 64'h{bits:x})")).collect();
        task.line(format_args!("if (({}) != 64'h0) begin", bits.join(" | ")));
        fill(task);
        task.line("end");
    }

    fn run(&self, task: &mut Task, part: &Part<usize>) {
        self.if_awake(task, part.leaves().into_iter().copied(), |task| match part {
            Part::One(number) => {
                let plan = task.plan;
                task.line(format_args!("// Cluster {number}, awake in {} of cycles", plan.clusters[*number].awake));
                Body::update(task, &plan.clusters[*number]);
            }
            Part::Group(parts) => parts.iter().for_each(|part| self.run(task, part)),
        });
    }

    fn refreshes(&self, clock: usize) -> Refreshes {
        let (plan, mut all) = (self.plan, Refreshes::new());
        let own = |number: usize| plan.clusters[number].states.iter().map(move |state| (state.signal, number));
        let writers: BTreeMap<_, _> = plan.order(clock).into_iter().flat_map(own).collect();
        for (&signal, &writer) in writers.iter().filter(|it| self.copied[*it.0]) {
            all.entry([writer].into()).or_default().copies.push(signal);
        }
        for latch in &self.latches {
            let clusters = plan.logic.graph.support(latch.value).ones().filter_map(|signal| writers.get(&signal));
            all.entry(clusters.copied().collect()).or_default().latches.push((latch.name.clone(), latch.value));
        }
        all.remove(&BTreeSet::new());
        all
    }

    /// Each goes under the tests of the groups that hold all its clusters.
    fn refresh(&self, task: &mut Task, parts: &[Part<usize>], mut left: Refreshes) {
        for part in parts {
            let (Part::Group(parts), members) = (part, BTreeSet::from_iter(part.leaves().into_iter().copied())) else {
                continue;
            };
            let inner: Refreshes = left.extract_if(.., |clusters, _| clusters.is_subset(&members)).collect();
            match inner.len() {
                0 | 1 => self.refresh(task, &[], inner),
                _ => self.if_awake(task, BTreeSet::from_iter(inner.keys().flatten().copied()), |task| {
                    self.refresh(task, parts, inner)
                }),
            }
        }
        for (clusters, refresh) in left {
            self.if_awake(task, clusters, |task| self.renew(task, &refresh));
        }
    }

    fn renew(&self, task: &mut Task, Refresh { copies, latches }: &Refresh) {
        for name in copies.iter().map(|&signal| variable(&self.plan.logic, signal)) {
            task.line(format_args!("old_{name} = {name};"));
        }
        // Whoever samples these at the same edge must see their old values.
        let operator = if self.drive == Drive::Calls { "=" } else { "<=" };
        Body::assign(task, latches, operator, HashMap::new());
    }

    pub(super) fn settle(&self, task: &mut Task) {
        Body::assign(task, &self.following, "=", self.at_hand.clone());
    }

    pub(super) fn rouse(&self, task: &mut Task) {
        let latches = self.latches.iter().map(|latch| (latch.name.clone(), latch.value)).collect();
        self.renew(task, &Refresh { copies: self.copied.ones().collect(), latches });
        (0..self.plan.words.len()).for_each(|word| task.line(format_args!("skip_wake{word} = ~64'h0;")));
        self.settle(task);
    }
}
