//! `diagnose` on the gateware's own counters, where the cause is known.

use std::fs;

use serde_json::{Value, json};

use crate::board::{Served, eventually};
use crate::support::{bbcredit, run};

/// What a switch would show too. The credits that were advertised are not among them.
const COUNTERS: [&str; 16] = [
    "frames_in",
    "frames_out",
    "bytes_in",
    "bytes_out",
    "tx_credit_remaining",
    "rx_credit_remaining",
    "tx_transitions_to_zero",
    "rx_transitions_to_zero",
    "txwait_ticks",
    "bb_scs_actions",
    "bb_scr_actions",
    "crc_errors",
    "invalid_words",
    "credit_loss",
    "timeout_discards",
    "seconds_since_clear",
];

fn diagnosed(text: &str, flags: &str) -> Value {
    let args: Vec<_> = ["diagnose", "--json", "-"].into_iter().chain(flags.split_whitespace()).collect();
    run(&args, text.as_bytes()).exits(0).json()["ports"].take()
}

#[test]
fn each_cause_is_named_from_the_counters_speed_and_distance_alone() {
    for (link, frame, enough) in [
        ("--speed 1G --distance 50km", 2148, 28),
        ("--speed 4G --distance 10km", 2148, 24),
        ("--speed 8G --distance 1km", 512, 20),
        ("--speed 32G --distance 300m", 1024, 14),
    ] {
        for (credits, cause, verdict) in [
            (enough / 2, "", "too-few-credits"),
            (enough, "--drain 50%", "slow-drain"),
            (enough, "--fault rrdy-lost@5,6,21", "lost-credits"),
            (enough, "--fault rrdy-lost@1-6 --bb-sc-n 0", "lost-credits"),
            (enough, "", "healthy"),
        ] {
            let line =
                format!("sim --json --threads 1 --frames 200 {link} --frame-bytes {frame} --credits {credits} {cause}");
            let ports = bbcredit(&line).exits(0).json()["ports"].take();
            let counters = |port| COUNTERS.map(|key| (key, ports[port][key].clone())).into_iter().collect::<Value>();
            let bare = json!({"schema": 1, "ports": {"a": counters("a"), "b": counters("b")}});
            let found = diagnosed(&bare.to_string(), link);
            assert_eq!([&found["a"]["verdict"], &found["b"]["verdict"]], [verdict, "healthy"], "{line}\n{found:#}");
        }
    }
}

#[test]
fn a_few_recovered_credits_do_not_hide_that_there_are_too_few() {
    let sim = "sim --distance 50km --credits 64 --frames 256 --fault rrdy-lost@5,6,21 --fault sof-lost@40";
    let text = bbcredit(sim).exits(0).prints("its 64 credits limited it").prints("100 would fill the link").stdout;
    let a = &diagnosed(&text, "")["a"];
    assert_eq!((&a["verdict"], &a["peer_credits_needed"]), (&json!("too-few-credits"), &json!(100)), "{a:#}");

    let slow = bbcredit("sim --speed 2G --distance 10km --credits 20 --frame-bytes 1024 --drain 80%");
    assert_ne!(diagnosed(&slow.exits(0).prints("slow drain limited it").stdout, "")["a"]["verdict"], "too-few-credits");
}

#[test]
fn the_text_of_release_0_2_is_still_read() {
    let ports = diagnosed(include_str!("../../../tests/fixtures/sim-of-0.2.0.txt"), "");
    let [a, b] = ["a", "b"].map(|port| &ports[port]);
    assert_eq!([&a["bb_scr_credits_restored"], &a["frames_out"], &b["frames_in"]], [3, 256, 255]);
    assert_eq!([&a["verdict"], &a["distance"]], ["too-few-credits", "50km"]);
}

#[test]
fn a_report_fits_in_30_lines_and_loses_no_counter() {
    let noisy = "sim --distance 1km --ber 2e-4 --ppm 200 --duplex --duration 2ms --frame-bytes 36-600 --drain 70%";
    for sim in ["sim --frames 9", "sim --flow pause --frames 9 --fault crc@2", noisy] {
        let [short, all] = ["", "--all"].map(|flag| bbcredit(&format!("{sim} {flag}")).exits(0).stdout);
        assert!(short.lines().count() <= 30 && short.lines().nth(1).unwrap().starts_with("a to b ran at"), "{short}");
        assert_eq!(short.contains("More: "), sim == noisy, "{short}");
        let [short, all] = [short, all].map(|text| diagnosed(&text, ""));
        for (port, key, value) in ["a", "b"]
            .iter()
            .flat_map(|port| all[port].as_object().unwrap().iter().map(move |(key, value)| (port, key, value)))
        {
            assert!(
                short[port][key] == *value || (*value == 0 && short[port].get(key).is_none()),
                "{sim}: {port} {key}"
            );
        }
    }
    for board in [Served::start(), Served::versa(""), Served::pair("")] {
        let text = board.run("show").exits(0).prints("Diagnosis of a: ").stdout;
        assert!(text.lines().count() <= 30, "{text}");
    }
}

#[test]
fn a_restart_under_traffic_is_not_blamed_on_the_fibre() {
    let board = Served::start();
    for line in ["set --traffic on", "set --restart --port a --traffic on"] {
        board.run(line).exits(0);
    }
    eventually(|| (board.json("show")["ports"]["b"]["frames_in"].as_u64() > Some(200)).then_some(()));
    let ports = diagnosed(&board.run("show").stdout, "");
    assert_eq!([&ports["a"]["verdict"], &ports["b"]["verdict"]], ["healthy"; 2], "{ports:#}");
}

