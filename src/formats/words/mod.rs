//! The words that a run takes and gives, as numbers in files: .npy, .npz, JSON or plain text.

mod arrange;
mod json;
mod memory;
mod npy;
mod npz;
mod output;
mod plain;
mod slots;

pub use memory::{Given, Numbers};
pub use output::Words;

use crate::support::files;
use rung_lang::{Cause, Program, Result, Word};
use std::borrow::Cow;
use std::path::{Path, PathBuf};

/// A message quotes no more characters of a file than this.
const QUOTED: usize = 40;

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

/// The numbers of one file, or of one array in an archive, in row-major order.
struct Array<'a> {
    /// Only in an archive, or in memory.
    name: Option<String>,
    shape: Vec<u64>,
    cells: Cow<'a, [u32]>,
}

impl Array<'_> {
    fn flat(cells: Vec<u32>) -> Self {
        Array { name: None, shape: vec![cells.len() as u64], cells: cells.into() }
    }
}

impl Coding {
    /// The numbers of a file in row-major order, with the arrays of an archive joined. Its first bytes give its format.
    pub fn read(self, path: &Path) -> Result<Vec<u32>> {
        Ok(joined(self.arrays(path, u64::MAX)?))
    }

    /// The input of so many runs that each take `words`. Files are joined in order, except that an array of an archive
    /// goes to the program's input of the same name. A file that is far too long is refused unread.
    pub fn read_input(
        self,
        paths: &[PathBuf],
        program: Option<&Program>,
        words: u64,
        instances: usize,
    ) -> Result<Vec<u32>> {
        let mut arrays = Vec::new();
        for path in paths {
            arrays.extend(self.arrays(path, words.saturating_mul(instances as u64))?);
        }
        if arrays.iter().all(|array| array.name.is_none()) {
            return Ok(joined(arrays));
        }
        let slots = program.map_or_else(Vec::new, |program| slots::of(program, words));
        arrange::arrange(&arrays, &slots, words, instances)
    }

    fn arrays(self, path: &Path, words: u64) -> Result<Vec<Array<'static>>> {
        let most = crate::support::limits::input_bytes(words);
        let bytes = files::read_at_most(path, most)?;
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let arrays = match text.trim_ascii_start() {
            start if start.starts_with(npy::MAGIC) => npy::read(&bytes, self).map(|array| vec![array]),
            // The second is an archive with nothing in it.
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => npz::read(&bytes, self, most),
            [b'[' | b'{', ..] => json::read(text, self).map(|cells| vec![Array::flat(cells)]),
            _ => {
                let text = str::from_utf8(text).map_err(|error| {
                    let message = &files::not_text(path, text, error).message;
                    Cause::Usage.error(message).hint("save it as UTF-8, or as .npy")
                })?;
                plain::read(text, self).map(|cells| vec![Array::flat(cells)])
            }
        };
        arrays.map_err(|why| Cause::Usage.error(format!("cannot read {}: {why}", path.display())))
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
        self.cell(number.ok_or_else(|| format!("`{}` is not a number", shown(field)))?)
    }
}

fn joined(arrays: Vec<Array>) -> Vec<u32> {
    let mut parts = arrays.into_iter().map(|array| array.cells);
    let mut cells = parts.next().unwrap_or_default().into_owned();
    for part in parts {
        cells.extend_from_slice(&part);
    }
    cells
}

/// Text from a file, made fit for a message.
fn shown(text: &str) -> String {
    text.escape_debug().take(QUOTED).collect()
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
