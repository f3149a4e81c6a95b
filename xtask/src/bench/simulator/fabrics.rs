//! How the cost of a fabric grows with its ports.

use std::fmt::Write as _;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Table;
use super::cost::Binary;

const HOSTS_PER_EDGE: usize = 4;

/// A core switch and `edges` more, each with five links. Each host sends to one on the next switch.
fn write(folder: &Path, edges: usize) -> Result<PathBuf> {
    let (hosts, mut text) = (edges * HOSTS_PER_EDGE, String::from("version = 2\n"));
    let names = |letter, count| Vec::from_iter((0..count).map(|number| format!("{letter}{number}")));
    let switches = [vec!["core".into()], names('e', edges)].concat();
    writeln!(text, "fabric = {{ speed = '1G', switches = {switches:?}, devices = {:?} }}", names('h', hosts))?;
    for edge in 0..edges {
        writeln!(text, "[[links]]\nends = ['core', 'e{edge}']")?;
    }
    for host in 0..hosts {
        writeln!(text, "[[links]]\nends = ['h{host}', 'e{}']", host / HOSTS_PER_EDGE)?;
        writeln!(text, "[traffic.h{host}]\nto = 'h{}'\nload = '20%'", (host + HOSTS_PER_EDGE) % hosts)?;
    }
    let path = folder.join(format!("fabric-{edges}.toml"));
    Ok(fs::write(&path, text).map(|()| path)?)
}

pub fn bench(table: &mut Table, ours: &Binary, folder: &Path) -> Result<()> {
    let (small, large) = (write(folder, 5)?, write(folder, 50)?);
    table.paired("CPU time of a fabric of 250 links against 25", ..=12.0, || {
        Ok(ours.scenarios(&large)?.cpu_seconds / ours.scenarios(&small)?.cpu_seconds)
    })?;
    table.paired("Memory of a fabric of 250 links against 25", ..=12.0, || {
        Ok(ours.scenarios(&large)?.megabytes / ours.scenarios(&small)?.megabytes)
    })
}
