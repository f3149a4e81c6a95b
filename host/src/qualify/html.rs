//! The report as one page that needs no other file.

use super::report::{Curve, Direction};
use super::tables::{CREDITS, NOT_JUDGED, Section};
use super::{Report, Verdict};
use crate::plot::{Chart, Marks, Panel, PlotError, Series, Style};

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn paragraph(text: &str) -> String {
    format!("<p>{}</p>\n", escaped(text))
}

/// On a narrow screen, a table whose last column is a sentence has that below the rest, and no headings.
fn html_table(rows: &[Vec<String>]) -> String {
    let cell = |(text, heading): (&String, &String)| {
        let attribute = match (text.as_str(), heading.as_str()) {
            ("pass" | "FAIL", _) => format!(" class=\"{text}\""),
            (NOT_JUDGED, _) => " class=\"unjudged\"".into(),
            ("-", _) | (_, "Check" | "Finding" | "How" | "What happened") => String::new(),
            _ => format!(" data-label=\"{}\"", escaped(heading)),
        };
        format!("<td{attribute}>{}</td>", if text == "-" { String::new() } else { escaped(text) })
    };
    let headings: String = rows[0].iter().map(|text| format!("<th>{}</th>", escaped(text))).collect();
    let row = |cells: &Vec<String>| format!("<tr>{}</tr>\n", cells.iter().zip(&rows[0]).map(cell).collect::<String>());
    let is_wordy = rows.iter().any(|cells| cells.last().is_some_and(|text| text.len() > 24));
    let class = if is_wordy { " class=\"wordy\"" } else { "" };
    format!("<table{class}>\n<tr>{headings}</tr>\n{}</table>\n", rows[1..].iter().map(row).collect::<String>())
}

impl Report {
    fn credits_chart(&self, way: &Direction) -> Chart {
        let series = |(colour, it): (usize, &Curve)| {
            let points: Vec<_> = it.curve.iter().map(|at| (at.credits.into(), at.utilization * 100.0)).collect();
            // In steps, since a straight line bends on a logarithmic axis.
            let beyond = points.last().filter(|_| it.extrapolated).map(|&(credits, share): &(f64, f64)| {
                let at = |part: f64| {
                    (credits + part * (f64::from(it.credits_needed) - credits), share + part * (100.0 - share))
                };
                (0..=16).map(|step| at(f64::from(step) / 16.0)).collect::<Vec<_>>()
            });
            let all = [
                Series::new(format!("{} bytes", it.bytes), Style::Line, points.clone()),
                Series::new("", Style::Dots, points),
                Series::new("", Style::Dashed, beyond.unwrap_or_default()),
            ];
            all.map(|series| Series { colour: Some(colour), ..series })
        };
        let all = way.frames.iter().enumerate().flat_map(series).collect();
        let panel = Panel { top: 100.0, ..Panel::new("of line rate, %", all) };
        let dashes = if way.frames.iter().any(|it| it.extrapolated) { " (dashes are extrapolated)" } else { "" };
        Chart {
            // A logarithmic axis has labels only at the powers of ten.
            log_x: way.frames.iter().any(|it| it.credits_needed > 100),
            ..Chart::new(self.of_direction(way, "Throughput"), format!("credits{dashes}"), vec![panel])
        }
    }

    fn errors_chart(&self) -> Chart {
        let (unit, seconds) = crate::watch::time_unit(self.history.last().map_or(0.0, |last| last.0));
        let points = self.history.iter().map(|&(time, count)| (time / seconds, count as f64)).collect();
        let panel = Panel { top: 5.0, ..Panel::new("errors so far", vec![Series::new("", Style::Steps, points)]) };
        let mut chart = Chart::new("Errors through the test", format!("{unit} of link time"), vec![panel]);
        for (name, counts) in [("host away", false), ("outage", true)] {
            let spans = self.outages.iter().filter(|it| it.counts == counts).map(|it| it.link_seconds);
            chart.marks.push(Marks::new(name, spans.map(|(from, to)| (from / seconds, to / seconds)).collect()));
        }
        chart
    }

    /// The page.
    ///
    /// # Errors
    /// If a chart cannot be drawn.
    pub fn html(&self) -> Result<String, PlotError> {
        let result = match self.verdict {
            Verdict::Pass => "pass",
            Verdict::Fail => "FAIL",
            Verdict::Incomplete => "INCOMPLETE",
        };
        let name =
            escaped(&self.circuit.clone().unwrap_or_else(|| format!("The {} on {}", self.subject(), self.device)));
        let mut page = format!(
            "<!doctype html>\n<meta charset=\"utf-8\">\n<meta name=\"generator\" content=\"bbcredit {}\">\n\
             <meta name=\"viewport\" content=\"width=device-width\">\n<title>{name}: {result}</title>\n\
             <style>\n{}</style>\n<h1>{name}: <span class=\"{result}\">{result}</span></h1>\n{}<div class=\"about\">\n{}</div>\n",
            env!("CARGO_PKG_VERSION"),
            include_str!("report.css"),
            paragraph(&self.conclusion()),
            self.about().iter().map(|line| paragraph(line)).collect::<String>(),
        );
        for Section { title, remark, rows } in self.sections() {
            page += &format!("<section>\n<h2>{}</h2>\n{}", escaped(&title), html_table(&rows));
            page.extend(remark.as_deref().map(paragraph));
            for way in self
                .directions
                .iter()
                .filter(|way| title == CREDITS && way.frames.iter().any(|it| !it.curve.is_empty()))
            {
                page += &self.credits_chart(way).narrow_svg()?;
            }
            page += "</section>\n";
        }
        if let Some(test) = &self.errors {
            let summary = format!(
                "The line was checked for {:.3} s of link time, in which {} frames arrived. The error test ({}) took {:.3} s of that.",
                test.seconds, test.frames, test.pattern, self.soak_seconds
            );
            page += &format!(
                "<section>\n<h2>Errors</h2>\n{}{}</section>\n",
                paragraph(&summary),
                self.errors_chart().narrow_svg()?
            );
        }
        page += "<p class=\"signature\">Tested by ______________________________ &emsp; Date ______________</p>\n";
        Ok(crate::text::well_formed(&page))
    }
}
