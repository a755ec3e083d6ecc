//! Calls: binds sizes, and elaborates a procedure once per set of static arguments and layout of
//! its views.

use super::value::{Value, View};
use super::{Elaborator, OpenProc};
use crate::affine::{Index, Interval, Var};
use crate::diagnostic::{Cause, Result};
use crate::limits;
use crate::number::{Function, Number};
use crate::program::*;
use crate::source::Span;
use crate::syntax::{Expr, ExprKind, Formal, Identifier, Procedure};
use crate::traced::{Conditions, Int, Role, Scalar, Symbol};
use crate::word::Predicate;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// A procedure, named by its place in the source, with its static arguments.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key(Span, Vec<Part>);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Part {
    Int(i64),
    Real(u64),
    Scalar(Var),
    Raw,
    List(usize),
    Affine(usize),
    Formula(Option<Function>, usize),
}

/// One copy of a procedure's text.
#[derive(Default)]
pub struct Copy {
    /// `None` while its first layout is being elaborated.
    original: Option<ProcId>,
    tables: Vec<TableId>,
    /// By strides and named axes, each with the numbers that it was elaborated at.
    layouts: FxHashMap<Vec<i64>, (ProcId, Vec<Scalar>)>,
}

/// A call as the callee sees it.
#[derive(Default)]
struct Signature {
    parts: Vec<Part>,
    numbers: Vec<Scalar>,
    /// Constants and sizes, in the callee's variables.
    bindings: Vec<(Identifier, Value)>,
    /// Where each of those starts in `numbers`.
    positions: Vec<usize>,
    scalar_names: Vec<Name>,
    /// What the caller passes for each scalar.
    scalars: Vec<Index>,
    /// For each axis of each view.
    alongs: Vec<Option<Box<Along>>>,
}

/// A procedure's key, tables and variables take about as much memory as this many nodes.
const NODES_PER_PROC: usize = 6;

pub const END_RECURSION: &str =
    "recursion must end by static values: add a static `if`, and shrink a size or a `const` toward it";

impl<'a> Elaborator<'a> {
    pub(super) fn call(&mut self, name: Identifier, arguments: &[Expr], span: Span) -> Result<()> {
        let (module, procedure) = self.scope.procedure(self.proc.module, name)?;
        if arguments.len() != procedure.formals.len() {
            let name = self.scope.name(name);
            let expected = procedure.formals.len();
            let message = format!("`{name}` takes {expected} argument(s), not {}", arguments.len());
            return Err(Cause::Value.error(message));
        }
        let values = self.operands(arguments)?;
        let (mut signature, views) = self.bind_arguments(module, procedure, &values)?;
        self.meter.spend(signature.parts.len() + views.len() / 2)?;

        let axes = views.iter().flat_map(|view| &view.axes);
        let mut strides: Vec<Int> = axes.map(effective_stride).collect();
        signature.numbers.extend(strides.iter().map(Int::scalar));
        let key = Key(procedure.name.span, std::mem::take(&mut signature.parts));
        let mut layout: Vec<i64> = strides.iter().map(Int::value).collect();
        for (position, axis) in (0..).zip(views.iter().flat_map(|view| &view.axes)) {
            let along = effective_along(axis);
            if let Some(along) = &along {
                layout.extend([position, along.named_axis as i64, along.step.pin()]);
            }
            signature.alongs.push(along);
        }
        let statics = if self.owners.is_some() { signature.numbers.clone() } else { Vec::new() };
        let callee = match self.copies.get(&key).and_then(|copy| copy.layouts.get(&layout)) {
            Some((callee, numbers)) => {
                let template = self.program.proc(*callee).template.as_ref();
                for (at, number) in numbers.iter().enumerate() {
                    if template.is_none_or(|template| !template.is_symbol[at]) {
                        number.record(Predicate::Eq, &signature.numbers[at]);
                    }
                }
                *callee
            }
            None => {
                let owner = self.fresh_owner();
                let conditions = &self.program.conditions;
                let generalise = |owner| signature.generalise(owner, &mut strides, conditions);
                let template = owner.map(generalise);
                let callee = self.instantiate(module, procedure, &key, &signature, &strides, span)?;
                self.program.procs[callee.0 as usize].template = template.map(Box::new);
                let copy = self.copies.get_mut(&key).expect("instantiating made it");
                copy.layouts.insert(layout, (callee, signature.numbers));
                callee
            }
        };
        let views = views.iter().map(|view| view.first.clone()).collect();
        self.emit(Node::Call(Call { callee, views, scalars: signature.scalars, statics, span }))
    }

