//! What to do about a verdict.

use super::{PortFigures, PortKind, PortVerdict, credit_loop};
use crate::sizing::{self, Link};

pub(super) fn needed_credits(port: &PortFigures) -> Option<u64> {
    let link =
        Link { speed: port.speed, distance: port.distance, frame: Some(port.mean_frame_out()?), ..Link::default() };
    // A switch is held to Cisco's rule, but on a short fibre that asks for too few, as it ignores turnaround.
    let by_rule = sizing::size(&link).ok()?.cisco?.credits.filter(|_| port.kind.is_some());
    let needed = port.credits_needed.or(by_rule.max(credit_loop::credits_for_a_prompt_peer(port)))?;
    (Some(needed) > port.tx_credits.or(port.tx_credit_remaining)).then_some(needed)
}

pub(super) fn next_step(verdict: PortVerdict, port: &PortFigures, needed: Option<u64>) -> Option<String> {
    Some(match verdict {
        PortVerdict::Idle | PortVerdict::Healthy => return None,
        PortVerdict::LostCredits => {
            let has_acted = port.bb_scs_actions.max(port.bb_scr_actions) > Some(0);
            let bb_sc = match port.bb_sc_n {
                Some(0) => "turn BB_SC on at both ends, and reset the link to get the lost credits back",
                None if !has_acted => "see that BB_SC is on at both ends",
                _ => "keep BB_SC on",
            };
            format!("check the optics, connectors and fibre at both ends, and {bb_sc}; more credits would only hide the loss")
        }
        PortVerdict::DamagedLink => "check the optics, connectors and fibre at both ends: clean them, read the light levels, and swap one part at a time".into(),
        PortVerdict::TooFewCredits => match needed.zip(port.mean_frame_out()) {
            Some((credits, frame)) => format!("raise the peer's receive credits to {credits} or more (for the {frame}-byte frames that this port sends)"),
            None => "raise the peer's receive credits".into(),
        },
        PortVerdict::SlowDrain if port.stall_notices > Some(0) => "find why this host is slow to take its frames, or lower its queue depths; more credits will not help".into(),
        PortVerdict::SlowDrain => "look at the device on this port or, if it is a switch, follow the wait to that switch's ports; more credits will not help".into(),
        PortVerdict::Victim => "find the port that these frames leave by: it will show time at zero credit or time-outs".into(),
        PortVerdict::Undecided => what_would_decide(port),
    })
}

fn what_would_decide(port: &PortFigures) -> String {
    if port.kind == Some(PortKind::PortChannel) {
        return "diagnose the member ports".into();
    }
    if port.kind == Some(PortKind::Host) {
        return "diagnose the switch port that it is plugged into".into();
    }
    let lacks_counters =
        port.txwait_seconds().is_none() || !credit_loop::waits(port) || port.mean_frame_out().is_none();
    let command = match port.kind {
        Some(PortKind::Brocade) => "`date; portstatsshow PORT`",
        Some(_) => "`show clock` and `show interface PORT counters detailed`",
        None => "the port's counters",
    };
    let paste = (lacks_counters || port.age().is_none() || port.hour_txwait_share > port.recent_txwait_share)
        .then(|| format!("paste {command} twice, a minute apart"));
    let flags = [
        (port.speed.is_none(), "--speed"),
        (port.distance.is_none(), "--distance"),
        (port.tx_credits.is_none(), "--credits (the peer's receive credits)"),
    ];
    let flags: Vec<_> =
        flags.iter().filter(|(missing, _)| *missing && credit_loop::waits(port)).map(|&(_, flag)| flag).collect();
    let give = (!flags.is_empty()).then(|| format!("give {}", flags.join(", ")));
    let steps: Vec<_> = paste.into_iter().chain(give).collect();
    if steps.is_empty() {
        return "check the fibre's length, and diagnose the peer's counters".into();
    }
    steps.join("; ")
}
