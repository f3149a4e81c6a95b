//! Links and fabrics under credit.

use std::fmt::Write as _;

use bbcredit::units::{Speed, TimeSpan};
use fastrand::Rng;

use super::pick;
use super::timeline::{Timeline, interval};
use crate::check::EXAMPLE;
use crate::support::repo_root;

/// In cycles. Short enough to pass in a run, and longer than anything that they should not cut short.
const TIMERS: [(&str, u64); 4] =
    [("credit_loss_timeout", 8000), ("r_t_tov", 10_600), ("drain_timeout", 8000), ("login_timeout", 10_600)];
/// From the last upset to the end of the traffic: time for two time-outs, and for BB_SC after them.
const RECOVERY: u64 = 42_000;
/// The same where no credit is lost. The run itself then waits for the link.
const SHORT_RECOVERY: u64 = 8000;
/// Few enough that BB_SC must mend them all.
const MOST_FAULTS: usize = 2;
const LOSSES: [&str; 5] = ["rrdy-lost", "sof-lost", "crc", "bbscr-lost", "bbscs-lost"];
const PULL: (&str, &str) = ("action = \"pull-cable\"", "action = \"replace-cable\"");
const OFFLINE: (&str, &str) = ("set.online = false", "set.online = true");
const RESET: &str = "action = \"link-reset\"";
/// How long a storm lasts.
const STORM: u64 = 20_000;
/// The names that include a port between a fabric's switches.
const TRUNK: [&str; 4] = ["s:t", "t:s", "s", "t"];

/// What may happen in a run, and what has.
struct Upsets {
    timeline: Timeline,
    /// The longest fibre, in cycles one way.
    fibre: u64,
    logs_in: bool,
    has_lanes: bool,
    is_coded: bool,
    /// The values that BB_SC_N may take, and the faults that may strike.
    bb_sc_n: &'static [u32],
    faults: Vec<&'static str>,
    armed: Vec<(&'static str, &'static str)>,
    has_noise: bool,
    has_guest: bool,
}

impl Upsets {
    fn new(random: &mut Rng, speeds: &[Speed], fibres: &[u64]) -> Self {
        Self {
            timeline: Timeline::new(pick(random, speeds)),
            fibre: pick(random, fibres),
            logs_in: true,
            has_lanes: false,
            is_coded: false,
            bb_sc_n: &[0, 1, 2, 3, 4],
            faults: Vec::new(),
            armed: Vec::new(),
            has_noise: false,
            has_guest: false,
        }
    }

    /// With faults there are enough that some are always left.
    fn credits(&self, random: &mut Rng) -> u32 {
        if self.faults.is_empty() && random.bool() { random.u32(1..4) } else { random.u32(8..40) }
    }

    fn add(&mut self, random: &mut Rng, port: &'static str) {
        let lasts = interval(random);
        let change = |setting: String| (format!("set.{setting}"), None);
        let (upset, undoing) = match random.u32(..22) {
            0..4 => (PULL.0.into(), Some(PULL.1)),
            4..6 => (OFFLINE.0.into(), Some(OFFLINE.1)),
            6 if self.logs_in => change(format!("credits = {}", self.credits(random))),
            7 if self.logs_in => change(format!("data_field_size = {}", pick(random, &[256, 1024, 2112]))),
            8 if self.logs_in && !(self.has_lanes && TRUNK.contains(&port)) => {
                change(format!("bb_sc_n = {}", pick(random, self.bb_sc_n)))
            }
            9 => change(format!("drain = \"{}%\"", random.u32(30..=100))),
            10 | 11 => change(format!("return_delay = {}", self.timeline.time(random.u64(..210)))),
            12 => change(format!("{} = {}", pick(random, &["cut_through", "fill_arbff"]), random.bool())),
            13 if self.is_coded && !self.has_lanes => {
                // Noise can lose more than BB_SC can count, so a reset follows it. On lanes it can change the one
                // that a frame names, and that is rightly called false credit.
                self.has_noise = true;
                (format!("ber = 1e-{}", random.u32(2..5)), Some("ber = 0.0, action = \"link-reset\""))
            }
            14..20 if !self.faults.is_empty() && self.armed.len() < MOST_FAULTS => {
                let kind = pick(random, &self.faults);
                self.armed.push((port, kind));
                (format!("faults = [\"{kind}@next=1\"]"), None)
            }
            _ => (RESET.into(), None),
        };
        self.timeline.add(0, port, &upset);
        undoing.inspect(|undoing| self.timeline.add(lasts, port, undoing));
        self.timeline.now += if random.u32(..3) == 0 { lasts + self.handshake(random) } else { interval(random) };
    }

    /// A time into a link's handshake, where most races are.
    fn handshake(&self, random: &mut Rng) -> u64 {
        random.u64(..5 * self.fibre + 150)
    }

