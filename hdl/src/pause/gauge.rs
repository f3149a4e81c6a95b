use crate::prelude::*;

use super::bundles::{Admission, IncomingIn};
use super::ethernet::OVERHEAD_BYTES;
use super::pins::PauseSettings;
use crate::primitives::{Const, Timer, constant};

/// Keeps the buffer's level, drops a frame that does not fit, and asks for XOFF and XON.
///
/// A frame counts for all the bytes that it took of the line, so the level rises no faster than time passes,
/// whatever the frames' size. Latency: 3 cycles from a beat to `pause_due`. Reset empties it.
#[derive(LogicBlock)]
pub struct Gauge {
    pub(super) clock: Signal<In, Clock>,
    pub(super) reset: Signal<In, Bit>,
    pub(super) setting: PauseSettings,
    pub(super) frame: IncomingIn,
    pub(super) admission: Admission,
    /// What the user has just read, with the overhead if that ended a frame.
    pub(super) freed: Signal<In, Bits<6>>,
    pub(super) pause_due: Signal<Out, Bit>,
    /// Strobe: a pause frame starts.
    pub(super) pause_starts: Signal<In, Bit>,
    /// The last one was an XOFF.
    pub(super) holding_peer: Signal<Out, Bit>,
    /// Strobe: a sound frame is dropped.
    pub(super) overrun: Signal<Out, Bit>,
    /// The level two cycles ago, or at the last time that it fitted.
    pub(super) buffered: Signal<Out, Bits<25>>,
    built: Constant<Bits<25>>,
    overhead: Const<12, { OVERHEAD_BYTES as u64 }>,
    refresh: Timer,
    level: DFF<Bits<25>>,
    /// The part of it that is the arriving frame's.
    partial: DFF<Bits<12>>,
    over: DFF<Bit>,
    spoiled: DFF<Bit>,
    ended: DFF<Bits<2>>,
    high: DFF<Bit>,
    low: DFF<Bit>,
    congested: DFF<Bit>,
    told: DFF<Bit>,
    earlier: DFF<Bits<25>>,
    fitted: DFF<Bits<25>>,
    has_room: Signal<Local, Bit>,
    gain: Signal<Local, Bits<12>>,
}

impl Gauge {
    /// For a memory of this many bytes.
    pub fn new(bytes: usize) -> Self {
        Self {
            clock: Signal::default(),
            reset: Signal::default(),
            setting: PauseSettings::default(),
            frame: IncomingIn::default(),
            admission: Admission::default(),
            freed: Signal::default(),
            pause_due: Signal::default(),
            pause_starts: Signal::default(),
            holding_peer: Signal::default(),
            overrun: Signal::default(),
            buffered: Signal::default(),
            built: constant(bytes),
            overhead: Const,
            refresh: Timer::default(),
            level: DFF::default(),
            partial: DFF::default(),
            over: DFF::default(),
            spoiled: DFF::default(),
            ended: DFF::default(),
            high: DFF::default(),
            low: DFF::default(),
            congested: DFF::default(),
            told: DFF::default(),
            earlier: DFF::default(),
            fitted: DFF::default(),
            has_room: Signal::default(),
            gain: Signal::default(),
        }
    }
}

impl Logic for Gauge {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, level, partial, over, spoiled, ended, high, low, congested, told, earlier, fitted);
        clock!(self, clock, refresh);
        // `over` comes two beats late. The memory has room for those, since it stores no overhead.
        self.over.d.next =
            (self.level.q.val() > self.setting.buffer_bytes.val()) | (self.level.q.val() > self.built.val());
        self.has_room.next = !self.over.q.val() & !self.spoiled.q.val();
        self.ended.d.next = (self.ended.q.val() << 1) | bit_cast::<2, 1>(self.frame.last.val().into());
        self.admission.write.next = self.frame.valid.val() & self.has_room.val();
        self.admission.keep.next = self.ended.q.val().get_bit(1) & self.frame.sound.val() & self.has_room.val();
        self.admission.forget.next = self.ended.q.val().get_bit(1) & !(self.frame.sound.val() & self.has_room.val());
        self.overrun.next = self.ended.q.val().get_bit(1) & self.frame.sound.val() & !self.has_room.val();

        self.gain.next = 0.into();
        if self.admission.write.val() & self.frame.first.val() {
            self.gain.next = self.overhead.val() + 8;
        } else if self.admission.write.val() & self.frame.half.val() {
            self.gain.next = 4.into();
        } else if self.admission.write.val() {
            self.gain.next = 8.into();
        }
        self.partial.d.next = self.partial.q.val() + self.gain.val();
        self.level.d.next =
            self.level.q.val() + bit_cast::<25, 12>(self.gain.val()) - bit_cast::<25, 6>(self.freed.val());
        if self.admission.forget.val() {
            self.level.d.next =
                self.level.q.val() - bit_cast::<25, 12>(self.partial.q.val()) - bit_cast::<25, 6>(self.freed.val());
        }
        if self.over.q.val() & (self.frame.valid.val() | self.partial.q.val().any()) {
            self.spoiled.d.next = true;
        }
        if self.ended.q.val().get_bit(1) {
            self.partial.d.next = 0.into();
            self.spoiled.d.next = false;
        }

        self.high.d.next = self.level.q.val() >= self.setting.pause_threshold.val();
        self.low.d.next = self.level.q.val() <= self.setting.resume_threshold.val();
        self.congested.d.next = self.high.q.val() | (self.congested.q.val() & !self.low.q.val());
        // Half of the time in an XOFF, at eight cycles to a quantum.
        self.refresh.tick.next = true;
        self.refresh.run.next = self.told.q.val() & !self.pause_starts.val();
        self.refresh.limit.next = bit_cast::<24, 16>(self.setting.pause_quanta.val()) << 2;
        self.pause_due.next =
            (self.congested.q.val() != self.told.q.val()) | (self.told.q.val() & self.refresh.reached.val());
        if self.pause_starts.val() {
            self.told.d.next = self.congested.q.val();
        }

        self.earlier.d.next = self.level.q.val();
        if !self.over.q.val() {
            self.fitted.d.next = self.earlier.q.val();
        }
        if self.reset.val() {
            self.level.d.next = 0.into();
            self.partial.d.next = 0.into();
            self.over.d.next = false;
            self.spoiled.d.next = false;
            self.ended.d.next = 0.into();
            self.high.d.next = false;
            self.congested.d.next = false;
            self.told.d.next = false;
        }
        self.holding_peer.next = self.told.q.val();
        self.buffered.next = self.fitted.q.val();
    }
}
