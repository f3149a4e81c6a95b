//! What a dump holds to be judged, and where.

use bbcredit_sim::LinePin;
use dump::{Header, Probe, Signal};
use engine_bench::{Handshake, OFFER_PINS, STROBE_PINS, recorded_pins};
use regex::Regex;

use super::names::{Names, is_within};
use super::{JudgeError, Options};
use crate::rtl::Role;

const STREAM: [LinePin; 3] = [LinePin::StreamValid, LinePin::StreamReady, LinePin::StreamLast];

/// A port or an engine in a dump.
pub(super) struct Subject {
    pub role: Role,
    pub scope: String,
    /// A scope inside it that has more of the pins.
    pub inner: Option<String>,
    pub clock: Option<Probe>,
    /// For each of its role's pins.
    pub probes: Vec<Option<Probe>>,
    /// The pins that an engine lacks, each with the signals that are most like it.
    absent: Vec<(String, Vec<String>)>,
}

/// The pins of an engine's two directions. Either will do.
fn engine_halves(handshake: Handshake) -> [&'static [&'static str]; 2] {
    match handshake {
        Handshake::Strobe => [&["frame_sent", "rrdy_received"], &["rrdy_sent", "buffer_freed"]],
        Handshake::Ready => {
            [&["frame_sent", "rrdy_received", "frame_allowed"], &["rrdy_sent", "buffer_freed", "rrdy_due"]]
        }
        Handshake::Pulse => [&["frame_sent", "rrdy_received"], &["rrdy_due", "buffer_freed"]],
    }
}

fn line_pins() -> Vec<&'static str> {
    LinePin::ALL.iter().map(|pin| pin.name()).collect()
}

/// A scope, and those round it.
fn outward(scope: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(scope), |scope| scope.rsplit_once('.').map(|split| split.0))
}

struct Search<'a> {
    header: &'a Header,
    names: Names<'a>,
    engine_halves: [&'static [&'static str]; 2],
}

impl Subject {
    pub fn find(header: &Header, options: &Options) -> Result<Self, JudgeError> {
        let known = [vec!["clock"], line_pins(), recorded_pins()].concat();
        let search = Search {
            header,
            names: Names::new(header, &options.ports, &known)?,
            engine_halves: engine_halves(options.handshake),
        };
        let given = options.scope.as_deref().or(header.is_ours.then_some("link.a"));
        let (role, scope) = search.place(given.map(|scope| search.names.scope(scope)).transpose()?)?;
        let clock = search.clock(&scope)?;
        let probes = if role == Role::Port { search.line(&scope, clock, options)? } else { search.engine(&scope)? };
        let inner =
            search.names.scopes().into_iter().find(|inner| is_within(inner, &scope) && search.is_whole(role, inner));
        let inner = inner.filter(|inner| *inner != scope && !header.is_ours && !search.is_partners(inner));
        let absent = recorded_pins().into_iter().filter(|pin| role == Role::Engine && !search.has(&scope, pin));
        let absent = absent.map(|pin| (pin.into(), search.names.nearest(pin, &scope).1)).collect();
        Ok(Self { role, scope, inner, clock, probes, absent })
    }

    /// The error for pins that an engine has turned out to need.
    pub fn lacks(&self, pins: &[&str]) -> JudgeError {
        JudgeError::Missing(self.absent.iter().filter(|(pin, _)| pins.contains(&pin.as_str())).cloned().collect())
    }
}

