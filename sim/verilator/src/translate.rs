//! From Verilog to C++.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::tools::{run, verilator};
use crate::{BuildError, Verilator};

/// A whole design. Nothing outside it is read, so its hash names what is built from it.
#[derive(Clone, Debug, Default, Hash)]
pub struct Sources {
    /// The top module, a plain identifier.
    pub top: String,
    /// The name and text of each Verilog file, in order, and of any C or C++ file that they call.
    pub files: Vec<(String, String)>,
    /// Further arguments for Verilator.
    pub arguments: Vec<String>,
    /// The clocks of a design that is driven by its exported tasks, and not by Verilator's scheduler. The tasks are
    /// `TOP_on_CLOCK` for each clock, `TOP_settle` and `TOP_rouse`.
    pub called_clocks: Vec<String>,
    /// If there are any, only these variables of the top module are [listed](crate::Model::variables), each under its path.
    pub paths: BTreeMap<String, String>,
    /// What the design says of itself, which its [models](crate::Model::manifest) carry.
    pub manifest: String,
    /// The name of the instances, in a watched design, whose [unknown values](crate::Unknown) may be other than zero.
    pub guest: Option<String>,
}

/// Which way a port points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are Verilog's")]
pub enum Direction {
    Input,
    Output,
    Inout,
}

/// A port of a top module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Port {
    /// As in the source, without the backslash of an escaped name.
    pub name: String,
    /// Which way it points.
    pub direction: Direction,
    /// In bits; of one element, if it is an array.
    pub width: u32,
    /// The index of its least significant bit.
    pub lowest_bit: i32,
    /// Whether it is an unpacked array.
    pub is_array: bool,
}

impl Sources {
    /// The design in `text`, as the one file `TOP.v`.
    pub fn single(top: &str, text: &str) -> Self {
        Self { top: top.into(), files: vec![(format!("{top}.v"), text.into())], ..Self::default() }
    }

    /// Whether a file of this name is for the C++ compiler.
    pub fn is_foreign(name: &str) -> bool {
        [".c", ".cc", ".cpp"].iter().any(|extension| name.ends_with(extension))
    }

    /// Runs Verilator in the empty folder `folder`. Returns the names of the C++ files that it wrote.
    pub(crate) fn translate(&self, folder: &Path) -> Result<Vec<String>, BuildError> {
        for (name, text) in &self.files {
            fs::write(folder.join(name), text)?;
        }
        let attempt = |more: &[&str]| {
            let mut command = verilator();
            // Unwritten state reads as zero, as it does on an FPGA.
            command.current_dir(folder).args(["--cc", "-O3", "--x-assign", "0", "--x-initial", "0"]).args(more);
            command.args(&self.arguments).args(["--Mdir", ".", "--top-module", &self.top, "--prefix", &self.class()]);
            run(command.args(self.files.iter().map(|(name, _)| name).filter(|name| !Self::is_foreign(name))))
        };
        match attempt(&[]) {
            // It can assign to an array in a loop only by unrolling it. Unrolling all loops would slow every build.
            Err(BuildError::ToolFailed { output, .. }) if output.contains("BLKLOOPINIT") => {
                attempt(&["--unroll-count", "70000", "--unroll-stmts", "10000000"])
            }
            other => other,
        }
        .map_err(BuildError::blame_design)?;

        let mut written = Vec::new();
        for entry in fs::read_dir(folder)? {
            let name = entry?.file_name().into_string().ok();
            written.extend(name.filter(|name| name.starts_with(&self.class()) && name.ends_with(".cpp")));
        }
        written.sort();
        Ok(written)
    }

    pub(crate) fn class(&self) -> String {
        format!("V{}", self.top)
    }
}

impl Verilator {
    /// The ports of the top module.
    ///
    /// # Errors
    /// If Verilator refuses the design.
    pub fn ports(&self, sources: &Sources) -> Result<Vec<Port>, BuildError> {
        let folder = self.cache.entry("ports", sources, |folder| sources.translate(folder).map(drop))?;
        // Verilator's XML and JSON outputs each exist in only some versions; the model's header is in all.
        let header = fs::read_to_string(folder.join(sources.class() + ".h"))?;
        Ok(header.lines().filter_map(port).collect())
    }
}

/// Reads a line such as `VL_IN16(&tx_credits,15,0);` or `VL_OUT8((&lanes)[4],0,0);`.
fn port(line: &str) -> Option<Port> {
    let (kind, fields) = line.trim().strip_prefix("VL_")?.split_once('(')?;
    let direction = match kind.trim_end_matches(|c: char| c.is_ascii_digit() || c == 'W') {
        "IN" => Direction::Input,
        "OUT" => Direction::Output,
        "INOUT" => Direction::Inout,
        _ => return None,
    };
    let mut fields = fields.trim_end_matches([')', ';']).split(',');
    let declarator = fields.next()?;
    let mut bound = || fields.next()?.trim().parse::<i32>().ok();
    let (highest_bit, lowest_bit) = (bound()?, bound()?);
    let (width, is_array) = (highest_bit.abs_diff(lowest_bit) + 1, declarator.contains('['));
    let name = declarator.trim_start_matches(['(', '&']).split([')', '[']).next()?;
    Some(Port { name: verilog_name(name), direction, width, lowest_bit, is_array })
}

/// Verilator puts a prefix on words of C++, and writes `__0XX` for a byte that C++ does not allow.
pub(crate) fn verilog_name(name: &str) -> String {
    let mut rest = name.strip_prefix("__SYM__").unwrap_or(name);
    let mut plain = String::new();
    while let Some(first) = rest.chars().next() {
        let escaped = rest.strip_prefix("__0").and_then(|digits| u8::from_str_radix(digits.get(..2)?, 16).ok());
        plain.push(escaped.map_or(first, char::from));
        rest = &rest[if escaped.is_some() { 5 } else { first.len_utf8() }..];
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ports_get_their_verilog_names_back() {
        let read = |line| port(line).map(|port| (port.name, port.direction, port.width, port.is_array));
        assert_eq!(read("  VL_IN8(&tx___05Fsent,0,0);"), Some(("tx__sent".into(), Direction::Input, 1, false)));
        assert_eq!(
            read("VL_OUTW(&io__02ea__05b0__05d,69,0,3);"),
            Some(("io.a[0]".into(), Direction::Output, 70, false))
        );
        assert_eq!(read("VL_INOUT16((&__SYM__auto)[4],0,8);"), Some(("auto".into(), Direction::Inout, 9, true)));
        assert_eq!(read("VL_UNCOPYABLE(Vtop);"), None);
    }
}
