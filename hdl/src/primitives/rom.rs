use crate::prelude::*;

/// A read-only memory, written as a `case` so that it needs no initial values.
///
/// Latency: `word` follows `address` by one cycle, and holds while `read` is low. An FPGA keeps it in block RAM.
#[derive(LogicBlock, Default)]
#[template]
pub(crate) struct Rom<const ADDRESS: usize, const WIDTH: usize> {
    pub clock: Signal<In, Clock>,
    pub read: Signal<In, Bit>,
    pub address: Signal<In, Bits<ADDRESS>>,
    pub word: Signal<Out, Bits<WIDTH>>,
    _words: Vec<u64>,
}

impl<const ADDRESS: usize, const WIDTH: usize> Rom<ADDRESS, WIDTH> {
    /// Addresses beyond `words` read as zero.
    pub fn new(words: Vec<u64>) -> Self {
        Self { _words: words, ..Self::default() }
    }

    fn template(&self) -> description::Template {
        description::Template::Rom(self._words.clone())
    }
}

impl<const ADDRESS: usize, const WIDTH: usize> Logic for Rom<ADDRESS, WIDTH> {
    fn update(&mut self) {
        if self.clock.pos_edge() && self.read.val() {
            self.word.next = self._words.get(self.address.val().index()).copied().unwrap_or_default().into();
        }
    }

    fn connect(&mut self) {
        self.word.connect();
    }

    fn hdl(&self) -> Verilog {
        cases::<ADDRESS, WIDTH>("always @(posedge clock) if (read)", "<=", &self._words)
    }
}

/// The same in logic cells, with no clock.
#[derive(LogicBlock, Default)]
#[template]
pub(crate) struct Table<const ADDRESS: usize, const WIDTH: usize> {
    pub address: Signal<In, Bits<ADDRESS>>,
    pub word: Signal<Out, Bits<WIDTH>>,
    _words: Vec<u64>,
}

impl<const ADDRESS: usize, const WIDTH: usize> Table<ADDRESS, WIDTH> {
    pub fn new(words: Vec<u64>) -> Self {
        Self { _words: words, ..Self::default() }
    }

    fn template(&self) -> description::Template {
        description::Template::Table(self._words.clone())
    }
}

impl<const ADDRESS: usize, const WIDTH: usize> Logic for Table<ADDRESS, WIDTH> {
    fn update(&mut self) {
        self.word.next = self._words.get(self.address.val().index()).copied().unwrap_or_default().into();
    }

    fn connect(&mut self) {
        self.word.connect();
    }

    fn hdl(&self) -> Verilog {
        cases::<ADDRESS, WIDTH>("always @*", "=", &self._words)
    }
}

fn cases<const ADDRESS: usize, const WIDTH: usize>(when: &str, assign: &str, words: &[u64]) -> Verilog {
    let row = |(address, word): (usize, &u64)| format!("  {ADDRESS}'d{address}: word {assign} {WIDTH}'h{word:x};\n");
    let rows: String = words.iter().enumerate().filter(|(_, word)| **word != 0).map(row).collect();
    Verilog::Custom(format!("{when} case (address)\n{rows}  default: word {assign} {WIDTH}'h0;\nendcase\n"))
}
