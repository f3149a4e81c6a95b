//! The rules, and the trials that bring each one about.
//!
//! The judge holds a design to the same ledger in every trial. A rule's trials add one situation to
//! those of the rules that it builds on, so a failure points at that situation.

use super::Options;
use super::judge::Tally;
use super::ports::Wiring;
use super::trial::{Activity, Coincidence, Invent, Loss, Traffic, Trial};

pub(super) struct Rule {
    pub name: &'static str,
    pub statement: &'static str,
    pub builds_on: &'static [&'static str],
    pub needs_port: Option<&'static str>,
    /// How often the rule's situation arose.
    pub cases: fn(&Tally) -> u64,
    plan: fn(&Planner) -> Vec<Trial>,
}

impl Rule {
    pub fn trials(&self, options: &Options, wiring: &Wiring) -> Vec<Trial> {
        let max_n = if wiring.has("bb_sc_n") { options.max_bb_sc_n } else { 0 };
        (self.plan)(&Planner { options, max_n, can_drop: wiring.has("frame_dropped") })
    }
}

const BB_SC: Option<&str> = Some("bb_sc_n");

pub(super) const RULES: [Rule; 16] = [
    Rule {
        name: "credit-limit",
        statement: "After reset, exactly the login credit goes out",
        builds_on: &[],
        needs_port: None,
        cases: |tally| tally.ran_out,
        plan: |p| p.each_small(|trial, credits| trial.then(credits, sends(100, 0))),
    },
    Rule {
        name: "credit-return",
        statement: "Each R_RDY gives back one credit",
        builds_on: &["credit-limit"],
        needs_port: None,
        cases: |tally| tally.rrdys_received,
        plan: |p| p.each_small(|trial, credits| in_bursts(trial, credits, sends(100, 100), sends(100, 0))),
    },
    Rule {
        name: "take-and-return",
        statement: "A frame and an R_RDY in one cycle cancel",
        builds_on: &["credit-return"],
        needs_port: None,
        cases: |tally| tally.takes_with_return,
        plan: |p| p.each_small(|trial, credits| in_bursts(trial, credits, seeking(sends(10, 4)), sends(100, 0))),
    },
    Rule {
        name: "surplus-rrdy",
        statement: "An R_RDY at full credit grants nothing",
        builds_on: &["credit-limit"],
        needs_port: None,
        cases: |tally| tally.invented,
        plan: |p| p.each_small(|trial, credits| invent(trial, Invent::Rrdy).then(credits, sends(100, 0))),
    },
    Rule {
        name: "rrdy-per-buffer",
        statement: "Each freed buffer earns one R_RDY, however long the line is busy",
        builds_on: &[],
        needs_port: None,
        cases: |tally| tally.rrdys_sent,
        plan: |p| {
            p.each_small(|trial, credits| {
                let trial = trial.then(credits, receives(0, 100)).then(credits, receives(100, 0));
                in_bursts(trial, credits, receives(10, 30), answers())
            })
        },
    },
    Rule {
        name: "free-and-answer",
        statement: "A buffer freed as an R_RDY leaves still earns its own",
        builds_on: &["rrdy-per-buffer"],
        needs_port: None,
        cases: |tally| tally.frees_with_answer,
        plan: |p| p.each_small(|trial, credits| in_bursts(trial, credits, seeking(receives(4, 10)), answers())),
    },
    Rule {
        name: "dropped-frame",
        statement: "A dropped frame earns an R_RDY, even as a buffer is freed",
        builds_on: &["free-and-answer"],
        needs_port: Some("frame_dropped"),
        cases: |tally| tally.dropped,
        plan: |p| {
            let mut dropping = receives(50, 100);
            dropping.design.drop = 50;
            p.each_small(|trial, credits| in_bursts(trial, credits, receives(0, 100), dropping))
        },
    },
    Rule {
        name: "wide-counts",
        statement: "No counter is too narrow for the most credits",
        builds_on: &["credit-return", "rrdy-per-buffer"],
        needs_port: None,
        cases: |tally| tally.ran_out,
        plan: |p| {
            let fill_and_empty = |credits: u16| {
                let trial = p.start(credits, 0).then(credits, sends(100, 0)).then(credits.min(4096), sends(100, 100));
                let stalled = p.start(credits, 0).for_cycles(5 * u64::from(credits) + 40, receives(100, 0));
                [trial, stalled.then(credits, answers())]
            };
            up_to(p.options.max_credits, &[255, 256, 4095, 4096, u16::MAX]).flat_map(fill_and_empty).collect()
        },
    },
    Rule {
        name: "bb-scs-place",
        statement: "A BB_SCs follows every 2^N frames at once, even at zero credit, and none if N is 0",
        builds_on: &["credit-return"],
        needs_port: BB_SC,
        cases: |tally| tally.checkpoints_sent,
        plan: |p| p.placements(sends(100, 0), sends(100, 100)),
    },
    Rule {
        name: "bb-scr-place",
        statement: "A BB_SCr follows every 2^N R_RDYs at once, and none if N is 0",
        builds_on: &["rrdy-per-buffer"],
        needs_port: BB_SC,
        cases: |tally| tally.checkpoints_sent,
        plan: |p| p.placements(receives(100, 0), receives(30, 100)),
    },
    Rule {
        name: "lost-rrdy",
        statement: "A BB_SCr restores the credit of the R_RDYs lost",
        builds_on: &["bb-scs-place", "take-and-return"],
        needs_port: BB_SC,
        cases: |tally| tally.recoveries,
        plan: |p| {
            let loss = Loss { rrdys: 15, ..Loss::default() };
            let mut trials = p.recoveries(sends(10, 4), sends(100, 0), loss);
            trials.extend(p.longest_period(|trial, period| {
                let lossy = Activity { loss: Loss { rrdys: 100, ..loss }, ..sends(100, 100) };
                trial.then(1u8, lossy).then(period + 8, sends(100, 100)).then(64u8, sends(100, 0))
            }));
            trials
        },
    },
    Rule {
        name: "lost-frame",
        statement: "A BB_SCs earns an R_RDY for each frame lost, which counts like any other",
        builds_on: &["bb-scr-place", "free-and-answer"],
        needs_port: BB_SC,
        cases: |tally| tally.recoveries,
        plan: |p| {
            let loss = Loss { frames: 15, ..Loss::default() };
            let mut trials = p.recoveries(receives(4, 30), answers(), loss);
            trials.extend(p.longest_period(|trial, period| {
                let lossy = Activity { loss: Loss { frames: 100, ..loss }, ..receives(30, 100) };
                trial.for_cycles(40, lossy).then(period + 8, receives(30, 100)).then(64u8, answers())
            }));
            trials
        },
    },
    Rule {
        name: "lost-checkpoint",
        statement: "The next checkpoint makes good a lost one",
        builds_on: &["lost-rrdy", "lost-frame"],
        needs_port: BB_SC,
        cases: |tally| tally.recoveries_after_lost_checkpoint,
        plan: |p| {
            let loss = Loss { frames: 5, rrdys: 5, checkpoints: 40 };
            [p.recoveries(sends(100, 30), sends(100, 0), loss), p.recoveries(receives(30, 100), answers(), loss)]
                .concat()
        },
    },
    Rule {
        name: "false-checkpoint",
        statement: "A false BB_SCr cannot lift credit above the login value",
        builds_on: &["lost-rrdy"],
        needs_port: BB_SC,
        cases: |tally| tally.invented,
        // With nothing outstanding, to refuse the claim and to clamp it come to the same.
        plan: |p| {
            let answered = p.start(3, 3).then(4u8, sends(100, 0)).then(4u8, sends(0, 100));
            vec![invent(answered, Invent::BbScr).then(12u8, sends(100, 0))]
        },
    },
    Rule {
        name: "link-reset",
        statement: "Reset loads the new credit, cancels owed R_RDYs and zeroes the checkpoint counters",
        builds_on: &["take-and-return", "free-and-answer", "lost-checkpoint"],
        needs_port: None,
        cases: |tally| tally.resets_in_traffic,
        plan: |p| vec![p.sessions(40, 30, duplex(0))],
    },
    Rule {
        name: "faulty-link",
        statement: "All of this holds at once, in both directions",
        builds_on: &["link-reset", "dropped-frame"],
        needs_port: None,
        cases: |tally| tally.lost,
        plan: |p| {
            let loss = Loss { frames: 3, rrdys: 3, checkpoints: 10 };
            vec![p.sessions(60, 150, Activity { loss, ..duplex(if p.can_drop { 3 } else { 0 }) })]
        },
    },
];

