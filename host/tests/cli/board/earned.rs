//! A pass is earned: whatever happens in any phase of `qualify` counts, and a soak outlives it.

use std::io::{BufRead, BufReader, Read};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bbcredit::driver::{Bus, PortId, Traffic};
use bbcredit::qualify::{Observer, Options, Progress, Report, Verdict, qualify};
use bbcredit::transport::Board;
use bbcredit::units::{FrameSize, TimeSpan};
use bbcredit::watch::Record;
use bbcredit_hdl::registers::lab;

use super::watch::records;
use super::{Background, Served, eventually};
use crate::support;

const PHASES: [&str; 5] = [
    "setting the ports up",
    "measuring the round trip",
    "finding the credits for 2148-byte frames",
    "losing credit",
    "counting errors",
];

/// Does something to the board as each phase begins.
struct Meddler<'a> {
    served: &'a Served,
    meddle: &'a dyn Fn(&mut Board, &str),
    stops_at_an_outage: bool,
    /// Each phase, with the errors before it.
    seen: Vec<(String, u64)>,
}

impl Observer for Meddler<'_> {
    fn progress(&mut self, now: Progress) -> bool {
        if PHASES.contains(&now.phase) && self.seen.last().is_none_or(|last| last.0 != now.phase) {
            self.seen.push((now.phase.into(), now.errors));
            (self.meddle)(&mut self.served.open(), now.phase);
        }
        !self.stops_at_an_outage || now.outages == 0
    }
}

fn meddled(stops_at_an_outage: bool, meddle: &dyn Fn(&mut Board, &str)) -> (Report, Vec<u64>) {
    let served = Served::versa("--distance 100m");
    let (frame_bytes, duration) = (vec![FrameSize::MAX], TimeSpan::from_millis(1));
    let options = Options { frame_bytes, duration, max_errors: Some(0), ..Options::default() };
    let mut meddler = Meddler { served: &served, meddle, stops_at_an_outage, seen: Vec::new() };
    let report = qualify(&mut served.open(), &options, &mut meddler).unwrap();
    (report, meddler.seen.into_iter().map(|(_, errors)| errors).collect())
}

#[track_caller]
fn assert_out_in_each_phase(report: &Report, cause: &str) {
    let outages: Vec<_> = report.outages.iter().map(|it| (it.phase.as_str(), it.cause.contains(cause))).collect();
    assert_eq!(outages, PHASES.map(|phase| (phase, true)), "{report}");
    assert!(report.verdict == Verdict::Fail && report.complete, "{report}");
    assert!(report.frames[0].credits_needed == 4 && report.recovery.iter().all(|test| test.passed), "{report}");
}

#[test]
fn a_pull_counts_in_each_phase() {
    let pull =
        |board: &mut Board, _: &str| [1, 0].iter().for_each(|&cut| board.bus().set(lab::FIBRE_CUT, cut).unwrap());
    assert_out_in_each_phase(&meddled(false, &pull).0, "lost the light");
}

#[test]
fn a_restart_counts_in_each_phase() {
    assert_out_in_each_phase(&meddled(false, &|board, _| board.bus().restart().unwrap()).0, "restarted");
}

#[test]
fn a_burst_of_errors_counts_in_each_phase_and_the_tests_own_damage_does_not() {
    let (report, errors_before) = meddled(false, &|board, _| {
        let (mut port, mut traffic) = (board.port(PortId::A).unwrap(), Traffic::of(FrameSize::MIN));
        traffic.frames = Some(4);
        port.inject(&["crc@next=3".parse().unwrap()], 1).unwrap();
        port.prepare_traffic(&traffic).and_then(|()| port.start_traffic()).unwrap();
        board.bus().wait(TimeSpan::from_micros(20)).unwrap();
    });
    assert_eq!((errors_before, report.errors.as_ref().unwrap().count), (vec![0, 3, 6, 9, 12], 15), "{report}");
    assert!(report.verdict == Verdict::Fail && report.outages.is_empty(), "{report}");
}

#[test]
fn a_fibre_that_stays_dark_fails_and_so_does_a_clear_that_could_hide_errors() {
    let cut = |board: &mut Board, phase: &str| board.bus().set(lab::FIBRE_CUT, (phase == PHASES[2]).into()).unwrap();
    let (report, _) = meddled(true, &cut);
    assert!(report.verdict == Verdict::Fail && !report.complete && report.outages[0].to.is_none(), "{report}");
    let (report, _) = meddled(true, &|board, _| board.port(PortId::A).unwrap().clear_counters().unwrap());
    assert!(report.verdict == Verdict::Fail && report.outages[0].cause.contains("cleared"), "{report}");
}

#[test]
fn one_error_does_not_hide_many_false_credits() {
    let meddle = |board: &mut Board, phase: &str| {
        let (mut port, mut traffic) = (board.port(PortId::A).unwrap(), Traffic::of(FrameSize::MIN));
        if phase == PHASES[4] {
            traffic.frames = Some(8);
            port.inject(&["crc@next=1", "rrdy-extra@next=5"].map(|it| it.parse().unwrap()), 1).unwrap();
            port.prepare_traffic(&traffic).and_then(|()| port.start_traffic()).unwrap();
            board.bus().wait(TimeSpan::from_micros(20)).unwrap();
        }
    };
    let errors = meddled(false, &meddle).0.errors.unwrap();
    assert!(errors.kinds["crc_errors"] == 1 && errors.count >= 5, "{errors:?}");
}

