//! Link cycles per second of each way to run two nodes, one of them sending at line rate.

use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use bbcredit_hdl::registers::node::{OLS_TIME, TRAFFIC_START};
use bbcredit_sim::{Link, Network};
use verilator::Verilator;

use crate::support::run;

/// 10 km at 2GFC, the speed at which a node powers up.
const DELAY: u64 = 2656;
/// Cycles for the 5 ms of OLS and a login.
const WARM_UP: u64 = 266_000 + 16 * 2 * DELAY;
/// Icarus is too slow to wait for that, so its ports are back to back and have a short OLS.
const WARM_UP_BACK_TO_BACK: u64 = 2000;
const SHORT_OLS_TICKS: u64 = 4;

const CYCLES: u64 = 1 << 19;

/// Our simulator, with fibres and monitors. Also returns the digest of the traffic.
pub fn simulator(threads: usize) -> Result<(f64, u64)> {
    let mut network = Network::new(&[Link::new(0, 1, DELAY)])?;
    network.set_threads(NonZero::new(threads));
    network.run(WARM_UP);
    network.write(0, TRAFFIC_START.offset, 0)?;
    let start = Instant::now();
    network.run(CYCLES);
    let rate = CYCLES as f64 / start.elapsed().as_secs_f64();
    ensure!(network.ports()[1].status().buffers_used > 0, "no traffic flowed");
    Ok((rate, network.ports()[0].trace().digest() ^ network.ports()[1].trace().digest().rotate_left(1)))
}

fn built(name: &str) -> Result<&'static Path> {
    verilator_sys::build_folder(name).with_context(|| format!("no model {name} is linked"))
}

/// A C++ loop round the archive that the simulator links.
pub struct BareLoop(PathBuf);

impl BareLoop {
    pub fn build(folder: &Path) -> Result<Self> {
        let (node, program) = (built("node")?, folder.join("bare_loop"));
        fs::write(program.with_extension("cpp"), include_str!("bare_loop.cpp"))?;
        let mut compiler = Verilator::find(folder)?.compiler();
        compiler.args(["-O2", "-o"]).arg(&program).arg(program.with_extension("cpp")).arg("-I").arg(node);
        run(compiler.args([node.join("libnode.a"), built("verilated")?.join("libverilated.a")]))?;
        Ok(Self(program))
    }

    pub fn rate(&self) -> Result<f64> {
        let arguments = [DELAY, WARM_UP, CYCLES, TRAFFIC_START.offset.into()].map(|number| number.to_string());
        Ok(CYCLES as f64 / run(Command::new(&self.0).args(arguments))?.trim().parse::<f64>()?)
    }
}

/// Icarus on the same Verilog. Start-up is timed apart and taken off.
pub fn icarus(folder: &Path) -> Result<f64> {
    const CYCLES: u32 = 5_000;
    fs::write(folder.join("link_tb.v"), include_str!("link_tb.v"))?;
    let parameters = [
        ("WARM_UP", WARM_UP_BACK_TO_BACK),
        ("START_ADDRESS", TRAFFIC_START.offset.into()),
        ("OLS_ADDRESS", OLS_TIME.offset.into()),
        ("OLS_TICKS", SHORT_OLS_TICKS),
    ];
    let mut compiler = Command::new("iverilog");
    compiler.current_dir(folder).args(parameters.map(|(name, value)| format!("-Plink_tb.{name}={value}")));
    run(compiler.args(["-o", "link", "link_tb.v"]).arg(built("node")?.join("node.v")))?;
    let timed = |cycles: u32| {
        let start = Instant::now();
        let printed = run(Command::new("vvp").current_dir(folder).args(["link", &format!("+cycles={cycles}")]))?;
        ensure!(cycles == 0 || printed.contains("traffic flows"), "no traffic flowed in Icarus");
        Ok(start.elapsed().as_secs_f64())
    };
    Ok(f64::from(CYCLES) / (timed(CYCLES)? - timed(0)?))
}
