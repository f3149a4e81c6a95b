//! Adds a plan up, and finds ways out when it does not fit.

use super::group::{Group, PortChange};
use super::{Mode, RateMode, commands};
use serde::Serialize;

/// A plan, worked out.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Allocation {
    /// Whether the hardware can do it.
    pub fits: bool,
    /// Every port of the group.
    pub ports: Vec<PortChange>,
    /// The buffer pool, if its size is known.
    pub buffers: Option<Budget>,
    /// The bandwidth in bits per second, if the ports share any.
    pub bandwidth: Option<Budget>,
    /// Why it does not fit.
    pub problems: Vec<String>,
    /// Changes that would solve a problem.
    pub remedies: Vec<String>,
    /// If it fits, the switch commands, in an order in which every step fits.
    pub commands: Vec<String>,
    /// What to know before typing them.
    pub warnings: Vec<String>,
}

/// Something that ports share.
#[derive(Debug, Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct Budget {
    /// What there is.
    pub total: i64,
    /// What the plan takes.
    pub allocated: i64,
    /// The rest, negative if the plan takes too much.
    pub left: i64,
}

impl Budget {
    fn new(total: i64, allocated: i64) -> Self {
        Self { total, allocated, left: total - allocated }
    }
}

pub(super) fn allocate(group: Group) -> Allocation {
    let buffers = group.ports.iter().map(|port| port.planned.buffers()).sum();
    let bandwidth = bandwidth_taken(&group, group.oversubscription_limit);
    let mut result = Allocation {
        buffers: group.pool.map(|total| Budget::new(total, buffers)),
        bandwidth: group.hardware.bandwidth.map(|total| Budget::new(total as i64, bandwidth)),
        ..Allocation::default()
    };
    result.check_ranges(&group);
    result.check_buffers(&group);
    result.check_bandwidth(&group);
    if result.problems.is_empty() {
        match commands::commands(&group) {
            Ok(commands) => (result.commands, result.warnings) = (commands, warnings(&group)),
            Err(blocked) => result.explain(&blocked),
        }
    }
    Allocation { fits: result.problems.is_empty(), ports: group.ports, ..result }
}

fn bandwidth_taken(group: &Group, limit: bool) -> i64 {
    group.ports.iter().map(|port| group.hardware.bandwidth_of(&port.planned, limit)).sum()
}

/// Names the fewest of these ports whose amounts cover `short`, if any do. Later ports go first.
fn enough<'a>(offers: impl Iterator<Item = (&'a PortChange, i64)>, mut short: i64) -> Option<String> {
    let mut offers: Vec<_> = offers.filter(|&(_, amount)| amount > 0).collect();
    offers.sort_by_key(|&(_, amount)| amount);
    let mut names = Vec::new();
    while short > 0 {
        let (port, amount) = offers.pop()?;
        names.insert(0, port.name.as_str());
        short -= amount;
    }
    Some(names.join(", "))
}

/// Brings the largest of these ports down to the highest level that frees `short`, if one from `floor` up does.
fn level_down(ports: &[&PortChange], floor: u32, short: i64) -> Option<String> {
    let freed = |level: i64| ports.iter().map(|port| (port.planned.buffers() - level).max(0)).sum::<i64>();
    let (mut level, mut too_high) = (i64::from(floor), ports.iter().map(|port| port.planned.buffers()).max()?);
    if freed(level) < short {
        return None;
    }
    while too_high - level > 1 {
        let middle = level.midpoint(too_high);
        *(if freed(middle) >= short { &mut level } else { &mut too_high }) = middle;
    }
    let names: Vec<_> = ports.iter().filter(|port| port.planned.buffers() > level).map(|port| &*port.name).collect();
    Some(format!("shrink {} to {level} credits", names.join(", ")))
}

impl Allocation {
    fn check_ranges(&mut self, group: &Group) {
        // What the switch has now, it accepts.
        for PortChange { name, planned, .. } in group.ports.iter().filter(|port| port.now != port.planned) {
            let Some(credits) = planned.credits else { continue };
            let nearest = group.hardware.nearest_credits(credits);
            let plain = group.hardware.extended.map(|(plain, _)| plain);
            let most =
                group.hardware.max_shared_credits.or(plain).filter(|_| planned.rate_mode == Some(RateMode::Shared));
            if let Some(most) = most.filter(|&most| credits > most) {
                self.problems.push(format!("{name} needs {credits} credits, and a shared port takes at most {most}"));
                self.remedies.push(format!("make {name} dedicated, or give it {most} credits"));
            } else if nearest != credits {
                self.problems.push(format!("{name} cannot have {credits} credits on this hardware"));
                self.remedies.push(format!("give {name} {nearest} credits"));
            }
        }
    }

