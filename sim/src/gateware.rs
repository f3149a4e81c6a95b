//! Our Verilated node, behind typed pins.

use bbcredit_hdl::{Demands, LaneCount, Layer, PortSpec, Width};
use verilator_sys::{Blueprint, Form, Input, Model, Output, PinError, Recipe};

use crate::leap::Dozing;
use crate::mac_pins::MacPins;
use crate::monitor::PortStatus;
use crate::two_words::{StreamGear, Transfer, WordsIn, WordsOut};
use crate::{Beat, Node, NodeKind, SimError, Word};

const RESET_CYCLES: usize = 16;

/// Declares a struct of pin handles, each found by its field's name.
macro_rules! pins {
    ($name:ident { inputs { $($input:ident: $in:ty,)+ } outputs { $($output:ident: $out:ty,)+ } }) => {
        struct $name {
            $($input: Input<$in>,)+
            $($output: Output<$out>,)+
        }

        impl $name {
            fn find(model: &Model, prefix: &str) -> Result<Self, PinError> {
                Ok(Self {
                    $($input: model.input(&format!("{prefix}{}", stringify!($input)))?,)+
                    $($output: model.output(&format!("{prefix}{}", stringify!($output)))?,)+
                })
            }
        }
    };
}
pub(crate) use pins;

pins!(Pins {
    inputs {
        clock: u8,
        reset: u8,
        bus_address: u16,
        bus_read: u8,
        bus_write: u8,
        bus_write_data: u32,
    }
    outputs {
        sink_beat: u8,
        bus_read_data: u32,
        bus_done: u8,
    }
});

pins!(LinePins {
    inputs {
        line_rx_control: u8,
        line_rx_error: u8,
        line_rx_sync: u8,
        line_rx_signal: u8,
    }
    outputs {
        line_tx_control: u8,
        tap_control: u8,
        status_link_state: u8,
        status_link_up: u8,
        status_tx_credit_remaining: u16,
        status_rx_credit_remaining: u16,
        status_buffers_used: u16,
        status_tx_waiting: u8,
    }
});

/// How a node meets its fibre.
enum Line {
    Words { pins: LinePins, rx_data: WordsIn, tx_data: WordsOut, tap_data: WordsOut },
    Mac(Box<MacPins>),
}

impl Line {
    fn find(model: &Model, PortSpec { pause, width, .. }: PortSpec) -> Result<Self, PinError> {
        if pause {
            return Ok(Self::Mac(Box::new(MacPins::find(model)?)));
        }
        Ok(Self::Words {
            pins: LinePins::find(model, "")?,
            rx_data: WordsIn::find(model, "line_rx_data", width)?,
            tx_data: WordsOut::find(model, "line_tx_data", width)?,
            tap_data: WordsOut::find(model, "tap_data", width)?,
        })
    }
}

pins!(StreamPins {
    inputs {
        s_axis_tvalid: u8,
        s_axis_tlast: u8,
        s_axis_tuser: u8,
        m_axis_tready: u8,
    }
    outputs {
        s_axis_tready: u8,
        m_axis_tvalid: u8,
        m_axis_tlast: u8,
        m_axis_tuser: u8,
    }
});

/// One lane's two streams.
struct Streams {
    pins: StreamPins,
    s_axis_tdata: WordsIn,
    m_axis_tdata: WordsOut,
    /// Each stream's `tkeep`, at 64 bits.
    keeps: Option<(Input<u8>, Output<u8>)>,
    /// What the pins were last driven with.
    driven: (Option<Transfer>, bool),
    gear: StreamGear,
}

impl Streams {
    fn find(model: &Model, prefix: &str, width: Width) -> Result<Self, PinError> {
        let name = |pin| format!("{prefix}{pin}");
        let keeps = || Ok::<_, PinError>((model.input(&name("s_axis_tkeep"))?, model.output(&name("m_axis_tkeep"))?));
        Ok(Self {
            pins: StreamPins::find(model, prefix)?,
            s_axis_tdata: WordsIn::find(model, &name("s_axis_tdata"), width)?,
            m_axis_tdata: WordsOut::find(model, &name("m_axis_tdata"), width)?,
            keeps: (width == Width::Bits64).then(keeps).transpose()?,
            driven: (None, false),
            gear: StreamGear::default(),
        })
    }

    /// What `m_axis` shows, valid or not.
    #[inline(always)]
    fn shown(&self, model: &Model) -> Transfer {
        let (last, bad) = (model.read(self.pins.m_axis_tlast) != 0, model.read(self.pins.m_axis_tuser) != 0);
        let word = |half, is_final| Beat {
            data: self.m_axis_tdata.read(model, half),
            last: last && is_final,
            bad: bad && is_final,
        };
        let is_pair = self.keeps.is_some_and(|(_, keep)| model.read(keep) > 0x0F);
        (word(0, !is_pair), is_pair.then(|| word(1, true)))
    }

