//! What shows only across ports: credit that is nowhere, and rings of waiting.

use std::collections::BTreeMap;

use crate::{Account, Blocked, Channel, Station};

/// Cycles between audits.
pub(crate) const AUDIT_CYCLES: u64 = 136;
/// Two of the largest frames. By then a freed buffer's credit has left, whatever was on the line.
const SETTLED_CYCLES: u64 = 1200;

/// The transmit credit of one port that neither the fibre nor its peer holds.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LostCredit {
    /// The most at any time.
    pub most: u32,
    /// That at the last audit which found nothing on the fibre, less what has come back since.
    pub latest: u32,
    /// Each lane's frames outstanding here and unanswered at the peer, and when the last frame left.
    state: (Vec<(u32, u32)>, u64),
    still_since: u64,
}

/// Outputs that have all their credit in the next one's input.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Deadlock {
    /// Each waits on the next.
    pub ring: Vec<Channel>,
    /// When its last frame stopped.
    pub since: u64,
    /// Nothing has broken it.
    pub stands: bool,
}

/// What the audits of a network have found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Survey {
    /// For each port. Behind an extender it stays zero.
    pub lost: Vec<LostCredit>,
    /// The first one.
    pub deadlock: Option<Deadlock>,
}

/// A network in one cycle.
pub(crate) struct Audit<'a> {
    pub cycle: u64,
    pub stations: &'a [Station],
    /// By their inputs.
    pub blocked: BTreeMap<Channel, Blocked>,
}

impl Audit<'_> {
    pub fn add_to(&self, survey: &mut Survey) {
        survey.lost.resize_with(self.stations.len(), LostCredit::default);
        survey.lost.iter_mut().enumerate().for_each(|(port, lost)| self.look_for_lost_credit(port, lost));
        match &mut survey.deadlock {
            Some(Deadlock { ring, stands, .. }) => {
                *stands &= ring.iter().all(|&output| self.waits_on(output).is_some_and(|it| ring.contains(&it.output)));
            }
            None => survey.deadlock = self.blocked.values().find_map(|start| self.ring_from(start.output)),
        }
    }

    fn account(&self, port: usize, lane: usize) -> Account {
        self.stations[port].monitor().account(lane).unwrap_or_default()
    }

    /// With nothing on the fibre, each frame that the sender counts must be one that its peer has yet to answer.
    fn look_for_lost_credit(&self, port: usize, lost: &mut LostCredit) {
        let own = &self.stations[port];
        let (peer, Some(delay)) = (own.peer, own.delay) else { return };
        let balance = |lane| (self.account(port, lane).outstanding, self.account(peer, lane).unanswered);
        let state: (Vec<_>, _) = ((0..own.node.lanes()).map(balance).collect(), own.monitor().usage().busy_until);
        let patience = 2 * (delay + SETTLED_CYCLES) + u64::from(own.monitor().settings.return_delay);
        let is_up = own.status().link_up && self.stations[peer].status().link_up;
        // This includes what is on the fibre, so no more can be lost. A link that comes up again has all its credit.
        let missing = state.0.iter().map(|(outstanding, unanswered)| outstanding.saturating_sub(*unanswered)).sum();
        lost.latest = if is_up { lost.latest.min(missing) } else { 0 };
        if state != lost.state || !is_up {
            (lost.state, lost.still_since) = (state, self.cycle);
        } else if self.cycle > lost.still_since + own.gear().cycles(patience) {
            lost.latest = missing;
            lost.most = lost.most.max(lost.latest);
        }
    }

    /// The first frame in the peer's buffers, if they hold all of an output's credit.
    fn waits_on(&self, output: Channel) -> Option<&Blocked> {
        let input = Channel { port: self.stations[output.port].peer, ..output };
        let settled = self.stations[input.port].gear().cycles(SETTLED_CYCLES);
        let blocked = self.blocked.get(&input).filter(|it| it.since + settled < self.cycle)?;
        let own = self.account(output.port, output.lane);
        (own.outstanding.min(self.account(input.port, input.lane).unanswered) >= own.credits).then_some(blocked)
    }

    fn ring_from(&self, start: Channel) -> Option<Deadlock> {
        let (mut ring, mut since) = (vec![start], 0);
        loop {
            let next = self.waits_on(ring[ring.len() - 1])?;
            since = next.since.max(since);
            if next.output == start {
                let first = (0..ring.len()).min_by_key(|&at| ring[at])?;
                ring.rotate_left(first);
                return Some(Deadlock { ring, since, stands: true });
            }
            if ring.contains(&next.output) {
                return None;
            }
            ring.push(next.output);
        }
    }
}
