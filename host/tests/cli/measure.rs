//! `size --measure`, `sweep`, and the pictures of `sim`.

use std::fs;

use serde_json::Value;

use crate::board::Served;
use crate::support::{bbcredit, repo_root};

fn measured(flags: &str) -> Value {
    bbcredit(&format!("size --measure --threads 1 --json {flags}")).exits(0).json()["measured"].take()
}

fn swept(flags: &str) -> Vec<Value> {
    bbcredit(&format!("sweep --json {flags}")).exits(0).json()["points"].as_array().unwrap().clone()
}

fn share(point: &Value) -> f64 {
    point["utilization"].as_f64().unwrap()
}

#[test]
fn full_frames_over_100_km_reach_line_rate_with_51_and_100_credits_and_one_fewer_with_cut_through() {
    for (flags, credits) in [("1G", 51), ("2G", 100), ("1G --cut-through", 50), ("2G --cut-through", 99)] {
        let found = measured(&format!("--distance 100km --speed {flags}"));
        assert_eq!(found["credits"], credits, "{flags}");
        let runs = found["runs"].as_array().unwrap();
        assert_eq!(runs.len(), 2, "the calculated figure is right");
        assert!(share(&runs[0]) == 1.0 && (0.98..1.0).contains(&share(&runs[1])), "{found}");
    }
}

#[test]
fn a_link_that_needs_more_than_all_the_buffers_says_so() {
    bbcredit("size --measure --threads 1 --speed 4G --distance 120km --frame-bytes 36")
        .exits(1)
        .prints("8192 buffers are too few");
}

#[test]
fn a_board_measures_what_the_simulator_does_and_refuses_another_speed() {
    let (board, link) = (Served::start(), "--distance 2km --frame-bytes 1024");
    let on_board = board.json(&format!("size --measure {link}"));
    let simulated = measured(&format!("--speed {} {link}", on_board["speed"].as_str().unwrap()));
    assert_eq!(on_board["measured"]["credits"], simulated["credits"]);
    assert!((share(&on_board["measured"]["runs"][1]) - share(&simulated["runs"][1])).abs() < 0.01, "{on_board}");
    board.run(&format!("size --measure --speed 16G {link}")).exits(2).complains("the board runs at");
}

#[test]
fn a_board_measures_with_all_of_its_pool_but_the_senders_bank() {
    let board = Served::start();
    let found = board.json("size --measure --distance 2km --frame-bytes 36")["measured"].take();
    assert_eq!([&found["credits"], &found["buffers"]], [75, 104]);
    board.run("size --measure --distance 3km --frame-bytes 36").exits(1);
}

#[test]
fn throughput_rises_in_step_with_credits_whatever_the_jobs() {
    let points = swept("--distance 2km --credits 1,2,4,8");
    // 20us of light, two passes of 537 words and 34 cycles, against a frame and its gap.
    let each = 543.0 / (2125.0 + 2.0 * 537.0 + 34.0);
    for (point, credits) in points.iter().zip([1.0, 2.0, 4.0, 8.0]) {
        assert!((share(point) - f64::min(1.0, credits * each)).abs() < 0.002, "{point}");
        assert!(share(point) <= point["ideal_utilization"].as_f64().unwrap());
    }
    assert_eq!(swept("--distance 2km --credits 1,2,4,8 --jobs 1"), points);
}

#[test]
fn lost_credits_stall_a_link_unless_bb_sc_is_on() {
    let [off, on] = &swept("--distance 500m --frame-bytes 256 --credits 24 --loss-rate 0.05 --bb-sc-n 0,2")[..] else {
        panic!("two points")
    };
    assert!(off["stalled"] == true && share(off) < 0.3 && off["credits_restored"] == 0, "{off}");
    assert!(on["stalled"] == false && share(on) > 0.99 && on["credits_restored"].as_u64() > Some(50), "{on}");
}

