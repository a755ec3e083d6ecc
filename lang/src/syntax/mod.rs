//! The syntax tree. `grammar.pest` gives the grammar.

mod builder;
mod expression;
mod matcher;
mod mistake;
pub mod outline;
mod parser;
mod statement;
#[cfg(test)]
mod tests;

pub use parser::{outline_of, parse_file, parse_value, placement_clause};

use crate::number::{Function, Number};
use crate::program::Name;
use crate::source::Span;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(pub u32);

/// Interned identifiers.
#[derive(Clone, Debug, Default)]
pub struct Symbols {
    names: Vec<Name>,
    ids: FxHashMap<Name, Symbol>,
}

#[derive(Clone, Copy, Debug)]
pub struct Identifier {
    pub symbol: Symbol,
    pub span: Span,
}

pub type Block = Vec<Statement>;

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    /// For a statement with a block, its heading alone.
    pub span: Span,
}

#[derive(Debug)]
pub enum StatementKind {
    Word(Identifier),
    Task(Identifier),
    Use(Vec<Identifier>),
    Param { name: Identifier, default: Expr, range: Option<Box<Range>> },
    Require(Expr),
    Let(Identifier, Expr),
    Mem(Box<Mem>),
    Input(Vec<Expr>),
    Output(Vec<Expr>),
    Recv(Vec<Expr>),
    Send(Vec<Expr>),
    Skip(Expr),
    Assign { target: Expr, operator: Option<Function>, value: Expr },
    For(Box<Repeat>),
    Par(Box<Repeat>, Option<Box<Tile>>),
    On(Box<Tile>, Block),
    Unroll(Box<Repeat>),
    If { condition: Expr, then: Block, otherwise: Block },
    Mode { selector: Expr, arms: Arms },
    Block(Block),
    Proc(Box<Procedure>),
    Call { name: Identifier, arguments: Vec<Expr> },
}

#[derive(Debug)]
pub struct Mem {
    pub name: Identifier,
    pub shape: Vec<Extent>,
    pub tile: Option<Box<Tile>>,
    pub at: Option<Expr>,
    pub far: bool,
    /// From the end of the name and shape to the end of any `at` or `far`.
    pub placement: Span,
    pub initial: Option<Expr>,
}

/// One axis of a `mem`.
#[derive(Debug)]
pub struct Extent {
    pub length: Expr,
    /// For `i in start..length`, whose index picks a tile.
    pub named: Option<Box<(Identifier, Expr)>>,
}

/// `on (column, row)`.
#[derive(Debug)]
pub struct Tile {
    pub coordinates: [Expr; 2],
    pub span: Span,
}

#[derive(Debug)]
pub struct Repeat {
    pub index: Identifier,
    pub range: Range,
    pub body: Block,
}

#[derive(Debug)]
pub enum Arms {
    Listed(Vec<Block>),
    Unrolled(Box<Repeat>),
}

#[derive(Debug)]
pub struct Procedure {
    pub name: Identifier,
    pub formals: Vec<Formal>,
    pub body: Block,
}

#[derive(Debug)]
pub enum Formal {
    View(Identifier, Vec<Expr>),
    Const(Identifier),
}

#[derive(Debug)]
pub struct Range {
    pub start: Option<Expr>,
    pub end: Option<Expr>,
    pub step: Option<Expr>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind {
    Number(Number),
    Name(Symbol),
    List(Box<[Expr]>),
    Operator(Function, Box<[Expr]>),
    /// `a < b <= c`: at least two comparisons, each with its right operand.
    Chain(Box<Expr>, Box<[(Function, Expr)]>),
    Call(Box<(Identifier, Vec<Expr>)>),
    Subscript(Box<Expr>, Box<[Subscript]>),
}

#[derive(Debug)]
pub enum Subscript {
    At(Expr),
    Slice(Box<Range>),
}

impl Symbols {
    pub fn intern(&mut self, name: &str) -> Symbol {
        if let Some(&symbol) = self.ids.get(name) {
            return symbol;
        }
        let symbol = Symbol(self.names.len() as u32);
        self.names.push(name.into());
        self.ids.insert(self.names[symbol.0 as usize].clone(), symbol);
        symbol
    }

    pub fn name(&self, symbol: Symbol) -> &Name {
        &self.names[symbol.0 as usize]
    }

    pub fn count(&self) -> usize {
        self.names.len()
    }
}
