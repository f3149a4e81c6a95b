//! Reading switch text. The verdicts themselves are tested in `verdicts`.

use crate::support::{bbcredit, repo_root, run};
use serde_json::Value;

const SAMPLES: &str = "tests/fixtures/switch-output";

fn samples() -> Vec<(String, Value)> {
    let files = repo_root().join(SAMPLES).read_dir().unwrap().map(|entry| entry.unwrap().path());
    let read = |path| std::fs::read_to_string(path).unwrap();
    let samples: Vec<_> = files
        .filter(|path| path.extension().unwrap() == "txt")
        .map(|path| (read(path.clone()), serde_json::from_str(&read(path.with_extension("json"))).unwrap()))
        .collect();
    assert!(samples.len() >= 26);
    samples
}

pub fn ports_in(text: impl AsRef<[u8]>, flags: &[&str]) -> Value {
    let args = [&["diagnose", "--json", "-"], flags].concat();
    run(&args, text.as_ref()).exits(0).json()["ports"].take()
}

fn sample(name: &str, flags: &str) -> Value {
    bbcredit(&format!("diagnose --json {SAMPLES}/{name}.txt {flags}")).exits(0).json()["ports"].take()
}

#[test]
fn every_sample_gives_its_ports_and_their_figures() {
    for (text, answers) in samples() {
        let given = &answers["context"]["given"];
        let flags = [("speed", "speed_gfc", "G"), ("distance", "km", "km"), ("credits", "tx_credits", "")];
        let flags = flags.map(|(flag, key, unit)| given.get(key).map(|value| format!("--{flag}={value}{unit}")));
        let found = ports_in(text, &flags.iter().flatten().map(String::as_str).collect::<Vec<_>>());
        let expected = answers["ports"].as_object().unwrap();
        // A port whose verdict must be absent is another port's second name.
        let real = expected.values().filter(|figures| figures.get("verdict") != Some(&Value::Null));
        assert_eq!(found.as_object().unwrap().len(), real.count(), "{found}");
        for (port, figures) in expected {
            for (key, value) in figures.as_object().unwrap() {
                assert_eq!(&found[port][key], value, "{port} {key}");
            }
        }
    }
}

#[test]
fn every_sample_port_gets_its_verdict() {
    for (name, port, verdict) in [
        ("fos5_portstatsshow_wrapped", "3/14", "undecided"),
        ("fos7_txcrdz_two_snapshots", "6", "undecided"),
        ("fos_porterrshow_suffixes", "1", "healthy"),
        ("fos_porterrshow_suffixes", "10", "slow-drain"),
        ("fos_porterrshow_suffixes", "11", "victim"),
        ("fos_portstatsshow_multiport", "20", "victim"),
        ("fos_portstatsshow_multiport", "21", "slow-drain"),
        ("mds_bbcredit_port_resources", "fc7/2", "healthy"),
        ("mds_counters_9x", "fc3/12", "undecided"),
        ("mds_counters_from_zero", "fc4/6", "undecided"),
        ("mds_counters_from_zero", "fc4/7", "idle"),
        ("mds_counters_from_zero", "fc4/8", "healthy"),
        ("mds_detailed_842", "fc1/17", "lost-credits"),
        ("mds_detailed_pre842_excerpt", "fc1/5", "lost-credits"),
        ("mds_show_interface", "fc1/21", "healthy"),
        ("mds_show_interface", "fc1/22", "idle"),
    ] {
        assert_eq!(sample(name, "")[port]["verdict"], verdict, "{name} {port}");
    }
}

#[test]
fn a_starved_long_link_is_sized_from_its_output_frames() {
    for credits in ["", "--credits fc3/12=500"] {
        let port = &sample("mds_counters_9x", &format!("--speed 16G --distance 80km {credits}"))["fc3/12"];
        assert_eq!(port["verdict"], "too-few-credits");
        assert_eq!(port["peer_credits_needed"], 1147);
        assert_eq!(port["seconds_since_clear"], 93_600.0);
    }
    let near = sample("mds_counters_9x", "--speed 16G --distance 1km --credits 500");
    assert_eq!(near["fc3/12"]["verdict"], "slow-drain");
}

#[test]
fn a_missing_value_is_absent_and_a_wrapped_one_sizes_nothing() {
    let port = &sample("fos5_portstatsshow_wrapped", "--speed 4G --distance 1km --credits 8")["3/14"];
    for key in ["credit_loss", "mean_frame_bytes_in", "mean_frame_bytes_out", "peer_credits_needed"] {
        assert!(port.get(key).is_none(), "{key}");
    }
    assert!(port["evidence"].to_string().contains("wrapped"));
}

