//! Registers in a stream of frames.

use crate::prelude::*;

use crate::Width;
use crate::interfaces::{Payload, StreamIn, StreamOut};

/// Holds one beat, so that `stream` comes from registers. `tready` passes straight through.
///
/// Latency: 1 cycle, and no bubbles. Reset empties it.
#[derive(LogicBlock, Default)]
pub struct Stage {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Synchronous, active high.
    pub reset: Signal<In, Bit>,
    /// Beats in.
    pub source: StreamIn,
    /// Beats out.
    pub stream: StreamOut,
    wide: Wide,
    data: PerWord<DFF<Bits<32>>>,
    /// At 64 bits: the second word is kept.
    whole: DFF<Bit>,
    last: DFF<Bit>,
    flagged: DFF<Bit>,
    valid: DFF<Bit>,
}

impl From<Width> for Stage {
    fn from(width: Width) -> Self {
        Self { source: width.into(), stream: width.into(), wide: width.into(), data: width.into(), ..Self::default() }
    }
}

impl Logic for Stage {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, whole, last, flagged, valid);
        self.source.tready.next = !self.valid.q.val() | self.stream.tready.val();
        if self.source.tready.val() {
            self.last.d.next = self.source.tlast.val();
            self.flagged.d.next = self.source.tuser.val();
            self.valid.d.next = self.source.tvalid.val();
        }
        if self.reset.val() {
            self.valid.d.next = false;
        }
        for i in 0..self.data.words() {
            dff_setup!(self, clock, data[i]);
            if self.source.tready.val() {
                self.data[i].d.next = self.source.tdata[i].val();
            }
            self.stream.tdata[i].next = self.data[i].q.val();
        }
        if self.wide.val() {
            if self.source.tready.val() {
                self.whole.d.next = self.source.tkeep[1].val().get_bit(0);
            }
            self.stream.tkeep[0].next = 0xF.into();
            self.stream.tkeep[1].next = 0.into();
            if self.whole.q.val() {
                self.stream.tkeep[1].next = 0xF.into();
            }
        }
        self.stream.tlast.next = self.last.q.val();
        self.stream.tuser.next = self.flagged.q.val();
        self.stream.tvalid.next = self.valid.q.val();
    }
}

/// A [`Stage`] whose `source.tready` comes from a register too, since it has room for the beat that comes too late to stop.
///
/// Latency: 1 cycle, and no bubbles. Reset empties it.
#[derive(LogicBlock, Default)]
pub(crate) struct SkidBuffer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub source: StreamIn,
    pub stream: StreamOut,
    spare: Stage,
    front: Stage,
}

impl From<Width> for SkidBuffer {
    fn from(width: Width) -> Self {
        Self { source: width.into(), stream: width.into(), spare: width.into(), front: width.into(), ..Self::default() }
    }
}

impl Logic for SkidBuffer {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, spare, front);
        // Emptied by its reset, so that `tready` need not reach its data.
        self.spare.reset.next = self.reset.val() | self.front.source.tready.val();
        self.front.reset.next = self.reset.val();
        self.source.tready.next = !self.spare.stream.tvalid.val();
        Payload::join(&mut self.source, &mut self.spare.source);
        self.spare.source.tvalid.next = self.source.tvalid.val();
        self.spare.stream.tready.next = false;
        Payload::join(&mut self.source, &mut self.front.source);
        if self.spare.stream.tvalid.val() {
            Payload::join(&mut self.spare.stream, &mut self.front.source);
        }
        self.front.source.tvalid.next = self.source.tvalid.val() | self.spare.stream.tvalid.val();
        StreamOut::link(&mut self.stream, &mut self.front.stream);
    }
}
