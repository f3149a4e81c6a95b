//! The real binary, through rusb and libusb, against the emulated FTDI chips of `tests/usb/`.

use std::io::{BufRead, BufReader, Lines, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Command, Stdio};
use std::sync::LazyLock;

use bbcredit::watch::Record;

use super::watch::records;
use super::{Background, Served, eventually, once_drained};
use crate::support::{Run, repo_root};

static EMULATOR: LazyLock<PathBuf> = LazyLock::new(|| {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("ftdi-bus");
    let script =
        r#"cc -O1 -Wall -o "$0.$$" tests/usb/*.c $(pkg-config --cflags --libs umockdev-1.0) && mv "$0.$$" "$0""#;
    let built = Command::new("sh").args(["-c", script]).arg(&program).current_dir(repo_root()).status().unwrap();
    assert!(built.success(), "the USB tests need umockdev and libumockdev-dev, which ./dev setup installs");
    program
});

/// Emulated chips in front of a virtual board.
struct Usb {
    emulator: Background,
    output: Lines<BufReader<ChildStdout>>,
    root: String,
    _board: Served,
}

impl Usb {
    /// `chips` is a kind, a packet size and a serial number for each.
    fn with(chips: &str) -> Self {
        let board = Served::start();
        let mut command = Command::new("umockdev-wrapper");
        command.arg(&*EMULATOR).arg(board.device.rsplit(':').next().unwrap()).args(chips.split_whitespace());
        let mut emulator = Background::spawn(command.stdin(Stdio::piped()));
        let mut output = BufReader::new(emulator.0.stdout.take().unwrap()).lines();
        let root = output.next().unwrap().unwrap();
        Self { emulator, output, root, _board: board }
    }

    /// Changes the first chip, and returns what the host has done since the last change.
    fn tell(&mut self, change: &str) -> Vec<String> {
        writeln!(self.emulator.0.stdin.as_ref().unwrap(), "{change}").unwrap();
        let events: Vec<_> = self.output.by_ref().map(Result::unwrap).take_while(|line| line != "ok").collect();
        assert!(!events.iter().any(|event| event.starts_with("violation")), "{events:?}");
        events
    }

    fn events(&mut self) -> Vec<String> {
        self.tell("held 0")
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new("umockdev-wrapper");
        command.arg(env!("CARGO_BIN_EXE_bbcredit")).args(line.split_whitespace());
        command.env("UMOCKDEV_DIR", &self.root).env_remove("BBCREDIT_DEVICE");
        command
    }

    fn run(&self, line: &str) -> Run {
        finished(self.command(line))
    }
}

impl Drop for Usb {
    /// At the end of its input the emulator removes its files.
    fn drop(&mut self) {
        let _ = self.emulator.0.wait();
    }
}

