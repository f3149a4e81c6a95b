//! The pieces from which frame templates are made. Words here are big-endian, as frame layouts are written.

use crate::protocol::{EOF_N, EOF_T, SOF_F, SOF_I3};

/// Words of ROM for each template. It is even, so that each starts a cycle at 64 bits.
pub(crate) const SLOT: u64 = 40;

// Bits 35:32 of a ROM word say what the sender adds to it.
pub(crate) const LAST: u64 = 1 << 32;
pub(crate) const CREDITS: u64 = 2 << 32;
pub(crate) const SIZE: u64 = 3 << 32;
pub(crate) const SIZE_UNDER_N: u64 = 4 << 32;
pub(crate) const REVISION_AND_N: u64 = 5 << 32;
const SOF_OF_CLASS: u64 = 6 << 32;
const LAST_OF_CLASS: u64 = 7 << 32;
pub(crate) const REQUEST_SEQUENCE: u64 = 8 << 32;
const REQUEST_OX_ID: u64 = 9 << 32;
pub(crate) const REPLY_SEQUENCE: u64 = 10 << 32;
pub(crate) const OWN_EXCHANGE: u64 = 11 << 32;
pub(crate) const NAMES: [u64; 4] = [12 << 32, 13 << 32, 14 << 32, 15 << 32];

/// A port has one exchange open at a time, so one number serves as its RX_ID and the low bits of its OX_ID.
pub(crate) const EXCHANGE: u64 = 1;
pub(crate) const ANSWERING: u64 = REQUEST_OX_ID | EXCHANGE;
pub(crate) const R_A_TOV_MS: u64 = 10_000;
pub(crate) const E_D_TOV_MS: u64 = 2_000;
pub(crate) const CLASS_VALID_IN_ORDER: u64 = 0x8800_0000;
pub(crate) const ACCEPT: u64 = 0x02;

pub(crate) fn delimiter(word: u32) -> u64 {
    word.swap_bytes().into()
}

pub(crate) fn frame(sof: u64, header: [u64; 6], payload: &[u64], eof: u64) -> Vec<u64> {
    // The transmitter fills in the CRC.
    let mut words = [&[sof][..], &header, payload, &[0, eof]].concat();
    words.resize(SLOT as usize, 0);
    words
}

/// The ACK_1 of a request.
pub(crate) fn acknowledgement(sof: u32, [to, from]: [u64; 2], eof: u32) -> Vec<u64> {
    let header = [0xC000_0000 | to, from, 0x00E9_0000, REQUEST_SEQUENCE, ANSWERING, 1];
    frame(delimiter(sof), header, &[], LAST | delimiter(eof))
}

/// An LS_ACC or LS_RJT, in the class of its request.
pub(crate) fn link_service_reply([to, from]: [u64; 2], payload: &[u64]) -> Vec<u64> {
    let header = [0x2300_0000 | to, from, 0x0198_0000, 0, ANSWERING, 0];
    frame(SOF_OF_CLASS | delimiter(SOF_I3), header, payload, LAST_OF_CLASS | delimiter(EOF_T))
}

/// An SW_ACC or SW_RJT.
pub(crate) fn switch_reply([to, from]: [u64; 2], payload: &[u64]) -> Vec<u64> {
    let header = [0x0300_0000 | to, from, 0x2298_0000, 0, ANSWERING, 0];
    frame(delimiter(SOF_F), header, payload, LAST | delimiter(EOF_N))
}

pub(crate) fn rejection(reason: u64, explanation: u64) -> [u64; 2] {
    [0x0100_0000, (reason << 16) | (explanation << 8)]
}

/// The payload of a FLOGI, or of the accept of a FLOGI or PLOGI. `common` starts at the feature bits.
pub(crate) fn service_parameters(command: u64, common: [u64; 3], class: [u64; 4]) -> Vec<u64> {
    [&[command << 24, 0x2020_0000 | CREDITS][..], &common, &NAMES, &[0; 4], &class, &class, &[0; 8]].concat()
}
