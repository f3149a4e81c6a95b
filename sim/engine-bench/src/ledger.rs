//! The reference: what a correct engine may send, with no latency.

use crate::Rule;
use crate::strobes::{BUFFER_FREED, FRAME_DROPPED, INVENTED, RX, SIDES, Settings, Strobes, TX};

/// The counts of one side.
#[derive(Clone, Copy, Default)]
pub(crate) struct Account {
    /// Credit left, or R_RDYs owed. The two differ only after an invented word, which engines may rightly
    /// take in two ways: a false BB_SCr is refused or clamped, and a surplus R_RDY cancels a frame near it or not.
    pub least: u32,
    pub most: u32,
    /// Items sent since reset, and since the last checkpoint sent.
    pub sent: u32,
    since_checkpoint: u32,
    /// Words received since the last checkpoint received.
    pub seen: u32,
    /// An invented word has put that count in doubt.
    pub spoiled: bool,
    /// The first cycle in which the outputs must have caught up with the last word sent.
    pub settled_at: u64,
    /// The first cycle in which the peer can have answered the last item sent.
    pub answerable_at: u64,
    /// A frame sent before this cycle may be cancelled by an invented word.
    forgiven_until: u64,
    ready_for: u32,
}

/// An output that a correct engine would not give.
pub(crate) struct Breach {
    pub problem: String,
    /// The most basic rule that it may be laid to.
    pub rule: Rule,
}

#[derive(Default)]
pub(crate) struct Ledger {
    pub settings: Settings,
    /// 2^N, or zero with BB_SC off.
    pub period: u32,
    pub accounts: [Account; 2],
    /// Frames in the receive buffers.
    pub held: u32,
    latency: u32,
}

impl Ledger {
    pub fn new(settings: Settings, latency: u32) -> Self {
        let credit = settings.credits[TX].into();
        let accounts = [Account { least: credit, most: credit, ..Account::default() }, Account::default()];
        let period = if settings.bb_sc_n == 0 { 0 } else { 1 << settings.bb_sc_n };
        Self { settings, period, accounts, held: 0, latency }
    }

    pub fn credits(&self, side: usize) -> u32 {
        self.settings.credits[side].into()
    }

    pub fn levels(&self) -> [u32; 2] {
        [self.accounts[TX].most, self.accounts[RX].most]
    }

    /// The R_RDYs, or the frames, that the peer may send in `cycle`.
    pub fn awaited(&self, side: usize, cycle: u64) -> u32 {
        let account = &self.accounts[side];
        let here = account.most + if side == RX { self.held } else { 0 };
        self.credits(side).saturating_sub(here + u32::from(cycle < account.answerable_at))
    }

    /// How many words a checkpoint would find lost.
    pub fn claim(&self, side: usize) -> u32 {
        self.accounts[side].seen.wrapping_neg() & self.period.saturating_sub(1)
    }

    pub fn checkpoint_owed(&self, side: usize) -> bool {
        self.period != 0 && self.accounts[side].since_checkpoint == self.period
    }

    /// Takes in the strobes of a cycle, but for what is sent.
    pub fn receive(&mut self, strobes: Strobes, cycle: u64) {
        let count = |strobe: Strobes| u32::from(strobes & strobe != 0);
        let released = count(BUFFER_FREED) + count(FRAME_DROPPED);
        self.held = self.held + count(SIDES[RX].received) - released;
        let mut gains = [count(SIDES[TX].received), released];
        for side in [TX, RX] {
            self.accounts[side].seen += count(SIDES[side].received);
            if strobes & SIDES[side].checkpoint_received != 0 {
                gains[side] += self.claim(side);
                self.accounts[side].seen = 0;
            }
        }

        let login = self.credits(TX);
        let [credit, owed] = &mut self.accounts;
        owed.most += gains[RX];
        owed.least = owed.most;
        if credit.least + gains[TX] <= login {
            credit.least += gains[TX];
        }
        credit.most = login.min(credit.most + gains[TX]);
        if strobes & INVENTED != 0 && gains[TX] > 0 {
            credit.forgiven_until = cycle + u64::from(self.latency);
            credit.spoiled = true;
        }
    }

    /// Judges one side's outputs in `cycle`. A checkpoint with BB_SC off is let pass unless `minds_checkpoints`.
    #[inline]
    pub fn judge(&self, side: usize, offers: Strobes, cycle: u64, minds_checkpoints: bool) -> Result<(), Breach> {
        let (account, names) = (&self.accounts[side], &SIDES[side]);
        let (offered, due) = (offers & names.sent != 0, offers & names.checkpoint_sent != 0);
        let (count, period, latency) = (account.since_checkpoint, self.period, self.latency);
        let (offer_pin, due_pin, items) = (names.offer_pin, names.due_pin, names.items);
        let misplaced = |problem| Err(Breach { problem, rule: names.place_rule });
        let miscounted = |problem| Err(Breach { problem, rule: names.basic_rule });
        match (due, self.checkpoint_owed(side)) {
            _ if cycle < account.settled_at => Ok(()),
            (true, false) if period != 0 => misplaced(format!("{due_pin} is high after {count} of {period} {items}")),
            (true, false) if minds_checkpoints => misplaced(format!("{due_pin} is high, but BB_SC is off")),
            // The framer puts a due checkpoint first, so the offer beside it does not matter.
            (true, _) => Ok(()),
            (false, true) => {
                misplaced(format!("{due_pin} is low {latency} cycles or more after the last of {count} {items}"))
            }
            _ if offered && account.most == 0 => miscounted(format!("{offer_pin} is high, but {}", names.none_left)),
            _ if !offered && account.ready_for >= latency => {
                miscounted(format!("{offer_pin} is low, but {} for {} cycles", names.some_left, account.ready_for))
            }
            _ => Ok(()),
        }
    }

    /// Takes in the word sent in `cycle`, if any, and ends the cycle.
    #[inline]
    pub fn send(&mut self, sent: Strobes, cycle: u64) {
        for side in [TX, RX] {
            let account = &mut self.accounts[side];
            if sent & SIDES[side].sent != 0 {
                account.least = account.least.saturating_sub(1);
                account.most -= u32::from(cycle >= account.forgiven_until);
                account.forgiven_until = 0;
                account.sent += 1;
                account.since_checkpoint += 1;
                account.settled_at = cycle + u64::from(self.latency);
                account.answerable_at = account.settled_at;
            } else if sent & SIDES[side].checkpoint_sent != 0 {
                account.since_checkpoint = 0;
                account.settled_at = cycle + u64::from(self.latency);
            }
            let ready = account.least > 0 && (self.period == 0 || account.since_checkpoint != self.period);
            account.ready_for = if ready { account.ready_for + 1 } else { 0 };
        }
    }
}
