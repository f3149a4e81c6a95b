use std::io::Write;
use std::net::TcpStream;
use std::time::Duration;

use bbcredit::driver::{Bus, PortId};
use bbcredit::transport;
use bbcredit::units::TimeSpan;
use bbcredit_hdl::bridge::packet::BAUD;
use bbcredit_hdl::registers::counters;
use serde_json::Value;

use super::{Served, eventually, once_drained};

#[test]
fn three_dropped_rrdys_show_as_three_credits_restored() {
    let board = Served::start();
    board.run("inject rrdy-lost@next=3").exits(0).prints("port b").complains("port a is not sending");
    board.run("set --port a --frames 64").exits(0);
    let ports = once_drained(|| board.json("show"), 64);
    assert_eq!(ports["a"]["bb_scr_credits_restored"], 3);
    assert_eq!((&ports["a"]["bb_scr_actions"], &ports["a"]["link_resets"]), (&1.into(), &0.into()));
    assert_eq!(ports["b"]["bytes_in"].as_u64().unwrap(), 64 * 2148);
    assert_eq!(board.json("inject")["ports"]["b"]["strikes"]["rrdy-lost"], 3);

    let text = board.run("show --port a").exits(0).prints("Port a is up").stdout;
    assert!(text.lines().any(|line| line.contains("BB_SCr credits restored:") && line.ends_with(" 3")), "{text}");
    let sample = format!("bbcredit_bb_scr_credits_restored_total{{device=\"{}\",port=\"a\"}} 3\n", board.device);
    board.run("show --prometheus").exits(0).prints(&sample).prints("# TYPE bbcredit_txwait_seconds_total counter");

    board.run("clear --port a").exits(0).prints("Port a: counters cleared");
    let ports = board.json("show")["ports"].take();
    assert_eq!((&ports["a"]["bb_scr_credits_restored"], &ports["b"]["frames_in"]), (&0.into(), &64.into()));
}

#[test]
fn listed_faults_count_from_the_command_and_hit_the_named_ports_traffic() {
    let board = Served::start();
    board.run("set --port b --frames 16 --frame-bytes 100").exits(0);
    board.run("inject --port b sof-lost@2,3 --fault crc@9").exits(0);
    board.run("set --port b --frames 16 --frame-bytes 100").exits(0);
    let a = eventually(|| Some(board.json("show")["ports"]["a"].take()).filter(|a| a["bb_scs_actions"] == 1));
    assert_eq!((&a["bb_scs_credits_resent"], &a["crc_errors"]), (&2.into(), &1.into()));
}

#[test]
fn each_ports_traffic_keeps_the_shape_that_no_flag_changes() {
    let board = Served::start();
    let traffic = |line| {
        ["a", "b"].map({
            let ports = board.json(line)["ports"].take();
            move |port| ports[port]["traffic"].clone()
        })
    };
    board.run("set --port a --min-frame-bytes 64 --frame-bytes 100 --gap 3us").exits(0);
    let before = traffic("set --port b --pattern crpat");
    board.run("set --traffic off").exits(0);
    let [a, b] = traffic("set --traffic on");
    assert_eq!((&a["min_frame_bytes"], &a["frame_bytes"], &b), (&64.into(), &100.into(), &before[1]));
    let [changed, b] = traffic("set --frame-bytes 200");
    assert_eq!(
        (&changed["min_frame_bytes"], &changed["gap"], &b["pattern"]),
        (&200.into(), &a["gap"], &"counting".into())
    );
    assert_ne!(a["gap"], b["gap"]);
}

#[test]
fn set_prints_what_changed_and_what_is_in_force() {
    let board = Served::start();
    let text = board.run("set --port b --credits 8").exits(0).prints("8 (was 32)").stdout;
    assert_eq!(text.lines().count(), 2, "{text}");
    board.run("set --port a").prints("In force: Tx credits 8, Rx credits 32").prints("32, used only with --mode none");
    board.run("set --port a --destination 0xED0200 --frames 1").exits(0).prints("0xed0200 (was 0x010200)");
    assert_eq!(board.json("set --traffic on")["ports"]["a"]["traffic"]["destination"], "0xed0200");
}

