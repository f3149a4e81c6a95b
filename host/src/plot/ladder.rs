//! A timing diagram: words crossing a fibre between two ports, under the sender's credit.

use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::PlotError;
use super::axis::label;
use super::draw::{COLOURS, Drawn, FONT};

const SIZE: (u32, u32) = (1000, 400);
/// Heights on the vertical axis, which runs from 0 to 1.
const RECEIVER: f64 = 0.06;
const SENDER: f64 = 0.56;
const CREDITS: (f64, f64) = (0.66, 0.92);
/// Above this many steps, the counts would overlap.
const MAX_LABELLED_STEPS: usize = 40;

/// A frame or a primitive on its way.
pub(crate) struct Crossing {
    pub name: &'static str,
    pub colour: usize,
    /// When its first and last words leave.
    pub leaves: (f64, f64),
    /// From the first end to the second.
    pub is_outward: bool,
    /// So that it does not hide a word just before it.
    pub is_dashed: bool,
    /// It is drawn as far as the middle.
    pub is_lost: bool,
}

pub(crate) struct Ladder {
    pub title: String,
    pub x_label: String,
    pub end: f64,
    /// The time that a word takes to cross.
    pub delay: f64,
    /// The sender's name, and the receiver's.
    pub ends: [String; 2],
    pub crossings: Vec<Crossing>,
    /// The sender's credit, at each change.
    pub credits: Vec<(f64, u32)>,
}

impl Ladder {
    pub fn svg(&self) -> Result<String, PlotError> {
        let mut svg = String::new();
        self.draw(&mut svg).map_err(|error| PlotError(error.to_string()))?;
        Ok(crate::text::well_formed(&svg))
    }

    fn draw(&self, svg: &mut String) -> Drawn {
        let root = SVGBackend::with_string(svg, SIZE).into_drawing_area();
        root.fill(&WHITE)?;
        root.draw_text(&self.title, &(FONT, 22).into(), (20, 12))?;
        let mut plot = (ChartBuilder::on(&root).margin(20).margin_top(44).margin_left(80).x_label_area_size(42))
            .build_cartesian_2d(0.0..self.end, 0.0..1.0)?;
        let mut axes = plot.configure_mesh();
        axes.disable_mesh().label_style((FONT, 15)).x_label_formatter(&|&x| label(x)).x_desc(&self.x_label).draw()?;
        let area = plot.plotting_area();
        let text = |across, down| TextStyle::from((FONT, 15)).pos(Pos::new(across, down));
        let name_row = |name: &str, y| {
            let (left, top) = plot.backend_coord(&(0.0, y));
            root.draw_text(name, &text(HPos::Right, VPos::Center), (left - 8, top))
        };
        for (name, y) in self.ends.iter().zip([SENDER, RECEIVER]) {
            area.draw(&PathElement::new([(0.0, y), (self.end, y)], BLACK))?;
            name_row(name, y)?;
        }

        let mut legend = Vec::new();
        for crossing in &self.crossings {
            let (from, to) = if crossing.is_outward { (SENDER, RECEIVER) } else { (RECEIVER, SENDER) };
            let (colour, (first, last)) = (COLOURS[crossing.colour], crossing.leaves);
            let reach = if crossing.is_lost { 0.5_f64 } else { 1.0 };
            let reach = if self.delay > 0.0 { reach.min((self.end - last) / self.delay) } else { reach };
            let far = |x: f64| (x + self.delay * reach, from + (to - from) * reach);
            if first < last {
                let corners = [(first, from), (last, from), far(last), far(first)];
                area.draw(&Polygon::new(corners, colour.mix(0.3)))?;
                area.draw(&PathElement::new([(first, from), far(first)], colour))?;
            } else if crossing.is_dashed {
                area.draw(&DashedPathElement::new([(first, from), far(first)], 7, 7, colour.stroke_width(3)))?;
            } else {
                area.draw(&PathElement::new([(first, from), far(first)], colour.stroke_width(2)))?;
            }
            if crossing.is_lost {
                let (x, y) = plot.backend_coord(&far((first + last) / 2.0));
                root.draw(&Cross::new((x, y), 6, COLOURS[1].stroke_width(3)))?;
                root.draw_text("lost", &text(HPos::Center, VPos::Bottom), (x, y - 9))?;
            }
            if !legend.contains(&(crossing.name, crossing.colour)) {
                legend.push((crossing.name, crossing.colour));
            }
        }
        for ((name, colour), x) in legend.into_iter().zip((540..).step_by(110)) {
            root.draw(&PathElement::new([(x, 22), (x + 20, 22)], COLOURS[colour].stroke_width(4)))?;
            root.draw_text(name, &text(HPos::Left, VPos::Center), (x + 26, 22))?;
        }

        name_row("credits", (CREDITS.0 + CREDITS.1) / 2.0)?;
        let most = self.credits.iter().map(|&(_, count)| count).max().unwrap_or(0).max(1);
        let height = |count: u32| CREDITS.0 + (CREDITS.1 - CREDITS.0) * f64::from(count) / f64::from(most);
        let untils = self.credits.iter().skip(1).map(|&(x, _)| x).chain([self.end]);
        let mut corners = Vec::new();
        for (&(from, count), until) in self.credits.iter().zip(untils) {
            corners.extend([(from, height(count)), (until, height(count))]);
            if (from == 0.0 || until - from > self.end / 100.0)
                && (self.credits.len() <= MAX_LABELLED_STEPS || count.is_multiple_of(4))
            {
                let (x, y) = plot.backend_coord(&((from + until) / 2.0, height(count)));
                root.draw_text(&count.to_string(), &text(HPos::Center, VPos::Bottom), (x, y - 3))?;
            }
        }
        area.draw(&PathElement::new(corners, BLACK.stroke_width(2)))?;
        Ok(root.present()?)
    }
}
