//! Login between two ports, with itself, and against other equipment's frames.

use bbcredit_hdl::protocol::{EOF_N, EOF_T, IDLE, LR, LRR, R_RDY, SOF_F, SOF_I3};
use bbcredit_hdl::registers::LoginMode::{EPort, FPort, NPort, NpPort};
use bbcredit_hdl::registers::{Code, FaultKind, LoginMode, LoginStatus, ResetCause, counters as count, node as reg};

use super::rig::{A, B, Rig, Word, also_at_64_bits, frame_of, on_the_line};

fn pair(delay: usize, modes: [LoginMode; 2]) -> Rig {
    let mut rig = Rig::pair(delay);
    for (end, credits) in [(A, 20), (B, 300)] {
        rig.write(end, reg::LOGIN_MODE, modes[end].code());
        rig.write(end, reg::RX_CREDITS, credits);
    }
    rig
}

fn agreed(rig: &mut Rig, end: usize) -> [u32; 3] {
    [reg::AGREED_TX_CREDITS, reg::AGREED_BB_SC_N, reg::AGREED_DATA_FIELD_SIZE].map(|register| rig.read(end, register))
}

/// Traffic both ways with no checkpoint finding anything, which shows that their counters started together.
fn assert_traffic_is_clean(rig: &mut Rig) {
    let ends = 0..rig.ends.len();
    ends.clone().for_each(|end| rig.generate(end, 100, 9..=40));
    rig.run(8000 + 12 * rig.delay);
    for end in ends {
        assert_eq!(rig.read(end, reg::SINK_GOOD_FRAMES), 100);
        let trouble = [count::BB_SCS_ACTIONS, count::BB_SCR_ACTIONS, count::CREDIT_EXCESS, count::LINK_RESETS];
        assert_eq!(rig.counters(end, trouble), [0; 4]);
    }
    rig.assert_all_credit_home();
}

#[test]
fn each_side_learns_the_others_credits_at_any_distance() {
    for modes in [[EPort, EPort], [NPort, FPort], [FPort, NpPort], [NPort, NPort]] {
        for delay in [1, 2, 7, 19, 40, 333, 5000] {
            let mut rig = pair(delay, modes);
            rig.bring_up();
            assert_eq!(
                [agreed(&mut rig, A), agreed(&mut rig, B)],
                [[300, 4, 2112], [20, 4, 2112]],
                "{modes:?} {delay}"
            );
            assert_traffic_is_clean(&mut rig);
        }
    }
}

#[test]
fn the_larger_bb_sc_n_wins_and_zero_turns_recovery_off() {
    for modes in [[EPort, EPort], [NPort, FPort]] {
        let mut rig = pair(10, modes);
        for (a, b, n) in [(3, 8, 8), (15, 1, 15), (0, 5, 0), (5, 0, 0)] {
            rig.write(A, reg::BB_SC_N, a);
            rig.write(B, reg::BB_SC_N, b);
            rig.bring_up();
            assert_eq!([agreed(&mut rig, A)[1], agreed(&mut rig, B)[1]], [n, n]);
        }
    }
}

#[test]
fn a_port_looped_to_itself_logs_in() {
    for (mode, delay) in [(EPort, 1), (EPort, 2000), (NPort, 1), (NpPort, 500)] {
        let mut rig = Rig::looped(delay);
        rig.write(A, reg::LOGIN_MODE, mode.code());
        rig.write(A, reg::RX_CREDITS, 77);
        rig.bring_up();
        assert_eq!(agreed(&mut rig, A), [77, 4, 2112]);
        assert_traffic_is_clean(&mut rig);
    }
}

#[test]
fn when_elps_cross_the_higher_name_is_accepted_and_with_equal_names_both_are() {
    let (high, low) = (0x3100_0000, 1);
    for (name_of_b, accepts) in
        [((high, 2), [1, 0]), ((high - 1, 9), [0, 1]), ((high, 0), [0, 1]), ((high, low), [1, 1])]
    {
        let mut rig = pair(200, [EPort, EPort]);
        rig.write(B, reg::NODE_NAME_HIGH, name_of_b.0);
        rig.write(B, reg::NODE_NAME_LOW, name_of_b.1);
        rig.run_until(20_000, Rig::is_up);
        let is_sw_acc = |frame: &&Vec<u32>| (frame[1] as u8, frame[7] as u8) == (0x03, 0x02);
        let sw_accs = |end: usize| rig.ends[end].frames_sent().iter().filter(is_sw_acc).count();
        assert_eq!([sw_accs(A), sw_accs(B)], accepts);
        rig.bring_up();
        assert_traffic_is_clean(&mut rig);
    }
}

