//! Counts what the trials really met, against all that a design's terms allow.

use std::collections::BTreeSet;

use crate::ledger::Ledger;
use crate::report::CoverGroup;
use crate::strobes::*;
use crate::tours::{CARRIES, Count, SPARE_CREDITS};
use crate::{Rule, Rules, Terms};

/// A count's size, as its number of bits, or a BB_SC_N.
type Sizes = [[bool; 17]; 2];

/// Stands beside a checkpoint's strobe where that shows a loss.
pub(crate) const WITH_LOSS: Strobes = INVENTED;

#[derive(Clone)]
pub(crate) struct Coverage {
    /// By set of strobes.
    together: [bool; 2 * WITH_LOSS as usize],
    in_reset: Strobes,
    levels: Sizes,
    checkpoints_at: Sizes,
    recoveries_at: Sizes,
    losses: Sizes,
    /// A count, the level that it was about to cross, and a set of strobes.
    pub carries: BTreeSet<(Count, u32, Strobes)>,
}

impl Default for Coverage {
    fn default() -> Self {
        let none = Sizes::default();
        Self {
            together: [false; _],
            in_reset: 0,
            levels: none,
            checkpoints_at: none,
            recoveries_at: none,
            losses: none,
            carries: BTreeSet::new(),
        }
    }
}

fn bits(count: u32) -> usize {
    (u32::BITS - count.leading_zeros()) as usize
}

impl Coverage {
    pub fn note(&mut self, granted: Strobes, lost: Option<(usize, u32)>, ledger: &Ledger) {
        if granted & INVENTED != 0 {
            return;
        }
        self.together[usize::from(granted | if lost.is_some() { WITH_LOSS } else { 0 })] = true;
        let n = usize::from(ledger.settings.bb_sc_n);
        for side in [TX, RX] {
            if granted & SIDES[side].sent != 0 {
                self.levels[side][bits(ledger.levels()[side] + 1).min(16)] = true;
            }
            self.checkpoints_at[side][n] |= granted & SIDES[side].checkpoint_sent != 0;
        }
        if let Some((side, count)) = lost {
            self.recoveries_at[side][n] = true;
            self.losses[side][bits(count)] = true;
        }
    }

    pub fn note_reset(&mut self, granted: Strobes, cycles_left: u32) {
        self.in_reset |= if cycles_left == 0 { granted } else { 0 };
    }

