//! The board through a test: looking at it, sharing it, and going on when it or its link has been away.

use std::time::{Duration, Instant};

use bbcredit_hdl::registers::{board as board_registers, lab};

use super::witness::Witness;
use super::{FarEnd, Observer, Options, Progress, QualifyError, Report, Verdict, device};
use crate::driver::{Bus, DriverError, Fault, FaultKind, PortId, Trigger};
use crate::lab::Saved;
use crate::measure::{LinkFigures, MeasureError};
use crate::scenario::RunError;
use crate::transport::Board;
use crate::units::{Distance, TimeSpan};
use crate::watch::{RESTARTED, Reading, Restarts};

/// The board is held for about the first time, and then left to other commands for the second.
const TURNS: (Duration, Duration) = (Duration::from_millis(500), Duration::from_millis(50));
/// Tries at a phase that outages spoil.
const TRIES: usize = 3;
/// The link time for which such a phase waits for the link to return, on a real board and on a virtual one.
const LINK_PATIENCE: (TimeSpan, TimeSpan) = (TimeSpan::from_secs(10), TimeSpan::from_millis(30));
/// The least time for which a board that has gone is waited for.
pub(super) const BOARD_PATIENCE: Duration = Duration::from_secs(30);
const RETRY_PAUSE: Duration = Duration::from_millis(250);
/// While a test runs, `scratch` holds this over a count that moves more often than the time beside it.
const LEASE: (u32, Duration) = (0x5155_0000, Duration::from_secs(3));

/// Why a phase ended early.
pub(super) enum Halt {
    /// The link was out, so its figures mean nothing.
    Spoiled,
    Driver(DriverError),
    /// The board did not come back.
    Gone(DriverError),
    /// The link is too bad to go on with.
    Failed(String),
    Interrupted,
}

impl<E: Into<DriverError>> From<E> for Halt {
    fn from(error: E) -> Self {
        match error.into() {
            error if error.is_bad_input() => Self::Failed(error.to_string()),
            error => Self::Driver(error),
        }
    }
}

pub(super) fn halt(error: MeasureError) -> Halt {
    match error {
        MeasureError::Run(RunError::Driver(error)) => error.into(),
        other => Halt::Failed(other.to_string()),
    }
}

/// A fault that a test has armed on purpose, with its kind's count of strikes at the last look.
struct Armed {
    port: PortId,
    kind: FaultKind,
    left: u32,
    struck: u32,
}

pub(super) struct Session<'a> {
    pub board: &'a mut Board,
    pub options: &'a Options,
    observer: &'a mut dyn Observer,
    pub saved: Saved,
    /// The settings that the tests start from, and whether a restart has lost them.
    pub plain: Saved,
    lacks_settings: bool,
    restarts: Restarts,
    pub witness: Witness,
    armed: Vec<Armed>,
    phase: String,
    pub done: f64,
    turn_began: Instant,
    looks: u16,
    /// The link as measured so far.
    pub link: LinkFigures,
    pub report: Report,
}

/// Whether another test is under way. One that was killed has left its count standing.
fn is_leased(board: &mut Board) -> Result<bool, DriverError> {
    let found = board.bus().get(board_registers::SCRATCH)?;
    if found & !0xFFFF != LEASE.0 {
        return Ok(false);
    }
    board.bus().release();
    std::thread::sleep(LEASE.1);
    Ok(![found, 0].contains(&board.bus().get(board_registers::SCRATCH)?))
}

impl<'a> Session<'a> {
    pub fn begin(
        board: &'a mut Board,
        options: &'a Options,
        observer: &'a mut dyn Observer,
    ) -> Result<Self, QualifyError> {
        let has_instruments = board.bus().get(lab::CUE_DEPTH).map_err(DriverError::from)? > 0;
        let speed = board.bus().info().speed.filter(|_| has_instruments).ok_or(QualifyError::OldGateware)?;
        options.pattern.map_or(Ok(()), |pattern| board.bus().check_pattern(pattern))?;
        if is_leased(board)? {
            return Err(QualifyError::InUse);
        }
        let far_end = device::far_end(board, options)?;
        let (ids, mut restarts): (Vec<_>, _) = (board.port_ids().collect(), Restarts::default());
        restarts.has_restarted(board)?;
        let first = Reading::take(board, &ids)?;
        let saved = board.save()?;
        let report = Report::new(board, far_end, options, &saved, first.health(PortId::A))?;
        Ok(Self {
            witness: Witness::new(&first, far_end),
            plain: saved.plain(),
            // A long guess, so that the first waits cover any fibre.
            link: LinkFigures { speed, distance: Distance::LONGEST_SIMULATED, ..LinkFigures::default() },
            board,
            options,
            observer,
            saved,
            lacks_settings: false,
            restarts,
            armed: Vec::new(),
            phase: String::new(),
            done: 0.0,
            turn_began: Instant::now(),
            looks: 0,
            report,
        })
    }

