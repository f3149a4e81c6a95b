//! Random scenarios with one planted cause, and a harmless symptom of another.

use bbcredit::scenario::{Fabric, Scenario, SimOptions};

const LINK_CAUSES: [&str; 6] = ["line-rate", "credits", "drain", "lost-credits", "offered-load", "interruptions"];
const FABRIC_CAUSES: [&str; 7] =
    ["too-few-credits", "slow-drain", "oversubscribed", "frame-loss", "credit-loss", "link-down", "healthy"];

/// One of the things that the first symptom would be blamed on.
fn decoy(random: &mut fastrand::Rng, sender: &str, sink: &str) -> String {
    let at = random.u32(20..60);
    match random.u32(..3) {
        0 => format!(
            "{{ at = '{at}us', port = '{sink}', set.drain = '0%' }}, {{ at = '{}us', port = '{sink}', set.drain = '100%' }}",
            at + 1
        ),
        1 => format!("{{ at = '{at}us', port = '{sender}', action = 'link-reset' }}"),
        _ => format!("{{ at = '{at}us', port = '{sender}', faults = ['rrdy-lost@next=1'] }}"),
    }
}

fn link(seed: u64) -> String {
    let (random, cause) = (&mut fastrand::Rng::with_seed(seed), LINK_CAUSES[seed as usize % LINK_CAUSES.len()]);
    let (mut credits, mut traffic, mut events) = (48, String::new(), vec![decoy(random, "a", "b")]);
    let (at, share) = (random.u32(100..500), random.u32(10..70));
    match cause {
        "line-rate" => events.clear(),
        "credits" => credits = random.u32(3..6),
        "drain" => events.push(format!("{{ at = '{at}us', port = 'b', set.drain = '{share}%' }}")),
        "lost-credits" => events.push(format!("{{ at = '{at}us', port = 'a', faults = ['rrdy-lost@next={}'] }}", random.u32(43..49))),
        "offered-load" => traffic = format!(", load = '{share}%'"),
        _ => events.push(format!(
            "{{ at = '{at}us', port = 'b', action = 'pull-cable' }}, {{ at = '{}us', port = 'b', action = 'replace-cable' }}",
            at + random.u32(300..450)
        )),
    }
    format!(
        "version = 1\nlink = {{ speed = '2G', distance = '{}m', patience = '0s' }}\nevents = [{}]
         ports.all = {{ credits = {credits}, bb_sc_n = 0 }}
         traffic.a = {{ duration = '1ms', frame_bytes = {}{traffic} }}\nexpect.a.limited_by = '{cause}'",
        random.u32(1500..2500),
        events.join(", "),
        random.u32(50..80) * 4,
    )
}

fn fabric(seed: u64) -> String {
    let (random, cause) = (&mut fastrand::Rng::with_seed(seed), FABRIC_CAUSES[seed as usize % FABRIC_CAUSES.len()]);
    let (mut distance, mut more, mut events) = (10, String::new(), vec![decoy(random, "x", "z")]);
    let (at, share) = (random.u32(100..200), random.u32(20..70));
    let culprit = match cause {
        "too-few-credits" => (distance = random.u32(4000..9000), "s:t").1,
        "slow-drain" => (events.push(format!("{{ at = '{at}us', port = 'z', set.drain = '{share}%' }}")), "z").1,
        "oversubscribed" => {
            (more = format!("traffic.y = {{ to = 'z', load = '{share}%', frame_bytes = 256 }}"), "s:t").1
        }
        "frame-loss" => {
            let kind = if random.bool() { "crc" } else { "sof-lost" };
            (events.push(format!("{{ at = '{at}us', port = 's:t', faults = ['{kind}@rate=0.{}'] }}", share / 2)), "s:t")
                .1
        }
        "credit-loss" => {
            more = "ports.'s:t'.bb_sc_n = 0".into();
            (
                events.push(format!(
                    "{{ at = '{at}us', port = 's:t', faults = ['rrdy-lost@next={}'] }}",
                    random.u32(7..9)
                )),
                "s:t",
            )
                .1
        }
        "link-down" => {
            events.push(format!("{{ at = '{at}us', port = 'z', action = 'pull-cable' }}"));
            (events.push(format!("{{ at = '{}us', port = 'z', action = 'replace-cable' }}", at + 200)), "t:z").1
        }
        _ => "",
    };
    format!(
        "version = 1\nseed = {seed}\nevents = [{}]\nports.all = {{ credits = 8, bb_sc_n = 1 }}\n{more}
         links = [{{ ends = ['x', 's'] }}, {{ ends = ['y', 's'] }}, {{ ends = ['s', 't'], distance = '{distance}m' }}, {{ ends = ['t', 'z'] }}]
         fabric = {{ speed = '1G', duration = '600us', switches = ['s', 't'], devices = ['x', 'y', 'z'] }}
         traffic.x = {{ to = 'z', frame_bytes = {} }}\nexpect.verdict = '{cause}'\n{}",
        events.join(", "),
        random.u32(30..80) * 4,
        if culprit.is_empty() { String::new() } else { format!("expect.culprit = '{culprit}'") }
    )
}

fn assert_named(seeds: std::ops::Range<u64>) {
    let mut options = SimOptions::default();
    options.threads = Some(std::num::NonZeroUsize::MIN);
    let mut wrong = String::new();
    for seed in seeds {
        let outcome = link(seed).parse::<Scenario>().unwrap().simulate(&options).unwrap();
        if outcome.misses.iter().any(|miss| miss.what != "the link") {
            wrong += &format!("{}\n{}{:?}\n\n", link(seed), outcome.failures(), outcome.summary);
        }
        let outcome = fabric(seed).parse::<Fabric>().unwrap().simulate().unwrap();
        if !outcome.passed() {
            wrong += &format!("{}\n{}{outcome:#}\n", fabric(seed), outcome.failures());
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn the_planted_cause_is_named_and_the_decoy_is_not() {
    assert_named(0..21);
}

#[test]
#[ignore = "long"]
fn so_it_is_for_many_more_seeds() {
    assert_named(21..420);
}
