//! Constants in instructions, and the tables of those that follow loop indices in no affine way.

use super::Elaborator;
use super::value::Value;
use crate::affine::{Derived, Index, Var};
use crate::diagnostic::{Cause, Result};
use crate::limits;
use crate::number::{Function, Number};
use crate::program::*;
use crate::source::Span;
use crate::traced::Int;
use crate::word::{Op, Word};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeSet;

/// A table cannot be filled until the ranges of its indices are known, and those depend on every call.
pub struct PendingTable {
    value: Value,
    span: Span,
    /// Set once its procedure is complete; the top level's stay `None`.
    pub owner: Option<ProcId>,
}

impl Elaborator<'_> {
    pub(super) fn constant(&mut self, value: &Value, span: Span) -> Result<Constant> {
        let word = self.program.word;
        let (plain, is_raw) = if let Value::Raw(inner) = value { (&**inner, true) } else { (value, false) };
        Ok(match plain {
            Value::Static(number) => Constant::Cell(encode(word, is_raw, number.value())?),
            Value::Index(index) if word == Word::F32 && !is_raw => Constant::Integer(index.clone()),
            Value::Index(index) => {
                let (low, high) = word.patterns().into_inner();
                self.claim(Claimed::Constant, index, &Index::of(low), Some(&Index::of(high)), span)?;
                Constant::Raw(index.clone())
            }
            _ => match ramp(plain).filter(|_| word == Word::F32 && !is_raw) {
                Some((ramp, _)) => Constant::Real(ramp),
                None => Constant::Table { table: self.table(value, span), entry: Index::default() },
            },
        })
    }

    fn table(&mut self, value: &Value, span: Span) -> TableId {
        if self.frame.tables_used == self.frame.tables.len() {
            self.frame.tables.push(TableId(self.tables.len() as u32));
            self.tables.push(PendingTable { value: value.clone(), span, owner: None });
        }
        self.frame.tables_used += 1;
        self.frame.tables[self.frame.tables_used - 1]
    }
}

fn encode(word: Word, is_raw: bool, number: Number) -> Result<u32> {
    if is_raw { word.raw(number) } else { word.encode(number) }
}

/// The value as a ramp, with a bound on its magnitude. One that might not be finite is left to a table, which finds out.
fn ramp(value: &Value) -> Option<(Ramp, f64)> {
    let formula = match value {
        Value::Static(number) => return Some((Ramp::Literal(number.value().real()), number.value().real().abs())),
        Value::Index(index) => return Some((Ramp::Integer(index.clone()), limits::INDEX as f64)),
        Value::Formula(formula) => formula,
        _ => return None,
    };
    let inner = |value| limits::deeper(|| ramp(value));
    let (op, (a, a_bound), (b, b_bound)) = match (formula.function?, &formula.operands[..]) {
        (Function::Real, [operand]) => return inner(operand),
        (Function::Neg, [operand]) => (Op::Mul, (Ramp::Literal(-1.0), 1.0), inner(operand)?),
        // An integer operator on two affine operands made a formula only because its result is not affine.
        (_, [a, b]) if a.is_affine() && b.is_affine() => return None,
        (Function::Add, [a, b]) => (Op::Add, inner(a)?, inner(b)?),
        (Function::Sub, [a, b]) => (Op::Sub, inner(a)?, inner(b)?),
        (Function::Mul, [a @ Value::Static(_), b] | [a, b @ Value::Static(_)]) => (Op::Mul, inner(a)?, inner(b)?),
        (Function::Div, [a, b @ Value::Static(_)]) => (Op::Div, inner(a)?, inner(b)?),
        _ => return None,
    };
    let bound = match op {
        Op::Mul => a_bound * b_bound,
        Op::Div => a_bound / b_bound,
        _ => a_bound + b_bound,
    };
    bound.is_finite().then(|| (Ramp::Binary(op, a.into(), b.into()), bound))
}

/// Fills each table with one entry for each combination of the loop counters and scalar arguments that it follows.
pub fn tabulate(program: &mut Program, pending: &[PendingTable]) -> Result<()> {
    let mut owners = FxHashMap::default();
    let (mut entries, mut budget) = (Vec::new(), Budget { entries: limits::TABLE_ENTRIES, work: limits::TABLE_WORK });
    let mut tables = Vec::new();
    for table in pending {
        let id = table.owner.unwrap_or(program.main_id());
        let owner = owners.entry(id).or_insert_with(|| Owner::new(program.proc(id)));
        let (filled, entry) = owner.fill(program.word, table, &mut budget).map_err(|error| error.at(table.span))?;
        tables.push(filled);
        entries.push(entry);
    }
    program.tables = tables;
    if !pending.is_empty() {
        program.procs.iter_mut().for_each(|proc| set_entries(&mut proc.body, &entries));
    }
    Ok(())
}

fn set_entries(nodes: &mut [Node], entries: &[Index]) {
    for node in nodes {
        if let Node::Instruction(Instruction { constant: Some(constant), .. }) = node
            && let Constant::Table { table, entry } = &mut **constant
        {
            *entry = entries[table.0 as usize].clone();
        }
        node.bodies_mut().for_each(|body| set_entries(body, entries));
    }
}

