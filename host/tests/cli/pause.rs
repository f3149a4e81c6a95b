//! `--flow pause`, in every command that has it.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::bbcredit;

const FULL_FRAME: u64 = 2200;

fn sim(flags: &str) -> Value {
    bbcredit(&format!("sim --flow pause --json {flags}")).exits(0).json()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is no count"))
}

/// The fields of each packet that passes the filter.
fn tshark(capture: &Path, filter: &str, fields: &str) -> Vec<String> {
    let mut command = Command::new("tshark");
    command.arg("-r").arg(capture).args(["-Y", filter, "-T", "fields", "-E", "separator=/s"]);
    let output = command.args(fields.split(' ').flat_map(|field| ["-e", field])).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().lines().map(String::from).collect()
}

#[test]
fn frames_of_any_size_fill_the_line_and_a_load_or_a_drain_is_its_share_of_it() {
    for bytes in ["36", "40", "2148", "36-200"] {
        for (flags, share) in [("", 1.0), ("--load 40%", 0.4), ("--drain 40%", 0.4)] {
            let frames = if bytes == "2148" { 100 } else { 1500 };
            let run = sim(&format!("--distance 100m --frames {frames} --frame-bytes {bytes} {flags}"));
            let [a, b] = ["a", "b"].map(|port| &run["ports"][port]);
            assert!((a["throughput"].as_f64().unwrap() - share).abs() < 0.006, "{bytes} {flags}: {a}");
            assert_eq!(
                a["limited_by"],
                if flags.is_empty() {
                    "line-rate"
                } else if flags.contains("load") {
                    "offered-load"
                } else {
                    "drain"
                }
            );
            assert_eq!((number(&b["sink_good_frames"]), number(&b["overruns"])), (frames, 0));
            assert!(a.get("tx_credit_remaining").is_none() && run["flow"] == "pause" && run["speed"] == "10G");
        }
    }
}

#[test]
fn the_default_thresholds_lose_nothing_and_never_run_dry_at_any_speed() {
    for link in
        ["--distance 0m", "--distance 2km --speed 25G", "--distance 1km --speed 40G", "--distance 1km --loopback"]
    {
        let run = sim(&format!("{link} --drain 80% --frames 700"));
        let receiver = run["ports"].as_object().unwrap().values().next_back().unwrap();
        assert!(number(&receiver["xoff_out"]) > 0 && receiver["overruns"] == 0, "{link}: {receiver}");
        assert!((run["ports"]["a"]["throughput"].as_f64().unwrap() - 0.8).abs() < 0.005, "{link}");
    }
    let starved =
        "sim --flow pause --distance 5km --drain 95% --frames 300 --pause-threshold 4000 --resume-threshold 0";
    bbcredit(starved).exits(0).prints("its thresholds limited it");
}

#[test]
fn tshark_finds_every_frame_right_and_as_many_as_were_counted() {
    let folder = tempfile::tempdir().unwrap();
    let [wire, delivered] = ["wire.pcapng", "delivered.pcap"].map(|name| folder.path().join(name));
    let link = "--distance 200m --frames 150 --frame-bytes 36-2148 --drain 30% --pause-quanta 300 --fault crc@9";
    let recorded = format!("{link} --wire-pcap {} --pcap {}", wire.display(), delivered.display());
    // The second run replaces the first one's files.
    let [_, run] = [(); 2].map(|()| sim(&recorded));
    let fields = "frame.interface_name eth.dst vlan.priority fcoe.sof fcoe.eof fcoe.crc.status macc.cbfc.enbv \
                  macc.cbfc.pause_time.c3 _ws.malformed";
    let packets = tshark(&wire, "", fields);
    let count = |wanted: &str| packets.iter().filter(|it| it.split_whitespace().eq(wanted.split(' '))).count() as u64;
    let (sent, xoff) = (number(&run["ports"]["b"]["pause_frames_out"]), number(&run["ports"]["b"]["xoff_out"]));
    assert!(xoff > sent / 2 && sent > xoff, "some XOFFs are repeats");
    assert_eq!(count("a to b 0e:fc:00:01:02:00 3 0x2e 0x42 1"), 149, "{packets:#?}");
    assert_eq!(count("a to b 0e:fc:00:01:02:00 3 0x2e 0x42 0"), 1);
    assert_eq!(count("b to a 01:80:c2:00:00:01 0x0008 300"), xoff);
    assert_eq!(count("b to a 01:80:c2:00:00:01 0x0008 0"), sent - xoff);
    assert_eq!(packets.len() as u64, 150 + sent);
    assert_eq!(tshark(&delivered, "", "fc.crc.status"), ["1"; 149]);

    let again = folder.path().join("again.pcap");
    let replay =
        sim(&format!("--distance 200m --drain 30% --replay {} --pcap {}", delivered.display(), again.display()));
    assert_eq!(replay["ports"]["b"]["bytes_in"], number(&replay["ports"]["a"]["bytes_out"]));
    let [first, second] = [&delivered, &again].map(|path| bbcredit::capture::Capture::read(path).unwrap().frames);
    assert!(first.len() == 149 && first == second);
}

