//! Every pair of a port's options, through every command that takes both.

use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;

use crate::board::Served;
use crate::check::{EXAMPLE, finish};
use crate::support::{Run, bbcredit, command, repo_root};

/// An option, as each command spells it. `-` is a command that does not have it.
struct Choice {
    name: &'static str,
    generate: &'static str,
    /// For `sim`, and for `size` and `sweep` as far as they have the flag.
    flags: &'static str,
    link: &'static str,
    /// Lines of a fabric. One that starts with a comma holds keys of the link between its switches.
    fabric: &'static str,
}

const fn choice(name: &'static str, [generate, flags, link, fabric]: [&'static str; 4]) -> Choice {
    Choice { name, generate, flags, link, fabric }
}

const ENGINE: &str = "rtl = { files = ['engine.v'], top = 'credit_engine', on = 'all' }";
const ENGINE_BETWEEN: &str = "rtl = { files = ['engine.v'], top = 'credit_engine', on = ['s:t', 'x', 't:y'] }";

/// The buffers are those of a model that is built anyway.
const CHOICES: [Choice; 12] = [
    choice("16G", ["--speed 16G", "--speed 16G", "link.speed = '16G'", "fabric.speed = '16G'"]),
    choice("64 bits", ["--width 64", "--width 64", "link.width = 64", "fabric.width = 64"]),
    choice("Lanes", ["--lanes 2", "--lanes 2", "link.lanes = 2", ", lanes = 2"]),
    choice("End-to-end credit", ["--end-to-end", "-", "traffic.a.class = 2", "traffic.x.class = 2"]),
    choice("Buffers", ["--buffers 512", "--buffers 512", "ports.all.buffers = 512", "ports.all.buffers = 512"]),
    choice(
        "Your engine",
        [
            "--rtl engine.v --top credit_engine",
            "--rtl engine.v --top credit_engine --rtl-on all",
            ENGINE,
            ENGINE_BETWEEN,
        ],
    ),
    choice("BB_SC", ["-", "--bb-sc-n 3", "ports.all.bb_sc_n = 3", "ports.all.bb_sc_n = 3"]),
    choice("No login", ["-", "--login none", "link.login = 'none'", ", login = 'none'"]),
    choice("Line code", ["-", "--ppm 100", "link.ppm = 100", ", ppm = 100"]),
    choice("Extenders", ["-", "-", "link.extender_buffers = 8", ", extender_buffers = 8"]),
    choice("Pause", ["--block pause", "--flow pause", "link.flow = 'pause'", "fabric.flow = 'pause'"]),
    choice("A board's pool", ["-", "-", "", "-"]),
];

/// A recovery, as flags, on a link and in a fabric. All credit is lost, and a link reset must bring it back.
const UNDER_CREDIT: [&str; 3] = [
    "--credits 4 --credit-loss-timeout 50us --fault rrdy-lost@1-4",
    "ports.all.credits = 4\nports.all.credit_loss_timeout = '50us'\ntraffic.a.faults = ['rrdy-lost@1-4']
     expect.a.credit_loss = 1",
    "ports.all.credits = 4
     ports.all.credit_loss_timeout = '100us'
     ports.x.credit_loss_timeout = '1s'
     ports.s.credit_loss_timeout = '1s'
     events = [{ at = '0s', port = 't:y', faults = ['rrdy-lost@1-4'] }]
     expect.verdict = 'credit-loss'
     expect.ports.'t:y'.credit_loss = 1",
];
/// An XON is lost, and the pause must run out.
const UNDER_PAUSE: [&str; 3] = [
    "--drain 50% --pause-quanta 500 --fault xon-lost@1",
    "ports.b.drain = '50%'\nports.all.pause_quanta = 500\ntraffic.a.faults = ['xon-lost@1']\nexpect.a.faults_injected = 1",
    "ports.y.drain = '50%'\nports.all.pause_quanta = 500
     events = [{ at = '0s', port = 't:y', faults = ['xon-lost@1'] }]
     expect.ports.'t:y'.faults_injected = 1",
];
/// Every frame must arrive.
const LINK: &str = "version = 2\nlink.distance = '100m'\ntraffic.a.frames = 40\nexpect.b.sink_good_frames = 40";
const FABRIC: &str = "version = 2
    fabric.devices = ['x', 'y']
    fabric.switches = ['s', 't']
    fabric.duration = '800us'
    links = [{ ends = ['s', 't'] BETWEEN }, { ends = ['x', 's'] }, { ends = ['t', 'y'] }]
    traffic.x.to = 'y'
    traffic.x.frames = 40
    expect.ports.y.sink_good_frames = 40";

