//! Each board's whole top.

use bbcredit_hdl::board::{Ulx3s, Ulx3sSize, Versa, VersaSpeed, VirtualBoard};
use bbcredit_hdl::bridge::packet::{DELIMITER, READ};
use bbcredit_hdl::protocol::{BB_SCR, R_RDY};
use bbcredit_hdl::registers::board::{self, BoardKind, NO_ANSWER, SerdesState};
use bbcredit_hdl::registers::lab::{self, TRACE_ORDERED_SET, TraceState, TraceTrigger};
use bbcredit_hdl::registers::{Code, FaultKind, counters, node};

use super::lab::{Board, Lab, of_port};
use crate::equivalence::assert_equivalent;

fn ulx3s() -> Lab {
    Lab::new(vec![Board::new(&Ulx3s::new(Ulx3sSize::Lfe25), 25_000, 0)])
}

fn versa(speed: VersaSpeed, ppm: i64) -> Board {
    Board::new(&Versa::new(speed), 100_000, ppm)
}

fn assert_clocks(lab: &mut Lab, khz: [u32; 2]) {
    let counted = lab.burst(board::TX_CLOCK_KHZ.offset, 2);
    assert!(counted.iter().zip(khz).all(|(counted, khz)| counted.abs_diff(khz) <= 1), "{counted:?}");
}

fn send(lab: &mut Lab, frames: u32) {
    lab.write(of_port(0, node::TRAFFIC_FRAMES), frames);
    lab.write(of_port(0, node::TRAFFIC_START), 0);
    lab.expect(of_port(0, node::TRAFFIC_BUSY), 0);
}

#[test]
fn a_ulx3s_comes_up_alone_and_restores_three_lost_credits() {
    let mut lab = ulx3s();
    let identity = [board::IDENTITY_VALUE, board::VERSION_VALUE, BoardKind::Ulx3s.code(), 2, 53_125_000];
    assert_eq!(lab.burst(board::IDENTITY.offset, 5), identity);
    lab.expect(of_port(0, node::LINK_UP), 1);
    lab.expect(of_port(1, node::LINK_UP), 1);
    assert_clocks(&mut lab, [53_125; 2]);
    assert_eq!(lab.bench().get("leds") & 0x7E, 0b001_1110);

    lab.write(lab::TRACE_TRIGGER, TraceTrigger::Sent.code());
    lab.write(lab::TRACE_PORT, 1);
    lab.write(lab::TRACE_AFTER, 5);
    lab.write(lab::TRACE_ARM, 0);
    lab.write(of_port(1, node::FAULT_KIND), FaultKind::RrdyLost.code());
    lab.write(of_port(1, node::FAULT_BURST), 3);
    send(&mut lab, 40);
    assert_eq!(lab.read(of_port(1, node::SINK_GOOD_FRAMES)), 40);
    assert_eq!(lab.counter(0, counters::BB_SCR_CREDITS_RESTORED), 3);

    let [state, _, trigger] = lab.burst(lab::TRACE_STATE.offset, 3)[..] else { unreachable!() };
    assert_eq!(state, TraceState::Done.code());
    let entries: Vec<_> =
        (0..=trigger as u16).map(|at| lab.burst(lab::TRACE_BASE + at * lab::TRACE_STRIDE + 1, 1)[0]).collect();
    let noted = |word: u32| word & !0xFF | TRACE_ORDERED_SET;
    assert_eq!(entries.last(), Some(&noted(BB_SCR)));
    assert_eq!(entries.iter().filter(|&&word| word == noted(R_RDY)).count(), 16 - 3);
}

#[test]
fn a_longer_fibre_starves_a_ulx3s_of_credit() {
    let mut lab = ulx3s();
    (0..2).for_each(|port| lab.write(of_port(port, node::OLS_TIME), 10));
    lab.write(of_port(1, node::RX_CREDITS), 3);
    for (words, starved) in [(4, false), (1024, true)] {
        lab.write(lab::FIBRE_WORDS, words);
        lab.wait_us(500);
        lab.expect(of_port(0, node::LINK_UP), 1);
        send(&mut lab, 20);
        assert_eq!(lab.counter(0, counters::TXWAIT_TICKS) > 0, starved, "{words} words");
        assert_eq!(lab.burst(lab::FLIGHT_MIN.offset, 2), [words; 2]);
    }
    lab.write(lab::FIBRE_CUT, 1);
    assert_eq!(lab.read(of_port(0, node::LINK_UP)), 0);
}

#[test]
fn cues_are_played_at_their_times() {
    let mut lab = ulx3s();
    for (time, command) in [(100, node::CLEAR), (100 + 128 * 50, node::SNAPSHOT)] {
        lab.write(lab::CUE_WAIT, time);
        lab.write(lab::CUE_ADDRESS, of_port(1, command).offset.into());
        lab.write(lab::CUE_WRITE, 0);
    }
    lab.write(lab::CUE_START, 0);
    lab.expect(lab::CUE_BUSY, 0);
    assert_eq!(lab.burst(of_port(1, node::IDENTITY).offset + counters::ELAPSED_CYCLES.offset, 1), [128 * 50]);
}

