//! An FCoE link. Its buffer has room for all that can happen to it, so it must drop nothing.

use std::fmt::Write as _;

use bbcredit::sizing::{Link, pause_headroom};
use bbcredit::units::{Distance, Speed};
use fastrand::Rng;

use super::pick;
use super::timeline::{Timeline, interval};

const MOST_UPSETS: u64 = 11;
const HIGHEST_THRESHOLD: u64 = 12_000;
/// What the line carries between an XOFF and its repeat, for each of its quanta.
const BYTES_PER_QUANTUM: u64 = 32;
const FULL_FRAME_BYTES: u64 = 2200;

fn thresholds(random: &mut Rng) -> [String; 2] {
    let pause = random.u64(1..=HIGHEST_THRESHOLD);
    [format!("pause_threshold = {pause}"), format!("resume_threshold = {}", random.u64(..pause))]
}

pub fn link(random: &mut Rng) -> String {
    let (speed, metres) = (pick(random, &[Speed::E10, Speed::E25, Speed::E40]), pick(random, &[0, 30, 300]));
    let distance: Distance = format!("{metres}m").parse().unwrap();
    let mut link = Link::default();
    (link.speed, link.distance) = (Some(speed), Some(distance));
    // A lost XOFF is mended only by its repeat, so a link that loses words has short pauses and room for each loss.
    let is_lossy = random.u32(..3) == 0;
    let quanta: &[u64] = if is_lossy { &[128, 200, 500] } else { &[128, 200, 500, 4000, 65_535] };
    let spare = if is_lossy { MOST_UPSETS * (500 * BYTES_PER_QUANTUM + FULL_FRAME_BYTES) } else { 0 };
    let buffer = HIGHEST_THRESHOLD + pause_headroom(&link).unwrap().headroom_bytes + spare;

    let mut timeline = Timeline::new(speed);
    for _ in 0..random.u64(2..=MOST_UPSETS) {
        timeline.now += interval(random);
        let port = pick(random, &["a", "b", "all"]);
        let upset = match random.u32(..if is_lossy { 12 } else { 7 }) {
            0..3 => format!("set.pause_quanta = {}", pick(random, quanta)),
            3 => thresholds(random).map(|it| format!("set.{it}")).join(", "),
            4 => format!("set.buffer_bytes = {}", buffer + random.u64(..20_000)),
            5 => format!("set.drain = \"{}%\"", random.u32(10..=100)),
            6 => format!("set.drain_hold = {}", timeline.time(random.u64(..40))),
            7 => {
                timeline.add(interval(random), port, "action = \"replace-cable\"");
                "action = \"pull-cable\"".into()
            }
            _ => format!("faults = [\"{}@next=1\"]", pick(random, &["xoff-lost", "xon-lost", "crc"])),
        };
        timeline.add(0, port, &upset);
    }

    let end = timeline.time(timeline.last() + 20_000);
    let mut text =
        format!("{}[link]\nflow = \"pause\"\nspeed = \"{speed}\"\ndistance = \"{distance}\"\n", timeline.toml());
    for (port, peer) in [("a", "b"), ("b", "a")] {
        let (quanta, drain) = (pick(random, quanta), pick(random, &[10, 20, 50, 100]));
        writeln!(text, "[ports.{port}]\nbuffer_bytes = {buffer}\n{}", thresholds(random).join("\n")).unwrap();
        writeln!(text, "pause_quanta = {quanta}\ndrain = \"{drain}%\"").unwrap();
        let sizes = pick(random, &["36", "\"36-200\"", "\"36-2148\"", "2148"]);
        writeln!(text, "[traffic.{port}]\nduration = {end}\nframe_bytes = {sizes}").unwrap();
        writeln!(text, "[expect.{port}]\noverruns = 0\nsink_content_errors = 0\nsink_order_errors = 0").unwrap();
        writeln!(text, "buffered_bytes = 0\nholding_peer = false\ntimeout_discards = 0").unwrap();
        text += &if is_lossy {
            // A fault need not strike: a port that is never congested sends no pause frame.
            format!("frames_delivered = \"{port}.sink_good_frames\"\nfaults_injected.max = {MOST_UPSETS}\n")
        } else {
            format!("sink_good_frames = \"{peer}.frames_out\"\npaused = false\n")
        };
    }
    text
}
