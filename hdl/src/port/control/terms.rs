use crate::prelude::*;

use super::name_watch::NameWatch;

/// The terms that a port offers, and those in force.
///
/// The offer follows the settings only while offline, and `changed` asks to go there when they
/// differ, or when a port that logs in has a new name. Until login is done, each side has one credit and no recovery.
/// Latency: 4 cycles from a setting, well within any link state, and 1 from `adopt`. Reset takes the settings as they are.
#[derive(LogicBlock, Default)]
pub(super) struct Terms {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub buffers: Signal<In, Bits<16>>,
    pub wanted_mode: Signal<In, Bits<3>>,
    pub wanted_rx_credits: Signal<In, Bits<16>>,
    pub wanted_tx_credits: Signal<In, Bits<16>>,
    pub wanted_bb_sc_n: Signal<In, Bits<4>>,
    pub wanted_data_field_size: Signal<In, Bits<12>>,
    pub port_name: Signal<In, Bits<64>>,
    pub node_name: Signal<In, Bits<64>>,
    pub link_offline: Signal<In, Bit>,
    pub link_active: Signal<In, Bit>,
    /// Strobe: the peer's offer, which has been steady for a cycle, is now in force.
    pub adopt: Signal<In, Bit>,
    /// High from `adopt` until the login ends.
    pub agreed: Signal<In, Bit>,
    /// Offer no recovery, since the peer will not have it.
    pub bb_sc_refused: Signal<In, Bit>,
    pub login_skipped: Signal<In, Bit>,
    pub peer_credits: Signal<In, Bits<16>>,
    pub peer_bb_sc_n: Signal<In, Bits<4>>,
    pub peer_data_field_size: Signal<In, Bits<12>>,
    /// Strobe: a PLOGI and its accept have agreed on `plogi_bb_sc_n`.
    pub plogi_settled: Signal<In, Bit>,
    pub plogi_bb_sc_n: Signal<In, Bits<4>>,
    /// Strobe, a cycle later: recovery was on or now is, so both ends must count afresh.
    pub counts_restart: Signal<Out, Bit>,
    pub changed: Signal<Out, Bit>,
    pub mode: Signal<Out, Bits<3>>,
    pub offered_credits: Signal<Out, Bits<16>>,
    pub offered_bb_sc_n: Signal<Out, Bits<4>>,
    pub offered_data_words: Signal<Out, Bits<10>>,
    pub tx_credits: Signal<Out, Bits<16>>,
    pub rx_credits: Signal<Out, Bits<16>>,
    pub bb_sc_n: Signal<Out, Bits<4>>,
    pub tx_data_words: Signal<Out, Bits<10>>,
    adopting: DFF<Bit>,
    kept_mode: DFF<Bits<3>>,
    kept_rx_credits: DFF<Bits<16>>,
    kept_tx_credits: DFF<Bits<16>>,
    kept_n: DFF<Bits<4>>,
    kept_words: DFF<Bits<10>>,
    rx_differs: DFF<Bit>,
    tx_differs: DFF<Bit>,
    rest_differs: DFF<Bit>,
    port_name_watch: NameWatch,
    node_name_watch: NameWatch,
    renamed: DFF<Bit>,
    too_many_credits: DFF<Bit>,
    too_many_words: DFF<Bit>,
    advertised: DFF<Bits<16>>,
    accepted_words: DFF<Bits<10>>,
    offered_n: DFF<Bits<4>>,
    peer_n_wins: DFF<Bit>,
    recovers: DFF<Bit>,
    peer_is_smaller: DFF<Bit>,
    tx_in_force: DFF<Bits<16>>,
    rx_in_force: DFF<Bits<16>>,
    n_in_force: DFF<Bits<4>>,
    words_in_force: DFF<Bits<10>>,
    resettled: DFF<Bit>,
    resettles: Signal<Local, Bit>,
}