#[test]
fn login_survives_the_loss_of_any_of_its_frames_or_rrdys() {
    for modes in [[EPort, EPort], [NPort, FPort], [NPort, NPort]] {
        let mut rig = pair(30, modes);
        rig.write_all(reg::LOGIN_TIMEOUT, 300);
        for kind in [FaultKind::SofLost, FaultKind::Crc, FaultKind::RrdyLost] {
            for (end, occurrence) in [A, B].into_iter().flat_map(|end| (1..=4).map(move |number| (end, number))) {
                rig.write(A, reg::ONLINE, 0);
                rig.run(300);
                rig.strike(end, kind, &[occurrence]);
                rig.write(A, reg::ONLINE, 1);
                rig.run(6000);
                rig.write_all(reg::FAULT_CLEAR, 0);
                rig.bring_up();
                assert_traffic_is_clean(&mut rig);
                rig.write_all(reg::FAULT_CLEAR, 0);
            }
        }
    }
}

#[test]
fn a_peer_with_no_credits_is_refused_until_it_offers_some() {
    for modes in [[EPort, EPort], [NPort, FPort], [FPort, NPort]] {
        let mut rig = pair(30, modes);
        rig.write_all(reg::LOGIN_TIMEOUT, 300);
        rig.write(B, reg::RX_CREDITS, 0);
        for _ in 0..20_000 {
            rig.run(1);
            assert_eq!(rig.ends[A].pin("status_link_up"), 0);
        }
        assert_eq!(rig.read_code::<LoginStatus>(A, reg::LOGIN_STATUS), LoginStatus::ZeroCredits);
        rig.write(B, reg::RX_CREDITS, 5);
        rig.bring_up();
        assert_eq!(rig.read_code::<LoginStatus>(A, reg::LOGIN_STATUS), LoginStatus::Done);
        assert_traffic_is_clean(&mut rig);
    }
}

#[test]
fn ports_of_different_kinds_time_out() {
    let mut rig = pair(30, [EPort, FPort]);
    rig.write_all(reg::LOGIN_TIMEOUT, 300);
    rig.run(6000);
    assert_eq!(rig.read_code::<LoginStatus>(A, reg::LOGIN_STATUS), LoginStatus::TimedOut);
}

#[test]
fn changing_credits_on_a_live_link_logs_in_again() {
    let mut rig = pair(100, [EPort, EPort]);
    rig.bring_up();
    rig.generate(A, 0, 9..=537);
    rig.run(5000);
    rig.write(B, reg::RX_CREDITS, 3);
    rig.run(20_000);
    assert_eq!(agreed(&mut rig, A)[0], 3);
    assert_eq!(rig.read_code::<ResetCause>(B, reg::RESET_CAUSE), ResetCause::Login);
    rig.write(A, reg::TRAFFIC_STOP, 0);
    rig.run(3000);
    assert_eq!(rig.counters(B, [count::OVERRUNS, count::OLS_OUT]), [0, 1]);
    rig.assert_all_credit_home();
}

#[test]
fn a_port_never_advertises_more_credits_than_it_has_buffers() {
    let mut rig = pair(10, [EPort, EPort]);
    rig.write(B, reg::RX_CREDITS, 50_000);
    rig.bring_up();
    assert_eq!([agreed(&mut rig, A)[0], rig.read(B, reg::BUFFERS)], [8192, 8192]);
}

#[test]
fn the_peers_data_field_size_is_honoured() {
    for modes in [[EPort, EPort], [NPort, FPort]] {
        let mut rig = pair(10, modes);
        rig.write(B, reg::DATA_FIELD_SIZE, 512);
        rig.bring_up();
        rig.generate(A, 3, 537..=537);
        rig.run(1000);
        assert_eq!(rig.counters(B, [count::BYTES_IN, count::FRAMES_DELIVERED]), [3 * (512 + 36), 3]);
    }
}

/// Header and payload, from words written big-endian.
fn body(hex: &str) -> Vec<u32> {
    hex.split_whitespace().map(|word| u32::from_str_radix(word, 16).unwrap().swap_bytes()).collect()
}

/// Plays a peer that answers each frame with an R_RDY, sends `frames`, and then resets the link.
/// Returns the frames that the port sent.
fn converse(rig: &mut Rig, frames: &[Vec<u32>]) -> Vec<Vec<u32>> {
    rig.activate();
    let mut answered = 0;
    for step in 0..frames.len() + 4 {
        let sent = rig.ends[A].frames_sent().len();
        rig.play(&vec![Word::Set(R_RDY); sent - std::mem::replace(&mut answered, sent)]);
        rig.play(&frames.get(step).map(|frame| on_the_line(frame)).unwrap_or_default());
    }
    [LR, LRR, IDLE].into_iter().for_each(|set| rig.hear(Word::Set(set), 100));
    assert!(rig.is_up());
    rig.ends[A].frames_sent()
}

