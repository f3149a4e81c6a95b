//! A model of a store-and-forward switch between ports' user streams.
//!
//! Each lane of each port is a first-in, first-out input, and an output that holds one frame. An
//! input copies its first frame but leaves the last word unread, so the gateware keeps the buffer
//! and its credit until the output is free. Of several inputs, the one that has waited longest goes.

use verilator_sys::{Input, Model, Output, PinError};

use crate::{SimError, Station};

/// One lane of one port. A port without lanes has only lane 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Channel {
    /// The port's number.
    pub port: usize,
    /// The lane's.
    pub lane: usize,
}

/// Where a switch sends the frames for one address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Route {
    /// The frames' D_ID.
    pub destination: u32,
    /// The way out.
    pub output: Channel,
}

/// A frame in a switch's input that cannot move on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Blocked {
    /// Where it came in.
    pub input: Channel,
    /// What it waits for.
    pub output: Channel,
    /// The cycle since which it has waited.
    pub since: u64,
}

struct Pins {
    send_data: Input<u32>,
    send_valid: Input<u8>,
    send_last: Input<u8>,
    send_bad: Input<u8>,
    send_ready: Output<u8>,
    data: Output<u32>,
    valid: Output<u8>,
    last: Output<u8>,
    bad: Output<u8>,
    ready: Input<u8>,
}

impl Pins {
    fn find(model: &Model, lane: usize) -> Result<Self, PinError> {
        let name = |pin: &str| lane.checked_sub(1).map_or(pin.into(), |further| format!("lane_{further}_{pin}"));
        Ok(Self {
            send_data: model.input(&name("s_axis_tdata"))?,
            send_valid: model.input(&name("s_axis_tvalid"))?,
            send_last: model.input(&name("s_axis_tlast"))?,
            send_bad: model.input(&name("s_axis_tuser"))?,
            send_ready: model.output(&name("s_axis_tready"))?,
            data: model.output(&name("m_axis_tdata"))?,
            valid: model.output(&name("m_axis_tvalid"))?,
            last: model.output(&name("m_axis_tlast"))?,
            bad: model.output(&name("m_axis_tuser"))?,
            ready: model.input(&name("m_axis_tready"))?,
        })
    }
}

#[derive(Default)]
struct Stored {
    words: Vec<u32>,
    bad: bool,
}

struct Lane {
    channel: Channel,
    pins: Pins,
    arriving: Stored,
    /// Once that frame is whole: since when, and the lane that it wants.
    waiting: Option<(u64, usize)>,
    leaving: Stored,
    words_sent: usize,
    offering: bool,
}

impl Lane {
    fn read(&mut self, model: &Model, routes: &[(u32, usize)], cycle: u64) {
        if self.waiting.is_some() || model.read(self.pins.valid) == 0 {
            return;
        }
        self.arriving.words.push(model.read(self.pins.data));
        if model.read(self.pins.last) != 0 {
            self.arriving.bad = model.read(self.pins.bad) != 0;
            let destination = self.arriving.words.get(1).map(|word| word.swap_bytes() & 0xFF_FFFF);
            self.waiting = routes.iter().find(|route| Some(route.0) == destination).map(|route| (cycle, route.1));
            if self.waiting.is_none() {
                self.arriving.words.clear();
            }
        }
    }

    fn drive(&mut self, model: &mut Model) {
        model.write(self.pins.ready, self.waiting.is_none().into());
        let word = self.leaving.words.get(self.words_sent).copied();
        let last = self.words_sent + 1 == self.leaving.words.len();
        model.write(self.pins.send_valid, word.is_some().into());
        model.write(self.pins.send_data, word.unwrap_or(0));
        model.write(self.pins.send_last, last.into());
        model.write(self.pins.send_bad, (last && self.leaving.bad).into());
        // Of these pins, only `tvalid` may move `tready` within a cycle.
        if std::mem::replace(&mut self.offering, word.is_some()) != self.offering {
            model.settle();
        }
        if self.offering && model.read(self.pins.send_ready) != 0 {
            self.words_sent += 1;
            if last {
                self.leaving.words.clear();
                self.words_sent = 0;
            }
        }
    }
}

pub(crate) struct Switch {
    lanes: Vec<Lane>,
    /// Each address, with its output's place in `lanes`.
    routes: Vec<(u32, usize)>,
}

impl Switch {
    pub fn new(stations: &[Station], ports: &[usize], routes: &[Route]) -> Result<Self, SimError> {
        let mut lanes = Vec::new();
        for &port in ports {
            let node = &stations.get(port).ok_or(SimError::Cabling(port))?.node;
            for lane in 0..node.kind.lanes() {
                let (channel, pins) = (Channel { port, lane }, Pins::find(&node.model, lane)?);
                let (arriving, leaving) = Default::default();
                lanes.push(Lane { channel, pins, arriving, waiting: None, leaving, words_sent: 0, offering: false });
            }
        }
        let place = |&Route { destination, output }| {
            let place = lanes.iter().position(|lane| lane.channel == output);
            place.map(|place| (destination, place)).ok_or(SimError::NoSuchOutput(output))
        };
        Ok(Self { routes: routes.iter().map(place).collect::<Result<_, _>>()?, lanes })
    }

    /// Drives the streams for the edge that follows.
    pub fn step(&mut self, stations: &mut [Station], cycle: u64) {
        for lane in &mut self.lanes {
            lane.read(&stations[lane.channel.port].node.model, &self.routes, cycle);
        }
        while let Some((_, input, output)) = self.oldest_that_can_move() {
            let spare = std::mem::take(&mut self.lanes[output].leaving);
            self.lanes[output].leaving = std::mem::replace(&mut self.lanes[input].arriving, spare);
            self.lanes[input].waiting = None;
        }
        for lane in &mut self.lanes {
            lane.drive(&mut stations[lane.channel.port].node.model);
        }
    }

    fn oldest_that_can_move(&self) -> Option<(u64, usize, usize)> {
        let waiting = self.lanes.iter().enumerate().filter_map(|(at, lane)| lane.waiting.map(|it| (it.0, at, it.1)));
        waiting.filter(|&(_, _, output)| self.lanes[output].leaving.words.is_empty()).min()
    }

    pub fn blocked(&self) -> impl Iterator<Item = Blocked> {
        self.lanes.iter().filter_map(|lane| {
            let (since, output) = lane.waiting?;
            Some(Blocked { input: lane.channel, output: self.lanes[output].channel, since })
        })
    }
}
