//! The trials that bring each rule's situation about.

use fastrand::Rng;

use super::bench::{Kind, Step, Trial};
use super::{LONGEST_BAD_FRAME, LONGEST_FRAME, Rule, SHORTEST_FRAME, Terms};

/// More frames than a 16-bit total holds.
const LONG_RUN: usize = 70_000;

/// Fills the buffer with frames of one length while nothing is read, and then reads them.
pub(super) fn filling(limit: u16, words: u16) -> Vec<Step> {
    let frames = std::iter::repeat_n(Step::Frame(Kind::Sound, words, 3), limit.into());
    [Step::Reader(0)].into_iter().chain(frames).chain([Step::Rest, Step::Drain]).collect()
}

struct Maker<'a> {
    random: Rng,
    terms: &'a Terms,
    limit: u16,
}

impl Maker<'_> {
    /// Mostly short, so that many things coincide.
    fn length(&mut self, least: u16, most: u16) -> u16 {
        match self.random.u8(..16) {
            0 => most,
            1 | 2 => self.random.u16(least..=most),
            _ => self.random.u16(least..=most.min(least + 15)),
        }
    }

    fn frame(&mut self, kind: Kind) -> Step {
        let (longest, gap) = (self.terms.longest_frame, self.random.u16(..12).saturating_sub(4));
        match kind {
            // An SOF may cut a frame short, and leave no gap.
            Kind::Bad => Step::Frame(kind, self.length(1, longest + LONGEST_BAD_FRAME as u16 - LONGEST_FRAME), gap),
            _ => Step::Frame(kind, self.length(SHORTEST_FRAME, longest), 1 + gap),
        }
    }

    /// The situation of `rule`, once.
    fn episode(&mut self, rule: Rule) -> Vec<Step> {
        let (limit, longest) = (self.limit, self.terms.longest_frame);
        let stirring = [self.frame(Kind::Sound), Step::Reader(self.random.u8(10..=100)), self.frame(Kind::Sound)];
        match rule {
            Rule::SlowReader => vec![Step::Reader([5, 30, 50, 90, 100][self.random.usize(..5)])],
            Rule::HoldsLimit => {
                let words = if self.random.bool() { longest } else { self.length(SHORTEST_FRAME, longest) };
                [vec![Step::Drain], filling(limit, words), vec![Step::Reader(100)]].concat()
            }
            Rule::BadFrame => vec![self.frame(Kind::Bad)],
            Rule::Overrun => {
                let pushy: Vec<_> = (0..limit.min(256) + 3).map(|_| self.frame(Kind::Pushy)).collect();
                let mut steps = filling(limit, if self.random.bool() { longest } else { SHORTEST_FRAME });
                steps.splice(steps.len() - 2.., [Step::Reader(self.random.u8(..2) * 60)].into_iter().chain(pushy));
                [steps, vec![Step::Reader(100), self.frame(Kind::Pushy), Step::Drain]].concat()
            }
            Rule::CutThrough => {
                vec![Step::CutThrough(self.random.u8(..4) > 0), self.frame(Kind::Bad), self.frame(Kind::Sound)]
            }
            Rule::OtherLane => vec![self.frame(Kind::OfAnotherLane)],
            Rule::Reset | Rule::WarmReset => [&stirring[..], &[Step::Reset { warm: rule == Rule::WarmReset }]].concat(),
            _ => Vec::new(),
        }
    }

    /// Sound frames, with the situations of `rules` between them.
    fn traffic(&mut self, frames: usize, rules: &[Rule]) -> Vec<Step> {
        let mut steps = Vec::new();
        while steps.len() < frames {
            steps.push(self.frame(Kind::Sound));
            let rule = self.random.choice(rules).filter(|_| self.random.bool());
            // The long episodes come seldom.
            let is_long = rules.len() > 1 && !matches!(rule, Some(Rule::SlowReader | Rule::BadFrame | Rule::OtherLane));
            let rule = rule.filter(|_| !is_long || self.random.u8(..8) == 0);
            steps.extend(rule.map(|&rule| self.episode(rule)).unwrap_or_default());
            steps.extend((self.random.u8(..32) == 0).then_some(Step::Drain));
        }
        steps
    }
}

/// Those of `rule`, for a buffer of up to `credits`. Of other situations they bring about only those that have `passed`.
pub(super) fn trials(rule: Rule, terms: &Terms, credits: u16, passed: &[Rule], seed: u64) -> Vec<Trial> {
    let mut limits = vec![credits, 1, 2, 3, credits / 2 + 1, credits.saturating_sub(1)];
    limits.retain(|&limit| limit == credits || (1..credits).contains(&limit) && !terms.fixed_credits);
    limits.sort();
    limits.dedup();
    let trial = |limit: u16| {
        let seed = seed.wrapping_mul(1 << 24).wrapping_add((rule as u64) << 16 | u64::from(limit));
        let (mut maker, is_most) = (Maker { random: Rng::with_seed(seed), terms, limit }, limit == credits);
        let slow = passed.iter().copied().filter(|&it| it == Rule::SlowReader && rule != Rule::HoldsLimit);
        let steps = match rule {
            Rule::WholeFrames => {
                let lengths = (SHORTEST_FRAME..=terms.longest_frame).step_by(if is_most { 1 } else { 31 });
                lengths.flat_map(|words| [Step::Frame(Kind::Sound, words, 1), Step::Drain]).collect()
            }
            Rule::LongRun if is_most => {
                let shortest = std::iter::repeat_n(Step::Frame(Kind::Sound, SHORTEST_FRAME, 1), LONG_RUN);
                shortest.chain(maker.traffic(5000, passed)).collect()
            }
            Rule::LongRun => maker.traffic(2000, passed),
            Rule::HoldsLimit | Rule::Overrun => maker.traffic(600 + 2 * usize::from(limit), &[rule]),
            _ => [maker.traffic(300, &[rule]), maker.traffic(600, &slow.chain([rule]).collect::<Vec<_>>())].concat(),
        };
        Trial { limit, seed, steps }
    };
    limits.into_iter().map(trial).collect()
}
