use crate::support::bbcredit;

/// The commands that `--help` lists under its headings.
pub fn commands() -> Vec<String> {
    let help = bbcredit("--help").exits(0).stdout;
    let listed = help.split_once("Simulate a link:").unwrap().1.split_once("Options:").unwrap().0;
    listed.lines().filter_map(|line| Some(line.strip_prefix("  ")?.split(' ').next()?.to_owned())).collect()
}

#[test]
fn an_unknown_subcommand_is_a_usage_error() {
    bbcredit("frobnicate").exits(2).complains("error:");
}

#[test]
fn every_subcommand_has_an_example_in_its_help() {
    bbcredit("--help").exits(0).prints("Start with").prints("Exit status");
    assert!(commands().len() > 15);
    for name in commands() {
        let help = bbcredit(&format!("{name} --help")).exits(0);
        help.prints("Example").prints(&format!("bbcredit {name}"));
    }
}

#[test]
fn short_help_has_the_common_flags_and_long_help_has_all() {
    for name in commands() {
        let [short, long] = ["-h", "--help"].map(|flag| bbcredit(&format!("{name} {flag}")).exits(0).stdout);
        assert!(!short.contains("--verilator-arg") && short.lines().count() <= 60, "{short}");
        assert_eq!(long.contains("--verilator-arg"), short.contains("--rtl <"), "{name}");
    }
}

#[test]
fn no_output_replaces_another_or_a_log() {
    let folder = tempfile::tempdir().unwrap();
    let (svg, again) = (folder.path().join("x.svg"), folder.path().join("./x.svg"));
    let (svg, again) = (svg.display(), again.display());
    for line in [
        format!("sim --plot {svg} --pcap {again}"),
        format!("sweep --plot {svg} --csv {again}"),
        format!("run tests/scenarios/fabric/victim.toml --plot {svg} --junit {again}"),
        format!("watch -d tcp:127.0.0.1:0 --plot {svg} --prometheus {again}"),
    ] {
        bbcredit(&line).exits(2).complains("two outputs cannot share one file");
    }
    bbcredit(&format!("watch -d tcp:127.0.0.1:0 --prometheus {svg}.csv")).exits(2).complains("named like a log");
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn under_json_every_command_gives_its_error_in_an_object() {
    let commands = "sim run pool diagnose size sweep generate check judge bitstream devices qualify show watch clear set inject \
                    trace serve completions man frobnicate";
    let bad_flags = commands.split_whitespace().map(|name| (format!("{name} --no-such-flag"), 2));
    let others = [
        ("", 2),
        ("size --distance 10parsecs", 2),
        ("size", 2),
        ("run no-such.toml", 2),
        ("diagnose no-such.txt", 2),
        ("pool no-such.toml", 2),
        ("check no-such.v", 2),
        ("show --device serial:no-such-port", 3),
        ("run tests/scenarios/loop --device serial:no-such-port", 3),
    ];
    for (line, status) in bad_flags.chain(others.map(|(line, status)| (line.to_owned(), status))) {
        let run = bbcredit(&format!("{line} --json")).exits(status);
        let error = run.json()["error"].as_str().unwrap().to_owned();
        assert!(!error.is_empty() && run.stderr.contains(&error), "{line}: {run:?}");
    }
    assert!(bbcredit("size --json").json()["help"][0].as_str().unwrap().contains("--speed"));
    assert!(bbcredit("size --json --help").exits(0).stdout.starts_with("Work out"));
}
