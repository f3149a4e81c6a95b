//! A link and a fabric are one model: each has what the other has, and the same things fail both.

use std::fs;

use bbcredit::scenario::{Fabric, FabricOutcome};
use serde_json::{Value, json};

use crate::options::run_in;
use crate::support::{Run, bbcredit, repo_root};

const LINK: &str = "version = 2\nlink.speed = '2G'\nlink.distance = '100m'\n";
/// Devices a, b and c on one switch.
const STAR: &str = "version = 2
    links = [{ ends = ['a', 's'] }, { ends = ['s', 'b'] }, { ends = ['s', 'c'] }]
    fabric.duration = '200us'
    fabric.switches = ['s']
    fabric.devices = ['a', 'b', 'c']
";

fn run(text: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("x.toml"), text).unwrap();
    run_in(folder.path(), "run x.toml --json")
}

fn passes(text: &str) -> Value {
    run(text).exits(0).json()["scenarios"][0].take()
}

fn simulate(text: &str) -> FabricOutcome {
    text.parse::<Fabric>().unwrap().simulate().unwrap()
}

#[test]
fn a_link_and_a_fabric_of_its_two_devices_put_the_same_counts_in_their_reports() {
    let rest = "ports.all.credits = 2\ntraffic.a = { to = 'b', frame_bytes = 128, faults = ['rrdy-lost@3'] }";
    let link = passes(&format!("{LINK}link.duration = '200us'\n{rest}"));
    let fabric = passes(&format!(
        "version = 2\nlinks = [{{ ends = ['a', 'b'], distance = '100m', login = 'elp' }}]
         fabric = {{ speed = '2G', duration = '200us', devices = ['a', 'b'] }}\n{rest}"
    ));
    assert_eq!((&link["ports"], &link["digest"]), (&fabric["variants"][0]["ports"], &fabric["digest"]));
    assert_eq!(link["ports"]["a"]["limited_by"], "credits");
}

#[test]
fn a_link_has_variants_a_verdict_class_2_and_extenders() {
    let report = passes(&format!(
        "{LINK}ports.b.credits = 4\ntraffic.a = {{ frames = 200, frame_bytes = 128 }}\nexpect.b.frames_delivered.min = 200
         [[variants]]\nname = 'slow'\nports.b.drain = '20%'
         expect = {{ verdict = 'slow-drain', culprit = 'b', traffic.a.rate.max = 0.21 }}
         [[variants]]\nname = 'class 2'\ntraffic.a.class = 2\nexpect.a.acks_in = 'b.acks_out'\nexpect.b.acks_out = 200
         [[variants]]\nname = 'extended'\nlink = {{ distance = '2km', extender_buffers = 64 }}\nports.all.bb_sc_n = 0
         expect.a.utilization.min = 0.95
         [[variants]]\nname = 'more'\nports.all.credits = 9\nexpect.a.tx_credits = 9"
    ));
    assert_eq!(report["variants"].as_array().unwrap().len(), 4);
    let lost_ack = "traffic.a = { frames = 9, class = 2, ee_credits = 1, ack_timeout = '0s', faults = ['crc@2'] }";
    run(&format!("{LINK}{lost_ack}")).exits(1).prints("no end-to-end credit");
    run(&format!("{LINK}traffic.a.frames = 1\nexpect.verdict = 'deadlock'")).exits(1).prints("got healthy");
}

#[test]
fn a_fabric_has_pause_lanes_to_a_device_timed_flows_and_keys_that_refer_to_others() {
    let traffic = "traffic.a = { to = 'b', duration = '50us' }\nexpect.ports.b.sink_good_frames = 'a.frames_out'\n";
    let report = passes(&format!("{STAR}fabric.flow = 'pause'\nports.b.drain = '50%'\n{traffic}"));
    let ports = &report["variants"][0]["ports"];
    assert!(ports["b"]["xoff_out"].as_u64() > Some(0) && ports["s:a"]["xoff_out"].as_u64() > Some(0), "{ports}");
    passes(&format!("{}{traffic}expect.ports.a.frames_out = 10", STAR.replace("'b'] }", "'b'], lanes = 2 }")));
}

#[test]
fn a_fabric_replays_a_capture_to_the_device_that_it_names() {
    let folder = tempfile::tempdir().unwrap();
    run_in(folder.path(), "sim --distance 0m --frames 7 --frame-bytes 36-400 --pcap frames.pcap").exits(0);
    let flow =
        "traffic.b = { to = 'c', replay = 'frames.pcap' }\nexpect.ports.c = { frames_delivered = 7, crc_errors = 0 }";
    fs::write(folder.path().join("x.toml"), format!("{STAR}{flow}")).unwrap();
    run_in(folder.path(), "run x.toml").exits(0);
}

