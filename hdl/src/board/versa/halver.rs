use crate::prelude::*;

/// Divides a clock by two in a flip-flop. The result is a clock of its own: its phase is not relied on.
#[derive(LogicBlock, Default)]
pub(super) struct ClockHalver {
    pub clock: Signal<In, Clock>,
    pub halved: Signal<Out, Clock>,
}

impl Logic for ClockHalver {
    fn update(&mut self) {
        if self.clock.pos_edge() {
            self.halved.next = Clock { clk: !self.halved.val().clk };
        }
    }

    fn connect(&mut self) {
        self.halved.connect();
    }

    fn hdl(&self) -> Verilog {
        // Synthesis must keep the name, as the clock's constraint uses it.
        let code =
            "(* keep *) reg divided = 1'b0;\nalways @(posedge clock) divided <= ~divided;\nassign halved = divided;";
        Verilog::Wrapper(Wrapper { code: code.to_owned(), cores: String::new() })
    }
}