    /// Many short upsets of one kind on one cable, so that a race of a cycle or two is met. Each comes in the
    /// handshake after the last, or once frames flow again.
    fn storm(&mut self, random: &mut Rng, cable: &[&'static str]) {
        let ols = self.timeline.speed.cycles(TimeSpan::from_micros(10)) + 2 * self.fibre;
        let (outage, end) = (pick(random, &[None, Some(PULL), Some(PULL), Some(OFFLINE)]), self.timeline.now + STORM);
        while self.timeline.now < end {
            let port = pick(random, cable);
            self.timeline.add(0, port, outage.map_or(RESET, |it| it.0));
            if let Some((_, undoing)) = outage {
                self.timeline.now += random.u64(5..40);
                self.timeline.add(0, port, undoing);
            }
            let is_calm = random.u32(..if outage.is_some() { 2 } else { 8 }) == 0;
            self.timeline.now += self.handshake(random)
                + if outage == Some(OFFLINE) { ols } else { 0 }
                + if is_calm { 10 * self.fibre + 400 } else { 0 };
        }
    }

    /// Upsets on any of `ports`, and often first a storm on one of the `cables`.
    fn add_some(&mut self, random: &mut Rng, ports: &[&'static str], cables: &[&[&'static str]]) {
        if random.bool() {
            let cable = pick(random, cables);
            self.storm(random, cable);
        }
        for _ in 0..random.u32(2..12) {
            let port = pick(random, ports);
            self.add(random, port);
        }
    }

    fn timers(&self) -> String {
        TIMERS.map(|(name, cycles)| format!("{name} = {}\n", self.timeline.time(cycles))).concat()
    }

    fn port_settings(&self, random: &mut Rng) -> String {
        let (credits, cut_through, arbff) = (self.credits(random), random.u32(..3) > 0, random.u32(..4) == 0);
        let (drain, delay) = (pick(random, &[50, 100, 100]), self.timeline.time(pick(random, &[0, 0, 30, 80])));
        format!(
            "credits = {credits}\ncut_through = {cut_through}\nfill_arbff = {arbff}\ndrain = \"{drain}%\"\nreturn_delay = {delay}\n"
        )
    }

    /// The keys that run a cable through the line code.
    fn line_code(&self, random: &mut Rng, has_two_clocks: bool) -> Vec<String> {
        let ppm = if has_two_clocks { pick(random, &[-200, 0, 200]) } else { 0 };
        let keys = [Some(format!("ppm = {ppm}")), random.bool().then(|| "scrambling = true".into())];
        keys.into_iter().flatten().filter(|_| self.is_coded).collect()
    }

    /// What every port must show at the end.
    fn whole(&self) -> String {
        let armed = |kinds: &[&str]| self.armed.iter().filter(|armed| kinds.contains(&armed.1)).count();
        let (invented, lost) = (armed(&["rrdy-extra"]), armed(&["rrdy-lost", "sof-lost"]));
        // An invented R_RDY can cost the one frame that it lets in, with BB_SC or without.
        let mut text = format!("link_up = true\noverruns.max = {invented}\nsink_content_errors = 0\n");
        if !self.has_noise {
            let claims = ["bb_scs_actions", "bb_scs_credits_resent", "bb_scr_actions", "bb_scr_credits_restored"];
            // What a user's engine recovered before a link reset cannot be known.
            text.extend(claims.iter().filter(|_| !self.has_guest).map(|key| format!("{key}.max = {lost}\n")));
            text.extend((invented == 0).then_some("credit_excess = 0\n"));
        }
        text
    }

    /// An engine of the user's on one of `places`: the example, or the starter, which has no BB_SC.
    fn guest(&mut self, random: &mut Rng, places: &[&str]) -> String {
        self.has_guest = true;
        let has_bb_sc = !self.faults.is_empty() || random.bool();
        let (file, top) =
            if has_bb_sc { (EXAMPLE, "credit_engine") } else { ("host/src/check/starter.v", "my_credit") };
        if !has_bb_sc {
            self.bb_sc_n = &[0];
        }
        format!("[rtl]\nfiles = [{:?}]\ntop = \"{top}\"\non = \"{}\"\n", repo_root().join(file), pick(random, places))
    }
}

