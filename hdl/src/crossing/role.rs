//! How a register or a memory says what it does in a clock crossing.

use std::ops::{Deref, DerefMut};

use crate::prelude::*;

/// What a register or a memory does in a clock crossing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The first flip-flop of a synchroniser, which samples a level from any clock.
    SamplesLevel,
    /// The same for several bits, of which one changes at a time. They must arrive together.
    SamplesGrayCode,
    /// The second flip-flop of a synchroniser.
    Settles,
    /// A register that only another clock reads, while a handshake holds it still.
    Held,
    /// A memory that only another clock reads, at addresses that are not being written.
    Memory,
}

impl Role {
    const ALL: [Self; 5] = [Self::SamplesLevel, Self::SamplesGrayCode, Self::Settles, Self::Held, Self::Memory];

    /// rust-hdl's probes carry only names, so a role goes to the exporter as an empty namespace of this name.
    fn tag(self) -> String {
        format!("role {self:?}")
    }

    pub(crate) fn tagged(namespace: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|role| namespace.starts_with("role ") && role.tag() == namespace)
    }

    pub(crate) fn synchronizes(self) -> bool {
        matches!(self, Self::SamplesLevel | Self::SamplesGrayCode | Self::Settles)
    }
}

pub(crate) type LevelFlop = InRole<DFF<Bit>, { Role::SamplesLevel as usize }>;
pub(crate) type GrayFlop<T> = InRole<DFF<T>, { Role::SamplesGrayCode as usize }>;
pub(crate) type SettlingFlop<T> = InRole<DFF<T>, { Role::Settles as usize }>;
pub(crate) type HeldFlop<T> = InRole<DFF<T>, { Role::Held as usize }>;
pub(crate) type CrossingMemory<M> = InRole<M, { Role::Memory as usize }>;

/// The block `B` in every way, but that it tells the exporter its [`Role`].
#[derive(Default)]
pub(crate) struct InRole<B, const ROLE: usize>(B);

impl<B, const ROLE: usize> From<B> for InRole<B, ROLE> {
    fn from(block: B) -> Self {
        Self(block)
    }
}

impl<B, const ROLE: usize> Deref for InRole<B, ROLE> {
    type Target = B;

    fn deref(&self) -> &B {
        &self.0
    }
}

impl<B, const ROLE: usize> DerefMut for InRole<B, ROLE> {
    fn deref_mut(&mut self) -> &mut B {
        &mut self.0
    }
}

impl<B, const ROLE: usize> Logic for InRole<B, ROLE> {
    fn update(&mut self) {}
}

impl<B: Block, const ROLE: usize> Block for InRole<B, ROLE> {
    fn connect_all(&mut self) {
        self.0.connect_all();
    }

    fn update_all(&mut self) {
        self.0.update_all();
    }

    fn has_changed(&self) -> bool {
        self.0.has_changed()
    }

    fn accept(&self, name: &str, probe: &mut dyn Probe) {
        let tag = Role::ALL[ROLE].tag();
        probe.visit_start_namespace(&tag, self);
        probe.visit_end_namespace(&tag, self);
        self.0.accept(name, probe);
    }
}
