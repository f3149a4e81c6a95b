//! The port: the credit engine with framing, a receive buffer, link states, login and counters.

mod accumulators;
mod congestion;
mod counter_bank;
mod crc;
mod lanes;
mod link;
mod login;
mod pins;
mod receiver;
mod return_delay;
mod transmitter;
mod wiring;

use std::num::NonZeroU16;

use crate::prelude::*;

use crate::CreditEngine;
use crate::buffer::{PoolInitiator, ReceiveBuffer};
use crate::interfaces::{CounterAccess, LineRx, LineTx, StreamIn, StreamOut};
use crate::primitives::{Ticker, constant};
use congestion::Congestion;
use counter_bank::CounterBank;
use lanes::Lanes;
pub use lanes::{LaneCount, LaneStreams};
use link::{History, Link, ResetCauses};
use login::{Login, Terms};
pub use pins::{PortSettings, PortStatus};
use receiver::{Decoder, Deframer};
use return_delay::ReturnDelay;
use transmitter::{Encoder, Scheduler};

/// A Fibre Channel port between a 32-bit line and two AXI4-Streams of whole frames.
///
/// It brings the link up and logs in by itself. Once a frame has begun on `s_axis` it must come on
/// every cycle; if it stalls, the port ends it with EOFa and swallows the rest.
/// Reset empties the buffer, clears the counters and enters link failure. Hold it for 8 cycles, with
/// the settings steady. Export this block with [`verilog::export`](crate::verilog::export).
#[derive(LogicBlock)]
pub struct Port {
    /// The word clock. Every pin is synchronous to its rising edge.
    pub clock: Signal<In, Clock>,
    /// Synchronous, active high.
    pub reset: Signal<In, Bit>,
    /// Words to the line.
    pub line_tx: LineTx,
    /// Words from the line.
    pub line_rx: LineRx,
    /// Frames to send. The word before the EOF is replaced by the CRC.
    pub s_axis: StreamIn,
    /// Frames received.
    pub m_axis: StreamOut,
    /// Levels, normally constants or registers.
    pub setting: PortSettings,
    /// Strobe: reset the link, if it is up.
    pub link_reset: Signal<In, Bit>,
    /// Levels.
    pub status: PortStatus,
    /// The counters.
    pub counters: CounterAccess,
    /// Strobe: 2.5 us have passed.
    pub tick: Signal<Out, Bit>,
    /// The streams of lanes 1 and up, in a port that has lanes. `s_axis` and `m_axis` are lane 0's.
    pub lane: Vec<LaneStreams>,
    /// One if the port's buffers are in a pool.
    pub(crate) pool: Vec<PoolInitiator>,
    /// One pin if the port is built with a return delay, and otherwise none.
    pub(crate) return_delay: Vec<Signal<In, Bits<24>>>,
    buffers: Constant<Bits<16>>,
    ticker: Ticker,
    decoder: Decoder,
    deframer: Deframer,
    buffer: ReceiveBuffer,
    delay: Vec<ReturnDelay>,
    lanes: Vec<Lanes>,
    engine: CreditEngine,
    scheduler: Scheduler,
    encoder: Encoder,
    link: Link,
    history: History,
    causes: ResetCauses,
    terms: Terms,
    login: Login,
    congestion: Congestion,
    bank: CounterBank,
    resetting: DFF<Bit>,
    inactive: DFF<Bit>,
    up: DFF<Bit>,
    restart: DFF<Bit>,
    dropped: DFF<Bit>,
}

impl Port {
    /// A port with room for `buffers` frames, which is the most credits that it can advertise.
    pub fn new(buffers: NonZeroU16) -> Self {
        let buffers = usize::from(buffers.get());
        Self {
            clock: Signal::default(),
            reset: Signal::default(),
            line_tx: LineTx::default(),
            line_rx: LineRx::default(),
            s_axis: StreamIn::default(),
            m_axis: StreamOut::default(),
            setting: PortSettings::default(),
            link_reset: Signal::default(),
            status: PortStatus::default(),
            counters: CounterAccess::default(),
            tick: Signal::default(),
            lane: Vec::new(),
            pool: Vec::new(),
            return_delay: Vec::new(),
            buffers: constant(buffers),
            ticker: Ticker::default(),
            decoder: Decoder::default(),
            deframer: Deframer::default(),
            buffer: ReceiveBuffer::new(buffers),
            delay: Vec::new(),
            lanes: Vec::new(),
            engine: CreditEngine::default(),
            scheduler: Scheduler::default(),
            encoder: Encoder::default(),
            link: Link::default(),
            history: History::default(),
            causes: ResetCauses::default(),
            terms: Terms::default(),
            login: Login::default(),
            congestion: Congestion::default(),
            bank: CounterBank::default(),
            resetting: DFF::default(),
            inactive: DFF::default(),
            up: DFF::default(),
            restart: DFF::default(),
            dropped: DFF::default(),
        }
    }

    /// A port that keeps credit per lane and returns it with VC_RDY. Each lane has `buffers` buffers and the
    /// login's full credit. It offers no BB_SC, and its peer must be built with the same lanes.
    pub fn with_lanes(buffers: NonZeroU16, lanes: LaneCount) -> Self {
        Self {
            lane: (1..lanes.get()).map(|_| LaneStreams::default()).collect(),
            lanes: vec![Lanes::new(lanes.get(), buffers.get().into())],
            buffer: ReceiveBuffer::new(1),
            ..Self::new(buffers)
        }
    }

    /// A port that takes its buffers from a pool of `slots` in all.
    pub(crate) fn pooled(slots: NonZeroU16) -> Self {
        Self {
            pool: vec![PoolInitiator::default()],
            buffer: ReceiveBuffer::pooled(slots.get().into()),
            ..Self::new(slots)
        }
    }

    /// Adds the lab's delay on returning credit, with room for `depth` R_RDYs and checkpoints.
    pub(crate) fn with_return_delay(mut self, depth: usize) -> Self {
        self.return_delay = vec![Signal::default()];
        self.delay = vec![ReturnDelay::new(depth)];
        self
    }
}
