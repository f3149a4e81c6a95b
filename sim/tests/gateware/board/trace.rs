//! The trace buffer.

use bbcredit_hdl::board::Trace;
use bbcredit_hdl::protocol::{BB_SCR, IDLE, LR, LRR, NOS, R_RDY, SOF_I3};
use bbcredit_hdl::registers::Code;
use bbcredit_hdl::registers::lab::{TRACE_INVALID, TRACE_ORDERED_SET, TRACE_SYNC_LOST, TraceState, TraceTrigger};

use crate::bench::Bench;
use crate::equivalence::{any_bits, assert_equivalent, chance};

fn trace(trigger: TraceTrigger, after: u32) -> Bench {
    let mut bench = Bench::new(&Trace::default(), "trace");
    for pin in ["sent_control", "received_control", "received_sync", "link_up"] {
        bench.set(pin, true);
    }
    bench.set("trigger", trigger.code());
    bench.set("word", BB_SCR);
    bench.set("after", after);
    bench.set("received_data", IDLE);
    play(&mut bench, "sent_data", &[]);
    bench.reset();
    bench
}

fn play(bench: &mut Bench, pin: &str, words: &[u32]) {
    for &word in words.iter().chain(&[IDLE; 8]) {
        bench.set(pin, word);
        bench.tick();
    }
}

/// Each entry's time and the words sent and received.
fn entries(bench: &mut Bench) -> Vec<[u32; 3]> {
    let count = bench.get("count");
    let mut read = |address: u64| {
        bench.set("bus_address", address);
        bench.strobe(&["bus_read"]);
        bench.run(3);
        assert!(bench.is_high("bus_done"));
        bench.get("bus_read_data") as u32
    };
    (0..count).map(|entry| [0, 1, 2].map(|column| read(0x800 + 4 * entry + column))).collect()
}

fn noted(word: u32) -> u32 {
    word & !0xFF | TRACE_ORDERED_SET
}

fn state(bench: &Bench) -> TraceState {
    TraceState::from_code(bench.get("state") as u32).unwrap()
}

#[test]
fn fill_and_the_repeats_of_a_sequence_are_left_out() {
    let mut bench = trace(TraceTrigger::Manual, 0);
    play(&mut bench, "sent_data", &[LR, LR, LR, LRR, LRR, IDLE, IDLE, R_RDY, R_RDY, IDLE, SOF_I3]);
    bench.strobe(&["stop"]);
    play(&mut bench, "sent_data", &[NOS]);
    assert_eq!(state(&bench), TraceState::Stopped);
    let entries = entries(&mut bench);
    let got: Vec<_> = entries.iter().map(|&[time, sent, received]| (time - entries[0][0], sent, received)).collect();
    let expected = [(0, LR), (3, LRR), (5, IDLE), (7, R_RDY), (8, R_RDY), (10, SOF_I3)];
    assert_eq!(got, expected.map(|(time, word)| (time, noted(word), 0)));
}

#[test]
fn the_trigger_stays_in_a_trace_that_has_wrapped() {
    for (before, after) in [(3, 0), (700, 100), (700, 511), (511, 1)] {
        let mut bench = trace(TraceTrigger::Received, after as u32);
        play(&mut bench, "sent_data", &[BB_SCR]);
        play(&mut bench, "received_data", &[vec![R_RDY; before], vec![BB_SCR], vec![SOF_I3; 600]].concat());
        assert_eq!(state(&bench), TraceState::Done);
        let (entries, at) = (entries(&mut bench), bench.get("trigger_entry") as usize);
        assert_eq!((entries.len(), entries.len() - 1 - at), ((before + after + 2).min(512), after));
        assert_eq!(entries[at][2], noted(BB_SCR));
        assert!(entries.windows(2).all(|pair| pair[0][0] < pair[1][0]));
    }
}

#[test]
fn each_trigger_fires_on_its_own_event_only() {
    let events = [
        (TraceTrigger::Sent, "sent_data", BB_SCR, [noted(BB_SCR), 0]),
        (TraceTrigger::Received, "received_data", BB_SCR, [0, noted(BB_SCR)]),
        (TraceTrigger::Invalid, "received_error", 1, [0, IDLE & !0xFF | TRACE_INVALID]),
        (TraceTrigger::Invalid, "received_sync", 0, [0, TRACE_SYNC_LOST]),
        (TraceTrigger::LinkDown, "link_up", 0, [0, 0]),
        (TraceTrigger::CreditWait, "tx_waiting", 1, [0, 0]),
    ];
    for &(trigger, ..) in TraceTrigger::ALL {
        for (own, pin, value, words) in events {
            let mut bench = trace(trigger, 0);
            bench.set(pin, value);
            bench.run(8);
            assert_eq!(state(&bench) == TraceState::Done, trigger == own, "{trigger:?} on {pin}");
            if trigger == own {
                assert_eq!(entries(&mut bench)[0][1..], words);
            }
            bench.strobe(&["trigger_now"]);
            bench.run(2);
            assert_eq!(state(&bench), TraceState::Done);
            bench.strobe(&["arm"]);
            assert_eq!((state(&bench), bench.get("count")), (TraceState::Armed, 0));
        }
    }
}

#[test]
fn the_trace_is_the_same_in_both_simulators() {
    let clock = |trace: &mut Trace, level| trace.clock.next = level;
    assert_equivalent("trace", Trace::default(), 1800, &[], clock, |trace, random, cycle| {
        let mut word = || u64::from(random.choice([IDLE, IDLE, NOS, NOS, R_RDY, BB_SCR]).unwrap()).into();
        (trace.sent.data.next, trace.received.data.next, trace.word.next) = (word(), word(), word());
        trace.sent.control.next = chance(random, 90);
        trace.received.control.next = chance(random, 90);
        trace.received.error.next = chance(random, 5);
        trace.received.sync.next = chance(random, 95);
        trace.link_up.next = chance(random, 90);
        trace.tx_waiting.next = chance(random, 10);
        // The first half lets the ring wrap.
        let busy = cycle > 900;
        trace.trigger.next = if busy { random.u64(..8) } else { 0 }.into();
        trace.after.next = random.u64(5..40).into();
        trace.reset.next = cycle == 0;
        trace.arm.next = busy && chance(random, 3);
        trace.stop.next = busy && chance(random, 2);
        trace.trigger_now.next = busy && chance(random, 1);
        trace.bus.read.next = cycle % 6 == 0;
        if cycle % 6 == 0 {
            trace.bus.address.next = any_bits(random);
        }
    });
}