/// Frames per second that `a` sends over 4 ms of link time.
fn frame_rate(board: &Served) -> f64 {
    let mut board = transport::open(&board.device.parse().unwrap()).unwrap();
    board.port(PortId::A).unwrap().clear_counters().unwrap();
    board.bus().wait(TimeSpan::from_millis(4)).unwrap();
    let a = board.port(PortId::A).unwrap().snapshot().unwrap();
    assert!(a.seconds_since_clear >= 0.004);
    a.get(counters::FRAMES_OUT) as f64 / a.seconds_since_clear
}

#[test]
fn credits_fibre_length_return_delay_and_drain_set_the_frame_rate() {
    let board = Served::start();
    let near = |measured: f64, expected: f64| assert!((measured / expected - 1.0).abs() < 0.15, "{measured} frames/s");
    let set = board.json("set --credits 4 --distance 20km --traffic on --frame-bytes 36");
    assert_eq!((&set["ports"]["a"]["tx_credits"], &set["ports"]["a"]["link_up"]), (&4.into(), &true.into()));
    near(frame_rate(&board), 4.0 / 200e-6);
    board.run("set --port a --rrdy-delay 200us").exits(0).prints("200us");
    near(frame_rate(&board), 4.0 / 400e-6);
    board.run("set --return-delay 0s --distance 100m --frame-bytes 2148 --drain 25%").exits(0);
    near(frame_rate(&board), 0.25 * 53.125e6 / 537.0);
}

#[test]
fn the_link_can_be_reset_darkened_and_restarted() {
    let board = Served::start();
    assert_eq!(board.json("set --link-reset")["ports"]["a"]["reset_cause"], "request");
    assert_eq!(board.json("show")["ports"]["b"]["link_resets"], 1);
    board.run("set --light off --bb-sc-n 2").exits(0).prints(", cut").prints("Port b is down");
    board.run("set --light on").exits(0).prints("Port a is up").prints("Port b is up");
    let restarted = board.json("set --restart")["ports"]["a"].take();
    assert_eq!((&restarted["link_up"], &restarted["bb_sc_n"]), (&true.into(), &4.into()));
    board.run("devices").exits(0).prints("virtual board, 2 ports at 2G").prints("port b: up");
}

#[test]
fn one_port_can_take_the_others_spare_buffers_as_extended_credits() {
    let board = Served::start();
    board
        .run("set --port b --credits 100")
        .exits(2)
        .complains("share 112 receive buffers, which leaves room for 80 credits");
    board.run("set --port a --credits 8").exits(0);
    board.run("set --port b --credits 104 --drain 0%").exits(0);
    board.run("set --port a --credits 9").exits(2).complains("room for 8 credits");

    // Every buffer in the pool holds a frame at once, and none is harmed.
    board.run("set --port a --drain 0%").exits(0);
    board.run("set --frames 104").exits(0);
    let used = |ports: &Value| [&ports["a"], &ports["b"]].map(|port| port["buffers_used"].as_u64());
    eventually(|| (used(&board.json("show")["ports"]) == [Some(8), Some(104)]).then_some(()));
    board.run("set --drain 100%").exits(0);
    let all_read = |ports: &Value| ports["a"]["sink_good_frames"] == 104 && ports["b"]["sink_good_frames"] == 104;
    eventually(|| all_read(&board.json("show")["ports"]).then_some(()));
}