fn scripted(mode: LoginMode) -> Rig {
    let mut rig = Rig::scripted();
    let names = [
        (reg::PORT_NAME_HIGH, 0x3000_00A1),
        (reg::PORT_NAME_LOW, 0xA2),
        (reg::NODE_NAME_HIGH, 0xB1),
        (reg::NODE_NAME_LOW, 0xB2),
    ];
    let terms =
        [(reg::LOGIN_MODE, mode.code()), (reg::RX_CREDITS, 0x123), (reg::BB_SC_N, 6), (reg::DATA_FIELD_SIZE, 2048)];
    names.into_iter().chain(terms).for_each(|(register, value)| rig.write(A, register, value));
    rig
}

fn link_parameters(command: &str, bb_sc_n: u8, names: &str, size: &str, credits: &str) -> String {
    format!(
        "{command}000000 0400000{bb_sc_n} 00002710 000007D0 {names} 80000000 00000{size} 00010001 00010000
         0 88000{size} 88000{size} 0 0 0 0 0 00020014 {credits} 00000{size} 00002710 000007D0 0"
    )
}

#[test]
fn e_port_frames_are_byte_exact() {
    let ours = |command| link_parameters(command, 6, "300000A1 A2 B1 B2", "800", "123");
    let theirs = |command| link_parameters(command, 7, "1 2 B1 B2", "400", "00010005");
    let class_f = |header: &str, payload: &str, eof| frame_of(SOF_F, &body(&format!("{header} {payload}")), eof);
    let elp = class_f("02FFFFFD 00FFFFFD 22290000 5A000003 1234FFFF 0", &theirs("10"), EOF_N);
    let sw_acc = class_f("03FFFFFD 00FFFFFD 22980000 6B000004 00015678 0", &theirs("02"), EOF_N);
    let mut rig = scripted(EPort);
    let expected = [
        class_f("02FFFFFD 00FFFFFD 22290000 0 0001FFFF 0", &ours("10"), EOF_N),
        class_f("C0FFFFFD 00FFFFFD 00E90000 5A000003 12340001 1", "", EOF_T),
        class_f("03FFFFFD 00FFFFFD 22980000 0 12340001 0", &ours("02"), EOF_N),
        class_f("C0FFFFFD 00FFFFFD 00580000 6B000004 00015678 1", "", EOF_T),
    ];
    assert_eq!(converse(&mut rig, &[elp, sw_acc]), expected);
    assert_eq!(agreed(&mut rig, A), [65535, 7, 1024], "credits beyond 16 bits are capped");
}

#[test]
fn flogi_and_its_accept_are_byte_exact() {
    let els = |header: &str, common: &str| {
        let classes = "0 0 0 0  88000000 800 0 0  88000000 800 0 0  0 0 0 0";
        frame_of(SOF_I3, &body(&format!("{header} {common} 300000A1 A2 B1 B2 {classes} 0 0 0 0")), EOF_T)
    };
    let flogi = |ox_id, features| {
        els(&format!("22FFFFFE 0 01290000 0 {ox_id}FFFF 0"), &format!("04000000 20200123 {features}6800 0 0"))
    };
    let ls_acc =
        |ox_id| els(&format!("23010100 00FFFFFE 01980000 0 {ox_id}0001 0"), "02000000 20200123 10006800 2710 7D0");
    assert_eq!(flogi("0001", "0000").len() * 4, 116 + 36);
    assert_eq!(converse(&mut scripted(NPort), &[ls_acc("0001")]), [flogi("0001", "0000")]);
    assert_eq!(converse(&mut scripted(NpPort), &[ls_acc("0001")]), [flogi("0001", "8000")]);
    assert_eq!(converse(&mut scripted(FPort), &[flogi("4321", "0000")]), [ls_acc("4321")]);
}

#[test]
fn after_login_only_a_request_to_log_in_again_is_kept_from_the_user() {
    let mut rig = pair(10, [EPort, EPort]);
    [A, B].into_iter().for_each(|end| rig.use_streams(end));
    rig.run_until(5000, Rig::is_up);
    rig.run(100);
    let elp = rig.ends[A].frames_sent().remove(0);
    let with = |at: usize, word: u32| {
        let mut body = elp[1..elp.len() - 2].to_vec();
        body[at] = word.swap_bytes();
        frame_of(SOF_F, &body, EOF_N)
    };
    let others = [with(6, 0x3000_0000), with(0, 0x0201_0200), with(0, 0x03FF_FFFD)];
    others.iter().chain([&elp]).for_each(|frame| rig.ends[A].offer(frame));
    rig.run(600);
    assert_eq!(rig.ends[B].delivered, others.map(|frame| (frame, false)));
}

also_at_64_bits!(
    e_port_frames_are_byte_exact,
    flogi_and_its_accept_are_byte_exact,
    login_survives_the_loss_of_any_of_its_frames_or_rrdys,
    the_peers_data_field_size_is_honoured,
);
