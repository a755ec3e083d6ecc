//! Text in aligned columns.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};
use std::iter::repeat_n;

const GUTTER: usize = 2;

/// Names and their values, in two columns.
pub fn facts<'a>(rows: impl IntoIterator<Item = (&'a str, String)>) -> String {
    table("<<", rows.into_iter().map(|(name, value)| [name.to_owned(), value]))
}

/// `alignment` has `<` or `>` for each column.
pub fn table(alignment: &str, rows: impl IntoIterator<Item = impl AsRef<[String]>>) -> String {
    let mut table = Table::new(alignment);
    for row in rows {
        for column in 0..alignment.len() {
            table.cell(row.as_ref().get(column).map_or("", String::as_str));
        }
    }
    written(|out| table.write(out))
}

/// The text that a function writes.
pub fn written(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> String {
    let mut text = Vec::new();
    write(&mut text).expect("writing to memory cannot fail");
    String::from_utf8(text).expect("only text is written")
}

/// A table that is filled one cell at a time, row by row.
pub struct Table<'a> {
    alignment: &'a str,
    widths: Vec<usize>,
    /// The cells lie end to end, since there may be millions.
    cells: String,
    /// The bytes of each.
    lengths: Vec<u32>,
    /// That of the next cell.
    column: usize,
}

impl Table<'_> {
    /// `alignment` has `<` or `>` for each column.
    pub fn new(alignment: &str) -> Table<'_> {
        Table { alignment, widths: vec![0; alignment.len()], cells: String::new(), lengths: Vec::new(), column: 0 }
    }

    pub fn cell(&mut self, text: impl Display) {
        let start = self.cells.len();
        write!(self.cells, "{text}").expect("writing to memory cannot fail");
        let cell = &self.cells[start..];
        self.lengths.push(cell.len() as u32);
        self.widths[self.column] = self.widths[self.column].max(cell.chars().count());
        self.pass_column();
    }

    pub fn blanks(&mut self, count: usize) {
        for _ in 0..count {
            self.lengths.push(0);
            self.pass_column();
        }
    }

    fn pass_column(&mut self) {
        self.column += 1;
        if self.column == self.widths.len() {
            self.column = 0;
        }
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut rest = self.cells.as_str();
        let mut line = Vec::new();
        for row in self.lengths.chunks(self.widths.len()) {
            line.clear();
            let mut end = 0;
            for ((length, width), side) in row.iter().zip(&self.widths).zip(self.alignment.bytes()) {
                let (cell, later) = rest.split_at(*length as usize);
                rest = later;
                let blanks = width - cell.chars().count();
                let before = if side == b'>' { blanks } else { 0 };
                line.extend(repeat_n(b' ', before));
                let visible = cell.trim_end().len();
                if visible > 0 {
                    end = line.len() + visible;
                }
                line.extend_from_slice(cell.as_bytes());
                line.extend(repeat_n(b' ', blanks - before + GUTTER));
            }
            line.truncate(end);
            line.push(b'\n');
            out.write_all(&line)?;
        }
        Ok(())
    }
}
