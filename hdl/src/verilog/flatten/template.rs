//! The memories, which have a Verilog template in place of a kernel. Their sizes and words are read from that.

use crate::prelude::Verilog;

use super::{Flattener, Outcome};
use crate::verilog::netlist::{NodeId, Op};
use crate::verilog::nets::NetId;

/// The value of a literal such as `4'd9` or `32'h1f`.
fn literal(text: &str) -> Option<u128> {
    let (_, number) = text.trim().split_once('\'')?;
    let (base, digits) = number.split_at_checked(1)?;
    u128::from_str_radix(digits, [("b", 2), ("d", 10), ("h", 16)].iter().find(|it| it.0 == base)?.1).ok()
}

/// Each address and word of a `case`, whose default is zero.
fn rows(text: &str) -> impl Iterator<Item = (u128, u128)> {
    let row =
        |line: &str| Some((literal(line.split_once(':')?.0)?, literal(line.split_once('=')?.1.strip_suffix(';')?)?));
    text.lines().filter_map(row)
}

/// The words of an array, if one is declared.
fn depth(text: &str) -> Option<usize> {
    Some(text.split_once(" [0:")?.1.split_once(']')?.0.parse::<usize>().ok()? + 1)
}

impl Flattener<'_> {
    fn has(&self, at: usize, pin: &str) -> bool {
        self.scopes[at].nets.find(pin).is_ok()
    }

    /// The clock of its output register, if it has one.
    fn read_clock(&self, at: usize) -> Option<&'static str> {
        [("read_clock", "read_clock"), ("read", "clock")].iter().find(|it| self.has(at, it.0)).map(|it| it.1)
    }

    pub(super) fn template_output(&mut self, at: usize, output: NetId) -> Outcome<NodeId> {
        let scope = &self.scopes[at];
        self.pending.push((at, output));
        let net = &scope.nets.all[output];
        match self.read_clock(at) {
            Some(_) => Ok(self.netlist.signal(scope.path.clone() + &net.name, net.width, None)),
            None => self.word(at, net.width),
        }
    }

    /// The word at its read address.
    fn word(&mut self, at: usize, width: usize) -> Outcome<NodeId> {
        let scope = &self.scopes[at];
        let Verilog::Custom(text) = &scope.instance.code else { unreachable!("it is a template") };
        if let Some(depth) = depth(text) {
            let cells = self.netlist.signal(format!("{}cells", scope.path), width, Some(depth));
            let address = self.address(at, "read_address", depth)?;
            return Ok(self.netlist.add(Op::Read, width, &[cells, address]));
        }
        if !text.contains("case (address)") {
            return Err(self.problem(at, "this hand-written Verilog is not a known memory".to_owned()));
        }
        let address = self.named(at, "address")?;
        let mut words = vec![0; 1 << self.netlist.nodes[address].width];
        rows(text).for_each(|(address, word)| words[address as usize] = word);
        Ok(self.netlist.add(Op::Table(words), width, &[address]))
    }

    fn address(&mut self, at: usize, pin: &str, depth: usize) -> Outcome<NodeId> {
        let whole = self.named(at, pin)?;
        Ok(self.netlist.slice(whole, 0, depth.next_power_of_two().ilog2() as usize))
    }

    pub(super) fn update_template(&mut self, at: usize, output: NetId) -> Outcome<()> {
        let (output, width) = (self.value(at, output)?, self.scopes[at].nets.all[output].width);
        let mut word = output;
        if let Some(clock) = self.read_clock(at) {
            word = self.word(at, width)?;
            let reads = if self.has(at, "read") { self.named(at, "read")? } else { self.netlist.constant(1, 1) };
            let next = self.netlist.choice(reads, word, output);
            self.clock(at, clock, output, next)?;
        }
        let (Op::Read, &[cells, _]) = (&self.netlist.nodes[word].op, &self.netlist.nodes[word].operands[..]) else {
            return Ok(());
        };
        let Op::Signal(memory) = self.netlist.nodes[cells].op else { unreachable!("a read is of a memory") };
        let depth = self.netlist.signals[memory].depth.unwrap_or_default();
        let operands = [self.address(at, "write_address", depth)?, self.named(at, "write_data")?];
        let (writes, written) = (self.named(at, "write")?, self.netlist.add(Op::Write, width, &operands));
        let next = self.netlist.choice(writes, written, cells);
        self.clock(at, "clock", cells, next)
    }
}
