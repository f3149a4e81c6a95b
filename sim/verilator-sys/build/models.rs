//! The table of linked models. Single blocks are not here: tests compile those as they need them.

use std::num::NonZeroU16;

use bbcredit_hdl::board::VirtualBoard;
use bbcredit_hdl::verilog::{Design, ExportError, export};
use bbcredit_hdl::{LineCode, Node, NodeOptions};

const NODE_BUFFERS: NonZeroU16 = NonZeroU16::new(8192).unwrap();

pub fn all() -> Result<Vec<Design>, ExportError> {
    let mut node = NodeOptions::new(NODE_BUFFERS);
    node.fault_schedule_depth = 1024;
    node.return_delay_depth = 2 * NODE_BUFFERS.get();
    Ok(vec![
        export(&Node::new(node), "node")?,
        export(&LineCode::default(), "line_code")?,
        export(&VirtualBoard::default(), "virtual_board")?,
    ])
}
