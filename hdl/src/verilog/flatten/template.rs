//! The memories, which have a Verilog template in place of a kernel.

use super::{Flattener, Outcome};
use crate::primitives::CELLS;
use crate::verilog::description::Template;
use crate::verilog::netlist::{NodeId, Op};
use crate::verilog::nets::NetId;

impl Flattener<'_> {
    /// The clock of its output register, if it has one.
    fn read_clock(&self, at: usize) -> Option<&'static str> {
        match self.scopes[at].instance.template.as_ref()? {
            Template::Ram(_) => Some("read_clock"),
            Template::LutRam(_) | Template::Table(_) => None,
            Template::Rom(_) => Some("clock"),
        }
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
        match &scope.instance.template {
            &Some(Template::Ram(depth) | Template::LutRam(depth)) => {
                let cells = self.netlist.signal(format!("{}{CELLS}", scope.path), width, Some(depth));
                let address = self.address(at, "read_address", depth)?;
                Ok(self.netlist.add(Op::Read, width, &[cells, address]))
            }
            Some(Template::Rom(words) | Template::Table(words)) => {
                let address = self.named(at, "address")?;
                let words = words.iter().map(|&word| word.into()).chain(std::iter::repeat(0));
                let words = words.take(1 << self.netlist.nodes[address].width).collect();
                Ok(self.netlist.add(Op::Table(words), width, &[address]))
            }
            None => Err(self.problem(at, "this hand-written Verilog is not a known memory".to_owned())),
        }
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
            let is_rom = matches!(self.scopes[at].instance.template, Some(Template::Rom(_)));
            let reads = if is_rom { self.named(at, "read")? } else { self.netlist.constant(1, 1) };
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
