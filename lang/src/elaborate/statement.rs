//! Statements inside blocks: storage and control.

use super::Elaborator;
use super::value::{Value, View};
use crate::affine::{Index, Test};
use crate::diagnostic::{Cause, Diagnostic, Result};
use crate::limits;
use crate::number::Function;
use crate::program::*;
use crate::source::Span;
use crate::syntax::{Arms, Block, Expr, ExprKind, Identifier, Mem, Range, Repeat, Statement, StatementKind, Tile};
use crate::traced::{Int, Role, Symbol};
use crate::word::{Op, Predicate};

impl<'a> Elaborator<'a> {
    pub(super) fn statements(&mut self, block: &'a Block) -> Result<()> {
        for statement in block {
            self.statement(statement).map_err(|error| error.at(statement.span))?;
        }
        Ok(())
    }

    pub(super) fn statement(&mut self, statement: &'a Statement) -> Result<()> {
        let span = statement.span;
        self.meter.spend(1)?;
        match &statement.kind {
            StatementKind::Require(condition) => self.require(condition),
            StatementKind::Let(name, value) => {
                let value = self.nameable(value)?;
                self.scope.bind(*name, value)
            }
            StatementKind::Mem(mem) => self.mem(mem, span),
            StatementKind::Recv(views) => self.transfer(Op::Recv, views, span),
            StatementKind::Send(views) => self.transfer(Op::Send, views, span),
            StatementKind::Skip(count) => {
                let words = self.affine(count)?;
                self.claim(Claimed::SkipCount, &words, &Index::default(), None, count.span)?;
                self.emit(Node::Skip { words, span })
            }
            StatementKind::Assign { target, operator, value } => self.assignment(target, *operator, value, span),
            StatementKind::For(repeat) => self.counted_loop(repeat, false, None, span),
            StatementKind::Par(repeat, tile) => {
                self.first_tiled.get_or_insert(span);
                self.counted_loop(repeat, true, tile.as_deref(), span)
            }
            StatementKind::On(tile, block) => {
                let nodes = self.collect(|this| this.statements_on(Some(tile), block))?;
                self.emit(Node::Block(nodes))
            }
            StatementKind::Unroll(repeat) => self.unroll(repeat, true, Self::end_block),
            StatementKind::If { condition, then, otherwise } => self.branch(condition, then, otherwise, span),
            StatementKind::Mode { selector, arms } => self.mode(selector, arms, span),
            StatementKind::Block(block) => self.inline_block(block),
            StatementKind::Call { name, arguments } => self.call(*name, arguments, span),
            _ => Err(Cause::Syntax
                .error("this statement is allowed only at the top level of a file")
                .hint("move it out of the block; inside blocks, data comes and goes by `recv` and `send`")),
        }
    }

    fn block(&mut self, block: &'a Block) -> Result<Vec<Node>> {
        self.collect(|this| this.statements(block))
    }

    fn inline_block(&mut self, block: &'a Block) -> Result<()> {
        let start = self.proc.nodes.len();
        self.scoped(|this| this.statements(block))?;
        self.end_block(start)
    }

    /// A block that declares nothing needs no node of its own.
    fn end_block(&mut self, start: usize) -> Result<()> {
        if self.proc.nodes[start..].iter().any(|node| matches!(node, Node::Declare(_))) {
            let nodes = self.nodes_from(start);
            return self.emit(Node::Block(nodes));
        }
        Ok(())
    }

    /// The value of a `let`.
    pub(super) fn nameable(&mut self, value: &Expr) -> Result<Value> {
        match self.evaluate(value)? {
            Value::Computed(_) => Err(Cause::Value
                .error("`let` has no storage, so it cannot hold a computation on cells")
                .at(value.span)
                .hint("write `mem` instead of `let`")),
            value => Ok(value),
        }
    }

    fn require(&mut self, condition: &Expr) -> Result<()> {
        let value = self.evaluate(condition)?;
        if value.into_static().map_err(|error| error.at(condition.span))?.decide() {
            return Ok(());
        }
        let text = self.program.sources.text(condition.span);
        let error = Cause::Require.error(format!("the requirement `{text}` does not hold"));
        let error = error.at(condition.span).hint("choose parameters that meet it, with `-p`");
        Err(self.with_names(error, condition))
    }

