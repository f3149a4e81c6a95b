//! The pool of buffer banks.

use bbcredit_hdl::buffer::BufferPool;
use fastrand::Rng;

use crate::bench::Bench;
use crate::equivalence::{any_bits, assert_equivalent, chance};

const PORTS: usize = 3;
const BANK_SLOTS: u64 = 2;
const SLOTS: u64 = 10;

fn pool() -> BufferPool {
    BufferPool::new(PORTS, (SLOTS / BANK_SLOTS) as usize, BANK_SLOTS as usize)
}

/// Has every port mark all that it owns, and then read it back.
fn assert_no_slot_is_shared(bench: &mut Bench, owned: [u64; PORTS]) {
    let mark = |port: usize, slot: u64| ((port as u64 + 1) << 16) | slot;
    for reading in [false, true] {
        for slot in 0..SLOTS {
            for port in 0..PORTS {
                // A port writes past what it owns as well, which must reach no bank.
                bench.set(&format!("ports_{port}_heads_write"), !reading);
                bench.set(&format!("ports_{port}_heads_write_address"), slot * 512 + 7);
                bench.set(&format!("ports_{port}_heads_write_word"), mark(port, slot));
                bench.set(&format!("ports_{port}_heads_read_address"), slot * 512 + 7);
            }
            bench.tick();
            for port in (0..PORTS).filter(|_| reading) {
                let expected = if slot < owned[port] { mark(port, slot) } else { 0 };
                assert_eq!(bench.get(&format!("ports_{port}_heads_read_word")), expected);
            }
        }
    }
}

#[test]
fn banks_move_only_between_idle_ports_and_never_have_two_owners() {
    let (mut bench, mut random) = (Bench::new(&pool(), "pool"), Rng::with_seed(8));
    bench.reset();
    let mut before = [0; PORTS];
    for _ in 0..300 {
        let requests = [(); PORTS].map(|()| (random.u64(..SLOTS), random.bool()));
        for (port, (wanted, idle)) in requests.into_iter().enumerate() {
            bench.set(&format!("ports_{port}_wanted"), wanted);
            bench.set(&format!("ports_{port}_idle"), idle);
        }
        bench.run(40);
        let owned: [u64; PORTS] = std::array::from_fn(|port| bench.get(&format!("ports_{port}_owned")));
        let spare = bench.get("ports_0_spare");
        assert_eq!(owned.iter().sum::<u64>() + spare, SLOTS);
        for (port, (wanted, idle)) in requests.into_iter().enumerate() {
            let enough = wanted.next_multiple_of(BANK_SLOTS);
            let right = if idle {
                owned[port] == enough || (owned[port] < enough && spare == 0)
            } else {
                owned[port] == before[port]
            };
            assert!(right, "{requests:?} took {before:?} to {owned:?}");
        }
        assert_no_slot_is_shared(&mut bench, owned);
        before = owned;
    }
}

#[test]
fn rust_and_verilog_agree() {
    assert_equivalent(
        "pool",
        pool(),
        600,
        &[],
        |pool, level| pool.clock.next = level,
        |pool, random, cycle| {
            pool.reset.next = cycle == 0;
            for port in &mut pool.ports {
                if chance(random, 5) {
                    port.wanted.next = random.u64(..SLOTS).into();
                    port.idle.next = random.bool();
                }
                port.heads.write.next = random.bool();
                port.heads.write_address.next = (random.u64(..SLOTS) * 512).into();
                port.heads.read_address.next = (random.u64(..SLOTS) * 512).into();
                port.heads.write_word.next = any_bits(random);
            }
        },
    );
}
