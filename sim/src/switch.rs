//! A model of a switch between ports' user streams.
//!
//! Each lane of each port is a first-in, first-out input, and an output at which one frame can wait. An
//! input reads its first frame as far as the address, so the gateware keeps the buffer and its credit until
//! the output is free. The frame then streams through. Of several inputs, the one that has waited longest goes.
//! A frame for a faster link is first read whole, since it could not keep that fed.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use crate::{Beat, Channel, Gear, SimError, Station};

/// The SOF, and the word with the D_ID.
const ADDRESS_WORDS: usize = 2;
/// Words in hand before a frame starts to leave, so that an input on a slower clock keeps up.
const HEAD_START: usize = 16;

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

#[derive(Clone, Copy, Default, PartialEq)]
enum Input {
    #[default]
    Addressing,
    /// The whole frame, for this lane.
    Gathering(usize),
    /// Since this cycle, for this lane.
    Waiting(u64, usize),
    Passing(usize),
    Discarding,
}

#[derive(Default)]
struct Lane {
    input: Input,
    /// What has been read of a frame that has no output yet.
    head: Vec<Beat>,
    output: VecDeque<Beat>,
    /// An input is passing a frame to `output`.
    filling: bool,
    /// The port has begun the first frame there.
    sending: bool,
    /// It has yet to begin the last.
    occupied: bool,
}

pub(crate) struct Switch {
    channels: Vec<Channel>,
    gears: Vec<Gear>,
    lanes: Vec<Lane>,
    /// Each address's output, as a place in `lanes`.
    routes: BTreeMap<u32, usize>,
    /// For each input's and output's port, the cycles of the waits that have ended.
    waited: BTreeMap<(usize, usize), u64>,
}

impl Switch {
    pub fn new(stations: &[Station], ports: &[usize], routes: &[Route]) -> Result<Self, SimError> {
        let mut channels = Vec::new();
        for &port in ports {
            let lanes = stations.get(port).ok_or(SimError::Cabling(port))?.node.lanes();
            channels.extend((0..lanes).map(|lane| Channel { port, lane }));
        }
        let place = |&Route { destination, output }| {
            let place = channels.iter().position(|&channel| channel == output);
            place.map(|place| (destination, place)).ok_or(SimError::NoSuchOutput(output))
        };
        let routes = routes.iter().map(place).collect::<Result<_, _>>()?;
        Ok(Self {
            lanes: channels.iter().map(|_| Lane::default()).collect(),
            gears: channels.iter().map(|it| stations[it.port].gear()).collect(),
            channels,
            routes,
            waited: BTreeMap::new(),
        })
    }

    /// Runs it together with its stations.
    pub fn run(&mut self, stations: &mut [Station], cycles: Range<u64>, records: bool) {
        for cycle in cycles {
            self.step(stations, cycle);
            for channel in self.channels.iter().filter(|channel| channel.lane == 0) {
                stations[channel.port].run(cycle..cycle + 1, records);
            }
        }
    }

    /// Drives the streams for the edge that follows.
    fn step(&mut self, stations: &mut [Station], cycle: u64) {
        for at in 0..self.lanes.len() {
            let (Channel { port, lane }, own) = (self.channels[at], &mut self.lanes[at]);
            if !stations[port].edge_is_due(cycle) {
                continue;
            }
            let may_send = own.sending || !own.filling || own.output.len() >= HEAD_START;
            let (offer, ready) =
                (own.output.front().copied().filter(|_| may_send), !matches!(own.input, Input::Waiting(..)));
            let (taken, arriving) = stations[port].exchange(lane, offer, ready);
            if let Some(beat) = offer.filter(|_| taken) {
                own.output.pop_front();
                (own.occupied, own.sending) = (own.occupied && own.sending, !beat.last);
            }
            if let Some(beat) = arriving.filter(|_| ready) {
                self.receive(at, beat, cycle);
            }
        }
        // A link reset waits for the buffer to empty, so two ports in reset would wait for each other.
        let is_down = |at: usize| !stations[self.channels[at].port].status().link_up;
        let may_go = |lanes: &[Lane], at, output: usize| lanes[output].is_free() || (is_down(at) && is_down(output));
        let mut turns: Vec<_> = self.waits().filter(|&(_, at, output)| may_go(&self.lanes, at, output)).collect();
        turns.sort_unstable();
        for (since, at, output) in turns {
            if !may_go(&self.lanes, at, output) {
                continue;
            }
            *self.waited.entry((self.channels[at].port, self.channels[output].port)).or_default() += cycle - since;
            let (head, target) = (std::mem::take(&mut self.lanes[at].head), &mut self.lanes[output]);
            let (is_whole, passes) = (head.last().is_some_and(|beat| beat.last), target.is_free());
            if passes {
                target.output.extend(head);
                (target.filling, target.occupied) = (!is_whole, true);
            }
            self.lanes[at].input = if is_whole {
                Input::Addressing
            } else if passes {
                Input::Passing(output)
            } else {
                Input::Discarding
            };
        }
    }

    fn receive(&mut self, at: usize, beat: Beat, cycle: u64) {
        let own = &mut self.lanes[at];
        match own.input {
            Input::Addressing if own.head.len() + 1 < ADDRESS_WORDS => own.head = vec![beat],
            Input::Addressing => {
                own.head.push(beat);
                own.input = match self.routes.get(&(beat.data.swap_bytes() & 0xFF_FFFF)) {
                    Some(&output) if self.gears[at].is_slower_than(self.gears[output]) => Input::Gathering(output),
                    Some(&output) => Input::Waiting(cycle, output),
                    None => Input::Discarding,
                };
            }
            Input::Gathering(output) => {
                own.head.push(beat);
                own.input = if beat.last { Input::Waiting(cycle, output) } else { own.input };
                return;
            }
            Input::Passing(output) => {
                self.lanes[output].output.push_back(beat);
                self.lanes[output].filling = !beat.last;
            }
            Input::Waiting(..) | Input::Discarding => {}
        }
        if beat.last {
            self.lanes[at].input = Input::Addressing;
            self.lanes[at].head.clear();
        }
    }

    /// Since when, where and for what each waiting frame has waited.
    fn waits(&self) -> impl Iterator<Item = (u64, usize, usize)> {
        self.lanes.iter().enumerate().filter_map(|(at, lane)| match lane.input {
            Input::Waiting(since, output) => Some((since, at, output)),
            _ => None,
        })
    }

    pub fn blocked(&self) -> impl Iterator<Item = Blocked> {
        self.waits().map(|(since, at, output)| Blocked {
            input: self.channels[at],
            output: self.channels[output],
            since,
        })
    }

    pub fn waited(&self) -> &BTreeMap<(usize, usize), u64> {
        &self.waited
    }
}

impl Lane {
    fn is_free(&self) -> bool {
        !self.filling && !self.occupied
    }
}