    /// Adds the static values that an expression names.
    fn with_names(&self, error: Diagnostic, expr: &Expr) -> Diagnostic {
        let inside = |error, expr| limits::deeper(|| self.with_names(error, expr));
        match &expr.kind {
            ExprKind::Name(symbol) => {
                let name = Identifier { symbol: *symbol, span: expr.span };
                let text = self.scope.name(name);
                let is_new = error.values.iter().all(|(known, _)| known != &**text);
                let value = self.scope.value(self.proc.module, name).ok();
                match value.and_then(|value| value.setting()) {
                    Some(value) if is_new => error.when(text, value),
                    _ => error,
                }
            }
            ExprKind::Operator(_, operands) => operands.iter().rev().fold(error, inside),
            ExprKind::Call(call) => call.1.iter().rev().fold(error, inside),
            ExprKind::Chain(first, links) => {
                let others = links.iter().rev().map(|(_, operand)| operand);
                others.chain([&**first]).fold(error, inside)
            }
            _ => error,
        }
    }

    fn mem(&mut self, mem: &Mem, span: Span) -> Result<()> {
        if mem.shape.len() > limits::AXES {
            let message = format!("a buffer may have at most {} axes", limits::AXES);
            return Err(Cause::Limit.error(message));
        }
        self.meter.spend(mem.shape.len())?;
        let mut lengths = Vec::new();
        for size in mem.shape.iter().map(|axis| &axis.length) {
            let length = self.static_integer(size)?;
            if length.is(Predicate::Lt, &0.into()) {
                let message = format!("the size {} is negative", length.value());
                return Err(Cause::Shape.error(message).at(size.span));
            }
            lengths.push(length);
        }
        let id = BufferId(self.program.buffers.len() as u32);
        let first = Place::new(Root::Buffer(id), Index::default());
        let home = self.home(mem, &mut lengths)?;
        let (mut view, words) = View::row_major(first, &lengths)?;
        if let Some(home) = &home {
            view = view.spread(home);
        }
        let (placement, address) = match &mem.at {
            Some(address) => (Placement::Pinned, self.static_integer(address)?),
            None if mem.far => (Placement::Far, 0.into()),
            None => (Placement::Packed, 0.into()),
        };
        let name = self.scope.name(mem.name).clone();
        let shape = lengths.iter().map(Int::value).collect();
        self.meter.keep(size_of::<Buffer>() + size_of::<i64>() * lengths.len())?;
        self.program.buffers.push(Buffer { name, span, shape, words, placement, address, home });
        self.emit(Node::Declare(id))?;
        if let Some(initial) = &mem.initial {
            let value = self.evaluate(initial)?;
            self.assign(&view, &value, initial.span, span)?;
        }
        self.scope.bind(mem.name, Value::View(view.into()))
    }

    /// A `for` or a `par`, whose body may be one `on`.
    fn counted_loop(&mut self, repeat: &'a Repeat, is_parallel: bool, tile: Option<&Tile>, span: Span) -> Result<()> {
        let (start, trips, step) = self.range(&repeat.range, None)?;
        let counter = self.fresh_var();
        let mut index = start;
        index.add_term(counter, step)?;
        let body = self.collect(|this| {
            this.scope.bind(repeat.index, Value::Index(index.clone()))?;
            this.statements_on(tile, &repeat.body)
        })?;
        let kind = LoopKind::Written((self.scope.name(repeat.index).clone(), index).into());
        self.emit(Node::Loop(Loop { counter, trips, kind, is_parallel, body, span }))
    }

    fn body_with(&mut self, repeat: &'a Repeat, index: Value) -> Result<()> {
        self.scope.bind(repeat.index, index)?;
        self.statements(&repeat.body)
    }

    /// Start, count and step.
    pub(super) fn static_range(&mut self, range: &Range) -> Result<(Int, Int, Int)> {
        let (start, count, step) = self.range(range, None)?;
        let fixed = |value| {
            let number = Value::index(value).into_static();
            number.map_err(|error| error.at(range.span))?.integer()
        };
        Ok((fixed(start)?, fixed(count)?.larger(&0.into()), step))
    }

