//! Source files, and places in them.

use std::sync::OnceLock;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// A range of bytes in one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// Files are refused long before an offset could pass 32 bits.
    pub fn new(file: FileId, start: usize, end: usize) -> Span {
        Span { file, start: start as u32, end: end as u32 }
    }

    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }
}

#[derive(Debug)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
    line_starts: OnceLock<Vec<u32>>,
}

/// The files of one program. The first is its entry.
#[derive(Debug, Default)]
pub struct Sources {
    files: Vec<std::sync::Arc<SourceFile>>,
}

/// A span as a person reads it. Lines and columns count from 1.
#[derive(Clone, Copy, Debug)]
pub struct Location<'a> {
    pub file: &'a str,
    pub line: usize,
    /// The whole line, without its ending.
    pub text: &'a str,
    /// Bytes from the start of the line to the span.
    pub offset: usize,
}

impl Sources {
    pub fn add(&mut self, name: impl Into<String>, text: String) -> FileId {
        self.files.push(SourceFile { name: name.into(), text, line_starts: OnceLock::new() }.into());
        FileId(self.files.len() as u32 - 1)
    }

    /// The same files, to which more can be added.
    pub fn share(&self) -> Sources {
        Sources { files: self.files.clone() }
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0 as usize]
    }

    pub fn files(&self) -> impl ExactSizeIterator<Item = &SourceFile> {
        self.files.iter().map(|file| &**file)
    }

    pub fn text(&self, span: Span) -> &str {
        &self.file(span.file).text[span.start as usize..span.end as usize]
    }

    pub fn locate(&self, span: Span) -> Location<'_> {
        let file = self.file(span.file);
        let starts = file.line_starts.get_or_init(|| line_starts(&file.text));
        let line = starts.partition_point(|&start| start <= span.start);
        let start = starts[line - 1] as usize;
        let end = starts.get(line).map_or(file.text.len(), |&next| next as usize);
        let text = file.text[start..end].trim_end_matches(['\r', '\n']);
        Location { file: &file.name, line, text, offset: (span.start as usize - start).min(text.len()) }
    }
}

impl Location<'_> {
    pub fn column(&self) -> usize {
        self.text[..self.offset].chars().count() + 1
    }
}

fn line_starts(text: &str) -> Vec<u32> {
    let bytes = text.as_bytes();
    let ends_line = |at: &usize| bytes[*at] == b'\n' || (bytes[*at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
    std::iter::once(0).chain((0..bytes.len()).filter(ends_line).map(|at| at as u32 + 1)).collect()
}
