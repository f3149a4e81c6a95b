//! Finding and running the tools.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

use super::FpgaError;

/// Older native builds are passed over: Debian 12's Yosys 0.23, for one, maps to slower logic.
const OLDEST_YOSYS: (u32, u32) = (0, 50);
const OLDEST_NEXTPNR: (u32, u32) = (0, 8);

/// The programs to run, as found on the path.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Toolchain {
    /// Synthesis.
    pub yosys: String,
    /// Place and route.
    pub nextpnr: String,
    /// Bitstream packing.
    pub ecppack: String,
}

impl Toolchain {
    /// Takes each tool's native build if it is recent enough, and otherwise its YoWASP build.
    ///
    /// # Errors
    /// If a tool has neither.
    pub fn find() -> Result<Self, FpgaError> {
        let yosys = choose("yosys", OLDEST_YOSYS)?;
        let nextpnr = choose("nextpnr-ecp5", OLDEST_NEXTPNR)?;
        // The packer must have the same device database as the router.
        let ecppack = nextpnr.replace("nextpnr-ecp5", "ecppack");
        if !is_installed(&ecppack) {
            return Err(FpgaError::ToolMissing { tool: "ecppack", wanted: "ecppack".to_owned() });
        }
        Ok(Self { yosys, nextpnr, ecppack })
    }
}

fn choose(tool: &'static str, oldest: (u32, u32)) -> Result<String, FpgaError> {
    let banner = Command::new(tool).arg("--version").stdin(Stdio::null()).output();
    let native = banner.ok().and_then(|out| version(&String::from_utf8_lossy(&[out.stdout, out.stderr].concat())));
    let portable = format!("yowasp-{tool}");
    if native.is_some_and(|version| version >= oldest) {
        Ok(tool.to_owned())
    } else if is_installed(&portable) {
        Ok(portable)
    } else {
        Err(FpgaError::ToolMissing { tool, wanted: format!("{tool} {}.{} or later", oldest.0, oldest.1) })
    }
}

/// Looks without running, since the first run of a YoWASP tool compiles it.
pub(crate) fn is_installed(program: &str) -> bool {
    let file = format!("{program}{}", std::env::consts::EXE_SUFFIX);
    std::env::var_os("PATH").is_some_and(|path| std::env::split_paths(&path).any(|folder| folder.join(&file).is_file()))
}

/// The first `major.minor` in a tool's banner.
fn version(banner: &str) -> Option<(u32, u32)> {
    banner.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(|word| {
        let mut numbers = word.split('.').map(str::parse);
        Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
    })
}

/// Runs `tool` in `folder`, with all that it prints going to the file `log` there.
///
/// Arguments name files relative to `folder`: a YoWASP tool sees a temporary folder of its own.
pub(crate) fn run(tool: &str, arguments: &[&str], folder: &Path, log: &str) -> Result<(), FpgaError> {
    let log = folder.join(log);
    let opened = File::create(&log).and_then(|file| Ok((file.try_clone()?, file)));
    let (stdout, stderr) = opened.map_err(|error| FpgaError::Io(log.clone(), error))?;
    let mut command = Command::new(tool);
    command.args(arguments).current_dir(folder).stdin(Stdio::null()).stdout(stdout).stderr(stderr);
    let problem = match command.status() {
        Ok(status) if status.success() => return Ok(()),
        Ok(status) => {
            let text = String::from_utf8_lossy(&fs::read(&log).unwrap_or_default()).into_owned();
            text.lines().find(|line| line.contains("ERROR")).map_or(status.to_string(), str::to_owned)
        }
        Err(error) => error.to_string(),
    };
    Err(FpgaError::ToolFailed { tool: tool.to_owned(), problem, log })
}

#[cfg(test)]
mod tests {
    use super::version;

    #[test]
    fn versions_are_read_from_banners() {
        assert_eq!(version("Yosys 0.23 (git sha1 7ce5011c24b)"), Some((0, 23)));
        assert_eq!(version("Yosys 0.57+218 (git sha1 7ebd97216, g++ 13.3.0)"), Some((0, 57)));
        let nextpnr = "\"nextpnr-ecp5\" -- Next Generation Place and Route (Version nextpnr-0.11.1-4-g1a2)";
        assert_eq!(version(nextpnr), Some((0, 11)));
        assert_eq!(version("command not found."), None);
    }
}
