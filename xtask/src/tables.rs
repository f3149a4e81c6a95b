//! `./dev tables`: the published sizing figures beside those measured on the gateware.

use std::fmt::Write;
use std::num::NonZeroUsize;

use anyhow::{Context, Result};
use bbcredit::measure::{LinkFigures, steady_rate};
use bbcredit::scenario::FIXED_LATENCY_CYCLES;
use bbcredit::sizing::{Link, size};

use crate::support::{in_parallel, repo_root};

const PAGE: &str = "docs/reference/published-tables.md";
/// The page's text. Each `{name}` stands for a table's rows.
const TEMPLATE: &str = include_str!("tables.md");

/// Speed, distance, frame size, and the published credits.
type Row = (&'static str, &'static str, u32, u32);

const KEMBEL: &[Row] =
    &[("1G", "100km", 2148, 49), ("2G", "100km", 2148, 98), ("1G", "100km", 68, 1155), ("2G", "100km", 68, 2310)];
const BROCADE: &[Row] = &[
    ("1G", "50km", 2148, 31),
    ("2G", "50km", 2148, 56),
    ("4G", "50km", 2148, 106),
    ("8G", "50km", 2148, 206),
    ("16G", "50km", 2148, 406),
    ("8G", "100km", 1060, 834),
];
const CISCO: &[Row] = &[("16G", "50km", 2148, 400), ("16G", "50km", 1075, 800), ("16G", "50km", 1323, 650)];
const FCIA: &[Row] = &[("64G", "100km", 2000, 3636)];
/// Speed, distance, frame size, credits, and the published percentage of full rate.
const FCIA_SHARES: &[(&str, &str, u32, u32, f64)] = &[
    ("16G", "10km", 2000, 64, 64.0),
    ("16G", "10km", 1000, 64, 32.0),
    ("32G", "10km", 2000, 64, 32.0),
    ("16G", "15km", 2000, 64, 42.7),
    ("16G", "10km", 2000, 100, 100.0),
];
const DOUBLING: &[u32] = &[8, 16, 32, 64];

/// Measure the gateware against the published sizing tables, and rewrite docs/reference/published-tables.md
#[derive(clap::Args)]
pub struct Args {}

fn trial(speed: &str, distance: &str, frame_bytes: u32) -> Result<LinkFigures> {
    let mut trial = LinkFigures::default();
    (trial.speed, trial.distance) = (speed.parse()?, distance.parse()?);
    trial.frame_bytes = frame_bytes.to_string().parse()?;
    Ok(trial)
}

fn percent(mut trial: LinkFigures, credits: u32) -> Result<f64> {
    trial.credits = credits;
    Ok(steady_rate(&trial.scenario(), Some(NonZeroUsize::MIN))?.utilization * 100.0)
}

fn needed(trial: LinkFigures) -> Result<u32> {
    trial
        .fewest_credits_simulated(None, Some(NonZeroUsize::MIN), &|_| {})?
        .credits
        .context("the gateware never reached line rate")
}

/// With `more`, each row also has the credits with cut-through and the rate with the published credits.
fn credit_rows(rows: &[Row], more: bool) -> Result<String> {
    let row = |&(speed, distance, frame_bytes, published): &Row| {
        let mut text = String::new();
        eprintln!("{speed} over {distance}, {frame_bytes}-byte frames");
        let mut trial = trial(speed, distance, frame_bytes)?;
        let mut link = Link::default();
        (link.speed, link.distance, link.frame) =
            (Some(trial.speed), Some(trial.distance), Some(trial.frame_bytes.into()));
        let light = size(&link)?.kembel.and_then(|answer| answer.credits).context("the rule has no answer")?;
        let measured = needed(trial)?;
        let spare = i64::from(published) - i64::from(measured);
        write!(text, "| {speed} | {distance} | {frame_bytes} | {published} | {light} | **{measured}** | {spare:+} |")?;
        if more {
            let with_published = percent(trial, published)?;
            trial.cut_through = true;
            write!(text, " {with_published:.1}% | {} |", needed(trial)?)?;
        }
        Ok(text + "\n")
    };
    Ok(in_parallel(rows, None, row)?.concat())
}

fn share_rows() -> Result<String> {
    let row = |&(speed, distance, frame_bytes, credits, published): &(&str, &str, u32, u32, f64)| {
        let trial = trial(speed, distance, frame_bytes)?;
        let (measured, round_trip) = (percent(trial, credits)?, trial.distance.round_trip());
        Ok(format!("| {speed} | {frame_bytes} | {round_trip} | {credits} | {published:.1}% | **{measured:.1}%** |\n"))
    };
    Ok(in_parallel(FCIA_SHARES, None, row)?.concat())
}

fn doubling_rows() -> Result<String> {
    let shares = in_parallel(DOUBLING, None, |&credits| percent(trial("2G", "100km", 2148)?, credits))?;
    let rows = DOUBLING.iter().zip(&shares).enumerate().map(|(index, (credits, share))| {
        let gain = index.checked_sub(1).map_or(String::new(), |above| format!("{:.2}", share / shares[above]));
        format!("| {credits} | **{share:.1}%** | {gain} |\n")
    });
    Ok(rows.collect())
}

pub fn run(_: &Args) -> Result<()> {
    let parts = [
        ("{latency}", FIXED_LATENCY_CYCLES.to_string()),
        ("{kembel}", credit_rows(KEMBEL, true)?),
        ("{brocade}", credit_rows(BROCADE, false)?),
        ("{cisco}", credit_rows(CISCO, false)?),
        ("{fcia}", credit_rows(FCIA, false)?),
        ("{fcia_shares}", share_rows()?),
        ("{doubling}", doubling_rows()?),
    ];
    let page = parts.iter().fold(TEMPLATE.to_owned(), |page, (name, text)| page.replace(name, text.trim_end()));
    std::fs::write(repo_root().join(PAGE), page)?;
    println!("wrote {PAGE}");
    Ok(())
}