pub fn run_in(folder: &Path, line: &str) -> Run {
    finish(command().current_dir(folder).args(line.split_whitespace()))
}

/// Nothing if it passed, and otherwise the words of its refusal, less the file and the port that they are about. A flag
/// is spelt as its key.
#[track_caller]
fn refusal(run: Run, what: &str) -> Option<String> {
    let text = run.stderr + &run.stdout;
    let line = ["skip  ", "error: "].iter().find_map(|start| text.lines().find_map(|line| line.strip_prefix(start)));
    assert_eq!(run.status, line.map_or(0, |_| if text.contains("skip  ") { 1 } else { 2 }), "{what}: {text}");
    let words = line?.trim_start_matches("pair.toml: ");
    let words = words.strip_prefix("port ").and_then(|it| it.split_once(": ")).map_or(words, |it| it.1);
    let flag = words.strip_prefix("--").and_then(|it| it.split_once(' '));
    Some(flag.map_or(words.into(), |(flag, rest)| format!("`{}` {rest}", flag.replace('-', "_"))))
}

/// A folder to run in, and a virtual ULX3S, whose two ports share a pool.
struct Bench {
    folder: tempfile::TempDir,
    board: Served,
}

impl Bench {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::copy(repo_root().join(EXAMPLE), folder.path().join("engine.v")).unwrap();
        Self { folder, board: Served::start() }
    }

    /// If it passes, the number at `pointer` must be within `range`.
    fn figure(&self, line: &str, pointer: &str, range: RangeInclusive<f64>) -> Option<String> {
        let run = run_in(self.folder.path(), &format!("{line} --json"));
        if run.status == 0 {
            let figure = run.json().pointer(pointer).and_then(serde_json::Value::as_f64);
            assert!(figure.is_some_and(|it| range.contains(&it)), "{line}: {pointer} is {figure:?}");
        }
        refusal(run, line)
    }

    fn flags(&self, line: &str) -> Option<String> {
        refusal(run_in(self.folder.path(), line), line)
    }

    fn file(&self, text: &str, is_on_board: bool) -> Option<String> {
        fs::write(self.folder.path().join("pair.toml"), text).unwrap();
        let device = if is_on_board { format!("--device {}", self.board.device) } else { String::new() };
        refusal(run_in(self.folder.path(), &format!("run pair.toml {device}")), text)
    }

    /// What each command that has both options says to them. `helps` are those of `size` and `sweep`.
    fn answers(&self, pair: [&Choice; 2], helps: &[String; 2]) -> Vec<Option<String>> {
        let spelt = |of: fn(&Choice) -> &'static str| Some(pair.map(of)).filter(|words| !words.contains(&"-"));
        let has = |name| pair.iter().any(|it| it.name == name);
        let [flags, link, fabric] = if has("Pause") { UNDER_PAUSE } else { UNDER_CREDIT };
        let mut answers = Vec::new();
        if let Some(words) = spelt(|it| it.generate) {
            let block = if has("Pause") { "" } else { "--block node" };
            answers.push(self.flags(&format!("generate --out rtl {block} {}", words.join(" "))));
        }
        if let Some(words) = spelt(|it| it.flags).map(|words| format!("--distance 100m {}", words.join(" "))) {
            let line = format!("sim --frames 40 {flags} {words}");
            answers.push(self.figure(&line, "/ports/b/sink_good_frames", 40.0..=40.0));
            let named = || words.split(' ').filter(|word| word.starts_with("--"));
            let [size, sweep] = helps.each_ref().map(|help| named().all(|flag| help.contains(&format!("{flag} <"))));
            let speed = if has("16G") || has("Pause") { "" } else { "--speed 4G" };
            let (measured, range) =
                if has("Pause") { ("headroom_bytes", 2200.0..=9000.0) } else { ("credits", 2.0..=6.0) };
            let line = format!("size --measure {speed} {words}");
            answers.extend(size.then(|| self.figure(&line, &format!("/measured/{measured}"), range)));
            let line = format!("sweep --frame-bytes 1000,2148 {words}");
            answers.extend(sweep.then(|| self.figure(&line, "/points/1/utilization", 0.45..=1.0)));
        }
        if let Some(words) = spelt(|it| it.link) {
            // Extenders answer the frames whose R_RDYs are to be lost, so there the fault comes to nothing.
            // The link reset discards the 8 frames that extenders store, and the 4 that they have not answered.
            let start =
                if has("Extenders") { LINK.replace("good_frames = 40", "good_frames = 28") } else { LINK.into() };
            answers.push(self.file(&format!("{start}\n{link}\n{}", words.join("\n")), has("A board's pool")));
        }
        if let Some(words) = spelt(|it| it.fabric) {
            let (keys, lines): (Vec<_>, Vec<_>) = words.into_iter().partition(|it| it.starts_with(','));
            let text = format!("{}\n{fabric}\n{}", FABRIC.replace("BETWEEN", &keys.concat()), lines.join("\n"));
            answers.push(self.file(&text, false));
        }
        answers
    }
}

