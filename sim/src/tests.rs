use std::num::NonZeroUsize;

use bbcredit_hdl::registers::{Register, node};

use super::*;

/// Links that need no login, so that they are up after a few round trips.
fn network(links: &[Link], settings: &[(Register, u32)]) -> Network {
    let mut network = Network::new(links).unwrap();
    for port in 0..network.ports().len() {
        for (register, value) in [(node::OLS_TIME, 1), (node::LOGIN_MODE, 0)].iter().chain(settings) {
            network.write(port, register.offset, *value).unwrap();
        }
    }
    network.run(8_000);
    assert!(network.ports().iter().all(|port| port.status().link_up));
    network
}

#[test]
fn every_port_needs_exactly_one_link() {
    let twice = [Link::new(0, 1, 0), Link::new(1, 2, 0)];
    assert!(matches!(Network::new(&twice), Err(SimError::Cabling(1))));
    assert!(matches!(Network::new(&[Link::new(0, 2, 0)]), Err(SimError::Cabling(1))));
}

#[test]
fn any_number_of_threads_gives_the_same_wire() {
    let digests = |threads| {
        let links = [Link::new(0, 3, 300), Link::new(2, 2, 0), Link::new(4, 1, 700)];
        let mut network = network(&links, &[(node::TRAFFIC_MIN_WORDS, 9), (node::TRAFFIC_MAX_WORDS, 30)]);
        network.set_threads(NonZeroUsize::new(threads));
        (0..5).for_each(|port| network.write(port, node::TRAFFIC_START.offset, 0).unwrap());
        network.run(10_000);
        assert!(network.ports().iter().all(|port| port.monitor().violation_count() == 0));
        network.ports().iter().map(|port| port.trace().digest()).collect::<Vec<_>>()
    };
    assert_eq!([digests(2), digests(5)], [digests(1), digests(1)]);
}

#[test]
fn a_full_user_stream_holds_the_sender_back_and_loses_nothing() {
    let settings = [(node::TX_FROM_USER, 1), (node::RX_TO_USER, 1), (node::RX_CREDITS, 2), (node::TX_CREDITS, 2)];
    let mut network = network(&[Link::new(0, 1, 10)], &settings);
    let (sof, eof) = (Word::named("SOFi3").data(), Word::named("EOFt").data());
    for serial in 0..6 {
        let words = vec![sof, serial, 0, 0, 0, 0, 0, 0, eof];
        network.ports_mut()[0].streams().send(Frame { words, ..Frame::default() });
    }
    network.ports_mut()[1].streams().set_capacity(1);
    network.run(500);
    assert_eq!(network.ports_mut()[0].streams().waiting(), 3);
    for serial in 0..6 {
        let delivered = network.ports_mut()[1].streams().take_delivered();
        assert_eq!(delivered.iter().map(|frame| frame.words[1]).collect::<Vec<_>>(), [serial]);
        network.run(200);
    }
}

#[test]
fn the_monitor_catches_real_gateware_that_uses_more_credit_than_it_was_told_of() {
    let mut network = network(&[Link::new(0, 1, 500)], &[(node::TRAFFIC_MAX_WORDS, 9), (node::TRAFFIC_MIN_WORDS, 9)]);
    network.ports_mut()[0].note_write(node::TX_CREDITS.offset, 31);
    network.write(0, node::LINK_RESET.offset, 0).unwrap();
    network.write(0, node::TRAFFIC_START.offset, 0).unwrap();
    network.run(5_000);
    assert!(network.ports()[0].monitor().violations().iter().any(|violation| violation.rule == Rule::NoCredit));
}
