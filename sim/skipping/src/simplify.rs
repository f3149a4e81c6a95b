//! Makes each node in its simplest form. Bits that are only moved become slices side by side, so that a reader of
//! one depends on no other.

use bbcredit_hdl::verilog::netlist::{NodeId, Op, Operator};

use crate::graph::{Graph, VALUE_BITS, ones};

/// Of a table that stands in for several, or for a `case`.
const TABLE_ADDRESS_BITS: usize = 8;
/// A mask with more runs of ones and zeros than this stays a mask.
const MOST_RUNS: usize = 3;

impl Graph {
    pub fn make(&mut self, op: Op, width: usize, operands: &[NodeId]) -> NodeId {
        let is_known = |&id: &NodeId| self.value(id).is_some() && self[id].width <= VALUE_BITS;
        if !operands.is_empty() && width <= VALUE_BITS && operands.iter().all(is_known) {
            let value = self.evaluate(&op, width, operands, |id| self.value(id).unwrap_or_default());
            return self.constant(value, width);
        }
        let simpler = match (&op, operands) {
            (Op::Not, &[value]) if self[value].op == Op::Not => Some(self[value].operands[0]),
            (Op::Parity, &[value]) if self[value].width == 1 => Some(value),
            (&Op::Binary(operator), &[left, right]) => self.simpler_binary(left, operator, right),
            (&Op::Slice(low), &[value]) => self.simpler_slice(value, low, width),
            (Op::Concat, _) => return self.concat(operands),
            (Op::Choice, &[test, then, otherwise]) => self.simpler_choice(test, then, otherwise),
            (Op::Case(labels), _) => self.simpler_case(labels, operands),
            _ => None,
        };
        simpler.unwrap_or_else(|| self.intern(op, width, operands))
    }

    pub fn not(&mut self, value: NodeId) -> NodeId {
        self.make(Op::Not, self[value].width, &[value])
    }

    pub fn binary(&mut self, left: NodeId, operator: Operator, right: NodeId) -> NodeId {
        let width = if matches!(operator, Operator::Equal | Operator::Less) { 1 } else { self[left].width };
        self.make(Op::Binary(operator), width, &[left, right])
    }

    fn slice(&mut self, value: NodeId, low: usize, width: usize) -> NodeId {
        self.make(Op::Slice(low), width, &[value])
    }

    fn choice(&mut self, test: NodeId, then: NodeId, otherwise: NodeId) -> NodeId {
        self.make(Op::Choice, self[then].width, &[test, then, otherwise])
    }

    fn simpler_binary(&mut self, left: NodeId, operator: Operator, right: NodeId) -> Option<NodeId> {
        use Operator::{Add, And, Equal, Less, Multiply, Or, ShiftLeft, ShiftRight, Subtract, Xor};
        let width = self[left].width;
        let is_full = |value| width <= VALUE_BITS && value == ones(width);
        Some(match (self.value(left), operator, self.value(right)) {
            (Some(_), And | Or | Xor | Add | Multiply | Equal, None) => self.binary(right, operator, left),
            (_, Or | Xor | Add | Subtract | ShiftLeft | ShiftRight, Some(0)) | (Some(0), ShiftLeft | ShiftRight, _) => {
                left
            }
            (_, And | Multiply, Some(0)) => right,
            (_, And, Some(value)) if is_full(value) => left,
            (_, Or, Some(value)) if is_full(value) => right,
            (_, Xor, Some(value)) if is_full(value) => self.not(left),
            (_, And | Or, _) if left == right => left,
            (_, Less, Some(0)) => self.constant(0, 1),
            (Some(value), Less, _) if is_full(value) => self.constant(0, 1),
            (_, ShiftLeft | ShiftRight, Some(places)) if places >= width as u128 => self.constant(0, width),
            (_, ShiftLeft | ShiftRight, Some(places)) => {
                let (places, goes_up) = (places as usize, operator == ShiftLeft);
                let (kept, zeros) =
                    (self.slice(left, if goes_up { 0 } else { places }, width - places), self.constant(0, places));
                self.concat(&if goes_up { [zeros, kept] } else { [kept, zeros] })
            }
            (_, Equal, Some(value)) if width == 1 => {
                if value == 1 {
                    left
                } else {
                    self.not(left)
                }
            }
            (_, Equal, Some(_)) => self.equal_parts(left, right)?,
            (_, And | Or, _) => self.piecewise(left, operator, right)?,
            (_, Xor, _) => self.joined_tables(left, right)?,
            _ => return None,
        })
    }

