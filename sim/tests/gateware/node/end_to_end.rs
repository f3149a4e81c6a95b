//! Class 2 end-to-end credit.

use bbcredit_hdl::protocol::{EOF_N, EOF_T, SOF_I2, SOF_N2};
use bbcredit_hdl::registers::end_to_end::{self as class2, DESTINATIONS};
use bbcredit_hdl::registers::{Code, FaultKind, LoginMode, node as reg};

use super::rig::{A, B, CYCLES_PER_TICK, Rig, also_at_64_bits, frame, frame_of, on_the_line};

also_at_64_bits!(
    a_delivered_frame_earns_a_byte_exact_ack,
    credit_is_counted_per_destination_and_acks_overtake_a_waiting_frame,
    one_destination_too_many_waits_for_a_free_entry_and_class_3_costs_nothing,
    a_lost_ack_times_out_even_while_later_ones_arrive,
    the_smallest_frames_and_their_acks_keep_line_rate,
    acks_lost_from_several_destinations_at_once_are_all_counted,
);

fn scripted() -> Rig {
    let mut rig = Rig::of_model("end_to_end_node", 1, Vec::new(), 0);
    rig.write(A, reg::LOGIN_MODE, LoginMode::Off.code());
    rig.write(A, class2::EE_CREDITS, 2);
    rig.use_streams(A);
    rig.activate();
    rig
}

/// From header words written big-endian.
fn class_2(sof: u32, header: [u32; 6], eof: u32) -> Vec<u32> {
    frame_of(sof, &header.map(u32::swap_bytes), eof)
}

fn data_to(destination: u32) -> Vec<u32> {
    class_2(SOF_I2, [0x0100_0000 | destination, 0x77, 0x0829_0000, 0, 0, 0], EOF_N)
}

fn ack_from(source: u32) -> Vec<u32> {
    class_2(SOF_N2, [0xC000_0077, source, 0x00E9_0000, 0, 0, 1], EOF_T)
}

#[test]
fn a_delivered_frame_earns_a_byte_exact_ack() {
    let mut rig = scripted();
    let data = |f_ctl: u32| {
        class_2(SOF_N2, [0x010A_0B0C, 0x0301_0203, 0x0800_0008 | f_ctl, 0x5A20_0007, 0x1234_5678, 0x99], EOF_N)
    };
    let ack = |f_ctl, eof| class_2(SOF_N2, [0xC001_0203, 0x000A_0B0C, f_ctl, 0x5A00_0007, 0x1234_5678, 1], eof);
    [data(0x29_0000), frame(9, 0), data(0x80_0000)].iter().for_each(|frame| rig.play(&on_the_line(frame)));
    rig.run(100);
    assert_eq!(rig.ends[A].frames_sent(), [ack(0xE9_0000, EOF_T), ack(0x40_0000, EOF_N)]);
    assert_eq!(rig.ends[A].delivered.len(), 3);
}

#[test]
fn credit_is_counted_per_destination_and_acks_overtake_a_waiting_frame() {
    let mut rig = scripted();
    [1, 2, 1, 2, 1, 2].into_iter().for_each(|destination| rig.ends[A].offer(&data_to(destination)));
    let mut sent_after = |frame: Vec<u32>| {
        rig.play(&on_the_line(&frame));
        rig.run(100);
        rig.ends[A].frames_sent().len()
    };
    assert_eq!(sent_after(ack_from(3)), 4, "an ACK from a stranger returns nothing");
    assert_eq!(sent_after(ack_from(2)), 4, "the next frame is for the other destination");
    assert_eq!(sent_after(data_to(0x77)), 5, "its ACK");
    assert_eq!(sent_after(ack_from(1)), 7);
    assert_eq!(rig.ends[A].delivered, [(data_to(0x77), false)], "ACKs never reach the user");
    assert_eq!([class2::EE_OUTSTANDING, class2::ACKS_IN, class2::ACKS_OUT].map(|at| rig.read(A, at)), [4, 3, 1]);
}

