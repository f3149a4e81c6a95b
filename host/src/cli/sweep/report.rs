//! A sweep's points as JSON, CSV and a table.

use std::fmt;

use bbcredit::measure::{Measured, Point, Values};
use bbcredit::text::table;
use serde_json::{Value, json};

/// The keys of a point that mean nothing under pause.
const OF_CREDIT: [&str; 7] =
    ["credits", "cut_through", "bb_sc_n", "credits_lost", "credits_restored", "stalled", "stall_to_come"];
/// Those of them that are not stated follow from the rest.
const OF_BUFFER: [&str; 3] = ["buffer_bytes", "pause_threshold", "resume_threshold"];

/// How to write of a figure that every point has. Anything else goes by its name.
pub(super) struct Words {
    pub name: &'static str,
    heading: &'static str,
    pub label: &'static str,
    /// With `{}` for the value.
    phrase: &'static str,
}

const fn words(name: &'static str, heading: &'static str, label: &'static str, phrase: &'static str) -> Words {
    Words { name, heading, label, phrase }
}

/// Of two with as many values, the later lies along a plot's axis.
pub(super) const WORDS: [Words; 10] = [
    words("speed", "Speed", "speed", "{}"),
    words("bb_sc_n", "BB_SC_N", "BB_SC_N (0 is off)", "BB_SC_N {}"),
    words("loss_rate", "Loss rate", "share of R_RDYs or pause frames lost", "loss rate {}"),
    words("frame_bytes", "Frame bytes", "frame size, bytes", "{}-byte frames"),
    words("distance", "Distance", "distance", "{}"),
    words("credits", "Credits", "credits", "{} credits"),
    words("drain", "Drain", "drain", "drain {}"),
    words("resume_threshold", "Resume at", "resume threshold, bytes", "resume at {}"),
    words("pause_threshold", "Pause at", "pause threshold, bytes", "pause at {}"),
    words("buffer_bytes", "Buffer", "buffer, bytes", "{}-byte buffer"),
];

pub(super) fn words_for(name: &str) -> Option<&'static Words> {
    WORDS.iter().find(|it| it.name == name)
}

/// A value in words, for a title or a legend.
pub(super) fn phrase(name: &str, value: &str) -> String {
    match (name, value) {
        ("credits", "1") => "1 credit".into(),
        ("bb_sc_n", "0") => "BB_SC off".into(),
        _ => words_for(name).map_or(format!("{name} {value}"), |it| it.phrase.replace("{}", value)),
    }
}

pub(super) struct Row {
    /// The place of each varied value in its list.
    pub places: Vec<usize>,
    /// Whose it is, where that needs saying.
    pub design: Option<String>,
    pub measured: Measured,
}

pub(super) struct Report {
    pub varied: Vec<(String, Values)>,
    pub rows: Vec<Row>,
}

/// A row's cells, each with its column's name.
type Cells = Vec<(String, String)>;

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// Rounded down, so that only line rate reads 100.
fn percent(share: f64) -> String {
    format!("{:.1}%", (share * 1e3 + 1e-9).floor() / 10.0)
}

/// The headings, and then the rows, with an empty cell where one lacks a column.
fn grid(rows: Vec<Cells>) -> Vec<Vec<String>> {
    let mut names = Vec::<String>::new();
    for (name, _) in rows.iter().flatten() {
        if !names.contains(name) {
            names.push(name.clone());
        }
    }
    let cell =
        |row: &Cells, name: &String| row.iter().find(|it| it.0 == *name).map(|it| it.1.clone()).unwrap_or_default();
    let rows: Vec<_> = rows.iter().map(|row| names.iter().map(|name| cell(row, name)).collect()).collect();
    [vec![names], rows].concat()
}

fn link_columns(point: &Point) -> Cells {
    let (all, link) = (json!(point), &point.link);
    let names = match point.pause {
        Some(_) => {
            "speed_gbps distance_km buffer_bytes pause_threshold resume_threshold frame_bytes drain_percent loss_rate \
            utilization ideal_utilization payload_bytes_per_second overruns peak_buffered_bytes pause_frames pause_frames_lost"
        }
        None => {
            "speed_gfc distance_km credits frame_bytes cut_through bb_sc_n loss_rate utilization ideal_utilization \
            payload_bytes_per_second credits_lost credits_restored stalled stall_to_come"
        }
    };
    let cell = |name: &str| match (name, &all[name]) {
        ("speed_gfc" | "speed_gbps", _) => link.speed.gfc().to_string(),
        ("distance_km", _) => link.distance.km().to_string(),
        ("drain_percent", _) => text(&all["drain"]).replace('%', ""),
        ("loss_rate", _) => point.loss_rate.to_string(),
        ("payload_bytes_per_second", _) => point.payload_bytes_per_second.round().to_string(),
        ("utilization" | "ideal_utilization", share) => format!("{:.6}", share.as_f64().unwrap_or(0.0)),
        (_, &Value::Bool(flag)) => u8::from(flag).to_string(),
        (_, count) => count.to_string(),
    };
    names.split_whitespace().map(|name| (name.into(), cell(name))).collect()
}

impl Row {
    pub fn point(&self) -> Option<&Point> {
        if let Measured::Link(point) = &self.measured { Some(point) } else { None }
    }

