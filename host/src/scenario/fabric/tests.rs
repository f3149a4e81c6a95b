use super::*;

/// Devices x and y on switch s, and z on switch t.
const BASE: &str = r#"
version = 1
links = [{ ends = ["x", "s"] }, { ends = ["y", "s"] }, { ends = ["s", "t"] }, { ends = ["t", "z"] }]
fabric = { speed = "1G", duration = "300us", switches = ["s", "t"], devices = ["x", "y", "z"] }
ports.all.credits = 4
traffic.x = { to = "z", frame_bytes = 128 }
"#;

fn with_variant(lines: &str) -> String {
    format!("{BASE}[[variants]]\nname = 'v'\n{lines}")
}

#[track_caller]
fn is_refused(text: &str, reason: &str) {
    let problem = text.parse::<Fabric>().unwrap_err().to_string();
    assert!(problem.contains(reason), "no {reason:?} in: {problem}");
}

#[test]
fn a_mistake_in_the_layout_is_named() {
    for (right, wrong, reason) in [
        ("version = 1", "version = 3", "has version 3"),
        ("duration", "duraton", "line 4: unknown key `duraton`; did you mean `duration`?"),
        ("300us", "11s", "the limit is 10s"),
        ("300us", "1us", "at least 100us"),
        (r#"["y", "s"]"#, r#"["y", "ss"]"#, "there is no node \"ss\"; did you mean `s`?"),
        (r#"["y", "s"]"#, r#"["y", "s", "t"]"#, "two different ends"),
        (r#"["y", "s"]"#, r#"["y", "x"]"#, "a device has one port"),
        (r#"["s", "t"] }"#, r#"["s", "t"] }, { ends = ["t", "s"] }"#, "two links join t and s"),
        (r#"{ ends = ["s", "t"] },"#, "", "the way to z ends at s"),
        (r#""y", "z"]"#, r#""y", "z", "s"]"#, "two nodes are named s"),
        (r#""y", "z"]"#, r#""y", "z", "w"]"#, "w is on no link"),
        (r#""y", "z"]"#, r#""y", "z", "a:b"]"#, "cannot name a node"),
    ] {
        is_refused(&BASE.replacen(right, wrong, 1), reason);
    }
}

#[test]
fn a_mistake_in_a_variant_is_named() {
    for (lines, reason) in [
        ("expect.ports.x.frames_ot = 1", "line 9: unknown key `frames_ot`; did you mean `frames_out`?"),
        ("seed = 2", "the same for all variants"),
        ("expect.traffic.x.rat = 1", "did you mean `rate`?"),
        ("expect.verdict = 'dedlock'", "did you mean `deadlock`?"),
        ("expect.ports.x.link_up = 1", "write true or false"),
        ("expect.traffic.y.rate = 1", "\"y\" sends no traffic"),
        ("ports.'s:z'.credits = 1", "variant \"v\": there is no port \"s:z\""),
        ("routes = [{ at = 't', to = 'z', via = 's' }]", "loop through s:t"),
        ("routes = [{ at = 's', to = 'z', via = 'y' }]", "the way to z ends at y"),
        ("routes = [{ at = 's', to = 'z', lane = 1 }]", "s:t has no lane 1"),
        ("routes = [{ at = 's', to = 'x', via = 't' }]\ntraffic.x.class = 2", "for its ACKs"),
        ("links = [{ ends = ['x', 'z'] }]", "cannot add one"),
        ("links = [{ ends = ['x', 's'], lanes = 2 }]\nroutes = [{ at = 's', to = 'x', lane = 1 }]", "only lane 0"),
        ("links = [{ ends = ['x', 's'], speed = '25G' }]", "only under pause"),
        ("links = [{ ends = ['s', 't'], lanes = 5 }]", "must be 1 to 4"),
        ("links = [{ ends = ['s', 't'], lanes = 2, extender_buffers = 9 }]", "cannot carry lanes"),
        ("traffic.x.ee_credits = 4", "need `class = 2`"),
        ("traffic.x.load = '0%'", "0.1% or more"),
        ("traffic.y.load = '5%'", "it needs `to`"),
        ("events = [{ at = '1ms', port = 'x', action = 'link-reset' }]", "the run ends at 300us"),
        ("[[variants]]\nname = 'v'", "two variants"),
    ] {
        is_refused(&with_variant(lines), reason);
    }
}

#[test]
fn bb_sc_with_lanes_is_refused_with_the_reason() {
    let lanes = |lines| with_variant(&format!("links = [{{ ends = ['t', 's'], lanes = 2 }}]\n{lines}"));
    for lines in ["ports.all.bb_sc_n = 4", "events = [{ at = '0s', port = 't', set.bb_sc_n = 1 }]"] {
        is_refused(&lanes(lines), "cannot have both lanes and BB_SC: a checkpoint names no lane");
    }
    assert!(lanes("ports = { all.bb_sc_n = 4, 's:t'.bb_sc_n = 0, 't:s'.bb_sc_n = 0 }").parse::<Fabric>().is_ok());
}

#[cfg(feature = "sim")]
mod verdicts {
    use super::*;

    fn run(text: &str) -> VariantOutcome {
        let outcome = text.parse::<Fabric>().unwrap().simulate().unwrap().variants.remove(0);
        assert_eq!(outcome.violations, []);
        outcome
    }

    #[track_caller]
    fn finds(lines: &str, verdict: FabricVerdict, culprit: &str) -> VariantOutcome {
        let outcome = run(&with_variant(lines));
        let Finding { verdict: found, culprit: blamed, .. } = &outcome.finding;
        assert_eq!((*found, blamed.as_deref().unwrap_or("")), (verdict, culprit), "{outcome:#}");
        outcome
    }

    #[test]
    fn switches_keep_line_rate_order_and_content_even_for_the_smallest_frames() {
        let outcome = finds("ports.all.credits = 16\ntraffic.x.frame_bytes = 36", FabricVerdict::Healthy, "");
        let sink = &outcome.ports["z"].snapshot.sink;
        assert!(outcome.traffic["x"].rate > 0.95 && sink.sink_good_frames > 500, "{outcome:#}");
        assert_eq!([sink.sink_content_errors, sink.sink_order_errors, sink.sink_missing_frames], [0; 3]);
    }

    #[test]
    fn switches_keep_line_rate_with_frames_of_mixed_sizes() {
        let text = with_variant("ports.all.credits = 32\ntraffic.x.frame_bytes = '36-2148'");
        let outcome = run(&text.replace("duration = \"300us\"", "duration = '3ms', warm_up = '500us'"));
        assert!(
            outcome.traffic["x"].rate > 0.985 && outcome.ports["s:x"].snapshot.status.buffers_used == 0,
            "{outcome:#}"
        );
        assert_eq!(outcome.ports["z"].snapshot.sink.sink_missing_frames, 0);
    }

    #[test]
    fn a_stopped_device_backs_up_into_the_credits_and_one_frame_per_switch() {
        let outcome = finds("ports.z.drain = '0%'", FabricVerdict::Starvation, "z");
        assert_eq!(outcome.finding.trail, ["x", "s:t", "t:z"]);
        assert_eq!(outcome.ports["x"].snapshot.get(bbcredit_hdl::registers::counters::FRAMES_OUT), 3 * 4 + 2);
        assert_eq!(outcome.misses[0].what, "verdict", "a breakdown that nobody expected fails");
    }

    #[test]
    fn waiting_is_put_down_to_the_device_the_distance_or_the_load() {
        finds("ports.z.drain = '80%'", FabricVerdict::SlowDrain, "z");
        finds("links = [{ ends = ['s', 't'], distance = '2km' }]", FabricVerdict::TooFewCredits, "s:t");
        finds("links = [{ ends = ['t', 'z'], distance = '2km' }]", FabricVerdict::TooFewCredits, "t:z");
        finds("traffic.y = { to = 'z', frame_bytes = 128 }", FabricVerdict::Oversubscribed, "s:t");
    }

    #[test]
    fn lost_credit_is_found_while_traffic_still_moves_unless_bb_sc_mends_it() {
        let loss = "events = [{ at = '0s', port = 's:t', faults = ['rrdy-lost@3'] }]\n";
        finds(loss, FabricVerdict::Healthy, "");
        let lanes = "links = [{ ends = ['s', 't'], lanes = 3 }]\nroutes = [{ at = 's', to = 'z', lane = 2 }]";
        for link in ["ports.s.bb_sc_n = 0", lanes] {
            assert_eq!(finds(&format!("{loss}{link}"), FabricVerdict::CreditLoss, "s:t").ports["s:t"].credits_lost, 1);
        }
    }

    #[test]
    fn credit_that_bb_sc_gives_back_after_a_pause_is_no_loss() {
        let lines = "events = [{ at = '0s', port = 'x', faults = ['rrdy-lost@1'] }]
            ports.all.bb_sc_n = 1
            traffic.x = { to = 'z', frame_bytes = 128, load = '1%' }";
        let outcome = finds(lines, FabricVerdict::Healthy, "");
        assert!(outcome.finding.summary.concat().contains("x to s:x: BB_SC recovered 1 lost credit"), "{outcome:#}");
    }

    #[test]
    fn a_fabric_that_loses_its_frames_is_not_healthy() {
        finds("events = [{ at = '0s', port = 'x', faults = ['crc@rate=1'] }]", FabricVerdict::FrameLoss, "x");
        finds("ports.z.data_field_size = 256\ntraffic.x.frame_bytes = 512", FabricVerdict::FrameLoss, "t:z");
    }

    #[test]
    fn an_outage_is_named_and_waiting_that_nothing_explains_is_undecided() {
        let outage = "events = [{ at = '20us', port = 'z', action = 'pull-cable' },
            { at = '200us', port = 'z', action = 'replace-cable' }]";
        let summary = finds(outage, FabricVerdict::LinkDown, "t:z").finding.summary;
        assert!(summary.concat().contains("The link of t:z was down for"), "{summary:?}");

        let stuck_extender = "links = [{ ends = ['s', 't'], distance = '2km', extender_buffers = 20 }]
            ports.all.bb_sc_n = 0
            events = [{ at = '0s', port = 's:t', faults = ['rrdy-lost@1-4'] }]";
        finds(stuck_extender, FabricVerdict::Undecided, "");
    }

    #[test]
    fn a_link_that_is_down_is_named() {
        finds("ports.y.online = false", FabricVerdict::LinkDown, "y");
        finds("events = [{ at = '100us', port = 't:s', action = 'pull-cable' }]", FabricVerdict::LinkDown, "s:t");
    }

    #[test]
    fn extenders_pass_back_pressure_on_and_lose_nothing() {
        let lines = "links = [{ ends = ['s', 't'], distance = '2km', extender_buffers = 20 }]
            ports = { all.bb_sc_n = 0, z.drain = '50%' }
            traffic.z = { to = 'x', frame_bytes = 128 }";
        let outcome = finds(lines, FabricVerdict::SlowDrain, "z");
        assert!(outcome.traffic["z"].rate > 0.9, "{outcome:#}");
        assert!(outcome.ports.values().all(|port| port.snapshot.sink.sink_missing_frames == 0));
    }

    #[test]
    fn a_deadlock_that_a_drop_breaks_is_still_reported() {
        let shipped = include_str!("../../../../tests/scenarios/fabric/deadlock.toml");
        let ring = shipped.split("[[variants]]").next().unwrap();
        let finding = run(&ring.replace("credits = 4", "credits = 4\ncongestion_drop_timeout = '200us'")).finding;
        assert_eq!((finding.verdict, finding.cycle.join(" ")), (FabricVerdict::Deadlock, "a:b b:c c:a".into()));
        assert!(finding.summary.concat().contains("broke it"), "{finding:?}");
    }

    #[test]
    fn every_kind_of_expectation_can_fail() {
        let lines = "[variants.expect]
            verdict = 'deadlock'
            culprit = 'z'
            cycle = ['s:t']
            victims = ['x']
            traffic.x.kept.max = 0.5
            ports.t.acks_in = 0";
        let missed: Vec<_> = run(&with_variant(lines)).misses.into_iter().map(|miss| miss.what).collect();
        assert_eq!(missed, ["verdict", "culprit", "cycle", "victims", "traffic.x.kept", "t:s.acks_in", "t:z.acks_in"]);
    }

    #[test]
    fn a_refused_setting_names_the_port() {
        let fabric: Fabric =
            with_variant("traffic.x.class = 2\nports.z.buffers = 16\nports.z.credits = 17").parse().unwrap();
        assert!(fabric.simulate().unwrap_err().to_string().contains("port z: it has 16 receive buffers"));
    }
}
