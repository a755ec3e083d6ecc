//! `rung expand`.

use super::Report;
use super::totals::{CostKeys, Totals};
use crate::formats::loops;
use crate::formats::subject::Subject;
use crate::formats::trace::{write_tile_trace, write_trace};
use crate::judge::Entry;
use crate::machine::Model;
use crate::steps::Stream;
use crate::support::count::Count;
use crate::support::limits;
use crate::support::writing::{write_atomically, write_failure};
use crate::tasks::published::rewritten_trace;
use rung_lang::{Progress, Result};
use serde::Serialize;
use std::io::Write;
use std::path::Path;

/// Where the trace or the loop file goes.
pub enum Destination<'a> {
    File(&'a Path),
    Stream(&'a mut dyn Write),
    /// Into the report. Only for a trace.
    Report,
}

#[derive(Serialize)]
pub struct TraceReport {
    pub instructions: Count,
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<String>,
    pub rewrites: Vec<&'static str>,
    /// If it was rewritten: the trace's energy on `dally`, and the program's own.
    #[serde(skip)]
    pub energies: Option<[Count; 2]>,
}

#[derive(Serialize)]
pub struct LoopsReport {
    #[serde(flatten)]
    pub export: Totals,
    pub rewrites: Vec<&'static str>,
    pub file: Option<String>,
    /// Of the program itself, on the grid.
    #[serde(skip)]
    pub own: CostKeys,
}

impl TraceReport {
    /// Unless `verbatim`, it writes what the task's published judge takes, where the program's own steps are not that.
    pub fn make(
        entry: &Entry,
        verbatim: bool,
        mut destination: Destination,
        progress: &Progress,
    ) -> Result<TraceReport> {
        destination.spare(entry)?;
        let subject = &entry.subject;
        let counts = crate::cost::score::counts(subject)?;
        limits::allow_expansion(&counts.expansion_steps())?;
        if let Destination::Report = destination {
            limits::allow_in_memory(&counts.expansion_steps())?;
        }
        let mut report = TraceReport {
            instructions: Count(counts.instructions()),
            file: destination.file(),
            trace: None,
            rewrites: Vec::new(),
            energies: None,
        };
        if subject.is_tiled() {
            limits::allow_timing(&counts.all_accesses())?;
            report.trace = destination.write(|out| write_tiled(subject, out, progress))?;
            return Ok(report);
        }
        let task = entry.task().filter(|_| !verbatim);
        match task.map(|task| rewritten_trace(task, subject, &counts)).transpose()?.flatten() {
            Some(export) => {
                report.trace = destination.write(|out| put(out, &export.text))?;
                report.instructions = Count(export.score.instructions());
                report.rewrites = export.rewrites;
                report.energies = Some(
                    [export.score, crate::cost::score::score(subject, Model::Dally)?]
                        .map(|score| Count(score.energy())),
                );
            }
            None => report.trace = destination.write(|out| write_trace(subject, subject.word(), out, progress))?,
        }
        Ok(report)
    }
}

impl Report for TraceReport {
    fn text(&self) -> String {
        self.trace.clone().unwrap_or_default()
    }

    fn warnings(&self) -> String {
        let Some([written, own]) = &self.energies else { return String::new() };
        let comparison = if written == own {
            ", as the program does".to_owned()
        } else {
            format!("; the program itself costs {own}")
        };
        format!("{}the trace costs {written} on dally{comparison}\n", listed(&self.rewrites))
    }
}

impl LoopsReport {
    pub fn make(entry: &Entry, mut destination: Destination) -> Result<LoopsReport> {
        destination.spare(entry)?;
        let export = loops::export_subject(&entry.subject)?;
        let own = crate::cost::score::score(&entry.subject, Model::Grid)?;
        destination.write(|out| put(out, &export.text))?;
        Ok(LoopsReport {
            export: Totals::new(&export.score),
            rewrites: export.rewrites.iter().map(|rewrite| rewrite.description()).collect(),
            file: destination.file(),
            own: CostKeys::of_score(&own),
        })
    }
}

impl Report for LoopsReport {
    fn text(&self) -> String {
        let describe =
            |cost: &CostKeys| format!("{} fJ and {} cycles", cost.energy, cost.cycles.clone().unwrap_or_default());
        let export = describe(&self.export.cost);
        let own = describe(&self.own);
        let comparison = if export == own {
            ", as the program does".to_owned()
        } else {
            format!("; the program itself costs {own}")
        };
        format!("{}the export costs {export} on the grid{comparison}\n", listed(&self.rewrites))
    }
}

impl Destination<'_> {
    fn spare(&self, entry: &Entry) -> Result<()> {
        if let Destination::File(path) = self { entry.spare(path) } else { Ok(()) }
    }

    /// As text, since JSON cannot hold every path.
    fn file(&self) -> Option<String> {
        if let Destination::File(path) = self { Some(path.display().to_string()) } else { None }
    }

    /// Gives the text if it is for the report.
    fn write(&mut self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Option<String>> {
        match self {
            Destination::File(path) => write_atomically(path, write)?,
            Destination::Stream(out) => write(*out)?,
            Destination::Report => {
                let mut bytes = Vec::new();
                write(&mut bytes)?;
                return Ok(Some(String::from_utf8(bytes).expect("both formats are text")));
            }
        }
        Ok(None)
    }
}

/// A tile trace is its own expansion.
fn write_tiled(subject: &Subject, out: &mut dyn Write, progress: &Progress) -> Result<()> {
    match subject {
        Subject::Program(program) => {
            write_tile_trace(program, program.mesh.as_ref().expect("it is tiled"), out, progress)
        }
        Subject::Trace(trace) => put(out, trace.sources().entry_text()),
    }
}

fn put(out: &mut dyn Write, text: &str) -> Result<()> {
    out.write_all(text.as_bytes()).map_err(write_failure)?;
    out.flush().map_err(write_failure)
}

fn listed(rewrites: &[&str]) -> String {
    rewrites.iter().map(|rewrite| format!("rewritten: {rewrite}\n")).collect()
}
