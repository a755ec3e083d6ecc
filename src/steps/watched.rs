//! Keeps what a run writes into the buffers that someone wants to see.

use crate::support::limits;
use rung_lang::program::{Buffer, BufferId};
use rung_lang::source::Span;
use rung_lang::{Cause, Diagnostic, Program, Result};
use std::collections::BTreeMap;
use std::str::FromStr;

/// A buffer to watch, parsed from `W` or `features:3`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Watched {
    /// As its `mem` declares it.
    pub name: String,
    /// A buffer begins a new life each time that its `mem` is reached. They count from 0, and the default is the last.
    pub life: Option<u64>,
}

/// What one declaration held at the end of one life, or when the run stopped.
pub struct Contents {
    pub name: String,
    pub span: Span,
    pub life: u64,
    /// That the whole run had.
    pub lives: u64,
    pub shape: Vec<u64>,
    /// In row-major order. None for a cell that this life did not write.
    pub cells: Vec<Option<u32>>,
}

pub(super) struct Recorder<'a> {
    program: &'a Program,
    declarations: Vec<Declaration>,
    /// For each buffer of the program, the copies that follow it. One name may be watched in several lives.
    copies: Vec<Vec<Copy>>,
}

/// One `mem`. It is several buffers if its procedure has several copies.
struct Declaration {
    wanted: Option<u64>,
    lives: u64,
    /// The buffer that had the life to show, and that life.
    shown: Option<(BufferId, u64)>,
    buffer: BufferId,
}

struct Copy {
    declaration: usize,
    /// None while the life is not one to record.
    life: Option<u64>,
    /// Each with the life that wrote it, so that a new life need not clear them.
    cells: Vec<Option<(u64, u32)>>,
}

impl FromStr for Watched {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Watched> {
        let Some((name, life)) = text.split_once(':') else {
            return Ok(Watched { name: text.trim().to_owned(), life: None });
        };
        let life = life.trim().parse().map_err(|_| {
            let error = Cause::Usage.error(format!("`{}` is not the number of a life", life.escape_debug()));
            error.hint("write `features` for the last life of that buffer, or `features:0` for the first")
        })?;
        Ok(Watched { name: name.trim().to_owned(), life: Some(life) })
    }
}

impl<'a> Recorder<'a> {
    pub fn new(program: &'a Program, watched: &[Watched]) -> Result<Recorder<'a>> {
        let copies = program.buffers.iter().map(|_| Vec::new()).collect();
        let mut recorder = Recorder { program, declarations: Vec::new(), copies };
        let mut room = limits::WATCHED_CELLS;
        for Watched { name, life } in watched {
            let mut places = BTreeMap::new();
            for (id, buffer) in (0..).map(BufferId).zip(&program.buffers).filter(|(_, own)| *own.name == **name) {
                let words = buffer.words.value() as u64;
                room = room.checked_sub(words).ok_or_else(|| too_many_cells(program, buffer))?;
                let declaration = *places.entry(buffer.span).or_insert(recorder.declarations.len());
                if declaration == recorder.declarations.len() {
                    recorder.declarations.push(Declaration { wanted: *life, lives: 0, shown: None, buffer: id });
                }
                recorder.copies[id.0 as usize].push(Copy {
                    declaration,
                    life: None,
                    cells: vec![None; words as usize],
                });
            }
            if places.is_empty() {
                let error = Cause::Usage.error(format!("the program has no buffer `{}`", name.escape_debug()));
                let known = program.buffers.iter().map(|buffer| &*buffer.name);
                return Err(error.hint("give a name that a `mem` declares").suggest(name, known));
            }
        }
        Ok(recorder)
    }

    pub fn declare(&mut self, id: BufferId) {
        for copy in &mut self.copies[id.0 as usize] {
            let declaration = &mut self.declarations[copy.declaration];
            let life = declaration.lives;
            declaration.lives += 1;
            copy.life = declaration.wanted.is_none_or(|wanted| wanted == life).then_some(life);
            if copy.life.is_some() {
                declaration.shown = Some((id, life));
            }
        }
    }

    pub fn write(&mut self, id: BufferId, address: u64, cell: u32) {
        for copy in &mut self.copies[id.0 as usize] {
            if let Some(life) = copy.life {
                let offset = address - self.program.buffer(id).address.value() as u64;
                copy.cells[offset as usize] = Some((life, cell));
            }
        }
    }

    /// A declaration whose life never came has no cells.
    pub fn finish(self) -> Vec<Contents> {
        let contents = |(position, declaration): (usize, &Declaration)| {
            let (id, life) = declaration.shown.unwrap_or((declaration.buffer, declaration.wanted.unwrap_or(0)));
            let buffer = self.program.buffer(id);
            let copy = self.copies[id.0 as usize].iter().find(|copy| copy.declaration == position);
            let stamped = &copy.expect("each of its buffers has a copy").cells;
            let (shape, offsets) = as_written(buffer);
            let cell = |offset: usize| stamped[offset].filter(|(written, _)| *written == life).map(|(_, cell)| cell);
            let cells = offsets.into_iter().map(cell).collect();
            Contents { name: buffer.name.to_string(), span: buffer.span, life, lives: declaration.lives, shape, cells }
        };
        self.declarations.iter().enumerate().map(contents).collect()
    }
}

/// The shape that the source gives, and the offset of each cell in that order. A spread buffer is stored otherwise.
fn as_written(buffer: &Buffer) -> (Vec<u64>, Vec<usize>) {
    let order = buffer.home.as_ref().map_or_else(|| (0..buffer.shape.len()).collect(), |home| home.order.clone());
    let mut offsets = vec![0];
    for axis in &order {
        let stride = buffer.shape[axis + 1..].iter().product::<i64>() as usize;
        let length = buffer.shape[*axis] as usize;
        offsets = offsets.iter().flat_map(|outer| (0..length).map(move |index| outer + index * stride)).collect();
    }
    (order.iter().map(|axis| buffer.shape[*axis] as u64).collect(), offsets)
}

fn too_many_cells(program: &Program, buffer: &Buffer) -> Diagnostic {
    let error = Cause::Limit.error(format!("a run may watch at most {} cells", limits::WATCHED_CELLS));
    error.at(buffer.span).within(&program.sources).hint("watch fewer buffers, or give smaller sizes with `-p`")
}
