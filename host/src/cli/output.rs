//! Standard output, for a person or as JSON. Use this and not `println!`, which panics on a
//! closed pipe.

use super::{Advise, Failure, Status};
use anyhow::Context;
use bbcredit::files::Destination;
use serde::Serialize;
use std::fmt::Display;
use std::io::{self, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

const SCHEMA: u32 = 1;

pub(crate) struct Output {
    json: bool,
    closed: AtomicBool,
    /// The JSON object, kept until it is known whether the command fails.
    held: Mutex<Option<String>>,
}

#[derive(Serialize)]
struct Versioned<'a, T> {
    schema: u32,
    #[serde(flatten)]
    body: &'a T,
}

/// A long list, kept as its text. The values would take many times that, and pin the heap between large runs.
#[derive(Default)]
pub(super) struct JsonList(String);

impl JsonList {
    pub(super) fn push(&mut self, item: &impl Serialize) -> Result<(), Failure> {
        self.0 += if self.0.is_empty() { "" } else { "," };
        self.0.extend(format!("{:#}", serde_json::to_value(item)?).lines().flat_map(|line| ["\n    ", line]));
        Ok(())
    }
}

impl Output {
    pub(super) fn new(json: bool) -> Self {
        Self { json, closed: AtomicBool::new(false), held: Mutex::default() }
    }

    /// Whether `--json` was given.
    pub(crate) fn is_json(&self) -> bool {
        self.json
    }

    /// Whether the reader has gone, as after `| head`. Printing then does nothing, so a command
    /// keeps its exit status; one that prints for ever should stop.
    pub(crate) fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Relaxed)
    }

    /// Prints a command's result: `body` under `--json`, and otherwise `text`.
    pub(crate) fn result(&self, body: &impl Serialize, text: impl Display) -> Result<(), Failure> {
        if self.is_json() { self.json(body) } else { self.text(text) }
    }

    /// Prints a struct or a map as one object, with `schema` in front, as the command ends.
    pub(crate) fn json(&self, body: &impl Serialize) -> Result<(), Failure> {
        self.hold(Some(serde_json::to_string_pretty(&Versioned { schema: SCHEMA, body })?));
        Ok(())
    }

    /// The same, with `list` as its last key.
    pub(super) fn json_with_list(&self, body: &impl Serialize, key: &str, list: JsonList) -> Result<(), Failure> {
        let object = serde_json::to_string_pretty(&Versioned { schema: SCHEMA, body })?;
        self.hold(Some(format!("{},\n  \"{key}\": [{}\n  ]\n}}", object.trim_end_matches("\n}"), list.0)));
        Ok(())
    }

    fn hold(&self, object: Option<String>) -> Option<String> {
        std::mem::replace(&mut self.held.lock().expect("nothing panics while it holds the lock"), object)
    }

    /// Prints the object now, for a command that goes on running.
    pub(super) fn flush(&self) -> Result<(), Failure> {
        self.hold(None).map_or(Ok(()), |object| self.text(object))
    }

    /// Under `--json`, prints the command's object, or an empty one, with `error` and `help` as its last keys.
    pub(super) fn error(&self, message: &str, help: &[String]) {
        if self.json {
            let object = self.hold(None).unwrap_or(format!("{{\n  \"schema\": {SCHEMA}\n}}"));
            let keys = serde_json::json!({ "error": message, "help": help });
            // Standard error has the message too, so a failure to write it here adds nothing.
            let _ = self.text(format_args!("{},{}", object.trim_end_matches("\n}"), &format!("{keys:#}")[1..]));
        }
    }

    /// Prints text, and ends the line if the text does not.
    pub(crate) fn text(&self, text: impl Display) -> Result<(), Failure> {
        if self.is_closed() {
            return Ok(());
        }
        let mut text = text.to_string();
        if !text.ends_with('\n') {
            text.push('\n');
        }
        // An output named `-` has the stream to itself.
        let is_displaced = !self.json && Destination::has_standard_output();
        let mut stream: Box<dyn Write> = if is_displaced { Box::new(io::stderr()) } else { Box::new(io::stdout()) };
        match stream.write_all(text.as_bytes()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                self.closed.store(true, Ordering::Relaxed);
                Ok(())
            }
            other => other.context("cannot write to standard output").status(Status::Unavailable),
        }
    }

    /// Prints `warning: ...` to standard error.
    pub(crate) fn warn(&self, warning: impl Display) {
        let _ = writeln!(io::stderr(), "warning: {warning}");
    }
}
