//! The effect of some code, and how effects combine in sequences and loops.

use super::region::{DEPTH, Kind, Ranges, Region, axis, kind, term};
use super::value::{Load, Stretch, Value};
use rung_lang::affine::{Form, Var};
use rung_lang::program::Root;
use std::collections::BTreeSet;

/// The most pieces in an effect.
const PIECES: usize = 24;
/// The most loads and operations in the text of one value.
const VALUE_SIZE: usize = 600;

/// What the cells of one region end up holding. The value names an axis only if it is longer than 1.
#[derive(Clone, Debug)]
pub struct Piece {
    pub region: Region,
    pub value: Value,
}

/// All pieces take effect at once, and no two share a cell.
#[derive(Clone, Default)]
pub struct Effect {
    pub pieces: Vec<Piece>,
    /// The arithmetic operations of the code itself.
    pub work: f64,
}

impl Effect {
    /// This effect and then another.
    pub fn then(mut self, next: Effect, ranges: &Ranges) -> Option<Effect> {
        let mut later = Vec::new();
        for Piece { region, value } in next.pieces {
            let value = value.replace_loads(&mut |load, counts| self.read(load, &region, counts, ranges))?;
            if value.size() > VALUE_SIZE {
                return None;
            }
            later.push(Piece { region, value });
        }
        for piece in &later {
            self.erase(&piece.region, ranges)?;
        }
        for piece in later {
            self.add(piece);
        }
        self.work += next.work;
        (self.pieces.len() <= PIECES).then_some(self)
    }

    /// What a load of later code finds, if that all comes from one piece or from none.
    fn read(&self, load: &Load, reader: &Region, counts: &[i64], ranges: &Ranges) -> Option<Value> {
        let read = load.region(&reader.extents, counts);
        let Some(piece) = self.pieces.iter().find(|piece| piece.region.may_meet(&read, ranges)) else {
            return Some(Value::Load(load.clone()));
        };
        if !read.is_within(&piece.region, ranges) || counts.len() + piece.value.depth() >= DEPTH {
            return None;
        }
        Some(piece.value.replace_vars(|var| match kind(var) {
            Kind::Axis(at) => load.subscripts[at].clone() - &piece.region.origin[at],
            Kind::Term(depth) => term(counts.len() + depth).into(),
            Kind::Named(_) => var.into(),
        }))
    }

    fn erase(&mut self, overwritten: &Region, ranges: &Ranges) -> Option<()> {
        for piece in std::mem::take(&mut self.pieces) {
            if !piece.region.may_meet(overwritten, ranges) {
                self.pieces.push(piece);
            } else if !piece.region.is_within(overwritten, ranges) {
                self.pieces.extend(piece.outside(overwritten)?);
            }
        }
        Some(())
    }

    /// Joins a piece to any that it continues, or that continues it.
    pub fn add(&mut self, piece: Piece) {
        for (at, old) in self.pieces.iter().enumerate() {
            if let Some(joined) = old.joined(&piece).or_else(|| piece.joined(old)) {
                self.pieces.remove(at);
                return self.add(joined);
            }
        }
        self.pieces.push(piece);
    }

    /// Those that it writes or reads.
    pub fn roots(&self) -> BTreeSet<Root> {
        let mut roots = BTreeSet::new();
        for piece in &self.pieces {
            roots.insert(piece.region.root);
            roots.extend(piece.value.loads().iter().map(|(load, _)| load.root));
        }
        roots
    }

    pub fn forget(&mut self, root: Root) {
        self.pieces.retain(|piece| piece.region.root != root);
    }

