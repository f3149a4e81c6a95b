use crate::prelude::*;

/// The dividers of a PLL whose feedback comes from its primary output.
#[derive(Clone, Copy)]
pub(super) struct Dividers {
    pub input: u32,
    pub feedback: u32,
    pub primary: u32,
    /// Of the output that we use.
    pub secondary: u32,
}

/// An ECP5 EHXPLLL. It does nothing in rust-hdl's simulator.
#[derive(LogicBlock)]
pub(super) struct Pll {
    pub reference: Signal<In, Clock>,
    pub output_clock: Signal<Out, Clock>,
    /// Belongs to no clock.
    pub locked: Signal<Out, Bit>,
    _dividers: Dividers,
}

impl Pll {
    pub fn new(dividers: Dividers) -> Self {
        Self {
            reference: Signal::default(),
            output_clock: Signal::default(),
            locked: Signal::default(),
            _dividers: dividers,
        }
    }
}

impl Logic for Pll {
    fn update(&mut self) {}

    fn connect(&mut self) {
        self.output_clock.connect();
        self.locked.connect();
    }

    fn hdl(&self) -> Verilog {
        let Dividers { input, feedback, primary, secondary } = self._dividers;
        // Without the attributes, nextpnr programs the loop filter with zeros.
        let code = format!(
            r#"wire feedback;
(* ICP_CURRENT = "12", LPF_RESISTOR = "8", MFG_ENABLE_FILTEROPAMP = "1", MFG_GMCREF_SEL = "2" *)
EHXPLLL #(
  .CLKI_DIV({input}), .CLKFB_DIV({feedback}), .FEEDBK_PATH("CLKOP"),
  .CLKOP_ENABLE("ENABLED"), .CLKOP_DIV({primary}), .CLKOP_CPHASE({}),
  .CLKOS_ENABLE("ENABLED"), .CLKOS_DIV({secondary}), .CLKOS_CPHASE({})
) pll (
  .CLKI(reference), .CLKFB(feedback), .CLKOP(feedback), .CLKOS(output_clock), .LOCK(locked),
  .RST(1'b0), .STDBY(1'b0), .PLLWAKESYNC(1'b0), .ENCLKOP(1'b0), .ENCLKOS(1'b0),
  .PHASESEL0(1'b0), .PHASESEL1(1'b0), .PHASEDIR(1'b1), .PHASESTEP(1'b1), .PHASELOADREG(1'b1)
);"#,
            primary - 1,
            secondary - 1,
        );
        Verilog::Wrapper(Wrapper { code, cores: String::new() })
    }
}
