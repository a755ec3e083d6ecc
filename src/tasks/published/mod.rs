//! Whether the organisers' own judge would take a program, and the file that it would take.
//!
//! The verdict, the board, a report and `expand` all ask here. `rfc/tasks.md` lists each judge's rules.

mod rewrite;
mod spelling;

use super::Task;
use crate::cost::footprint::Counts;
use crate::cost::score::Score;
use crate::formats::loops;
use crate::formats::source::Source;
use crate::formats::subject::Subject;
use crate::machine::Model;
use crate::steps::Stream;
use crate::support::{files, limits};
use rewrite::Rewrites;
use rung_lang::{Cause, Op, Result, Settings};
use serde::{Deserialize, Serialize};
use std::path::Path;

/// A trace lists its inputs on one line, and its outputs on another.
const ADDRESS_LINES: u64 = 2;

/// The tool with which the organisers of one competition check an entry.
pub(crate) enum PublishedJudge {
    Traces(TraceJudge),
    /// The scorer and the executor of loop JSON.
    Loops,
}

pub(crate) struct TraceJudge {
    /// Of those that a solution may use, beside the tape's.
    lacks_set: bool,
    /// With the two lines of addresses.
    most_lines: Option<u64>,
    contests: &'static [Contest],
    /// Those contests, for people.
    sizes: &'static str,
}

struct Contest {
    sizes: &'static [u64],
    inputs: u64,
    outputs: u64,
}

pub(super) const PRODUCTS: PublishedJudge = PublishedJudge::Traces(TraceJudge {
    lacks_set: true,
    most_lines: None,
    contests: &[
        Contest { sizes: &[1], inputs: 2, outputs: 1 },
        Contest { sizes: &[4], inputs: 32, outputs: 16 },
        Contest { sizes: &[16], inputs: 512, outputs: 256 },
    ],
    sizes: "n = 1, 4 and 16",
});

pub(super) const MASKS: PublishedJudge = PublishedJudge::Traces(TraceJudge {
    lacks_set: false,
    most_lines: Some(2_000_000),
    contests: &[Contest { sizes: &[32, 5, 18], inputs: 594, outputs: 32 }],
    sizes: "n = 32, k = 5 and m = 18",
});

pub(super) const GRID: PublishedJudge = PublishedJudge::Loops;

/// The answer of a published judge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Acceptance {
    /// It takes the file as it is.
    Accepted,
    /// It takes what `rung expand` makes of the file.
    Exported,
    /// It takes neither.
    Refused,
}

/// How a program that solves its task stands with the task's published judge.
pub struct Standing {
    /// The answer.
    pub acceptance: Acceptance,
    /// What that judge would refuse in the program as it is written, beyond its being a schedule.
    pub objections: Vec<String>,
    /// None if it is refused.
    pub export: Option<Export>,
}

/// A file that a published judge takes.
pub struct Export {
    /// `ir` or `json`.
    pub ending: &'static str,
    /// The whole file.
    pub text: String,
    /// Of that file, on the judge's own machine.
    pub score: Score,
    /// What stands in place of each thing that the judge lacks.
    pub rewrites: Vec<&'static str>,
}

impl Acceptance {
    /// As JSON has it.
    pub fn name(self) -> &'static str {
        match self {
            Acceptance::Accepted => "accepted",
            Acceptance::Exported => "exported",
            Acceptance::Refused => "refused",
        }
    }
}

/// None for a task that has no published judge. `sizes` are the values of the task's, in order.
pub(crate) fn standing(
    task: Task,
    sizes: &[u64],
    file: &Path,
    source: &Source,
    subject: &Subject,
) -> Result<Option<Standing>> {
    let Some(judge) = task.definition().published else { return Ok(None) };
    if subject.is_tiled() {
        let objections = vec!["it is tiled, and the published judge knows only one processor".to_owned()];
        return Ok(Some(Standing { acceptance: Acceptance::Refused, objections, export: None }));
    }
    let counts = crate::cost::score::counts(subject)?;
    let mut objections = match judge {
        PublishedJudge::Traces(judge) => judge.objections(&counts),
        PublishedJudge::Loops => refusals_of([("`skip`", !counts.skipped_words.is_zero())]),
    };
    let own_text = match (judge, source, subject) {
        (PublishedJudge::Traces(_), Source::Trace(sources), _) => {
            objections.extend(refusals_of(spelling::of_trace(sources.entry_text())));
            Some(sources.entry_text())
        }
        (PublishedJudge::Loops, Source::Loops(sources), Subject::Program(program)) => {
            objections.extend(loops::objections(sources, program));
            Some(sources.entry_text())
        }
        _ => None,
    };
    objections.extend(refusals_of([("a byte-order mark", own_text.is_some() && files::has_byte_order_mark(file))]));
    let own_text = own_text.filter(|_| objections.is_empty());
    let export = match judge {
        PublishedJudge::Traces(judge) => judge.export(sizes, subject, own_text, &counts),
        PublishedJudge::Loops => loop_export(subject, own_text),
    };
    let (acceptance, export) = match export {
        Ok(export) if own_text.is_some() => (Acceptance::Accepted, Some(export)),
        Ok(export) => (Acceptance::Exported, Some(export)),
        Err(error) if matches!(error.cause, Cause::Unsupported | Cause::Limit) => {
            objections.push(format!("no export suits that judge: {}", error.message));
            (Acceptance::Refused, None)
        }
        Err(error) => return Err(error),
    };
    Ok(Some(Standing { acceptance, objections, export }))
}

