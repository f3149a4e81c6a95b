//! Turns the instance tree into a [`Netlist`], working back from the outputs.

mod kernel;
mod template;

use crate::prelude::Verilog;

use super::design::ExportError;
use super::instance::Instance;
use super::module::verbatim;
use super::names::verilog_name;
use super::netlist::{Foreign, Netlist, NodeId, Op, Part, Update};
use super::nets::{NetId, Nets, Role};
use super::scope::Kernel;
use super::statement::Statement;

type Outcome<T> = Result<T, ExportError>;

/// A net of one instance.
type Place = (usize, NetId);

/// One instance.
struct Scope<'a> {
    instance: &'a Instance,
    /// What its signals' names start with.
    path: String,
    nets: Nets,
    code: Vec<Statement>,
    /// For each net that a parent or a child drives, where.
    sources: Vec<Option<Place>>,
}

#[derive(Clone, Copy)]
enum Found {
    Not,
    /// To meet it again is to have gone round a loop.
    Sought,
    At(NodeId),
}

struct Flattener<'a> {
    scopes: &'a [Scope<'a>],
    netlist: Netlist,
    values: Vec<Vec<Found>>,
    /// Registers and templates that are read, and whose next state is still to be found.
    pending: Vec<Place>,
}

pub(super) fn flatten(top: &Instance) -> Outcome<Netlist> {
    let mut scopes = Vec::new();
    add_scope(&mut scopes, top, String::new())?;
    let values = scopes.iter().map(|scope| vec![Found::Not; scope.nets.all.len()]).collect();
    let mut flat = Flattener { scopes: &scopes, netlist: Netlist::default(), values, pending: Vec::new() };

    let is_foreign = |scope: &Scope| matches!(scope.instance.code, Verilog::Wrapper(_));
    let foreign: Vec<_> = (0..scopes.len()).filter(|&at| is_foreign(&scopes[at])).collect();
    flat.declare_inputs(0, true);
    foreign.iter().for_each(|&at| flat.declare_inputs(at, false));
    flat.netlist.pins = flat.pins(0)?;
    for at in foreign {
        let Scope { instance, .. } = scopes[at];
        let Verilog::Wrapper(wrapper) = &instance.code else { continue };
        let foreign = Foreign { body: verbatim(instance, "wire", &wrapper.code), pins: flat.pins(at)? };
        flat.netlist.foreign.push(foreign);
    }
    for (at, scope) in scopes.iter().enumerate() {
        let Instance { children, description, .. } = scope.instance;
        let part =
            |child: &Instance| Some(Part { role: child.role?, path: scope.path.clone() + &child.verilog_name() });
        flat.netlist.roles.extend(children.iter().filter_map(part));
        for pin in scope.instance.pins() {
            if description.and_then(|it| it.role_of(&pin.name)) == Some(super::Role::TickPeriod) {
                let period = flat.named(at, &pin.name)?;
                flat.netlist.tick_periods.push(period);
            }
        }
    }
    while let Some((at, net)) = flat.pending.pop() {
        if scopes[at].nets.all[net].role == Role::Register {
            flat.update_register(at, net)
        } else {
            flat.update_template(at, net)
        }?;
    }
    Ok(flat.netlist)
}

fn add_scope<'a>(scopes: &mut Vec<Scope<'a>>, instance: &'a Instance, path: String) -> Outcome<usize> {
    let (nets, code) = match &instance.code {
        Verilog::Combinatorial(code) => Kernel::lower(Nets::of(instance), code),
        Verilog::Custom(_) | Verilog::Wrapper(_) => Ok((Nets::of(instance), Vec::new())),
        _ => Err("black boxes and blocks without a kernel are not supported".to_owned()),
    }
    .map_err(|problem| ExportError::Kernel { block: path.clone(), problem })?;
    let at = scopes.len();
    scopes.push(Scope { instance, path, sources: vec![None; nets.all.len()], nets, code });
    for child in instance.children.iter().filter(|child| child.as_register().is_none()) {
        let path = format!("{}{}.", scopes[at].path, child.verilog_name());
        let inner = add_scope(scopes, child, path)?;
        for atom in child.pins() {
            let outside = scopes[at].nets.words_of(&format!("{}${}", child.name, atom.name));
            for (outside, inside) in outside.into_iter().zip(scopes[inner].nets.words_of(&atom.name)) {
                if atom.is_input() {
                    scopes[inner].sources[inside] = Some((at, outside));
                } else {
                    scopes[at].sources[outside] = Some((inner, inside));
                }
            }
        }
    }
    Ok(at)
}