#[test]
fn an_overrun_or_a_stall_fails_either_unless_it_is_expected() {
    let overrun = "ports.b = { credits = 4, drain = '30%', reset_on_overrun = false }\nports.all.bb_sc_n = 0\n";
    let surplus = |port| format!("events = [{{ at = '20us', port = '{port}', faults = ['rrdy-extra@next=3'] }}]\n");
    let (of_link, of_star) =
        ("traffic.a = { frames = 99, frame_bytes = 512 }\n", "traffic.a = { to = 'b', frame_bytes = 512 }\n");
    for (start, port, sender, stall) in [
        (format!("{LINK}{of_link}"), "b", "a", "expected no stall"),
        (format!("{STAR}{of_star}"), "ports.b", "s:b", "expected traffic to keep moving"),
    ] {
        for (cause, failure, expectation) in [
            (
                overrun.to_owned() + &surplus(sender),
                "b.overruns: expected 0",
                format!("expect.{port}.overruns.min = 1"),
            ),
            ("ports.b.drain = '0%'\n".into(), stall, "expect_stall = true".into()),
        ] {
            run(&format!("{start}{cause}")).exits(1).prints(failure);
            passes(&format!("{start}{cause}{expectation}"));
        }
    }
}

#[test]
fn frames_that_are_lost_with_no_fault_fail_either_unless_that_is_expected() {
    let link = format!("{LINK}link.login = 'none'\ntraffic.a.frames = 3\nports.b.data_field_size = 256\n");
    run(&link).exits(1).prints("b.too_long: expected 0, got 3");
    passes(&format!("{link}expect.b.too_long = 3"));
    let star = format!("{STAR}traffic.a.to = 'b'\nports.b.data_field_size = 256\n");
    run(&star).exits(1).prints("got frame-loss");
    passes(&format!("{star}expect.verdict = 'frame-loss'"));
}

#[test]
fn an_overrun_fails_even_if_the_counters_that_held_it_were_cleared() {
    let link = "version = 2\nlink.flow = 'pause'\nlink.distance = '1km'\ntraffic.a.frames = 30
        ports.b = { drain = '20%', buffer_bytes = 9000 }\n";
    let clear = "events = [{ at = '500us', port = 'all', action = 'clear-counters' }]\n";
    for hidden in [clear, "link.duration = '600us'\nlink.warm_up = '500us'\n"] {
        let report = run(&format!("{link}{hidden}")).exits(1).prints("b.overruns: expected 0").json();
        assert_eq!(report["scenarios"][0]["ports"]["b"]["overruns"], 0);
    }
}

#[test]
fn what_sim_saves_passes_wherever_it_is_moved_with_its_design() {
    let (folder, example) = (tempfile::tempdir().unwrap(), "examples/credit-engine/credit_engine.v");
    ["here/rtl", "here/tests"].iter().for_each(|it| fs::create_dir_all(folder.path().join(it)).unwrap());
    fs::copy(repo_root().join(example), folder.path().join("here/rtl/credit_engine.v")).unwrap();
    for (name, flags) in [
        ("unstruck", "--frames 3 --fault rrdy-lost@50"),
        ("overrun", "--flow pause --frames 30 --drain 20% --buffer-bytes 9000"),
        ("rtl", "--frames 3 --rtl rtl/credit_engine.v --top credit_engine"),
    ] {
        run_in(&folder.path().join("here"), &format!("sim --distance 1km {flags} --save-scenario tests/{name}.toml"))
            .exits(0);
    }
    fs::rename(folder.path().join("here"), folder.path().join("there")).unwrap();
    run_in(folder.path(), "run there/tests").exits(0).prints("3 passed");
}

