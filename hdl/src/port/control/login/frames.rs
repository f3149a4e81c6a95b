//! The login frames that a port sends.

use crate::protocol::{EOF_N, EOF_T, SOF_F, SOF_I3, SOF_N2};
use crate::service::template::*;

// Where each begins in the ROM.
pub(super) const ELP: u64 = 0;
pub(super) const SW_ACC: u64 = SLOT;
pub(super) const SW_RJT_CROSSING: u64 = 2 * SLOT;
pub(super) const SW_RJT_FLOW_CONTROL: u64 = 3 * SLOT;
pub(super) const ACK_OF_ELP: u64 = 4 * SLOT;
pub(super) const ACK_OF_REPLY: u64 = 5 * SLOT;
pub(super) const FLOGI: u64 = 6 * SLOT;
pub(super) const FLOGI_NPIV: u64 = 7 * SLOT;
pub(super) const LS_ACC_OF_N_PORT: u64 = 8 * SLOT;
pub(super) const LS_ACC_OF_F_PORT: u64 = 9 * SLOT;
pub(super) const ACK_OF_FLOGI: u64 = 10 * SLOT;

const FABRIC_CONTROLLER: u64 = 0xFF_FFFD;
const LOGIN_SERVER: u64 = 0xFF_FFFE;
/// The address that an F port gives to its one N port.
const ASSIGNED_ADDRESS: u64 = 0x01_0100;
const ASKING: u64 = OWN_EXCHANGE | (EXCHANGE << 16) | 0xFFFF;

fn link_parameters(command: u64) -> Vec<u64> {
    let class_f = [0x8000_0000, SIZE, 0x0001_0001, 0x0001_0000];
    let classes_1_to_3 = [0, CLASS_VALID_IN_ORDER | SIZE, CLASS_VALID_IN_ORDER | SIZE];
    let r_rdy_flow_control = [0x0002_0014, CREDITS, SIZE, R_A_TOV_MS, E_D_TOV_MS, 0];
    let start = [command << 24, 0x0200_0000 | REVISION_AND_N, R_A_TOV_MS, E_D_TOV_MS];
    [&start[..], &NAMES, &class_f, &classes_1_to_3, &[0; 5], &r_rdy_flow_control].concat()
}

fn fabric_parameters(command: u64, features: u64, [first, second]: [u64; 2]) -> Vec<u64> {
    service_parameters(command, [(features << 16) | SIZE_UNDER_N, first, second], [CLASS_VALID_IN_ORDER, SIZE, 0, 0])
}

/// In the order of the constants above.
pub(super) fn templates() -> [Vec<u64>; 11] {
    let (npiv, f_port, unable) = (0x8000, 0x1000, 0x09);
    let switches = [FABRIC_CONTROLLER; 2];
    let class_f = |r_ctl: u64, [type_and_f_ctl, sequence, exchange, parameter]: [u64; 4], payload: &[u64], eof| {
        let to = (r_ctl << 24) | FABRIC_CONTROLLER;
        let header = [to, FABRIC_CONTROLLER, type_and_f_ctl, sequence, exchange, parameter];
        frame(delimiter(SOF_F), header, payload, LAST | delimiter(eof))
    };
    let flogi = |features| {
        let header = [0x2200_0000 | LOGIN_SERVER, 0, 0x0129_0000, 0, ASKING, 0];
        frame(delimiter(SOF_I3), header, &fabric_parameters(0x04, features, [0, 0]), LAST | delimiter(EOF_T))
    };
    let ls_acc = |address, features| {
        link_service_reply([address, LOGIN_SERVER], &fabric_parameters(ACCEPT, features, [R_A_TOV_MS, E_D_TOV_MS]))
    };
    [
        class_f(0x02, [0x2229_0000, 0, ASKING, 0], &link_parameters(0x10), EOF_N),
        switch_reply(switches, &link_parameters(ACCEPT)),
        switch_reply(switches, &rejection(unable, 0x19)),
        switch_reply(switches, &rejection(unable, 0x04)),
        acknowledgement(SOF_F, switches, EOF_T),
        class_f(0xC0, [0x0058_0000, REPLY_SEQUENCE, OWN_EXCHANGE | (EXCHANGE << 16), 1], &[], EOF_T),
        flogi(0),
        flogi(npiv),
        ls_acc(0, 0),
        ls_acc(ASSIGNED_ADDRESS, f_port),
        acknowledgement(SOF_N2, [0, LOGIN_SERVER], EOF_T),
    ]
}