pub fn link(random: &mut Rng) -> String {
    let speeds = [Speed::G1, Speed::G1, Speed::G2, Speed::G4, Speed::G8];
    let mut upsets = Upsets::new(random, &speeds, &[0, 0, 4, 40, 265, 660]);
    let looped = random.u32(..6) == 0;
    let login = pick(random, if looped { &["e", "n", "none"] } else { &["e", "e", "nf", "nf", "n", "none"] });
    (upsets.logs_in, upsets.is_coded) = (login != "none", random.u32(..4) == 0);
    let mut sizes = &["36", "\"36-200\"", "\"36-2148\""][..];
    if random.u32(..3) == 0 {
        upsets.faults = [&LOSSES[..], &["rrdy-extra"; 2]].concat();
        // Two whole periods must fit into the recovery.
        (upsets.bb_sc_n, sizes) = if random.bool() { (&[2][..], sizes) } else { (&[2, 3, 4][..], &sizes[..2]) };
    }
    let (ports, targets) =
        if looped { (&["a"][..], &["a"][..]) } else { (&["a", "b"][..], &["a", "b", "a", "b", "all"][..]) };
    let (width, guest) = match random.u32(..8) {
        0 | 1 => (64, String::new()),
        2 => (32, upsets.guest(random, targets)),
        _ => (32, String::new()),
    };
    upsets.add_some(random, targets, &[ports]);

    let (events, timeline) = (upsets.timeline.toml(), &upsets.timeline);
    // Sometimes the link is idle through the upsets.
    let start = if random.u32(..4) == 0 { timeline.last() } else { 0 };
    let end = timeline.last() + if upsets.armed.is_empty() { SHORT_RECOVERY } else { RECOVERY };
    let span = format!("start = {}\nduration = {}", timeline.time(start), timeline.time(end - start));
    let mut text = format!("{events}{guest}[link]\nspeed = \"{}\"\nwidth = {width}\n", timeline.speed);
    writeln!(text, "distance = {}\npatience = \"5ms\"\nloopback = {looped}", timeline.distance(upsets.fibre)).unwrap();
    text.extend(upsets.line_code(random, !looped).iter().map(|key| format!("{key}\n")));
    write!(text, "[ports.all]\nbb_sc_n = {}\n{}", pick(random, upsets.bb_sc_n), upsets.timers()).unwrap();
    for (at, (port, peer)) in ports.iter().zip(ports.iter().rev()).enumerate() {
        let mode = if login == "nf" { &login[at..=at] } else { login };
        write!(text, "[ports.{port}]\nmode = \"{mode}\"\n{}", upsets.port_settings(random)).unwrap();
        write!(text, "[traffic.{port}]\n{span}\nframe_bytes = {}\n", pick(random, sizes)).unwrap();
        // A frame that is delivered, and that the sink does not know, is one of login's.
        write!(text, "[expect.{port}]\n{}frames_delivered = \"{port}.sink_good_frames\"\n", upsets.whole()).unwrap();
        writeln!(text, "tx_credit_remaining = \"{peer}.rx_credits\"\nrx_credit_remaining = \"{port}.rx_credits\"")
            .unwrap();
    }
    text
}

/// Two devices, with two switches between them.
pub fn fabric(random: &mut Rng) -> String {
    let mut upsets = Upsets::new(random, &[Speed::G1], &[1, 1, 265]);
    let lanes = pick(random, &[1, 2, 4]);
    upsets.is_coded = random.u32(..8) == 0;
    if random.bool() {
        // Lanes have no checkpoints.
        (upsets.faults, upsets.bb_sc_n) = (LOSSES[..if lanes == 1 { 5 } else { 3 }].into(), &[2, 3]);
    }
    let guest = if random.u32(..8) == 0 { upsets.guest(random, &["x", "t:y"]) } else { String::new() };
    let ports = ["x", "y", "s:x", "t:y", "s:t", "t:s", "s", "t"];
    upsets.has_lanes = lanes > 1;
    upsets.add_some(random, &ports, &[&["x", "s:x"], &["y", "t:y"], &["s:t", "t:s"]]);
    let timeline = &mut upsets.timeline;
    if lanes > 1 && upsets.armed.iter().any(|&(port, kind)| TRUNK.contains(&port) && kind != "crc") {
        // Only a reset gives back what a lane has lost.
        timeline.now = timeline.last();
        timeline.add(RECOVERY, "s:t", RESET);
    }

    let (end, distance) = (timeline.time(timeline.last() + RECOVERY), timeline.distance(upsets.fibre));
    let mut text = timeline.toml();
    let line_code: String = upsets.line_code(random, true).iter().map(|key| format!(", {key}")).collect();
    let [out, back] = [(); 2].map(|()| random.u32(..lanes));
    let sizes = pick(random, &["36", "\"36-256\""]);
    write!(
        text,
        r#"links = [
  {{ ends = ["x", "s"], distance = {distance} }},
  {{ ends = ["s", "t"], distance = {distance}, lanes = {lanes}{line_code} }},
  {{ ends = ["t", "y"] }},
]
routes = [{{ at = "s", to = "y", lane = {out} }}, {{ at = "t", to = "x", lane = {back} }}]
fabric = {{ speed = "1G", duration = {end}, switches = ["s", "t"], devices = ["x", "y"] }}
traffic = {{ x = {{ to = "y", frame_bytes = {sizes} }}, y = {{ to = "x", frame_bytes = 36 }} }}
{guest}[ports.all]
"#
    )
    .unwrap();
    text += &(upsets.timers() + &upsets.port_settings(random));
    for port in &ports[..if lanes > 1 { 4 } else { 6 }] {
        writeln!(text, "[ports.\"{port}\"]\nbb_sc_n = {}", pick(random, upsets.bb_sc_n)).unwrap();
    }
    // Credit that stays lost fails any fabric. Without damage none is lost even for a time.
    let never_lost = if upsets.armed.is_empty() && !upsets.has_noise { "credits_lost = 0\n" } else { "" };
    text + &format!("[expect.ports.all]\n{}{never_lost}", upsets.whole())
}
