//! The registers of the port itself.

use crate::registers::table::register_table;
use crate::registers::{LoginMode, TICKS_PER_SECOND};

const MILLISECOND: u32 = TICKS_PER_SECOND / 1000;

register_table! {
    block PortRegisters, address_bits 9, rows port under Credit;
    status {
        /// Always 0x4242434E, "BBCN".
        0x00 identity: 32;
        /// Version of this register map.
        0x01 version: 16;
        /// Build options: bit 0 for end-to-end credit, bit 1 for a share in a buffer pool, bit 2 for a core, which has interrupts and no instruments, bit 4 for FCoE, bit 5 for a width of 64 bits.
        0x02 capabilities: 32;
        /// Receive buffers that the port has, per lane. In a pool: its own and those that are spare.
        0x03 buffers: 16;
        /// Lanes: 1 for a port that returns credit with R_RDY.
        0x05 lanes: 3;
        /// A `LinkState` code.
        0x10 link_state: 4;
        /// 1 when the link is active and logged in, so that user frames flow.
        0x11 link_up: 1;
        /// A `LoginStatus` code.
        0x12 login_status: 2;
        /// A `ResetCause` code: why the link was last reset.
        0x13 reset_cause: 3;
        /// A `FailureCause` code: why the link last failed.
        0x14 failure_cause: 3;
        /// The peer's receive credits, in force as our transmit credits.
        0x15 agreed_tx_credits: 16;
        /// The receive credits in force.
        0x16 agreed_rx_credits: 16;
        /// The BB_SC_N in force.
        0x17 agreed_bb_sc_n: 4;
        /// The largest data field that the peer takes, in bytes.
        0x18 agreed_data_field_size: 12;
        /// Receive buffers that hold a frame.
        0x19 buffers_used: 16;
        /// 1 while a frame waits for credit.
        0x1A tx_waiting: 1;
        /// 1 until the last `snapshot` or `clear` has taken effect.
        0x1B counters_busy: 1;
        /// The address that the fabric or a point-to-point peer assigned, or 0.
        0x1C port_address: 24;
        /// A `LoginFailure` code. Unless it is 0, `login_status` reads `waiting`.
        0x1D login_failure: 3;
        /// The reason and explanation of the last reject, in bits 15:8 and 7:0, until a login succeeds.
        0x1E login_reject: 16;
        /// 1 if the peer rejected a login that offered BB_SC, so that the port asked again without.
        0x1F bb_sc_refused: 1;
        /// Transmit credit remaining at the last snapshot.
        0xFD tx_credit_remaining: 16;
        /// Receive credit remaining at the last snapshot.
        0xFE rx_credit_remaining: 16;
        /// The longest spell at zero transmit credit as of the last snapshot, in ticks.
        0xFF longest_zero_credit_ticks: 24;
    }
    settings {
        /// Brings the port online, or takes it offline.
        0x40 online: 1 = 1, pin => Switch;
        /// The port's role at login.
        0x41 login_mode: 3 = LoginMode::EPort as u32, pin => Role as mode, restarts;
        /// Receive credits to advertise. The port never advertises more than its buffers.
        0x42 rx_credits: 16 = 32, pin => Count from 1 as credits, restarts;
        /// Transmit credits, when there is no login.
        0x43 tx_credits: 16 = 32, pin => Count from 1, restarts;
        /// BB_SC_N to offer; 0 turns recovery off.
        0x44 bb_sc_n: 4 = 4, pin => Count from 0 to 15, restarts;
        /// The largest data field to accept, in bytes.
        0x45 data_field_size: 12 = 2112, pin => Bytes from 256 to 2112, restarts;
        /// The port's name. A change to either name logs in again.
        0x46 port_name_high: 32 = 0x3000_0000, pin as port_name => Name as port_name;
        /// Its last four bytes.
        0x47 port_name_low: 32 = 0x0000_0001;
        /// The name of its node or switch. When ELPs cross, the higher name's is accepted.
        0x48 node_name_high: 32 = 0x3100_0000, pin as node_name => Name as node_name;
        /// Its last four bytes.
        0x49 node_name_low: 32 = 0x0000_0001;
        /// Sends ARBff as the fill word on an active link.
        0x4A fill_arbff: 1 = 0, pin => Switch;
        /// Starts to deliver a frame before its CRC is known, and flags a bad one on its last word.
        0x4B cut_through: 1 = 0, pin => Switch;
        /// Resets the link after the credit-loss time-out.
        0x4C reset_on_credit_loss: 1 = 1, pin => Switch;
        /// Resets the link on an overrun.
        0x4D reset_on_overrun: 1 = 1, pin => Switch;
        /// Resets the link on a false checkpoint, or on a lane's surplus credit.
        0x4E reset_on_false_checkpoint: 1 = 1, pin => Switch;
        /// Resets the link when that is asked for.
        0x4F reset_on_request: 1 = 1 => Switch;
        /// A tick of 2.5 us, in 32nds of a clock cycle: 2125 times the speed in GFC, half that at 64 bits, and at least 256.
        0x50 tick_period: 20 = 4250, pin;
        /// R_T_TOV. Zero is never.
        0x51 r_t_tov: 24 = 100 * MILLISECOND, pin => Ticks;
        /// How long OLS is sent before the peer is heard, or NOS after the line is lost in a handshake. Zero is no wait.
        0x52 ols_time: 24 = 5 * MILLISECOND, pin => Ticks;
        /// How long a link reset waits for the receive buffer to empty. Zero is for ever.
        0x53 drain_timeout: 24 = 90 * MILLISECOND, pin => Ticks;
        /// After how long a rejected login asks again, and an unanswered one starts the link again. Zero is never.
        0x54 login_timeout: 24 = 2000 * MILLISECOND, pin => Ticks;
        /// Time at zero credit that counts as credit loss. Zero picks 1.5 s on an E port and 1 s on others.
        0x55 credit_loss_timeout: 24 = 0, pin => Ticks;
        /// How long a frame may wait for credit before it is dropped. Zero is for ever.
        0x56 congestion_drop_timeout: 24 = 500 * MILLISECOND, pin => Ticks;
        /// Time at zero credit after which every frame is dropped until credit returns. Zero is never.
        0x57 no_credit_drop_timeout: 24 = 0, pin => Ticks;
    }
    commands {
        /// Copies every counter, as of one clock cycle, to where it can be read.
        0x80 snapshot: 0;
        /// Zeroes every counter, and the sink's.
        0x81 clear: 0;
        /// Resets the link, if it is up.
        0x82 link_reset: 0;
    }
}
