//! The user's RTL in a link.

mod figures;
mod generated;

use std::fs;
use std::path::Path;

use bbcredit::check::STARTER;
use serde_json::Value;

use crate::check::{EXAMPLE, finish};
use crate::support::{Run, command, repo_root};

fn run_in(folder: &Path, line: &str) -> Run {
    finish(
        command().current_dir(folder).env("BBCREDIT_CACHE", env!("CARGO_TARGET_TMPDIR")).args(line.split_whitespace()),
    )
}

fn with_example(line: &str) -> Run {
    run_in(repo_root(), &format!("{line} --rtl {EXAMPLE} --top credit_engine"))
}

/// A folder with `my.v`: the starter, with `sound` replaced.
fn starter_with(sound: &str, changed: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    assert!(STARTER.contains(sound));
    fs::write(folder.path().join("my.v"), STARTER.replace(sound, changed)).unwrap();
    folder
}

fn rules_broken(report: &Value) -> Vec<&str> {
    let mut rules: Vec<_> =
        report["violations"].as_array().unwrap().iter().map(|it| it["rule"].as_str().unwrap()).collect();
    rules.dedup();
    rules
}

#[test]
fn a_surplus_rrdy_costs_an_engine_that_believes_every_checkpoint_no_frame() {
    with_example("run tests/scenarios/recovery/surplus-makes-no-credit.toml --rtl-on all").exits(0).prints("1 passed");
}

#[test]
fn a_correct_engine_gives_the_frames_recoveries_and_throughput_of_ours() {
    for traffic in [
        "--frames 200 --duplex --credits 8 --distance 5km --fault rrdy-lost@5,6,21 --fault sof-lost@9 --fault crc@40",
        "--frames 300 --duplex --frame-bytes 100-2148 --login flogi --distance 100m --bb-sc-n 0",
    ] {
        let line = format!("sim {traffic} --json");
        let (ours, theirs) =
            (run_in(repo_root(), &line).json(), with_example(&format!("{line} --rtl-on all")).exits(0).json());
        for (port, key) in ["a", "b"].into_iter().flat_map(|port| {
            [
                "frames_out",
                "frames_delivered",
                "bb_scr_credits_restored",
                "bb_scs_credits_resent",
                "tx_credit_remaining",
            ]
            .map(|key| (port, key))
        }) {
            assert_eq!(ours["ports"][port][key].as_u64().unwrap(), theirs["ports"][port][key], "{port} {key}");
        }
        let share = |report: &Value| report["ports"]["a"]["utilization"].as_f64().unwrap();
        assert!((share(&ours) - share(&theirs)).abs() < 0.002);
        assert_eq!(theirs["cycles_simulated"], theirs["cycles"]);
    }
}

#[test]
fn an_engine_hears_every_word_that_a_return_delay_lets_out_beside_a_frame() {
    let folder = tempfile::tempdir().unwrap();
    // The last case lets over a thousand out at once, while frames fill the line.
    let burst = "events = [{ at = '50us', port = 'a', set.return_delay = '0s' }]";
    for (credits, bb_sc_n, delay, frames, bytes, more) in [
        (8, 0, "3us", 200, "36-100", ""),
        (8, 0, "1us", 200, "36-100", "expect.a.utilization = { min = 0.85 }"),
        (16, 2, "3us", 600, "36-100", "ports.a.drain = '80%'"),
        (2000, 1, "1ms", 2500, "36", burst),
    ] {
        let flow = format!("{{ frames = {frames}, frame_bytes = '{bytes}' }}");
        let sound =
            format!("sink_good_frames = {frames}, tx_credit_remaining = {credits}, overruns = 0, link_resets = 0");
        let scenario = format!(
            "version = 1\nlink = {{ speed = '1G', distance = '0m', patience = '2ms' }}\ntraffic = {{ a = {flow}, b = {flow} }}
             ports.all = {{ credits = {credits}, bb_sc_n = {bb_sc_n} }}\nports.a.return_delay = '{delay}'\n{more}\n{}",
            sound.split(", ").chain(["bb_scr_actions = 0"]).map(|it| format!("expect.a.{it}\nexpect.b.{it}\n")).collect::<String>()
        );
        fs::write(folder.path().join(format!("{credits}-{delay}.toml")), scenario).unwrap();
    }
    with_example(&format!("run {}", folder.path().display())).exits(0).prints("4 passed");
}