    /// Binds constants and sizes, and claims that the views have the shapes that the heading gives.
    fn bind_arguments(
        &mut self,
        module: usize,
        procedure: &Procedure,
        values: &[(Value, Span)],
    ) -> Result<(Signature, Vec<Rc<View>>)> {
        let outer = self.scope.open_procedure();
        let caller = std::mem::replace(&mut self.proc.module, module);
        let mut signature = Signature::default();
        let mut views = Vec::new();
        let mut sizes = Vec::new();
        for (formal, (value, span)) in procedure.formals.iter().zip(values) {
            match (formal, value) {
                (Formal::Const(name), _) if value.involves_cells() => {
                    let name = self.scope.name(*name);
                    let hint = format!("`{name}` is `const`; drop that to pass a cell");
                    return Err(value.is_not("a compile-time value").at(*span).hint(hint));
                }
                (Formal::Const(name), _) => self.pass(&mut signature, *name, value.clone())?,
                (Formal::View(_, shape), Value::View(view)) if shape.len() == view.axes.len() => {
                    views.push(view.clone());
                    for (size, axis) in shape.iter().zip(&view.axes) {
                        sizes.push((size, &axis.length, *span));
                    }
                }
                (Formal::View(name, shape), Value::View(view)) => {
                    let name = self.scope.name(*name);
                    let ranks = format!("{} axes, this {}", shape.len(), view.axes.len());
                    let error = Cause::Shape.error(format!("shapes differ: `{name}` has {ranks}"));
                    let hint = "a heading gives one size for each axis, as in `A[m, k]`";
                    return Err(error.at(*span).hint(hint));
                }
                (Formal::View(name, _), _) => {
                    let name = self.scope.name(*name);
                    let hint = format!("store it with `mem` first, or declare `const {name}`");
                    return Err(value.is_not("a cell or a view").at(*span).hint(hint));
                }
            }
        }
        let mut checked = Vec::new();
        for (size, length, span) in sizes {
            match size.kind {
                ExprKind::Name(symbol) if !self.scope.bound_here(symbol) => {
                    let name = Identifier { symbol, span: size.span };
                    self.pass(&mut signature, name, Value::index(length.clone()))?;
                }
                _ => checked.push((size, length, span)),
            }
        }
        for (size, length, span) in checked {
            let expected = self.affine(size)?;
            self.claim_length(length, &expected, span)?;
        }
        self.proc.module = caller;
        self.scope.close_block(outer);
        Ok((signature, views))
    }

    fn pass(&mut self, signature: &mut Signature, name: Identifier, value: Value) -> Result<()> {
        signature.positions.push(signature.numbers.len());
        let inside = signature.import(&value, self.scope.name(name), &self.proc.quotients)?;
        signature.bindings.push((name, inside));
        self.scope.bind(name, value)
    }