    fn arriving(&self, model: &Model) -> Option<Transfer> {
        (model.read(self.pins.m_axis_tvalid) != 0).then(|| self.shown(model))
    }

    /// Drives the pins for the next edge. Returns whether that takes `offer`.
    fn drive(&mut self, dozing: &mut Dozing, offer: Option<Transfer>, ready: bool) -> bool {
        let pins = &self.pins;
        if (offer, ready) != self.driven {
            let (model, (first, second)) = (dozing.disturb(), offer.unwrap_or_default());
            model.write(pins.s_axis_tvalid, offer.is_some().into());
            self.s_axis_tdata.write(model, [first.data, second.unwrap_or_default().data]);
            self.keeps.inspect(|&(keep, _)| model.write(keep, if second.is_some() { 0xFF } else { 0x0F }));
            model.write(pins.s_axis_tlast, second.unwrap_or(first).last.into());
            model.write(pins.s_axis_tuser, second.unwrap_or(first).bad.into());
            model.write(pins.m_axis_tready, ready.into());
            // Of these pins, only `tvalid` may move `tready` within a cycle.
            if offer.is_some() != self.driven.0.is_some() {
                model.settle();
            }
            self.driven = (offer, ready);
        }
        let taken = offer.is_some() && dozing.model().read(pins.s_axis_tready) != 0;
        // A run of equal words moves no pin.
        if taken || (ready && dozing.model().read(pins.m_axis_tvalid) != 0) {
            dozing.disturb();
        }
        taken
    }
}

pub(crate) fn instantiate(recipe: Recipe) -> Result<Model, SimError> {
    Ok(Blueprint::of(recipe, Form::chosen())?.instantiate())
}

/// Our port with its lab instruments and registers, in Verilator.
pub struct Gateware {
    dozing: Dozing,
    /// Cycles after a new word in which the next is too likely for sleep to pay.
    vigil: u64,
    pins: Pins,
    line: Line,
    streams: Vec<Streams>,
    read_ahead: u32,
    width: Width,
    /// What the line's pins hold.
    received: [Word; 2],
    /// At 64 bits, in the cycle of an edge: the word that came in the cycle before.
    first: Option<Word>,
    /// The next edge takes a register access.
    strobing: bool,
}

impl Gateware {
    /// A node just out of reset.
    ///
    /// # Errors
    /// If there can be no such node, or its model cannot be built.
    pub fn new(kind: NodeKind) -> Result<Self, SimError> {
        kind.spec().check(Layer::Node, Demands::default())?;
        Self::of(instantiate(kind.recipe())?, kind)
    }

    /// The same, from a fresh model with the pins of that kind.
    pub(crate) fn of(mut model: Model, kind: NodeKind) -> Result<Self, SimError> {
        let spec = kind.spec();
        let (lanes, width) = (spec.lanes.map_or(1, LaneCount::get), spec.width);
        let prefixes = [String::new()].into_iter().chain((0..lanes - 1).map(|further| format!("lane_{further}_")));
        let streams = prefixes.map(|prefix| Streams::find(&model, &prefix, width));
        let (streams, pins) = (streams.collect::<Result<_, PinError>>()?, Pins::find(&model, "")?);
        model.write(pins.reset, 1);
        (0..RESET_CYCLES).for_each(|_| model.pulse(pins.clock));
        model.write(pins.reset, 0);
        Ok(Self {
            line: Line::find(&model, spec)?,
            dozing: Dozing::new(model, pins.clock, None),
            vigil: 0,
            pins,
            streams,
            read_ahead: spec.end_to_end.into(),
            width,
            received: [Word::DARK; 2],
            first: None,
            strobing: false,
        })
    }

    /// Every pin by name, for a test of the gateware itself.
    #[doc(hidden)]
    pub fn model(&mut self) -> &mut Model {
        self.dozing.disturb()
    }

    #[inline]
    fn high(&self, pin: Output<u8>) -> bool {
        self.dozing.model().read(pin) != 0
    }

    /// An edge, at which these words arrive.
    #[inline(always)]
    fn clock(&mut self, received: [Word; 2]) {
        match &mut self.line {
            Line::Mac(mac) => mac.clock(&mut self.dozing, received[0], received[1], self.vigil),
            Line::Words { pins, rx_data, .. } => {
                if received[0] != self.received[0] || received[1] != self.received[1] {
                    let model = self.dozing.disturb_for(self.vigil);
                    rx_data.write(model, [received[0].data(), received[1].data()]);
                    if received[0].flags() != self.received[0].flags()
                        || received[1].flags() != self.received[1].flags()
                    {
                        let each =
                            |flag: fn(Word) -> bool| u8::from(flag(received[0])) | u8::from(flag(received[1])) << 1;
                        model.write(pins.line_rx_control, each(Word::is_control));
                        model.write(pins.line_rx_error, each(Word::has_error));
                        model.write(pins.line_rx_sync, (each(Word::has_sync) == 0b11).into());
                        model.write(pins.line_rx_signal, (each(Word::has_signal) == 0b11).into());
                    }
                }
                self.dozing.pulse();
            }
        }
        self.received = received;
        if self.strobing {
            self.strobing = false;
            let model = self.dozing.disturb();
            model.write(self.pins.bus_read, 0);
            model.write(self.pins.bus_write, 0);
        }
    }

