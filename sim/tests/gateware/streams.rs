//! A user of a block's two streams, who checks every frame that comes back round a loop.

use bbcredit_hdl::protocol::{EOF_T, SOF_I3};
use fastrand::Rng;

use crate::bench::Bench;

pub struct User {
    pub random: Rng,
    pub lane: u32,
    /// That of its frames.
    pub sof: u32,
    /// Words in each frame.
    pub sizes: std::ops::RangeInclusive<u32>,
    /// Frames still to start.
    pub frames: u32,
    /// Chances in a hundred, in each cycle.
    pub offers: u32,
    pub reads: u32,
    /// Frames sent to their end.
    pub sent: u32,
    /// The serial numbers of the good frames that came back, and how many came flagged.
    pub received: Vec<u32>,
    pub flagged: u32,
    serial: u32,
    sending: Vec<u32>,
    offering: bool,
    partial: Vec<u32>,
}

impl User {
    pub fn new(seed: u64, sizes: std::ops::RangeInclusive<u32>, frames: u32) -> Self {
        let (received, sending, partial) = (Vec::new(), Vec::new(), Vec::new());
        let (random, offers, reads) = (Rng::with_seed(seed), 100, 100);
        Self {
            random,
            lane: 0,
            sof: SOF_I3,
            sizes,
            frames,
            offers,
            reads,
            sent: 0,
            received,
            flagged: 0,
            serial: 0,
            sending,
            offering: false,
            partial,
        }
    }

    /// Its payload looks like SOFs, to tempt a port that has lost its place.
    fn frame(&self, serial: u32, words: u32) -> Vec<u32> {
        let header = [self.sof, 0, serial << 2 | self.lane, words];
        header
            .into_iter()
            .chain((4..words - 1).map(|at| if at % 2 == 0 { SOF_I3 } else { at }))
            .chain([EOF_T])
            .collect()
    }

    /// Gives the name of each of its lane's pins.
    fn pins(&self) -> impl Fn(&str) -> String + use<> {
        let prefix = self.lane.checked_sub(1).map_or(String::new(), |further| format!("lane_{further}_"));
        move |name| prefix.clone() + name
    }

    pub fn is_done(&self) -> bool {
        self.frames == 0 && self.sending.is_empty()
    }

    /// A cycle in which the user's own logic is held in reset.
    pub fn reset(&mut self, bench: &mut Bench) {
        let pin = self.pins();
        (self.sending, self.partial, self.offering) = (Vec::new(), Vec::new(), false);
        bench.set(&pin("s_axis_tvalid"), false);
        bench.set(&pin("m_axis_tready"), false);
    }

    /// Drives the streams for the edge that follows.
    pub fn drive(&mut self, bench: &mut Bench) {
        let pin = self.pins();
        if self.sending.is_empty() && self.frames > 0 {
            let words = self.random.u32(self.sizes.clone());
            self.sending = self.frame(self.serial, words);
            self.sending.reverse();
            (self.frames, self.serial) = (self.frames - 1, self.serial + 1);
        }
        self.offering |= !self.sending.is_empty() && self.random.u32(..100) < self.offers;
        let reading = self.random.u32(..100) < self.reads;
        bench.set(&pin("s_axis_tvalid"), self.offering);
        let is_wide = bench.model.get(&pin("m_axis_tkeep")).is_ok();
        let left = self.sending.len().saturating_sub(1 + usize::from(is_wide));
        bench
            .set(&pin("s_axis_tdata"), self.sending[left..].iter().fold(0, |beat, &word| beat << 32 | u64::from(word)));
        bench.set(&pin("s_axis_tlast"), left == 0);
        if is_wide {
            bench.set(&pin("s_axis_tkeep"), if self.sending.len() == 1 { 0x0F_u8 } else { 0xFF });
        }
        bench.set(&pin("m_axis_tready"), reading);
        bench.model.settle();
        if self.offering && bench.is_high(&pin("s_axis_tready")) {
            self.sending.truncate(left);
            (self.offering, self.sent) = (false, self.sent + u32::from(self.sending.is_empty()));
        }
        if reading && bench.is_high(&pin("m_axis_tvalid")) {
            self.partial.push(bench.get(&pin("m_axis_tdata")) as u32);
            if is_wide && bench.get(&pin("m_axis_tkeep")) == 0xFF {
                self.partial.push((bench.get(&pin("m_axis_tdata")) >> 32) as u32);
            }
            if bench.is_high(&pin("m_axis_tlast")) {
                let mut packet = std::mem::take(&mut self.partial);
                if bench.is_high(&pin("m_axis_tuser")) {
                    self.flagged += 1;
                    return;
                }
                let serial = packet[2] >> 2;
                let (words, whole) = (packet.len(), self.frame(serial, packet[3].clamp(9, 537)));
                packet[words - 2] = whole[whole.len() - 2];
                assert_eq!(packet, whole, "a damaged frame is marked good");
                assert!(self.received.last().is_none_or(|&last| last < serial), "a frame is out of order");
                self.received.push(serial);
            }
        }
    }
}

/// Joins a block's line to itself.
pub fn loop_back(bench: &mut Bench, damage: u64) {
    bench.set("line_rx_data", bench.get("line_tx_data") ^ damage);
    bench.set("line_rx_control", bench.get("line_tx_control"));
    bench.set("line_rx_sync", true);
    bench.set("line_rx_signal", true);
}
