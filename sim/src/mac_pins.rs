//! An FCoE node's pins to its MAC, and its status.

use bbcredit_hdl::registers::{Code, LinkState};
use verilator_sys::{Input, Model, Output, PinError};

use crate::gateware::pins;
use crate::leap::Dozing;
use crate::mac::{Mac, MacBeat};
use crate::{PauseStatus, PortStatus, Word};

pins!(Pins {
    inputs {
        tx_tready: u8,
        rx_tdata: u64,
        rx_tkeep: u8,
        rx_tvalid: u8,
        rx_tlast: u8,
        rx_tuser: u8,
    }
    outputs {
        tx_tdata: u64,
        tx_tkeep: u8,
        tx_tvalid: u8,
        tx_tlast: u8,
        status_buffered_bytes: u32,
        status_paused: u8,
        status_holding_peer: u8,
        status_frame_waiting: u8,
    }
});

pub(crate) struct MacPins {
    pins: Pins,
    damage: Output<u8>,
    mac: Mac,
    /// What `mac_rx` holds beside its data, while it is valid.
    marks: Option<(bool, bool, bool)>,
    /// What `tx_tready` holds.
    is_ready: bool,
    /// This clock cycle's two words, each as it is meant and as the line carries it.
    pub words: [(Word, Word); 2],
}

impl MacPins {
    pub fn find(model: &Model) -> Result<Self, PinError> {
        let (pins, words) = (Pins::find(model, "mac_0_")?, [(Word::ETHERNET_IDLE, Word::ETHERNET_IDLE); 2]);
        Ok(Self { pins, damage: model.output("damage_0")?, mac: Mac::default(), marks: None, is_ready: false, words })
    }

    pub fn is_idle(&self) -> bool {
        self.mac.is_idle()
    }

    /// One clock cycle of the node and its MAC. After a beat has arrived, the node stays awake for `vigil`.
    #[inline(always)]
    pub fn clock(&mut self, dozing: &mut Dozing, first: Word, second: Word, vigil: u64) {
        let Self { pins, mac, .. } = self;
        mac.receive(first);
        mac.receive(second);
        let arriving = mac.deliver();
        let marks = arriving.map(|beat| (beat.half, beat.last, beat.bad));
        if let Some(beat) = arriving {
            dozing.disturb_for(vigil).write(pins.rx_tdata, beat.data);
        }
        if std::mem::replace(&mut self.marks, marks) != marks {
            let (model, beat) = (dozing.disturb_for(vigil), arriving.unwrap_or_default());
            model.write(pins.rx_tvalid, arriving.is_some().into());
            model.write(pins.rx_tkeep, if beat.half { 0x0F } else { 0xFF });
            model.write(pins.rx_tlast, beat.last.into());
            model.write(pins.rx_tuser, beat.bad.into());
        }
        if self.is_ready && dozing.model().read(pins.tx_tvalid) != 0 {
            let model = dozing.disturb();
            let (last, half) = (model.read(pins.tx_tlast) != 0, model.read(pins.tx_tkeep) != 0xFF);
            mac.send(MacBeat { data: model.read(pins.tx_tdata), last, half, bad: model.read(self.damage) != 0 });
        }
        dozing.pulse();
        self.words = [mac.transmit(), mac.transmit()];
        if std::mem::replace(&mut self.is_ready, mac.is_ready()) != mac.is_ready() {
            let model = dozing.disturb();
            model.write(pins.tx_tready, mac.is_ready().into());
            // It reaches `s_axis_tready`.
            model.settle();
        }
    }

    pub fn status(&self, model: &Model) -> PortStatus {
        let high = |pin| model.read::<u8>(pin) != 0;
        let (buffered_bytes, paused) = (model.read(self.pins.status_buffered_bytes), high(self.pins.status_paused));
        PortStatus {
            link_state: LinkState::Active.code() as u8,
            link_up: true,
            tx_credit_remaining: (!paused).into(),
            rx_credit_remaining: 0,
            buffers_used: (buffered_bytes > 0).into(),
            tx_waiting: paused && high(self.pins.status_frame_waiting),
            pause: Some(PauseStatus { buffered_bytes, paused, holding_peer: high(self.pins.status_holding_peer) }),
        }
    }
}
