//! Steers each count to its carries, and brings every set of strobes about there.
//!
//! A side's credits go round a ring of pools, and one strobe moves a credit from each pool to the next.
//! Whatever an engine counts is one of those, or a total of one of the strobes.

use fastrand::Rng;

use crate::bench::{Bench, Run};
use crate::coverage::{WITH_LOSS, can_coincide, coincidences};
use crate::routes::{Map, Position};
use crate::strobes::*;
use crate::traffic::{ALWAYS, Chance, Traffic};
use crate::{Rules, Terms};

/// Something that an engine may count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Count {
    Credit,
    Outstanding,
    Room,
    Held,
    Owed,
    /// Of this strobe, since reset.
    Total(Strobes),
}

/// Each pool, and the strobe that empties it.
const POOLS: [(Count, Strobes); 5] = [
    (Count::Credit, FRAME_SENT),
    (Count::Outstanding, RRDY_RECEIVED),
    (Count::Room, FRAME_RECEIVED),
    (Count::Held, BUFFER_FREED),
    (Count::Owed, RRDY_SENT),
];
/// The pools beside a toured one need this many credits between them.
pub(crate) const SPARE_CREDITS: u32 = 8;
/// Carries into these bits are counted as coverage.
pub(crate) const CARRIES: std::ops::RangeInclusive<u32> = 3..=15;
/// A visit ends once the engine has failed this often to offer what a set of strobes needs.
const MOST_MISHAPS: u32 = 20;
const CHECKPOINTS: Strobes = BB_SCS_SENT | BB_SCR_SENT | BB_SCR_RECEIVED | BB_SCS_RECEIVED;

impl Count {
    pub fn all() -> impl Iterator<Item = Self> {
        let totals = [FRAME_SENT, RRDY_RECEIVED, RRDY_SENT, FRAME_RECEIVED].map(Self::Total);
        POOLS.iter().map(|pool| pool.0).chain(totals)
    }

    pub fn side(self) -> usize {
        match self {
            Self::Credit | Self::Outstanding | Self::Total(FRAME_SENT | RRDY_RECEIVED) => TX,
            _ => RX,
        }
    }

    /// The level of a pool, at its side's `position`.
    fn at(self, position: Position) -> u32 {
        match self {
            Self::Credit | Self::Owed => position.level,
            Self::Held => position.held,
            _ => position.abroad,
        }
    }

    pub fn name(self) -> String {
        match self {
            Self::Credit => "the credit".into(),
            Self::Outstanding => "the frames outstanding".into(),
            Self::Room => "the peer's credit".into(),
            Self::Held => "the buffers in use".into(),
            Self::Owed => "the R_RDYs owed".into(),
            Self::Total(strobe) => format!("the total of {}", names(strobe).collect::<String>()),
        }
    }

    /// The sets of strobes that are brought about at each of its carries.
    pub fn sets(self, terms: &Terms, open: Rules) -> Vec<Strobes> {
        let is_own = |set: &Strobes| match self {
            Self::Total(strobe) => set & strobe != 0 && set & CHECKPOINTS == 0,
            _ => true,
        };
        // Pulses cannot be held back or timed.
        let unsteered = if terms.pulses() { RRDY_SENT | BB_SCR_SENT } else { 0 };
        let strobes = (SIDES[self.side()].strobes() | WITH_LOSS) & !unsteered;
        let sets =
            coincidences().filter(|set| set & !strobes == 0 && can_coincide(*set, terms.limits(open).0.into(), open));
        sets.filter(is_own).filter(|_| self != Self::Owed || !terms.pulses()).collect()
    }
}

