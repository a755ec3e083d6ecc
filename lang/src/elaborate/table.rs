//! The tables of constants that follow loop indices in no affine way.
//!
//! A table has one entry for each combination of the loop counters and scalar arguments that it
//! follows.

use super::constant::encode;
use super::value::{Formula, Value};
use crate::affine::{Derived, Index, Var};
use crate::diagnostic::{Cause, Result};
use crate::limits;
use crate::number::{Function, Number};
use crate::program::*;
use crate::source::Span;
use crate::traced::Int;
use crate::word::Word;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeSet;

/// A table has no size until the ranges of its indices are known, and those depend on every call.
pub struct PendingTable {
    pub value: Value,
    pub span: Span,
    /// Set once its procedure is complete; the top level's stay `None`.
    pub owner: Option<ProcId>,
}

/// The tables of a program, sized but not yet filled.
pub struct Tables(Vec<Layout>);

struct Layout {
    pending: PendingTable,
    owner: ProcId,
    /// The variables that it runs over, of which the last varies fastest.
    axes: Vec<Var>,
    lets: Vec<(Var, Derived<Int>)>,
    count: usize,
}

impl PendingTable {
    pub fn bytes(value: &Value) -> usize {
        let operator = size_of::<Formula>() + size_of::<Value>();
        size_of::<Layout>() + size_of::<Table>() + operator * value.without_bits().0.width()
    }
}

impl Tables {
    /// Gives the program empty tables, and each use of one its entry.
    pub fn lay_out(program: &mut Program, pending: Vec<PendingTable>) -> Result<Tables> {
        let mut definitions = FxHashMap::default();
        let mut layouts = Vec::new();
        let mut entries = Vec::new();
        let mut all_entries = 0usize;
        let mut work = 0usize;
        for pending in pending {
            let owner = pending.owner.unwrap_or(program.main_id());
            let proc = program.proc(owner);
            let lets = definitions.entry(owner).or_insert_with(|| lets_of(proc));
            let layout = Layout::new(pending, owner, proc, lets);
            all_entries = all_entries.saturating_add(layout.count);
            work = work.saturating_add(layout.work());
            let span = layout.pending.span;
            if all_entries > limits::TABLE_ENTRIES || work > limits::TABLE_WORK {
                let need = format!("this constant needs a table of {} entries", layout.count);
                let message = format!("{need}, and the tables grow too large");
                let error = Cause::Limit.error(message).at(span);
                return Err(error.hint("make it affine in the loop indices, or compute it in cells"));
            }
            entries.push(layout.entry(proc).map_err(|error| error.at(span))?);
            layouts.push(layout);
        }
        program.tables = vec![Table::default(); layouts.len()];
        if !layouts.is_empty() {
            for proc in &mut program.procs {
                set_entries(&mut proc.body, &entries);
            }
        }
        Ok(Tables(layouts))
    }

    pub fn fill(self, program: &mut Program) -> Result<()> {
        let mut values = Vec::new();
        let mut holes_left = limits::TABLE_HOLES;
        for (id, layout) in self.0.iter().enumerate() {
            let owner = program.proc(layout.owner);
            let table = layout.fill(program.word, owner, &mut values, holes_left);
            let span = layout.pending.span;
            program.tables[id] = table.map_err(|error| error.at(span).within(&program.sources))?;
            holes_left -= program.tables[id].holes.len();
        }
        Ok(())
    }
}