#[test]
#[cfg(unix)]
fn a_soak_whose_traffic_stands_still_fails() {
    let board = Served::versa("--distance 100m");
    let line = format!("qualify --json --frame-bytes 2148 --duration 72h --max-ber 1e-6 --device {}", board.device);
    let mut soak = Background::spawn(support::command().args(line.split(' ')).stderr(Stdio::piped()));
    let mut told = BufReader::new(soak.0.stderr.take().unwrap()).lines().map_while(Result::ok);
    assert!(told.any(|line| line.contains("counting errors")));
    eventually(|| (board.json("show")["ports"]["a"]["traffic_busy"] == true).then_some(()));
    board.run("set --drain 0%").exits(0);
    assert!(told.any(|line| line.contains("1 outage")));
    let (status, printed) = soak.interrupt();
    assert!(status == Some(1) && printed.contains("port a had no credit to send with"), "{printed}");
}

#[test]
fn the_log_of_a_sound_loop_is_healthy() {
    let (board, folder) = (Served::versa("--distance 5km"), tempfile::tempdir().unwrap());
    let log = folder.path().join("soak.csv");
    board.run(&format!("qualify --frame-bytes 2148 --log {}", log.display())).exits(0);
    support::bbcredit(&format!("diagnose {}", log.display())).exits(0).prints(": healthy");
}

/// A cable to a board, and whether it is loose. It then breaks each connection after a few bytes.
fn cable(board: &Served) -> (String, Arc<AtomicBool>) {
    let (listener, is_loose) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(AtomicBool::new(false)));
    let (address, target, loose) =
        (listener.local_addr().unwrap(), board.device["tcp:".len()..].to_owned(), is_loose.clone());
    std::thread::spawn(move || {
        for host in listener.incoming().flatten() {
            let Ok(board) = TcpStream::connect(&target) else { continue };
            let bytes = if loose.load(Ordering::Relaxed) { 40 } else { u64::MAX };
            for (from, to) in [(&host, &board), (&board, &host)] {
                let (mut from, mut to) = (from.try_clone().unwrap().take(bytes), to.try_clone().unwrap());
                to.set_nodelay(true).unwrap();
                std::thread::spawn(move || (std::io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
            }
        }
    });
    (format!("tcp:{address}"), is_loose)
}

#[test]
#[cfg(unix)]
fn a_soak_shares_its_board_and_outlives_a_restart_and_a_lost_cable() {
    let (board, folder) = (Served::versa("--distance 100m"), tempfile::tempdir().unwrap());
    let [log, page, junit] = ["soak.csv", "soak.html", "soak.xml"].map(|name| folder.path().join(name));
    let (device, is_loose) = cable(&board);
    let files = format!("--log {} --report {} --junit {}", log.display(), page.display(), junit.display());
    let line = format!("qualify --json --frame-bytes 2148 --duration 72h --circuit <DC1>&2 --device {device} {files}");
    let mut soak = Background::spawn(support::command().args(line.split(' ')).stderr(Stdio::piped()));
    let mut told = BufReader::new(soak.0.stderr.take().unwrap()).lines().map_while(Result::ok);
    assert!(told.any(|line| line.contains("counting errors")));
    let is_sending = || (board.json("show")["ports"]["a"]["traffic_busy"] == true).then_some(());
    eventually(is_sending);
    board.run(&format!("watch --count 1 --log {}", log.display())).exits(2).complains("another program is writing");
    board.run("qualify").exits(3).complains("another `bbcredit qualify`");

    board.run("set --restart").exits(0);
    eventually(is_sending);
    assert!(told.any(|line| line.contains("1 outage, error rate below")));
    let logged = records(&log).len();
    is_loose.store(true, Ordering::Relaxed);
    let gap = eventually(|| records(&log).iter().skip(logged).position(|it| matches!(it, Record::Gap { .. })));
    is_loose.store(false, Ordering::Relaxed);
    eventually(|| records(&log).into_iter().skip(logged + gap).find(|it| matches!(it, Record::Sample(_))));

    let (status, printed) = soak.interrupt();
    let report: serde_json::Value = serde_json::from_str(&printed).unwrap();
    assert_eq!((status, &report["verdict"], &report["complete"]), (Some(1), &"fail".into(), &false.into()));
    let [page, junit] = [page, junit].map(|path| std::fs::read_to_string(path).unwrap());
    for text in [&page, &junit] {
        assert!(text.contains("the board restarted") && text.contains("the host lost the board"), "{text}");
    }
    assert!(page.contains("&lt;DC1&gt;&amp;2: <span class=\"FAIL\">"));
    assert!(junit.contains("<failure") && junit.contains("name=\"outage 2\""), "{junit}");
}
