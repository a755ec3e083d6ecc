//! Reads a file one statement at a time, puts the statements in their blocks, and goes on after an
//! error.

use super::builder::{Builder, compact, too_deep};
use super::matcher::{Match, Matcher, Rule, TooDeep};
use super::outline::{Outline, Outliner};
use super::*;
use crate::diagnostic::{Cause, Diagnostic, Errors, Result};
use crate::source::{FileId, Sources};
use crate::{limits, progress};
use smallvec::SmallVec;

/// The matches of a statement take many times its length. So a longer one is first tried on so many
/// bytes, which shows at once if its start is past a limit.
const FIRST_BYTES: usize = 1 << 18;
/// More than the grammar ever looks beyond what it has matched.
const LOOKAHEAD_BYTES: usize = 32;
/// Enough for one level of nesting, even without optimisation.
const STACK_PER_LEVEL: usize = 16 << 10;

/// Gives every syntax error, up to `limits::ERRORS`.
pub fn parse_file(text: &str, file: FileId, symbols: &mut Symbols) -> Result<Block> {
    let mut parser = Parser::new(text, file, symbols);
    let statements = with_stack(text, || parser.file());
    parser.errors.finish()?;
    Ok(statements.ok().expect("only an error stops the parser"))
}

/// What a text defines, as far as it can be read.
pub fn outline_of(text: &str) -> Outline {
    if text.len() > limits::SOURCE_BYTES {
        return Outline::default();
    }
    let mut symbols = Symbols::default();
    let mut parser = Parser::new(text, FileId::default(), &mut symbols);
    parser.outliner = Some(Outliner::default());
    with_stack(text, || drop(parser.file()));
    parser.outliner.unwrap_or_default().outline
}

/// Parses one expression, such as the value of a parameter.
pub fn parse_value(text: &str, file: FileId, symbols: &mut Symbols) -> Result<Expr> {
    let value = |builder: &mut Builder, setting: Match| {
        let mut parts = setting.inside();
        let value = builder.value(&mut parts)?;
        builder.finish(&parts)?;
        Ok(value)
    };
    with_stack(text, || Parser::new(text, file, symbols).step(Rule::setting, value))
}

/// The text of a `mem` statement that gives its placement: its `at` or `far`, with the blanks
/// before. Without either it is empty, and lies where one would go.
///
/// `None` if no `mem` statement starts at `declaration`, as one does at each buffer of a schedule.
pub fn placement_clause(sources: &Sources, declaration: Span) -> Option<Span> {
    let mut symbols = Symbols::default();
    let text = &sources.file(declaration.file).text;
    let mut parser = Parser::new(text, declaration.file, &mut symbols);
    parser.position = declaration.start as usize;
    match with_stack(text, || parser.step(Rule::next_statement, next_statement)) {
        Ok(Next::Item(Statement { kind: StatementKind::Mem(mem), .. })) => Some(mem.placement),
        _ => None,
    }
}

/// Each level of nesting takes a character at least, so a short text needs no fresh stack.
fn with_stack<T>(text: &str, parse: impl FnOnce() -> T) -> T {
    let bytes = limits::STACK_RESERVE + STACK_PER_LEVEL * text.len().min(limits::NESTING);
    stacker::maybe_grow(bytes, bytes, parse)
}

struct Parser<'a> {
    matcher: Matcher<'a>,
    builder: Builder<'a>,
    /// The first byte that has not been read.
    position: usize,
    errors: Errors,
    outliner: Option<Outliner>,
}

/// An error has been recorded after which the rest of the file is not read.
struct Stop;

type Reading<T> = std::result::Result<T, Stop>;

/// What comes next in a list of statements or of arms.
enum Next<T> {
    Item(T),
    ClosingBrace,
    EndOfFile,
}

/// What follows the block of an `if`.
enum Else {
    None,
    Block,
    If(Statement),
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, file: FileId, symbols: &'a mut Symbols) -> Parser<'a> {
        let builder = Builder { text, file, origin: 0, symbols, nesting: 0 };
        Parser { matcher: Matcher::default(), builder, position: 0, errors: Errors::default(), outliner: None }
    }

