//! The simulator as a bus: each write has a cycle of its own, and reads take the time that is left.
//!
//! All ports are read at once, so a fabric's registers take no more link time than a link's.

use std::collections::{BTreeMap, BTreeSet};

use bbcredit_hdl::registers::PORT_WINDOW;
use bbcredit_sim::{Frame, SimError};

use super::Simulator;
use crate::driver::{Bus, BusError};
use crate::scenario::plan::Plan;
use crate::scenario::rig::Rig;
use crate::units::TimeSpan;

/// A port's writes follow each other by this many of its clocks, in which any access is done.
const SLOT_CLOCKS: u64 = 8;

pub(super) enum Cue {
    Write(u16, u32),
    Plug(bool),
    BitErrors(f64),
    Feed(Vec<Vec<u8>>),
    EndOffer,
    /// The readings of the record.
    Open,
    History,
    Close,
}

/// One that is under way.
struct Access {
    port: usize,
    offset: u16,
    written: Option<u32>,
    since: u64,
}

#[derive(Default)]
struct PortBus {
    slot: u64,
    writes: BTreeSet<u64>,
    /// The cycle of the last write that was not for a set time.
    written: Option<u64>,
}

#[derive(Default)]
pub(super) struct Agenda {
    pub selected: usize,
    /// The cycle for which things are being done, unless that is now.
    pub cursor: Option<u64>,
    due: BTreeMap<u64, Vec<(usize, Cue)>>,
    ports: Vec<PortBus>,
    /// The same for all ports together.
    all: PortBus,
    under_way: Vec<Access>,
    /// Since the last wait: when each register was read, and what each port had in it.
    read: BTreeMap<u16, (u64, Vec<u32>)>,
}

impl Agenda {
    pub fn new(plan: &Plan) -> Self {
        let bus = |port: usize| {
            let words = SLOT_CLOCKS * plan.ports[port].spec.width.words() as u64;
            PortBus { slot: plan.speed.cycles(plan.speed_of(port).time(words)), ..PortBus::default() }
        };
        let all = PortBus { slot: plan.speed.cycles(plan.clocks(SLOT_CLOCKS)), ..PortBus::default() };
        Self { ports: plan.all_ports().map(bus).collect(), all, ..Self::default() }
    }

    pub fn add(&mut self, cycle: u64, port: usize, cue: Cue) {
        self.due.entry(cycle).or_default().push((port, cue));
    }

    pub fn is_empty(&self) -> bool {
        self.due.is_empty()
    }
}

impl PortBus {
    /// The first cycle from `cycle` on that is a slot away from every write.
    fn free_from(&self, mut cycle: u64) -> u64 {
        for &write in self.writes.range((cycle + 1).saturating_sub(self.slot)..) {
            if write >= cycle + self.slot {
                break;
            }
            cycle = write + self.slot;
        }
        cycle
    }
}

impl Simulator<'_> {
    pub(super) fn cue(&mut self, port: usize, cue: Cue) {
        self.agenda.add(self.agenda.cursor.unwrap_or(self.network.cycle()), port, cue);
    }

    fn start(&mut self, port: usize, offset: u16, written: Option<u32>) {
        self.station(port).node().request(offset, written);
        self.agenda.under_way.push(Access { port, offset, written, since: self.network.cycle() });
    }

    fn fire(&mut self, port: usize, cue: Cue) {
        match cue {
            Cue::Write(offset, value) => self.start(port, offset, Some(value)),
            Cue::Plug(plugged) => self.station(port).set_plugged(plugged),
            Cue::BitErrors(rate) => self.station(port).set_bit_error_rate(rate),
            Cue::Feed(frames) => frames.iter().for_each(|it| self.station(port).streams().send(Frame::from_bytes(it))),
            Cue::EndOffer => self.stopped.extend(self.utilization(port, true).map(|share| (port, share))),
            Cue::Open => self.seen.opening = self.reading(),
            Cue::Close => self.seen.closing = self.reading(),
            Cue::History => {
                let reading = self.reading();
                self.seen.history.push(reading);
            }
        }
    }

    /// Takes the answers that have come.
    fn collect(&mut self) -> Result<(), SimError> {
        for access @ Access { port, offset, written, since } in std::mem::take(&mut self.agenda.under_way) {
            match (self.station(port).node().answer(), written) {
                (Some(_), Some(value)) => self.station(port).note_write(offset, value),
                (Some(value), None) => self.agenda.read.entry(offset).or_default().1[port] = value,
                (None, _) if self.network.cycle() < since + self.agenda.ports[port].slot => {
                    self.agenda.under_way.push(access);
                }
                (None, _) => return self.network.check().and(Err(SimError::NoAnswer { port, offset })),
            }
        }
        Ok(())
    }

    fn advance(&mut self, end: u64) -> Result<(), SimError> {
        loop {
            let now = self.network.cycle();
            while let Some(due) = self.agenda.due.first_entry().filter(|it| *it.key() <= now) {
                due.remove().into_iter().for_each(|(port, cue)| self.fire(port, cue));
            }
            if now >= end {
                return Ok(());
            }
            let next = self.agenda.due.first_key_value().map_or(end, |(&next, _)| next.min(end));
            self.network.run(if self.agenda.under_way.is_empty() { next - now } else { 1 });
            self.collect()?;
        }
    }

    /// Lets time pass, after which nothing that was read still holds.
    pub(super) fn run_until(&mut self, end: u64) -> Result<(), BusError> {
        self.agenda.read.clear();
        self.advance(end).and_then(|()| self.network.check()).map_err(BusError::transport)
    }

    fn read_all(&mut self, offset: u16) -> Result<(), SimError> {
        let all = &self.agenda.all;
        self.advance(all.free_from(self.network.cycle().max(all.written.unwrap_or(0))))?;
        self.agenda.read.insert(offset, (self.network.cycle(), vec![0; self.plan.ports.len()]));
        self.plan.all_ports().for_each(|port| self.start(port, offset, None));
        while self.agenda.under_way.iter().any(|it| it.written.is_none()) {
            self.advance(self.network.cycle() + 1)?;
        }
        Ok(())
    }
}

impl Bus for Simulator<'_> {
    fn read(&mut self, address: u16, values: &mut [u32]) -> Result<(), BusError> {
        let port = self.agenda.selected;
        for (value, offset) in values.iter_mut().zip(address % PORT_WINDOW..) {
            if self.agenda.read.get(&offset).map(|it| it.0) <= self.agenda.ports[port].written {
                self.read_all(offset).map_err(BusError::transport)?;
            }
            *value = self.agenda.read[&offset].1[port];
        }
        Ok(())
    }

    fn write(&mut self, address: u16, value: u32) -> Result<(), BusError> {
        let (agenda, now) = (&mut self.agenda, self.network.cycle());
        let own = &mut agenda.ports[agenda.selected];
        let cycle = own.free_from(agenda.cursor.unwrap_or(now).max(now));
        for bus in [own, &mut agenda.all] {
            bus.writes.insert(cycle);
            bus.written = bus.written.max(agenda.cursor.is_none().then_some(cycle));
        }
        agenda.add(cycle, agenda.selected, Cue::Write(address % PORT_WINDOW, value));
        Ok(())
    }

    fn wait(&mut self, span: TimeSpan) -> Result<(), BusError> {
        self.run_until(self.network.cycle() + self.plan.speed.cycles(span).max(1))
    }
}
