//! The rules that are a straight line: credits grow with distance or with time.

use super::{Answer, CreditLoop, Exact, Link, float, km, round_up};
use crate::units::{BitRate, Distance, FrameSize, Speed};

pub(super) const FULL_FRAME: u128 = 2148;
const CISCO_FULL_FRAME: u128 = 2150;
/// Six fill words follow every frame.
const GAP_BYTES: u128 = 24;

pub(super) fn cisco(link: &Link, speed: Speed) -> Answer {
    let frame = link.frame_or(CISCO_FULL_FRAME);
    let at_full_size = Exact::new(speed.word_rate_hz().into(), Speed::G2.word_rate_hz().into());
    let per_km = at_full_size * CISCO_FULL_FRAME / frame;
    let needed = link.distance.map(|fibre| km(fibre) * per_km);
    Answer {
        reach_km: link.given_credits().map(|given| whole_metres(given / link.margin_factor() / per_km)),
        assumes: format!("{} credits per km, times 2150 / {} bytes", float(at_full_size), float(frame)),
        ..covering(link, needed, frame_rate(speed, frame) * frame)
    }
}

pub(super) fn kembel(link: &Link, speed: Speed) -> Answer {
    let frame = link.frame_or(FULL_FRAME);
    let rate = frame_rate(speed, frame);
    Answer {
        assumes: format!("a frame and its 24-byte gap take {:.3}us", 1e6 / float(rate)),
        ..in_flight(link, rate, frame)
    }
}

pub(super) fn window(link: &Link, rate: BitRate) -> Answer {
    let frame = link.frame_or(FULL_FRAME);
    Answer {
        assumes: format!("{}-byte frames at {rate}, with no gaps", float(frame)),
        ..in_flight(link, Exact::new(rate.bits_per_second().into(), 8) / frame, frame)
    }
}

/// What our port needs. Unlike the published rules it counts the turnaround, which is most of a short link's loop.
pub(super) fn port(link: &Link, speed: Speed) -> Answer {
    let width = link.width.unwrap_or(speed.width());
    let way = |fibre| {
        let plain = CreditLoop::new(speed, fibre, link.frame.unwrap_or(FrameSize::MAX.into()));
        let round_trip_cycles = plain.round_trip_cycles + speed.cycles(link.processing);
        CreditLoop { round_trip_cycles, cut_through: link.cut_through, width, ..plain }
    };
    let needed = |fibre| Exact::new(way(fibre).cycles() as u128, way(fibre).slot() as u128);
    let reach = |given: Exact| {
        let fills = |metres| needed(Distance::from_metres(metres)) * link.margin_factor() <= given;
        let bits = (0..42).rev().map(|bit| 1 << bit);
        bits.fold(0, |metres, more| if fills(metres + more) { metres + more } else { metres }) as f64 / 1e3
    };
    let frame = link.frame_or(FULL_FRAME);
    let turnaround = way(Distance::ZERO).cycles() * 1e6 / speed.word_rate_hz() as f64;
    Answer {
        reach_km: link.given_credits().map(reach),
        assumes: format!("at {} bits, a credit takes {turnaround:.2}us more than the round trip", width.bits()),
        ..covering(link, link.distance.map(needed), frame_rate(speed, frame) * frame)
    }
}

/// Frames per second at line rate.
pub(super) fn frame_rate(speed: Speed, frame: Exact) -> Exact {
    Exact::from(u128::from(speed.word_rate_hz()) * 4) / (frame + GAP_BYTES)
}

/// One credit for every frame sent before the first credit is back.
fn in_flight(link: &Link, frame_rate: Exact, frame: Exact) -> Answer {
    let reach = |given: Exact| {
        let covered = given / link.margin_factor() / frame_rate;
        // Whole picoseconds keep the fractions small, and lose nothing at a metre's resolution.
        let picos = (covered * 1_000_000_000_000).to_integer();
        let metres = picos.saturating_sub(link.processing.picos()) / Distance::from_metres(1).round_trip().picos();
        metres as f64 / 1e3
    };
    let needed = link.loop_seconds().map(|time| time * frame_rate);
    Answer { reach_km: link.given_credits().map(reach), ..covering(link, needed, frame_rate * frame) }
}

fn covering(link: &Link, needed: Option<Exact>, full_bytes_per_second: Exact) -> Answer {
    let fraction = needed.zip(link.given_credits()).map(|(needed, given)| share(given, needed));
    Answer {
        // Even a link of no length needs one credit.
        credits: needed.map(|needed| round_up(needed * link.margin_factor()).max(1)),
        fraction,
        bytes_per_second: fraction.map(|share| share * float(full_bytes_per_second)),
        ..Answer::default()
    }
}

pub(super) fn share(given: Exact, needed: Exact) -> f64 {
    if given >= needed { 1.0 } else { float(given / needed) }
}

pub(super) fn whole_metres(km: Exact) -> f64 {
    (km * 1_000).to_integer() as f64 / 1e3
}