    /// The half of the outputs that belongs to this cycle.
    #[inline]
    fn half(&self) -> usize {
        self.first.is_some().into()
    }
}

impl Node for Gateware {
    #[inline(always)]
    fn step(&mut self, word: Word) {
        // Each call is compiled for its own case.
        match self.first {
            None if self.width == Width::Bits32 => self.clock([word; 2]),
            None => self.first = Some(word),
            Some(first) => {
                self.first = None;
                self.clock([first, word]);
            }
        }
    }

    #[inline(always)]
    fn words(&self) -> (Word, Word) {
        let (model, half) = (self.dozing.model(), self.half());
        let word =
            |data: WordsOut, control| Word::new(data.read(model, half), model.read::<u8>(control) >> half & 1 != 0);
        match &self.line {
            Line::Words { pins, tx_data, tap_data, .. } => {
                (word(*tap_data, pins.tap_control), word(*tx_data, pins.line_tx_control))
            }
            Line::Mac(mac) => mac.words[half],
        }
    }

    fn words_per_clock(&self) -> u32 {
        self.width.words() as u32
    }

    fn status(&self) -> PortStatus {
        let model = self.dozing.model();
        match &self.line {
            Line::Mac(mac) => mac.status(model),
            Line::Words { pins, .. } => PortStatus {
                link_state: model.read(pins.status_link_state),
                link_up: self.high(pins.status_link_up),
                tx_credit_remaining: model.read(pins.status_tx_credit_remaining).into(),
                rx_credit_remaining: model.read(pins.status_rx_credit_remaining).into(),
                buffers_used: model.read(pins.status_buffers_used).into(),
                tx_waiting: self.high(pins.status_tx_waiting),
                pause: None,
            },
        }
    }

    fn lanes(&self) -> usize {
        self.streams.len()
    }

    fn exchange(&mut self, lane: usize, offer: Option<Beat>, ready: bool) -> (bool, Option<Beat>) {
        let (streams, has_edge) = (&mut self.streams[lane], self.first.is_some());
        if self.width == Width::Bits32 {
            let taken = streams.drive(&mut self.dozing, offer.map(|word| (word, None)), ready);
            return (taken, streams.arriving(self.dozing.model()).map(|(word, _)| word));
        }
        let (transfer, is_held) = streams.gear.offer(offer, has_edge);
        let (word, takes) = streams.gear.read(streams.arriving(self.dozing.model()), ready, has_edge);
        let taken = has_edge && streams.drive(&mut self.dozing, transfer, takes);
        if taken {
            streams.gear.taken();
        }
        (is_held || taken, word)
    }

    fn read_ahead(&self) -> u32 {
        self.read_ahead
    }

    #[inline(always)]
    fn sink_beat(&self) -> Option<Beat> {
        let (first, second) = self.high(self.pins.sink_beat).then(|| self.streams[0].shown(self.dozing.model()))?;
        if self.first.is_some() { second } else { Some(first) }
    }

    fn request(&mut self, offset: u16, value: Option<u32>) {
        let model = self.dozing.disturb();
        model.write(self.pins.bus_address, offset);
        model.write(self.pins.bus_write_data, value.unwrap_or(0));
        model.write(if value.is_some() { self.pins.bus_write } else { self.pins.bus_read }, 1);
        self.strobing = true;
    }

    fn set_leaping(&mut self, after: Option<u64>) {
        self.vigil = after.unwrap_or(0) / u64::from(self.words_per_clock());
        self.dozing.set_leaping(after.is_some());
    }

    fn slack(&self) -> u64 {
        match &self.line {
            Line::Mac(mac) if !mac.is_idle() => 0,
            _ => self.dozing.slack().saturating_mul(self.words_per_clock().into()),
        }
    }

    fn rest(&mut self, cycles: u64) {
        let (since_edge, words) = (cycles + self.half() as u64, u64::from(self.words_per_clock()));
        self.dozing.rest(since_edge / words);
        self.first = (since_edge % words == 1).then_some(self.received[0]);
    }

    fn as_gateware(&mut self) -> Option<&mut Gateware> {
        Some(self)
    }

    fn verilated(&self) -> Option<&Model> {
        Some(self.dozing.model())
    }

    fn leapt(&self) -> u64 {
        self.dozing.leapt * u64::from(self.words_per_clock())
    }

    fn answer(&self) -> Option<u32> {
        (!self.strobing && self.high(self.pins.bus_done)).then(|| self.dozing.model().read(self.pins.bus_read_data))
    }
}
