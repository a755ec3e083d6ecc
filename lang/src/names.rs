//! Refuses a name that nothing defines, even in a procedure that is never called or an arm that is
//! never taken.
//!
//! This pass knows no values. So it leaves to elaboration whatever depends on them: a procedure
//! that names a top-level `let` of a view, or that is called before a name in it has its value.

use crate::diagnostic::{Cause, Diagnostic, Errors, Result};
use crate::elaborate::builtin::function_names;
use crate::limits;
use crate::schedule::{Module, Schedule};
use crate::syntax::*;
use rustc_hash::FxHashSet;

/// The one value that needs no definition.
pub const PI: &str = "pi";

/// Gives each unknown name once, up to `limits::ERRORS`.
pub fn resolve(schedule: &Schedule) -> Result<()> {
    let mut resolver = Resolver {
        symbols: &schedule.symbols,
        definitions: vec![0; schedule.symbols.count()],
        visible: Vec::new(),
        procedures: FxHashSet::default(),
        outer_storage: FxHashSet::default(),
        reported: FxHashSet::default(),
        errors: Errors::default(),
    };
    for module in &schedule.modules {
        let imports = module.imports.iter().map(|import| &schedule.modules[*import]);
        resolver.module(module, imports);
    }
    resolver.errors.sort_by_place();
    resolver.errors.finish()
}

pub fn unknown_value<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
    let error = Cause::Name.error(format!("`{name}` is not defined here"));
    error.hint("declare it first, with `mem`, `let` or `param`").suggest(name, known)
}

pub fn outer_storage(name: &str) -> Diagnostic {
    let error = Cause::Name.error(format!("a procedure cannot see the outer `{name}`"));
    error.hint("pass it as an argument")
}

pub fn unknown_procedure<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
    let error = Cause::Name.error(format!("there is no procedure `{name}`"));
    error.hint("define it with `proc`, or import its module with `use`").suggest(name, known)
}

pub fn unknown_function(name: &str) -> Diagnostic {
    let error = Cause::Name.error(format!("there is no function `{name}`"));
    let hint = "a procedure returns nothing: call it as a statement, and pass it a cell to write";
    error.hint(hint).suggest(name, function_names())
}

struct Resolver<'a> {
    symbols: &'a Symbols,
    /// For each symbol, how often it is in `visible`.
    definitions: Vec<u32>,
    /// The names of values, innermost last.
    visible: Vec<Symbol>,
    procedures: FxHashSet<Symbol>,
    /// Inside a procedure, the buffers of the top level.
    outer_storage: FxHashSet<Symbol>,
    reported: FxHashSet<Symbol>,
    errors: Errors,
}

impl<'a> Resolver<'a> {
    fn module(&mut self, module: &Module, imports: impl Iterator<Item = &'a Module>) {
        self.procedures = procedures(module).map(|procedure| procedure.name.symbol).collect();
        self.outer_storage.clear();
        self.scoped(|resolver| {
            for import in imports {
                resolver.procedures.extend(procedures(import).map(|procedure| procedure.name.symbol));
                resolver.define_constants(import);
            }
            resolver.block(&module.statements);
            resolver.define_constants(module);
            for statement in &module.statements {
                if let StatementKind::Mem(mem) = &statement.kind {
                    resolver.outer_storage.insert(mem.name.symbol);
                }
            }
            for procedure in procedures(module) {
                resolver.scoped(|resolver| resolver.procedure(procedure));
            }
        });
    }

    fn define_constants(&mut self, module: &Module) {
        for statement in &module.statements {
            if let StatementKind::Param { name, .. } | StatementKind::Let(name, _) = &statement.kind {
                self.define(name.symbol);
            }
        }
    }

    /// A size in a heading sees the constants, and the sizes that are plain names, but no view.
    fn procedure(&mut self, procedure: &Procedure) {
        let mut views = Vec::new();
        let mut sizes = Vec::new();
        for formal in &procedure.formals {
            match formal {
                Formal::Const(name) => self.define(name.symbol),
                Formal::View(name, shape) => {
                    views.push(name.symbol);
                    sizes.extend(shape);
                }
            }
        }
        for size in &sizes {
            if let ExprKind::Name(symbol) = size.kind {
                self.define(symbol);
            }
        }
        self.expressions(sizes);
        for view in views {
            self.define(view);
        }
        self.block(&procedure.body);
    }

    fn block(&mut self, block: &Block) {
        self.scoped(|resolver| {
            for statement in block {
                resolver.statement(statement);
            }
        });
    }

