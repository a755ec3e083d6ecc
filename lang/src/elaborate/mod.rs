//! From syntax to `Program`, at one setting of the parameters.
//!
//! Elaboration folds what is static, unrolls, copies procedures and flattens views. It proves
//! nothing that involves loop indices: it leaves a `Claim` for the static checks.

mod assignment;
pub(crate) mod builtin;
mod call;
mod constant;
mod division;
mod expression;
mod foresight;
mod meter;
mod module;
mod parameters;
mod scope;
mod statement;
mod table;
mod tiles;
mod value;
mod view;

pub use parameters::parameters;

use crate::affine::{Derived, Index, Known, Var};
use crate::diagnostic::{Cause, Result};
use crate::number::Function;
use crate::program::*;
use crate::schedule::Schedule;
use crate::source::{Sources, Span};
use crate::syntax::Identifier;
use crate::traced::Int;
use crate::word::{Predicate, Word};
use crate::{limits, mesh, placement, ranges};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// A longer body keeps the list in which it was built, and is not copied out of it.
const COPIED_NODES: usize = 1 << 12;

/// What to elaborate a schedule at.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Parameters to override, each with an expression in the language, such as `2 ** 13`.
    pub values: Vec<(String, String)>,
    /// Parameters in terms of which static values keep their expressions.
    pub traced: Vec<String>,
    /// Gives symbols to procedures and unrolled copies, so that a formula can sum over them. Such a
    /// program is for that alone, and must not be tiled.
    pub levels: bool,
}

impl Settings {
    pub fn with(mut self, name: &str, value: impl ToString) -> Settings {
        self.values.push((name.to_owned(), value.to_string()));
        self
    }
}

/// The program, placed but not yet checked.
pub fn elaborate(schedule: &Schedule, settings: &Settings) -> Result<Program> {
    let (mut program, tables) = outline(schedule, settings)?;
    tables.fill(&mut program)?;
    Ok(program)
}

/// The same with its tables still empty. Filling them can take seconds, for which no other error
/// should wait.
pub(crate) fn outline(schedule: &Schedule, settings: &Settings) -> Result<(Program, table::Tables)> {
    let mut sources = schedule.sources.share();
    let overrides = module::parse_overrides(schedule, settings, &mut sources);
    let sources = Arc::new(sources);
    let stages = |overrides: module::Overrides| {
        let mut elaborator = Elaborator::new(schedule, &overrides, &sources);
        elaborator.owners = settings.levels.then_some(0);
        elaborator.modules()?;
        let Elaborator { mut program, tables, first_tiled, .. } = elaborator;
        ranges::infer(&mut program)?;
        let tables = table::Tables::lay_out(&mut program, tables)?;
        if let Some(span) = first_tiled {
            mesh::lay_out(&mut program, span)?;
        }
        placement::place(&mut program)?;
        Ok((program, tables))
    };
    overrides.and_then(stages).map_err(|error| error.within(&sources))
}

struct Elaborator<'a> {
    schedule: &'a Schedule,
    overrides: &'a module::Overrides<'a>,
    program: Program,
    scope: scope::Scope<'a>,
    proc: OpenProc,
    copies: FxHashMap<call::Key, call::Copy>,
    tables: Vec<table::PendingTable>,
    meter: meter::Meter,
    /// Blocks that are open, in this procedure and its callers.
    open_blocks: usize,
    /// The last owner of symbols, if they are wanted.
    owners: Option<u32>,
    /// The first `on` or `par`, which makes the program tiled.
    first_tiled: Option<Span>,
    /// How many `On` nodes there are.
    moves: u32,
}

/// The procedure being elaborated.
#[derive(Default)]
struct OpenProc {
    module: usize,
    depth: usize,
    vars: u32,
    unrolled: Vec<(Identifier, i64)>,
    /// The list to which nodes are being added.
    nodes: Vec<Node>,
    derived: Known,
    /// The variables that `//` and `%` made.
    quotients: FxHashSet<Var>,
    /// The tables of this copy of the procedure, which a further layout of it reuses in the same
    /// order.
    tables: Vec<TableId>,
    tables_used: usize,
}

