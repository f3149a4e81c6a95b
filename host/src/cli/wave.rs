//! The waveform flags that `sim` and `run` share.

use std::path::PathBuf;

use bbcredit::scenario::Wave;
use bbcredit::units::TimeSpan;

#[derive(clap::Args)]
#[command(next_help_heading = "Recording")]
pub(super) struct WaveArgs {
    /// Write a waveform, as .vcd or .fst
    #[arg(long, value_name = "FILE")]
    wave: Option<PathBuf>,
    /// Where the waveform begins, counted from the start of traffic [default: 0s]
    #[arg(long, value_name = "TIME", requires = "wave")]
    wave_from: Option<TimeSpan>,
    /// Where it ends [default: 100,000 cycles later]
    #[arg(long, value_name = "TIME", requires = "wave")]
    wave_to: Option<TimeSpan>,
    /// Begin the waveform at power-up, so that it shows login
    #[arg(long, requires = "wave", conflicts_with = "wave_from")]
    wave_bring_up: bool,
    /// Also record the gateware's inner signals; needs Verilator and a C++ compiler
    #[arg(long, requires = "wave")]
    wave_internal: bool,
}

impl WaveArgs {
    pub(super) fn wave(&self) -> Option<Wave> {
        let mut wave = Wave::new(self.wave.clone()?);
        wave.from = self.wave_from.or(wave.from).filter(|_| !self.wave_bring_up);
        (wave.to, wave.internal) = (self.wave_to, self.wave_internal);
        Some(wave)
    }
}
