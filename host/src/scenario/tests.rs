use super::*;

const EVERYTHING: &str = r#"
version = 1
description = "a \"quoted\" word"
seed = 7
expect_stall = true
link = { speed = "8G", distance = "300m", login = "flogi", ber = 1e-6, ppm = -200, patience = "2s" }
ports.all = { credits = 8, drain = "12.5%" }
ports.b = { mode = "np", credit_loss_timeout = "1ms" }
traffic.a = { frames = 5, frame_bytes = { min = 36, max = 512 }, faults = ["crc@1-4", "sof-lost@rate=1e-3"] }
traffic.b = { duration = "1ms", frame_bytes = 64, gap = "1us" }
expect.a = { frames_out = "b.frames_in", utilization = { min = 0.5 }, link_state = "AC", link_up = true }

[[events]]
at = "100us"
port = "all"
action = "link-reset"
set.drain = "0%"
expect.overruns = 0
"#;

fn problem(text: &str) -> String {
    text.parse::<Scenario>().unwrap_err().to_string()
}

#[test]
fn a_scenario_reads_back_from_its_own_text() {
    let scenario: Scenario = EVERYTHING.parse().unwrap();
    assert_eq!(scenario.to_toml().unwrap().parse::<Scenario>().unwrap(), scenario);
    assert_eq!(Scenario::default().to_toml().unwrap(), "version = 2\n");
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let saved_on_windows = format!("\u{feff}{}", EVERYTHING.replace('\n', "\r\n"));
    assert_eq!(saved_on_windows.parse::<Scenario>().unwrap(), EVERYTHING.parse().unwrap());
}

#[test]
fn an_unknown_name_gets_its_line_and_the_nearest_valid_one() {
    for (right, wrong, line) in [
        ("description", "descripton", 3),
        ("distance", "distanse", 6),
        ("credits", "credit", 7),
        ("frame_bytes", "frame-bytes", 9),
        ("frames_out", "frame_out", 11),
        ("link-reset", "linkreset", 16),
        ("overruns", "overrun", 18),
    ] {
        let message = problem(&EVERYTHING.replacen(right, wrong, 1));
        assert!(message.starts_with(&format!("line {line}: ")), "{message}");
        assert!(message.contains(&format!("`{wrong}`; did you mean `{right}`?")), "{message}");
    }
}

#[test]
fn a_scenario_that_makes_no_sense_names_the_cause() {
    assert!(problem("").contains("version = 2"));
    assert!(problem("version = 3\nnew_key = 1").contains("reads versions 1 to 2"));
    for (line, cause) in [
        ("seed\u{a0}= 1", "in \"seed\\u{a0}= 1\""),
        ("traffic.a.frames = '5'", "expected a whole number"),
        ("link.distance = 10", "10km"),
        ("link.distance = '1001km'", "limit is 1000km"),
        ("link.ber = nan", "0 to 1"),
        ("traffic.c.frames = 1", "no port c"),
        ("traffic.a = { frames = 1, duration = '1ms' }", "only one of"),
        ("traffic.a.faults = ['crc@0']", "from 1"),
        ("expect.a.frames_out = 'many'", "write a number"),
        ("expect.a.frames_out = { min = 2, max = 1 }", "`min` is above"),
        ("expect.a.frames_out = {}", "needs `min`"),
        ("events = [{ at = '1ms', port = 'a' }]", "does nothing"),
    ] {
        let message = problem(&format!("version = 1\n{line}"));
        assert!(message.contains(cause), "{line}: {message}");
    }
}
