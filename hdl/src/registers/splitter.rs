use crate::prelude::*;

use crate::interfaces::{BusInitiator, BusTarget};

/// Gives one register bus to several targets, and brings back the answer.
///
/// Latency: none. It has no state.
#[derive(LogicBlock, Default)]
pub(crate) struct BusSplitter {
    pub host: BusTarget,
    pub targets: Vec<BusInitiator>,
    /// For each target, where they have addresses of their own: the access is to those.
    pub selected: Vec<Signal<In, Bit>>,
}

impl BusSplitter {
    /// For tables that share a window. Each hears every access, answers in step with the first, and reads as zero
    /// outside its own registers.
    pub fn in_step(tables: usize) -> Self {
        Self { targets: (0..tables).map(|_| BusInitiator::default()).collect(), ..Self::default() }
    }

    /// For targets that hear an access only if they are `selected`, and answer in their own time.
    pub fn by_address(targets: usize) -> Self {
        Self { selected: (0..targets).map(|_| Signal::default()).collect(), ..Self::in_step(targets) }
    }
}

impl Logic for BusSplitter {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..self.targets.len() {
            self.targets[i].address.next = self.host.address.val();
            self.targets[i].write_data.next = self.host.write_data.val();
            self.targets[i].read.next = self.host.read.val();
            self.targets[i].write.next = self.host.write.val();
        }
        self.host.done.next = self.targets[0].done.val();
        self.host.read_data.next = self.targets[0].read_data.val();
        for i in self.selected.len().max(1)..self.targets.len() {
            self.host.read_data.next = self.host.read_data.val() | self.targets[i].read_data.val();
        }
        for i in 0..self.selected.len() {
            self.targets[i].read.next = self.host.read.val() & self.selected[i].val();
            self.targets[i].write.next = self.host.write.val() & self.selected[i].val();
        }
        for i in 1..self.selected.len() {
            if self.targets[i].done.val() {
                self.host.done.next = true;
                self.host.read_data.next = self.targets[i].read_data.val();
            }
        }
    }
}
