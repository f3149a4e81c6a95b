//! Routes: the fewest hops, unless the file says otherwise.

use std::collections::VecDeque;

use super::model::Route;
use crate::scenario::plan::Plan;
use crate::scenario::validate::require;

impl Plan {
    fn switch_of(&self, port: usize) -> Option<usize> {
        self.switches.iter().position(|switch| switch.name == self.ports[port].node)
    }

    /// A later route wins over an earlier one.
    pub(super) fn route(&mut self, stated: &[Route]) -> Result<(), String> {
        let switches: Vec<_> = self.all_ports().map(|port| self.switch_of(port)).collect();
        for device in self.all_ports().filter(|&port| !self.ports[port].on_switch).collect::<Vec<_>>() {
            let mut towards = VecDeque::from([self.peer(device)]);
            while let Some(port) = towards.pop_front() {
                if let Some(switch) =
                    switches[port].filter(|&switch| !self.switches[switch].routes.contains_key(&device))
                {
                    self.switches[switch].routes.insert(device, (port, 0));
                    towards.extend(self.switches[switch].ports.iter().map(|&port| self.peer(port)));
                }
            }
        }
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
                let port =
                    self.switches[switch].ports.iter().copied().find(|&port| self.ports[self.peer(port)].node == *via);
                port.ok_or_else(|| format!("no link joins {} and {via:?}", route.at))?
            }
            None => self.switches[switch].routes.get(&device).ok_or("no links lead there")?.0,
        };
        let (lane, lanes) = (route.lane.unwrap_or(0), self.cable(port).lanes);
        require(lane < lanes, || {
            format!("{} has no lane {lane}: its link has `lanes = {lanes}`, counted from 0", self.ports[port].name)
        })?;
        require(lane == 0 || self.ports[self.peer(port)].on_switch, || "a device reads only lane 0".into())?;
        self.switches[switch].routes.insert(device, (port, lane));
        Ok(())
    }

    /// The ports that send a frame on its way from one device to another.
    pub(super) fn path(&self, source: usize, destination: usize) -> Result<Vec<usize>, String> {
        let (mut path, mut port, goal) = (vec![source], source, &self.ports[destination].name);
        while self.peer(port) != destination {
            let next =
                self.switch_of(self.peer(port)).and_then(|switch| self.switches[switch].routes.get(&destination));
            port = next.ok_or_else(|| format!("the way to {goal} ends at {}", self.ports[self.peer(port)].node))?.0;
            require(!path.contains(&port), || format!("the routes to {goal} loop through {}", self.ports[port].name))?;
            path.push(port);
        }
        Ok(path)
    }
}
