//! The traffic that the profiles are made from. A longer trace counts for more.

use anyhow::{Context, Result};
use bbcredit::transport::frame;
use bbcredit_hdl::bridge::packet::{READ, WRITE};
use bbcredit_hdl::registers::node::{self, *};
use bbcredit_hdl::registers::{FIRST_PORT_BASE, PORT_WINDOW, Register, end_to_end, pause};
use bbcredit_sim::{Channel, LineCode, Link, Loop, Network, NodeKind, Route, SerialBoard};
use skipping::Trace;
use verilator_sys::Model;

/// The small node has the plain one's profile.
pub const MODELS: [&str; 10] = [
    "virtual_board",
    "virtual_versa",
    "node",
    "wide_node",
    "lane_node",
    "end_to_end_node",
    "pause_node",
    "line_code",
    "scrambling_line_code",
    "line_code_64",
];

/// Cycles in which light crosses the fibre, and in which a change of traffic has had its effect.
const DELAY: u64 = 300;
const SETTLING: u64 = 5000;
const FULL_SIZE: u32 = 537;

type Settings<'a> = &'a [(Register, u32)];

/// Each port's settings, and for how many cycles to trace each port.
type Phase<'a> = ([Settings<'a>; 2], [usize; 2]);

const STOP: (Register, u32) = (TRAFFIC_STOP, 0);
const START: (Register, u32) = (TRAFFIC_START, 0);
const FULL: Settings = &[(TRAFFIC_MIN_WORDS, FULL_SIZE), (TRAFFIC_MAX_WORDS, FULL_SIZE), START];
const MIXED: Settings = &[(TRAFFIC_MIN_WORDS, 9), (TRAFFIC_MAX_WORDS, FULL_SIZE), START];
const SMALL: Settings = &[(TRAFFIC_MIN_WORDS, 9), (TRAFFIC_MAX_WORDS, 30), START];

/// At line rate one way, then both ways, then waiting for a slow reader and for one that has stopped.
const PHASES: [Phase; 6] = [
    ([FULL, &[]], [4400, 4400]),
    ([MIXED, MIXED], [5000, 0]),
    ([SMALL, SMALL], [1400, 0]),
    ([FULL, &[STOP, (DRAIN_RATE, 25_000)]], [600, 600]),
    ([&[], &[(DRAIN_RATE, 0)]], [1200, 1200]),
    ([&[STOP], &[(DRAIN_RATE, FULL_DRAIN_RATE)]], [0, 0]),
];

pub fn traces(model: &str) -> Result<Vec<Trace>> {
    match model {
        "virtual_board" => board(None),
        "virtual_versa" => {
            let mut fibre = Loop::default();
            fibre.words = DELAY as usize;
            board(Some(fibre))
        }
        "wide_node" => link(NodeKind::Wide, None),
        "lane_node" => link(NodeKind::Lanes, None),
        "end_to_end_node" => link(NodeKind::EndToEnd, None),
        "pause_node" => link(NodeKind::Pause, None),
        "line_code" => link(NodeKind::Small, Some(false)),
        "scrambling_line_code" => link(NodeKind::Small, Some(true)),
        "line_code_64" => link(NodeKind::Wide, Some(false)),
        _ => link(NodeKind::Small, None),
    }
}

/// Steps something `cycles` times, and keeps the pins and registers of its model.
fn record<T>(
    it: &mut T,
    cycles: usize,
    mut step: impl FnMut(&mut T),
    model: impl Fn(&T) -> Option<&Model>,
) -> Result<Trace> {
    let variables = model(it).context("it has no model")?.variables();
    let mut values = vec![Vec::with_capacity(cycles); variables.len()];
    for _ in 0..cycles {
        step(it);
        model(it)
            .inspect(|model| values.iter_mut().enumerate().for_each(|(at, values)| values.push(model.peek(at, 0))));
    }
    Ok(variables.iter().map(|variable| variable.name()).zip(values).collect())
}

