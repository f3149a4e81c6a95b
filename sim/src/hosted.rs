//! Our node, compiled at run time with a guest inside it or with its signals in view.

use bbcredit_hdl::guest::Guest;
use verilator::{Halt, Messages, Output, Watch};
use verilator_sys::Model;

use crate::onlooker::Onlooker;
use crate::{Beat, Gateware, Node, NodeKind, PortStatus, SimError, Word};

/// By then every guest is through its first reset, before which its state may be anything.
const UNASSERTED_CYCLES: u64 = 128;

/// The time and the news of a model that holds a guest.
pub struct Guard {
    watch: Watch,
    has_assertions: bool,
    cycles: u64,
    halt: Option<Halt>,
    printed: Messages,
}

impl Guard {
    /// With `has_assertions`, the design's own are turned on once it has been reset.
    pub fn new(watch: Watch, has_assertions: bool) -> Self {
        Self { watch, has_assertions, cycles: 0, halt: None, printed: Messages::default() }
    }

    /// Follows each cycle of `model`.
    #[inline]
    pub(crate) fn after_cycle(&mut self, model: &mut Model) {
        self.cycles += 1;
        self.watch.set_time(model, 10 * self.cycles);
        if self.cycles == UNASSERTED_CYCLES {
            self.watch.set_assertions(model, self.has_assertions);
        }
        if self.halt.is_none() && self.watch.has_news(model) {
            self.halt = self.watch.take_news(model, &mut self.printed);
        }
    }

    /// Why the design runs no more.
    pub(crate) fn failure(&self) -> Option<String> {
        self.halt.as_ref().map(Halt::to_string)
    }

    pub(crate) fn take_printed(&mut self) -> Vec<(String, u64)> {
        std::mem::take(&mut self.printed).0
    }
}

/// A node whose model may print, halt or hang. Its idle time is never leapt over, since a guest may have any timer.
pub struct Hosted {
    gateware: Gateware,
    guard: Guard,
    /// For a guest port, with the pin that says that the generator has frames.
    onlooker: Option<(Box<Onlooker>, Output<u8>)>,
    /// The register being read.
    asked: u16,
    dumped_at: Option<u64>,
}

impl Hosted {
    /// A node of this kind, just out of reset. With a guest port, its status and counters come from its wire.
    ///
    /// # Errors
    /// If the model lacks a pin.
    pub fn new(model: Model, guard: Guard, kind: NodeKind) -> Result<Self, SimError> {
        let busy =
            matches!(kind.spec().guest, Some(Guest::Port { .. })).then(|| model.output("traffic_busy")).transpose()?;
        let gateware = Gateware::of(model, kind)?;
        let onlooker = busy.map(|busy| (Box::new(Onlooker::of(&gateware)), busy));
        Ok(Self { gateware, guard, onlooker, asked: 0, dumped_at: None })
    }
}

impl Node for Hosted {
    fn step(&mut self, received: Word) {
        self.gateware.step(received);
        self.guard.after_cycle(self.gateware.model());
        if let Some((onlooker, busy)) = &mut self.onlooker {
            let is_offering = self.gateware.model().read(*busy) != 0;
            onlooker.observe(self.gateware.words().0, received, self.gateware.sink_beat(), is_offering);
        }
    }

    fn words(&self) -> (Word, Word) {
        self.gateware.words()
    }

    fn status(&self) -> PortStatus {
        self.onlooker.as_ref().map_or_else(|| self.gateware.status(), |(onlooker, _)| onlooker.status())
    }

    fn words_per_clock(&self) -> u32 {
        self.gateware.words_per_clock()
    }

    fn lanes(&self) -> usize {
        self.gateware.lanes()
    }

    fn exchange(&mut self, lane: usize, offer: Option<Beat>, ready: bool) -> (bool, Option<Beat>) {
        let (taken, arriving) = self.gateware.exchange(lane, offer, ready);
        if let Some(((onlooker, _), beat)) = self.onlooker.as_mut().zip(arriving.filter(|_| ready)) {
            onlooker.delivered(lane, beat);
        }
        (taken, arriving)
    }

    fn read_ahead(&self) -> u32 {
        // A guest port may hold a frame past its buffer, as in an output register.
        self.gateware.read_ahead() + u32::from(self.onlooker.is_some())
    }

    fn sink_beat(&self) -> Option<Beat> {
        self.gateware.sink_beat()
    }

    fn request(&mut self, offset: u16, value: Option<u32>) {
        self.asked = offset;
        self.gateware.request(offset, value);
        if let Some(((onlooker, _), value)) = self.onlooker.as_mut().zip(value) {
            onlooker.write(offset, value);
        }
    }

    fn answer(&self) -> Option<u32> {
        let value = self.gateware.answer()?;
        Some(self.onlooker.as_ref().and_then(|(onlooker, _)| onlooker.read(self.asked)).unwrap_or(value))
    }

    fn failure(&self) -> Option<String> {
        self.guard.failure()
    }

    fn take_printed(&mut self) -> Vec<(String, u64)> {
        self.guard.take_printed()
    }

    fn dump(&mut self) -> &[u8] {
        let (Guard { watch, cycles, .. }, model) = (&self.guard, self.gateware.model());
        if self.dumped_at.replace(*cycles) != Some(*cycles) {
            watch.dump(model);
        }
        watch.take_dumped(model)
    }
}
