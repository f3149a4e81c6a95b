//! The credit engine inside a rust-hdl design of one's own.

use bbcredit_hdl::CreditEngine;
use rust_hdl::prelude::*;

/// A valid/ready gate that lets one transfer through per credit.
#[derive(LogicBlock, Default)]
pub struct CreditGate {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub valid: Signal<In, Bit>,
    pub ready: Signal<Out, Bit>,
    pub credit_returned: Signal<In, Bit>,
    engine: CreditEngine,
}

impl Logic for CreditGate {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, engine);
        self.engine.reset.next = self.reset.val();
        self.engine.tx_credits.next = 3.into();
        self.engine.frame_sent.next = self.valid.val();
        self.engine.rrdy_received.next = self.credit_returned.val();
        self.ready.next = self.engine.frame_allowed.val();

        // No receive side and no recovery: synthesis removes them.
        self.engine.rx_credits.next = 0.into();
        self.engine.bb_sc_n.next = 0.into();
        self.engine.rrdy_sent.next = false;
        self.engine.bb_scs_sent.next = false;
        self.engine.bb_scr_sent.next = false;
        self.engine.frame_received.next = false;
        self.engine.bb_scs_received.next = false;
        self.engine.bb_scr_received.next = false;
        self.engine.buffer_freed.next = false;
        self.engine.frame_dropped.next = false;
    }
}

#[test]
fn one_transfer_passes_per_credit() {
    let mut gate = CreditGate::default();
    gate.connect_all();
    gate.valid.next = true;
    let mut transfers = 0;
    for cycle in 0..100 {
        gate.reset.next = cycle == 0;
        gate.credit_returned.next = cycle == 50;
        for clk in [false, true] {
            gate.clock.next = Clock { clk };
            assert!(simulate(&mut gate, 100));
        }
        transfers += u32::from(gate.ready.val());
    }
    assert_eq!(transfers, 3 + 1);
}

#[test]
fn the_design_exports_as_verilog() {
    let design = bbcredit_hdl::verilog::export(&CreditGate::default(), "credit_gate").unwrap();
    assert!(design.source.contains("module credit_gate_credit_engine"));
}
