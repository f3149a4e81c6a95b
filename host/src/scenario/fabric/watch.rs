//! What is seen of a fabric while it runs: rates, who waits for whom, rings of waiting, and lost credit.

use std::collections::BTreeMap;
use std::ops::Range;

use bbcredit_hdl::protocol::GAP_WORDS;
use bbcredit_sim::{Account, Channel, Network};

use super::plan::{Plan, address, peer};

/// Cycles between glances at the status pins. A prime, so as not to keep step with the frames.
pub(super) const GLANCE_CYCLES: u64 = 17;
const GLANCES_PER_AUDIT: u64 = 8;
/// Steps in the history of a run.
const STEPS: usize = 60;
/// Two of the largest frames. By then a freed buffer's credit has left, whatever was on the line.
const SETTLED_CYCLES: u64 = 1200;

#[derive(Clone, Default)]
pub(super) struct FlowWatch {
    pub frames: u64,
    pub busy_cycles: u64,
    pub history: Vec<f64>,
    last_delivery: u64,
}

#[derive(Clone, Default)]
pub(super) struct PortWatch {
    /// Sums over the glances after the warm-up.
    pub occupied: u64,
    pub buffers_used: u64,
    pub down: u64,
    /// For each output of its switch, the glances at which a frame from this port waited for it.
    pub blocked_by: BTreeMap<usize, u64>,
    pub history: Vec<f64>,
    /// The most at any time, and those at the last look.
    pub credits_lost: u32,
    pub credits_still_lost: u32,
    /// Cycles that light and the return delay add to a credit's trip.
    pub round_trip: u64,
    /// When its device last read a frame.
    pub last_read: u64,
    /// Each lane's frames outstanding here and unanswered at the peer, and when the last frame left.
    state: (Vec<(u32, u32)>, u64),
    still_since: u64,
}

pub(super) struct Deadlock {
    /// The outputs, each waiting on the next.
    pub ring: Vec<Channel>,
    /// When its last frame stopped.
    pub since: u64,
    pub stands: bool,
}

pub(super) struct Watch<'a> {
    plan: &'a Plan,
    /// The cycles in which traffic is offered, and those after the warm-up.
    pub offered: Range<u64>,
    pub measured: Range<u64>,
    /// Those after the warm-up.
    pub glances: u64,
    all_glances: u64,
    glances_by_step: [u64; STEPS],
    pub flows: Vec<FlowWatch>,
    pub ports: Vec<PortWatch>,
    /// The first one.
    pub deadlock: Option<Deadlock>,
}

fn account(network: &Network, Channel { port, lane }: Channel) -> Account {
    network.ports()[port].monitor().account(lane).unwrap_or_default()
}

impl<'a> Watch<'a> {
    /// Traffic starts now.
    pub fn new(plan: &'a Plan, network: &mut Network) -> Self {
        let (now, history) = (network.cycle(), vec![0.0; STEPS]);
        let end = now + plan.speed.cycles(plan.duration);
        plan.flows.iter().for_each(|flow| drop(network.ports_mut()[flow.destination].take_sunk_frames()));
        Self {
            plan,
            offered: now..end,
            measured: now + plan.speed.cycles(plan.warm_up)..end,
            glances: 0,
            all_glances: 0,
            glances_by_step: [0; STEPS],
            flows: vec![
                FlowWatch { history: history.clone(), last_delivery: now, ..FlowWatch::default() };
                plan.flows.len()
            ],
            ports: vec![PortWatch { history, still_since: now, ..PortWatch::default() }; plan.ports.len()],
            deadlock: None,
        }
    }

    /// A cycle's place in the history, in steps.
    fn place(&self, cycle: u64) -> f64 {
        (cycle - self.offered.start) as f64 * STEPS as f64 / (self.offered.end - self.offered.start) as f64
    }

    /// The share of each step for which a port had no credit.
    pub fn starvation(&self, port: usize) -> Vec<f64> {
        self.ports[port].history.iter().zip(self.glances_by_step).map(|(sum, glances)| sum / glances as f64).collect()
    }

    pub fn glance(&mut self, network: &mut Network) {
        let now = network.cycle();
        if self.offered.contains(&now) {
            let (step, counts) = (self.place(now) as usize, u64::from(self.measured.contains(&now)));
            self.glances_by_step[step] += 1;
            self.glances += counts;
            for (seen, status) in self.ports.iter_mut().zip(network.ports().iter().map(|port| port.status())) {
                seen.history[step] += f64::from(status.link_up && status.tx_credit_remaining == 0);
                seen.down += counts * u64::from(!status.link_up);
                seen.occupied += counts * u64::from(status.buffers_used > 0);
                seen.buffers_used += counts * u64::from(status.buffers_used);
            }
            for blocked in network.blocked() {
                *self.ports[blocked.input.port].blocked_by.entry(blocked.output.port).or_default() += counts;
            }
        }
        self.all_glances += 1;
        if self.all_glances.is_multiple_of(GLANCES_PER_AUDIT) {
            self.audit(network);
        }
    }

