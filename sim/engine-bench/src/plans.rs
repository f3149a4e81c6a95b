//! The trials that bring about each rule's situation. The bench cuts settings down to what a design supports.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::coverage::{WITH_LOSS, coincidences};
use crate::strobes::*;
use crate::tours::Count;
use crate::traffic::{ALWAYS, AUDIT, Act, Chance, NO_LIMIT, Traffic};
use crate::{Rule, Rules, Terms};

pub(crate) type Trial = Vec<Act>;

const CHECK_COUNTS: Act = Act::Until(NO_LIMIT, AUDIT);
/// The peer uses all its credit.
const FILL_BUFFERS: Act = Act::Until(NO_LIMIT, Traffic { send: [0; 2], receive: [0, ALWAYS], ..AUDIT });
/// And the buffers empty while the line is busy.
const OWE_ALL: Act = Act::Until(NO_LIMIT, Traffic { send: [0; 2], receive: [0, ALWAYS], free: ALWAYS, ..AUDIT });
/// Every R_RDY comes back, in both directions.
const RETURN_ALL: Act =
    Act::Until(NO_LIMIT, Traffic { send: [0, ALWAYS], receive: [ALWAYS, 0], free: ALWAYS, ..AUDIT });

/// Each is a little more than a counter of that many bits holds.
const LONGEST_STALL: u32 = (1 << 22) + 100;
const LONG_STALL: u32 = (1 << 20) + 100;
const LONGEST_RUN: u32 = (1 << 18) + 5000;
const LONG_RUN: u32 = (1 << 16) + 5000;

/// One side's traffic, at this rate.
fn one_way(side: usize, chance: Chance) -> Traffic {
    let mut traffic = Traffic { free: if side == RX { chance } else { 0 }, ..Traffic::default() };
    (traffic.send[side], traffic.receive[side]) = (chance, chance);
    traffic
}

fn both_ways(chance: Chance) -> Traffic {
    Traffic { send: [chance; 2], receive: [chance; 2], free: chance, ..Traffic::default() }
}

/// Little happens but in bursts, so that strobes coincide.
fn coinciding(traffic: Traffic) -> Traffic {
    Traffic { burst: 30, ..traffic }
}

fn login(tx: u16, rx: u16, bb_sc_n: u8) -> Reset {
    Reset { settings: Settings { credits: [tx, rx], bb_sc_n }, ..Reset::default() }
}

fn start(credits: u16, bb_sc_n: u8) -> Act {
    Act::Start(login(credits, credits, bb_sc_n))
}

pub(crate) struct Planner<'a> {
    terms: &'a Terms,
    open: Rules,
    random: Rng,
    /// The cycles that the slowest engine takes for a word.
    word: u32,
}

impl<'a> Planner<'a> {
    pub fn new(terms: &'a Terms, open: Rules, seed: u64) -> Self {
        Self { terms, open, random: Rng::with_seed(seed), word: terms.latency.max(terms.interface.word_spacing).max(4) }
    }

