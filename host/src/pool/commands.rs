//! The switch commands for a plan. Whatever frees buffers or bandwidth comes before whatever takes
//! them, so that every step fits if the last does.

use super::group::{Group, PortChange};
use super::profile::Hardware;
use super::settings::RateMode;
use crate::sizing::BROCADE_RESERVED;

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Release,
    Take,
}

pub(super) fn commands(group: &Group) -> Vec<String> {
    let hardware = &group.hardware;
    let mut lines = Vec::new();
    if !group.oversubscription_limit {
        let module = group.ports.iter().find_map(|port| Some(port.name.strip_prefix("fc")?.split_once('/')?.0));
        lines.extend(module.map(|module| format!("no rate-mode oversubscription-limit module {module}")));
    }
    let extends =
        |port: &PortChange| port.now.credits != port.planned.credits && hardware.is_extended(port.planned.credits);
    if hardware.needs_extended_feature && group.ports.iter().any(extends) {
        lines.push("feature fcrxbbcredit extended".into());
    }
    for phase in [Phase::Release, Phase::Take] {
        for port in &group.ports {
            let steps = if hardware.is_brocade { brocade(port, hardware) } else { cisco(port, hardware) };
            let mut steps = steps.into_iter().filter(|(when, _)| *when == phase).map(|(_, step)| step).peekable();
            if hardware.is_brocade {
                lines.extend(steps);
            } else if steps.peek().is_some() {
                lines.push(format!("interface {}", port.name));
                lines.extend(steps.map(|step| format!("  {step}")));
            }
        }
    }
    if !hardware.is_brocade && !lines.is_empty() {
        lines.insert(0, "configure terminal".into());
        lines.push("end".into());
    }
    lines
}

fn phase(takes: bool) -> Phase {
    if takes { Phase::Take } else { Phase::Release }
}

fn cisco(PortChange { now, planned, .. }: &PortChange, hardware: &Hardware) -> Vec<(Phase, String)> {
    let mut steps = Vec::new();
    let mut step = |takes: bool, command: &str| steps.push((phase(takes || !now.in_service), command.to_string()));
    if !planned.in_service {
        if now.in_service {
            step(false, "shutdown");
            step(false, "out-of-service");
        }
        return steps;
    }
    if !now.in_service {
        step(true, "no out-of-service");
    }

    // The speed first, since a dedicated port reserves its top speed at once.
    let takes_bandwidth = planned.dedicated_bandwidth() > now.dedicated_bandwidth();
    if let Some(speed) = planned.speed.filter(|_| planned.speed != now.speed && hardware.bandwidth.is_some()) {
        let command = match planned.speed == hardware.top_speed {
            true => "switchport speed auto".into(),
            false => format!("switchport speed auto max {}", speed.gfc() * 1000),
        };
        step(now.speed < planned.speed && !now.is_shared(), &command);
    }
    if let Some(mode) = planned.rate_mode.filter(|_| planned.rate_mode != now.rate_mode) {
        step(takes_bandwidth || mode == RateMode::Dedicated, &format!("switchport rate-mode {}", mode.name()));
    }

    let takes_buffers = planned.buffers() > now.buffers();
    let default = hardware.default_for(planned.mode);
    let follows_mode = now.credits == hardware.default_for(now.mode);
    let unaided = if follows_mode { default } else { now.credits };
    let mut commands = Vec::new();
    if let Some(credits) = planned.credits.filter(|_| planned.credits != unaided) {
        let extended = hardware.is_extended(planned.credits);
        if let Some(old) = now.credits.filter(|_| hardware.is_extended(now.credits) && !extended) {
            commands.push(format!("no switchport fcrxbbcredit extended {old}"));
        }
        commands.push(format!("switchport fcrxbbcredit {}{credits}", if extended { "extended " } else { "" }));
    }
    if planned.mode != now.mode {
        // A mode brings its default credits, unless fewer are already set.
        let at = if planned.credits < default { commands.len() } else { 0 };
        commands.insert(at, format!("switchport mode {}", planned.mode.name()));
    }
    for command in commands {
        step(takes_buffers, &command);
    }
    if !now.in_service {
        step(true, "no shutdown");
    }
    steps
}

fn brocade(PortChange { name, now, planned }: &PortChange, hardware: &Hardware) -> Vec<(Phase, String)> {
    let command = match planned.credits.filter(|_| planned.credits != now.credits) {
        None => return Vec::new(),
        Some(credits) if credits <= hardware.min_credits => format!("portcfglongdistance {name} L0"),
        Some(credits) => format!("portcfglongdistance {name} LS 1 -buffers {}", u64::from(credits) - BROCADE_RESERVED),
    };
    vec![(phase(planned.buffers() > now.buffers()), command)]
}
