use crate::prelude::*;

use super::bundles::HeardIn;
use super::ethernet::{FIRST_TIME_FIELD, PAUSE_ADDRESS, PAUSE_TYPE};
use super::pins::PauseSettings;
use crate::primitives::{Const, Timer};

/// Reads the peer's pause frames, and times the pause that they ask of the lossless priority.
///
/// Each replaces the time left. Latency: 2 cycles from a frame's last beat. Reset ends the pause.
#[derive(LogicBlock, Default)]
pub(super) struct Obedience {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub tick: Signal<In, Bit>,
    pub setting: PauseSettings,
    pub heard: HeardIn,
    pub paused: Signal<Out, Bit>,
    /// High from the pause time-out to the end of the pause.
    pub timed_out: Signal<Out, Bit>,
    /// Strobe: that began.
    pub times_out: Signal<Out, Bit>,
    /// Strobe: a pause frame for the priority has arrived.
    pub pause_frame: Signal<Out, Bit>,
    /// With `pause_frame`.
    pub is_xoff: Signal<Out, Bit>,
    pause_address: Const<48, PAUSE_ADDRESS>,
    pause_type: Const<32, PAUSE_TYPE>,
    first_time_field: Const<5, FIRST_TIME_FIELD>,
    asked: Timer,
    unbroken: Timer,
    /// So far, the frame is a pause frame for the priority.
    matches: DFF<Bit>,
    time_field: DFF<Bits<5>>,
    time: DFF<Bits<16>>,
    arrived: DFF<Bit>,
    quanta: DFF<Bits<16>>,
    stopped: DFF<Bit>,
    was_timed_out: DFF<Bit>,
    field: Signal<Local, Bits<16>>,
    enables: Signal<Local, Bits<8>>,
}

impl Logic for Obedience {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, matches, time_field, time, arrived, quanta, stopped, was_timed_out);
        clock!(self, clock, asked, unbroken);
        self.time_field.d.next = self.first_time_field.val() + bit_cast::<5, 3>(self.setting.priority.val());
        match self.time_field.q.val().get_bits::<2>(0).index() {
            0 => self.field.next = self.heard.low.val().get_bits::<16>(0),
            1 => self.field.next = self.heard.low.val().get_bits::<16>(16),
            2 => self.field.next = self.heard.high.val().get_bits::<16>(0),
            _ => self.field.next = self.heard.high.val().get_bits::<16>(16),
        }
        self.enables.next = self.heard.low.val().get_bits::<8>(8) >> self.setting.priority.val();

        self.arrived.d.next = false;
        if self.heard.valid.val() {
            if self.heard.index.val() == 0 {
                self.matches.d.next = (self.heard.low.val() == self.pause_address.val().get_bits::<32>(0))
                    & (self.heard.high.val().get_bits::<16>(0) == self.pause_address.val().get_bits::<16>(32));
            } else if self.heard.index.val() == 1 {
                self.matches.d.next = self.matches.q.val() & (self.heard.high.val() == self.pause_type.val());
            } else if self.heard.index.val() == 2 {
                self.matches.d.next = self.matches.q.val() & self.enables.val().get_bit(0);
            }
            if self.heard.index.val() == bit_cast::<9, 3>(self.time_field.q.val().get_bits::<3>(2)) {
                self.time.d.next = (self.field.val() << 8) | (self.field.val() >> 8);
            }
            self.arrived.d.next = self.matches.q.val()
                & self.heard.last.val()
                & !self.heard.bad.val()
                & self.heard.index.val().get_bits::<7>(2).any();
        }

        // A quantum is 512 bits, and so eight cycles at any rate.
        self.asked.tick.next = true;
        self.asked.run.next = self.stopped.q.val() & !self.arrived.q.val();
        self.asked.limit.next = bit_cast::<24, 16>(self.quanta.q.val()) << 3;
        if self.arrived.q.val() {
            self.quanta.d.next = self.time.q.val();
            self.stopped.d.next = self.time.q.val().any();
        } else if self.asked.reached.val() {
            self.stopped.d.next = false;
        }
        if self.reset.val() {
            self.arrived.d.next = false;
            self.stopped.d.next = false;
        }
        self.unbroken.tick.next = self.tick.val();
        self.unbroken.run.next = self.stopped.q.val();
        self.unbroken.limit.next = self.setting.pause_timeout.val();
        self.was_timed_out.d.next = self.unbroken.expired.val();

        self.paused.next = self.stopped.q.val();
        self.timed_out.next = self.unbroken.expired.val();
        self.times_out.next = self.unbroken.expired.val() & !self.was_timed_out.q.val();
        self.pause_frame.next = self.arrived.q.val();
        self.is_xoff.next = self.time.q.val().any();
    }
}
