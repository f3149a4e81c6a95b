//! The table of the simulator's models. Single blocks are not here: tests compile those as they need them.
//!
//! The build script includes this file too.

use std::num::NonZeroU16;

use bbcredit_hdl::board::{VirtualBoard, VirtualVersa};
use bbcredit_hdl::prelude::Block;
use bbcredit_hdl::{LaneCount, LineCode, LineCode64, Node, NodeOptions, PauseNode, Width};

const NODE_BUFFERS: NonZeroU16 = NonZeroU16::new(8192).unwrap();
/// Of the other nodes. Each is a model of its own, so that a port pays only for what it uses.
const OPTION_BUFFERS: NonZeroU16 = NonZeroU16::new(512).unwrap();

/// Every model.
pub const NAMES: &[&str] = &[
    "node",
    "small_node",
    "wide_node",
    "lane_node",
    "end_to_end_node",
    "pause_node",
    "line_code",
    "scrambling_line_code",
    "line_code_64",
    "virtual_board",
    "virtual_versa",
];

/// The block of the model `name`.
pub fn block(name: &str) -> Option<Box<dyn Block>> {
    let mut node = NodeOptions::new(NODE_BUFFERS);
    node.fault_schedule_depth = 1024;
    node.return_delay_depth = 2 * NODE_BUFFERS.get();
    let mut small = node;
    small.buffers = OPTION_BUFFERS;
    let mut wide = node;
    wide.width = Width::Bits64;
    let mut with_lanes = NodeOptions::new(OPTION_BUFFERS);
    with_lanes.lanes = Some(LaneCount::Four);
    let mut with_end_to_end = NodeOptions::new(OPTION_BUFFERS);
    with_end_to_end.end_to_end = true;
    Some(match name {
        "node" => Box::new(Node::new(node)),
        "small_node" => Box::new(Node::new(small)),
        "wide_node" => Box::new(Node::new(wide)),
        "lane_node" => Box::new(Node::new(with_lanes)),
        "end_to_end_node" => Box::new(Node::new(with_end_to_end)),
        "pause_node" => Box::new(PauseNode::default()),
        "line_code" => Box::new(LineCode::default()),
        "scrambling_line_code" => Box::new(LineCode::scrambling()),
        "line_code_64" => Box::new(LineCode64::default()),
        "virtual_board" => Box::new(VirtualBoard::default()),
        "virtual_versa" => Box::new(VirtualVersa::default()),
        _ => return None,
    })
}
