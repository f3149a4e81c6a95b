//! Counters across a 32-bit carry, read by the driver as slowly as a UART reads them.
//!
//! The carry is 2^30 cycles away at best. So this test changes one constant in the node's Verilog,
//! and a clear then leaves every counter just short of it. The adder and the snapshot are untouched.

use std::num::NonZeroU16;
use std::path::Path;

use bbcredit::driver::{Bus, BusError, Driver, PortId, PortSettings, parse_login};
use bbcredit::units::{Speed, TimeSpan};
use bbcredit_hdl::registers::counters::{BYTES_IN, BYTES_OUT, ELAPSED_CYCLES, FRAMES_OUT};
use bbcredit_hdl::verilog::export;
use bbcredit_hdl::{Node, PortSpec};
use verilator_sys::{Blueprint, Input, Model, Output};

/// What each counter may count before it carries.
const HEADROOM: u64 = 16_000;
const START: u64 = (1 << 32) - HEADROOM;
/// Between two registers of a burst. It is more than a sweep of the counters.
const CYCLES_PER_READ: u64 = 150;

/// A node whose line is looped back.
struct Looped {
    model: Model,
    clock: Input<u8>,
    data: (Output<u32>, Input<u32>),
    control: (Output<u8>, Input<u8>),
}

impl Looped {
    fn new(alter: fn(String) -> String) -> Self {
        let mut design = export(&Node::new(PortSpec::new(NonZeroU16::new(8).unwrap())), "near_carry").unwrap();
        let zero = "if (from_zero[1]) begin\n      old <= 32'd0;";
        assert_eq!(design.source.matches(zero).count(), 1, "the counter bank has changed");
        design.source = design.source.replace(zero, &zero.replace("32'd0", &format!("phase[0] ? 32'd{START} : 32'd0")));
        design.source = alter(design.source);
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("verilated");
        let model = Blueprint::compile(&design, &cache).unwrap().instantiate();
        let mut node = Self {
            clock: model.input("clock").unwrap(),
            data: (model.output("line_tx_data").unwrap(), model.input("line_rx_data").unwrap()),
            control: (model.output("line_tx_control").unwrap(), model.input("line_rx_control").unwrap()),
            model,
        };
        ["line_rx_sync", "line_rx_signal"].iter().for_each(|pin| node.model.set(pin, 1).unwrap());
        node.strobe("reset");
        node
    }

    fn run(&mut self, cycles: u64) {
        for _ in 0..cycles {
            self.model.write(self.data.1, self.model.read(self.data.0));
            self.model.write(self.control.1, self.model.read(self.control.0));
            self.model.pulse(self.clock);
        }
    }

    fn strobe(&mut self, pin: &str) {
        self.model.set(pin, 1).unwrap();
        self.run(1);
        self.model.set(pin, 0).unwrap();
    }

    fn access(&mut self, strobe: &str, address: u16) -> u32 {
        self.model.set("bus_address", address.into()).unwrap();
        self.strobe(strobe);
        for _ in 0..16 {
            if self.model.get("bus_done").unwrap() == 1 {
                return self.model.get("bus_read_data").unwrap() as u32;
            }
            self.run(1);
        }
        panic!("register {address:#x} did not answer")
    }
}

impl Bus for Looped {
    fn read(&mut self, address: u16, values: &mut [u32]) -> Result<(), BusError> {
        for (address, value) in (address..).zip(values) {
            *value = self.access("bus_read", address);
            self.run(CYCLES_PER_READ);
        }
        Ok(())
    }

    fn write(&mut self, address: u16, value: u32) -> Result<(), BusError> {
        self.model.set("bus_write_data", value.into()).unwrap();
        self.access("bus_write", address);
        self.run(1);
        Ok(())
    }

    fn wait(&mut self, span: TimeSpan) -> Result<(), BusError> {
        self.run(Speed::G2.cycles(span));
        Ok(())
    }
}

#[test]
fn no_counter_tears_while_traffic_runs_across_a_32_bit_carry() {
    assert_whole_across_the_carry(Looped::new(|source| source));
}

#[test]
#[should_panic(expected = "counted")]
fn a_snapshot_that_does_not_hold_still_is_caught() {
    assert_whole_across_the_carry(Looped::new(|source| source.replace("copying[3]", "1'b1")));
}

fn assert_whole_across_the_carry(node: Looped) {
    let mut driver = Driver::connect(node, 1).unwrap();
    let mut settings = PortSettings::default();
    (settings.mode, settings.ols_time) = (parse_login("none").ok(), Some(TimeSpan::ZERO));
    (settings.credits, settings.tx_credits) = (Some(8), Some(8));
    let mut port = driver.port(PortId::A).unwrap();
    port.configure(&settings).unwrap();
    port.start_traffic().unwrap();
    driver.bus().run(300_000);

    // Steps shorter than a sweep put the carry before, in and after the snapshot, and between any two reads.
    let mut carried = [0, 0];
    for delay in (0..HEADROOM + 2000).step_by(97) {
        driver.port(PortId::A).unwrap().clear_counters().unwrap();
        driver.bus().run(delay);
        let snapshot = driver.port(PortId::A).unwrap().snapshot().unwrap();
        let counted = |counter| snapshot.get(counter).wrapping_sub(START);
        let cycles = counted(ELAPSED_CYCLES);
        assert!((delay..delay + 1000).contains(&cycles), "{cycles} cycles counted after {delay}");
        for bytes in [counted(BYTES_OUT), counted(BYTES_IN), counted(FRAMES_OUT).saturating_mul(2148)] {
            assert!(bytes.abs_diff(cycles * 2148 / 543) <= 2 * 2148, "{bytes} bytes counted in {cycles} cycles");
        }
        carried[0] += snapshot.get(BYTES_OUT) >> 32;
        carried[1] += snapshot.get(ELAPSED_CYCLES) >> 32;
    }
    assert!(carried.iter().all(|count| (10..170).contains(count)), "both sides of the carry must be seen: {carried:?}");
}