/// Every figure read from the text is the JSON's, and the verdicts agree.
#[track_caller]
fn assert_text_agrees(text: &Value, json: &Value, except: &[&str]) {
    for port in ["a", "b"] {
        let figures = text[port].as_object().unwrap();
        assert!(
            COUNTERS.iter().chain(&["speed", "distance", "bb_sc_n"]).all(|key| figures.contains_key(*key)),
            "{text}"
        );
        for (key, value) in figures.iter().filter(|(key, _)| !except.iter().any(|part| key.contains(part))) {
            assert_eq!(value, &json[port][key], "{port} {key}");
        }
    }
}

#[test]
fn a_simulation_reads_the_same_as_text_and_as_json_and_two_stay_apart() {
    let sim = "sim --distance 2km --credits 4 --frames 64 --duplex --fault rrdy-extra@64 --fault sof-lost@3";
    let [text, json] = ["", "--json"].map(|form| bbcredit(&format!("{sim} {form}")).exits(0).stdout);
    assert_text_agrees(&diagnosed(&text, ""), &diagnosed(&json, ""), &[]);
    let pasted = format!("$ bbcredit {sim} --json\n{json}$ ").replace('\n', "\r\n");
    assert_eq!(diagnosed(&pasted, ""), diagnosed(&json, ""));
    let both = diagnosed(&(text + &json), "");
    assert!(both["run1:a"]["frames_out"] == 64 && both["run2:a"].get("interval").is_none(), "{both}");
}

#[test]
fn a_boards_output_and_its_logs_are_diagnosed_with_no_flags() {
    let (board, folder) = (Served::start(), tempfile::tempdir().unwrap());
    board.run("set --credits 2").exits(0);
    board.run("set --port a --traffic on").exits(0);
    for name in ["log.csv", "log.jsonl"] {
        let log = folder.path().join(name);
        board.run(&format!("watch --interval 10ms --count 2 --log {}", log.display())).exits(0);
        let a = diagnosed(&fs::read_to_string(log).unwrap(), "")["a"].take();
        assert_eq!(a["verdict"], "too-few-credits", "{a}");
        assert!((a["interval"]["txwait_share"].as_f64().unwrap() - 0.83).abs() < 0.02, "{a}");
    }
    let twice = diagnosed(&(board.run("show").stdout + &board.run("show --json").stdout), "");
    assert!(twice["a"]["verdict"] == "too-few-credits" && twice["a"]["interval"].is_object(), "{twice}");

    board.run("set --port a --traffic off").exits(0);
    let is_drained = |a: &Value| a["traffic_busy"] == false && a["tx_credit_remaining"] == 2;
    eventually(|| is_drained(&board.json("show --port a")["ports"]["a"]).then_some(()));
    let [text, json] = ["show", "show --json"].map(|line| diagnosed(&board.run(line).stdout, ""));
    assert_text_agrees(&text, &json, &["second", "share", "evidence"]);
}

#[test]
fn a_written_scenario_gets_the_same_verdict_and_the_advice_cures_it() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("port.toml");
    let rerun =
        || diagnosed(&bbcredit(&format!("run --verbose --jobs 1 {}", file.display())).exits(0).stdout, "")["a"].take();
    let mut advice = Value::Null;
    for cause in ["--drain 40%", "--fault rrdy-lost@9", "--fault rrdy-lost@1-20 --bb-sc-n 0", "", "--credits 8"] {
        let real =
            bbcredit(&format!("sim --threads 1 --distance 3km --frame-bytes 600 --frames 900 {cause}")).exits(0).stdout;
        let (real, again) = (diagnosed(&real, &format!("--scenario {}", file.display()))["a"].take(), rerun());
        assert_eq!(real["verdict"], again["verdict"], "{cause}");
        let wait = |port: &Value| port["txwait_ticks"].as_f64().unwrap() / port["frames_out"].as_f64().unwrap();
        assert!(cause.contains("lost") || (wait(&real) - wait(&again)).abs() <= 0.1 * wait(&real), "{real}\n{again}");
        advice = real["peer_credits_needed"].clone();
    }
    let cured = fs::read_to_string(&file).unwrap().replace("credits = 8", &format!("credits = {advice}"));
    fs::write(&file, cured).unwrap();
    assert_eq!(rerun()["verdict"], "healthy");
}

#[test]
fn a_switch_port_is_reproduced_only_with_its_link_known_and_never_over_an_input() {
    let (folder, sample) = (tempfile::tempdir().unwrap(), "tests/fixtures/switch-output/mds_counters_9x.txt");
    let (file, link) = (folder.path().join("port.toml"), "--speed 16G --distance 80km");
    let write = |flags: &str| bbcredit(&format!("diagnose {sample} --scenario {} {flags}", file.display()));
    write("").exits(2).complains("give --speed and --distance");
    write(&format!("{link} --port fc9/9")).exits(2).complains("no port");
    write(link).exits(0).prints("reproduces port fc3/12");
    let text = fs::read_to_string(&file).unwrap();
    assert!(
        ["frame_bytes = 1200", "credits = 500", "80km", "is a guess"].iter().all(|part| text.contains(part)),
        "{text}"
    );
    write(&format!("{link} {}", file.display())).exits(2).complains("is an input");
}

#[test]
fn the_json_of_a_run_is_diagnosed_scenario_by_scenario() {
    let files = "tests/scenarios/credit/too-few-credits.toml tests/scenarios/recovery/lost-rrdys.toml";
    let ports = diagnosed(&bbcredit(&format!("run --json {files}")).exits(0).stdout, "");
    assert_eq!(ports["too-few-credits:a"]["verdict"], "too-few-credits");
    assert_eq!(ports["lost-rrdys:a"]["verdict"], "lost-credits");
}