    /// `copy` is told where the nodes of each copy start.
    fn unroll(
        &mut self,
        repeat: &'a Repeat,
        in_sequence: bool,
        mut copy: impl FnMut(&mut Self, usize) -> Result<()>,
    ) -> Result<()> {
        let (start, count, step) = self.static_range(&repeat.range)?;
        if count.value() > limits::ELABORATED_SIZE as i64 {
            self.meter.grow(usize::MAX)?;
        }
        if self.proc.unrolled.is_empty() && count.value() > 0 {
            self.meter.foresee(self.least_steps(repeat).saturating_mul(count.value() as u64))?;
        }
        let wants_levels = in_sequence && self.owners.is_some();
        let has_levels = wants_levels && count.is_traced() && count.value() > 0;
        let copies = if has_levels { count.value() } else { count.pin() };
        for position in 0..copies {
            let owner = self.fresh_owner().filter(|_| has_levels);
            let mut steps = Int::from(position);
            if let Some(owner) = owner {
                let symbol = Symbol { owner, role: Role::Position };
                steps = steps.as_symbol(symbol, &self.program.conditions);
            }
            let index = start.plus(&step.times(&steps)?)?;
            self.meter.spend(1)?;
            self.proc.unrolled.push((repeat.index, index.value()));
            let first = self.proc.nodes.len();
            let outcome = self.scoped(|this| this.body_with(repeat, Value::integer(index.clone())));
            self.proc.unrolled.pop();
            outcome.map_err(|error| error.when(self.scope.name(repeat.index), index.value()))?;
            if let Some(owner) = owner {
                let once = Loop {
                    counter: self.fresh_var(),
                    trips: Index::of(1),
                    kind: LoopKind::Copy { owner, position, copies: count.clone() },
                    is_parallel: false,
                    body: self.nodes_from(first),
                    span: repeat.range.span,
                };
                self.proc.nodes.push(Node::Loop(once));
            }
            copy(self, first)?;
        }
        Ok(())
    }

    fn branch(&mut self, condition: &Expr, then: &'a Block, otherwise: &'a Block, span: Span) -> Result<()> {
        match self.evaluate(condition)? {
            Value::Static(holds) => {
                let taken = if holds.decide() { then } else { otherwise };
                self.inline_block(taken)
            }
            value => {
                let test = index_test(&value).map_err(|error| error.at(condition.span))?;
                let then = self.block(then)?;
                let otherwise = self.block(otherwise)?;
                self.emit(Node::If { test, then, otherwise, span })
            }
        }
    }

    fn mode(&mut self, selector: &Expr, written: &'a Arms, span: Span) -> Result<()> {
        let cell = self.view(selector)?;
        if !cell.axes.is_empty() {
            let error = Cause::Shape.error("a mode is picked by one cell, not by a view");
            return Err(error.at(selector.span));
        }
        let mut arms = Vec::new();
        match written {
            Arms::Listed(blocks) => {
                self.meter.spend(blocks.len())?;
                arms = blocks.iter().map(|block| self.block(block)).collect::<Result<_>>()?;
            }
            Arms::Unrolled(repeat) => {
                let (start, _, step) = self.static_range(&repeat.range)?;
                if !start.equals(0) || !step.equals(1) {
                    let error = Cause::Value.error("arms are numbered 0, 1, 2 and so on");
                    return Err(error.at(repeat.range.span));
                }
                self.unroll(repeat, false, |this, first| {
                    this.meter.grow(1)?;
                    arms.push(this.nodes_from(first));
                    Ok(())
                })?;
            }
        }
        if arms.is_empty() {
            return Err(Cause::Syntax.error("a mode needs at least one arm"));
        }
        self.emit(Node::Mode { selector: cell.first.clone(), arms, span })
    }
}

fn index_test(value: &Value) -> Result<Test> {
    let not = |test| Test::Not(Box::new(test));
    let inner = |value| limits::deeper(|| index_test(value)).map(Box::new);
    let formula = match value {
        Value::Formula(formula) => formula,
        Value::Static(holds) => return Ok(Test::Zero(Index::of(i64::from(!holds.decide())))),
        Value::View(_) | Value::Computed(_) => {
            return Err(Cause::NotAffine
                .error("an `if` cannot test a cell: the energy would depend on the data")
                .hint("compute both values and write `x = select(condition, a, b)`, or pick an arm with `mode`"));
        }
        _ => return Ok(not(Test::Zero(value.clone().into_index()?))),
    };
    Ok(match (formula.function, &formula.operands[..]) {
        (Some(Function::Not), [operand]) => Test::Not(inner(operand)?),
        (Some(Function::And), [a, b]) => Test::And(inner(a)?, inner(b)?),
        (Some(Function::Or), [a, b]) => Test::Or(inner(a)?, inner(b)?),
        (Some(Function::Compare(predicate)), [a, b]) => {
            let gap = a.clone().into_index()?.minus(&b.clone().into_index()?)?;
            match predicate {
                Predicate::Eq => Test::Zero(gap),
                Predicate::Ne => not(Test::Zero(gap)),
                Predicate::Ge => Test::NotNegative(gap),
                Predicate::Lt => not(Test::NotNegative(gap)),
                Predicate::Gt => Test::NotNegative(gap.offset(-1)?),
                Predicate::Le => not(Test::NotNegative(gap.offset(-1)?)),
            }
        }
        _ => {
            let error = Cause::NotAffine.error("this test is not affine in the loop indices");
            return Err(error.hint(formula.remedy()));
        }
    })
}
