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
}

impl Buffer {
    fn new(limit: u16, cut_through: bool, eagerness: u32) -> Self {
        let mut bench = Bench::new(&ReceiveBuffer::new(SLOTS), "buffer");
        bench.set("limit", limit);
        bench.set("cut_through", cut_through);
        bench.reset();
        bench.run(1);
        let random = Rng::with_seed(limit.into());
        Self { bench, random, eagerness, partial: Vec::new(), delivered: VecDeque::new(), strobes: [0; 4] }
    }

    fn cycle(&mut self, data: u32, [first, last, good]: [bool; 3]) {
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
