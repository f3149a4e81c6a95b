use crate::prelude::*;

use crate::PortSpec;
use crate::primitives::Timer;

/// Paces the sink: a share of line rate, and an optional wait before each frame.
///
/// Below the full rate each frame is also charged its six-word gap, so the share is of frames per
/// second at any size. Latency: 1 cycle. Reset forgets the frame in progress.
#[derive(LogicBlock, Default)]
pub(super) struct Drain {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub tick: Signal<In, Bit>,
    /// Out of 65536.
    pub rate: Signal<In, Bits<17>>,
    pub hold: Signal<In, Bits<24>>,
    pub tvalid: Signal<In, Bit>,
    pub tlast: Signal<In, Bit>,
    /// With `tlast`: the beat has one word.
    pub half: WideOnly<Signal<In, Bit>>,
    pub tready: Signal<Out, Bit>,
    wide: Wide,
    /// The gap is thirteen words.
    on_ethernet: Constant<Bit>,
    timer: Timer,
    /// Its carry is a beat's turn.
    share: DFF<Bits<17>>,
    /// A one for each turn of the gap still to pass.
    gap: DFF<Bits<7>>,
    in_frame: DFF<Bit>,
    offered: DFF<Bit>,
    holds: DFF<Bit>,
    ready: DFF<Bit>,
    /// An earlier frame was charged a word too much.
    overcharged: DFF<Bit>,
    whole_gap: Signal<Local, Bits<7>>,
    finishing: Signal<Local, Bit>,
    turn: Signal<Local, Bit>,
}

impl Drain {
    pub fn new(PortSpec { width, pause, .. }: PortSpec) -> Self {
        Self { half: width.into(), wide: width.into(), on_ethernet: Constant::new(pause), ..Self::default() }
    }
}

impl Logic for Drain {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, share, gap, in_frame, offered, holds, ready, overcharged);
        clock!(self, clock, timer);
        self.timer.tick.next = self.tick.val();
        self.timer.run.next = self.offered.q.val();
        self.timer.limit.next = self.hold.val();
        self.finishing.next = self.tvalid.val() & self.ready.q.val() & self.tlast.val();
        self.whole_gap.next = 0x3F.into();
        if self.wide.val() {
            self.whole_gap.next = bits::<7>(0b11).replace_bit(2, !(self.half.val() & self.overcharged.q.val()));
            self.overcharged.d.next =
                !self.reset.val() & (self.overcharged.q.val() != (self.finishing.val() & self.half.val()));
        }
        if self.on_ethernet.val() {
            self.whole_gap.next = bits::<7>(0x3F).replace_bit(6, !self.half.val() & !self.overcharged.q.val());
            self.overcharged.d.next =
                !self.reset.val() & (self.overcharged.q.val() != (self.finishing.val() & !self.half.val()));
        }
        self.turn.next = self.share.q.val().get_bit(16);

        // Turns pass only while a frame or its gap is being read, so their phase depends on the traffic alone.
        self.share.d.next = self.share.q.val() & 0xFFFF;
        if ((self.offered.q.val() | self.tvalid.val()) & (!self.holds.q.val() | self.in_frame.q.val()))
            | self.gap.q.val().get_bit(0)
        {
            self.share.d.next = (self.share.q.val() & 0xFFFF) + self.rate.val();
        }
        self.holds.d.next = self.hold.val().any();
        self.offered.d.next = (self.offered.q.val() | self.tvalid.val()) & !self.finishing.val();
        self.in_frame.d.next = self.offered.q.val() & self.timer.reached.val() & !self.finishing.val();
        self.ready.d.next =
            self.turn.val() & !self.gap.q.val().get_bit(0) & (!self.holds.q.val() | self.in_frame.q.val());
        if self.turn.val() {
            self.gap.d.next = self.gap.q.val() >> 1;
        }
        if self.rate.val().get_bit(16) {
            self.share.d.next = 0x1_0000.into();
        } else if self.finishing.val() {
            self.ready.d.next = false;
            self.gap.d.next = self.whole_gap.val();
            if self.turn.val() {
                self.gap.d.next = self.whole_gap.val() >> 1;
            }
        }
        if self.reset.val() {
            self.share.d.next = 0.into();
            self.gap.d.next = 0.into();
            self.offered.d.next = false;
        }
        self.tready.next = self.ready.q.val();
    }
}
