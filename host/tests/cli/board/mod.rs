//! The commands for a board, against the Verilated one.

mod carry;
mod commands;
mod device;
mod earned;
mod errors;
mod pair;
mod qualify;
mod soak;
#[cfg(target_os = "linux")]
mod usb;
mod watch;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::{self, Run, bbcredit};

/// A process that ends with the test.
pub struct Background(pub Child);

impl Background {
    pub fn spawn(command: &mut Command) -> Self {
        Self(command.stdout(Stdio::piped()).spawn().unwrap())
    }

    /// Presses Ctrl-C, and returns the exit status and what was printed.
    #[cfg(unix)]
    pub fn interrupt(mut self) -> (Option<i32>, String) {
        assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", self.0.id())]).status().unwrap().success());
        let printed = std::io::read_to_string(self.0.stdout.take().unwrap()).unwrap();
        (self.0.wait().unwrap().code(), printed)
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// `bbcredit serve` on a free port, with the frames of its login cleared from the counters.
pub struct Served {
    /// The value for `--device`. For two boards, the flag comes again inside it.
    pub device: String,
    _process: Background,
}

impl Served {
    pub fn start() -> Self {
        Self::with("")
    }

    /// A Versa, with these further flags.
    pub fn versa(flags: &str) -> Self {
        Self::with(&format!("--board versa {flags}"))
    }

    /// Two Versas that are cabled together.
    pub fn pair(flags: &str) -> Self {
        Self::versa(&format!("--listen 127.0.0.1:0 {flags}"))
    }

    fn with(flags: &str) -> Self {
        let arguments = ["serve", "--listen", "127.0.0.1:0", "--idle-cpu", "25%"];
        let mut process = Background::spawn(support::command().args(arguments).args(flags.split_whitespace()));
        let line = BufReader::new(process.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let board = Self { device: line.split_once("--device ").unwrap().1.into(), _process: process };
        board.run("clear").exits(0);
        board
    }

    pub fn open(&self) -> bbcredit::transport::Board {
        let addresses: Vec<_> = self.device.split(" --device ").map(|it| it.parse().unwrap()).collect();
        bbcredit::transport::open_link(&addresses).unwrap()
    }

    pub fn run(&self, line: &str) -> Run {
        bbcredit(&format!("{line} --device {}", self.device))
    }

    pub fn json(&self, line: &str) -> Value {
        self.run(&format!("{line} --json")).exits(0).json()
    }
}

/// The number at `pointer`.
#[track_caller]
pub fn number(value: &Value, pointer: &str) -> f64 {
    value.pointer(pointer).and_then(Value::as_f64).unwrap_or_else(|| panic!("no {pointer} in {value:#}"))
}

/// The names of the checks of a `qualify` in which `key` is false.
pub fn checks_without<'a>(report: &'a Value, key: &str) -> Vec<&'a str> {
    let checks = report["checks"].as_array().unwrap().iter().filter(|check| check[key] == false);
    checks.map(|check| check["name"].as_str().unwrap()).collect()
}

/// Polls until `attempt` gives something. The limit is only there to end a test that has failed.
#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(300), "it never happened");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// The ports, as `show` gives them once `a` has sent all its frames and has all its credit back.
#[track_caller]
pub fn once_drained(show: impl Fn() -> Value, frames: u64) -> Value {
    let is_drained = |a: &Value| a["frames_out"] == frames && a["tx_credit_remaining"] == a["tx_credits"];
    eventually(|| Some(show()["ports"].take()).filter(|ports| is_drained(&ports["a"])))
}