struct Budget {
    entries: usize,
    work: usize,
}

/// The variables of a procedure that has tables.
struct Owner<'a> {
    proc: &'a Proc,
    derived: FxHashMap<Var, &'a Derived<Int>>,
    values: Vec<i64>,
}

impl<'a> Owner<'a> {
    fn new(proc: &'a Proc) -> Owner<'a> {
        let mut derived = FxHashMap::default();
        each_node(&proc.body, &mut |node| {
            if let Node::Let { var, value, .. } = node {
                derived.insert(*var, &**value);
            }
        });
        Owner { proc, derived, values: vec![0; proc.ranges.len()] }
    }

    fn fill(&mut self, word: Word, pending: &PendingTable, budget: &mut Budget) -> Result<(Table, Index)> {
        let (value, is_raw) =
            if let Value::Raw(inner) = &pending.value { (&**inner, true) } else { (&pending.value, false) };
        let (mut used, mut unvisited) = (BTreeSet::new(), Vec::new());
        each_index(value, &mut |index| unvisited.extend(index.vars()));
        while let Some(var) = unvisited.pop() {
            if used.insert(var) {
                unvisited.extend(self.derived.get(&var).into_iter().flat_map(|derived| derived.vars()));
            }
        }
        let (lets, axes): (Vec<Var>, Vec<Var>) = used.iter().partition(|var| self.derived.contains_key(var));
        let range = |var: &Var| self.proc.ranges[var.index()];
        let count = axes.iter().fold(1usize, |count, var| count.saturating_mul(range(var).count() as usize));
        let size = if let Value::Formula(formula) = value { formula.size } else { 1 };
        let left =
            budget.entries.checked_sub(count).zip(budget.work.checked_sub(count.saturating_mul(size + used.len())));
        (budget.entries, budget.work) = left.ok_or_else(|| {
            let message = format!("this constant needs a table of {count} entries, and the tables grow too large");
            Cause::Limit.error(message).hint("make it affine in the loop indices, or compute it in cells")
        })?;

        let (mut entry, mut stride) = (Index::default(), 1);
        for var in axes.iter().rev() {
            entry.add_scaled(&Index::var(*var).offset(-range(var).low)?, &stride.into())?;
            stride *= range(var).count() as i64;
            self.values[var.index()] = range(var).low;
        }
        let mut table = Table { entries: Vec::with_capacity(count), holes: Vec::new() };
        for at in 0..count {
            lets.iter().for_each(|var| self.values[var.index()] = self.derived[var].evaluate(&self.values));
            match number(value, &self.values).and_then(|number| encode(word, is_raw, number)) {
                Ok(cell) => table.entries.push(cell),
                Err(error) => {
                    table.entries.push(0);
                    match table.holes.last_mut() {
                        Some((hole, _)) if hole.end == at => hole.end += 1,
                        _ => table.holes.push((at..at + 1, error.at(pending.span))),
                    }
                }
            }
            for var in axes.iter().rev() {
                let value = &mut self.values[var.index()];
                *value = if *value < range(var).high { *value + 1 } else { range(var).low };
                if *value != range(var).low {
                    break;
                }
            }
        }
        Ok((table, entry))
    }
}

fn each_index(value: &Value, visit: &mut impl FnMut(&Index)) {
    match value {
        Value::Index(index) => visit(index),
        Value::Formula(formula) => {
            limits::deeper(|| formula.operands.iter().for_each(|inner| each_index(inner, visit)))
        }
        _ => {}
    }
}

fn number(value: &Value, values: &[i64]) -> Result<Number> {
    let formula = match value {
        Value::Static(number) => return Ok(number.value()),
        Value::Index(index) => return Ok(Number::Int(index.evaluate(values))),
        Value::Formula(formula) => formula,
        _ => return Err(value.is_not("a number")),
    };
    let operand = |at: usize| limits::deeper(|| number(&formula.operands[at], values));
    // The arm not taken may have no value, as in `select(i > 0, 1.0 / i, 0)`.
    match formula.function {
        None => number(item(value, values)?, values),
        Some(Function::Select) => operand(if operand(0)?.is_true() { 1 } else { 2 }),
        Some(Function::And) => Ok(Number::Int((operand(0)?.is_true() && operand(1)?.is_true()).into())),
        Some(Function::Or) => Ok(Number::Int((operand(0)?.is_true() || operand(1)?.is_true()).into())),
        Some(function) => {
            function.apply(&(0..formula.operands.len()).map(operand).collect::<Result<SmallVec<[_; 3]>>>()?)
        }
    }
}

/// The list, or the item of one, that a chain of subscripts names.
fn item<'a>(value: &'a Value, values: &[i64]) -> Result<&'a Value> {
    match value {
        Value::Formula(formula) if formula.function.is_none() => match item(&formula.operands[0], values)? {
            Value::List(list) => list.item(number(&formula.operands[1], values)?.integer()?),
            other => Err(other.is_not("a list")),
        },
        _ => Ok(value),
    }
}
