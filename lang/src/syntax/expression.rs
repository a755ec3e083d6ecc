//! Expressions and ranges. The grammar gives operands and operators in a row, and precedence
//! climbing makes the tree. Operators bind as in Python.

use super::builder::{Builder, compact};
use super::matcher::{Match, Matches, Rule};
use super::{Expr, ExprKind, Extent, Identifier, Range, Subscript};
use crate::diagnostic::{Cause, Result};
use crate::limits;
use crate::number::Function;
use crate::source::Span;
use crate::word::Predicate;
use smallvec::SmallVec;

/// How tightly an operator binds.
type Power = u8;

const LOOSEST: Power = 0;
const NOT: Power = 3;
const COMPARISON: Power = 4;
const SIGN: Power = 11;

/// A tree, and the number of nodes on its longest path.
pub struct Measured<T> {
    pub tree: T,
    height: usize,
}

pub fn binary_operator(text: &str) -> (Function, Power) {
    let comparison = |predicate| (Function::Compare(predicate), COMPARISON);
    match text {
        "or" => (Function::Or, 1),
        "and" => (Function::And, 2),
        "==" => comparison(Predicate::Eq),
        "!=" => comparison(Predicate::Ne),
        "<" => comparison(Predicate::Lt),
        "<=" => comparison(Predicate::Le),
        ">" => comparison(Predicate::Gt),
        ">=" => comparison(Predicate::Ge),
        "|" => (Function::BitOr, 5),
        "^" => (Function::BitXor, 6),
        "&" => (Function::BitAnd, 7),
        "<<" => (Function::ShiftLeft, 8),
        ">>" => (Function::ShiftRight, 8),
        "+" => (Function::Add, 9),
        "-" => (Function::Sub, 9),
        "*" => (Function::Mul, 10),
        "/" => (Function::Div, 10),
        "//" => (Function::FloorDiv, 10),
        "%" => (Function::Mod, 10),
        "**" => (Function::Pow, 12),
        _ => unreachable!("the grammar has no operator `{text}`"),
    }
}

