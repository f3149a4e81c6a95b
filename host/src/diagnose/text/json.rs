//! JSON among other text: ours, a switch's, or Ansible's with a switch's text inside.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::own::Source;
use super::{Line, Owner, TextReader, brocade, cisco};
use crate::diagnose::PortFigures;

pub(super) const MAX_JSON_BYTES: usize = 32 << 20;

/// Gathers one object or array from lines.
#[derive(Default)]
pub(super) struct JsonLines {
    text: String,
    depth: isize,
    in_string: bool,
    escaped: bool,
    pub lines: u64,
}

impl JsonLines {
    /// Takes the line if it can begin or continue a value.
    pub fn take(&mut self, line: &str) -> bool {
        let fits = match (self.lines, line.split_at_checked(1)) {
            (0, Some(("{" | "[", rest))) => rest.is_empty() || rest.trim_start().starts_with(['"', '{', '[']),
            (0, _) => false,
            _ if self.in_string || line.is_empty() => true,
            _ => line.starts_with(|c: char| "\"{}[]-,:".contains(c) || c.is_ascii_digit()) || !line.contains(' '),
        };
        if !fits || self.text.len() + line.len() > MAX_JSON_BYTES {
            return false;
        }
        for byte in line.bytes() {
            match (std::mem::take(&mut self.escaped), self.in_string, byte) {
                (false, true, b'\\') => self.escaped = true,
                (false, _, b'"') => self.in_string = !self.in_string,
                (_, false, b'{' | b'[') => self.depth += 1,
                (_, false, b'}' | b']') => self.depth -= 1,
                _ => {}
            }
        }
        self.text.push_str(line);
        self.lines += 1;
        true
    }

    pub fn is_whole(&self) -> bool {
        self.depth <= 0
    }
}

/// The port that a key and its value name.
pub(super) fn owner(key: &str, value: &str) -> Option<Owner> {
    let interface = || cisco::interface(value).filter(|(.., rest)| rest.is_empty()).map(|(_, owner, _)| owner);
    let names_a_port = key.starts_with("interface") || ["name", "port"].contains(&key);
    names_a_port.then(|| interface().or_else(|| brocade::owner(value))).flatten()
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_ascii_lowercase).replace(char::is_control, " ")
}

/// Other tools write a whole number back as `12.0` or `"12"`.
fn plain(value: &Value) -> Value {
    let text = text(value);
    let number = text.strip_suffix(".0").unwrap_or(&text).parse::<serde_json::Number>();
    number.map_or_else(|_| value.clone(), Value::Number)
}

impl TextReader {
    /// Reads the JSON that has been gathered.
    pub(super) fn end_json(&mut self) {
        let json = std::mem::take(&mut self.json);
        if json.lines == 0 {
            return;
        }
        let blocks = self.ports.blocks;
        match serde_json::Deserializer::from_str(&json.text).into_iter::<Value>().next() {
            Some(Ok(value)) if plain(&value["schema"]) == 1 => self.own_json(&value, &Source::default(), ""),
            Some(Ok(value)) => self.other_json(&value),
            _ => {
                self.skipped.damaged_json += 1;
                return self.note_unread("JSON that is cut short, not valid, or over 32 MiB");
            }
        }
        self.flush();
        self.begin(Owner::Nobody);
        self.skipped.lines += if self.ports.blocks == blocks { json.lines } else { 0 };
    }

    /// The `ports` of `show`, `sim` or `watch`, or of each scenario and variant of `run`.
    fn own_json(&mut self, object: &Value, outer: &Source, title: &str) {
        let text_at = |places: &[&str]| places.iter().find_map(|place| object.pointer(place)?.as_str());
        let source = Source {
            device: object["device"].as_str().map(|device| device.replace(char::is_control, "")),
            speed: text_at(&["/speed", "/board/speed"]).and_then(|text| text.parse().ok()).or(outer.speed),
            distance: text_at(&["/distance", "/board/distance", "/board/fibre/distance"])
                .and_then(|text| text.parse().ok()),
        };
        for run in ["scenarios", "variants"].iter().filter_map(|key| object[key].as_array()).flatten() {
            let name = text(&run["name"]);
            let name = name.rsplit('/').next().unwrap_or_default().trim_end_matches(".toml");
            self.own_json(run, &source, format!("{title}/{name}").trim_start_matches('/'));
        }
        let Some(ports) = object["ports"].as_object() else { return };
        self.begin_source(source, title);
        for (name, keys) in ports.iter().filter_map(|(name, keys)| Some((name, keys.as_object()?))) {
            self.begin(Owner::Port(text(&name.as_str().into()), None));
            // Key by key, so that a damaged value costs only itself.
            for (key, value) in keys {
                match PortFigures::deserialize(json!({key: plain(value)})) {
                    Ok(one) => self.block.snapshot.figures.fill_from(&one),
                    Err(_) => {
                        self.block.unread(key, &text(value));
                        self.tally(Line::Unusable, key);
                    }
                }
            }
        }
    }

    fn other_json(&mut self, value: &Value) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.other_json(item)),
            Value::Object(object) => self.object(object),
            Value::String(text) => text.lines().for_each(|line| self.feed(line)),
            _ => {}
        }
    }

    fn object(&mut self, object: &Map<String, Value>) {
        let named = object.iter().find_map(|(key, value)| owner(key, &value.as_str()?.to_ascii_lowercase()));
        let is_port = named.is_some();
        if let Some(owner) = named {
            self.begin(owner);
        }
        for (key, value) in object {
            match value {
                // Ansible gives the same text twice.
                _ if object.contains_key(&format!("{key}_lines")) => {}
                Value::String(text) if text.contains('\n') => self.other_json(value),
                Value::Object(_) | Value::Array(_) => {
                    if let Some(owner) = owner("interface", key).filter(|_| key.contains('/')) {
                        self.begin(owner);
                    }
                    self.other_json(value);
                }
                Value::Null => {}
                _ => self.pair(&text(&key.as_str().into()), &text(value)),
            }
        }
        if is_port {
            self.begin(Owner::Nobody);
        }
    }

    /// A key and its value, from JSON or XML.
    pub(super) fn pair(&mut self, key: &str, value: &str) {
        self.block.keeps_largest = true;
        if matches!(self.owner, Owner::Port(..)) {
            match self.block.value(key, value, None) {
                Line::Unknown => {}
                read => self.tally(read, &format!("{key}: {value}")),
            }
        }
    }
}
