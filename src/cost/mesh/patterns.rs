//! What a run does to the mesh, without its addresses, and as seen from the running tile.
//!
//! Equal patterns are stored once. So a phase that comes again, or the same traffic elsewhere on the grid, is one
//! pattern and is timed once.

use crate::machine::access::Access;
use crate::machine::mesh::Route;
use crate::support::limits;
use indexmap::IndexSet;
use rung_lang::affine::Var;
use rung_lang::mesh::{Act, Fold, Marked};
use rung_lang::program::Tile;
use rung_lang::source::Span;
use rung_lang::{Cause, Diagnostic, Op, Result};
use rustc_hash::FxBuildHasher;
use smallvec::smallvec;

/// A pattern's parts have lower ones than it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PatternId(u32);

/// A pattern, run so many columns and rows away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Placed {
    pub offset: Tile<i16>,
    pub pattern: PatternId,
}

#[derive(PartialEq, Eq, Hash)]
pub enum Pattern {
    /// So many accesses to the running tile's own cells.
    Local(u8, Span),
    /// Any other access.
    Remote(Box<Route>, Span),
    Sequence(Box<[Placed]>),
    Repeat(PatternId, u64),
    /// In program order.
    Together(Box<[Placed]>),
}

#[derive(Clone, Copy)]
pub struct Facts {
    /// The cycles of all its accesses, each as if alone.
    pub work: u128,
    /// Its accesses that are not local. It saturates.
    pub remote: u64,
    /// It only uses the running tile's own slot, in each of `work` cycles.
    pub is_local: bool,
    /// The most iterations of `par`s that are open in it at once.
    pub threads: u32,
}

pub struct Patterns {
    all: IndexSet<Pattern, FxBuildHasher>,
    facts: Vec<Facts>,
    /// The patterns and their parts.
    size: usize,
}

/// The empty sequence.
pub const NOTHING: Placed = Placed { offset: [0, 0], pattern: PatternId(0) };

pub fn too_long() -> Diagnostic {
    Cause::Limit.error("the run is too long to count its cycles")
}

impl PatternId {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    fn here(self) -> Placed {
        Placed { offset: [0, 0], pattern: self }
    }
}

impl Placed {
    pub fn moved(self, [across, up]: Tile<i16>) -> Placed {
        if self == NOTHING { self } else { Placed { offset: [self.offset[0] + across, self.offset[1] + up], ..self } }
    }
}

impl Patterns {
    pub fn new() -> Patterns {
        let all = IndexSet::from_iter([Pattern::Sequence(Box::new([]))]);
        Patterns { all, facts: vec![Facts { work: 0, remote: 0, is_local: true, threads: 0 }], size: 0 }
    }

    #[inline]
    pub fn get(&self, id: PatternId) -> &Pattern {
        &self.all[id.index()]
    }

    #[inline]
    pub fn facts(&self, id: PatternId) -> Facts {
        self.facts[id.index()]
    }

    /// Parts before wholes.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = PatternId> + ExactSizeIterator + use<> {
        (0..self.facts.len() as u32).map(PatternId)
    }

    /// The statement of the access that a local pattern makes after so many others.
    pub fn span_at(&self, mut id: PatternId, mut position: u128) -> Span {
        loop {
            match self.get(id) {
                Pattern::Local(_, span) | Pattern::Remote(_, span) => return *span,
                Pattern::Repeat(body, _) => {
                    position %= self.facts(*body).work;
                    id = *body;
                }
                Pattern::Sequence(parts) | Pattern::Together(parts) => {
                    for part in parts {
                        id = part.pattern;
                        let Some(later) = position.checked_sub(self.facts(id).work) else { break };
                        position = later;
                    }
                }
            }
        }
    }

    fn intern(&mut self, pattern: Pattern) -> Result<Placed> {
        let (index, is_new) = self.all.insert_full(pattern);
        if is_new {
            let pattern = &self.all[index];
            self.size += PATTERN_SIZE;
            if let Pattern::Sequence(parts) | Pattern::Together(parts) = pattern {
                self.size += parts.len();
            }
            if self.size > limits::PATTERN_PARTS {
                let error = Cause::Limit.error("its traffic takes too many different patterns");
                return Err(error.hint("let the same distances and trip counts come again in each round"));
            }
            self.facts.push(self.facts_of(pattern).ok_or_else(too_long)?);
        }
        Ok(PatternId(index as u32).here())
    }

    fn facts_of(&self, pattern: &Pattern) -> Option<Facts> {
        let mut whole = Facts { work: 0, remote: 0, is_local: !matches!(pattern, Pattern::Together(_)), threads: 0 };
        match pattern {
            Pattern::Local(accesses, _) => whole.work = (*accesses).into(),
            Pattern::Remote(route, _) => {
                whole = Facts { work: route.cycles as u128, remote: 1, is_local: false, threads: 0 }
            }
            Pattern::Repeat(body, times) => {
                whole = self.facts(*body);
                whole.work = whole.work.checked_mul((*times).into())?;
                whole.remote = whole.remote.saturating_mul(*times);
            }
            Pattern::Sequence(parts) | Pattern::Together(parts) => {
                for part in parts {
                    let own = self.facts(part.pattern);
                    whole.work = whole.work.checked_add(own.work)?;
                    whole.remote = whole.remote.saturating_add(own.remote);
                    whole.is_local &= own.is_local && part.offset == [0, 0];
                    whole.threads = match pattern {
                        Pattern::Together(_) => whole.threads.checked_add(own.threads)?.checked_add(1)?,
                        _ => whole.threads.max(own.threads),
                    };
                }
            }
        }
        Some(whole)
    }

    /// Measures the parts from the first one's tile, so that a translation is the same pattern.
    fn compound(&mut self, mut parts: Vec<Placed>, kind: fn(Box<[Placed]>) -> Pattern) -> Result<Placed> {
        let origin = match parts[..] {
            [] => return Ok(NOTHING),
            [only] => return Ok(only),
            [first, ..] => first.offset,
        };
        for part in &mut parts {
            *part = part.moved(origin.map(|coordinate| -coordinate));
        }
        Ok(self.intern(kind(parts.into()))?.moved(origin))
    }

    fn access(&mut self, access: Access, owner: Tile<i32>, row: i32, span: Span) -> Result<Placed> {
        match Route::new(access, owner, row) {
            route if route.legs.is_empty() => self.intern(Pattern::Local(1, span)),
            route => self.intern(Pattern::Remote(route.into(), span)),
        }
    }

    fn instruction_marks(&mut self, act: &Act, running: &Tile) -> Result<Vec<Marked<Mark>>> {
        let Act::Instruction { op, cells, site } = act else { unreachable!("only an instruction is given") };
        let mut marks = Vec::new();
        if let Op::Recv | Op::Send = op {
            marks
                .push(Marked { mark: Mark::Tape(Access::at(*op, 0), site.span), forms: smallvec![running[1].clone()] });
            return Ok(marks);
        }
        let mut local = 0;
        for position in 0..op.reads() + 1 {
            match cells.get(position) {
                Some(cell) if !cell.lies_on(running)? => {
                    marks.extend(self.local_mark(std::mem::take(&mut local), site.span)?);
                    let mark = Mark::Cell(Access::at(*op, position), site.span);
                    marks.push(Marked { mark, forms: cell.displacement(running)?.into() });
                }
                _ => local += 1,
            }
        }
        marks.extend(self.local_mark(local, site.span)?);
        Ok(marks)
    }

    fn local_mark(&mut self, accesses: u8, span: Span) -> Result<Option<Marked<Mark>>> {
        if accesses == 0 {
            return Ok(None);
        }
        Ok(Some(Marked { mark: Mark::Known(self.intern(Pattern::Local(accesses, span))?), forms: smallvec![] }))
    }
}