    /// A comparison with a constant needs only the parts that can vary.
    fn equal_parts(&mut self, value: NodeId, constant: NodeId) -> Option<NodeId> {
        let parts = self[value].operands.clone();
        (self[value].op == Op::Concat && parts.iter().any(|&part| self.value(part).is_some())).then_some(())?;
        let (mut low, mut varying, mut wanted) = (0, Vec::new(), Vec::new());
        for part in parts {
            let piece = self.slice(constant, low, self[part].width);
            low += self[part].width;
            match self.value(part) {
                Some(_) if part != piece => return Some(self.constant(0, 1)),
                Some(_) => {}
                None => (varying.push(part), wanted.push(piece)).0,
            }
        }
        let (varying, wanted) = (self.concat(&varying), self.concat(&wanted));
        Some(self.binary(varying, Operator::Equal, wanted))
    }

    /// The bits at which a concatenation's parts, or a simple mask's runs, end.
    fn seams(&self, id: NodeId) -> Vec<usize> {
        let width = self[id].width;
        let ends = |end: &mut usize, &part: &NodeId| {
            *end += self[part].width;
            Some(*end)
        };
        match self[id].op {
            Op::Concat => self[id].operands.iter().scan(0, ends).collect(),
            Op::Constant(mask) => {
                let bit = |at: usize| mask.unbounded_shr(at as u32) & 1;
                let seams: Vec<_> = (1..=width).filter(|&at| at == width || bit(at) != bit(at - 1)).collect();
                if seams.len() <= MOST_RUNS { seams } else { vec![width] }
            }
            _ => vec![width],
        }
    }

    /// A bitwise operation that only masks or joins, as its pieces.
    fn piecewise(&mut self, left: NodeId, operator: Operator, right: NodeId) -> Option<NodeId> {
        let mut seams = [vec![0], self.seams(left), self.seams(right)].concat();
        seams.sort_unstable();
        seams.dedup();
        (seams.len() > 2).then_some(())?;
        let mut pieces = Vec::new();
        for ends in seams.windows(2) {
            let width = ends[1] - ends[0];
            let sides = [left, right].map(|side| self.slice(side, ends[0], width));
            sides.iter().filter_map(|&side| self.value(side)).find(|&value| value == 0 || value == ones(width))?;
            pieces.push(self.binary(sides[0], operator, sides[1]));
        }
        Some(self.concat(&pieces))
    }

    /// A CRC has a table for each four bits, as suits an FPGA. A processor does better with half as many.
    fn joined_tables(&mut self, left: NodeId, right: NodeId) -> Option<NodeId> {
        let (Op::Table(low), Op::Table(high)) = (&self[left].op, &self[right].op) else { return None };
        (low.len() * high.len() <= 1 << TABLE_ADDRESS_BITS).then_some(())?;
        let words = high.iter().flat_map(|high| low.iter().map(move |low| low ^ high)).collect();
        let address = self.concat(&[self[left].operands[0], self[right].operands[0]]);
        Some(self.make(Op::Table(words), self[left].width, &[address]))
    }

    fn simpler_slice(&mut self, value: NodeId, low: usize, width: usize) -> Option<NodeId> {
        let operands = self[value].operands.clone();
        Some(match self[value].op {
            _ if width == self[value].width => value,
            Op::Constant(whole) => self.constant(whole.unbounded_shr(low as u32), width),
            Op::Slice(lower) => self.slice(operands[0], lower + low, width),
            Op::Concat => {
                let (mut start, mut pieces) = (0, Vec::new());
                for part in operands {
                    let (from, to) = (low.max(start), (low + width).min(start + self[part].width));
                    if from < to {
                        pieces.push(self.slice(part, from - start, to - from));
                    }
                    start += self[part].width;
                }
                self.concat(&pieces)
            }
            Op::Not => {
                let inner = self.slice(operands[0], low, width);
                self.not(inner)
            }
            _ => return None,
        })
    }

