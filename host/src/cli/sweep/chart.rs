//! A sweep's points as a plot.

use bbcredit::measure::{Measured, Point};
use bbcredit::plot::{Chart, Panel, PlotError, Series, Style};

use super::report::{Report, Row, phrase, words_for};

/// Steps of an ideal curve from one point to the next.
const CURVE_STEPS: u32 = 25;

/// The ideal between two points, in which the knee may lie.
fn ideal(pair: &[(f64, &Point)]) -> Vec<(f64, f64)> {
    let figures = |(x, point): (f64, &Point)| {
        let [sending, light] = if point.pause.is_some() { [1.0; 2] } else { point.link.window() };
        [x, sending, light, point.ceiling]
    };
    let (from, to) = (figures(pair[0]), figures(pair[1]));
    let between = |step| {
        let [x, sending, light, ceiling] =
            [0, 1, 2, 3].map(|at| from[at] + (to[at] - from[at]) * f64::from(step) / f64::from(CURVE_STEPS));
        (x, 100.0 * ceiling.min(sending / light))
    };
    (0..=CURVE_STEPS).map(between).collect()
}

impl Report {
    /// The rows of each curve, by its name, each with its share of line rate.
    fn curves(&self) -> Vec<(String, Vec<(&Row, f64)>)> {
        let mut curves = Vec::<(String, Vec<_>)>::new();
        for row in &self.rows {
            let others = self.values(row).take(self.varied.len() - 1).map(|(name, value)| phrase(name, value));
            let parts: Vec<_> = row.design.iter().cloned().chain(others).collect();
            let shares = match &row.measured {
                Measured::Link(point) => vec![(None, point.utilization)],
                Measured::Fabric(it) => {
                    it.traffic.iter().map(|(name, flow)| (Some(format!("{}: {name}", it.name)), flow.rate)).collect()
                }
            };
            for (flow, share) in shares {
                let name = Vec::from_iter(parts.iter().cloned().chain(flow)).join(", ");
                match curves.iter_mut().find(|it| it.0 == name) {
                    Some((_, rows)) => rows.push((row, share)),
                    None => curves.push((name, vec![(row, share)])),
                }
            }
        }
        curves
    }

    pub fn svg(&self) -> Result<String, PlotError> {
        let (last, is_pause) = (self.varied.len() - 1, self.any(|it| it.pause.is_some()));
        let (against, values) = &self.varied[last];
        let x = |row: &Row| values.position(row.places[last]);
        let (mut ideals, mut measured, mut dropped) = (Vec::<Series>::new(), Vec::new(), Vec::new());
        for (colour, (name, rows)) in self.curves().into_iter().enumerate() {
            let series = |name: &str, style, points| {
                let mut series = Series::new(name, style, points);
                series.colour = Some(colour);
                series
            };
            let points: Vec<_> = rows.iter().filter_map(|(row, _)| Some((x(row), row.point()?))).collect();
            let line: Vec<_> = points.windows(2).flat_map(ideal).collect();
            if !line.is_empty() && ideals.iter().all(|it| it.points != line) {
                let name = if is_pause { "the drain" } else { "ideal: light alone" };
                ideals.push(series(if ideals.is_empty() { name } else { "" }, Style::Dashed, line));
            }
            let dots: Vec<_> = rows.iter().map(|(row, share)| (x(row), 100.0 * share)).collect();
            // The ideal knows of little but these, so it cannot lead the eye along other points.
            let is_plain = |it: &Point| it.loss_rate == 0.0 && !it.rtl && it.pause.is_none();
            if words_for(against).is_none() || !points.iter().all(|it| is_plain(it.1)) {
                measured.push(series("", Style::Line, dots.clone()));
            }
            measured.push(series(if name.is_empty() { "measured" } else { &name }, Style::Dots, dots));
            let overruns = points.iter().filter_map(|(x, it)| Some((*x, it.pause?.overruns as f64)));
            dropped.push(series("", Style::Dots, overruns.collect()));
        }
        let mut panel = Panel::new("share of line rate, %", ideals.into_iter().chain(measured).collect());
        panel.top = 100.0;
        let panels = [panel].into_iter().chain(is_pause.then(|| Panel::new("frames dropped", dropped)));
        let label = words_for(against).map_or(&**against, |it| it.label).to_owned() + &values.unit();
        let title = if self.any(|it| it.pause.is_none()) {
            format!("Throughput of the gateware: {}", self.title())
        } else {
            self.title()
        };
        let mut chart = Chart::new(title, label, panels.collect());
        chart.log_x = values.are_chances();
        chart.svg()
    }
}
