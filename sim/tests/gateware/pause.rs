//! The pause port between a scripted MAC and a scripted user.

use std::collections::VecDeque;

use bbcredit_hdl::PausePort;
use bbcredit_hdl::protocol::*;
use bbcredit_hdl::registers::counters::{Counter, FIRST_OFFSET};
use bbcredit_hdl::registers::pause::counters as c;
use fastrand::Rng;

use crate::bench::{Bench, uninitialised};
use crate::equivalence::{assert_equivalent, chance};

/// No power of two, and no whole number of frames.
const BUILT_BYTES: u32 = 10_008;
const TICK_CYCLES: u64 = 16;
const CODES: [(u32, u8); 9] = [
    (SOF_F, 0x28),
    (SOF_I2, 0x2D),
    (SOF_N2, 0x35),
    (SOF_I3, 0x2E),
    (SOF_N3, 0x36),
    (EOF_N, 0x41),
    (EOF_T, 0x42),
    (EOF_NI, 0x49),
    (EOF_A, 0x50),
];

fn hex(text: &str) -> Vec<u8> {
    let digits = text.replace(' ', "");
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}

fn frame(sof: u32, content: &[u8], eof: u32) -> Vec<u8> {
    [&sof.to_le_bytes(), content, &crc32fast::hash(content).to_le_bytes(), &eof.to_le_bytes()].concat()
}

fn of_bytes(bytes: usize, fill: u8) -> Vec<u8> {
    frame(SOF_I3, &vec![fill; bytes - 12], EOF_T)
}

fn encapsulated(frame: &[u8]) -> Vec<u8> {
    let code = |word: &[u8]| CODES.iter().find(|row| row.0.to_le_bytes() == word).unwrap().1;
    let (header, end) = (hex("020000000002 020000000001 8100 6064 8906"), frame.len() - 4);
    [&header[..], &[0; 13], &[code(&frame[..4])], &frame[4..end], &[code(&frame[end..]), 0, 0, 0]].concat()
}

fn pause_frame(priority: usize, quanta: u16) -> Vec<u8> {
    let mut bytes = hex("0180C2000001 020000000001 8808 0101");
    bytes.resize(60, 0);
    bytes[17] = 1 << priority;
    bytes[18 + 2 * priority..][..2].copy_from_slice(&quanta.to_be_bytes());
    bytes
}

/// Frames for one of the port's inputs, each perhaps flagged.
#[derive(Default)]
struct Source {
    frames: VecDeque<(Vec<u8>, bool)>,
    sent: usize,
    is_offering: bool,
    /// It offers nothing from this byte of its last frame on.
    stalls_at: Option<usize>,
}

/// Frames from one of its outputs, with the cycle at which each was first offered.
#[derive(Default)]
struct Taken {
    frames: Vec<Vec<u8>>,
    starts: Vec<u64>,
    current: Vec<u8>,
}

struct Rig {
    bench: Bench,
    random: Rng,
    cycle: u64,
    user: Source,
    line: Source,
    sent: Taken,
    delivered: Taken,
    /// How often, in percent, each of the four streams' other ends is willing.
    eagerness: u32,
    reads: bool,
}

impl Rig {
    fn new() -> Self {
        let mut bench = Bench::of_design(&uninitialised(&PausePort::new(BUILT_BYTES), "pause"));
        for (pin, value) in [
            ("own_address", 0x02_00_00_00_00_01),
            ("peer_address", 0x02_00_00_00_00_02),
            ("vlan", 100),
            ("priority", 3),
            ("buffer_bytes", 1 << 24),
            ("pause_threshold", 1 << 23),
            ("resume_threshold", 0),
            ("pause_quanta", 0xFFFF),
            ("tick_period", 32 * TICK_CYCLES),
        ] {
            bench.set(&format!("setting_{pin}"), value);
        }
        bench.set("reset", true);
        bench.run(10);
        bench.set("reset", false);
        bench.run(300);
        let (user, line, sent, delivered) = Default::default();
        Self { bench, random: Rng::with_seed(21), cycle: 0, user, line, sent, delivered, eagerness: 100, reads: true }
    }

