//! The transceiver adapter, against a model of a transceiver that does its own 8b/10b.

use std::collections::VecDeque;

use bbcredit_hdl::TransceiverAdapter;
use bbcredit_hdl::protocol::{EOF_POSITIVE_FORM, EOFS, R_RDY, SOF_I3};
use fastrand::Rng;

use super::reference::{CODES, Reference, Word};
use super::scrambling::{PLAIN, SCRAMBLED, framed};
use super::{FILL, Received, frame, output, plain};
use crate::bench::{Bench, uninitialised};

/// One adapter's transmitter, a fibre, and another's receiver.
struct Link {
    ends: [Bench; 2],
    encoder: Reference,
    decoder_is_positive: bool,
    /// Codes on the fibre. Its length decides the byte lane in which words arrive.
    fibre: VecDeque<u64>,
    /// How much faster the sender's clock is.
    ppm: i64,
    phase: i64,
    out: Vec<Received>,
    slips: u64,
}

impl Link {
    fn new(lane: usize, ppm: i64) -> Self {
        let ends = [(); 2].map(|()| Bench::of_design(&uninitialised(&TransceiverAdapter::scrambling(), "transceiver")));
        // The transceiver starts from a disparity of its own.
        let (encoder, fibre) = (Reference { positive: true }, vec![0; lane].into());
        let mut link =
            Self { ends, encoder, decoder_is_positive: false, fibre, ppm, phase: 0, out: Vec::new(), slips: 0 };
        for reset in [true, false] {
            for pin in ["rx_signal", "rx_aligned"] {
                link.ends[1].set(pin, true);
            }
            link.ends.iter_mut().for_each(|end| end.set("reset", reset));
            link.send(&[FILL; 50]);
        }
        assert_eq!((link.out.pop(), link.ends[1].get("rx_align_enable")), (Some(Received::Valid(FILL)), 0));
        (link.out, link.slips) = (Vec::new(), 0);
        link
    }

    fn send(&mut self, words: &[Word]) {
        let [sender, receiver] = &mut self.ends;
        for &(data, control) in words {
            sender.set("line_tx_data", data);
            sender.set("line_tx_control", control);
            sender.tick();
            let (mut characters, mut flags) = (0, [0_u8; 3]);
            for at in 0..4 {
                let bit = |pin| sender.get(pin) >> at & 1 == 1;
                if bit("tx_force_disparity") {
                    self.encoder.positive = bit("tx_disparity");
                }
                let byte = (sender.get("tx_data") >> (8 * at)) as u8;
                let known = CODES.contains_key(&(byte, bit("tx_is_k")));
                self.fibre.push_back(if known { self.encoder.character(byte, bit("tx_is_k")) } else { 0 });

                let code = self.fibre.pop_front().unwrap();
                let found = CODES.iter().find(|(_, codes)| codes.contains(&code));
                let (byte, is_k) = found.map_or((0, false), |row| *row.0);
                let wrong_disparity = found.is_some_and(|row| row.1[usize::from(self.decoder_is_positive)] != code);
                self.decoder_is_positive =
                    if code.count_ones() == 5 { self.decoder_is_positive } else { code.count_ones() > 5 };
                characters |= u32::from(byte) << (8 * at);
                flags
                    .iter_mut()
                    .zip([is_k, wrong_disparity, found.is_none()])
                    .for_each(|(all, one)| *all |= u8::from(one) << at);
            }
            receiver.set("rx_data", characters);
            ["rx_is_k", "rx_disparity_error", "rx_code_error"]
                .iter()
                .zip(flags)
                .for_each(|(pin, all)| receiver.set(pin, all));
            receiver.pulse("rx_clock");
            self.phase += 1_000_000;
            while self.phase >= 1_000_000 + self.ppm {
                self.phase -= 1_000_000 + self.ppm;
                receiver.tick();
                self.out.push(output(receiver));
                self.slips += receiver.get("slipped");
            }
        }
    }
}

#[test]
fn frames_cross_in_every_byte_lane_with_the_clocks_200_ppm_apart() {
    let mut random = Rng::with_seed(16);
    for (lane, ppm) in [(0, 200), (1, -200), (2, 200), (3, -200)] {
        let mut words = Vec::new();
        for eof in EOFS.into_iter().cycle().take(100) {
            let length = random.usize(9..=537);
            words.extend(frame(&mut random, length));
            *words.last_mut().unwrap() = (eof, true);
            words.extend([FILL, FILL, (R_RDY, true), FILL, FILL, FILL]);
        }
        let mut link = Link::new(lane, ppm);
        link.send(&[&words[..], &[FILL; 30]].concat());
        let valid = |word: &Received| if let Received::Valid(word) = word { *word } else { panic!("{word:?}") };
        let arrived: Vec<_> = link.out.iter().map(valid).collect();
        assert!(
            arrived
                .iter()
                .map(|word| plain(*word))
                .filter(|word| *word != FILL)
                .eq(words.iter().copied().filter(|word| *word != FILL))
        );
        assert!(
            EOFS.iter().all(|eof| [*eof, eof | EOF_POSITIVE_FORM].iter().all(|form| arrived.contains(&(*form, true))))
        );
        assert!(link.slips == 0 && arrived.len().abs_diff(words.len() + 30) >= 4, "the drift was made up");
    }
}

#[test]
fn it_scrambles_a_frame_as_the_line_code_does() {
    let mut link = Link::new(0, 0);
    let cycle = |word: &Word| {
        link.send(&[*word]);
        (link.ends[0].get("tx_data") as u32, link.ends[0].is_high("tx_is_k"))
    };
    let sent: Vec<_> = framed(&PLAIN).iter().chain(&[FILL]).map(cycle).skip(1).map(plain).collect();
    assert_eq!(sent, framed(&SCRAMBLED));
}

#[test]
fn a_frame_cut_off_or_a_damaged_code_costs_a_word_or_two_and_never_the_sync() {
    let mut link = Link::new(2, 0);
    // Scrambled, one of these ends positive and one negative.
    for data in [0, 5] {
        link.send(&[&[(SOF_I3, true), (data, false)][..], &[FILL; 30]].concat());
    }
    link.fibre[0] = 0;
    link.send(&[FILL; 30]);
    let invalid = link.out.iter().filter(|word| **word == Received::Invalid).count();
    assert!((2..=4).contains(&invalid) && !link.out.contains(&Received::NoSync), "{invalid}");
}

#[test]
fn after_losing_alignment_it_finds_the_words_in_their_new_lane() {
    let mut link = Link::new(1, 0);
    link.ends[1].set("rx_aligned", false);
    link.send(&[FILL; 30]);
    assert_eq!((link.out.last(), link.ends[1].get("rx_align_enable")), (Some(&Received::NoSync), 1));
    link.fibre.push_back(0);
    link.ends[1].set("rx_aligned", true);
    link.send(&[FILL; 40]);
    assert_eq!(link.out.last(), Some(&Received::Valid(FILL)));
}
