//! The words that a run gives, in each format.

use super::{Coding, Number, npy, npz};
use crate::support::writing::{write_atomically, write_failure};
use rung_lang::Result;
use serde::{Serialize, Serializer};
use std::io::{self, Write};
use std::path::Path;

/// An array. In JSON it has rows only if it has two axes, and infinities and NaN are strings.
pub struct Words {
    pub coding: Coding,
    pub cells: Vec<u32>,
    pub shape: Vec<u64>,
}

impl Words {
    /// In the format that the file's ending names.
    pub fn write(&self, path: &Path) -> Result<()> {
        write_atomically(path, |out| {
            let written = match ending(path).as_str() {
                "npy" => npy::write(out, &self.cells, &self.shape, self.coding),
                "json" => self.write_json(out),
                _ => self.write_plain(out),
            };
            written.map_err(write_failure)
        })
    }

    /// Whether the file's ending is that of NumPy's archives.
    pub fn is_archive(path: &Path) -> bool {
        ending(path) == "npz"
    }

    /// The names must differ.
    pub fn write_archive<'a>(path: &Path, arrays: impl Iterator<Item = (&'a str, &'a Words)>) -> Result<()> {
        let bytes = npz::write(arrays).map_err(write_failure)?;
        write_atomically(path, |out| out.write_all(&bytes).map_err(write_failure))
    }

    /// One number to a line, or with two axes one row to a line.
    pub fn write_plain(&self, out: &mut dyn Write) -> io::Result<()> {
        let columns = self.shape.get(1).map_or(1, |columns| *columns as usize);
        for (at, cell) in self.cells.iter().enumerate() {
            let end = if (at + 1) % columns == 0 { '\n' } else { ' ' };
            write!(out, "{}{end}", self.coding.show(*cell))?;
        }
        Ok(())
    }

    fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        serde_json::to_writer(&mut *out, self)?;
        writeln!(out)
    }
}

fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

impl Serialize for Words {
    fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        let [rows, columns] = self.shape[..] else { return Row(self.coding, &self.cells).serialize(out) };
        let row = |row: u64| Row(self.coding, &self.cells[(row * columns) as usize..][..columns as usize]);
        out.collect_seq((0..rows).map(row))
    }
}

struct Row<'a>(Coding, &'a [u32]);

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        let Row(coding, cells) = *self;
        out.collect_seq(cells.iter().map(|cell| match coding.number(*cell) {
            Number::Single(value) if value.is_finite() => f64::from(value).into(),
            Number::Integer(value) => (value as i64).into(),
            _ => serde_json::Value::String(coding.show(*cell).to_string()),
        }))
    }
}