    fn set(&mut self, setting: &str, value: u64) {
        self.bench.set(&format!("setting_{setting}"), value);
    }

    fn step(&mut self) {
        let (bench, mut is_willing) = (&mut self.bench, || chance(&mut self.random, self.eagerness));
        for (name, source) in [("s_axis", &mut self.user), ("mac_rx", &mut self.line)] {
            let stalls = source.frames.len() == 1 && source.stalls_at == Some(source.sent);
            source.is_offering = !source.frames.is_empty() && !stalls && (source.is_offering || is_willing());
            bench.set(&format!("{name}_tvalid"), source.is_offering);
            if let Some((frame, bad)) = source.frames.front().filter(|_| source.is_offering) {
                let rest = &frame[source.sent..];
                let beat = std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0xEE));
                bench.set(&format!("{name}_tdata"), u64::from_le_bytes(beat));
                bench.set(&format!("{name}_tkeep"), 0xFF_u8 >> 8_usize.saturating_sub(rest.len()));
                bench.set(&format!("{name}_tlast"), rest.len() <= 8);
                bench.set(&format!("{name}_tuser"), rest.len() <= 8 && *bad);
            }
        }
        let outputs =
            [("mac_tx", &mut self.sent, is_willing()), ("m_axis", &mut self.delivered, self.reads && is_willing())];
        outputs.iter().for_each(|(name, _, ready)| bench.set(&format!("{name}_tready"), *ready));
        bench.model.settle();
        for (name, taken, ready) in outputs {
            if !bench.is_high(&format!("{name}_tvalid")) {
                assert!(taken.current.is_empty(), "a gap on {name} in cycle {}: a MAC aborts the frame", self.cycle);
                continue;
            }
            let get = |pin| bench.get(&format!("{name}_{pin}"));
            taken.starts.resize(taken.frames.len() + 1, self.cycle);
            if ready {
                taken.current.extend(&get("tdata").to_le_bytes()[..get("tkeep").count_ones() as usize]);
                taken.frames.extend((get("tlast") == 1).then(|| std::mem::take(&mut taken.current)));
            }
        }
        for (source, ready) in [(&mut self.user, bench.is_high("s_axis_tready")), (&mut self.line, true)] {
            if source.is_offering && ready {
                (source.sent, source.is_offering) = (source.sent + 8, false);
                if source.sent >= source.frames[0].0.len() {
                    (source.sent, _) = (0, source.frames.pop_front());
                }
            }
        }
        bench.tick();
        self.cycle += 1;
    }

    fn run(&mut self, cycles: u64) {
        (0..cycles).for_each(|_| self.step());
    }

    /// Returns just after the frame's last beat.
    fn hear(&mut self, frame: Vec<u8>, bad: bool) {
        self.line.frames.push_back((frame, bad));
        while !self.line.frames.is_empty() {
            self.step();
        }
    }

    fn counts<const N: usize>(&mut self, counters: [Counter; N]) -> [u64; N] {
        self.run(10);
        self.bench.set("counters_snapshot", true);
        self.step();
        self.bench.set("counters_snapshot", false);
        self.run(270);
        counters.map(|counter| {
            self.bench.set("counters_address", counter.offset - FIRST_OFFSET);
            self.run(2);
            self.bench.get("counters_data")
        })
    }
}

