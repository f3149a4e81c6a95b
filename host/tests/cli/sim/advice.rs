//! Advice, tested by following it on random links.

use std::ops::Range;

use bbcredit::driver::PortId;
use bbcredit::scenario::{Limit, Outcome};

use super::{sim, simulate};
use crate::support::bbcredit;

/// Links with small frames both ways, where the advice depends on how R_RDYs happen to fall between frames. On these it
/// is short, and on the others more than may be spare. 367 is also short the other way.
const TOO_FEW: [u64; 5] = [895, 1045, 1282, 1477, 1507];
const TOO_MANY: [u64; 10] = [190, 367, 427, 535, 944, 1090, 1114, 1139, 1639, 1771];

/// A link with no fault, and the credits left open.
struct Link {
    text: String,
    senders: Vec<PortId>,
    is_loop: bool,
}

impl Link {
    /// The seed's low bits choose its kind, so that a few seeds in a row have every kind.
    fn random(seed: u64) -> Self {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (is_wide, is_mixed, is_coded) = (seed & 1 != 0, seed & 2 != 0, seed % 5 == 4);
        let (is_duplex, is_loop) = (seed % 3 == 1, seed % 3 == 2);
        let speed = if is_wide { 16 << random.u32(..2) } else { 1 << random.u32(..4) };
        let mut sizes = || {
            let largest = 36 + 4 * random.u32(0..=528 >> random.clone().u32(..5));
            (if is_mixed { 36 + 4 * random.u32(0..=(largest - 36) / 8) } else { largest }, largest)
        };
        let (out, other) = (sizes(), sizes());
        let back = if random.bool() { out } else { other };
        // The fibre holds up to 200 frames, and the run some rounds of them.
        let slot = |(smallest, largest): (u32, u32)| f64::from(smallest + largest) / 8.0 + 6.0;
        let words_per_metre = 0.266 * f64::from(speed);
        let trip = 200_f64.powf(random.f64()) * random.f64() * slot(out).min(slot(back));
        let words = (4.0 + 4.0 * random.f64()) * (trip + 10.0 * slot(out).max(slot(back)) + 200.0);
        let code = if is_coded {
            format!(", ppm = {}", if is_loop { 0 } else { random.i32(-100..=100) })
        } else {
            String::new()
        };
        let mut text = format!(
            "version = 2\nseed = {seed}\n\
             link = {{ speed = '{speed}G', distance = '{:.0}m', loopback = {is_loop}{code} }}\n\
             ports.all = {{ cut_through = {}, bb_sc_n = {} }}\n",
            trip / words_per_metre,
            random.u8(..4) == 0,
            random.choice([0, 2, 4, 8]).unwrap(),
        );
        let senders = if is_duplex { vec![PortId::A, PortId::B] } else { vec![PortId::A] };
        let is_counted = random.bool();
        for (port, sizes @ (smallest, largest)) in senders.iter().zip([out, back]) {
            let length = match is_counted {
                true => format!("frames = {:.0}", words / slot(sizes)),
                false => format!("duration = '{:.0}ns'", words / words_per_metre * 10.0),
            };
            text += &format!("traffic.{port} = {{ {length}, frame_bytes = '{smallest}-{largest}' }}\n");
        }
        Self { text, senders, is_loop }
    }

    /// Its scenario, with these credits for each sender.
    fn with(&self, credits: &[u64]) -> String {
        let givers = if self.is_loop { ["a", "b"] } else { ["b", "a"] };
        let given = givers.iter().zip(credits).map(|(giver, credits)| format!("ports.{giver}.credits = {credits}\n"));
        given.fold(self.text.clone(), |text, line| text + &line)
    }
}

fn is_short(outcome: &Outcome, sender: PortId) -> bool {
    outcome.ports[&sender].limited_by == Some(Limit::Credits)
}

