//! `rung judge`.

use super::table::facts;
use super::{ErrorReport, Report};
use crate::judge::log::Log;
use crate::judge::{Details, Entry, Options, judge, prepare_report, write_report};
use crate::support::escape;
use crate::support::figures::grouped;
use rung_lang::Progress;
use rung_lang::Result;
use serde::Serialize;
use std::path::PathBuf;

#[derive(Clone, Default)]
pub struct JudgeRequest {
    pub options: Options,
    /// The folder for the submission.
    pub report: Option<PathBuf>,
    /// The log to append to.
    pub log: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct JudgeReport {
    #[serde(flatten)]
    pub details: Details,
    pub failure: Option<ErrorReport>,
    /// On the folder that was written, if any.
    #[serde(skip)]
    report_rows: Vec<(&'static str, String)>,
}

impl JudgeReport {
    pub fn make(entry: &Entry, request: &JudgeRequest, progress: &Progress) -> Result<JudgeReport> {
        // Both come before judging, so that a long run is not lost to a wrong path.
        let mut kept = entry.files();
        let mut log = request.log.as_deref().map(|path| Log::open(path, &kept)).transpose()?;
        kept.extend(request.log.clone());
        if let Some(folder) = &request.report {
            prepare_report(folder, &kept)?;
        }
        let verdict = judge(entry, &request.options, progress)?;
        let details = Details::new(entry, &verdict);
        if let Some(log) = &mut log {
            log.append(details.record.clone())?;
        }
        let mut report_rows = Vec::new();
        if let Some(folder) = &request.report {
            let lacks = write_report(folder, entry, &verdict)?;
            let folder = escape::line(&folder.to_string_lossy());
            report_rows.push(("report", format!("{folder}, whose row.md has the row for the leaderboard")));
            report_rows.extend(lacks.into_iter().map(|lack| ("it lacks", lack)));
        }
        Ok(JudgeReport { details, failure: verdict.failure.as_ref().map(ErrorReport::new), report_rows })
    }

    fn trial_rows(&self) -> Vec<(&'static str, String)> {
        let details = &self.details;
        let record = &details.record;
        let sizes: String = record.sizes.iter().map(|(name, value)| format!(", {name} = {value}")).collect();
        let mut rows = vec![("task", record.task.name().to_owned() + &sizes)];
        rows.extend(details.checks.iter().map(|check| ("checked", check.text.clone())));
        rows.extend(record.seeds.clone().map(|seeds| ("seeds", seeds)));
        if let Some(accuracy) = details.accuracy() {
            rows.push((
                "accuracy",
                format!("{} of {}, {accuracy}", grouped(accuracy.correct), grouped(accuracy.total)),
            ));
        }
        if details.draws.len() > 1 {
            let counts: Vec<_> = details.draws.iter().map(|draw| draw.correct.to_string()).collect();
            rows.push(("draws", counts.join(" ")));
        }
        rows.extend(details.control_text().map(|control| ("control", control)));
        rows.extend(record.band.clone().map(|band| ("band", band)));
        rows.extend(details.learner_facts());
        rows
    }

    fn cost_rows(&self) -> Vec<(&'static str, String)> {
        let details = &self.details;
        let record = &details.record;
        let unit = if record.model.femtoseconds().is_some() { " fJ" } else { "" };
        let worst = if record.worst_case { ", in the worst case" } else { "" };
        let mut rows = vec![
            ("energy", format!("{}{unit} on {}{worst}", record.energy, record.model.name())),
            ("floor", details.floor.description.clone()),
            ("fetch", record.fetch.to_string()),
        ];
        if record.cost != record.energy {
            rows.push(("cost", record.cost.to_string()));
        }
        rows.extend(details.cycles.as_ref().map(|cycles| ("cycles", cycles.to_string())));
        rows.push(("instructions", record.instructions.to_string()));
        rows
    }
}

impl Report for JudgeReport {
    fn text(&self) -> String {
        let details = &self.details;
        let mut rows = self.trial_rows();
        rows.extend(self.cost_rows());
        rows.extend(details.published_text().map(|standing| ("published", standing)));
        rows.extend(details.notes.iter().map(|note| ("note", note.clone())));
        rows.extend(details.record.pilot.clone().map(|why| ("pilot", why)));
        rows.extend(self.report_rows.clone());
        match &self.failure {
            Some(failure) => {
                rows.push(("verdict", "failed".to_owned()));
                format!("{}{}\n", facts(rows), failure.diagnostic)
            }
            None => {
                rows.push(("evidence", details.record.evidence.name().to_owned()));
                rows.push(("verdict", "passed".to_owned()));
                facts(rows)
            }
        }
    }

    fn is_success(&self) -> bool {
        self.failure.is_none()
    }
}