#[test]
fn frames_of_every_shape_cross_both_ways_whoever_stalls() {
    for eagerness in [100, 60, 40] {
        let mut rig = Rig::new();
        rig.eagerness = eagerness;
        let sizes = (36..=100).step_by(4).chain([2140, 2144, 2148, 36, 40, 36, 1000, 2148, 2148, 44]).enumerate();
        let make = |(at, bytes): (usize, usize)| {
            let content: Vec<_> = (12..bytes).map(|_| rig.random.u8(..)).collect();
            frame(SOFS[at % 5], &content, [EOF_N, EOF_T][at / 2 % 2])
        };
        let frames: Vec<_> = sizes.map(make).collect();
        for frame in &frames {
            let (mut unsealed, end) = (frame.clone(), frame.len());
            unsealed[end - 8..end - 4].fill(0x77);
            unsealed[end - 3] |= (EOF_POSITIVE_FORM >> 8) as u8 * rig.random.u8(..2);
            rig.user.frames.push_back((unsealed, false));
            rig.line.frames.push_back((encapsulated(frame), false));
        }
        rig.run(6000);
        assert_eq!(rig.sent.frames, frames.iter().map(|it| encapsulated(it)).collect::<Vec<_>>());
        assert_eq!(rig.delivered.frames, frames);
        let (count, bytes) = (frames.len() as u64, frames.concat().len() as u64);
        let counted = rig.counts([c::FRAMES_IN, c::FRAMES_OUT, c::FRAMES_DELIVERED, c::BYTES_IN, c::BYTES_OUT]);
        assert_eq!(counted, [count, count, count, bytes, bytes]);
        assert_eq!(rig.bench.get("status_buffered_bytes"), 0);
    }
}

#[test]
fn a_known_frame_comes_out_byte_for_byte() {
    let mut rig = Rig::new();
    let header = "C0FFFFFD 00FFFFFD 00E90000 00000000 003A003A 00000001";
    rig.user.frames.push_back((hex(&format!("BCB55858 {header} 00000000 BC957575")), false));
    rig.run(30);
    let zeros = "00".repeat(13);
    let wanted = format!("020000000002 020000000001 8100 6064 8906 {zeros} 28 {header} 1623676F 42000000");
    assert_eq!(rig.sent.frames, [hex(&wanted)]);
    assert_eq!(crc32fast::hash(&rig.sent.frames[0]).to_le_bytes()[..], hex("8F6F520E"));
}

#[test]
fn a_flagged_or_undelimited_packet_ends_with_eofa() {
    let mut rig = Rig::new();
    for bytes in [0; 2].into_iter().chain([4; 2]).map(|more| vec![1; 24 + more]) {
        rig.user.frames.push_back((frame(SOF_I3, &bytes, EOF_T), true));
        rig.user.frames.push_back((frame(0, &bytes, EOF_T), false));
        rig.user.frames.push_back((frame(SOF_I3, &bytes, 0), false));
    }
    rig.user.frames.push_back((of_bytes(36, 2), false));
    rig.run(300);
    let (good, aborted) = rig.sent.frames.split_last().unwrap();
    assert!(aborted.iter().all(|frame| frame.ends_with(&[0x50, 0, 0, 0])));
    assert_eq!(*good, encapsulated(&of_bytes(36, 2)));
    assert_eq!(rig.counts([c::ABORTED_OUT]), [12]);
}

#[test]
fn a_packet_that_is_too_short_or_too_long_ends_with_eofa_within_the_longest_frame() {
    let mut rig = Rig::new();
    let sizes = [12, 28, 32, 2152, 2156, 2160, 9000];
    for bytes in sizes {
        rig.user.frames.extend([bytes, 2148].map(|bytes| (of_bytes(bytes, 1), false)));
    }
    rig.run(6000);
    assert_eq!(rig.sent.frames.len(), 2 * sizes.len());
    for (pair, bytes) in rig.sent.frames.chunks(2).zip(sizes) {
        assert_eq!(
            pair,
            [frame(SOF_I3, &vec![1; bytes.min(2148) - 12], EOF_A), of_bytes(2148, 1)].map(|it| encapsulated(&it))
        );
    }
    assert_eq!(rig.counts([c::ABORTED_OUT]), [sizes.len() as u64]);
}