impl Builder<'_> {
    /// The expression that comes next among the parts of a rule.
    pub fn value(&mut self, parts: &mut Matches) -> Result<Expr> {
        Ok(self.expression(parts.certain())?.tree)
    }

    /// A range with both ends.
    pub fn range(&mut self, range: Match) -> Result<Range> {
        let first = self.span(&range);
        let mut parts = range.inside();
        let start = self.value(&mut parts)?;
        let end = self.value(&mut parts)?;
        let step = if parts.peek().is_some() { Some(self.value(&mut parts)?) } else { None };
        let span = first.to(step.as_ref().unwrap_or(&end).span);
        Ok(Range { start: Some(start), end: Some(end), step, span })
    }

    /// The expressions of a `list` or of `arguments`.
    pub fn items(&mut self, brackets: Match) -> Result<Measured<Vec<Expr>>> {
        self.each_item(brackets, |builder, item, _| builder.expression(item))
    }

    /// The axes of a `mem`.
    pub fn shape(&mut self, brackets: Match) -> Result<Vec<Extent>> {
        let axes = self.each_item(brackets, |builder, axis, _| {
            if axis.rule != Rule::named_axis {
                let Measured { tree: length, height } = builder.expression(axis)?;
                return Ok(Measured { tree: Extent { length, named: None }, height });
            }
            let parts = &mut axis.inside();
            let name = builder.identifier(parts)?;
            let start = builder.value(parts)?;
            let length = builder.value(parts)?;
            Ok(Measured { tree: Extent { length, named: Some((name, start).into()) }, height: 0 })
        });
        Ok(axes?.tree)
    }

    /// A name, with any arguments and subscripts that follow it.
    pub fn target(&mut self, name: Identifier, parts: &mut Matches) -> Result<Expr> {
        let base = self.name_or_call(name, parts)?;
        Ok(self.subscripted(base, parts)?.tree)
    }

    fn expression(&mut self, found: Match) -> Result<Measured<Expr>> {
        match found.rule {
            Rule::expression | Rule::inner => self.binding_at_least(LOOSEST, &mut found.inside()),
            _ => Err(self.mistake(&found)),
        }
    }

    fn binding_at_least(&mut self, least: Power, row: &mut Matches) -> Result<Measured<Expr>> {
        let (start, mut left) = self.operand(row)?;
        while let Some((function, power)) = next_operator(row).filter(|(_, power)| *power >= least) {
            let right_power = if function == Function::Pow { SIGN } else { power + 1 };
            let right = self.right_operand(right_power, row)?;
            let mut height = left.height.max(right.height);
            let mut span = start.to(right.tree.span);
            let kind = if power == COMPARISON && matches!(next_operator(row), Some((_, COMPARISON))) {
                let mut links = vec![(function, right.tree)];
                while let Some((function, COMPARISON)) = next_operator(row) {
                    let link = self.right_operand(right_power, row)?;
                    height = height.max(link.height);
                    span = start.to(link.tree.span);
                    links.push((function, link.tree));
                }
                ExprKind::Chain(left.tree.into(), links.into())
            } else {
                ExprKind::Operator(function, [left.tree, right.tree].into())
            };
            left = node(kind, span, height)?;
        }
        Ok(left)
    }

    /// Passes over a binary operator, and takes its second operand.
    fn right_operand(&mut self, power: Power, row: &mut Matches) -> Result<Measured<Expr>> {
        row.next();
        self.nested_operand(power, row)
    }

    fn nested_operand(&mut self, power: Power, row: &mut Matches) -> Result<Measured<Expr>> {
        let start = row.peek().map_or(0, |operand| operand.start);
        self.nested(start, |builder| builder.binding_at_least(power, row))
    }

    /// Also gives where the operand starts, since a `+` before it has no node.
    fn operand(&mut self, row: &mut Matches) -> Result<(Span, Measured<Expr>)> {
        let first = row.certain();
        let atom = match first.rule {
            Rule::name => {
                let name = self.named(&first);
                self.name_or_call(name, row)?
            }
            Rule::number => node(ExprKind::Number(self.number(&first)?), self.span(&first), 0)?,
            Rule::group => {
                let span = self.span(&first);
                let mut parts = first.inside();
                let inner = parts.certain();
                let inner = self.nested(inner.start, |builder| builder.expression(inner))?;
                self.finish(&parts)?;
                node(inner.tree.kind, span, inner.height)?
            }
            Rule::list => {
                let span = self.span(&first);
                let items = self.items(first)?;
                node(ExprKind::List(items.tree.into()), span, items.height)?
            }
            Rule::prefix => return Ok((self.span(&first), self.prefixed(&first, row)?)),
            _ => return Err(self.mistake(&first)),
        };
        Ok((atom.tree.span, self.subscripted(atom, row)?))
    }

    fn prefixed(&mut self, prefix: &Match, row: &mut Matches) -> Result<Measured<Expr>> {
        let (function, power) = match prefix.text {
            "not" => (Some(Function::Not), NOT),
            "-" => (Some(Function::Neg), SIGN),
            "~" => (Some(Function::BitNot), SIGN),
            _ => (None, SIGN),
        };
        let operand = self.nested_operand(power, row)?;
        let Some(function) = function else { return Ok(operand) };
        let span = self.span(prefix).to(operand.tree.span);
        node(ExprKind::Operator(function, [operand.tree].into()), span, operand.height)
    }

    fn name_or_call(&mut self, name: Identifier, row: &mut Matches) -> Result<Measured<Expr>> {
        let Some(arguments) = row.next_if(Rule::arguments) else {
            return node(ExprKind::Name(name.symbol), name.span, 0);
        };
        let span = name.span.to(self.span(&arguments));
        let arguments = self.items(arguments)?;
        node(ExprKind::Call((name, arguments.tree).into()), span, arguments.height)
    }

    fn subscripted(&mut self, mut base: Measured<Expr>, row: &mut Matches) -> Result<Measured<Expr>> {
        while let Some(brackets) = row.next_if(Rule::subscripts) {
            let span = base.tree.span.to(self.span(&brackets));
            let subscripts = self.each_item(brackets, Self::subscript)?;
            let kind = ExprKind::Subscript(base.tree.into(), subscripts.tree.into());
            base = node(kind, span, base.height.max(subscripts.height))?;
        }
        Ok(base)
    }

    fn subscript(&mut self, first: Match, following: &mut Matches) -> Result<Measured<Subscript>> {
        let place = self.span(&first);
        if first.rule == Rule::open_slice {
            return self.slice(place, None, first.inside().certain());
        }
        let index = self.expression(first)?;
        match following.next_if(Rule::slice) {
            Some(rest) => self.slice(place, Some(index), rest),
            None => Ok(Measured { tree: Subscript::At(index.tree), height: index.height }),
        }
    }

    /// `rest` starts at the two dots.
    fn slice(&mut self, first: Span, start: Option<Measured<Expr>>, rest: Match) -> Result<Measured<Subscript>> {
        let dots = Span { end: self.span(&rest).start + "..".len() as u32, ..first };
        let mut parts = rest.inside();
        let end = parts.next_if(Rule::inner).map(|end| self.expression(end)).transpose()?;
        let step = parts.next().map(|step| self.expression(step.inside().certain())).transpose()?;
        let span = step.as_ref().or(end.as_ref()).map_or(dots, |last| first.to(last.tree.span));
        let bounds = [start, end, step];
        let height = bounds.iter().flatten().map(|bound| bound.height).max().unwrap_or(0);
        let [start, end, step] = bounds.map(|bound| bound.map(|bound| bound.tree));
        Ok(Measured { tree: Subscript::Slice(Range { start, end, step, span }.into()), height })
    }

    /// `build` is given the first match of an item, and may take more.
    fn each_item<T>(
        &mut self,
        brackets: Match,
        build: impl Fn(&mut Self, Match, &mut Matches) -> Result<Measured<T>>,
    ) -> Result<Measured<Vec<T>>> {
        let mut parts = brackets.inside();
        let mut items = SmallVec::new();
        let mut height = 0;
        while let Some(first) = parts.next() {
            let item = self.nested(first.start, |builder| build(builder, first, &mut parts))?;
            height = height.max(item.height);
            items.push(item.tree);
        }
        Ok(Measured { tree: compact(items), height })
    }
}

fn next_operator(row: &Matches) -> Option<(Function, Power)> {
    row.peek().map(|operator| binary_operator(operator.text))
}

/// A node above children of the given height.
fn node(kind: ExprKind, span: Span, children: usize) -> Result<Measured<Expr>> {
    if children == limits::EXPRESSION_DEPTH {
        let message = format!("an expression chains more than {} operators", limits::EXPRESSION_DEPTH);
        return Err(Cause::Limit.error(message).at(span).hint("split it, or write a loop"));
    }
    Ok(Measured { tree: Expr { kind, span }, height: children + 1 })
}
