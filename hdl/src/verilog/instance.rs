//! The instance tree of a rust-hdl block.

use crate::prelude::{self as hdl, AtomKind, Block, Clock, Probe, Synth, TypeKind, Verilog, VerilogLiteral};

use super::description::{Description, Template, take_announced};
use super::design::Pin;
use super::names::verilog_name;
use super::role::Role;
use crate::primitives::SECOND_WORD;

/// A signal or constant. Interface members are named `interface$member`, as kernels name them.
pub(super) struct Atom {
    pub name: String,
    pub kind: AtomKind,
    pub width: usize,
    /// It is one pin for two words, each of `width` bits.
    pub is_pair: bool,
    pub is_clock: bool,
    /// Hexadecimal digits of a constant's value.
    pub digits: String,
    /// `Type$Variant` names in encoding order, if the type is an enum.
    pub variants: Vec<String>,
}

impl Atom {
    pub fn is_input(&self) -> bool {
        self.kind == AtomKind::InputParameter
    }

    pub fn pin(&self) -> Pin {
        Pin { name: verilog_name(&self.name), width: self.width << u8::from(self.is_pair), is_input: self.is_input() }
    }
}

pub(super) struct Instance {
    pub name: String,
    pub atoms: Vec<Atom>,
    pub children: Vec<Instance>,
    pub code: Verilog,
    /// A block of rust-hdl's own has none.
    pub description: Option<&'static Description>,
    pub template: Option<Template>,
    pub role: Option<Role>,
}

impl Instance {
    pub fn of(block: &dyn Block, name: &str) -> Self {
        let mut builder = Builder { open: vec![Self::new("", Verilog::Empty)], namespaces: Vec::new() };
        take_announced();
        block.accept(name, &mut builder);
        let root = builder.open.swap_remove(0);
        root.children.into_iter().next().unwrap_or_else(|| Self::new(name, Verilog::Empty))
    }

    fn new(name: &str, code: Verilog) -> Self {
        let (atoms, children) = (Vec::new(), Vec::new());
        Self { name: name.to_owned(), atoms, children, code, description: None, template: None, role: None }
    }

    /// Its name in its parent's module.
    pub fn verilog_name(&self) -> String {
        verilog_name(&if self.as_register().is_some() { self.name.clone() } else { format!("u_{}", self.name) })
    }

    /// Whether this register of its own is part of a synchroniser.
    pub fn synchronizes(&self, register: &str) -> bool {
        self.children.iter().any(|child| child.role.is_some_and(Role::synchronizes) && child.verilog_name() == register)
    }

    pub fn pins(&self) -> impl Iterator<Item = &Atom> {
        self.atoms.iter().filter(|atom| atom.kind.is_parameter())
    }

    /// The data input, if this is rust-hdl's `DFF`.
    pub fn as_register(&self) -> Option<&Atom> {
        let Verilog::Custom(text) = &self.code else { return None };
        let names: Vec<&str> = self.atoms.iter().map(|atom| atom.name.as_str()).collect();
        (names == ["d", "q", "clock"] && text.contains("q <= d;")).then(|| &self.atoms[0])
    }
}

pub(super) fn hex_digits(literal: &VerilogLiteral) -> String {
    let text = format!("{literal:x}");
    text.rsplit("'h").next().unwrap_or_default().to_owned()
}

struct Builder {
    open: Vec<Instance>,
    namespaces: Vec<String>,
}

impl Probe for Builder {
    fn visit_start_scope(&mut self, name: &str, node: &dyn Block) {
        let (description, template) = take_announced();
        let given = self.open.last().and_then(|parent| parent.description?.role_of(name));
        let role = given.or(description.and_then(|own| own.said.role));
        self.open.push(Instance { description, template, role, ..Instance::new(name, node.hdl()) });
    }

    fn visit_start_namespace(&mut self, name: &str, _node: &dyn Block) {
        self.namespaces.push(format!("{name}$"));
    }

    fn visit_atom(&mut self, name: &str, signal: &dyn hdl::Atom) {
        let atoms = self.open.last_mut().map(|instance| &mut instance.atoms);
        if let Some(first) = atoms.and_then(|atoms| atoms.last_mut()).filter(|_| name.ends_with(SECOND_WORD)) {
            first.is_pair = true;
            return;
        }
        let variants = match signal.descriptor().kind {
            TypeKind::Enum(names) => names.iter().map(|name| name.replace("::", "$")).collect(),
            _ => Vec::new(),
        };
        let atom = Atom {
            name: self.namespaces.concat() + name,
            kind: signal.kind(),
            width: signal.bits(),
            is_pair: false,
            is_clock: signal.descriptor().name == Clock::descriptor().name,
            digits: hex_digits(&signal.verilog()),
            variants,
        };
        if let Some(instance) = self.open.last_mut() {
            instance.atoms.push(atom);
        }
    }

    fn visit_end_namespace(&mut self, _name: &str, _node: &dyn Block) {
        self.namespaces.pop();
    }

    fn visit_end_scope(&mut self, _name: &str, _node: &dyn Block) {
        if let (Some(child), Some(parent)) = (self.open.pop(), self.open.last_mut()) {
            parent.children.push(child);
        }
    }
}
