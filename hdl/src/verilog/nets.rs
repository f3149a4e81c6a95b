//! The signals of one module: their roles, names and which bits are read.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::prelude::AtomKind;

use super::instance::{Atom, Instance};
use super::names::verilog_name;
use super::term::Term;
use crate::primitives::SECOND_WORD;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Role {
    Input,
    Output,
    /// A local signal, or an input of a child.
    Wire,
    ChildOutput,
    Register,
    /// A register's clock input, which becomes the sensitivity list and not a signal.
    RegisterClock,
    Constant(String),
}

#[derive(Clone)]
pub(super) struct Net {
    pub name: String,
    pub width: usize,
    pub role: Role,
    pub bits_read: Vec<bool>,
    pub written: bool,
}

impl Net {
    pub fn is_combinational(&self) -> bool {
        matches!(self.role, Role::Output | Role::Wire | Role::RegisterClock)
    }

    pub fn is_read(&self) -> bool {
        self.bits_read.contains(&true)
    }

    /// A register or wire that only another width has a use for.
    pub fn is_left_out(&self) -> bool {
        matches!(self.role, Role::Register | Role::Wire) && !self.written && !self.is_read()
    }

    pub fn range(&self) -> String {
        if self.width == 1 { String::new() } else { format!("[{}:0] ", self.width - 1) }
    }
}

/// Index into [`Nets::all`].
pub(super) type NetId = usize;

#[derive(Default)]
pub(super) struct Nets {
    pub all: Vec<Net>,
    by_kernel_name: HashMap<String, NetId>,
    taken: HashSet<String>,
    /// The names of arrays, which unlike a `PerWord` have an element `$0`.
    arrays: HashSet<String>,
}

impl Nets {
    pub fn of(instance: &Instance) -> Self {
        let mut nets = Self::default();
        // Ports come first, so that they keep their names when something else wants the same one.
        for atom in instance.pins() {
            nets.add_atom(&atom.name, atom, if atom.is_input() { Role::Input } else { Role::Output });
        }
        for atom in instance.atoms.iter().filter(|atom| !atom.kind.is_parameter()) {
            let role = match atom.kind {
                AtomKind::Constant => Role::Constant(atom.digits.clone()),
                _ => Role::Wire,
            };
            nets.add_atom(&atom.name, atom, role);
        }
        for child in &instance.children {
            let name = &child.name;
            if let Some(data) = child.as_register() {
                let register = nets.add_atom(name, data, Role::Register);
                nets.by_kernel_name.insert(format!("{name}$d"), register);
                nets.by_kernel_name.insert(format!("{name}$q"), register);
                nets.add_named(&format!("{name}$clock"), 1, Role::RegisterClock);
                continue;
            }
            for atom in child.pins() {
                let role = if atom.is_input() { Role::Wire } else { Role::ChildOutput };
                nets.add_atom(&format!("{name}${}", atom.name), atom, role);
            }
        }
        nets
    }

    fn add_atom(&mut self, name: &str, atom: &Atom, role: Role) -> NetId {
        for (code, variant) in atom.variants.iter().enumerate() {
            if !self.by_kernel_name.contains_key(variant) {
                self.add_named(variant, atom.width, Role::Constant(format!("{code:x}")));
            }
        }
        if !atom.is_pair {
            return self.add_named(name, atom.width, role);
        }
        // The plain name is the whole pin's.
        self.taken.insert(verilog_name(name));
        let first = self.add_named(&format!("{name}$lo"), atom.width, role.clone());
        self.by_kernel_name.insert(name.to_owned(), first);
        self.add_named(&format!("{name}{SECOND_WORD}"), atom.width, role);
        first
    }

    /// The nets of a signal, last word first, as a concatenation lists them.
    pub fn words_of(&self, kernel_name: &str) -> Vec<NetId> {
        [SECOND_WORD, ""].iter().filter_map(|ending| self.find(&format!("{kernel_name}{ending}")).ok()).collect()
    }

    /// The name of an element of an array or a `PerWord`.
    pub fn element(&self, array: &str, index: i64) -> String {
        match index {
            0 if !self.arrays.contains(array) => array.to_owned(),
            1 if !self.arrays.contains(array) => format!("{array}{SECOND_WORD}"),
            _ => format!("{array}${index}"),
        }
    }

    fn add_named(&mut self, kernel_name: &str, width: usize, role: Role) -> NetId {
        self.arrays.extend(kernel_name.match_indices("$0").map(|(at, _)| kernel_name[..at].to_owned()));
        let name = verilog_name(kernel_name);
        let is_constant = matches!(role, Role::Constant(_));
        let id = self.add(&if is_constant { name.trim_end_matches('_').to_uppercase() } else { name }, width, role);
        self.by_kernel_name.insert(kernel_name.to_owned(), id);
        id
    }

    /// Adds a net under `wanted`, or the nearest free name.
    pub fn add(&mut self, wanted: &str, width: usize, role: Role) -> NetId {
        let mut name = wanted.to_owned();
        let mut attempt = 1;
        while !self.taken.insert(name.clone()) {
            name = format!("{wanted}_{attempt}");
            attempt += 1;
        }
        self.all.push(Net { name, width, role, bits_read: vec![false; width], written: false });
        self.all.len() - 1
    }

    pub fn find(&self, kernel_name: &str) -> Result<NetId, String> {
        let found = self.by_kernel_name.get(kernel_name).copied();
        found.ok_or_else(|| format!("`{kernel_name}` is not a signal; use a `Const` field for a Rust constant"))
    }

    /// Moves the name and role of a net that was already read to a new one, so that a later write
    /// cannot change what the earlier read saw.
    pub fn supersede(&mut self, kernel_name: &str, old: NetId) -> NetId {
        let (name, width) = (format!("{}_early", self.all[old].name), self.all[old].width);
        let new = self.add(&name, width, Role::Wire);
        let (earlier, later) = self.all.split_at_mut(new);
        std::mem::swap(&mut earlier[old].name, &mut later[0].name);
        std::mem::swap(&mut earlier[old].role, &mut later[0].role);
        self.by_kernel_name.insert(kernel_name.to_owned(), new);
        new
    }

    /// Marks bits as read.
    pub fn read(&mut self, net: NetId, bits: Range<usize>) -> Term {
        self.all[net].bits_read[bits.clone()].fill(true);
        Term::Bits { net, low: bits.start, width: bits.len() }
    }

    pub fn read_whole(&mut self, id: NetId) -> Term {
        self.read(id, 0..self.all[id].width)
    }
}