#[test]
fn a_source_that_stalls_or_never_ends_its_packet_holds_up_neither_the_frame_before_nor_an_xoff() {
    for (bytes, stalls_at) in [(400, Some(8)), (400, Some(16)), (400, Some(392)), (2148, Some(2144)), (40_000, None)] {
        let mut rig = Rig::new();
        rig.set("pause_threshold", 50);
        (rig.reads, rig.user.stalls_at) = (false, stalls_at);
        rig.user.frames.extend([100, bytes].map(|bytes| (of_bytes(bytes, 1), false)));
        rig.run(600);
        rig.hear(encapsulated(&of_bytes(36, 1)), false);
        rig.run(15);
        assert_eq!(rig.sent.frames[0], encapsulated(&of_bytes(100, 1)));
        assert_eq!(rig.sent.frames.last(), Some(&pause_frame(3, 0xFFFF)));
        assert_eq!(rig.bench.is_high("status_frame_waiting"), stalls_at.is_some());
        if rig.user.stalls_at.take().is_some() {
            rig.run(400);
            assert_eq!(rig.sent.frames[2..], [encapsulated(&of_bytes(bytes, 1))]);
        }
    }
}

#[test]
fn only_frames_of_its_own_vlan_and_priority_are_taken() {
    for (priority, vlan) in [(3, 100), (5, 0xABC)] {
        let mut rig = Rig::new();
        rig.set("priority", priority);
        rig.set("vlan", vlan);
        // Each bit of the tag is wrong in turn. Bit 12 only says that a switch may drop the frame, and 16 is no bit.
        for bit in 0..=16 {
            let mut frame = encapsulated(&of_bytes(36, bit));
            frame[14..16].copy_from_slice(&(((priority << 13 | vlan) ^ 1 << bit) as u16).to_be_bytes());
            rig.hear(frame, false);
        }
        assert_eq!(rig.counts([c::FRAMES_IN]), [2]);
        assert_eq!(rig.delivered.frames, [of_bytes(36, 12), of_bytes(36, 16)]);
    }
}

#[test]
fn an_xoff_is_repeated_by_its_own_time_and_at_once_for_a_new_priority() {
    // Each change comes in every cycle of an XOFF, and after it.
    for after in 0..16 {
        let mut rig = Rig::new();
        [("pause_threshold", 50), ("pause_quanta", 128)].into_iter().for_each(|(name, value)| rig.set(name, value));
        rig.reads = false;
        rig.hear(encapsulated(&of_bytes(36, 1)), false);
        while !rig.bench.is_high("status_holding_peer") {
            rig.step();
        }
        rig.run(after);
        rig.set("pause_quanta", 0xFFFF);
        rig.run(4 * 128 + 20);
        assert_eq!(rig.sent.frames, [pause_frame(3, 128), pause_frame(3, 0xFFFF)]);
        rig.set("priority", 6);
        rig.run(after + 2);
        rig.set("priority", 1);
        rig.run(30);
        assert_eq!(rig.sent.frames[2..], [pause_frame(6, 0xFFFF), pause_frame(1, 0xFFFF)]);
    }
}

#[test]
fn a_smaller_buffer_waits_until_the_level_is_below_the_pause_threshold_and_a_larger_one_does_not() {
    let mut rig = Rig::new();
    let kept = |rig: &mut Rig, frames| {
        (0..frames).for_each(|_| rig.hear(encapsulated(&of_bytes(948, 1)), false));
        rig.run(8);
        rig.bench.get("status_buffered_bytes") / 1000
    };
    [("buffer_bytes", 6000), ("pause_threshold", 4000)].into_iter().for_each(|(name, value)| rig.set(name, value));
    rig.reads = false;
    assert_eq!(kept(&mut rig, 3), 3);
    [("buffer_bytes", 3000), ("pause_threshold", 1000)].into_iter().for_each(|(name, value)| rig.set(name, value));
    assert_eq!(kept(&mut rig, 4), 6);
    rig.reads = true;
    rig.run(800);
    rig.reads = false;
    assert_eq!(kept(&mut rig, 4), 3);
    rig.set("buffer_bytes", 5000);
    assert_eq!(kept(&mut rig, 4), 5);
}