#[test]
fn it_serves_in_scenarios_fabrics_sweeps_and_searches() {
    let scenarios = "tests/scenarios/credit/duplex-line-rate.toml tests/scenarios/link/reset-in-traffic.toml";
    with_example(&format!("run {scenarios} tests/scenarios/fabric/victim.toml --rtl-on all"))
        .exits(0)
        .prints("3 passed");
    let sweep = with_example("sweep --distance 2km --credits 2,3 --beside-ours --json").exits(0).json();
    let points = sweep["points"].as_array().unwrap();
    assert_eq!((points.len(), &points[0]["rtl"], &points[2]["rtl"]), (4, &Value::Null, &true.into()));
    assert_eq!(points[0]["utilization"], points[2]["utilization"]);
    with_example("size --speed 4G --distance 1km --measure")
        .exits(0)
        .prints("with credit_engine")
        .prints(": 4 credits reach");
}

#[test]
fn a_waveform_holds_the_designs_signals_beside_the_wire() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("link.vcd");
    with_example(&format!("sim --frames 3 --distance 0m --wave {}", file.display())).exits(0);
    let wave = fs::read_to_string(file).unwrap();
    let code = wave.lines().find(|line| line.ends_with(" credit $end")).unwrap().split(' ').nth(3).unwrap();
    assert!(
        wave.contains(" tx_word ") && wave.contains(&format!("b0000000000011111 {code}\n")) && !wave.contains("u_port")
    );
}

