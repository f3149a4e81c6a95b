//! The names in the module, and the Verilog of one operation.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write as _;

use bbcredit_hdl::verilog::netlist::{NodeId, Op, Operator};

use crate::graph::Graph;
use crate::logic::Logic;
use crate::profile::split;

pub(super) fn range(width: usize) -> String {
    format!("[{}:0]", width - 1)
}

pub(super) fn literal(value: u128, width: usize) -> String {
    format!("{width}'h{value:x}")
}

/// A pin keeps its name. Verilator would shorten a whole path beyond recognition, so other signals have a number.
pub(super) fn variable(logic: &Logic, signal: usize) -> String {
    match split(&logic.signals[signal].name) {
        ("", pin) if logic.is_input(signal) => pin.to_owned(),
        (_, leaf) => format!("s{signal}_{leaf}"),
    }
}

/// The tables that have been read so far, by their width and words.
#[derive(Default)]
pub(super) struct Tables(BTreeMap<(usize, Vec<u128>), usize>);

impl Tables {
    /// The text of a node that is not a signal or a write, given its operands'. That of a slice's must be a name.
    pub fn operation(&mut self, graph: &Graph, id: NodeId, operands: &[String]) -> String {
        let width = graph[id].width;
        match &graph[id].op {
            Op::Constant(value) => literal(*value, width),
            Op::Not => format!("(~{})", operands[0]),
            Op::Parity => format!("(^{})", operands[0]),
            Op::Binary(operator) => format!("({} {} {})", operands[0], symbol(*operator), operands[1]),
            Op::Slice(low) => format!("{}[{}:{low}]", operands[0], low + width - 1),
            Op::Concat => format!("{{{}}}", operands.iter().rev().cloned().collect::<Vec<_>>().join(", ")),
            Op::Choice => format!("({} ? {} : {})", operands[0], operands[1], operands[2]),
            Op::Case(labels) => {
                let subject_bits = graph[graph[id].operands[0]].width;
                let arm = |(label, arm)| format!("{} == {} ? {arm} : ", operands[0], literal(label, subject_bits));
                format!(
                    "({}{})",
                    labels.iter().copied().zip(&operands[1..]).map(arm).collect::<String>(),
                    operands[labels.len() + 1]
                )
            }
            Op::Table(words) => {
                let count = self.0.len();
                format!("table{}[{}]", self.0.entry((width, words.clone())).or_insert(count), operands[0])
            }
            Op::Read => format!("{}[{}]", operands[0], operands[1]),
            Op::Signal(_) | Op::Write => unreachable!("these are no expressions"),
        }
    }

    pub fn declarations(&self) -> String {
        let mut text = String::new();
        for ((width, words), number) in &self.0 {
            // One constant and a loop compile much faster than an assignment for each word.
            let packed: Vec<_> = words.iter().rev().map(|&word| literal(word, *width)).collect();
            let (all, last) = (range(width * words.len()), words.len() - 1);
            let _ = writeln!(text, "localparam {all} WORDS{number} = {{{}}};", packed.join(", "));
            let _ = writeln!(text, "reg {} table{number} [0:{last}];\ninteger at{number};", range(*width));
            let each = format!("for (at{number} = 0; at{number} <= {last}; at{number} = at{number} + 1)");
            let _ = writeln!(
                text,
                "initial {each} table{number}[at{number}] = WORDS{number}[{width} * at{number} +: {width}];"
            );
        }
        text
    }

    /// Declares a wire for each node that `roots` need, and returns the name or text of every node.
    /// `given` has the text of the signals, and of any node that is at hand.
    pub fn wires(
        &mut self,
        graph: &Graph,
        roots: &[NodeId],
        prefix: &str,
        given: &dyn Fn(NodeId) -> Option<String>,
        out: &mut String,
    ) -> Vec<String> {
        let mut known = HashMap::new();
        roots.iter().map(|&root| self.wire(graph, root, (prefix, given), &mut known, out)).collect()
    }

    fn wire(
        &mut self,
        graph: &Graph,
        id: NodeId,
        (prefix, given): (&str, &dyn Fn(NodeId) -> Option<String>),
        known: &mut HashMap<NodeId, String>,
        out: &mut String,
    ) -> String {
        if let Some(name) = known.get(&id).cloned().or_else(|| given(id)) {
            return name;
        }
        let operands: Vec<_> =
            graph[id].operands.iter().map(|&it| self.wire(graph, it, (prefix, given), known, out)).collect();
        let (name, text) = (format!("{prefix}{id}"), self.operation(graph, id, &operands));
        let _ = writeln!(out, "wire {} {name} = {text};", range(graph[id].width));
        known.insert(id, name.clone());
        name
    }
}

fn symbol(operator: Operator) -> &'static str {
    match operator {
        Operator::And => "&",
        Operator::Or => "|",
        Operator::Xor => "^",
        Operator::Add => "+",
        Operator::Subtract => "-",
        Operator::Multiply => "*",
        Operator::ShiftLeft => "<<",
        Operator::ShiftRight => ">>",
        Operator::Equal => "==",
        Operator::Less => "<",
    }
}
