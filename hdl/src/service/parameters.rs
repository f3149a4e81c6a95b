//! What is filled into a template.

use crate::prelude::*;

use crate::interfaces::ends;

/// What a port says of itself.
#[derive(LogicInterface, Described, Default)]
pub(crate) struct OwnParameters {
    pub credits: Signal<In, Bits<16>>,
    pub bb_sc_n: Signal<In, Bits<4>>,
    pub data_field_size: Signal<In, Bits<12>>,
    pub port_name: Signal<In, Bits<64>>,
    pub node_name: Signal<In, Bits<64>>,
}

ends! {
    /// What an answer repeats of the frame that it answers.
    #[join = "EchoOut"]
    pub(crate) struct Echo {
        /// SEQ_ID and SEQ_CNT, in their places in the header word.
        pub request_sequence: Signal<In, Bits<32>>,
        pub request_ox_id: Signal<In, Bits<16>>,
        pub request_is_class_2: Signal<In, Bit>,
        pub reply_sequence: Signal<In, Bits<32>>,
        pub reply_rx_id: Signal<In, Bits<16>>,
    }
    /// The other end of [`Echo`].
    #[join = "Echo"]
    pub(crate) struct EchoOut;
}
