//! A buffer's model, a cycle at a time. A cycle is 10 ns: the inputs change as the clock falls, after 5.

use verilator::{Input, Model, Output, Pin, Watch};

/// The top module of [`top_source`].
pub const TOP_MODULE: &str = "bbcredit_check_buffer";

/// The SystemVerilog round a buffer, of which [`judge`](super::judge) needs a model.
pub fn top_source(is_wide: bool) -> String {
    [if is_wide { "`define BBCREDIT_WIDE\n" } else { "" }, include_str!("top.v")].concat()
}

/// The pins that the model must expose.
pub fn top_pins() -> Vec<Pin> {
    let inputs = [("clock", 1), ("limit", 16), ("data", 64), ("levels", 9)].map(|(name, width)| (name, width, true));
    let outputs = [("tdata", 64), ("tkeep", 8), ("used", 16), ("flags", 8)].map(|(name, width)| (name, width, false));
    inputs.into_iter().chain(outputs).map(|(name, width, is_input)| Pin::new(name, width, is_input)).collect()
}

/// What the buffer is given in one cycle.
#[derive(Clone, Copy, Default)]
pub(super) struct Given {
    pub reset: bool,
    pub warm: bool,
    pub cut_through: bool,
    pub first: bool,
    pub last: bool,
    pub good: bool,
    pub half: bool,
    pub nearly: bool,
    pub ready: bool,
    pub data: u64,
}

/// What is on offer on the stream.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Beat {
    pub words: [u32; 2],
    pub keep: u8,
    pub last: bool,
    pub flagged: bool,
}

/// What it shows in that cycle.
#[derive(Clone, Copy)]
pub(super) struct Shown {
    pub beat: Option<Beat>,
    pub freed: bool,
    pub delivered: bool,
    pub dropped: bool,
    pub overrun: bool,
    pub empty: bool,
    pub used: u16,
}

pub(super) struct Design {
    pub model: Model,
    pub watch: Watch,
    pub cycle: u64,
    /// The first cycle of the waveform.
    pub traced_from: u64,
    clock: Input<u8>,
    data: Input<u64>,
    levels: Input<u16>,
    tdata: Output<u64>,
    tkeep: Output<u8>,
    used: Output<u16>,
    flags: Output<u8>,
}

impl Design {
    pub fn new((mut model, watch): (Model, Watch), limit: u16) -> Self {
        let there = "the model is of `top_source`";
        model.set("limit", limit.into()).expect(there);
        Self {
            clock: model.input("clock").expect(there),
            data: model.input("data").expect(there),
            levels: model.input("levels").expect(there),
            tdata: model.output("tdata").expect(there),
            tkeep: model.output("tkeep").expect(there),
            used: model.output("used").expect(there),
            flags: model.output("flags").expect(there),
            model,
            watch,
            cycle: 0,
            traced_from: u64::MAX,
        }
    }

    fn settle(&mut self, clock: u8, nanoseconds: u64) {
        self.model.write(self.clock, clock);
        self.watch.set_time(&mut self.model, 10 * self.cycle + nanoseconds);
        self.model.settle();
        if self.cycle >= self.traced_from {
            self.watch.dump(&mut self.model);
        }
    }

    pub fn step(&mut self, it: Given) -> Shown {
        let levels = [it.reset, it.warm, it.cut_through, it.first, it.last, it.good, it.half, it.nearly, it.ready];
        self.model.write(self.levels, levels.iter().rev().fold(0, |all, &level| all << 1 | u16::from(level)));
        self.model.write(self.data, it.data);
        self.settle(0, 5);

        let (flags, data, keep) =
            (self.model.read(self.flags), self.model.read(self.tdata), self.model.read(self.tkeep));
        let [valid, last, user, freed, delivered, dropped, overrun, empty] =
            std::array::from_fn(|at| flags >> at & 1 == 1);
        let words = [data as u32, if keep > 0x0F { (data >> 32) as u32 } else { 0 }];
        let beat = valid.then_some(Beat { words, keep, last, flagged: last && user });
        let shown = Shown { beat, freed, delivered, dropped, overrun, empty, used: self.model.read(self.used) };
        self.settle(1, 10);
        self.cycle += 1;
        shown
    }
}
