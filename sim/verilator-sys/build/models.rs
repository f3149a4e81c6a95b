//! The table of linked models. Single blocks are not here: tests compile those as they need them.

use bbcredit_hdl::verilog::{Design, ExportError, export};

pub fn all() -> Result<Vec<Design>, ExportError> {
    Ok(vec![export(&bbcredit_hdl::LineCode::default(), "line_code")?])
}
