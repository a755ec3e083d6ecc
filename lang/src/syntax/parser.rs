//! Statements, by recursive descent.

use super::lexer::{Lexer, Token};
use super::*;
use crate::diagnostic::{Cause, Diagnostic, Result};
use crate::limits;
use crate::source::FileId;
use smallvec::SmallVec;

pub fn parse_file(text: &str, file: FileId, symbols: &mut Symbols) -> Result<Block> {
    let mut parser = Parser::new(text, file, symbols)?;
    let statements = parser.statements()?;
    if parser.token == Token::End { Ok(statements) } else { Err(parser.expected("a statement")) }
}

/// Parses one expression, such as the value of a parameter.
pub fn parse_value(text: &str, file: FileId, symbols: &mut Symbols) -> Result<Expr> {
    let mut parser = Parser::new(text, file, symbols)?;
    let value = parser.expression()?;
    if parser.token == Token::End { Ok(value) } else { Err(parser.expected("the end of the value")) }
}

/// Most lists in a long file are short, and those get no room to spare.
fn compact<T>(items: SmallVec<[T; 4]>) -> Vec<T> {
    if items.spilled() {
        return items.into_vec();
    }
    let mut exact = Vec::with_capacity(items.len());
    exact.extend(items);
    exact
}

const KEYWORDS: [&str; 17] = [
    "word", "task", "use", "param", "require", "let", "mem", "input", "output", "recv", "send", "skip", "for",
    "unroll", "if", "mode", "proc",
];

