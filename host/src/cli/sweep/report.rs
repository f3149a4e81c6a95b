//! A sweep's points as a table, CSV and a plot.

use std::fmt;

use bbcredit::measure::{Axis, Point};
use bbcredit::plot::{Chart, Panel, PlotError, Series, Style};
use bbcredit::text::table;
use serde_json::{Value, json};

/// Points on an ideal curve.
const CURVE_STEPS: u32 = 400;

/// The keys of a point that mean nothing under pause.
const OF_CREDIT: [&str; 7] =
    ["credits", "cut_through", "bb_sc_n", "credits_lost", "credits_restored", "stalled", "stall_to_come"];
const OF_BUFFER: [Axis; 3] = [Axis::BufferBytes, Axis::PauseThreshold, Axis::ResumeThreshold];

pub(super) struct Report {
    /// The figures that vary. The last varies fastest, and lies along a plot's horizontal axis.
    pub varied: Vec<Axis>,
    /// The user's design, if there is one.
    pub top: Option<String>,
    pub points: Vec<Point>,
}

/// A point's row in a CSV file, with each column's name.
fn cells(point: &Point) -> Vec<(&'static str, String)> {
    let trial = &point.trial;
    let (distance, frame) =
        (("distance_km", trial.distance.km().to_string()), ("frame_bytes", trial.frame_bytes.to_string()));
    let rates = [
        ("loss_rate", trial.loss_rate.to_string()),
        ("utilization", format!("{:.6}", point.utilization)),
        ("ideal_utilization", format!("{:.6}", point.ideal_utilization)),
        ("payload_bytes_per_second", point.payload_bytes_per_second.round().to_string()),
    ];
    let figure = |name, axis: Axis| (name, axis.get(trial).to_string());
    let count = |(name, count): (_, u64)| (name, count.to_string());
    let (settings, counts) = match point.pause {
        Some(it) => (
            vec![
                figure("speed_gbps", Axis::Speed),
                distance,
                figure("buffer_bytes", Axis::BufferBytes),
                figure("pause_threshold", Axis::PauseThreshold),
                figure("resume_threshold", Axis::ResumeThreshold),
                frame,
                figure("drain_percent", Axis::Drain),
            ],
            [
                ("overruns", it.overruns),
                ("peak_buffered_bytes", it.peak_buffered_bytes.into()),
                ("pause_frames", it.pause_frames),
                ("pause_frames_lost", it.pause_frames_lost),
            ],
        ),
        None => (
            vec![
                figure("speed_gfc", Axis::Speed),
                distance,
                figure("credits", Axis::Credits),
                frame,
                count(("cut_through", trial.cut_through.into())),
                figure("bb_sc_n", Axis::BbScN),
            ],
            [
                ("credits_lost", point.credits_lost),
                ("credits_restored", point.credits_restored),
                ("stalled", point.stalled.into()),
                ("stall_to_come", point.stall_to_come.into()),
            ],
        ),
    };
    settings.into_iter().chain(rates).chain(counts.map(count)).collect()
}

impl Report {
    fn is_pause(&self) -> bool {
        self.points.iter().any(|point| point.pause.is_some())
    }

    /// Those that vary, and then those that follow from these.
    fn shown(&self) -> Vec<Axis> {
        let differs = |axis: &Axis| self.points.iter().any(|it| axis.get(&it.trial) != axis.get(&self.points[0].trial));
        let following = OF_BUFFER.into_iter().filter(|axis| !self.varied.contains(axis) && differs(axis));
        self.varied.iter().copied().chain(following).collect()
    }

    pub fn json(&self) -> Value {
        let mut points: Vec<_> = self.points.iter().map(|point| json!(point)).collect();
        let of_pause = points.iter_mut().filter(|_| self.is_pause()).filter_map(Value::as_object_mut);
        of_pause.for_each(|keys| keys.retain(|key, _| !OF_CREDIT.contains(&key.as_str())));
        json!({ "points": points })
    }

    fn has_losses(&self) -> bool {
        self.points.iter().any(|point| point.trial.loss_rate > 0.0)
    }

    /// Whose design the point is of, where that needs saying.
    fn design(&self, point: &Point) -> Option<String> {
        self.top.as_ref().map(|top| if point.rtl { top.clone() } else { "ours".into() })
    }

    /// What all the runs share.
    fn title(&self) -> String {
        let trial = &self.points[0].trial;
        let (mut axes, shown) = (vec![Axis::Speed, Axis::Distance], self.shown());
        axes.extend(if self.is_pause() { [&OF_BUFFER[..], &[Axis::Drain]].concat() } else { vec![Axis::Credits] });
        axes.push(Axis::FrameBytes);
        axes.extend(self.has_losses().then_some(Axis::LossRate));
        axes.extend((self.has_losses() && !self.is_pause()).then_some(Axis::BbScN));
        let fixed = axes.iter().filter(|axis| !shown.contains(axis)).map(|axis| axis.phrase(trial));
        self.is_pause()
            .then(|| "FCoE".into())
            .into_iter()
            .chain(fixed)
            .chain(trial.cut_through.then(|| "cut-through".into()))
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub fn csv(&self) -> anyhow::Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for (index, point) in self.points.iter().enumerate() {
            let cells: Vec<_> = cells(point).into_iter().chain(self.design(point).map(|it| ("design", it))).collect();
            if index == 0 {
                writer.write_record(cells.iter().map(|(name, _)| name))?;
            }
            writer.write_record(cells.iter().map(|(_, value)| value))?;
        }
        Ok(writer.into_inner()?)
    }

