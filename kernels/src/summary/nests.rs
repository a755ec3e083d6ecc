//! Writes an effect as loop nests.

use super::effect::{Effect, Piece};
use super::region::{Kind, Ranges, kind};
use super::shape::Shape;
use super::value::{Load, Stretch, Value};
use super::walk::Frame;
use crate::ir::*;
use rung_lang::program::{BufferId, ProcId, Root};
use rung_lang::source::Span;
use rustc_hash::FxHashMap;

/// A longer sum is made in passes, so that the operands of one pass stay in cache.
const PASS_TERMS: i64 = 4096;

/// What the names of a procedure stand for, where one of its nodes is lowered.
pub struct Surroundings<'a> {
    pub proc: ProcId,
    /// Only those that are defined around the node have a meaning.
    pub values: &'a [Form],
    pub views: &'a [Cell],
    pub buffers: &'a FxHashMap<BufferId, ArrayId>,
    pub span: Option<Span>,
}

impl Surroundings<'_> {
    pub fn fixed(&self, var: Var) -> Option<i64> {
        self.values[var.index()].fixed()
    }

    fn first_cell(&self, root: Root) -> Option<Cell> {
        match root {
            Root::Buffer(id) => Some(Cell { array: *self.buffers.get(&id)?, offset: 0.into() }),
            Root::Argument(at) => Some(self.views[at as usize].clone()),
            Root::Temporary(_) => None,
        }
    }
}

/// A buffer or a view.
struct Storage {
    first: Cell,
    shape: Shape,
}

struct Writer<'a> {
    unit: &'a mut Unit,
    around: &'a Surroundings<'a>,
    storage: FxHashMap<Root, Storage>,
    /// The position along each axis of the piece,
    axes: Vec<Form>,
    /// and in each sum around the value that is being written.
    terms: Vec<Form>,
}

pub fn write(unit: &mut Unit, effect: Effect, frame: &Frame, around: &Surroundings) -> Option<Vec<Stmt>> {
    let mut storage = FxHashMap::default();
    for root in effect.roots() {
        storage.insert(root, Storage { first: around.first_cell(root)?, shape: frame.shape(root)? });
    }
    for piece in &effect.pieces {
        let written = &storage[&piece.region.root];
        let mut others = storage.iter().filter(|(root, _)| **root != piece.region.root);
        if others.any(|(_, other)| other.may_meet(written, &unit.vars)) {
            return None;
        }
    }
    let pieces = in_order(effect.pieces, &frame.ranges)?;
    let mut writer = Writer { unit, around, storage, axes: Vec::new(), terms: Vec::new() };
    Some(pieces.iter().flat_map(|piece| writer.piece(piece)).collect())
}

/// An order in which every load still finds its cell as it was.
fn in_order(mut pieces: Vec<Piece>, ranges: &Ranges) -> Option<Vec<Piece>> {
    for Piece { region, value } in &pieces {
        let is_safe = |(load, counts): &(&Load, Vec<i64>)| {
            load.is_own_cell(region) || !load.may_touch(&region.extents, counts, region, ranges)
        };
        if !value.loads().iter().all(is_safe) {
            return None;
        }
    }
    let mut ordered = Vec::new();
    while !pieces.is_empty() {
        let is_read = |at: usize| {
            let mut others = (0..pieces.len()).filter(|&other| other != at);
            others.any(|other| pieces[other].reads(&pieces[at].region, ranges))
        };
        let next = (0..pieces.len()).find(|&at| !is_read(at))?;
        ordered.push(pieces.remove(next));
    }
    Some(ordered)
}

impl Storage {
    fn may_meet(&self, other: &Storage, vars: &Vars) -> bool {
        let lead = vars.bounds(&(self.first.offset.clone() - &other.first.offset));
        let is_apart = lead.low > other.last_offset() || -lead.high > self.last_offset();
        self.first.array == other.first.array && !is_apart
    }

    /// No stride is negative, or its subscripts would not have been found.
    fn last_offset(&self) -> i64 {
        let last: Vec<Form> = self.shape.lengths.iter().map(|length| (length - 1).into()).collect();
        self.shape.offset(&last).constant
    }
}

