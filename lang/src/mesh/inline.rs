//! Makes the plan of a tiled program.

use super::HOME;
use super::plan::*;
use crate::affine::{Derived, Index, Known, Test, Var};
use crate::diagnostic::{Cause, Result};
use crate::limits;
use crate::program::*;
use crate::source::Span;
use crate::traced::Int;
use crate::word::Op;
use rustc_hash::FxHashMap;

/// A call whose views are `opened` is inlined, even if it could be a routine.
pub fn inline(program: &Program, opened: &dyn Fn(&[Cell]) -> bool) -> Result<Plan> {
    let mut inliner = Inliner {
        program,
        opened,
        habits: habits(program),
        plan: Plan::default(),
        routines: FxHashMap::default(),
        known: Known::default(),
        activations: Vec::new(),
        lodgings: FxHashMap::default(),
        running: HOME.map(Index::of),
        site: Site {
            span: Span::default(),
            proc: program.main_id(),
            region: Region::of_proc(program.main_id()),
            call: None,
        },
        in_routine: false,
        acts: 0,
    };
    let mut main = Vec::new();
    inliner.activate(program.main_id(), Vec::new(), Vec::new(), &mut main)?;
    Ok(Plan { main, ..inliner.plan })
}

/// What a procedure does, with all that it calls.
struct Habits {
    /// It has no `on`, no `par` and no use of a tape, and none of its views spans tiles.
    stays_on_one_tile: bool,
    /// For each view.
    writes: Vec<bool>,
}

fn habits(program: &Program) -> Vec<Habits> {
    let mut all: Vec<Habits> = Vec::new();
    for proc in &program.procs {
        let mut axes = proc.arguments.iter().flat_map(|view| &view.axes);
        let mut stays_on_one_tile = axes.all(|axis| axis.along.is_none());
        let mut writes = vec![false; proc.arguments.len()];
        each_node(&proc.body, &mut |node| {
            stays_on_one_tile &= match node {
                Node::Instruction(instruction) => !matches!(instruction.op, Op::Recv | Op::Send),
                Node::Loop(repeat) => !repeat.is_parallel,
                Node::Call(call) => all[call.callee.0 as usize].stays_on_one_tile,
                Node::Declare(id) => program.buffer(*id).home.is_none(),
                _ => !matches!(node, Node::On(_)),
            };
            for (position, place) in node.places().iter().enumerate() {
                if let Root::Argument(view) = place.root {
                    writes[view as usize] |= is_written(node, position, &all);
                }
            }
        });
        all.push(Habits { stays_on_one_tile, writes });
    }
    all
}

/// Whether a node writes one of its places.
fn is_written(node: &Node, position: usize, habits: &[Habits]) -> bool {
    match node {
        Node::Instruction(instruction) => position == instruction.op.reads(),
        Node::Call(call) => habits[call.callee.0 as usize].writes[position],
        _ => false,
    }
}

struct Inliner<'a> {
    program: &'a Program,
    opened: &'a dyn Fn(&[Cell]) -> bool,
    habits: Vec<Habits>,
    plan: Plan,
    routines: FxHashMap<ProcId, usize>,
    known: Known,
    /// The calls being inlined, innermost last.
    activations: Vec<Activation>,
    /// Of each buffer, at its latest declaration.
    lodgings: FxHashMap<BufferId, Lodging>,
    running: Tile,
    site: Site,
    in_routine: bool,
    acts: usize,
}

struct Activation {
    /// Each variable of the procedure, in those of the plan.
    values: Vec<Index>,
    /// The first cell of each view.
    views: Vec<Cell>,
}

enum Lodging {
    Tile(Tile),
    /// By its `Home`, which is in the variables of the activation at this depth.
    Spread(usize),
}

