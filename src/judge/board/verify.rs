//! Judges the results of a board again.

use super::{Board, Outcome, Whereabouts, substance};
use crate::judge::{Entry, Options, Record, Terms, Verdict, is_program, judge};
use crate::tasks::Seeds;
use rung_lang::Diagnostic;
use rung_lang::Progress;
use std::path::Path;

/// What no longer matches.
struct Flag(String);

impl From<Diagnostic> for Flag {
    fn from(error: Diagnostic) -> Flag {
        Flag(format!("cannot be judged: {}", error.message))
    }
}

impl Board {
    /// Judges each result on the terms that its log gives. With `own_seeds`, a result that passes is then judged once
    /// more, with those in place of every seed that follows from its hash, and that control run decides its rank.
    pub fn verify(
        &mut self,
        options: &Options,
        own_seeds: Option<&Seeds>,
        progress: &Progress,
    ) -> Result<(), Diagnostic> {
        for outcome in &mut self.results {
            let options = Options { model: Some(outcome.record.model), ..options.clone() };
            let verifier = Verifier { options, own_seeds, progress };
            match verifier.at_any_place(outcome) {
                Ok(record) => {
                    outcome.record = record;
                    outcome.verified = Some(Ok(()));
                }
                Err(Flag(flag)) => {
                    progress.check()?;
                    outcome.verified = Some(Err(flag));
                }
            }
        }
        Ok(())
    }
}

struct Verifier<'a> {
    options: Options,
    own_seeds: Option<&'a Seeds>,
    progress: &'a Progress,
}

impl Verifier<'_> {
    /// One claimant's wrong path or parameters must not flag the result of another.
    fn at_any_place(&self, outcome: &Outcome) -> Result<Record, Flag> {
        let mut first_flag = None;
        for Whereabouts { file, task_file, parameters } in &outcome.places {
            let parameters = parameters.iter().cloned().collect();
            let logged =
                Record { file: file.clone(), task_file: task_file.clone(), parameters, ..outcome.record.clone() };
            match self.judge_again(&logged) {
                Ok(record) => return Ok(record),
                Err(flag) => first_flag = first_flag.or(Some(flag)),
            }
        }
        Err(first_flag.expect("a result has a place"))
    }

    fn judge_again(&self, logged: &Record) -> Result<Record, Flag> {
        // A log is untrusted, like a manifest.
        if !is_program(&logged.file) || !Path::new(&logged.file).is_file() {
            return Err(Flag(format!("source is missing: there is no program at {}", logged.file)));
        }
        let entry = Entry::open(&logged.file, logged.terms()?)?;
        if entry.source_hash().as_ref() != Some(&logged.source_sha256) {
            return Err(Flag("source has changed".to_owned()));
        }
        let verdict = judge(&entry, &self.options, self.progress)?;
        if let Some(failure) = verdict.failure.as_ref().filter(|_| logged.passed) {
            return Err(Flag(format!("score differs: it fails: {}", failure.message)));
        }
        let mut record =
            Record { name: logged.name.clone(), authors: logged.authors.clone(), ..Record::new(&entry, &verdict) };
        let then = substance(logged, logged.rules);
        let now = substance(&record, logged.rules);
        if let Some((key, value)) = then.iter().find(|(key, value)| now.get(*key) != Some(value)) {
            let found = now.get(key).cloned().unwrap_or_default();
            return Err(Flag(format!("score differs: {key} is {found}, not {value}").replace('"', "")));
        }
        if let Some(seeds) = self.own_seeds.filter(|_| record.passed) {
            let own = self.on_own_seeds(logged, seeds)?;
            record.control_correct = own.findings.control.as_ref().map(|control| control.correct);
            record.control_total = own.findings.control.as_ref().map(|control| control.total);
            record.pilot = own.findings.pilot;
        }
        Ok(record)
    }

    fn on_own_seeds(&self, logged: &Record, seeds: &Seeds) -> Result<Verdict, Flag> {
        // It may hold in an easier band than the one logged.
        let mut terms = Terms { band: None, ..logged.terms()? };
        terms.protocol.organiser_seeds = Some(seeds.clone());
        let verdict = judge(&Entry::open(&logged.file, terms)?, &self.options, self.progress)?;
        match &verdict.failure {
            Some(failure) => Err(Flag(format!("fails on the organiser's seeds: {}", failure.message))),
            None => Ok(verdict),
        }
    }
}