pub(super) struct Parser<'a> {
    lexer: Lexer<'a>,
    pub symbols: &'a mut Symbols,
    pub token: Token<'a>,
    pub span: Span,
    /// The span of the token before this one.
    pub previous: Span,
    nesting: usize,
    /// Operators on the deepest path of the expression just parsed.
    pub height: usize,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, file: FileId, symbols: &'a mut Symbols) -> Result<Parser<'a>> {
        let mut lexer = Lexer::new(text, file);
        let (token, span) = lexer.next_token()?;
        Ok(Parser { lexer, symbols, token, span, previous: span, nesting: 0, height: 0 })
    }

    pub fn advance(&mut self) -> Result<()> {
        self.previous = self.span;
        (self.token, self.span) = self.lexer.next_token()?;
        Ok(())
    }

    pub fn at(&self, text: &str) -> bool {
        matches!(self.token, Token::Mark(found) | Token::Word(found) if found == text)
    }

    pub fn eat(&mut self, text: &str) -> Result<bool> {
        if self.at(text) { self.advance().map(|()| true) } else { Ok(false) }
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text)? { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        let found = match self.token {
            Token::Word(text) | Token::Mark(text) => format!("`{text}`"),
            Token::Number(number) => format!("`{number}`"),
            Token::LineEnd => "the end of the line".to_owned(),
            Token::End => "the end of the file".to_owned(),
        };
        let span = if self.token == Token::End { self.previous } else { self.span };
        Cause::Syntax.error(format!("expected {what}, found {found}")).at(span)
    }

    pub fn skip_line_ends(&mut self) -> Result<()> {
        while self.token == Token::LineEnd {
            self.advance()?;
        }
        Ok(())
    }

    pub fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == limits::NESTING {
            let message = format!("brackets and blocks nest more than {} deep", limits::NESTING);
            return Err(Cause::Limit.error(message).at(self.span).hint("name the inner parts with `let` or `proc`"));
        }
        self.nesting += 1;
        let result = limits::deeper(|| inside(self));
        self.nesting -= 1;
        result
    }

    /// Items up to and including a closing bracket. A trailing comma is allowed.
    pub fn items<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let (mut items, mut height) = (SmallVec::new(), 0);
        while !self.eat(close)? {
            items.push(self.nested(&mut item)?);
            height = height.max(self.height);
            if !self.at(close) && !self.eat(",")? {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        self.height = height;
        Ok(compact(items))
    }

    pub fn identifier(&mut self) -> Result<Identifier> {
        match self.token {
            Token::Word(name) if !matches!(name, "and" | "or" | "not") => {
                let identifier = Identifier { symbol: self.symbols.intern(name), span: self.span };
                self.advance().map(|()| identifier)
            }
            _ => Err(self.expected("a name")),
        }
    }

    fn separated<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",")? {
            self.skip_line_ends()?;
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn skip_separators(&mut self) -> Result<()> {
        while self.token == Token::LineEnd || self.at(";") {
            self.advance()?;
        }
        Ok(())
    }

    fn statements(&mut self) -> Result<Block> {
        let mut statements = SmallVec::new();
        loop {
            self.skip_separators()?;
            if self.token == Token::End || self.at("}") {
                return Ok(compact(statements));
            }
            statements.push(self.statement()?);
        }
    }

    fn block(&mut self) -> Result<Block> {
        self.skip_line_ends()?;
        let open = self.span;
        self.expect("{")?;
        let statements = self.nested(Self::statements)?;
        if self.eat("}")? { Ok(statements) } else { Err(Cause::Syntax.error("this `{` is never closed").at(open)) }
    }

    fn statement(&mut self) -> Result<Statement> {
        let start = self.span;
        let Token::Word(word) = self.token else {
            if self.at("{") {
                return Ok(Statement { kind: StatementKind::Block(self.block()?), span: start });
            }
            let error = self.expected("a statement");
            return Err(match self.token {
                Token::Mark("//") => error.hint("a comment starts with `#`"),
                _ => error.hint("to continue a line, end the one before with the operator, or use brackets"),
            });
        };
        // A keyword that is assigned to or subscripted is an ordinary name.
        let is_name =
            matches!(self.lexer.clone().next_token()?.0, Token::Mark(next) if next == "[" || next.ends_with('='));
        let kind = match word {
            _ if is_name => self.assignment_or_call(word)?,
            "for" | "unroll" | "if" | "mode" | "proc" => return self.compound(word),
            "while" => {
                let error = Cause::NotAffine.error("a `while` loop cannot be scored: its trip count would follow data");
                return Err(error
                    .at(start)
                    .hint("write `for` with a fixed bound, and keep finished values by `select`"));
            }
            _ if KEYWORDS.contains(&word) => self.simple(word)?,
            _ => self.assignment_or_call(word)?,
        };
        if !(matches!(self.token, Token::LineEnd | Token::End) || self.at(";") || self.at("}")) {
            return Err(self.expected("the end of the statement"));
        }
        Ok(Statement { kind, span: start.to(self.previous) })
    }

    fn simple(&mut self, keyword: &str) -> Result<StatementKind> {
        self.advance()?;
        Ok(match keyword {
            "word" => StatementKind::Word(self.identifier()?),
            "task" => StatementKind::Task(self.identifier()?),
            "use" => StatementKind::Use(self.separated(Self::identifier)?),
            "param" => {
                let (name, default) = self.definition()?;
                let range = if self.eat("in")? { Some(self.bounded_range()?.into()) } else { None };
                StatementKind::Param { name, default, range }
            }
            "require" => StatementKind::Require(self.expression()?),
            "let" => self.definition().map(|(name, value)| StatementKind::Let(name, value))?,
            "mem" => StatementKind::Mem(self.mem()?.into()),
            "input" => StatementKind::Input(self.separated(Self::expression)?),
            "output" => StatementKind::Output(self.separated(Self::expression)?),
            "recv" => StatementKind::Recv(self.separated(Self::expression)?),
            "send" => StatementKind::Send(self.separated(Self::expression)?),
            _ => StatementKind::Skip(self.expression()?),
        })
    }

    fn definition(&mut self) -> Result<(Identifier, Expr)> {
        let name = self.identifier()?;
        self.expect("=")?;
        self.skip_line_ends()?;
        Ok((name, self.expression()?))
    }

    fn shape(&mut self) -> Result<Vec<Expr>> {
        if self.eat("[")? { self.items("]", Self::expression) } else { Ok(Vec::new()) }
    }

    fn mem(&mut self) -> Result<Mem> {
        let (name, shape) = (self.identifier()?, self.shape()?);
        let at = if self.eat("at")? { Some(self.expression()?) } else { None };
        let far = at.is_none() && self.eat("far")?;
        let initial = if self.eat("=")? { Some(self.skip_line_ends().and_then(|()| self.expression())?) } else { None };
        Ok(Mem { name, shape, at, far, initial })
    }

    fn assignment_or_call(&mut self, first_word: &str) -> Result<StatementKind> {
        let target = self.postfix()?;
        let operator = match (self.token, &target.kind) {
            (Token::Mark("="), _) => None,
            (Token::Mark(mark @ ("+=" | "-=" | "*=" | "/=" | "&=" | "|=" | "^=")), _) => {
                super::expression::binary_operator(&mark[..1]).map(|(function, _)| function)
            }
            (_, ExprKind::Call(..)) => {
                let ExprKind::Call(call) = target.kind else { unreachable!("matched just above") };
                let (name, arguments) = *call;
                return Ok(StatementKind::Call { name, arguments });
            }
            _ => return Err(self.expected("an assignment or a call").suggest(first_word, KEYWORDS)),
        };
        self.advance()?;
        self.skip_line_ends()?;
        Ok(StatementKind::Assign { target, operator, value: self.expression()? })
    }

    /// A statement that ends in a block.
    fn compound(&mut self, keyword: &str) -> Result<Statement> {
        let start = self.span;
        self.advance()?;
        let (kind, heading_end) = match keyword {
            "for" | "unroll" => {
                let repeat = self.repeat()?;
                let end = repeat.range.span;
                (if keyword == "for" { StatementKind::For(repeat) } else { StatementKind::Unroll(repeat) }, end)
            }
            "if" => {
                let (condition, then) = (self.expression()?, self.block()?);
                self.skip_line_ends()?;
                let otherwise = match self.eat("else")? {
                    true if self.at("if") => vec![self.nested(|parser| parser.compound("if"))?],
                    true => self.block()?,
                    false => Vec::new(),
                };
                let end = condition.span;
                (StatementKind::If { condition, then, otherwise }, end)
            }
            "mode" => {
                let selector = self.expression()?;
                let arms = if self.eat("as")? { Arms::Unrolled(self.repeat()?) } else { Arms::Listed(self.arms()?) };
                let end = selector.span;
                (StatementKind::Mode { selector, arms }, end)
            }
            _ => {
                let name = self.identifier()?;
                self.expect("(")?;
                let formals = self.items(")", Self::formal)?;
                let end = self.previous;
                (StatementKind::Proc(Procedure { name, formals, body: self.block()? }.into()), end)
            }
        };
        Ok(Statement { kind, span: start.to(heading_end) })
    }

    fn repeat(&mut self) -> Result<Box<Repeat>> {
        let index = self.identifier()?;
        self.expect("in")?;
        Ok(Repeat { index, range: self.bounded_range()?, body: self.block()? }.into())
    }

    fn arms(&mut self) -> Result<Vec<Block>> {
        self.skip_line_ends()?;
        self.expect("{")?;
        let mut arms = Vec::new();
        loop {
            self.skip_separators()?;
            if self.eat("}")? {
                return Ok(arms);
            }
            if self.token != Token::Number(Number::Int(arms.len() as i64)) {
                let hint = "arms are numbered from 0: `mode c { 0 { ... } 1 { ... } }`";
                return Err(self.expected(&format!("arm `{}`", arms.len())).hint(hint));
            }
            self.advance()?;
            arms.push(self.block()?);
        }
    }

    fn formal(&mut self) -> Result<Formal> {
        if self.eat("const")? {
            return self.identifier().map(Formal::Const);
        }
        Ok(Formal::View(self.identifier()?, self.shape()?))
    }
}