    fn instantiate(
        &mut self,
        module: usize,
        procedure: &'a Procedure,
        key: &Key,
        signature: &Signature,
        strides: &[Int],
        span: Span,
    ) -> Result<ProcId> {
        let name = self.scope.name(procedure.name);
        let endless = |message: String| Cause::Recursion.error(message).at(span).hint(END_RECURSION);
        if self.copies.get(key).is_some_and(|copy| copy.original.is_none()) {
            let fault = "calls itself with the same static arguments, and never ends";
            return Err(endless(format!("`{name}` {fault}")));
        }
        if self.proc.depth == limits::CALL_DEPTH {
            let limit = limits::CALL_DEPTH;
            return Err(endless(format!("calls of `{name}` nest more than {limit} deep")));
        }
        self.meter.grow(NODES_PER_PROC)?;
        let statics = size_of_val(&key.1[..]) + size_of_val(&signature.numbers[..]);
        let arguments = statics + size_of::<Axis>() * strides.len();
        // Lists grow by doubling, and the key is held twice while the body is elaborated.
        self.meter.keep(NODES_PER_PROC * size_of::<Node>() + 2 * arguments)?;
        let tables = self.copies.entry(key.clone()).or_default().tables.clone();
        let depth = self.proc.depth + 1;
        let vars = signature.scalars.len() as u32;
        let callee = OpenProc { module, depth, vars, tables, ..OpenProc::default() };
        let caller = std::mem::replace(&mut self.proc, callee);
        let outer = self.scope.open_procedure();
        let elaborated = self.procedure_body(procedure, signature, strides);
        let (arguments, body) = elaborated.map_err(|mut error| {
            if error.calls.is_empty() {
                for (name, value) in signature.bindings.iter().rev() {
                    if let Value::Static(number) = value {
                        let name = self.scope.name(*name);
                        error.values.retain(|(known, _)| known != &**name);
                        error = error.when(name, number.value());
                    }
                }
            }
            error.called_from(span)
        })?;
        self.scope.close_block(outer);
        let callee = std::mem::replace(&mut self.proc, caller);

        let id = ProcId(self.program.procs.len() as u32);
        let copy = self.copies.get_mut(key).expect("entered above");
        let original = *copy.original.get_or_insert(id);
        for table in &callee.tables {
            self.tables[table.0 as usize].owner = Some(original);
        }
        copy.tables = callee.tables;
        self.program.procs.push(Proc {
            name: name.clone(),
            span: procedure.name.span,
            original,
            arguments,
            scalars: signature.scalar_names.clone(),
            ranges: vec![Interval::point(0); callee.vars as usize],
            body,
            template: None,
        });
        Ok(id)
    }

    fn procedure_body(
        &mut self,
        procedure: &'a Procedure,
        signature: &Signature,
        strides: &[Int],
    ) -> Result<(Vec<Argument>, Vec<Node>)> {
        for (name, value) in &signature.bindings {
            self.scope.bind(*name, value.clone())?;
        }
        let mut arguments = Vec::new();
        let mut strides = strides.iter().cloned().zip(signature.alongs.iter().cloned());
        for formal in &procedure.formals {
            let Formal::View(name, shape) = formal else { continue };
            let mut axes = Vec::new();
            for (size, (stride, along)) in shape.iter().zip(&mut strides) {
                axes.push(Axis { length: self.affine(size)?, stride, along });
                if !self.proc.nodes.is_empty() {
                    let message = "a size in a heading must be affine in the other sizes";
                    let error = Cause::NotAffine.error(message).at(size.span);
                    return Err(error.hint("give this size a name of its own"));
                }
            }
            let root = Root::Argument(arguments.len() as u32);
            let first = Place::new(root, Index::default());
            let view = View { first, axes: axes.iter().cloned().collect() };
            self.scope.bind(*name, Value::View(view.into()))?;
            arguments.push(Argument { name: self.scope.name(*name).clone(), axes });
        }
        Ok((arguments, self.collect(|this| this.statements(&procedure.body))?))
    }
}

/// An axis with one cell moves no address, so it must not set layouts apart.
fn is_idle(axis: &Axis) -> bool {
    axis.length.as_constant().is_some_and(|length| !length.is_traced() && length.value() <= 1)
}

fn effective_stride(axis: &Axis) -> Int {
    if is_idle(axis) { Int::from(0) } else { axis.stride.clone() }
}

fn effective_along(axis: &Axis) -> Option<Box<Along>> {
    if is_idle(axis) { None } else { axis.along.clone() }
}

