//! A sweep's points as a table, CSV and a plot.

use std::fmt;

use bbcredit::measure::{Axis, Point};
use bbcredit::plot::{Chart, Panel, PlotError, Series, Style};
use bbcredit::text::table;

/// Points on an ideal curve.
const CURVE_STEPS: u32 = 400;

pub(super) struct Report {
    /// The figures that vary. The last varies fastest, and lies along a plot's horizontal axis.
    pub varied: Vec<Axis>,
    /// The user's design, if there is one.
    pub top: Option<String>,
    pub points: Vec<Point>,
}

impl Report {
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
        let mut axes = vec![Axis::Speed, Axis::Distance, Axis::Credits, Axis::FrameBytes];
        if self.has_losses() {
            axes.extend([Axis::LossRate, Axis::BbScN]);
        }
        let fixed = axes.iter().filter(|axis| !self.varied.contains(axis)).map(|axis| axis.phrase(trial));
        fixed.chain(trial.cut_through.then(|| "cut-through".into())).collect::<Vec<_>>().join(", ")
    }

    pub fn csv(&self) -> anyhow::Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for (index, point) in self.points.iter().enumerate() {
            let trial = &point.trial;
            let cells: [(&str, &dyn ToString); 14] = [
                ("speed_gfc", &trial.speed.gfc()),
                ("distance_km", &trial.distance.km()),
                ("credits", &trial.credits),
                ("frame_bytes", &trial.frame_bytes),
                ("cut_through", &u8::from(trial.cut_through)),
                ("bb_sc_n", &trial.bb_sc_n),
                ("loss_rate", &trial.loss_rate),
                ("utilization", &format!("{:.6}", point.utilization)),
                ("ideal_utilization", &format!("{:.6}", point.ideal_utilization)),
                ("payload_bytes_per_second", &point.payload_bytes_per_second.round()),
                ("credits_lost", &point.credits_lost),
                ("credits_restored", &point.credits_restored),
                ("stalled", &u8::from(point.stalled)),
                ("stall_to_come", &u8::from(point.stall_to_come)),
            ];
            let design = self.design(point);
            let cells = || cells.into_iter().chain(design.as_ref().map(|it| ("design", it as &dyn ToString)));
            if index == 0 {
                writer.write_record(cells().map(|(name, _)| name))?;
            }
            writer.write_record(cells().map(|(_, value)| value.to_string()))?;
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
            measured.extend((self.has_losses() || curve[0].rtl).then(|| {
                let mut line = dots.clone();
                (line.name, line.style) = (String::new(), Style::Line);
                line
            }));
            measured.push(dots);
        }
        ideals.iter_mut().take(1).for_each(|ideal| ideal.name = "ideal: light alone".into());

        let mut panel = Panel::new("share of line rate, %", ideals.into_iter().chain(measured).collect());
        panel.top = 100.0;
        let mut chart = Chart::new(format!("Throughput of the gateware: {}", self.title()), x.label(), vec![panel]);
        chart.log_x = x == Axis::LossRate && self.points.iter().all(|point| point.trial.loss_rate > 0.0);
        chart.svg()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let losses = if self.has_losses() { 2 } else { 0 };
        let results = ["Of line rate", "Ideal", "Payload MB/s", "Lost", "Restored"];
        let headings: Vec<_> =
            self.varied.iter().map(|axis| axis.heading()).chain(results.into_iter().take(3 + losses)).collect();
        let stalls = self.points.iter().any(|point| point.stalled || point.stall_to_come).then_some("");
        let mut rows = vec![headings.iter().copied().chain(stalls).map(String::from).collect::<Vec<_>>()];
        for point in &self.points {
            // Rounded down, so that only line rate reads 100.
            let percent = |share: f64| format!("{:.1}%", (share * 1e3 + 1e-9).floor() / 10.0);
            let results = [
                percent(point.utilization),
                percent(point.ideal_utilization),
                format!("{:.1}", point.payload_bytes_per_second / 1e6),
                point.credits_lost.to_string(),
                point.credits_restored.to_string(),
            ];
            let outlook = if point.stalled {
                "stalled"
            } else if point.stall_to_come {
                "will stall"
            } else {
                ""
            };
            let cells = self.varied.iter().map(|axis| axis.cell(&point.trial)).chain(results).take(headings.len());
            rows.push(cells.chain(stalls.map(|_| outlook.into())).collect());
        }
        let designs = [self.top.as_ref().map(|_| "Design".into())]
            .into_iter()
            .chain(self.points.iter().map(|it| self.design(it)));
        rows.iter_mut().zip(designs).for_each(|(row, design)| _ = row.splice(0..0, design));
        write!(f, "{}\n\n{}", self.title(), table(">", rows))
    }
}
