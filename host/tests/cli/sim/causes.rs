//! Random scenarios with one planted cause, and a harmless symptom of another.

use std::ops::Range;

use bbcredit::diagnose::{PortFigures, TextReader, judge_with_peer};
use bbcredit::scenario::{Fabric, Outcome};
use serde_json::{Value, json};

use super::simulate;

/// Each as `limited_by`, as a verdict of `run`, and as one of `diagnose`.
const LINK_CAUSES: [[&str; 3]; 7] = [
    ["line-rate", "healthy", "healthy"],
    ["credits", "too-few-credits", "too-few-credits"],
    ["drain", "slow-drain", "slow-drain"],
    ["lost-credits", "credit-loss", "lost-credits"],
    ["offered-load", "healthy", "healthy"],
    ["interruptions", "link-down", "damaged-link"],
    ["line-rate", "frame-loss", "damaged-link"],
];
/// The same under pause, where counters show that a port was paused and not why.
const PAUSE_CAUSES: [[&str; 3]; 5] = [
    ["line-rate", "healthy", "healthy"],
    ["drain", "slow-drain", "undecided"],
    ["thresholds", "too-few-credits", "undecided"],
    ["lost-xon", "credit-loss", "undecided"],
    ["offered-load", "healthy", "healthy"],
];
/// Figures that a switch's text may lack, in groups that go together.
const OPTIONAL: [&[&str]; 7] = [
    &["distance"],
    &["speed"],
    &["tx_credits", "rx_credits", "credits_needed", "bb_sc_n"],
    &["seconds_since_clear"],
    &["bytes_in", "bytes_out"],
    &["txwait_ticks"],
    &["tx_credit_remaining", "rx_credit_remaining"],
];
const NO_AGE: usize = 1 << 3;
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

fn link(seed: u64, [cause, verdict, _]: [&str; 3]) -> String {
    let random = &mut fastrand::Rng::with_seed(seed);
    let (mut credits, mut traffic, mut events) = (48, String::new(), vec![decoy(random, "a", "b")]);
    let (at, share) = (random.u32(100..500), random.u32(10..70));
    match cause {
        "line-rate" if verdict == "frame-loss" => traffic = format!(", faults = ['crc@rate=0.{share}']"),
        "line-rate" => {}
        "credits" => credits = random.u32(3..6),
        "drain" => events.push(format!("{{ at = '{at}us', port = 'b', set.drain = '{share}%' }}")),
        "lost-credits" => events.push(format!("{{ at = '{at}us', port = 'a', faults = ['rrdy-lost@next={}'] }}", random.u32(43..49))),
        "offered-load" => traffic = format!(", load = '{share}%'"),
        _ => events.push(format!(
            "{{ at = '{at}us', port = 'b', action = 'pull-cable' }}, {{ at = '{}us', port = 'b', action = 'replace-cable' }}",
            at + random.u32(300..450)
        )),
    }
    // With nothing worse, the decoy would be the cause.
    events.retain(|_| cause != "line-rate" && verdict != "healthy");
    format!(
        "version = 1\nlink = {{ speed = '2G', distance = '{}m', patience = '0s' }}\nevents = [{}]
         ports.all = {{ credits = {credits}, bb_sc_n = 0 }}
         traffic.a = {{ duration = '1ms', frame_bytes = {}{traffic} }}\n",
        random.u32(1500..2500),
        events.join(", "),
        random.u32(50..80) * 4,
    )
}

