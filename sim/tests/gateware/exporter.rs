//! The exporter on the expressions that rust-hdl's own printer gets wrong.

use bbcredit_hdl::prelude::*;
use bbcredit_hdl::primitives::{Const, LutRam, Ram};
use bbcredit_hdl::verilog::{Design, export};

use crate::equivalence::{any_bits, assert_equivalent, chance, compare};

#[derive(LogicBlock, Default)]
struct Traps {
    clock: Signal<In, Clock>,
    a: Signal<In, Bits<8>>,
    b: Signal<In, Bits<8>>,
    wraps: Signal<Out, Bit>,
    close_behind: Signal<Out, Bit>,
    halved: Signal<Out, Bits<8>>,
    inverted: Signal<Out, Bit>,
    subset: Signal<Out, Bit>,
    widened: Signal<Out, Bits<9>>,
    ones: Signal<Out, Bits<4>>,
    total: Signal<Out, Bits<8>>,
    sum: DFF<Bits<8>>,
    limit: Const<8, 16>,
}

impl Logic for Traps {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, sum);
        self.wraps.next = self.a.val() + 1 == 0;
        self.close_behind.next = (self.b.val() - self.a.val()) < self.limit.val();
        self.halved.next = (self.a.val() + 1) >> 1;
        self.inverted.next = !self.a.val() == 0;
        self.subset.next = self.a.val() & self.b.val() == self.b.val();
        self.widened.next = bit_cast::<9, 8>(self.a.val() + self.b.val());
        self.ones.next = 0.into();
        for i in 0..8 {
            if self.a.val().get_bit(i) {
                self.ones.next = self.ones.val() + 1;
            }
        }
        self.sum.d.next = self.sum.q.val() + self.a.val();
        self.total.next = self.sum.q.val();
    }
}

fn drive(block: &mut Traps, random: &mut fastrand::Rng, _cycle: usize) {
    block.a.next = any_bits(random);
    block.b.next = any_bits(random);
}

#[test]
fn every_operand_keeps_its_rust_width() {
    assert_equivalent("traps", Traps::default(), 500, &[], |block, level| block.clock.next = level, drive);
}

/// `block` as rust-hdl's own printer has it.
pub fn stock_design(mut block: impl Block) -> Design {
    let mut design = export(&block, "top").unwrap();
    block.connect_all();
    design.source =
        format!("/* verilator lint_off WIDTH */\n/* verilator lint_off UNOPTFLAT */\n{}", generate_verilog(&block));
    design
}

#[test]
fn the_harness_catches_the_stock_printer_miscompiling_them() {
    let design = stock_design(Traps::default());
    let result = compare(&design, Traps::default(), 500, |block, level| block.clock.next = level, drive);
    assert!(result.unwrap_err().contains("in Verilog"));
}

#[derive(LogicBlock, Default)]
struct Latch {
    open: Signal<In, Bit>,
    held: Signal<Out, Bit>,
}

impl Logic for Latch {
    #[hdl_gen]
    fn update(&mut self) {
        if self.open.val() {
            self.held.next = true;
        }
    }
}

#[test]
fn a_latch_is_refused() {
    let error = export(&Latch::default(), "latch").unwrap_err().to_string();
    assert_eq!(error, "in latch: `held` is not assigned on every path");
}

#[test]
fn a_module_name_that_is_not_an_identifier_is_refused() {
    for name in ["", "2fast", "a b", "x; endmodule", "wire", &"x".repeat(65)] {
        assert!(export(&Traps::default(), name).is_err(), "{name:?}");
    }
}

#[test]
fn memories_match_their_templates() {
    let clocks = |ram: &mut Ram<6, 33>, level| (ram.clock.next, ram.read_clock.next) = (level, level);
    assert_equivalent("ram", Ram::new(4), 300, &[], clocks, |ram, random, _| {
        ram.write.next = chance(random, 20);
        (ram.write_address.next, ram.read_address.next) = (any_bits(random), any_bits(random));
        ram.write_data.next = any_bits(random);
    });
    let clock = |ram: &mut LutRam<4, 8>, level| ram.clock.next = level;
    assert_equivalent("lut_ram", LutRam::default(), 300, &[], clock, |ram, random, _| {
        ram.write.next = chance(random, 20);
        (ram.write_address.next, ram.read_address.next) = (any_bits(random), any_bits(random));
        ram.write_data.next = any_bits(random);
    });
}
