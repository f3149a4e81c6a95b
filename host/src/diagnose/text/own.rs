//! What our own `sim` and `show` print beyond labelled counters: headings, and JSON.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::diagnose::PortFigures;
use crate::driver::PortId;
use crate::units::{Distance, Speed};

const MAX_JSON_BYTES: usize = 1 << 20;

/// Where the ports that follow are, and what their link is.
#[derive(Default)]
pub(super) struct Source {
    /// A board's address. A simulation has none, and is never a later snapshot of another.
    pub device: Option<String>,
    pub speed: Option<Speed>,
    pub distance: Option<Distance>,
}

/// `4g over 10km (round trip ...` or `usb:1: ulx3s board, 2 ports at 2g`.
pub(super) fn heading(line: &str) -> Option<Source> {
    if line.ends_with(" cycles") {
        let (speed, distance) = line.split_once(" (round trip ")?.0.split_once(" over ")?;
        return Some(Source { device: None, speed: Some(speed.parse().ok()?), distance: Some(distance.parse().ok()?) });
    }
    let (device, rest) =
        Some(line).filter(|line| line.starts_with("usb") || line.starts_with("tcp:"))?.split_once(": ")?;
    let speed = rest.split_once(" board, ")?.1.split_once(" at ").and_then(|(_, speed)| speed.parse().ok());
    Some(Source { device: Some(device.into()), speed, distance: None })
}

pub(super) fn emulated_fibre(line: &str) -> Option<Distance> {
    line.strip_prefix("emulated fibre:")?.split(',').next()?.trim().parse().ok()
}

/// Gathers a JSON object from lines, which may have other text round them.
#[derive(Default)]
pub(super) struct JsonLines {
    text: String,
    depth: isize,
    pub lines: u64,
}

impl JsonLines {
    /// Takes the line if it can begin or continue an object.
    pub fn take(&mut self, line: &str) -> bool {
        let fits = match self.lines {
            0 => line == "{" || line.starts_with("{\"") || line.starts_with("{ \""),
            _ => line.is_empty() || line.starts_with(|c: char| "\"{}[]-".contains(c) || c.is_ascii_digit()),
        };
        if !fits || self.text.len() + line.len() > MAX_JSON_BYTES {
            return false;
        }
        self.text.push_str(line);
        self.depth += line.matches('{').count() as isize - line.matches('}').count() as isize;
        self.lines += 1;
        true
    }

    pub fn is_whole(&self) -> bool {
        self.depth <= 0
    }

    /// The object's ports, if it is one of ours.
    ///
    /// # Errors
    /// If it looks like ours and is not JSON.
    pub fn read(&self) -> Result<Option<Document>, serde_json::Error> {
        if !self.text.contains("\"schema\"") {
            return Ok(None);
        }
        let object: Value = serde_json::from_str(&self.text)?;
        let Some(named) = object["ports"].as_object().filter(|_| plain(&object["schema"]) == 1) else {
            return Ok(None);
        };
        let text_at = |places: [&str; 2]| places.into_iter().find_map(|place| object.pointer(place)?.as_str());
        let source = Source {
            device: object["device"].as_str().map(|device| device.replace(char::is_control, "")),
            speed: text_at(["/speed", "/board/speed"]).and_then(|text| text.parse().ok()),
            distance: text_at(["/distance", "/board/fibre/distance"]).and_then(|text| text.parse().ok()),
        };
        let (mut ports, mut damaged) = (Vec::new(), 0);
        for (id, keys) in named.iter().filter_map(|(name, keys)| Some((name.parse().ok()?, keys.as_object()?))) {
            // Key by key, so that a damaged value costs only itself.
            let mut figures = PortFigures::default();
            for (key, value) in keys {
                match PortFigures::deserialize(json!({key: plain(value)})) {
                    Ok(one) => figures.fill_from(&one),
                    Err(_) => damaged += 1,
                }
            }
            ports.push((id, figures));
        }
        Ok(Some(Document { source, ports, damaged }))
    }
}

/// What one JSON object held.
pub(super) struct Document {
    pub source: Source,
    pub ports: Vec<(PortId, PortFigures)>,
    /// Values that are not of their key's type.
    pub damaged: u64,
}

/// Other tools write a whole number back as `12.0` or `"12"`.
fn plain(value: &Value) -> Value {
    let text = value.as_str().map_or_else(|| value.to_string(), String::from);
    let number = text.strip_suffix(".0").unwrap_or(&text).parse::<serde_json::Number>();
    number.map_or_else(|_| value.clone(), Value::Number)
}
