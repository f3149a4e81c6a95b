//! A block in Verilator, driven by pin name.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::{env, fs, panic, process};

use bbcredit_hdl::prelude::Block;
use bbcredit_hdl::verilog::{Design, export};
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
        let Some((mutated, number)) = mutant(design) else { return Self { model: compiled(design).instantiate() } };
        let mut bench = Self { model: compiled(&mutated).instantiate() };
        bench.set("mutant", number);
        bench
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

/// With no initial values: every register and memory of each new instance starts at random, as in an ASIC.
pub fn uninitialised(block: &dyn Block, name: &str) -> Design {
    let mut design = export(block, name).unwrap();
    let random = "{$urandom, $urandom, $urandom}";
    let scrambled = design.source.lines().map(|line| {
        let words: Vec<_> = line.split([' ', ';', ',']).filter(|word| !word.is_empty()).collect();
        match words[..] {
            ["initial", register, ..] => format!("initial {register} = {random};"),
            [.., "reg", _, cells, depth] if depth.starts_with("[0:") => {
                format!("{line} initial foreach ({cells}[at]) {cells}[at] = {random};")
            }
            _ => line.to_owned(),
        }
    });
    design.source = format!("/* verilator lint_off WIDTH */\n{}\n", scrambled.collect::<Vec<_>>().join("\n"));
    design
}

fn compiled(design: &Design) -> Blueprint {
    // Finding a build on disk means asking Verilator its version, which takes longer than most tests.
    thread_local!(static LOADED: RefCell<HashMap<String, Blueprint>> = RefCell::default());
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("verilated");
    let compile = || Blueprint::compile(design, &cache).unwrap_or_else(|error| panic!("{error}"));
    LOADED.with_borrow_mut(|loaded| loaded.entry(design.source.clone()).or_insert_with(compile).clone())
}

/// Under `./dev mutate`, the netlist that stands in for `design`, and the mutation to switch on.
fn mutant(design: &Design) -> Option<(Design, u16)> {
    let mut mutated = design.clone();
    mutated.source = fs::read_to_string(env::var_os("MUTANT_VERILOG")?).unwrap();
    let mut select = design.pins[0].clone();
    (select.name, select.width, select.is_input) = ("mutant".into(), 16, true);
    mutated.pins.push(select);
    let number = env::var("MUTANT_NUMBER").unwrap().parse().unwrap();
    if number != 0 {
        // One failure settles a mutant's fate.
        panic::set_hook(Box::new(|_| process::exit(1)));
    }
    Some((mutated, number))
}
