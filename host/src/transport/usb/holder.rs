//! Whether a program has a chip's serial port open. Taking the chip from Linux's driver would hang that program up.

use std::fs;
use std::path::{Path, PathBuf};

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The name of the interface's tty, if it is locked or open. Another user's program shows only by its lock file.
pub(super) fn tty_in_use(root: &Path, socket: &str, interface: u8) -> Option<String> {
    let names = entries(&root.join(format!("sys/bus/usb/devices/{socket}:1.{interface}")));
    let name =
        names.filter_map(|path| Some(path.file_name()?.to_str()?.to_owned())).find(|it| it.starts_with("ttyUSB"))?;
    let (tty, processes) = (format!("/dev/{name}"), root.join("proc"));
    let locker = fs::read_to_string(root.join(format!("run/lock/LCK..{name}"))).ok();
    let is_locked =
        locker.and_then(|id| id.trim().parse::<u32>().ok()).is_some_and(|id| processes.join(id.to_string()).exists());
    let mut open_files = entries(&processes).flat_map(|process| entries(&process.join("fd"))).flat_map(fs::read_link);
    (is_locked || open_files.any(|file| file == Path::new(&tty))).then_some(tty)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_tty_is_in_use_while_a_live_program_has_it_open_or_locked() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        for path in ["sys/bus/usb/devices/1-2:1.1/ttyUSB3", "proc/77/fd", "run/lock"] {
            fs::create_dir_all(root.join(path)).unwrap();
        }
        for (locker, is_used) in [("   77\n", true), ("78", false)] {
            fs::write(root.join("run/lock/LCK..ttyUSB3"), locker).unwrap();
            assert_eq!(tty_in_use(root, "1-2", 1).is_some(), is_used);
        }
        std::os::unix::fs::symlink("/dev/ttyUSB3", root.join("proc/77/fd/4")).unwrap();
        assert_eq!(tty_in_use(root, "1-2", 1).unwrap(), "/dev/ttyUSB3");
        assert_eq!(tty_in_use(root, "1-2", 0), None);
    }
}
