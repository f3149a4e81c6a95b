//! Charts as SVG: one or more panels over a shared horizontal axis.
//!
//! ```
//! use bbcredit::plot::{Chart, Panel, Series, Style};
//!
//! let measured = Series::new("measured", Style::Dots, vec![(1.0, 4.9), (8.0, 39.1), (32.0, 100.0)]);
//! let chart = Chart::new("10 km at 4G", "credits", vec![Panel::new("utilization, %", vec![measured])]);
//! assert!(chart.svg()?.contains("10 km at 4G"));
//! # Ok::<(), bbcredit::plot::PlotError>(())
//! ```

mod axis;
mod draw;
#[cfg(feature = "sim")]
mod ladder;

#[cfg(feature = "sim")]
pub(crate) use ladder::{Crossing, Ladder};

/// The plotting library refused a chart.
#[derive(Debug, thiserror::Error)]
#[error("cannot draw the chart: {0}")]
pub struct PlotError(String);

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    /// A solid line.
    Line,
    /// A dashed line, for a model or a limit.
    Dashed,
    /// A level that holds until the next point.
    Steps,
    /// A dot per point.
    Dots,
}

/// Named points. One that is not finite is left out, and breaks the line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Series {
    /// Its entry in the legend. With an empty name it has none.
    pub name: String,
    /// How it is drawn.
    pub style: Style,
    /// Each point's x and y.
    pub points: Vec<(f64, f64)>,
    /// Series with the same number share a colour. Without one, its place in the panel decides.
    pub colour: Option<usize>,
}

impl Series {
    /// A series in the next colour.
    pub fn new(name: impl Into<String>, style: Style, points: Vec<(f64, f64)>) -> Self {
        Self { name: name.into(), style, points, colour: None }
    }
}

/// Series that share a vertical axis, which starts at zero or below.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Panel {
    /// The quantity and its unit.
    pub label: String,
    /// Drawn in this order.
    pub series: Vec<Series>,
    /// The axis reaches at least this high.
    pub top: f64,
}

impl Panel {
    /// A panel scaled to its series.
    pub fn new(label: impl Into<String>, series: Vec<Series>) -> Self {
        Self { label: label.into(), series, top: 0.0 }
    }
}

/// Moments or stretches of one kind, marked across every panel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Marks {
    /// Its entry in the first panel's legend.
    pub name: String,
    /// The x at which each starts and ends. A moment has both the same.
    pub spans: Vec<(f64, f64)>,
}

impl Marks {
    /// Marks of one kind.
    pub fn new(name: impl Into<String>, spans: Vec<(f64, f64)>) -> Self {
        Self { name: name.into(), spans }
    }
}

/// A whole picture.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Chart {
    /// Its heading.
    pub title: String,
    /// The horizontal quantity and its unit.
    pub x_label: String,
    /// Spaces x logarithmically, and leaves out points at or below zero.
    pub log_x: bool,
    /// From top to bottom.
    pub panels: Vec<Panel>,
    /// Drawn under the series.
    pub marks: Vec<Marks>,
}

impl Chart {
    /// A chart with a linear axis and no marks.
    pub fn new(title: impl Into<String>, x_label: impl Into<String>, panels: Vec<Panel>) -> Self {
        Self { title: title.into(), x_label: x_label.into(), log_x: false, panels, marks: Vec::new() }
    }

    /// The chart as an SVG document. It names only generic fonts.
    ///
    /// # Errors
    /// If the plotting library cannot lay it out.
    pub fn svg(&self) -> Result<String, PlotError> {
        self.drawn(false)
    }

    /// The same with the legend above, and narrow enough to be read on a phone.
    pub(crate) fn narrow_svg(&self) -> Result<String, PlotError> {
        self.drawn(true)
    }

    fn drawn(&self, is_narrow: bool) -> Result<String, PlotError> {
        let mut svg = String::new();
        draw::chart(self, is_narrow, &mut svg).map_err(|error| PlotError(error.to_string()))?;
        Ok(crate::text::well_formed(&svg))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_points_can_be_drawn_and_text_stays_text() {
        let awkward =
            [vec![], vec![(3.0, 0.0)], vec![(0.0, f64::NAN), (1e-9, -2.0), (f64::INFINITY, 1.0), (1e15, 1e18)]];
        for (points, log_x) in awkward.iter().flat_map(|points| [(points, false), (points, true)]) {
            let styles = [Style::Line, Style::Dashed, Style::Steps, Style::Dots];
            let series = styles.map(|style| Series::new("<b>&\u{7}\u{fffe}\u{ffff}", style, points.clone()));
            let chart = Chart { log_x, ..Chart::new("</svg>", "x", vec![Panel::new("y", series.into())]) };
            let svg = chart.svg().unwrap();
            assert!(!svg.contains(['\u{7}', '\u{fffe}', '\u{ffff}']));
            assert!(svg.contains("&lt;b&gt;&amp;") && svg.matches("</svg>").count() == 1);
        }
    }
}
