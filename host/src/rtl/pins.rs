//! The pins of an engine, of a receive buffer and of a whole port.

use std::sync::LazyLock;

use bbcredit_hdl::Width;

/// What a design stands in for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// The credit engine.
    Engine,
    /// The whole port.
    Port,
    /// The receive buffer.
    Buffer,
}

/// A design that has one pin of a part must have those that the part needs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Base,
    Transmit,
    Receive,
    BbSc,
    /// The streams of a port's further lane, counted as its pins are.
    Lane(usize),
}

pub(super) struct Pin {
    pub name: &'static str,
    pub is_input: bool,
    pub width: u32,
    /// The parts that a design has if it has this pin.
    pub shows: &'static [Part],
    /// It is needed by a design that has all these parts. With none it is optional.
    pub needed_by: &'static [Part],
}

const fn input(name: &'static str, width: u32, parts: &'static [Part]) -> Pin {
    Pin { name, is_input: true, width, shows: parts, needed_by: parts }
}

const fn output(name: &'static str, width: u32, parts: &'static [Part]) -> Pin {
    Pin { is_input: false, ..input(name, width, parts) }
}

impl Pin {
    /// It holds a count or a setting, whose port may be of any width.
    pub fn is_number(&self) -> bool {
        self.width > 1 && !["data", "control", "error", "keep"].iter().any(|ending| self.name.ends_with(ending))
    }
}

use Part::{Base, BbSc, Lane, Receive, Transmit};

const ENGINE: &[Pin] = &[
    input("clock", 1, &[Base]),
    input("reset", 1, &[Base]),
    Pin { shows: &[], ..input("tx_credits", 16, &[Transmit]) },
    output("frame_allowed", 1, &[Transmit]),
    input("frame_sent", 1, &[Transmit]),
    input("rrdy_received", 1, &[Transmit]),
    input("buffer_freed", 1, &[Receive]),
    output("rrdy_due", 1, &[Receive]),
    input("rrdy_sent", 1, &[Receive]),
    input("rx_credits", 16, &[]),
    Pin { shows: &[], ..input("frame_received", 1, &[Receive, BbSc]) },
    Pin { needed_by: &[], ..input("frame_dropped", 1, &[Receive]) },
    input("bb_sc_n", 4, &[BbSc]),
    output("bb_scs_due", 1, &[Transmit, BbSc]),
    input("bb_scs_sent", 1, &[Transmit, BbSc]),
    output("bb_scr_due", 1, &[Receive, BbSc]),
    input("bb_scr_sent", 1, &[Receive, BbSc]),
    input("bb_scs_received", 1, &[Receive, BbSc]),
    input("bb_scr_received", 1, &[Transmit, BbSc]),
    output("tx_credit_remaining", 16, &[]),
    output("tx_reached_zero", 1, &[]),
    output("rx_reached_zero", 1, &[]),
    output("bb_scr_credits_restored", 15, &[]),
    output("bb_scs_credits_resent", 15, &[]),
];

/// The pins of a stream of `$words` words a cycle, whose beats are `$beat` pins. At 32 bits `tkeep` has no width.
macro_rules! stream {
    ($name:expr, $beat:ident, $ready:ident, $words:expr, $part:expr) => {
        [
            $beat(concat!($name, "_tdata"), 32 * $words, &[$part]),
            $beat(concat!($name, "_tkeep"), 8 * ($words - 1), &[$part]),
            $beat(concat!($name, "_tvalid"), 1, &[$part]),
            $ready(concat!($name, "_tready"), 1, &[$part]),
            $beat(concat!($name, "_tlast"), 1, &[$part]),
            $beat(concat!($name, "_tuser"), 1, &[]),
        ]
    };
}

fn port(words: u32) -> Vec<Pin> {
    let line = [
        input("clock", 1, &[Base]),
        input("reset", 1, &[Base]),
        output("line_tx_data", 32 * words, &[Base]),
        output("line_tx_control", words, &[Base]),
        input("line_rx_data", 32 * words, &[Base]),
        input("line_rx_control", words, &[Base]),
        input("line_rx_error", words, &[]),
        input("line_rx_sync", 1, &[]),
        input("line_rx_signal", 1, &[]),
    ];
    let streams = [
        stream!("s_axis", input, output, words, Base),
        stream!("m_axis", output, input, words, Base),
        stream!("lane_0_s_axis", input, output, words, Lane(0)),
        stream!("lane_0_m_axis", output, input, words, Lane(0)),
        stream!("lane_1_s_axis", input, output, words, Lane(1)),
        stream!("lane_1_m_axis", output, input, words, Lane(1)),
        stream!("lane_2_s_axis", input, output, words, Lane(2)),
        stream!("lane_2_m_axis", output, input, words, Lane(2)),
    ];
    line.into_iter().chain(streams.into_iter().flatten()).filter(|pin| pin.width > 0).collect()
}

fn buffer(words: u32) -> Vec<Pin> {
    let own = [
        input("clock", 1, &[Base]),
        input("reset", 1, &[Base]),
        input("warm", 1, &[]),
        input("limit", 16, &[]),
        input("cut_through", 1, &[]),
        input("frame_data", 32 * words, &[Base]),
        input("frame_first", 1, &[Base]),
        input("frame_last", 1, &[Base]),
        input("frame_good", 1, &[Base]),
        input("frame_half", words - 1, &[Base]),
        input("frame_nearly", words - 1, &[]),
        output("freed", 1, &[Base]),
        output("delivered", 1, &[Base]),
        output("dropped", 1, &[Base]),
        output("overrun", 1, &[Base]),
        output("used", 16, &[Base]),
        output("empty", 1, &[Base]),
    ];
    own.into_iter().chain(stream!("stream", output, input, words, Base)).filter(|pin| pin.width > 0).collect()
}

impl Role {
    /// An engine has the same at either width.
    pub(super) fn pins(self, width: Width) -> &'static [Pin] {
        static PORT: LazyLock<[Vec<Pin>; 2]> = LazyLock::new(|| [1, 2].map(port));
        static BUFFER: LazyLock<[Vec<Pin>; 2]> = LazyLock::new(|| [1, 2].map(buffer));
        match self {
            Self::Engine => ENGINE,
            Self::Port => &PORT[width.words() - 1],
            Self::Buffer => &BUFFER[width.words() - 1],
        }
    }
}