#[test]
fn a_dead_word_clock_does_not_hide_the_diagnostics() {
    let mut lab = ulx3s();
    lab.bench().set("pll_works", false);
    assert_eq!(lab.burst(of_port(0, node::IDENTITY).offset, 3), [NO_ANSWER; 3]);
    lab.wait_us(2000);
    assert_eq!(lab.burst(board::PLL_LOCKED.offset, 4), [0, 3, 0, 0]);
    lab.bench().set("pll_works", true);
    assert_eq!(lab.read(of_port(1, node::IDENTITY)), node::IDENTITY_VALUE);
}

#[test]
fn unused_addresses_read_as_zero_and_each_reset_has_its_reach() {
    let mut lab = ulx3s();
    for address in [0x00FF, 0x01FF, 0x0500, 0x0FFF, 0x1400, 0x9000, 0xFFFF] {
        assert_eq!(lab.burst(address, 1), [0], "{address:#x}");
    }
    lab.write(board::SCRATCH, 5);
    lab.write(lab::FIBRE_WORDS, 5);
    lab.write(board::RESTART, 0);
    assert_eq!((lab.read(board::SCRATCH), lab.read(lab::FIBRE_WORDS)), (5, lab::FIBRE_WORDS.default));
    for level in [true, false] {
        lab.bench().set("button", level);
        lab.wait_us(10);
    }
    assert_eq!(lab.read(board::SCRATCH), 0);
}

fn looped_versa_carries_frames_and_survives_a_pulled_cable(speed: VersaSpeed, khz: u32) {
    let mut lab = Lab::new(vec![versa(speed, 0)]);
    assert_eq!(lab.burst(board::BOARD_KIND.offset, 3), [BoardKind::Versa.code(), 1, 1000 * khz]);
    lab.write(of_port(0, node::OLS_TIME), 10);
    assert_eq!(lab.read(of_port(0, node::TICK_PERIOD)), 2125 * speed as u32);
    lab.bench().set("sfp_tx_fault", true);
    for skew in [0, 13] {
        (lab.cable_pulled, lab.skew) = (false, skew);
        lab.expect(board::SERDES_STATE, SerdesState::Ready.code());
        lab.expect(of_port(0, node::LINK_UP), 1);
        assert_eq!(lab.bench().get("leds_n") & 0xFC, 0b1111_0000);
        lab.write(of_port(0, node::CLEAR), 0);
        send(&mut lab, 100);
        assert_eq!(lab.burst(of_port(0, node::SINK_GOOD_FRAMES).offset, 2), [100, 0]);
        assert_eq!(lab.counter(0, counters::INVALID_WORDS), 0);
        assert_clocks(&mut lab, [khz; 2]);
        let [shortest, longest, overhead] = lab.burst(lab::FLIGHT_MIN.offset, 3)[..] else { unreachable!() };
        assert!(shortest == longest && shortest.abs_diff(overhead) <= 2, "{shortest} to {longest}, less {overhead}");
        lab.cable_pulled = true;
        assert_eq!(lab.burst(board::SERDES_STATE.offset, 4), [SerdesState::NoSignal.code(), 0, 0, 1]);
        assert_eq!(lab.read(of_port(0, node::LINK_UP)), 0);
    }
    lab.write(board::SFP_TX_DISABLE, 1);
    assert!(lab.bench().is_high("sfp_tx_disable"));
}

#[test]
fn a_looped_versa_runs_at_2g() {
    looped_versa_carries_frames_and_survives_a_pulled_cable(VersaSpeed::Gfc2, 53_125);
}

#[test]
fn a_looped_versa_runs_at_4g() {
    looped_versa_carries_frames_and_survives_a_pulled_cable(VersaSpeed::Gfc4, 106_250);
}

#[test]
fn two_versas_200_ppm_apart_lose_no_frame() {
    let mut lab = Lab::new(vec![versa(VersaSpeed::Gfc2, 100), versa(VersaSpeed::Gfc2, -100)]);
    for board in [1, 0] {
        lab.selected = board;
        lab.write(of_port(0, node::OLS_TIME), 10);
    }
    lab.expect(of_port(0, node::LINK_UP), 1);
    send(&mut lab, 200);
    assert!(lab.read(lab::WORDS_ADDED) > 20);
    lab.selected = 1;
    assert_eq!(lab.burst(of_port(0, node::SINK_GOOD_FRAMES).offset, 2), [200, 0]);
    let [dropped, slips] = lab.burst(lab::WORDS_DROPPED.offset, 2)[..] else { unreachable!() };
    assert!(dropped > 20 && slips == 0, "{dropped} dropped, {slips} slips");
    assert_clocks(&mut lab, [53_125, 53_136]);
}

#[test]
fn the_virtual_board_is_the_same_in_both_simulators() {
    // One read that spans the trace's last registers and a port's first.
    let body = [READ, 1, 0, 0xFF, 0x0F, 3, 0, 0, 0];
    let bytes = [&[DELIMITER][..], &body, &crc32fast::hash(&body).to_le_bytes(), &[DELIMITER]].concat();
    let level =
        |bit: usize| bytes.get(bit / 10).is_none_or(|&byte| (u16::from(byte) << 1 | 0x200) >> (bit % 10) & 1 == 1);
    let clock = |board: &mut VirtualBoard, level| board.clock.next = level;
    assert_equivalent("virtual_board", VirtualBoard::default(), 9000, &[], clock, |board, _, cycle| {
        board.uart_rx.next = cycle.checked_sub(64).is_none_or(|cycle| level(cycle / VirtualBoard::CYCLES_PER_BIT));
    });
}