fn lets_of(proc: &Proc) -> FxHashMap<Var, &Derived<Int>> {
    let mut lets = FxHashMap::default();
    each_node(&proc.body, &mut |node| {
        if let Node::Let { var, value, .. } = node {
            lets.insert(*var, &**value);
        }
    });
    lets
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

impl Layout {
    fn new(pending: PendingTable, owner: ProcId, proc: &Proc, derived: &FxHashMap<Var, &Derived<Int>>) -> Layout {
        let mut used = BTreeSet::new();
        let mut unvisited = Vec::new();
        each_index(pending.value.without_bits().0, &mut |index| unvisited.extend(index.vars()));
        while let Some(var) = unvisited.pop() {
            if used.insert(var)
                && let Some(definition) = derived.get(&var)
            {
                unvisited.extend(definition.vars());
            }
        }
        let defined = |var: &Var| Some((*var, (*derived.get(var)?).clone()));
        let lets = used.iter().filter_map(defined).collect();
        let axes: Vec<Var> = used.into_iter().filter(|var| !derived.contains_key(var)).collect();
        let lengths = axes.iter().map(|var| proc.ranges[var.index()].count() as usize);
        let count = lengths.fold(1, usize::saturating_mul);
        Layout { pending, owner, axes, lets, count }
    }

    fn work(&self) -> usize {
        let size = self.pending.value.without_bits().0.formula_size();
        self.count.saturating_mul(size + self.axes.len() + self.lets.len())
    }

    fn entry(&self, proc: &Proc) -> Result<Index> {
        let mut entry = Index::default();
        let mut stride = 1;
        for var in self.axes.iter().rev() {
            let range = proc.ranges[var.index()];
            entry.add_scaled(&Index::var(*var).offset(-range.low)?, &stride.into())?;
            stride *= range.count() as i64;
        }
        Ok(entry)
    }

    fn fill(&self, word: Word, proc: &Proc, values: &mut Vec<i64>, most_holes: usize) -> Result<Table> {
        let (value, is_raw) = self.pending.value.without_bits();
        let range = |var: &Var| proc.ranges[var.index()];
        values.resize(values.len().max(proc.ranges.len()), 0);
        for var in &self.axes {
            values[var.index()] = range(var).low;
        }
        let mut table = Table { entries: Vec::with_capacity(self.count), holes: Vec::new() };
        for at in 0..self.count {
            crate::progress::poll_between(at as u64, at as u64 + 1)?;
            for (var, derived) in &self.lets {
                values[var.index()] = derived.evaluate(values);
            }
            match number(value, values).and_then(|number| encode(word, is_raw, number)) {
                Ok(cell) => table.entries.push(cell),
                Err(error) => {
                    table.entries.push(0);
                    match table.holes.last_mut() {
                        Some((hole, _)) if hole.end == at => hole.end += 1,
                        _ => table.holes.push((at..at + 1, error.at(self.pending.span))),
                    }
                    if table.holes.len() > most_holes {
                        let why = &table.holes[0].1.message;
                        let places = format!("over {most_holes} places");
                        let message = format!("this constant has no value in {places}: {why}");
                        let hint = "give it one everywhere, as in `select(i > 0, 1.0 / i, 0)`";
                        return Err(Cause::Limit.error(message).hint(hint));
                    }
                }
            }
            for var in self.axes.iter().rev() {
                let value = &mut values[var.index()];
                *value = if *value < range(var).high { *value + 1 } else { range(var).low };
                if *value != range(var).low {
                    break;
                }
            }
        }
        Ok(table)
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
    let truth = |holds: bool| Ok(Number::Int(holds.into()));
    // The arm not taken may have no value, as in `select(i > 0, 1.0 / i, 0)`.
    match formula.function {
        None => number(item(value, values)?, values),
        Some(Function::Select) => operand(if operand(0)?.is_true() { 1 } else { 2 }),
        Some(Function::And) => truth(operand(0)?.is_true() && operand(1)?.is_true()),
        Some(Function::Or) => truth(operand(0)?.is_true() || operand(1)?.is_true()),
        Some(function) => {
            let operands = (0..formula.operands.len()).map(operand);
            function.apply(&operands.collect::<Result<SmallVec<[_; 3]>>>()?)
        }
    }
}

/// The list, or the item of one, that a chain of subscripts names.
fn item<'a>(value: &'a Value, values: &[i64]) -> Result<&'a Value> {
    let operands = match value {
        Value::Formula(formula) if formula.function.is_none() => &formula.operands,
        _ => return Ok(value),
    };
    match item(&operands[0], values)? {
        Value::List(list) => list.item(number(&operands[1], values)?.integer()?),
        other => Err(other.is_not("a list")),
    }
}
