//! Expressions: folds what is static, keeps what is affine so, and leaves the rest as formulas or computations.

use super::Elaborator;
use super::value::{Computation, Value, View};
use crate::affine::{Derived, Index};
use crate::diagnostic::{Cause, Result};
use crate::limits;
use crate::number::{Function, Number};
use crate::source::Span;
use crate::syntax::{Expr, ExprKind, Identifier};
use crate::traced::{Int, Scalar};
use crate::word::{Op, Predicate, Word};
use smallvec::{SmallVec, smallvec};
use std::rc::Rc;

pub type Operands = SmallVec<[(Value, Span); 2]>;

/// Copying this many terms or axes takes about as long as evaluating an operator.
const STEP_WIDTH: usize = 8;

impl Elaborator<'_> {
    pub(super) fn evaluate(&mut self, expr: &Expr) -> Result<Value> {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Number(number) => Ok(Value::Static((*number).into())),
            ExprKind::Name(symbol) => {
                let value = self.scope.value(self.frame.module, Identifier { symbol: *symbol, span });
                value.and_then(|value| self.meter.spend(value.width() / STEP_WIDTH).map(|()| value))
            }
            kind => limits::deeper(|| self.compound(kind, span)),
        }
        .map_err(|error| error.at(span))
    }

    pub(super) fn affine(&mut self, expr: &Expr) -> Result<Index> {
        self.evaluate(expr)?.into_index().map_err(|error| error.at(expr.span))
    }

    pub(super) fn static_integer(&mut self, expr: &Expr) -> Result<Int> {
        self.evaluate(expr)?.into_static().and_then(|number| number.integer()).map_err(|error| error.at(expr.span))
    }

    pub(super) fn view(&mut self, expr: &Expr) -> Result<Rc<View>> {
        self.evaluate(expr)?.into_view().map_err(|error| error.at(expr.span))
    }

    pub(super) fn operands(&mut self, exprs: &[Expr]) -> Result<Operands> {
        let mut operands = Operands::new();
        for expr in exprs {
            operands.push((self.evaluate(expr)?, expr.span));
        }
        Ok(operands)
    }

    fn compound(&mut self, kind: &ExprKind, span: Span) -> Result<Value> {
        self.meter.spend(1)?;
        match kind {
            ExprKind::List(items) => {
                self.meter.spend(items.len())?;
                Value::list(items.iter().map(|item| self.evaluate(item)).collect::<Result<_>>()?)
            }
            ExprKind::Operator(function @ (Function::And | Function::Or), operands) => {
                let left = self.evaluate(&operands[0])?;
                if let Value::Static(known) = &left
                    && known.decide() == (*function == Function::Or)
                {
                    return Ok(Value::Static(Number::Int((*function == Function::Or).into()).into()));
                }
                let right = self.evaluate(&operands[1])?;
                self.apply(*function, smallvec![(left, operands[0].span), (right, operands[1].span)], span)
            }
            ExprKind::Operator(function, operands) => {
                let operands = self.operands(operands)?;
                self.apply(*function, operands, span)
            }
            ExprKind::Chain(first, links) => {
                self.meter.spend(2 * links.len())?;
                let mut left = (self.evaluate(first)?, first.span);
                let mut all = Value::Static(Number::Int(1).into());
                for (function, right) in links {
                    let right = (self.evaluate(right)?, right.span);
                    let link = self.apply(*function, smallvec![left, right.clone()], span)?;
                    (all, left) = (self.apply(Function::And, smallvec![(all, span), (link, span)], span)?, right);
                }
                Ok(all)
            }
            ExprKind::Call(call) => self.builtin(call.0, &call.1, span),
            ExprKind::Subscript(base, subscripts) => match self.evaluate(base)? {
                Value::View(view) => Ok(Value::View(self.subscript_view(&view, subscripts)?.into())),
                list => subscripts.iter().try_fold(list, |list, subscript| self.subscript_list(list, subscript)),
            },
            ExprKind::Number(_) | ExprKind::Name(_) => unreachable!("`evaluate` handles leaves"),
        }
    }

    pub(super) fn apply(&mut self, function: Function, operands: Operands, span: Span) -> Result<Value> {
        let mut numbers = SmallVec::<[Scalar; 3]>::new();
        let mut on_cells = false;
        for (operand, span) in &operands {
            match operand {
                Value::Static(number) => numbers.push(number.clone()),
                Value::List(_) => return Err(operand.is_not("a number").at(*span).hint("give the list a subscript")),
                Value::Index(_) | Value::Formula(_) => {}
                Value::Raw(_) | Value::View(_) | Value::Computed(_) => on_cells = true,
            }
        }
        if numbers.len() == operands.len() {
            return Scalar::apply(function, &numbers).map(Value::Static);
        }
        if on_cells {
            return self.computation(function, operands, span);
        }
        if operands.iter().all(|(operand, _)| operand.is_affine()) {
            let indices = operands.iter().map(|(operand, _)| operand.clone().into_index());
            if let Some(value) = self.affine_result(function, &indices.collect::<Result<SmallVec<[_; 2]>>>()?, span)? {
                return Ok(value);
            }
        }
        Value::formula(Some(function), operands.into_iter().map(|(operand, _)| operand).collect())
    }

    fn affine_result(&mut self, function: Function, operands: &[Index], span: Span) -> Result<Option<Value>> {
        let (a, b) = (&operands[0], &operands[operands.len() - 1]);
        let index = match (function, a.as_constant(), b.as_constant()) {
            (Function::Add, ..) => a.clone().plus(b)?,
            (Function::Sub, ..) => a.clone().minus(b)?,
            (Function::Neg, ..) => Index::default().minus(a)?,
            (Function::Floor | Function::Ceil, ..) => a.clone(),
            (Function::Mul, Some(factor), _) => b.scaled(factor)?,
            (Function::Mul, _, Some(factor)) => a.scaled(factor)?,
            (Function::Div, _, Some(divisor)) => match a.convert(|part| part.combine(Function::Div, divisor)) {
                Ok(exact) => exact,
                Err(_) => return Ok(None),
            },
            (Function::Min | Function::Max, ..) => self.extreme(function, a, b, span)?,
            (Function::Abs, ..) => self.extreme(Function::Max, a, &Index::default().minus(a)?, span)?,
            (Function::Compare(_), ..) => {
                let Some(gap) = a.clone().minus(b)?.as_constant().map(Int::scalar) else { return Ok(None) };
                return Ok(Some(Value::Static(Scalar::apply(function, &[gap, Number::Int(0).into()])?)));
            }
            (Function::Map(map), ..) => self.map(map, operands, span)?,
            _ => return Ok(None),
        };
        Ok(Some(Value::index(index)))
    }

    fn extreme(&mut self, function: Function, a: &Index, b: &Index, span: Span) -> Result<Index> {
        if let Some(gap) = a.clone().minus(b)?.as_constant() {
            return Ok(if gap.is(Predicate::Le, &0.into()) == (function == Function::Min) { a } else { b }.clone());
        }
        // One order of operands makes `min(a, b)` and `min(b, a)` the same variable.
        let plain = |index: &Index| index.convert(|part| Ok(part.value()));
        let (a, b) = if plain(a)? <= plain(b)? { (a.clone(), b.clone()) } else { (b.clone(), a.clone()) };
        self.derive(if function == Function::Min { Derived::Min(a, b) } else { Derived::Max(a, b) }, span)
    }

    fn computation(&mut self, function: Function, mut operands: Operands, span: Span) -> Result<Value> {
        let refuse = |hint: &str| Err(Cause::Value.error("no instruction does this to cells").hint(hint));
        let op = match function {
            Function::Add => Op::Add,
            Function::Sub => Op::Sub,
            Function::Mul => Op::Mul,
            Function::Div => Op::Div,
            Function::BitAnd => Op::And,
            Function::BitOr => Op::Or,
            Function::BitXor => Op::Xor,
            Function::BitNot => Op::Not,
            Function::Compare(predicate) => Op::Cmp(predicate),
            Function::Abs => Op::Abs,
            Function::Select => Op::Select,
            Function::Neg => {
                operands.insert(0, (Value::Static(Number::Int(0).into()), span));
                Op::Sub
            }
            Function::And | Function::Or => return refuse("combine comparisons with `&` and `|`: `(a < b) & (b < c)`"),
            Function::Not => return refuse("write the opposite comparison, or swap the arms of the `select`"),
            Function::Min => return refuse("write `select(a < b, a, b)`"),
            Function::Max => return refuse("write `select(a > b, a, b)`"),
            Function::FloorDiv | Function::Mod => {
                return refuse("on integer words `/` rounds down; `a % b` is `a - a / b * b`");
            }
            Function::Sqrt | Function::Exp | Function::Log => {
                return refuse("`use elementary` gives it as a statement on cells, with the result last: `exp(x, y)`");
            }
            Function::Pow | Function::ShiftLeft | Function::ShiftRight => return refuse("write it with `*` or `/`"),
            _ => {
                return refuse(
                    "this function works at compile time only; for cells, call a procedure that computes it",
                );
            }
        };
        if self.program.word == Word::F32 && matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Abs) {
            let compared = operands.iter().find(|(operand, _)| is_truth(operand));
            if let Some((_, span)) = compared {
                let error = Cause::Value.error("a comparison gives the raw word 1, which under f32 is not 1.0");
                return Err(error
                    .at(*span)
                    .hint("write `select(comparison, 1, 0)`, or select between the two results"));
            }
        }
        Ok(Value::Computed(Computation { op, operands }.into()))
    }
}

/// A comparison of cells, or comparisons joined by bit operators.
fn is_truth(value: &Value) -> bool {
    let Value::Computed(computation) = value else { return false };
    match computation.op {
        Op::Cmp(_) => true,
        Op::And | Op::Or | Op::Xor => computation.operands.iter().all(|(inner, _)| limits::deeper(|| is_truth(inner))),
        _ => false,
    }
}
