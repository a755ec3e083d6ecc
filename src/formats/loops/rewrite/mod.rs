//! Rewrites a program into what loop JSON can say: rectangular loops of its few opcodes, without calls.
//!
//! Each loop is first tried whole. Whatever inside it is not affine over that range names a counter and how to cut
//! it, and the loop with that counter tries again in parts.

mod instructions;
mod layout;
mod truth;

use super::Rewrite;
use crate::machine::Model;
use crate::support::limits;
use rung_lang::affine::{Derived, Index, Interval, Linear, Test, Var};
use rung_lang::limits::deeper;
use rung_lang::program::{Loop, Node, Place, ProcId, Root};
use rung_lang::{Cause, Diagnostic, Op, Program, Result};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::fmt;

pub struct Flat {
    /// In the order of their addresses, each with its words.
    pub regions: Vec<(Region, i64)>,
    pub body: Vec<Item>,
    pub rewrites: BTreeSet<Rewrite>,
}

/// Until the tables are placed, there is one piece of memory, and each table is a region of constants.
#[derive(Clone, Copy, PartialEq)]
pub enum Region {
    Scratch,
    Memory(usize),
    Constants(usize),
}

pub enum Item {
    Loop { count: i64, body: Vec<Item> },
    Instruction { op: Op, cells: Vec<Cell>, constant: u32 },
}

#[derive(Clone)]
pub struct Cell {
    pub region: Region,
    /// Each variable is the counter of the loop at that depth.
    pub offset: Linear,
}

/// Unrolling keeps the score, so it is preferred to tables of constants while the export stays this small.
const ITEMS_BEFORE_TABLES: usize = 100_000;
/// Readers of JSON refuse deep nesting, and some have no more room than this.
const DEEPEST: usize = 56;

pub fn flatten(program: &Program) -> Result<Flat> {
    Model::Grid.check_capacity(program.top_address())?;
    let truths = truth::Truths::of(program);
    let attempt = |uses_tables, room| {
        let mut writer = Rewriter {
            program,
            truths: &truths,
            rewrites: BTreeSet::new(),
            counts: Vec::new(),
            scratch_words: 0,
            tables: FxHashMap::default(),
            uses_tables,
            room,
        };
        let mut body = Vec::new();
        match writer.block(&program.main().body, &mut Bindings::new(program, program.main_id()), &mut body) {
            Ok(()) => writer.finish(body),
            Err(Stop::Failed(error)) => Err(error),
            Err(Stop::Cut(..)) => unreachable!("a cut names an enclosing loop"),
        }
    };
    match attempt(false, ITEMS_BEFORE_TABLES) {
        Err(error) if error.cause == Cause::Limit => attempt(true, limits::EXPORT_ITEMS),
        outcome => outcome,
    }
}

impl fmt::Display for Region {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Region::Scratch => out.write_str("scratch"),
            Region::Memory(0) => out.write_str("memory"),
            Region::Memory(number) => write!(out, "memory{number}"),
            Region::Constants(0) => out.write_str("constants"),
            Region::Constants(number) => write!(out, "constants{number}"),
        }
    }
}

#[derive(Clone)]
enum Stop {
    /// The loop with this counter must be cut after so many iterations, or with `None` after each.
    Cut(Var, Option<i64>),
    Failed(Diagnostic),
}

type Attempt<T> = std::result::Result<T, Stop>;

impl Stop {
    fn map_error(self, change: impl FnOnce(Diagnostic) -> Diagnostic) -> Stop {
        match self {
            Stop::Failed(error) => Stop::Failed(change(error)),
            cut => cut,
        }
    }
}

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Stop {
        Stop::Failed(error)
    }
}

/// What the variables and views of one call stand for.
struct Bindings {
    /// A variable that is not affine stops the attempt only if it is used.
    values: Vec<Attempt<Linear>>,
    views: Vec<Linear>,
}

struct Rewriter<'a> {
    program: &'a Program,
    truths: &'a truth::Truths,
    rewrites: BTreeSet<Rewrite>,
    /// Of the enclosing loops that are kept.
    counts: Vec<i64>,
    scratch_words: i64,
    /// The entries of each different table, and its number.
    tables: FxHashMap<Vec<u32>, usize>,
    uses_tables: bool,
    /// Nodes that may still be visited.
    room: usize,
}

