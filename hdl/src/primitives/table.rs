use crate::prelude::*;

/// A read-only table with four registered read ports, one for each character of a word.
///
/// Latency: `entry` follows `index` by one cycle. An FPGA holds it in block RAM.
#[derive(LogicBlock)]
pub(crate) struct Table<const INDEX: usize, const WIDTH: usize> {
    pub clock: Signal<In, Clock>,
    pub index: [Signal<In, Bits<INDEX>>; 4],
    pub entry: [Signal<Out, Bits<WIDTH>>; 4],
    _entries: Vec<u64>,
}

impl<const INDEX: usize, const WIDTH: usize> Table<INDEX, WIDTH> {
    pub fn new(entry_at: impl Fn(usize) -> u64) -> Self {
        Self {
            clock: Signal::default(),
            index: Default::default(),
            entry: Default::default(),
            _entries: (0..1 << INDEX).map(entry_at).collect(),
        }
    }
}

impl<const INDEX: usize, const WIDTH: usize> Logic for Table<INDEX, WIDTH> {
    fn update(&mut self) {
        if self.clock.pos_edge() {
            for (entry, index) in self.entry.iter_mut().zip(&self.index) {
                entry.next = self._entries[index.val().index()].into();
            }
        }
    }

    fn connect(&mut self) {
        self.entry.iter_mut().for_each(Signal::connect);
    }

    fn hdl(&self) -> Verilog {
        let mut text = format!("reg [{}:0] entries [0:{}];\ninitial begin\n", WIDTH - 1, self._entries.len() - 1);
        for (index, entry) in self._entries.iter().enumerate() {
            text += &format!("  entries[{index}] = {WIDTH}'h{entry:x};\n");
        }
        text += "end\n";
        for port in 0..self.index.len() {
            text += &format!("always @(posedge clock) entry_{port} <= entries[index_{port}];\n");
        }
        Verilog::Custom(text)
    }
}
