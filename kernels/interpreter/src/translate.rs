//! From a `Program` to `Code`. Short loops are unrolled, and short procedures inlined.

use crate::assembler::{Assembler, SHORT};
use crate::code::*;
use crate::layout::Layout;
use crate::registers::Registers;
use rung_lang::affine::{Derived, Index, Test, Var};
use rung_lang::program::{Call, Constant, Instruction, Loop, LoopKind, Node, Place, Proc, Root};
use rung_lang::source::Span;
use rung_lang::traced::Int;
use rung_lang::{Op, Predicate, Program, Word};
use std::ops::Range;

/// With fewer trips, a loop of one command is better unrolled.
const SWEEP: u64 = 3;

pub fn translate(program: &Program) -> Code {
    let mut translator = Translator {
        layout: Layout::of(program),
        out: Assembler::default(),
        registers: Registers::new(),
        routines: Vec::new(),
        views: 0,
        here: Site::default(),
        constants: Vec::new(),
        sites: Vec::new(),
        loops: Vec::new(),
        proc: program.main(),
    };
    translator.out.real = program.word == Word::F32;
    for (id, proc) in program.each_proc() {
        translator.routine(proc, id == program.main_id());
    }
    let Translator { layout, out, registers, routines, constants, sites, loops, .. } = translator;
    let mut shell = Program::flat(program.word, Vec::new(), Vec::new(), 0, program.sources.clone());
    shell.tables = program.tables.clone();
    Code {
        has_modes: out.commands.iter().any(|command| matches!(command.action, Action::Mode { .. })),
        commands: out.commands,
        start: routines.last().expect("there is a top level").entry,
        cursors: registers.cursors,
        registers: registers.values,
        cells: layout.cells,
        constants,
        sites,
        loops,
        shell,
    }
}

struct Translator<'a> {
    layout: Layout,
    out: Assembler,
    registers: Registers,
    routines: Vec<Routine>,
    proc: &'a Proc,
    /// The register of the procedure's first view.
    views: Register,
    here: Site,
    constants: Vec<(Constant, Register)>,
    sites: Vec<Site>,
    loops: Vec<WrittenLoop>,
}

#[derive(Clone)]
struct Routine {
    entry: Label,
    body: Range<usize>,
    link: Register,
    views: Register,
    variables: Register,
}

#[derive(PartialEq)]
enum Unrolled {
    Whole,
    LoopIsLeft,
}

impl<'a> Translator<'a> {
    fn routine(&mut self, proc: &'a Proc, is_main: bool) {
        let link = self.registers.allocate(1);
        self.proc = proc;
        self.views = self.registers.allocate(proc.arguments.len());
        self.registers.begin(proc);
        let variables = self.registers.variables;
        self.here = Site { variables, link: (!is_main).then_some(link), ..Site::default() };
        let first = self.out.control(Action::Halt, &[]);
        self.list(&proc.body);
        let cursors = self.registers.leave();
        self.out.commands[first].action = Action::Place(cursors);
        let ending = if is_main { Action::Halt } else { Action::Return };
        let last = self.out.control(ending, &[link.into()]);
        // With no cursors to place, a call starts just after that.
        let entry = first as Label + Label::from(cursors.first == cursors.end);
        let body = first + 1..last;
        self.routines.push(Routine { entry, body, link, views: self.views, variables });
    }

    fn list(&mut self, nodes: &[Node]) {
        let mut lets = Vec::new();
        for node in nodes {
            match node {
                Node::Instruction(instruction) => self.instruction(instruction),
                Node::Skip { words, span } => {
                    let words = self.value(words);
                    let site = self.site(*span);
                    self.out.control(Action::Skip(site), &[ZERO.into(), words]);
                }
                Node::Loop(repeat) => self.repeat(repeat),
                Node::If { test, then, otherwise, .. } => self.branch(test, then, otherwise),
                Node::Mode { selector, arms, span } => self.mode(selector, arms, *span),
                Node::Call(call) => self.call(call),
                Node::Block(body) => self.list(body),
                Node::Let { var, value, .. } => match self.proc.ranges[var.index()].as_point() {
                    Some(value) => self.registers.fix(*var, value),
                    None => lets.push(self.define(*var, value)),
                },
                Node::Declare(_) | Node::On(_) | Node::Claim(_) => {}
            }
        }
        for (command, function) in lets.into_iter().rev() {
            let cursors = self.registers.leave();
            self.out.commands[command].action = Action::Let { function, cursors };
        }
    }

