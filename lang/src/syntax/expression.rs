//! Expressions and ranges, by precedence climbing. Operators bind as in Python.

use super::lexer::Token;
use super::parser::Parser;
use super::{Expr, ExprKind, Range, Subscript};
use crate::diagnostic::{Cause, Result};
use crate::limits;
use crate::number::Function;
use crate::source::Span;
use crate::word::Predicate;

const NOT: u8 = 3;
const COMPARISON: u8 = 4;
const SIGN: u8 = 11;

/// An operator's meaning and how tightly it binds.
pub(super) fn binary_operator(text: &str) -> Option<(Function, u8)> {
    let comparison = |predicate| (Function::Compare(predicate), COMPARISON);
    Some(match text {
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
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Result<Expr> {
        self.binding_at_least(0)
    }

    pub(super) fn bounded_range(&mut self) -> Result<Range> {
        match self.subscript()? {
            Subscript::Slice(range) if range.start.is_some() && range.end.is_some() => Ok(*range),
            _ => Err(Cause::Syntax
                .error("expected a range with both ends")
                .at(self.previous)
                .hint("write `a..b` or `a..b by step`; `b` is excluded")),
        }
    }

    fn operator(&self) -> Option<(Function, u8)> {
        match self.token {
            Token::Mark(text) | Token::Word(text) => binary_operator(text),
            _ => None,
        }
    }

    /// A node above children of height `self.height`, ending at the token just passed.
    fn node(&mut self, kind: ExprKind, start: Span) -> Result<Expr> {
        self.height += 1;
        if self.height > limits::EXPRESSION_DEPTH {
            let message = format!("an expression chains more than {} operators", limits::EXPRESSION_DEPTH);
            return Err(Cause::Limit.error(message).at(self.previous).hint("split it, or write a loop"));
        }
        Ok(Expr { kind, span: start.to(self.previous) })
    }

    fn right_operand(&mut self, power: u8) -> Result<Expr> {
        let left_height = self.height;
        self.advance()?;
        self.skip_line_ends()?;
        let operand = self.nested(|parser| parser.binding_at_least(power))?;
        self.height = self.height.max(left_height);
        Ok(operand)
    }

    fn binding_at_least(&mut self, least: u8) -> Result<Expr> {
        let start = self.span;
        let mut left = self.prefixed()?;
        while let Some((function, power)) = self.operator().filter(|(_, power)| *power >= least) {
            let right = self.right_operand(if function == Function::Pow { SIGN } else { power + 1 })?;
            let kind = if power == COMPARISON && matches!(self.operator(), Some((_, COMPARISON))) {
                let mut links = vec![(function, right)];
                while let Some((function, COMPARISON)) = self.operator() {
                    links.push((function, self.right_operand(COMPARISON + 1)?));
                }
                ExprKind::Chain(left.into(), links.into())
            } else {
                ExprKind::Operator(function, [left, right].into())
            };
            left = self.node(kind, start)?;
        }
        Ok(left)
    }

    fn prefixed(&mut self) -> Result<Expr> {
        let start = self.span;
        self.height = 0;
        let (function, power) = match self.token {
            Token::Word("not") => (Function::Not, NOT),
            Token::Mark("-") => (Function::Neg, SIGN),
            Token::Mark("~") => (Function::BitNot, SIGN),
            Token::Mark("+") => return self.right_operand(SIGN),
            _ => return self.postfix(),
        };
        let operand = self.right_operand(power)?;
        self.node(ExprKind::Operator(function, [operand].into()), start)
    }

    pub(super) fn postfix(&mut self) -> Result<Expr> {
        let start = self.span;
        let mut value = self.atom()?;
        while self.eat("[")? {
            let base_height = self.height;
            let subscripts = self.items("]", Self::subscript)?;
            self.height = self.height.max(base_height);
            value = self.node(ExprKind::Subscript(value.into(), subscripts.into()), start)?;
        }
        Ok(value)
    }

    fn atom(&mut self) -> Result<Expr> {
        let start = self.span;
        self.height = 0;
        let kind = match self.token {
            Token::Number(number) => self.advance().map(|()| ExprKind::Number(number))?,
            Token::Word(_) => {
                let name = self.identifier()?;
                match self.eat("(")? {
                    true => ExprKind::Call((name, self.items(")", Self::expression)?).into()),
                    false => ExprKind::Name(name.symbol),
                }
            }
            Token::Mark("[") => ExprKind::List(self.advance().and_then(|()| self.items("]", Self::expression))?.into()),
            Token::Mark("(") => {
                self.advance()?;
                let inner = self.nested(Self::expression)?;
                self.expect(")")?;
                inner.kind
            }
            _ => return Err(self.expected("a value")),
        };
        self.node(kind, start)
    }

    fn subscript(&mut self) -> Result<Subscript> {
        let first = self.span;
        let start = if self.at("..") { None } else { Some(self.expression()?) };
        let start = match (start, self.eat("..")?) {
            (Some(index), false) => return Ok(Subscript::At(index)),
            (start, _) => start,
        };
        let mut height = self.height;
        let end = if [",", "]", "by", "{"].iter().any(|next| self.at(next)) { None } else { Some(self.expression()?) };
        height = height.max(self.height);
        let step = if self.eat("by")? { Some(self.expression()?) } else { None };
        self.height = height.max(self.height);
        Ok(Subscript::Slice(Range { start, end, step, span: first.to(self.previous) }.into()))
    }
}