#[test]
fn a_rule_of_the_users_own_is_a_violation_until_waived_and_a_halt_is_reported() {
    let own =
        "credit > tx_credits / 4;\n always @(posedge clock) if (frame_sent && tx_credits == 13) $fatal(1, \"unlucky\");
               always @(posedge clock) while (frame_sent && tx_credits == 14) $display(\"again\");";
    let folder = starter_with("credit != 0;", own);
    let sim = |more: &str| run_in(folder.path(), &format!("sim --rtl my.v --top my_credit --duration 2ms {more}"));
    assert_eq!(rules_broken(&sim("--credits 8 --json").exits(1).json()), ["credit-count"]);
    let (six, waived) = (
        run_in(folder.path(), "sim --duration 2ms --credits 6 --json").json(),
        sim("--credits 8 --waive credit-count --json"),
    );
    assert_eq!(
        waived.exits(0).prints("BB_SC is off").json()["ports"]["a"]["frames_out"],
        six["ports"]["a"]["frames_out"]
    );

    sim("--credits 13").exits(1).complains("port a: the design stopped the simulation").complains("unlucky");
    sim("--credits 14 --timeout 1s").exits(1).complains("the design hung").complains("Port a printed: again");
    sim("--waive nonsense").exits(2).complains("no rule \"nonsense\"");
    sim("--rtl-on c").exits(2).complains("no port \"c\"");
    sim("--max-credits 31").exits(2).complains("gives 32 credits");

    let scenario = |credits| {
        format!(
            "version = 1\nports.all.credits = {credits}\ntraffic.a.frames = 9\n[rtl]\nfiles = \"../my.v\"\ntop = \"my_credit\""
        )
    };
    fs::create_dir(folder.path().join("suite")).unwrap();
    [13, 3]
        .into_iter()
        .for_each(|credits| fs::write(folder.path().join(format!("suite/{credits}.toml")), scenario(credits)).unwrap());
    run_in(folder.path(), "run suite").exits(1).prints("unlucky").prints("1 passed, 1 failed");
}

#[test]
fn the_monitor_catches_the_examples_bugs() {
    for (bug, flags, rule) in [
        ("STUCK_AT_ZERO", "--frames 40 --credits 4 --login none", "credit-count"),
        ("CHECKPOINT_LATE", "--frames 40 --rtl-on b", "checkpoint-missing"),
        ("RESTORES_ONE", "--frames 80 --credits 16 --fault rrdy-lost@2,3,4", "credit-count"),
    ] {
        let report = with_example(&format!("sim -D BUG_{bug} {flags} --json")).exits(1).json();
        assert!(rules_broken(&report).contains(&rule), "{bug}: {:?}", rules_broken(&report));
    }
}

#[test]
fn the_slowest_engine_that_passes_the_check_fits() {
    let late = "reg [62:0] allowed, due;
        always @(posedge clock) {allowed, due} <= {allowed[61:0], credit != 0, due[61:0], owed != 0};
        assign {frame_allowed, rrdy_due} = {allowed[62], due[62]};";
    let folder = starter_with("assign frame_allowed = credit != 0;\n  assign rrdy_due      = owed != 0;", late);
    let rtl = "--rtl my.v --top my_credit --max-latency 64";
    run_in(folder.path(), &format!("check {rtl} --max-credits 300 --waive long-run,long-stall")).exits(0);
    for login in ["elp", "flogi", "none"] {
        let line = format!(
            "sim {rtl} --rtl-on all --login {login} --distance 0m --duplex --frames 300 --frame-bytes 36-600 --fault crc@7 --json"
        );
        let report = run_in(folder.path(), &line).exits(0).json();
        assert_eq!(
            (&report["ports"]["b"]["frames_delivered"], &report["ports"]["a"]["tx_credit_remaining"]),
            (&299.into(), &32.into())
        );
    }
}

#[test]
fn our_own_signals_are_in_view_on_request() {
    let folder = tempfile::tempdir().unwrap();
    let line = "sim --frames 2 --distance 0m --json";
    let inside = run_in(folder.path(), &format!("{line} --wave link.vcd --wave-internal")).exits(0).json();
    assert_eq!(inside["digest"], run_in(folder.path(), line).json()["digest"]);
    assert_eq!(
        fs::read_to_string(folder.path().join("link.vcd")).unwrap().matches("$scope module u_engine ").count(),
        2
    );
    run_in(folder.path(), &format!("{line} --flow pause --wave link.vcd --wave-internal")).exits(0);
    assert!(fs::read_to_string(folder.path().join("link.vcd")).unwrap().contains("$scope module u_gauge "));
}

#[test]
fn a_whole_port_faces_ours_through_login_a_reset_and_faults() {
    let folder = tempfile::tempdir().unwrap();
    run_in(folder.path(), "generate --block port --buffers 16 --out .").exits(0);
    let scenario = fs::read_to_string(repo_root().join("examples/whole-port/link.toml")).unwrap();
    let run = |text: String| {
        fs::write(folder.path().join("link.toml"), text).unwrap();
        run_in(folder.path(), "run link.toml --json")
    };
    let report = &run(scenario.clone()).exits(0).json()["scenarios"][0];
    let theirs = &report["ports"]["a"];
    assert!(
        theirs["bytes_out"] == 64 * 2148 && theirs.get("overruns").is_none() && theirs.get("reset_cause").is_none()
    );
    run(scenario.replace("[expect.a]", "[expect.a]\noverruns = 0")).exits(2).complains("a.overruns cannot be known");

    // It gives 16 credits, whatever the file says.
    let design = &scenario[scenario.find("[rtl]").unwrap()..scenario.find("[traffic.a]").unwrap()];
    let far = "version = 2\nlink.distance = '50km'\nports.all.credits = 64\ntraffic.b.frames = 100";
    run(format!("{far}\n{design}")).exits(0).prints("its 16 credits limited it");
}

#[test]
fn a_whole_port_runs_at_64_bits_and_with_lanes() {
    let folder = tempfile::tempdir().unwrap();
    run_in(folder.path(), "generate --block port --buffers 16 --width 64 --lanes 2 --out .").exits(0);
    let example = fs::read_to_string(repo_root().join("examples/whole-port/link.toml")).unwrap();
    let design = &example[example.find("[rtl]").unwrap()..example.find("[traffic.a]").unwrap()];
    let run = |link: &str| {
        let flow = "{ frames = 64, frame_bytes = 100 }";
        let expected = "{ sink_good_frames = 64, bytes_out = 6400, tx_credit_remaining = 16 }";
        let text = format!(
            "version = 2\nlink = {{ speed = '4G', {link} }}\nports.b.credits = 16\ntraffic = {{ a = {flow}, b = {flow} }}
             expect = {{ a = {expected}, b = {expected} }}\n{design}"
        );
        fs::write(folder.path().join("link.toml"), text).unwrap();
        run_in(folder.path(), "run link.toml")
    };
    run("width = 64, lanes = 2").exits(0);
    run("width = 32, lanes = 2").exits(1).prints("your design is 64 bits wide");
    run("width = 64, lanes = 3").exits(1).prints("streams for 2 of the lanes, and the link has 3");
}

#[test]
#[ignore = "builds seven models"]
fn an_engine_counts_each_lane_of_a_class_2_fabric_at_both_widths() {
    let scenarios = "tests/scenarios/fabric/lanes.toml tests/scenarios/fabric/end-to-end.toml";
    for width in [32, 64] {
        with_example(&format!("run {scenarios} --rtl-on all --width {width}")).exits(0).prints("2 passed");
    }
    let stuck = "run tests/scenarios/fabric/lanes.toml --rtl-on core:edge -D BUG_STUCK_AT_ZERO";
    with_example(stuck).exits(1).prints("The link of core:edge did not come up");
    let folder = starter_with("credit != 0;", "credit > tx_credits / 4;");
    fs::copy(repo_root().join("tests/scenarios/fabric/lanes.toml"), folder.path().join("lanes.toml")).unwrap();
    let reserving = "run lanes.toml --rtl-on core:edge --rtl my.v --top my_credit";
    run_in(folder.path(), reserving).exits(1).prints("core:edge broke the rule `credit-count`");
}