/// A pattern takes as much memory as so many parts.
const PATTERN_SIZE: usize = 16;

pub enum Mark {
    Known(Placed),
    /// Its forms are the owner's displacement.
    Cell(Access, Span),
    /// Its form is the running row.
    Tape(Access, Span),
    /// Its forms are the new tile's displacement.
    Move,
}

impl Fold for Patterns {
    type Mark = Mark;
    type Summary = Placed;

    const ENTERS_ROUTINES: bool = true;

    fn marks(&mut self, act: &Act, running: &Tile) -> Result<Vec<Marked<Mark>>> {
        match act {
            Act::Instruction { .. } => self.instruction_marks(act, running),
            Act::On { tile: [column, row], .. } => {
                let forms = smallvec![column.clone().minus(&running[0])?, row.clone().minus(&running[1])?];
                Ok(vec![Marked { mark: Mark::Move, forms }])
            }
            _ => Ok(Vec::new()),
        }
    }

    fn leaf(&mut self, mark: &Mark, values: &[i64]) -> Result<Placed> {
        match *mark {
            Mark::Known(placed) => Ok(placed),
            Mark::Cell(access, span) => self.access(access, [values[0] as i32, values[1] as i32], 0, span),
            Mark::Tape(access, span) => self.access(access, [0, 0], values[0] as i32, span),
            Mark::Move => unreachable!("it marks a group"),
        }
    }

    fn group(&mut self, _: &Mark, offset: &[i64], inside: Placed) -> Result<Placed> {
        Ok(inside.moved([offset[0] as i16, offset[1] as i16]))
    }

    /// Each run of local parts on one tile becomes one part, which a simulation takes in one step.
    fn sequence(&mut self, parts: &[Placed]) -> Result<Placed> {
        let mut merged = Vec::new();
        let parts: Vec<Placed> = parts.iter().copied().filter(|part| *part != NOTHING).collect();
        let is_local = |part: &Placed| self.facts(part.pattern).is_local;
        let runs: Vec<&[Placed]> = parts.chunk_by(|a, b| a.offset == b.offset && is_local(a) && is_local(b)).collect();
        for run in runs {
            merged.push(self.compound(run.to_vec(), Pattern::Sequence)?);
        }
        self.compound(merged, Pattern::Sequence)
    }

    /// The iterations of a `par` that is all of an iteration start with the others, so they are listed among them.
    fn together(&mut self, parts: &[Placed]) -> Result<Placed> {
        let mut members = Vec::with_capacity(parts.len());
        for part in parts.iter().filter(|part| **part != NOTHING) {
            match self.get(part.pattern) {
                Pattern::Together(inner) => members.extend(inner.iter().map(|member| member.moved(part.offset))),
                _ => members.push(*part),
            }
        }
        self.compound(members, Pattern::Together)
    }

    /// Iterations of a `par` that repeat are empty, since each needs a processor of its own.
    fn repeat(&mut self, part: Placed, times: u64, _: Var, _: i64) -> Result<Placed> {
        if part == NOTHING {
            return Ok(NOTHING);
        }
        Ok(self.intern(Pattern::Repeat(part.pattern, times))?.moved(part.offset))
    }
}
