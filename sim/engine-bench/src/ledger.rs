//! The reference: what a correct engine may send, with no latency.

use std::collections::VecDeque;

use crate::strobes::*;
use crate::{Handshake, Rule, Rules, Terms};

/// The counts of one side.
#[derive(Clone, Copy, Default)]
pub(crate) struct Account {
    /// Credit left, or R_RDYs owed. The two differ only after an invented word, which engines may rightly take in two
    /// ways: a false BB_SCr is refused or clamped, and a surplus R_RDY cancels a frame near it or not. They meet again
    /// when the engine runs out, and so shows which way it took. They also differ where a record begins in mid-traffic.
    pub least: u32,
    pub most: u32,
    /// Items sent since reset, and since the last checkpoint sent.
    pub sent: u32,
    pub since_checkpoint: u32,
    /// Words received since reset, and since the last checkpoint received.
    pub received: u32,
    pub seen: u32,
    /// A surplus R_RDY, which an engine may count or not, has put the latter in doubt.
    pub spoiled: bool,
    /// What the last checkpoint received claimed, and whether that was beyond doubt.
    pub claimed: (u32, bool),
    /// Credits of an initial grant that have yet to come.
    pub ungranted: u32,
    /// The first cycle in which the outputs must have caught up with the last word strobed.
    pub settled_at: u64,
    /// The first cycle in which the peer can have answered the last item sent.
    pub answerable_at: u64,
    /// A bit for each cycle up to that item's, which is bit 0: whether an item went.
    recent: u64,
    /// For how long an item, and a checkpoint, has had no reason not to be on offer.
    ready_for: u32,
    checkpoint_for: u32,
    /// The same for credit that is in doubt, and not on offer.
    pub doubted_for: u32,
}

/// An output that a correct engine would not give.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Breach {
    /// In a sentence.
    pub problem: String,
    /// The most basic rule that it may be laid to.
    pub rule: Rule,
}

/// How long each owed R_RDY has been kept back, on a clock that runs only while none is on offer.
#[derive(Default)]
struct Holding {
    most: u64,
    clock: u64,
    /// When they were earned, and how many.
    earned: VecDeque<(u64, u32)>,
}

impl Holding {
    fn earn(&mut self, count: u32) {
        match self.earned.back_mut() {
            _ if self.most == 0 || count == 0 => {}
            Some((at, more)) if *at == self.clock => *more += count,
            _ => self.earned.push_back((self.clock, count)),
        }
    }

    fn pay(&mut self) {
        match self.earned.front_mut() {
            Some((_, count)) if *count > 1 => *count -= 1,
            _ => drop(self.earned.pop_front()),
        }
    }

    fn oldest(&self) -> u64 {
        self.earned.front().map_or(0, |(at, _)| self.clock - at)
    }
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
    prompt: Strobes,
    /// Under valid/ready, the offers that may be one stream, so that any word may wait behind them.
    stream: Strobes,
    /// Those of the last cycle that were not taken.
    standing: Strobes,
    holding: Holding,
    /// For each invented word, oldest first: so many frames sent before this cycle may be cancelled by it.
    forgiven: VecDeque<(u32, u64)>,
}

impl Ledger {
    pub fn new(settings: Settings, terms: &Terms) -> Self {
        let (interface, [tx, rx]) = (&terms.interface, settings.credits.map(u32::from));
        let (credit, owed) = if interface.initial_grant { (0, rx) } else { (tx, 0) };
        let account = |level, ungranted| Account { least: level, most: level, ungranted, ..Account::default() };
        let is_ready = interface.handshake == Handshake::Ready;
        let mut holding = Holding { most: interface.max_hold.into(), ..Holding::default() };
        holding.earn(owed);
        Self {
            settings,
            period: if settings.bb_sc_n == 0 { 0 } else { 1 << settings.bb_sc_n },
            accounts: [account(credit, tx - credit), account(owed, 0)],
            latency: terms.latency,
            prompt: interface.handshake.prompt(),
            stream: if is_ready { SENT & !FRAME_SENT | interface.shared_ready } else { 0 },
            holding,
            ..Self::default()
        }
    }

    pub fn credits(&self, side: usize) -> u32 {
        self.settings.credits[side].into()
    }

