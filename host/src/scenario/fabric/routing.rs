//! Routes: the fewest hops, unless the file says otherwise.

use std::collections::{BTreeMap, VecDeque};

use super::model::Route;
use super::plan::{Plan, peer};
use crate::scenario::validate::require;

/// For a switch and a device's port: the port and the lane to leave by.
pub(super) type Routes = BTreeMap<(usize, usize), (usize, usize)>;

impl Plan {
    pub fn ports_of(&self, switch: usize) -> impl Iterator<Item = usize> {
        (0..self.ports.len()).filter(move |&port| self.ports[port].node == self.switches[switch])
    }

    fn switch_of(&self, port: usize) -> Option<usize> {
        self.switches.iter().position(|name| *name == self.ports[port].node)
    }

    /// A later route wins over an earlier one.
    pub fn route<'a>(&mut self, stated: impl Iterator<Item = &'a Route>) -> Result<(), String> {
        let mut routes = Routes::new();
        for device in (0..self.ports.len()).filter(|&port| !self.ports[port].on_switch) {
            let mut towards = VecDeque::from([peer(device)]);
            while let Some(port) = towards.pop_front() {
                if let Some(switch) = self.switch_of(port).filter(|&switch| !routes.contains_key(&(switch, device))) {
                    routes.insert((switch, device), (port, 0));
                    towards.extend(self.ports_of(switch).map(peer));
                }
            }
        }
        self.routes = routes;
        for route in stated {
            self.add(route).map_err(|problem| format!("the route at {} to {}: {problem}", route.at, route.to))?;
        }
        Ok(())
    }

    fn add(&mut self, route: &Route) -> Result<(), String> {
        let (switch, device) = (self.switch(&route.at)?, self.device(&route.to)?);
        require(route.via.is_some() || route.lane.is_some(), || "it needs `via`, `lane` or both".into())?;
        let port = match &route.via {
            Some(via) => {
                let port = self.ports_of(switch).find(|&port| self.ports[peer(port)].node == *via);
                port.ok_or_else(|| format!("no link joins {} and {via:?}", route.at))?
            }
            None => self.routes.get(&(switch, device)).ok_or("no links lead there")?.0,
        };
        let (lane, lanes) = (route.lane.unwrap_or(0), self.link(port).lanes());
        require(lane < lanes, || {
            format!("{} has no lane {lane}: its link has `lanes = {lanes}`, counted from 0", self.ports[port].name)
        })?;
        self.routes.insert((switch, device), (port, lane));
        Ok(())
    }

    /// The ports that send a frame on its way from one device to another.
    pub fn path(&self, source: usize, destination: usize) -> Result<Vec<usize>, String> {
        let (mut path, mut port, goal) = (vec![source], source, &self.ports[destination].name);
        while peer(port) != destination {
            let next = self.switch_of(peer(port)).and_then(|switch| self.routes.get(&(switch, destination)));
            port = next.ok_or_else(|| format!("the way to {goal} ends at {}", self.ports[peer(port)].node))?.0;
            require(!path.contains(&port), || format!("the routes to {goal} loop through {}", self.ports[port].name))?;
            path.push(port);
        }
        Ok(path)
    }
}
