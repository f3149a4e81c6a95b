//! The 64-bit node, beside the 32-bit one and facing it.

use bbcredit_hdl::protocol::{BB_SCR, BB_SCS, EOF_A, EOF_N, EOF_NI, EOF_T, IDLE, LR, R_RDY, SOF_I2, SOF_I3, SOF_N3};
use bbcredit_hdl::registers::counters::{self as count, Counter};
use bbcredit_hdl::registers::{Code, LinkState, LoginMode, end_to_end as class2, node as reg};
use bbcredit_sim::{Link, Network, NodeKind};
use fastrand::Rng;

use super::rig::{A, B, Rig, Word, frame, frame_of, on_the_line, with_wide_nodes};

const FILL: Word = Word::Set(IDLE);

/// Frames with every fault, in gaps from one word up that are crowded with primitives.
fn rough_line(random: &mut Rng, longest: u32) -> Vec<Word> {
    let mut line = Vec::new();
    for tag in 0..400 {
        let words = if random.bool() { random.u32(3..14) } else { random.u32(longest - 3..longest + 4) };
        let body: Vec<_> = (3..words).map(|at| tag << 16 | at).collect();
        let eof = random.choice([EOF_N, EOF_N, EOF_N, EOF_T, EOF_T, EOF_A, EOF_NI]).unwrap();
        let mut frame = on_the_line(&frame_of(SOF_N3, &body, eof));
        let spoilers = [Word::Data(1), Word::Damaged, FILL, Word::Set(R_RDY), Word::Set(0xBC), Word::Set(EOF_N)];
        if random.bool() {
            frame[random.choice([0, 1, 2, words - 3, words - 2, words - 1]).unwrap() as usize] =
                random.choice(spoilers).unwrap();
        }
        // The buffer takes a frame every 4 cycles at most.
        frame.resize(frame.len().max(7), FILL);
        line.extend(frame);
        line.push(FILL);
        let between = [FILL, FILL, Word::Set(R_RDY), Word::Set(BB_SCS), Word::Set(BB_SCR), Word::Damaged];
        line.extend((0..random.u32(..8)).map(|_| random.choice(between).unwrap()));
    }
    line
}

#[test]
fn a_rough_line_gives_the_same_counts_and_frames_at_both_widths() {
    const COUNTED: [Counter; 13] = [
        count::FRAMES_IN,
        count::BYTES_IN,
        count::FRAMES_DELIVERED,
        count::CRC_ERRORS,
        count::TOO_LONG,
        count::TOO_SHORT,
        count::UNTERMINATED,
        count::ABORTED_IN,
        count::INVALID_WORDS,
        count::CREDIT_EXCESS,
        count::BB_SCS_ACTIONS,
        count::BB_SCS_CREDITS_RESENT,
        count::OVERRUNS,
    ];
    for seed in 0..4 {
        let (data_words, cut_through) = (64 + seed % 2, seed / 2);
        let line = rough_line(&mut Rng::with_seed(seed.into()), data_words + 9);
        let outcome = || {
            let mut rig = Rig::scripted_and_up(&[
                (reg::DATA_FIELD_SIZE, 4 * data_words),
                (reg::CUT_THROUGH, cut_through),
                (reg::RX_CREDITS, 2000),
                // No period overflows: what that earns turns on a count of damage, which is coarser at 64 bits.
                (reg::BB_SC_N, 4),
                (reg::RESET_ON_FALSE_CHECKPOINT, 0),
            ]);
            rig.play(&line);
            rig.run(3000);
            (rig.counters(A, COUNTED), rig.ends[A].count_sent(R_RDY), std::mem::take(&mut rig.ends[A].delivered))
        };
        let (narrow, wide) = (outcome(), with_wide_nodes(outcome));
        assert!(narrow.0[..12].iter().all(|&count| count > 0), "{:?}", narrow.0);
        assert_eq!((narrow.0, narrow.1), (wide.0, wide.1), "{seed}");
        assert!(narrow.2 == wide.2, "{seed}");
    }
}

/// A tick that is as long at both widths.
const TICK_WORDS: u32 = 16;

fn with_equal_ticks(mut rig: Rig) -> Rig {
    rig.write_all(reg::TICK_PERIOD, TICK_WORDS * reg::TICK_PERIOD_SCALE / rig.words_per_clock());
    rig
}

