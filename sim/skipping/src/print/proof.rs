//! Assertions, which hold by induction, that a sleeping cluster's next state is its present one.

use std::fmt::Write as _;

use bbcredit_hdl::verilog::netlist::{NodeId, Op};

use super::expression::{range, variable};
use super::{Drive, Module};
use crate::graph::Graph;
use crate::logic::State;

impl Module<'_> {
    pub(super) fn assertions(&mut self) -> String {
        let (plan, logic, mut text) = (self.plan, &self.plan.logic, String::new());
        if self.drive != Drive::Proof {
            return text;
        }
        // A solver does far better with many small assertions than with one.
        for (number, cluster) in plan.clusters.iter().enumerate() {
            let copied = cluster.states.iter().filter(|state| self.copied[state.signal]);
            let fresh: String =
                copied.map(|state| format!(" && old_{0} == {0}", variable(logic, state.signal))).collect();
            text.extend(
                (!fresh.is_empty()).then(|| format!("always @* cluster{number}_is_copied: assert (1'b1{fresh});\n")),
            );
        }
        let present =
            |id: NodeId| if let Op::Signal(signal) = logic.graph[id].op { Some(variable(logic, signal)) } else { None };
        let roots: Vec<_> = self.latches.iter().map(|latch| latch.value).collect();
        let values = self.tables.wires(&logic.graph, &roots, "shown", &present, &mut text);
        let fresh: Vec<_> =
            self.latches.iter().zip(values).map(|(latch, value)| format!("{} == {value}", latch.name)).collect();
        for (at, some) in fresh.chunks(4).enumerate() {
            let _ = writeln!(text, "always @* outputs{at}_are_fresh: assert ({});", some.join(" && "));
        }

        // The induction needs more than the claim: it must hold whatever the signals are that did not wake the cluster.
        let lazy = plan.clusters.iter().fold(logic.graph.support_of([]), |all, it| &(&all | &it.soft) | &it.polled);
        text.extend(
            lazy.ones()
                .map(|signal| format!("(* anyconst *) reg {} any{signal};\n", range(logic.signals[signal].width))),
        );
        for (number, cluster) in plan.clusters.iter().enumerate() {
            let Some((word, bit)) = cluster.bit else { continue };
            let is_set = |kind: &str| format!("((skip_{kind}{word} & 64'h{bit:x}) != 64'h0)");
            let last: Vec<_> = self.watched(cluster.clock).collect();
            // An input that differs from its last value wakes the cluster as the edge begins.
            let settled =
                |signal| last.iter().find(|it| it.0 == signal).map_or(variable(logic, signal), |it| it.1.clone());
            for signal in cluster.reads.ones().filter(|&signal| !logic.is_memory(signal)) {
                let seen = match (cluster.polled[signal], cluster.soft[signal]) {
                    (true, _) => format!("any{signal}"),
                    (_, true) => format!("{} ? {} : any{signal}", is_set("armed"), settled(signal)),
                    _ => settled(signal),
                };
                let _ = writeln!(text, "wire {} c{number}_seen{signal} = {seen};", range(logic.signals[signal].width));
            }
            let seen = |id: NodeId| match logic.graph[id].op {
                Op::Signal(signal) if logic.is_memory(signal) => Some(variable(logic, signal)),
                Op::Signal(signal) => Some(format!("c{number}_seen{signal}")),
                _ => None,
            };
            let mut operands = Vec::new();
            cluster.states.iter().for_each(|state| leaves(&logic.graph, state.next, &mut operands));
            let names = self.tables.wires(&logic.graph, &operands, &format!("c{number}_"), &seen, &mut text);
            let name = |id: NodeId| names[operands.iter().position(|&it| it == id).unwrap_or_default()].clone();
            let stays: String =
                cluster.states.iter().map(|state| format!(" && {}", self.stays(state, state.next, &name))).collect();
            let wakes = format!("{} || ({} && {})", is_set("wake"), is_set("soft"), is_set("armed"));
            let _ = writeln!(text, "always @* cluster{number}_may_sleep: assert ({wakes} || (1'b1{stays}));");
        }
        text
    }

    /// That `next` leaves `state` as it is.
    fn stays(&mut self, state: &State, next: NodeId, name: &dyn Fn(NodeId) -> String) -> String {
        let (graph, own) = (&self.plan.logic.graph, variable(&self.plan.logic, state.signal));
        let operands = &graph[next].operands;
        match graph[next].op {
            _ if graph.is_hold(next) => "1'b1".into(),
            Op::Write => format!("({own}[{}] == {})", name(operands[0]), name(operands[1])),
            Op::Choice | Op::Case(_) => {
                let arms: Vec<_> = graph.arms(next).iter().map(|&arm| self.stays(state, arm, name)).collect();
                self.tables.operation(graph, next, &[vec![name(operands[0])], arms].concat())
            }
            _ => format!("({own} == {})", name(next)),
        }
    }
}

/// The tests and the values of a next state.
fn leaves(graph: &Graph, next: NodeId, found: &mut Vec<NodeId>) {
    match graph[next].op {
        _ if graph.is_hold(next) => {}
        Op::Write => found.extend(&graph[next].operands),
        Op::Choice | Op::Case(_) => {
            found.push(graph[next].operands[0]);
            graph.arms(next).iter().for_each(|&arm| leaves(graph, arm, found));
        }
        _ => found.push(next),
    }
}
