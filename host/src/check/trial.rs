//! One run of the bench, as a list of phases.

use std::fmt;

/// In the order of the bench's `Word`.
#[derive(Clone, Copy, Default)]
pub(super) enum Invent {
    Rrdy = 1,
    BbScr = 3,
    #[default]
    Nothing = 4,
}

/// Whether a word is sent in the very cycle in which its counter also moves the other way.
#[derive(Clone, Copy, Default)]
pub(super) enum Coincidence {
    #[default]
    Avoid,
    Allow,
    Seek,
}

/// What one end does, each as a percentage of the cycles in which it could.
#[derive(Clone, Copy, Default)]
pub(super) struct Traffic {
    pub offer: u8,
    pub drain: u8,
    pub drop: u8,
    pub answer: u8,
}

/// Percentages lost, in both directions.
#[derive(Clone, Copy, Default)]
pub(super) struct Loss {
    pub frames: u8,
    pub rrdys: u8,
    pub checkpoints: u8,
}

/// What both ends and the link do for a while.
#[derive(Clone, Copy, Default)]
pub(super) struct Activity {
    pub design: Traffic,
    pub peer: Traffic,
    pub loss: Loss,
    pub coincidence: Coincidence,
    /// Reaches the design in the first cycle, in which the link must be quiet.
    pub invent: Invent,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Phase {
    pub cycles: u64,
    pub reset: bool,
    pub credits: u16,
    pub bb_sc_n: u8,
    pub activity: Activity,
}

#[derive(Clone)]
pub(super) struct Trial {
    pub phases: Vec<Phase>,
    /// Whether a checkpoint with BB_SC off is this trial's business, or left to the rule for it.
    pub minds_checkpoints: bool,
    latency: u64,
}

impl Trial {
    pub fn new(latency: u32) -> Self {
        Self { phases: Vec::new(), minds_checkpoints: false, latency: latency.into() }
    }

    /// Resets both ends with these settings, for long enough to flush the slowest pipeline.
    pub fn reset(mut self, credits: u16, bb_sc_n: u8) -> Self {
        self.phases.push(Phase { cycles: self.latency + 1, reset: true, credits, bb_sc_n, ..Phase::default() });
        self
    }

    /// Goes on for long enough that the slowest engine can send `words`, and a round trip more.
    pub fn then(self, words: impl Into<u64>, activity: Activity) -> Self {
        let cycles = words.into() * (self.latency.max(4) + 1) + 4 * self.latency + 40;
        self.for_cycles(cycles, activity)
    }

    pub fn for_cycles(mut self, cycles: u64, activity: Activity) -> Self {
        let settings = *self.phases.last().expect("a trial starts with a reset");
        self.phases.push(Phase { cycles, reset: false, activity, ..settings });
        self
    }
}

/// The bench's standard input.
impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for Phase { cycles, reset, credits, bb_sc_n, activity } in &self.phases {
            let Loss { frames, rrdys, checkpoints } = activity.loss;
            let (reset, coincidence, invent) = (u8::from(*reset), activity.coincidence as u8, activity.invent as u8);
            write!(f, "{cycles} {reset} {credits} {bb_sc_n} {coincidence} {invent}")?;
            write!(f, " {frames} {rrdys} {checkpoints} {checkpoints}")?;
            for Traffic { offer, drain, drop, answer } in [activity.design, activity.peer] {
                write!(f, " {offer} {drain} {drop} {answer}")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
