//! Finds all that depends on each register that counts time.

use std::collections::BTreeMap;

use super::{Parts, Time};
use crate::verilog::Role;
use crate::verilog::netlist::{Netlist, Node, NodeId, Op, Operator};

/// For each time that a node's value may carry, a node that is high when it does.
type Carried = BTreeMap<usize, NodeId>;

struct Search<'a> {
    netlist: &'a mut Netlist,
    times: Vec<Time>,
    always: NodeId,
    /// The nodes that equal a time, as long as that is below its ceiling.
    views: BTreeMap<NodeId, usize>,
    carried: Vec<Carried>,
}

/// The times, and the pins that only show one.
pub(super) fn times(netlist: &mut Netlist) -> (Vec<Time>, Vec<String>) {
    let registers: Vec<_> = Parts { netlist, within: "" }.states(Role::Time).collect();
    let time = |&signal: &usize| Time { register: netlist.signals[signal].name.clone(), ..Time::default() };
    let (times, count, always) = (registers.iter().map(time).collect(), netlist.nodes.len(), netlist.constant(1, 1));
    let mut search = Search { netlist, times, always, views: BTreeMap::new(), carried: Vec::new() };
    for id in 0..count {
        let own = registers.iter().position(|&signal| search.netlist.nodes[id].op == Op::Signal(signal));
        let view = own.or_else(|| search.view(id));
        search.views.extend(view.map(|time| (id, time)));
        let carried = view.map_or_else(|| search.carried_by(id), |time| [(time, always)].into());
        search.carried.push(carried);
    }

    let mut read = Carried::new();
    for signal in 0..search.netlist.signals.len() {
        let Some(update) = search.netlist.signals[signal].update else { continue };
        let mut carried = search.carried[update.next].clone();
        if let Some(own) = registers.iter().position(|&it| it == signal) {
            carried.remove(&own);
            carried.extend(search.besides_counting(own, update.next).map(|when| (own, when)));
        }
        search.merge(&mut read, carried);
    }
    let (followers, others): (Vec<_>, Vec<_>) =
        search.netlist.pins.clone().into_iter().partition(|pin| search.views.contains_key(&pin.1));
    others.iter().for_each(|pin| search.merge(&mut read, search.carried[pin.1].clone()));
    read.into_iter().for_each(|(time, when)| search.times[time].is_read = Some(when));
    (search.times, followers.into_iter().map(|pin| pin.0.name).collect())
}

