//! The Verilated node, behind typed pins.

use verilator_sys::{Blueprint, Input, Model, Output, PinError};

use crate::monitor::{LANES, PortStatus};
use crate::{SimError, Word};

const RESET_CYCLES: usize = 16;

/// Declares a struct of pin handles, each found by its field's name.
macro_rules! pins {
    ($name:ident { inputs { $($input:ident: $in:ty,)+ } outputs { $($output:ident: $out:ty,)+ } }) => {
        struct $name {
            $($input: Input<$in>,)+
            $($output: Output<$out>,)+
        }

        impl $name {
            fn find(model: &Model) -> Result<Self, PinError> {
                Ok(Self {
                    $($input: model.input(stringify!($input))?,)+
                    $($output: model.output(stringify!($output))?,)+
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
        s_axis_tdata: u32,
        s_axis_tvalid: u8,
        s_axis_tlast: u8,
        s_axis_tuser: u8,
        m_axis_tready: u8,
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
        s_axis_tready: u8,
        m_axis_tdata: u32,
        m_axis_tvalid: u8,
        m_axis_tlast: u8,
        m_axis_tuser: u8,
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

/// One word of an AXI4-Stream.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Beat {
    pub data: u32,
    pub last: bool,
    pub bad: bool,
}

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
    /// Four lanes of 512 buffers. Its peer must be one too.
    Lanes,
    /// Class 2 end-to-end credit, and 512 buffers.
    EndToEnd,
}

impl NodeKind {
    fn model(self) -> &'static str {
        match self {
            Self::Plain => "node",
            Self::Lanes => "lane_node",
            Self::EndToEnd => "end_to_end_node",
        }
    }

    pub(crate) fn lanes(self) -> usize {
        if self == Self::Lanes { LANES } else { 1 }
    }
}

/// A port with its lab instruments and registers.
pub(crate) struct Node {
    pub model: Model,
    pub kind: NodeKind,
    pins: Pins,
    /// The flags of the last word received, which seldom change.
    flags: u32,
}

impl Node {
    /// A node just out of reset.
    pub fn new(kind: NodeKind) -> Result<Self, SimError> {
        let mut model = instantiate(kind.model())?;
        let pins = Pins::find(&model)?;
        model.write(pins.reset, 1);
        (0..RESET_CYCLES).for_each(|_| model.pulse(pins.clock));
        model.write(pins.reset, 0);
        Ok(Self { model, kind, pins, flags: Word::DARK.flags() })
    }

    /// One clock cycle, in which `received` arrives.
    #[inline]
    pub fn step(&mut self, received: Word) {
        let Self { model, pins, flags, .. } = self;
        model.write(pins.line_rx_data, received.data());
        if received.flags() != *flags {
            *flags = received.flags();
            model.write(pins.line_rx_control, received.is_control().into());
            model.write(pins.line_rx_error, received.has_error().into());
            model.write(pins.line_rx_sync, received.has_sync().into());
            model.write(pins.line_rx_signal, received.has_signal().into());
        }
        model.pulse(pins.clock);
    }

    #[inline]
    fn high(&self, pin: Output<u8>) -> bool {
        self.model.read(pin) != 0
    }

    /// The word for the line, after the fault injector.
    #[inline]
    pub fn sent(&self) -> Word {
        Word::new(self.model.read(self.pins.line_tx_data), self.high(self.pins.line_tx_control))
    }

    /// The port's own word, before the fault injector.
    #[inline]
    pub fn tapped(&self) -> Word {
        Word::new(self.model.read(self.pins.tap_data), self.high(self.pins.tap_control))
    }

    pub fn status(&self) -> PortStatus {
        PortStatus {
            link_state: self.model.read(self.pins.status_link_state),
            link_up: self.high(self.pins.status_link_up),
            tx_credit_remaining: self.model.read(self.pins.status_tx_credit_remaining).into(),
            rx_credit_remaining: self.model.read(self.pins.status_rx_credit_remaining).into(),
            buffers_used: self.model.read(self.pins.status_buffers_used).into(),
            tx_waiting: self.high(self.pins.status_tx_waiting),
        }
    }

    /// Drives the user streams for the next cycle. Returns whether `offer` will be taken, and the
    /// word that the node offers in return.
    pub fn drive_streams(&mut self, offer: Option<Beat>, ready: bool) -> (bool, Option<Beat>) {
        let Self { model, pins, .. } = self;
        let beat = offer.unwrap_or_default();
        model.write(pins.s_axis_tvalid, offer.is_some().into());
        model.write(pins.s_axis_tdata, beat.data);
        model.write(pins.s_axis_tlast, beat.last.into());
        model.write(pins.s_axis_tuser, beat.bad.into());
        model.write(pins.m_axis_tready, ready.into());
        model.settle();
        (offer.is_some() && self.high(self.pins.s_axis_tready), self.high(self.pins.m_axis_tvalid).then(|| self.beat()))
    }

    /// The word that the node's own sink takes at the next edge.
    pub fn sink_beat(&self) -> Option<Beat> {
        self.high(self.pins.sink_beat).then(|| self.beat())
    }

    fn beat(&self) -> Beat {
        Beat {
            data: self.model.read(self.pins.m_axis_tdata),
            last: self.high(self.pins.m_axis_tlast),
            bad: self.high(self.pins.m_axis_tuser),
        }
    }

    /// Strobes a read, or with a value a write.
    pub fn begin_access(&mut self, offset: u16, value: Option<u32>) {
        self.model.write(self.pins.bus_address, offset);
        self.model.write(self.pins.bus_write_data, value.unwrap_or(0));
        self.model.write(if value.is_some() { self.pins.bus_write } else { self.pins.bus_read }, 1);
    }

    pub fn end_strobe(&mut self) {
        self.model.write(self.pins.bus_read, 0);
        self.model.write(self.pins.bus_write, 0);
    }

    pub fn answer(&self) -> Option<u32> {
        self.high(self.pins.bus_done).then(|| self.model.read(self.pins.bus_read_data))
    }
}