/// What is wrong with the advice for a link, if anything is.
fn flaw(seed: u64) -> Option<String> {
    let link = Link::random(seed);
    let run = |credits: &[u64]| simulate(&link.with(credits));
    let rate = |outcome: &Outcome, sender| outcome.ports[sender].snapshot.utilization.unwrap();
    let first = run(&[1 + seed % 7; 2][..link.senders.len()]);
    let advised: Vec<_> = link.senders.iter().map(|it| first.ports[it].credits_needed.unwrap()).collect();
    let (followed, ample) = (run(&advised), run(&Vec::from_iter(advised.iter().map(|it| 2 * it + 8))));
    let flawed = |what: &str, outcome: &Outcome| {
        Some(format!("seed {seed}: {what}\n{}{:#?}\n", link.with(&advised), outcome.summary))
    };
    for (place, sender) in link.senders.iter().enumerate() {
        let said = format!("; {} would fill the link", advised[place]);
        assert_eq!(first.summary[place].contains(&said), is_short(&first, *sender), "{:?}", first.summary);
        if is_short(&followed, *sender) || rate(&followed, sender) < rate(&ample, sender) - 0.005 {
            return flawed(&format!("too few for {sender}"), &followed);
        }
        // If these fill it too, the advice is over both 5% and one credit too high.
        let mut fewer = advised.clone();
        fewer[place] = ((advised[place] * 100).div_ceil(105) - 1).min(advised[place].saturating_sub(2));
        if let Some(outcome) = (fewer[place] > 0).then(|| run(&fewer)).filter(|it| !is_short(it, *sender)) {
            return flawed(&format!("{} are enough for {sender}", fewer[place]), &outcome);
        }
    }
    None
}

fn assert_sound(seeds: Range<u64>) {
    let unexpected = |seed| {
        let known =
            [(&TOO_FEW[..], "too few"), (&TOO_MANY[..], "are enough")].into_iter().find(|it| it.0.contains(&seed));
        match (flaw(seed), known) {
            (Some(flaw), Some((_, words))) if flaw.contains(words) => None,
            (None, Some(_)) => Some(format!("seed {seed} is mended, and still listed")),
            (flaw, _) => flaw,
        }
    };
    let flaws: Vec<_> = seeds.filter_map(unexpected).collect();
    assert!(flaws.is_empty(), "{} links:\n{}", flaws.len(), flaws.join("\n"));
}

#[test]
fn the_credits_advised_fill_the_link_and_few_are_spare() {
    assert_sound(0..60);
}

#[test]
fn size_answers_for_the_port_that_the_speed_needs() {
    let link = "--speed 16G --distance 10m --frame-bytes 64";
    assert_eq!(bbcredit(&format!("size --json {link}")).exits(0).json()["rules"]["port"]["credits"], 8);
    for (credits, limit) in [(7, "credits"), (8, "line-rate")] {
        let a = &sim(&format!("{link} --frames 400 --credits {credits}"))["ports"]["a"];
        assert!(a["limited_by"] == limit && a["credits_needed"] == 8, "{a}");
    }
}

#[test]
fn a_summary_says_what_was_lost_or_damaged() {
    for (flags, said) in [
        (
            "--fault crc@rate=1",
            "(0.0 MB/s of payload): only the line rate limited it. It lost 50 frames: 50 came damaged.",
        ),
        ("--fault sof-lost@3,4", "It lost 2 frames: 2 never came. BB_SC recovered 2 lost credits."),
        ("--fault rrdy-lost@3 --bb-sc-n 0", "It ended short of 1 credit."),
        ("--fault bbscs-lost@1", "1 damaged word reached b."),
        ("--credits 2 --fault crc@7", "would fill the link. It lost 1 frame: 1 came damaged."),
        ("--flow pause --fault crc@7", "It lost 1 frame: 1 came damaged."),
    ] {
        bbcredit(&format!("sim --threads 1 --distance 100m --frames 50 {flags}")).exits(0).prints(said);
    }
}

#[test]
#[ignore = "long"]
fn so_they_do_on_many_more_links() {
    assert_sound(60..1800);
}
