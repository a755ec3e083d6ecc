//! Merges results logs and ranks their entries.
//!
//! A log is only what its writer says. So lines are compared by value, a line that contradicts itself is left out, and
//! no time in a log decides anything: everyone who claims a result is shown beside it.

mod consistency;
mod verify;

use super::Record;
use super::log::{self, Line};
use super::record::RULES;
use crate::machine::Model;
use crate::tasks::{Band, Origin, Task};
use indexmap::{IndexMap, IndexSet};
use rung_lang::Result;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Keys that say who judged an entry, where and how, and not what came of it. The band follows from the accuracy.
const CIRCUMSTANCES: [&str; 7] = ["name", "authors", "file", "task_file", "parameters", "band", "judge"];
/// Keys that every revision of the rules gives alike. So do the seeds, where they were chosen.
const LASTING: [&str; 17] = [
    "passed",
    "task",
    "sizes",
    "correct",
    "total",
    "model",
    "energy",
    "instructions",
    "worst_case",
    "streams",
    "word",
    "source_sha256",
    "program_sha256",
    "data_sha256",
    "draws_from",
    "tape_order",
    "suite",
];

/// The results of some logs.
#[derive(Default)]
pub struct Board {
    /// In the order in which they were first read.
    pub results: Vec<Outcome>,
    /// Lines that repeat the result of another.
    pub duplicates: usize,
    /// The lines that were left out, and the results that dispute one another.
    pub warnings: Vec<String>,
}

/// One result, however many logs hold it.
pub struct Outcome {
    /// Under the name of its first claimant. Once verified, it is the judge's own.
    pub record: Record,
    /// By name and authors, each with the earliest time that it gives.
    claims: IndexMap<(String, Vec<String>), String>,
    places: IndexSet<Whereabouts>,
    /// Once verified: nothing, or what no longer matches.
    pub verified: Option<std::result::Result<(), String>>,
}

/// Where one log says that the source and the task are, and with what parameters.
#[derive(PartialEq, Eq, Hash)]
struct Whereabouts {
    file: String,
    task_file: Option<String>,
    parameters: Vec<(String, String)>,
}

/// One who has logged a result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Claimant {
    /// Of the entry.
    pub name: String,
    /// As its manifest has them.
    pub authors: Vec<String>,
    /// By the log's own account.
    pub time: String,
}

/// Entries compete only with those that have the same terms.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub struct Contest {
    pub task: Task,
    pub sizes: Vec<(String, u64)>,
    pub model: Model,
    /// The entries use a tape on a machine that does not charge for it.
    pub free_tape: bool,
    pub band: Option<Band>,
}

/// One result in one contest.
pub struct Row<'a> {
    /// Equal costs share one.
    pub rank: std::result::Result<usize, Unranked>,
    /// The result.
    pub outcome: &'a Outcome,
}

/// Why a result has no rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unranked {
    /// It does not solve its task.
    Failed,
    /// It did not survive verification.
    Flagged,
    /// Its control run falls short of the band.
    Unconfirmed,
    /// It rests on chosen seeds, and was judged before there were control runs.
    NoControl,
    /// Its cases are not those of the rules.
    Pilot,
}

impl Board {
    /// A line that cannot be used is a warning, and a file that is no log an error.
    pub fn read(logs: &[PathBuf]) -> Result<Board> {
        let mut board = Board::default();
        let mut lines = Vec::new();
        for path in logs {
            let (more, warnings) = log::read(path, consistency::settle)?;
            lines.extend(more);
            board.warnings.extend(warnings);
        }
        // A line of earlier rules says less, so it joins a later one that agrees with it.
        lines.sort_by_key(|line| line.record.rules < RULES);
        let has_earlier = lines.last().is_some_and(|line| line.record.rules < RULES);
        let mut known = FxHashMap::<String, usize>::default();
        for line in lines {
            let next = board.results.len();
            let at = *known.entry(key(&line.record, line.record.rules)).or_insert(next);
            if at == next {
                if has_earlier {
                    known.entry(key(&line.record, 1)).or_insert(next);
                }
                board.results.push(Outcome::of(line.record.clone()));
            } else {
                board.duplicates += 1;
            }
            board.results[at].add_claim(line);
        }
        board.warn_of_disputes();
        Ok(board)
    }

    /// One program has one energy on one machine, but only judging it again can tell which line is true.
    fn warn_of_disputes(&mut self) {
        let mut first_seen = FxHashMap::<_, &Record>::default();
        for Outcome { record, .. } in &self.results {
            let first = *first_seen.entry((&record.program_sha256, record.model.name())).or_insert(record);
            if first.energy != record.energy {
                self.warnings.push(format!(
                    "`{}` and `{}` give one program the energies {} and {}; `--verify` tells which is true",
                    first.name, record.name, first.energy, record.energy
                ));
            }
        }
    }

