//! Brocade's rule, which rounds a scaled distance midway and adds reserved buffers.

use super::rules::{FULL_FRAME, frame_rate, share, whole_metres};
use super::{Answer, Exact, Link, float, km, round_up};
use crate::units::{Distance, Speed};

/// Buffers that the switch adds to those for the distance.
pub(crate) const RESERVED: u64 = 6;
const RESERVED_FOR_QOS: u64 = 14;
const L0_BUFFERS: u64 = 20;
const LE_DISTANCE: Distance = Distance::from_km(10);
const FULL_PAYLOAD: u128 = 2112;

/// How a Brocade port picks the distance that it reserves buffers for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum BrocadeMode {
    /// Static: the configured distance
    #[default]
    Ls,
    /// Dynamic: the lesser of the measured and the configured distance
    Ld,
    /// Not long-distance: 20 buffers
    L0,
    /// Always 10 km
    Le,
}

/// How far Brocade rates a port in L0 mode. It gives figures for 2G to 16G, and the others are scaled from those.
pub(crate) fn l0_rating(speed: Speed) -> Distance {
    Distance::from_metres(match speed {
        Speed::G1 => 10_000,
        Speed::G2 => 5_000,
        Speed::G4 => 2_000,
        Speed::G8 | Speed::G10 | Speed::E10 | Speed::G16 => 1_000,
        Speed::G32 | Speed::E25 => 500,
        Speed::G64 | Speed::E40 => 250,
    })
}

pub(super) fn answer(link: &Link, speed: Speed) -> Answer {
    let mut answer = match link.brocade_mode {
        BrocadeMode::L0 => fixed(link, speed, "L0", L0_BUFFERS, l0_rating(speed)),
        BrocadeMode::Le => {
            fixed(link, speed, "LE", round_up(km(LE_DISTANCE) * per_km(speed)) + reserved(link), LE_DISTANCE)
        }
        BrocadeMode::Ls | BrocadeMode::Ld => long_distance(link, speed),
    };
    if let Some((credits, pool)) = answer.credits.zip(link.brocade_pool).filter(|(credits, pool)| credits > pool) {
        answer.refused = link.brocade_mode == BrocadeMode::Ls;
        let result =
            if answer.refused { "the switch refuses this LS setting" } else { "the link cannot reach full rate" };
        answer.warnings.push(format!("{credits} buffers are needed and the pool has {pool}: {result}"));
    }
    answer
}

fn per_km(speed: Speed) -> Exact {
    Exact::new(speed.gfc().into(), 2)
}

fn reserved(link: &Link) -> u64 {
    RESERVED + if link.brocade_qos { RESERVED_FOR_QOS } else { 0 }
}

fn payload(link: &Link) -> Exact {
    (link.frame_or(FULL_FRAME) - (FULL_FRAME - FULL_PAYLOAD)).min(FULL_PAYLOAD.into())
}

fn long_distance(link: &Link, speed: Speed) -> Answer {
    let (frame, payload) = (link.frame_or(FULL_FRAME), payload(link));
    if payload == 0.into() {
        return Answer {
            assumes: "no answer: it divides by the payload, and these frames have none".into(),
            ..Answer::default()
        };
    }
    let stretch = Exact::from(FULL_PAYLOAD) / payload;
    let is_scaled = stretch > 1.into();
    let scaled_km = |fibre| {
        if is_scaled { (km(fibre) * stretch).ceil() } else { km(fibre) }
    };
    let (per_km, reserved) = (per_km(speed), reserved(link));

    let mut answer =
        Answer { assumes: format!("{} credits per km, plus {reserved} reserved", float(per_km)), ..Answer::default() };
    if let Some(measured) = link.distance {
        let configured = link.configured_distance.unwrap_or(measured);
        let sized = match link.brocade_mode {
            BrocadeMode::Ld => configured.min(measured),
            _ => configured,
        };
        answer.credits = Some(round_up(scaled_km(sized) * per_km * link.margin_factor()) + reserved);
        if is_scaled {
            let (km, payload) = (scaled_km(sized), float(payload));
            answer.assumes += &format!("; {payload}-byte payloads make {sized} count as {km}km");
        } else if sized != measured {
            answer.assumes += &format!(", for the configured {sized}");
        }
        if configured < measured {
            answer.warnings.push(format!(
                "the fibre is {measured} but the port is configured for {configured}: \
                 the link stays up, degraded"
            ));
        }
    }
    if let Some(given) = link.credits {
        let usable = Exact::from(u128::from(u64::from(given.get()).saturating_sub(reserved)));
        let covered = usable / link.margin_factor() / per_km;
        answer.reach_km = Some(whole_metres(if is_scaled { covered.floor() / stretch } else { covered }));
        // Reserved buffers carry frames too, so the share is of the rule's whole figure.
        let needed = link.distance.map(|fibre| scaled_km(fibre) * per_km + u128::from(reserved));
        answer.fraction = needed.map(|needed| share(u128::from(given.get()).into(), needed));
        let full = float(frame_rate(speed, frame) * frame);
        answer.bytes_per_second = answer.fraction.map(|share| share * full);
    }
    answer
}

/// A mode whose buffers do not follow the fibre. It is rated for full frames, so smaller ones reach less far.
fn fixed(link: &Link, speed: Speed, mode: &str, buffers: u64, rating: Distance) -> Answer {
    let reach_km = whole_metres(km(rating) * payload(link) / FULL_PAYLOAD);
    let smaller = if reach_km < rating.km() { format!(", or {reach_km}km with these frames") } else { String::new() };
    let exceeded = link.distance.filter(|fibre| fibre.km() > reach_km);
    Answer {
        credits: Some(buffers),
        reach_km: Some(reach_km),
        assumes: format!("{mode} mode holds {buffers} buffers at any distance"),
        warnings: Vec::from_iter(exceeded.map(|fibre| {
            format!("{mode} mode is rated to {rating} at {speed}{smaller}, so {fibre} may starve: use LS or LD")
        })),
        ..Answer::default()
    }
}
