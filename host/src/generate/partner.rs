//! The partner: our node, with a fibre and tasks round it in plain Verilog.

use bbcredit_hdl::Node;
use bbcredit_hdl::protocol::SOFS;
use bbcredit_hdl::registers::counters::{self as c, Counter};
use bbcredit_hdl::registers::{Code, FaultKind, LoginMode, Register, node};
use bbcredit_hdl::verilog::{Design, ExportError, export};

use super::Build;
use super::template::{fill, lines};
use crate::units::{Distance, TimeSpan};

const TEMPLATE: &str = include_str!("templates/partner.v");

/// Twice the time for which a port with true timers sends OLS.
const PATIENCE: TimeSpan = TimeSpan::from_millis(10);

/// These are printed even at zero.
const USUAL: [Counter; 7] = [
    c::FRAMES_IN,
    c::FRAMES_OUT,
    c::TX_TRANSITIONS_TO_ZERO,
    c::RX_TRANSITIONS_TO_ZERO,
    c::TXWAIT_TICKS,
    c::BB_SCS_CREDITS_RESENT,
    c::BB_SCR_CREDITS_RESTORED,
];
const LEVELS: [Register; 2] = [node::TX_CREDIT_REMAINING, node::RX_CREDIT_REMAINING];

pub(super) fn design(build: &Build) -> Result<Design, ExportError> {
    let Build { spec, prefix, speed, .. } = *build;
    let name = format!("{prefix}_partner");
    let mut design = export(&Node::new(spec), &format!("{name}_node"))?;

    let words = spec.width.words();
    let kilometre = Distance::from_metres(1000).one_way().seconds();
    let cycles_per_metre = kilometre * speed.word_rate_hz() as f64 / words as f64 / 1000.0;
    // The generator and the sink have the first lane. The others send nothing, and read whatever comes.
    let streams = design.pins.iter().filter(|pin| pin.is_input && pin.name.contains("_axis_"));
    let idle =
        streams.map(|pin| format!("    .{}({}'d{})", pin.name, pin.width, u8::from(pin.name.ends_with("tready"))));
    let print = |name, offset, is_wide: bool, is_usual: bool| {
        format!("      print_counter(\"{name}\", 'h{offset:x}, {}, {});", u8::from(is_wide), u8::from(is_usual))
    };
    let counters = c::ALL.iter().map(|it| print(it.name, it.offset, true, USUAL.contains(it)));
    let marks = [
        ("SPEED", speed.gfc().to_string()),
        ("BUFFERS", spec.buffers.to_string()),
        ("BB_SC_N", if spec.lanes.is_some() { 0 } else { node::BB_SC_N.default }.to_string()),
        ("DATA_TOP", (32 * words - 1).to_string()),
        ("WORD_TOP", (words - 1).to_string()),
        ("CYCLES_PER_METRE", format!("{cycles_per_metre:.7}")),
        ("PATIENCE", (speed.cycles(PATIENCE) / words as u64).to_string()),
        ("CONSTANTS", constants()),
        ("COUNTERS", lines(counters.chain(LEVELS.map(|it| print(it.name, it.offset, false, true))))),
        ("SOFS", SOFS.map(|sof| format!("32'h{sof:x}")).join(", ")),
        ("IDLE_STREAMS", idle.collect::<Vec<_>>().join(",\n")),
    ];
    // Inside the file's own waivers and settings, which its last lines undo.
    let end = design.source.rfind("endmodule\n").map_or(0, |at| at + "endmodule\n".len());
    design.source.insert_str(end, &format!("\n{}", fill(TEMPLATE, prefix, &marks)));
    design.name = name;
    Ok(design)
}

/// The registers and codes that the template names.
fn constants() -> String {
    // A parameter has that one's name.
    let register = |it: &Register| if *it == node::BB_SC_N { "bb_sc_n_register" } else { it.name }.to_uppercase();
    let registers = node::ALL.iter().map(|it| (register(it), u32::from(it.offset)));
    let faults =
        FaultKind::ALL.iter().map(|it| (format!("FAULT_{}", it.1.replace('-', "_").to_uppercase()), it.0.code()));
    let all = registers.chain(faults).chain([("FULL_DRAIN_RATE".into(), node::FULL_DRAIN_RATE)]);
    let is_named = |name: &str| TEMPLATE.split(|it: char| !it.is_alphanumeric() && it != '_').any(|word| word == name);
    let modes: String = LoginMode::ALL.iter().map(|it| format!("LOGIN == \"{}\" ? {} : ", it.1, it.0.code())).collect();
    let named = all
        .filter(|(name, _)| is_named(name))
        .map(|(name, value)| format!("  localparam integer {name} = 'h{value:x};"));
    lines(named.chain([format!("  localparam integer LOGIN_CODE = {modes}-1;")]))
}
