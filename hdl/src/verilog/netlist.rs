//! A whole design as one graph of expressions, with no modules and no wires.

use serde::{Deserialize, Serialize};

use super::{Pin, Role};

/// A node's place in [`Netlist::nodes`]. Its operands come before it.
pub type NodeId = usize;

/// An operation on two values of one width, but for a shift's amount.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "they are Verilog's")]
pub enum Operator {
    And,
    Or,
    Xor,
    Add,
    Subtract,
    Multiply,
    ShiftLeft,
    ShiftRight,
    Equal,
    Less,
}

/// What a node computes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// Bits above the 128th are zero.
    Constant(u128),
    /// The value of this one of [`Netlist::signals`].
    Signal(usize),
    /// Every bit inverted.
    Not,
    /// Whether an odd number of bits are set.
    Parity,
    /// Of its two operands.
    Binary(Operator),
    /// The bits from this one up.
    Slice(usize),
    /// Its operands side by side, the first lowest.
    Concat,
    /// The second operand if the first is set, and otherwise the third.
    Choice,
    /// The operands are a subject, a value for each of these labels, and a value for the rest.
    Case(Vec<u128>),
    /// The word at its operand. There is one for every address.
    Table(Vec<u128>),
    /// The word of a memory at an address.
    Read,
    /// The next state of a memory, from an address and a word.
    Write,
}

impl Op {
    /// What it gives if each operand has the value that `of` says. Bits past the 128th are lost, and a memory reads as zero.
    pub fn evaluate(
        &self,
        width: usize,
        operands: &[NodeId],
        width_of: impl Fn(NodeId) -> usize,
        of: impl Fn(NodeId) -> u128,
    ) -> u128 {
        let operand = |at: usize| of(operands[at]);
        let places = |amount: u128| u32::try_from(amount).unwrap_or(u32::MAX);
        let value = match self {
            Self::Constant(value) => *value,
            Self::Signal(_) | Self::Read | Self::Write => 0,
            Self::Not => !operand(0),
            Self::Parity => (operand(0).count_ones() & 1).into(),
            Self::Binary(operator) => {
                let (left, right) = (operand(0), operand(1));
                match operator {
                    Operator::And => left & right,
                    Operator::Or => left | right,
                    Operator::Xor => left ^ right,
                    Operator::Add => left.wrapping_add(right),
                    Operator::Subtract => left.wrapping_sub(right),
                    Operator::Multiply => left.wrapping_mul(right),
                    Operator::ShiftLeft => left.unbounded_shl(places(right)),
                    Operator::ShiftRight => left.unbounded_shr(places(right)),
                    Operator::Equal => (left == right).into(),
                    Operator::Less => (left < right).into(),
                }
            }
            Self::Slice(low) => operand(0).unbounded_shr(*low as u32),
            Self::Concat => {
                operands.iter().rev().fold(0, |high: u128, &part| high.unbounded_shl(width_of(part) as u32) | of(part))
            }
            Self::Choice | Self::Case(_) => operand(self.arm_for(operand(0))),
            Self::Table(words) => words[operand(0) as usize],
        };
        value & u128::MAX >> 128_usize.saturating_sub(width.max(1))
    }

    /// The operand that a choice or a case gives when its first has this value.
    pub fn arm_for(&self, subject: u128) -> usize {
        match self {
            Self::Case(labels) => 1 + labels.iter().position(|&label| label == subject).unwrap_or(labels.len()),
            _ => 2 - subject as usize,
        }
    }
}

/// One operation and its operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say all")]
pub struct Node {
    pub op: Op,
    pub width: usize,
    pub operands: Vec<NodeId>,
}

/// What a clock edge does to a register or a memory.
#[derive(Clone, Copy, Debug)]
pub struct Update {
    /// The signal on whose rising edge it happens, which is a pin.
    pub clock: usize,
    /// The new state.
    pub next: NodeId,
}

/// An input, a register or a memory. State starts at zero.
#[derive(Clone, Debug)]
pub struct Signal {
    /// Its path in the hierarchical Verilog, such as `u_timer.count`.
    pub name: String,
    /// In bits.
    pub width: usize,
    /// The words of a memory.
    pub depth: Option<usize>,
    /// An input has none.
    pub update: Option<Update>,
}

/// A register or a block that has a role.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the names say all")]
pub struct Part {
    pub path: String,
    pub role: Role,
}

/// A module that exists only as Verilog.
#[derive(Clone, Debug)]
pub struct Foreign {
    /// All between its name and `endmodule`.
    pub body: String,
    /// What drives each input. An output is a signal.
    pub pins: Vec<(Pin, NodeId)>,
}

/// Whatever of a design its outputs depend on.
#[derive(Clone, Debug, Default)]
pub struct Netlist {
    /// Every expression.
    pub nodes: Vec<Node>,
    /// The leaves of the expressions.
    pub signals: Vec<Signal>,
    /// The top module's ports, in order, with their values.
    pub pins: Vec<(Pin, NodeId)>,
    /// The registers and blocks that have a role.
    pub roles: Vec<Part>,
    /// The value of each pin that has [`Role::TickPeriod`].
    pub tick_periods: Vec<NodeId>,
    /// Guests.
    pub foreign: Vec<Foreign>,
}

impl Netlist {
    pub(super) fn add(&mut self, op: Op, width: usize, operands: &[NodeId]) -> NodeId {
        self.nodes.push(Node { op, width, operands: operands.into() });
        self.nodes.len() - 1
    }

    pub(super) fn constant(&mut self, value: u128, width: usize) -> NodeId {
        self.add(Op::Constant(value), width, &[])
    }

    pub(super) fn signal(&mut self, name: String, width: usize, depth: Option<usize>) -> NodeId {
        self.signals.push(Signal { name, width, depth, update: None });
        self.add(Op::Signal(self.signals.len() - 1), width, &[])
    }

    pub(super) fn not(&mut self, value: NodeId) -> NodeId {
        self.add(Op::Not, self.nodes[value].width, &[value])
    }

    pub(super) fn binary(&mut self, left: NodeId, operator: Operator, right: NodeId) -> NodeId {
        let width = if matches!(operator, Operator::Equal | Operator::Less) { 1 } else { self.nodes[left].width };
        self.add(Op::Binary(operator), width, &[left, right])
    }

    pub(super) fn slice(&mut self, value: NodeId, low: usize, width: usize) -> NodeId {
        if width == self.nodes[value].width { value } else { self.add(Op::Slice(low), width, &[value]) }
    }

    pub(super) fn concat(&mut self, parts: &[NodeId]) -> NodeId {
        let width = parts.iter().map(|&part| self.nodes[part].width).sum();
        if let [only] = *parts { only } else { self.add(Op::Concat, width, parts) }
    }

    pub(super) fn choice(&mut self, test: NodeId, then: NodeId, otherwise: NodeId) -> NodeId {
        self.add(Op::Choice, self.nodes[then].width, &[test, then, otherwise])
    }
}
