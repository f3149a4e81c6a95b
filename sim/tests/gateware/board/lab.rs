//! Whole boards on a desk: their real Verilog with stand-ins for the vendor primitives, each on its own
//! clocks, reached only through the UART pins.

use std::collections::VecDeque;

use bbcredit_hdl::bridge::packet::{BAUD, DELIMITER, ESCAPE, ESCAPED_DELIMITER, ESCAPED_ESCAPE, READ, WRITE};
use bbcredit_hdl::prelude::Block;
use bbcredit_hdl::registers::counters::Counter;
use bbcredit_hdl::registers::{FIRST_PORT_BASE, PORT_WINDOW, Register, node};
use bbcredit_hdl::verilog::{Design, Pin, export};
use verilator_sys::{Input, Output};

use crate::bench::Bench;

/// Time is in femtoseconds.
const MICROSECOND: u64 = 1_000_000_000;
const BIT_TIME: u64 = 1_000_000 * MICROSECOND / BAUD as u64;

/// Name, width and whether it is an input, for each pin that the stand-ins use.
const STAND_IN_PINS: [(&str, usize, bool); 11] = [
    ("clock_khz", 32, true),
    ("pll_works", 1, true),
    ("pll_clock", 1, true),
    ("pll_khz", 32, false),
    ("serdes_khz", 32, false),
    ("serdes_tx_clock", 1, true),
    ("serdes_tx_bits", 20, false),
    ("sending", 1, false),
    ("serdes_rx_clock", 1, true),
    ("serdes_rx_bits", 20, true),
    ("light", 1, true),
];

/// The top inside a module `bench`, beside the stand-ins.
fn with_stand_ins(top: &dyn Block) -> Design {
    let mut design = export(top, "board").unwrap();
    let connections: Vec<_> = design.pins.iter().map(|pin| format!(".{0}({0})", pin.name)).collect();
    for (name, width, is_input) in STAND_IN_PINS {
        let mut pin = design.pins[0].clone();
        (pin.name, pin.width, pin.is_input) = (name.to_owned(), width, is_input);
        design.pins.push(pin);
    }
    let port =
        |pin: &Pin| format!("{} [{}:0] {}", if pin.is_input { "input" } else { "output" }, pin.width - 1, pin.name);
    let ports: Vec<_> = design.pins.iter().map(port).collect();
    // The analogue settings mean nothing to the stand-in. Yosys checks their names.
    let settings = design.source.split("DCUA #(").nth(1).and_then(|rest| rest.split(") dcu").next()).unwrap_or("");
    let names = settings.split('.').skip(2).filter_map(|setting| setting.split('(').next());
    let others: String = names.map(|name| format!(", {name} = \"\"")).collect();
    design.source += &include_str!("primitives.v").replace("/* other parameters */", &others);
    design.source +=
        &format!("module bench({});\nboard top({});\nendmodule\n", ports.join(", "), connections.join(", "));
    design.name = "bench".to_owned();
    design
}

struct Oscillator {
    pin: Input<u8>,
    period: u64,
    next: u64,
}

pub struct Board {
    pub bench: Bench,
    /// The free-running clock, and the SERDES's or else the PLL's.
    clocks: [Oscillator; 2],
    has_serdes: bool,
    tx_bits: Output<u32>,
    rx_bits: Input<u32>,
    rx_clock: Input<u8>,
    last_sent: u32,
}

impl Board {
    /// A board whose oscillator is `ppm` fast.
    pub fn new(top: &dyn Block, clock_khz: u64, ppm: i64) -> Self {
        let design = with_stand_ins(top);
        let mut bench = Bench::of_design(&design);
        bench.set("clock_khz", clock_khz);
        bench.set("uart_rx", true);
        bench.set("pll_works", true);
        let has_serdes = design.pins.iter().any(|pin| pin.name == "button_n");
        if has_serdes {
            bench.set("button_n", true);
            bench.set("sfp_scl_in", true);
        }
        bench.model.settle();
        let oscillator = |pin, khz: u64, next| {
            let period = 1000 * MICROSECOND * 1_000_000 / khz / 1_000_000_u64.strict_add_signed(ppm);
            Oscillator { pin: bench.model.input(pin).unwrap(), period, next }
        };
        let (pin, rate) = if has_serdes { ("serdes_tx_clock", "serdes_khz") } else { ("pll_clock", "pll_khz") };
        Self {
            clocks: [oscillator("clock", clock_khz, 0), oscillator(pin, bench.get(rate), 1234)],
            has_serdes,
            tx_bits: bench.model.output("serdes_tx_bits").unwrap(),
            rx_bits: bench.model.input("serdes_rx_bits").unwrap(),
            rx_clock: bench.model.input("serdes_rx_clock").unwrap(),
            last_sent: 0,
            bench,
        }
    }
}

/// Each board's SERDES is cabled to the next one's, so a lone board is looped to itself.
pub struct Lab {
    pub boards: Vec<Board>,
    /// The board whose UART is in use.
    pub selected: usize,
    pub cable_pulled: bool,
    /// Bits by which the cable shifts the stream.
    pub skew: u32,
    now: u64,
    sequence: u16,
}

