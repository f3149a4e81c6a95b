//! What a design's blocks say of themselves, for the tools that must know its insides.

use super::instance::Instance;
use super::role::Role;

/// The parts of a design that have a role.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Manifest {
    /// The top module's clock inputs.
    pub clocks: Vec<String>,
    /// Every path between two clocks starts or ends at one of these.
    pub crossings: Vec<Crossing>,
    /// The blocks that a guest may replace, each before those inside it.
    pub sockets: Vec<Socket>,
}

/// A block that a guest may replace.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Socket {
    /// The instances from the top down.
    pub path: Vec<String>,
    /// Which block it is.
    pub role: Role,
    /// The port that it is, or is in. Ports count from 0, as they are declared.
    pub port: usize,
}

/// A register or a memory of a clock crossing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Crossing {
    /// The instances from the top down, and then the register's name or the start of the memory's.
    pub path: Vec<String>,
    /// What it does there.
    pub role: Role,
}

impl Manifest {
    pub(super) fn of(top: &Instance) -> Self {
        let clocks = top.pins().filter(|pin| pin.is_clock && pin.is_input()).map(|pin| pin.pin().name);
        let mut manifest = Self { clocks: clocks.collect(), ..Self::default() };
        manifest.add_children(top, &[]);
        manifest
    }

    fn add_children(&mut self, parent: &Instance, above: &[String]) {
        for child in &parent.children {
            let mut path = [above, &[child.verilog_name()]].concat();
            if let Some(role) = child.role.filter(|role| role.is_socket()) {
                let port = self.sockets.last().map_or(0, |last| last.port + usize::from(role == Role::Port));
                self.sockets.push(Socket { path: path.clone(), role, port });
            }
            self.add_children(child, &path);
            if let Some(role) = child.role.filter(|role| role.crosses()) {
                path.extend((role == Role::Memory).then(|| crate::primitives::CELLS.to_owned()));
                self.crossings.push(Crossing { path, role });
            }
        }
    }
}
