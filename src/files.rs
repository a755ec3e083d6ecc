//! Reading and writing whole files.

use crate::limits;
use flate2::read::MultiGzDecoder;
use rung_lang::{Cause, Diagnostic, Result};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

/// The bytes of a file, unpacked if it is gzipped. The path `-` is standard input.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let size = path.metadata().map_or(0, |file| file.len());
    if size > limits::FILE_BYTES {
        return Err(too_large(path));
    }
    // Room that is never touched costs nothing, and growing into it by copies would touch twice the memory.
    let is_packed = path.extension().is_some_and(|ending| ending == "gz");
    let mut bytes = Vec::with_capacity(if is_packed { (size * 64).min(1 << 26) } else { size } as usize);
    open(path)?.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes).map_err(|error| read_failure(path, &error))?;
    if bytes.len() as u64 > limits::FILE_BYTES { Err(too_large(path)) } else { Ok(bytes) }
}

/// The same bytes, as a stream.
pub fn open(path: &Path) -> Result<Box<dyn Read>> {
    let failed = |error| read_failure(path, &error);
    let source: Box<dyn Read> =
        if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path).map_err(failed)?) };
    let mut source = BufReader::new(source);
    let is_packed = source.fill_buf().map_err(failed)?.starts_with(&[0x1f, 0x8b]);
    Ok(if is_packed { Box::new(MultiGzDecoder::new(source)) } else { Box::new(source) })
}

pub(crate) fn too_large(path: &Path) -> Diagnostic {
    Cause::Limit.error(format!("{} holds more than {} bytes", path.display(), limits::FILE_BYTES))
}

/// An error that is not the system's comes from unpacking, so the fault is in the file.
pub fn read_failure(path: &Path, error: &io::Error) -> Diagnostic {
    match error.raw_os_error() {
        Some(_) => failure("read", path, error),
        None => Cause::Syntax.error(format!("cannot unpack {}: {error}", path.display())),
    }
}

/// The text of a file, without a byte-order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let mut text = String::from_utf8(read(path)?).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + memchr::memchr_iter(b'\n', valid).count();
        Cause::Syntax.error(format!("{}:{line} is not UTF-8 text", path.display())).hint("save the file as UTF-8")
    })?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(text)
}

/// Replaces a file with what `write` produces, or leaves it as it was.
pub fn write_atomically(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let failed = |error| failure("write", path, &error);
    // Renaming over a device or a pipe would replace it.
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        let mut out = BufWriter::new(File::create(path).map_err(failed)?);
        return write(&mut out).and_then(|()| out.flush().map_err(failed));
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // `File::create` gives the permissions of any new file, where a temporary one would be private.
    let temporary = tempfile::Builder::new().make_in(folder, |name| File::create_new(name)).map_err(failed)?;
    let mut out = BufWriter::new(temporary);
    write(&mut out)?;
    let temporary = out.into_inner().map_err(|error| failed(error.into_error()))?;
    temporary.persist(path).map(drop).map_err(|error| failed(error.error))
}

pub fn write_text(path: &Path, text: &str) -> Result<()> {
    write_atomically(path, |out| out.write_all(text.as_bytes()).map_err(|error| failure("write", path, &error)))
}

/// With any folders above it that are missing.
pub fn create_folder(path: &Path) -> Result<()> {
    std::fs::create_dir_all(path).map_err(|error| failure("create", path, &error))
}

pub fn failure(action: &str, path: &Path, error: &io::Error) -> Diagnostic {
    Cause::Usage.error(format!("cannot {action} {}: {error}", path.display()))
}

/// For a stream whose name the writer does not know.
pub fn write_failure(error: io::Error) -> Diagnostic {
    let cause = if error.kind() == io::ErrorKind::BrokenPipe { Cause::Closed } else { Cause::Usage };
    cause.error(format!("cannot write the output: {error}"))
}
