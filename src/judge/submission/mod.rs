//! The folder of a submission: a report with its exact data, the source, the file for the published judge, and a row
//! for the leaderboard.

mod data;
pub(super) mod launcher;
mod page;
mod row;
mod source;

use super::{Details, Entry, Record, Verdict, log};
use crate::support::escape;
use crate::support::files::failure;
use crate::support::writing::{create_folder, keep_apart, write_together};
use crate::tasks::Task;
use crate::tasks::published::Export;
use rung_lang::Result;
use std::path::{Path, PathBuf};

/// Stands for what was not measured.
const NONE: &str = "—";
const DATA: &str = "data.json";
/// The files whose names do not follow the entry's.
const FIXED_NAMES: [&str; 7] = ["report.md", DATA, "row.md", "hashes.txt", "export.ir", "export.json", launcher::NAME];

/// Creates the folder, and refuses one in which the report would replace any of `kept`. It can come before judging, so
/// that a long run is not lost to a wrong path.
pub fn prepare_report(folder: &Path, kept: &[PathBuf]) -> Result<()> {
    create_folder(folder)?;
    FIXED_NAMES.iter().try_for_each(|name| keep_apart(&folder.join(name), kept))
}

/// Writes the whole folder, or leaves it as it was. The files of an earlier report in it are replaced or removed.
///
/// Gives a sentence on each thing that the folder still lacks for a submission.
pub fn write_report(folder: &Path, entry: &Entry, verdict: &Verdict) -> Result<Vec<String>> {
    let inputs = entry.files();
    prepare_report(folder, &inputs)?;
    let submission = Submission::new(folder, entry, verdict);
    let sources = submission.sources();
    let export = submission.export().map(|export| (export_name(export), export.text.as_str()));
    let page = submission.page();
    let row = submission.row();
    let hashes = submission.hashes();

    let mut texts =
        vec![("report.md".to_owned(), &*page), ("row.md".to_owned(), &*row), ("hashes.txt".to_owned(), &*hashes)];
    texts.extend(export);
    texts.extend(submission.launcher().map(|text| (launcher::NAME.to_owned(), text)));
    texts.extend(sources.iter().map(|(name, text)| (name.clone(), &**text)));
    let names: Vec<_> = texts.iter().map(|(name, _)| name.clone()).chain([DATA.to_owned()]).collect();
    let data = submission.data(&names);
    texts.push((DATA.to_owned(), &data));

    let mut changed = Vec::new();
    for (name, text) in texts {
        let path = folder.join(&name);
        // An entry may be judged from the copy in its own report, which then stays as it is. So does the manifest
        // there, which its authors may have edited.
        match keep_apart(&path, &inputs) {
            Err(_) if name == source::MANIFEST && submission.is_own_manifest(&path) => {}
            Err(_) if std::fs::read(&path).is_ok_and(|existing| existing == text.as_bytes()) => {}
            Err(error) => return Err(error),
            Ok(()) => changed.push((path, text)),
        }
    }
    let earlier = data::listed_files(folder);
    write_together(&changed)?;
    for path in earlier.iter().filter(|name| !names.contains(name)).map(|name| folder.join(name)) {
        if path.is_file() && keep_apart(&path, &inputs).is_ok() {
            std::fs::remove_file(&path).map_err(|error| failure("remove", &path, &error))?;
        }
    }
    Ok(submission.lacks())
}

fn export_name(export: &Export) -> String {
    format!("export.{}", export.ending)
}

struct Submission<'a> {
    /// The folder's own name, which it keeps on the leaderboard.
    folder: String,
    entry: &'a Entry,
    verdict: &'a Verdict,
    details: Details,
    time: String,
    /// Only for the A100 competition.
    launcher: Option<Result<String>>,
}

impl<'a> Submission<'a> {
    fn new(folder: &Path, entry: &'a Entry, verdict: &'a Verdict) -> Submission<'a> {
        let real = folder.canonicalize().unwrap_or_else(|_| folder.into());
        Submission {
            folder: real.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            entry,
            verdict,
            details: Details::new(entry, verdict),
            time: log::now(),
            launcher: (verdict.task == Task::MNIST_A100).then(|| launcher::a100_file(entry)),
        }
    }

    fn record(&self) -> &Record {
        &self.details.record
    }

    fn date(&self) -> &str {
        &self.time[.."2000-01-01".len()]
    }

    fn export(&self) -> Option<&'a Export> {
        self.verdict.published.as_ref()?.export.as_ref()
    }

    fn launcher(&self) -> Option<&str> {
        self.launcher.as_ref()?.as_deref().ok()
    }

    fn lacks(&self) -> Vec<String> {
        let mut lacks = Vec::new();
        if let Some(Err(why)) = &self.launcher {
            lacks.push(format!("{}, the file to hand in: {}", launcher::NAME, why.message));
        }
        if self.entry.authors().is_empty() {
            lacks.push(format!("authors: add them to {}, and judge that with the same `--report`", source::MANIFEST));
        }
        lacks
    }

    fn hashes(&self) -> String {
        let mut text =
            format!("# SHA-256 of each file, unpacked and with \\n line ends, by rung {}\n", self.record().judge);
        for file in self.details.sources.iter().chain(&self.details.data) {
            text += &format!("{}  {}\n", file.sha256, escape::line(&file.file));
        }
        if let Some(export) = self.export() {
            text += &format!("{}  {}\n", crate::support::hash::of_text(&export.text), export_name(export));
        }
        if let Some(file) = self.launcher() {
            text += &format!("{}  {}\n", crate::support::hash::of_text(file), launcher::NAME);
        }
        text
    }

    /// Those that score it and judge it again, from the folder in which it was judged.
    fn commands(&self) -> [String; 2] {
        let record = self.record();
        let task = record.task_file.as_deref().unwrap_or(record.task.name());
        let mut shared = vec![("--task", task.to_owned()), ("--model", record.model.name().to_owned())];
        shared.extend(record.parameters.iter().map(|(name, value)| ("-p", format!("{name}={value}"))));
        if record.word != record.task.word() {
            shared.push(("--word", record.word.name().to_owned()));
        }
        let mut judging = shared.clone();
        judging.extend(record.band.clone().map(|band| ("--band", band)));
        judging.extend(record.seeds.clone().filter(|_| record.seeds_chosen).map(|seeds| ("--seeds", seeds)));
        let protocol = self.entry.protocol();
        judging.extend(protocol.draws.map(|draws| ("--draws", draws.name().to_owned())));
        judging.extend(protocol.tape_order.map(|order| ("--tape-order", order.name().to_owned())));
        if let Some(suite) = &protocol.suite {
            judging.extend([("--suite", suite.key.clone()), ("--secrets", suite.secrets.to_string())]);
        }
        let command = |name: &str, options: &[(&str, String)]| {
            let options: String =
                options.iter().map(|(flag, value)| format!(" {flag} {}", escape::shell(value))).collect();
            format!("rung {name} {}{options}", escape::shell(&record.file))
        };
        let data = if record.data_sha256.is_some() { " --download" } else { "" };
        [command("score", &shared), command("judge", &judging) + data]
    }
}
