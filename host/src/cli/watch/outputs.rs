//! The files that a watch keeps. Once it has begun, one that cannot be written is reported and tried again.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Context;
use bbcredit::driver::PortId;
use bbcredit::files::{Destination, Kind};
use bbcredit::watch::log::{LogError, LogFormat, LogReader, LogWriter};
use bbcredit::watch::{Reading, Record, SoakGraph, prometheus_text};
use jiff::Timestamp;
use serde_json::json;

use crate::cli::{Advise, Failure, Outcome, Output, Status};

const REDRAW_PERIOD: Duration = Duration::from_secs(10);

#[derive(clap::Args, Default)]
pub(crate) struct Files {
    /// Add every sample to this .csv or .jsonl file
    #[arg(long, value_name = "FILE")]
    pub log: Option<PathBuf>,
    /// Keep a graph of the whole watch in this SVG file
    #[arg(long, value_name = "FILE")]
    pub plot: Option<PathBuf>,
    /// Keep the latest sample in this file, in Prometheus's text format
    #[arg(long, value_name = "FILE")]
    pub prometheus: Option<PathBuf>,
}

pub(crate) struct Outputs<'a> {
    out: &'a Output,
    /// The outputs that could not be written at the last try.
    failing: Vec<&'static str>,
    device: String,
    log: Option<LogWriter>,
    prometheus: Option<Destination>,
    plot: Option<Destination>,
    graph: SoakGraph,
    drawn: Instant,
    /// Since the last gap.
    last: Option<Reading>,
}

fn log_format(path: &Path) -> Result<LogFormat, Failure> {
    let unknown = || Failure::new(format!("the name {} does not tell the log's format", path.display()));
    LogFormat::of_path(path).ok_or_else(unknown).help("end it in .csv or .jsonl")
}

impl<'a> Outputs<'a> {
    /// Finds bad paths before the board is opened.
    pub fn open(args: &Files, device: String, out: &'a Output) -> Result<Self, Failure> {
        args.log.as_deref().map(log_format).transpose()?;
        let log = args.log.as_slice();
        let plot = args.plot.as_ref().map(|plot| Destination::open(plot, Kind::Picture, log)).transpose()?;
        let prometheus =
            args.prometheus.as_ref().map(|path| Destination::open(path, Kind::Metrics, log)).transpose()?;
        if let Some(path) = args.prometheus.as_ref().filter(|path| LogFormat::of_path(path).is_some()) {
            let problem = format!("{} is named like a log, which --prometheus would replace", path.display());
            return Err(Failure::new(problem).help("use --log, or end the name in .prom"));
        }
        let (graph, failing) = Default::default();
        Ok(Self { out, failing, last: None, device, log: None, prometheus, plot, graph, drawn: Instant::now() })
    }

    pub fn start(&mut self, args: &Files, device: &str) -> Result<(), Failure> {
        let open = |path: &Path| match LogWriter::open(path, log_format(path)?, device) {
            Err(error @ (LogError::OtherContent(_) | LogError::InUse(_))) => Err(error).help("give the log a new name"),
            other => Ok(other?),
        };
        if let Some(earlier) = args.log.as_ref().filter(|_| self.plot.is_some()).and_then(|path| File::open(path).ok())
        {
            LogReader::new(earlier).flatten().for_each(|record| self.graph.add(&record));
            if self.graph.has_intervals() {
                self.graph.add(&Record::Gap { time: Timestamp::now(), cause: String::new() });
            }
        }
        (self.device, self.log) = (device.into(), args.log.as_deref().map(open).transpose()?);
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.log.is_none() && self.prometheus.is_none() && self.plot.is_none()
    }

    pub fn sample(&mut self, reading: &Reading) {
        for (sample, snapshot) in &reading.ports {
            let written = self.log.iter_mut().try_for_each(|log| log.sample(sample, snapshot));
            self.note("log", written.map_err(Into::into));
            self.graph.add(&Record::Sample(sample.clone()));
        }
        self.last = Some(reading.clone());
        self.export(true);
        if self.drawn.elapsed() >= REDRAW_PERIOD {
            self.draw();
        }
    }

    pub fn gap(&mut self, cause: &str, time: Option<Timestamp>) {
        let time = time.unwrap_or_else(Timestamp::now);
        let written = self.log.iter_mut().try_for_each(|log| log.gap(time, cause));
        self.note("log", written.map_err(Into::into));
        self.graph.add(&Record::Gap { time, cause: cause.into() });
        self.last = None;
        self.export(false);
    }

    /// Nobody watches the board from now on, so the metrics must not go on saying that it is up.
    pub fn finish(mut self) {
        self.export(false);
        // A watch that found no board leaves an earlier graph alone.
        if !self.graph.is_empty() {
            self.draw();
        }
    }

    fn export(&mut self, is_current: bool) {
        let written = self
            .prometheus
            .iter()
            .try_for_each(|file| file.write(prometheus_text(&self.device, self.last.as_ref(), is_current)));
        self.note("metrics", written.map_err(Into::into));
    }

    fn draw(&mut self) {
        self.drawn = Instant::now();
        let written = self.plot.iter().try_for_each(|file| Ok(file.write(self.graph.chart(&self.device).svg()?)?));
        self.note("graph", written);
    }

    fn note(&mut self, output: &'static str, written: anyhow::Result<()>) {
        match (written, self.failing.contains(&output)) {
            (Err(error), false) => {
                self.out.warn(format_args!("{error:#}; the watch goes on, and will try again"));
                self.failing.push(output);
            }
            (Ok(()), true) => {
                self.out.warn(format_args!("the {output} can be written again"));
                self.failing.retain(|&it| it != output);
            }
            _ => {}
        }
    }
}

/// Graphs the `ports` of a log, or all if none is named.
pub(super) fn plot_log(log: &Path, plot: &Path, ports: &[PortId], out: &Output) -> Outcome {
    let file = Destination::open(plot, Kind::Picture, &[log.into()])?;
    let reading = || format!("cannot graph {}", log.display());
    let (mut graph, mut samples, mut gaps) = (SoakGraph::default(), 0_u64, 0_u64);
    let (mut skipped, mut first_skipped) = (0_u64, None);
    for record in LogReader::new(File::open(log).with_context(reading)?) {
        match record {
            Ok(Record::Sample(sample)) if !ports.is_empty() && !ports.contains(&sample.port) => {}
            Ok(record) => {
                *if matches!(record, Record::Sample(_)) { &mut samples } else { &mut gaps } += 1;
                graph.add(&record);
            }
            Err(error @ LogError::Line { .. }) => {
                skipped += 1;
                first_skipped.get_or_insert(error);
            }
            Err(error) => Err(error).with_context(reading)?,
        }
    }
    if !graph.has_intervals() {
        let cause = first_skipped.map_or("no port has two samples in a row".into(), |error| error.to_string());
        return Err(Failure::new(format!("{}: {cause}", reading())));
    }
    if let Some(error) = first_skipped {
        out.warn(format_args!("damaged lines skipped: {skipped}; the first is {error}"));
    }
    let title = log.file_name().unwrap_or_default().to_string_lossy();
    file.write(graph.chart(&title).svg()?)?;
    let body = json!({"plot": plot.to_string_lossy(), "samples": samples, "gaps": gaps, "skipped_lines": skipped});
    out.result(&body, format_args!("Wrote {} (samples: {samples}, gaps: {gaps})", plot.display()))?;
    Ok(Status::Success)
}