#[test]
fn a_sweep_writes_a_table_csv_and_a_curve_for_each_value_of_a_second_figure() {
    let folder = tempfile::tempdir().unwrap();
    let [csv, plot] = ["points.csv", "points.svg"].map(|name| folder.path().join(name));
    let flags = format!("--credits 2,4 --distance 0m..2km:1km --csv {} --plot {}", csv.display(), plot.display());
    bbcredit(&format!("sweep --frame-bytes 512 {flags}")).exits(0).prints("Credits  Distance  Of line rate");
    let (csv, plot) = (fs::read_to_string(csv).unwrap(), fs::read_to_string(plot).unwrap());
    assert!(csv.lines().count() == 7 && csv.contains("\n4,1,2,512,"), "{csv}");
    assert!(["2 credits", "4 credits", "distance, km", "ideal"].iter().all(|text| plot.contains(text)));
}

#[test]
fn any_flag_of_sim_and_any_key_can_be_swept() {
    let link = "--distance 100m --frame-bytes 256";
    for (flags, name, shares) in [
        ("--drain 20%,90%", "drain", [0.2, 0.9]),
        ("--vary ports.b.drain=20%,50%", "ports.b.drain", [0.2, 0.5]),
        ("--load 30%..60%:30% --duplex", "load", [0.3, 0.6]),
        ("--drain 50% --vary link.lanes=1,2", "link.lanes", [0.5, 0.5]),
        ("--drain 50% --vary link.flow=credit,pause", "link.flow", [0.5, 0.5]),
        ("--drain 50% --vary ports.all.buffers=8,64", "ports.all.buffers", [0.5, 0.5]),
        ("--duration 200us --vary traffic.a.faults=[],['crc@1,2']", "traffic.a.faults", [1.0, 1.0]),
    ] {
        let points = swept(&format!("{link} {flags}"));
        assert!(points.len() == 2 && points[0][name] != points[1][name], "{points:?}");
        assert!(points.iter().zip(shares).all(|(it, wanted)| (share(it) - wanted).abs() < 0.01), "{points:?}");
    }
    let points = swept(&format!("{link} --drain 50%"));
    assert!(share(&points[0]) < 0.4 && (share(points.last().unwrap()) - 0.5).abs() < 0.01, "the credits vary");
}

#[test]
fn a_sweep_changes_a_fabric_in_every_variant_and_finds_the_speed_that_cures_it() {
    let folder = tempfile::tempdir().unwrap();
    let [csv, plot] = ["points.csv", "points.svg"].map(|name| folder.path().join(name));
    let file = "tests/scenarios/fabric/speed-mismatch.toml --vary fabric.duration=300us";
    let points =
        swept(&format!("{file} --vary links.host:edge.speed=2G,4G --csv {} --plot {}", csv.display(), plot.display()));
    let verdicts: Vec<_> = points.iter().map(|point| point["verdict"].as_str().unwrap()).collect();
    assert_eq!(verdicts, ["oversubscribed", "healthy", "oversubscribed", "healthy", "healthy", "healthy"]);
    assert!(
        fs::read_to_string(csv)
            .unwrap()
            .starts_with("variant,verdict,culprit,array_rate,tape_rate,links.host:edge.speed")
    );
    assert!(fs::read_to_string(plot).unwrap().contains("host at 4G: tape"));
}

#[test]
fn a_sweep_varies_a_parameter_of_the_users_design() {
    let folder = tempfile::tempdir().unwrap();
    let (path, example) = (folder.path().join("engine.v"), repo_root().join("examples/credit-engine/credit_engine.v"));
    let printing = "parameter DEPTH = 0;\ninitial if (DEPTH == 8) $fatal(1, \"depth %0d\", DEPTH);\nendmodule";
    fs::write(&path, fs::read_to_string(example).unwrap().replace("endmodule", printing)).unwrap();
    let flags = format!("--distance 0m --rtl {} --top credit_engine -G DEPTH=1,8 -j1 --csv -", path.display());
    bbcredit(&format!("sweep {flags}")).exits(1).prints(",design,DEPTH").prints("credit_engine,1").complains("depth 8");
}

