//! Follows loops, tests and calls, and hands each stretch of steps to a processor.

use crate::code::*;
use crate::processor::Execute;
use rung_lang::limits::deeper;
use rung_lang::{Cause, Result};
use std::sync::atomic::{AtomicU64, Ordering};

/// About so many instructions run between two reports of progress.
const STRETCH: u64 = 1 << 22;

/// Runs the whole program. `instances` is how many of the processor's lanes are in use.
pub fn walk(code: &Code, processor: &mut dyn Execute, instances: usize, progress: &AtomicU64) -> Result<()> {
    let mut registers = vec![0; code.registers];
    registers[ONE as usize] = 1;
    let mut walker = Walker { code, processor, registers, unreported: 0, instances: instances as u64, progress };
    let ended = walker.routine(code.routines.last().expect("there is a top level")).and_then(|()| walker.report());
    ended.map_err(|error| error.within(&code.sources))
}

struct Walker<'a> {
    code: &'a Code,
    processor: &'a mut dyn Execute,
    registers: Vec<i64>,
    unreported: u64,
    instances: u64,
    progress: &'a AtomicU64,
}

impl Walker<'_> {
    fn routine(&mut self, routine: &Routine) -> Result<()> {
        self.place(&routine.cursors);
        self.items(&routine.body, routine.variables as usize)
    }

    /// `variables` is the register of the procedure's first variable.
    fn items(&mut self, items: &[Item], variables: usize) -> Result<()> {
        for item in items {
            let values = &self.registers[variables..];
            match item {
                Item::Steps(steps) => self.steps(steps, 1, &[])?,
                Item::Loop(repeat) => self.repeat(repeat, variables).map_err(|error| match &repeat.index {
                    Some((name, index)) => error.when(name, index.evaluate(&self.registers[variables..])),
                    None => error,
                })?,
                Item::Let { register, value, cursors } => {
                    self.registers[*register as usize] = value.evaluate(values);
                    self.place(cursors);
                }
                Item::If { test, then, otherwise } => {
                    self.items(if test.holds(values) { then } else { otherwise }, variables)?
                }
                Item::Mode { selector, arms, span } => {
                    let arm = self.processor.cell(selector.address(&self.registers));
                    let outside = || format!("the selector is {}, outside 0..{}", arm as i32, arms.len());
                    self.items(arms.get(arm as usize).ok_or_else(|| Cause::Run.error(outside()).at(*span))?, variables)?
                }
                Item::Call { callee, views, scalars, span } => {
                    let callee = &self.code.routines[*callee];
                    for (register, view) in (callee.views as usize..).zip(views) {
                        self.registers[register] = view.address(&self.registers);
                    }
                    for (register, scalar) in (callee.variables as usize..).zip(scalars) {
                        self.registers[register] = scalar.evaluate(&self.registers[variables..]);
                    }
                    deeper(|| self.routine(callee)).map_err(|error| error.called_from(*span))?
                }
                Item::Skip { words, span } => {
                    self.processor.skip(words.evaluate(values) as u64).map_err(|error| error.at(*span))?
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn repeat(&mut self, repeat: &Loop, variables: usize) -> Result<()> {
        let mut trips = repeat.trips.evaluate(&self.registers[variables..]).max(0) as u64;
        for cursor in &repeat.cursors {
            self.registers[cursor.register as usize] = self.registers[cursor.parent as usize];
        }
        if let [Item::Steps(steps)] = &repeat.body[..] {
            while trips > 0 {
                let some = if trips.saturating_mul(steps.instructions) > STRETCH {
                    STRETCH.div_ceil(steps.instructions)
                } else {
                    trips
                };
                self.steps(steps, some, &repeat.cursors)?;
                trips -= some;
            }
        }
        for _ in 0..trips {
            self.items(&repeat.body, variables)?;
            advance(&repeat.cursors, &mut self.registers);
        }
        Ok(())
    }

    #[inline(always)]
    fn steps(&mut self, steps: &Steps, trips: u64, cursors: &[Cursor]) -> Result<()> {
        self.processor.execute(self.code, &steps.steps, trips, cursors, &mut self.registers)?;
        self.unreported += trips * steps.instructions;
        if self.unreported < STRETCH { Ok(()) } else { self.report() }
    }

    fn report(&mut self) -> Result<()> {
        self.progress.fetch_add(std::mem::take(&mut self.unreported) * self.instances, Ordering::Relaxed);
        self.processor.check_memory()
    }

    #[inline(always)]
    fn place(&mut self, cursors: &[Cursor]) {
        for cursor in cursors {
            let term = cursor.stride.wrapping_mul(self.registers[cursor.variable as usize]);
            self.registers[cursor.register as usize] = self.registers[cursor.parent as usize].wrapping_add(term);
        }
    }
}

/// Moves a loop's cursors to its next iteration.
#[inline(always)]
pub fn advance(cursors: &[Cursor], registers: &mut [i64]) {
    for cursor in cursors {
        let register = &mut registers[cursor.register as usize];
        *register = register.wrapping_add(cursor.stride);
    }
}
