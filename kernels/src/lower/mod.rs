//! From a `Program` to loop nests.
//!
//! A call becomes its body. Recursion that branches is too large for that, and becomes a function
//! for each set of arrays passed. A buffer becomes an array with storage of its own, so addresses
//! play no part. `recv`, `send` and `skip` become loads and stores, whose position is affine if all
//! iterations move the tape equally far, and is otherwise read from a table.

mod inlining;
mod sharing;
mod tape;

use crate::analysis::work;
use crate::ir::*;
use crate::layout;
use crate::summary::{Summaries, Surroundings};
use inlining::Inlining;
use rung_lang::affine::{Derived, Index, Test};
use rung_lang::program::{self, BufferId, Constant, Instruction, Node, Place, ProcId, Root};
use rung_lang::traced::Int;
use rung_lang::{Cause, Diagnostic, Op, Program, Result};
use rustc_hash::FxHashMap;
use sharing::Shared;
use tape::Positions;

/// Definitions visited to compute one index.
const INDEX_SIZE: u32 = 10_000;
/// Statements after inlining and copying functions.
const STATEMENTS: usize = 4_000_000;
/// Calls, loops and blocks inside one another. The passes recurse over them, on the stacks of
/// `threads`.
const DEPTH: usize = 45_000;

/// How the back ends differ.
#[derive(Clone, Copy)]
pub enum Purpose {
    /// Every loop stays where it was written.
    AsWritten,
    /// Products with sides of at least this length lose their tiling and their copies, and the
    /// nests of a recursion on matrices of twice that side share their code.
    Host { product_side: i64 },
}

/// The tables of a program, and its top level as a loop that runs once.
pub fn lower(program: &Program, purpose: Purpose) -> Result<(Unit, Loop)> {
    top_level(program, purpose).map_err(|error| error.within(&program.sources))
}

fn top_level(program: &Program, purpose: Purpose) -> Result<(Unit, Loop)> {
    if depth(program) > DEPTH {
        return Err(too_irregular());
    }
    let vars = Vars::default();
    let mut unit = Unit { word: program.word, vars, arrays: Vec::new(), functions: Vec::new(), fixed_words: 0 };
    unit.add_array("the input".into(), 0);
    unit.add_array("the output".into(), 0);
    let add_table = |table: &program::Table| unit.add_constants(table.entries[..].into());
    let tables = program.tables.iter().map(add_table).collect();
    let mut summaries = None;
    let mut sharing_words = i64::MAX;
    if let Purpose::Host { product_side } = purpose {
        summaries = Some(Summaries::new(program, product_side));
        sharing_words = product_side.saturating_mul(2).saturating_pow(2);
    }
    let mut lowering = Lowering {
        program,
        unit,
        tables,
        inlining: inlining::choose(program, sharing_words),
        summaries,
        shared: Shared::new(sharing_words as f64),
        pinned: FxHashMap::default(),
        functions: FxHashMap::default(),
        temporaries: FxHashMap::default(),
        statements: 0,
    };
    let top = lowering.procedure(program.main_id(), Vec::new(), Vec::new())?;
    let mut unit = lowering.unit;
    for (array, words) in [INPUT, OUTPUT].into_iter().zip(&top.positions) {
        unit.array_mut(array).words = words.fixed().expect("the top level has no variables");
    }
    let top = unit.scope(top.locals, top.body);
    Ok((unit, top))
}

fn depth(program: &Program) -> usize {
    fn of_list(nodes: &[Node], procs: &[usize]) -> usize {
        let inside = |node: &Node| match node {
            Node::Call(call) => procs[call.callee.0 as usize],
            _ => node.bodies().map(|body| of_list(body, procs)).max().unwrap_or(0),
        };
        1 + nodes.iter().map(inside).max().unwrap_or(0)
    }
    let mut procs = Vec::new();
    for proc in &program.procs {
        procs.push(of_list(&proc.body, &procs));
    }
    procs[program.main_id().0 as usize]
}

fn too_irregular() -> Diagnostic {
    let message = "this program is too large or too irregular to compile";
    Cause::Unsupported.error(message).hint("use `--backend interp`")
}

struct Lowering<'a> {
    program: &'a Program,
    unit: Unit,
    tables: Vec<ArrayId>,
    inlining: Inlining,
    summaries: Option<Summaries<'a>>,
    shared: Shared,
    /// By address and size, so that every layout of a procedure passes on the same arrays.
    pinned: FxHashMap<(i64, i64), ArrayId>,
    /// By procedure and the arrays of its views.
    functions: FxHashMap<(ProcId, Vec<ArrayId>), Callable>,
    temporaries: FxHashMap<u32, Expr>,
    statements: usize,
}

