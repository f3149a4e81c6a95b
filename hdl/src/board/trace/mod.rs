//! The trace buffer.

mod store;
mod tap;

use crate::prelude::*;

use crate::interfaces::{BusTarget, LineRx, LineTxIn};
use crate::primitives::Const;
use crate::registers::lab::{TraceState, TraceTrigger};
use store::Store;
use tap::Tap;

/// Holds the ordered sets that a port sent and received round a trigger, with their times.
///
/// The settings and the format of an entry are those of [`crate::registers::lab`]. The trigger always
/// makes an entry. Latency: a word is stored three cycles later. Reset empties and arms it.
#[derive(LogicBlock, Default)]
pub struct Trace {
    /// The word clock.
    pub clock: Signal<In, Clock>,
    /// Synchronous reset.
    pub reset: Signal<In, Bit>,
    /// What the port sends.
    pub sent: LineTxIn,
    /// What it receives.
    pub received: LineRx,
    /// Its link is up.
    pub link_up: Signal<In, Bit>,
    /// A frame waits for credit there.
    pub tx_waiting: Signal<In, Bit>,
    /// A [`TraceTrigger`] code.
    pub trigger: Signal<In, Bits<3>>,
    /// The ordered set to trigger on.
    pub word: Signal<In, Bits<32>>,
    /// Entries to record after the trigger's.
    pub after: Signal<In, Bits<9>>,
    /// Strobe: empty the trace and record.
    pub arm: Signal<In, Bit>,
    /// Strobe: trigger now.
    pub trigger_now: Signal<In, Bit>,
    /// Strobe: stop recording.
    pub stop: Signal<In, Bit>,
    /// Strobe: record again after a stop with no trigger.
    pub resume: Signal<In, Bit>,
    /// A [`TraceState`] code.
    pub state: Signal<Out, Bits<2>>,
    /// Entries held.
    pub count: Signal<Out, Bits<10>>,
    /// The trigger's entry, from the oldest.
    pub trigger_entry: Signal<Out, Bits<9>>,
    /// Reads the entries.
    pub bus: BusTarget,
    tx_tap: Tap,
    rx_tap: Tap,
    store: Store,
    #[role(Time)]
    time: DFF<Bits<32>>,
    phase: DFF<TraceState>,
    link_history: DFF<Bits<2>>,
    wait_history: DFF<Bits<2>>,
    sent_note: DFF<Bits<32>>,
    received_note: DFF<Bits<32>>,
    noted: DFF<Bit>,
    fired: DFF<Bit>,
    followers: DFF<Bits<9>>,
    place: DFF<Bits<9>>,
    on_sent: Const<3, { TraceTrigger::Sent as u64 }>,
    on_received: Const<3, { TraceTrigger::Received as u64 }>,
    on_invalid: Const<3, { TraceTrigger::Invalid as u64 }>,
    on_link_down: Const<3, { TraceTrigger::LinkDown as u64 }>,
    on_credit_wait: Const<3, { TraceTrigger::CreditWait as u64 }>,
}

impl Logic for Trace {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, time, phase, link_history, wait_history, sent_note, received_note);
        dff_setup!(self, clock, noted, fired, followers, place);
        clock!(self, clock, tx_tap, rx_tap, store);
        self.tx_tap.line.data.next = self.sent.data.val();
        self.tx_tap.line.control.next = self.sent.control.val();
        self.tx_tap.line.error.next = false;
        self.tx_tap.line.sync.next = true;
        self.tx_tap.line.signal.next = true;
        self.tx_tap.wanted.next = self.word.val();
        LineRx::link(&mut self.received, &mut self.rx_tap.line);
        self.rx_tap.wanted.next = self.word.val();

        self.time.d.next = self.time.q.val() + 1;
        self.link_history.d.next = (self.link_history.q.val() << 1).replace_bit(0, self.link_up.val());
        self.wait_history.d.next = (self.wait_history.q.val() << 1).replace_bit(0, self.tx_waiting.val());
        self.sent_note.d.next = self.tx_tap.note.val();
        self.received_note.d.next = self.rx_tap.note.val();
        self.noted.d.next = (self.tx_tap.note.val() | self.rx_tap.note.val()).get_bits::<8>(0).any();
        self.fired.d.next = self.trigger_now.val()
            | ((self.trigger.val() == self.on_sent.val()) & self.tx_tap.matched.val())
            | ((self.trigger.val() == self.on_received.val()) & self.rx_tap.matched.val())
            | ((self.trigger.val() == self.on_invalid.val()) & self.rx_tap.broken.val())
            | ((self.trigger.val() == self.on_link_down.val()) & (self.link_history.q.val() == 2))
            | ((self.trigger.val() == self.on_credit_wait.val()) & (self.wait_history.q.val() == 1));

        self.store.write.next = false;
        if self.phase.q.val() == TraceState::Armed {
            self.store.write.next = self.noted.q.val() | self.fired.q.val();
            self.followers.d.next = 0.into();
            if self.fired.q.val() & self.stop.val() {
                self.phase.d.next = TraceState::Done;
            } else if self.fired.q.val() {
                self.phase.d.next = TraceState::Triggered;
            } else if self.stop.val() {
                self.phase.d.next = TraceState::Stopped;
            }
        } else if self.phase.q.val() == TraceState::Triggered {
            if self.stop.val() | (self.followers.q.val() >= self.after.val()) {
                self.phase.d.next = TraceState::Done;
            } else if self.noted.q.val() {
                self.store.write.next = true;
                self.followers.d.next = self.followers.q.val() + 1;
            }
        }
        if self.reset.val() | self.arm.val() | (self.resume.val() & (self.phase.q.val() == TraceState::Stopped)) {
            self.phase.d.next = TraceState::Armed;
        }
        if self.reset.val() {
            self.time.d.next = 0.into();
        }
        self.place.d.next = self.store.count.val().get_bits::<9>(0) + !self.followers.q.val();

        self.store.clear.next = self.reset.val() | self.arm.val();
        self.store.entry[0].next = self.time.q.val();
        self.store.entry[1].next = self.sent_note.q.val();
        self.store.entry[2].next = self.received_note.q.val();
        BusTarget::link(&mut self.bus, &mut self.store.bus);
        self.state.next = self.phase.q.val().into();
        self.count.next = self.store.count.val();
        self.trigger_entry.next = self.place.q.val();
    }
}
