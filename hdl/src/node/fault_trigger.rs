use crate::prelude::*;

use crate::Width;
use crate::primitives::{Fifo, Random};

/// Decides which occurrences of one kind of word are struck: the next few, those on a schedule, or
/// each by chance.
///
/// `armed` says whether the next one is. Latency: 3 cycles from a command or an occurrence, or at 64 bits 2 from
/// an occurrence, and they are never closer than that. `clear` cancels all three ways and restarts the count.
/// The caller must keep at most `depth` scheduled occurrences waiting.
#[derive(LogicBlock, Default)]
pub(super) struct FaultTrigger {
    pub clock: Signal<In, Clock>,
    pub clear: Signal<In, Bit>,
    pub set_burst: Signal<In, Bit>,
    pub schedule: Signal<In, Bit>,
    pub set_rate: Signal<In, Bit>,
    pub set_seed: Signal<In, Bit>,
    pub argument: Signal<In, Bits<32>>,
    pub occurred: Signal<In, Bit>,
    /// High with any strobe, and for 2 cycles after it. The rest of the time there is nothing to do.
    pub review: Signal<In, Bit>,
    pub armed: Signal<Out, Bit>,
    pub strikes: Signal<Out, Bits<32>>,
    pub armed_rate: Signal<Out, Bits<32>>,
    pub armed_burst: Signal<Out, Bits<16>>,
    pub armed_listed: Signal<Out, Bits<16>>,
    numbers: Fifo<16, 32>,
    random: Random,
    number: DFF<Bits<32>>,
    burst: DFF<Bits<16>>,
    rate: DFF<Bits<32>>,
    scheduled: DFF<Bit>,
    /// The schedule has a number waiting, as of the RAM's last read.
    listed: DFF<Bit>,
    otherwise: DFF<Bit>,
    struck: DFF<Bits<32>>,
}

impl FaultTrigger {
    /// `depth` is a power of two, at most 32768.
    pub fn new(depth: usize, width: Width) -> Self {
        Self { numbers: Fifo::deep(depth).reading_ahead(width == Width::Bits64), ..Self::default() }
    }
}

impl Logic for FaultTrigger {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, number, burst, rate, scheduled, listed, otherwise, struck);
        clock!(self, clock, numbers, random);
        self.armed.next = self.scheduled.q.val() | self.otherwise.q.val();
        self.strikes.next = self.struck.q.val();
        self.armed_rate.next = self.rate.q.val();
        self.armed_burst.next = self.burst.q.val();
        self.armed_listed.next = self.numbers.level.val();
        self.numbers.reset.next = self.clear.val();
        self.numbers.push.next = self.schedule.val();
        self.numbers.newest.next = self.argument.val();
        self.numbers.pop.next = self.occurred.val() & self.scheduled.q.val();
        self.random.load.next = self.set_seed.val() | self.clear.val();
        self.random.seed.next = self.argument.val();
        self.random.step.next = self.occurred.val();

        if self.review.val() {
            self.listed.d.next = self.numbers.any.val();
            // A number that has already gone by strikes at once, so that it cannot block the rest.
            // Each comparison is the borrow of a subtraction, which is smaller than `<=`.
            self.scheduled.d.next = self.listed.q.val()
                & !(bit_cast::<33, 32>(self.number.q.val()) - bit_cast::<33, 32>(self.numbers.oldest.val()))
                    .get_bit(32);
            self.otherwise.d.next = self.burst.q.val().any()
                | !(bit_cast::<33, 32>(self.rate.q.val()) - bit_cast::<33, 32>(self.random.value.val())).get_bit(32);
            if self.occurred.val() {
                self.number.d.next = self.number.q.val() + 1;
                self.struck.d.next = self.struck.q.val() + self.armed.val();
                // A burst that was set just now is not yet armed.
                if self.burst.q.val().any() & self.otherwise.q.val() {
                    self.burst.d.next = self.burst.q.val() - 1;
                }
            }
            if self.set_burst.val() {
                self.burst.d.next = self.argument.val().get_bits::<16>(0);
            }
            if self.set_rate.val() {
                self.rate.d.next = self.argument.val();
            }
            if self.clear.val() {
                self.number.d.next = 1.into();
                self.burst.d.next = 0.into();
                self.rate.d.next = 0.into();
                self.listed.d.next = false;
                self.scheduled.d.next = false;
                self.otherwise.d.next = false;
                self.struck.d.next = 0.into();
            }
        }
    }
}