    /// Takes a last look, puts the settings back, and judges.
    pub fn end(mut self, ended: Result<(), Halt>) -> Report {
        let is_gone = matches!(ended, Err(Halt::Gone(_)));
        let last = if is_gone { Ok(false) } else { self.read() };
        if !is_gone {
            self.phase = "putting the settings back".into();
            drop(self.tell());
            let restored = self.board.restore(&self.saved);
            if let Err(error) = restored.and_then(|()| Ok(self.board.bus().set(board_registers::SCRATCH, 0)?)) {
                self.report.notes.push(format!("The board's settings could not be put back: {error}."));
            }
        }
        let phase = self.witness.phase.clone();
        let ending = match ended.and(last.map_err(Halt::Gone)) {
            Ok(_) | Err(Halt::Spoiled) => None,
            Err(Halt::Failed(why)) => Some((Verdict::Fail, why)),
            Err(Halt::Interrupted) => Some((Verdict::Incomplete, format!("it was interrupted while {phase}"))),
            Err(Halt::Gone(error) | Halt::Driver(error)) => {
                self.report.is_board_lost = true;
                Some((Verdict::Incomplete, format!("the board was lost while {phase}: {error}")))
            }
        };
        self.report.concluded(self.witness, ending)
    }

    /// The ports that send, each in turn. An emulated fibre is the same both ways.
    pub fn senders(&mut self) -> Vec<PortId> {
        self.board.bus().ends().collect()
    }

    pub fn is_simulated(&self) -> bool {
        self.report.board.simulated
    }

    fn tell(&mut self) -> Result<(), Halt> {
        let (total, outages) = (self.witness.total(), self.witness.counted_outages());
        let (errors, rate_below) = (total.count, total.rate_below);
        let progress = Progress { phase: &self.phase, done: self.done, errors, outages, rate_below };
        if self.observer.progress(progress) { Ok(()) } else { Err(Halt::Interrupted) }
    }

    /// Leaves the board to others for this long.
    pub fn rest(&mut self, time: Duration) -> Result<(), Halt> {
        self.board.bus().release();
        let end = Instant::now() + time.max(TURNS.1);
        while let Some(left) = end.checked_duration_since(Instant::now()) {
            self.tell()?;
            std::thread::sleep(left.min(TURNS.1));
        }
        self.turn_began = Instant::now();
        Ok(())
    }

    pub fn enter(&mut self, phase: &str) -> Result<(), Halt> {
        (self.phase, self.witness.phase, self.done) = (phase.into(), phase.into(), 0.0);
        self.rest(Duration::ZERO)
    }

    /// Accounts for all that has happened since the last time. True if the link was out.
    fn read(&mut self) -> Result<bool, DriverError> {
        let ids: Vec<_> = self.board.port_ids().collect();
        let reading = Reading::take(self.board, &ids)?;
        for armed in &mut self.armed {
            let struck = self.board.port(armed.port)?.fault_strikes(armed.kind)?;
            let ours = struck.saturating_sub(std::mem::replace(&mut armed.struck, struck)).min(armed.left);
            armed.left -= ours;
            // A damaged checkpoint leaves the wrong disparity, so on a coded line the next word is invalid too.
            let is_checkpoint = matches!(armed.kind, FaultKind::BbScrLost | FaultKind::BbScsLost);
            let words = if is_checkpoint && self.report.board.has_serdes() { 2 * ours } else { ours };
            self.witness.expect_damage(self.board.far_end(armed.port), words.into());
        }
        self.looks = self.looks.wrapping_add(1);
        self.board.bus().set(board_registers::SCRATCH, LEASE.0 | u32::from(self.looks))?;
        let has_restarted = self.restarts.has_restarted(self.board)?;
        if has_restarted {
            self.lacks_settings = true;
            self.observer.gap(RESTARTED);
        }
        if self.witness.is_soaking {
            self.observer.reading(&reading);
        }
        Ok(self.witness.take(&reading, has_restarted))
    }

    /// Accounts for all that has happened, and gives other commands their turn.
    pub fn look(&mut self) -> Result<(), Halt> {
        let was_out = self.read()?;
        if self.turn_began.elapsed() > TURNS.0 { self.rest(Duration::ZERO) } else { self.tell() }?;
        if was_out { Err(Halt::Spoiled) } else { Ok(()) }
    }

    /// Makes a change that takes the link down and up. Nothing else that does so is forgiven.
    pub fn log_in_with(&mut self, change: impl FnOnce(&mut Board) -> Result<(), Halt>) -> Result<(), Halt> {
        // What others did in their turn must not pass for part of the change.
        if self.read()? {
            return Err(Halt::Spoiled);
        }
        self.witness.expect_login();
        change(self.board)?;
        self.look()
    }