    fn explain(&mut self, commands::Blocked { port, command, short }: &commands::Blocked) {
        let lack =
            if short[0] > 0 { format!("{} buffers", short[0]) } else { format!("{}Gbps", short[1] as f64 / 1e9) };
        self.problems
            .push(format!("the end fits, but on the way `{command}` on {port} needs {lack} more than are free"));
        self.remedies.push(format!("free {lack} on another port first, and give them back in a second plan"));
    }

    fn check_buffers(&mut self, group: &Group) {
        let Some(short) = self.buffers.map(|pool| -pool.left).filter(|&short| short > 0) else {
            return;
        };
        self.problems.push(format!("the ports need more buffers than the pool has, by {short}"));
        let (growing, others): (Vec<_>, Vec<_>) =
            group.ports.iter().partition(|port| port.planned.buffers() > port.now.buffers());
        let least = group.hardware.min_credits;
        let alone: Vec<_> = growing.iter().filter_map(|&port| level_down(&[port], least, short)).collect();
        if alone.is_empty() {
            let all: Vec<_> = group.ports.iter().collect();
            self.remedies.extend(level_down(&growing, least, short).or_else(|| level_down(&all, least, short)));
        }
        self.remedies.extend(alone);
        let above = |floor: u32| others.iter().map(move |&port| (port, port.planned.buffers() - i64::from(floor)));
        if let Some(floor) = group.hardware.default_for(Mode::F) {
            let names = enough(above(floor), short);
            self.remedies.extend(names.map(|names| format!("shrink {names} to {floor} credits, as in F mode")));
        }
        if !group.hardware.is_brocade {
            self.remedies.extend(enough(above(0), short).map(|names| format!("take {names} out of service")));
        }
    }

    fn check_bandwidth(&mut self, group: &Group) {
        let Some(Budget { total, left, .. }) = self.bandwidth.filter(|budget| budget.left < 0) else {
            return;
        };
        self.problems.push(format!("the ports need more bandwidth than the group has, by {}Gbps", -left as f64 / 1e9));
        if group.oversubscription_limit {
            let shared = group.ports.iter().filter(|port| port.planned.is_shared());
            let names = enough(shared.map(|port| (port, group.holdings(&port.planned)[1])), -left);
            self.remedies.extend(names.map(|names| format!("take {names} out of service")));
            if bandwidth_taken(group, false) <= total {
                self.remedies.push("set `oversubscription_limit = false`".into());
            }
        }
        let dedicated = group.ports.iter().map(|port| (port, port.planned.dedicated_bandwidth()));
        self.remedies.extend(
            enough(dedicated, -left).map(|names| format!("lower the speed of {names}, or use shared rate mode there")),
        );
    }
}

fn warnings(group: &Group) -> Vec<String> {
    let hardware = &group.hardware;
    let changed = || group.ports.iter().filter(|port| port.now != port.planned);
    let about = |test: &dyn Fn(&PortChange) -> bool, warning: &str| {
        let names: Vec<_> = changed().filter(|port| test(port)).map(|port| port.name.as_str()).collect();
        (!names.is_empty()).then(|| format!("{}: {warning}", names.join(", ")))
    };
    [
        about(&|port| port.now.in_service && port.planned.in_service, "the change flaps the link"),
        about(&|port| port.now.in_service && !port.planned.in_service, "the link goes down and stays down"),
        about(
            &|port| hardware.bandwidth.is_none() && port.now.speed.is_some() && port.now.speed != port.planned.speed,
            "the commands leave the speed alone, so set it yourself",
        ),
        about(&|port| hardware.is_extended(port.planned.credits), "extended credits need a licence"),
        about(&|port| port.planned.credits > Some(4095), "as we recall, 16G modules stop at 4095 credits and 32G ones at 8191"),
        about(
            &|port| port.planned.mode == Mode::E && port.planned.rate_mode == Some(RateMode::Shared),
            "as we recall, a shared port cannot be an ISL: make it dedicated",
        ),
        about(
            &|port| port.planned.rate_mode.is_none() && hardware.max_shared_credits.is_some_and(|most| port.planned.credits > Some(most)),
            "only a dedicated port takes this many credits; give it a `rate_mode`",
        ),
        about(&|port| hardware.is_brocade && port.planned.mode != Mode::F && port.planned.buffers() > port.now.buffers(), "long-distance modes may need a licence"),
        about(
            &|port| hardware.pool_is_approximate && port.planned.in_service,
            "the pool belongs to the whole module and its use is no plain sum, so check `show port-resources` afterwards",
        ),
        about(
            &|port| hardware.bandwidth.is_some() && hardware.shared_reserve.is_none() && port.planned.dedicated_bandwidth() > port.now.dedicated_bandwidth(),
            "what shared ports reserve is not counted; give the group a `profile` or a `shared_reserve`",
        ),
    ]
    .into_iter()
    .flatten()
    .chain((!group.oversubscription_limit).then(|| {
        "the oversubscription limit is the whole module's; as we recall, all its shared ports must be down to lift it".into()
    }))
    .collect()
}