struct Planner<'a> {
    options: &'a Options,
    max_n: u8,
    can_drop: bool,
}

impl Planner<'_> {
    fn reset(&self, trial: Trial, credits: u16, n: u8) -> Trial {
        trial.reset(credits.min(self.options.max_credits), n.min(self.max_n))
    }

    fn start(&self, credits: u16, n: u8) -> Trial {
        self.reset(Trial::new(self.options.max_latency), credits, n)
    }

    /// With few credits a miscount soon shows, so the trace holds its cause.
    fn each_small(&self, plan: impl Fn(Trial, u16) -> Trial) -> Vec<Trial> {
        up_to(self.options.max_credits, &[1, 2, 3, 8]).map(|credits| plan(self.start(credits, 0), credits)).collect()
    }

    fn longest_period(&self, plan: impl Fn(Trial, u32) -> Trial) -> Option<Trial> {
        (self.max_n > 4).then(|| plan(self.start(64, self.max_n), 1 << self.max_n))
    }

    /// A period that ends on the last credit, and then flowing traffic, at many N.
    fn placements(&self, stalled: Activity, flowing: Activity) -> Vec<Trial> {
        let trial = |n: u8| {
            let period = 1u32 << n;
            let words = if n > 8 { period + 8 } else { 5 * period + 20 };
            let credits = period.clamp(2, 32) as u16;
            let mut trial = self.start(credits, n).then(credits, stalled).then(words, flowing);
            trial.minds_checkpoints = true;
            trial
        };
        up_to(self.max_n, &[0, 1, 2, 3, 4, 8, 15]).map(trial).collect()
    }

    /// Lossy traffic, with pauses in which `audit` shows whether the count is right.
    fn recoveries(&self, flowing: Activity, audit: Activity, loss: Loss) -> Vec<Trial> {
        let trial = |n: u8| {
            let credits = 2 << n;
            in_bursts(self.start(credits, n), credits, Activity { loss, ..seeking(flowing) }, audit)
        };
        up_to(self.max_n, &[1, 2, 3, 4]).map(trial).collect()
    }

    /// Traffic that is cut short by a reset, again and again, each time with other settings.
    fn sessions(&self, count: u16, words: u16, activity: Activity) -> Trial {
        (0..count).fold(Trial::new(self.options.max_latency), |trial, session| {
            let (credits, n) = ([5, 12, 2, 33, 8, 1, 20][usize::from(session % 7)], (session % 5) as u8);
            let mut stalled = activity;
            (stalled.design.answer, stalled.peer.drain) = (0, 0);
            let trial = self.reset(trial, credits, n).then(words + session, activity);
            if session % 2 == 0 { trial.then(credits, stalled) } else { trial }
        })
    }
}

