//! One statement, with its blocks left empty.

use super::builder::Builder;
use super::expression::binary_operator;
use super::matcher::{Match, Matches, Rule};
use super::mistake::{KEYWORDS, TILE_HINT};
use super::*;
use crate::diagnostic::{Cause, Diagnostic, Result};

impl Builder<'_> {
    pub fn statement(&mut self, found: Match) -> Result<Statement> {
        let whole = self.span(&found);
        let rule = found.rule;
        if matches!(rule, Rule::missing_statement | Rule::while_loop) {
            return Err(self.mistake(&found));
        }
        let parts = &mut found.inside();
        let (kind, last) = match rule {
            Rule::action => self.action(parts)?,
            Rule::for_loop => self.repeat(parts, StatementKind::For)?,
            Rule::par_loop => {
                let (repeat, last) = self.repeat(parts, |repeat| repeat)?;
                let tile = self.tile(parts)?;
                let last = tile.as_ref().map_or(last, |tile| tile.span);
                (StatementKind::Par(repeat, tile), last)
            }
            Rule::on_tile => {
                let tile = self.tile(parts)?.expect("the rule starts with one");
                let last = tile.span;
                (StatementKind::On(tile, Block::new()), last)
            }
            Rule::unroll => self.repeat(parts, StatementKind::Unroll)?,
            Rule::if_test => {
                let condition = self.value(parts)?;
                let last = condition.span;
                (StatementKind::If { condition, then: Block::new(), otherwise: Block::new() }, last)
            }
            Rule::mode | Rule::mode_as => self.mode(rule, parts)?,
            Rule::procedure => self.procedure(parts)?,
            Rule::open => (StatementKind::Block(Block::new()), whole),
            _ => (self.declaration(rule, parts)?, self.without_trailing_blanks(whole)),
        };
        self.finish(parts)?;
        Ok(Statement { kind, span: whole.to(last) })
    }

    /// A statement that starts with a keyword and has no block.
    fn declaration(&mut self, rule: Rule, parts: &mut Matches) -> Result<StatementKind> {
        Ok(match rule {
            Rule::word => StatementKind::Word(self.identifier(parts)?),
            Rule::task => StatementKind::Task(self.identifier(parts)?),
            Rule::use_modules => StatementKind::Use(self.all(parts, Self::identifier)?),
            Rule::param => {
                let name = self.identifier(parts)?;
                let default = self.value(parts)?;
                let range = parts.next_if(Rule::range).map(|range| self.range(range)).transpose()?;
                StatementKind::Param { name, default, range: range.map(Box::new) }
            }
            Rule::require => StatementKind::Require(self.value(parts)?),
            Rule::let_name => StatementKind::Let(self.identifier(parts)?, self.value(parts)?),
            Rule::mem => StatementKind::Mem(self.mem(parts)?.into()),
            Rule::input => StatementKind::Input(self.all(parts, Self::value)?),
            Rule::output => StatementKind::Output(self.all(parts, Self::value)?),
            Rule::recv => StatementKind::Recv(self.all(parts, Self::value)?),
            Rule::send => StatementKind::Send(self.all(parts, Self::value)?),
            Rule::skip => StatementKind::Skip(self.value(parts)?),
            _ => unreachable!("`{rule:?}` is no statement"),
        })
    }

    fn all<T>(&mut self, parts: &mut Matches, item: fn(&mut Self, &mut Matches) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::with_capacity(1);
        while parts.peek().is_some() {
            items.push(item(self, parts)?);
        }
        Ok(items)
    }

    fn mem(&mut self, parts: &mut Matches) -> Result<Mem> {
        let name = self.identifier(parts)?;
        let mut before_placement = name.span;
        let mut shape = Vec::new();
        if let Some(axes) = parts.next_if(Rule::shape) {
            before_placement = self.span(&axes);
            shape = self.shape(axes)?;
        }
        let tile = self.tile(parts)?;
        if let Some(tile) = &tile {
            before_placement = tile.span;
        }
        let at = parts.next_if(Rule::pin).map(|pin| self.value(&mut pin.inside())).transpose()?;
        let far = parts.next_if(Rule::far).map(|far| self.span(&far));
        let last = at.as_ref().map(|address| address.span).or(far).unwrap_or(before_placement);
        let placement = Span { start: before_placement.end, ..last };
        let initial = if parts.peek().is_some() { Some(self.value(parts)?) } else { None };
        Ok(Mem { name, shape, tile, at, far: far.is_some(), placement, initial })
    }

    /// An `on (column, row)`, if one comes next.
    fn tile(&mut self, parts: &mut Matches) -> Result<Option<Box<Tile>>> {
        let Some(found) = parts.next_if(Rule::tile) else { return Ok(None) };
        let brackets = self.expect(&mut found.inside(), Rule::arguments)?;
        let span = self.span(&found).to(self.span(&brackets));
        let coordinates = self.items(brackets)?.tree.try_into().map_err(|given: Vec<Expr>| {
            Cause::Syntax.error(format!("a tile has 2 coordinates, not {}", given.len())).at(span).hint(TILE_HINT)
        })?;
        Ok(Some(Tile { coordinates, span }.into()))
    }

    /// An assignment or a call. This and the functions below also give the span of its last part.
    fn action(&mut self, parts: &mut Matches) -> Result<(StatementKind, Span)> {
        let name = self.identifier(parts)?;
        let target = self.target(name, parts)?;
        if let Some(store) = parts.next_if(Rule::store) {
            let operator = store.text.strip_suffix('=').filter(|operator| !operator.is_empty());
            let operator = operator.map(|operator| binary_operator(operator).0);
            let value = self.value(parts)?;
            let last = value.span;
            return Ok((StatementKind::Assign { target, operator, value }, last));
        }
        let ExprKind::Call(call) = target.kind else {
            let place = self.span(&parts.certain());
            let first_word = self.symbols.name(name.symbol);
            let advise = |error: Diagnostic| error.suggest(first_word, KEYWORDS);
            return Err(self.expected("an assignment or a call", place, advise));
        };
        Ok((StatementKind::Call { name, arguments: call.1 }, target.span))
    }

    fn repeat<T>(&mut self, parts: &mut Matches, wrap: fn(Box<Repeat>) -> T) -> Result<(T, Span)> {
        let index = self.identifier(parts)?;
        let range = self.expect(parts, Rule::range)?;
        let range = self.range(range)?;
        let last = range.span;
        Ok((wrap(Repeat { index, range, body: Block::new() }.into()), last))
    }

    fn mode(&mut self, rule: Rule, parts: &mut Matches) -> Result<(StatementKind, Span)> {
        let selector = self.value(parts)?;
        let arms = match rule {
            Rule::mode_as => self.repeat(parts, Arms::Unrolled)?.0,
            _ => Arms::Listed(Vec::new()),
        };
        let last = selector.span;
        Ok((StatementKind::Mode { selector, arms }, last))
    }

    fn procedure(&mut self, parts: &mut Matches) -> Result<(StatementKind, Span)> {
        let name = self.identifier(parts)?;
        let brackets = self.expect(parts, Rule::formals)?;
        let last = self.span(&brackets);
        let mut formals = Vec::new();
        for formal in brackets.inside() {
            formals.push(self.nested(formal.start, |builder| builder.formal(formal))?);
        }
        Ok((StatementKind::Proc(Procedure { name, formals, body: Block::new() }.into()), last))
    }

    fn formal(&mut self, formal: Match) -> Result<Formal> {
        match formal.rule {
            Rule::constant => self.identifier(&mut formal.inside()).map(Formal::Const),
            Rule::view => {
                let mut parts = formal.inside();
                let name = self.identifier(&mut parts)?;
                let shape = parts.next().map(|list| self.items(list)).transpose()?;
                Ok(Formal::View(name, shape.map_or(Vec::new(), |shape| shape.tree)))
            }
            _ => Err(self.mistake(&formal)),
        }
    }

    pub fn without_trailing_blanks(&self, span: Span) -> Span {
        let is_blank = |last: char| last.is_whitespace() || last == '\u{feff}';
        let end = self.text[..span.end as usize].trim_end_matches(is_blank).len();
        Span::new(self.file, span.start as usize, end)
    }

    /// Refuses a `found` that is not the heading of the arm with this number.
    pub fn arm(&self, found: Match, number: usize) -> Result<()> {
        let place = self.span(&found);
        let mut parts = found.inside();
        let label = parts.next().map(|label| self.number(&label)).transpose()?;
        if label != Some(Number::Int(number as i64)) {
            let hint = "arms are numbered from 0: `mode c { 0 { ... } 1 { ... } }`";
            return Err(self.expected(&format!("arm `{number}`"), place, |error| error.hint(hint)));
        }
        self.finish(&parts)
    }
}
