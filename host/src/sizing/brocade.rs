//! Brocade's rule, which rounds a scaled distance midway and adds reserved buffers.

use super::rules::{FULL_FRAME, frame_rate, share, whole_metres};
use super::{Answer, Exact, Link, float, km, round_up};
use crate::units::{Distance, Speed};

/// Buffers that the switch adds to those for the distance.
pub(crate) const RESERVED: u64 = 6;
const RESERVED_FOR_QOS: u64 = 14;
const L0_BUFFERS: u64 = 20;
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
}

/// How far Brocade rates a port in L0 mode, where it publishes a figure.
pub(crate) fn l0_rating(speed: Speed) -> Option<Distance> {
    match speed {
        Speed::G2 => Some(Distance::from_km(5)),
        Speed::G4 => Some(Distance::from_km(2)),
        Speed::G8 | Speed::G16 => Some(Distance::from_km(1)),
        _ => None,
    }
}

pub(super) fn answer(link: &Link, speed: Speed) -> Answer {
    let mut answer = if link.brocade_mode == BrocadeMode::L0 { l0(link, speed) } else { long_distance(link, speed) };
    if let Some((credits, pool)) = answer.credits.zip(link.brocade_pool).filter(|(credits, pool)| credits > pool) {
        answer.refused = link.brocade_mode == BrocadeMode::Ls;
        let result =
            if answer.refused { "the switch refuses this LS setting" } else { "the link cannot reach full rate" };
        answer.warnings.push(format!("{credits} buffers are needed and the pool has {pool}: {result}"));
    }
    answer
}

fn long_distance(link: &Link, speed: Speed) -> Answer {
    let frame = link.frame_or(FULL_FRAME);
    let payload = (frame - (FULL_FRAME - FULL_PAYLOAD)).min(FULL_PAYLOAD.into());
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
    let per_km = Exact::new(speed.gfc().into(), 2);
    let reserved = RESERVED + if link.brocade_qos { RESERVED_FOR_QOS } else { 0 };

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

fn l0(link: &Link, speed: Speed) -> Answer {
    let rating = l0_rating(speed);
    let exceeded = rating.zip(link.distance).filter(|(rated, fibre)| fibre > rated);
    Answer {
        credits: Some(L0_BUFFERS),
        reach_km: rating.map(Distance::km),
        assumes: "L0 mode holds 20 buffers at any distance".into(),
        warnings: Vec::from_iter(exceeded.map(|(rated, fibre)| {
            format!("L0 mode is rated to {rated} at {speed}, so {fibre} may starve: use LS or LD")
        })),
        ..Answer::default()
    }
}
