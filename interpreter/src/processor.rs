//! Executes steps: the inner loop of the interpreter.

use crate::arithmetic::{Element, bitwise, compare, select, zip};
use crate::code::{Action, Code, Cursor, Step};
use crate::memory::{Cells, Memory};
use crate::tape::{Tapes, exhausted};
use crate::walk::advance;
use rung_lang::{Cause, Diagnostic, Result};

/// A processor of any word, lanes and memory.
pub trait Execute {
    /// Runs the steps `trips` times, and advances the cursors after each.
    fn execute(&mut self, code: &Code, steps: &[Step], trips: u64, cursors: &[Cursor], at: &mut [i64]) -> Result<()>;
    fn skip(&mut self, words: u64) -> Result<()>;
    /// The value in the first lane.
    fn cell(&mut self, address: i64) -> u32;
    fn check_memory(&self) -> Result<()>;
}

pub struct Processor<'a, M, T, const N: usize> {
    pub memory: M,
    pub tapes: Tapes<'a, T, N>,
}

impl<M: Memory<[T; N]>, T: Element, const N: usize> Execute for Processor<'_, M, T, N> {
    fn execute(&mut self, code: &Code, steps: &[Step], trips: u64, cursors: &[Cursor], at: &mut [i64]) -> Result<()> {
        if N == 1 {
            execute(self, code, steps, trips, cursors, at)
        } else {
            execute_wide(self, code, steps, trips, cursors, at)
        }
    }

    fn skip(&mut self, words: u64) -> Result<()> {
        self.tapes.skip(words).ok_or_else(exhausted)
    }

    fn cell(&mut self, address: i64) -> u32 {
        self.memory.cells().get(address)[0].cell()
    }

    fn check_memory(&self) -> Result<()> {
        self.memory.check()
    }
}

#[multiversion::multiversion(targets("x86_64+avx+avx2"))]
fn execute_wide<M: Memory<[T; N]>, T: Element, const N: usize>(
    processor: &mut Processor<M, T, N>,
    code: &Code,
    steps: &[Step],
    trips: u64,
    cursors: &[Cursor],
    registers: &mut [i64],
) -> Result<()> {
    execute(processor, code, steps, trips, cursors, registers)
}

#[inline(always)]
fn execute<M: Memory<[T; N]>, T: Element, const N: usize>(
    Processor { memory, tapes }: &mut Processor<M, T, N>,
    code: &Code,
    steps: &[Step],
    trips: u64,
    cursors: &[Cursor],
    registers: &mut [i64],
) -> Result<()> {
    let mut cells = memory.cells();
    for _ in 0..trips {
        for step in steps {
            // Macros, since a closure that is not inlined would lose the vector instructions.
            macro_rules! read {
                ($operand:literal) => {
                    cells.get(step.operands[$operand].address(registers))
                };
            }
            macro_rules! write {
                ($operand:literal, $value:expr) => {{
                    let value = $value;
                    cells.set(step.operands[$operand].address(registers), value);
                }};
            }
            match step.action {
                Action::Add => write!(0, T::add(read!(1), read!(2))),
                Action::Sub => write!(0, T::sub(read!(1), read!(2))),
                Action::Mul => write!(0, T::mul(read!(1), read!(2))),
                Action::Div(span) => match T::div(read!(1), read!(2)) {
                    Some(quotient) => write!(0, quotient),
                    None => return Err(zero_divisor().at(code.spans[span as usize])),
                },
                Action::And => write!(0, bitwise(read!(1), read!(2), |a, b| a & b)),
                Action::Or => write!(0, bitwise(read!(1), read!(2), |a, b| a | b)),
                Action::Xor => write!(0, bitwise(read!(1), read!(2), |a, b| a ^ b)),
                Action::Equal => write!(0, compare(read!(1), read!(2), |a, b| a.cell() == b.cell())),
                Action::Unequal => write!(0, compare(read!(1), read!(2), |a, b| a.cell() != b.cell())),
                Action::Less => write!(0, compare(read!(1), read!(2), |a, b| a < b)),
                Action::AtMost => write!(0, compare(read!(1), read!(2), |a, b| a <= b)),
                Action::Copy => write!(0, read!(1)),
                Action::Not => write!(0, bitwise(read!(1), read!(1), |a, _| !a)),
                Action::Abs => write!(0, zip(read!(1), read!(1), |a, _| a.abs())),
                Action::Select => write!(0, select(read!(1), read!(2), read!(3))),
                Action::Set(cell) => write!(0, [T::from_cell(cell); N]),
                Action::Evaluate(constant) => write!(0, [T::from_cell(evaluate(code, constant, registers)); N]),
                Action::Recv(span) => match tapes.receive() {
                    Some(word) => write!(0, word),
                    None => return Err(exhausted().at(code.spans[span as usize])),
                },
                Action::Send => tapes.send(read!(1)),
                Action::MulAdd => {
                    let product = T::mul(read!(1), read!(2));
                    write!(0, product);
                    write!(3, T::add(read!(3), product));
                }
                Action::MulSub => {
                    let product = T::mul(read!(1), read!(2));
                    write!(0, product);
                    write!(3, T::sub(read!(3), product));
                }
            }
        }
        advance(cursors, registers);
    }
    Ok(())
}

#[inline(never)]
fn evaluate(code: &Code, constant: u32, registers: &[i64]) -> u32 {
    let (constant, variables) = &code.constants[constant as usize];
    constant.evaluate(&code.tables, &registers[*variables as usize..])
}

#[cold]
fn zero_divisor() -> Diagnostic {
    Cause::Run.error("division by zero")
}
