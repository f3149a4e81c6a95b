//! The JUnit report of `run`, which says what has run and what has not, however the program ends.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use bbcredit::files::{Destination, Kind};
use bbcredit::junit;
use bbcredit::scenario::suite::Report;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus};

use super::{Failure, signals};

const CRASHED: &str = "the design stopped the simulation: it crashed, hung or called exit";

#[derive(Clone)]
pub(super) struct Journal(Arc<Mutex<(Option<Destination>, Vec<TestCase>)>>);

impl Journal {
    pub fn open(path: Option<&Path>, inputs: &[PathBuf], due: impl Iterator<Item = Report>) -> Result<Self, Failure> {
        let file = path.map(|path| Destination::open(path, Kind::Junit, inputs)).transpose()?;
        // With no file, the entries serve only to name the run that crashes.
        let is_needed = file.is_some() || signals::may_crash();
        let entries: Vec<_> = due.take_while(|_| is_needed).map(|report| report.junit()).collect();
        file.iter().filter(|file| !file.is_stream()).try_for_each(|file| file.write(junit::xml(entries.clone())))?;
        let journal = Self(Arc::new(Mutex::new((file, entries))));
        let last = journal.clone();
        signals::before_ending(move || {
            signals::crashed_run().into_iter().for_each(|run| last.charge_crash(run));
            drop(last.close());
        });
        Ok(journal)
    }

    pub fn enter(&self, index: usize, report: &Report) {
        if let Some(entry) = self.0.lock().unwrap_or_else(PoisonError::into_inner).1.get_mut(index) {
            *entry = report.junit();
        }
    }

    fn charge_crash(&self, run: Option<usize>) {
        let entries = &mut self.0.lock().unwrap_or_else(PoisonError::into_inner).1;
        // Only a single run has further threads, which do not know its number.
        let run = run.or((entries.len() == 1).then_some(0));
        if let Some(entry) = run.and_then(|run| entries.get_mut(run)) {
            entry.status = TestCaseStatus::non_success(NonSuccessKind::Failure);
            entry.status.set_message(CRASHED);
            let _ = writeln!(std::io::stderr(), "FAIL  {}", entry.name.as_str());
        }
    }

    pub fn close(&self) -> Result<(), Failure> {
        let (file, entries) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(file.take().map_or(Ok(()), |file| file.write(junit::xml(entries.drain(..))))?)
    }
}