/// Traces of the nodes of a link or, if it `scrambles` or does not, of its line code.
fn link(kind: NodeKind, scrambles: Option<bool>) -> Result<Vec<Trace>> {
    let mut links = [Link::new(0, 1, DELAY), Link::new(2, 3, DELAY)];
    for link in &mut links {
        link.kinds = [kind; 2];
        link.line_code = scrambles.map(|scrambles| {
            let mut code = LineCode::default();
            code.scrambling = scrambles;
            code
        });
    }
    let (mut network, mut traces) = (Network::new(&links)?, Vec::new());
    network.set_leaping(false);
    let mut trace = |network: &mut Network, port: usize, cycles| {
        let step = |network: &mut Network| network.run(kind.width().words() as u64);
        record(network, cycles, step, |it| it.ports()[port].models()[usize::from(scrambles.is_some())])
            .map(|it| traces.push(it))
    };
    let set = |network: &mut Network, port, settings: Settings| {
        settings.iter().try_for_each(|(register, value)| network.write(port, register.offset, *value))
    };
    for port in 0..4 {
        let own = match kind {
            NodeKind::Pause => {
                &[(pause::BUFFER_BYTES, 30_000), (pause::PAUSE_THRESHOLD, 12_000), (pause::RESUME_THRESHOLD, 6000)][..]
            }
            NodeKind::EndToEnd => &[(end_to_end::TRAFFIC_CLASS_2, 1), (end_to_end::EE_CREDITS, 60), (RX_CREDITS, 60)],
            _ => &[(RX_CREDITS, 60)],
        };
        set(&mut network, port, &[&[(NODE_NAME_LOW, port as u32 + 1), (OLS_TIME, 4)], own].concat())?;
    }
    // A glimpse of the link coming up tells the registers that belong to that apart.
    for _ in 0..4 {
        network.run(2 * DELAY);
        trace(&mut network, 0, 66)?;
    }
    network.run(4 * SETTLING);
    for (settings, cycles) in PHASES {
        (0..2).try_for_each(|port| set(&mut network, port, settings[port]))?;
        network.run(SETTLING + if settings[1].contains(&(DRAIN_RATE, 0)) { 12 * SETTLING } else { 0 });
        (0..2).try_for_each(|port| trace(&mut network, port, cycles[port]))?;
    }
    network.run(12 * SETTLING);
    set(&mut network, 0, &[(SNAPSHOT, 0)])?;
    trace(&mut network, 0, 130)?;

    // The ports of a switch, which use their streams.
    if kind != NodeKind::Pause {
        let route = Route { destination: node::TRAFFIC_DESTINATION.default, output: Channel { port: 2, lane: 0 } };
        network.add_switch(&[1, 2], &[route])?;
        (1..3).try_for_each(|port| set(&mut network, port, &[(TX_FROM_USER, 1), (RX_TO_USER, 1)]))?;
        set(&mut network, 0, FULL)?;
        network.run(SETTLING);
        (1..3).try_for_each(|port| trace(&mut network, port, 1100))?;
    }
    Ok(traces)
}

/// Traces of a board whose host keeps reading it.
fn board(fibre: Option<Loop>) -> Result<Vec<Trace>> {
    let (mut board, mut traces) = (SerialBoard::try_start(fibre, None)?, Vec::new());
    // A write with the number of the last would be taken for a retry.
    let number = std::cell::Cell::new(0_u16);
    let ask = |board: &mut SerialBoard, operation, address: u16, value: u32| {
        board.send(&frame(
            &[
                &[operation][..],
                &number.replace(number.get() + 1).to_le_bytes(),
                &address.to_le_bytes(),
                &value.to_le_bytes(),
            ]
            .concat(),
        ));
    };
    let set = |board: &mut SerialBoard, port: u16, settings: Settings| {
        for (register, value) in settings {
            ask(board, WRITE, FIRST_PORT_BASE + port * PORT_WINDOW + register.offset, *value);
            board.run(1);
            while board.is_talking() {
                board.run(100);
            }
        }
    };
    for (settings, cycles) in PHASES {
        // A looped port is its own peer.
        let turns =
            if fibre.is_some() { [(0, settings[1]), (0, settings[0])] } else { [(1, settings[1]), (0, settings[0])] };
        turns.into_iter().for_each(|(port, settings)| set(&mut board, port, settings));
        board.run(6 * SETTLING);
        for is_read in [false, true] {
            if is_read {
                ask(&mut board, READ, FIRST_PORT_BASE + LINK_STATE.offset, 8);
            }
            board.run(500);
            traces.push(record(
                &mut board,
                cycles[0].max(3000) / 2,
                |board| board.run(1),
                |board| Some(board.model()),
            )?);
        }
    }
    Ok(traces)
}
