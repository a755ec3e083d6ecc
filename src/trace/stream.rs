//! Scores a trace file in chunks. Holding a long trace whole takes longer than pricing it.

use super::Checker;
use super::reader::{Expected, read_lines};
use crate::machine::Model;
use crate::score::{Score, score_trace};
use crate::{Source, files, limits};
use rung_lang::{Cause, Result, Settings, Word};
use std::io::Read;
use std::path::Path;

const CHUNK_BYTES: u64 = 1 << 18;

/// The same result as opening, loading and scoring the file, in memory that follows its addresses and not its length.
pub fn score_file(path: &Path, word: Option<Word>, model: Model) -> Result<Score> {
    let mut checker = Checker(Box::default());
    stream(path, word, &mut checker).map_err(|mut error| {
        // A chunk does not know its line numbers, so the place is found by reading the file whole.
        error.span = None;
        let whole = Source::open(path).and_then(|source| source.load(&Settings::default(), word));
        whole.err().filter(|placed| placed.cause == error.cause).unwrap_or(error)
    })?;
    score_trace(&checker.0, model)
}

fn stream(path: &Path, word: Option<Word>, checker: &mut Checker) -> Result<()> {
    let (mut file, mut buffer, mut expected) =
        (files::open(path)?.take(limits::FILE_BYTES), Vec::new(), Expected::Inputs);
    loop {
        let kept = buffer.len();
        let added = (&mut file)
            .take(CHUNK_BYTES)
            .read_to_end(&mut buffer)
            .map_err(|error| files::read_failure(path, &error))?;
        if file.limit() == 0 {
            return Err(files::too_large(path));
        }
        let whole_lines = match memchr::memrchr2(b'\n', b'\r', &buffer[kept..]) {
            _ if added == 0 => buffer.len(),
            Some(at) => kept + at + 1,
            None => continue,
        };
        let text =
            str::from_utf8(&buffer[..whole_lines]).map_err(|_| Cause::Syntax.error("the trace is not UTF-8 text"))?;
        let text = if expected == Expected::Inputs { text.trim_start_matches('\u{feff}') } else { text };
        expected = read_lines(text, expected, word, checker)?;
        if added == 0 {
            return expected.at_end();
        }
        buffer.drain(..whole_lines);
    }
}