#[test]
fn other_counters_tell_a_wrap_from_a_clear() {
    let wrapped = &sample("fos7_txcrdz_two_snapshots", "")["6"]["interval"];
    assert_eq!(wrapped["txwait_ticks"], 7_200_000);
    assert!((wrapped["txwait_share"].as_f64().unwrap() - 0.3).abs() < 1e-9);

    for (before, after, note) in [("stat_ftx 9000\n", "stat_ftx 200\n", "cleared"), ("", "", "nothing tells")] {
        let text = format!("portstatsshow 6\n{before}tim_txcrd_z 5000\nportstatsshow 6\n{after}tim_txcrd_z 7\n");
        let port = &ports_in(text, &["--interval", "60s"])["6"];
        assert!(port.get("interval").is_none());
        assert!(port["notes"][0].as_str().unwrap().contains(note));
    }
}

#[test]
fn two_snapshots_judge_the_time_between_them_in_either_order() {
    let snapshot = |clock, frames| {
        format!(
            "sw# show clock\n{clock}\nsw# sh int fc1/1 counters | i frames|loss\n{frames} frames output\n4 credit loss\n"
        )
    };
    let first = snapshot("23:59:30.000 UTC Thu Feb 29 2024", 1_000);
    let second = snapshot("00:00:30.000 UTC Fri Mar 01 2024", 61_000);
    assert_eq!(ports_in(&second, &[])["fc1/1"]["verdict"], "slow-drain");
    for text in [format!("{first}{second}"), format!("{second}{first}")] {
        let port = &ports_in(text, &[])["fc1/1"];
        assert_eq!(port["frames_out"], 61_000);
        assert_eq!(port["interval"]["frames_out_per_second"], 1000.0);
        assert_eq!(port["verdict"], "healthy");
    }
}

#[test]
fn ports_of_one_name_on_two_switches_stay_apart() {
    let ports = ports_in("east# sh int\nfc1/1\n500 frames input\nwest# sh int\nfc1/1\n900 frames input\n", &[]);
    assert_eq!(ports["east:fc1/1"]["frames_in"], 500);
    assert_eq!(ports["west:fc1/1"]["frames_in"], 900);
}

#[test]
fn lanes_and_low_priority_credits_do_not_replace_the_totals() {
    let text = "fc1/1\n 1,234,567 frames output,2,469,134,000 bytes\n\
                0 low priority transmit B2B credit remaining\n\
                Transmit B2B credit remaining for VL 0-3: 0, 1, 2, 3\n\
                TxWait 2.5us for VL 0-3: 9, 9, 9, 9\n\
                16 transmit B2B credit remaining\n";
    let port = &ports_in(text, &[])["fc1/1"];
    assert_eq!(port["tx_credit_remaining"], 16);
    assert_eq!(port["mean_frame_bytes_out"], 2000);
    assert_eq!(port["txwait_ticks"], 36);
    assert_eq!(port["verdict"], "healthy");
}

#[test]
fn text_as_people_save_it_reads_like_clean_text() {
    for (text, _) in samples() {
        let each_line = |before: &str, after: &str| -> Vec<u8> {
            text.lines().flat_map(|line| format!("{before}{line}{after}\n").into_bytes()).collect()
        };
        let clean = ports_in(&text, &[]);
        for saved in [
            each_line("", "\r"),
            each_line("\x1b[1;32m", "\x1b[0m"),
            each_line("\x1b[7m--More--\x1b[m\r        \r", ""),
            each_line("--More--\x08\x08\x08\x08\x08\x08\x08\x08", ""),
            each_line("> ", "\n"),
            each_line("[2031-03-08 09:10:00.123] ", ""),
            each_line("09:10:00 ", ""),
            each_line("Mar  8 09:10:00: ", ""),
            format!("\u{feff}Ticket 4711: slow backups\n\n{text}").into_bytes(),
            text.replace(' ', "\u{a0}").into_bytes(),
            format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ] {
            assert_eq!(ports_in(saved, &[]), clean);
        }
    }
}

#[test]
fn our_json_survives_other_tools_and_damage_is_named() {
    let a = r#"{"schema": 1.0, "ports": {"a": {"frames_out": 900.0, "bb_scr_actions": "2", "bytes_out": "n/a"}}}"#;
    let report = run(&["diagnose", "--json", "-"], a.as_bytes()).exits(0).json();
    let port = &report["ports"]["a"];
    assert!(port["frames_out"] == 900 && port["verdict"] == "lost-credits" && port.get("bytes_out").is_none());
    assert_eq!(report["skipped"]["unusable_counter_lines"], 1);
    run(&["diagnose", "-"], &a.as_bytes()[..50]).exits(2).complains("cut short");
}

