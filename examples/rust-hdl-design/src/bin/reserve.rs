//! Prints the Verilog of a credit engine that keeps a quarter of its credit in reserve. See `docs/tutorial.md`.

use rust_hdl::prelude::*;

#[derive(LogicBlock, Default)]
struct Reserve {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub tx_credits: Signal<In, Bits<16>>,
    pub frame_allowed: Signal<Out, Bit>,
    pub frame_sent: Signal<In, Bit>,
    pub rrdy_received: Signal<In, Bit>,
    credit: DFF<Bits<16>>,
}

impl Logic for Reserve {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, credit);
        if self.reset.val() {
            self.credit.d.next = self.tx_credits.val();
        } else if self.frame_sent.val() & !self.rrdy_received.val() {
            self.credit.d.next = self.credit.q.val() - 1;
        } else if self.rrdy_received.val() & !self.frame_sent.val() & (self.credit.q.val() != self.tx_credits.val()) {
            self.credit.d.next = self.credit.q.val() + 1;
        }
        self.frame_allowed.next = self.credit.q.val() > (self.tx_credits.val() >> 2);
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    print!("{}", bbcredit_hdl::verilog::export(&Reserve::default(), "reserve")?.source);
    Ok(())
}