#[test]
fn banks_are_released_before_they_are_taken_whichever_port_grows() {
    let (board, folder) = (Served::start(), tempfile::tempdir().unwrap());
    for (small, large) in [("a", "b"), ("b", "a")] {
        board.run(&format!("set --port {small} --credits 8")).exits(0);
        board.run(&format!("set --port {large} --credits 104")).exits(0);
        let ports = board.json("set --credits 56")["ports"].take();
        assert_eq!([&ports["a"]["tx_credits"], &ports["b"]["tx_credits"]], [56, 56]);

        let scenario = format!(
            "version = 1\nlink.distance = '100m'\nports.{small}.credits = 8\nports.{large}.credits = 100\n\
             traffic.a.frames = 2\nexpect.{small}.tx_credits = 100"
        );
        std::fs::write(folder.path().join(format!("{large}.toml")), scenario).unwrap();
    }
    board.run(&format!("run {}", folder.path().display())).exits(0).prints("2 passed, 0 failed, 0 skipped");
}

#[test]
fn a_refused_setting_changes_nothing() {
    let board = Served::start();
    let before = board.json("set");
    board.run("set --credits 60").exits(2).complains("room for 56 credits");
    board.run("set --credits 8 --distance 1km --gap 1s").exits(2).complains("gap cannot be");
    board
        .run("set --distance 1km --credits 5000")
        .exits(2)
        .complains("receive buffers")
        .complains("help: use --credits");
    board.run("set --credits 2 --distance 900km").exits(2).complains("or less on this board");
    board.run("set --port c --credits 2").exits(2).complains("no port c");
    board.run("set --traffic off --frames 3").exits(2);
    assert_eq!(board.json("set"), before);
}

#[test]
fn the_trace_shows_a_lost_rrdy_and_the_checkpoint_after_it() {
    let board = Served::start();
    board.run("trace --trigger link-down --timeout 10ms").exits(1).complains("did not come");
    board.run("trace --trigger received:bb_scr --arm").exits(0);
    board.run("inject rrdy-lost@5").exits(0);
    board.run("set --port a --frames 16").exits(0);
    once_drained(|| board.json("show"), 16);

    let trace = board.json("trace");
    let entries = trace["entries"].as_array().unwrap();
    let received: Vec<_> = entries.iter().filter_map(|entry| entry["received"].as_str()).collect();
    assert_eq!(received, [&["R_RDY"; 4][..], &["K28.5 95 4A 4B"], &["R_RDY"; 11], &["BB_SCr"]].concat());
    assert!(entries.iter().any(|entry| entry["cycle"] == 0 && entry["received"] == "BB_SCr"));
    let is_sof = |entry: &&Value| entry["sent"].as_str().is_some_and(|name| name.starts_with("SOF"));
    let starts: Vec<_> = entries.iter().filter(is_sof).map(|entry| entry["cycle"].as_i64().unwrap()).collect();
    assert_eq!((starts.len(), starts[1] - starts[0]), (16, 537 + 6));
    board.run("trace --before 2").exits(0).prints("<- trigger").prints("BB_SCr");
}

#[test]
fn a_snapshot_of_every_port_takes_under_20_ms_of_uart_time() {
    let served = Served::start();
    let mut board = transport::open(&served.device.parse().unwrap()).unwrap();
    board.port(PortId::A).unwrap().start_traffic().unwrap();
    // A starved test machine can cause a retry, which is not the snapshot's own cost.
    let bytes = eventually(|| {
        let before = board.bus().statistics();
        [PortId::A, PortId::B].iter().for_each(|&id| drop(board.port(id).unwrap().snapshot().unwrap()));
        let after = board.bus().statistics();
        let bytes = after.bytes_sent + after.bytes_received - before.bytes_sent - before.bytes_received;
        (after.retries == before.retries).then_some(bytes)
    });
    println!("both ports: {bytes} bytes");
    assert!(bytes > 2 * 8 * counters::ALL.len() as u64);
    assert!(Duration::from_secs(10 * bytes) / BAUD < Duration::from_millis(20), "{bytes} bytes");
}

#[test]
fn the_server_outlives_a_client_that_sends_garbage() {
    let board = Served::start();
    let mut client = TcpStream::connect(&board.device["tcp:".len()..]).unwrap();
    client.write_all(b"GET / HTTP/1.1\r\n\r\n\xC0\x02\xDB".repeat(3000).as_slice()).unwrap();
    drop(client);
    board.run("show --brief").exits(0).prints("Port b is up");
}
