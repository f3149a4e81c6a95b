//! The pause port's own bundles of pins.

#![allow(missing_docs, reason = "rust-hdl derives undocumented `join` methods")]

use crate::prelude::*;

use crate::registers::pause::{PauseRegisters, pause_pins};
use crate::registers::{settings_bundle, wires};

/// Ethernet frames to a MAC, from the destination address on. The MAC adds the preamble, the FCS and the gap.
#[derive(LogicInterface, Described, Default)]
pub struct MacTx {
    /// First byte in bits 7:0.
    pub tdata: Signal<Out, Bits<64>>,
    /// All ones, or 0x0F with `tlast`.
    pub tkeep: Signal<Out, Bits<8>>,
    /// A beat is offered.
    pub tvalid: Signal<Out, Bit>,
    /// It ends the frame.
    pub tlast: Signal<Out, Bit>,
    /// The beat is taken.
    pub tready: Signal<In, Bit>,
}

/// Ethernet frames from a MAC, with their VLAN tag and without their FCS. It cannot be made to wait.
#[derive(LogicInterface, Described, Default)]
pub struct MacRx {
    /// First byte in bits 7:0.
    pub tdata: Signal<In, Bits<64>>,
    /// With `tlast`: the bytes that count.
    pub tkeep: Signal<In, Bits<8>>,
    /// A beat is there.
    pub tvalid: Signal<In, Bit>,
    /// It ends the frame.
    pub tlast: Signal<In, Bit>,
    /// With `tlast`: the frame is bad.
    pub tuser: Signal<In, Bit>,
}

pause_pins! { settings_bundle
    /// What a [`PausePort`](super::PausePort) is told. Times are in ticks of 2.5 us.
    PauseSettings from PauseRegisters {
        /// The source of every frame, first byte in bits 47:40.
        pub own_address: Signal<In, Bits<48>>,
        /// The destination of FCoE frames.
        pub peer_address: Signal<In, Bits<48>>,
        /// The VLAN of FCoE frames, both ways.
        pub vlan: Signal<In, Bits<12>>,
        /// The lossless priority, usually 3. Frames of any other are ignored.
        pub priority: Signal<In, Bits<3>>,
    } {
        /// A tick of 2.5 us, in 32nds of a clock cycle: 12500 at 156.25 MHz.
        pub tick_period: Signal<In, Bits<20>>,
    }
}

/// What a [`PausePort`](super::PausePort) reports, as it is now.
#[derive(LogicInterface, Described, Default)]
pub struct PauseStatus {
    /// The buffer's level, with the frame that is arriving.
    pub buffered_bytes: Signal<Out, Bits<25>>,
    /// Its highest since the counters were cleared.
    pub peak_buffered_bytes: Signal<Out, Bits<25>>,
    /// The peer has paused this port.
    pub paused: Signal<Out, Bit>,
    /// The last pause frame that this port sent was an XOFF.
    pub holding_peer: Signal<Out, Bit>,
    /// A frame has been taken from `s_axis`, in part at least, and has not begun to leave.
    pub frame_waiting: Signal<Out, Bit>,
}

wires!(PauseStatus: PauseStatus => PauseRegisters { buffered_bytes peak_buffered_bytes paused holding_peer });