impl Lab {
    pub fn new(boards: Vec<Board>) -> Self {
        let mut lab = Self { boards, selected: 0, cable_pulled: false, skew: 7, now: 0, sequence: 0 };
        lab.wait_us(10);
        lab
    }

    pub fn bench(&mut self) -> &mut Bench {
        &mut self.boards[self.selected].bench
    }

    pub fn wait_us(&mut self, microseconds: u64) {
        (0..microseconds).for_each(|_| self.advance(MICROSECOND));
    }

    fn advance(&mut self, time: u64) {
        self.now += time;
        let count = self.boards.len();
        for at in 0..count {
            let light = self.boards[at].bench.is_high("sending") && !self.cable_pulled;
            self.boards[(at + 1) % count].bench.set("light", light);
        }
        loop {
            let edges = (0..count).flat_map(|at| [(at, 0), (at, 1)]);
            let (at, which) = edges.min_by_key(|&(at, which)| self.boards[at].clocks[which].next).unwrap();
            let board = &mut self.boards[at];
            let clock = &mut board.clocks[which];
            if clock.next > self.now {
                return;
            }
            clock.next += clock.period;
            board.bench.model.pulse(clock.pin);
            if which == 1 && board.has_serdes {
                let sent = board.bench.model.read(board.tx_bits);
                let bits = sent << self.skew | std::mem::replace(&mut board.last_sent, sent) >> (20 - self.skew);
                let peer = &mut self.boards[(at + 1) % count];
                peer.bench.model.write(peer.rx_bits, bits);
                peer.bench.model.pulse(peer.rx_clock);
            }
        }
    }

    fn receive_byte(&mut self) -> u8 {
        let deadline = self.now + 1000 * MICROSECOND;
        while self.bench().is_high("uart_tx") {
            assert!(self.now < deadline, "the board is silent");
            self.advance(BIT_TIME / 8);
        }
        self.advance(BIT_TIME / 2);
        let bits: u16 = (0..9).map(|bit| (self.advance(BIT_TIME), (self.bench().get("uart_tx") as u16) << bit).1).sum();
        assert!(bits >> 8 == 1, "no stop bit");
        bits as u8
    }

    fn transact(&mut self, operation: u8, address: u16, value: u32) -> Vec<u32> {
        self.sequence += 1;
        let head = [&[operation][..], &self.sequence.to_le_bytes()].concat();
        let body = [&head[..], &address.to_le_bytes(), &value.to_le_bytes()].concat();
        let escaped = body.iter().copied().chain(crc32fast::hash(&body).to_le_bytes()).flat_map(|byte| match byte {
            DELIMITER => vec![ESCAPE, ESCAPED_DELIMITER],
            ESCAPE => vec![ESCAPE, ESCAPED_ESCAPE],
            _ => vec![byte],
        });
        let bytes = [DELIMITER].into_iter().chain(escaped).chain([DELIMITER]);
        let mut levels: VecDeque<_> =
            bytes.flat_map(|byte| (0..10).map(move |bit| (u16::from(byte) << 1 | 0x200) >> bit & 1)).collect();
        while let Some(level) = levels.pop_front() {
            self.bench().set("uart_rx", level);
            // The reply may start in the middle of the last stop bit.
            self.advance(if levels.is_empty() { 0 } else { BIT_TIME });
        }

        assert_eq!(self.receive_byte(), DELIMITER);
        let mut reply = Vec::new();
        loop {
            match self.receive_byte() {
                DELIMITER => break,
                ESCAPE => reply.push(if self.receive_byte() == ESCAPED_ESCAPE { ESCAPE } else { DELIMITER }),
                byte => reply.push(byte),
            }
        }
        self.advance(BIT_TIME);
        let (content, checksum) = reply.split_at(reply.len() - 4);
        assert_eq!(checksum, crc32fast::hash(content).to_le_bytes());
        assert_eq!((content[0], &content[1..3]), (operation | 0x80, &head[1..]));
        content[3..].chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect()
    }

    pub fn burst(&mut self, address: u16, count: u32) -> Vec<u32> {
        self.transact(READ, address, count)
    }

    pub fn read(&mut self, register: Register) -> u32 {
        self.burst(register.offset, 1)[0]
    }

    pub fn write(&mut self, register: Register, value: u32) {
        self.transact(WRITE, register.offset, value);
    }

    /// Reads until the register has this value.
    pub fn expect(&mut self, register: Register, value: u32) {
        assert!((0..40).any(|_| self.read(register) == value), "{} never became {value}", register.name);
    }

    pub fn counter(&mut self, port: u16, counter: Counter) -> u32 {
        self.write(of_port(port, node::SNAPSHOT), 0);
        self.burst(FIRST_PORT_BASE + port * PORT_WINDOW + counter.offset, 1)[0]
    }
}

pub fn of_port(port: u16, mut register: Register) -> Register {
    register.offset += FIRST_PORT_BASE + port * PORT_WINDOW;
    register
}
