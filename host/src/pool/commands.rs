//! The switch commands for a plan, in an order in which every step fits.

use std::collections::VecDeque;

use super::group::{Group, PortChange};
use super::profile::Hardware;
use super::settings::{Mode, RateMode, Settings};
use crate::sizing::BROCADE_RESERVED;
use crate::units::Speed;

/// A step that does not fit, in any order that we know.
pub(super) struct Blocked {
    pub port: String,
    pub command: String,
    /// In buffers, and in bandwidth.
    pub short: [i64; 2],
}

/// One port's commands in the order that it needs them, each with the port as it leaves it.
struct Chain {
    state: Settings,
    steps: VecDeque<(String, Settings)>,
}

impl Chain {
    fn last(&self) -> Settings {
        self.steps.back().map_or(self.state, |(_, after)| *after)
    }

    fn push(&mut self, command: impl Into<String>, change: impl FnOnce(&mut Settings)) {
        let mut after = self.last();
        change(&mut after);
        self.steps.push_back((command.into(), after));
    }
}

/// Marks a Cisco command that is in no document that we have read.
fn recalled(command: &str) -> String {
    format!("{command}  ! recalled, not checked")
}

pub(super) fn commands(group: &Group) -> Result<Vec<String>, Blocked> {
    let (hardware, steps) = (&group.hardware, schedule(group)?);
    if hardware.is_brocade {
        return Ok(steps.into_iter().map(|(_, command)| command).collect());
    }
    let mut lines = if group.oversubscription_limit { Vec::new() } else { lift_the_limit(group) };
    if steps.iter().any(|(_, command)| command.starts_with("switchport fcrxbbcredit extended")) {
        let feature = "feature fcrxbbcredit extended";
        lines.push(if hardware.needs_extended_feature { feature.into() } else { recalled(feature) });
    }
    for run in steps.chunk_by(|a, b| a.0 == b.0) {
        lines.push(format!("interface {}", group.ports[run[0].0].name));
        lines.extend(run.iter().map(|(_, command)| format!("  {command}")));
    }
    if lines.is_empty() {
        return Ok(lines);
    }
    // `out-of-service` asks y/n, which would swallow the next pasted line.
    let asks = steps.iter().any(|(_, command)| command == "out-of-service");
    let (quiet, loud) = asks.then(|| (recalled("terminal dont-ask"), recalled("no terminal dont-ask"))).unzip();
    Ok(quiet.into_iter().chain(["configure terminal".into()]).chain(lines).chain(["end".into()]).chain(loud).collect())
}

fn lift_the_limit(group: &Group) -> Vec<String> {
    let module = group.ports.iter().find_map(|port| Some(port.name.strip_prefix("fc")?.split_once('/')?.0));
    let on_shared_ports = |command: &str| -> Vec<String> {
        let shared = group.ports.iter().filter(|port| port.now.is_shared());
        shared.flat_map(|port| [format!("interface {}", port.name), format!("  {}", recalled(command))]).collect()
    };
    let lift = module.map(|module| format!("no rate-mode oversubscription-limit module {module}"));
    [on_shared_ports("shutdown"), Vec::from_iter(lift), on_shared_ports("no shutdown")].concat()
}

/// Each port's number with a command. Whatever frees something goes first, and then a port whose commands all fit.
fn schedule(group: &Group) -> Result<Vec<(usize, String)>, Blocked> {
    let chain =
        |port| if group.hardware.is_brocade { brocade(port, &group.hardware) } else { cisco(port, &group.hardware) };
    let mut chains: Vec<_> = group.ports.iter().map(chain).collect();
    let totals = [group.pool, group.hardware.bandwidth.map(|total| total as i64)];
    let rise = |from: &Settings, to: &Settings| [0, 1].map(|at| group.holdings(to)[at] - group.holdings(from)[at]);
    let mut done = Vec::new();
    loop {
        for (port, chain) in chains.iter_mut().enumerate() {
            while let Some((command, after)) =
                chain.steps.pop_front_if(|(_, after)| rise(&chain.state, after).iter().all(|&more| more <= 0))
            {
                chain.state = after;
                done.push((port, command));
            }
        }
        let held = |at: usize| chains.iter().map(|chain| group.holdings(&chain.state)[at]).sum::<i64>();
        let free = [0, 1].map(|at| totals[at].map_or(i64::MAX / 2, |total| (total - held(at)).max(0)));
        let obstacle = |port: usize| {
            chains[port].steps.iter().find_map(|(command, after)| {
                let short = [0, 1].map(|at| rise(&chains[port].state, after)[at] - free[at]);
                let command = command.split("  ").next().unwrap_or_default().into();
                short.iter().any(|&lack| lack > 0).then(|| Blocked {
                    port: group.ports[port].name.clone(),
                    command,
                    short,
                })
            })
        };
        // A port that takes more on the way than in the end goes while there is room.
        let overshoot = |chain: &Chain| chain.steps.iter().map(|(_, after)| rise(&chain.last(), after)).max();
        let mut waiting: Vec<_> = (0..chains.len()).filter(|&port| !chains[port].steps.is_empty()).collect();
        waiting.sort_by_key(|&port| std::cmp::Reverse(overshoot(&chains[port])));
        let Some(port) = waiting.iter().copied().find(|&port| obstacle(port).is_none()) else {
            return waiting.first().and_then(|&port| obstacle(port)).map_or(Ok(done), Err);
        };
        chains[port].state = chains[port].last();
        done.extend(chains[port].steps.drain(..).map(|(command, _)| (port, command)));
    }
}

