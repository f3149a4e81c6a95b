//! What each label means, whoever prints it and in whatever syntax. A new layout is new labels here.
//!
//! A label is matched by its words and its direction. So `Rx total frames`, `frames input`, `in-frames` and
//! `rx_frames` are all one, and a label with no direction matches either. `*` stands for any start or end, and `=` asks
//! for the very letters.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::diagnose::PortFigures;
use crate::diagnose::figures::{Field, field};

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Count(Field),
    /// A count of trouble, which never comes near 2^32.
    Rare(Field),
    /// One of several such that are added up.
    Part(Field),
    /// Bytes, counted in words.
    Words(Field),
    /// The same, in a counter that may be only 32 bits wide.
    NarrowWords(Field),
    /// Time-outs, from a release that does not say which way the frames were going.
    UndirectedTimeouts,
    Percent(fn(&mut PortFigures) -> &mut Option<f64>),
    Speed,
    State,
    Age,
    UnixTime,
    ReturnDelay,
    /// A director's other number for the port.
    Index,
    /// It sounds like trouble, and says nothing of credit or of this link.
    Harmless,
}
use Meaning::*;

#[rustfmt::skip]
const LABELS: &[(Meaning, &str)] = &[
    (Count(field!(frames_in)), "rx frames | stat_frx | stat64_frx"),
    (Count(field!(frames_out)), "tx frames | stat_ftx | stat64_ftx"),
    (Count(field!(bytes_in)), "rx bytes | in-octets"),
    (Count(field!(bytes_out)), "tx bytes | out-octets"),
    (Words(field!(bytes_in)), "rx_words | stat64_wrx"),
    (Words(field!(bytes_out)), "tx_words | stat64_wtx"),
    (NarrowWords(field!(bytes_in)), "stat_wrx"),
    (NarrowWords(field!(bytes_out)), "stat_wtx"),
    (Count(field!(recent_frames_in_per_second)), "*rx frames/sec | rx_rate_frames_ps | in-frame-rate"),
    (Count(field!(recent_frames_out_per_second)), "*tx frames/sec | tx_rate_frames_ps | out-frame-rate"),

    (Count(field!(rx_credits)), "rx credit | oper_rxbbcredit"),
    (Count(field!(tx_credits)), "tx credit | oper_txbbcredit"),
    (Count(field!(rx_credit_remaining)), "rx credit remaining | rx_b2b_credit_remain"),
    (Count(field!(tx_credit_remaining)), "tx credit remaining | tx_b2b_credit_remain"),
    (Count(field!(rx_transitions_to_zero)), "rx credit transitions to zero | rx credit transitions from zero | rx transitions to zero | rx_b2b_credit_to_zero | =rx_b2b_credits | =b2b_credits_receive"),
    (Count(field!(tx_transitions_to_zero)), "tx credit transitions to zero | tx credit transitions from zero | tx transitions to zero | bb credit transitions from zero | tx_b2b_credit_to_zero | =tx_b2b_credits | =b2b_credits_transmit"),
    (Count(field!(txwait_ticks)), "txwait | txwait due* | txwait paused* | txwait_ticks | tim_txcrd_z | tim64_txcrd_z | bb-credit-zero"),
    (Percent(|it| &mut it.recent_txwait_share), "txwait_percent_1m | tx_wait_unavbl_1m"),
    (Percent(|it| &mut it.hour_txwait_share), "txwait_percent_1hr | tx_wait_unavbl_1hr"),
    (Percent(|it| &mut it.three_day_txwait_share), "txwait_percent_72hr | tx_wait_unavbl_72hr"),
    (Count(field!(credits_needed)), "credits needed to fill the link"),
    (Rare(field!(credit_loss)), "credit loss | other_credit_loss"),
    (Rare(field!(credit_excess)), "credit excess | excess credit returns | too-many-rdys"),
    (Rare(field!(overruns)), "overruns | buffer overruns"),
    (Count(field!(pause_threshold)), "pause threshold*"),
    (Count(field!(bb_sc_n)), "state change number | state change number (bb_sc_n)"),
    (Rare(field!(bb_scs_actions)), "bb_scs credit resend actions | bb_scs_actions | bb_scs_resend"),
    (Rare(field!(bb_scr_actions)), "bb_scr credit increment actions | bb_scr_actions | bb_scr_incr"),
    (Rare(field!(bb_scs_credits_resent)), "bb_scs credits resent"),
    (Rare(field!(bb_scr_credits_restored)), "bb_scr credits restored"),

    (Rare(field!(timeout_discards)), "timeout discards | er_tx_c3_timeout | er64_tx_c3_timeout | c3timeout tx | c3-timeout tx | class3-out-discards"),
    (Rare(field!(rx_timeout_discards)), "rx timeout discards | er_rx_c3_timeout | er64_rx_c3_timeout | c3timeout rx | c3-timeout rx | class3-in-discards"),
    (UndirectedTimeouts, "er_c3_timeout | er64_c3_timeout"),
    (Rare(field!(discards_in)), "rx discards | rx_discard_frames | dumped_frames"),
    (Rare(field!(discards_out)), "tx discards | tx_discard_frames"),
    (Rare(field!(discards)), "disc c3 | frames discarded | er_disc_c3 | er64_disc_c3 | class-3-discards"),

    (Rare(field!(errors_in)), "rx errors | rx_error_frames | =error_frames | =error frames"),
    (Rare(field!(crc_errors)), "crc | crc/fcs | crc errors | crc err | invalid crc | invalid crc/fcs | inv_crc | er_crc | er64_crc"),
    (Rare(field!(invalid_words)), "invalid transmission words | invalid words | inv_trans_err | enc out | er_enc_out | er64_enc_out | encoding-errors-outside-frame"),
    (Rare(field!(encoding_errors)), "enc in | er_enc_in | er64_enc_in | encoding-error-in | encoding-disparity-errors | 8b10b disparity errors"),
    (Rare(field!(bad_eof)), "bad eof | er_bad_eof | er64_bad_eof | bad-eofs"),
    (Rare(field!(pcs_errors)), "pcs err | er_pcs_blk | er64_pcs_blk | pcs-block-errors"),
    (Rare(field!(fec_uncorrected)), "fec uncorrected blocks | fec_uncorrected | uncor err | fec_uncor_detected | stat64_fec_uncor"),
    (Rare(field!(too_long)), "too long | too long frames | frames too long | er_toolong | er64_toolong"),
    (Rare(field!(too_short)), "too short | too short frames | frames too short | too shrt | er_trunc | er64_trunc | truncated-frames"),
    (Rare(field!(unterminated)), "unterminated frames"),
    (Rare(field!(sink_content_errors)), "sink frames with wrong content"),
    (Rare(field!(sink_order_errors)), "sink frames out of order"),
    (Part(field!(other_errors)), "*protocol errors | *protocol err | *prot err | *delimiter errors | delim_err | address errors | address_err | address id errors | framing errors | remote-crc-errors | remote-link-failures | tx errors | tx_error_frames"),

    (Part(field!(lost_credits)), "er_single_credit_loss | er_multi_credit_loss | er64_single_credit_loss | er64_multi_credit_loss | fpin_cn_lost_credit"),
    (Part(field!(stall_notices)), "fpin_cn_credit_stall"),
    (Part(field!(congestion_notices)), "fpin_cn_oversubscription | fpin_cn_device_specific | cn_sig_warn | cn_sig_alarm"),
    (Part(field!(delivery_notices)), "fpin_dn_timeout"),
    (Rare(field!(link_notices)), "=fpin_li"),
    (Part(field!(link_notices)), "fpin_li_*"),

    (Rare(field!(link_failures)), "link failures | link fail | link_faliures"),
    (Rare(field!(sync_losses)), "sync losses | loss sync | loss-of-sync"),
    (Rare(field!(signal_losses)), "signal losses | loss sig | loss-of-signal | loss_of_sig | loss of signals"),
    (Rare(field!(link_resets)), "=link resets | =link_resets | =in-link-resets | =out-link-resets"),
    (Rare(field!(ols_in)), "rx ols | rx offline sequences | rx offline sequences(ols) | rx offline sequence errors | rx_off_seq_err"),
    (Rare(field!(ols_out)), "tx ols | tx offline sequences | tx offline sequences(ols) | tx offline sequence errors | tx_off_seq_err"),
    (Rare(field!(lrr_in)), "rx lrr | rx link reset responses | rx link reset responses(lrr) | rx_link_reset_resp"),
    (Rare(field!(lrr_out)), "tx lrr | tx link reset responses | tx link reset responses(lrr) | tx_link_reset_resp"),
    (Rare(field!(nos_in)), "rx nos | rx non-operational sequences | rx non-operational sequences(nos) | rx_non_oper_seq"),
    (Rare(field!(nos_out)), "tx nos | tx non-operational sequences | tx non-operational sequences(nos) | tx_non_oper_seq"),

    (Speed, "speed | operating speed | oper_speed | portspeed | port speed (running) | current speed"),
    (State, "port_state | oper_port_state | portstate | physical-state | operational-status | =state | =status"),
    (Age, "seconds since clear | seconds since counters were cleared | seconds_since_last_reset | last_cleared_time"),
    (ReturnDelay, "return delay"),
    (Index, "portindex | =index | =default-index"),
    (UnixTime, "time-generated"),

    (Harmless, "remote* | fcp* | xbar* | *enabled | *lip sequence errors | *lip_seq_err | multicast-timeouts"),
    // Real switches seem to give these two the other way round from their schema.
    (Harmless, "=bb-credit | =peer-bb-credit"),
    (Harmless, "*active | low pri* | credit performance* | port desc* | description* | portname | fpin_cn | fpin_cn_clear | fpin_dn"),
    (Harmless, "txwait_percent_1s | tx_wait_unavbl_1s | crc g_eof | er_crc_good_eof | er64_crc_good_eof | invalid-ordered-sets | er_bad_os | er64_bad_os"),
    (Harmless, "*other_discard | *dest_unreach | er_unreachable | er_unroutable | *miss | er_zone_discard | er_inv_arb"),
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Direction {
    In,
    Out,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').filter(|word| !word.is_empty())
}

fn direction(word: &str) -> Option<Direction> {
    match word {
        "rx" | "in" | "input" | "receive" | "received" | "rcv" | "rcvd" => Some(Direction::In),
        "tx" | "out" | "output" | "transmit" | "transmitted" | "sent" | "tran" | "trans" => Some(Direction::Out),
        _ => None,
    }
}

/// The first direction that `text` names.
pub(super) fn direction_in(text: &str) -> Option<Direction> {
    words(text).find_map(direction)
}

/// A label's telling words, in the singular.
fn phrase(label: &str) -> String {
    const FILLERS: [&str; 7] = ["total", "b2b", "is", "count", "2.5us", "2.5", "us"];
    let telling = words(label).filter(|word| direction(word).is_none() && !FILLERS.contains(word));
    let singular = telling.map(|word| if word == "losses" { "los" } else { word.strip_suffix('s').unwrap_or(word) });
    singular.collect::<Vec<_>>().join(" ")
}

#[derive(Default)]
struct Index {
    whole: HashMap<(String, Option<Direction>), Meaning>,
    literal: HashMap<&'static str, Meaning>,
    partial: Vec<(&'static str, String, Option<Direction>, Meaning)>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut index = Index::default();
    for (meaning, label) in LABELS.iter().flat_map(|&(meaning, all)| all.split(" | ").map(move |one| (meaning, one))) {
        if let Some(letters) = label.strip_prefix('=') {
            index.literal.insert(letters, meaning);
        } else if label.contains('*') {
            index.partial.push((label, phrase(label), direction_in(label), meaning));
        } else {
            index.whole.insert((phrase(label), direction_in(label)), meaning);
        }
    }
    index
});

/// What a lower-case label means. `context` is the direction of the text round it.
pub(super) fn meaning(label: &str, context: Option<Direction>) -> Option<Meaning> {
    let (phrase, way) = (phrase(label), direction_in(label).or(context));
    let whole = |way| INDEX.whole.get(&(phrase.clone(), way));
    let partial = || {
        let found = INDEX.partial.iter().find(|(pattern, part, needs, _)| {
            let matches = if pattern.starts_with('*') { phrase.ends_with(part) } else { phrase.starts_with(part) };
            matches && (needs.is_none() || *needs == way)
        });
        found.map(|(.., meaning)| meaning)
    };
    INDEX.literal.get(label).or_else(|| whole(way)).or_else(|| whole(None)).or_else(partial).copied()
}

/// Whether a line that was not understood may be about credit or errors.
pub(super) fn sounds_grave(text: &str) -> bool {
    const STEMS: &str = "credit crd rrdy r_rdy bb_sc wait stall starv congest fpin timeout time-out timed discard drop crc \
        loss lost fail invalid overrun error";
    STEMS.split(' ').any(|stem| text.contains(stem))
        || words(text).any(|word| ["er", "er64", "err", "errs"].contains(&word))
}