impl Writer<'_> {
    fn piece(&mut self, piece: &Piece) -> Vec<Stmt> {
        if let Value::Sum(first, stretches) = &piece.value
            && let [stretch] = &stretches[..]
            && stretch.count > PASS_TERMS
            && !stretch.term.loads().iter().any(|(load, _)| load.is_own_cell(&piece.region))
        {
            let start = self.nest(piece, |this, scope| this.value(first, scope));
            return [start, self.passes(piece, stretch)].concat();
        }
        self.nest(piece, |this, scope| this.value(&piece.value, scope))
    }

    /// Adds the terms of a stretch to the cells of a piece.
    fn passes(&mut self, piece: &Piece, stretch: &Stretch) -> Vec<Stmt> {
        let count = num_integer::div_ceil(stretch.count, PASS_TERMS);
        let length = num_integer::div_ceil(stretch.count, count);
        let mut passes = self.unit.new_loop(count.into(), self.around.span);
        let start = Form::from(passes.counter) * length;
        let trips = self.unit.vars.min(-start.clone() + stretch.count, length.into());
        passes.body = self.nest(piece, |this, scope| {
            let so_far = this.cell(&Load::own_cell(&piece.region));
            this.add_terms(Expr::Load(so_far), stretch, start, trips, scope)
        });
        vec![Stmt::Loop(passes)]
    }

    /// Loops over the cells of a piece, each of which is given the value that `inside` computes.
    fn nest(&mut self, piece: &Piece, inside: impl FnOnce(&mut Self, &mut Loop) -> Expr) -> Vec<Stmt> {
        let mut loops = Vec::new();
        self.axes.clear();
        for &extent in &piece.region.extents {
            if extent == 1 {
                self.axes.push(0.into());
                continue;
            }
            let repeat = self.unit.new_loop(extent.into(), self.around.span);
            self.axes.push(repeat.counter.into());
            loops.push(repeat);
        }
        let mut nest = loops.pop().unwrap_or_else(|| self.unit.empty_scope());
        let value = inside(self, &mut nest);
        nest.body.push(Stmt::Assign(self.cell(&Load::own_cell(&piece.region)), value));
        while let Some(outer) = loops.pop() {
            nest = Loop { body: vec![Stmt::Loop(nest)], ..outer };
        }
        vec![Stmt::Loop(nest)]
    }

    /// The loops of its sums are added to `scope`.
    fn value(&mut self, value: &Value, scope: &mut Loop) -> Expr {
        match value {
            Value::Load(load) => Expr::Load(self.cell(load)),
            Value::Bits(bits) => Expr::Bits(*bits),
            Value::Apply(op, operands) => {
                let operands = operands.iter().map(|operand| self.value(operand, scope));
                Expr::Apply(*op, operands.collect())
            }
            Value::Sum(first, stretches) => {
                let mut sum = self.value(first, scope);
                for stretch in stretches {
                    sum = self.add_terms(sum, stretch, 0.into(), stretch.count.into(), scope);
                }
                sum
            }
        }
    }

    /// Adds `trips` terms of a stretch, from `start` on.
    fn add_terms(&mut self, so_far: Expr, stretch: &Stretch, start: Form, trips: Form, scope: &mut Loop) -> Expr {
        if stretch.count == 1 {
            self.terms.push(start);
            let term = self.value(&stretch.term, scope);
            self.terms.pop();
            return Expr::Apply(stretch.op, vec![so_far, term]);
        }
        let sum = Cell { array: self.unit.add_array("sum".into(), 1), offset: 0.into() };
        scope.locals.push(sum.array);
        scope.body.push(Stmt::Assign(sum.clone(), so_far));
        let mut repeat = self.unit.new_loop(trips, self.around.span);
        self.terms.push(start + repeat.counter);
        let term = self.value(&stretch.term, &mut repeat);
        self.terms.pop();
        repeat.body.push(Stmt::Assign(sum.clone(), Expr::Apply(stretch.op, vec![Expr::Load(sum.clone()), term])));
        scope.body.push(Stmt::Loop(repeat));
        Expr::Load(sum)
    }

    fn cell(&self, load: &Load) -> Cell {
        let Storage { first, shape } = &self.storage[&load.root];
        let offset = shape.offset(&load.subscripts).replace_vars(|var| match kind(var) {
            Kind::Axis(at) => self.axes[at].clone(),
            Kind::Term(depth) => self.terms[depth].clone(),
            Kind::Named(var) => self.around.values[var.index()].clone(),
        });
        Cell { array: first.array, offset: offset + &first.offset }
    }
}
