//! Nothing in a soak goes unseen, and nothing ends it.

use std::fs;

use bbcredit::watch::{RESTARTED, Record};

use super::watch::records;
use super::{Background, Served, eventually};
use crate::support::{self, bbcredit, run};

#[test]
#[cfg(unix)]
fn a_soak_outlives_its_files_and_shows_darkness_and_a_restart() {
    let (board, folder) = (Served::start(), tempfile::tempdir().unwrap());
    let [log, plot, metrics] = ["soak.csv", "soak.svg", "metrics/soak.prom"].map(|name| folder.path().join(name));
    fs::create_dir(metrics.parent().unwrap()).unwrap();
    let files = format!("--log {} --plot {} --prometheus {}", log.display(), plot.display(), metrics.display());
    let arguments = format!("watch --interval 100ms --device {} {files}", board.device);
    let watch = Background::spawn(support::command().args(arguments.split(' ')));
    let logs = |test: &dyn Fn(&Record) -> bool| eventually(|| records(&log).into_iter().find(test));
    eventually(|| metrics.exists().then_some(()));
    eventually(|| fs::remove_dir_all(metrics.parent().unwrap()).ok());
    fs::write(&log, "").unwrap();
    logs(&|_| true);

    board.run("set --light off").exits(0);
    logs(&|it| matches!(it, Record::Sample(sample) if sample.is_down()));
    bbcredit(&format!("diagnose {}", log.display())).prints("a: damaged-link").prints("down at the end");
    fs::create_dir(metrics.parent().unwrap()).unwrap();
    eventually(|| fs::read_to_string(&metrics).ok().filter(|text| text.contains("sink_content_errors_total")));
    board.run("set --restart").exits(0);
    logs(&|it| matches!(it, Record::Gap { cause, .. } if cause == RESTARTED));
    let (status, printed) = watch.interrupt();
    assert!(status == Some(0) && printed.contains("restarted") && printed.contains("fails"), "{printed}");
    assert!(fs::read_to_string(&metrics).unwrap().contains(&format!("bbcredit_up{{device=\"{}\"}} 0", board.device)));

    board.run(&format!("watch --count 1 {files}")).exits(0);
    assert!(fs::read_to_string(&plot).unwrap().contains("link failures"));
}

#[test]
fn a_log_with_fewer_columns_is_carried_on() {
    let (board, folder) = (Served::start(), tempfile::tempdir().unwrap());
    let log = folder.path().join("old.csv");
    let header = "bbcredit_log,time,event,device,port,speed,distance,elapsed_ticks,note";
    fs::write(&log, format!("{header}\n1,2020-01-01T00:00:00.000Z,sample,usb:1,a,2G,,7,\n")).unwrap();
    board.run(&format!("watch --port a --count 1 --log {}", log.display())).exits(0);
    assert!(
        matches!(&records(&log)[..], [Record::Sample(_), Record::Gap { .. }, Record::Sample(new)] if new.return_delay.is_some())
    );
}

#[test]
fn a_return_delay_counts_as_distance_and_is_refused_if_it_cannot_be_held() {
    let board = Served::start();
    board.run("set --port a --return-delay 400us --traffic on").exits(0);
    board.run("clear").exits(0);
    eventually(|| (board.json("show")["ports"]["a"]["frames_out"].as_u64() > Some(400)).then_some(()));
    for form in ["show", "show --json"] {
        run(&["diagnose", "-"], board.run(form).stdout.as_bytes()).prints("a: too-few-credits").prints("over 50km");
    }
    board.run("set --mode none --tx-credits 1000 --return-delay 5ms").exits(2).complains("474 transmit credits");
}

#[test]
fn a_change_that_is_refused_at_any_point_leaves_every_setting() {
    let board = Served::start();
    board.run("set --port a --credits 8 --bb-sc-n 3").exits(0);
    board.run("set --port b --credits 104 --drain 0%").exits(0);
    board.run("set --port a --frames 104").exits(0);
    eventually(|| (board.json("show")["ports"]["b"]["buffers_used"] == 104).then_some(()));
    let settings = || ["a", "b"].map(|port| board.json("set")["ports"][port]["settings"].take());
    let before = settings();
    board.run("set --restart --credits 5000").exits(2);
    // Port b's frames keep it from releasing its banks.
    board.run("set --credits 56 --bb-sc-n 9").exits(2);
    assert_eq!(settings(), before);
}

#[test]
fn what_is_armed_is_shown_and_a_damaged_rrdy_triggers_the_trace_which_can_be_read_twice() {
    let board = Served::start();
    board.run("inject sof-lost@rate=1e-3").exits(0);
    assert_eq!(board.json("inject")["ports"]["a"]["armed"][0], "sof-lost@rate=1e-3");
    board.run("inject sof-lost@rate=0").exits(0).prints("Nothing is armed");

    board.run("trace --trigger invalid --arm").exits(0);
    board.run("set --port a --frames 2").exits(0);
    let first = eventually(|| Some(board.json("trace")).filter(|it| it["entries"].as_array().unwrap().len() == 6));
    assert!(board.json("trace") == first && first["triggered"] == false);
    board.run("inject rrdy-lost@next=1").exits(0);
    board.run("set --port a --frames 1").exits(0);
    eventually(|| {
        board.run("trace").stdout.lines().any(|line| line.contains("4A 4B") && line.contains("trigger")).then_some(())
    });
}

#[test]
fn commands_given_at_once_queue() {
    let board = Served::start();
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| board.run("clear --port a").exits(0)))));
}