impl Flattener<'_> {
    fn problem(&self, at: usize, problem: String) -> ExportError {
        ExportError::Kernel { block: self.scopes[at].path.clone(), problem }
    }

    /// Makes signals of the top module's inputs, or of a foreign module's outputs.
    fn declare_inputs(&mut self, at: usize, is_top: bool) {
        let scope = &self.scopes[at];
        for atom in scope.instance.pins().filter(|atom| atom.is_input() == is_top) {
            let pin = self.netlist.signal(scope.path.clone() + &verilog_name(&atom.name), atom.pin().width, None);
            for (word, net) in scope.nets.words_of(&atom.name).into_iter().rev().enumerate() {
                self.values[at][net] = Found::At(self.netlist.slice(pin, word * atom.width, atom.width));
            }
        }
    }

    fn pins(&mut self, at: usize) -> Outcome<Vec<(super::Pin, NodeId)>> {
        self.scopes[at].instance.pins().map(|atom| Ok((atom.pin(), self.named(at, &atom.name)?))).collect()
    }

    /// All the words of a signal.
    fn named(&mut self, at: usize, name: &str) -> Outcome<NodeId> {
        let words = self.scopes[at].nets.words_of(name).into_iter().rev();
        let words = words.map(|net| self.value(at, net)).collect::<Outcome<Vec<_>>>()?;
        if words.is_empty() {
            return Err(self.problem(at, format!("there is no `{name}`")));
        }
        Ok(self.netlist.concat(&words))
    }

    fn value(&mut self, at: usize, id: NetId) -> Outcome<NodeId> {
        let scope = &self.scopes[at];
        let net = &scope.nets.all[id];
        match self.values[at][id] {
            Found::At(node) => return Ok(node),
            Found::Sought => return Err(self.problem(at, format!("`{}` depends on itself", net.name))),
            Found::Not => self.values[at][id] = Found::Sought,
        }
        let node = match (&net.role, scope.sources[id]) {
            (_, Some((other, source))) => self.value(other, source)?,
            (Role::Constant(digits), _) => {
                let value = u128::from_str_radix(digits, 16);
                let value = value.map_err(|_| self.problem(at, format!("`{}` is too large", net.name)))?;
                self.netlist.constant(value, net.width)
            }
            (Role::Register, _) => {
                self.pending.push((at, id));
                self.netlist.signal(scope.path.clone() + &net.name, net.width, None)
            }
            _ if matches!(scope.instance.code, Verilog::Custom(_)) => self.template_output(at, id)?,
            _ => self
                .assigned(at, &scope.code, id, None)?
                .ok_or_else(|| self.problem(at, format!("`{}` is not assigned on every path", net.name)))?,
        };
        self.values[at][id] = Found::At(node);
        Ok(node)
    }

    fn update_register(&mut self, at: usize, id: NetId) -> Outcome<()> {
        let scope = &self.scopes[at];
        let is_it = |child: &&Instance| child.as_register().is_some() && scope.nets.find(&child.name) == Ok(id);
        let name = scope.instance.children.iter().find(is_it).map_or("", |child| &child.name);
        let register = self.value(at, id)?;
        let next = self.assigned(at, &scope.code, id, Some(register))?.unwrap_or(register);
        self.clock(at, &format!("{name}$clock"), register, next)
    }

    /// Has `state` become `next` at each edge of `clock`.
    fn clock(&mut self, at: usize, clock: &str, state: NodeId, next: NodeId) -> Outcome<()> {
        let edge = self.named(at, clock)?;
        let Netlist { nodes, signals, pins, .. } = &mut self.netlist;
        match (&nodes[state].op, &nodes[edge].op) {
            (&Op::Signal(state), &Op::Signal(clock)) if pins.iter().any(|(pin, _)| pin.name == signals[clock].name) => {
                signals[state].update = Some(Update { clock, next });
                Ok(())
            }
            _ => Err(self.problem(at, format!("`{clock}` is not a pin of the top module"))),
        }
    }
}
