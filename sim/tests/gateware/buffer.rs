//! The receive buffer alone.

use std::collections::VecDeque;

use bbcredit_hdl::buffer::ReceiveBuffer;
use bbcredit_hdl::protocol::{EOF_N, EOF_NI};
use fastrand::Rng;

use crate::bench::Bench;
use crate::equivalence::{any_bits, assert_equivalent, chance};

/// Not a power of two, so that the slot pointers have to wrap by themselves.
const SLOTS: usize = 5;

struct Buffer {
    bench: Bench,
    random: Rng,
    /// Chance in percent that the reader is ready.
    eagerness: u32,
    partial: Vec<u32>,
    delivered: VecDeque<(Vec<u32>, bool)>,
    /// Strobes of `freed`, `delivered`, `dropped` and `overrun`.
    strobes: [u64; 4],
    cycles: u32,
}

impl Buffer {
    fn new(limit: u16, cut_through: bool, eagerness: u32) -> Self {
        let mut bench = Bench::new(&ReceiveBuffer::new(SLOTS), "buffer");
        bench.set("limit", limit);
        bench.set("cut_through", cut_through);
        bench.reset();
        bench.run(1);
        let random = Rng::with_seed(limit.into());
        Self { bench, random, eagerness, partial: Vec::new(), delivered: VecDeque::new(), strobes: [0; 4], cycles: 0 }
    }

    fn cycle(&mut self, data: u32, [first, last, good]: [bool; 3]) {
        self.cycles += 1;
        assert!(self.cycles < 200_000, "the buffer is stuck");
        let ready = chance(&mut self.random, self.eagerness);
        let bench = &mut self.bench;
        if ready && bench.is_high("stream_tvalid") {
            self.partial.push(bench.get("stream_tdata") as u32);
            if bench.is_high("stream_tlast") {
                self.delivered.push_back((std::mem::take(&mut self.partial), bench.is_high("stream_tuser")));
            }
        }
        bench.set("frame_data", data);
        for (pin, level) in
            [("frame_first", first), ("frame_last", last), ("frame_good", good), ("stream_tready", ready)]
        {
            bench.set(pin, level);
        }
        bench.tick();
        for (total, pin) in self.strobes.iter_mut().zip(["freed", "delivered", "dropped", "overrun"]) {
            *total += bench.get(pin);
        }
    }

    fn idle(&mut self, cycles: usize) {
        (0..cycles).for_each(|_| self.cycle(0, [false; 3]));
    }

    fn receive(&mut self, words: usize, good: bool) -> Vec<u32> {
        let frame: Vec<u32> = (1..words).map(|_| self.random.u32(..)).chain([EOF_N]).collect();
        for (at, &word) in frame.iter().enumerate() {
            self.cycle(word, [at == 0, at + 1 == words, good]);
        }
        frame
    }
}

/// What the buffer should be doing, worked out from its inputs alone.
#[derive(Default)]
struct Scoreboard {
    /// The words of the frame coming in that may not yet go out, if it has a slot.
    storing: Option<Vec<(u32, bool)>>,
    refusing: bool,
    cutting: bool,
    words: VecDeque<(u32, bool)>,
    /// Slots in use, now and in earlier cycles.
    occupied: [u64; 4],
    /// Cycles until another frame may start.
    settling: u8,
    starved_for: u8,
}

