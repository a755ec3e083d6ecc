//! The names that a file defines, and where each can be seen. An editor asks for them while the text has errors, so
//! they are noted as the parser reads, and not taken from its tree.

use super::{Arms, ExprKind, Formal, Identifier, Procedure, Repeat, Statement, StatementKind};
use crate::source::Span;
use std::ops::RangeInclusive;

/// A statement with an error defines nothing, and a block that is never closed reaches the end of the file.
#[derive(Debug, Default)]
pub struct Outline {
    /// In the order of the text.
    pub definitions: Vec<Definition>,
    /// The names that follow `use`.
    pub modules: Vec<Span>,
    /// From the start of each procedure's heading to its closing brace.
    procedures: Vec<RangeInclusive<u32>>,
}

#[derive(Debug)]
pub struct Definition {
    pub kind: Kind,
    pub name: Span,
    /// The statement that defines it, without any block.
    pub statement: Span,
    is_top_level: bool,
    visible: RangeInclusive<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Procedure,
    Parameter,
    Let,
    Buffer,
    /// Of a loop, or of a named axis.
    Index,
    /// These three are named in the heading of a procedure.
    View,
    Constant,
    Size,
}

impl Outline {
    /// What can be named at an offset. Each hides any of its name that comes later.
    pub fn visible_at(&self, offset: u32) -> impl Iterator<Item = &Definition> {
        let procedure = self.procedures.iter().rfind(|extent| extent.contains(&offset));
        let first_seen = procedure.map_or(0, |extent| *extent.start());
        let is_in_scope = move |own: &&Definition| own.name.start >= first_seen && own.visible.contains(&offset);
        let is_shared = move |own: &&Definition| procedure.is_some() || own.kind == Kind::Procedure;
        self.definitions.iter().rev().filter(is_in_scope).chain(self.exported().filter(is_shared))
    }

    /// What the file's procedures see, and any file that imports it.
    pub fn exported(&self) -> impl Iterator<Item = &Definition> {
        self.definitions.iter().filter(|own| match own.kind {
            Kind::Procedure => true,
            Kind::Parameter | Kind::Let => own.is_top_level,
            _ => false,
        })
    }
}

/// Is told of each statement and each brace, in order.
#[derive(Default)]
pub(super) struct Outliner {
    pub outline: Outline,
    /// Innermost last.
    open: Vec<Scope>,
    /// That of the heading just read, whose block is next to open.
    heading: Scope,
}

/// What ends with a block, by position in the outline's lists.
#[derive(Default)]
struct Scope {
    definitions: Vec<usize>,
    procedure: Option<usize>,
}

impl Outliner {
    pub fn statement(&mut self, statement: &Statement) {
        let span = statement.span;
        match &statement.kind {
            StatementKind::Use(names) => self.outline.modules.extend(names.iter().map(|name| name.span)),
            StatementKind::Param { name, .. } => self.define_in_block(Kind::Parameter, *name, span),
            StatementKind::Let(name, _) => self.define_in_block(Kind::Let, *name, span),
            StatementKind::Mem(mem) => {
                self.define_in_block(Kind::Buffer, mem.name, span);
                let Some(tile) = &mem.tile else { return };
                for (index, _) in mem.shape.iter().filter_map(|axis| axis.named.as_deref()) {
                    self.define(Kind::Index, *index, span, tile.span.start..=tile.span.end);
                }
            }
            StatementKind::For(repeat)
            | StatementKind::Par(repeat, _)
            | StatementKind::Unroll(repeat)
            | StatementKind::Mode { arms: Arms::Unrolled(repeat), .. } => self.repeat(repeat, span),
            StatementKind::Proc(procedure) => self.procedure(procedure, span),
            _ => {}
        }
    }

    pub fn open_block(&mut self) {
        self.open.push(std::mem::take(&mut self.heading));
    }

    pub fn close_block(&mut self, brace: Span) {
        let scope = self.open.pop().expect("only an open block is closed");
        let cut = |extent: &mut RangeInclusive<u32>| *extent = *extent.start()..=brace.start;
        for number in scope.definitions {
            cut(&mut self.outline.definitions[number].visible);
        }
        if let Some(number) = scope.procedure {
            cut(&mut self.outline.procedures[number]);
        }
    }

    fn repeat(&mut self, repeat: &Repeat, heading: Span) {
        self.define_in_heading(Kind::Index, repeat.index, heading.to(repeat.range.span), repeat.range.span.end);
    }

    /// As in `names.rs`, a size sees the constants and the other sizes, but no view.
    fn procedure(&mut self, procedure: &Procedure, heading: Span) {
        self.heading.procedure = Some(self.outline.procedures.len());
        self.outline.procedures.push(heading.start..=u32::MAX);
        self.define(Kind::Procedure, procedure.name, heading, heading.start..=heading.end);

        let mut bound = rustc_hash::FxHashSet::default();
        for formal in &procedure.formals {
            if let Formal::Const(name) = formal {
                bound.insert(name.symbol);
            }
        }
        for formal in &procedure.formals {
            match formal {
                Formal::Const(name) => self.define_in_heading(Kind::Constant, *name, heading, heading.start),
                Formal::View(name, sizes) => {
                    self.define_in_heading(Kind::View, *name, heading, heading.end);
                    for size in sizes {
                        if let ExprKind::Name(symbol) = size.kind
                            && bound.insert(symbol)
                        {
                            let name = Identifier { symbol, span: size.span };
                            self.define_in_heading(Kind::Size, name, heading, heading.start);
                        }
                    }
                }
            }
        }
    }

    fn define_in_block(&mut self, kind: Kind, name: Identifier, statement: Span) {
        let number = self.define(kind, name, statement, statement.end..=u32::MAX);
        if let Some(scope) = self.open.last_mut() {
            scope.definitions.push(number);
        }
    }

    fn define_in_heading(&mut self, kind: Kind, name: Identifier, heading: Span, visible_from: u32) {
        let number = self.define(kind, name, heading, visible_from..=u32::MAX);
        self.heading.definitions.push(number);
    }

    fn define(&mut self, kind: Kind, name: Identifier, statement: Span, visible: RangeInclusive<u32>) -> usize {
        let is_top_level = self.open.is_empty();
        self.outline.definitions.push(Definition { kind, name: name.span, statement, is_top_level, visible });
        self.outline.definitions.len() - 1
    }
}
