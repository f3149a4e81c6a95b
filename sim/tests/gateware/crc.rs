//! The CRC at both widths.

use bbcredit_hdl::Width;
use bbcredit_hdl::primitives::Crc;
use fastrand::Rng;

use crate::bench::Bench;
use crate::equivalence::{any_bits, assert_equivalent, chance};

#[test]
fn the_state_is_all_ones_after_a_right_crc_in_either_half() {
    for width in [Width::Bits32, Width::Bits64] {
        let mut random = Rng::with_seed(1);
        // Each word, whether it starts a frame, and whether it is a right CRC.
        let mut words = Vec::new();
        for _ in 0..200 {
            let body: Vec<u32> = (0..random.usize(1..12)).map(|_| random.u32(..)).collect();
            let crc = crc32fast::hash(&body.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>());
            let is_right = random.bool();
            words.extend((0..random.usize(1..4)).map(|_| (random.u32(..), true, false)));
            words.extend(body.iter().map(|&word| (word, false, false)));
            words.push((crc ^ u32::from(!is_right), false, is_right));
        }
        let mut bench = Bench::new(&Crc::new(width), "crc");
        let cycles: Vec<_> = words.chunks_exact(width.words()).collect();
        for (at, cycle) in cycles.iter().enumerate() {
            bench.set("word", cycle.iter().rev().fold(0, |all, word| all << 32 | u64::from(word.0)));
            bench.set("start", cycle.iter().rev().fold(0, |all, word| all << 1 | u64::from(word.1)));
            bench.tick();
            let Some(judged) = (at + 1).checked_sub(width.words()) else { continue };
            for (half, word) in cycles[judged].iter().enumerate() {
                assert_eq!((bench.get("state") >> (32 * half)) as u32 == u32::MAX, word.2, "cycle {at}");
            }
        }
    }
}

#[test]
fn two_words_are_the_same_in_rust_and_verilog() {
    let drive = |crc: &mut Crc, random: &mut Rng, _| {
        for word in 0..2 {
            (crc.start[word].next, crc.word[word].next) = (chance(random, 10), any_bits(random));
        }
    };
    assert_equivalent("crc", Crc::new(Width::Bits64), 200, &[], |crc, level| crc.clock.next = level, drive);
}
