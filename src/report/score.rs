//! `rung score`.

use super::gap::{self, Octave};
use super::parameters::Parameters;
use super::parts::{LineKeys, Parts, ranked_times, time_text};
use super::table::{facts, written};
use super::totals::Totals;
use super::{Report, warning_lines};
use crate::cost::floor::{FloorKeys, NoFloor};
use crate::cost::score::{By, Score, timed_breakdown};
use crate::judge::Entry;
use crate::machine::Model;
use crate::report::plot;
use crate::support::writing;
use rung_lang::{Cause, Diagnostic, Result};
use serde::Serialize;
use std::io::{self, Write};
use std::path::PathBuf;

#[derive(Clone, Default)]
pub struct ScoreRequest {
    /// Without one, the entry's own.
    pub model: Option<Model>,
    pub by: Option<By>,
    /// Shows only so many of the dearest parts.
    pub top: Option<usize>,
    pub gap: bool,
    /// For the picture of memory, or of the mesh.
    pub plot: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct ScoreReport {
    #[serde(flatten)]
    pub totals: Totals,
    #[serde(flatten)]
    pub floor: FloorKeys,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap: Option<Vec<Octave>>,
    pub parameters: Parameters,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parts: Option<Parts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_by_line: Option<Vec<LineKeys>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub file: PathBuf,
}

impl ScoreReport {
    pub fn make(entry: &Entry, request: &ScoreRequest) -> Result<ScoreReport> {
        if let Some(path) = &request.plot {
            entry.spare(path)?;
        }
        let subject = &entry.subject;
        let model = request.model.unwrap_or(entry.model());
        let Some(by) = request.by else {
            return ScoreReport::of(entry, &crate::cost::score::score(subject, model)?, None, request);
        };
        let mut times = (by == By::Line).then(Vec::new);
        let (score, parts) = timed_breakdown(subject, model, by, times.as_mut())?;
        let report = ScoreReport::of(entry, &score, Some(Parts::new(parts, score.clone(), request.top)), request)?;
        let times = times.filter(|_| score.tiled.is_some() && score.time().is_some());
        Ok(ScoreReport { time_by_line: times.map(|times| ranked_times(times, request.top)), ..report })
    }

    /// The rest of `make`, for a score that is known already. It has no time by line.
    pub fn of(entry: &Entry, score: &Score, parts: Option<Parts>, request: &ScoreRequest) -> Result<ScoreReport> {
        let subject = &entry.subject;
        let floor = entry.floor(score);
        let mut gap = None;
        if request.gap {
            let class = floor.as_ref().map_err(no_gap)?.class;
            gap = Some(gap::octaves(&class.gaps(subject)?));
        }
        let parameters = Parameters(subject.parameters().to_vec());
        if let Some(path) = &request.plot {
            let title = format!("{} {parameters}", entry.name());
            writing::write_text(path, &plot::memory(&title, subject, score.model)?)?;
        }
        let floor = FloorKeys::new(&floor, &score.energy());
        let totals = Totals::new(score);
        Ok(ScoreReport {
            totals,
            floor,
            gap,
            parameters,
            parts,
            time_by_line: None,
            warnings: entry.warnings(),
            file: entry.file().into(),
        })
    }
}

impl Report for ScoreReport {
    fn text(&self) -> String {
        written(|out| self.write_text(out))
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut rows = vec![("program", format!("{} {}", self.file.display(), self.parameters))];
        rows.extend(self.totals.rows());
        rows.push(("floor", self.floor.description.clone()));
        write!(out, "{}", facts(rows))?;
        if let Some(parts) = &self.parts {
            writeln!(out)?;
            parts.write_text(&self.totals.cost.energy.0, out)?;
        }
        if let Some(lines) = &self.time_by_line {
            write!(out, "\n{}", time_text(lines))?;
        }
        if let Some(octaves) = &self.gap {
            write!(out, "\n{}", gap::text(octaves))?;
        }
        Ok(())
    }

    fn warnings(&self) -> String {
        warning_lines(&self.warnings)
    }
}

fn no_gap(why: &NoFloor) -> Diagnostic {
    Cause::Unsupported.error("no floor is established for this program, so there is no gap to show").hint(why.reason())
}
