//! The words that a run takes and gives, as numbers in files: .npy, JSON or plain text.

mod json;
mod npy;

use crate::files::{self, write_failure};
use rung_lang::{Cause, Result, Word};
use std::io::Write;
use std::path::Path;

/// How numbers stand for cells.
#[derive(Clone, Copy)]
pub struct Coding {
    pub word: Word,
    /// Integers are bit patterns even under `f32`, as class labels are.
    pub raw: bool,
}

/// A number as a file has it.
#[derive(Clone, Copy)]
enum Number {
    Integer(i128),
    Double(f64),
    Single(f32),
    Bits(u32),
}

impl Coding {
    /// The numbers of a file in row-major order. Its first bytes give its format.
    pub fn read(self, path: &Path) -> Result<Vec<u32>> {
        self.read_for(path, u64::MAX)
    }

    /// The same for a run that takes so many words. A file that is far too long for that is refused unread.
    pub fn read_for(self, path: &Path, words: u64) -> Result<Vec<u32>> {
        let bytes = files::read_at_most(path, crate::limits::input_bytes(words))?;
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let cells = match text.trim_ascii_start() {
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => npy::read(&bytes, self),
            [b'[' | b'{', ..] => json::read(text, self),
            _ => self.plain(str::from_utf8(text).map_err(|error| {
                Cause::Usage.error(&files::not_text(path, text, error).message).hint("save it as UTF-8, or as .npy")
            })?),
        };
        cells.map_err(|why| Cause::Usage.error(format!("cannot read {}: {why}", path.display())))
    }

    /// Writes an array of this shape, in the format that the file's ending names.
    pub fn write(self, path: &Path, cells: &[u32], shape: &[u64]) -> Result<()> {
        let ending = path.extension().map(|ending| ending.to_ascii_lowercase());
        files::write_atomically(path, |out| {
            match ending.as_ref().and_then(|ending| ending.to_str()) {
                Some("npy") => npy::write(out, cells, shape, self),
                Some("json") => writeln!(out, "{}", self.json(cells, shape)),
                _ => self.write_plain(out, cells, shape),
            }
            .map_err(write_failure)
        })
    }

    /// One number to a line, or with two axes one row to a line.
    pub fn write_plain(self, out: &mut dyn Write, cells: &[u32], shape: &[u64]) -> std::io::Result<()> {
        let columns = shape.get(1).map_or(1, |columns| *columns as usize);
        cells.iter().enumerate().try_for_each(|(at, cell)| {
            let end = if (at + 1) % columns == 0 { '\n' } else { ' ' };
            write!(out, "{}{end}", self.show(*cell))
        })
    }

    /// Infinities and NaN, for which JSON has no number, are strings.
    pub fn json(self, cells: &[u32], shape: &[u64]) -> serde_json::Value {
        if let [rows, columns] = *shape {
            let row = |row: u64| self.json(&cells[(row * columns) as usize..][..columns as usize], &[columns]);
            return (0..rows).map(row).collect();
        }
        let number = |cell: &u32| match self.number(*cell) {
            Number::Single(value) if value.is_finite() => f64::from(value).into(),
            Number::Integer(value) => (value as i64).into(),
            _ => serde_json::Value::String(self.show(*cell).to_string()),
        };
        cells.iter().map(number).collect()
    }

    /// The shortest text that reads back as the cell, a NaN's payload aside.
    pub fn show(self, cell: u32) -> impl std::fmt::Display {
        self.number(cell)
    }

    fn number(self, cell: u32) -> Number {
        match self.word {
            Word::F32 if self.raw => Number::Integer(cell.into()),
            Word::F32 => Number::Single(f32::from_bits(cell)),
            _ => Number::Integer((cell as i32).into()),
        }
    }

    /// Integers wrap, as the machine's inputs do.
    fn cell(self, number: Number) -> std::result::Result<u32, String> {
        Ok(match (number, self.word) {
            (Number::Bits(bits), word) => word.wrap(bits.into()),
            (Number::Integer(value), Word::F32) if !self.raw => (value as f32).to_bits(),
            (Number::Integer(value), word) => word.wrap(value as i64),
            (Number::Single(value), Word::F32) => value.to_bits(),
            (Number::Double(value), Word::F32) => (value as f32).to_bits(),
            (Number::Single(value), _) => return self.cell(Number::Double(value.into())),
            (Number::Double(value), word) if value.fract() == 0.0 && value.abs() <= (1u64 << 53) as f64 => {
                word.wrap(value as i64)
            }
            (Number::Double(value), word) => return Err(format!("the word {} cannot hold {value:?}", word.name())),
        })
    }

    fn field(self, field: &str) -> std::result::Result<u32, String> {
        let number = match field.strip_prefix("0x").or(field.strip_prefix("0X")) {
            Some(digits) => u32::from_str_radix(digits, 16).ok().map(Number::Bits),
            // Straight to `f32`, which rounds once and keeps the sign of zero.
            None if self.word == Word::F32 && !self.raw => field.parse().ok().map(Number::Single),
            None => field.parse().map(Number::Integer).or_else(|_| field.parse().map(Number::Double)).ok(),
        };
        let shown = || field.escape_debug().take(40).collect::<String>();
        self.cell(number.ok_or_else(|| format!("`{}` is not a number", shown()))?)
    }

    fn plain(self, text: &str) -> std::result::Result<Vec<u32>, String> {
        let mut cells = Vec::new();
        for (number, line) in (1..).zip(text.lines()) {
            let parts = line.split('\r').map(|part| part.split_once('#').map_or(part, |(before, _)| before));
            let fields = parts.flat_map(|part| part.split(|c: char| c.is_whitespace() || matches!(c, ',' | ';' | '"')));
            for field in fields.filter(|field| !field.is_empty()) {
                cells.push(self.field(field).map_err(|why| format!("{why} at line {number}"))?);
            }
        }
        Ok(cells)
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Number::Integer(value) => value.fmt(out),
            Number::Double(value) => write!(out, "{value:?}"),
            Number::Single(value) => write!(out, "{value:?}"),
            Number::Bits(bits) => write!(out, "{bits:#x}"),
        }
    }
}
