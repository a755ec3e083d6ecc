//! The contents of a buffer that a run has watched.

use super::parts::titled;
use super::table::table;
use crate::formats::subject::Subject;
use crate::formats::words::{Coding, Words};
use crate::steps::Contents;
use crate::support::figures::grouped;
use rung_lang::Word;
use serde::Serialize;

/// The text shows the start of an array, and JSON all of it.
const ROWS_SHOWN: usize = 10;
const COLUMNS_SHOWN: usize = 8;
/// As a real, a raw integer below this is smaller than 1e-40, which no learner means.
const RAW_INTEGERS: u32 = 1 << 16;

#[derive(Serialize)]
pub struct BufferReport {
    pub name: String,
    pub file: String,
    pub line: usize,
    pub life: u64,
    pub lives: u64,
    pub shape: Vec<u64>,
    /// Cells that this life did not write. Their values are given as 0.
    pub unwritten: usize,
    pub values: Words,
    #[serde(skip)]
    pub cells: Vec<Option<u32>>,
}

impl BufferReport {
    pub(super) fn new(contents: Contents, coding: Coding, subject: &Subject) -> BufferReport {
        let Contents { name, span, life, lives, shape, cells } = contents;
        let place = subject.sources().locate(span);
        let values = cells.iter().map(|cell| cell.unwrap_or(0)).collect();
        BufferReport {
            name,
            file: place.file.to_owned(),
            line: place.line,
            life,
            lives,
            unwritten: cells.iter().filter(|cell| cell.is_none()).count(),
            values: Words { coding, cells: values, shape: shape.clone() },
            shape,
            cells,
        }
    }

    /// One for each buffer, and none of them `taken`. A name that has been used gains `_2`, `_3` and so on.
    pub fn distinct_names(buffers: &[BufferReport], taken: &str) -> Vec<String> {
        let mut names = Vec::new();
        for buffer in buffers {
            let numbered = (2..).map(|number| format!("{}_{number}", buffer.name));
            let mut choices = [buffer.name.clone()].into_iter().chain(numbered);
            names.push(choices.find(|name| name != taken && !names.contains(name)).expect("the numbers do not end"));
        }
        names
    }

    pub fn text(&self) -> String {
        let shape = if self.shape.is_empty() { String::new() } else { format!("{:?}", self.shape) };
        let title = titled(Some(&(self.file.clone(), self.line)), &format!("{}{shape}", self.name));
        if self.life >= self.lives {
            return format!("{title} had {} lives, so there is no life {}\n", grouped(self.lives), self.life);
        }
        let life = if self.lives > 1 { format!(", life {} of 0..{}", self.life, self.lives) } else { String::new() };
        format!("{title}{life}: {}\n{}", self.summary(), self.corner())
    }

    fn summary(&self) -> String {
        let written = || self.cells.iter().flatten().map(|cell| self.value(*cell));
        let finite = || written().filter(|value| value.is_finite());
        let mut parts = Vec::new();
        if let Some((least, most)) = finite().reduce(f64::min).zip(finite().reduce(f64::max)) {
            let mean = finite().sum::<f64>() / finite().count() as f64;
            parts.push(format!("from {} to {}, mean {}", short(least), short(most), short(mean)));
        }
        let counts = [
            (written().filter(|value| value.is_nan()).count(), "NaN"),
            (written().filter(|value| value.is_infinite()).count(), "infinite"),
            (self.unwritten, "unwritten"),
        ];
        let present = counts.into_iter().filter(|(count, _)| *count > 0);
        parts.extend(present.map(|(count, what)| format!("{} {what}", grouped(count))));
        if parts.is_empty() { "no cells".to_owned() } else { parts.join(", ") }
    }

    /// The first rows along the last axis.
    fn corner(&self) -> String {
        let length = self.shape.last().map_or(1, |length| *length as usize).max(1);
        let row = |cells: &[Option<u32>]| {
            let mut shown: Vec<_> = cells.iter().take(COLUMNS_SHOWN).map(|cell| self.cell_text(*cell)).collect();
            shown.extend((length > COLUMNS_SHOWN).then(|| "…".to_owned()));
            shown
        };
        let mut rows: Vec<_> = self.cells.chunks(length).take(ROWS_SHOWN).map(row).collect();
        rows.extend((self.cells.len() > length * ROWS_SHOWN).then(|| vec!["…".to_owned()]));
        table(&">".repeat(COLUMNS_SHOWN + 1), rows)
    }

    fn is_raw_integer(&self, cell: u32) -> bool {
        self.values.coding.word == Word::F32 && (1..RAW_INTEGERS).contains(&cell)
    }

    fn value(&self, cell: u32) -> f64 {
        match self.values.coding.word {
            Word::F32 if self.values.coding.raw || self.is_raw_integer(cell) => cell.into(),
            Word::F32 => f32::from_bits(cell).into(),
            _ => (cell as i32).into(),
        }
    }

    fn cell_text(&self, cell: Option<u32>) -> String {
        match cell {
            None => "-".to_owned(),
            Some(cell) if self.is_raw_integer(cell) => format!("bits({cell})"),
            Some(cell) => self.values.coding.show(cell).to_string(),
        }
    }
}

/// Whole numbers in full, and others as far as an `f32` goes.
fn short(value: f64) -> String {
    if value.fract() == 0.0 && value.abs() <= f64::from(u32::MAX) {
        value.to_string()
    } else {
        format!("{:?}", value as f32)
    }
}