#[test]
fn a_log_is_summed_across_a_clear_and_its_worst_interval_is_noted() {
    let rows = [(0, 0, 0), (400_000, 9_000, 0), (800_000, 10_000, 200_000), (400_000, 9_000, 0)];
    let rows = (0..).zip(rows).map(|(second, (ticks, frames, waited))| {
        format!("1,2030-01-01T00:00:0{second}Z,sample,a,{ticks},{frames},{waited}\n")
    });
    let header = "bbcredit_log,time,event,port,elapsed_ticks,frames_out,txwait_ticks\n".to_owned();
    let port = ports_in(rows.fold(header, |log, row| log + &row), &[])["a"].take();
    assert!(port["frames_out"] == 9_000 && port["interval"]["frames_out"] == 19_000, "{port}");
    assert!(port["notes"][0].as_str().unwrap().contains("00:00:02Z, it spent 50%"), "{port}");
}

#[test]
fn damaged_text_never_panics() {
    use bbcredit::diagnose::{TextReader, judge};
    let intruders = ["é", "\n", ",", ":", "99999999999999999999", "\x1b[", "#"];
    for (text, _) in samples() {
        for (case, at) in (0..text.len()).step_by(61).enumerate() {
            let damaged = format!("{}{}{}", &text[..at], intruders[case % intruders.len()], &text[at..]);
            let mut reader = TextReader::default();
            reader.read(damaged.as_bytes()).unwrap();
            for port in reader.finish(None).ports {
                assert!(!judge(&port.figures).evidence.is_empty());
            }
        }
    }
}

#[test]
fn problems_come_first_and_idle_ports_fold_into_a_line() {
    let report = bbcredit(&format!("diagnose {SAMPLES}/mds_counters_from_zero.txt {SAMPLES}/mds_detailed_842.txt"));
    assert!(report.stdout.starts_with("fc1/17: lost-credits"));
    report.prints("Down or idle: fc4/7\n").prints("not Fibre Channel: mgmt0");
}

#[test]
fn text_with_no_port_lists_the_commands_we_read() {
    run(&["diagnose", "-"], b"hello\n").exits(2).complains("portstatsshow").complains("show interface");
    run(&["diagnose", "-"], b"tim_txcrd_z 5\n").exits(2).complains("include the command");
    bbcredit("diagnose no-such-file").exits(2).complains("cannot read no-such-file");
    bbcredit(&format!("diagnose {SAMPLES}/mds_counters_9x.txt --speed fc9/9=4G")).exits(2).complains("fc3/12");
}

fn lines_of(name: &str) -> String {
    std::fs::read_to_string(repo_root().join(SAMPLES).join(name).with_extension("txt")).unwrap()
}

fn verdict(text: &str, port: &str) -> Value {
    ports_in(text, &[])[port]["verdict"].take()
}

#[test]
fn wrapped_lines_read_as_whole_ones() {
    for (text, _) in samples().into_iter().filter(|(text, _)| !text.contains(['{', '\t']) && !text.contains("\npcs")) {
        let clean = ports_in(&text, &[]);
        for width in [72, 80, 100] {
            let pieces =
                text.lines().flat_map(|line| line.as_bytes().chunks(width).chain(line.is_empty().then_some(&[][..])));
            let wrapped = String::from_utf8(pieces.collect::<Vec<_>>().join(&b'\n')).unwrap();
            assert_eq!(ports_in(&wrapped, &[]), clean, "{wrapped}");
        }
    }
    let text = lines_of("mds_counters_9x");
    assert_eq!(ports_in(text.replace("624300 frames/sec", "624300\nframes/sec"), &[]), ports_in(text, &[]));
}

#[test]
fn ansibles_output_reads_as_the_text_inside() {
    let text = lines_of("mds_counters_9x");
    let lines: Vec<_> = text.lines().skip(1).collect();
    let result = serde_json::json!({"changed": false, "stdout": [lines.join("\n")], "stdout_lines": [lines]});
    let yaml: String = lines.iter().map(|line| format!("  - '{line}'\n")).collect();
    for saved in [
        format!("TASK [show]\nok: [east] => {result:#}\n"),
        result.to_string(),
        format!("ok: [east] =>\n  stdout_lines:\n{yaml}"),
    ] {
        assert_eq!(ports_in(&saved, &[]), ports_in(&text, &[]), "{saved}");
    }
}

#[test]
fn rest_reads_as_xml_too_and_its_times_give_rates() {
    let at = |time: u32, frames: u32| {
        format!(
            "<Response><fibrechannel-statistics><name>0/4</name><out-frames>{frames}</out-frames>\n\
                 <bb-credit-zero>7</bb-credit-zero><time-generated>{time}</time-generated></fibrechannel-statistics></Response>\n"
        )
    };
    let port = &ports_in(at(1000, 500) + &at(1060, 60_500), &[])["0/4"];
    assert!(port["interval"]["frames_out_per_second"] == 1000.0 && port["verdict"] == "healthy", "{port}");
}

