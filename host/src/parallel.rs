//! Independent runs on every core.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

const MAX_JOBS: usize = 256;

/// Starts `work` on each item in order, `jobs` at a time or one per core, and gives `take` the results in that order.
/// After an error no more are started.
pub(crate) fn in_order<T: Sync, R: Send, E: Send>(
    items: &[T],
    jobs: Option<NonZeroUsize>,
    work: impl Fn(&T) -> R + Sync,
    take: impl FnMut(R) -> Result<(), E> + Send,
) -> Result<(), E> {
    let jobs = jobs.or(std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.min(items.len()).clamp(1, MAX_JOBS)).build();
    let queue = Mutex::new((0, BTreeMap::new(), take));
    let run = |(index, item)| {
        let result = work(item);
        let (due, early, take) = &mut *queue.lock().unwrap_or_else(PoisonError::into_inner);
        early.insert(index, result);
        while let Some(result) = early.remove(due) {
            take(result)?;
            *due += 1;
        }
        Ok(())
    };
    match pool {
        Ok(pool) => pool.install(|| items.iter().enumerate().par_bridge().try_for_each(run)),
        Err(_) => items.iter().enumerate().try_for_each(run),
    }
}
