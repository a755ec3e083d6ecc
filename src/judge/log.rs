//! The results log: one JSON object to a line, only ever appended to.
//!
//! A line is one `write` to a file in append mode, so writers need no lock. A writer that is killed may leave part
//! of a line. The next one starts afresh, and a reader also finds a whole record that follows a fragment.

use super::Record;
use crate::support::{files, limits, writing};
use rung_lang::{Cause, Result};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

/// Rises when a key changes its meaning or goes away.
pub const VERSION: u64 = 1;
/// Begins every record, and cannot occur inside a string, where a quote is escaped.
const START: &[u8] = br#"{"version":"#;

/// So much of an existing file is searched for a record, before another is added to it.
const INSPECTED_BYTES: u64 = 1 << 20;

/// The error is why a line is left out.
pub(super) type Refusable<T> = std::result::Result<T, String>;

/// One line of a log.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    version: u64,
    /// In UTC, as RFC 3339 writes it.
    pub time: String,
    /// Its file is relative to the log's folder on disk, and to the working folder once read.
    #[serde(flatten)]
    pub record: Record,
}

/// A log that is open for appending.
pub struct Log {
    path: PathBuf,
    file: File,
}

impl Log {
    /// Creates the log if it is missing. It refuses any of `inputs`, and any other file that is no log.
    pub fn open(path: &Path, inputs: &[PathBuf]) -> Result<Log> {
        writing::keep_apart(path, inputs)?;
        let failed = |error| files::failure("open", path, &error);
        let file = File::options().read(true).append(true).create(true).open(path).map_err(failed)?;
        let mut start = Vec::new();
        if path.is_file() {
            (&file).take(INSPECTED_BYTES).read_to_end(&mut start).map_err(failed)?;
        }
        if !is_begun(&start) && lines_of(&start).all(|(_, text)| records(text).is_err()) {
            let message = format!("{} is not a results log, and adding to it would spoil it", path.display());
            return Err(Cause::Usage.error(message).hint("give the log another name"));
        }
        Ok(Log { path: path.into(), file })
    }

    /// Adds one line, with the present time.
    pub fn append(&mut self, mut record: Record) -> Result<()> {
        record.file = relative(Path::new(&record.file), &self.path).unwrap_or(record.file);
        record.task_file = record.task_file.map(|file| relative(Path::new(&file), &self.path).unwrap_or(file));
        let line = serde_json::to_string(&Line { version: VERSION, time: now(), record }).expect("a record is JSON");
        self.write(&line).map_err(|error| files::failure("write", &self.path, &error))
    }

    fn write(&mut self, line: &str) -> io::Result<()> {
        let metadata = self.file.metadata()?;
        let mut last = [b'\n'];
        if metadata.len() > 0 {
            self.file.seek(SeekFrom::End(-1))?;
            self.file.read_exact(&mut last)?;
        }
        self.file.write_all(format!("{}{line}\n", if last == [b'\n'] { "" } else { "\n" }).as_bytes())?;
        if metadata.is_file() { self.file.sync_data() } else { Ok(()) }
    }
}

/// The records of a log, and a warning for each line that holds none. `settle` may amend a record, or refuse it.
pub(super) fn read(path: &Path, settle: fn(&mut Line) -> Refusable<()>) -> Result<(Vec<Line>, Vec<String>)> {
    let bytes = files::read(path)?;
    let mut lines = Vec::new();
    let mut warnings = Vec::new();
    let mut has_records = false;
    for (number, text) in lines_of(&bytes) {
        let mut leave_out = |why: String| warnings.push(format!("{}:{number} is left out: {why}", path.display()));
        for mut line in records(text).map_err(&mut leave_out).unwrap_or_default() {
            has_records = true;
            match settle(&mut line) {
                Ok(()) => lines.push(line),
                Err(why) => leave_out(why),
            }
        }
        if warnings.len() > limits::LOG_FAULTS {
            let message = format!("{} has more than {} lines that hold no result", path.display(), limits::LOG_FAULTS);
            return Err(Cause::Limit.error(message).hint(&warnings[0]));
        }
    }
    for Line { record, .. } in &mut lines {
        for file in [&mut record.file].into_iter().chain(&mut record.task_file) {
            *file = path.with_file_name(&*file).display().to_string();
        }
    }
    match warnings.first() {
        Some(first) if !has_records && !is_begun(&bytes) => {
            let unreadable = str::from_utf8(&bytes).err().map(|error| files::not_text(path, &bytes, error));
            let why = unreadable.as_ref().map_or(first, |error| &error.message);
            let error = Cause::Usage.error(format!("{} is not a results log: {why}", path.display()));
            Err(error.hint("`rung judge --log FILE` writes one"))
        }
        _ => Ok((lines, warnings)),
    }
}

/// Whether the bytes start as a log does, as far as there are any.
fn is_begun(bytes: &[u8]) -> bool {
    let first = lines_of(bytes).next().map_or(&[][..], |(_, text)| text);
    first.starts_with(START) || (START.starts_with(first) && lines_of(bytes).nth(1).is_none())
}

/// Those that are not blank, each with its number.
fn lines_of(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let lines = bytes.split(|byte| *byte == b'\n');
    let trimmed = lines.map(|text| text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii());
    (1..).zip(trimmed).filter(|(_, text)| !text.is_empty())
}

/// The whole records at the end of a line. There are several if line ends were lost, or saved as a lone CR.
fn records(mut text: &[u8]) -> Refusable<Vec<Line>> {
    let why = match parse(text) {
        Ok(line) => return Ok(vec![line]),
        Err(why) => why,
    };
    let last = |text: &[u8]| {
        memchr::memmem::rfind_iter(text, START).take(3).find_map(|at| Some((at, parse(&text[at..]).ok()?)))
    };
    let mut found = Vec::new();
    while let Some((start, line)) = last(text) {
        text = &text[..start];
        found.push(line);
    }
    found.reverse();
    if found.is_empty() { Err(why) } else { Ok(found) }
}

fn parse(text: &[u8]) -> Refusable<Line> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    let line = serde_json::from_slice::<Line>(text);
    let version = line.as_ref().map(|line| line.version).ok();
    match version.or_else(|| serde_json::from_slice(text).ok().map(|Versioned { version }| version)) {
        Some(version) if version != VERSION => Err(format!("its version is {version}, and this rung reads {VERSION}")),
        _ => line.map_err(|error| if error.is_eof() { "it is cut short".into() } else { error.to_string() }),
    }
}

pub(super) fn now() -> String {
    humantime::format_rfc3339_seconds(SystemTime::now()).to_string()
}

/// The way to `file` from the log's folder, so that the two can be moved or checked out together.
fn relative(file: &Path, log: &Path) -> Option<String> {
    // Only the folders are resolved: imports are found beside the name given, even if that is a link.
    let folder = |path: &Path| path.with_file_name(".").canonicalize().ok();
    let to = folder(file)?.join(file.file_name()?);
    let from = folder(log)?;
    let shared = to.components().zip(from.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    let parts: Option<Vec<_>> = up.chain(to.components().skip(shared)).map(|part| part.as_os_str().to_str()).collect();
    Some(parts?.join("/"))
}