#[test]
fn further_register_reads_and_writes_leave_a_digest_alone() {
    let acts =
        "{ at = '30us', port = 'b', set.drain = '37%' }, { at = '30us', port = 'a', faults = ['rrdy-lost@rate=0.1'] },
        { at = '60us', port = 'a', action = 'link-reset' }";
    let idle = |at| {
        format!(
            "{{ at = '{at}ns', port = 'all', expect.frames_out.min = 0, set.r_t_tov = '100ms' }},
             {{ at = '{at}ns', port = 'all', action = 'clear-counters' }},"
        )
    };
    let idle: String = [0, 29_990, 30_000, 30_010, 59_000, 60_000, 99_999, 100_000].map(idle).concat();
    let wide = LINK.replace("2G", "16G");
    let mixed = STAR.replace("'b'] }", "'b'], speed = '2G' }");
    for start in [LINK, &wide, &mixed] {
        let start = format!(
            "{start}traffic.a = {{ to = 'b', duration = '100us', frame_bytes = '36-400', faults = ['crc@rate=0.1'] }}
             ports.b.drain = '61%'\nports.all.credits = 5\nports.all.bb_sc_n = 1\n"
        );
        let digest = |more: String| simulate(&(start.clone() + &more)).digest;
        let stated = "ports.all.r_t_tov = '100ms'\nports.all.return_delay = '0s'\nports.all.cut_through = false";
        let plain = digest(format!("events = [{acts}]"));
        assert_eq!(digest(format!("events = [{idle}{acts}]\n{stated}")), plain, "{start}");
        assert_ne!(digest(format!("events = [{}]", acts.replace("60us", "65us"))), plain, "{start}");
    }
}

#[test]
fn a_digest_tells_arbff_from_idle() {
    let digest =
        |flags| bbcredit(&format!("sim --json --speed 8G --distance 0m --frames 2 {flags}")).json()["digest"].take();
    assert_eq!(digest(""), digest("--fill-arbff on"));
    assert_ne!(digest(""), digest("--fill-arbff off"));
}

#[test]
fn slow_devices_together_fill_a_fast_link_and_every_frame_is_whole() {
    for (slow, fast, share) in [("1G", "2G", 1.0), ("8G", "10G", 0.75), ("4G", "16G", 1.0)] {
        let links = STAR.replace("'b'] }", &format!("'b'], speed = '{fast}' }}"));
        let traffic = "traffic = { a = { to = 'b', frame_bytes = 128 }, c = { to = 'b', frame_bytes = 128 } }";
        let report = passes(&format!("{links}fabric.speed = '{slow}'\nfabric.warm_up = '50us'\n{traffic}"));
        let variant = &report["variants"][0];
        for sender in ["a", "c"] {
            assert!(
                (variant["traffic"][sender]["rate"].as_f64().unwrap() - share).abs() < 0.04,
                "{}",
                variant["traffic"]
            );
        }
        let port = &variant["ports"]["b"];
        assert_eq!(json!([port["speed"], port["sink_missing_frames"], port["aborted_in"]]), json!([fast, 0, 0]));
    }
}

#[test]
fn leaping_changes_nothing_where_speeds_differ() {
    let links = STAR.replace("'b'] }", "'b'], speed = '10G', distance = '50m' }").replace("200us", "2ms");
    let fabric: Fabric = format!("{links}traffic.a = {{ to = 'b', gap = '600us' }}").parse().unwrap();
    let mut options = bbcredit::scenario::SimOptions::default();
    options.every_cycle = true;
    let [leaping, plain] = [fabric.simulate(), fabric.simulate_with(&options)].map(|it| it.unwrap().variants.remove(0));
    assert_eq!((&leaping.digest, &leaping.ports, leaping.cycles), (&plain.digest, &plain.ports, plain.cycles));
    assert_eq!(leaping.traffic["a"].frames_delivered, 4);
}

/// `hosts` devices on one switch, each sending to the next.
fn star(hosts: usize) -> String {
    let each = |entry: &dyn Fn(usize) -> String| (0..hosts).map(entry).collect::<Vec<_>>().join(", ");
    format!(
        "version = 2\nlinks = [{}]\ntraffic = {{ {} }}
         fabric = {{ speed = '1G', duration = '100us', switches = ['s'], devices = [{}] }}",
        each(&|host| format!("{{ ends = ['h{host}', 's'] }}")),
        each(&|host| format!("h{host} = {{ to = 'h{}', frames = 9, frame_bytes = 512 }}", (host + 1) % hosts)),
        each(&|host| format!("'h{host}'")),
    )
}

#[test]
fn a_fabric_of_256_links_takes_no_more_link_time_than_one_of_two() {
    let [small, large] = [2, 256].map(|hosts| simulate(&star(hosts)));
    assert!(large.passed() && large.variants[0].traffic.values().all(|flow| flow.frames_delivered == 9), "{large}");
    assert_eq!(large.variants[0].cycles, small.variants[0].cycles);
    assert!(star(257).parse::<Fabric>().unwrap_err().to_string().contains("the limit is 256"));
}
