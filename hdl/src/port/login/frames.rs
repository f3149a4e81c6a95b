//! The login frames that a port sends, as words of a ROM.
//!
//! Words here are big-endian, as the frame layouts are written.

use crate::protocol::{EOF_N, EOF_T, SOF_F, SOF_I3};

/// Which frame: its number times 64 is its place in the ROM.
pub(super) const ELP: u64 = 0;
pub(super) const ACK_OF_REQUEST: u64 = 1;
pub(super) const SW_ACC: u64 = 2;
pub(super) const ACK_OF_ACCEPT: u64 = 3;
pub(super) const FLOGI: u64 = 4;
pub(super) const FLOGI_NPIV: u64 = 5;
pub(super) const LS_ACC_OF_N_PORT: u64 = 6;
pub(super) const LS_ACC_OF_F_PORT: u64 = 7;

// Bits 35:32 of a ROM word say what the sender ORs into it.
const LAST: u64 = 1 << 32;
const CREDITS: u64 = 2 << 32;
const SIZE: u64 = 3 << 32;
const SIZE_UNDER_N: u64 = 4 << 32;
const N: u64 = 5 << 32;
const REQUEST_SEQUENCE: u64 = 8 << 32;
const REQUEST_OX_ID: u64 = 9 << 32;
const ACCEPT_SEQUENCE: u64 = 10 << 32;
const ACCEPT_RX_ID: u64 = 11 << 32;
const NAMES: [u64; 4] = [12 << 32, 13 << 32, 14 << 32, 15 << 32];

const FABRIC_CONTROLLER: u64 = 0xFF_FFFD;
const LOGIN_SERVER: u64 = 0xFF_FFFE;
/// The address that an F port gives to its one N port.
const ASSIGNED_ADDRESS: u64 = 0x01_0100;
/// A port has one exchange open at a time, so one identifier serves as its OX_ID and RX_ID.
const EXCHANGE: u64 = 1;
const R_A_TOV_MS: u64 = 10_000;
const E_D_TOV_MS: u64 = 2_000;
const CLASS_VALID_IN_ORDER: u64 = 0x8800_0000;

const ASKING: u64 = (EXCHANGE << 16) | 0xFFFF;
const ANSWERING: u64 = REQUEST_OX_ID | EXCHANGE;

fn frame(sof: u32, header: [u64; 6], payload: &[u64], eof: u32) -> Vec<u64> {
    // The transmitter fills in the CRC.
    let (sof, crc, eof) = (sof.swap_bytes().into(), 0, LAST | u64::from(eof.swap_bytes()));
    let mut words = [&[sof][..], &header, payload, &[crc, eof]].concat();
    words.resize(64, 0);
    words
}

fn between_switches(r_ctl: u64, [type_and_f_ctl, sequence, exchange, parameter]: [u64; 4]) -> [u64; 6] {
    [(r_ctl << 24) | FABRIC_CONTROLLER, FABRIC_CONTROLLER, type_and_f_ctl, sequence, exchange, parameter]
}

fn link_parameters(command: u64) -> Vec<u64> {
    let revision = 0x0200_0000 | N;
    let class_f = [0x8000_0000, SIZE, 0x0001_0001, 0x0001_0000];
    let classes_1_to_3 = [0, CLASS_VALID_IN_ORDER | SIZE, CLASS_VALID_IN_ORDER | SIZE];
    let r_rdy_flow_control = [0x0002_0014, CREDITS, SIZE, R_A_TOV_MS, E_D_TOV_MS, 0];
    let start = [command << 24, revision, R_A_TOV_MS, E_D_TOV_MS];
    [&start[..], &NAMES, &class_f, &classes_1_to_3, &[0; 5], &r_rdy_flow_control].concat()
}

fn service_parameters(command: u64, features: u64, timers: [u64; 2]) -> Vec<u64> {
    let common = [command << 24, 0x2020_0000 | CREDITS, (features << 16) | SIZE_UNDER_N, timers[0], timers[1]];
    let class = [CLASS_VALID_IN_ORDER, SIZE, 0, 0];
    [&common[..], &NAMES, &[0; 4], &class, &class, &[0; 8]].concat()
}

pub(super) fn rom() -> Vec<u64> {
    let (npiv, f_port) = (0x8000, 0x1000);
    let ack =
        |f_ctl, sequence, exchange| frame(SOF_F, between_switches(0xC0, [f_ctl, sequence, exchange, 1]), &[], EOF_T);
    let flogi = |features| {
        let header = [0x2200_0000 | LOGIN_SERVER, 0, 0x0129_0000, 0, ASKING, 0];
        frame(SOF_I3, header, &service_parameters(0x04, features, [0, 0]), EOF_T)
    };
    let ls_acc = |address, features| {
        let header = [0x2300_0000 | address, LOGIN_SERVER, 0x0198_0000, 0, ANSWERING, 0];
        frame(SOF_I3, header, &service_parameters(0x02, features, [R_A_TOV_MS, E_D_TOV_MS]), EOF_T)
    };
    [
        frame(SOF_F, between_switches(0x02, [0x2229_0000, 0, ASKING, 0]), &link_parameters(0x10), EOF_N),
        ack(0x00E9_0000, REQUEST_SEQUENCE, ANSWERING),
        frame(SOF_F, between_switches(0x03, [0x2298_0000, 0, ANSWERING, 0]), &link_parameters(0x02), EOF_N),
        ack(0x0058_0000, ACCEPT_SEQUENCE, ACCEPT_RX_ID | (EXCHANGE << 16)),
        flogi(0),
        flogi(npiv),
        ls_acc(0, 0),
        ls_acc(ASSIGNED_ADDRESS, f_port),
    ]
    .concat()
}