    /// Gives the command, which is completed once its cursors are known.
    fn define(&mut self, var: Var, value: &Derived<Int>) -> (usize, Function) {
        let mut sources: Vec<_> = value.operands().map(|operand| self.value(operand)).collect();
        let (function, constant) = match value {
            Derived::Min(..) => (Function::Min, 0),
            Derived::Max(..) => (Function::Max, 0),
            Derived::Quotient(_, divisor) => (Function::Quotient, divisor.value()),
            Derived::Map { map, size, .. } => (Function::Map(*map), size.value()),
        };
        sources.push(self.value(&Index::of(constant)));
        sources.insert(0, self.registers.enter(var).into());
        (self.out.control(Action::Halt, &sources), function)
    }

    fn repeat(&mut self, repeat: &Loop) {
        let mut trips = self.value(&repeat.trips);
        let outer = self.here.within;
        if let LoopKind::Written(written) = &repeat.kind {
            let (name, index) = (**written).clone();
            self.here.within = Some(self.loops.len() as u32);
            self.loops.push(WrittenLoop { name, index, within: outer });
        }
        let counter = self.registers.enter(repeat.counter).into();
        let first = self.out.control(Action::Halt, &[counter, trips]);
        self.list(&repeat.body);
        let cursors = self.registers.leave();
        self.here.within = outer;

        let own = &self.registers.cursors[cursors.first as usize..];
        let most = self.proc.ranges[repeat.counter.index()].count();
        if (SWEEP..=STRETCH).contains(&most) && self.out.sweep(first, trips, own) {
            return;
        }
        if self.unroll(first, &mut trips, cursors) == Unrolled::Whole {
            return;
        }
        self.out.commands[first].operands[1] = trips;
        self.out.control(Action::Next { cursors, body: first as Label + 1 }, &[counter, trips]);
        self.out.commands[first].action = Action::Enter { cursors, exit: self.out.label() };
    }

    /// Copies the body of the loop that begins at `first` as often as fits and divides the trips.
    fn unroll(&mut self, first: usize, trips: &mut Operand, cursors: Cursors) -> Unrolled {
        let body = first + 1..self.out.commands.len();
        if trips.register != ZERO && !body.is_empty() {
            return Unrolled::LoopIsLeft;
        }
        let count = trips.offset.max(0) as usize;
        let own = &mut self.registers.cursors[cursors.first as usize..];
        let divisors = (2..=SHORT).rev().filter(|&factor| count.is_multiple_of(factor));
        for factor in [count].into_iter().chain(divisors) {
            let is_whole = factor == count;
            let moved = |trip: usize, register| {
                let Some(cursor) = Cursor::of(register, own) else { return Some((register, 0)) };
                let offset = cursor.stride.checked_mul(trip as i64)?;
                Some((if is_whole { cursor.parent } else { register }, offset))
            };
            let Some(commands) = self.out.copies(body.clone(), factor, moved) else { continue };
            self.out.truncate(if is_whole { first } else { body.start });
            for command in commands {
                self.out.push(command);
            }
            if is_whole {
                return Unrolled::Whole;
            }
            trips.offset /= factor as i32;
            for cursor in own {
                cursor.stride = cursor.stride.wrapping_mul(factor as i64);
            }
            break;
        }
        Unrolled::LoopIsLeft
    }

    fn branch(&mut self, test: &Test, then: &[Node], otherwise: &[Node]) {
        let mut jumps = self.jumps_if(test, false);
        self.list(then);
        if !otherwise.is_empty() {
            let past = vec![self.out.control(Action::Jump(0), &[])];
            self.out.land(std::mem::replace(&mut jumps, past));
            self.list(otherwise);
        }
        self.out.land(jumps);
    }

