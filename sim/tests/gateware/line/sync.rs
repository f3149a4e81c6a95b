//! Comma alignment and word sync.

use fastrand::Rng;

use super::reference::{Reference, Word};
use super::{FILL, FLUSH, Received, frame, idles, line_code, plain, receive, synchronized};

/// The same bits, cut into words `offset` bits earlier.
fn shifted(raw: &[u64], offset: usize) -> Vec<u64> {
    raw.windows(2).map(|pair| (pair[1] << offset | pair[0] >> (40 - offset)) & 0xFF_FFFF_FFFF).collect()
}

/// `o` is an ordered set, `d` a data word and `x` an invalid word. Data follows, which cannot gain sync.
fn pattern(letters: &str) -> Vec<u64> {
    let data = Reference::default().word((0xB5B5_B5B5, false));
    let word = |letter| match letter {
        'o' => idles(1)[0],
        'd' => data,
        _ => data & !0x3FF,
    };
    letters.chars().map(word).chain([data; FLUSH]).collect()
}

#[test]
fn frames_arrive_whole_at_every_bit_offset() {
    let (mut bench, mut random) = (line_code(), Rng::with_seed(2));
    // One receiver for all, so that each offset is found after losing sync at another.
    for offset in (0..40).map(|step| step * 17 % 40) {
        let sent = frame(&mut random, 50);
        let words = [vec![FILL; 50], sent.clone(), vec![FILL; FLUSH]].concat();
        let mut reference = Reference::default();
        let raw: Vec<_> = words.iter().map(|word| reference.word(*word)).collect();
        let out = receive(&mut bench, shifted(&raw, offset));
        let valid = |word: &Received| if let Received::Valid(word) = word { plain(*word) } else { panic!("{offset}") };
        let got: Vec<Word> = out[50..].iter().map(valid).filter(|word| *word != FILL).collect();
        assert_eq!(got, sent, "offset {offset}");
    }
}

#[test]
fn three_ordered_sets_with_no_invalid_word_between_gain_sync() {
    for (letters, gains) in [("oo", false), ("ooo", true), ("odddoddo", true), ("ooxoo", false), ("ooxooo", true)] {
        let mut bench = line_code();
        receive(&mut bench, pattern("x"));
        assert_eq!(receive(&mut bench, pattern(letters)).pop() != Some(Received::NoSync), gains, "{letters}");
    }
}

#[test]
fn the_fourth_error_level_loses_sync_and_two_valid_words_take_one_off() {
    let cases = [
        ("xxx", false),
        ("xxxx", true),
        ("xdxdxdx", true),
        ("xxxddx", false),
        ("xxxddxx", true),
        ("xxxddddddxxx", false),
        ("xddxddxddxddxddxdd", false),
    ];
    for (letters, loses) in cases {
        assert_eq!(receive(&mut synchronized(), pattern(letters)).contains(&Received::NoSync), loses, "{letters}");
    }
}

#[test]
fn a_false_comma_does_not_move_the_boundary() {
    let false_comma = idles(1)[0] << 13 & 0xFF_FFFF_FFFF;
    let out = receive(&mut synchronized(), [false_comma].into_iter().chain(pattern("")));
    assert!(!out.contains(&Received::NoSync));
    assert_eq!(out.last(), Some(&Received::Valid((0xB5B5_B5B5, false))));
}

#[test]
fn loss_of_light_loses_sync_until_it_is_back() {
    let mut bench = synchronized();
    bench.set("rx_signal", false);
    assert_eq!(receive(&mut bench, idles(FLUSH)).pop(), Some(Received::NoSync));
    assert!(!bench.is_high("line_rx_signal"));
    bench.set("rx_signal", true);
    assert_eq!(receive(&mut bench, idles(FLUSH)).pop(), Some(Received::Valid(FILL)));
    assert!(bench.is_high("line_rx_signal"));
}

#[test]
fn noise_never_gains_sync_for_good() {
    let (mut bench, mut random) = (synchronized(), Rng::with_seed(3));
    let out = receive(&mut bench, (0..20_000).map(|_| random.u64(..1 << 40)));
    assert!(out[FLUSH * 2..].iter().all(|word| *word == Received::NoSync));
    assert_eq!(receive(&mut bench, idles(40)).pop(), Some(Received::Valid(FILL)));
}
