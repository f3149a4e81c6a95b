//! A kernel's statements as expressions that keep their `if` and `case` structure.

use crate::prelude::ast::{VerilogOp, VerilogOpUnary};

use super::{Flattener, Outcome};
use crate::verilog::netlist::{NodeId, Op, Operator};
use crate::verilog::nets::NetId;
use crate::verilog::statement::Statement;
use crate::verilog::term::Term;

/// The width of a shift's constant amount.
const PLACES_BITS: usize = 32;

impl Flattener<'_> {
    /// What `target` is after `block`, if it was `before`. Nothing, if some path leaves it with no value.
    pub(super) fn assigned(
        &mut self,
        at: usize,
        block: &[Statement],
        target: NetId,
        before: Option<NodeId>,
    ) -> Outcome<Option<NodeId>> {
        let is_plain = |it: &Statement| matches!(it, Statement::Assign { target: net, .. } if *net == target);
        let mut value = before;
        for statement in &block[block.iter().rposition(is_plain).unwrap_or(0)..] {
            value = match statement {
                Statement::Assign { value, .. } if is_plain(statement) => Some(self.term(at, value)?),
                Statement::Assign { .. } => value,
                Statement::If { test, then, otherwise } => {
                    match [self.assigned(at, then, target, value)?, self.assigned(at, otherwise, target, value)?] {
                        [then, otherwise] if then == otherwise => then,
                        [Some(then), Some(otherwise)] => {
                            let test = self.term(at, test)?;
                            Some(self.netlist.choice(test, then, otherwise))
                        }
                        _ => None,
                    }
                }
                Statement::Case { subject, arms } => {
                    let values = arms.iter().map(|(_, body)| self.assigned(at, body, target, value));
                    match values.collect::<Outcome<Option<Vec<_>>>>()? {
                        Some(values) if values.iter().all(|&it| it == values[0]) => Some(values[0]),
                        Some(values) => Some(self.case(at, subject, arms, &values)?),
                        None => None,
                    }
                }
            };
        }
        Ok(value)
    }

    fn case(
        &mut self,
        at: usize,
        subject: &Term,
        arms: &[(Option<Term>, Vec<Statement>)],
        values: &[NodeId],
    ) -> Outcome<NodeId> {
        let mut labels = Vec::new();
        for label in arms.iter().filter_map(|(label, _)| label.as_ref()) {
            let node = self.term(at, label)?;
            let Op::Constant(label) = self.netlist.nodes[node].op else {
                return Err(self.problem(at, "a pattern is not a constant".to_owned()));
            };
            labels.push(label);
        }
        let operands = [&[self.term(at, subject)?], values].concat();
        Ok(self.netlist.add(Op::Case(labels), self.netlist.nodes[values[0]].width, &operands))
    }

    fn term(&mut self, at: usize, term: &Term) -> Outcome<NodeId> {
        Ok(match term {
            Term::Literal { value, width } => self.netlist.constant(*value, *width),
            Term::Places(places) => self.netlist.constant(*places, PLACES_BITS),
            Term::Bits { net, low, width } => {
                let whole = self.value(at, *net)?;
                self.netlist.slice(whole, *low, *width)
            }
            Term::Extended { zeros, value } => {
                let parts = [self.term(at, value)?, self.netlist.constant(0, *zeros)];
                self.netlist.concat(&parts)
            }
            Term::Unary(operator, value) => {
                let value = self.term(at, value)?;
                self.unary(operator, value)
            }
            Term::Binary(left, operator, right) => {
                let (left, right) = (self.term(at, left)?, self.term(at, right)?);
                self.binary(left, operator, right)
            }
            Term::WithBit { base, offset, bit, width } => {
                let (base, offset, bit) = (self.term(at, base)?, self.term(at, offset)?, self.term(at, bit)?);
                let (one, netlist) = (self.netlist.constant(1, *width), &mut self.netlist);
                let [place, bit] = [one, bit].map(|value| netlist.binary(value, Operator::ShiftLeft, offset));
                let others = netlist.not(place);
                let kept = netlist.binary(base, Operator::And, others);
                netlist.binary(kept, Operator::Or, bit)
            }
        })
    }

    /// A value and the place of its one bit, if that is all that `masked` keeps. It is how `get_bit` is printed.
    fn one_bit(&self, masked: NodeId) -> Option<(NodeId, usize)> {
        let operands = |id: NodeId, operator| {
            let node = &self.netlist.nodes[id];
            (node.op == Op::Binary(operator)).then(|| (node.operands[0], node.operands[1]))
        };
        let (value, mask) = operands(masked, Operator::And)?;
        let (one, place) = operands(mask, Operator::ShiftLeft)?;
        let [&Op::Constant(1), &Op::Constant(place)] = [one, place].map(|id| &self.netlist.nodes[id].op) else {
            return None;
        };
        Some((value, place as usize)).filter(|it| it.1 < self.netlist.nodes[value].width)
    }

    fn unary(&mut self, operator: &VerilogOpUnary, value: NodeId) -> NodeId {
        if let (VerilogOpUnary::Any, Some((value, place))) = (operator, self.one_bit(value)) {
            return self.netlist.slice(value, place, 1);
        }
        let netlist = &mut self.netlist;
        let zero = netlist.constant(0, netlist.nodes[value].width);
        match operator {
            VerilogOpUnary::Not => netlist.not(value),
            VerilogOpUnary::Neg => netlist.binary(zero, Operator::Subtract, value),
            VerilogOpUnary::Any => self.binary(value, &VerilogOp::Ne, zero),
            VerilogOpUnary::All => {
                let ones = netlist.not(zero);
                netlist.binary(value, Operator::Equal, ones)
            }
            VerilogOpUnary::Xor => netlist.add(Op::Parity, 1, &[value]),
        }
    }

    fn binary(&mut self, left: NodeId, operator: &VerilogOp, right: NodeId) -> NodeId {
        use VerilogOp::{
            Add, BitAnd, BitOr, BitXor, Eq, Ge, Gt, Le, LogicalAnd, LogicalOr, Lt, Mul, Ne, Shl, Shr, Sub,
        };
        let (left, right) = if matches!(operator, Gt | Le) { (right, left) } else { (left, right) };
        let plain = match operator {
            BitAnd | LogicalAnd => Operator::And,
            BitOr | LogicalOr => Operator::Or,
            BitXor => Operator::Xor,
            Add => Operator::Add,
            Sub => Operator::Subtract,
            Mul => Operator::Multiply,
            Shl => Operator::ShiftLeft,
            Shr => Operator::ShiftRight,
            Eq | Ne => Operator::Equal,
            Lt | Le | Gt | Ge => Operator::Less,
        };
        let value = self.netlist.binary(left, plain, right);
        if matches!(operator, Ne | Le | Ge) { self.netlist.not(value) } else { value }
    }
}