#[test]
fn each_flaw_is_counted_once_and_leaves_nothing_in_the_buffer() {
    let mut rig = Rig::new();
    let changed = |bytes, at: isize, bits: u8| {
        let mut frame = encapsulated(&of_bytes(bytes, 3));
        let at = at.rem_euclid(frame.len() as isize) as usize;
        frame[at] ^= bits;
        frame
    };
    for bytes in [36, 40] {
        let sound = encapsulated(&of_bytes(bytes, 3));
        rig.line.frames.extend([
            (sound.clone(), true),
            (changed(bytes, 32, 1), false),
            (changed(bytes, -5, 0x80), false),
            (changed(bytes, 31, 1), false),
            (changed(bytes, -4, 0x10), false),
            (sound[..sound.len() - 1].to_vec(), false),
            (encapsulated(&frame(SOF_I3, &vec![3; bytes - 12], EOF_A)), false),
            (encapsulated(&of_bytes(bytes - 8, 3)), false),
            (encapsulated(&of_bytes(bytes + 2116, 3)), false),
            (encapsulated(&of_bytes(bytes + 9000, 3)), false),
            // FIP, another version and no tag.
            (changed(bytes, 17, 0x12), false),
            (changed(bytes, 18, 0x10), false),
            ([&sound[..12], &sound[16..]].concat(), false),
            (sound, false),
        ]);
    }
    rig.run(3500);
    assert_eq!(rig.delivered.frames, [of_bytes(36, 3), of_bytes(40, 3)]);
    let counted = rig.counts([c::CRC_ERRORS, c::UNTERMINATED, c::ABORTED_IN, c::TOO_SHORT, c::TOO_LONG, c::FRAMES_IN]);
    assert_eq!(counted, [6, 6, 2, 2, 4, 22]);
    assert_eq!((rig.counts([c::OVERRUNS]), rig.bench.get("status_buffered_bytes")), ([0], 0));
}

#[test]
fn a_frame_is_kept_exactly_when_it_fits_the_setting_and_the_memory() {
    let built = u64::from(BUILT_BYTES);
    for (limit, room) in [(5000, 5000), (5003, 5000), (1 << 24, built)] {
        let mut rig = Rig::new();
        rig.set("buffer_bytes", limit);
        let mut wanted = Vec::new();
        for round in 0..6 {
            rig.reads = false;
            let mut level = 0;
            for serial in 0..40 {
                // Near the end, one that is a word too long and then one that just fits.
                let left = (room - level).saturating_sub(52);
                let bytes =
                    if (36..2144).contains(&left) { left + 4 * (serial % 2) } else { 4 * rig.random.u64(9..=537) };
                let frame = of_bytes(bytes as usize, (40 * round + serial) as u8);
                rig.hear(encapsulated(&frame), false);
                if bytes <= left {
                    level += bytes + 52;
                    wanted.push(frame);
                }
            }
            rig.run(8);
            assert_eq!(rig.bench.get("status_buffered_bytes"), level);
            rig.reads = true;
            rig.run(1300);
        }
        assert_eq!(rig.delivered.frames, wanted);
        assert_eq!(rig.counts([c::OVERRUNS]), [240 - wanted.len() as u64]);
        assert_eq!(rig.bench.get("status_peak_buffered_bytes"), room);
    }
}