#[test]
fn two_switches_without_prompts_are_both_judged_or_the_doubt_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let starved = lines_of("mds_counters_9x").split_once('\n').unwrap().1.to_owned();
    let well =
        "fc3/12\n 900 frames input\n 70000000000 frames output\n 0 2.5us TxWait due to lack of transmit credits\n";
    std::fs::write(folder.path().join("east.txt"), &starved).unwrap();
    std::fs::write(folder.path().join("west.txt"), well).unwrap();
    std::fs::write(folder.path().join("notes.bin"), [0, 1, 2]).unwrap();
    let report = bbcredit(&format!("diagnose {}", folder.path().display())).exits(0);
    report.prints("east:fc3/12: undecided").prints("west:fc3/12: healthy").prints("notes: no port was found");

    let joined = ports_in(well.replace(" 0 2.5us", " 90000000000 2.5us") + well, &[]);
    assert!(joined["fc3/12"]["verdict"] == "undecided" && joined.to_string().contains("another switch's"), "{joined}");
}

#[test]
fn a_linux_host_reads_the_same_from_its_folder_and_from_each_tool() {
    let (folder, text) = (tempfile::tempdir().unwrap(), lines_of("linux_fc_host_grep"));
    let statistics = folder.path().join("host7/statistics");
    std::fs::create_dir_all(&statistics).unwrap();
    let (mut head, mut systool) = (String::new(), "  Class Device = \"host7\"\n".to_owned());
    for (path, value) in text.lines().filter_map(|line| line.split_once(':')) {
        let key = path.rsplit('/').next().unwrap();
        std::fs::write(statistics.join(key), value).unwrap();
        head += &format!("==> {path} <==\n{value}\n\n");
        systool += &format!("    {key:<28}= \"{value}\"\n");
    }
    let expected = ports_in(text, &[]);
    assert_eq!([ports_in(head, &[]), ports_in(systool, &[])], [expected.clone(), expected.clone()]);
    for path in [folder.path(), &statistics] {
        assert_eq!(bbcredit(&format!("diagnose --json {}", path.display())).exits(0).json()["ports"], expected);
    }
}

#[test]
fn healthy_is_earned() {
    let port = |more: &str| format!("fc1/1\n 5000000 frames output\n{more}\n");
    assert_eq!(verdict(&port(" 0 timeout discards"), "fc1/1"), "healthy");
    for more in [
        "",
        " 0 timeout discards\n 7 stalls waiting for credit",
        " 1.2e+07 timeout discards",
        " 0 transmit B2B credit remaining\n 0 TxWait",
    ] {
        assert_eq!(verdict(&port(more), "fc1/1"), "undecided", "{more}");
    }
    assert_eq!(verdict(&(port(" 0 credit loss") + "fc1/1 1 auto on notConnected swl -- -- --\n"), "fc1/1"), "idle");
    run(&["diagnose", "-"], port(" 7 stalls waiting for credit").as_bytes())
        .prints("input, near line 3: 7 stalls waiting");
    let rounded = lines_of("fos_porterrshow_twice").replace(" 412", "4.1k");
    assert_eq!(verdict(&rounded, "3"), "undecided");
}

#[test]
fn logs_are_told_apart_by_device_ordered_by_time_and_judged_whole() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, device: &str, days: std::ops::Range<u64>, failures: u64| {
        let rows = days.map(|day| {
            let (count, up) = (day * 1_000_000, u8::from(failures == 0 || day < 11));
            format!("1,2030-01-{day:02}T00:00:00Z,sample,{device},a,{count},{count},0,{},{up}\n", failures * (day / 11))
        });
        let header =
            "bbcredit_log,time,event,device,port,elapsed_ticks,frames_out,txwait_ticks,link_failures,link_up\n";
        std::fs::write(folder.path().join(name), rows.fold(header.to_owned(), |log, row| log + &row)).unwrap();
        folder.path().join(name).display().to_string()
    };
    let files =
        [write("day10.csv", "usb:1", 10..12, 1), write("day2.csv", "usb:1", 2..4, 1), write("b.csv", "usb:2", 1..5, 0)];
    let ports = bbcredit(&format!("diagnose --json {0} {0}", files.join(" "))).exits(0).json()["ports"].take();
    assert!(ports["usb:1:a"]["verdict"] == "damaged-link" && ports["usb:2:a"]["verdict"] == "healthy", "{ports}");
    assert_eq!(ports["usb:1:a"]["interval"]["frames_out"], 9_000_000);

    let spoiled = std::fs::read_to_string(&files[2]).unwrap().replace("000000,", "E+06,");
    run(&["diagnose", "-"], spoiled.as_bytes()).exits(2).complains("line 2: elapsed_ticks cannot be");
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(1 << 40).unwrap();
    bbcredit(&format!("diagnose {}", file.path().display())).exits(2).complains("1 GiB");
}