#[test]
fn the_measured_headroom_is_within_two_frames_of_the_calculated_and_is_exactly_enough() {
    let folder = tempfile::tempdir().unwrap();
    for distance in ["300m", "3km"] {
        let measured =
            &bbcredit(&format!("size --flow pause --distance {distance} --measure --json")).exits(0).json()["measured"];
        let (headroom, pause) = (number(&measured["headroom_bytes"]), number(&measured["pause_threshold"]));
        assert!(headroom.abs_diff(number(&measured["calculated_bytes"])) < 24, "{measured}");
        let response = measured["response_time"].as_str().unwrap();
        let size =
            bbcredit(&format!("size --fcoe --rate 10Gbps --distance {distance} --processing-time {response} --json"));
        assert!((headroom..headroom + 2 * FULL_FRAME).contains(&number(&size.json()["fcoe"]["headroom_bytes"])));

        for (buffer, overruns) in [(pause + headroom, 0), (pause + headroom - 1, 1)] {
            let path = folder.path().join("worst.toml");
            let text = format!(
                "version = 1\nexpect_stall = true\nlink = {{ flow = 'pause', distance = '{distance}' }}
                 ports.b = {{ buffer_bytes = {buffer}, pause_threshold = {pause}, drain = '0%' }}
                 traffic = {{ a.frames = 60, b = {{ frames = 3, start = {} }} }}\nexpect.b.overruns = {overruns}",
                measured["reverse_start"]
            );
            std::fs::write(&path, text).unwrap();
            bbcredit(&format!("run {}", path.display())).exits(0);
        }
    }
}

#[test]
fn a_stall_names_its_cause_and_its_timer() {
    let link = "sim --flow pause --distance 100m --frames 60";
    let stopped = bbcredit(&format!("{link} --drain 0%")).exits(0);
    stopped.prints("has stopped reading").prints("pause time-out would drop every frame after 500ms");
    let lost = bbcredit(&format!("{link} --drain 50% --fault xon-lost@1 --patience 1ms")).exits(0);
    lost.prints("an XON was lost").prints("pause would run out after 3.36ms");
}

#[test]
fn leaping_and_threads_change_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("idle.toml");
    let text = "version = 1\nlink = { flow = 'pause', distance = '500m' }\nports.b.drain = '50%'
                traffic.a = { frames = 60, start = '6ms', faults = ['xon-lost@1'] }";
    std::fs::write(&path, text).unwrap();
    let [leapt, every] = ["", "--every-cycle"].map(|flag| {
        let mut run = bbcredit(&format!("run {} --json {flag}", path.display())).exits(0).json();
        let mut outcome = run["scenarios"][0].take();
        outcome["seconds"].take();
        (number(&outcome["cycles_simulated"].take()), outcome)
    });
    assert!(leapt.0 < every.0 * 2 / 3 && leapt.1 == every.1, "{leapt:?}\n{every:?}");
    let [one, two] =
        [1, 2].map(|threads| sim(&format!("--distance 1km --frames 80 --duplex --drain 30% --threads {threads}")));
    assert_eq!(one, two);
}

#[test]
fn a_sweep_shows_where_drops_begin() {
    let folder = tempfile::tempdir().unwrap();
    let [csv, plot] = ["points.csv", "points.svg"].map(|name| folder.path().join(name));
    let flags = "sweep --flow pause --distance 3km,4km --buffer-bytes 152000 --pause-threshold 103360 --drain 5%";
    let line = format!("{flags} --csv {} --plot {}", csv.display(), plot.display());
    bbcredit(&line).exits(0).prints("152000-byte buffer").prints("Dropped");
    let points = bbcredit(&format!("{line} --json")).exits(0).json()["points"].take();
    assert!(points[0]["overruns"] == 0 && number(&points[1]["overruns"]) > 0 && points[0].get("credits").is_none());
    assert!(std::fs::read_to_string(csv).unwrap().contains("\n10,3,152000,103360,98960,2148,5,0,0.0"));
    assert!(std::fs::read_to_string(plot).unwrap().contains("frames dropped"));
}

