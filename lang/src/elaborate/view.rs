//! Ranges, subscripts and the other ways to make one view from another.

use super::Elaborator;
use super::value::{Value, View};
use crate::affine::Index;
use crate::diagnostic::{Cause, Result};
use crate::limits;
use crate::number::Function;
use crate::program::{Axis, Claimed, Place};
use crate::source::Span;
use crate::syntax::{Expr, Range, Subscript};
use crate::traced::Int;
use crate::word::Predicate;
use smallvec::SmallVec;

impl View {
    /// A contiguous view, and its number of cells.
    pub fn row_major(first: Place, lengths: &[Int]) -> Result<(View, Int)> {
        let mut axes = SmallVec::new();
        let mut stride = Int::from(1);
        for length in lengths.iter().rev() {
            axes.insert(0, Axis { length: Index::of(length.clone()), stride: stride.clone(), along: None });
            stride = stride.times(length)?;
        }
        Ok((View { first, axes }, stride))
    }

    /// Axis `k` of the result is axis `order[k]` of this view.
    pub fn permuted(&self, order: &[i64]) -> Result<View> {
        let rank = self.axes.len();
        if order.len() != rank || !(0..rank as i64).all(|axis| order.contains(&axis)) {
            let error = Cause::Shape.error(format!("expected each of the view's {rank} axes once"));
            return Err(error.hint("axes count from 0: `permute(A, 1, 0)` is `transpose(A)`"));
        }
        Ok(View {
            first: self.first.clone(),
            axes: order.iter().map(|&axis| self.axes[axis as usize].clone()).collect(),
        })
    }
}