fn paused_link(seed: u64, [cause, ..]: [&str; 3]) -> String {
    let random = &mut fastrand::Rng::with_seed(seed);
    let (share, threshold) = (random.u32(10..70), random.u32(100..200) * 4);
    let (receiver, traffic) = match cause {
        "drain" => (format!("drain = '{share}%', pause_threshold = 12000, resume_threshold = 10000"), String::new()),
        "thresholds" => (format!("pause_threshold = {threshold}, resume_threshold = 0"), String::new()),
        "lost-xon" => (
            format!(
                "drain = '85%', pause_threshold = 8000, resume_threshold = 7000, pause_quanta = {}",
                2000 + 20 * share
            ),
            ", faults = ['xon-lost@1']".into(),
        ),
        "offered-load" => (String::new(), format!(", load = '{share}%'")),
        _ => Default::default(),
    };
    format!(
        "version = 2\nlink = {{ flow = 'pause', distance = '{}m' }}\nports.b = {{ {receiver} }}
         traffic.a = {{ duration = '250us', frame_bytes = {}{traffic} }}\n",
        random.u32(100..300),
        random.u32(250..500) * 4,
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
            // A whole period that is lost would take its credits with it.
            more = "ports.s.bb_sc_n = 2".into();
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

/// The gravest verdict of `diagnose` on the two ports, and why.
fn diagnosed([a, b]: [&PortFigures; 2]) -> (String, String) {
    let found = [judge_with_peer(a, b), judge_with_peer(b, a)];
    // The receiver sees the same bit errors, and not what they cost.
    let sender_tells = found[0].next_step.is_some();
    (found[usize::from(!sender_tells)].verdict.to_string(), format!("{found:?}"))
}

/// The ports' figures, less the groups of `OPTIONAL` whose bits are set.
fn figures(outcome: &Outcome, missing: usize) -> [PortFigures; 2] {
    ["a", "b"].map(|port| {
        let mut all = json!(outcome.ports)[port].take();
        all["distance"] = json!(outcome.distance);
        let groups = OPTIONAL.iter().enumerate().filter(|(bit, _)| missing >> bit & 1 == 1);
        groups.flat_map(|(_, keys)| *keys).for_each(|key| all[key] = Value::Null);
        serde_json::from_value(all).unwrap()
    })
}

/// Each command that names another cause than the one planted in a link.
fn dissent(text: &str, [limit, verdict, diagnosis]: [&str; 3]) -> Vec<String> {
    let (outcome, mut wrong) = (simulate(text), Vec::new());
    if json!(outcome.ports)["a"]["limited_by"] != limit || !outcome.violations.is_empty() {
        wrong.push(format!("sim: {}{:?}", outcome.failures(), outcome.summary));
    }
    let run = format!("{text}expect.verdict = '{verdict}'").parse::<Fabric>().unwrap().simulate().unwrap();
    if run.variants[0].finding.verdict.to_string() != verdict {
        wrong.push(format!("run: {run}"));
    }
    let mut reader = TextReader::default();
    reader.read(outcome.to_string().as_bytes()).unwrap();
    let ports = reader.finish(None).ports;
    let (found, why) = diagnosed([&ports[0].figures, &ports[1].figures]);
    wrong.extend((found != diagnosis).then(|| format!("diagnose, from the text: {why}")));
    let named = (0..1 << OPTIONAL.len()).map(|missing| (missing, diagnosed(figures(&outcome, missing).each_ref())));
    // With no age to compare them with, a few frames are next to no traffic.
    let cannot_tell = |missing: usize, found: &str| {
        missing != 0 && (found == "undecided" || (found == "idle" && missing & NO_AGE != 0))
    };
    let mut others = named.filter(|(missing, (found, _))| found != diagnosis && !cannot_tell(*missing, found));
    wrong.extend(others.next().map(|(missing, (_, why))| format!("diagnose, without {missing:07b}: {why}")));
    wrong
}

fn assert_named(seeds: Range<u64>) {
    let mut wrong = String::new();
    for seed in seeds {
        let (cause, paused) = (LINK_CAUSES[seed as usize % 7], PAUSE_CAUSES[seed as usize % 5]);
        for (text, cause) in [(link(seed, cause), cause), (paused_link(seed, paused), paused)] {
            let dissent = dissent(&text, cause);
            wrong.extend(dissent.iter().map(|it| format!("seed {seed}, {cause:?}\n{text}{it}\n\n")));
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
    assert_named(0..22);
}

#[test]
#[ignore = "long"]
fn so_it_is_for_many_more_seeds() {
    assert_named(22..420);
}
