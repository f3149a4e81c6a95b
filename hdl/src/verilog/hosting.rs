//! Puts a guest into its sockets, behind the pins of the blocks that it replaces.

use std::mem::take;

use super::instance::{Atom, Instance};
use super::manifest::Manifest;
use super::role::Role;
use crate::PortSpec;
use crate::buffer::ReceiveBuffer;
use crate::guest::{GUEST_MODULE, Guest, HostedEngine, HostedPort};
use crate::port::Forecast;
use crate::prelude::ast::{VerilogExpression, VerilogStatement};
use crate::prelude::{Block, Verilog, Wrapper};
use crate::registers::Register;

/// What takes the place of a block with this role, in a port that has the guest of `spec`.
fn stand_in(role: Role, spec: PortSpec, name: &str) -> Option<Instance> {
    let of = |block: &dyn Block| Instance::of(block, name);
    Some(match (spec.guest?, role) {
        (Guest::Engine(guest), Role::Engine) => of(&HostedEngine::new(guest, spec.return_delay_depth.into())),
        (Guest::Engine(_), Role::Forecast) => of(&Forecast::for_guest()),
        (Guest::Buffer { width, .. }, Role::Buffer) => {
            Instance { role: Some(Role::Guest), ..of(&ReceiveBuffer::with_width(1, width)) }
        }
        (Guest::Port { .. }, Role::Port) => of(&HostedPort::new(spec)),
        _ => return None,
    })
}

impl Instance {
    /// Gives the guest of `spec` to each port that is `chosen`.
    pub fn host(&mut self, spec: PortSpec, chosen: &[bool]) {
        for socket in Manifest::of(self).sockets.iter().filter(|socket| chosen[socket.port]) {
            if let Some(ours) = self.at(&socket.path)
                && let Some(theirs) = stand_in(socket.role, spec, &ours.name)
            {
                ours.give_way_to(theirs);
            }
        }
        for register in Guest::LIMITED {
            if let Some(value) = spec.guest.and_then(|guest| guest.default_of(register)) {
                self.set_default(register, value);
            }
        }
    }

    /// In every port, since on a board the guest's peer must not offer more than the guest can take either.
    fn set_default(&mut self, register: Register, value: u32) {
        if self.role != Some(Role::Settings) {
            return self.children.iter_mut().for_each(|child| child.set_default(register, value));
        }
        let preset = self.atoms.iter_mut().find(|atom| atom.name == format!("{}_default", register.name));
        preset.expect("each setting has a default").digits = format!("{value:x}");
    }

    /// Nothing, if a guest has taken the place of a block above it.
    fn at(&mut self, path: &[String]) -> Option<&mut Self> {
        path.iter().try_fold(self, |parent, name| parent.children.iter_mut().find(|it| it.verilog_name() == *name))
    }

    /// The pins stay. An output that `stand_in` lacks is low.
    fn give_way_to(&mut self, mut stand_in: Self) {
        stand_in.instantiate_guests();
        for pin in take(&mut self.atoms).into_iter().filter(|atom| atom.kind.is_parameter()) {
            if stand_in.pins().all(|own| own.name != pin.name) {
                stand_in.add_idle(pin);
            }
        }
        *self = stand_in;
    }

    fn add_idle(&mut self, pin: Atom) {
        match &mut self.code {
            _ if pin.is_input() => {}
            Verilog::Combinatorial(code) => {
                let (target, zero) = (VerilogExpression::Signal(pin.name.clone()), 0_u32.into());
                code.push(VerilogStatement::Assignment(target, VerilogExpression::Literal(zero)));
            }
            Verilog::Wrapper(wrapper) => wrapper.code += &format!("assign {} = 0;\n", pin.pin().name),
            _ => unreachable!("a stand-in has a kernel, or is the guest's module"),
        }
        self.atoms.push(pin);
    }

    /// Makes each block that stands for the guest's module an instance of it, with the same pins.
    fn instantiate_guests(&mut self) {
        if self.role != Some(Role::Guest) {
            return self.children.iter_mut().for_each(Self::instantiate_guests);
        }
        self.atoms.retain(|atom| atom.kind.is_parameter());
        self.children.clear();
        let joined: Vec<_> = self.pins().map(|atom| format!("  .{0}({0})", atom.pin().name)).collect();
        let code = format!("{GUEST_MODULE} {GUEST_MODULE} (\n{}\n);\n", joined.join(",\n"));
        self.code = Verilog::Wrapper(Wrapper { code, cores: String::new() });
    }
}