    /// An entry that passes competes in every band that it meets. The cheapest comes first.
    pub fn contests(&self) -> BTreeMap<Contest, Vec<Row<'_>>> {
        let mut contests = BTreeMap::<_, Vec<_>>::new();
        for outcome in &self.results {
            let record = &outcome.record;
            for band in outcome.bands() {
                let contest = Contest {
                    task: record.task,
                    sizes: record.sizes.iter().map(|(name, value)| (name.clone(), *value)).collect(),
                    model: record.model,
                    free_tape: record.streams && !record.model.charges_tape(),
                    band,
                };
                let rank = outcome.bar_to_rank(band).map_or(Ok(0), Err);
                contests.entry(contest).or_default().push(Row { rank, outcome });
            }
        }
        for rows in contests.values_mut() {
            rows.sort_by_key(|row| (row.rank.is_err(), !row.outcome.record.passed, &row.outcome.record.cost));
            for at in 0..rows.partition_point(|row| row.rank.is_ok()) {
                let is_tied = at > 0 && rows[at - 1].outcome.record.cost == rows[at].outcome.record.cost;
                rows[at].rank = if is_tied { rows[at - 1].rank } else { Ok(at + 1) };
            }
        }
        contests
    }
}

impl Outcome {
    fn of(record: Record) -> Outcome {
        Outcome { record, claims: IndexMap::new(), places: IndexSet::new(), verified: None }
    }

    fn add_claim(&mut self, Line { time, record, .. }: Line) {
        let earliest = self.claims.entry((record.name, record.authors)).or_insert_with(|| time.clone());
        if time < *earliest {
            *earliest = time;
        }
        let parameters = record.parameters.into_iter().collect();
        self.places.insert(Whereabouts { file: record.file, task_file: record.task_file, parameters });
    }

    /// In the order read. There is at least one.
    pub fn claimants(&self) -> Vec<Claimant> {
        let claimant = |((name, authors), time): (&(String, Vec<String>), &String)| Claimant {
            name: name.clone(),
            authors: authors.clone(),
            time: time.clone(),
        };
        self.claims.iter().map(claimant).collect()
    }

    /// What verification found wrong.
    pub fn flag(&self) -> Option<&str> {
        self.verified.as_ref()?.as_ref().err().map(String::as_str)
    }

    /// Those of the contests in which it is listed.
    fn bands(&self) -> Vec<Option<Band>> {
        let record = &self.record;
        let judged = record.band.as_ref().and_then(|band| record.task.band(band).ok());
        match record.accuracy() {
            Some((correct, total)) if record.passed => {
                // A log has no single draws, so a rule for those is known to hold only up to the band judged.
                let is_known = |band: &Band| band.of_one_draw().is_none() || Some(*band) <= judged;
                let met = record.task.bands().iter().copied().filter(|band| band.is_met(correct, total));
                met.filter(is_known).map(Some).collect()
            }
            _ => vec![judged],
        }
    }

    fn bar_to_rank(&self, band: Option<Band>) -> Option<Unranked> {
        let record = &self.record;
        let cases = record.task.definition().cases;
        let has_all_cases = cases.is_none_or(|cases| record.total == Some(cases.count * cases.answers));
        let falls_short = |(band, (correct, total))| !record.task.confirms(band, correct, total);
        let may_choose = cases.is_some_and(|cases| matches!(cases.origin, Origin::Declared(_)));
        let bars = [
            (Unranked::Failed, !record.passed),
            (Unranked::Flagged, self.flag().is_some()),
            (Unranked::Unconfirmed, has_all_cases && band.zip(record.control()).is_some_and(falls_short)),
            (Unranked::Pilot, record.pilot.is_some()),
            (Unranked::NoControl, may_choose && record.seeds_chosen && record.control().is_none()),
        ];
        bars.into_iter().find_map(|(bar, applies)| applies.then_some(bar))
    }
}

/// What was judged and what came of it, as far as a revision of the rules and the present one say the same.
fn substance(record: &Record, rules: u64) -> Map<String, Value> {
    let Ok(Value::Object(mut fields)) = serde_json::to_value(record) else { unreachable!("a record is an object") };
    let keeps_seeds = record.seeds_chosen && record.task.definition().cases.is_some();
    fields.retain(|key, _| match rules {
        RULES => !CIRCUMSTANCES.contains(&key.as_str()),
        _ => LASTING.contains(&key.as_str()) || (key == "seeds" && keeps_seeds),
    });
    fields
}

fn key(record: &Record, rules: u64) -> String {
    Value::Object(substance(record, rules)).to_string()
}