    pub fn audit(&mut self, network: &mut Network) {
        self.count_deliveries(network);
        for port in 0..self.ports.len() {
            self.ports[port].round_trip = self.round_trip(network, port);
            self.look_for_lost_credit(network, port);
        }
        match &mut self.deadlock {
            Some(first) => first.stands &= is_ring(network, &first.ring),
            None => self.deadlock = find_ring(network),
        }
    }

    fn count_deliveries(&mut self, network: &mut Network) {
        let plan = self.plan;
        for port in plan.flows.iter().map(|flow| flow.destination) {
            for frame in network.ports_mut()[port].take_sunk_frames() {
                self.ports[port].last_read = frame.cycle;
                let source = frame.words.get(2).map(|word| word.swap_bytes() & 0xFF_FFFF).filter(|_| !frame.bad);
                if let Some(flow) = plan.flows.iter().position(|flow| Some(address(flow.source)) == source) {
                    self.count(flow, frame.cycle, (frame.words.len() + GAP_WORDS) as u64);
                }
            }
        }
    }

    fn count(&mut self, flow: usize, cycle: u64, cost: u64) {
        // Spread back to the frame before, by a step at most, so that the history does not jump with whole frames.
        let to = self.place(cycle);
        let from = self.place(self.flows[flow].last_delivery).max(to - 1.0);
        let (share, seen) = (self.place(self.offered.start + cost), &mut self.flows[flow]);
        for (step, sum) in seen.history.iter_mut().enumerate().take(to.ceil() as usize).skip(from as usize) {
            *sum += share * (to.min(step as f64 + 1.0) - from.max(step as f64)) / (to - from);
        }
        seen.last_delivery = cycle;
        if self.measured.contains(&cycle) {
            seen.frames += 1;
            seen.busy_cycles += cost;
        }
    }

    fn round_trip(&self, network: &Network, port: usize) -> u64 {
        let delay = network.ports()[port].monitor().settings.return_delay;
        self.plan.speed.cycles(self.plan.link(port).distance().round_trip()) + u64::from(delay)
    }

    /// After this long without a change, nothing of a port's credit loop is on the fibre.
    pub fn patience(&self, network: &Network, port: usize) -> u64 {
        self.round_trip(network, port) + 2 * SETTLED_CYCLES
    }

    pub fn is_still(&self, network: &Network, port: usize) -> bool {
        network.cycle() > self.ports[port].still_since + self.patience(network, port)
    }

    /// With nothing on the fibre, each frame that the sender counts must be one that its peer has yet to answer.
    fn look_for_lost_credit(&mut self, network: &Network, port: usize) {
        let (link, stations) = (self.plan.link(port), network.ports());
        let balance = |lane| {
            let [own, other] = [port, peer(port)].map(|port| account(network, Channel { port, lane }));
            (own.outstanding, other.unanswered)
        };
        let state = ((0..link.lanes()).map(balance).collect(), stations[port].monitor().usage().busy_until);
        let is_up = [port, peer(port)].iter().all(|&port| stations[port].status().link_up);
        if state != self.ports[port].state || !is_up {
            (self.ports[port].state, self.ports[port].still_since) = (state, network.cycle());
        } else if self.is_still(network, port) && link.extenders().is_none() {
            let seen = &mut self.ports[port];
            let lost = seen.state.0.iter().map(|(outstanding, unanswered)| outstanding.saturating_sub(*unanswered));
            seen.credits_still_lost = lost.sum();
            seen.credits_lost = seen.credits_lost.max(seen.credits_still_lost);
        }
    }
}

/// If all of an output's credit lies in its peer's buffers: what the first frame there waits for, and since when.
fn waits_on(network: &Network, output: Channel) -> Option<(Channel, u64)> {
    let input = Channel { port: peer(output.port), ..output };
    let blocked = network.blocked().find(|it| it.input == input && it.since + SETTLED_CYCLES < network.cycle())?;
    let own = account(network, output);
    let is_full = own.outstanding >= own.credits && account(network, input).unanswered >= own.credits;
    is_full.then_some((blocked.output, blocked.since))
}

fn is_ring(network: &Network, ring: &[Channel]) -> bool {
    ring.iter().all(|&output| waits_on(network, output).is_some_and(|(next, _)| ring.contains(&next)))
}

fn find_ring(network: &Network) -> Option<Deadlock> {
    network.blocked().find_map(|start| {
        let (mut ring, mut since) = (vec![start.output], 0);
        loop {
            let (next, stopped) = waits_on(network, ring[ring.len() - 1])?;
            since = stopped.max(since);
            if next == ring[0] {
                let first = (0..ring.len()).min_by_key(|&at| ring[at])?;
                ring.rotate_left(first);
                return Some(Deadlock { ring, since, stands: true });
            }
            if ring.contains(&next) {
                return None;
            }
            ring.push(next);
        }
    })
}