    pub fn svg(&self) -> Result<String, PlotError> {
        let (&x, others) = self.varied.split_last().unwrap_or((&Axis::Credits, &[]));
        let name = |point: &Point| {
            let figures = others.iter().map(|axis| axis.phrase(&point.trial));
            self.design(point).into_iter().chain(figures).collect::<Vec<_>>().join(", ")
        };
        let (mut ideals, mut measured) = (Vec::<Series>::new(), Vec::new());
        for (colour, curve) in self.points.chunk_by(|a, b| name(a) == name(b)).enumerate() {
            let (first, last) = (curve[0].trial, curve[curve.len() - 1].trial);
            let along =
                |step| x.get(&first) + (x.get(&last) - x.get(&first)) * f64::from(step) / f64::from(CURVE_STEPS);
            let trials = (0..=CURVE_STEPS).map(|step| x.set(first, along(step)));
            let mut line: Vec<_> = trials.map(|trial| (x.get(&trial), trial.ideal_utilization() * 100.0)).collect();
            line.dedup();
            if ideals.iter().all(|drawn| drawn.points != line) {
                ideals.push(Series::new("", Style::Dashed, line));
                ideals.last_mut().into_iter().for_each(|ideal| ideal.colour = Some(colour));
            }
            let dots = curve.iter().map(|point| (x.get(&point.trial), point.utilization * 100.0)).collect();
            let mut dots = Series::new(
                Some(name(&curve[0])).filter(|it| !it.is_empty()).unwrap_or("measured".into()),
                Style::Dots,
                dots,
            );
            dots.colour = Some(colour);
            // The ideal knows of no losses and no rules of the user's, so it cannot lead the eye along these.
            measured.extend((self.has_losses() || curve[0].rtl || self.is_pause()).then(|| {
                let mut line = dots.clone();
                (line.name, line.style) = (String::new(), Style::Line);
                line
            }));
            measured.push(dots);
        }
        ideals
            .iter_mut()
            .take(1)
            .for_each(|ideal| ideal.name = if self.is_pause() { "the drain" } else { "ideal: light alone" }.into());

        let mut panel = Panel::new("share of line rate, %", ideals.into_iter().chain(measured).collect());
        panel.top = 100.0;
        let dropped = self.points.chunk_by(|a, b| name(a) == name(b)).map(|curve| {
            let dots = curve.iter().filter_map(|it| Some((x.get(&it.trial), it.pause?.overruns as f64)));
            Series::new("", Style::Dots, dots.collect())
        });
        let dropped = self.is_pause().then(|| Panel::new("frames dropped", dropped.collect()));
        let label = match x {
            Axis::LossRate if self.is_pause() => "share of pause frames lost",
            Axis::Speed if self.is_pause() => "speed, Gb/s",
            _ => x.label(),
        };
        let title =
            if self.is_pause() { self.title() } else { format!("Throughput of the gateware: {}", self.title()) };
        let mut chart = Chart::new(title, label, [panel].into_iter().chain(dropped).collect());
        chart.log_x = x == Axis::LossRate && self.points.iter().all(|point| point.trial.loss_rate > 0.0);
        chart.svg()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (shown, losses) = (self.shown(), usize::from(self.has_losses()));
        let results = if self.is_pause() {
            &["Of line rate", "Ideal", "Payload MB/s", "Dropped", "Most buffered", "Lost"][..5 + losses]
        } else {
            &["Of line rate", "Ideal", "Payload MB/s", "Lost", "Restored"][..3 + 2 * losses]
        };
        let headings: Vec<_> = shown.iter().map(|axis| axis.heading()).chain(results.iter().copied()).collect();
        let stalls = self.points.iter().any(|point| point.stalled || point.stall_to_come).then_some("");
        let mut rows = vec![headings.iter().copied().chain(stalls).map(String::from).collect::<Vec<_>>()];
        for point in &self.points {
            // Rounded down, so that only line rate reads 100.
            let percent = |share: f64| format!("{:.1}%", (share * 1e3 + 1e-9).floor() / 10.0);
            let results = [
                percent(point.utilization),
                percent(point.ideal_utilization),
                format!("{:.1}", point.payload_bytes_per_second / 1e6),
            ];
            let counts = match point.pause {
                Some(it) => vec![it.overruns, it.peak_buffered_bytes.into(), it.pause_frames_lost],
                None => vec![point.credits_lost, point.credits_restored],
            };
            let results = results.into_iter().chain(counts.iter().map(u64::to_string));
            let outlook = if point.stalled {
                "stalled"
            } else if point.stall_to_come {
                "will stall"
            } else {
                ""
            };
            let cells = shown.iter().map(|axis| axis.cell(&point.trial)).chain(results).take(headings.len());
            rows.push(cells.chain(stalls.map(|_| outlook.into())).collect());
        }
        let designs = [self.top.as_ref().map(|_| "Design".into())]
            .into_iter()
            .chain(self.points.iter().map(|it| self.design(it)));
        rows.iter_mut().zip(designs).for_each(|(row, design)| _ = row.splice(0..0, design));
        write!(f, "{}\n\n{}", self.title(), table(">", rows))
    }
}
