//! The tile trace: a cycle schedule for the grid's processors, with an instruction on each line.

use super::reader::Reader;
use crate::oracle::cycle_schedule;
use crate::steps::{LAST_CYCLE, Legality, Observer, Tally, TimedCell, TimedStep};
use crate::support::writing::write_failure;
use rung_lang::mesh::{COLUMNS, Mesh, ROWS, TILE_WORDS};
use rung_lang::program::Tile;
use rung_lang::source::Sources;
use rung_lang::{Op, Program, Progress, Result, Word};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::io::{BufWriter, Write};
use std::ops::RangeInclusive;

const FORM: &str = "a line is the opcode, the issuer, the target and the sources, as in `copy 0,0 0,1,9@3 0,0,9@2`";

/// Whether the first instruction of a trace gives a cycle.
pub fn is_tiled(text: &str) -> bool {
    let mut reader = Reader::new(text, None);
    reader.next_line() && reader.rest_of_line().contains('@')
}

/// Refuses a schedule that breaks a rule of the grid.
pub fn check(sources: &Sources, word: Option<Word>) -> Result<Tally> {
    let mut legality = Legality::new(sources);
    read(sources.entry_text(), word, |step| legality.step(step))?;
    legality.finish()
}

/// Shows an observer the same instructions on one processor. Cells are numbered from 1 as they are met.
pub fn replay(text: &str, word: Option<Word>, observer: &mut impl Observer) -> Result<()> {
    let mut numbers = FxHashMap::<u64, u64>::default();
    read(text, word, |step| {
        let step = step.untimed(|cell| {
            let next = numbers.len() as u64 + 1;
            *numbers.entry(cell.number()).or_insert(next)
        });
        observer.step(&step).map_err(|error| error.at(step.span))
    })
}

fn read(text: &str, word: Option<Word>, mut visit: impl FnMut(&TimedStep) -> Result<()>) -> Result<()> {
    let mut reader = Reader::new(text, word);
    while reader.next_line() {
        let step = reader.timed_step().map_err(|error| if error.hint.is_some() { error } else { error.hint(FORM) })?;
        visit(&step)?;
    }
    Ok(())
}

impl Reader<'_> {
    fn timed_step(&mut self) -> Result<TimedStep> {
        let start = self.at;
        let Some(mut op) = self.opcode()? else {
            self.at = start;
            return Err(self.error("a tile trace has no `skip`").hint("`recv` the word into a spare cell"));
        };
        let issuer = self.tile()?;
        let mut cells = SmallVec::new();
        for _ in 0..op.reads() + usize::from(op.writes()) {
            cells.push(self.timed_cell()?);
        }
        if op.writes() {
            cells.rotate_left(1);
        }
        let mut constant = 0;
        match op {
            Op::Set => constant = self.raw_constant()?,
            Op::Cmp(_) => op = Op::Cmp(self.predicate()?),
            _ => {}
        }
        self.end_of_instruction()?;
        Ok(TimedStep { op, issuer, cells, constant, span: self.span_from(start) })
    }

    fn tile(&mut self) -> Result<Tile<i32>> {
        let column = self.number_in("a column", 0..=COLUMNS as u64 - 1)?;
        self.sign(b',')?;
        let row = self.number_in("a row", 0..=ROWS as u64 - 1)?;
        Ok([column as i32, row as i32])
    }

    fn timed_cell(&mut self) -> Result<TimedCell> {
        let tile = self.tile()?;
        self.sign(b',')?;
        let address = self.number_in("an address", 1..=TILE_WORDS as u64)? as u32;
        self.sign(b'@')?;
        Ok(TimedCell { tile, address, cycle: self.number_in("a cycle", 0..=LAST_CYCLE)? })
    }

    fn sign(&mut self, sign: u8) -> Result<()> {
        if self.peek() != sign {
            return Err(self.expected(&format!("`{}`", char::from(sign))));
        }
        self.at += 1;
        Ok(())
    }

    fn number_in(&mut self, what: &str, range: RangeInclusive<u64>) -> Result<u64> {
        self.skip_blanks();
        let rest = &self.text[self.at..];
        let digits = &rest[..rest.bytes().take_while(u8::is_ascii_digit).count()];
        let Some(number) = digits.parse().ok().filter(|number| range.contains(number)) else {
            return Err(self.expected(&format!("{what} from {} to {}", range.start(), range.end())));
        };
        self.at += digits.len();
        self.skip_blanks();
        Ok(number)
    }
}

/// The caller must know that the expansion is affordable.
pub fn write_tile_trace(program: &Program, mesh: &Mesh, out: &mut dyn Write, progress: &Progress) -> Result<()> {
    let mut out = BufWriter::new(out);
    cycle_schedule(program, mesh, progress, &mut |step| {
        write_step(step, program.word, &mut out).map_err(write_failure)
    })?;
    out.flush().map_err(write_failure)
}

fn write_step(step: &TimedStep, word: Word, out: &mut impl Write) -> std::io::Result<()> {
    write!(out, "{} {},{}", step.op.name(), step.issuer[0], step.issuer[1])?;
    let (sources, target) = step.cells.split_at(step.op.reads());
    for TimedCell { tile: [column, row], address, cycle } in target.iter().chain(sources) {
        write!(out, " {column},{row},{address}@{cycle}")?;
    }
    match step.op {
        Op::Set if word == Word::F32 => writeln!(out, " {:#010x}", step.constant),
        Op::Set => writeln!(out, " {}", step.constant as i32),
        Op::Cmp(predicate) => writeln!(out, " {}", predicate.name()),
        _ => writeln!(out),
    }
}