impl Signature {
    /// Puts symbols for the traced integers among the bindings, and if anything is traced, for
    /// every stride.
    fn generalise(&mut self, owner: u32, strides: &mut [Int], conditions: &Conditions) -> Template {
        let mut is_symbol = vec![false; self.numbers.len()];
        let mut symbol = |value: &Int, at: usize| {
            is_symbol[at] = true;
            value.as_symbol(Symbol { owner, role: Role::Static(at) }, conditions)
        };
        for ((_, value), at) in self.bindings.iter_mut().zip(&self.positions) {
            if let Value::Static(number) = value
                && let Some(integer) = number.integer().ok().filter(Int::is_traced)
            {
                *value = Value::integer(symbol(&integer, *at));
            }
        }
        if self.numbers.iter().any(Scalar::is_traced) {
            let first = self.numbers.len() - strides.len();
            for (stride, at) in strides.iter_mut().zip(first..) {
                *stride = symbol(stride, at);
            }
        }
        Template { owner, is_symbol, ends: Vec::new() }
    }

    /// Adds a value to the key, and returns it in the callee's variables.
    fn import(&mut self, value: &Value, name: &Name, quotients: &FxHashSet<Var>) -> Result<Value> {
        match value {
            Value::Index(index) => Ok(Value::Index(Index::var(self.scalar(index.clone(), name)))),
            _ => self.import_inside(value, name, quotients, &mut FxHashMap::default()),
        }
    }

    /// A formula keeps its form, and each variable in it becomes a scalar, so that its table stays
    /// as small.
    fn import_inside(
        &mut self,
        value: &Value,
        name: &Name,
        quotients: &FxHashSet<Var>,
        renamed: &mut FxHashMap<Var, Var>,
    ) -> Result<Value> {
        match value {
            Value::Static(number) => self.number(number.clone()),
            Value::List(list) => {
                self.parts.push(Part::List(list.items.len()));
                for item in &list.items {
                    self.import_inside(item, name, quotients, renamed)?;
                }
            }
            Value::Raw(inner) => {
                self.parts.push(Part::Raw);
                return Ok(Value::Raw(self.import(inner, name, quotients)?.into()));
            }
            // A table over a dividend and its quotient would take them to be independent.
            Value::Index(index) if index.vars().any(|var| quotients.contains(&var)) => {
                return self.import(value, &"".into(), quotients);
            }
            Value::Index(index) => {
                self.parts.push(Part::Affine(index.terms().len()));
                self.number(index.constant.scalar());
                let mut inside = Index::of(index.constant.clone());
                for (var, coefficient) in index.terms() {
                    let unnamed = || self.scalar(Index::var(*var), &"".into());
                    let scalar = *renamed.entry(*var).or_insert_with(unnamed);
                    self.parts.push(Part::Scalar(scalar));
                    self.number(coefficient.scalar());
                    inside.add_term(scalar, coefficient.clone())?;
                }
                return Ok(Value::Index(inside));
            }
            Value::Formula(formula) => {
                self.parts.push(Part::Formula(formula.function, formula.operands.len()));
                let import = |operand| self.import_inside(operand, name, quotients, renamed);
                let operands = formula.operands.iter().map(import);
                let operands = limits::deeper(|| operands.collect::<Result<_>>())?;
                return Value::formula(formula.function, operands);
            }
            Value::View(_) | Value::Computed(_) => unreachable!("a `const` involves no cells"),
        }
        Ok(value.clone())
    }

    fn number(&mut self, number: Scalar) {
        self.parts.push(match number.value() {
            Number::Int(value) => Part::Int(value),
            Number::Real(value) => Part::Real(value.to_bits()),
        });
        self.numbers.push(number);
    }

    fn scalar(&mut self, value: Index, name: &Name) -> Var {
        let var = Var(self.scalars.len() as u32);
        self.parts.push(Part::Scalar(var));
        self.scalars.push(value);
        self.scalar_names.push(name.clone());
        var
    }
}