/// `values`, each cut down to `most`, without repeats.
fn up_to<T: Ord + Copy>(most: T, values: &[T]) -> impl Iterator<Item = T> + use<T> {
    values.iter().map(|&value| value.min(most)).collect::<std::collections::BTreeSet<_>>().into_iter()
}

fn in_bursts(trial: Trial, credits: u16, burst: Activity, pause: Activity) -> Trial {
    (0..30).fold(trial, |trial, _| trial.then(credits + 4, burst).then(credits, pause))
}

fn invent(trial: Trial, invent: Invent) -> Trial {
    trial.then(0u8, Activity::default()).then(0u8, Activity { invent, ..Activity::default() })
}

/// Only the design sends frames.
fn sends(offer: u8, peer_drain: u8) -> Activity {
    let (design, peer) =
        (Traffic { offer, ..Traffic::default() }, Traffic { drain: peer_drain, answer: 100, ..Traffic::default() });
    Activity { design, peer, ..Activity::default() }
}

/// Only the peer does.
fn receives(drain: u8, answer: u8) -> Activity {
    let (design, peer) =
        (Traffic { drain, answer, ..Traffic::default() }, Traffic { offer: 100, ..Traffic::default() });
    Activity { design, peer, ..Activity::default() }
}

/// The design sends the R_RDYs that it owes, and earns no more.
fn answers() -> Activity {
    Activity { design: Traffic { answer: 100, ..Traffic::default() }, ..Activity::default() }
}

fn duplex(drop: u8) -> Activity {
    let traffic = Traffic { offer: 50, drain: 10, drop, answer: 50 };
    Activity { design: traffic, peer: traffic, coincidence: Coincidence::Allow, ..Activity::default() }
}

fn seeking(activity: Activity) -> Activity {
    Activity { coincidence: Coincidence::Seek, ..activity }
}