impl Elaborator<'_> {
    /// Start, count and step. An omitted end is that of an axis of the given length.
    pub(super) fn range(&mut self, range: &Range, length: Option<&Index>) -> Result<(Index, Index, Int)> {
        let step = range.step.as_ref().map_or(Ok(1.into()), |step| self.static_integer(step))?;
        if step.equals(0) {
            return Err(Cause::Value.error("a step cannot be 0").at(range.span));
        }
        let ascending = step.is(Predicate::Gt, &0.into());
        // Going down, a whole axis runs from `length - 1` to -1.
        let shift = if ascending { 0 } else { -1 };
        let mut bound = |written: &Option<Expr>, is_high: bool| match (written, length) {
            (Some(written), _) => self.affine(written),
            (None, Some(length)) if is_high => length.clone().offset(shift),
            (None, _) => Ok(Index::of(shift)),
        };
        let start = bound(&range.start, !ascending)?;
        let end = bound(&range.end, ascending)?;
        let extent = if ascending { end.minus(&start)? } else { start.clone().minus(&end)? };
        if range.step.is_none() {
            return Ok((start, extent, step));
        }
        let pace = if ascending { step.clone() } else { step.times(&(-1).into())? };
        let rounded_up = extent.plus(&Index::of(pace.clone()))?.offset(-1)?;
        let count = self.quotient(rounded_up, &pace, range.span)?;
        Ok((start, count, step))
    }

    /// Start, count and step of a slice of an axis, with the claims that keep it inside.
    fn slice(&mut self, range: &Range, length: &Index) -> Result<(Index, Index, Int)> {
        let (start, count, step) = self.range(range, Some(length))?;
        let zero = Index::default();
        let top = length.clone().offset(-1)?;
        let mut last = start.clone();
        last.add_scaled(&count.clone().offset(-1)?, &step)?;
        self.claim(Claimed::SliceLength, &count, &zero, None, range.span)?;
        // An empty slice may start one step outside, so each end is bounded on one side only.
        let reach = Index::of(-limits::INDEX);
        if step.value() > 0 {
            self.claim(Claimed::SliceStart, &start, &zero, None, range.span)?;
            self.claim(Claimed::SliceLast, &last, &reach, Some(&top), range.span)?;
        } else {
            self.claim(Claimed::SliceStart, &start, &reach, Some(&top), range.span)?;
            self.claim(Claimed::SliceLast, &last, &zero, None, range.span)?;
        }
        Ok((start, count, step))
    }

    pub(super) fn subscript_view(&mut self, view: &View, subscripts: &[Subscript]) -> Result<View> {
        if subscripts.len() > view.axes.len() {
            let given = subscripts.len();
            let rank = view.axes.len();
            let message = format!("{given} subscript(s) given, but this has {rank} axes");
            let hint = "give at most one subscript for each size in its declaration";
            return Err(Cause::Shape.error(message).hint(hint));
        }
        let mut result = View { first: view.first.clone(), axes: SmallVec::new() };
        for (subscript, axis) in subscripts.iter().zip(&view.axes) {
            let start = match subscript {
                Subscript::At(expr) => {
                    let index = self.affine(expr)?;
                    self.claim_below(Claimed::Subscript, &index, &axis.length, expr.span)?;
                    index
                }
                Subscript::Slice(range) => {
                    let (start, length, step) = self.slice(range, &axis.length)?;
                    result.axes.push(axis.stepped(length, &step)?);
                    start
                }
            };
            result.first.advance(&start, axis)?;
        }
        result.axes.extend(view.axes[subscripts.len()..].iter().cloned());
        Ok(result)
    }

    pub(super) fn subscript_list(&mut self, base: Value, subscript: &Subscript) -> Result<Value> {
        match (subscript, &base) {
            (Subscript::At(expr), _) => {
                let position = self.evaluate(expr)?;
                list_item(base, position).map_err(|error| error.at(expr.span))
            }
            (Subscript::Slice(range), Value::List(list)) => {
                let length = list.items.len() as i64;
                let (start, count, step) = self.range(range, Some(&Index::of(length)))?;
                let start = Value::index(start).into_static()?.integer()?.pin();
                let count = Value::index(count).into_static()?.integer()?.pin();
                let step = step.pin();
                self.meter.spend(count.clamp(0, length) as usize)?;
                let positions = (0..count).map(|at| start.saturating_add(at.saturating_mul(step)));
                let items = positions.map(|position| list.item(position).cloned());
                Value::list(items.collect::<Result<_>>()?)
            }
            _ => Err(base.is_not("a view or a list")),
        }
    }

    /// The same cells in row-major order, under other lengths. Nothing moves, so the strides must
    /// allow it.
    pub(super) fn reshape(&mut self, view: &View, sizes: &[Expr], span: Span) -> Result<View> {
        if sizes.len() > limits::AXES {
            let message = format!("a view may have at most {} axes", limits::AXES);
            return Err(Cause::Limit.error(message));
        }
        let mut axes = SmallVec::<[Axis; 2]>::new();
        for size in sizes {
            let length = self.affine(size)?;
            self.claim(Claimed::SliceLength, &length, &Index::default(), None, size.span)?;
            axes.push(Axis { length, stride: 0.into(), along: None });
        }
        let is_empty = |axes: &[Axis]| axes.iter().any(|axis| has_length(axis, 0));
        if is_empty(&view.axes) && is_empty(&axes) {
            return Ok(View { first: view.first.clone(), axes });
        }
        let mismatch = || {
            let error = Cause::Shape.error("this view cannot take that shape without moving cells");
            if view.axes.iter().any(|axis| axis.along.is_some()) {
                return error
                    .hint("the sizes must multiply to its length, and an axis that picks a tile merges with no other");
            }
            error.hint(
                "the sizes must multiply to its length, and only contiguous axes merge; or copy it to a `mem` first",
            )
        };
        let mut runs = contiguous_runs(&view.axes)?.into_iter();
        // The run that is partly split, and how many of its cells the new axes have taken.
        let mut open: Option<(Axis, Int)> = None;
        let mut splits = axes.iter_mut().rev().filter(|axis| !has_length(axis, 1)).peekable();
        while let Some(axis) = splits.next() {
            let (run, taken) = match open.take() {
                Some(open) => open,
                None => (runs.next().ok_or_else(mismatch)?, 1.into()),
            };
            *axis = run.stepped(axis.length.clone(), &taken)?;
            let covered = axis.length.scaled(&taken)?;
            match (covered.as_constant(), run.length.as_constant()) {
                (Some(covered), Some(all)) if covered.is(Predicate::Eq, all) => {}
                (Some(covered), Some(all))
                    if covered.value() <= 0 || !all.combine(Function::Mod, covered)?.equals(0) =>
                {
                    return Err(mismatch());
                }
                (Some(covered), all) if all.is_some() || splits.peek().is_some() => {
                    open = Some((run, covered.clone()));
                }
                _ => self.claim_length(&covered, &run.length, span)?,
            }
        }
        if open.is_some() || runs.next().is_some() {
            return Err(mismatch());
        }
        Ok(View { first: view.first.clone(), axes })
    }
}

fn has_length(axis: &Axis, length: i64) -> bool {
    axis.length.as_constant().is_some_and(|own| own.equals(length))
}

/// The axes from the innermost out, without those of length 1, and merged where one continues
/// another.
fn contiguous_runs(axes: &[Axis]) -> Result<Vec<Axis>> {
    let mut runs: Vec<Axis> = Vec::new();
    for axis in axes.iter().rev().filter(|axis| !has_length(axis, 1)) {
        if let Some(run) = runs.last_mut()
            && run.along.is_none()
            && axis.along.is_none()
            && let Some(length) = run.length.as_constant()
            && length.times(&run.stride)?.is(Predicate::Eq, &axis.stride)
        {
            run.length = axis.length.scaled(length)?;
        } else {
            runs.push(axis.clone());
        }
    }
    Ok(runs)
}

pub(super) fn list_item(base: Value, subscript: Value) -> Result<Value> {
    match (&base, &subscript) {
        (Value::List(list), Value::Static(at)) => list.item(at.integer()?.pin()).cloned(),
        (Value::List(_) | Value::Formula(_), Value::Static(_) | Value::Index(_) | Value::Formula(_)) => {
            Value::formula(None, vec![base, subscript])
        }
        (Value::List(_) | Value::Formula(_), _) => Err(subscript.into_index().expect_err("it is no integer")),
        _ => Err(base.is_not("a view or a list")),
    }
}