    fn json(&self) -> Value {
        let mut keys = match &self.measured {
            Measured::Link(point) => json!(point),
            Measured::Fabric(variant) => json!(variant),
        };
        if let Some(keys) = keys.as_object_mut().filter(|_| self.point().is_some_and(|it| it.pause.is_some())) {
            keys.retain(|key, _| !OF_CREDIT.contains(&key.as_str()));
        }
        keys
    }
}

impl Report {
    /// Each name that varies, with its value in this row.
    pub fn values<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.varied.iter().zip(&row.places).map(|((name, values), &place)| (&**name, &*values.each[place]))
    }

    pub fn any(&self, test: impl Fn(&Point) -> bool) -> bool {
        self.rows.iter().filter_map(Row::point).any(test)
    }

    pub fn json(&self) -> Value {
        let point = |row| {
            let mut keys = Row::json(row);
            for (name, value) in self.values(row) {
                keys[name] = keys.get(name).cloned().unwrap_or_else(|| value.parse().unwrap_or(value.into()));
            }
            keys
        };
        json!({ "points": Vec::from_iter(self.rows.iter().map(point)) })
    }

    /// A link's figure, if all the runs share it.
    fn shared(&self, name: &str) -> Option<String> {
        let of = |row: &Row| row.point().and_then(|_| row.json().get(name).map(text));
        of(&self.rows[0]).filter(|first| self.rows.iter().all(|row| of(row).as_ref() == Some(first)))
    }

    /// What all the runs share.
    pub fn title(&self) -> String {
        let losses = ["loss_rate", "bb_sc_n"].into_iter().filter(|_| self.any(|it| it.loss_rate > 0.0));
        let names = ["speed", "distance", "credits"].into_iter().chain(OF_BUFFER).chain(["drain", "frame_bytes"]);
        let figures = names.chain(losses).filter_map(|name| Some(phrase(name, &self.shared(name)?)));
        let kind = (self.any(|it| it.pause.is_some()) && !self.any(|it| it.pause.is_none())).then(|| "FCoE".into());
        let cut_through = (self.shared("cut_through").as_deref() == Some("true")).then(|| "cut-through".into());
        let parts: Vec<_> = kind.into_iter().chain(figures).chain(cut_through).collect();
        if parts.is_empty() { "Each flow's share of its sender's line rate".into() } else { parts.join(", ") }
    }

    pub fn csv(&self) -> anyhow::Result<Vec<u8>> {
        let cells = |row: &Row| {
            let mut cells = match &row.measured {
                Measured::Link(point) => link_columns(point),
                Measured::Fabric(it) => {
                    let culprit = it.finding.culprit.clone().unwrap_or_default();
                    let found = [
                        ("variant", it.name.clone()),
                        ("verdict", it.finding.verdict.to_string()),
                        ("culprit", culprit),
                    ];
                    let rates =
                        it.traffic.iter().map(|(name, flow)| (format!("{name}_rate"), format!("{:.6}", flow.rate)));
                    found.into_iter().map(|(name, cell)| (name.into(), cell)).chain(rates).collect()
                }
            };
            let (known, design) = (row.json(), row.design.as_deref().map(|it| ("design", it)));
            let is_new = |&(name, _): &(&str, &str)| words_for(name).is_none() || known.get(name).is_none();
            cells
                .extend(design.into_iter().chain(self.values(row).filter(is_new)).map(|it| (it.0.into(), it.1.into())));
            cells
        };
        let mut writer = csv::Writer::from_writer(Vec::new());
        grid(self.rows.iter().map(cells).collect()).iter().try_for_each(|row| writer.write_record(row))?;
        Ok(writer.into_inner()?)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let has_losses = self.any(|it| it.loss_rate > 0.0 || it.credits_lost > 0);
        let following: Vec<_> = OF_BUFFER.into_iter().filter(|name| self.shared(name).is_none()).collect();
        let cells = |row: &Row| {
            let mut cells = Cells::new();
            let mut add = |name: &str, cell: &dyn ToString| {
                cells.push((words_for(name).map_or(name, |it| it.heading).into(), cell.to_string()));
            };
            row.design.iter().for_each(|design| add("Design", design));
            self.values(row).for_each(|(name, value)| add(name, &value));
            match &row.measured {
                Measured::Link(point) => {
                    following.iter().filter(|_| point.pause.is_some()).for_each(|name| add(name, &row.json()[name]));
                    add("Of line rate", &percent(point.utilization));
                    add("Ideal", &percent(point.ideal_utilization));
                    add("Payload MB/s", &format!("{:.1}", point.payload_bytes_per_second / 1e6));
                    if let Some(pause) = point.pause {
                        add("Dropped", &pause.overruns);
                        add("Most buffered", &pause.peak_buffered_bytes);
                        has_losses.then(|| add("Lost", &pause.pause_frames_lost));
                    } else if has_losses {
                        add("Lost", &point.credits_lost);
                        add("Restored", &point.credits_restored);
                    }
                    (point.stalled || point.stall_to_come)
                        .then(|| add("", &if point.stalled { "stalled" } else { "will stall" }));
                }
                Measured::Fabric(it) => {
                    add("Variant", &it.name);
                    add("Verdict", &it.finding.verdict);
                    add("Culprit", &it.finding.culprit.as_deref().unwrap_or(""));
                    it.traffic
                        .iter()
                        .for_each(|(name, flow)| add(&format!("{name} -> {}", flow.to), &percent(flow.rate)));
                }
            }
            cells
        };
        write!(f, "{}\n\n{}", self.title(), table(">", grid(self.rows.iter().map(cells).collect())))
    }
}
