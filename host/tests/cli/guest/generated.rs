//! The user's design in the Verilog that `generate` writes, and on a board.

use std::process::Command;

use super::*;

/// What `generate` writes with the example engine, which lies beside that as `engine.v`.
fn generated(flags: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(repo_root().join(EXAMPLE), folder.path().join("engine.v")).unwrap();
    run_in(folder.path(), &format!("generate --out . --rtl engine.v --top credit_engine {flags}")).exits(0);
    folder
}

#[test]
fn a_core_holds_an_engine_for_each_lane_and_its_defaults_fit() {
    let folder =
        generated("--block core --prefix fc --width 64 --lanes 2 --end-to-end --max-credits 9 --max-bb-sc-n 2");
    let files = ["fc_core.v", "fc_core_rtl.sv", "engine.v"];
    let script = "hierarchy -check -top fc_core; setattr -mod -set keep_hierarchy 1 credit_engine; proc; flatten; \
                  select -assert-count 2 t:credit_engine";
    let yosys = finish(Command::new("yosys").current_dir(&folder).args(["-q", "-p", script]).args(files));
    assert_eq!(yosys.status, 0, "{}", yosys.stderr);

    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(read("fc_core.core").contains("fc_core_rtl.sv") && !read("fc_core.v").contains("bbcredit_rtl"));
    let map: Value = serde_json::from_str(&read("fc_registers.json")).unwrap();
    let registers = map["tables"][0]["registers"].as_array().unwrap();
    let default = |name: &str| &registers.iter().find(|it| it["name"] == name).unwrap()["default"];
    assert_eq!([default("rx_credits"), default("bb_sc_n")], [9, 2]);

    let refused = |flags| with_example(&format!("generate --out {} {flags}", folder.path().display())).exits(2);
    refused("--block line-code").complains("--rtl is an option of a port");
    refused("--block pause").complains("means nothing under pause");
}

#[test]
#[ignore = "builds two models"]
fn a_generated_port_runs_on_the_users_engine() {
    let folder = generated("--block port --buffers 16");
    let scenario = fs::read_to_string(repo_root().join("examples/whole-port/link.toml")).unwrap();
    let run = |define: &str| {
        let files = format!("'bbcredit_port.v', 'bbcredit_port_rtl.sv', 'engine.v']\ndefine = [{define}]");
        fs::write(folder.path().join("link.toml"), scenario.replace("\"bbcredit_port.v\"]", &files)).unwrap();
        run_in(folder.path(), "run link.toml")
    };
    run("").exits(0);
    run("'BUG_CHECKPOINT_LATE'").exits(1).prints("checkpoint-missing");
}

/// Serves a board with this design, and runs `lines` on it.
fn on_a_board<const N: usize>(design: &str, lines: [&str; N]) -> [Run; N] {
    let mut serve = command();
    serve.args(["serve", "--listen", "127.0.0.1:0"]).args(design.split_whitespace());
    let mut server =
        serve.env("BBCREDIT_CACHE", env!("CARGO_TARGET_TMPDIR")).stdout(std::process::Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    std::io::BufRead::read_line(&mut std::io::BufReader::new(server.stdout.take().unwrap()), &mut line).unwrap();
    let device = line.split_whitespace().last().unwrap_or_default();
    let runs = lines.map(|line| run_in(repo_root(), &format!("{line} --device {device}")));
    server.kill().unwrap();
    server.wait().unwrap();
    runs
}

/// Its two ports share a pool.
#[test]
fn a_virtual_board_runs_the_engine_and_offers_no_more_than_it_takes() {
    let design = format!("--rtl {EXAMPLE} --top credit_engine --rtl-on all --max-bb-sc-n 3");
    let [shown, run] = on_a_board(&design, ["set --json", "run tests/scenarios/recovery/lost-frames-and-rrdys.toml"]);
    shown.exits(0).prints("\"bb_sc_n\": 3");
    run.exits(0).prints("1 passed");
}