    pub fn merge(&mut self, other: &Self) {
        let or =
            |ours: &mut [bool], theirs: &[bool]| ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| *ours |= theirs);
        or(&mut self.together, &other.together);
        or(self.levels.as_flattened_mut(), other.levels.as_flattened());
        or(self.checkpoints_at.as_flattened_mut(), other.checkpoints_at.as_flattened());
        or(self.recoveries_at.as_flattened_mut(), other.recoveries_at.as_flattened());
        or(self.losses.as_flattened_mut(), other.losses.as_flattened());
        self.in_reset |= other.in_reset;
        self.carries.extend(&other.carries);
    }

    /// The bins that the design's ports and limits allow, whichever rules were judged, and which of them were not hit.
    pub fn groups(&self, terms: &Terms) -> Vec<CoverGroup> {
        let open = terms.applying_rules();
        let (most, max_n) = terms.limits(open);
        let (most, max_n) = (u32::from(most), usize::from(max_n));
        let sized = |name, hits: &Sizes, rule: fn(&Side) -> Rule, largest: usize, label: fn(&Side, usize) -> String| {
            let sides = SIDES.iter().zip(*hits).filter(|(side, _)| open.has(rule(side)));
            CoverGroup::of(
                name,
                sides.flat_map(|(side, hits)| (1..=largest).map(move |size| (hits[size], label(side, size)))),
            )
        };
        let words = |set: Strobes| {
            names(set & !WITH_LOSS)
                .chain((set & WITH_LOSS != 0).then_some("(with a loss)"))
                .collect::<Vec<_>>()
                .join(" ")
        };
        let sets = coincidences().filter(|&set| can_coincide(set, most, open));
        let sets = sets.map(|set| (self.together[usize::from(set)], words(set)));
        let mut carries = Vec::new();
        for count in Count::all() {
            let is_total = matches!(count, Count::Total(_));
            let levels =
                CARRIES.map(|bit| 1 << bit).filter(|level| SPARE_CREDITS + if is_total { 4 } else { *level } <= most);
            let sets = count.sets(terms, open);
            for (level, &set) in levels.flat_map(|level| sets.iter().map(move |set| (level, set))) {
                let name = format!("{} as {} crosses {level}", words(set), count.name());
                carries.push((self.carries.contains(&(count, level, set)), name));
            }
        }
        let in_reset = (4..10).filter(|bit| open.has(Rule::StrobeInReset) && can_coincide(1 << bit, most, open));
        let groups = [
            CoverGroup::of("strobes in one cycle", sets),
            CoverGroup::of(
                "strobes as reset ends",
                in_reset.map(|bit| (self.in_reset >> bit & 1 == 1, STROBE_PINS[bit].into())),
            ),
            sized(
                "sizes of count",
                &self.levels,
                |side| side.basic_rule,
                bits(most),
                |side, size| format!("{} at a count of {size} bits", side.offer_pin),
            ),
            sized(
                "checkpoints at each N",
                &self.checkpoints_at,
                |side| side.place_rule,
                max_n,
                |side, n| format!("{} at N = {n}", side.due_pin),
            ),
            sized(
                "recoveries at each N",
                &self.recoveries_at,
                |side| side.loss_rule,
                max_n,
                |side, n| format!("a lost {} at N = {n}", side.answer),
            ),
            sized(
                "sizes of loss",
                &self.losses,
                |side| side.loss_rule,
                bits(most).min(max_n),
                |side, size| format!("lost {}s, a count of {size} bits", side.answer),
            ),
            CoverGroup::of("strobes at carries", carries.into_iter()),
        ];
        groups.into_iter().filter(|group| group.bins > 0).collect()
    }
}

/// Every set of strobes that the lines can carry in one cycle.
pub(crate) fn coincidences() -> impl Iterator<Item = Strobes> {
    (1..2 * WITH_LOSS).filter(|set| {
        let has_checkpoint = set & (BB_SCR_RECEIVED | BB_SCS_RECEIVED) != 0;
        (set & SENT).count_ones() <= 1 && (set & RECEIVED).count_ones() <= 1 && (set & WITH_LOSS == 0 || has_checkpoint)
    })
}

/// Whether `set` can come in one cycle, with `credits` each way.
pub(crate) fn can_coincide(set: Strobes, credits: u32, open: Rules) -> bool {
    let has = |strobes: Strobes| set & strobes != 0;
    let loses = |side: usize| has(WITH_LOSS) && has(SIDES[side].checkpoint_received);
    let needs = [
        (has(SIDES[TX].strobes()), Rule::CreditLimit),
        (has(SIDES[RX].strobes()), Rule::RrdyPerBuffer),
        (has(SIDES[TX].strobes()) && has(SIDES[RX].strobes()), Rule::FaultyLink),
        (has(RRDY_RECEIVED), Rule::CreditReturn),
        (has(RRDY_RECEIVED) && has(FRAME_SENT | BB_SCS_SENT), Rule::TakeAndReturn),
        (has(BUFFER_FREED | FRAME_DROPPED) && has(RRDY_SENT | BB_SCR_SENT), Rule::FreeAndAnswer),
        (has(FRAME_DROPPED), Rule::DroppedFrame),
        (has(BB_SCS_SENT | BB_SCR_RECEIVED), Rule::BbScsPlace),
        (has(BB_SCR_SENT | BB_SCS_RECEIVED), Rule::BbScrPlace),
        (loses(TX), Rule::LostRrdy),
        (loses(RX), Rule::LostFrame),
    ];
    let credits_in_play = |side: usize| {
        let single = SIDES[side].strobes() & !(SIDES[side].checkpoint_sent | SIDES[side].checkpoint_received);
        (set & single).count_ones() + u32::from(loses(side))
    };
    needs.iter().all(|&(needed, rule)| !needed || open.has(rule))
        && credits_in_play(TX).max(credits_in_play(RX)) <= credits
}
