//! What lies between ports in a fabric. Switches and extenders are models, not gateware.
//!
//! They tie ports together with no fibre between, so a network that has any runs one cycle at a
//! time on one thread. A plain link never comes here.

mod extender;
mod switch;

pub(crate) use extender::Extender;
pub(crate) use switch::Switch;
pub use switch::{Blocked, Channel, Route};

use crate::Station;

#[derive(Default)]
pub(crate) struct Fabric {
    pub switches: Vec<Switch>,
    pub extenders: Vec<Extender>,
}

impl Fabric {
    pub fn step(&mut self, stations: &mut [Station], cycle: u64) {
        self.switches.iter_mut().for_each(|switch| switch.step(stations, cycle));
        self.extenders.iter_mut().for_each(Extender::step);
        for station in stations {
            station.run_until(cycle + 1);
            station.monitor.follow_lanes();
        }
    }
}