#[test]
fn every_pair_runs_and_recovers_or_is_refused_alike_as_the_manual_says() {
    let (bench, helps) = (Bench::new(), ["size", "sweep"].map(|it| bbcredit(&format!("{it} --help")).stdout));
    let names = CHOICES.each_ref().map(|it| it.name);
    let mut table = format!("| | {} |\n|{}\n", names[..names.len() - 1].join(" | "), "---|".repeat(names.len()));
    for (row, second) in CHOICES.iter().enumerate().skip(1) {
        table += &format!("| {} |", second.name);
        for first in &CHOICES[..row] {
            let answers = bench.answers([first, second], &helps);
            assert!(answers.iter().all(|it| *it == answers[0]), "{}, {}: {answers:#?}", first.name, second.name);
            table += if answers[0].is_some() { " no |" } else { " yes |" };
        }
        table += &format!("{}\n", " |".repeat(names.len() - 1 - row));
    }
    let manual = fs::read_to_string(repo_root().join("docs/status.md")).unwrap();
    assert!(manual.contains(&table), "docs/status.md should have:\n{table}");
}

#[test]
fn what_a_speed_or_a_board_lacks_is_refused_in_the_same_words_by_every_command() {
    let bench = Bench::new();
    let on_board = |keys| bench.file(&format!("version = 2\n{keys}"), true);
    let simulated = |keys| bench.file(&format!("version = 2\nlink = {{ {keys} }}"), false);
    let generate = |flags| bench.flags(&format!("generate --out rtl {flags}"));
    let at = |flags| ["sim", "size --distance 1km", "sweep"].map(|it| bench.flags(&format!("{it} {flags}")));
    for (words, answers) in [
        (
            "16G uses 64b/66b",
            vec![
                bench.flags("sim --speed 16G --width 32 --ber 1e-9"),
                generate("--block line-code --speed 16G --width 32"),
                simulated("speed = '16G', width = 32, ppm = 1"),
            ],
        ),
        (
            "8G uses 8b/10b",
            vec![
                bench.flags("sim --speed 8G --width 64 --ppm 1"),
                generate("--block transceiver --speed 8G --width 64"),
            ],
        ),
        ("only under pause", [&at("--speed 25G")[..], &[generate("--speed 25G"), simulated("speed = '25G'")]].concat()),
        ("cannot be 8G under", [&at("--flow pause --speed 8G")[..], &[generate("--block pause --speed 8G")]].concat()),
        ("cannot be 32 under", [&at("--flow pause --width 32")[..], &[generate("--block pause --width 32")]].concat()),
        ("`buffer_bytes` means nothing", [&at("--buffer-bytes 9000")[..], &[generate("--buffer-bytes 9000")]].concat()),
        ("cannot have lanes", vec![generate("--block lab --lanes 2"), on_board("link.lanes = 2")]),
        ("cannot have that speed", vec![generate("--block lab --speed 16G"), on_board("link.speed = '16G'")]),
        ("cannot have a width", vec![generate("--block lab --width 64"), on_board("link.width = 64")]),
    ] {
        let first = answers[0].as_deref().unwrap_or_default();
        assert!(first.contains(words) && answers.iter().all(|it| *it == answers[0]), "{words}: {answers:#?}");
    }
    generate("--block lab --clock 1MHz").filter(|it| it.contains("16MHz to 250MHz")).unwrap();
    // What 0.2.0 ran and users stored still runs.
    let stored = "version = 1\nlink = { speed = '16G', distance = '10m', ppm = 1 }\ntraffic.a.frames = 2";
    assert_eq!(bench.file(stored, false), None);
}

#[test]
fn the_speed_picks_the_tick_at_either_width() {
    for (flags, words_per_tick) in
        [("1G", 66.41), ("8G --width 64", 531.25), ("16G", 1062.5), ("16G --width 32", 1062.5)]
    {
        let report = bbcredit(&format!("sim --json --distance 10m --duration 500us --speed {flags}")).exits(0).json();
        let [words, ticks] = ["elapsed_cycles", "elapsed_ticks"].map(|it| report["ports"]["a"][it].as_f64().unwrap());
        assert!((words / words_per_tick - ticks).abs() < 1.5, "{flags}: {words} words in {ticks} ticks");
    }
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