fn finished(mut command: Command) -> Run {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// Loses three R_RDYs among 32 frames, and checks the counters.
fn assert_counters_are_right(usb: &mut Usb) {
    usb.run("inject rrdy-lost@next=3").exits(0);
    usb.run("set --port a --frames 32 --frame-bytes 1000").exits(0);
    let ports = once_drained(|| usb.run("show --json").exits(0).json(), 32);
    assert_eq!((&ports["a"]["bb_scr_credits_restored"], &ports["a"]["bytes_out"]), (&3.into(), &32_000.into()));
    assert_eq!((&ports["b"]["frames_in"], &ports["b"]["sink_good_frames"]), (&32.into(), &32.into()));
    assert_eq!(usb.events()[..3], ["tty taken", "claimed", "tty returned"]);
}

#[test]
fn counters_are_right_through_an_ft231x() {
    assert_counters_are_right(&mut Usb::with("ft231x 64 K001"));
}

#[test]
fn counters_are_right_through_an_ft2232h_with_replies_across_512_byte_packets() {
    let mut usb = Usb::with("ft2232h 512 V001");
    usb.tell("padded 1");
    assert_counters_are_right(&mut usb);
}

#[test]
fn counters_are_right_through_a_full_speed_ft2232h_and_then_with_split_transfers() {
    let mut usb = Usb::with("ft2232h 64 V001");
    usb.run("show").exits(0).prints("Port b is up");
    usb.tell("split 1");
    assert_counters_are_right(&mut usb);
}

#[test]
fn counters_are_right_when_bytes_are_corrupted_both_ways() {
    let mut usb = Usb::with("ft231x 64 K001");
    usb.tell("spoil 5");
    assert_counters_are_right(&mut usb);
    let uart = usb.run("show --json").exits(0).json()["uart"].take();
    assert!(uart["retries"].as_u64() >= Some(3) && uart["line_errors"].as_u64() >= Some(3), "{uart}");
}

#[test]
fn silence_a_stalled_chip_and_garbage_each_end_in_a_message() {
    let mut usb = Usb::with("ft2232h 512 V001");
    for (trouble, message) in
        [("silent", "does not answer"), ("stalled", "does not answer"), ("scrambled", "no valid reply")]
    {
        usb.tell(&format!("{trouble} 1"));
        usb.run("clear").exits(3).complains("usb:V001").complains(message).complains("help: load a bitstream");
        assert_eq!(usb.tell(&format!("{trouble} 0")), ["tty taken", "claimed", "tty returned"]);
    }
}

#[test]
fn no_board_and_a_busy_one_each_have_their_message() {
    let mut usb = Usb::with("ft231x 64 K001");
    usb.tell("held 1");
    usb.run("show").exits(3).complains("usb:K001 is in use").complains("help: close the terminal program");
    assert_eq!(usb.tell("plugged 0"), [""; 0]);
    usb.run("show").exits(3).complains("no board found").complains("help: plug in");
    usb.run("devices").exits(0).prints("no board found");
}

#[test]
fn nothing_is_detached_when_another_program_lets_go_just_after_a_refused_claim() {
    let mut usb = Usb::with("ft231x 64 K001");
    usb.tell("leaving 1");
    usb.run("show").exits(0).prints("Port a is up");
    assert_eq!(usb.events(), ["claimed"]);
}

#[test]
fn of_several_chips_none_is_touched_until_one_is_picked() {
    let mut usb = Usb::with("ft231x 64 K001 ft2232h 512 TWIN ft2232h 512 TWIN");
    usb.run("show").exits(3).complains("usb:K001, usb:1-2, usb:1-3").complains("help: pick one");
    usb.run("show --device usb:K002").exits(3).complains("no board is usb:K002");
    usb.run("devices").exits(0).prints("usb:K001  FT231X at socket 1-1").prints("usb:1-3  FT2232H");
    assert_eq!(usb.events(), [""; 0]);

    usb.run("show --device usb:1-3").exits(0).prints("Port a is up");
    usb.tell("scrambled 1");
    let devices = usb.run("devices --probe --json").exits(0).json()["devices"].take();
    assert!(devices[0]["problem"].as_str().unwrap().contains("no valid reply"));
    assert_eq!(devices[1]["board"]["kind"], "virtual");
}

#[test]
fn a_chip_that_may_not_be_opened_is_listed_with_the_udev_rule() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    let usb = Usb::with("ft231x 64 K001");
    let node = Path::new(&usb.root).join("dev/bus/usb/001/002");
    std::fs::set_permissions(&node, PermissionsExt::from_mode(0o444)).unwrap();
    let run = |line| {
        if node.metadata().unwrap().uid() != 0 {
            return usb.run(line);
        }
        // Root may open anything, unless it gives that right up.
        let (plain, mut command) = (usb.command(line), Command::new("setpriv"));
        command.args(["--bounding-set=-dac_override", "--inh-caps=-dac_override"]);
        command.arg(plain.get_program()).args(plain.get_args()).env("UMOCKDEV_DIR", &usb.root);
        finished(command)
    };
    run("show --device usb:K001").exits(3).complains("no permission to open usb:1-1").complains("70-bbcredit.rules");
    run("devices").exits(0).prints("no permission").prints("70-bbcredit.rules");
    assert!(repo_root().join("packaging/70-bbcredit.rules").is_file());
}

#[test]
fn a_watch_shares_the_chip_survives_a_replug_and_marks_the_gap() {
    let (mut usb, folder) = (Usb::with("ft231x 64 K001"), tempfile::tempdir().unwrap());
    let log = folder.path().join("soak.csv");
    let watch = Background::spawn(usb.command("watch --port a --interval 300ms --log").arg(&log));
    let ends_in_gap = |wanted| records(&log).pop().filter(|last| matches!(last, Record::Gap { .. }) == wanted);
    eventually(|| ends_in_gap(false));
    usb.run("set --port a --frames 5").exits(0);
    assert_eq!(usb.tell("plugged 0").iter().filter(|event| event.starts_with("tty")).count(), 1);
    let gap = eventually(|| ends_in_gap(true));
    assert!(matches!(gap, Record::Gap { cause, .. } if cause == "usb:K001 was disconnected"));
    usb.tell("plugged 1");
    assert!(matches!(eventually(|| ends_in_gap(false)), Record::Sample(sample) if sample.get("frames_out") == 5));

    let (status, printed) = watch.interrupt();
    assert_eq!((status, printed.matches("gap: usb:K001 was disconnected").count()), (Some(0), 1));
    assert_eq!(usb.events().last().unwrap(), "tty returned");
}