    /// `numbers` are those that the design's code singles out.
    pub fn trials(&mut self, rule: Rule, numbers: &[u32]) -> Vec<Trial> {
        let (most, max_n) = (self.terms.max_credits, self.terms.max_bb_sc_n);
        let surplus = RRDY_RECEIVED | INVENTED;
        match rule {
            Rule::CreditLimit => self.each_small(&[CHECK_COUNTS]),
            Rule::CreditReturn => self.each_small(&self.in_bursts(one_way(TX, 40))),
            Rule::TakeAndReturn => self.each_small(&self.in_bursts(coinciding(one_way(TX, 4)))),
            Rule::SurplusRrdy => {
                let apart = [Act::Do(surplus), Act::Stall(2 * self.word), CHECK_COUNTS, RETURN_ALL];
                let together = [Act::Stall(self.word), Act::Do(surplus | FRAME_SENT), CHECK_COUNTS, RETURN_ALL];
                self.each_small(&[apart, together, apart].concat())
            }
            Rule::RrdyPerBuffer => {
                let held_and_owed = [FILL_BUFFERS, CHECK_COUNTS, OWE_ALL, Act::Stall(2 * self.word), CHECK_COUNTS];
                // Each buffer comes before the last one's R_RDY is due, and must not put that off.
                let pause = Act::Stall(self.terms.interface.max_hold / 2);
                let trickle =
                    [FILL_BUFFERS, Act::Do(BUFFER_FREED), pause, Act::Do(BUFFER_FREED), pause, pause, CHECK_COUNTS];
                self.each_small(&[&held_and_owed[..], &trickle, &self.in_bursts(one_way(RX, 40))].concat())
            }
            Rule::FreeAndAnswer => self.each_small(&self.in_bursts(coinciding(one_way(RX, 4)))),
            Rule::DroppedFrame => {
                self.each_small(&self.in_bursts(coinciding(Traffic { drop: 4, receive: [0, 60], ..one_way(RX, 4) })))
            }
            Rule::UnequalCredits => {
                let trial = |(tx, rx)| {
                    [&[Act::Start(login(tx, rx, 0))][..], &self.fill_and_empty(), &self.in_bursts(both_ways(40))]
                        .concat()
                };
                [(1, 2), (2, 1), (3, 8), (8, 3), (1, 100), (100, 1)].map(trial).into()
            }
            Rule::WideCounts => {
                let drawn = [self.random.u16(9..255), self.random.u16(257..4095), self.random.u16(4097..16384)];
                let trial = |credits| {
                    let at_full_credit = [start(credits, 0), Act::Do(surplus), Act::Stall(2 * self.word)];
                    let near_the_top = Act::For(40 * self.word, coinciding(one_way(TX, 4)));
                    [&at_full_credit[..], &[near_the_top], &self.fill_and_empty()].concat()
                };
                self.credits([u16::MAX, 255, 256, 4095, 4096].into_iter().chain(drawn)).rev().map(trial).collect()
            }
            Rule::BbScsPlace => self.placements(TX),
            Rule::BbScrPlace => self.placements(RX),
            Rule::LostRrdy => self.recoveries(TX),
            Rule::LostFrame => self.recoveries(RX),
            Rule::LostCheckpoint => {
                let lossy = Traffic { lose: 30, lose_checkpoint: 100, ..both_ways(60) };
                // The checkpoint that comes at last finds half a period lost, so any miscount shows.
                let long = |side: usize| {
                    let unchecked = Traffic { lose_checkpoint: ALWAYS, ..one_way(side, ALWAYS) };
                    let all_in_flight = Act::Until(NO_LIMIT, Traffic { receive: [0; 2], ..unchecked });
                    let checkpoint = Act::Do(SIDES[side].checkpoint_received);
                    vec![start(24, 4), Act::Until(LONG_RUN, unchecked), all_in_flight, checkpoint, CHECK_COUNTS]
                };
                let short = |n| [vec![start(2u16 << n, n)], self.in_bursts(lossy)].concat();
                [TX, RX].map(long).into_iter().chain((1..=max_n.min(4)).map(short)).collect()
            }
            Rule::FalseCheckpoint => {
                let trial = |(credits, n, unanswered, lost): (u16, u8, usize, u32)| {
                    let mut trial = vec![start(credits, n), Act::Do(FRAME_SENT), Act::Do(RRDY_RECEIVED)];
                    trial.extend(vec![Act::Do(FRAME_SENT); unanswered]);
                    trial.extend([Act::Stall(self.word), Act::Do(BB_SCR_RECEIVED | INVENTED), Act::Stall(self.word)]);
                    trial.push(CHECK_COUNTS);
                    // A false checkpoint starts a period like any other, as the next true one shows.
                    let (flowing, checkpoint) = (one_way(TX, ALWAYS), Act::Do(BB_SCR_RECEIVED));
                    let period = [Act::Until((1 << n) - lost, flowing), CHECK_COUNTS, checkpoint, CHECK_COUNTS];
                    trial.extend(period.repeat(if n <= 8 { 2 } else { 0 }));
                    trial
                };
                let each_n = (1..=max_n).flat_map(|n| [(3, n, 0, 0), (3, n, 0, 1), (40, n, 1, 0), (40, n, 1, 1)]);
                [(most, max_n, 0, 0)].into_iter().chain(each_n).map(trial).collect()
            }
            Rule::StrayCheckpoint => {
                let stray = |word| [Act::For(3 * self.word, both_ways(60)), Act::Do(word | INVENTED), CHECK_COUNTS];
                self.each_small(&[stray(BB_SCR_RECEIVED), stray(BB_SCS_RECEIVED)].concat().repeat(12))
            }
            Rule::IdleReady
            | Rule::OfferStays
            | Rule::CloseWords
            | Rule::CreditShown
            | Rule::ZeroCounts
            | Rule::RecoveryCounts => {
                let lossy = |chance| Traffic { lose: 30, drop: 4, idle: 128, ..both_ways(chance) };
                let spells =
                    [self.in_bursts(lossy(20)), self.in_bursts(lossy(150)), self.fill_and_empty().into()].concat();
                [(1, 0), (3, 1), (8, 2), (40, 3)].map(|(credits, n)| [&[start(credits, n)], &*spells].concat()).into()
            }
            Rule::UnknownValues => (0..128).map(|_| [self.session(4, true), vec![CHECK_COUNTS]].concat()).collect(),
            Rule::ShortReset | Rule::PulseInReset => {
                let busy = Traffic { lose: 30, drop: 60, ..both_ways(150) };
                let mut session = |_| {
                    let (reset, cycles) =
                        (Reset { extra_cycles: 0, ..self.settings() }, self.random.u32(1..8 * self.word));
                    [
                        Act::Reset(reset, 0),
                        Act::Stall(2 * self.word),
                        CHECK_COUNTS,
                        Act::Until(12, busy),
                        CHECK_COUNTS,
                        Act::For(cycles, busy),
                    ]
                };
                (0..2).map(|_| (0..150).flat_map(&mut session).collect()).collect()
            }
            Rule::LinkReset => (0..2).map(|_| (0..60).flat_map(|_| self.session(3, false)).collect()).collect(),
            Rule::StrobeInReset => {
                let mut trial = Vec::new();
                for (session, bit) in (0..10).cycle().take(200).enumerate() {
                    let more = if session < 100 { 0 } else { self.random.u16(..INVENTED) };
                    let strobes_at = [0, 0, 1, self.random.u8(..self.word as u8), u8::MAX][session / 10 % 5];
                    let reset = Reset { strobes_at, ..self.settings() };
                    trial.extend([Act::Reset(reset, 1 << bit | more), Act::Stall(2 * self.word), CHECK_COUNTS]);
                    let lossy = Traffic { lose: 30, ..both_ways(ALWAYS) };
                    trial.extend([Act::Until(24, lossy), CHECK_COUNTS, Act::For(2 * self.word, lossy)]);
                }
                vec![trial]
            }
            Rule::LongStall => {
                let one = |strobe| [Act::Do(strobe)];
                let owed_and_held = [FRAME_RECEIVED, FRAME_RECEIVED, BUFFER_FREED].map(Act::Do);
                let checkpoints_due = [FRAME_SENT, FRAME_RECEIVED, BUFFER_FREED, RRDY_SENT].map(Act::Do).repeat(2);
                let stalled = |n, before: &[&[Act]], cycles| {
                    let after = [Act::Stall(cycles), CHECK_COUNTS, Act::Until(40, both_ways(ALWAYS)), CHECK_COUNTS];
                    [&[start(5, n)][..], &before.concat(), &after].concat()
                };
                vec![
                    stalled(3, &[&[CHECK_COUNTS], &one(RRDY_RECEIVED), &[CHECK_COUNTS], &owed_and_held], LONGEST_STALL),
                    stalled(0, &[&[CHECK_COUNTS, OWE_ALL]], LONG_STALL),
                    stalled(0, &[&one(FRAME_SENT), &[FILL_BUFFERS]], LONG_STALL),
                    stalled(1, &[&checkpoints_due], LONG_STALL),
                    stalled(2, &[], LONG_STALL),
                ]
            }
            Rule::LongRun => {
                // The peer is a little slower than the design, so that both counts keep touching zero.
                let answering = (255 / (self.word + 2)) as Chance;
                let steady =
                    Traffic { send: [ALWAYS; 2], receive: [answering, 60], free: answering, ..Traffic::default() };
                let lossy = Traffic { lose: 8, lose_checkpoint: 20, drop: 1, ..steady };
                let sides = u32::from(self.terms.transmits) + u32::from(self.terms.receives);
                vec![
                    vec![start(7, 0), Act::Until(sides * LONGEST_RUN, steady), CHECK_COUNTS],
                    vec![start(13, 3), Act::Until(sides * LONG_RUN, lossy), CHECK_COUNTS],
                    vec![start(200, 0), Act::Until(sides * LONG_RUN, both_ways(ALWAYS)), CHECK_COUNTS],
                    vec![start(24, self.bb_sc_n(RX, max_n)), Act::CountUp(RX), CHECK_COUNTS, OWE_ALL, CHECK_COUNTS],
                    vec![start(24, self.bb_sc_n(TX, max_n)), Act::CountUp(TX), CHECK_COUNTS],
                ]
            }
            Rule::FaultyLink => {
                let crowded = Traffic { receive: [2, 30], drop: 1, lose: 80, burst: 20, ..both_ways(1) };
                let crowded = [Act::For(30 * self.word, crowded), CHECK_COUNTS].repeat(300);
                let crowded =
                    [(12, 0), (12, 1), (6, 1), (16, 2)].map(|(credits, n)| [&[start(credits, n)], &*crowded].concat());
                let staged = [([8, 8], 0), ([8, 8], 1), ([2, 4], 0), ([2, 4], 1), ([3, 5], 1), ([1, 1], 1)]
                    .map(|([tx, rx], n)| coincidences().flat_map(|set| self.stage(set, login(tx, rx, n))).collect());
                let aimed: Vec<_> =
                    numbers.iter().flat_map(|&number| self.aimed_at(number)).chain(self.tours(numbers)).collect();
                let sessions = (0..8).map(|_| (0..100).flat_map(|_| self.session(20, true)).collect());
                staged.into_iter().chain(sessions).chain(crowded).chain(aimed).collect()
            }
            Rule::EndOfRun => {
                vec![vec![
                    start(8, 0),
                    Act::Until(50, both_ways(ALWAYS)),
                    RETURN_ALL,
                    Act::Stall(self.word),
                    Act::Finish,
                ]]
            }
        }
    }