impl Search<'_> {
    fn constant(&self, id: NodeId) -> Option<u128> {
        if let Op::Constant(value) = self.netlist.nodes[id].op { Some(value) } else { None }
    }

    /// How many of a node's low bits can be set.
    fn bits(&self, id: NodeId) -> usize {
        let node = &self.netlist.nodes[id];
        match (&node.op, &node.operands[..]) {
            (Op::Constant(value), _) => (u128::BITS - value.leading_zeros()) as usize,
            (Op::Concat, &[low, high]) if self.constant(high) == Some(0) => self.bits(low),
            (Op::Binary(Operator::And), &[value, mask]) => self.bits(value).min(self.bits(mask)),
            _ => node.width,
        }
    }

    fn lower(limit: &mut Option<u64>, bits: usize) {
        *limit = limit.iter().copied().chain(1_u64.checked_shl(bits as u32)).min();
    }

    /// The time whose low bits this node is, if it is no more than that.
    fn view(&mut self, id: NodeId) -> Option<usize> {
        let Node { op, operands, .. } = &self.netlist.nodes[id];
        let (time, second) = (*self.views.get(operands.first()?)?, operands.get(1).and_then(|&it| self.constant(it)));
        match (op, second) {
            (Op::Concat, Some(0)) if operands.len() == 2 => return Some(time),
            (Op::Slice(0), _) => {}
            (Op::Binary(Operator::And), Some(mask)) if mask.wrapping_add(1).is_power_of_two() => {}
            _ => return None,
        }
        let bits = self.bits(id);
        Self::lower(&mut self.times[time].ceiling, bits);
        Some(time)
    }

    /// The two values that a node compares, as such or by the borrow of their difference.
    fn compared(&self, id: NodeId) -> Option<[NodeId; 2]> {
        let node = &self.netlist.nodes[id];
        let first = &self.netlist.nodes[*node.operands.first()?];
        match (&node.op, &node.operands[..], &first.op, &first.operands[..]) {
            (Op::Binary(Operator::Less | Operator::Equal), &[left, right], ..) => Some([left, right]),
            (&Op::Slice(top), _, Op::Binary(Operator::Subtract), &[left, right]) => {
                (self.bits(left) <= top && self.bits(right) <= top).then_some([left, right])
            }
            _ => None,
        }
    }

    /// A comparison with a time, or its high bits, carry none of it: they change only at values that are noted here.
    fn carried_by(&mut self, id: NodeId) -> Carried {
        let Node { op, operands, .. } = self.netlist.nodes[id].clone();
        let is_plain = |side: &NodeId| self.views.contains_key(side) || self.carried[*side].is_empty();
        if let Some([left, right]) = self.compared(id).filter(|sides| sides.iter().all(is_plain)) {
            for (own, other) in [(left, right), (right, left)] {
                let (Some(&time), bits) = (self.views.get(&own), self.bits(own)) else { continue };
                Self::lower(&mut self.times[time].ceiling, bits);
                match self.views.get(&other) {
                    Some(&rival) => self.times[time].rivals.push(rival),
                    None => self.times[time].marks.push(other),
                }
            }
            return Carried::new();
        }
        let mut carried = Carried::new();
        match (op, operands.first().and_then(|first| self.views.get(first))) {
            (Op::Slice(low), Some(&time)) => Self::lower(&mut self.times[time].stride, low),
            (Op::Choice, _) => {
                let [test, then, otherwise] = [0, 1, 2].map(|at| self.carried[operands[at]].clone());
                carried = self.chosen(operands[0], then, otherwise);
                self.merge(&mut carried, test);
            }
            _ => operands.iter().for_each(|&operand| self.merge(&mut carried, self.carried[operand].clone())),
        }
        carried
    }

    fn merge(&mut self, all: &mut Carried, more: Carried) {
        for (time, when) in more {
            let either = all.get(&time).map_or(when, |&known| self.netlist.binary(known, Operator::Or, when));
            all.insert(time, either);
        }
    }

    fn chosen(&mut self, test: NodeId, then: Carried, otherwise: Carried) -> Carried {
        let mut each = |time: &usize| {
            let [then, otherwise] =
                [&then, &otherwise].map(|arm| arm.get(time).copied().unwrap_or_else(|| self.netlist.constant(0, 1)));
            (*time, if then == otherwise { then } else { self.netlist.choice(test, then, otherwise) })
        };
        then.keys().chain(otherwise.keys()).map(&mut each).collect()
    }

    /// When a time's own next value uses it, other than to keep it or to add one.
    fn besides_counting(&mut self, time: usize, next: NodeId) -> Option<NodeId> {
        let Node { op, operands, .. } = self.netlist.nodes[next].clone();
        let is_itself =
            |id: NodeId| matches!(self.netlist.nodes[id].op, Op::Signal(_)) && self.views.get(&id) == Some(&time);
        let carries = |id: NodeId| self.carried[id].contains_key(&time);
        match (op, &operands[..]) {
            _ if is_itself(next) || !carries(next) => None,
            (Op::Binary(Operator::Add), &[own, step]) if is_itself(own) && !carries(step) && self.bits(step) <= 1 => {
                None
            }
            (Op::Choice, &[test, then, otherwise]) if !carries(test) => {
                let [then, otherwise] = [then, otherwise]
                    .map(|arm| self.besides_counting(time, arm).map(|when| (time, when)).into_iter().collect());
                self.chosen(test, then, otherwise).remove(&time)
            }
            _ => Some(self.always),
        }
    }
}
