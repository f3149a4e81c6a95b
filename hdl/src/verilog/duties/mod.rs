//! What a block asks of its caller, as checks for the caller's own simulation.

use super::instance::Instance;

/// Defining this turns the checks on.
const MACRO: &str = "BBCREDIT_ASSERTIONS";

/// Checks that `signals` stay as they are from when `valid` rises until `ready`.
fn held(channel: &str, [clock, reset]: [&str; 2], valid: &str, ready: &str, signals: &str, width: usize) -> String {
    format!(
        "reg duty_{channel}_waits = 1'b0;
reg [{}:0] duty_{channel}_was;
always @(posedge {clock}) begin
  duty_{channel}_waits <= {valid} && !{ready} && !{reset};
  duty_{channel}_was <= {{{signals}}};
  if (duty_{channel}_waits && !{reset} && (!{valid} || duty_{channel}_was !== {{{signals}}}))
    $error(\"%m: {channel} was changed or withdrawn before {ready}\");
end
",
        width - 1
    )
}

fn lasts([clock, reset]: [&str; 2], cycles: u32) -> String {
    format!(
        "reg [3:0] duty_{reset}_cycles = 4'd0;
always @(posedge {clock}) begin
  duty_{reset}_cycles <= !{reset} ? 4'd0 : duty_{reset}_cycles + {{3'd0, duty_{reset}_cycles != 4'd15}};
  if (!{reset} && duty_{reset}_cycles != 4'd0 && duty_{reset}_cycles < 4'd{cycles})
    $error(\"%m: {reset} must be held for {cycles} cycles\");
end
"
    )
}

/// The checks for the block of this type, if it has any.
pub(super) fn checks(block: &str, instance: &Instance) -> String {
    let beat = 1 + instance.pins().find(|pin| pin.name == "s_axis$tdata").map_or(0, |pin| pin.pin().width);
    let (line, axis, axil) = (["clock", "reset"], ["axis_clock", "axis_reset"], ["axil_clock", "axil_reset"]);
    let stream = |domain| held("s_axis", domain, "s_axis_tvalid", "s_axis_tready", "s_axis_tdata, s_axis_tlast", beat);
    let request = |channel: &str, signals, width| {
        held(channel, axil, &format!("{channel}valid"), &format!("{channel}ready"), signals, width)
    };
    let unbroken = include_str!("unbroken_frames.vh").to_owned();
    let checks = match block {
        "CreditEngine" => vec![include_str!("engine.vh").to_owned()],
        "Port" => vec![lasts(line, 9), stream(line), unbroken, include_str!("settings.vh").to_owned()],
        "Node" => vec![lasts(line, 10), stream(line), unbroken, include_str!("bus.vh").to_owned()],
        "PausePort" => vec![
            lasts(line, 10),
            held("s_axis", line, "s_axis_tvalid", "s_axis_tready", "s_axis_tdata, s_axis_tlast", 65),
            include_str!("pause.vh").to_owned(),
        ],
        "LineCode" | "LineCode64" | "TransceiverAdapter" | "TransceiverAdapter64" => vec![lasts(line, 4)],
        "Core" => vec![
            [line, axis, axil].map(|domain| lasts(domain, 10)).concat(),
            stream(axis),
            request("s_axil_aw", "s_axil_awaddr", 11),
            request("s_axil_w", "s_axil_wdata, s_axil_wstrb", 36),
            request("s_axil_ar", "s_axil_araddr", 11),
        ],
        _ => return String::new(),
    };
    let body: String = checks.concat().lines().map(|line| format!("  {line}\n")).collect();
    format!("\n`ifdef {MACRO}\n  // The caller's duties.\n{body}`endif\n")
}