impl Scoreboard {
    /// Runs a cycle, and checks every output.
    fn cycle(&mut self, bench: &mut Bench, data: u32, [first, last, good, ready, cut_through]: [bool; 5]) {
        let mut freed = None;
        if bench.is_high("stream_tvalid") {
            let (word, is_last) = *self.words.front().expect("a word was invented");
            let flagged = is_last && word == EOF_NI;
            let seen = ["stream_tdata", "stream_tlast", "stream_tuser"].map(|pin| bench.get(pin));
            assert_eq!(seen, [word.into(), is_last.into(), u64::from(flagged)]);
            self.starved_for = 0;
            if ready {
                self.words.pop_front();
                freed = is_last.then_some(!flagged);
            }
        } else if !self.words.is_empty() {
            self.starved_for += 1;
            assert!(self.starved_for < 10, "a word is late");
        }

        let accepted = first && self.settling == 0 && self.occupied[3] != bench.get("limit");
        self.settling = if accepted { 3 } else { self.settling.saturating_sub(1).max(first.into()) };
        self.refusing |= first && !accepted;
        if accepted {
            self.storing = Some(Vec::new());
        } else if !first && self.storing.is_none() {
            self.cutting = cut_through;
        }
        if let Some(frame) = &mut self.storing {
            frame.push((if last && !good { EOF_NI } else { data }, last));
            if self.cutting || (last && good) {
                self.words.extend(frame.drain(..));
            }
        }
        let discarded = last && self.storing.take().is_some_and(|frame| !frame.is_empty());
        let refused = last && std::mem::take(&mut self.refusing);
        self.occupied.rotate_right(1);
        self.occupied[0] = self.occupied[1] + u64::from(accepted) - u64::from(discarded) - u64::from(freed.is_some());

        bench.set("frame_data", data);
        let pins = ["frame_first", "frame_last", "frame_good", "stream_tready", "cut_through"];
        pins.into_iter().zip([first, last, good, ready, cut_through]).for_each(|(pin, level)| bench.set(pin, level));
        bench.tick();
        let empty = self.occupied[3] == 0 && self.settling == 0;
        assert_eq!(
            ["freed", "delivered", "dropped", "overrun", "empty"].map(|pin| bench.is_high(pin)),
            [freed.is_some(), freed == Some(true), discarded || refused, refused && good, empty]
        );
        assert_eq!(bench.get("used"), self.occupied[2]);
    }
}

#[test]
fn a_barrage_of_runts_noise_and_resets_matches_the_scoreboard() {
    let mut bench = Bench::new(&ReceiveBuffer::new(SLOTS), "buffer");
    let mut random = Rng::with_seed(1);
    for session in 0..300 {
        // The reset falls on a cycle like the last, wherever in a frame that was.
        bench.set("limit", random.u64(1..=SLOTS as u64));
        bench.reset();
        assert_eq!(["stream_tvalid", "freed", "dropped", "overrun", "used"].map(|pin| bench.get(pin)), [0; 5]);
        bench.set("frame_first", false);
        bench.set("frame_last", random.bool());
        bench.set("cut_through", false);
        bench.run(2);

        let (mut board, mut left) = (Scoreboard::default(), 0);
        let (cycles, longest) =
            if session % 60 == 1 { (5000, 544) } else { (random.usize(1..150), random.usize(1..20)) };
        let (haste, eagerness, cut) = (random.u32(10..=100), random.u32(5..=130), random.u32(..=100));
        for _ in 0..cycles {
            let first = left == 0 && chance(&mut random, haste);
            if first {
                left = if random.bool() { longest } else { random.usize(1..=longest) };
            }
            let last = left == 1 || (left == 0 && random.bool());
            left = left.saturating_sub(1);
            let [good, ready, cut_through] = [80, eagerness, cut].map(|percent| chance(&mut random, percent));
            let data = random.u32(..) | if last { EOF_N & !EOF_NI } else { 0 };
            board.cycle(&mut bench, data, [first, last, good, ready, cut_through]);
        }
    }
}

#[test]
fn frames_keep_their_order_and_content_under_any_back_pressure() {
    for (limit, cut_through, eagerness) in
        [(5, false, 100), (5, true, 100), (3, false, 60), (4, true, 30), (1, true, 90)]
    {
        let mut buffer = Buffer::new(limit, cut_through, eagerness);
        let mut expected = VecDeque::new();
        for sent in 0..200 {
            while sent - buffer.strobes[0] - buffer.strobes[2] >= u64::from(limit) {
                buffer.idle(3);
            }
            if buffer.bench.get("used") + 1 >= u64::from(limit) {
                buffer.idle(4);
            }
            let words = [4, 9, 511, 512, 513, 537, 544].get(buffer.random.usize(..20)).copied();
            let (words, good) = (words.unwrap_or(buffer.random.usize(4..40)), chance(&mut buffer.random, 80));
            let mut frame = buffer.receive(words, good);
            if !good {
                frame[words - 1] = EOF_NI;
            }
            expected.extend((good || cut_through).then_some((frame, !good)));
        }
        buffer.idle(12_000);
        let (kept, good) = (expected.len() as u64, expected.iter().filter(|frame| !frame.1).count() as u64);
        assert!(buffer.delivered == expected);
        assert_eq!(buffer.strobes, [kept, good, 200 - kept, 0]);
        assert!(buffer.bench.is_high("empty"));
    }
}

