//! Every pair of a port's options, through every command that takes both.

use std::fs;
use std::path::Path;

use crate::check::{EXAMPLE, finish};
use crate::support::{Run, bbcredit, command, repo_root};

/// An option, as each command spells it. `-` is a command that does not have it.
struct Choice {
    name: &'static str,
    generate: &'static str,
    sim: &'static str,
    link: &'static str,
    /// Lines of a fabric. One that starts with a comma holds keys of the link between its switches.
    fabric: &'static str,
}

const fn choice(name: &'static str, [generate, sim, link, fabric]: [&'static str; 4]) -> Choice {
    Choice { name, generate, sim, link, fabric }
}

const ENGINE: &str = "rtl = { files = ['engine.v'], top = 'credit_engine', on = 'all' }";
const ENGINE_BETWEEN: &str = "rtl = { files = ['engine.v'], top = 'credit_engine', on = ['s:t', 'x', 't:y'] }";

/// The buffers are those of a model that is built anyway.
const CHOICES: [Choice; 10] = [
    choice("64 bits", ["--width 64", "--width 64", "link.width = 64", "fabric.width = 64"]),
    choice("Lanes", ["--lanes 2", "--lanes 2", "link.lanes = 2", ", lanes = 2"]),
    choice("End-to-end credit", ["--end-to-end", "-", "-", "traffic.x.class = 2"]),
    choice("Buffers", ["--buffers 512", "--buffers 512", "ports.all.buffers = 512", "ports.all.buffers = 512"]),
    choice("Your engine", ["-", "--rtl engine.v --top credit_engine --rtl-on all", ENGINE, ENGINE_BETWEEN]),
    choice("BB_SC", ["-", "--bb-sc-n 3", "ports.all.bb_sc_n = 3", "ports.all.bb_sc_n = 3"]),
    choice("No login", ["-", "--login none", "link.login = 'none'", "-"]),
    choice("Line code", ["-", "--ppm 100", "link.ppm = 100", ", ppm = 100"]),
    choice("Extenders", ["-", "-", "-", ", extender_buffers = 8"]),
    choice("Pause", ["--block pause", "--flow pause", "link.flow = 'pause'", "-"]),
];

/// All credit is lost, and a link reset must bring it back. Every frame must arrive.
const UNDER_CREDIT: [&str; 2] = [
    "--credits 4 --credit-loss-timeout 50us --fault rrdy-lost@1-4",
    "ports.all.credits = 4\nports.all.credit_loss_timeout = '50us'\ntraffic.a.faults = ['rrdy-lost@1-4']
     expect.a.credit_loss = 1",
];
/// An XON is lost, and the pause must run out.
const UNDER_PAUSE: [&str; 2] = [
    "--drain 50% --pause-quanta 500 --fault xon-lost@1",
    "ports.b.drain = '50%'\nports.all.pause_quanta = 500\ntraffic.a.faults = ['xon-lost@1']\nexpect.a.faults_injected = 1",
];
const LINK: &str = "version = 2\nlink.distance = '100m'\ntraffic.a.frames = 40\nexpect.b.sink_good_frames = 40";
const FABRIC: &str = "version = 2
    fabric.devices = ['x', 'y']
    fabric.switches = ['s', 't']
    fabric.duration = '800us'
    links = [{ ends = ['s', 't'] BETWEEN }, { ends = ['x', 's'] }, { ends = ['t', 'y'] }]
    ports.all.credits = 4
    ports.all.credit_loss_timeout = '100us'
    ports.x.credit_loss_timeout = '1s'
    traffic.x.to = 'y'
    traffic.x.frames = 40
    events = [{ at = '0s', port = 't:y', faults = ['rrdy-lost@1-4'] }]
    ports.s.credit_loss_timeout = '1s'
    expect.verdict = 'credit-loss'
    expect.ports.'t:y'.credit_loss = 1";

pub fn run_in(folder: &Path, line: &str) -> Run {
    finish(command().current_dir(folder).args(line.split_whitespace()))
}

/// Nothing if it passed, and otherwise the words of its refusal, less the file and the port that they are about.
#[track_caller]
fn refusal(run: Run, what: &str) -> Option<String> {
    let text = run.stdout + &run.stderr;
    let line = text.lines().find_map(|line| line.strip_prefix("skip  ").or(line.strip_prefix("error: ")));
    assert_eq!(run.status, line.map_or(0, |_| if text.starts_with("skip") { 1 } else { 2 }), "{what}: {text}");
    Some(line?.trim_start_matches("pair.toml: ").trim_start_matches("port s:t: ").to_owned())
}