    pub fn levels(&self) -> [u32; 2] {
        [self.accounts[TX].most, self.accounts[RX].most]
    }

    /// The frames that have had no R_RDY, or the credits that the peer holds.
    pub fn abroad(&self, side: usize) -> u32 {
        self.credits(side).saturating_sub(self.accounts[side].most + if side == RX { self.held } else { 0 })
    }

    /// The R_RDYs, or the frames, that the peer may send in `cycle`.
    pub fn awaited(&self, side: usize, cycle: u64) -> u32 {
        let Account { answerable_at, recent, .. } = self.accounts[side];
        let too_new = if cycle < answerable_at { (recent << (64 - (answerable_at - cycle))).count_ones() } else { 0 };
        self.abroad(side).saturating_sub(too_new)
    }

    /// How many words a checkpoint would find lost.
    pub fn claim(&self, side: usize) -> u32 {
        self.accounts[side].seen.wrapping_neg() & self.period.saturating_sub(1)
    }

    pub fn checkpoint_owed(&self, side: usize) -> bool {
        self.period != 0 && self.accounts[side].since_checkpoint >= self.period
    }

    /// Takes in the strobes of a cycle, but for what is sent.
    pub fn receive(&mut self, strobes: Strobes, cycle: u64) {
        let count = |strobe: Strobes| u32::from(strobes & strobe != 0);
        let released = count(BUFFER_FREED) + count(FRAME_DROPPED);
        self.held = (self.held + count(FRAME_RECEIVED)).saturating_sub(released);
        let (mut gains, login) = ([count(RRDY_RECEIVED), released], self.credits(TX));
        for side in [TX, RX] {
            let arrived = count(SIDES[side].received);
            self.accounts[side].received = self.accounts[side].received.wrapping_add(arrived);
            self.accounts[side].seen = self.accounts[side].seen.wrapping_add(arrived);
            if strobes & SIDES[side].checkpoint_received != 0 {
                let (claim, account) = (self.claim(side), &mut self.accounts[side]);
                if std::mem::take(&mut account.spoiled) && self.period != 0 {
                    (account.most, account.claimed, account.doubted_for) = (login, (self.period, false), 0);
                } else {
                    gains[side] += claim;
                    account.claimed = (claim, side == RX || account.most + claim <= login);
                }
                account.seen = 0;
            }
        }

        let [credit, owed] = &mut self.accounts;
        (owed.least, owed.most) = (owed.least + gains[RX], owed.most + gains[RX]);
        self.holding.earn(gains[RX]);
        let excess = (credit.most + gains[TX]).saturating_sub(login);
        if credit.least + gains[TX] <= login {
            // Of an engine that held more, and so refused the claim, at least this much is left.
            let refused = if excess > 0 { login + 1 - gains[TX] } else { login };
            credit.least = refused.min(credit.least + gains[TX]);
        }
        credit.most += gains[TX] - excess;
        credit.ungranted = credit.ungranted.saturating_sub(gains[TX]);
        credit.doubted_for *= u32::from(gains[TX] == 0);
        if excess > 0 {
            self.forgiven.retain(|(_, until)| cycle < *until);
            self.forgiven.push_back((excess, cycle + u64::from(self.latency)));
            credit.spoiled |= strobes & RRDY_RECEIVED != 0;
        }
    }