fn cisco(PortChange { now, planned, .. }: &PortChange, hardware: &Hardware) -> Chain {
    let mut chain = Chain { state: *now, steps: VecDeque::new() };
    if !planned.in_service {
        if now.in_service {
            chain.push("shutdown", |_| {});
            chain.push("out-of-service", |port| port.in_service = false);
        }
        return chain;
    }
    if !now.in_service {
        // It comes back with its defaults, and can be changed only then.
        let fresh = hardware.fresh_port();
        let credits = fresh.credits.or(hardware.max_shared_credits.filter(|_| planned.credits.is_some()));
        chain.push(recalled("no out-of-service"), |port| *port = Settings { credits, ..fresh });
    }
    let start = chain.last();
    // Only a dedicated port takes many credits.
    let credits_first = match planned.rate_mode.filter(|_| planned.rate_mode != start.rate_mode) {
        Some(mode) => mode == RateMode::Shared,
        None => planned.buffers() < start.buffers(),
    };
    let mut parts = [set_bandwidth, set_credits];
    parts.rotate_left(usize::from(credits_first));
    parts.iter().for_each(|part| part(&mut chain, planned, hardware));
    if !now.in_service {
        chain.push("no shutdown", |_| {});
    }
    chain
}

fn set_bandwidth(chain: &mut Chain, planned: &Settings, hardware: &Hardware) {
    let now = chain.last();
    let set_rate_mode = |chain: &mut Chain, mode: RateMode| {
        if planned.rate_mode == Some(mode) && now.rate_mode != Some(mode) {
            chain.push(format!("switchport rate-mode {}", mode.name()), |port| port.rate_mode = Some(mode));
        }
    };
    // The speed is set while the port is shared, since a dedicated one reserves all of it.
    set_rate_mode(chain, RateMode::Shared);
    if let Some(speed) = planned.speed.filter(|_| planned.speed != now.speed && hardware.bandwidth.is_some()) {
        let command = match speed {
            _ if planned.speed == hardware.top_speed => recalled("switchport speed auto"),
            Speed::G1 => "switchport speed 1000".into(),
            _ => format!("switchport speed auto max {}", speed.gfc() * 1000),
        };
        chain.push(command, |port| port.speed = planned.speed);
    }
    set_rate_mode(chain, RateMode::Dedicated);
}

fn set_credits(chain: &mut Chain, planned: &Settings, hardware: &Hardware) {
    let (now, default) = (chain.last(), hardware.default_for(planned.mode));
    let follows_mode = now.credits == hardware.default_for(now.mode);
    let unaided = if follows_mode { default } else { now.credits };
    let set_mode = |chain: &mut Chain, credits| {
        if chain.last().mode != planned.mode {
            let command = format!("switchport mode {}", planned.mode.name());
            chain.push(command, |port| (port.mode, port.credits) = (planned.mode, credits));
        }
    };
    // A mode brings its default credits, unless fewer are set first.
    if planned.credits >= default || planned.credits == unaided {
        set_mode(chain, unaided);
    }
    if let Some(credits) = planned.credits.filter(|_| planned.credits != unaided) {
        let extended = hardware.is_extended(planned.credits);
        if let Some(old) = now.credits.filter(|_| hardware.is_extended(now.credits) && !extended) {
            chain.push(recalled(&format!("no switchport fcrxbbcredit extended {old}")), |_| {});
        }
        let command = format!("switchport fcrxbbcredit {}{credits}", if extended { "extended " } else { "" });
        chain.push(command, |port| port.credits = planned.credits);
    }
    set_mode(chain, planned.credits);
}

fn brocade(PortChange { name, now, planned }: &PortChange, hardware: &Hardware) -> Chain {
    let mut chain = Chain { state: *now, steps: VecDeque::new() };
    let extra = |port: &Settings| Some((port.mode == Mode::F, port.credits.filter(|&it| it > hardware.min_credits)?));
    let f_port = |arguments: String| format!("portcfgfportbuffers {arguments}  # arguments recalled, not checked");
    let (from, to) = (extra(now), extra(planned));
    if let Some((was_f, _)) = from.filter(|&(was_f, _)| to.is_none_or(|(is_f, _)| is_f != was_f)) {
        let command =
            if was_f { f_port(format!("--disable {name}")) } else { format!("portcfglongdistance {name} L0") };
        chain.push(command, |port| port.credits = Some(hardware.min_credits));
    }
    if let Some((is_f, credits)) = to.filter(|_| to != from) {
        let command = match is_f {
            true => f_port(format!("--enable {name} {credits}")),
            false => format!("portcfglongdistance {name} LS 1 -buffers {}", u64::from(credits) - BROCADE_RESERVED),
        };
        chain.push(command, |port| port.credits = planned.credits);
    }
    chain
}
