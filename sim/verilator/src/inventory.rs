//! What is learnt of a watched design from its C++, and kept beside its library.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use crate::{CoverPoint, Sources, Unknown, coverage, unknowns};

const LISTS: [&str; 3] = ["unknowns.txt", "points.txt", "numbers.txt"];

pub(crate) struct Inventory {
    pub unknowns: Vec<Unknown>,
    pub points: Vec<CoverPoint>,
    pub numbers: Vec<u64>,
}

impl Inventory {
    /// Edits the C++ in `folder`, and lists what it found there. Says whether the design counts its coverage.
    pub fn take(folder: &Path, sources: &Sources) -> io::Result<bool> {
        let mut files = Vec::new();
        for entry in fs::read_dir(folder)? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            if name.starts_with(&sources.class()) && (name.ends_with(".cpp") || name.ends_with(".h")) {
                files.push((name.clone(), String::from_utf8_lossy(&fs::read(folder.join(name))?).into_owned()));
            }
        }
        files.sort();
        let unknowns = sources.guest.as_ref().map(|guest| unknowns::number(&mut files, &sources.top, guest));
        let unknowns = unknowns.iter().flatten().map(Unknown::to_line).collect();
        let is_counted = files.iter().any(|(name, text)| name.ends_with("__Syms.h") && text.contains("__Vcoverage["));
        let points = coverage::extract(&mut files);
        let numbers: BTreeSet<_> = files.iter().flat_map(|(_, text)| coverage::compared(text)).collect();
        let numbers = numbers.iter().map(|number| format!("{number}\n")).collect();
        let lists = LISTS.map(String::from).into_iter().zip([unknowns, points, numbers]);
        files.into_iter().chain(lists).try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
        Ok(is_counted)
    }

    pub fn read(folder: &Path) -> io::Result<Self> {
        let [unknowns, points, numbers] = LISTS.map(|name| fs::read_to_string(folder.join(name)));
        Ok(Self {
            unknowns: unknowns?.lines().filter_map(Unknown::from_line).collect(),
            points: points?.lines().filter_map(CoverPoint::from_line).collect(),
            numbers: numbers?.lines().filter_map(|line| line.parse().ok()).collect(),
        })
    }
}