    /// Judges one side's outputs in `cycle`, by the rules that are `open`.
    #[inline]
    pub fn judge(&self, side: usize, offers: Strobes, cycle: u64, open: Rules) -> Result<(), Breach> {
        let (account, names) = (&self.accounts[side], &SIDES[side]);
        let (is_settled, is_prompt) = (cycle >= account.settled_at, self.prompt & names.sent != 0);
        if !is_settled && !is_prompt {
            return Ok(());
        }
        let (offered, due) = (offers & names.sent != 0, offers & names.checkpoint_sent != 0);
        let (count, period, latency) = (account.since_checkpoint, self.period, self.latency);
        let (offer_pin, due_pin, items) = (names.offer_pin, names.due_pin, names.items);
        let misplaced = |problem| Err(Breach { problem, rule: names.place_rule });
        let miscounted = |problem| Err(Breach { problem, rule: names.basic_rule });
        let withdrawn = self.standing & !offers & (names.sent | names.checkpoint_sent);
        let is_late = || account.ready_for >= latency && (side == TX || self.holding.oldest() >= self.holding.most);
        match (due && is_settled, self.checkpoint_owed(side)) {
            _ if withdrawn != 0 && open.has(Rule::OfferStays) => {
                let pin = if withdrawn & names.sent != 0 { offer_pin } else { due_pin };
                Err(Breach { problem: format!("{pin} fell before it was taken"), rule: Rule::OfferStays })
            }
            (true, false) if period != 0 => misplaced(format!("{due_pin} is high after {count} of {period} {items}")),
            (true, false) if open.has(names.place_rule) => misplaced(format!("{due_pin} is high, but BB_SC is off")),
            // The framer puts a due checkpoint first, so the offer beside it does not matter.
            (true, _) if !is_prompt => Ok(()),
            (false, true) if account.checkpoint_for >= latency => {
                misplaced(format!("{due_pin} is low {latency} cycles or more after the last of {count} {items}"))
            }
            (_, true) if offered => misplaced(format!("{offer_pin} is high after {count} {items} and no checkpoint")),
            _ if offered && account.most == 0 => miscounted(format!("{offer_pin} is high, but {}", names.none_left)),
            _ if !offered && is_late() => {
                let cycles = u64::from(account.ready_for).max(if side == RX { self.holding.oldest() } else { 0 });
                miscounted(format!("{offer_pin} is low, but {} for {cycles} cycles", names.some_left))
            }
            _ => Ok(()),
        }
    }

    /// Takes in the words sent in `cycle`, of those on offer, and ends the cycle.
    #[inline]
    pub fn send(&mut self, sent: Strobes, offers: Strobes, cycle: u64) {
        let (latency, settled_at) = (self.latency, cycle + u64::from(self.latency));
        self.standing = if self.stream == 0 { 0 } else { offers & !sent };
        for side in [TX, RX] {
            let (account, names) = (&mut self.accounts[side], &SIDES[side]);
            let words = names.sent | names.checkpoint_sent;
            if sent & words != 0 {
                let mut pardons = self.forgiven.iter_mut();
                let pardon = pardons.find(|(count, until)| side == TX && *count > 0 && cycle < *until);
                account.take(sent, names, cycle, latency, pardon.map(|(count, _)| count));
                account.settled_at = if sent & words & !self.prompt != 0 { settled_at } else { account.settled_at };
                if side == RX && sent & RRDY_SENT != 0 {
                    self.holding.pay();
                }
            }
            let is_owed = self.period != 0 && account.since_checkpoint >= self.period;
            let is_behind = offers & self.stream != 0;
            let restarts = is_behind || sent & names.sent & self.prompt != 0;
            let waited = |cycles: u32| if restarts { 1 } else { cycles.saturating_add(1) };
            account.ready_for = if account.least > 0 && !is_owed { waited(account.ready_for) } else { 0 };
            account.checkpoint_for = if is_owed { waited(account.checkpoint_for) } else { 0 };

            let is_unoffered = offers & words == 0 && !is_behind && !is_owed && cycle >= account.settled_at;
            if side == RX {
                self.holding.clock += u64::from(is_unoffered && cycle >= account.answerable_at);
            }
            if account.least != account.most && (side == TX || self.holding.most == 0) {
                account.doubted_for = if is_unoffered && account.least == 0 { account.doubted_for + 1 } else { 0 };
                if account.doubted_for > latency {
                    (account.most, account.doubted_for) = (0, 0);
                }
            }
        }
    }
}

impl Account {
    fn take(&mut self, sent: Strobes, names: &Side, cycle: u64, latency: u32, pardon: Option<&mut u32>) {
        if sent & names.checkpoint_sent != 0 {
            self.since_checkpoint = 0;
        }
        if sent & names.sent != 0 {
            let spared = pardon.unwrap_or(&mut self.most);
            *spared = spared.saturating_sub(1);
            self.least = self.least.saturating_sub(1);
            self.sent = self.sent.wrapping_add(1);
            self.since_checkpoint = self.since_checkpoint.saturating_add(1);
            let last = std::mem::replace(&mut self.answerable_at, cycle + u64::from(latency));
            self.recent = self.recent.unbounded_shl((self.answerable_at - last).min(64) as u32) | 1;
        }
    }
}