#[test]
fn a_sweep_that_cannot_be_made_is_refused_before_it_runs() {
    for (flags, complaint) in [
        ("--credits 8", "nothing varies"),
        ("--distance 1..5", "unit"),
        ("--credits 1..999:1 --bb-sc-n 0,1", "limit is 1000"),
        ("--plot out.png", "must end in .svg"),
        ("--against distance", "does not vary"),
        ("--credits 0,1", "credits"),
        ("--credits 1,,2", "empty value"),
        ("--vary ports.b.drian=20%,50%", "did you mean `drain`?"),
        ("--vary ports.b.drain", "gives no values"),
        ("--vary seed=1,2 --vary seed=3", "twice"),
        ("--vary events.0.at=1us,2us", "sequence"),
        ("tests/scenarios/fabric/victim.toml", "nothing varies"),
        ("tests/scenarios/fabric/victim.toml --credits 1,2", "cannot be used with"),
        ("tests/scenarios/fabric/victim.toml --vary links.5.distance=1m,2m", "has no entry"),
        ("--csv no/such/folder.csv", "cannot write"),
    ] {
        bbcredit(&format!("sweep {flags}")).exits(2).complains(complaint);
    }
}

#[test]
fn pictures_mark_only_what_happened_and_change_no_result() {
    let folder = tempfile::tempdir().unwrap();
    let [plot, diagram] = ["plot.svg", "diagram.svg"].map(|name| folder.path().join(name));
    let draw = |flags: &str| {
        let run = format!("sim --json --threads 1 --distance 1km --credits 4 --frames 24 {flags}");
        let drawn = bbcredit(&format!("{run} --plot {} --diagram {}", plot.display(), diagram.display())).exits(0);
        assert_eq!(drawn.json(), bbcredit(&run).json());
        [&plot, &diagram].map(|path| fs::read_to_string(path).unwrap())
    };
    let [plot, diagram] = draw("");
    assert!(plot.contains("BB_SCr reaches a") && !plot.contains("lost") && !plot.contains("reset"));
    assert!(diagram.contains("R_RDY") && !diagram.contains("lost"));
    let [plot, diagram] = draw("--fault rrdy-lost@1-4 --credit-loss-timeout 100us");
    assert!(plot.contains("word lost at a") && !plot.contains("word lost at b") && plot.contains("link reset"));
    assert_eq!(diagram.matches("lost").count(), 4);
}

#[test]
fn a_diagram_shows_a_credits_whole_round_however_many_frames_that_takes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("diagram.svg");
    for link in ["50km --credits 64 --frames 256", "10km --credits 2000 --frames 2500 --frame-bytes 36 --duplex"] {
        bbcredit(&format!("sim --threads 1 --distance {link} --diagram {}", path.display())).exits(0);
        let diagram = fs::read_to_string(&path).unwrap();
        assert!(diagram.contains("R_RDY") && diagram.matches("<polygon").count() <= 100, "{link}");
    }
}

#[test]
fn a_sweep_too_short_for_a_steady_rate_says_so() {
    bbcredit("sweep --distance 2km --credits 1,2 --duration 50us").exits(0).complains("the first burst");
}

#[test]
#[cfg(unix)]
fn a_hang_up_ends_a_sweep_with_its_finished_points_kept_and_no_hidden_file() {
    let folder = tempfile::tempdir().unwrap();
    // The tests themselves may be under `nohup`.
    let line = "env --default-signal=HUP bbcredit sweep -j1 --distance 0km..900km:1km --frame-bytes 36 --csv a.csv 2> progress &
        until grep -qs ' runs' progress; do sleep 0.2; done; kill -HUP $!; wait $!";
    let output = crate::outputs::shell(folder.path(), line);
    assert_eq!(output.status.code(), Some(128 + 1));
    assert!(std::fs::read_to_string(folder.path().join("a.csv")).unwrap().contains("\n4,0,32,36,"));
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 2);
}
