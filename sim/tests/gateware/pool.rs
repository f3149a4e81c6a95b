//! The pool of buffer banks.

use std::num::NonZeroU16;

use bbcredit_hdl::buffer::{BufferPool, PoolInitiator};
use bbcredit_hdl::interfaces::{StreamIn, StreamOut};
use bbcredit_hdl::prelude::*;
use bbcredit_hdl::primitives::Stage;
use bbcredit_hdl::protocol::SOF_I2;
use bbcredit_hdl::registers::node as reg;
use bbcredit_hdl::{LaneCount, LaneStreams, Port, PortSettings, PortSpec, PortStatus, Width};
use fastrand::Rng;

use crate::bench::Bench;
use crate::equivalence::{any_bits, assert_equivalent, chance};
use crate::streams::User;

const PORTS: usize = 3;
const BANK_SLOTS: u64 = 2;
const SLOTS: u64 = 10;

fn pool() -> BufferPool {
    BufferPool::new(PORTS, (SLOTS / BANK_SLOTS) as usize, BANK_SLOTS as usize, Width::Bits32)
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

/// Two ports that face each other and share their buffers. The second sends back every frame.
#[derive(LogicBlock)]
struct Sharers {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub setting: PortSettings,
    pub status: PortStatus,
    pub s_axis: StreamIn,
    pub m_axis: StreamOut,
    pub lane: Vec<LaneStreams>,
    ports: Vec<Port>,
    pools: Vec<BufferPool>,
    echo: Vec<Stage>,
}

impl Logic for Sharers {
    #[hdl_gen]
    fn update(&mut self) {
        for p in 0..2 {
            self.ports[p].clock.next = self.clock.val();
            self.ports[p].reset.next = self.reset.val();
            PortSettings::link(&mut self.setting, &mut self.ports[p].setting);
            self.ports[p].setting.node_name.next = p.to_bits();
            self.ports[p].link_reset.next = false;
            self.ports[p].counters.snapshot.next = false;
            self.ports[p].counters.clear.next = false;
            self.ports[p].counters.address.next = 0.into();
            self.ports[p].bus[0].address.next = 0.into();
            self.ports[p].bus[0].read.next = false;
            self.ports[p].bus[0].write.next = false;
            self.ports[p].bus[0].write_data.next = 0.into();
            self.ports[p].line_rx.sync.next = true;
            self.ports[p].line_rx.signal.next = true;
            for i in 0..2 {
                self.ports[p].line_rx.data[i].next = self.ports[1 - p].line_tx.data[i].val();
                self.ports[p].line_rx.control[i].next = self.ports[1 - p].line_tx.control[i].val();
                self.ports[p].line_rx.error[i].next = false;
                self.echo[i].clock.next = self.clock.val();
                self.echo[i].reset.next = self.reset.val();
                self.pools[i].clock.next = self.clock.val();
                self.pools[i].reset.next = self.reset.val();
                PoolInitiator::join(&mut self.ports[p].pool[i], &mut self.pools[i].ports[p]);
            }
        }
        PortStatus::link(&mut self.status, &mut self.ports[0].status);
        StreamIn::link(&mut self.s_axis, &mut self.ports[0].s_axis);
        StreamOut::link(&mut self.m_axis, &mut self.ports[0].m_axis);
        LaneStreams::link(&mut self.lane[0], &mut self.ports[0].lane[0]);
        StreamOut::join(&mut self.ports[1].m_axis, &mut self.echo[0].source);
        StreamOut::join(&mut self.echo[0].stream, &mut self.ports[1].s_axis);
        StreamOut::join(&mut self.ports[1].lane[0].m_axis, &mut self.echo[1].source);
        StreamOut::join(&mut self.echo[1].stream, &mut self.ports[1].lane[0].s_axis);
    }
}

#[test]
fn ports_with_every_option_share_a_pool_at_64_bits() {
    let width = Width::Bits64;
    let mut spec = PortSpec::new(NonZeroU16::new(12).unwrap()).at(width);
    (spec.lanes, spec.end_to_end, spec.pooled) = (Some(LaneCount::Two), true, true);
    let sharers = Sharers {
        clock: Signal::default(),
        reset: Signal::default(),
        setting: PortSettings::default(),
        status: PortStatus::default(),
        s_axis: width.into(),
        m_axis: width.into(),
        lane: vec![LaneStreams::of(width)],
        ports: vec![Port::of(spec), Port::of(spec)],
        pools: (0..2).map(|_| BufferPool::new(2, 6, 2, width)).collect(),
        echo: vec![width.into(), width.into()],
    };
    let mut bench = Bench::new(&sharers, "sharers");
    for register in reg::OF_PORT {
        bench.model.set(&format!("setting_{}", register.name), register.default.into()).ok();
    }
    bench.set("setting_tick_period", 256_u16);
    bench.set("setting_ols_time", 8_u8);
    (0..10).for_each(|_| bench.reset());
    // Each wants more than there is, then less, and then a part of a bank.
    for (wanted, granted) in [(32_u64, 6), (2, 2), (5, 5)] {
        bench.set("setting_rx_credits", wanted);
        bench.run(2000);
        let mut users = [User::new(wanted, 500..=537, 20), User::new(wanted, 9..=537, 20)];
        (users[0].sof, users[0].reads, users[1].lane, users[1].reads) = (SOF_I2, 25, 1, 15);
        let mut fullest = 0;
        for _ in 0..30_000 {
            users.iter_mut().for_each(|user| user.drive(&mut bench));
            bench.tick();
            fullest = bench.get("status_buffers_used").max(fullest);
        }
        assert_eq!(users.map(|user| user.received.len()), [20; 2]);
        assert_eq!([bench.get("status_agreed_rx_credits"), fullest], [granted, 2 * granted]);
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