/// A procedure that has become a function.
struct Callable {
    function: usize,
    /// How far it moves the tapes, in terms of its parameters.
    moves: Positions,
}

/// What the variables, views and buffers of a procedure stand for in one call.
struct Bindings {
    proc: ProcId,
    values: Vec<Form>,
    views: Vec<Cell>,
    buffers: FxHashMap<BufferId, ArrayId>,
}

/// Statements in the making. Their tape positions count from the piece's start.
#[derive(Default)]
struct Piece {
    body: Vec<Stmt>,
    locals: Vec<ArrayId>,
    positions: Positions,
}

impl Piece {
    fn append(&mut self, mut other: Piece) {
        tape::shift(&mut other.body, &self.positions);
        self.body.append(&mut other.body);
        self.locals.append(&mut other.locals);
        for (own, moved) in self.positions.iter_mut().zip(other.positions) {
            *own = moved + &*own;
        }
    }

    fn advance(&mut self, tape: ArrayId, words: Form) -> Cell {
        let position = &mut self.positions[tape.0 as usize];
        Cell { array: tape, offset: std::mem::replace(position, words + &*position) }
    }
}

impl Bindings {
    fn form(&self, index: &Index) -> Form {
        index.replace_vars(|var| self.values[var.index()].clone())
    }

    fn cell(&self, place: &Place) -> Cell {
        let offset = self.form(&place.offset);
        match place.root {
            Root::Buffer(id) => Cell { array: self.buffers[&id], offset },
            Root::Argument(at) => {
                let view = &self.views[at as usize];
                Cell { array: view.array, offset: offset + &view.offset }
            }
            Root::Temporary(_) => unreachable!("a temporary is an expression, not a cell"),
        }
    }

    fn derived(&self, vars: &mut Vars, value: &Derived<Int>) -> Form {
        match value {
            Derived::Min(a, b) => vars.min(self.form(a), self.form(b)),
            Derived::Max(a, b) => vars.max(self.form(a), self.form(b)),
            Derived::Quotient(a, divisor) => vars.quotient(self.form(a), divisor.value()),
            Derived::Map { map, index, mask, size } => {
                let index = self.form(index);
                let mask = self.form(mask);
                vars.map(*map, index, mask, size.value())
            }
        }
    }

    /// A form that is not negative exactly where the test holds.
    fn test(&self, vars: &mut Vars, test: &Test) -> Form {
        match test {
            Test::NotNegative(value) => self.form(value),
            Test::Zero(value) => vars.min(self.form(value), -self.form(value)),
            Test::Not(test) => -self.test(vars, test) - 1,
            Test::And(a, b) | Test::Or(a, b) => {
                let a = self.test(vars, a);
                let b = self.test(vars, b);
                if matches!(test, Test::And(..)) { vars.min(a, b) } else { vars.max(a, b) }
            }
        }
    }
}

