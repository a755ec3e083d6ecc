//! The result of one judgement, as a log keeps it.

use super::{Entry, Terms, Verdict};
use crate::machine::Model;
use crate::support::count::Count;
use crate::support::{hash, named};
use crate::tasks::mnist::{Sampling, TapeOrder};
use crate::tasks::published::Acceptance;
use crate::tasks::sparse::Suite;
use crate::tasks::{Evidence, Protocol, Task};
use indexmap::IndexMap;
use rung_lang::{Cause, Result, Settings, Word};
use serde::{Deserialize, Serialize};

/// The revision of the judge's rules. It rises when the same program can get another record.
pub(super) const RULES: u64 = 2;

/// docs/output.schema.json describes each key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Record {
    pub passed: bool,
    #[serde(with = "named")]
    pub task: Task,
    pub sizes: IndexMap<String, u64>,
    pub band: Option<String>,
    pub correct: Option<u64>,
    pub total: Option<u64>,
    pub pilot: Option<String>,
    #[serde(with = "named")]
    pub model: Model,
    pub energy: Count,
    pub fetch: Count,
    /// What a board ranks by.
    pub cost: Count,
    pub instructions: Count,
    pub worst_case: bool,
    /// Whether any word passes by `recv` or `send`, which some machines give for free.
    pub streams: bool,
    pub name: String,
    pub authors: Vec<String>,
    pub file: String,
    /// As they were set, in order.
    pub parameters: IndexMap<String, String>,
    #[serde(with = "named")]
    pub word: Word,
    pub seeds: Option<String>,
    pub seeds_chosen: bool,
    pub source_sha256: String,
    /// Of the source together with the value of every parameter.
    pub program_sha256: String,
    pub data_sha256: Option<String>,
    /// The version of rung.
    pub judge: String,

    // A line that was judged under the first rules has none of the rest.
    #[serde(default = "first_rules")]
    pub rules: u64,
    #[serde(default, with = "named::optional")]
    pub draws_from: Option<Sampling>,
    #[serde(default, with = "named::optional")]
    pub tape_order: Option<TapeOrder>,
    pub suite: Option<Suite>,
    #[serde(default)]
    pub evidence: Evidence,
    pub control_correct: Option<u64>,
    pub control_total: Option<u64>,
    pub training_words: Option<u64>,
    pub constant_words: Option<u64>,
    pub text_words: Option<u64>,
    pub published: Option<Acceptance>,
    pub published_cost: Option<Count>,
    /// Only for a user's own task.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task_file: Option<String>,
}

fn first_rules() -> u64 {
    1
}

impl Record {
    /// `verdict` is the entry's.
    pub fn new(entry: &Entry, verdict: &Verdict) -> Record {
        let Verdict { task, findings, score, published, .. } = verdict;
        let protocol = entry.protocol();
        let data = findings.data.iter().map(|(_, hash)| *hash);
        let export = published.as_ref().and_then(|standing| standing.export.as_ref());
        Record {
            passed: verdict.passed(),
            task: *task,
            sizes: by_name(&findings.sizes),
            band: verdict.band.map(|band| band.to_string()),
            correct: findings.accuracy.as_ref().map(|accuracy| accuracy.correct),
            total: findings.accuracy.as_ref().map(|accuracy| accuracy.total),
            pilot: findings.pilot.clone(),
            model: score.model,
            energy: Count(score.energy()),
            fetch: Count(score.fetch.clone()),
            cost: Count(verdict.cost()),
            instructions: Count(score.instructions()),
            worst_case: score.is_worst_case(),
            streams: score.counts.streams(),
            name: entry.name().to_owned(),
            authors: entry.authors().to_vec(),
            file: entry.file().display().to_string(),
            parameters: entry.assignments().collect(),
            word: verdict.word,
            seeds: findings.seeds.as_ref().map(ToString::to_string),
            seeds_chosen: protocol.seeds.is_some() && findings.seeds.is_some(),
            source_sha256: verdict.source_hash.clone(),
            program_sha256: verdict.program_hash.clone(),
            data_sha256: (!findings.data.is_empty()).then(|| hash::of_hashes(data)),
            judge: env!("CARGO_PKG_VERSION").into(),
            rules: RULES,
            draws_from: protocol.sampling(*task),
            tape_order: protocol.order(*task),
            suite: protocol.suite.clone(),
            evidence: findings.evidence,
            control_correct: findings.control.as_ref().map(|control| control.correct),
            control_total: findings.control.as_ref().map(|control| control.total),
            training_words: findings.training.and_then(|training| training.received),
            constant_words: Some(score.text.constants),
            text_words: Some(score.text.words),
            published: published.as_ref().map(|standing| standing.acceptance),
            published_cost: export.map(|export| Count(export.score.energy())),
            task_file: task.path().map(|path| path.display().to_string()),
        }
    }

    /// The right answers and the total, for a task with bands.
    pub fn accuracy(&self) -> Option<(u64, u64)> {
        self.correct.zip(self.total)
    }

    /// The same for its control run.
    pub fn control(&self) -> Option<(u64, u64)> {
        self.control_correct.zip(self.control_total)
    }

    /// The terms that give this record again.
    pub fn terms(&self) -> Result<Terms> {
        let values = self.parameters.iter().map(|(name, value)| (name.clone(), value.clone())).collect();
        let protocol = Protocol {
            seeds: self.seeds.as_deref().filter(|_| self.seeds_chosen).map(str::parse).transpose()?,
            draws: self.draws_from,
            tape_order: self.tape_order,
            suite: self.suite.clone(),
            organiser_seeds: None,
        };
        Ok(Terms {
            settings: Settings { values, ..Settings::default() },
            word: Some(self.word),
            task: Some(self.readable_task()?),
            band: self.band.clone(),
            protocol,
        })
    }

    /// A log gives only the name of a user's task, so its file is read again.
    fn readable_task(&self) -> Result<Task> {
        let Some(file) = self.task_file.as_ref().filter(|_| !self.task.is_built_in()) else { return Ok(self.task) };
        match Task::open(file)? {
            task if task == self.task => Ok(task),
            _ => Err(Cause::Usage.error(format!("the task in {file} has changed"))),
        }
    }
}

pub(super) fn by_name(sizes: &[(&str, u64)]) -> IndexMap<String, u64> {
    sizes.iter().map(|(name, value)| (name.to_string(), *value)).collect()
}
