//! The rules, from the most basic on.

use crate::figures::FIGURE_RULES;
use crate::terms::USUAL_SPACING;
use crate::{Handshake, Terms};

macro_rules! rules {
    ($($rule:ident $name:literal $statement:literal,)+) => {
        /// Something that a design must get right.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Rule {
            $(#[doc = $statement] $rule,)+
        }

        impl Rule {
            /// A failure is laid to the last of these whose situation it needs.
            pub const ALL: &[Self] = &[$(Self::$rule),+];

            /// Such as `surplus-rrdy`.
            pub fn name(self) -> &'static str {
                [$($name),+][self as usize]
            }

            /// The rule in a sentence.
            pub fn statement(self) -> &'static str {
                [$($statement),+][self as usize]
            }
        }
    };
}
pub(crate) use rules;

rules! {
    CreditLimit "credit-limit" "After reset, exactly the login credit goes out",
    CreditReturn "credit-return" "Each R_RDY gives back one credit",
    TakeAndReturn "take-and-return" "A frame and an R_RDY in one cycle cancel",
    SurplusRrdy "surplus-rrdy" "An R_RDY at full credit grants nothing",
    RrdyPerBuffer "rrdy-per-buffer" "Each freed buffer earns one R_RDY, however long the line is busy",
    FreeAndAnswer "free-and-answer" "A buffer freed as an R_RDY leaves still earns its own",
    DroppedFrame "dropped-frame" "A dropped frame earns an R_RDY, even as a buffer is freed",
    UnequalCredits "unequal-credits" "Each direction keeps to its own credits",
    WideCounts "wide-counts" "No counter is too narrow for the most credits",
    BbScsPlace "bb-scs-place" "A BB_SCs follows every 2^N frames at once, even at zero credit, and none if N is 0",
    BbScrPlace "bb-scr-place" "A BB_SCr follows every 2^N R_RDYs at once, and none if N is 0",
    LostRrdy "lost-rrdy" "A BB_SCr restores the credit of the R_RDYs lost",
    LostFrame "lost-frame" "A BB_SCs earns an R_RDY for each frame lost, which counts like any other",
    LostCheckpoint "lost-checkpoint" "The next checkpoint makes good a lost one",
    FalseCheckpoint "false-checkpoint" "A false BB_SCr cannot lift credit above the login value",
    StrayCheckpoint "stray-checkpoint" "A checkpoint changes nothing while BB_SC is off",
    IdleReady "idle-ready" "A ready with nothing on offer changes nothing",
    OfferStays "offer-stays" "An offer stays until it is taken",
    CloseWords "close-words" "Words count, and in their order, however close they come",
    LinkReset "link-reset" "Reset loads the new credit, cancels owed R_RDYs and zeroes the checkpoint counters",
    StrobeInReset "strobe-in-reset" "A strobe during reset leaves no trace",
    ShortReset "short-reset" "The shortest reset clears every stage",
    PulseInReset "pulse-in-reset" "No credit goes out during reset",
    CreditShown "credit-shown" "tx_credit_remaining is the credit",
    ZeroCounts "zero-counts" "Each transition to zero is strobed once",
    RecoveryCounts "recovery-counts" "What each checkpoint recovers is reported once",
    LongStall "long-stall" "Nothing changes while nothing happens",
    LongRun "long-run" "No running total goes wrong when it wraps",
    FaultyLink "faulty-link" "All of this holds at once, in both directions",
    UnknownValues "unknown-values" "Nothing depends on an X, an undriven wire or the state at power-up",
    EndOfRun "end-of-run" "With all credit back, the design's own final blocks pass",
}

impl Rule {
    /// The rule without whose situation this one's cannot arise.
    pub(crate) fn builds_on(self) -> Option<Self> {
        use Rule::*;
        Some(match self {
            CreditReturn | SurplusRrdy | CreditShown => CreditLimit,
            TakeAndReturn | BbScsPlace => CreditReturn,
            FreeAndAnswer | DroppedFrame | BbScrPlace | PulseInReset => RrdyPerBuffer,
            LostRrdy => BbScsPlace,
            LostFrame => BbScrPlace,
            FalseCheckpoint => LostRrdy,
            StrobeInReset => LinkReset,
            _ => return None,
        })
    }

    /// Whether it judges an output, and has no situation that could spoil another rule's trial.
    pub(crate) fn only_watches(self) -> bool {
        matches!(self, Self::OfferStays | Self::PulseInReset) || FIGURE_RULES.contains(&self)
    }

    /// Some rules come only with an interface or an optional output, and are not even listed otherwise.
    pub(crate) fn is_asked_of(self, terms: &Terms) -> bool {
        let interface = &terms.interface;
        match self {
            Self::IdleReady | Self::OfferStays => interface.handshake == Handshake::Ready,
            Self::PulseInReset => terms.pulses(),
            Self::CloseWords => interface.word_spacing < USUAL_SPACING,
            Self::ShortReset => interface.reset_cycles <= terms.latency,
            _ if self.only_watches() => FIGURE_RULES.iter().zip(interface.figures).any(|it| it == (&self, true)),
            _ => true,
        }
    }

    /// Why the rule is not about such a design.
    pub(crate) fn exemption(self, terms: &Terms) -> Option<&'static str> {
        use Rule::*;
        self.builds_on().and_then(|base| base.exemption(terms)).or(match self {
            CreditLimit if !terms.transmits => Some("no frame_allowed port"),
            RrdyPerBuffer if !terms.receives => Some("no rrdy_due port"),
            DroppedFrame if !terms.drops => Some("no frame_dropped port"),
            UnequalCredits if terms.fixed_credits => Some("one fixed depth"),
            BbScsPlace | BbScrPlace | LostCheckpoint | StrayCheckpoint | RecoveryCounts if terms.max_bb_sc_n == 0 => {
                Some("no bb_sc_n port")
            }
            _ => None,
        })
    }
}

/// A set of rules.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rules(u64);

impl Rules {
    /// Whether `rule` is in it.
    #[inline]
    pub fn has(self, rule: Rule) -> bool {
        self.0 >> rule as u32 & 1 == 1
    }

    pub(crate) fn iter(self) -> impl DoubleEndedIterator<Item = Rule> {
        Rule::ALL.iter().copied().filter(move |&rule| self.has(rule))
    }

    /// Whether the two sets grant the same wishes.
    pub(crate) fn has_same_timing(self, other: Self) -> bool {
        Self(self.0 ^ other.0).iter().all(|rule| rule == Rule::UnknownValues || rule.only_watches())
    }

    pub(crate) fn with(self, rule: Rule) -> Self {
        Self(self.0 | 1 << rule as u32)
    }

    /// Without `gone`, and without the rules that build on it.
    pub(crate) fn without(self, gone: Rule) -> Self {
        let rests_on_it = |rule| std::iter::successors(Some(rule), |rule: &Rule| rule.builds_on()).any(|it| it == gone);
        self.iter().filter(|&rule| !rests_on_it(rule)).collect()
    }
}

impl FromIterator<Rule> for Rules {
    fn from_iter<I: IntoIterator<Item = Rule>>(rules: I) -> Self {
        rules.into_iter().fold(Self::default(), Self::with)
    }
}