    fn file(&mut self) -> Reading<Block> {
        let mut statements = Block::new();
        loop {
            match self.statement()? {
                Next::Item(statement) => statements.push(statement),
                Next::ClosingBrace => {
                    let error = Cause::Syntax.error("expected a statement, found `}`");
                    self.record(error.at(self.brace_just_read()))?;
                }
                Next::EndOfFile => return Ok(statements),
            }
        }
    }

    /// The next statement that has no error, with its blocks.
    fn statement(&mut self) -> Reading<Next<Statement>> {
        if let Err(cancelled) = progress::poll() {
            return self.stop(cancelled);
        }
        loop {
            match self.step(Rule::next_statement, next_statement) {
                Ok(Next::Item(mut statement)) => {
                    if let Some(outliner) = &mut self.outliner {
                        outliner.statement(&statement);
                    }
                    self.fill_blocks(&mut statement)?;
                    return Ok(Next::Item(statement));
                }
                Ok(end) => return Ok(end),
                Err(error) => self.recover(error)?,
            }
        }
    }

    fn fill_blocks(&mut self, statement: &mut Statement) -> Reading<()> {
        match &mut statement.kind {
            StatementKind::For(repeat)
            | StatementKind::Par(repeat, _)
            | StatementKind::Unroll(repeat)
            | StatementKind::Mode { arms: Arms::Unrolled(repeat), .. } => repeat.body = self.block()?,
            StatementKind::Mode { arms: Arms::Listed(arms), .. } => *arms = self.arms()?,
            StatementKind::If { then, otherwise, .. } => {
                *then = self.block()?;
                *otherwise = self.otherwise()?;
            }
            StatementKind::Block(block) | StatementKind::On(_, block) => *block = self.block()?,
            StatementKind::Proc(procedure) => procedure.body = self.block()?,
            _ => {}
        }
        Ok(())
    }

    /// The rest of the block whose `{` has just been read.
    fn block(&mut self) -> Reading<Block> {
        let open = self.brace_just_read();
        if let Some(outliner) = &mut self.outliner {
            outliner.open_block();
        }
        let block = self.nested(|parser| {
            let mut statements = SmallVec::new();
            loop {
                match parser.statement()? {
                    Next::Item(statement) => statements.push(statement),
                    Next::ClosingBrace => return Ok(compact(statements)),
                    Next::EndOfFile => {
                        return parser.stop(Cause::Syntax.error("this `{` is never closed").at(open));
                    }
                }
            }
        })?;
        let close = self.brace_just_read();
        if let Some(outliner) = &mut self.outliner {
            outliner.close_block(close);
        }
        Ok(block)
    }

    fn otherwise(&mut self) -> Reading<Block> {
        match self.step(Rule::next_else, next_else) {
            Ok(Else::None) => Ok(Block::new()),
            Ok(Else::Block) => self.block(),
            Ok(Else::If(mut statement)) => {
                self.nested(|parser| parser.fill_blocks(&mut statement))?;
                Ok(vec![statement])
            }
            Err(error) => {
                self.recover(error)?;
                Ok(Block::new())
            }
        }
    }

    /// The arms of a mode whose `{` has just been read.
    fn arms(&mut self) -> Reading<Vec<Block>> {
        let mut arms = Vec::new();
        loop {
            let number = arms.len();
            match self.step(Rule::next_arm, |builder, found| next_arm(builder, found, number)) {
                Ok(Next::Item(())) => arms.push(self.block()?),
                Ok(_) => return Ok(arms),
                Err(error) => {
                    self.recover(error)?;
                    arms.push(Block::new());
                }
            }
        }
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Reading<T>) -> Reading<T> {
        if self.builder.nesting == limits::NESTING {
            return self.stop(too_deep().at(self.brace_just_read()));
        }
        self.builder.nesting += 1;
        let outcome = read(self);
        self.builder.nesting -= 1;
        outcome
    }

