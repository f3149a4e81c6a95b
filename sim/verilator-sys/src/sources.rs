//! The build script includes this file too.

use bbcredit_hdl::verilog::Design;
use verilator::{Pin, Sources};

/// The leap reads each timer's limit, which Verilator would otherwise merge with whatever drives it.
const KEPT_NETS: &str = "`verilator_config\npublic_flat_rd -module \"*_timer*\" -var \"limit\"\n";

/// What Verilator needs of a design.
pub fn sources(design: &Design) -> (Sources, Vec<Pin>) {
    let mut sources = Sources::single(&design.name, &design.source);
    sources.files.insert(0, ("kept.vlt".into(), KEPT_NETS.into()));
    (sources, design.pins.iter().map(|pin| Pin::new(&pin.name, pin.width, pin.is_input)).collect())
}