/// What each command that has both options says to them.
fn answers(folder: &Path, pair: &[&Choice]) -> Vec<Option<String>> {
    let spelt = |of: fn(&Choice) -> &'static str| {
        Some(pair.iter().map(|it| of(it)).collect::<Vec<_>>()).filter(|words| !words.contains(&"-"))
    };
    let run_file = |text: String| {
        fs::write(folder.join("pair.toml"), &text).unwrap();
        refusal(run_in(folder, "run pair.toml"), &text)
    };
    let has = |name| pair.iter().any(|it| it.name == name);
    let is_pause = has("Pause");
    let [flags, lines] = if is_pause { UNDER_PAUSE } else { UNDER_CREDIT };
    let mut answers = Vec::new();
    // There, `--buffers` is for any other block of the same command.
    if let Some(words) = spelt(|it| it.generate).filter(|_| !(is_pause && has("Buffers"))) {
        let line = format!("generate --out rtl {} {}", if is_pause { "" } else { "--block node" }, words.join(" "));
        answers.push(refusal(run_in(folder, &line), &line));
    }
    if let Some(words) = spelt(|it| it.sim) {
        let line = format!("sim --json --distance 100m --frames 40 {flags} {}", words.join(" "));
        let run = run_in(folder, &line);
        if run.status == 0 {
            assert_eq!(run.json()["ports"]["b"]["sink_good_frames"], 40, "{line}");
        }
        answers.push(refusal(run, &line));
    }
    answers.extend(spelt(|it| it.link).map(|words| run_file(format!("{LINK}\n{lines}\n{}", words.join("\n")))));
    if let Some(words) = spelt(|it| it.fabric) {
        let (keys, lines): (Vec<_>, Vec<_>) = words.into_iter().partition(|it| it.starts_with(','));
        // Extenders turn a checkpoint false, which the manual shows: the link is reset, and frames are lost.
        let outcome = match (has("Extenders"), has("BB_SC")) {
            (true, true) => "expect.ports.'s:t'.reset_cause = 'false-checkpoint'",
            (true, false) => "expect.ports.y.sink_good_frames = 40\nports.all.bb_sc_n = 0",
            _ => "expect.ports.y.sink_good_frames = 40",
        };
        answers.push(run_file(format!(
            "{}\n{outcome}\n{}",
            FABRIC.replace("BETWEEN", &keys.concat()),
            lines.join("\n")
        )));
    }
    answers
}

#[test]
fn every_pair_runs_and_recovers_or_is_refused_alike_as_the_manual_says() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(repo_root().join(EXAMPLE), folder.path().join("engine.v")).unwrap();
    let names = CHOICES.each_ref().map(|it| it.name);
    let mut table = format!("| | {} |\n|{}\n", names[..names.len() - 1].join(" | "), "---|".repeat(names.len()));
    for (row, second) in CHOICES.iter().enumerate().skip(1) {
        table += &format!("| {} |", second.name);
        for first in &CHOICES[..row] {
            let answers = answers(folder.path(), &[first, second]);
            // Flags and keys name a setting of the other flow control each in their own way.
            let is_of_flow = answers.iter().all(|it| it.as_ref().is_some_and(|it| it.contains("means nothing")));
            assert!(
                is_of_flow || answers.iter().all(|it| *it == answers[0]),
                "{}, {}: {answers:#?}",
                first.name,
                second.name
            );
            table += match (answers.first(), [first.name, second.name]) {
                (None, _) => " - |",
                (Some(Some(_)), _) => " no |",
                (Some(None), ["BB_SC", "Extenders"]) => " resets |",
                (Some(None), _) => " yes |",
            };
        }
        table += &format!("{}\n", " |".repeat(names.len() - 1 - row));
    }
    let manual = fs::read_to_string(repo_root().join("docs/integration.md")).unwrap();
    assert!(manual.contains(&table), "docs/integration.md should have:\n{table}");
}

#[test]
fn the_speed_picks_the_width_in_size_and_sweep() {
    for (width, credits) in [("", 8), ("--width 32", 5)] {
        let link = format!("--json --speed 16G --distance 10m --frame-bytes 64 {width}");
        let sized = bbcredit(&format!("size {link} --measure")).exits(0).json();
        assert_eq!([&sized["rules"]["port"]["credits"], &sized["measured"]["credits"]], [credits; 2], "{width}");
        let swept = bbcredit(&format!("sweep {link} --credits {},{credits}", credits - 1)).exits(0).json();
        let is_full = |point: usize| swept["points"][point]["utilization"].as_f64().unwrap() > 0.999;
        assert_eq!([is_full(0), is_full(1)], [false, true], "{width}");
    }
}

#[test]
fn a_version_1_file_that_names_no_width_keeps_32_bits() {
    let folder = tempfile::tempdir().unwrap();
    let link = "link = { speed = '16G', distance = '10m' WIDTH }\ntraffic.a.frames = 9";
    let fabric = "fabric = { speed = '16G', duration = '100us', devices = ['x', 'y'], switches = ['s'] WIDTH }
        links = [{ ends = ['x', 's'] }, { ends = ['s', 'y'] }]\ntraffic.x = { to = 'y', frames = 9 }";
    for text in [link, fabric] {
        let digest = |version: u32, width: &str, flags: &str| {
            fs::write(folder.path().join("a.toml"), format!("version = {version}\n{}", text.replace("WIDTH", width)))
                .unwrap();
            let report = run_in(folder.path(), &format!("run --json a.toml {flags}")).exits(0).stdout;
            report.lines().find(|line| line.contains("\"digest\"")).unwrap().to_owned()
        };
        let [narrow, wide] = [", width = 32", ", width = 64"].map(|width| digest(2, width, ""));
        assert_ne!(narrow, wide);
        assert_eq!([digest(1, "", ""), digest(2, "", ""), digest(1, "", "--width 64")], [narrow, wide.clone(), wide]);
    }
}

#[test]
fn buffers_are_the_most_credits_that_a_port_gives() {
    let report = bbcredit("sim --json --buffers 8 --distance 1km --frames 20").exits(0).json();
    assert_eq!([&report["ports"]["a"]["tx_credits"], &report["ports"]["b"]["sink_good_frames"]], [8, 20]);
    bbcredit("sim --buffers 8 --credits 9").exits(2).complains("has 8 receive buffers");
    for count in [0, 8193, 70_000] {
        bbcredit(&format!("sim --buffers {count}")).exits(2).complains("must be 1 to 8192");
    }
    for command in ["sim", "generate --out target/never"] {
        bbcredit(&format!("{command} --lanes 5")).exits(2).complains("lanes is 5, and must be 1 to 4");
    }
}
