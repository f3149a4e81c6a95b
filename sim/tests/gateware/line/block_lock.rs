//! Block lock and the gearboxes.

use bbcredit_hdl::protocol::R_RDY;
use fastrand::Rng;

use super::wide::{HUNT, IDLES, Receiver, blocks};
use super::{FILL, Outcome, Received, frame};

const BAD: (u8, u64) = (0, IDLES.1);

#[test]
fn frames_arrive_whole_at_every_bit_offset() {
    let (mut receiver, mut random) = (Receiver::new(), Rng::with_seed(2));
    for step in 0..66 {
        // Each bit taken from the stream costs a slip or two, and the first offset costs many.
        receiver.send(&vec![IDLES; if step == 0 { HUNT } else { 300 }]);
        let sent = frame(&mut random, 70 + step % 2);
        let expected: Vec<_> = sent.iter().copied().map(Received::Valid).collect();
        assert_eq!(receiver.carry(&sent).news(), expected, "step {step}");
        while receiver.fibre.pop_back().is_none() {
            receiver.send(&[IDLES]);
        }
    }
}

#[test]
fn sixty_four_valid_headers_in_a_row_gain_lock() {
    let gains = |valid: usize| {
        let mut receiver = Receiver::locked();
        receiver.bench.set("rx_signal", false);
        assert_eq!(receiver.flush(&[]).out.pop(), Some(Received::NoSync));
        receiver.bench.set("rx_signal", true);
        // The light comes on as soon as the blocks that are already in the gearbox.
        receiver.send(&[vec![IDLES; valid - 3], vec![BAD; 60]].concat()).out.iter().any(|it| *it != Received::NoSync)
    };
    assert_eq!([gains(62), gains(66)], [false, true]);
}

#[test]
fn sixteen_invalid_headers_in_a_window_of_64_lose_lock() {
    let loses = |bad: usize| {
        let window = [vec![BAD; bad], vec![IDLES; 64 - bad]].concat();
        let mut receiver = Receiver::locked();
        let lost = receiver.flush(&window.repeat(4)).out.contains(&Received::NoSync);
        assert_eq!(receiver.send(&[IDLES; HUNT]).out.pop(), Some(Received::Valid(FILL)));
        lost
    };
    assert_eq!([loses(15), loses(16)], [false, true]);
}

#[test]
fn noise_never_gains_lock_nor_slips_the_elastic_buffer() {
    let (mut receiver, mut random) = (Receiver::locked(), Rng::with_seed(3));
    let noise: Vec<_> = (0..10_000).map(|_| (random.u8(..4), random.u64(..))).collect();
    let outcome = receiver.send(&noise);
    assert!(outcome.slips == 0 && outcome.out[300..].iter().all(|word| *word == Received::NoSync));
}

#[test]
fn a_stopped_clock_loses_sync_and_replays_nothing() {
    let ready = (R_RDY, true);
    let mut receiver = Receiver::locked();
    let mut out = receiver.send(&blocks(&[ready, FILL, FILL].repeat(40))).out;
    let mut stopped = Outcome::default();
    (0..200).for_each(|_| stopped.tick(&mut receiver.bench, bbcredit_hdl::Width::Bits64));
    assert!(stopped.slips == 1 && stopped.out[40..].iter().all(|word| *word == Received::NoSync));
    out.extend([stopped.out, receiver.flush(&[]).out].concat());
    assert_eq!(out.last(), Some(&Received::Valid(FILL)));
    assert!((38..=40).contains(&out.iter().filter(|word| **word == Received::Valid(ready)).count()));
}