impl Logic for Terms {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, adopting, kept_mode, kept_rx_credits, kept_tx_credits, kept_n, kept_words);
        dff_setup!(self, clock, rx_differs, tx_differs, rest_differs, too_many_credits, too_many_words, advertised);
        dff_setup!(self, clock, accepted_words, offered_n, peer_n_wins, recovers, peer_is_smaller);
        dff_setup!(self, clock, tx_in_force, rx_in_force, n_in_force, words_in_force, resettled);
        self.adopting.d.next = self.reset.val() | self.link_offline.val();
        if self.adopting.q.val() {
            self.kept_mode.d.next = self.wanted_mode.val();
            self.kept_rx_credits.d.next = self.wanted_rx_credits.val();
            self.kept_tx_credits.d.next = self.wanted_tx_credits.val();
            self.kept_n.d.next = self.wanted_bb_sc_n.val();
            self.kept_words.d.next = self.wanted_data_field_size.val().get_bits::<10>(2);
        }
        self.rx_differs.d.next = self.kept_rx_credits.q.val() != self.wanted_rx_credits.val();
        self.tx_differs.d.next = self.kept_tx_credits.q.val() != self.wanted_tx_credits.val();
        self.rest_differs.d.next = (self.kept_mode.q.val() != self.wanted_mode.val())
            | (self.kept_n.q.val() != self.wanted_bb_sc_n.val())
            | (self.kept_words.q.val() != self.wanted_data_field_size.val().get_bits::<10>(2));
        dff_setup!(self, clock, renamed);
        clock!(self, clock, port_name_watch, node_name_watch);
        self.port_name_watch.adopt.next = self.adopting.q.val();
        self.port_name_watch.name.next = self.port_name.val();
        self.node_name_watch.adopt.next = self.adopting.q.val();
        self.node_name_watch.name.next = self.node_name.val();
        self.renamed.d.next =
            (self.port_name_watch.differs.val() | self.node_name_watch.differs.val()) & self.kept_mode.q.val().any();

        if !self.link_active.val() {
            self.too_many_credits.d.next = self.kept_rx_credits.q.val() > self.buffers.val();
            self.advertised.d.next = self.kept_rx_credits.q.val();
            if self.too_many_credits.q.val() {
                self.advertised.d.next = self.buffers.val();
            }
            self.too_many_words.d.next = self.kept_words.q.val() > 528;
            self.accepted_words.d.next = self.kept_words.q.val();
            if self.too_many_words.q.val() {
                self.accepted_words.d.next = 528.into();
            }
        }
        self.offered_n.d.next = self.kept_n.q.val();
        if self.bb_sc_refused.val() {
            self.offered_n.d.next = 0.into();
        }

        self.peer_n_wins.d.next = self.peer_bb_sc_n.val() > self.offered_n.q.val();
        self.recovers.d.next = self.offered_n.q.val().any() & self.peer_bb_sc_n.val().any();
        self.peer_is_smaller.d.next = self.peer_data_field_size.val() < 2112;
        self.resettles.next = self.plogi_settled.val() & self.offered_n.q.val().any();
        self.resettled.d.next = self.resettles.val() & (self.n_in_force.q.val().any() | self.plogi_bb_sc_n.val().any());
        self.rx_in_force.d.next = self.advertised.q.val();
        if self.login_skipped.val() {
            self.tx_in_force.d.next = self.kept_tx_credits.q.val();
            self.n_in_force.d.next = self.offered_n.q.val();
            self.words_in_force.d.next = 528.into();
        } else if !self.agreed.val() {
            self.tx_in_force.d.next = 1.into();
            self.rx_in_force.d.next = 1.into();
            self.n_in_force.d.next = 0.into();
            self.words_in_force.d.next = 528.into();
        } else if self.adopt.val() {
            self.tx_in_force.d.next = self.peer_credits.val();
            self.n_in_force.d.next = self.offered_n.q.val();
            if !self.recovers.q.val() {
                self.n_in_force.d.next = 0.into();
            } else if self.peer_n_wins.q.val() {
                self.n_in_force.d.next = self.peer_bb_sc_n.val();
            }
            self.words_in_force.d.next = 528.into();
            if self.peer_is_smaller.q.val() {
                self.words_in_force.d.next = self.peer_data_field_size.val().get_bits::<10>(2);
            }
        } else if self.resettles.val() {
            self.n_in_force.d.next = self.plogi_bb_sc_n.val();
        }

        self.counts_restart.next = self.resettled.q.val();
        self.changed.next =
            self.rx_differs.q.val() | self.tx_differs.q.val() | self.rest_differs.q.val() | self.renamed.q.val();
        self.mode.next = self.kept_mode.q.val();
        self.offered_credits.next = self.advertised.q.val();
        self.offered_bb_sc_n.next = self.offered_n.q.val();
        self.offered_data_words.next = self.accepted_words.q.val();
        self.tx_credits.next = self.tx_in_force.q.val();
        self.rx_credits.next = self.rx_in_force.q.val();
        self.bb_sc_n.next = self.n_in_force.q.val();
        self.tx_data_words.next = self.words_in_force.q.val();
    }
}
