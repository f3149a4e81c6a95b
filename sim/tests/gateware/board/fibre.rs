//! The emulated fibre.

use bbcredit_hdl::board::Fibre;

use crate::bench::Bench;
use crate::equivalence::{any_bits, assert_equivalent, chance};

const LONGEST: u64 = 100;

#[test]
fn the_delay_is_the_length_and_no_stale_word_is_lit() {
    let mut bench = Bench::new(&Fibre::new(LONGEST as usize), "fibre");
    let mut now = 1000;
    for words in [50, 4, 5, 100, 0, 64, 101, 3, 0xF_FFFF] {
        bench.set("words", words);
        let delay = words.clamp(4, LONGEST);
        let mut dark = 0;
        for cycle in 0..300 {
            bench.set("sent_0_data", now);
            bench.set("sent_1_data", 2 * now);
            bench.set("sent_0_control", now % 3 == 0);
            bench.tick();
            now += 1;
            if !bench.is_high("received_0_signal") {
                dark += 1;
            } else if cycle > 0 {
                let then = now - delay;
                assert_eq!((bench.get("received_1_data"), bench.get("received_0_data")), (then, 2 * then), "{words}");
                assert_eq!(bench.is_high("received_1_control"), then % 3 == 0);
            }
        }
        assert!((delay - 1..=delay + 3).contains(&dark), "{words} words were dark for {dark}");
    }
    bench.set("cut", true);
    bench.run(2);
    assert!(!bench.is_high("received_1_signal") && !bench.is_high("received_1_sync"));
}

#[test]
fn the_fibre_is_the_same_in_both_simulators() {
    let steady = ["received_0_error", "received_1_error"];
    let clock = |fibre: &mut Fibre, level| fibre.clock.next = level;
    assert_equivalent("fibre", Fibre::new(LONGEST as usize), 2000, &steady, clock, |fibre, random, cycle| {
        if cycle % 150 == 0 {
            fibre.words.next = random.u64(..130).into();
        }
        fibre.reset.next = cycle < 3;
        fibre.cut.next = cycle % 700 == 0;
        for end in &mut fibre.sent {
            end.data.next = any_bits(random);
            end.control.next = chance(random, 50);
        }
    });
}
