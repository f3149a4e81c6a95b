//! The core's C driver.

use std::fs;

use bbcredit_hdl::registers::{lab, node};

use crate::far_end::with_bbcredit;
use crate::generate::quietly;
use crate::integration::{generated, in_repo};

const STRICT: [&str; 7] = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Werror", "-O2"];

#[test]
fn it_is_freestanding_and_the_cores_files_hold_only_the_cores_registers() {
    let folder = generated("--block core --block transceiver --prefix Fc0 --speed 16G");
    quietly(
        folder.path(),
        "cc",
        &[&STRICT[..], &["-ffreestanding", "-fno-stack-protector", "-c", "Fc0_core.c"]].concat(),
    );
    assert_eq!(quietly(folder.path(), "nm", &["--undefined-only", "Fc0_core.o"]), "");
    let foreign: Vec<_> = node::ALL.iter().filter(|it| !node::OF_PORT.contains(it)).chain(lab::ALL).collect();
    for file in ["core.h", "core.c", "registers.h", "registers.json", "registers.md", "registers.rdl"] {
        let text = fs::read_to_string(folder.path().join(format!("Fc0_{file}"))).unwrap().to_lowercase();
        let found: Vec<_> =
            foreign.iter().map(|it| it.name).chain(["rrdy-lost", "rrdy_lost"]).filter(|it| text.contains(it)).collect();
        assert!(found.is_empty() && text.contains("interrupt_mask") && !text.contains("@prefix@"), "{file}: {found:?}");
    }
}

#[test]
fn it_refuses_bad_settings_and_never_hangs_on_a_dead_bus() {
    let folder = generated("--block core --speed 16G");
    let sources = ["-I.", "-o", "refusals", "bbcredit_core.c", &in_repo("tests/driver/refusals.c")];
    quietly(folder.path(), "cc", &[&STRICT[..], &sources].concat());
    quietly(folder.path(), folder.path().join("refusals").to_str().unwrap(), &[]);
}

/// With `+bug`, the core's BB_SCs never reach its line.
const BUG: [(&str, &str); 2] = [
    (".line_rx_error(1'b0),", ".line_rx_error(1'b0), .line_tx_data(meant),"),
    (
        "  reg [7:0] frames",
        "wire [31:0] meant; reg has_bug; initial has_bug = $test$plusargs(\"bug\") != 0;
         assign line_tx_data = has_bug && line_tx_control && meant == 32'h969695BC ? 32'hB5B595BC : meant; reg [7:0] frames",
    ),
];

#[test]
fn it_takes_the_verilated_core_through_a_login_a_recovery_and_two_interrupts() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for file in fs::read_dir(in_repo("examples/driver")).unwrap().map(Result::unwrap) {
        let text = fs::read_to_string(file.path()).unwrap();
        fs::write(folder.join(file.file_name()), BUG.iter().fold(text, |text, (old, new)| text.replace(old, new)))
            .unwrap();
    }
    let printed = with_bbcredit(folder, &["sh", "run.sh"]);
    let expected = "up, with 6 credits and a tick of 8500\nsent 16, received 5, credits restored 2, credit 6\na frame has waited long\n";
    assert!(printed.contains(expected), "{printed}");
    #[cfg(feature = "sim")]
    {
        use crate::judge::{broken, judge};
        let report = judge(&folder.join("board.vcd"), "").exits(0).json();
        assert!(report["speed"] == "4G" && report["ports"]["a"]["bb_scr_credits_restored"] == 2, "{report:#}");
        quietly(folder, folder.join("obj_dir/Vboard").to_str().unwrap(), &["+bug"]);
        assert_eq!(broken(&folder.join("board.vcd"), "")[0], "checkpoint-missing");
    }
}