impl<'a> Elaborator<'a> {
    fn new(schedule: &'a Schedule, overrides: &'a module::Overrides<'a>, sources: &Arc<Sources>) -> Elaborator<'a> {
        let mut program = Program::flat(Word::F32, Vec::new(), Vec::new(), 0, sources.clone());
        program.procs.clear();
        Elaborator {
            schedule,
            overrides,
            program,
            scope: scope::Scope::new(schedule, &overrides.symbols),
            proc: OpenProc::default(),
            copies: FxHashMap::default(),
            tables: Vec::new(),
            meter: meter::Meter::default(),
            open_blocks: 0,
            owners: None,
            first_tiled: None,
            moves: 0,
        }
    }

    fn emit(&mut self, node: Node) -> Result<()> {
        self.meter.add(&node)?;
        self.proc.nodes.push(node);
        Ok(())
    }

    fn fresh_owner(&mut self) -> Option<u32> {
        self.owners = self.owners.map(|last| last + 1);
        self.owners
    }

    fn fresh_var(&mut self) -> Var {
        self.proc.vars += 1;
        Var(self.proc.vars - 1)
    }

    /// The nodes that `build` emits. The names and variables that it defines end with it.
    fn collect(&mut self, build: impl FnOnce(&mut Self) -> Result<()>) -> Result<Vec<Node>> {
        let start = self.proc.nodes.len();
        self.scoped(build)?;
        Ok(self.nodes_from(start))
    }

    /// Takes back the nodes emitted last, in a list with no room to spare.
    fn nodes_from(&mut self, start: usize) -> Vec<Node> {
        if start == 0 && self.proc.nodes.len() > COPIED_NODES {
            self.proc.nodes.shrink_to_fit();
            return std::mem::take(&mut self.proc.nodes);
        }
        let mut nodes = Vec::with_capacity(self.proc.nodes.len() - start);
        nodes.extend(self.proc.nodes.drain(start..));
        nodes
    }

    /// The same as `collect`, with the nodes left where they are.
    fn scoped(&mut self, build: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.open_blocks == limits::OPEN_BLOCKS {
            let limit = limits::OPEN_BLOCKS;
            let message = format!("calls and their blocks nest more than {limit} deep");
            return Err(Cause::Recursion.error(message).hint(call::END_RECURSION));
        }
        let outer_names = self.scope.open_block();
        let outer_derived = self.proc.derived.count();
        self.open_blocks += 1;
        limits::deeper(|| build(self))?;
        self.open_blocks -= 1;
        self.scope.close_block(outer_names);
        self.proc.derived.truncate(outer_derived);
        Ok(())
    }

    fn derive(&mut self, value: Derived<Int>, span: Span) -> Result<Index> {
        let (var, is_new) = self.proc.derived.name(&value, Var(self.proc.vars))?;
        if is_new {
            self.proc.vars += 1;
            // Its terms are kept three times among the known values, and once in its node.
            self.meter.keep(3 * value.operands().map(meter::term_bytes).sum::<usize>())?;
            self.emit(Node::Let { var, value: value.into(), span })?;
        }
        Ok(Index::var(var))
    }

    /// Rounds down. The divisor is positive.
    fn quotient(&mut self, value: Index, divisor: &Int, span: Span) -> Result<Index> {
        match value.as_constant() {
            _ if !divisor.is_traced() && divisor.equals(1) => Ok(value),
            Some(constant) => Ok(Index::of(constant.combine(Function::FloorDiv, divisor)?)),
            None => self.derive(Derived::Quotient(value, divisor.clone()), span),
        }
    }

    /// Leaves `low <= value <= high` to the static checks, unless the indices cancel and it holds.
    fn claim(&mut self, about: Claimed, value: &Index, low: &Index, high: Option<&Index>, span: Span) -> Result<()> {
        let ordered = |small: &Index, large: &Index| -> Result<bool> {
            Ok(match (small.as_constant(), large.as_constant()) {
                (Some(small), Some(large)) => small.is(Predicate::Le, large),
                (None, None) => {
                    let gap = large.clone().minus(small)?;
                    gap.as_constant().is_some_and(|gap| gap.is(Predicate::Ge, &0.into()))
                }
                _ => false,
            })
        };
        if ordered(low, value)? && high.map_or(Ok(true), |high| ordered(value, high))? {
            return Ok(());
        }
        let named = |(index, value): &(Identifier, i64)| (self.scope.name(*index).clone(), *value);
        let copy = self.proc.unrolled.iter().map(named).collect();
        let value = value.clone();
        let claim = Claim { about, value, low: low.clone(), high: high.cloned(), copy, span };
        self.emit(Node::Claim(claim.into()))
    }

    fn claim_below(&mut self, about: Claimed, value: &Index, end: &Index, span: Span) -> Result<()> {
        self.claim(about, value, &Index::default(), Some(&end.clone().offset(-1)?), span)
    }

    fn claim_length(&mut self, length: &Index, expected: &Index, span: Span) -> Result<()> {
        self.claim(Claimed::Length, length, expected, Some(expected), span)
    }
}