impl Search<'_> {
    /// Our own waveforms have names of their own.
    fn name(&self, pin: LinePin) -> &'static str {
        pin.name_in_waveform()
            .filter(|_| self.header.is_ours && !self.names.is_renamed(pin.name()))
            .unwrap_or(pin.name())
    }

    fn has(&self, scope: &str, pin: &str) -> bool {
        self.names.signal(scope, pin).is_some()
    }

    fn needed(&self, role: Role, scope: &str) -> Vec<&'static str> {
        let shown = self.engine_halves.into_iter().filter(|half| half.iter().any(|pin| self.has(scope, pin)));
        match (role, shown.flatten().copied().collect::<Vec<_>>()) {
            (Role::Port, _) => LinePin::ALL[..4].iter().map(|&pin| self.name(pin)).collect(),
            (_, pins) if pins.is_empty() => self.engine_halves.concat(),
            (_, pins) => pins,
        }
    }

    fn fits(&self, role: Role, scope: &str) -> bool {
        self.needed(role, scope).iter().all(|pin| self.has(scope, pin))
    }

    /// A bench may have wires that are named for the pins. The design itself has more of them.
    fn is_whole(&self, role: Role, scope: &str) -> bool {
        let further = if role == Role::Port { &[LinePin::StreamValid.name()][..] } else { &OFFER_PINS };
        self.fits(role, scope) && further.iter().any(|pin| self.has(scope, pin))
    }

    fn is_partners(&self, scope: &str) -> bool {
        outward(scope).any(|scope| self.has(scope, "is_bbcredit_partner"))
    }

    /// Whether the two scopes show the same port or engine.
    fn are_one(&self, role: Role, first: &str, second: &str) -> bool {
        let signal = |scope| self.names.signal(scope, self.needed(role, scope)[0]).map(|at| &self.names.signals[at]);
        signal(first).zip(signal(second)).is_some_and(|(first, second)| first.is_alias_of(second))
    }

    fn place(&self, given: Option<String>) -> Result<(Role, String), JudgeError> {
        const ROLES: [Role; 2] = [Role::Port, Role::Engine];
        if let Some((scope, role)) =
            given.as_ref().and_then(|it| Some((it, ROLES.into_iter().find(|&role| self.fits(role, it))?)))
        {
            return Ok((role, scope.clone()));
        }
        let within = given.unwrap_or_default();
        let scopes: Vec<_> = self.names.scopes().into_iter().filter(|scope| is_within(scope, &within)).collect();
        let own: Vec<_> = scopes.iter().filter(|scope| !self.is_partners(scope)).collect();
        for role in ROLES {
            let fitting: Vec<_> = own.iter().copied().filter(|scope| self.fits(role, scope)).collect();
            let mut outermost: Vec<&String> = Vec::new();
            for scope in &fitting {
                if !outermost.iter().any(|outer| is_within(scope, outer) || self.are_one(role, outer, scope)) {
                    outermost.push(scope);
                }
            }
            let Some(&first) = outermost.first() else { continue };
            if outermost.len() > 1 {
                return Err(JudgeError::SeveralScopes(outermost.into_iter().cloned().collect()));
            }
            let views = || fitting.iter().filter(|scope| self.are_one(role, first, scope));
            let best = views().find(|it| self.is_whole(role, it)).or_else(|| views().find(|it| self.has(it, "reset")));
            return Ok((role, best.unwrap_or(&first).to_string()));
        }
        Err(self.missing(&own, &within))
    }

    /// What the likeliest scope lacks.
    fn missing(&self, scopes: &[&String], within: &str) -> JudgeError {
        let lacking = |role| {
            let shown = |scope: &&&String| self.needed(role, scope).iter().filter(|pin| self.has(scope, pin)).count();
            let scope = scopes.iter().rev().max_by_key(shown).map_or(within, |scope| scope);
            let pins = self.needed(role, scope);
            let absent: Vec<_> = pins
                .iter()
                .filter(|pin| !self.has(scope, pin))
                .map(|&pin| (pin, self.names.nearest(pin, within)))
                .collect();
            (absent.iter().map(|(_, (likeness, _))| 1.0 - likeness).sum::<f64>() / pins.len() as f64, absent)
        };
        let (port, engine) = (lacking(Role::Port), lacking(Role::Engine));
        let absent = if engine.0 < port.0 { engine.1 } else { port.1 };
        JudgeError::Missing(absent.into_iter().map(|(pin, (_, nearest))| (pin.into(), nearest)).collect())
    }

    /// An error if `pin` seems to be in `scope` under another name, which matches `pattern`.
    fn refuse_alike(&self, pin: &str, scope: &str, pattern: &str) -> Result<(), JudgeError> {
        let pattern = Regex::new(pattern).expect("the patterns are constants");
        let flags = self.names.signals.iter().filter(|it| (scope.is_empty() || it.scope == scope) && it.width() == 1);
        let alike: Vec<_> = flags.filter(|it| pattern.is_match(&it.name)).map(Signal::path).take(3).collect();
        if alike.is_empty() { Ok(()) } else { Err(JudgeError::Missing(vec![(pin.into(), alike)])) }
    }

    fn flag(&self, scope: &str, pin: &str) -> Result<Option<Probe>, JudgeError> {
        match self.names.probe(scope, pin)? {
            Some(Probe { signal, width: width @ 2.., .. }) => {
                let name = &self.names.signals[signal].name;
                Err(JudgeError::Flag(format!("`{name}` has {width} bits; take one, as in --port '{pin}={name}[0]'")))
            }
            probe => Ok(probe),
        }
    }

    /// It may be in an outer scope, and a table needs none.
    fn clock(&self, scope: &str) -> Result<Option<Probe>, JudgeError> {
        match outward(scope).find(|scope| self.has(scope, "clock")) {
            Some(scope) => self.flag(scope, "clock"),
            // With its clock among the columns, a table has two rows for each sample.
            None if self.header.is_table => self.refuse_alike("clock", scope, "(?i)(clk|clock)$").map(|()| None),
            None => Err(JudgeError::Missing(vec![("clock".into(), self.names.nearest("clock", "").1)])),
        }
    }

    fn engine(&self, scope: &str) -> Result<Vec<Option<Probe>>, JudgeError> {
        // A reset that went unseen would look like a breach.
        if !self.has(scope, "reset") {
            self.refuse_alike("reset", scope, "(?i)(^|_)[asn]?(rst|reset)")?;
        }
        let is_flag = |pin| pin == "reset" || STROBE_PINS.contains(&pin) || OFFER_PINS.contains(&pin);
        let probe = |pin| if is_flag(pin) { self.flag(scope, pin) } else { self.names.probe(scope, pin) };
        recorded_pins().into_iter().map(probe).collect()
    }

    fn line(&self, scope: &str, clock: Option<Probe>, options: &Options) -> Result<Vec<Option<Probe>>, JudgeError> {
        use LinePin::{Offers, RxControl, RxData, SinkBeat, TxControl, TxData};
        // A node is judged by its words before its fault injector.
        let has_tap =
            !self.names.is_renamed(TxData.name()) && ["tap_data", "tap_control"].iter().all(|pin| self.has(scope, pin));
        let name = |pin| {
            if has_tap && matches!(pin, TxData | TxControl) {
                pin.name_in_waveform().unwrap_or_default()
            } else {
                self.name(pin)
            }
        };
        let mut probes =
            LinePin::ALL.iter().map(|&pin| self.names.probe(scope, name(pin))).collect::<Result<Vec<_>, _>>()?;

        let signal = |at: usize| &self.names.signals[at];
        let stream_clock = self.names.signal(scope, "axis_clock");
        let is_apart =
            stream_clock.is_some_and(|it| !clock.is_some_and(|clock| signal(it).is_alias_of(signal(clock.signal))));
        if is_apart || options.lanes > 1 || STREAM.iter().any(|&pin| probes[pin as usize].is_none()) {
            STREAM.into_iter().chain([SinkBeat]).for_each(|pin| probes[pin as usize] = None);
        }
        probes[Offers as usize].take_if(|_| is_apart);

        let width = |pin: LinePin| probes[pin as usize].map_or(0, |probe| probe.width);
        let bits = width(TxData);
        let misfit = [TxData, RxData].into_iter().find(|&pin| width(pin) != bits || !matches!(bits, 32 | 64));
        match misfit.or_else(|| [TxControl, RxControl].into_iter().find(|&pin| width(pin) % (bits / 32) != 0)) {
            Some(pin) => Err(JudgeError::Width { pin: pin.name(), bits: width(pin) }),
            None => Ok(probes),
        }
    }
}