impl Bench<'_> {
    fn pools(&self) -> [u32; 5] {
        let ledger = &self.ledger;
        [ledger.levels()[TX], ledger.abroad(TX), ledger.abroad(RX), ledger.held, ledger.levels()[RX]]
    }

    fn level(&self, count: Count) -> u32 {
        let account = &self.ledger.accounts[count.side()];
        match POOLS.iter().position(|pool| pool.0 == count) {
            Some(pool) => self.pools()[pool],
            None if matches!(count, Count::Total(FRAME_SENT | RRDY_SENT)) => account.sent,
            None => account.received,
        }
    }

    /// Traffic that takes `count` to `level` and keeps a little in the other pools. What leads away has the chance `astray`.
    fn towards(&self, count: Count, level: u32, astray: Chance) -> Traffic {
        let rest = self.ledger.credits(count.side()).saturating_sub(level);
        let (owed, held) = (if self.terms.pulses() { 0 } else { rest.min(2) }, rest.min(3));
        let targets = match count {
            Count::Credit => [level, rest, 0, 0, 0],
            Count::Outstanding => [rest, level, 0, 0, 0],
            Count::Room => [0, 0, level, rest - owed, owed],
            Count::Held => [0, 0, rest - owed, level, owed],
            _ => [0, 0, rest - held, held, level],
        };
        let pools = self.pools();
        let [frame, rrdy, arrive, free, answer] = std::array::from_fn(|pool| match () {
            _ if POOLS[pool].0.side() != count.side() => 0,
            _ if pools[pool] > targets[pool] => ALWAYS - astray,
            _ => astray,
        });
        Traffic {
            send: [frame, answer],
            receive: [rrdy, arrive],
            free,
            drop: free.min(astray),
            idle: astray,
            ..Traffic::default()
        }
    }

    /// Where the side of `map` stands, once any pulses have gone.
    fn position(&mut self, map: &Map) -> Run<Position> {
        for _ in 0..if map.drains { 4 * self.patience() } else { 0 } {
            if self.ledger.levels()[RX] == 0 && !self.ledger.checkpoint_owed(RX) {
                break;
            }
            self.cycle(BB_SCR_SENT)?;
        }
        let (ledger, account) = (&self.ledger, &self.ledger.accounts[map.side]);
        let held = if map.side == RX { ledger.held } else { 0 };
        let (level, abroad, sent, seen) =
            (account.most, ledger.abroad(map.side), account.since_checkpoint, account.seen);
        Ok(Position { level, abroad, held, sent, seen })
    }

    /// Whether `set` would be granted whole in this cycle.
    fn is_possible(&self, set: Strobes) -> bool {
        let side = usize::from(set & SIDES[RX].strobes() != 0);
        let shows_loss = self.ledger.accounts[side].seen == 0 || self.ledger.claim(side) > 0;
        let (wish, offers) = (set & !WITH_LOSS, self.design.offers());
        let offers = if offers & SIDES[side].checkpoint_sent == 0 { offers } else { offers & !SIDES[side].sent };
        self.word_to_receive(wish) | self.buffers_to_release(wish) | offers & wish == wish
            && (set & SIDES[side].checkpoint_received == 0 || shows_loss == (set & WITH_LOSS != 0))
    }

    /// Brings each set about at every level from which it can cross `carry`, and then stays near it in dense traffic.
    pub fn visit(&mut self, count: Count, carry: u32, random: &mut Rng) -> Run {
        let (sets, side) = (count.sets(self.terms, self.open), &SIDES[count.side()]);
        let (mut nearest, mut least_owed, mut stuck_for) =
            (self.level(count).abs_diff(carry), self.level(Count::Owed), 0);
        while nearest > 1 {
            if sets.is_empty() || stuck_for > 3 * self.patience() {
                return Ok(());
            }
            self.cycle(self.towards(count, carry, 0).wish(self, random))?;
            let distance = self.level(count).abs_diff(carry);
            // Frames can come only once the R_RDYs that were owed have gone.
            let has_moved = distance < nearest || self.level(Count::Owed) < least_owed;
            least_owed = least_owed.min(self.level(Count::Owed));
            (nearest, stuck_for) = (distance.min(nearest), if has_moved { 0 } else { stuck_for + 1 });
        }
        let levels = carry.saturating_sub(3)..=self.ledger.credits(count.side()).min(carry + 1);
        let mut unmet: Vec<_> = levels.flat_map(|level| sets.iter().map(move |&set| (level, set))).collect();
        let map = Map {
            side: count.side(),
            period: self.ledger.period,
            drains: count.side() == RX && self.terms.pulses(),
            may_lose: self.open.has(side.loss_rule),
        };
        let mut mishaps = 0;
        while mishaps < MOST_MISHAPS {
            let goal =
                |at| unmet.iter().position(|&(level, set)| count.at(at) == level && map.after(at, set).is_some());
            let Some((route, goal)) = map.route(self.position(&map)?, goal) else { break };
            for strobe in route {
                self.when_ready(strobe)?;
                self.position(&map)?;
            }
            let (level, set) = unmet[goal];
            self.wait_for(set & !WITH_LOSS)?;
            if self.level(count) == level && self.is_possible(set) && self.cycle(set & !WITH_LOSS)? == set & !WITH_LOSS
            {
                unmet.swap_remove(goal);
                self.record.coverage.carries.extend((level.abs_diff(carry) <= 1).then_some((count, carry, set)));
            } else {
                mishaps += 1;
            }
        }
        (0..30 * self.terms.latency.max(4))
            .try_for_each(|_| self.cycle(self.towards(count, carry, 80).wish(self, random)).map(drop))
    }

    /// Keeps a side's credits going round, and has another set of strobes ready at each carry of its totals.
    pub fn count_up(&mut self, side: usize) -> Run {
        let (names, totals) =
            (&SIDES[side], Count::all().filter(|it| matches!(it, Count::Total(_)) && it.side() == side));
        let mut unmet: Vec<_> = totals.map(|total| (total, vec![total.sets(self.terms, self.open); 16])).collect();
        let ring: Vec<_> = (0..POOLS.len()).filter(|&pool| POOLS[pool].0.side() == side).collect();
        let share = (self.ledger.credits(side) / ring.len() as u32).max(1);
        let rounds = unmet.iter().map(|(_, sets)| sets[0].len() as u32).max().unwrap_or(0) << CARRIES.end();
        let mut refused = 0;
        while self.ledger.accounts[side].received.min(self.ledger.accounts[side].sent) <= rounds && refused < 8 {
            self.wait_for(names.sent | names.received)?;
            let (pools, account) = (self.pools(), &self.ledger.accounts[side]);
            let mut wish: Strobes = ring.iter().filter(|&&pool| pools[pool] >= share).map(|&pool| POOLS[pool].1).sum();
            if self.ledger.checkpoint_owed(side) || self.ledger.period != 0 && account.seen >= self.ledger.period {
                let arrives = if account.seen >= self.ledger.period { names.checkpoint_received } else { 0 };
                wish = arrives | if self.ledger.checkpoint_owed(side) { names.checkpoint_sent } else { 0 };
            } else {
                for (total, sets) in &mut unmet {
                    let bit = (self.level(*total) + 1).trailing_zeros().min(*CARRIES.end());
                    if let Some(at) = sets[bit as usize].iter().position(|&set| self.is_possible(set)) {
                        wish = sets[bit as usize].swap_remove(at);
                        self.record.coverage.carries.insert((*total, 1 << bit, wish));
                        break;
                    }
                }
            }
            refused = if self.cycle(wish)? & !(BB_SCS_SENT | BB_SCR_SENT) == 0 { refused + 1 } else { 0 };
        }
        Ok(())
    }
}
