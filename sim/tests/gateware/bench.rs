//! A block in Verilator, driven by pin name.

use std::path::Path;

use bbcredit_hdl::verilog::{Design, export};
use rust_hdl::prelude::Block;
use verilator_sys::{Blueprint, Model};

pub struct Bench {
    pub model: Model,
}

impl Bench {
    /// Builds are cached by content, so tests that use the same name for a block share one.
    pub fn new(block: &dyn Block, name: &str) -> Self {
        Self::of_design(&export(block, name).unwrap())
    }

    pub fn of_design(design: &Design) -> Self {
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("verilated");
        let blueprint = Blueprint::compile(design, &cache).unwrap_or_else(|error| panic!("{error}"));
        Self { model: blueprint.instantiate() }
    }

    pub fn set(&mut self, pin: &str, value: impl Into<u64>) {
        self.model.set(pin, value.into()).unwrap();
    }

    pub fn get(&self, pin: &str) -> u64 {
        self.model.get(pin).unwrap()
    }

    pub fn is_high(&self, pin: &str) -> bool {
        self.get(pin) != 0
    }

    pub fn pulse(&mut self, clock: &str) {
        self.model.pulse(self.model.input(clock).unwrap());
    }

    pub fn tick(&mut self) {
        self.pulse("clock");
    }

    pub fn run(&mut self, cycles: usize) {
        (0..cycles).for_each(|_| self.tick());
    }

    /// Holds `pins` high for one cycle.
    pub fn strobe(&mut self, pins: &[&str]) {
        pins.iter().for_each(|pin| self.set(pin, true));
        self.tick();
        pins.iter().for_each(|pin| self.set(pin, false));
    }

    pub fn reset(&mut self) {
        self.strobe(&["reset"]);
    }
}
