use crate::prelude::*;

use crate::Width;
use crate::primitives::{Ram, Random, mask_for};

/// Decides which occurrences of one kind of word are struck: the next few, those on a schedule, or
/// each by chance.
///
/// `armed` says whether the next one is. Latency: 3 cycles from a command or an occurrence, or at 64 bits 2 from
/// an occurrence, and they are never closer than that. `clear` cancels all three ways and restarts the count.
/// The caller must keep at most `depth` scheduled occurrences waiting.
#[derive(LogicBlock)]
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
    wide: Wide,
    numbers: Ram<16, 32>,
    random: Random,
    pushed: DFF<Bits<16>>,
    popped: DFF<Bits<16>>,
    number: DFF<Bits<32>>,
    burst: DFF<Bits<16>>,
    rate: DFF<Bits<32>>,
    scheduled: DFF<Bit>,
    /// The schedule has a number waiting, as of the RAM's last read.
    listed: DFF<Bit>,
    otherwise: DFF<Bit>,
    struck: DFF<Bits<32>>,
    pointer_mask: Constant<Bits<16>>,
}

impl FaultTrigger {
    /// `depth` is a power of two, at most 32768.
    pub fn new(depth: usize, width: Width) -> Self {
        Self {
            clock: Signal::default(),
            clear: Signal::default(),
            set_burst: Signal::default(),
            schedule: Signal::default(),
            set_rate: Signal::default(),
            set_seed: Signal::default(),
            argument: Signal::default(),
            occurred: Signal::default(),
            review: Signal::default(),
            armed: Signal::default(),
            strikes: Signal::default(),
            armed_rate: Signal::default(),
            armed_burst: Signal::default(),
            armed_listed: Signal::default(),
            wide: width.into(),
            numbers: Ram::new(depth),
            random: Random::default(),
            pushed: DFF::default(),
            popped: DFF::default(),
            number: DFF::default(),
            burst: DFF::default(),
            rate: DFF::default(),
            scheduled: DFF::default(),
            listed: DFF::default(),
            otherwise: DFF::default(),
            struck: DFF::default(),
            pointer_mask: mask_for(depth),
        }
    }
}

impl Logic for FaultTrigger {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, pushed, popped, number, burst, rate, scheduled, listed, otherwise, struck);
        clock!(self, clock, numbers, random);
        self.armed.next = self.scheduled.q.val() | self.otherwise.q.val();
        self.strikes.next = self.struck.q.val();
        self.armed_rate.next = self.rate.q.val();
        self.armed_burst.next = self.burst.q.val();
        self.armed_listed.next = (self.pushed.q.val() - self.popped.q.val()) & self.pointer_mask.val();
        self.numbers.write.next = self.schedule.val();
        self.numbers.write_address.next = self.pushed.q.val();
        self.numbers.write_data.next = self.argument.val();
        self.numbers.read_clock.next = self.clock.val();
        self.numbers.read_address.next = self.popped.q.val();
        if self.wide.val() {
            self.numbers.read_address.next =
                (self.popped.q.val() + (self.occurred.val() & self.scheduled.q.val())) & self.pointer_mask.val();
        }
        self.random.load.next = self.set_seed.val() | self.clear.val();
        self.random.seed.next = self.argument.val();
        self.random.step.next = self.occurred.val();

        if self.review.val() {
            self.listed.d.next = self.pushed.q.val() != self.numbers.read_address.val();
            // A number that has already gone by strikes at once, so that it cannot block the rest.
            // Each comparison is the borrow of a subtraction, which is smaller than `<=`.
            self.scheduled.d.next = self.listed.q.val()
                & !(bit_cast::<33, 32>(self.number.q.val()) - bit_cast::<33, 32>(self.numbers.read_data.val()))
                    .get_bit(32);
            self.otherwise.d.next = self.burst.q.val().any()
                | !(bit_cast::<33, 32>(self.rate.q.val()) - bit_cast::<33, 32>(self.random.value.val())).get_bit(32);
            if self.occurred.val() {
                self.number.d.next = self.number.q.val() + 1;
                self.popped.d.next = (self.popped.q.val() + self.scheduled.q.val()) & self.pointer_mask.val();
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
            self.pushed.d.next = (self.pushed.q.val() + self.schedule.val()) & self.pointer_mask.val();
            if self.clear.val() {
                self.pushed.d.next = 0.into();
                self.popped.d.next = 0.into();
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
