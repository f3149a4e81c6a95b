//! The table of linked models. Single blocks are not here: tests compile those as they need them.

use std::num::NonZeroU16;

use bbcredit_hdl::board::{VirtualBoard, VirtualVersa};
use bbcredit_hdl::verilog::{Design, ExportError, export};
use bbcredit_hdl::{LaneCount, LineCode, Node, NodeOptions};

const NODE_BUFFERS: NonZeroU16 = NonZeroU16::new(8192).unwrap();
/// Of the other nodes. Each is a model of its own, so that a port pays only for what it uses.
const OPTION_BUFFERS: NonZeroU16 = NonZeroU16::new(512).unwrap();

pub fn all() -> Result<Vec<Design>, ExportError> {
    let mut node = NodeOptions::new(NODE_BUFFERS);
    node.fault_schedule_depth = 1024;
    node.return_delay_depth = 2 * NODE_BUFFERS.get();
    let mut small = node;
    small.buffers = OPTION_BUFFERS;
    let mut with_lanes = NodeOptions::new(OPTION_BUFFERS);
    with_lanes.lanes = Some(LaneCount::Four);
    let mut with_end_to_end = NodeOptions::new(OPTION_BUFFERS);
    with_end_to_end.end_to_end = true;
    Ok(vec![
        export(&Node::new(node), "node")?,
        export(&Node::new(small), "small_node")?,
        export(&Node::new(with_lanes), "lane_node")?,
        export(&Node::new(with_end_to_end), "end_to_end_node")?,
        export(&LineCode::default(), "line_code")?,
        export(&VirtualBoard::default(), "virtual_board")?,
        export(&VirtualVersa::default(), "virtual_versa")?,
    ])
}