    /// Matches a rule that always gives one match, and moves past that if `build` accepts it.
    fn step<T>(&mut self, rule: Rule, build: impl Fn(&mut Builder, Match) -> Result<T>) -> Result<T> {
        let rest = &self.builder.text[self.position..];
        let mut visible = first_bytes(rest);
        self.builder.origin = self.position;
        loop {
            let found = match self.matcher.matches(rule, visible) {
                Ok(mut matches) => matches.certain(),
                Err(TooDeep(offset)) => return Err(self.builder.too_deep_at(offset)),
            };
            let end = self.position + found.end();
            let outcome = build(&mut self.builder, found);
            let cut = self.position + visible.len();
            if visible.len() < rest.len() && may_depend_on(cut, end, outcome.as_ref().err()) {
                visible = rest;
                continue;
            }
            if outcome.is_ok() {
                self.position = end;
            }
            return outcome;
        }
    }

    /// Records an error and passes over the rest of its statement. A block that the statement opens
    /// is read, for the errors in it and to keep the braces paired.
    fn recover(&mut self, error: Diagnostic) -> Reading<()> {
        if error.cause == Cause::Limit {
            return self.stop(error);
        }
        let start = error.span.map_or(0, |span| span.start as usize).max(self.position);
        let is_repeated = self.errors.last().is_some_and(|last| last.span == error.span);
        if is_repeated {
            return Err(Stop);
        }
        self.record(error)?;
        let visible = first_bytes(&self.builder.text[start..]);
        let rest = self.matcher.matches(Rule::rest_of_statement, visible).map_err(|_| Stop)?.certain();
        if rest.text.len() == visible.len() {
            return Err(Stop);
        }
        self.position = start + rest.end();
        match rest.inside().nth(1).map(|brace| brace.rule) {
            None => {}
            Some(Rule::open_arms) => self.nested(Self::arms).map(drop)?,
            Some(_) => {
                self.block()?;
                self.nested(Self::otherwise)?;
            }
        }
        Ok(())
    }

    fn record(&mut self, error: Diagnostic) -> Reading<()> {
        self.errors.add(error);
        if self.errors.is_full() { Err(Stop) } else { Ok(()) }
    }

    fn stop<T>(&mut self, error: Diagnostic) -> Reading<T> {
        self.errors.add(error);
        Err(Stop)
    }

    fn brace_just_read(&self) -> Span {
        Span::new(self.builder.file, self.position - 1, self.position)
    }
}

fn next_statement(builder: &mut Builder, found: Match) -> Result<Next<Statement>> {
    match found.rule {
        Rule::close => Ok(Next::ClosingBrace),
        Rule::end_of_file => Ok(Next::EndOfFile),
        _ => builder.statement(found).map(Next::Item),
    }
}

fn next_arm(builder: &mut Builder, found: Match, number: usize) -> Result<Next<()>> {
    match found.rule {
        Rule::close => Ok(Next::ClosingBrace),
        _ => builder.arm(found, number).map(Next::Item),
    }
}

fn next_else(builder: &mut Builder, found: Match) -> Result<Else> {
    match found.rule {
        Rule::else_if => {
            let heading = found.inside().certain();
            builder.nested(heading.start, |builder| builder.statement(heading)).map(Else::If)
        }
        Rule::else_block => {
            builder.finish(&found.inside())?;
            Ok(Else::Block)
        }
        _ => Ok(Else::None),
    }
}

fn first_bytes(text: &str) -> &str {
    &text[..text.floor_char_boundary(FIRST_BYTES)]
}

/// Whether a step that saw no text past `cut`, and matched up to `end`, might give something else
/// on all of it. No further text undoes a limit that has been passed.
fn may_depend_on(cut: usize, end: usize, error: Option<&Diagnostic>) -> bool {
    let error_end = error.and_then(|error| error.span).map_or(0, |span| span.end as usize);
    let is_past_limit = error.is_some_and(|error| error.cause == Cause::Limit);
    let reach = if is_past_limit { error_end } else { end.max(error_end) };
    reach + LOOKAHEAD_BYTES > cut
}