impl Bindings {
    fn new(program: &Program, proc: ProcId) -> Bindings {
        Bindings { values: vec![Ok(Linear::default()); program.proc(proc).ranges.len()], views: Vec::new() }
    }

    fn value(&self, index: &Index) -> Attempt<Linear> {
        let mut value = Linear::of(index.constant.value());
        for (var, factor) in index.terms() {
            value.add_scaled(self.values[var.index()].as_ref().map_err(Stop::clone)?, &factor.value())?;
        }
        Ok(value)
    }
}

impl Rewriter<'_> {
    fn finish(self, body: Vec<Item>) -> Result<Flat> {
        let mut tables = vec![Vec::new(); self.tables.len()];
        for (entries, number) in self.tables {
            tables[number] = entries;
        }
        let mut flat = Flat { regions: Vec::new(), body, rewrites: self.rewrites };
        let memory = self.program.top_address().max(1) as i64;
        let sets = layout::place(&mut flat, self.scratch_words, memory, &tables)?;
        flat.body.splice(0..0, sets);
        Ok(flat)
    }

    fn spend(&mut self, items: usize) -> Result<()> {
        self.room = self.room.checked_sub(items).ok_or_else(|| {
            let message = format!("as loop JSON this program would have over {} nodes", limits::EXPORT_ITEMS);
            Cause::Limit
                .error(message)
                .hint("the format has no recursion, triangles or maps; export a smaller instance")
        })?;
        Ok(())
    }

    fn block(&mut self, nodes: &[Node], bindings: &mut Bindings, out: &mut Vec<Item>) -> Attempt<()> {
        for node in nodes {
            let place = |error: Diagnostic| error.at(node.span().unwrap_or_default());
            self.node(node, bindings, out).map_err(|stop| stop.map_error(place))?;
        }
        Ok(())
    }

    fn node(&mut self, node: &Node, bindings: &mut Bindings, out: &mut Vec<Item>) -> Attempt<()> {
        match node {
            Node::Instruction(instruction) => self.instruction(instruction, bindings, out)?,
            Node::Skip { words, .. } => self.skip(self.fixed(&bindings.value(words)?)?, out)?,
            Node::Loop(repeat) => self.repeat(repeat, bindings, out)?,
            Node::If { test, then, otherwise, .. } => {
                self.block(if self.holds(test, bindings)? { then } else { otherwise }, bindings, out)?
            }
            Node::Mode { .. } => {
                let error = Cause::Unsupported.error("loop JSON has no branches, so it cannot hold a `mode`");
                return Err(error.hint("compute every arm, and keep one result with `select`").into());
            }
            Node::Call(call) => {
                self.spend(1)?;
                self.rewrites.insert(Rewrite::Inlined);
                let mut inner = Bindings::new(self.program, call.callee);
                for (value, scalar) in inner.values.iter_mut().zip(&call.scalars) {
                    *value = bindings.value(scalar);
                }
                inner.views = call.views.iter().map(|view| self.offset(view, bindings)).collect::<Attempt<_>>()?;
                deeper(|| self.block(&self.program.proc(call.callee).body, &mut inner, out))
                    .map_err(|stop| stop.map_error(|error| error.called_from(call.span)))?;
            }
            Node::Block(body) => self.block(body, bindings, out)?,
            Node::Let { var, value, .. } => bindings.values[var.index()] = self.derive(value, bindings),
            Node::Declare(_) | Node::On(_) | Node::Claim(_) => {}
        }
        Ok(())
    }

    /// In the region of the program's own memory.
    fn offset(&self, place: &Place, bindings: &Bindings) -> Attempt<Linear> {
        let start = match place.root {
            Root::Buffer(id) => Linear::of(self.program.buffer(id).address.value() - 1),
            Root::Argument(index) => bindings.views[index as usize].clone(),
            Root::Temporary(index) => Linear::of(self.program.temporaries[index as usize].value() - 1),
        };
        Ok(start.plus(&bindings.value(&place.offset)?)?)
    }

    fn repeat(&mut self, repeat: &Loop, bindings: &mut Bindings, out: &mut Vec<Item>) -> Attempt<()> {
        let trips = self.fixed(&bindings.value(&repeat.trips)?)?;
        let depth = Var(self.counts.len() as u32);
        let mut first = 0;
        let mut count = trips;
        let mut longest = if self.counts.len() < DEEPEST { i64::MAX } else { 1 };
        while first < trips {
            self.spend(1)?;
            count = count.min(longest);
            if count == 1 {
                bindings.values[repeat.counter.index()] = Ok(Linear::of(first));
                self.block(&repeat.body, bindings, out)?;
            } else {
                bindings.values[repeat.counter.index()] = Ok(Linear::var(depth).offset(first)?);
                let mut body = Vec::new();
                let rewrites = self.rewrites.clone();
                self.counts.push(count);
                let attempt = self.block(&repeat.body, bindings, &mut body);
                self.counts.pop();
                match attempt {
                    Err(Stop::Cut(var, after)) if var == depth => {
                        self.rewrites = rewrites;
                        self.rewrites.insert(if after.is_some() { Rewrite::Split } else { Rewrite::Unrolled });
                        match after {
                            Some(after) => count = after,
                            None => longest = 1,
                        }
                        continue;
                    }
                    other => other?,
                }
                if !body.is_empty() {
                    out.push(Item::Loop { count, body });
                }
            }
            first += count;
            count = trips - first;
        }
        Ok(())
    }

    fn range(&self, counter: Var) -> Interval {
        Interval::below(self.counts[counter.index()])
    }

    fn fixed(&self, value: &Linear) -> Attempt<i64> {
        value.vars().next().map_or(Ok(value.constant), |outermost| Err(Stop::Cut(outermost, None)))
    }

    /// Otherwise cuts the counter with the longest stride after the iterations that are settled, or else after one.
    fn is_not_negative(&self, value: &Linear) -> Attempt<bool> {
        let (least, greatest) = value.extremes(|var| self.range(var));
        if least >= 0 || greatest < 0 {
            return Ok(least >= 0);
        }
        let &(var, factor) = value.terms().iter().rev().max_by_key(|(_, factor)| factor.abs()).expect("it varies");
        let pace = i128::from(factor.abs());
        let last = i128::from(self.range(var).high);
        // How far the value can move from its extreme in the first iteration before it may change sign.
        let room = if factor > 0 { -1 - (greatest - pace * last) } else { least + pace * last };
        Err(Stop::Cut(var, Some(1 + (room.max(0) / pace) as i64)))
    }

    fn holds(&self, test: &Test, bindings: &Bindings) -> Attempt<bool> {
        let inner = |test| deeper(|| self.holds(test, bindings));
        Ok(match test {
            Test::NotNegative(value) => self.is_not_negative(&bindings.value(value)?)?,
            Test::Zero(value) => {
                let value = bindings.value(value)?;
                self.is_not_negative(&value)? && self.is_not_negative(&value.scaled(&-1)?)?
            }
            Test::Not(test) => !inner(test)?,
            Test::And(a, b) => inner(a)? && inner(b)?,
            Test::Or(a, b) => inner(a)? || inner(b)?,
        })
    }

    fn derive(&self, derived: &Derived<rung_lang::traced::Int>, bindings: &Bindings) -> Attempt<Linear> {
        match derived {
            Derived::Min(a, b) | Derived::Max(a, b) => {
                let a = bindings.value(a)?;
                let b = bindings.value(b)?;
                let gap = b.clone().minus(&a)?;
                let a_is_least = gap.extremes(|var| self.range(var)).1 > 0 && self.is_not_negative(&gap)?;
                Ok(if a_is_least == matches!(derived, Derived::Min(..)) { a } else { b })
            }
            Derived::Quotient(dividend, divisor) => {
                let mut rest = bindings.value(dividend)?;
                let mut whole = Linear::default();
                let divisor = divisor.value();
                for (var, factor) in rest.terms().to_vec().into_iter().filter(|(_, factor)| factor % divisor == 0) {
                    whole.add_term(var, factor / divisor)?;
                    rest.take(var);
                }
                let first = rest.constant.div_euclid(divisor);
                let remainder = rest.offset(-first * divisor)?;
                // Both hold at the first iteration, so they are true unless they ask for a cut.
                self.is_not_negative(&remainder)?;
                self.is_not_negative(&Linear::of(divisor - 1).minus(&remainder)?)?;
                Ok(whole.offset(first)?)
            }
            Derived::Map { map, index, mask, size } => {
                let index = self.fixed(&bindings.value(index)?)?;
                let mask = self.fixed(&bindings.value(mask)?)?;
                Ok(Linear::of(map.apply(index, mask, size.value())))
            }
        }
    }
}
