use std::error::Error;
use std::ops::Range;

use plotters::coord::Shift;
use plotters::coord::ranged1d::ValueFormatter;
use plotters::prelude::*;
use plotters::series::DashedLineSeries;

use super::axis::{label, span};
use super::{Chart, Panel, Style};

const WIDTH: u32 = 1000;
const LEGEND_WIDTH: u32 = 220;
/// A narrow chart has its legend above each panel, in this many columns of this width.
const NARROW_LEGEND: (u32, u32) = (3, 140);
const LEGEND_LINE: u32 = 19;
const TITLE_HEIGHT: u32 = 40;
pub(super) const FONT: &str = "sans-serif";
/// Okabe and Ito's colours, which stay apart for colour-blind readers.
pub(super) const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(90, 90, 90),
];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Drawn = Result<(), Box<dyn Error>>;

/// A label is one line.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn is_drawn(chart: &Chart, (x, y): (f64, f64)) -> bool {
    x.is_finite() && y.is_finite() && (x > 0.0 || !chart.log_x)
}

pub(super) fn chart(chart: &Chart, is_narrow: bool, svg: &mut String) -> Drawn {
    let count = chart.panels.len().max(1);
    let (width, least_height) = if is_narrow { (NARROW_LEGEND.0 * NARROW_LEGEND.1, 280) } else { (WIDTH, 440) };
    let height = TITLE_HEIGHT + (count as u32 * 190).max(least_height);
    let root = SVGBackend::with_string(svg, (width, height)).into_drawing_area();
    root.fill(&WHITE)?;
    root.draw_text(&printable(&chart.title), &(FONT, 22).into(), (20, 12))?;

    let points = chart.panels.iter().flat_map(|panel| &panel.series).flat_map(|series| series.points.iter().copied());
    let marks = chart.marks.iter().flat_map(|marks| &marks.spans).flat_map(|&(from, to)| [(from, 0.0), (to, 0.0)]);
    let xs = points.chain(marks).filter(|&point| is_drawn(chart, point)).map(|(x, _)| x);
    let x = span(xs);
    let areas = root.split_vertically(TITLE_HEIGHT).1.split_evenly((count, 1));
    for (place, area) in areas.iter().enumerate().take(chart.panels.len()) {
        if chart.log_x && x.start > 0.0 {
            panel(chart, place, area, x.clone().log_scale())?;
        } else {
            panel(chart, place, area, x.clone())?;
        }
    }
    Ok(root.present()?)
}

fn height_of(chart: &Chart, panel: &Panel) -> Range<f64> {
    let points = panel.series.iter().flat_map(|series| &series.points).filter(|&&point| is_drawn(chart, point));
    let y = span(points.map(|&(_, y)| y).chain([0.0, panel.top]));
    y.start..y.end + (y.end - y.start) * 0.05
}

fn panel<X>(chart: &Chart, place: usize, area: &Area, x: X) -> Drawn
where
    X: plotters::coord::ranged1d::AsRangedCoord<Value = f64>,
    X::CoordDescType: ValueFormatter<f64>,
{
    let panel = &chart.panels[place];
    let is_last = place + 1 == chart.panels.len();
    let is_narrow = area.dim_in_pixel().0 < WIDTH;
    let (columns, (area, legend)) = if is_narrow {
        let marks = chart.marks.iter().filter(|marks| place == 0 && !marks.spans.is_empty()).count();
        let entries = (marks + panel.series.iter().filter(|series| !series.name.is_empty()).count()) as u32;
        let (legend, area) = area.split_vertically(entries.div_ceil(NARROW_LEGEND.0) * LEGEND_LINE + 10);
        (NARROW_LEGEND.0, (area, legend))
    } else {
        (1, area.split_horizontally(WIDTH - LEGEND_WIDTH))
    };
    let y = height_of(chart, panel);
    let mut plot = ChartBuilder::on(&area)
        .margin(10)
        .x_label_area_size(if is_last { 42 } else { 22 })
        .y_label_area_size(70)
        .build_cartesian_2d(x, y.clone())?;
    plot.configure_mesh()
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.1))
        .x_labels(if is_narrow { 5 } else { 11 })
        .y_labels(6)
        .label_style((FONT, 15))
        .x_label_formatter(&|&x| label(x))
        .y_label_formatter(&|&y| label(y))
        .x_desc(if is_last { printable(&chart.x_label) } else { String::new() })
        .y_desc(printable(&panel.label))
        .draw()?;

    let mut entries = Vec::new();
    for (marks, colour) in chart.marks.iter().zip(COLOURS.iter().rev().cycle()) {
        let colour = colour.mix(0.35);
        for &(from, to) in marks.spans.iter().filter(|span| is_drawn(chart, **span) && span.0 <= span.1) {
            plot.draw_series([Rectangle::new([(from, y.start), (to, y.end)], colour.filled())])?;
            plot.draw_series([PathElement::new([(from, y.start), (from, y.end)], colour)])?;
        }
        if place == 0 && !marks.spans.is_empty() {
            entries.push((&marks.name, Style::Line, colour.stroke_width(8)));
        }
    }
    for (at, series) in panel.series.iter().enumerate() {
        let pen = COLOURS[series.colour.unwrap_or(at) % COLOURS.len()].stroke_width(2);
        for run in series.points.split(|&point| !is_drawn(chart, point)) {
            let points = run.iter().copied();
            match (series.style, run.len()) {
                (Style::Dots, _) | (_, 0 | 1) => plot.draw_series(points.map(|at| Circle::new(at, 3, pen.filled())))?,
                (Style::Line, _) => plot.draw_series(LineSeries::new(points, pen))?,
                (Style::Dashed, _) => plot.draw_series(DashedLineSeries::new(points, 7, 5, pen))?,
                (Style::Steps, _) => {
                    let corners = run.windows(2).flat_map(|pair| [pair[0], (pair[1].0, pair[0].1), pair[1]]);
                    plot.draw_series(LineSeries::new(corners, pen))?
                }
            };
        }
        entries.push((&series.name, series.style, pen));
    }

    // Outside the panel, where it hides no data.
    for ((name, style, pen), at) in entries.into_iter().filter(|entry| !entry.0.is_empty()).zip(0..) {
        let (legend, y) =
            (legend.margin(0, 0, at % columns * NARROW_LEGEND.1, 0), (20 + at / columns * LEGEND_LINE) as i32);
        match style {
            Style::Dots => legend.draw(&Circle::new((14, y), 3, pen.filled()))?,
            Style::Dashed => {
                [4, 17].iter().try_for_each(|&x| legend.draw(&PathElement::new([(x, y), (x + 7, y)], pen)))?
            }
            Style::Line | Style::Steps => legend.draw(&PathElement::new([(4, y), (24, y)], pen))?,
        }
        legend.draw_text(&printable(name), &(FONT, 15).into(), (32, y - 6))?;
    }
    Ok(())
}