    fn concat(&mut self, parts: &[NodeId]) -> NodeId {
        let unnested =
            |part: &NodeId| if self[*part].op == Op::Concat { self[*part].operands.clone() } else { vec![*part] };
        let mut joined: Vec<NodeId> = Vec::new();
        for high in parts.iter().flat_map(unnested).collect::<Vec<_>>() {
            let both = joined.last().and_then(|&low| self.adjoined(low, high));
            joined.truncate(joined.len() - usize::from(both.is_some()));
            joined.push(both.unwrap_or(high));
        }
        let width = joined.iter().map(|&part| self[part].width).sum();
        if let [only] = joined[..] { only } else { self.intern(Op::Concat, width, &joined) }
    }

    /// Two neighbours as one, if they are constants or slices that meet.
    fn adjoined(&mut self, low: NodeId, high: NodeId) -> Option<NodeId> {
        let (split, width) = (self[low].width, self[low].width + self[high].width);
        match (&self[low].op, &self[high].op) {
            (&Op::Constant(low), &Op::Constant(high)) if high == 0 || width <= VALUE_BITS => {
                Some(self.constant(high.unbounded_shl(split as u32) | low, width))
            }
            (&Op::Slice(from), &Op::Slice(to)) if to == from + split && self[low].operands == self[high].operands => {
                Some(self.slice(self[low].operands[0], from, width))
            }
            _ => None,
        }
    }

    fn simpler_choice(&mut self, test: NodeId, then: NodeId, otherwise: NodeId) -> Option<NodeId> {
        let as_choice = |id: NodeId| (self[id].op == Op::Choice).then(|| self[id].operands.clone());
        Some(match (self.value(test), as_choice(then).as_deref(), as_choice(otherwise).as_deref()) {
            (Some(value), ..) => {
                if value == 1 {
                    then
                } else {
                    otherwise
                }
            }
            _ if then == otherwise => then,
            _ if self[test].op == Op::Not => self.choice(self[test].operands[0], otherwise, then),
            (_, Some(&[inner, then, _]), _) if inner == test => self.choice(test, then, otherwise),
            (_, _, Some(&[inner, _, otherwise])) if inner == test => self.choice(test, then, otherwise),
            // A choice that two paths lead to would be printed twice, and so on down.
            (_, Some(&[inner, then, shared]), Some(_)) if shared == otherwise => {
                let both = self.binary(test, Operator::And, inner);
                self.choice(both, then, otherwise)
            }
            _ if self[then].width == 1 => match (self.value(then)?, self.value(otherwise)?) {
                (1, _) => test,
                _ => self.not(test),
            },
            _ => return None,
        })
    }

    fn simpler_case(&mut self, labels: &[u128], operands: &[NodeId]) -> Option<NodeId> {
        let (subject, rest, case) = (operands[0], operands[operands.len() - 1], Op::Case(labels.into()));
        let (subject_bits, width) = (self[subject].width, self[rest].width);
        if let Some(value) = self.value(subject) {
            return Some(operands[case.arm_for(value)]);
        }
        let is_own = |&(at, &label): &(usize, &u128)| operands[at + 1] != rest && case.arm_for(label) == at + 1;
        let (own, arms): (Vec<_>, Vec<_>) =
            labels.iter().enumerate().filter(is_own).map(|(at, &label)| (label, operands[at + 1])).unzip();
        Some(match (&own[..], &arms[..]) {
            ([], _) => rest,
            (&[label], &[arm]) => {
                let label = self.constant(label, subject_bits);
                let matches = self.binary(subject, Operator::Equal, label);
                self.choice(matches, arm, rest)
            }
            _ if own.len() < labels.len() => {
                self.make(Op::Case(own), width, &[&[subject], &arms[..], &[rest]].concat())
            }
            _ if subject_bits <= TABLE_ADDRESS_BITS => {
                let words = (0..1 << subject_bits).map(|value| self.value(operands[case.arm_for(value)]));
                let words = words.collect::<Option<_>>()?;
                self.intern(Op::Table(words), width, &[subject])
            }
            _ => return None,
        })
    }
}
