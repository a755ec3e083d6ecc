//! From a `Program` to `Code`. Short loops are unrolled and short procedures inlined, so that inner loops are flat.

use crate::code::*;
use crate::layout::Layout;
use rung_lang::affine::{Index, Var};
use rung_lang::program::{self, Constant, Instruction, LoopKind, Node, Place, Proc, Root};
use rung_lang::{Op, Predicate, Program, Word};
use rustc_hash::FxHashMap;

/// The most steps that replace one loop or call.
const SHORT: usize = 32;
/// The most that replace all of them together.
const GROWTH: usize = 1 << 20;

pub fn translate(program: &Program) -> Code {
    let layout = Layout::of(program);
    let mut tables = Program::flat(program.word, Vec::new(), Vec::new(), 0, program.sources.clone());
    tables.tables = program.tables.clone();
    let code = Code {
        word: program.word,
        routines: Vec::new(),
        registers: 2,
        cells: layout.cells,
        has_modes: false,
        constants: Vec::new(),
        tables,
        spans: Vec::new(),
        sources: program.sources.clone(),
    };
    let mut translator =
        Translator { code, layout, views: 0, variables: 0, scopes: Vec::new(), scope_of: Vec::new(), grown: 0 };
    program.procs.iter().for_each(|proc| translator.routine(proc));
    translator.code
}

struct Translator {
    code: Code,
    layout: Layout,
    views: Register,
    variables: Register,
    /// One for the arguments, then one for each loop and `Let` in force.
    scopes: Vec<Scope>,
    /// For each variable.
    scope_of: Vec<usize>,
    grown: usize,
}

#[derive(Default)]
struct Scope {
    cursors: Vec<Cursor>,
    /// By parent, variable and stride.
    known: FxHashMap<(Register, Register, i64), Register>,
}

impl Translator {
    fn routine(&mut self, proc: &Proc) {
        self.views = self.allocate(proc.arguments.len());
        self.variables = self.allocate(proc.ranges.len());
        (self.scopes, self.scope_of) = (vec![Scope::default()], vec![0; proc.ranges.len()]);
        let body = self.list(&proc.body);
        let cursors = self.leave();
        self.code.routines.push(Routine { views: self.views, variables: self.variables, cursors, body });
    }

    fn allocate(&mut self, registers: usize) -> Register {
        self.code.registers += registers;
        Register::try_from(self.code.registers - registers).expect("the size of a program is bounded")
    }

    fn enter(&mut self, var: Var) -> Register {
        self.scope_of[var.index()] = self.scopes.len();
        self.scopes.push(Scope::default());
        self.variables + var.0
    }

    fn leave(&mut self) -> Vec<Cursor> {
        self.scopes.pop().expect("a scope was entered").cursors
    }

    fn list(&mut self, nodes: &[Node]) -> Vec<Item> {
        let mut items = Vec::new();
        self.extend(&mut items, nodes);
        items
    }

    fn extend(&mut self, items: &mut Vec<Item>, nodes: &[Node]) {
        let mut lets = Vec::new();
        for node in nodes {
            match node {
                Node::Instruction(instruction) => push(items, self.step(instruction)),
                Node::Skip { words, span } => items.push(Item::Skip { words: words.clone().into(), span: *span }),
                Node::Loop(repeat) => self.repeat(items, repeat),
                Node::If { test, then, otherwise, .. } => {
                    let (then, otherwise) = (self.list(then), self.list(otherwise));
                    items.push(Item::If { test: test.clone().into(), then, otherwise });
                }
                Node::Mode { selector, arms, span } => {
                    self.code.has_modes = true;
                    let arms = arms.iter().map(|arm| self.list(arm)).collect();
                    items.push(Item::Mode { selector: self.operand(selector), arms, span: *span });
                }
                Node::Call(call) => self.call(items, call),
                Node::Block(body) => self.extend(items, body),
                Node::Let { var, value, .. } => {
                    lets.push(items.len());
                    items.push(Item::Let { register: self.enter(*var), value: value.clone(), cursors: Vec::new() });
                }
                Node::Declare(_) | Node::Claim(_) => {}
            }
        }
        for at in lets.into_iter().rev() {
            let Item::Let { cursors, .. } = &mut items[at] else { unreachable!("items stay in place") };
            *cursors = self.leave();
        }
    }

    fn repeat(&mut self, items: &mut Vec<Item>, repeat: &program::Loop) {
        let counter = self.enter(repeat.counter);
        let body = self.list(&repeat.body);
        let mut cursors = self.leave();
        if body.is_empty() {
            return;
        }
        let unrolled = repeat.trips.as_constant().and_then(|trips| {
            self.copies(&body, trips.value().max(0) as usize, |trip, register| {
                Some(match cursors.iter().find(|cursor| cursor.register == register) {
                    Some(cursor) => (cursor.parent, cursor.stride.checked_mul(trip as i64)?),
                    None => (register, 0),
                })
            })
        });
        if let Some(steps) = unrolled {
            return steps.into_iter().for_each(|step| push(items, step));
        }
        cursors.insert(0, Cursor { register: counter, parent: ZERO, variable: counter, stride: 1 });
        let index = if let LoopKind::Written(index) = &repeat.kind { Some((**index).clone()) } else { None };
        items.push(Item::Loop(Loop { trips: repeat.trips.clone(), cursors, body, index }.into()));
    }

