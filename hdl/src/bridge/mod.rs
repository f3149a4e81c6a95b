//! The register bus over a UART. `docs/usb-protocol.md` describes the packets.

mod checksum;
pub mod packet;
mod reply;
mod request;
mod responder;
mod uart;

use crate::prelude::*;

use crate::interfaces::BusInitiator;
use responder::Responder;
use uart::{UartReceiver, UartTransmitter};

/// Answers read and write requests from a host.
///
/// A damaged request gets no reply, nor does one that ends while registers are still being sent.
/// A write with the sequence number of the request before it is a retry: it is answered again and
/// not carried out. Reset forgets that number and abandons any reply.
/// Latency: a reply starts a few cycles after the request's last byte, and after `done` for a write.
/// The bus must answer every access, and reading must change nothing, since reads are retried too.
#[derive(LogicBlock)]
pub struct Bridge {
    /// A free-running clock.
    pub clock: Signal<In, Clock>,
    /// Synchronous, active high.
    pub reset: Signal<In, Bit>,
    /// From the host. It is synchronised here.
    pub uart_rx: Signal<In, Bit>,
    /// To the host.
    pub uart_tx: Signal<Out, Bit>,
    /// To the registers.
    pub bus: BusInitiator,
    receiver: UartReceiver,
    responder: Responder,
    transmitter: UartTransmitter,
}

impl Bridge {
    /// A bridge whose UART takes this many clock cycles for a bit.
    ///
    /// # Panics
    /// Unless `cycles_per_bit` is 4 to 65536.
    pub fn new(cycles_per_bit: usize) -> Self {
        assert!((4..=1 << 16).contains(&cycles_per_bit), "a UART bit takes 4 to 65536 cycles");
        Self {
            clock: Signal::default(),
            reset: Signal::default(),
            uart_rx: Signal::default(),
            uart_tx: Signal::default(),
            bus: BusInitiator::default(),
            receiver: UartReceiver::new(cycles_per_bit),
            responder: Responder::default(),
            transmitter: UartTransmitter::new(cycles_per_bit),
        }
    }
}

impl Logic for Bridge {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, receiver, responder, transmitter);
        self.receiver.reset.next = self.reset.val();
        self.receiver.line.next = self.uart_rx.val();
        self.responder.reset.next = self.reset.val();
        self.responder.data_in.next = self.receiver.data.val();
        self.responder.valid.next = self.receiver.valid.val();
        self.responder.line_ready.next = self.transmitter.ready.val();
        BusInitiator::link(&mut self.bus, &mut self.responder.bus);
        self.transmitter.reset.next = self.reset.val();
        self.transmitter.data.next = self.responder.data_out.val();
        self.transmitter.send.next = self.responder.send.val();
        self.uart_tx.next = self.transmitter.line.val();
    }
}