#[test]
fn an_overrun_drops_the_new_frame_and_harms_no_stored_one() {
    for cut_through in [false, true] {
        let mut buffer = Buffer::new(SLOTS as u16, cut_through, 0);
        let stored: Vec<_> = (0..SLOTS).map(|_| (buffer.receive(537, true), false)).collect();
        buffer.receive(537, true);
        buffer.receive(537, false);
        buffer.idle(20);
        assert_eq!((buffer.strobes, buffer.bench.get("used")), ([0, 0, 2, 1], 5));
        assert!(!buffer.bench.is_high("empty"));
        buffer.eagerness = 100;
        buffer.idle(3000);
        assert!(buffer.delivered == stored);
    }
}

#[test]
fn a_last_word_held_through_a_stall_frees_one_buffer() {
    let mut buffer = Buffer::new(2, false, 100);
    buffer.receive(9, true);
    while !(buffer.bench.is_high("stream_tvalid") && buffer.bench.is_high("stream_tlast")) {
        buffer.idle(1);
    }
    buffer.eagerness = 0;
    buffer.idle(3);
    assert_eq!(buffer.strobes[0], 0, "the buffer is not free yet");
    buffer.eagerness = 100;
    buffer.idle(20);
    assert_eq!(buffer.strobes[0], 1);
}

#[test]
fn a_warm_reset_ends_the_packet_under_way_and_frees_no_buffer_for_it() {
    let (mut cut, mut whole, mut unseen) = (0, 0, 0);
    for seed in 0..600 {
        let mut buffer = Buffer::new(3, false, [100, 60, 25][seed % 3]);
        buffer.random.seed(seed as u64);
        buffer.bench.set("warm", true);
        let before = [(); 2].map(|()| buffer.receive(9, true));
        buffer.idle(seed / 20);
        let freed = buffer.delivered.len() as u64;
        buffer.bench.set("reset", true);
        buffer.idle(1);
        let ended = buffer.delivered.len();
        let is_under_way = !buffer.partial.is_empty() || buffer.bench.is_high("stream_tvalid");
        buffer.idle(seed % 4);
        buffer.bench.set("reset", false);
        // A reader that waits leaves the old packet on the stream while the next frame comes in.
        let eagerness = std::mem::replace(&mut buffer.eagerness, [100, 0][seed / 4 % 2]);
        buffer.idle(3);
        let after = buffer.receive(9, true);
        buffer.idle(12);
        buffer.eagerness = eagerness;
        buffer.idle(200);

        assert_eq!(buffer.delivered.pop_back(), Some((after, false)), "seed {seed}");
        assert_eq!(buffer.delivered.len(), ended + usize::from(is_under_way), "seed {seed}");
        assert_eq!(buffer.strobes[..2], [freed + 1; 2], "seed {seed}");
        let Some((packet, flagged)) = buffer.delivered.get(ended) else {
            unseen += 1;
            continue;
        };
        assert!(flagged, "seed {seed}");
        if *packet == before[ended] {
            whole += 1;
        } else {
            let (last, words) = packet.split_last().unwrap();
            assert!(*last == EOF_NI && before[ended][..8].starts_with(words), "seed {seed}");
            cut += 1;
        }
    }
    assert!(cut > 0 && whole > 0 && unseen > 0, "{cut} {whole} {unseen}");
}

#[test]
fn frames_four_words_apart_never_back_up() {
    let mut buffer = Buffer::new(3, false, 100);
    for _ in 0..300 {
        buffer.receive(9, true);
        buffer.idle(4);
    }
    buffer.idle(30);
    assert_eq!(buffer.strobes, [300, 300, 0, 0]);
}

#[test]
fn rust_and_verilog_agree() {
    let mut left = 0;
    let clock = |buffer: &mut ReceiveBuffer, level| buffer.clock.next = level;
    assert_equivalent("buffer", ReceiveBuffer::new(SLOTS), 2500, &[], clock, |buffer, random, cycle| {
        buffer.reset.next = cycle == 0;
        buffer.limit.next = 4.into();
        buffer.cut_through.next = cycle % 600 < 300;
        buffer.frame.first.next = cycle > 2 && left == 0 && chance(random, 30);
        if buffer.frame.first.next {
            left = if (1200..1300).contains(&cycle) { 537 } else { random.usize(1..20) };
        }
        buffer.frame.last.next = left == 1;
        left = left.saturating_sub(1);
        buffer.frame.good.next = chance(random, 80);
        buffer.frame.data.next = any_bits(random);
        buffer.stream.tready.next = chance(random, if cycle < 1000 { 50 } else { 95 });
    });
}