    fn call(&mut self, items: &mut Vec<Item>, call: &program::Call) {
        let views: Vec<_> = call.views.iter().map(|view| self.operand(view)).collect();
        let callee = call.callee.0 as usize;
        if self.code.routines[callee].body.is_empty() {
            return;
        }
        let (first, body) = (self.code.routines[callee].views, std::mem::take(&mut self.code.routines[callee].body));
        let inlined = self.copies(&body, 1, |_, register| match register {
            ZERO => Some((ZERO, 0)),
            _ => views.get((register - first) as usize).map(|view| (view.register, view.offset.into())),
        });
        self.code.routines[callee].body = body;
        match inlined {
            Some(steps) => steps.into_iter().for_each(|step| push(items, step)),
            None => items.push(Item::Call { callee, views, scalars: call.scalars.clone(), span: call.span }),
        }
    }

    /// Copies of a short, flat body, in which `moved` turns each register into another and an offset. A step that
    /// can stop or that follows an index needs its loops and calls, and is not copied.
    fn copies(
        &mut self,
        body: &[Item],
        copies: usize,
        moved: impl Fn(usize, Register) -> Option<(Register, i64)>,
    ) -> Option<Vec<Step>> {
        let [Item::Steps(Steps { steps, .. })] = body else { return None };
        let size = steps.len().checked_mul(copies).filter(|size| *size <= SHORT && self.grown + size <= GROWTH)?;
        let mut result = Vec::with_capacity(size);
        for (copy, mut step) in (0..copies).flat_map(|copy| steps.iter().map(move |step| (copy, *step))) {
            match step.action {
                Action::Div(_) if self.code.word != Word::F32 => return None,
                Action::Recv(_) | Action::Evaluate(_) => return None,
                _ => {}
            }
            for operand in &mut step.operands {
                let (register, offset) = moved(copy, operand.register)?;
                *operand = Operand { register, offset: offset.checked_add(operand.offset.into())?.try_into().ok()? };
            }
            result.push(step);
        }
        self.grown += size;
        Some(result)
    }

    fn step(&mut self, instruction: &Instruction) -> Step {
        let mut operands = [Operand::default(); 4];
        for (operand, source) in operands[1..].iter_mut().zip(instruction.sources()) {
            *operand = self.operand(source);
        }
        operands[0] = instruction.target().map_or(operands[0], |target| self.operand(target));
        if matches!(instruction.op, Op::Cmp(Predicate::Gt | Predicate::Ge)) {
            operands.swap(1, 2);
        }
        let mut span = || {
            self.code.spans.push(instruction.span);
            self.code.spans.len() as u32 - 1
        };
        let action = match instruction.op {
            Op::Add => Action::Add,
            Op::Sub => Action::Sub,
            Op::Mul => Action::Mul,
            Op::Div => Action::Div(span()),
            Op::And => Action::And,
            Op::Or => Action::Or,
            Op::Xor => Action::Xor,
            Op::Cmp(Predicate::Eq) => Action::Equal,
            Op::Cmp(Predicate::Ne) => Action::Unequal,
            Op::Cmp(Predicate::Lt | Predicate::Gt) => Action::Less,
            Op::Cmp(Predicate::Le | Predicate::Ge) => Action::AtMost,
            Op::Copy => Action::Copy,
            Op::Not => Action::Not,
            Op::Abs => Action::Abs,
            Op::Select => Action::Select,
            Op::Set => self.set(instruction.constant.as_ref().expect("`set` has a constant")),
            Op::Recv | Op::Input => Action::Recv(span()),
            Op::Send | Op::Output => Action::Send,
        };
        Step { action, operands }
    }

    fn set(&mut self, constant: &Constant) -> Action {
        if let Constant::Cell(cell) = constant {
            return Action::Set(*cell);
        }
        self.code.constants.push((constant.clone(), self.variables));
        Action::Evaluate(self.code.constants.len() as u32 - 1)
    }

    fn operand(&mut self, place: &Place) -> Operand {
        match place.root {
            Root::Buffer(id) => self.sum(ZERO, self.layout.buffer(id), &place.offset),
            Root::Temporary(index) => self.sum(ZERO, self.layout.temporary(index), &place.offset),
            Root::Argument(index) => self.sum(self.views + index, 0, &place.offset),
        }
    }

    fn sum(&mut self, mut register: Register, start: i64, index: &Index) -> Operand {
        let constant = start.wrapping_add(index.constant.value());
        let offset = constant as i32;
        if constant != offset.into() {
            register = self.cursor(0, register, ONE, constant.wrapping_sub(offset.into()));
        }
        let mut terms: Vec<_> = index.terms().iter().map(|(var, stride)| (*var, stride.value())).collect();
        terms.sort_by_key(|(var, _)| self.scope_of[var.index()]);
        for (var, stride) in terms {
            register = self.cursor(self.scope_of[var.index()], register, self.variables + var.0, stride);
        }
        Operand { register, offset }
    }

    fn cursor(&mut self, scope: usize, parent: Register, variable: Register, stride: i64) -> Register {
        if let Some(register) = self.scopes[scope].known.get(&(parent, variable, stride)) {
            return *register;
        }
        let register = self.allocate(1);
        self.scopes[scope].known.insert((parent, variable, stride), register);
        self.scopes[scope].cursors.push(Cursor { register, parent, variable, stride });
        register
    }
}

fn push(items: &mut Vec<Item>, step: Step) {
    if !matches!(items.last(), Some(Item::Steps(_))) {
        items.push(Item::Steps(Steps::default()));
    }
    let Some(Item::Steps(steps)) = items.last_mut() else { unreachable!("it was just pushed") };
    steps.push(step);
}
