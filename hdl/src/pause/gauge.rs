use crate::prelude::*;

use super::bundles::{Admission, IncomingIn, Notice};
use super::ethernet::{FULL_FRAME_BYTES, OVERHEAD_BYTES};
use super::pins::PauseSettings;
use crate::primitives::{Const, Timer, constant, mask_for};

/// Keeps the buffer's level, drops a frame that does not fit, and asks for XOFF and XON.
///
/// A frame counts for all the bytes that it took of the line, so the level rises no faster than time passes,
/// whatever the frames' size. The settings may change at any time.
/// Latency: 3 cycles from a beat to `notice.due`. Reset empties it.
#[derive(LogicBlock, Default)]
pub struct Gauge {
    pub(super) clock: Signal<In, Clock>,
    pub(super) reset: Signal<In, Bit>,
    pub(super) setting: PauseSettings,
    pub(super) frame: IncomingIn,
    pub(super) admission: Admission,
    /// What the user has just read, with the overhead if that ended a frame.
    pub(super) freed: Signal<In, Bits<6>>,
    pub(super) notice: Notice,
    /// Strobe: a pause frame starts.
    pub(super) pause_starts: Signal<In, Bit>,
    /// Strobe: a sound frame is dropped.
    pub(super) overrun: Signal<Out, Bit>,
    /// The level two cycles ago, or at the last time that it fitted.
    pub(super) buffered: Signal<Out, Bits<25>>,
    built: Constant<Bits<25>>,
    level_mask: Constant<Bits<25>>,
    overhead: Const<12, { OVERHEAD_BYTES as u64 }>,
    refresh: Timer,
    level: DFF<Bits<25>>,
    /// The part of it that is the arriving frame's.
    partial: DFF<Bits<12>>,
    /// The buffer's size when the level was last below the pause threshold. What is on its way counts on that room.
    promised: DFF<Bits<25>>,
    over: DFF<Bit>,
    spoiled: DFF<Bit>,
    ended: DFF<Bits<2>>,
    high: DFF<Bit>,
    low: DFF<Bit>,
    congested: DFF<Bit>,
    /// The last pause frame was an XOFF, with this time and for this priority.
    told: DFF<Bit>,
    told_quanta: DFF<Bits<16>>,
    told_priority: DFF<Bits<3>>,
    priority_changed: DFF<Bit>,
    earlier: DFF<Bits<25>>,
    fitted: DFF<Bits<25>>,
    has_room: Signal<Local, Bit>,
    is_high: Signal<Local, Bit>,
    change: Signal<Local, Bits<25>>,
    gain: Signal<Local, Bits<12>>,
}

impl Gauge {
    /// For a memory of this many bytes.
    pub fn new(bytes: usize) -> Self {
        Self { built: constant(bytes), level_mask: mask_for(bytes + FULL_FRAME_BYTES as usize), ..Self::default() }
    }
}

impl Logic for Gauge {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, level, partial, over, spoiled, ended, high, low, congested, earlier, fitted);
        dff_setup!(self, clock, promised, told, told_quanta, told_priority, priority_changed);
        clock!(self, clock, refresh);
        // `over` comes two beats late. The memory has room for those, since it stores no overhead.
        self.over.d.next = ((self.level.q.val() > self.setting.buffer_bytes.val())
            & (self.level.q.val() > self.promised.q.val()))
            | (self.level.q.val() > self.built.val());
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
        // One sum serves both ways, since a number's complement and 1 more is its negative.
        self.change.next = bit_cast::<25, 12>(self.gain.val());
        if self.admission.forget.val() {
            self.change.next = !bit_cast::<25, 12>(self.partial.q.val());
        }
        self.level.d.next = (self.level.q.val() + self.change.val() + self.admission.forget.val()
            - bit_cast::<25, 6>(self.freed.val()))
            & self.level_mask.val();
        if self.over.q.val() & (self.frame.valid.val() | self.partial.q.val().any()) {
            self.spoiled.d.next = true;
        }
        if self.ended.q.val().get_bit(1) {
            self.partial.d.next = 0.into();
            self.spoiled.d.next = false;
        }

        self.is_high.next = self.level.q.val() >= self.setting.pause_threshold.val();
        self.high.d.next = self.is_high.val();
        if !self.is_high.val() | self.reset.val() {
            self.promised.d.next = self.setting.buffer_bytes.val();
        }
        self.low.d.next = self.level.q.val() <= self.setting.resume_threshold.val();
        self.congested.d.next = self.high.q.val() | (self.congested.q.val() & !self.low.q.val());
        // Half of the time in the XOFF that is in force, at eight cycles to a quantum.
        self.refresh.tick.next = true;
        self.refresh.run.next = self.told.q.val() & !self.pause_starts.val();
        self.refresh.limit.next = bit_cast::<24, 16>(self.told_quanta.q.val()) << 2;
        self.priority_changed.d.next = self.setting.priority.val() != self.told_priority.q.val();
        self.notice.due.next = (self.congested.q.val() != self.told.q.val())
            | (self.told.q.val() & (self.refresh.reached.val() | self.priority_changed.q.val()));
        if self.pause_starts.val() {
            self.told.d.next = self.congested.q.val();
            self.told_quanta.d.next = self.setting.pause_quanta.val();
            self.told_priority.d.next = self.setting.priority.val();
            self.priority_changed.d.next = false;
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
        self.notice.is_xoff.next = self.told.q.val();
        self.notice.quanta.next = self.told_quanta.q.val();
        self.notice.priority.next = self.told_priority.q.val();
        self.buffered.next = self.fitted.q.val();
    }
}
