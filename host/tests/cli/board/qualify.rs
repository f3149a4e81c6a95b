//! The looped port: `qualify`, its own scenarios, its optics, and a serial port in front of it.

use super::{Background, Served, checks_without, eventually, number};
use crate::support::{self, bbcredit};

#[test]
fn a_loop_is_measured_and_passes_and_the_board_is_left_as_it_was() {
    let (board, folder) = (Served::versa("--distance 3217m"), tempfile::tempdir().unwrap());
    let before = board.json("set --credits 9 --bb-sc-n 2 --drain 50% --frame-bytes 600 --gap 3us")["ports"]["a"].take();
    let page = folder.path().join("loop.html");
    let report = board
        .json(&format!("qualify --frame-bytes 2148,64 --duration 2ms --for-speed 32G --report {}", page.display()));
    assert!(
        (number(&report, "/distance_km") - 3.217).abs() < 0.02
            && (number(&report, "/round_trip_us/mean") - 32.17).abs() < 0.2
    );
    for (at, bytes) in [(0, 2148), (1, 64)] {
        let sized = bbcredit(&format!("size --json --speed 2G --distance 3217m --frame-bytes {bytes}")).json();
        let (found, calculated) =
            (number(&report, &format!("/frames/{at}/credits_needed")), number(&sized, "/rules/port/credits"));
        assert!((0.0..=1.0 + 0.05 * calculated).contains(&(found - calculated)), "{found} and {calculated}");
        assert_eq!(report["frames"][at]["extrapolated"], bytes == 64);
    }
    assert!((number(&report, "/errors/rate_below") * number(&report, "/errors/bits") - 2.996).abs() < 0.001);
    assert!(number(&report, "/errors/bits") >= 2e-3 * 2.125e9 && report["sfp"]["part"] == "VIRTUAL-SFP");
    let recovered: Vec<_> = report["recovery"].as_array().unwrap().iter().map(|it| &it["credits_recovered"]).collect();
    assert_eq!(recovered, [3, 3, 2, 2]);
    assert_eq!(checks_without(&report, "judged"), ["distance", "credits", "error rate"]);
    let for_speed = &report["for_speed"];
    let sized =
        bbcredit(&format!("size --json --speed 32G --distance {}km", report["distance_km"])).json()["rules"].take();
    assert_eq!(
        [&for_speed["credits_needed"], &for_speed["frames"][0]["cisco"]],
        [&sized["port"]["credits"], &sized["cisco"]["credits"]]
    );
    assert!(
        for_speed["measured_on"] == "loop" && number(for_speed, "/frames/0/credits_if_looped_back") < 30.0,
        "{for_speed}"
    );
    let html = std::fs::read_to_string(page).unwrap();
    assert!(html.matches("<svg").count() == 2 && !html.contains("src=") && html.contains("too few"));

    let after = board.json("set")["ports"]["a"].take();
    for key in ["settings", "traffic", "traffic_busy", "link_up"] {
        assert_eq!(after[key], before[key], "{key}");
    }
}

#[test]
fn a_noisy_loop_fails_and_so_does_one_beyond_a_limit() {
    let flags = "qualify --json --frame-bytes 2148 --duration 2ms";
    let failed = |board: Served, more: &str| {
        let report = board.run(&format!("{flags} {more}")).exits(1).json();
        checks_without(&report, "passed").into_iter().map(String::from).collect::<Vec<_>>()
    };
    assert!(failed(Served::versa("--distance 100m --ber 2e-6"), "--pattern cjtpat").contains(&"errors".into()));
    let limits = "--max-distance 900m --max-credits 2 --max-ber 1e-12 --min-rx-power -2dBm";
    assert_eq!(failed(Served::versa("--distance 1km"), limits), ["light", "distance", "credits", "error rate"]);
}

#[test]
fn a_login_that_noise_has_spoiled_is_begun_again() {
    Served::versa("--distance 5km --ber 1e-5").run("qualify --frame-bytes 2148 --max-ber 1e-3 --duration 2ms").exits(0);
}