/// The trace that the task's judge takes, if that is not the program's own and there is one.
pub(crate) fn rewritten_trace(task: Task, subject: &Subject, counts: &Counts) -> Result<Option<Export>> {
    let Some(PublishedJudge::Traces(judge)) = task.definition().published else { return Ok(None) };
    let has_words = |contest: &&Contest| {
        counts.input_words() == contest.inputs.into() && counts.output_words() == contest.outputs.into()
    };
    match judge.contests.iter().find(has_words) {
        Some(contest) if judge.rewrites(counts).are_needed() => {
            match judge.export(contest.sizes, subject, None, counts) {
                Err(error) if error.cause == Cause::Limit => Ok(None),
                export => export.map(Some),
            }
        }
        _ => Ok(None),
    }
}

/// The most that the task's judge takes in a trace, if it has such a limit.
pub(crate) fn most_instructions(task: Task) -> Option<u64> {
    let Some(PublishedJudge::Traces(judge)) = task.definition().published else { return None };
    judge.most_lines.map(|lines| lines - ADDRESS_LINES)
}

fn refusals_of(features: impl IntoIterator<Item = (&'static str, bool)>) -> Vec<String> {
    let used = features.into_iter().filter(|(_, is_used)| *is_used);
    used.map(|(feature, _)| format!("it uses {feature}, which the published judge would refuse")).collect()
}

fn loop_export(subject: &Subject, own_text: Option<&str>) -> Result<Export> {
    if let Some(text) = own_text {
        let score = crate::cost::score::score(subject, Model::Grid)?;
        return Ok(Export { ending: "json", text: text.to_owned(), score, rewrites: Vec::new() });
    }
    let loops::Export { text, score, rewrites } = loops::export(&*subject.program()?)?;
    Ok(Export { ending: "json", text, score, rewrites: rewrites.iter().map(|rewrite| rewrite.description()).collect() })
}

impl TraceJudge {
    fn objections(&self, counts: &Counts) -> Vec<String> {
        let uses = |op: Op| !counts.of(op).is_zero();
        refusals_of([
            ("`set`", self.lacks_set && uses(Op::Set)),
            ("`recv`", uses(Op::Recv)),
            ("`send`", uses(Op::Send)),
            ("`skip`", !counts.skipped_words.is_zero()),
        ])
    }

    fn rewrites(&self, counts: &Counts) -> Rewrites {
        Rewrites { zeros: self.lacks_set && !counts.of(Op::Set).is_zero(), tape: counts.streams() }
    }

    fn export(&self, sizes: &[u64], subject: &Subject, own_text: Option<&str>, counts: &Counts) -> Result<Export> {
        if self.contests.iter().all(|contest| contest.sizes != sizes) {
            return Err(Cause::Unsupported.error(format!("its only sizes are {}", self.sizes)));
        }
        let rewrites = self.rewrites(counts);
        let own_score = crate::cost::score::score(subject, Model::Dally)?;
        // No rewrite shortens a trace, so a long one need not be written to be refused.
        self.allow_lines(&own_score)?;
        let (text, score) = match own_text {
            Some(text) => (text.to_owned(), own_score),
            None => {
                limits::allow_in_memory(&counts.expansion_steps())?;
                let text = rewrites.trace(subject, &own_score)?;
                let written =
                    Source::from_text("export.ir", text.as_str())?.load(&Settings::default(), subject.word())?;
                (text, crate::cost::score::score(&written, Model::Dally)?)
            }
        };
        self.allow_lines(&score)?;
        Ok(Export { ending: "ir", text, score, rewrites: rewrites.descriptions() })
    }

    fn allow_lines(&self, score: &Score) -> Result<()> {
        let lines = score.instructions() - &score.counts.skipped_words + ADDRESS_LINES;
        match self.most_lines {
            Some(most) if lines > most.into() => {
                Err(Cause::Limit.error(format!("its trace has {lines} lines, and may have {most}")))
            }
            _ => Ok(()),
        }
    }
}
