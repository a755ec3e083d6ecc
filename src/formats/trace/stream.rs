//! Reads a trace file in chunks. Holding a long trace whole takes longer than pricing it.

use super::reader::{Expected, read_lines};
use super::tiled::is_tiled;
use crate::steps::Observer;
use crate::support::{files, limits};
use rung_lang::source::{Sources, Span};
use rung_lang::{Cause, Result, Word};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

const CHUNK_BYTES: u64 = 1 << 18;
/// Past this, a trace is faster to stream than to hold.
const LONG_BYTES: u64 = 4 << 20;

/// A trace that stays on disk, and is read again on each use.
#[derive(Clone)]
pub struct TraceFile {
    path: PathBuf,
    stamp: Stamp,
}

/// A file's length, and when it last changed.
type Stamp = (u64, SystemTime);

fn stamp(path: &Path) -> Option<Stamp> {
    path.metadata().ok().and_then(|file| Some((file.len(), file.modified().ok()?)))
}

impl TraceFile {
    /// A tile trace is never left on disk, since its check needs more memory than its text does.
    pub(crate) fn if_long(path: &Path) -> Option<TraceFile> {
        let stamp = stamp(path).filter(|(length, _)| *length > LONG_BYTES)?;
        let mut start = Vec::new();
        files::Reader::open(path, limits::FILE_BYTES).and_then(|mut file| file.append(&mut start, CHUNK_BYTES)).ok()?;
        let is_tiled = is_tiled(String::from_utf8_lossy(&start).trim_start_matches('\u{feff}'));
        (!is_tiled).then(|| TraceFile { path: path.into(), stamp })
    }

    pub(super) fn name(&self) -> String {
        self.path.display().to_string()
    }

    pub(super) fn whole(&self) -> Result<Arc<Sources>> {
        let text = files::read_text(&self.path, limits::FILE_BYTES)?;
        self.check_unchanged()?;
        Ok(Sources::single(self.name(), text))
    }

    pub(super) fn read(&self, word: Option<Word>, observer: &mut impl Observer) -> Result<()> {
        self.check_unchanged()?;
        let mut passed = 0;
        self.read_chunks(word, observer, &mut passed).map_err(|mut error| {
            // A chunk does not know its line numbers, so the place is found in the whole text.
            let Some(span) = error.span.take() else { return error };
            match self.whole() {
                Ok(sources) => {
                    error.at(Span { start: span.start + passed, end: span.end + passed, ..span }).within(&sources)
                }
                Err(_) => error,
            }
        })?;
        self.check_unchanged()
    }

    /// `passed` counts the bytes of text before the current chunk.
    fn read_chunks(&self, word: Option<Word>, observer: &mut impl Observer, passed: &mut u32) -> Result<()> {
        let mut file = files::Reader::open(&self.path, limits::FILE_BYTES)?;
        let mut buffer = Vec::new();
        let mut expected = Expected::Start;
        loop {
            let kept = buffer.len();
            let added = file.append(&mut buffer, CHUNK_BYTES)?;
            let whole_lines = match memchr::memrchr2(b'\n', b'\r', &buffer[kept..]) {
                _ if added == 0 => buffer.len(),
                Some(at) => kept + at + 1,
                None => continue,
            };
            let text =
                str::from_utf8(&buffer[..whole_lines]).map_err(|_| self.whole().err().unwrap_or(self.changed()))?;
            let text = text.strip_prefix('\u{feff}').filter(|_| *passed == 0).unwrap_or(text);
            expected = read_lines(text, expected, word, observer)?;
            if added == 0 {
                return expected.at_end().map_err(|error| error.at(Span::default()));
            }
            *passed += text.len() as u32;
            buffer.drain(..whole_lines);
        }
    }

    fn check_unchanged(&self) -> Result<()> {
        if stamp(&self.path) == Some(self.stamp) { Ok(()) } else { Err(self.changed()) }
    }

    fn changed(&self) -> rung_lang::Diagnostic {
        Cause::Usage.error(format!("{} changed while it was being read", self.name()))
    }
}