#[test]
fn light_is_held_to_the_modules_own_alarm_and_too_little_is_no_link() {
    let flags = "qualify --json --frame-bytes 2148 --duration 10us";
    let dim = Served::versa("--distance 100m --loss 26dB").run(flags).exits(1).json();
    assert_eq!(checks_without(&dim, "passed"), ["light"]);
    let dark = Served::versa("--distance 120km").run(flags).exits(1).json();
    assert_eq!(checks_without(&dark, "passed"), ["light", "completed"]);
}

#[test]
#[cfg(unix)]
fn ctrl_c_gives_the_report_so_far_and_puts_the_settings_back() {
    use std::io::{BufRead, BufReader};
    let board = Served::start();
    board.run("inject crc@rate=1e-3").exits(0);
    let before = [board.json("set --credits 5 --distance 1km")["ports"]["b"]["settings"].take(), board.json("inject")];
    let mut command = support::command();
    let mut qualify =
        Background::spawn(command.args(["qualify", "--device", &board.device]).stderr(std::process::Stdio::piped()));
    let mut steps = BufReader::new(qualify.0.stderr.take().unwrap()).lines();
    assert!(steps.any(|step| step.unwrap().contains("1024-byte")));
    let (status, printed) = qualify.interrupt();
    assert!(status == Some(130) && printed.contains("INCOMPLETE") && printed.contains("fill the link"), "{printed}");
    assert_eq!([board.json("set")["ports"]["b"]["settings"].take(), board.json("inject")], before);
}

#[test]
fn swapped_polarity_keeps_the_link_down_until_it_is_inverted() {
    let board = Served::versa("--distance 2km --swap-polarity");
    board.run("show").prints("Port a is down");
    board.run("set --invert-rx on").exits(0).prints("Port a is up");
    let about = board.json("show")["board"].take();
    assert!(
        about["distance"] == "2km" && about["sfp"]["wavelength_nm"] == 1310 && about["sfp"]["rx_power_dbm"] == -4.21,
        "{about}"
    );
    assert_eq!(board.json("set --light off")["light"], false);
    eventually(|| (board.json("show")["board"]["sfp"]["rx_power_dbm"] == -40.0).then_some(()));
}

#[test]
fn a_loop_runs_scenarios_at_exact_times_and_counts_its_length_in_a_measurement() {
    let board = Served::versa("--distance 2km");
    let files = ["timed-traffic", "dark-and-back"].map(|name| format!("tests/scenarios/loop/{name}.toml"));
    board
        .run(&format!("run {} tests/scenarios/link/loopback.toml", files.join(" ")))
        .prints("2 passed")
        .prints("loop is 2km long");
    let measured = board.json("size --measure --distance 6km");
    assert!(
        (0.0..=1.0).contains(&(number(&measured, "/measured/credits") - number(&measured, "/rules/port/credits"))),
        "{measured}"
    );
}

#[test]
#[ignore = "long"]
fn the_shipped_loop_scenarios_pass_on_a_versa() {
    Served::versa("--distance 25km").run("run tests/scenarios/loop").exits(0).prints("0 failed, 0 skipped");
}

#[test]
#[cfg(unix)]
fn a_board_is_reached_through_a_serial_port() {
    use serialport::SerialPort;
    use std::io::{Read, Write};
    let board = Served::start();
    let (mut ours, theirs) = serialport::TTYPort::pair().unwrap();
    let mut socket = std::net::TcpStream::connect(&board.device["tcp:".len()..]).unwrap();
    socket.set_read_timeout(Some(std::time::Duration::from_millis(1))).unwrap();
    ours.set_timeout(std::time::Duration::from_millis(1)).unwrap();
    let device = format!("serial:{}", theirs.name().unwrap());
    std::thread::scope(|scope| {
        let show = scope.spawn(|| bbcredit(&format!("show --brief --device {device}")));
        let mut bytes = [0; 512];
        while !show.is_finished() {
            ours.read(&mut bytes).into_iter().for_each(|length| socket.write_all(&bytes[..length]).unwrap());
            socket.read(&mut bytes).into_iter().for_each(|length| ours.write_all(&bytes[..length]).unwrap());
        }
        show.join().unwrap().exits(0).prints(&device).prints("Port b is up");
    });
    bbcredit("show --device serial:no/such/port").exits(3).complains("cannot open serial:no/such/port");
}
