//! The UART register bridge, pin by pin, in front of a memory.

use std::collections::HashMap;

use bbcredit_hdl::bridge::Bridge;
use fastrand::Rng;

use crate::bench::Bench;
use crate::equivalence::{any_bits, assert_equivalent, chance};

const CYCLES_PER_BIT: usize = 25;

fn framed(body: &[u8]) -> Vec<u8> {
    let mut line = vec![0xC0];
    for byte in body.iter().copied().chain(crc32fast::hash(body).to_le_bytes()) {
        match byte {
            0xC0 => line.extend([0xDB, 0xDC]),
            0xDB => line.extend([0xDB, 0xDD]),
            _ => line.push(byte),
        }
    }
    line.push(0xC0);
    line
}

pub fn request(operation: u8, number: u16, address: u16, value: u32) -> Vec<u8> {
    framed(&[&[operation][..], &number.to_le_bytes(), &address.to_le_bytes(), &value.to_le_bytes()].concat())
}

fn reply(status: u8, number: u16, words: &[u32]) -> Vec<u8> {
    let words = words.iter().flat_map(|word| word.to_le_bytes());
    framed(&[status].into_iter().chain(number.to_le_bytes()).chain(words).collect::<Vec<_>>())
}

/// The line's level in each cycle, for a bit time that need not be whole.
pub fn levels(bytes: &[u8], cycles_per_bit: f64) -> Vec<bool> {
    let bits: Vec<_> =
        bytes.iter().flat_map(|&byte| (0..10).map(move |bit| (u16::from(byte) << 1 | 0x200) >> bit & 1 == 1)).collect();
    (0..).map_while(|cycle| bits.get((f64::from(cycle) / cycles_per_bit) as usize).copied()).collect()
}

struct Host {
    bench: Bench,
    memory: HashMap<u64, u32>,
    writes: Vec<(u64, u32)>,
    cycles_to_done: Option<u32>,
    heard: Vec<bool>,
}

impl Host {
    fn new() -> Self {
        let mut bench = Bench::new(&Bridge::new(CYCLES_PER_BIT), "bridge");
        bench.set("uart_rx", true);
        bench.reset();
        bench.run(4);
        Self { bench, memory: HashMap::new(), writes: Vec::new(), cycles_to_done: None, heard: Vec::new() }
    }

    fn cycle(&mut self, level: bool) {
        self.bench.set("uart_rx", level);
        self.bench.tick();
        self.heard.push(self.bench.is_high("uart_tx"));
        let address = self.bench.get("bus_address");
        if self.bench.is_high("bus_write") {
            self.writes.push((address, self.bench.get("bus_write_data") as u32));
            self.memory.insert(address, self.bench.get("bus_write_data") as u32);
        }
        if self.bench.is_high("bus_write") || self.bench.is_high("bus_read") {
            assert_eq!(self.cycles_to_done.replace(2 + address as u32 % 7), None, "two accesses at once");
        }
        let done = self.cycles_to_done == Some(0);
        self.cycles_to_done = self.cycles_to_done.and_then(|cycles| cycles.checked_sub(1));
        self.bench.set("bus_done", done);
        self.bench.set("bus_read_data", if done { self.memory.get(&address).copied().unwrap_or(0) } else { 0xBAD });
    }

    /// Drives the line, waits for silence, and returns the bytes heard.
    fn play(&mut self, levels: &[bool]) -> Vec<u8> {
        levels.iter().for_each(|&level| self.cycle(level));
        let mut quiet = 0;
        while quiet < 22 * CYCLES_PER_BIT {
            self.cycle(true);
            quiet = if self.bench.is_high("uart_tx") { quiet + 1 } else { 0 };
        }
        let (heard, mut bytes) = (std::mem::take(&mut self.heard), Vec::new());
        let mut rest = &heard[..];
        while let Some(start) = rest.iter().position(|&level| !level) {
            let bits: Vec<_> = rest[start..].chunks(CYCLES_PER_BIT).take(10).collect();
            assert!(bits.iter().all(|bit| bit.iter().all(|&level| level == bit[0])), "a bit of the wrong length");
            assert!(bits[9][0], "no stop bit");
            bytes.push((0..8).map(|bit| u8::from(bits[bit + 1][0]) << bit).sum());
            rest = &rest[start + 10 * CYCLES_PER_BIT..];
        }
        bytes
    }

    fn exchange(&mut self, bytes: &[u8]) -> Vec<u8> {
        self.play(&levels(bytes, CYCLES_PER_BIT as f64))
    }
}

