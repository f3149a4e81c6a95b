//! The FCoE port, whose buffer is guarded by priority pause and not by credit.

mod bundles;
mod decapsulator;
mod encapsulator;
pub mod ethernet;
mod gauge;
mod listener;
mod lookup;
mod obedience;
mod outbox;
mod pins;
mod ring;
mod sender;
mod tag;
mod tally;
mod transmitter;

use crate::prelude::*;

use crate::Width;
use crate::interfaces::{CounterAccess, StreamIn, StreamOut};
use crate::primitives::Ticker;
use crate::protocol::MAX_FRAME_WORDS;
use crate::registers::pause::PAUSE_KEYS;
use bundles::{Admission, Heard, Incoming, Notice};
use decapsulator::Decapsulator;
pub use gauge::Gauge;
use listener::Listener;
use obedience::Obedience;
pub use pins::{MacRx, MacTx, PauseSettings, PauseStatus};
use ring::Ring;
pub use transmitter::Transmitter;

mod counting {
    use crate::interfaces::CounterAccess;
    use crate::port::counter_bank;
    use crate::prelude::*;

    crate::registers::pause::with_pause_counters!(counter_bank);
}

/// The sizes of buffer that a [`PausePort`] can be built with, in bytes.
pub const BUFFER_BYTES: std::ops::RangeInclusive<u32> = PAUSE_KEYS[0].least..=PAUSE_KEYS[0].most;
const _: () = assert!(*BUFFER_BYTES.start() == ethernet::FULL_FRAME_BYTES);

/// An FCoE port between an Ethernet MAC's 64-bit streams and two streams of whole Fibre Channel frames.
///
/// It has priority flow control for one lossless priority. It sends XOFF when its buffer reaches the pause
/// threshold, repeats it, and sends XON at the resume threshold. It offers the MAC no new frame from 4 cycles after
/// the last beat of the peer's XOFF. A frame leaves once it is whole, so `s_axis` may stall at any time.
/// Reset empties the buffers, clears the counters and forgets the frames under way, so reset the other ends of the
/// streams with it. Hold it for 10 cycles, with the settings steady.
#[derive(LogicBlock)]
pub struct PausePort {
    /// The MAC's clock: 156.25 MHz at 10 Gb/s. Every pin is synchronous to its rising edge.
    pub clock: Signal<In, Clock>,
    /// Synchronous, active high.
    pub reset: Signal<In, Bit>,
    /// FCoE and pause frames to the MAC.
    pub mac_tx: MacTx,
    /// Frames from the MAC. All but pause frames and the FCoE frames of its VLAN and priority are ignored.
    pub mac_rx: MacRx,
    /// Frames to send, SOF through EOF. The word before the EOF is replaced by the CRC.
    pub s_axis: StreamIn,
    /// Sound frames received, SOF through EOF.
    pub m_axis: StreamOut,
    /// Levels, normally constants or registers.
    pub setting: PauseSettings,
    /// Levels.
    pub status: PauseStatus,
    /// The counters.
    pub counters: CounterAccess,
    /// Strobe: 2.5 us have passed.
    pub tick: Signal<Out, Bit>,
    transmitter: Transmitter,
    listener: Listener,
    obedience: Obedience,
    decapsulator: Decapsulator,
    gauge: Gauge,
    ring: Ring,
    ticker: Ticker,
    tx_wait: Ticker,
    rx_wait: Ticker,
    bank: counting::CounterBank,
    pause_started: DFF<Bit>,
    peak: DFF<Bits<25>>,
}

impl PausePort {
    /// A port whose buffer holds `bytes`, or the nearest size within [`BUFFER_BYTES`].
    pub fn new(bytes: u32) -> Self {
        let bytes = bytes.clamp(*BUFFER_BYTES.start(), *BUFFER_BYTES.end()) as usize;
        Self {
            clock: Signal::default(),
            reset: Signal::default(),
            mac_tx: MacTx::default(),
            mac_rx: MacRx::default(),
            s_axis: StreamIn::of(Width::Bits64),
            m_axis: StreamOut::of(Width::Bits64),
            setting: PauseSettings::default(),
            status: PauseStatus::default(),
            counters: CounterAccess::default(),
            tick: Signal::default(),
            transmitter: Transmitter::new(MAX_FRAME_WORDS),
            listener: Listener::default(),
            obedience: Obedience::default(),
            decapsulator: Decapsulator::default(),
            gauge: Gauge::new(bytes),
            ring: Ring::new(bytes),
            ticker: Ticker::default(),
            tx_wait: Ticker::default(),
            rx_wait: Ticker::default(),
            bank: counting::CounterBank::default(),
            pause_started: DFF::default(),
            peak: DFF::default(),
        }
    }
}