    /// Those of `values` that the design supports, each once.
    fn credits<I: IntoIterator<Item = u16>>(&self, values: I) -> impl DoubleEndedIterator<Item = u16> + use<I> {
        let Terms { max_credits, fixed_credits, .. } = *self.terms;
        let supported = |value: u16| if fixed_credits { max_credits } else { value.min(max_credits) };
        values.into_iter().map(supported).collect::<BTreeSet<_>>().into_iter()
    }

    /// With few credits a miscount soon shows.
    fn each_small(&self, acts: &[Act]) -> Vec<Trial> {
        self.credits([1, 2, 3, 8]).map(|credits| [&[start(credits, 0)], acts].concat()).collect()
    }

    fn in_bursts(&self, traffic: Traffic) -> Vec<Act> {
        [Act::For(12 * self.word, traffic), CHECK_COUNTS].repeat(30)
    }

    /// Takes both counts to each end of their range and back.
    fn fill_and_empty(&self) -> [Act; 5] {
        let return_credit = Traffic { receive: [ALWAYS, 0], ..Traffic::default() };
        [OWE_ALL, CHECK_COUNTS, Act::Until(NO_LIMIT, return_credit), Act::Stall(self.word), CHECK_COUNTS]
    }

    /// A period that ends on the last credit, and then flowing traffic, at every N.
    fn placements(&self, side: usize) -> Vec<Trial> {
        let trial = |n: u8| {
            let period = 1u32 << n;
            let first = if side == RX { OWE_ALL } else { Act::Stall(0) };
            let words = if n > 8 { 2 * period + 8 } else { 3 * period + 20 };
            vec![
                start(period.clamp(2, 32) as u16, n),
                first,
                CHECK_COUNTS,
                Act::Until(words, one_way(side, ALWAYS)),
                CHECK_COUNTS,
            ]
        };
        (0..=self.terms.max_bb_sc_n).map(trial).collect()
    }

