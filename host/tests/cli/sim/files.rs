//! Captures in and out, and waveforms.

use std::path::Path;
use std::process::Command;

use bbcredit::capture::Capture;

use super::{figure, sim};
use crate::support::{bbcredit, repo_root};

const SHORT: &str = "--speed 1G --distance 1km";

/// One line per packet that passes `filter`.
fn tshark(file: &Path, filter: &str, fields: &[&str]) -> Vec<String> {
    let mut command = Command::new("tshark");
    command
        .arg("-r")
        .arg(file)
        .args(["-Y", filter, "-T", "fields"])
        .args(fields.iter().flat_map(|field| ["-e", field]));
    let output = command.output().expect("tshark is installed by ./dev setup");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().lines().map(String::from).collect()
}

fn assert_crosses_unchanged(capture: &Path, frames: usize) {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out.pcap");
    let result = sim(&format!("{SHORT} --credits 2 --replay {} --pcap {}", capture.display(), out.display()));
    assert_eq!(figure(&result, "b.frames_delivered"), frames as f64);
    assert_eq!(Capture::read(&out).unwrap().frames, Capture::read(capture).unwrap().frames);
    assert_eq!(tshark(&out, "fc", &["fc.crc.status"]), vec!["1"; frames]);
}

#[test]
#[ignore = "needs ../shared"]
fn shared_fcoe_capture_crosses_a_two_credit_link_unchanged() {
    let capture = repo_root().join("../shared/captures/fcoe-t11.cap");
    assert_crosses_unchanged(&capture, 69);
}

#[test]
fn the_wire_capture_shows_login_both_ways_and_replays_as_user_frames() {
    let folder = tempfile::tempdir().unwrap();
    let wire = folder.path().join("wire.pcapng");
    let flags = "--login flogi --credits-a 77 --credits-b 300 --bb-sc-n 9 --frames 5 --frame-bytes 36-2148";
    sim(&format!("{SHORT} {flags} --wire-pcap {}", wire.display()));
    let logins = tshark(&wire, "fcels.logi.b2b", &["frame.interface_name", "fcels.logi.b2b", "fcels.logi.bbscnum"]);
    assert_eq!(logins, ["a to b\t77\t9", "b to a\t300\t9"]);
    assert_crosses_unchanged(&wire, 7);
    bbcredit(&format!("sim --replay {0} --pcap {0}", wire.display())).exits(2).complains("is an input");
}

#[test]
fn a_frame_that_was_not_delivered_is_not_captured() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out.pcap");
    sim(&format!("{SHORT} --frames 6 --cut-through --fault crc@2 --fault sof-lost@4 --pcap {}", out.display()));
    let capture = Capture::read(&out).unwrap();
    assert_eq!((capture.frames.len(), capture.wrong_crcs), (4, 0));
}

#[test]
fn a_waveform_holds_named_signals_over_its_window() {
    let folder = tempfile::tempdir().unwrap();
    let wave = |window: &str| {
        let path = folder.path().join("link.vcd");
        sim(&format!("{SHORT} --frames 7 --wave {} {window}", path.display()));
        std::fs::read_to_string(path).unwrap()
    };
    let pulses = |text: &str, signal: &str| {
        let declaration = text.lines().find(|line| line.ends_with(&format!(" {signal} $end"))).unwrap();
        let rise = format!("1{}", declaration.split(' ').nth(3).unwrap());
        text.lines().filter(|&line| line == rise).count()
    };
    let whole = wave("");
    assert_eq!((pulses(&whole, "tx_sof"), pulses(&whole, "rx_r_rdy")), (7, 7));
    assert_eq!(pulses(&wave("--wave-from 80us --wave-to 160us"), "clock"), 2125);
    assert!(pulses(&wave("--wave-bring-up"), "tx_sof") > 7);
}
