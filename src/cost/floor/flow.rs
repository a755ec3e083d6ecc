//! Runs a program on symbols, to see what its outputs are made of.
//!
//! The judge's polynomials say what a product computes. A floor depends on how, so here each value keeps its history.

use crate::steps::{AddressMap, Observer, Step};
use rung_lang::source::Span;
use rung_lang::{Op, Result};

#[derive(Clone, Copy, Debug)]
pub struct Flow {
    /// Resident inputs from which a chain of instructions leads to an output.
    pub used_inputs: u64,
    /// Distinct values among the resident outputs that are no mere copy of an input.
    pub new_outputs: u64,
    /// Whether every resident input is used, and every resident output new.
    pub is_full: bool,
    pub is_classical: bool,
}

/// `side` is the `n` of the product to look for. `expand` shows at most `steps`, which are fewer than 2^32.
pub fn follow(side: Option<u64>, steps: usize, expand: impl FnOnce(&mut Symbols) -> Result<()>) -> Option<Flow> {
    let n = side.unwrap_or(0) as u32;
    let mut values = Vec::with_capacity(1 + steps);
    values.push(Value { sources: [0; 3], form: Form::Other });
    let mut symbols = Symbols { n, values, multiplied: vec![false; (n as usize).pow(3)], ..Symbols::default() };
    expand(&mut symbols).ok()?;
    Some(symbols.finish())
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Zero,
    Input(u32),
    /// So many different products of one entry of C, none of which is in any other sum.
    Sum {
        entry: u32,
        terms: u32,
    },
    Other,
}

struct Value {
    /// Earlier values. Value 0 stands for none.
    sources: [u32; 3],
    form: Form,
}

#[derive(Default)]
pub struct Symbols {
    n: u32,
    values: Vec<Value>,
    cells: AddressMap<u32>,
    multiplied: Vec<bool>,
    inputs: u32,
    outputs: Vec<u32>,
    sent: Vec<u32>,
}

impl Observer for Symbols {
    fn step(&mut self, step: &Step) -> Result<()> {
        let mut sources = [0; 3];
        for (source, address) in sources.iter_mut().zip(step.sources()) {
            *source = *self.cells.at(*address);
        }
        let [first, second, _] = sources;
        let a = self.form(first);
        let b = self.form(second);
        *self.cells.at(step.target) = match (step.op, a, b) {
            (Op::Output | Op::Send, ..) => {
                let given = if step.op == Op::Output { &mut self.outputs } else { &mut self.sent };
                given.push(first);
                return Ok(());
            }
            (Op::Copy, ..) | (Op::Add, _, Form::Zero) => first,
            (Op::Add, Form::Zero, _) => second,
            _ => {
                let form = self.result(step, [first, second]);
                self.values.push(Value { sources, form });
                self.values.len() as u32 - 1
            }
        };
        Ok(())
    }

    fn skip(&mut self, _: u64, _: Span) -> Result<()> {
        Ok(())
    }
}

impl Symbols {
    fn form(&self, value: u32) -> Form {
        self.values[value as usize].form
    }

    fn result(&mut self, step: &Step, [first, second]: [u32; 2]) -> Form {
        match (step.op, self.form(first), self.form(second)) {
            (Op::Input, ..) => {
                self.inputs += 1;
                Form::Input(self.inputs - 1)
            }
            (Op::Set, ..) if step.cell == 0 => Form::Zero,
            (Op::Mul, Form::Input(x), Form::Input(y)) => self.product(x.min(y), x.max(y)),
            (Op::Add, Form::Sum { entry, terms }, Form::Sum { entry: same, terms: more })
                if entry == same && first != second =>
            {
                for used in [first, second] {
                    self.values[used as usize].form = Form::Other;
                }
                Form::Sum { entry, terms: terms + more }
            }
            _ => Form::Other,
        }
    }

    fn product(&mut self, a: u32, b: u32) -> Form {
        let n = self.n;
        let Some(b) = b.checked_sub(n * n).filter(|b| a < n * n && a % n == b / n) else { return Form::Other };
        match std::mem::replace(&mut self.multiplied[(a * n + b % n) as usize], true) {
            true => Form::Other,
            false => Form::Sum { entry: a / n * n + b % n, terms: 1 },
        }
    }

    fn finish(self) -> Flow {
        let is_input = |value: usize| matches!(self.values[value].form, Form::Input(_));
        let mut needed = vec![false; self.values.len()];
        for value in &self.outputs {
            needed[*value as usize] = true;
        }
        let new_outputs = (0..needed.len()).filter(|value| needed[*value] && !is_input(*value)).count() as u64;
        for value in &self.sent {
            needed[*value as usize] = true;
        }
        for (at, value) in self.values.iter().enumerate().rev() {
            if needed[at] {
                for source in &value.sources {
                    needed[*source as usize] = true;
                }
            }
        }
        let used_inputs = (0..needed.len()).filter(|value| needed[*value] && is_input(*value)).count() as u64;
        let is_whole = |(entry, value): (u32, &u32)| self.form(*value) == Form::Sum { entry, terms: self.n };
        Flow {
            used_inputs,
            new_outputs,
            is_full: used_inputs == u64::from(self.inputs) && new_outputs == self.outputs.len() as u64,
            is_classical: self.n > 0 && (0..).zip(&self.outputs).all(is_whole),
        }
    }
}