    /// Lossy traffic at small N, and then at every N a loss of one word, of all but one, and of some number between.
    fn recoveries(&mut self, side: usize) -> Vec<Trial> {
        let lossy = coinciding(Traffic { lose: 40, ..one_way(side, 10) });
        let mut trials: Vec<_> = (1..=4).map(|n| [vec![start(2u16 << n, n)], self.in_bursts(lossy)].concat()).collect();
        for n in 1..=self.terms.max_bb_sc_n {
            let period = 1u32 << n;
            let largest = (period - 1).min(self.terms.max_credits.into());
            for lost in BTreeSet::from([1, self.random.u32(1..=largest), largest]) {
                let (flowing, checkpoint) = (one_way(side, ALWAYS), Act::Do(SIDES[side].checkpoint_received));
                let all_in_flight = Act::Until(NO_LIMIT, Traffic { receive: [0; 2], ..flowing });
                let credits = (lost + 3).min(u16::MAX.into()) as u16;
                trials.push(vec![
                    start(credits, n),
                    Act::Until(period - lost, flowing),
                    all_in_flight,
                    checkpoint,
                    CHECK_COUNTS,
                ]);
            }
        }
        trials
    }

    /// `n`, if that side's checkpoints are being judged.
    fn bb_sc_n(&self, side: usize, n: u8) -> u8 {
        if self.open.has(SIDES[side].place_rule) { n } else { 0 }
    }

