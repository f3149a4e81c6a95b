//! The signals inside a node, as its model dumps them in VCD text.

use std::collections::{BTreeMap, HashMap};
use std::io;

use bbcredit_hdl::guest::GUEST_MODULE;
use vcd::{IdCode, ScopeItem, VarType};

/// A line of a waveform's header.
pub(crate) enum Declaration {
    Scope(String),
    /// Its name and width.
    Signal(String, u32),
    Up,
}

/// All that a waveform declares. Signals are numbered in this order.
#[derive(Default)]
pub(crate) struct Header {
    pub declarations: Vec<Declaration>,
    pub signals: usize,
    /// The signals that are the word clock, which a dump always finds low.
    pub clocks: Vec<usize>,
}

impl Header {
    /// Declares a signal, and returns its number.
    pub fn signal(&mut self, name: &str, width: u32) -> usize {
        self.declarations.push(Declaration::Signal(name.into(), width));
        self.signals += 1;
        self.signals - 1
    }
}

/// Where each signal of one model goes in the waveform.
#[derive(Default)]
pub(crate) struct InnerSignals {
    /// For each code, the number and width of every signal that has its value.
    places: HashMap<IdCode, Vec<(usize, u32)>>,
    clock: Option<IdCode>,
    /// The values that came with the header.
    unwritten: Vec<u8>,
    /// The instances of a guest that have been met. A port has one for each lane.
    guests: usize,
}

impl InnerSignals {
    /// Adds the signals of a model's first dump to `header`: its guest's, and with `all` the rest too.
    pub fn declare(dump: &[u8], all: bool, header: &mut Header) -> io::Result<Self> {
        let mut signals = Self::default();
        if !dump.is_empty() {
            let mut parser = vcd::Parser::new(dump);
            let theirs = parser.parse_header()?;
            signals.unwritten = parser.reader().to_vec();
            signals.add(&theirs.items, all, 0, header);
        }
        Ok(signals)
    }

    /// Verilator's own outermost scope repeats the pins, and is left out.
    fn add(&mut self, items: &[ScopeItem], is_shown: bool, depth: usize, header: &mut Header) {
        for item in items {
            match item {
                ScopeItem::Scope(scope) if is_shown && depth > 0 => {
                    header.declarations.push(Declaration::Scope(scope.identifier.clone()));
                    self.add(&scope.items, true, depth + 1, header);
                    header.declarations.push(Declaration::Up);
                }
                ScopeItem::Scope(scope) if scope.identifier == GUEST_MODULE => {
                    let lane = (self.guests > 0).then(|| format!("lane_{}", self.guests));
                    self.guests += 1;
                    header.declarations.extend(lane.clone().map(Declaration::Scope));
                    self.add(&scope.items, true, depth + 1, header);
                    header.declarations.extend(lane.map(|_| Declaration::Up));
                }
                ScopeItem::Scope(scope) => self.add(&scope.items, is_shown, depth + 1, header),
                ScopeItem::Var(var) if is_shown && depth > 1 && var.var_type != VarType::Real => {
                    let number = header.signal(&var.reference, var.size);
                    if self.clock == Some(var.code) {
                        header.clocks.push(number);
                    } else {
                        self.places.entry(var.code).or_default().push((number, var.size));
                    }
                }
                ScopeItem::Var(var) if depth == 1 && var.reference == "clock" => self.clock = Some(var.code),
                _ => {}
            }
        }
    }

    /// Adds to `changes` the binary digits of each signal that a later dump changes.
    pub fn read(&mut self, dump: &[u8], changes: &mut BTreeMap<usize, Vec<u8>>) {
        let text = [&std::mem::take(&mut self.unwritten), dump].concat();
        for line in text.split(|&byte| byte == b'\n') {
            let (digits, code) = match line {
                [b'b', rest @ ..] => rest.split_at(rest.iter().position(|&byte| byte == b' ').unwrap_or(0)),
                [b'0' | b'1', ..] => line.split_at(1),
                _ => continue,
            };
            let code = str::from_utf8(code).ok().and_then(|code| code.trim().parse::<IdCode>().ok());
            for &(signal, width) in code.and_then(|code| self.places.get(&code)).into_iter().flatten() {
                changes.extend((digits.len() == width as usize).then(|| (signal, digits.into())));
            }
        }
    }
}
