//! Our Verilated node, behind typed pins.

use verilator_sys::{Blueprint, Input, Model, Output, PinError};

use crate::leap::Dozing;
use crate::monitor::{LANES, PortStatus};
use crate::{Beat, Node, SimError, Word};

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
        line_rx_data: u32,
        line_rx_control: u8,
        line_rx_error: u8,
        line_rx_sync: u8,
        line_rx_signal: u8,
        bus_address: u16,
        bus_read: u8,
        bus_write: u8,
        bus_write_data: u32,
    }
    outputs {
        line_tx_data: u32,
        line_tx_control: u8,
        tap_data: u32,
        tap_control: u8,
        sink_beat: u8,
        bus_read_data: u32,
        bus_done: u8,
        status_link_state: u8,
        status_link_up: u8,
        status_tx_credit_remaining: u16,
        status_rx_credit_remaining: u16,
        status_buffers_used: u16,
        status_tx_waiting: u8,
    }
});

pins!(StreamPins {
    inputs {
        s_axis_tdata: u32,
        s_axis_tvalid: u8,
        s_axis_tlast: u8,
        s_axis_tuser: u8,
        m_axis_tready: u8,
    }
    outputs {
        s_axis_tready: u8,
        m_axis_tdata: u32,
        m_axis_tvalid: u8,
        m_axis_tlast: u8,
        m_axis_tuser: u8,
    }
});

pub(crate) fn instantiate(name: &'static str) -> Result<Model, SimError> {
    Ok(Blueprint::linked(name).ok_or(SimError::MissingModel(name))?.instantiate())
}

/// Which build of the node a port is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum NodeKind {
    /// No build option, and 8192 buffers.
    #[default]
    Plain,
    /// No build option, and 512 buffers. It acts as `Plain` does, in a sixteenth of the memory.
    Small,
    /// Four lanes of 512 buffers. Its peer must be one too.
    Lanes,
    /// Class 2 end-to-end credit, and 512 buffers.
    EndToEnd,
}

impl NodeKind {
    /// The name of its linked model.
    pub fn model(self) -> &'static str {
        match self {
            Self::Plain => "node",
            Self::Small => "small_node",
            Self::Lanes => "lane_node",
            Self::EndToEnd => "end_to_end_node",
        }
    }

    /// Its gateware, for a model that is compiled at run time.
    #[doc(hidden)]
    pub fn block(self) -> Box<dyn bbcredit_hdl::prelude::Block> {
        verilator_sys::block(self.model()).expect("every kind is linked")
    }
}

/// Our port with its lab instruments and registers, in Verilator.
pub struct Gateware {
    dozing: Dozing,
    /// Cycles after a new word in which the next is too likely for sleep to pay.
    vigil: u64,
    pins: Pins,
    /// Each lane's pins, and what they were last driven with.
    streams: Vec<(StreamPins, Option<Beat>, bool)>,
    read_ahead: u32,
    received: Word,
    /// The next edge takes a register access.
    strobing: bool,
}

impl Gateware {
    /// A node just out of reset.
    ///
    /// # Errors
    /// If the build lacks the model or one of its pins.
    pub fn new(kind: NodeKind) -> Result<Self, SimError> {
        Self::of(instantiate(kind.model())?, kind)
    }

    /// The same, from a fresh model with the pins of that kind.
    pub(crate) fn of(mut model: Model, kind: NodeKind) -> Result<Self, SimError> {
        let lanes = if kind == NodeKind::Lanes { LANES } else { 1 };
        let prefixes = [String::new()].into_iter().chain((0..lanes - 1).map(|further| format!("lane_{further}_")));
        let streams = prefixes.map(|prefix| Ok((StreamPins::find(&model, &prefix)?, None, false)));
        let (streams, pins) = (streams.collect::<Result<_, PinError>>()?, Pins::find(&model, "")?);
        model.write(pins.reset, 1);
        (0..RESET_CYCLES).for_each(|_| model.pulse(pins.clock));
        model.write(pins.reset, 0);
        Ok(Self {
            dozing: Dozing::new(model, &[pins.clock]),
            vigil: 0,
            pins,
            streams,
            read_ahead: (kind == NodeKind::EndToEnd).into(),
            received: Word::DARK,
            strobing: false,
        })
    }

    /// Every pin by name, for a test of the gateware itself.
    #[doc(hidden)]
    pub fn model(&mut self) -> &mut Model {
        self.dozing.disturb()
    }

    pub(crate) fn keep_falling_edges(&mut self) {
        self.dozing.keep_falling_edges();
    }

