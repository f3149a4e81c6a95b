//! The node, and so the port and every block in them, in both simulators.

use std::collections::VecDeque;
use std::num::NonZeroU16;

use bbcredit_hdl::protocol::{BB_SCR, BB_SCS, EOF_A, LRR, NOS, OLS, R_RDY, SOF_I3};
use bbcredit_hdl::registers::{Access, Register, counters, end_to_end, node as reg};
use bbcredit_hdl::{LaneCount, Node, PortSpec, Width};
use fastrand::Rng;

use crate::equivalence::{any_bits, assert_equivalent, chance};

/// Random values kept in the range where something happens within a short run.
fn random_write(random: &mut Rng) -> (Register, u32) {
    let choices = [
        (reg::SNAPSHOT, 0..1),
        (reg::TRAFFIC_START, 0..1),
        (reg::TRAFFIC_FRAMES, 0..20),
        (reg::TRAFFIC_MAX_WORDS, 9..30),
        (reg::TRAFFIC_GAP, 0..12),
        (reg::DRAIN_RATE, 30_000..70_000),
        (reg::DRAIN_HOLD, 0..2),
        (reg::CUT_THROUGH, 0..2),
        (reg::RETURN_DELAY, 0..20),
        (reg::FAULT_KIND, 0..6),
        (reg::FAULT_BURST, 0..2),
        (reg::FAULT_SCHEDULE, 0..60),
        (reg::FAULT_RATE, 0..1 << 28),
        (reg::NO_CREDIT_DROP_TIMEOUT, 0..8),
    ];
    let (register, range) = random.choice(choices).unwrap();
    (register, random.u32(range))
}

fn script(cycle: usize) -> Vec<(Register, u32)> {
    match cycle {
        12 => vec![
            (reg::TICK_PERIOD, 259),
            (reg::OLS_TIME, 1),
            (reg::RX_CREDITS, 3),
            (reg::BB_SC_N, 1),
            (reg::DATA_FIELD_SIZE, 256),
            (reg::CREDIT_LOSS_TIMEOUT, 12),
            (reg::CONGESTION_DROP_TIMEOUT, 9),
            (reg::TRAFFIC_MIN_WORDS, 9),
            (reg::TRAFFIC_MAX_WORDS, 20),
            (reg::SNAPSHOT, 0),
            (end_to_end::TRAFFIC_CLASS_2, 1),
            (end_to_end::EE_CREDITS, 2),
            (end_to_end::ACK_TIMEOUT, 15),
        ],
        2400 => vec![(reg::TX_FROM_USER, 1), (reg::RX_TO_USER, 1), (reg::FAULT_CLEAR, 0), (reg::LINK_RESET, 0)],
        3200 => vec![(reg::LOGIN_MODE, 2), (reg::CLEAR, 0)],
        _ => Vec::new(),
    }
}

#[test]
fn rust_and_verilog_agree() {
    assert_agree("small_node", PortSpec::new(NonZeroU16::new(4).unwrap()), &[]);
}

#[test]
fn rust_and_verilog_agree_with_lanes_and_end_to_end_credit() {
    let mut options = PortSpec::new(NonZeroU16::new(4).unwrap());
    (options.lanes, options.end_to_end) = (Some(LaneCount::Two), true);
    assert_agree("small_node_with_options", options, &["status_agreed_bb_sc_n"]);
    assert_agree("small_wide_node_with_options", options.at(Width::Bits64), &["status_agreed_bb_sc_n"]);
}

#[test]
fn rust_and_verilog_agree_at_64_bits() {
    let mut options = PortSpec::new(NonZeroU16::new(4).unwrap());
    options.width = Width::Bits64;
    assert_agree("small_wide_node", options, &[]);
}

fn assert_agree(name: &str, options: PortSpec, steady: &[&str]) {
    let node = Node::new(options);
    let (mut fibre, mut writes) = (VecDeque::from([(0.into(), false); 5]), VecDeque::new());
    let mut was_ready = [false; 4];
    assert_equivalent(
        name,
        node,
        4000,
        &[steady, &["status_port_address", "status_login_failure", "status_login_reject"]].concat(),
        |node, level| node.clock.next = level,
        |node, random, cycle| {
            node.reset.next = cycle < 10;
            let noisy = (1000..3200).contains(&cycle);
            for i in 0..options.width.words() {
                fibre.push_back((node.line_tx.data[i].val(), node.line_tx.control[i].val()));
                (node.line_rx.data[i].next, node.line_rx.control[i].next) = fibre.pop_front().unwrap();
                if noisy && random.u32(..120) == 0 {
                    let set = random.choice([R_RDY, BB_SCR, BB_SCS, SOF_I3, EOF_A, NOS, OLS, LRR]).unwrap();
                    (node.line_rx.data[i].next, node.line_rx.control[i].next) = (u64::from(set).into(), true);
                }
                node.line_rx.error[i].next = noisy && random.u32(..200) == 0;
            }
            node.line_rx.sync.next = !noisy || random.u32(..400) != 0;
            node.line_rx.signal.next = !(3150..3160).contains(&cycle);

            let lanes = node.lane.iter_mut().map(|lane| (&mut lane.s_axis, &mut lane.m_axis));
            let streams = lanes.chain([(&mut node.s_axis, &mut node.m_axis)]);
            for ((s_axis, m_axis), was_ready) in streams.zip(&mut was_ready) {
                if std::mem::replace(was_ready, s_axis.tready.val()) || !s_axis.tvalid.val() {
                    s_axis.tvalid.next = chance(random, 98);
                    (0..options.width.words()).for_each(|i| s_axis.tdata[i].next = any_bits(random));
                    (0..s_axis.tkeep.words()).for_each(|i| s_axis.tkeep[i].next = any_bits(random));
                    s_axis.tlast.next = chance(random, 6);
                    s_axis.tuser.next = chance(random, 20);
                }
                m_axis.tready.next = chance(random, 80);
            }

            writes.extend(script(cycle));
            (node.bus.read.next, node.bus.write.next) = (false, false);
            if cycle > 12 && cycle.is_multiple_of(5) {
                if let Some((register, value)) =
                    writes.pop_front().or((noisy && chance(random, 30)).then(|| random_write(random)))
                {
                    node.bus.write.next = true;
                    node.bus.address.next = u64::from(register.offset).into();
                    node.bus.write_data.next = u64::from(value).into();
                } else {
                    let status = reg::ALL
                        .iter()
                        .chain(end_to_end::ALL)
                        .filter(|register| register.access == Access::Status)
                        .map(|register| register.offset);
                    let offsets: Vec<_> = status.chain(counters::ALL.iter().map(|counter| counter.offset)).collect();
                    node.bus.read.next = true;
                    node.bus.address.next = u64::from(random.choice(offsets).unwrap()).into();
                }
            }
        },
    );
}
