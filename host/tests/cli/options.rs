//! A port's options, through every command that takes them.

use std::fs;
use std::path::Path;

use crate::check::finish;
use crate::support::{Run, bbcredit, command};

fn run_in(folder: &Path, line: &str) -> Run {
    finish(
        command().current_dir(folder).env("BBCREDIT_CACHE", env!("CARGO_TARGET_TMPDIR")).args(line.split_whitespace()),
    )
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