impl Lowering<'_> {
    fn procedure(&mut self, id: ProcId, views: Vec<Cell>, mut values: Vec<Form>) -> Result<Piece> {
        let proc = self.program.proc(id);
        values.resize(proc.ranges.len(), Form::default());
        self.piece(&proc.body, &mut Bindings { proc: id, values, views, buffers: FxHashMap::default() })
    }

    fn piece(&mut self, nodes: &[Node], bindings: &mut Bindings) -> Result<Piece> {
        let mut piece = Piece::default();
        self.statements += nodes.len();
        if self.statements > STATEMENTS {
            return Err(too_irregular());
        }
        for node in nodes {
            let span = node.span().unwrap_or_default();
            self.node(node, bindings, &mut piece).map_err(|error| error.at(span))?;
        }
        Ok(piece)
    }

    fn node(&mut self, node: &Node, bindings: &mut Bindings, piece: &mut Piece) -> Result<()> {
        if let Some(summaries) = &mut self.summaries {
            let Bindings { proc, values, views, buffers } = &*bindings;
            let around = Surroundings { proc: *proc, values, views, buffers, span: node.span() };
            if let Some(nests) = summaries.products(&mut self.unit, node, &around) {
                piece.body.extend(nests);
                return Ok(());
            }
        }
        match node {
            Node::Instruction(instruction) => self.instruction(instruction, bindings, piece),
            Node::Skip { words, .. } => {
                piece.advance(INPUT, bindings.form(words));
            }
            Node::Loop(repeat) => piece.append(self.repeat(repeat, bindings)?),
            Node::If { test, then, otherwise, .. } => {
                let branch = self.branch(test, then, otherwise, bindings)?;
                piece.append(branch);
            }
            Node::Mode { selector, arms, .. } => piece.append(self.mode(selector, arms, bindings)?),
            Node::Call(call) => piece.append(self.call(call, bindings)?),
            Node::Block(body) => piece.append(self.piece(body, bindings)?),
            Node::Declare(id) => {
                let array = self.declare(*id, piece);
                bindings.buffers.insert(*id, array);
            }
            Node::Let { var, value, .. } => {
                let value = bindings.derived(&mut self.unit.vars, value);
                if self.unit.vars.size(&value) > INDEX_SIZE {
                    return Err(too_irregular());
                }
                bindings.values[var.index()] = value;
            }
            Node::On(_) | Node::Claim(_) => {}
        }
        Ok(())
    }

    fn declare(&mut self, id: BufferId, piece: &mut Piece) -> ArrayId {
        let buffer = self.program.buffer(id);
        let pinned = self.inlining.pinned.contains(&id);
        let key = (buffer.address.value(), buffer.words.value());
        if pinned && let Some(&array) = self.pinned.get(&key) {
            return array;
        }
        let array = self.unit.add_array(buffer.name.clone(), buffer.words.value());
        self.unit.array_mut(array).row = buffer.shape.last().copied().unwrap_or(1);
        self.unit.array_mut(array).pinned = pinned;
        if pinned {
            self.pinned.insert(key, array);
            if !self.inlining.sharing.is_empty() {
                layout::fix(&mut self.unit, array);
            }
        } else {
            piece.locals.push(array);
        }
        array
    }

    fn instruction(&mut self, instruction: &Instruction, bindings: &Bindings, piece: &mut Piece) {
        let source = |place: &Place| match place.root {
            Root::Temporary(at) => {
                let value = self.temporaries.remove(&at);
                value.expect("a temporary is written, then read once")
            }
            _ => Expr::Load(bindings.cell(place)),
        };
        let mut sources: Vec<Expr> = instruction.sources().iter().map(source).collect();
        let value = match (instruction.op, instruction.constant.as_deref()) {
            (_, Some(Constant::Cell(bits))) => Expr::Bits(*bits),
            (_, Some(Constant::Raw(value))) => Expr::Raw(bindings.form(value)),
            (_, Some(Constant::Integer(value))) => Expr::Integer(bindings.form(value)),
            (_, Some(Constant::Real(ramp))) => Expr::Real(ramp.map(&mut |index| bindings.form(index))),
            (_, Some(Constant::Table { table, entry })) => {
                let array = self.tables[table.0 as usize];
                Expr::Load(Cell { array, offset: bindings.form(entry) })
            }
            (Op::Recv | Op::Input, _) => Expr::Load(piece.advance(INPUT, 1.into())),
            (Op::Copy | Op::Send | Op::Output, _) => sources.remove(0),
            (op, _) => Expr::Apply(op, sources),
        };
        let target = match instruction.target() {
            Some(Place { root: Root::Temporary(at), .. }) => {
                self.temporaries.insert(*at, value);
                return;
            }
            Some(place) => bindings.cell(place),
            None => piece.advance(OUTPUT, 1.into()),
        };
        piece.body.push(Stmt::Assign(target, value));
    }

    fn repeat(&mut self, source: &program::Loop, bindings: &mut Bindings) -> Result<Piece> {
        let trips = bindings.form(&source.trips);
        if self.unit.vars.upper(&trips) <= 0 {
            return Ok(Piece::default());
        }
        if trips.fixed() == Some(1) {
            bindings.values[source.counter.index()] = 0.into();
            return self.piece(&source.body, bindings);
        }
        let repeat = self.unit.new_loop(trips, Some(source.span));
        bindings.values[source.counter.index()] = repeat.counter.into();
        let Piece { mut body, locals, positions } = self.piece(&source.body, bindings)?;
        let input = tape::across_loop(&mut self.unit, &repeat, &positions[0])?;
        let output = tape::across_loop(&mut self.unit, &repeat, &positions[1])?;
        tape::shift(&mut body, &[input.before_iteration, output.before_iteration]);
        if !body.is_empty() {
            body = vec![Stmt::Loop(Loop { locals, body, is_par: source.is_parallel, ..repeat })];
        }
        Ok(Piece { body, locals: Vec::new(), positions: [input.in_all, output.in_all] })
    }

    fn branch(&mut self, test: &Test, then: &[Node], otherwise: &[Node], bindings: &mut Bindings) -> Result<Piece> {
        let test = bindings.test(&mut self.unit.vars, test);
        let range = self.unit.vars.bounds(&test);
        if range.high < 0 {
            return self.piece(otherwise, bindings);
        }
        if range.low >= 0 {
            return self.piece(then, bindings);
        }
        let then = self.piece(then, bindings)?;
        let otherwise = self.piece(otherwise, bindings)?;
        let mut positions = Positions::default();
        for (at, position) in positions.iter_mut().enumerate() {
            let if_true = &then.positions[at];
            let if_false = &otherwise.positions[at];
            *position = tape::across_if(&mut self.unit, &test, if_true, if_false)?;
        }
        let locals = [then.locals, otherwise.locals].concat();
        Ok(Piece { body: vec![Stmt::If(test, [then.body, otherwise.body])], locals, positions })
    }

    fn mode(&mut self, selector: &Place, arms: &[Vec<Node>], bindings: &mut Bindings) -> Result<Piece> {
        let mut piece = Piece::default();
        let mut bodies = Vec::new();
        let selector = match selector.root {
            Root::Temporary(at) => {
                let array = self.unit.add_array("selector".into(), 1);
                let cell = Cell { array, offset: 0.into() };
                piece.locals.push(array);
                if let Some(value) = self.temporaries.remove(&at) {
                    piece.body.push(Stmt::Assign(cell.clone(), value));
                }
                cell
            }
            _ => bindings.cell(selector),
        };
        for arm in arms {
            let arm = self.piece(arm, bindings)?;
            if !bodies.is_empty() && arm.positions != piece.positions {
                return Err(too_irregular());
            }
            piece.positions = arm.positions;
            piece.locals.extend(arm.locals);
            bodies.push(arm.body);
        }
        piece.body.push(Stmt::Mode(selector, bodies));
        Ok(piece)
    }

    /// A function's arguments are the two tape positions, the offsets of the views, and the
    /// scalars.
    fn call(&mut self, call: &program::Call, bindings: &Bindings) -> Result<Piece> {
        let views: Vec<Cell> = call.views.iter().map(|view| bindings.cell(view)).collect();
        let scalars: Vec<Form> = call.scalars.iter().map(|scalar| bindings.form(scalar)).collect();
        if self.inlining.inlined[call.callee.0 as usize] {
            return self.procedure(call.callee, views, scalars);
        }
        let arrays: Vec<ArrayId> = views.iter().map(|view| view.array).collect();
        let key = (call.callee, arrays.clone());
        if !self.functions.contains_key(&key) {
            let callable = self.function(call.callee, &arrays)?;
            self.functions.insert(key.clone(), callable);
        }
        let Callable { function, moves } = &self.functions[&key];
        let mut arguments = Vec::from(Positions::default());
        arguments.extend(views.into_iter().map(|view| view.offset));
        arguments.extend(scalars);

        let mut passed = Rewrite::default();
        let parameters = &self.unit.functions[*function].parameters;
        for (parameter, value) in parameters.iter().zip(&arguments) {
            passed = passed.and(*parameter, value.clone());
        }
        let positions = moves.each_ref().map(|words| passed.form(&mut self.unit.vars, words));
        Ok(Piece { body: vec![Stmt::Call(*function, arguments)], locals: Vec::new(), positions })
    }

    fn function(&mut self, id: ProcId, arrays: &[ArrayId]) -> Result<Callable> {
        let tapes = [Interval::below(rung_lang::limits::INDEX); 2];
        let tapes = tapes.map(|range| self.unit.vars.given(range));
        let mut parameters = Vec::from(tapes);
        let mut views = Vec::new();
        for &array in arrays {
            let range = Interval::below(self.unit.array(array).words + 1);
            let offset = self.unit.vars.given(range);
            parameters.push(offset);
            views.push(Cell { array, offset: offset.into() });
        }
        let proc = self.program.proc(id);
        let mut scalars = Vec::new();
        for &range in &proc.ranges[..proc.scalars.len()] {
            let scalar = self.unit.vars.given(range);
            parameters.push(scalar);
            scalars.push(scalar.into());
        }

        let mut piece = self.procedure(id, views, scalars)?;
        tape::shift(&mut piece.body, &tapes.map(Form::from));
        if self.inlining.sharing.contains(&id) {
            self.shared.share(&mut self.unit, &mut piece.body);
        }
        let body = vec![Stmt::Loop(self.unit.scope(piece.locals, piece.body))];
        let work = work::of(&self.unit, &body);
        self.unit.functions.push(Function { parameters, body, work });
        Ok(Callable { function: self.unit.functions.len() - 1, moves: piece.positions })
    }
}