#[test]
fn xoff_goes_at_the_pause_threshold_is_repeated_and_xon_goes_at_the_resume_threshold() {
    for priority in 0..8 {
        let mut rig = Rig::new();
        [("priority", priority), ("pause_threshold", 400), ("resume_threshold", 100), ("pause_quanta", 0x0180)]
            .into_iter()
            .for_each(|(setting, value)| rig.set(setting, value));
        rig.reads = false;
        for mut frame in [144, 148].map(|bytes| encapsulated(&of_bytes(bytes, 1))) {
            frame[14] = (priority as u8) << 5;
            rig.hear(frame, false);
        }
        rig.run(50);
        assert_eq!((rig.sent.frames.len(), rig.bench.get("status_buffered_bytes")), (0, 396));
        rig.set("pause_threshold", 396);
        rig.run(2 * 4 * 0x0180 + 100);
        assert_eq!(rig.sent.frames, vec![pause_frame(priority as usize, 0x0180); 3]);
        assert!(rig.sent.starts.array_windows().all(|[one, next]| (next - one).abs_diff(4 * 0x0180) <= 2));

        // The second frame's last beat frees its overhead, and so takes the level from 56 to 0.
        rig.set("resume_threshold", 55);
        rig.reads = true;
        while rig.delivered.frames.len() < 2 {
            rig.step();
        }
        assert!(rig.bench.is_high("status_holding_peer"));
        rig.run(20);
        assert_eq!(rig.sent.frames[3..], [pause_frame(priority as usize, 0)]);
        let held = (rig.sent.starts[3] - rig.sent.starts[0]) / TICK_CYCLES;
        assert_eq!(rig.counts([c::PAUSE_FRAMES_OUT, c::XOFF_OUT, c::RXWAIT_TICKS, c::TXWAIT_TICKS]), [4, 3, held, 0]);
    }
    assert_eq!(crc32fast::hash(&pause_frame(3, 0xFFFF)).to_le_bytes()[..], hex("B0B229C3"));
}

#[test]
fn no_frame_starts_from_four_cycles_after_an_xoff_until_its_time_is_over() {
    let mut latest = 0;
    for phase in 0..16 {
        let (mut rig, priority) = (Rig::new(), phase as usize % 8);
        rig.set("priority", priority as u64);
        rig.user.frames.extend(vec![(of_bytes(36, 1), false); 40]);
        rig.run(28 + phase / 2 + phase % 2 * 5);
        rig.hear(pause_frame(priority, 0x0102), false);
        let heard = rig.cycle - 1;
        rig.run(8 * 0x0102 + 500);
        let resumes = rig.sent.starts.iter().position(|&start| start > heard + 100).unwrap();
        latest = latest.max(rig.sent.starts[resumes - 1].saturating_sub(heard));
        assert!((0..8).contains(&(rig.sent.starts[resumes] - heard - 8 * 0x0102)));
        assert_eq!(rig.sent.frames.len(), 40);
        assert_eq!(rig.counts([c::PAUSE_FRAMES_IN, c::XOFF_IN, c::TXWAIT_TICKS]), [1, 1, 8 * 0x0102 / TICK_CYCLES]);
    }
    // 614.4 ns is 96 cycles.
    assert_eq!(latest, 3);
}

#[test]
fn only_a_sound_pause_frame_for_the_priority_counts_and_each_replaces_the_time() {
    let mut rig = Rig::new();
    let changed = |at: usize, byte| {
        let mut frame = pause_frame(3, 500);
        frame[at] = byte;
        frame
    };
    // Another priority, a time that is not enabled, another address, plain PAUSE, and a bad FCS.
    let others = [pause_frame(2, 500), changed(17, 0xF7), changed(5, 2), changed(14, 0)].map(|it| (it, false));
    for (frame, bad) in others.into_iter().chain([(pause_frame(3, 500), true)]) {
        rig.hear(frame, bad);
        rig.run(4);
        assert!(!rig.bench.is_high("status_paused"));
    }
    for (quanta, after, is_paused) in [(500, 100, true), (10, 70, true), (20, 150, true), (0, 4, false), (5, 50, false)]
    {
        rig.hear(pause_frame(3, quanta), false);
        rig.run(after);
        assert_eq!(rig.bench.is_high("status_paused"), is_paused, "{quanta}");
    }
    assert_eq!(rig.counts([c::PAUSE_FRAMES_IN, c::XOFF_IN]), [5, 4]);
}

