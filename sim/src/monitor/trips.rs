//! How long a port's credits take to come back.

/// Frames after these are not timed.
const MAX_FRAMES: usize = 1 << 14;

/// Answers that differ by no more than this are equally quick.
const JITTER: u64 = 4;

/// The first frames that a port sent, and the quickest round that a credit made. Times are in word times.
#[derive(Default)]
pub(super) struct Trips {
    /// When each began, and its words.
    pub frames: Vec<(u64, u32)>,
    /// From an EOF to its R_RDY, and the words of that frame.
    answers: Vec<(u32, u32)>,
    /// When an R_RDY ended a spell at zero credit.
    relieved: Option<u64>,
    /// From such an R_RDY to the frame that waited for it.
    restart: Option<u64>,
}

impl Trips {
    /// A frame that `is_late` left the line idle. If that was longer than `allowed`, credit was not why.
    pub fn frame_began(&mut self, now: u64, is_late: bool, allowed: u64) {
        if let Some(relieved) = self.relieved.take().filter(|&relieved| is_late && now <= relieved + allowed) {
            self.restart = Some(self.restart.unwrap_or(u64::MAX).min(now - relieved));
        }
        if self.frames.len() < MAX_FRAMES {
            self.frames.push((now, 0));
        }
    }

    pub fn frame_ended(&mut self, now: u64) {
        if let Some((began, words @ 0)) = self.frames.last_mut() {
            *words = (now + 1 - *began) as u32;
        }
    }

    /// An R_RDY has come for the oldest of the `outstanding` frames.
    pub fn answered(&mut self, now: u64, outstanding: u32, credits: u32) {
        self.relieved = self.relieved.or((outstanding >= credits).then_some(now));
        let oldest = self.frames.len().checked_sub(outstanding as usize).and_then(|at| self.frames.get(at));
        if let Some(&(began, words @ 1..)) = oldest.filter(|_| self.frames.len().max(self.answers.len()) < MAX_FRAMES) {
            self.answers
                .extend(u32::try_from((now - began).saturating_sub(words.into())).map(|answer| (answer, words)));
        }
    }

    /// `usual_restart` serves for a port that never waited.
    pub fn latency(&self, peer_stores: bool, usual_restart: u64) -> Option<u64> {
        let answers = || self.answers.iter().map(|&(answer, words)| (u64::from(answer), u64::from(words)));
        let quickest = answers().min()?.0;
        let less_reading =
            |from| answers().filter(|it| it.0 >= from).map(|(answer, words)| answer.saturating_sub(words)).min();
        // A damaged frame is answered unread, so a few answers that are quicker than the rest say nothing of reading.
        let are_few = 4 * answers().filter(|it| it.0 <= quickest + JITTER).count() <= self.answers.len();
        let stored = less_reading(if are_few { quickest + JITTER + 1 } else { 0 })?.min(quickest);
        Some(if peer_stores { stored } else { quickest } + self.restart.unwrap_or(usual_restart))
    }
}
