//! The copy of an entry in its report: the program, its own imports, and a manifest that holds all its terms.

use super::Submission;
use crate::judge::{Entry, Terms, is_program};
use crate::support::{files, imports};
use crate::tasks::Task;
use crate::tasks::mnist::{Sampling, TapeOrder};
use indexmap::IndexMap;
use serde::Serialize;
use std::borrow::Cow;
use std::path::Path;

const FOLDER: &str = "source/";
/// Inside that, for a user's task, whose files may have the names of the entry's.
const TASK_FOLDER: &str = "task/";
pub(super) const MANIFEST: &str = "source/entry.yaml";

#[derive(Serialize)]
struct Manifest<'a> {
    version: u32,
    name: &'a str,
    schedule: &'a str,
    task: String,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    parameters: &'a IndexMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    word: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    band: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seeds: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    draws: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tape_order: Option<&'static str>,
    authors: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
}

impl<'a> Submission<'a> {
    /// Each file's name in the report, and its text.
    pub(super) fn sources(&self) -> Vec<(String, Cow<'a, str>)> {
        let mut texts = self.entry.texts();
        let (name, text) = texts.next().expect("a program has a file");
        let name = file_name(name);
        let program = if is_program(&name) { name } else { format!("entry.{}", self.entry.source().ending()) };
        let mut sources =
            vec![(MANIFEST.to_owned(), self.manifest(&program).into()), (format!("{FOLDER}{program}"), text.into())];
        for (name, text) in texts.filter(|(name, _)| !imports::is_standard(name)) {
            sources.push((format!("{FOLDER}{}", file_name(name)), text.into()));
        }
        if let Some(task) = self.verdict.task.file() {
            let own =
                [(&*task.path.to_string_lossy(), task.text.as_str())].map(|(name, text)| (in_task_folder(name), text));
            let references = task.reference_texts().filter(|(name, _)| !imports::is_standard(name));
            let copies = own.into_iter().chain(references.map(|(name, text)| (in_task_folder(name), text)));
            sources.extend(copies.map(|(name, text)| (format!("{FOLDER}{name}"), text.into())));
        }
        sources
    }

    /// Whether the manifest at `path` says all that the report's own would, in whatever spelling.
    pub(super) fn is_own_manifest(&self, path: &Path) -> bool {
        let Ok(described) = Entry::open(path, Terms::default()) else { return false };
        let terms = |entry: &Entry| {
            let protocol = entry.protocol();
            let cases = (protocol.seeds.clone(), protocol.draws, protocol.tape_order);
            (entry.program_hash(), entry.task(), entry.subject.word(), entry.band(), cases)
        };
        terms(&described) == terms(self.entry) && described.assignments().eq(self.entry.assignments())
    }

    fn manifest(&self, program: &str) -> String {
        let record = self.record();
        let manifest = Manifest {
            version: 1,
            name: &record.name,
            schedule: program,
            task: record
                .task
                .path()
                .map_or(record.task.name().to_owned(), |path| in_task_folder(&path.to_string_lossy())),
            parameters: &record.parameters,
            word: (record.word != record.task.word()).then(|| record.word.name()),
            band: record.band.as_deref(),
            seeds: record.seeds.as_deref().filter(|_| record.seeds_chosen),
            draws: record.draws_from.map(Sampling::name),
            tape_order: record.tape_order.map(TapeOrder::name),
            authors: &record.authors,
            description: self.entry.description(),
        };
        yaml_serde::to_string(&manifest).expect("a manifest is YAML")
    }
}

/// Whether a report can hold a copy under this name.
pub(super) fn is_copy(name: &str) -> bool {
    let Some(rest) = name.strip_prefix(FOLDER) else { return false };
    let rest = rest.strip_prefix(TASK_FOLDER).unwrap_or(rest);
    file_name(rest) == rest && (is_program(rest) || Task::is_file_name(rest))
}

fn in_task_folder(path: &str) -> String {
    format!("{TASK_FOLDER}{}", file_name(path))
}

fn file_name(path: &str) -> String {
    let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy();
    files::unpacked_name(&name).to_owned()
}
