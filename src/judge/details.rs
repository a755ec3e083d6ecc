//! A verdict in full: its record, and all that a log leaves out.

use super::record::by_name;
use super::{Entry, Record, Verdict};
use crate::cost::floor::FloorKeys;
use crate::support::count::Count;
use crate::support::figures::grouped;
use crate::tasks::published::Acceptance;
use crate::tasks::{Accuracy, Control, Draw, Training, percent_text};
use indexmap::IndexMap;
use serde::Serialize;

/// docs/output.schema.json describes each key.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Details {
    #[serde(flatten)]
    pub record: Record,
    pub checks: Vec<CheckDetails>,
    pub notes: Vec<String>,
    pub objections: Vec<String>,
    pub mean: Option<f64>,
    pub deviation: Option<f64>,
    pub draws: Vec<Draw>,
    pub control: Option<Control>,
    pub training_words_offered: Option<u64>,
    pub left_to_a_reader: Option<&'static str>,
    pub cycles: Option<Count>,
    pub peak_bytes: Option<Count>,
    pub tiles: Option<Count>,
    pub processors: Option<Count>,
    pub backend: Option<&'static str>,
    pub sources: Vec<FileHash>,
    pub data: Vec<FileHash>,
    #[serde(flatten)]
    pub floor: FloorKeys,
}

/// One test that the program has passed.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct CheckDetails {
    pub method: &'static str,
    pub sizes: IndexMap<String, u64>,
    pub text: String,
}

/// One file that the verdict rests on.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct FileHash {
    pub file: String,
    pub sha256: String,
}

impl Details {
    /// `verdict` is the entry's.
    pub fn new(entry: &Entry, verdict: &Verdict) -> Details {
        let Verdict { findings, score, .. } = verdict;
        let accuracy = findings.accuracy.as_ref();
        let on_grid = score.grid_use();
        let checks = findings.checks.iter().map(|check| CheckDetails {
            method: check.method,
            sizes: by_name(&check.sizes),
            text: check.text.clone(),
        });
        let hashed = |file: &str, sha256: &str| FileHash { file: file.to_owned(), sha256: sha256.to_owned() };
        Details {
            record: Record::new(entry, verdict),
            checks: checks.collect(),
            notes: findings.notes.clone(),
            objections: verdict.published.iter().flat_map(|standing| standing.objections.clone()).collect(),
            mean: accuracy.map(Accuracy::percent),
            deviation: accuracy.and_then(Accuracy::deviation),
            draws: accuracy.iter().flat_map(|accuracy| accuracy.draws.clone()).collect(),
            control: findings.control.clone(),
            training_words_offered: findings.training.map(|training| training.offered),
            left_to_a_reader: findings.training.map(|_| Training::LEFT_TO_A_READER),
            cycles: on_grid.and(score.time()).map(Count),
            peak_bytes: on_grid.map(|used| Count::of(used.peak_bytes)),
            tiles: on_grid.map(|used| Count::of(used.tiles)),
            processors: on_grid.map(|used| Count::of(used.processors)),
            backend: findings.backend.map(|backend| backend.name()),
            sources: entry.file_hashes().iter().map(|(name, hash)| hashed(name, hash)).collect(),
            data: findings.data.iter().map(|(name, hash)| hashed(name, hash)).collect(),
            floor: FloorKeys::new(&verdict.floor, &score.energy()),
        }
    }

    /// For a task with bands.
    pub fn accuracy(&self) -> Option<Accuracy> {
        let (correct, total) = self.record.accuracy()?;
        Some(Accuracy { correct, total, draws: self.draws.clone() })
    }

    /// The control run in one line, unless it has no cases beyond the entry's own.
    pub fn control_text(&self) -> Option<String> {
        let Control { correct, total, cases, allowance } = self.control.as_ref()?;
        let result =
            format!("{} of {}, {}, on {cases}", grouped(correct), grouped(total), percent_text(*correct, *total));
        match allowance {
            Some(allowance) => Some(format!("{result}; it may be {allowance:.2} points below the accuracy")),
            None => (Some(*total) != self.record.total).then_some(result),
        }
    }

    /// What a learner receives, and what it could hold in place of learning.
    pub fn learner_facts(&self) -> Vec<(&'static str, String)> {
        let Some((offered, left)) = self.training_words_offered.zip(self.left_to_a_reader) else { return Vec::new() };
        let received = self.record.training_words.map_or("an uncounted number".to_owned(), grouped);
        let constants = grouped(self.record.constant_words.unwrap_or_default());
        let text = grouped(self.record.text_words.unwrap_or_default());
        vec![
            ("training", format!("it receives {received} of the {} training words", grouped(offered))),
            ("constants", format!("{constants} words, in a text of {text}")),
            ("left to a reader", left.to_owned()),
        ]
    }

    /// Whether the published judge would take it.
    pub fn published_text(&self) -> Option<String> {
        let cost = match &self.record.published_cost {
            Some(cost) if *cost != self.record.energy => format!("at an energy of {cost}"),
            _ => "at the same energy".to_owned(),
        };
        Some(match self.record.published? {
            Acceptance::Accepted => format!("the published judge takes it as it is, {cost}"),
            Acceptance::Exported => format!("the published judge takes its export, {cost}"),
            Acceptance::Refused => "the published judge would refuse it".to_owned(),
        })
    }
}