    fn high(&self, pin: Output<u8>) -> bool {
        self.dozing.model().read(pin) != 0
    }

    fn beat(&self, pins: &StreamPins) -> Beat {
        let (last, bad) = (self.high(pins.m_axis_tlast), self.high(pins.m_axis_tuser));
        Beat { data: self.dozing.model().read(pins.m_axis_tdata), last, bad }
    }
}

impl Node for Gateware {
    fn step(&mut self, received: Word) {
        let pins = &self.pins;
        if received != self.received {
            let model = self.dozing.disturb_for(self.vigil);
            model.write(pins.line_rx_data, received.data());
            if received.flags() != self.received.flags() {
                model.write(pins.line_rx_control, received.is_control().into());
                model.write(pins.line_rx_error, received.has_error().into());
                model.write(pins.line_rx_sync, received.has_sync().into());
                model.write(pins.line_rx_signal, received.has_signal().into());
            }
            self.received = received;
        }
        self.dozing.pulse();
        if self.strobing {
            self.strobing = false;
            let model = self.dozing.disturb();
            model.write(pins.bus_read, 0);
            model.write(pins.bus_write, 0);
        }
    }

    fn words(&self) -> (Word, Word) {
        let word = |data, control| Word::new(self.dozing.model().read(data), self.high(control));
        (word(self.pins.tap_data, self.pins.tap_control), word(self.pins.line_tx_data, self.pins.line_tx_control))
    }

    fn status(&self) -> PortStatus {
        PortStatus {
            link_state: self.dozing.model().read(self.pins.status_link_state),
            link_up: self.high(self.pins.status_link_up),
            tx_credit_remaining: self.dozing.model().read(self.pins.status_tx_credit_remaining).into(),
            rx_credit_remaining: self.dozing.model().read(self.pins.status_rx_credit_remaining).into(),
            buffers_used: self.dozing.model().read(self.pins.status_buffers_used).into(),
            tx_waiting: self.high(self.pins.status_tx_waiting),
        }
    }

    fn lanes(&self) -> usize {
        self.streams.len()
    }

    fn exchange(&mut self, lane: usize, offer: Option<Beat>, ready: bool) -> (bool, Option<Beat>) {
        let (pins, offered, was_ready) = &mut self.streams[lane];
        if (offer, ready) != (*offered, *was_ready) {
            let (model, beat) = (self.dozing.disturb(), offer.unwrap_or_default());
            model.write(pins.s_axis_tvalid, offer.is_some().into());
            model.write(pins.s_axis_tdata, beat.data);
            model.write(pins.s_axis_tlast, beat.last.into());
            model.write(pins.s_axis_tuser, beat.bad.into());
            model.write(pins.m_axis_tready, ready.into());
            // Of these pins, only `tvalid` may move `tready` within a cycle.
            if offer.is_some() != offered.is_some() {
                model.settle();
            }
            (*offered, *was_ready) = (offer, ready);
        }
        let pins = &self.streams[lane].0;
        let taken = offer.is_some() && self.high(pins.s_axis_tready);
        let arriving = self.high(pins.m_axis_tvalid).then(|| self.beat(pins));
        // A run of equal words moves no pin.
        if taken || (ready && arriving.is_some()) {
            self.dozing.disturb();
        }
        (taken, arriving)
    }

    fn read_ahead(&self) -> u32 {
        self.read_ahead
    }

    fn sink_beat(&self) -> Option<Beat> {
        self.high(self.pins.sink_beat).then(|| self.beat(&self.streams[0].0))
    }

    fn request(&mut self, offset: u16, value: Option<u32>) {
        let model = self.dozing.disturb();
        model.write(self.pins.bus_address, offset);
        model.write(self.pins.bus_write_data, value.unwrap_or(0));
        model.write(if value.is_some() { self.pins.bus_write } else { self.pins.bus_read }, 1);
        self.strobing = true;
    }

    fn set_leaping(&mut self, after: Option<u64>) {
        self.vigil = after.unwrap_or(0);
        self.dozing.set_leaping(after.is_some());
    }

    fn slack(&self) -> u64 {
        self.dozing.slack()
    }

    fn rest(&mut self, cycles: u64) {
        self.dozing.rest(cycles);
    }

    fn leapt(&self) -> u64 {
        self.dozing.leapt
    }

    fn answer(&self) -> Option<u32> {
        (!self.strobing && self.high(self.pins.bus_done)).then(|| self.dozing.model().read(self.pins.bus_read_data))
    }
}