    /// Damages the next words of a kind that `port` sends, and forgives as many at its far end.
    pub fn damage(&mut self, port: PortId, kind: FaultKind, count: u16) -> Result<(), Halt> {
        let struck = self.board.port(port)?.fault_strikes(kind)?;
        self.armed.push(Armed { port, kind, left: count.into(), struck });
        self.witness.expect_repairs();
        Ok(self.board.port(port)?.inject(&[Fault::new(kind, Trigger::Next(count))], 1)?)
    }

    /// Ends that, and says whether it all struck.
    pub fn end_damage(&mut self) -> Result<bool, Halt> {
        let was_out = self.read()?;
        let unspent: Vec<_> = self.armed.iter().filter(|armed| armed.left > 0).map(|armed| armed.port).collect();
        unspent.iter().try_for_each(|&port| self.board.port(port)?.clear_faults())?;
        self.armed.clear();
        self.witness.expect_nothing();
        if was_out { Err(Halt::Spoiled) } else { Ok(unspent.is_empty()) }
    }

    /// Stops what the board was doing. The damage that it was set to do is no fault of the fibre's.
    pub fn quieten(&mut self) -> Result<(), Halt> {
        if self.saved.was_busy() {
            for id in self.board.port_ids() {
                self.board.port(id)?.stop_traffic()?;
                self.board.port(id)?.clear_faults()?;
            }
            self.board.bus().wait(self.link.distance.one_way() + TimeSpan::from_millis(1))?;
            if self.saved.faults().next().is_some() {
                self.witness.expect_leftovers();
            }
        }
        self.end_damage().map(drop)
    }

    /// After a restart, gives the board its settings again.
    pub fn mend(&mut self) -> Result<(), Halt> {
        if self.lacks_settings {
            self.witness.expect_login();
            self.board.restore(&self.plain)?;
            self.lacks_settings = false;
        }
        Ok(())
    }

    /// Waits for a board that has gone. Its counters run on meanwhile, unless it restarts.
    pub fn reconnect(&mut self, mut error: DriverError, patience: Duration) -> Result<(), Halt> {
        let (cause, began) = (error.to_string(), Instant::now());
        self.observer.gap(&cause);
        self.witness.lose_contact(&cause);
        while began.elapsed() < patience {
            self.rest(RETRY_PAUSE)?;
            match self.board.reopen().and_then(|()| self.read()) {
                Ok(_) => return Ok(()),
                Err(latest) => error = latest,
            }
        }
        Err(Halt::Gone(error))
    }

    /// Waits until the link is back, with nothing left of a spoiled try.
    fn recover(&mut self) -> Result<(), Halt> {
        self.board.port_ids().try_for_each(|id| self.board.port(id)?.stop_traffic())?;
        let patience = if self.is_simulated() { LINK_PATIENCE.1 } else { LINK_PATIENCE.0 };
        let end = self.witness.seconds + (patience + self.link_from(PortId::A).distance.round_trip() * 6).seconds();
        loop {
            self.mend()?;
            match self.end_damage() {
                Err(Halt::Spoiled) if self.witness.seconds < end => self.rest(TURNS.1 * 2)?,
                Err(Halt::Spoiled) => return Err(Halt::Failed("the link went down, and did not come back".into())),
                other => return other.map(drop),
            }
        }
    }

    /// Runs a phase, and again if the link or the board was away during it.
    pub fn attempt<T>(&mut self, phase: &str, test: impl Fn(&mut Self) -> Result<T, Halt>) -> Result<T, Halt> {
        self.enter(phase)?;
        for tries in 0..TRIES {
            let result = if tries == 0 { Ok(()) } else { self.recover() }.and_then(|()| test(self));
            // A test that fails for want of a link is only spoiled.
            let result = match result {
                Err(Halt::Failed(_)) if self.witness.is_out() => return result,
                Ok(_) | Err(Halt::Failed(_)) => self.look().and(result),
                other => other,
            };
            match result {
                Err(Halt::Spoiled) => {}
                Err(Halt::Driver(error)) => self.reconnect(error, BOARD_PATIENCE)?,
                other => return other,
            }
        }
        Err(Halt::Failed(format!("outages spoiled {TRIES} tries at {phase}")))
    }

    pub fn set_up(&mut self) -> Result<(), Halt> {
        self.quieten()?;
        let plain = self.plain.clone();
        self.log_in_with(|board| Ok(board.restore(&plain).and_then(|()| board.await_link().map(drop))?))?;
        if !self.board.is_up()? {
            // Noise may have taken a login frame, and its time-out is seconds away.
            self.log_in_with(|board| Ok(board.restart_link().and_then(|()| board.await_link().map(drop))?))?;
        }
        if self.board.is_up()? {
            return Ok(());
        }
        let cause = match (self.board.has_light()?, self.report.far_end) {
            (false, _) => "the light is turned off",
            (true, FarEnd::Span) => "check the light, the polarity, and that each board's fibre leads to the other",
            (true, _) => "check the light, the cabling and the polarity",
        };
        Err(Halt::Failed(format!("the link does not come up: {cause}")))
    }
}