#[test]
fn a_paused_port_still_sends_xoff_and_drops_frames_only_from_the_time_out_to_the_pauses_end() {
    let mut rig = Rig::new();
    [("pause_timeout", 20), ("pause_threshold", 50)].into_iter().for_each(|(setting, value)| rig.set(setting, value));
    rig.reads = false;
    rig.hear(pause_frame(3, 0xFFFF), false);
    rig.run(4);
    rig.user.frames.extend([36, 40, 2148].map(|bytes| (of_bytes(bytes, 1), false)));
    rig.hear(encapsulated(&of_bytes(36, 1)), false);
    rig.run(19 * TICK_CYCLES - 12);
    assert!(rig.sent.frames.len() == 1 && rig.bench.is_high("status_frame_waiting"));
    rig.run(400);
    assert!(!rig.bench.is_high("status_frame_waiting"));
    rig.hear(pause_frame(3, 0), false);
    rig.run(4);
    rig.user.frames.push_back((of_bytes(44, 2), false));
    rig.run(20);
    assert_eq!(rig.counts([c::PAUSE_TIMEOUTS, c::TIMEOUT_DISCARDS, c::FRAMES_OUT, c::BYTES_OUT]), [1, 3, 1, 44]);
    assert_eq!(rig.sent.frames, [pause_frame(3, 0xFFFF), encapsulated(&of_bytes(44, 2))]);
}

#[test]
fn the_verilog_does_what_the_rust_does() {
    let mut heard = VecDeque::new();
    let drive = |port: &mut PausePort, random: &mut Rng, cycle: usize| {
        port.reset.next = cycle < 10;
        let setting = &mut port.setting;
        (setting.own_address.next, setting.vlan.next) = (0x0123_4567_89AB.into(), 100.into());
        (setting.priority.next, setting.buffer_bytes.next) = (3.into(), 500.into());
        (setting.pause_threshold.next, setting.resume_threshold.next) = (300.into(), 100.into());
        (setting.pause_quanta.next, setting.pause_timeout.next) = (9.into(), 3.into());
        setting.tick_period.next = 256.into();
        if heard.is_empty() {
            let data = encapsulated(&of_bytes(4 * random.usize(8..14), random.u8(..)));
            heard.extend(if chance(random, 15) { pause_frame(3, random.u16(..9)) } else { data });
        }
        port.mac_rx.tvalid.next = chance(random, 90);
        if port.mac_rx.tvalid.next {
            (port.mac_rx.tlast.next, port.mac_rx.tkeep.next) =
                (heard.len() <= 8, if heard.len() == 4 { 0x0F } else { 0xFF }.into());
            port.mac_rx.tdata.next = u64::from_le_bytes([(); 8].map(|()| heard.pop_front().unwrap_or(0))).into();
        }
        for word in 0..2 {
            port.s_axis.tdata[word].next = u64::from([SOF_I3, EOF_T, random.u32(..)][random.usize(..3)]).into();
            port.s_axis.tkeep[word].next = if random.bool() { 0xF } else { 0 }.into();
        }
        (port.s_axis.tvalid.next, port.s_axis.tlast.next) = (chance(random, 90), chance(random, 20));
        (port.mac_tx.tready.next, port.m_axis.tready.next) = (chance(random, 80), cycle % 300 > 120);
        (port.counters.snapshot.next, port.counters.address.next) =
            (cycle.is_multiple_of(200), random.u64(..128).into());
    };
    let clock = |port: &mut PausePort, level| port.clock.next = level;
    assert_equivalent("pause_equivalence", PausePort::new(2200), 900, &["m_axis_tuser"], clock, drive);
}
