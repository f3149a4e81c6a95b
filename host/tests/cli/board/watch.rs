use std::fs;
use std::path::Path;

use bbcredit::watch::Record;
use bbcredit::watch::log::LogReader;

use super::{Background, Served, eventually};
use crate::support::{self, bbcredit};

/// The whole lines of a log that may still be growing.
pub fn records(log: &Path) -> Vec<Record> {
    let text = fs::read(log).unwrap_or_default();
    LogReader::new(&text[..]).filter_map(Result::ok).collect()
}

#[test]
fn a_starved_link_shows_its_rate_and_txwait_in_the_view_the_log_and_the_plot() {
    let (board, folder) = (Served::start(), tempfile::tempdir().unwrap());
    let [log, plot, metrics] = ["soak.csv", "soak.svg", "soak.prom"].map(|name| folder.path().join(name));
    board.run("set --credits 2").exits(0);
    board.run("set --port a --traffic on").exits(0);
    let files = format!("--log {} --plot {} --prometheus {}", log.display(), plot.display(), metrics.display());
    let watched = board.json(&format!("watch --interval 10ms --count 3 {files}"));

    // Two frames of 10.2 us go in the 120 us that a credit takes: the fibre both ways, storing a frame, and reading it.
    let a = &watched["ports"]["a"];
    assert!((a["txwait"][1]["percent"].as_f64().unwrap() - 83.0).abs() < 2.0, "{a}");
    assert!((a["per_second"]["bytes_out"].as_f64().unwrap() / 35.8e6 - 1.0).abs() < 0.05, "{a}");
    assert_eq!(watched["ports"]["b"]["txwait"][3]["percent"], 0.0);
    let logged = records(&log);
    assert!(matches!(&logged[..], [_, _, _, _, Record::Sample(last), _] if a["frames_out"] == last.get("frames_out")));
    assert!(fs::read_to_string(&plot).unwrap().contains("Rx to zero"));
    assert!(fs::read_to_string(&metrics).unwrap().contains(&format!("port=\"a\"}} {}\n", a["frames_out"])));

    let piped = board.run(&format!("watch --port b --count 1 --log {}", log.display())).exits(0).prints(" b   up ");
    assert!(piped.prints("Tx-to-0 Rx-to-0").stdout.lines().all(|line| line.len() <= 80));
    let graph = |plot: &Path| bbcredit(&format!("watch --from-log {} --plot {}", log.display(), plot.display()));
    graph(&plot).exits(0).prints("samples: 7, gaps: 1");
    assert!(fs::read_to_string(&plot).unwrap().contains("not watched"));
    graph(&log).exits(2).complains("is an input");
}

#[test]
fn a_file_that_is_no_log_is_neither_overwritten_nor_graphed() {
    let (board, folder) = (Served::start(), tempfile::tempdir().unwrap());
    let path = folder.path().join("prices.csv");
    fs::write(&path, "a,b\n1,2\n").unwrap();
    board.run(&format!("watch --count 1 --log {}", path.display())).exits(2).complains("is not a log");
    bbcredit(&format!("watch --from-log {0} --plot {0}.svg", path.display())).exits(2).complains("not a log");
    assert_eq!(fs::read_to_string(path).unwrap(), "a,b\n1,2\n");
}

#[test]
#[cfg(unix)]
fn faults_can_be_injected_while_a_watch_runs_and_ctrl_c_ends_it_cleanly() {
    let (board, folder) = (Served::start(), tempfile::tempdir().unwrap());
    let log = folder.path().join("soak.jsonl");
    let arguments = ["watch", "--json", "--interval", "300ms", "--device", &board.device, "--log"];
    let watch = Background::spawn(support::command().args(arguments).arg(&log));
    eventually(|| records(&log).pop());
    board.run("set --traffic on").exits(0);
    board.run("inject rrdy-lost@next=3").exits(0);
    let restored = |record: &Record| matches!(record, Record::Sample(s) if s.get("bb_scr_credits_restored") == 3);
    eventually(|| records(&log).into_iter().find(restored));

    let (status, printed) = watch.interrupt();
    let summary: serde_json::Value = serde_json::from_str(&printed).unwrap();
    assert_eq!((status, &summary["ports"]["a"]["bb_scr_credits_restored"]), (Some(0), &3.into()));
}