    /// Gives the jumps that are taken when the test has this outcome.
    fn jumps_if(&mut self, test: &Test, outcome: bool) -> Vec<usize> {
        let (action, value) = match test {
            Test::NotNegative(value) => (Action::JumpOnNegative { when: !outcome, to: 0 }, value),
            Test::Zero(value) => (Action::JumpOnZero { when: outcome, to: 0 }, value),
            Test::Not(test) => return self.jumps_if(test, !outcome),
            Test::And(a, b) | Test::Or(a, b) => {
                let deciding = matches!(test, Test::Or(..));
                let early = self.jumps_if(a, deciding);
                let late = self.jumps_if(b, outcome);
                if deciding == outcome {
                    return [early, late].concat();
                }
                self.out.land(early);
                return late;
            }
        };
        let value = self.value(value);
        vec![self.out.control(action, &[ZERO.into(), value])]
    }

    fn mode(&mut self, selector: &Place, arms: &[Vec<Node>], span: Span) {
        let selector = self.address(selector);
        let site = self.site(span);
        let action = Action::Mode { arms: arms.len() as u32, site };
        self.out.control(action, &[ZERO.into(), selector]);
        let starts: Vec<_> = arms.iter().map(|_| self.out.control(Action::Jump(0), &[])).collect();
        let mut ends = Vec::new();
        for (start, arm) in starts.into_iter().zip(arms) {
            self.out.land([start]);
            self.list(arm);
            ends.push(self.out.control(Action::Jump(0), &[]));
        }
        self.out.land(ends);
    }

    fn call(&mut self, call: &Call) {
        let views: Vec<_> = call.views.iter().map(|view| self.address(view)).collect();
        let callee = self.routines[call.callee.0 as usize].clone();
        let moved = |_, register| {
            if register == ZERO {
                return Some((ZERO, 0));
            }
            let view = views.get((register - callee.views) as usize)?;
            Some((view.register, view.offset.into()))
        };
        if let Some(commands) = self.out.copies(callee.body, 1, moved) {
            for command in commands {
                self.out.push(command);
            }
            return;
        }
        let scalars: Vec<_> = call.scalars.iter().map(|scalar| self.value(scalar)).collect();
        let views = (callee.views..).zip(views);
        for (register, value) in views.chain((callee.variables..).zip(scalars)) {
            self.out.control(Action::Move, &[register.into(), value]);
        }
        let site = self.site(call.span);
        self.out.control(Action::Call { entry: callee.entry, site }, &[callee.link.into()]);
    }

    fn instruction(&mut self, instruction: &Instruction) {
        let mut operands = [Operand::default(); 4];
        for (operand, source) in operands[1..].iter_mut().zip(instruction.sources()) {
            *operand = self.address(source);
        }
        if let Some(target) = instruction.target() {
            operands[0] = self.address(target);
        }
        if matches!(instruction.op, Op::Cmp(Predicate::Gt | Predicate::Ge)) {
            operands.swap(1, 2);
        }
        let action = match instruction.op {
            Op::Add => Action::Add,
            Op::Sub => Action::Sub,
            Op::Mul => Action::Mul,
            Op::Div => Action::Div(self.site(instruction.span)),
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
            Op::Recv | Op::Input => Action::Recv(self.site(instruction.span)),
            Op::Send | Op::Output => Action::Send,
        };
        self.out.push(Command { action, operands });
    }

    fn set(&mut self, constant: &Constant) -> Action {
        if let Constant::Cell(cell) = constant {
            return Action::Set(*cell);
        }
        self.constants.push((constant.clone(), self.registers.variables));
        Action::Evaluate(self.constants.len() as u32 - 1)
    }

    fn site(&mut self, span: Span) -> SiteId {
        self.sites.push(Site { span, ..self.here });
        self.sites.len() as SiteId - 1
    }

    fn value(&mut self, index: &Index) -> Operand {
        self.registers.sum(ZERO, 0, index)
    }

    fn address(&mut self, place: &Place) -> Operand {
        let (register, start) = match place.root {
            Root::Buffer(id) => (ZERO, self.layout.buffer(id)),
            Root::Temporary(index) => (ZERO, self.layout.temporary(index)),
            Root::Argument(index) => (self.views + index, 0),
        };
        self.registers.sum(register, start, &place.offset)
    }
}
