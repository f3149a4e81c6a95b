//! The plan file, and the ports' settings that follow from it.

use super::group::{Group, PortChange};
use super::profile::{Hardware, Profile};
use super::{Allocation, Mode, PoolError, RateMode, Resources, Settings, allocate};
use crate::sizing::{self, Link};
use crate::units::{BitRate, Distance, MeanFrameSize, Percent, Speed};
use serde::Deserialize;
use std::str::FromStr;

const MAX_PORTS: usize = 256;

/// A port group as it is and as it should be. Parse it from TOML; the default changes nothing.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    #[serde(rename = "version")]
    _version: serde::de::IgnoredAny,
    #[serde(default)]
    group: GroupEntry,
    #[serde(default, rename = "port")]
    ports: Vec<PortEntry>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct GroupEntry {
    profile: Option<Profile>,
    buffers: Option<u32>,
    reserved: Option<u32>,
    unallocated: Option<u32>,
    bandwidth: Option<BitRate>,
    shared_reserve: Option<BitRate>,
    oversubscription_limit: Option<bool>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct PortEntry {
    #[serde(default)]
    name: String,
    in_service: Option<bool>,
    mode: Option<Mode>,
    speed: Option<Speed>,
    rate_mode: Option<RateMode>,
    credits: Option<u32>,
    distance: Option<Distance>,
    frame_bytes: Option<MeanFrameSize>,
    margin: Option<Percent>,
    now: Option<Box<PortEntry>>,
}

impl FromStr for Plan {
    type Err = PoolError;

    fn from_str(text: &str) -> Result<Self, PoolError> {
        // The version first, since another version may have other keys.
        match text.parse::<toml::Table>()?.get("version") {
            Some(toml::Value::Integer(1)) => Ok(toml::from_str(text)?),
            _ => Err(PoolError::Version),
        }
    }
}

impl Plan {
    /// Works the plan out. With `resources`, the ports start as the switch printed them, in the
    /// group `number` or else the one that holds the plan's ports.
    pub fn allocate(&self, resources: Option<&Resources>, number: Option<u32>) -> Result<Allocation, PoolError> {
        let mut entries = Vec::new();
        for entry in &self.ports {
            for name in expand(&entry.name)? {
                if entries.iter().any(|(known, _)| *known == name) {
                    return Err(PoolError::Port(name, "it is in the plan twice".into()));
                }
                entries.push((name, entry));
            }
            if entries.len() > MAX_PORTS {
                return Err(PoolError::Group(format!("a plan has at most {MAX_PORTS} ports")));
            }
        }
        let first = entries.first().map(|(name, _)| name.as_str());
        let pasted = resources.map(|all| all.group(number, first)).transpose()?;

        let implied = match pasted.filter(|group| group.pool_is_modules) {
            Some(group) if group.ports.iter().any(|(_, port)| port.speed > Some(Speed::G4)) => Profile::Mds8G,
            Some(_) => Profile::Mds4G,
            None => Profile::Mds16G,
        };
        let mut hardware = self.group.profile.unwrap_or(implied).hardware();
        hardware.reserve_follows_speed &= self.group.shared_reserve.is_none();
        let bandwidth = self.group.bandwidth.or(pasted.and_then(|group| group.bandwidth));
        hardware.bandwidth = bandwidth.map(BitRate::bits_per_second).or(hardware.bandwidth);
        hardware.shared_reserve = (self.group.shared_reserve.map(BitRate::bits_per_second)).or(hardware.shared_reserve);

        let unchanged = |name: &String, now| PortChange { name: name.clone(), now, planned: now };
        let mut ports: Vec<_> = match pasted {
            Some(group) => group.ports.iter().map(|(name, now)| unchanged(name, *now)).collect(),
            None => entries.iter().map(|(name, _)| unchanged(name, hardware.fresh_port())).collect(),
        };
        for (name, entry) in &entries {
            let wrong = |problem| PoolError::Port(name.clone(), problem);
            let port = ports.iter_mut().find(|port| port.name == *name);
            let port = port.ok_or_else(|| wrong("it is not in the pasted port group".into()))?;
            if let Some(now) = &entry.now {
                if now.now.is_some() || !now.name.is_empty() {
                    return Err(wrong("`name` and `now` have no effect inside `now`".into()));
                }
                port.now = now.apply(port.now, &hardware).map_err(wrong)?;
            }
            port.planned = entry.apply(port.now, &hardware).map_err(wrong)?;
        }
        ports.iter().try_for_each(|port| check_name(&port.name, &hardware))?;
        if ports.is_empty() || (pasted.is_none() && hardware.ports.is_some_and(|count| count != ports.len())) {
            let expected = hardware.ports.map_or("its".into(), |count| format!("all {count}"));
            return Err(PoolError::Group(format!(
                "the plan lists {} ports; give the group {expected} ports as [[port]] tables, where a name may be a range such as \"fc1/2-12\"",
                ports.len()
            )));
        }

        let pool = self.group.pool(&hardware, pasted.and_then(|group| group.unallocated), &ports)?;
        let oversubscription_limit = self.group.oversubscription_limit.unwrap_or(true);
        Ok(allocate::allocate(Group { hardware, pool, oversubscription_limit, ports }))
    }
}

impl GroupEntry {
    fn pool(&self, hardware: &Hardware, pasted: Option<u32>, ports: &[PortChange]) -> Result<Option<i64>, PoolError> {
        let held: i64 = ports.iter().map(|port| port.now.buffers()).sum();
        let grows = ports.iter().map(|port| port.planned.buffers()).sum::<i64>() > held;
        let by_total = |total: u32| i64::from(total) - i64::from(self.reserved.unwrap_or(0));
        let by_rest = |rest: u32| held + i64::from(rest);
        let pool = (self.buffers.map(by_total).or(self.unallocated.or(pasted).map(by_rest)))
            .or(hardware.buffers.map(by_total));
        let problem = if self.buffers.is_some() && self.unallocated.is_some() {
            "give the group `buffers` or `unallocated`, not both"
        } else if self.reserved.is_some() && self.buffers.is_none() && self.unallocated.or(pasted).is_some() {
            "`reserved` has no effect beside the unallocated buffers, which already leave it out: remove it"
        } else if self.reserved.is_some() && pool.is_none() {
            "`reserved` has no effect without `buffers`"
        } else if hardware.bandwidth.is_none() && self.shared_reserve.is_some() {
            "`shared_reserve` has no effect unless the ports share a `bandwidth`"
        } else if pool.is_none() && grows && !hardware.has_no_pool {
            "the ports take more buffers than they hold now, so give the group `unallocated` or `buffers`"
        } else {
            return Ok(pool);
        };
        Err(PoolError::Group(problem.into()))
    }
}

impl PortEntry {
    fn apply(&self, before: Settings, hardware: &Hardware) -> Result<Settings, String> {
        let mode = self.mode.unwrap_or(before.mode);
        let speed = self.speed.or(before.speed).or(hardware.top_speed);
        if let Some(top) = hardware.top_speed.filter(|&top| speed > Some(top)) {
            return Err(format!("this hardware stops at {top}"));
        }
        if self.rate_mode == Some(RateMode::Dedicated) && speed.is_none() && hardware.bandwidth.is_some() {
            return Err("a dedicated port needs a `speed`".into());
        }
        let asked = match (self.credits, self.distance) {
            (Some(_), Some(_)) => return Err("give `credits` or `distance`, not both".into()),
            (_, Some(distance)) => Some(self.credits_for(distance, speed, hardware)?),
            _ if self.frame_bytes.is_some() || self.margin.is_some() => {
                return Err("`frame_bytes` and `margin` need a `distance`".into());
            }
            (credits, None) => credits,
        };
        let in_service = self.in_service.unwrap_or(before.in_service);
        if !in_service && hardware.is_brocade {
            return Err("a port of this switch always holds its buffers, so leave it in service".into());
        }
        if !in_service && asked.is_some() {
            return Err("a port out of service holds no credits; add `in_service = true`".into());
        }
        // Credits that were set by hand outlast a change of mode.
        let by_hand = before.credits.filter(|&credits| Some(credits) != hardware.default_for(before.mode));
        Ok(Settings {
            in_service,
            mode,
            speed: if in_service { speed } else { before.speed },
            rate_mode: self.rate_mode.or(before.rate_mode),
            credits: asked.or(by_hand).or(hardware.default_for(mode)).filter(|_| in_service),
        })
    }

    fn credits_for(&self, distance: Distance, speed: Option<Speed>, hardware: &Hardware) -> Result<u32, String> {
        let link = Link {
            speed: Some(speed.ok_or("a `distance` needs a `speed`")?),
            distance: Some(distance),
            frame: self.frame_bytes,
            margin: self.margin.unwrap_or_default(),
            ..Link::default()
        };
        let rules = sizing::size(&link).map_err(|error| error.to_string())?;
        let rule = if hardware.is_brocade { rules.brocade } else { rules.cisco };
        let credits =
            rule.and_then(|rule| rule.credits).ok_or("the vendor's rule has no answer for frames with no payload")?;
        // The vendors' rules leave out the turnaround, which is most of a short link's loop.
        let credits = credits.max(rules.port.and_then(|rule| rule.credits).unwrap_or(0));
        let credits = u32::try_from(credits).unwrap_or(u32::MAX);
        Ok(credits.max(hardware.nearest_credits(credits)))
    }
}

fn check_name(name: &str, hardware: &Hardware) -> Result<(), PoolError> {
    let is_number = |part: &str| part.parse::<u8>().is_ok();
    let (is_right, example) = match hardware.is_brocade {
        true => (name.parse().is_ok_and(|port: usize| hardware.ports.is_none_or(|all| port < all)), "\"0-23\""),
        false => {
            (name.strip_prefix("fc").is_some_and(|it| it.contains('/') && it.split('/').all(is_number)), "\"fc1/5\"")
        }
    };
    let problem = || format!("this hardware names its ports like {example}; check the group's `profile`");
    if is_right { Ok(()) } else { Err(PoolError::Port(name.into(), problem())) }
}

/// The ports in `fc1/5`, `fc1/2-12` or `0-23`. Names go into commands, so nothing else passes.
fn expand(name: &str) -> Result<Vec<String>, PoolError> {
    let ports = || {
        let lower = name.to_ascii_lowercase();
        let (prefix, range) = lower.split_at(lower.rfind('/').map_or(0, |at| at + 1));
        let slot = prefix.strip_prefix("fc").unwrap_or(prefix);
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let (first, last): (u8, u8) = (first.parse().ok()?, last.parse().ok()?);
        let is_plain = slot.bytes().all(|byte| byte.is_ascii_digit() || byte == b'/');
        (is_plain && first <= last).then(|| (first..=last).map(|port| format!("{prefix}{port}")).collect())
    };
    ports()
        .ok_or_else(|| PoolError::Port(name.into(), "write a `name` like \"fc1/5\", \"fc1/2-12\" or \"0-23\"".into()))
}
