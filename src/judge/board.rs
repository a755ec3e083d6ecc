//! Merges results logs and ranks their entries.

use super::log::{self, Line};
use super::{Entry, Options, Record, Terms, is_program, judge};
use crate::Model;
use crate::backend::Progress;
use crate::tasks::{Band, Task};
use dashu_int::UBig;
use rung_lang::{Cause, Result, Settings, Word};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Board {
    /// In the order in which they were first judged.
    pub results: Vec<Outcome>,
    pub duplicates: usize,
    pub warnings: Vec<String>,
}

/// One result, however many logs hold it.
pub struct Outcome {
    /// The earliest.
    pub line: Line,
    pub task: Task,
    cost: UBig,
    /// Where each log says that the source is.
    files: Vec<String>,
    /// Once verified: nothing, or what no longer matches.
    pub verified: Option<std::result::Result<(), String>>,
}

/// Entries compete only with those that have the same terms.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Contest {
    pub task: Task,
    pub sizes: Vec<(String, u64)>,
    pub model: String,
    /// The entries use a tape on a machine that does not charge for it.
    pub free_tape: bool,
    pub band: Option<Band>,
}

pub struct Row<'a> {
    /// Equal costs share one. A pilot, a failure or a flagged result has none.
    pub rank: Option<usize>,
    pub outcome: &'a Outcome,
}

impl Board {
    pub fn read(logs: &[PathBuf]) -> Result<Board> {
        let (mut board, mut lines) = (Board::default(), Vec::new());
        for path in logs {
            let (more, warnings) = log::read(path)?;
            lines.extend(more.into_iter().map(|line| (path, line)));
            board.warnings.extend(warnings);
        }
        lines.sort_by(|(_, a), (_, b)| a.time.cmp(&b.time));
        let mut known = FxHashMap::<String, usize>::default();
        for (path, line) in lines {
            let record = &line.record;
            let has_sizes = record.sizes.values().all(Value::is_u64);
            let (Ok(task), Ok(cost), true) = (Task::named(&record.task), record.cost.parse(), has_sizes) else {
                let name = record.name.escape_debug();
                board
                    .warnings
                    .push(format!("{}: `{name}` is left out: its task, sizes or cost is not valid", path.display()));
                continue;
            };
            let next = board.results.len();
            match board.results.get_mut(*known.entry(substance(record).to_string()).or_insert(next)) {
                Some(first) => {
                    board.duplicates += 1;
                    first.files.extend((!first.files.contains(&record.file)).then(|| record.file.clone()));
                }
                None => {
                    let files = vec![record.file.clone()];
                    board.results.push(Outcome { line, task, cost, files, verified: None });
                }
            }
        }
        Ok(board)
    }

    /// Judges each result again, on the terms that its log gives.
    pub fn verify(&mut self, options: &Options, progress: &Progress) {
        for outcome in &mut self.results {
            let mut faults = Vec::new();
            let is_confirmed = outcome.files.iter().any(|file| {
                let fault = judge_again(&outcome.line.record, file, options, progress)
                    .unwrap_or_else(|error| Some(format!("cannot be judged: {}", error.message)));
                faults.extend(fault.clone());
                fault.is_none()
            });
            outcome.verified = Some(if is_confirmed { Ok(()) } else { Err(faults.swap_remove(0)) });
        }
    }

    /// An entry that passes competes in every band that it meets. The cheapest comes first.
    pub fn contests(&self) -> BTreeMap<Contest, Vec<Row<'_>>> {
        let mut contests = BTreeMap::<_, Vec<_>>::new();
        for outcome in &self.results {
            let (record, task) = (&outcome.line.record, outcome.task);
            let mut bands: Vec<_> = task.bands().into_iter().filter(|band| outcome.meets(band)).map(Some).collect();
            if bands.is_empty() || !record.passed {
                bands = vec![record.band.as_ref().and_then(|band| task.band(band).ok())];
            }
            let sizes = record.sizes.iter().filter_map(|(name, value)| Some((name.clone(), value.as_u64()?))).collect();
            let free_tape = record.streams && record.model != Model::Grid.name();
            let contest = Contest { task, sizes, model: record.model.clone(), free_tape, band: None };
            for band in bands {
                contests.entry(Contest { band, ..contest.clone() }).or_default().push(Row { rank: None, outcome });
            }
        }
        for rows in contests.values_mut() {
            rows.sort_by_key(|row| (!row.outcome.is_ranked(), !row.outcome.line.record.passed, &row.outcome.cost));
            for at in 0..rows.partition_point(|row| row.outcome.is_ranked()) {
                let tied = at > 0 && rows[at - 1].outcome.cost == rows[at].outcome.cost;
                rows[at].rank = if tied { rows[at - 1].rank } else { Some(at + 1) };
            }
        }
        contests
    }
}

impl Outcome {
    pub fn flag(&self) -> Option<&str> {
        self.verified.as_ref()?.as_ref().err().map(String::as_str)
    }

    fn is_ranked(&self) -> bool {
        let record = &self.line.record;
        let is_accurate = self.task.bands().first().is_none_or(|band| self.meets(band));
        record.passed && is_accurate && record.pilot.is_none() && self.flag().is_none()
    }

    fn meets(&self, band: &Band) -> bool {
        let record = &self.line.record;
        record.correct.zip(record.total).is_some_and(|(correct, total)| band.is_met(correct, total))
    }
}

/// What was judged and what came of it, without who did it, where or when. The band follows from the accuracy.
fn substance(record: &Record) -> Value {
    let mut fields = json!(record);
    let object = fields.as_object_mut().expect("a record is an object");
    object.retain(|key, _| !["name", "authors", "file", "parameters", "band", "judge"].contains(&key.as_str()));
    fields
}

/// Gives what differs, if anything does.
fn judge_again(logged: &Record, file: &str, options: &Options, progress: &Progress) -> Result<Option<String>> {
    // A log is untrusted, like a manifest.
    if !is_program(file) || !Path::new(file).is_file() {
        return Ok(Some(format!("source is missing: there is no program at {file}")));
    }
    let unknown = |what: &str| Cause::Usage.error(format!("the log's {what} is unknown"));
    let value = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let values = logged.parameters.iter().map(|(name, to)| (name.clone(), value(to))).collect();
    let terms = Terms {
        settings: Settings { values, ..Settings::default() },
        word: Some(Word::named(&logged.word).ok_or_else(|| unknown("word"))?),
        task: Some(Task::named(&logged.task)?),
        band: logged.band.clone(),
        seeds: logged.seeds.as_deref().filter(|_| logged.seeds_chosen).map(str::parse).transpose()?,
    };
    let entry = Entry::open(Path::new(file), terms)?;
    if entry.source_hash() != logged.source_sha256 {
        return Ok(Some("source has changed".to_owned()));
    }
    let model = Some(Model::named(&logged.model).ok_or_else(|| unknown("machine"))?);
    let verdict = judge(&entry, &Options { model, ..options.clone() }, progress)?;
    let (then, now) = (substance(logged), substance(&Record::new(&entry, &verdict)));
    let changed = now.as_object().into_iter().flatten().find(|(key, value)| then[key] != **value);
    Ok(changed.map(|(key, value)| format!("score differs: {key} is {value}, not {}", then[key]).replace('"', "")))
}