#[test]
fn time_and_traffic_are_counted_alike_at_both_widths() {
    const STEP: u32 = 100 * TICK_WORDS;
    // A frame waits for end-to-end credit for a step, and then another for buffer credit for two.
    let outcome = || {
        let mut rig = with_equal_ticks(Rig::of_model("end_to_end_node", 1, Vec::new(), 0));
        let settings = [(reg::LOGIN_MODE, LoginMode::Off.code()), (reg::TX_CREDITS, 3), (class2::EE_CREDITS, 0)];
        settings.into_iter().for_each(|(register, value)| rig.write(A, register, value));
        rig.use_streams(A);
        rig.activate();
        rig.run(STEP);
        rig.clear();
        let [start] = rig.counters(A, [count::ELAPSED_CYCLES]);
        let started = rig.cycle;
        rig.ends[A].offer(&frame_of(SOF_I2, &[0; 8], EOF_N));
        (9..12).for_each(|words| rig.ends[A].offer(&frame(words, 0)));
        rig.run(STEP);
        rig.write(A, class2::EE_CREDITS, 1);
        rig.run(2 * STEP);
        rig.play(&[Word::Set(R_RDY), FILL, FILL].repeat(3));
        (20..25).for_each(|words| rig.play(&on_the_line(&frame(words, 0))));
        let [end, ticks, waited] = rig.counters(A, [count::ELAPSED_CYCLES, count::ELAPSED_TICKS, count::TXWAIT_TICKS]);
        assert!((end - start).abs_diff(rig.cycle - started) <= 64, "{start} to {end} in {}", rig.cycle - started);
        assert!(ticks.abs_diff(end / u64::from(TICK_WORDS)) <= 1, "{ticks} ticks in {end} words");
        let [spell, held] = [reg::LONGEST_ZERO_CREDIT_TICKS, class2::EE_WAIT_TICKS].map(|it| rig.read(A, it).into());
        for (ticks, wanted) in [(waited, 197), (spell, 197), (held, 100)] {
            assert!(ticks.abs_diff(wanted) <= 2, "{waited}, {spell} and {held} ticks");
        }
        let events = count::ALL.iter().filter(|it| !it.name.starts_with("elapsed") && **it != count::TXWAIT_TICKS);
        events.map(|&counter| (counter.name, rig.counter(A, counter))).collect::<Vec<_>>()
    };
    let narrow = outcome();
    assert!(narrow.contains(&("bytes_out", 4 * 41)) && narrow.contains(&("bytes_in", 4 * 110)), "{narrow:?}");
    assert_eq!(narrow, with_wide_nodes(outcome));
}

/// However short each wait is, and whatever stands between the user and the line.
#[test]
fn txwait_is_all_the_line_time_that_credit_costs_at_both_widths() {
    let check = |model: &str| {
        let mut short_waits = 0;
        for credits in 1..=10 {
            let mut rig = with_equal_ticks(Rig::of_model(model, 2, vec![B, A], 20));
            rig.write(B, reg::NODE_NAME_LOW, 2);
            rig.write(B, reg::RX_CREDITS, credits);
            // A checkpoint may cost line time too.
            rig.write(B, reg::BB_SC_N, 0);
            rig.bring_up();
            for words in [9, 10, 11, 16] {
                rig.generate(A, 0, words..=words);
                rig.run(500);
                rig.clear();
                rig.run(6000);
                let [all, frames, ticks] =
                    rig.counters(A, [count::ELAPSED_CYCLES, count::FRAMES_OUT, count::TXWAIT_TICKS]);
                let (slot, tick) = (u64::from(words + 6), u64::from(TICK_WORDS));
                let accounted = frames * slot + ticks * tick;
                let case =
                    format!("{model} at {} words a cycle, {credits} credits, {words} words", rig.words_per_clock());
                assert!(all.abs_diff(accounted) <= slot + tick, "{case}: {ticks} ticks make {accounted} of {all}");
                short_waits += u32::from((1..all / tick / 10).contains(&ticks));
                rig.write(A, reg::TRAFFIC_STOP, 0);
                rig.run(300);
            }
        }
        assert!(short_waits > 0, "{model}");
    };
    for model in ["node", "lane_node", "end_to_end_node"] {
        check(model);
        with_wide_nodes(|| check(model));
    }
}

#[test]
fn an_rrdy_and_an_sof_in_one_cycle_both_count() {
    let mut rig = with_wide_nodes(|| Rig::scripted_and_up(&[]));
    // An odd length, so that the pair falls both ways.
    let words = [&[Word::Set(R_RDY)][..], &on_the_line(&frame(10, 0)), &[FILL; 6]].concat().repeat(4);
    (0..4).for_each(|tag| rig.ends[A].offer(&frame(9, tag)));
    rig.run(200);
    assert_eq!(rig.ends[A].pin("status_tx_credit_remaining"), 28);
    rig.play(&words);
    assert_eq!((rig.ends[A].pin("status_tx_credit_remaining"), rig.ends[A].delivered.len()), (32, 4));
}

