//! Gathers the name and doc comments of every block, for the exporter to put in the Verilog.
//!
//! It reads lines and not syntax, since some blocks are declared inside macros.

use std::error::Error;
use std::fmt::Write as _;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src");
    let mut table = String::new();
    describe_folder(Path::new("src"), &mut table)?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("descriptions.rs"), format!("&[\n{table}]"))?)
}

fn describe_folder(folder: &Path, table: &mut String) -> Result<(), Box<dyn Error>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, std::io::Error>>()?;
    paths.sort();
    for path in paths {
        if path.is_dir() {
            describe_folder(&path, table)?;
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            describe_file(&fs::read_to_string(path)?, table)?;
        }
    }
    Ok(())
}

fn describe_file(source: &str, table: &mut String) -> Result<(), std::fmt::Error> {
    let (mut doc, mut derives_block, mut in_struct, mut has_more) = (Vec::new(), None, false, false);
    for line in source.lines().map(str::trim) {
        if let Some(text) = line.strip_prefix("///") {
            doc.push(text.trim());
            continue;
        } else if line.starts_with("#[") {
            let is_gateware = line.contains("Logic") || line.contains("join");
            derives_block = derives_block.or(is_gateware.then(|| line.contains("LogicBlock")));
            continue;
        }
        let text = std::mem::take(&mut doc).join("\n");
        if let Some((is_block, (_, rest))) = derives_block.take().zip(line.split_once("struct ")) {
            let name = rest.split([' ', '<']).next().unwrap_or_default().replace("$block", "Registers");
            (in_struct, has_more) = (line.ends_with('{'), false);
            if in_struct {
                write!(table, "Description {{ name: {name:?}, is_block: {is_block}, doc: {text:?}, fields: &[")?;
            }
        } else if in_struct && line == "}" {
            in_struct = false;
            writeln!(table, "], has_more: {has_more} }},")?;
        } else if in_struct && (line.starts_with("$(") || line.starts_with([')', '$', '['])) {
            has_more = true;
        } else if let Some((name, kind)) = line.split_once(": ").filter(|_| in_struct) {
            let name = name.rsplit(' ').next().unwrap_or_default();
            write!(table, "Field {{ name: {name:?}, kind: {kind:?}, doc: {text:?} }},")?;
        }
    }
    Ok(())
}
