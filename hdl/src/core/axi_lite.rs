use crate::prelude::*;

use crate::crossing::{BusCrossing, Deadline};
use crate::interfaces::{AxiLiteTarget, BusInitiator};

/// Carries AXI4-Lite accesses to the register bus on another clock, one at a time.
///
/// A write of less than a whole register gets SLVERR and does nothing. So does any access while the
/// far clock is dead or its reset held, within 2100 cycles. A write that gets OKAY takes effect before
/// any later access. Either side may be reset alone.
#[derive(LogicBlock, Default)]
pub struct AxiLiteBridge {
    /// The clock of `axi`.
    pub clock: Signal<In, Clock>,
    /// Synchronous reset of that side.
    pub reset: Signal<In, Bit>,
    /// Empties the crossing. It must overlap `far_cold`.
    pub cold: Signal<In, Bit>,
    /// From the processor.
    pub axi: AxiLiteTarget,
    /// The clock of `far`.
    pub far_clock: Signal<In, Clock>,
    /// Synchronous reset of that side.
    pub far_reset: Signal<In, Bit>,
    /// As `cold`, with `far_reset`.
    pub far_cold: Signal<In, Bit>,
    /// To the registers.
    pub far: BusInitiator,
    crossing: BusCrossing,
    busy: DFF<Bit>,
    /// Of this access, or else the last. Reads and writes take turns.
    is_write: DFF<Bit>,
    /// An access from before a reset may still hold the crossing.
    queued: DFF<Bit>,
    deadline: Deadline,
    starting: DFF<Bit>,
    /// The request's `ready`. The initiator holds the address and data until then.
    taking: DFF<Bit>,
    responding: DFF<Bit>,
    failed: DFF<Bit>,
    writes: Signal<Local, Bit>,
}

impl Logic for AxiLiteBridge {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, busy, is_write, queued, starting, taking, responding, failed);
        clock!(self, clock, crossing, deadline);
        self.crossing.reset.next = self.reset.val();
        self.crossing.cold.next = self.cold.val();
        self.crossing.far_clock.next = self.far_clock.val();
        self.crossing.far_reset.next = self.far_reset.val();
        self.crossing.far_cold.next = self.far_cold.val();
        BusInitiator::link(&mut self.far, &mut self.crossing.far);
        self.crossing.near.read.next = self.starting.q.val() & !self.is_write.q.val();
        self.crossing.near.write.next = self.starting.q.val() & self.is_write.q.val();
        self.crossing.near.write_data.next = self.axi.wdata.val();
        self.crossing.near.address.next = bit_cast::<16, 9>(self.axi.araddr.val().get_bits::<9>(2));
        if self.is_write.q.val() {
            self.crossing.near.address.next = bit_cast::<16, 9>(self.axi.awaddr.val().get_bits::<9>(2));
        }

        self.writes.next =
            self.axi.awvalid.val() & self.axi.wvalid.val() & !(self.axi.arvalid.val() & self.is_write.q.val());
        self.starting.d.next = false;
        self.taking.d.next = false;
        self.deadline.waiting.next = self.busy.q.val() & self.queued.q.val();
        if !self.busy.q.val() {
            if self.writes.val() | self.axi.arvalid.val() {
                self.busy.d.next = true;
                self.is_write.d.next = self.writes.val();
                self.queued.d.next = true;
            }
        } else if self.queued.q.val() {
            if self.is_write.q.val() & !self.axi.wstrb.val().all() {
                self.queued.d.next = false;
                self.taking.d.next = true;
                self.failed.d.next = true;
            } else if self.crossing.free.val() | self.deadline.passed.val() {
                self.queued.d.next = false;
                self.starting.d.next = true;
            }
        } else if self.crossing.near.done.val() {
            self.taking.d.next = true;
            self.failed.d.next = self.crossing.timed_out.val();
        } else if self.taking.q.val() {
            self.responding.d.next = true;
        } else if self.responding.q.val()
            & ((self.is_write.q.val() & self.axi.bready.val()) | (!self.is_write.q.val() & self.axi.rready.val()))
        {
            self.responding.d.next = false;
            self.busy.d.next = false;
        }
        if self.reset.val() {
            self.busy.d.next = false;
            self.is_write.d.next = false;
            self.starting.d.next = false;
            self.taking.d.next = false;
            self.responding.d.next = false;
        }

        self.axi.awready.next = self.taking.q.val() & self.is_write.q.val();
        self.axi.wready.next = self.taking.q.val() & self.is_write.q.val();
        self.axi.arready.next = self.taking.q.val() & !self.is_write.q.val();
        self.axi.bvalid.next = self.responding.q.val() & self.is_write.q.val();
        self.axi.rvalid.next = self.responding.q.val() & !self.is_write.q.val();
        self.axi.bresp.next = bit_cast::<2, 1>(self.failed.q.val().into()) << 1;
        self.axi.rresp.next = bit_cast::<2, 1>(self.failed.q.val().into()) << 1;
        self.axi.rdata.next = self.crossing.near.read_data.val();
    }
}
