//! A design's model, a cycle at a time.
//!
//! A cycle is 10 ns. It starts with a rising edge. Words arrive after 1 ns, the framer answers the
//! design's outputs after 2, and the clock falls after 5.

use verilator::{Draw, Halt, Input, Messages, Model, Output, Pin, Watch, WatchedLibrary};

use crate::Terms;
use crate::strobes::{Settings, Strobes};

/// The module that [`TOP_SOURCE`] instantiates. It has every pin of a credit engine.
pub const ENGINE_MODULE: &str = "bbcredit_rtl";
/// The top module of [`TOP_SOURCE`].
pub const TOP_MODULE: &str = "bbcredit_check";
/// The SystemVerilog round an engine, of which [`judge`](crate::judge) needs a model.
pub const TOP_SOURCE: &str = include_str!("top.v");

/// The pins that the model must expose.
pub fn top_pins() -> Vec<Pin> {
    let inputs = [("clock", 1), ("reset", 1), ("odd_cycle", 1), ("bb_sc_n", 4), ("strobes", 10)];
    let counts = ["tx_credits", "rx_credits", "expected_credit", "expected_owed"].map(|name| (name, 16));
    let inputs = inputs.into_iter().chain(counts).map(|(name, width)| Pin::new(name, width, true));
    inputs.chain([Pin::new("offers", 4, false), Pin::new("figures", 48, false)]).collect()
}

pub(crate) struct Design {
    pub model: Model,
    pub watch: Watch,
    pub cycle: u64,
    /// The first cycle of the waveform.
    pub traced_from: u64,
    clock: Input<u8>,
    reset: Input<u8>,
    odd_cycle: Input<u8>,
    bb_sc_n: Input<u8>,
    strobes: Input<u16>,
    credits: [Input<u16>; 2],
    expected: [Input<u16>; 2],
    offers: Output<u8>,
    figures: Output<u64>,
    /// A level has changed since the last evaluation.
    stale: bool,
}

impl Design {
    pub fn power_up(library: &WatchedLibrary, terms: &Terms, draw: &Draw) -> Self {
        let (model, watch) = library.power_up(terms.timeout, draw);
        let there = "the model is of `TOP_SOURCE`";
        let (flag, count) = (|name| model.input(name).expect(there), |name| model.input(name).expect(there));
        Self {
            clock: flag("clock"),
            reset: flag("reset"),
            odd_cycle: flag("odd_cycle"),
            bb_sc_n: flag("bb_sc_n"),
            strobes: count("strobes"),
            credits: ["tx_credits", "rx_credits"].map(count),
            expected: ["expected_credit", "expected_owed"].map(count),
            offers: model.output("offers").expect(there),
            figures: model.output("figures").expect(there),
            model,
            watch,
            cycle: 0,
            traced_from: u64::MAX,
            stale: false,
        }
    }

    #[inline]
    fn settle(&mut self, nanoseconds: u64) {
        self.watch.set_time(&mut self.model, 10 * self.cycle + nanoseconds);
        self.model.settle();
        if self.cycle >= self.traced_from {
            self.watch.dump(&mut self.model);
        }
    }

    pub fn begin_reset(&mut self, settings: Settings) {
        self.model.write(self.credits[0], settings.credits[0]);
        self.model.write(self.credits[1], settings.credits[1]);
        self.model.write(self.bb_sc_n, settings.bb_sc_n);
        if self.cycle == 0 {
            // An asynchronous reset needs an edge.
            self.settle(0);
        }
        self.model.write(self.reset, 1);
        self.stale = true;
    }

    pub fn end_reset(&mut self) {
        self.model.write(self.reset, 0);
        self.stale = true;
    }

    /// Begins a cycle with these strobes, and returns the outputs.
    #[inline]
    pub fn receive(&mut self, strobes: Strobes) -> Strobes {
        self.model.write(self.odd_cycle, self.cycle as u8);
        self.model.write(self.strobes, strobes);
        if strobes != 0 || self.stale {
            self.stale = false;
            self.settle(1);
        }
        self.offers()
    }

    #[inline]
    pub fn offers(&self) -> Strobes {
        self.model.read(self.offers).into()
    }

    /// In the order of [`FIGURE_PINS`](crate::FIGURE_PINS).
    #[inline]
    pub fn figures(&self) -> [u32; 5] {
        let all = self.model.read(self.figures);
        [all & 0xFFFF, all >> 16 & 1, all >> 17 & 1, all >> 18 & 0x7FFF, all >> 33].map(|figure| figure as u32)
    }

    /// How often each block and branch has run.
    pub fn counts(&mut self) -> &[u32] {
        self.watch.counts(&mut self.model)
    }

    /// Adds to this cycle's strobes.
    #[inline]
    pub fn send(&mut self, all: Strobes) {
        self.model.write(self.strobes, all);
        self.settle(2);
    }

    /// Ends the cycle. From the edge on, the waveform shows `expected` as the credit and the R_RDYs owed.
    #[inline]
    pub fn clock(&mut self, expected: [u32; 2]) {
        self.model.write(self.clock, 0);
        self.settle(5);
        self.model.write(self.expected[0], expected[0] as u16);
        self.model.write(self.expected[1], expected[1] as u16);
        self.model.write(self.clock, 1);
        self.settle(10);
        self.cycle += 1;
    }

    /// Notes what the design has printed, and says whether it has halted.
    #[inline]
    pub fn listen(&mut self, messages: &mut Messages) -> Option<Halt> {
        if self.watch.has_news(&self.model) { self.watch.take_news(&mut self.model, messages) } else { None }
    }
}
