//! The pins of an engine and of a whole port.

/// What a design stands in for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The credit engine.
    Engine,
    /// The whole port.
    Port,
}

/// A design that has one pin of a part must have those that the part needs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Base,
    Transmit,
    Receive,
    BbSc,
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

use Part::{Base, BbSc, Receive, Transmit};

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
];

const PORT: &[Pin] = &[
    input("clock", 1, &[Base]),
    input("reset", 1, &[Base]),
    output("line_tx_data", 32, &[Base]),
    output("line_tx_control", 1, &[Base]),
    input("line_rx_data", 32, &[Base]),
    input("line_rx_control", 1, &[Base]),
    input("line_rx_error", 1, &[]),
    input("line_rx_sync", 1, &[]),
    input("line_rx_signal", 1, &[]),
    input("s_axis_tdata", 32, &[Base]),
    input("s_axis_tvalid", 1, &[Base]),
    output("s_axis_tready", 1, &[Base]),
    input("s_axis_tlast", 1, &[Base]),
    input("s_axis_tuser", 1, &[]),
    output("m_axis_tdata", 32, &[Base]),
    output("m_axis_tvalid", 1, &[Base]),
    input("m_axis_tready", 1, &[Base]),
    output("m_axis_tlast", 1, &[Base]),
    output("m_axis_tuser", 1, &[]),
];

impl Role {
    pub(super) fn pins(self) -> &'static [Pin] {
        match self {
            Self::Engine => ENGINE,
            Self::Port => PORT,
        }
    }
}