#[test]
fn a_sequence_needs_three_words_in_either_half() {
    for (lead, run) in [(0, 2), (1, 2), (0, 3), (1, 3)] {
        let mut rig = with_wide_nodes(|| Rig::scripted_and_up(&[]));
        rig.play(&[vec![FILL; lead], vec![Word::Set(LR); run]].concat());
        assert_eq!(rig.counter(A, count::LR_IN), u64::from(run == 3));
        assert!(run == 3 || rig.state(A) == LinkState::Active);
    }
}

#[test]
fn what_is_too_dense_for_64_bits_is_counted_invalid_and_makes_no_credit() {
    for word in [SOF_I3, R_RDY] {
        let mut rig = with_wide_nodes(|| Rig::scripted_and_up(&[]));
        rig.play(&[vec![Word::Set(word); 300], [FILL, Word::Set(SOF_I3)].repeat(100)].concat());
        rig.run(1000);
        let [frames, surplus, invalid] =
            rig.counters(A, [count::FRAMES_IN, count::CREDIT_EXCESS, count::INVALID_WORDS]);
        assert!(invalid > 0 && frames + surplus + invalid == 400, "{frames} {surplus} {invalid}");
        assert_eq!((rig.ends[A].count_sent(R_RDY) as u64, rig.ends[A].pin("status_rx_credit_remaining")), (frames, 32));
    }
}

fn link_up(kinds: [NodeKind; 2], delay: u64) -> Network {
    let mut link = Link::new(A, B, delay);
    link.kinds = kinds;
    let mut network = Network::new(&[link]).unwrap();
    for port in [A, B] {
        for (register, value) in [(reg::NODE_NAME_LOW, port as u32), (reg::BB_SC_N, 0), (reg::OLS_TIME, 1)] {
            network.write(port, register.offset, value).unwrap();
        }
    }
    network.run(5000);
    network
}

/// Both ports send frames of each size. Once they have settled, neither may leave a word unused.
fn assert_line_rate(kinds: [NodeKind; 2], delay: u64, sizes: impl Iterator<Item = u32>) {
    let mut network = link_up(kinds, delay);
    let write = |network: &mut Network, register: bbcredit_hdl::registers::Register, value| {
        [A, B].into_iter().for_each(|port| network.write(port, register.offset, value).unwrap());
    };
    for words in sizes {
        let slot = u64::from(words) + 6;
        for (register, value) in
            [(reg::TRAFFIC_MIN_WORDS, words), (reg::TRAFFIC_MAX_WORDS, words), (reg::TRAFFIC_START, 0)]
        {
            write(&mut network, register, value);
        }
        network.run(600 + 6 * slot);
        network.ports_mut().iter_mut().for_each(|port| port.start_measuring());
        network.run(1000 + 10 * slot);
        for port in network.ports() {
            let usage = port.monitor().usage();
            assert_eq!(
                usage.busy_cycles,
                network.cycle() - usage.first_sof.unwrap(),
                "{words} words, {delay} of fibre"
            );
            assert_eq!(port.monitor().violations(), []);
        }
        write(&mut network, reg::TRAFFIC_STOP, 0);
        network.run(300 + 3 * slot);
    }
    for port in [A, B] {
        let mut read = |register: bbcredit_hdl::registers::Register| network.read(port, register.offset).unwrap();
        assert!(read(reg::SINK_GOOD_FRAMES) > 0 && read(reg::SINK_GOOD_FRAMES) >= read(reg::TRAFFIC_TAKEN));
        assert_eq!([reg::SINK_CONTENT_ERRORS, reg::SINK_ORDER_ERRORS, reg::SINK_MISSING_FRAMES].map(read), [0; 3]);
    }
}

#[test]
fn small_and_large_frames_keep_line_rate_both_ways_at_any_phase() {
    (0..17).for_each(|delay| assert_line_rate([NodeKind::Wide; 2], delay, 9..=12));
    assert_line_rate([NodeKind::Wide; 2], 21, (13..40).chain(535..=537));
}

#[test]
fn every_size_keeps_line_rate_both_ways() {
    assert_line_rate([NodeKind::Wide; 2], 20, 9..=537);
}

#[test]
fn a_64_bit_port_logs_in_with_a_32_bit_one_and_keeps_line_rate() {
    (0..4).for_each(|delay| assert_line_rate([NodeKind::Wide, NodeKind::Small], delay, [9, 10, 11, 537].into_iter()));
}