impl Inliner<'_> {
    fn activate(&mut self, id: ProcId, mut values: Vec<Index>, views: Vec<Cell>, acts: &mut Vec<Act>) -> Result<()> {
        let proc = self.program.proc(id);
        self.grow(proc.ranges.len() / VARIABLES_PER_ACT)?;
        values.resize(proc.ranges.len(), Index::default());
        self.activations.push(Activation { values, views });
        let outer = self.site;
        self.site = Site { proc: id, region: Region::of_proc(id), ..outer };
        limits::deeper(|| self.nodes(&proc.body, acts))?;
        self.site = outer;
        self.activations.pop();
        Ok(())
    }

    fn grow(&mut self, acts: usize) -> Result<()> {
        self.acts += acts;
        if self.acts <= limits::INLINED_SIZE {
            return Ok(());
        }
        let limit = limits::INLINED_SIZE;
        let message = format!("with the calls that reach other tiles inlined, the program has over {limit} nodes");
        Err(Cause::Limit.error(message).hint("copy the data to the running tile, and pass that copy"))
    }

    /// A list of its own, whose variables end with it.
    fn scoped(&mut self, build: impl FnOnce(&mut Self, &mut Vec<Act>) -> Result<()>) -> Result<Vec<Act>> {
        let outer = self.known.count();
        let mut acts = Vec::new();
        limits::deeper(|| build(self, &mut acts))?;
        self.known.truncate(outer);
        Ok(acts)
    }

    fn nodes(&mut self, nodes: &[Node], acts: &mut Vec<Act>) -> Result<()> {
        for (position, node) in nodes.iter().enumerate() {
            self.site.span = node.span().unwrap_or(self.site.span);
            if let Node::On(on) = node {
                return self.on(on, &nodes[position + 1..], acts);
            }
            self.node(node, acts).map_err(|error| error.at_node(node))?;
        }
        Ok(())
    }

    fn on(&mut self, on: &On, rest: &[Node], acts: &mut Vec<Act>) -> Result<()> {
        let tile = self.tile(&on.tile, self.innermost())?;
        let outer_tile = std::mem::replace(&mut self.running, tile);
        let outer_region = std::mem::replace(&mut self.site.region, Region::of_on(self.program, on));
        let site = self.site;
        let body = self.scoped(|this, body| this.nodes(rest, body))?;
        self.site.region = outer_region;
        let tile = std::mem::replace(&mut self.running, outer_tile);
        acts.push(Act::On { tile, body, site });
        Ok(())
    }

    fn node(&mut self, node: &Node, acts: &mut Vec<Act>) -> Result<()> {
        self.grow(1)?;
        let site = self.site;
        match node {
            Node::Instruction(instruction) => {
                let cells = self.cells(node, acts)?;
                acts.push(Act::Instruction { op: instruction.op, cells, site });
            }
            Node::Loop(repeat) => {
                let order = if repeat.is_parallel { Order::Parallel } else { Order::Serial };
                self.repeat(repeat, order, acts, |this, body| this.nodes(&repeat.body, body))?;
            }
            Node::If { test, then, otherwise, .. } => {
                let test = self.test(test)?;
                let then = self.scoped(|this, arm| this.nodes(then, arm))?;
                let otherwise = self.scoped(|this, arm| this.nodes(otherwise, arm))?;
                acts.push(Act::If { test, then, otherwise });
            }
            Node::Call(call) => {
                let cells = self.cells(node, acts)?;
                self.call(call, cells, acts)?;
            }
            Node::Block(body) => self.nodes(body, acts)?,
            Node::Declare(id) if !self.in_routine => self.declare(*id, acts)?,
            Node::Let { var, value, .. } => self.define(*var, value, self.innermost(), acts)?,
            Node::Declare(_) | Node::Claim(_) => {}
            Node::On(_) => unreachable!("`nodes` takes it with the rest of its list"),
            Node::Skip { .. } | Node::Mode { .. } => unreachable!("a tiled program has none"),
        }
        Ok(())
    }

    fn repeat(
        &mut self,
        repeat: &Loop,
        order: Order,
        acts: &mut Vec<Act>,
        inside: impl FnOnce(&mut Self, &mut Vec<Act>) -> Result<()>,
    ) -> Result<()> {
        let site = self.site;
        let depth = self.innermost();
        let trips = self.value(&repeat.trips, depth)?;
        let counter = Var(self.plan.variables.len() as u32);
        self.activations[depth].values[repeat.counter.index()] = Index::var(counter);
        let index = match &repeat.kind {
            LoopKind::Written(index) => Some((index.0.clone(), self.value(&index.1, depth)?)),
            _ => None,
        };
        self.plan.variables.push(Variable::Counter(index));
        let body = self.scoped(inside)?;
        acts.push(Act::Loop(Repeat { counter, trips, order, body, site }));
        Ok(())
    }

    fn call(&mut self, call: &Call, cells: Vec<Cell>, acts: &mut Vec<Act>) -> Result<()> {
        let scalars = call.scalars.iter().map(|scalar| self.value(scalar, self.innermost()));
        let scalars = scalars.collect::<Result<Vec<_>>>()?;
        let mut is_routine = self.habits[call.callee.0 as usize].stays_on_one_tile && !(self.opened)(&cells);
        for cell in &cells {
            is_routine &= cell.lies_on(&self.running)?;
        }
        let site = self.site;
        if is_routine {
            let routine = self.routine(call.callee).map_err(|error| error.called_from(call.span))?;
            acts.push(Act::Call { routine, scalars, cells, site });
            return Ok(());
        }
        self.site.call = Some(self.plan.calls.len() as u32);
        self.plan.calls.push((call.span, site.call));
        self.activate(call.callee, scalars, cells, acts).map_err(|error| error.called_from(call.span))?;
        self.site = site;
        Ok(())
    }

    fn routine(&mut self, proc: ProcId) -> Result<usize> {
        if let Some(number) = self.routines.get(&proc) {
            return Ok(*number);
        }
        let mut scalars = Vec::new();
        for _ in &self.program.proc(proc).scalars {
            scalars.push(Var(self.plan.variables.len() as u32));
            self.plan.variables.push(Variable::Scalar);
        }
        let values = scalars.iter().map(|scalar| Index::var(*scalar)).collect();
        let was_in_routine = std::mem::replace(&mut self.in_routine, true);
        let outer_call = self.site.call.take();
        let body = self.scoped(|this, body| this.activate(proc, values, Vec::new(), body))?;
        self.site.call = outer_call;
        self.in_routine = was_in_routine;
        self.routines.insert(proc, self.plan.routines.len());
        self.plan.routines.push(Routine { proc, scalars, body });
        Ok(self.plan.routines.len() - 1)
    }

    fn declare(&mut self, id: BufferId, acts: &mut Vec<Act>) -> Result<()> {
        let buffer = self.program.buffer(id);
        self.site.span = buffer.span;
        let Some(home) = &buffer.home else {
            self.lodgings.insert(id, Lodging::Tile(self.running.clone()));
            acts.push(Act::Declare { buffer: id, tile: self.running.clone(), site: self.site });
            return Ok(());
        };
        self.lodgings.insert(id, Lodging::Spread(self.innermost()));
        self.declare_shares(id, home, &home.nest, acts)
    }

    fn declare_shares(&mut self, id: BufferId, home: &Home, nest: &[Node], acts: &mut Vec<Act>) -> Result<()> {
        if let [Node::Loop(axis)] = nest {
            return self
                .repeat(axis, Order::Spread, acts, |this, body| this.declare_shares(id, home, &axis.body, body));
        }
        self.nodes(nest, acts)?;
        let tile = self.tile(&home.tile, self.innermost())?;
        let site = Site { span: self.program.buffer(id).span, ..self.site };
        acts.push(Act::Declare { buffer: id, tile, site });
        Ok(())
    }

    fn cells(&mut self, node: &Node, acts: &mut Vec<Act>) -> Result<Vec<Cell>> {
        let places = if self.in_routine { &[] } else { node.places() };
        self.grow(places.len())?;
        let mut cells = Vec::with_capacity(places.len());
        for (position, place) in places.iter().enumerate() {
            let is_written = is_written(node, position, &self.habits);
            cells.push(Cell { is_written, ..self.cell(place, acts)? });
        }
        Ok(cells)
    }

    fn cell(&mut self, place: &Place, acts: &mut Vec<Act>) -> Result<Cell> {
        let depth = self.innermost();
        let mut cell = match place.root {
            Root::Argument(view) => self.activations[depth].views[view as usize].clone(),
            root => Cell {
                root,
                named: Vec::new(),
                offset: Index::default(),
                tile: self.running.clone(),
                is_written: false,
            },
        };
        cell.offset = cell.offset.plus(&self.value(&place.offset_in_tile()?, depth)?)?;
        let Root::Buffer(id) = cell.root else { return Ok(cell) };
        let declaring = match &self.lodgings[&id] {
            Lodging::Spread(declaring) => *declaring,
            Lodging::Tile(tile) => return Ok(Cell { tile: tile.clone(), ..cell }),
        };
        let home = self.program.buffer(id).home.as_ref().expect("it is spread");
        cell.named.resize(home.axes.len(), Index::default());
        for (subscript, step) in cell.named.iter_mut().zip(place.across.iter().flat_map(|across| &across.steps)) {
            subscript.add_scaled(&self.value(step, depth)?, &1.into())?;
        }
        for ((counter, _), subscript) in home.axes.iter().zip(&cell.named) {
            self.activations[declaring].values[counter.index()] = subscript.clone();
        }
        for (var, value) in home.definitions() {
            self.define(var, value, declaring, acts)?;
        }
        cell.tile = self.tile(&home.tile, declaring)?;
        Ok(cell)
    }

    fn innermost(&self) -> usize {
        self.activations.len() - 1
    }

    /// `index` is in the variables of the activation at this depth.
    fn value(&self, index: &Index, depth: usize) -> Result<Index> {
        let mut value = Index::of(index.constant.clone());
        for (var, factor) in index.terms() {
            value.add_scaled(&self.activations[depth].values[var.index()], factor)?;
        }
        Ok(value)
    }

    fn tile(&self, [column, row]: &Tile, depth: usize) -> Result<Tile> {
        Ok([self.value(column, depth)?, self.value(row, depth)?])
    }

    fn test(&self, test: &Test) -> Result<Test> {
        let inner = |test| limits::deeper(|| self.test(test)).map(Box::new);
        Ok(match test {
            Test::NotNegative(value) => Test::NotNegative(self.value(value, self.innermost())?),
            Test::Zero(value) => Test::Zero(self.value(value, self.innermost())?),
            Test::Not(test) => Test::Not(inner(test)?),
            Test::And(a, b) => Test::And(inner(a)?, inner(b)?),
            Test::Or(a, b) => Test::Or(inner(a)?, inner(b)?),
        })
    }

    fn define(&mut self, var: Var, derived: &Derived<Int>, depth: usize, acts: &mut Vec<Act>) -> Result<()> {
        let mut derived = derived.clone();
        for operand in derived.operands_mut() {
            *operand = self.value(operand, depth)?;
        }
        self.activations[depth].values[var.index()] = self.derive(derived, acts)?;
        Ok(())
    }

    /// A quotient leaves out the terms that it divides exactly, so that those cancel in a remainder.
    fn derive(&mut self, value: Derived<Int>, acts: &mut Vec<Act>) -> Result<Index> {
        let Derived::Quotient(mut dividend, divisor) = value else { return self.name(value, acts) };
        if let Some(quotient) = dividend.whole_quotient(&divisor)? {
            return Ok(quotient);
        }
        let mut whole = Index::default();
        for (var, factor) in dividend.terms().to_vec() {
            if !factor.is_traced() && !divisor.is_traced() && factor.value() % divisor.value() == 0 {
                dividend.take(var);
                whole.add_term(var, (factor.value() / divisor.value()).into())?;
            }
        }
        whole.plus(&self.name(Derived::Quotient(dividend, divisor), acts)?)
    }

    fn name(&mut self, value: Derived<Int>, acts: &mut Vec<Act>) -> Result<Index> {
        if value.vars().next().is_none() {
            // It has no variable to tie it to one routine, so no other may find it among the known.
            return self.fresh(value, acts);
        }
        match self.known.name(&value, Var(self.plan.variables.len() as u32))? {
            (var, false) => Ok(Index::var(var)),
            (_, true) => self.fresh(value, acts),
        }
    }

    fn fresh(&mut self, value: Derived<Int>, acts: &mut Vec<Act>) -> Result<Index> {
        self.grow(1)?;
        let var = Var(self.plan.variables.len() as u32);
        self.plan.variables.push(Variable::Derived(value.map(Index::plain)?));
        acts.push(Act::Let { var, value });
        Ok(Index::var(var))
    }
}

/// So many variables of an activation count as one act toward the limit.
const VARIABLES_PER_ACT: usize = 16;

impl Cell {
    /// How many columns and rows it lies from a tile.
    pub fn displacement(&self, [column, row]: &Tile) -> Result<Tile> {
        Ok([self.tile[0].clone().minus(column)?, self.tile[1].clone().minus(row)?])
    }

    /// True only if it lies there at every value of the variables.
    pub fn lies_on(&self, tile: &Tile) -> Result<bool> {
        let is_zero = |gap: &Index| gap.as_constant().is_some_and(|gap| gap.equals(0));
        Ok(self.displacement(tile)?.iter().all(is_zero))
    }
}
