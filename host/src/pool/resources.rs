//! Cisco's `show port-resources module N`.

use super::{Mode, PoolError, RateMode, Settings};
use crate::diagnose::clean;
use crate::units::BitRate;

/// The port groups of one module, as the switch printed them.
#[derive(Debug, Clone, Default)]
pub struct Resources {
    groups: Vec<Group>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Group {
    pub number: u32,
    pub unallocated: Option<u32>,
    /// Whether `unallocated` was printed for the whole module.
    pub pool_is_modules: bool,
    pub bandwidth: Option<BitRate>,
    pub ports: Vec<(String, Settings)>,
}

impl Resources {
    /// Finds the port groups in pasted text, or returns `None` if it has none.
    pub fn parse(text: &str) -> Result<Option<Self>, PoolError> {
        let mut groups: Vec<Group> = Vec::new();
        let mut module_pool = None;
        for line in text.lines() {
            let line = clean(line).to_ascii_lowercase();
            let words: Vec<_> = line.trim_start_matches('>').split_whitespace().collect();
            match (&words[..], groups.last_mut()) {
                (["module", _], Some(_)) => return Err(PoolError::Group("paste one module at a time".into())),
                (["port-group", number], _) => groups.extend(number.parse().ok().map(|number| Group {
                    number,
                    unallocated: module_pool,
                    pool_is_modules: module_pool.is_some(),
                    ..Group::default()
                })),
                (["available", "dedicated", "buffers", .., count], None) => module_pool = count.parse().ok(),
                (["available", "dedicated", "buffers", .., count], Some(group)) => {
                    (group.unallocated, group.pool_is_modules) = (count.parse().ok(), false);
                }
                (["total", "bandwidth", .., number, unit], Some(group)) => {
                    group.bandwidth = format!("{number}{unit}").parse().ok()
                }
                ([name, cells @ ..], Some(group)) if name.starts_with("fc") && name.contains('/') => {
                    let unreadable =
                        || PoolError::Port(name.to_string(), "its row is not credits, bandwidth and rate mode".into());
                    group.ports.push((name.to_string(), row(cells).ok_or_else(unreadable)?));
                }
                _ => {}
            }
        }
        groups.retain(|group| !group.ports.is_empty());
        Ok((!groups.is_empty()).then_some(Self { groups }))
    }

    /// The numbers of the port groups.
    pub fn group_numbers(&self) -> Vec<u32> {
        self.groups.iter().map(|group| group.number).collect()
    }

    /// The group with this number, or else the one with this port, or else the first.
    pub(super) fn group(&self, number: Option<u32>, port: Option<&str>) -> Result<&Group, PoolError> {
        let has_port = |group: &&Group| group.ports.iter().any(|(name, _)| Some(name.as_str()) == port);
        let found = match number {
            Some(number) => self.groups.iter().find(|group| group.number == number),
            None => self.groups.iter().find(has_port).or(self.groups.first()),
        };
        found.ok_or_else(|| {
            PoolError::Group(format!("the pasted text has only the port groups {:?}", self.group_numbers()))
        })
    }
}

fn row(cells: &[&str]) -> Option<Settings> {
    let unused = Settings { in_service: false, mode: Mode::Auto, speed: None, rate_mode: None, credits: None };
    let (credits, gbps, rate_mode) = match *cells {
        ["(out-of-service)"] => return Some(unused),
        [credits, gbps, "shared"] => (credits, gbps, RateMode::Shared),
        [credits, gbps, "dedicated"] => (credits, gbps, RateMode::Dedicated),
        _ => return None,
    };
    Some(Settings {
        in_service: true,
        speed: Some(format!("{gbps}G").parse().ok()?),
        rate_mode: Some(rate_mode),
        credits: Some(credits.parse().ok()?),
        ..unused
    })
}
