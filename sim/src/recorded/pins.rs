//! The pins of a port that a recording may hold.

macro_rules! pins {
    ($($pin:ident $name:literal $($own:literal)?,)+) => {
        /// A pin. The first four are needed.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(missing_docs, reason = "they are the port's")]
        pub enum LinePin { $($pin,)+ }

        impl LinePin {
            /// In the order in which [`Recorded`](crate::Recorded) takes their values.
            pub const ALL: &[Self] = &[$(Self::$pin,)+];

            /// Its name on our port.
            pub fn name(self) -> &'static str {
                [$($name,)+][self as usize]
            }

            /// Its name in a [`Waveform`](crate::Waveform), if that has it.
            pub fn name_in_waveform(self) -> Option<&'static str> {
                [$(None$(.or(Some($own)))?,)+][self as usize]
            }
        }
    };
}

pins! {
    TxData "line_tx_data" "tap_data",
    TxControl "line_tx_control" "tap_control",
    RxData "line_rx_data" "rx_data",
    RxControl "line_rx_control" "rx_control",
    RxError "line_rx_error" "rx_error",
    RxSync "line_rx_sync" "rx_sync",
    RxSignal "line_rx_signal" "rx_signal",
    Reset "reset",
    Enable "clock_enable",
    Offers "s_axis_tvalid",
    StreamValid "m_axis_tvalid",
    StreamReady "m_axis_tready",
    StreamLast "m_axis_tlast",
    StreamBad "m_axis_tuser",
    SinkBeat "sink_beat",
    LinkUp "status_link_up" "link_up",
    TxCredit "status_tx_credit_remaining" "tx_credit_remaining",
    RxCredit "status_rx_credit_remaining" "rx_credit_remaining",
    Buffers "status_buffers_used" "buffers_used",
    TxWaiting "status_tx_waiting" "tx_waiting",
}
