//! Assignments and transfers: one instruction per operator, inside a row-major loop over the view.

use super::Elaborator;
use super::value::{Value, View};
use super::view::list_item;
use crate::affine::{Index, Var};
use crate::diagnostic::{Cause, Result};
use crate::limits;
use crate::number::Function;
use crate::program::{Axis, Instruction, Loop, LoopKind, Node, Place, Root};
use crate::source::Span;
use crate::syntax::Expr;
use crate::word::Op;
use smallvec::{SmallVec, smallvec};

/// The statement being lowered, at one element of its target.
struct Element<'a> {
    counters: &'a [Var],
    span: Span,
}

impl Elaborator<'_> {
    pub(super) fn assignment(&mut self, to: &Expr, operator: Option<Function>, from: &Expr, span: Span) -> Result<()> {
        let target = match self.evaluate(to)? {
            Value::View(view) => view,
            other => {
                let error = Cause::Value.error(format!("cannot assign to {}", other.description()));
                return Err(error.at(to.span).hint("only storage changes: declare it with `mem`"));
            }
        };
        let mut value = self.evaluate(from)?;
        if let Some(function) = operator {
            let operands = smallvec![(Value::View(target.clone()), to.span), (value, from.span)];
            value = self.apply(function, operands, span)?;
        }
        self.assign(&target, &value, from.span, span)
    }

    pub(super) fn assign(&mut self, target: &View, value: &Value, value_span: Span, span: Span) -> Result<()> {
        self.match_shapes(&target.axes, value, value_span)?;
        self.sweep(&target.axes, true, span, |this, element| {
            this.lower(value, value_span, Some(element.cell(target)?), 0, element)?;
            Ok(())
        })
    }

    /// `recv`, `send`, `input` or `output` of each view in turn.
    pub(super) fn transfer(&mut self, op: Op, views: &[Expr], span: Span) -> Result<()> {
        for expr in views {
            let view = self.view(expr)?;
            self.sweep(&view.axes, op.is_instruction(), span, |this, element| {
                let operands = vec![element.cell(&view)?];
                let instruction = Instruction { op, operands, constant: None, span: expr.span };
                this.emit(Node::Instruction(instruction))
            })?;
        }
        Ok(())
    }

    fn match_shapes(&mut self, axes: &[Axis], value: &Value, span: Span) -> Result<()> {
        let ranks = |found: usize| {
            let rank = axes.len();
            let message = format!("shapes differ: this has {found} axes where {rank} are expected");
            let hint = "give both sides the same shape; only single cells and constants are broadcast";
            Cause::Shape.error(message).at(span).hint(hint)
        };
        match value {
            Value::View(view) if view.axes.is_empty() => Ok(()),
            Value::View(view) if view.axes.len() != axes.len() => Err(ranks(view.axes.len())),
            Value::View(view) => {
                for (own, axis) in view.axes.iter().zip(axes) {
                    self.claim_length(&own.length, &axis.length, span)?;
                }
                Ok(())
            }
            Value::List(list) => {
                let Some((axis, inner)) = axes.split_first() else {
                    return Err(value.is_not("a number").at(span));
                };
                self.claim_length(&Index::of(list.items.len() as i64), &axis.length, span)?;
                self.meter.spend(list.items.len())?;
                for item in &list.items {
                    if matches!(item, Value::Static(_)) && !inner.is_empty() {
                        return Err(item.is_not("a list for each row").at(span));
                    }
                    self.match_shapes(inner, item, span)?;
                }
                Ok(())
            }
            Value::Computed(computation) => limits::deeper(|| {
                for (operand, span) in &computation.operands {
                    self.match_shapes(axes, operand, *span)?;
                }
                Ok(())
            }),
            _ => Ok(()),
        }
    }

    fn sweep(
        &mut self,
        axes: &[Axis],
        fetched: bool,
        span: Span,
        body: impl FnOnce(&mut Self, &Element) -> Result<()>,
    ) -> Result<()> {
        let counters: SmallVec<[Var; 4]> = axes.iter().map(|_| self.fresh_var()).collect();
        let start = self.proc.nodes.len();
        body(self, &Element { counters: &counters, span })?;
        for (depth, (axis, &counter)) in axes.iter().zip(&counters).rev().enumerate() {
            let kind = if fetched && depth == 0 { LoopKind::Elements } else { LoopKind::Rows };
            let body = self.nodes_from(start);
            let trips = axis.length.clone();
            self.emit(Node::Loop(Loop { counter, trips, kind, is_parallel: false, body, span }))?;
        }
        Ok(())
    }

    /// Emits what computes `value` and returns where it is. Without a target it goes to temporary
    /// `free`, the lowest free one; evaluating left to right uses temporaries as a stack.
    fn lower(&mut self, value: &Value, at: Span, target: Option<Place>, free: u32, element: &Element) -> Result<Place> {
        let (op, mut operands, constant) = match value {
            Value::View(view) if target.is_none() => return element.cell(view),
            Value::View(view) => (Op::Copy, vec![element.cell(view)?], None),
            Value::Computed(computation) => {
                let mut operands = Vec::with_capacity(computation.operands.len() + 1);
                let mut next = free;
                for (operand, at) in &computation.operands {
                    let place = limits::deeper(|| self.lower(operand, *at, None, next, element))?;
                    next += u32::from(matches!(place.root, Root::Temporary(_)));
                    operands.push(place);
                }
                (computation.op, operands, None)
            }
            Value::List(_) => {
                let mut item = value.clone();
                for counter in element.counters {
                    item = list_item(item, Value::Index(Index::var(*counter)))?;
                }
                return self.lower(&item, at, target, free, element);
            }
            _ => {
                let constant = self.constant(value, at).map_err(|error| error.at(at))?;
                (Op::Set, Vec::new(), Some(constant.into()))
            }
        };
        let temporary = || Place::new(Root::Temporary(free), Index::default());
        let target = target.unwrap_or_else(temporary);
        operands.reserve_exact(1);
        operands.push(target.clone());
        self.emit(Node::Instruction(Instruction { op, operands, constant, span: element.span }))?;
        Ok(target)
    }
}

impl Element<'_> {
    fn cell(&self, view: &View) -> Result<Place> {
        let mut place = view.first.clone();
        for (axis, counter) in view.axes.iter().zip(self.counters) {
            place.advance(&Index::var(*counter), axis)?;
        }
        Ok(place)
    }
}
