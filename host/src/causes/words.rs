//! A cause and its cure, in words.

use super::{Cause, Charge, Figures};
use crate::text::counted;
use crate::units::Speed;

/// A share, to the nearest percent.
pub fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// How fast a port sent, and its [`limit`](super::limit).
pub fn sentence(ports: &[Figures], port: usize, limit: Option<&Charge>) -> String {
    let it = &ports[port];
    let payload = it.payload_rate.map(|rate| format!(" ({:.1} MB/s of payload)", it.busy() * rate / 1e6));
    let rate = format!("{:.1}% of line rate{}", it.busy() * 100.0, payload.unwrap_or_default());
    let why = limit.map_or("only the line rate limited it".into(), |charge| reason(ports, charge, "it"));
    format!("{} to {} ran at {rate}: {why}.", it.name, ports[it.peer].name)
}

/// A clause on what a cause did to `traffic`, and on its cure.
pub fn reason(ports: &[Figures], charge: &Charge, traffic: &str) -> String {
    let it @ Figures { name, credit, .. } = &ports[charge.culprit];
    let peer = &ports[it.peer].name;
    let no_cure = if it.pause.is_none() { "; more credits would not help" } else { "" };
    match charge.cause {
        Cause::Deadlock => format!("{name} is in a ring of ports that wait on each other"),
        Cause::LostCredits => {
            let (lost, recovered) = (credit.missing + credit.recovered, credit.recovered);
            let effect = if charge.cost > 0.0 { format!("limited {traffic}") } else { "cost it nothing yet".into() };
            let timeouts =
                (credit.timeouts > 0).then(|| format!(", with {}", counted(credit.timeouts, "credit-loss time-out")));
            format!(
                "lost credits {effect}: {lost} went missing, and BB_SC recovered {recovered}{}",
                timeouts.unwrap_or_default()
            )
        }
        Cause::FalseCredit => format!("{name} was given credit that did not exist"),
        Cause::LinkDown => format!("link resets or time with the link down limited {traffic}"),
        Cause::Stopped => format!("{name} holds frames and has stopped reading{no_cure}"),
        Cause::SlowDrain => {
            let manner = it.slowest_pace().map_or("returned credit far later than it can", |pace| &pace.manner);
            format!("slow drain limited {traffic}, since {name} {manner}{no_cure}")
        }
        Cause::LostXon => format!("a lost XON left {name} paused for longer than {peer} asked"),
        Cause::Thresholds => format!(
            "its thresholds limited {traffic}, since {peer}'s buffer ran dry while it was paused; a resume threshold of {} \
             bytes would keep that from happening",
            it.pause.as_ref().map_or(0, |pause| pause.resume_needed)
        ),
        Cause::TooFewCredits => {
            let given = credit.given.map_or("credits".into(), |given| counted(given, "credit"));
            let round = credit.round.map(|round| format!(", since one takes {round} to come back"));
            let slow = ports[it.peer].slowest_pace().map(|pace| format!(" if {peer} kept up, but it {}", pace.manner));
            let cure =
                credit.needed.map(|needed| format!("; {needed} would fill the link{}", slow.unwrap_or_default()));
            format!("its {given} limited {traffic}{}{}", round.unwrap_or_default(), cure.unwrap_or_default())
        }
        Cause::Bursts => {
            let output = &ports[ports[it.peer].worst_output().map_or(it.peer, |it| it.0)];
            format!(
                "its credits ran out while frames queued for {}, which is only {} busy; more would hold that queue",
                output.name,
                percent(output.busy())
            )
        }
        Cause::TooFewEndToEndCredits => {
            let (given, needed) = it.acks.as_ref().map_or((0, 0), |acks| (acks.given, acks.needed));
            let beyond = if needed > u64::from(u8::MAX) { ", and a port has at most 255" } else { "" };
            format!("its {} limited {traffic}; it needs about {needed}{beyond}", counted(given, "end-to-end credit"))
        }
        Cause::LateAcks => format!(
            "{name} waited for ACKs, although its end-to-end credits cover the way; a lost frame holds one until its \
             `ack_timeout`, and once in each of those it pauses"
        ),
        Cause::Paced => format!("end-to-end credit held {name} to what its frames' way could take"),
        Cause::Oversubscribed => oversubscribed(ports, it),
        Cause::Undecided => format!("frames waited at {name}, and neither its load nor its distance explains that"),
        Cause::FrameLoss => format!("frames from {name} reach {peer} damaged, cut short or not at all"),
        Cause::Returns if it.pause.is_some() => {
            format!("the pause frames that {name} sent between frames took the rest")
        }
        Cause::Returns => format!("the R_RDYs and checkpoints that {name} sent between frames took the rest"),
        Cause::OfferedLoad => format!("{name} offered no more"),
    }
}

fn oversubscribed(ports: &[Figures], it: &Figures) -> String {
    let Some((speed, load)) = it.speed.zip(it.load).filter(|&(_, load)| load > 1.0) else {
        return format!("it is {} busy, and frames queue for it", percent(it.busy()));
    };
    let sources = || it.sources.iter().map(|&source| &ports[source]);
    let offers: Vec<_> = sources().map(|it| format!("{} at {}", it.name, it.speed.unwrap_or(speed))).collect();
    // Rounded down, so that the cure is one.
    let fitting = |source: &Figures| format!("{} to {}%", source.name, (source.wanted() / load * 1e3).floor() / 10.0);
    let loads: Vec<_> = sources().map(fitting).collect();
    let speeds = Speed::ALL.iter().chain(&[Speed::E25, Speed::E40]).filter(|&&it| it != Speed::G10);
    let faster = speeds
        .filter(|it| it.is_ethernet() == speed.is_ethernet())
        .find(|it| it.word_rate_hz() as f64 >= load * speed.word_rate_hz() as f64)
        .map(|faster| format!(", or run that link at {faster}"));
    format!(
        "its link to {} runs at {speed}, and is offered {} of that by {}; hold {} load{}",
        ports[it.peer].name,
        percent(load),
        offers.join(", "),
        loads.join(", "),
        faster.unwrap_or_default()
    )
}