    /// The effect of a loop with this body, whose counter takes `trips` values from 0.
    pub fn repeated(&self, counter: Var, trips: i64, ranges: &Ranges) -> Option<Effect> {
        let swept: Vec<Region> = self.pieces.iter().map(|piece| piece.region.clone().swept(counter, trips)).collect();
        for (at, region) in swept.iter().enumerate() {
            if swept[..at].iter().any(|earlier| earlier.may_meet(region, ranges)) {
                return None;
            }
        }
        // A tile is written in its own iteration alone, so that iteration finds it as it was before the loop.
        let is_tile = |at: usize| swept[at] != self.pieces[at].region;
        let is_unchanged = |read: Region| {
            let in_own_tile = |at: usize| is_tile(at) && read.is_within(&self.pieces[at].region, ranges);
            (0..swept.len()).all(|at| in_own_tile(at) || !read.may_meet(&swept[at], ranges))
        };

        let mut effect = Effect { pieces: Vec::new(), work: self.work * trips as f64 };
        for (at, piece) in self.pieces.iter().enumerate() {
            let running_sum = if is_tile(at) { None } else { piece.running_sum() };
            // The first load of a running sum is the sum so far.
            let mut loads = piece.value.loads().into_iter().skip(usize::from(running_sum.is_some()));
            if !loads.all(|(load, counts)| is_unchanged(load.region(&piece.region.extents, &counts))) {
                return None;
            }
            let value = match running_sum {
                Some((so_far, stretch)) => Value::Sum(so_far.clone().into(), vec![stretch.repeated(counter, trips)?]),
                None if is_tile(at) => piece.tiled(counter)?,
                None => piece.value.with(counter, (trips - 1).into()),
            };
            effect.add(Piece { region: swept[at].clone(), value });
        }
        Some(effect)
    }
}

impl Stretch {
    fn repeated(&self, counter: Var, trips: i64) -> Option<Stretch> {
        let term = self.term.with_digits_joined(counter, term(0), self.count)?;
        Some(Stretch { op: self.op, count: self.count.checked_mul(trips)?, term })
    }
}

impl Piece {
    /// The cell's own old value and the terms, if the piece only adds those to it.
    fn running_sum(&self) -> Option<(&Value, &Stretch)> {
        let Value::Sum(first, stretches) = &self.value else { return None };
        let (Value::Load(load), [stretch]) = (&**first, &stretches[..]) else { return None };
        load.is_own_cell(&self.region).then_some((first, stretch))
    }

    /// The value over all iterations, if each moves the region on by its own length along one axis.
    fn tiled(&self, counter: Var) -> Option<Value> {
        let steps = self.region.origin.iter().map(|origin| origin.coefficient(counter));
        let mut moving = steps.enumerate().filter(|&(_, step)| step != 0);
        let (at, step) = moving.next()?;
        if moving.next().is_some() || step != self.region.extents[at] {
            return None;
        }
        self.value.with_digits_joined(counter, axis(at), step)
    }

    fn joined(&self, next: &Piece) -> Option<Piece> {
        let at = self.region.seam(&next.region)?;
        let value = self.value.continued(self.region.extents[at], &next.value, next.region.extents[at], axis(at))?;
        let mut region = self.region.clone();
        region.extents[at] += next.region.extents[at];
        Some(Piece { region, value })
    }

    /// The cells from `start` up to `end` along one axis.
    fn part(&self, at: usize, start: i64, end: i64) -> Piece {
        let mut region = self.region.clone();
        region.origin[at].constant += start;
        region.extents[at] = end - start;
        let position = if end - start == 1 { start.into() } else { Form::from(axis(at)) + start };
        Piece { region, value: self.value.with(axis(at), position) }
    }

    /// What is left beside a region that overlaps it, and lies a fixed distance from it.
    fn outside(mut self, hole: &Region) -> Option<Vec<Piece>> {
        let mut parts = Vec::new();
        for at in 0..hole.origin.len() {
            let length = self.region.extents[at];
            let lead = (hole.origin[at].clone() - &self.region.origin[at]).fixed()?;
            let start = lead.max(0);
            let end = (lead + hole.extents[at]).min(length);
            if start > 0 {
                parts.push(self.part(at, 0, start));
            }
            if end < length {
                parts.push(self.part(at, end, length));
            }
            self = self.part(at, start, end);
        }
        Some(parts)
    }

    /// Whether it may read a cell of a region.
    pub fn reads(&self, region: &Region, ranges: &Ranges) -> bool {
        let loads = self.value.loads();
        loads.iter().any(|(load, counts)| load.may_touch(&self.region.extents, counts, region, ranges))
    }

    pub fn work(&self) -> f64 {
        self.region.cells() * self.value.work()
    }
}