    /// Takes each count through its whole range, with a stop at each carry and at each of `numbers`.
    fn tours(&self, numbers: &[u32]) -> Vec<Trial> {
        let (most, _) = self.terms.limits(self.open);
        let levels = (2..16).map(|bit| 1 << bit).chain(numbers.iter().copied()).filter(|&level| level <= most.into());
        let levels: BTreeSet<u32> = levels.collect();
        // As one of a pair rises the other falls.
        let tour = |(rising, falling): (Count, Option<Count>)| {
            let mut stops: Vec<_> = levels.iter().map(|&level| (level, Act::Visit(rising, level))).collect();
            let down = |count| levels.iter().map(move |&level| (u32::from(most) - level, Act::Visit(count, level)));
            stops.extend(falling.into_iter().flat_map(down));
            stops.sort_by_key(|stop| stop.0);
            let end = if rising.side() == TX { CHECK_COUNTS } else { RETURN_ALL };
            let stops = stops.into_iter().map(|stop| stop.1);
            [start(most, self.bb_sc_n(rising.side(), 1))].into_iter().chain(stops).chain([end]).collect()
        };
        let pairs = [(Count::Outstanding, Some(Count::Credit)), (Count::Held, Some(Count::Room)), (Count::Owed, None)];
        pairs.into_iter().filter(|pair| self.open.has(SIDES[pair.0.side()].basic_rule)).map(tour).collect()
    }

    /// Tries `number` as the credits, as BB_SC_N, and as the length of a pause between strobes.
    fn aimed_at(&self, number: u32) -> Vec<Trial> {
        const AFFORDABLE: u32 = 5000;
        let lossy = Traffic { lose: 30, drop: 4, ..both_ways(60) };
        let mut trials: Vec<_> = [0, 2, number.min(15) as u8]
            .map(|n| vec![start(number as u16, n), Act::For(200 * self.word, lossy)])
            .into();
        if number <= AFFORDABLE {
            trials.iter_mut().for_each(|trial| trial.push(CHECK_COUNTS));
            let all = FRAME_SENT | RRDY_RECEIVED | BUFFER_FREED;
            let strobes = [FRAME_SENT, RRDY_SENT, RRDY_RECEIVED, FRAME_RECEIVED, BUFFER_FREED, all];
            let pauses = (number - 3..=number + 2).flat_map(|cycles| strobes.map(|strobe| (cycles, strobe)));
            let pause = |(cycles, strobe)| {
                [Act::Until(6, lossy), Act::Do(all), Act::Stall(cycles), Act::Do(strobe), CHECK_COUNTS]
            };
            trials.push([start(6, 0)].into_iter().chain(pauses.flat_map(pause)).collect());
        }
        trials
    }

