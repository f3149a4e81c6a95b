//! Decides by the wall clock whether threads pay. On a busy machine they wait for each other, and one is far quicker.

use std::ops::Range;
use std::time::Duration;

/// Cycles on one thread after several have been slower. Each time in a row doubles that, up to the second.
const ALONE: (u64, u64) = (1 << 16, 1 << 24);

#[derive(Default)]
pub(crate) struct Pace {
    /// Seconds that a cycle last took on one thread.
    alone: Option<f64>,
    alone_until: u64,
    spell: u64,
}

impl Pace {
    pub fn allows_threads(&self, cycle: u64) -> bool {
        self.alone.is_some() && cycle >= self.alone_until
    }

    /// These cycles took `time`, run as it allowed.
    pub fn note(&mut self, cycles: Range<u64>, time: Duration) {
        let each = time.as_secs_f64() / (cycles.end - cycles.start) as f64;
        if !self.allows_threads(cycles.start) {
            self.alone = Some(each);
        } else if Some(each) > self.alone {
            self.spell = (2 * self.spell).clamp(ALONE.0, ALONE.1);
            self.alone_until = cycles.end + self.spell;
        } else {
            self.spell /= 2;
        }
    }
}

#[test]
fn threads_are_kept_while_they_gain_and_seldom_tried_while_they_lose() {
    let threaded_slices = |threaded_millis| {
        let mut pace = Pace::default();
        let slice = |at: u64| {
            let is_threaded = pace.allows_threads(at << 16);
            pace.note(at << 16..(at + 1) << 16, Duration::from_millis(if is_threaded { threaded_millis } else { 5 }));
            u32::from(is_threaded)
        };
        (0..200).map(slice).sum::<u32>()
    };
    assert_eq!([3, 20].map(threaded_slices), [199, 8]);
}