impl Logic for PausePort {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, pause_started, peak);
        clock!(self, clock, transmitter, listener, obedience, decapsulator, gauge, ring);
        clock!(self, clock, ticker, tx_wait, rx_wait, bank);

        // Frames out.
        self.transmitter.reset.next = self.reset.val();
        PauseSettings::link(&mut self.setting, &mut self.transmitter.setting);
        StreamIn::link(&mut self.s_axis, &mut self.transmitter.user);
        self.transmitter.paused.next = self.obedience.paused.val();
        self.transmitter.timed_out.next = self.obedience.timed_out.val();
        Notice::join(&mut self.gauge.notice, &mut self.transmitter.notice);
        MacTx::link(&mut self.mac_tx, &mut self.transmitter.mac);

        // Frames in.
        self.listener.reset.next = self.reset.val();
        MacRx::link(&mut self.mac_rx, &mut self.listener.mac);
        self.obedience.reset.next = self.reset.val();
        self.obedience.tick.next = self.ticker.tick.val();
        PauseSettings::link(&mut self.setting, &mut self.obedience.setting);
        Heard::join(&mut self.listener.heard, &mut self.obedience.heard);
        self.decapsulator.reset.next = self.reset.val();
        PauseSettings::link(&mut self.setting, &mut self.decapsulator.setting);
        Heard::join(&mut self.listener.heard, &mut self.decapsulator.heard);
        self.gauge.reset.next = self.reset.val();
        PauseSettings::link(&mut self.setting, &mut self.gauge.setting);
        Incoming::join(&mut self.decapsulator.frame, &mut self.gauge.frame);
        self.gauge.freed.next = self.ring.freed.val();
        self.gauge.pause_starts.next = self.transmitter.pause_starts.val();
        self.ring.reset.next = self.reset.val();
        self.ring.last.next = self.decapsulator.frame.last.val();
        self.ring.half.next = self.decapsulator.frame.half.val();
        self.ring.low.next = self.decapsulator.low.val();
        self.ring.high.next = self.decapsulator.high.val();
        Admission::join(&mut self.gauge.admission, &mut self.ring.admission);
        StreamOut::link(&mut self.m_axis, &mut self.ring.stream);

        // Time.
        self.ticker.restart.next = self.reset.val();
        self.ticker.run.next = true;
        self.ticker.period.next = self.setting.tick_period.val();
        self.tick.next = self.ticker.tick.val();
        self.tx_wait.restart.next = self.bank.cleared.val();
        self.tx_wait.run.next = self.obedience.paused.val();
        self.tx_wait.period.next = self.setting.tick_period.val();
        self.rx_wait.restart.next = self.bank.cleared.val();
        self.rx_wait.run.next = self.gauge.notice.is_xoff.val();
        self.rx_wait.period.next = self.setting.tick_period.val();

        // Counters.
        self.bank.reset.next = self.reset.val();
        CounterAccess::link(&mut self.counters, &mut self.bank.access);
        self.pause_started.d.next = self.transmitter.pause_starts.val();
        self.bank.events.elapsed_ticks.next = self.ticker.tick.val().into();
        self.bank.events.elapsed_cycles.next = 1.into();
        self.bank.events.frames_in.next = self.decapsulator.frame.first.val().into();
        self.bank.events.bytes_in.next = 0.into();
        if self.decapsulator.frame.valid.val() & self.decapsulator.frame.half.val() {
            self.bank.events.bytes_in.next = 4.into();
        } else if self.decapsulator.frame.valid.val() {
            self.bank.events.bytes_in.next = 8.into();
        }
        self.bank.events.frames_out.next = self.transmitter.counts.frames_out.val().into();
        self.bank.events.bytes_out.next = self.transmitter.counts.bytes_out.val();
        self.bank.events.txwait_ticks.next = self.tx_wait.tick.val().into();
        self.bank.events.rxwait_ticks.next = self.rx_wait.tick.val().into();
        self.bank.events.overruns.next = self.gauge.overrun.val().into();
        self.bank.events.frames_delivered.next = self.ring.delivered.val().into();
        self.bank.events.crc_errors.next = self.decapsulator.flaws.crc_errors.val().into();
        self.bank.events.too_long.next = self.decapsulator.flaws.too_long.val().into();
        self.bank.events.too_short.next = self.decapsulator.flaws.too_short.val().into();
        self.bank.events.unterminated.next = self.decapsulator.flaws.unterminated.val().into();
        self.bank.events.aborted_in.next = self.decapsulator.flaws.aborted_in.val().into();
        self.bank.events.aborted_out.next = self.transmitter.counts.aborted_out.val().into();
        self.bank.events.timeout_discards.next = self.transmitter.counts.timeout_discards.val().into();
        self.bank.events.pause_timeouts.next = self.obedience.times_out.val().into();
        self.bank.events.pause_frames_in.next = self.obedience.pause_frame.val().into();
        self.bank.events.xoff_in.next = (self.obedience.pause_frame.val() & self.obedience.is_xoff.val()).into();
        self.bank.events.pause_frames_out.next = self.pause_started.q.val().into();
        self.bank.events.xoff_out.next = (self.pause_started.q.val() & self.gauge.notice.is_xoff.val()).into();

        if self.bank.cleared.val() {
            self.peak.d.next = 0.into();
        } else if self.gauge.buffered.val() > self.peak.q.val() {
            self.peak.d.next = self.gauge.buffered.val();
        }
        self.status.buffered_bytes.next = self.gauge.buffered.val();
        self.status.peak_buffered_bytes.next = self.peak.q.val();
        self.status.paused.next = self.obedience.paused.val();
        self.status.holding_peer.next = self.gauge.notice.is_xoff.val();
        self.status.frame_waiting.next = self.transmitter.frame_waiting.val();
    }
}
