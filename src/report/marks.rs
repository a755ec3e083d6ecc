//! How a learner did on one draw, or on the pilot draws of a search.

use super::table::{facts, table};
use crate::search::sweep::Sample;
use crate::support::figures::grouped;
use crate::tasks::mnist::{CLASSES, Confusion, Lesson, agreeing};
use crate::tasks::percent_text;
use serde::Serialize;
use std::iter::once;

#[derive(Serialize)]
pub struct Marks {
    pub seed: u64,
    pub correct: u64,
    pub total: u64,
    pub test_labels: Vec<u8>,
    pub confusion: Confusion,
}

#[derive(Serialize)]
pub struct PilotKeys {
    /// In percent.
    pub accuracy: f64,
    pub correct: u64,
    pub total: u64,
    pub draws: usize,
}

impl PilotKeys {
    pub fn new(sample: &Sample) -> PilotKeys {
        let accuracy = 100.0 * sample.share();
        PilotKeys { accuracy, correct: sample.total_correct(), total: sample.total(), draws: sample.correct.len() }
    }

    pub fn text(&self) -> String {
        percent_text(self.correct, self.total)
    }
}

impl Marks {
    pub fn new(seed: u64, lesson: Lesson, outputs: &[u32]) -> Marks {
        Marks {
            seed,
            correct: agreeing(&lesson.test_labels, outputs),
            total: lesson.test_labels.len() as u64,
            confusion: lesson.confusion(outputs),
            test_labels: lesson.test_labels,
        }
    }

    pub fn text(&self) -> String {
        let share = percent_text(self.correct, self.total);
        let accuracy = format!("{} of {}, {share}", grouped(self.correct), grouped(self.total));
        let mut rows = vec![("seed", self.seed.to_string()), ("accuracy", accuracy)];
        let strays: u64 = self.confusion.iter().map(|row| row[CLASSES]).sum();
        if strays > 0 {
            rows.push(("other", format!("{} outputs are none of `bits(0)` to `bits(9)`", grouped(strays))));
        }

        let columns = CLASSES + usize::from(strays > 0);
        let answers = (0..CLASSES).map(|class| class.to_string()).chain(["other".to_owned()]);
        let heading: Vec<_> = once("class \\ answer".to_owned()).chain(answers.take(columns)).collect();
        let row = |(class, counts): (usize, &[u64; CLASSES + 1])| {
            once(class.to_string()).chain(counts[..columns].iter().map(u64::to_string)).collect()
        };
        let matrix = table(&">".repeat(columns + 1), once(heading).chain(self.confusion.iter().enumerate().map(row)));
        format!("{}\n{matrix}", facts(rows))
    }
}
