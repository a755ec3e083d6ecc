//! Accuracy, and the bands in which entries of a learning task compete.

use super::Task;
use super::mnist::Tier;
use rung_lang::{Cause, Result};
use std::fmt;

/// A least accuracy. A harder band of a task is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Band {
    /// Of the answers, that must be correct.
    pub percent: u8,
    /// It is named by the error that it allows.
    by_error: bool,
}

/// How many answers were right.
#[derive(Clone, Debug, Default)]
pub struct Accuracy {
    /// Over all draws or instances.
    pub correct: u64,
    /// The answers asked for.
    pub total: u64,
    /// Each draw of an MNIST tier. Tasks with thousands of small instances list none.
    pub draws: Vec<Draw>,
}

/// One run of an MNIST tier.
#[derive(Clone, Debug)]
pub struct Draw {
    /// The official split has none.
    pub seed: Option<u64>,
    /// The labels that were right.
    pub correct: u64,
    /// The test images.
    pub total: u64,
    /// Of the input words.
    pub tape_sha256: String,
    /// Of the output words.
    pub labels_sha256: String,
}

impl Task {
    /// From the easiest up. A task that is either solved or not has none.
    pub fn bands(self) -> Vec<Band> {
        let percents: &[u8] = match self {
            Task::Matmul | Task::Sort | Task::Fft => &[],
            Task::Mnist(Tier::Small) => &[67],
            Task::Mnist(Tier::Medium) => &[88, 92, 95, 97, 98],
            Task::Mnist(Tier::Original) => &[99],
            Task::Episodes => &[50],
            Task::Sparse(_) => &[20, 40, 60, 80, 100],
        };
        percents.iter().map(|&percent| Band { percent, by_error: self == Task::Mnist(Tier::Medium) }).collect()
    }

    /// Reads `95`, `95%` or `5% error`. A bare `5` or `5%` is an error rate too, where no band asks for that accuracy.
    pub fn band(self, text: &str) -> Result<Band> {
        let (bands, lower) = (self.bands(), text.trim().to_ascii_lowercase());
        let number = lower.trim_end_matches("error").trim_end().trim_end_matches('%').trim_end().parse::<u8>().ok();
        let as_accuracy = bands.iter().find(|band| Some(band.percent) == number && !lower.ends_with("error"));
        as_accuracy.or(bands.iter().find(|band| Some(100 - band.percent) == number)).copied().ok_or_else(|| {
            let names: Vec<_> = bands.iter().map(Band::to_string).collect();
            let hint = if bands.is_empty() { "none".to_owned() } else { names.join(", ") };
            Cause::Usage.error(format!("`{}` has no band `{text}`", self.name())).hint(format!("its bands: {hint}"))
        })
    }
}

impl Band {
    /// The least number correct that meets it.
    pub fn needed(self, total: u64) -> u64 {
        (u128::from(total) * u128::from(self.percent)).div_ceil(100) as u64
    }

    /// Compared in integers, without rounding.
    pub fn is_met(self, correct: u64, total: u64) -> bool {
        total > 0 && correct >= self.needed(total)
    }
}

impl Accuracy {
    /// From 0 to 100.
    pub fn percent(&self) -> f64 {
        100.0 * self.correct as f64 / self.total as f64
    }

    /// The sample standard deviation over two or more draws, in percentage points.
    pub fn deviation(&self) -> Option<f64> {
        let square = |draw: &Draw| (100.0 * draw.correct as f64 / draw.total as f64 - self.percent()).powi(2);
        let squares: f64 = self.draws.iter().map(square).sum();
        (self.draws.len() > 1).then(|| (squares / (self.draws.len() - 1) as f64).sqrt())
    }
}

impl fmt::Display for Band {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.by_error { write!(out, "{}% error", 100 - self.percent) } else { write!(out, "{}%", self.percent) }
    }
}

/// As the leaderboard writes it: `67.95 ± 1.64%`.
impl fmt::Display for Accuracy {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.deviation() {
            Some(deviation) => write!(out, "{:.2} ± {deviation:.2}%", self.percent()),
            None => write!(out, "{:.2}%", self.percent()),
        }
    }
}