    /// Leads up to the one cycle with the strobes `set`, for a period of two, and then shows what that did.
    fn stage(&self, set: Strobes, reset: Reset) -> Vec<Act> {
        let only_if = |strobe: Strobes, wish: Strobes| if set & strobe != 0 { wish } else { 0 };
        let loses = |checkpoint: Strobes| set & WITH_LOSS != 0 && set & checkpoint != 0;
        let answers = only_if(BB_SCR_RECEIVED, RRDY_RECEIVED);
        let mut wishes = vec![FRAME_SENT, FRAME_SENT, BB_SCS_SENT, answers];
        wishes.extend([if loses(BB_SCR_RECEIVED) { 0 } else { answers }, FRAME_SENT]);
        wishes.extend([FRAME_RECEIVED, FRAME_RECEIVED, BB_SCS_RECEIVED, BUFFER_FREED, RRDY_SENT, FRAME_RECEIVED]);
        wishes.extend([if loses(BB_SCS_RECEIVED) { 0 } else { FRAME_RECEIVED }, BUFFER_FREED]);
        if loses(BB_SCS_RECEIVED) {
            wishes.extend([FRAME_RECEIVED, BB_SCS_RECEIVED, FRAME_RECEIVED]);
        } else if set & BB_SCS_RECEIVED == 0 {
            wishes.push(BB_SCS_RECEIVED);
        }
        wishes.extend([only_if(BB_SCR_SENT, RRDY_SENT), only_if(BB_SCS_SENT, FRAME_SENT)]);
        let wishes = wishes.into_iter().filter(|&wish| wish != 0).map(Act::Do);
        let moment = [Act::Stall(self.word), Act::Do(set & !WITH_LOSS)];
        let after = [CHECK_COUNTS, Act::Until(12, both_ways(ALWAYS)), CHECK_COUNTS];
        [Act::Start(reset)].into_iter().chain(wishes).chain(moment).chain(after).collect()
    }

    fn settings(&mut self) -> Reset {
        let random = &mut self.random;
        let mut credits = || {
            let most = [4, 8, 8, 12, 20, 20, 70, 300][random.usize(..8)];
            random.u16(1..=most)
        };
        let (tx, rx) = (credits(), credits());
        let n = [0, 0, 1, 2, 2, 3, 4, random.u8(..=15)][random.usize(..8)];
        Reset { extra_cycles: [0, 0, random.u8(..40)][random.usize(..3)], ..login(tx, rx, n) }
    }

    /// Random settings, and random traffic in up to `most_spells` spells. The next reset cuts it short.
    pub fn session(&mut self, most_spells: u32, faults: bool) -> Vec<Act> {
        let strobes = if faults && self.random.bool() { self.random.u16(..INVENTED) } else { 0 };
        [vec![Act::Reset(self.settings(), strobes)], self.spells(most_spells, 40 * self.word, faults)].concat()
    }

    /// A little random traffic, and an audit.
    pub fn continuation(&mut self) -> Vec<Act> {
        [self.spells(3, 4 * self.word, true), vec![CHECK_COUNTS]].concat()
    }

    fn spells(&mut self, most_spells: u32, most_cycles: u32, faults: bool) -> Vec<Act> {
        let mut acts = Vec::new();
        let random = &mut self.random;
        let invents = faults && random.u8(..4) == 0;
        for _ in 0..random.u32(1..=most_spells) {
            if random.u8(..3) == 0 {
                acts.push(CHECK_COUNTS);
            }
            let mut chance = |choices: &[Chance]| choices[random.usize(..choices.len())];
            const RATES: &[Chance] = &[0, 2, 2, 8, 8, 20, 60, ALWAYS];
            let traffic = Traffic {
                send: [chance(RATES), chance(RATES)],
                receive: [chance(RATES), chance(RATES)],
                free: chance(RATES),
                drop: chance(&[0, 1, 2, 8, 60]),
                lose: chance(&[0, 10, 40, 128]),
                lose_checkpoint: chance(&[0, 0, 60]),
                invent: if invents { chance(&[0, 10, 100]) } else { 0 },
                burst: chance(&[0, 8, 20, 40]),
                idle: chance(&[0, 30, ALWAYS]),
            };
            acts.push(Act::For(random.u32(1..most_cycles), traffic));
        }
        acts
    }
}
