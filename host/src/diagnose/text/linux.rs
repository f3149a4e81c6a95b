//! Linux's `fc_host` statistics: sysfs itself, `grep -r` or `head` of it, and `systool`.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use super::{Owner, labels};
use crate::diagnose::PortKind;

fn is_host(name: &str) -> bool {
    name.strip_prefix("host").is_some_and(|number| number.parse::<u16>().is_ok())
}

pub(super) fn owner(host: &str) -> Owner {
    Owner::Port(host.into(), Some(PortKind::Host))
}

/// The host that a line names, and what follows its path: `rx_frames:0x7`, `rx_frames` or nothing.
pub(super) fn host_in(line: &str) -> Option<(&str, &str)> {
    if let Some(name) = line.strip_prefix("class device = ") {
        return Some((name.trim_matches('"'), "")).filter(|(name, _)| is_host(name));
    }
    let line = line.trim_start_matches("==> ").trim_end_matches(" <==");
    let path = line.split(':').next().filter(|path| !path.contains(' '))?;
    let (folders, _) = path.rsplit_once('/')?;
    Some((folders.rsplit('/').find(|part| is_host(part))?, &line[folders.len() + 1..]))
}

/// What `grep -r` would print of a host's folder or of its `statistics`, if `path` is one.
/// Only files with a known or worrying name are opened, since others in sysfs are slow or cannot be read.
pub(super) fn as_text(path: &Path) -> Option<String> {
    let path = path.canonicalize().ok()?;
    let host = if path.ends_with("statistics") { path.parent()? } else { &path };
    let name = host.file_name()?.to_str().filter(|name| is_host(name))?;
    let mut text = String::new();
    for file in [host.to_owned(), host.join("statistics")].iter().flat_map(fs::read_dir).flatten().flatten() {
        let (key, mut value) = (file.file_name().to_string_lossy().into_owned(), String::new());
        if (labels::meaning(&key, None).is_some() || labels::sounds_grave(&key)) && file.path().is_file() {
            let _ = File::open(file.path()).and_then(|file| file.take(64).read_to_string(&mut value));
            text += &format!("{name}/{key}:{}\n", value.trim());
        }
    }
    (!text.is_empty()).then_some(text)
}
