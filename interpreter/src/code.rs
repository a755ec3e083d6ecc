//! A program as the interpreter holds it.
//!
//! An address is a register plus a constant. Each affine form is built one variable at a time, outermost first, and
//! each partial sum has a register of its own, a *cursor*. An iteration thus only adds a stride to its loop's
//! cursors. Calls form no cycle, so every procedure has fixed registers and no frame.

use rung_lang::Word;
use rung_lang::affine::{Derived, Index, Test};
use rung_lang::program::{Constant, Name};
use rung_lang::source::{Sources, Span};
use rung_lang::traced::Int;
use std::sync::Arc;

pub type Register = u32;

/// These two registers hold what they are named after.
pub const ZERO: Register = 0;
pub const ONE: Register = 1;

pub struct Code {
    pub word: Word,
    /// Callees first; the last is the top level.
    pub routines: Vec<Routine>,
    pub registers: usize,
    pub cells: u64,
    pub has_modes: bool,
    /// The constants that follow loop indices, each with the register of its procedure's first variable.
    pub constants: Vec<(Constant, Register)>,
    /// Holds their tables, and no instructions.
    pub tables: rung_lang::Program,
    /// The place of each step that can stop the run.
    pub spans: Vec<Span>,
    pub sources: Arc<Sources>,
}

pub struct Routine {
    /// The first of the registers that hold its views' addresses.
    pub views: Register,
    /// The first of the registers that hold its variables.
    pub variables: Register,
    /// Those that follow from its arguments alone.
    pub cursors: Vec<Cursor>,
    pub body: Vec<Item>,
}

/// `register = parent + stride × variable`
#[derive(Clone, Copy)]
pub struct Cursor {
    pub register: Register,
    pub parent: Register,
    pub variable: Register,
    pub stride: i64,
}

pub enum Item {
    Steps(Steps),
    Loop(Box<Loop>),
    Let { register: Register, value: Box<Derived<Int>>, cursors: Vec<Cursor> },
    If { test: Box<Test>, then: Vec<Item>, otherwise: Vec<Item> },
    Mode { selector: Operand, arms: Vec<Vec<Item>>, span: Span },
    Call { callee: usize, views: Vec<Operand>, scalars: Vec<Index>, span: Span },
    Skip { words: Box<Index>, span: Span },
}

#[derive(Default)]
pub struct Steps {
    pub steps: Vec<Step>,
    /// A fused step counts twice.
    pub instructions: u64,
}

pub struct Loop {
    pub trips: Index,
    /// The counter is the first.
    pub cursors: Vec<Cursor>,
    pub body: Vec<Item>,
    /// The index as the source has it, for errors.
    pub index: Option<(Name, Index)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Operand {
    pub register: Register,
    pub offset: i32,
}

#[derive(Clone, Copy)]
pub struct Step {
    pub action: Action,
    /// The target, unused by `Send`, and then the sources.
    pub operands: [Operand; 4],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Add,
    Sub,
    Mul,
    /// With an entry of `Code::spans` where the word is an integer, and a zero divisor stops the run.
    Div(u32),
    And,
    Or,
    Xor,
    Equal,
    Unequal,
    Less,
    AtMost,
    Copy,
    Not,
    Abs,
    Select,
    Set(u32),
    /// Sets an entry of `Code::constants`.
    Evaluate(u32),
    /// With an entry of `Code::spans`.
    Recv(u32),
    Send,
    /// A `Mul`, and then an `Add` of its result to the last operand. Each rounds, as if apart.
    MulAdd,
    MulSub,
}

impl Operand {
    #[inline(always)]
    pub fn address(self, registers: &[i64]) -> i64 {
        registers[self.register as usize].wrapping_add(self.offset.into())
    }
}

impl Steps {
    pub fn push(&mut self, step: Step) {
        self.instructions += if matches!(step.action, Action::MulAdd | Action::MulSub) { 2 } else { 1 };
        let [total, left, right, _] = step.operands;
        match (self.steps.last_mut(), step.action) {
            (Some(last), Action::Add | Action::Sub)
                if last.action == Action::Mul && total == left && last.operands[0] == right =>
            {
                last.action = if step.action == Action::Add { Action::MulAdd } else { Action::MulSub };
                last.operands[3] = total;
            }
            _ => self.steps.push(step),
        }
    }
}