#[test]
fn one_destination_too_many_waits_for_a_free_entry_and_class_3_costs_nothing() {
    let mut rig = scripted();
    (0..5).for_each(|tag| rig.ends[A].offer(&frame(9, tag)));
    (0..=DESTINATIONS as u32).for_each(|destination| rig.ends[A].offer(&data_to(destination)));
    rig.run(500);
    assert_eq!(rig.ends[A].frames_sent().len(), 5 + DESTINATIONS);
    rig.play(&on_the_line(&ack_from(3)));
    rig.run(100);
    assert_eq!(rig.ends[A].frames_sent().len(), 6 + DESTINATIONS);
}

#[test]
fn the_smallest_frames_and_their_acks_keep_line_rate() {
    let mut rig = Rig::of_model("end_to_end_node", 2, vec![B, A], 20);
    // Gaps have no room for checkpoints as well as R_RDYs.
    rig.write(B, reg::BB_SC_N, 0);
    rig.bring_up();
    rig.write(A, class2::TRAFFIC_CLASS_2, 1);
    rig.write(A, class2::EE_CREDITS, 32);
    for words in 9..=12 {
        rig.generate(A, 0, words..=words);
        rig.run(2000);
        let before = [A, B].map(|end| rig.ends[end].frames_sent().len());
        rig.run(200 * (words + 6));
        for end in [A, B] {
            let sent = rig.ends[end].frames_sent().len() - before[end];
            assert!(sent.abs_diff(200) <= end, "{sent} frames from {end}, at {words} words");
        }
        rig.write(A, reg::TRAFFIC_STOP, 0);
        rig.run(1000);
    }
    assert_eq!(rig.read(A, class2::ACKS_IN), rig.read(B, reg::SINK_GOOD_FRAMES));
}

#[test]
fn acks_lost_from_several_destinations_at_once_are_all_counted() {
    let mut rig = scripted();
    rig.write(A, class2::ACK_TIMEOUT, 0);
    [1, 2, 1, 3, 2].into_iter().for_each(|destination| rig.ends[A].offer(&data_to(destination)));
    rig.run(1000);
    assert_eq!(rig.read(A, class2::EE_OUTSTANDING), 5);
    // Every entry is already overdue, so all run out in the same ticks.
    rig.write(A, class2::ACK_TIMEOUT, 10);
    rig.run(1000);
    rig.play(&on_the_line(&ack_from(1)));
    assert_eq!([class2::ACK_TIMEOUTS, class2::EE_OUTSTANDING].map(|at| rig.read(A, at)), [5, 0]);
}

#[test]
fn a_lost_ack_times_out_even_while_later_ones_arrive() {
    let mut rig = Rig::of_model("end_to_end_node", 2, vec![B, A], 100);
    rig.bring_up();
    rig.write(A, class2::TRAFFIC_CLASS_2, 1);
    rig.write(A, class2::ACK_TIMEOUT, 200);
    rig.generate(A, 0, 20..=20);
    rig.run(1000 * CYCLES_PER_TICK);
    assert_eq!(rig.read(A, class2::ACK_TIMEOUTS), 0);
    rig.write(B, reg::FAULT_KIND, FaultKind::Crc.code());
    rig.write(B, reg::FAULT_BURST, 1);
    rig.run(500 * CYCLES_PER_TICK * rig.words_per_clock());
    assert_eq!(rig.read(A, class2::ACK_TIMEOUTS), 1);
    rig.write(A, reg::TRAFFIC_STOP, 0);
    rig.run(1000);
    assert_eq!(rig.read(A, class2::ACKS_IN) + 1, rig.read(B, reg::SINK_GOOD_FRAMES));
    assert_eq!(rig.read(A, class2::EE_OUTSTANDING), 0);
    rig.assert_all_credit_home();
}