    fn statement(&mut self, statement: &Statement) {
        use StatementKind::*;
        match &statement.kind {
            Word(_) | Task(_) | Use(_) => {}
            // Elaboration has a better error for a procedure inside a block than its calls would
            // get.
            Proc(procedure) => self.procedures.extend([procedure.name.symbol]),
            Param { name, default, range } => {
                self.expression(default);
                if let Some(range) = range {
                    self.range(range);
                }
                self.define(name.symbol);
            }
            Let(name, value) => {
                self.expression(value);
                self.define(name.symbol);
            }
            Mem(mem) => {
                self.expressions(mem.shape.iter().map(|axis| &axis.length));
                if let Some(tile) = &mem.tile {
                    self.home(&mem.shape, tile);
                }
                self.expressions(mem.at.iter().chain(&mem.initial));
                self.define(mem.name.symbol);
            }
            Require(value) | Skip(value) => self.expression(value),
            Input(views) | Output(views) | Recv(views) | Send(views) => self.expressions(views),
            Assign { target, value, .. } => self.expressions([target, value]),
            For(repeat) | Unroll(repeat) => self.repeat(repeat, None),
            Par(repeat, tile) => self.repeat(repeat, tile.as_deref()),
            On(tile, block) => {
                self.expressions(&tile.coordinates);
                self.block(block);
            }
            If { condition, then, otherwise } => {
                self.expression(condition);
                self.block(then);
                self.block(otherwise);
            }
            Mode { selector, arms } => {
                self.expression(selector);
                match arms {
                    Arms::Listed(blocks) => blocks.iter().for_each(|block| self.block(block)),
                    Arms::Unrolled(repeat) => self.repeat(repeat, None),
                }
            }
            Block(block) => self.block(block),
            Call { name, arguments } => {
                self.callee(*name);
                self.expressions(arguments);
            }
        }
    }

    /// The tile of a `mem` sees its named axes.
    fn home(&mut self, shape: &[Extent], tile: &Tile) {
        let named = || shape.iter().filter_map(|axis| axis.named.as_deref());
        self.expressions(named().map(|(_, start)| start));
        self.scoped(|resolver| {
            for (name, _) in named() {
                resolver.define(name.symbol);
            }
            resolver.expressions(&tile.coordinates);
        });
    }

    fn repeat(&mut self, repeat: &Repeat, tile: Option<&Tile>) {
        self.range(&repeat.range);
        self.scoped(|resolver| {
            resolver.define(repeat.index.symbol);
            resolver.expressions(tile.into_iter().flat_map(|tile| &tile.coordinates));
            resolver.block(&repeat.body);
        });
    }

    fn range(&mut self, range: &Range) {
        self.expressions(range.start.iter().chain(&range.end).chain(&range.step));
    }

    fn expressions<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) {
        for expr in exprs {
            self.expression(expr);
        }
    }

    fn expression(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Number(_) => {}
            ExprKind::Name(symbol) => self.value(Identifier { symbol: *symbol, span: expr.span }),
            ExprKind::List(items) | ExprKind::Operator(_, items) => {
                limits::deeper(|| self.expressions(items));
            }
            ExprKind::Chain(first, links) => limits::deeper(|| {
                self.expression(first);
                self.expressions(links.iter().map(|(_, operand)| operand));
            }),
            ExprKind::Call(call) => {
                let (name, arguments) = &**call;
                self.function(*name);
                self.expressions(arguments);
            }
            ExprKind::Subscript(base, subscripts) => limits::deeper(|| {
                self.expression(base);
                for subscript in subscripts {
                    match subscript {
                        Subscript::At(index) => self.expression(index),
                        Subscript::Slice(range) => self.range(range),
                    }
                }
            }),
        }
    }

    fn value(&mut self, name: Identifier) {
        if self.definitions[name.symbol.0 as usize] > 0 || self.text(name.symbol) == PI {
            return;
        }
        self.report(name, |resolver, text| match resolver.outer_storage.contains(&name.symbol) {
            true => outer_storage(text),
            false => unknown_value(text, resolver.visible.iter().map(|known| resolver.text(*known))),
        });
    }

    fn callee(&mut self, name: Identifier) {
        if !self.procedures.contains(&name.symbol) {
            self.report(name, |resolver, text| {
                let error = unknown_procedure(text, resolver.procedures.iter().map(|known| resolver.text(*known)));
                if text == "on" { error.hint("to run a block on a tile, put its `{` on this line") } else { error }
            });
        }
    }

    fn function(&mut self, name: Identifier) {
        let text = self.text(name.symbol);
        if !function_names().any(|known| known == text) {
            self.report(name, |_, text| unknown_function(text));
        }
    }

    #[cold]
    fn report(&mut self, name: Identifier, error: impl FnOnce(&Self, &str) -> Diagnostic) {
        if !self.errors.is_full() && self.reported.insert(name.symbol) {
            let error = error(self, self.text(name.symbol));
            self.errors.add(error.at(name.span));
        }
    }

    fn text(&self, symbol: Symbol) -> &'a str {
        self.symbols.name(symbol)
    }

    fn define(&mut self, symbol: Symbol) {
        self.definitions[symbol.0 as usize] += 1;
        self.visible.push(symbol);
    }

    /// The names that `inside` defines end with it.
    fn scoped(&mut self, inside: impl FnOnce(&mut Self)) {
        let outer = self.visible.len();
        limits::deeper(|| inside(self));
        for symbol in self.visible.drain(outer..) {
            self.definitions[symbol.0 as usize] -= 1;
        }
    }
}

fn procedures(module: &Module) -> impl Iterator<Item = &Procedure> {
    module.statements.iter().filter_map(|statement| match &statement.kind {
        StatementKind::Proc(procedure) => Some(&**procedure),
        _ => None,
    })
}
