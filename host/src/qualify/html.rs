//! The report as one page that needs no other file.

use super::Report;
use super::report::{Curve, verdict};
use crate::plot::{Chart, Panel, PlotError, Series, Style};

const STYLE: &str = "body{font:15px/1.45 system-ui,sans-serif;max-width:60em;margin:2em auto;padding:0 1em;color:#222}\
table{border-collapse:collapse}th,td{text-align:left;padding:.25em 1.2em .25em 0;border-bottom:1px solid #ddd}\
svg{max-width:100%;height:auto;margin-top:1em}h2{margin-top:1.6em}.pass{color:#176b2c}.FAIL{color:#b00020;font-weight:bold}";

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn html_table(rows: &[Vec<String>]) -> String {
    let row = |(index, cells): (usize, &Vec<String>)| {
        let cell = |text: &String| match text.as_str() {
            _ if index == 0 => format!("<th>{}</th>", escaped(text)),
            "pass" | "FAIL" => format!("<td class=\"{text}\">{text}</td>"),
            _ => format!("<td>{}</td>", escaped(text)),
        };
        format!("<tr>{}</tr>\n", cells.iter().map(cell).collect::<String>())
    };
    format!("<table>\n{}</table>\n", rows.iter().enumerate().map(row).collect::<String>())
}

impl Report {
    fn credits_chart(&self) -> Chart {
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
        let panel = Panel {
            top: 100.0,
            ..Panel::new("of line rate, %", self.frames.iter().enumerate().flat_map(series).collect())
        };
        let is_extrapolated = self.frames.iter().any(|it| it.extrapolated);
        let title =
            format!("Throughput against credits{}", if is_extrapolated { " (dashes are extrapolated)" } else { "" });
        Chart { log_x: true, ..Chart::new(title, "credits", vec![panel]) }
    }

    /// The page.
    ///
    /// # Errors
    /// If a chart cannot be drawn.
    pub fn html(&self) -> Result<String, PlotError> {
        let (device, result) = (escaped(&self.device), verdict(self.passed));
        let mut page = format!(
            "<!doctype html>\n<meta charset=\"utf-8\">\n<meta name=\"generator\" content=\"bbcredit {}\">\n\
             <meta name=\"viewport\" content=\"width=device-width\">\n<title>Loop on {device}: {result}</title>\n\
             <style>{STYLE}</style>\n<h1>Loop on {device}: <span class=\"{result}\">{result}</span></h1>\n",
            env!("CARGO_PKG_VERSION")
        );
        let about = [format!("{}, {}.", self.board, self.time)]
            .into_iter()
            .chain(self.sfp.iter().map(|sfp| format!("SFP: {sfp}.")));
        page.extend(about.chain(self.notes.iter().cloned()).map(|line| format!("<p>{}</p>\n", escaped(&line))));
        for (index, (title, rows)) in self.tables().iter().enumerate().filter(|(_, (_, rows))| rows.len() > 1) {
            page += &format!("<h2>{title}</h2>\n{}", html_table(rows));
            page.extend((index == 1).then(|| self.credits_chart().svg()).transpose()?);
        }
        if let Some(test) = &self.errors {
            let (frames, seconds) = (test.frames, test.seconds);
            page += &format!(
                "<h2>Error test</h2>\n<p>{frames} frames ({}) in {seconds:.3} s of link time.</p>\n",
                test.pattern
            );
            let points = [(0.0, 0.0)].into_iter().chain(test.history.iter().map(|&(time, count)| (time, count as f64)));
            let panel = Panel {
                top: 5.0,
                ..Panel::new("errors so far", vec![Series::new("", Style::Steps, points.collect())])
            };
            page += &Chart::new("Errors through the test", "seconds", vec![panel]).svg()?;
        }
        Ok(crate::text::well_formed(&page))
    }
}