#[test]
fn recordings_show_the_buffer_and_saved_flags_run_again() {
    let folder = tempfile::tempdir().unwrap();
    let [wave, plot, saved] = ["a.vcd", "a.svg", "a.toml"].map(|name| folder.path().join(name).display().to_string());
    let run =
        sim(&format!("--distance 100m --frames 30 --drain 20% --wave {wave} --plot {plot} --save-scenario {saved}"));
    let [wave, plot] = [wave, plot].map(|path| std::fs::read_to_string(path).unwrap());
    assert!(wave.contains(" buffered_bytes ") && !wave.contains("_credit") && plot.contains("a is paused"));
    let again =
        |flags, status| bbcredit(&format!("run {saved} --json {flags}")).exits(status).json()["scenarios"][0].take();
    assert_eq!(again("", 0)["digest"], run["digest"]);
    assert!(number(&again("--buffer-bytes 4000", 1)["ports"]["b"]["overruns"]) > 0);
    assert_eq!(again("--flow credit", 0)["ports"]["b"]["rx_credits"], 32);
}

#[test]
fn what_is_out_of_order_or_means_nothing_is_refused_by_name() {
    for (line, name) in [
        ("sim --flow pause --pause-threshold 100 --resume-threshold 100", "--resume-threshold cannot be 100"),
        ("sim --flow pause --buffer-bytes 9000 --pause-threshold 9001", "--pause-threshold cannot be 9001"),
        ("sim --flow pause --buffer-bytes 9000 --resume-threshold 9001", "--resume-threshold cannot be 9001"),
        ("sim --flow pause --buffer-bytes 2199", "--buffer-bytes cannot be 2199"),
        ("sim --flow pause --pause-threshold 4294967295", "--pause-threshold cannot be"),
        ("sim --flow pause --pause-quanta 127", "--pause-quanta cannot be 127"),
        ("sim --flow pause --credits 32", "--credits means nothing"),
        ("sim --flow pause --bb-sc-n 0", "--bb-sc-n means nothing"),
        ("sim --flow pause --login elp", "--login means nothing"),
        ("sim --flow pause --ber 1e-9", "--ber means nothing"),
        ("sim --flow pause --diagram d.svg", "--diagram means nothing"),
        ("sim --flow pause --rtl x.v --top x", "--rtl means nothing"),
        ("sim --flow pause --fault rrdy-lost@1", "`rrdy-lost` means nothing under pause"),
        ("sim --flow pause --speed 8G", "speed cannot be 8G"),
        ("sim --speed 25G", "only under pause"),
        ("sim --fault xoff-lost@1", "`xoff-lost` means nothing under credit"),
        ("sim --pause-threshold 100", "--pause-threshold means nothing"),
        ("sweep --flow pause --credits 1..8", "--credits means nothing"),
        ("sweep --flow pause --pause-threshold 5000,9000 --resume-threshold 6000", "--resume-threshold cannot be 6000"),
        ("size --flow pause --distance 1km --measure --cut-through", "--cut-through means nothing"),
        ("size --flow pause --speed 40G --distance 900km --measure", "16 MiB"),
        ("size --fcoe --rate 7Gbps --distance 1km --measure", "only 10, 25 or 40G"),
        ("run --flow pause tests/scenarios/fabric/victim.toml", "means nothing under pause"),
    ] {
        bbcredit(line).exits(2).complains(name);
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("wrong.toml");
    let event = "events = [{ at = '1us', port = 'b', ";
    for (flow, text, name) in [
        ("pause", "ports.a.credits = 8".into(), "`credits` means nothing under pause"),
        ("pause", "expect.a.bb_scr_actions = 0".into(), "`bb_scr_actions` means nothing"),
        ("pause", format!("{event}action = 'link-reset' }}]"), "`link-reset` means nothing"),
        ("pause", format!("{event}set.pause_threshold = 10 }}]"), "below pause_threshold, 10"),
        ("credit", "ports.all.pause_timeout = '1s'".into(), "`pause_timeout` means nothing under credit"),
        ("credit", "expect.a.frames_out = 'b.xoff_out'".into(), "`xoff_out` means nothing"),
    ] {
        std::fs::write(&path, format!("version = 1\nlink.flow = '{flow}'\n{text}")).unwrap();
        bbcredit(&format!("run {}", path.display())).exits(2).complains(name);
    }
}
