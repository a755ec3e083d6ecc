//! Accuracy, and the bands in which entries of a learning task compete.

use super::{Origin, Task};
use rung_lang::{Cause, Result};
use std::fmt;

/// A band of 100% is confirmed by one miss in so many, at which about half of all suites of 2,048 have none.
const ANSWERS_PER_MISS: u64 = 3_000;
const MILLE: u16 = 1_000;

/// A least accuracy. A harder band of a task is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Band {
    /// Of every thousand answers, those that must be correct.
    pub per_mille: u16,
    /// It is named by the error that it allows.
    by_error: bool,
    /// The further errors in a thousand that a single draw may make, if the task limits those.
    draw_slack: Option<u16>,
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
#[derive(Clone, Debug, serde::Serialize)]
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
    /// Reads `95`, `95%` or `5% error`. A bare `5` or `5%` is an error rate too, where no band asks for that accuracy.
    pub fn band(self, text: &str) -> Result<Band> {
        let bands = self.bands();
        let lower = text.trim().to_ascii_lowercase();
        let number = lower.trim_end_matches("error").trim_end().trim_end_matches('%').trim_end().parse::<f64>().ok();
        let is_named = |per_mille: u16| Some(as_percent(per_mille)) == number;
        let as_accuracy = bands.iter().find(|band| is_named(band.per_mille) && !lower.ends_with("error"));
        let as_error = bands.iter().find(|band| is_named(MILLE - band.per_mille));
        as_accuracy.or(as_error).copied().ok_or_else(|| {
            let names: Vec<_> = bands.iter().map(Band::to_string).collect();
            let hint = if bands.is_empty() { "none".to_owned() } else { names.join(", ") };
            Cause::Usage.error(format!("`{}` has no band `{text}`", self.name())).hint(format!("its bands: {hint}"))
        })
    }

    /// Whether a control run, as its right answers and its total, lets a result that meets a band be ranked in it.
    pub fn confirms(self, band: Band, correct: u64, total: u64) -> bool {
        // Where the rules leave no choice of cases, there is no luck to rule out.
        if self.definition().cases.is_some_and(|cases| cases.origin == Origin::Fixed) {
            return true;
        }
        match band.per_mille {
            MILLE => total.saturating_sub(correct) <= total / ANSWERS_PER_MISS,
            _ => band.is_met(correct, total),
        }
    }
}

impl Band {
    pub(super) const fn accuracy(percent: u16) -> Band {
        Band { per_mille: 10 * percent, by_error: false, draw_slack: None }
    }

    pub(super) const fn error(percent: u16) -> Band {
        Band { by_error: true, ..Band::accuracy(100 - percent) }
    }

    /// Both are errors in a thousand.
    pub(super) const fn for_every_draw(errors: u16, draw_slack: u16) -> Band {
        Band { per_mille: MILLE - errors, by_error: true, draw_slack: Some(draw_slack) }
    }

    /// What each draw must meet by itself, if the task has such a rule.
    pub fn of_one_draw(self) -> Option<Band> {
        Some(Band { per_mille: self.per_mille - self.draw_slack?, draw_slack: None, ..self })
    }

    /// The first draw that is too weak for the band, whatever the mean.
    pub fn weak_draw(self, accuracy: &Accuracy) -> Option<&Draw> {
        let least = self.of_one_draw()?;
        accuracy.draws.iter().find(|draw| !least.is_met(draw.correct, draw.total))
    }

    /// Whether the total meets it, and no draw is too weak.
    pub fn admits(self, accuracy: &Accuracy) -> bool {
        self.is_met(accuracy.correct, accuracy.total) && self.weak_draw(accuracy).is_none()
    }

    /// The share of a control run's answers that confirms it.
    pub(super) fn confirming_share(self) -> f64 {
        (f64::from(self.per_mille) / f64::from(MILLE)).min(1.0 - 1.0 / ANSWERS_PER_MISS as f64)
    }

    /// The least number correct that meets it.
    pub fn needed(self, total: u64) -> u64 {
        (u128::from(total) * u128::from(self.per_mille)).div_ceil(MILLE.into()) as u64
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

    /// As the leaderboard writes it: `67.95% ± 1.64 pp`.
    pub fn leaderboard_text(&self) -> String {
        let spread = self.deviation().map_or(String::new(), |deviation| format!(" ± {deviation:.2} pp"));
        percent_text(self.correct, self.total) + &spread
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
        if self.by_error {
            write!(out, "{}% error", as_percent(MILLE - self.per_mille))
        } else {
            write!(out, "{}%", as_percent(self.per_mille))
        }
    }
}

/// Division rounds to the nearest real, as reading its decimals does, so the two agree.
fn as_percent(per_mille: u16) -> f64 {
    f64::from(per_mille) / 10.0
}

/// As in `67.95 ± 1.64%`.
impl fmt::Display for Accuracy {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mean = percent_text(self.correct, self.total);
        match self.deviation() {
            Some(deviation) => write!(out, "{} ± {deviation:.2}%", mean.trim_end_matches('%')),
            None => out.write_str(&mean),
        }
    }
}

/// A share to two decimals, as in `67.95%`. It is never rounded up to a whole percentage, or to any other band.
pub fn percent_text(correct: u64, total: u64) -> String {
    let scaled = u128::from(correct) * 10_000;
    let total = u128::from(total.max(1));
    let nearest = (2 * scaled + total) / (2 * total);
    let mut bands = Task::ALL.iter().flat_map(|task| task.bands());
    let is_band = nearest % 100 == 0 || bands.any(|band| u128::from(band.per_mille) * 10 == nearest);
    let hundredths = if is_band { scaled / total } else { nearest };
    format!("{}.{:02}%", hundredths / 100, hundredths % 100)
}

#[test]
fn a_share_is_never_rounded_up_to_a_band() {
    assert_eq!(percent_text(199_999, 200_000), "99.99%");
    assert_eq!(percent_text(104_499, 110_000), "94.99%");
    assert_eq!(percent_text(104_500, 110_000), "95.00%");
    assert_eq!(percent_text(104_501, 110_000), "95.00%");
    assert_eq!(percent_text(104_059, 110_000), "94.59%");
    assert_eq!(percent_text(7_474, 11_000), "67.95%");
    assert_eq!(percent_text(2_048, 2_048), "100.00%");
}