#[test]
fn a_burst_reads_back_what_was_written_whatever_needs_escaping() {
    let mut host = Host::new();
    let words = [0xC0DB_DCDD, 0, u32::MAX, 0xDBDB_C0C0];
    for (at, word) in (0..).zip(words) {
        assert_eq!(host.exchange(&request(2, 0xDBC0 + at, 0xC0FE + at, word)), reply(0x82, 0xDBC0 + at, &[]));
    }
    assert_eq!(host.exchange(&request(1, 9, 0xC0FE, 4)), reply(0x81, 9, &words));
}

#[test]
fn the_longest_reply_fits_the_buffer_of_an_ft231x() {
    let mut host = Host::new();
    host.memory = (0..60).map(|address| (address, 0xC0C0_C0C0)).collect();
    let heard = host.exchange(&request(1, 0xC0C0, 0, 60));
    assert_eq!(heard, reply(0x81, 0xC0C0, &[0xC0C0_C0C0; 60]));
    assert!(heard.len() < 512);
}

#[test]
fn an_unknown_operation_or_a_count_out_of_range_is_refused() {
    let mut host = Host::new();
    for (number, (operation, value)) in (0..).zip([(1, 0), (1, 61), (1, 65), (1, 1 << 31 | 1), (0, 1), (0x82, 1)]) {
        assert_eq!(host.exchange(&request(operation, number, 0, value)), reply(0xFF, number, &[]));
    }
    assert_eq!(host.writes, []);
}

#[test]
fn a_retried_write_is_answered_again_and_acts_once() {
    let mut host = Host::new();
    for number in [0, 0, 0, 1] {
        assert_eq!(host.exchange(&request(2, number, 0x86, 3)), reply(0x82, number, &[]));
    }
    assert_eq!(host.writes, [(0x86, 3), (0x86, 3)]);
}

#[test]
fn a_new_host_that_reads_first_is_never_taken_for_a_retry() {
    let mut host = Host::new();
    for _process in 0..2 {
        host.exchange(&request(1, 7, 0, 1));
        host.exchange(&request(2, 8, 0x86, 3));
    }
    assert_eq!(host.writes.len(), 2);
}

#[test]
fn a_request_with_any_bit_flipped_or_the_wrong_length_does_nothing() {
    let mut host = Host::new();
    let good = request(2, 1, 5, 6);
    for bit in 8..8 * (good.len() - 1) {
        let mut damaged = good.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert_eq!(host.exchange(&damaged), [0_u8; 0]);
    }
    for length in [0, 8, 10, 9 + 16] {
        assert_eq!(host.exchange(&framed(&vec![2; length])), [0_u8; 0]);
    }
    assert_eq!(host.writes, []);
}

#[test]
fn framing_returns_after_garbage_noise_and_a_break() {
    let (mut host, mut random) = (Host::new(), Rng::with_seed(1));
    for number in 0..30 {
        let garbage: Vec<_> = (0..random.usize(..30)).map(|_| random.u8(..)).chain([0xDB]).collect();
        match number % 3 {
            0 => host.exchange(&garbage),
            1 => host.play(&(0..2000).map(|_| random.bool()).collect::<Vec<_>>()),
            _ => host.play(&[false; 1000]),
        };
        assert_eq!(host.exchange(&request(1, number, 0, 1)), reply(0x81, number, &[0]));
    }
    assert_eq!(host.writes, []);
}

#[test]
fn the_hosts_rate_may_be_three_percent_off() {
    let mut host = Host::new();
    for error in [0.97, 1.03] {
        assert_eq!(host.play(&levels(&request(1, 1, 0, 1), CYCLES_PER_BIT as f64 * error)), reply(0x81, 1, &[0]));
    }
}

#[test]
fn the_bridge_is_the_same_in_rust_and_in_verilog() {
    let pause = [true; 600];
    let requests = [request(2, 1, 0xC0DB, 77), request(1, 2, 9, 1), request(3, 3, 0, 0)];
    let mut line = vec![true; 8];
    requests.iter().for_each(|bytes| line.extend(levels(bytes, 4.0).into_iter().chain(pause)));
    assert_equivalent(
        "quick_bridge",
        Bridge::new(4),
        line.len(),
        &[],
        |bridge, level| bridge.clock.next = level,
        |bridge, random, cycle| {
            bridge.reset.next = cycle == 0;
            bridge.uart_rx.next = line[cycle];
            bridge.bus.done.next = chance(random, 30);
            bridge.bus.read_data.next = any_bits(random);
        },
    );
}
