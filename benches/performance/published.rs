//! The leaderboard's loop files, beside the published scorer.

use crate::case::Case;
use crate::table;
use crate::timing::{self, figure, median, milliseconds};
use std::process::Command;

const DRIVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/performance/published_scorer.py");

/// Each with the seconds that the published scorer is recorded to take.
const ENTRIES: [(&str, f64); 5] = [
    ("small-qda.json.gz", 0.63),
    ("small-mlp-h32.json", 0.35),
    ("medium-pca-qda.json.gz", 10.1),
    ("medium-mlp-h512.json.gz", 4.5),
    ("reduced-cg-pair.json.gz", 12.3),
];

const MEASURED: &str = "The published scorer ran beside it, with its energies checked against rung's.";
const RECORDED: &str = "The published scorer was not run: its times were recorded on a machine of the same kind.";

pub struct Comparison {
    name: &'static str,
    seconds: f64,
    published_seconds: f64,
}

impl Comparison {
    pub fn ratio(&self) -> f64 {
        self.published_seconds / self.seconds
    }
}

pub fn section() -> String {
    let row = |entry: Comparison| {
        let times = [entry.seconds, entry.published_seconds].map(milliseconds);
        [format!("`{}`", entry.name)].into_iter().chain(times).chain([figure(entry.ratio())]).collect()
    };
    format!(
        "\
Whole processes, with rung built without `llvm`. {}
To run it, set `RUNG_PUBLISHED_SCORER` to the folder of its `score.py`.

{}",
        method(),
        table(&["Entry", "rung (ms)>", "Published scorer (ms)>", "Times faster>"], measure().map(row))
    )
}

pub fn method() -> &'static str {
    if scorer().is_some() { MEASURED } else { RECORDED }
}

pub fn measure() -> [Comparison; 5] {
    ENTRIES.map(|(name, recorded)| {
        let path = format!("published/loops/entries/{name}");
        let seconds = timing::process(timing::plain_binary(), &["score", &path]).unwrap().seconds;
        let published_seconds = scorer().map_or(recorded, |folder| published_seconds(&folder, &path));
        Comparison { name, seconds, published_seconds }
    })
}

fn scorer() -> Option<String> {
    std::env::var("RUNG_PUBLISHED_SCORER").ok()
}

fn published_seconds(folder: &str, path: &str) -> f64 {
    let energy = Case(path).entry().unwrap().score().unwrap().energy().to_string();
    median(|| {
        let output = Command::new(crate::python::interpreter()).args([DRIVER, folder, path]).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), energy, "{output:?}");
    })
}
