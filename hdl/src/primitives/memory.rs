//! Memories. Like rust-hdl's own `RAM` these are inference templates, but their depth is any
//! number given at build time, and by default every address. Address bits above that depth are ignored.

use std::collections::HashMap;

use crate::prelude::*;

/// What the name of every Verilog memory starts with.
pub(crate) const CELLS: &str = "cells";

/// Block RAM with one write port and one registered read port.
///
/// Latency: `read_data` follows `read_address` by one `read_clock`.
/// The caller must not use what it reads from an address that is being written or never was.
#[derive(LogicBlock, Default)]
#[template]
pub struct Ram<const ADDRESS: usize, const WIDTH: usize> {
    /// Clock of the write port.
    pub clock: Signal<In, Clock>,
    /// Strobe: stores `write_data`.
    pub write: Signal<In, Bit>,
    /// Where to store.
    pub write_address: Signal<In, Bits<ADDRESS>>,
    /// What to store.
    pub write_data: Signal<In, Bits<WIDTH>>,
    /// Clock of the read port.
    pub read_clock: Signal<In, Clock>,
    /// Where to read.
    pub read_address: Signal<In, Bits<ADDRESS>>,
    /// What was there.
    pub read_data: Signal<Out, Bits<WIDTH>>,
    _cells: Cells<ADDRESS, WIDTH>,
}

impl<const ADDRESS: usize, const WIDTH: usize> Ram<ADDRESS, WIDTH> {
    /// A memory of `depth` words.
    pub fn new(depth: usize) -> Self {
        Self { _cells: Cells::new(depth), ..Self::default() }
    }

    /// The same, as several memories of `bits` bits side by side.
    ///
    /// A column that is one block RAM needs no multiplexer behind it. Left to itself, synthesis
    /// stacks wider blocks and adds one.
    pub fn in_columns(depth: usize, bits: usize) -> Self {
        let mut ram = Self::new(depth);
        ram._cells.column_bits = bits;
        ram
    }

    fn template(&self) -> description::Template {
        description::Template::Ram(self._cells.depth)
    }
}

impl<const ADDRESS: usize, const WIDTH: usize> Logic for Ram<ADDRESS, WIDTH> {
    fn update(&mut self) {
        if self.read_clock.pos_edge() {
            self.read_data.next = self._cells.get(self.read_address.val());
        }
        if self.clock.pos_edge() && self.write.val() {
            self._cells.set(self.write_address.val(), self.write_data.val());
        }
    }

    fn connect(&mut self) {
        self.read_data.connect();
    }

    fn hdl(&self) -> Verilog {
        // Without the attribute, synthesis adds a bypass for reads that collide with a write.
        Verilog::Custom(self._cells.verilog("(* no_rw_check *) ", "always @(posedge read_clock)", "<="))
    }
}

/// A small memory in logic cells, with a read port that needs no clock.
#[derive(LogicBlock, Default)]
#[template]
pub struct LutRam<const ADDRESS: usize, const WIDTH: usize> {
    /// Clock of the write port.
    pub clock: Signal<In, Clock>,
    /// Strobe: stores `write_data`.
    pub write: Signal<In, Bit>,
    /// Where to store.
    pub write_address: Signal<In, Bits<ADDRESS>>,
    /// What to store.
    pub write_data: Signal<In, Bits<WIDTH>>,
    /// Where to read.
    pub read_address: Signal<In, Bits<ADDRESS>>,
    /// What is there.
    pub read_data: Signal<Out, Bits<WIDTH>>,
    _cells: Cells<ADDRESS, WIDTH>,
}

impl<const ADDRESS: usize, const WIDTH: usize> LutRam<ADDRESS, WIDTH> {
    fn template(&self) -> description::Template {
        description::Template::LutRam(self._cells.depth)
    }
}

impl<const ADDRESS: usize, const WIDTH: usize> Logic for LutRam<ADDRESS, WIDTH> {
    fn update(&mut self) {
        if self.clock.pos_edge() && self.write.val() {
            self._cells.set(self.write_address.val(), self.write_data.val());
        }
        self.read_data.next = self._cells.get(self.read_address.val());
    }

    fn connect(&mut self) {
        self.read_data.connect();
    }

    fn hdl(&self) -> Verilog {
        Verilog::Custom(self._cells.verilog("", "always @*", "="))
    }
}

struct Cells<const ADDRESS: usize, const WIDTH: usize> {
    depth: usize,
    column_bits: usize,
    words: HashMap<usize, Bits<WIDTH>>,
}

impl<const ADDRESS: usize, const WIDTH: usize> Default for Cells<ADDRESS, WIDTH> {
    fn default() -> Self {
        Self::new(1 << ADDRESS)
    }
}

impl<const ADDRESS: usize, const WIDTH: usize> Cells<ADDRESS, WIDTH> {
    fn new(depth: usize) -> Self {
        Self { depth: depth.max(2), column_bits: WIDTH, words: HashMap::new() }
    }

    fn index(&self, address: Bits<ADDRESS>) -> usize {
        address.index() % self.depth.next_power_of_two()
    }

    fn get(&self, address: Bits<ADDRESS>) -> Bits<WIDTH> {
        self.words.get(&self.index(address)).copied().unwrap_or_default()
    }

    fn set(&mut self, address: Bits<ADDRESS>, word: Bits<WIDTH>) {
        self.words.insert(self.index(address), word);
    }

    fn verilog(&self, attribute: &str, reading: &str, assign: &str) -> String {
        let bits = clog2(self.depth);
        let used = if bits < ADDRESS { format!("[{}:0]", bits - 1) } else { String::new() };
        let mut text = String::new();
        for low in (0..WIDTH).step_by(self.column_bits) {
            let width = self.column_bits.min(WIDTH - low);
            let (cells, part) = if width == WIDTH {
                (CELLS.to_owned(), String::new())
            } else {
                (format!("{CELLS}_{low}"), format!("[{}:{low}]", low + width - 1))
            };
            text += &format!("{attribute}reg [{}:0] {cells} [0:{}];\n", width - 1, self.depth - 1);
            text += &format!("always @(posedge clock) if (write) {cells}[write_address{used}] <= write_data{part};\n");
            text += &format!("{reading} read_data{part} {assign} {cells}[read_address{used}];\n");
        }
        if bits < ADDRESS {
            let above = format!("[{}:{bits}]", ADDRESS - 1);
            text += &format!("wire unused = &{{1'b0, write_address{above}, read_address{above}}};\n");
        }
        text
    }
}
