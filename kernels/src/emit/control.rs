//! Statements.

use super::values::{Built, Value};
use super::{Emitter, Status, Target, Vector};
use crate::gpu::simulation;
use crate::ir::*;
use crate::routine::Entry;
use inkwell::IntPredicate;
use inkwell::basic_block::BasicBlock;
use inkwell::values::InstructionOpcode;

impl<'c> Emitter<'_, 'c> {
    pub(super) fn body(&mut self, body: &[Stmt]) -> Built<()> {
        for stmt in body {
            self.statement(stmt)?;
        }
        Ok(())
    }

    fn statement(&mut self, stmt: &Stmt) -> Built<()> {
        let code = self.code;
        match stmt {
            Stmt::Assign(target, value) => self.store(target, self.expression(value)?),
            Stmt::Loop(repeat) => self.repeat(repeat),
            Stmt::If(test, [then, otherwise]) => {
                let test = self.index(test, true)?;
                let holds = code.compare(IntPredicate::SGE, test, code.int(64, 0))?;
                self.branch(holds, |this| this.body(then), |this| this.body(otherwise))
            }
            Stmt::Mode(selector, arms) => self.mode(selector, arms),
            Stmt::Call(function, arguments) => self.call(*function, arguments),
            Stmt::Barrier => self.barrier(),
        }
    }

    fn mode(&mut self, selector: &Cell, arms: &[Vec<Stmt>]) -> Built<()> {
        let code = self.code;
        let selector = code.as_bits(self.load(selector)?)?;
        let is_outside = code.compare(IntPredicate::UGE, selector, code.int(32, arms.len() as i64))?;
        self.raise(Status::Stopped, is_outside)?;
        let case = |arm| (code.int(32, arm as i64).into_int_value(), self.block());
        let cases: Vec<_> = (0..arms.len()).map(case).collect();
        let after = self.block();
        code.builder.build_switch(selector.into_int_value(), after, &cases)?;
        for ((_, block), arm) in cases.into_iter().zip(arms) {
            self.fill(block, |this| this.body(arm), after)?;
        }
        Ok(())
    }

    fn call(&self, function: usize, arguments: &[Form]) -> Built<()> {
        let mut values = Vec::from(self.regions.map(Into::into));
        for argument in arguments {
            values.push(self.index(argument, true)?.into());
        }
        let name = Entry::Function(function).name();
        let callee = super::declare(self.code, self.options.target, &name, arguments.len());
        self.code.builder.build_call(callee, &values, "")?;
        Ok(())
    }

    fn barrier(&self) -> Built<()> {
        let code = self.code;
        match self.options.target {
            Target::Ptx => code.intrinsic("llvm.nvvm.barrier0", &[], &[])?,
            Target::Host => {
                let wait = code.int(64, simulation::barrier as *const () as i64).into_int_value();
                let wait = wait.const_to_pointer(code.context.ptr_type(Default::default()));
                let kind = code.context.void_type().fn_type(&[], false);
                code.builder.build_indirect_call(kind, wait, &[], "")?
            }
        };
        Ok(())
    }

    fn repeat(&mut self, repeat: &Loop) -> Built<()> {
        let code = self.code;
        if self.vector.as_ref().is_some_and(|vector| self.unit.vars.follows(&repeat.trips, vector.counter)) {
            return self.ragged(repeat);
        }
        let trips = self.index(&repeat.trips, true)?;
        let surely_runs = self.unit.vars.lower(&repeat.trips) > 0;
        let run = |this: &mut Self| match (repeat.style, repeat.trips.fixed()) {
            (Style::Lanes(lanes), count) => {
                let mut mask = None;
                if count != Some(lanes.into()) {
                    mask = Some(code.compare(IntPredicate::SLT, code.steps(64, lanes, 1), trips)?);
                }
                this.vector = Some(Vector { counter: repeat.counter, lanes, mask, ragged_depth: 0 });
                this.iteration(repeat, code.int(64, 0))?;
                this.vector = None;
                Ok(())
            }
            (Style::Unrolled, Some(count)) | (_, Some(count @ 1)) => {
                for count in 0..count {
                    this.iteration(repeat, code.int(64, count))?;
                }
                Ok(())
            }
            _ => this.counted(repeat, code.int(64, 0), trips),
        };
        if surely_runs {
            return run(self);
        }
        self.branch(code.compare(IntPredicate::SGT, trips, code.int(64, 0))?, run, |_| Ok(()))
    }

    /// A loop whose trips differ from lane to lane. It runs as long as any lane does, and the others
    /// wait under a mask.
    fn ragged(&mut self, repeat: &Loop) -> Built<()> {
        let code = self.code;
        let outside = self.vector.expect("only lanes differ");
        // The mask is made in every iteration, and narrow lanes make it sooner.
        let bits = if self.unit.vars.upper(&repeat.trips) <= i32::MAX.into() { 32 } else { 64 };
        let narrow = |value| code.cast(InstructionOpcode::Trunc, value, code.int_type(bits));
        let trips = code.function("llvm.smax", [self.index(&repeat.trips, false)?, code.int(64, 0)])?;
        let trips = code.select(self.mask()?, narrow(trips)?, code.int(bits, 0))?;
        let longest = code.function("llvm.vector.reduce.smax", [trips])?;
        let longest = code.cast(InstructionOpcode::ZExt, longest, code.int_type(64))?;

        let masked = |this: &mut Self, count| {
            let mask = Some(code.compare(IntPredicate::SLT, narrow(count)?, trips)?);
            this.vector = Some(Vector { mask, ragged_depth: outside.ragged_depth + 1, ..outside });
            this.iteration(repeat, count)?;
            this.vector = Some(outside);
            Ok(())
        };
        let runs = code.compare(IntPredicate::SGT, longest, code.int(64, 0))?;
        self.branch(runs, |this| this.count(code.int(64, 0), longest, masked), |_| Ok(()))
    }

    /// Runs the iterations from `begin` up to `end`, of which there is at least one.
    pub(super) fn counted(&mut self, repeat: &Loop, begin: Value<'c>, end: Value<'c>) -> Built<()> {
        self.count(begin, end, |this, count| this.iteration(repeat, count))
    }

    fn count(
        &mut self,
        begin: Value<'c>,
        end: Value<'c>,
        iteration: impl FnOnce(&mut Self, Value<'c>) -> Built<()>,
    ) -> Built<()> {
        let code = self.code;
        let builder = &self.code.builder;
        let before = self.current_block();
        let top = self.block();
        builder.build_unconditional_branch(top)?;
        builder.position_at_end(top);
        let counter = builder.build_phi(code.int_type(64), "")?;
        iteration(self, counter.as_basic_value())?;
        let one = code.int(64, 1).into_int_value();
        let next = builder.build_int_nsw_add(counter.as_basic_value().into_int_value(), one, "")?;
        counter.add_incoming(&[(&begin, before), (&next, self.current_block())]);
        let after = self.block();
        let goes_on = code.compare(IntPredicate::NE, next.into(), end)?;
        builder.build_conditional_branch(goes_on.into_int_value(), top, after)?;
        builder.position_at_end(after);
        Ok(())
    }

    fn iteration(&mut self, repeat: &Loop, count: Value<'c>) -> Built<()> {
        self.values.insert(repeat.counter, count);
        if let Some(lookahead) = self.lookahead.filter(|lookahead| lookahead.during == repeat.counter) {
            self.prefetch(lookahead)?;
        }
        for &array in &repeat.locals {
            if self.unit.array(array).space == Space::Private {
                self.allocate(array)?;
            }
        }
        self.mark_lives("llvm.lifetime.start", &repeat.locals)?;
        self.body(&repeat.body)?;
        self.mark_lives("llvm.lifetime.end", &repeat.locals)
    }

    /// Notes a status if a test holds in any active lane. It reaches memory when the routine ends.
    pub(super) fn raise(&self, status: Status, mut test: Value<'c>) -> Built<()> {
        let code = self.code;
        if test == code.int(1, 0) {
            return Ok(());
        }
        if let Some(mask) = self.vector.as_ref().and_then(|vector| vector.mask) {
            test = code.binary(InstructionOpcode::And, test, mask)?;
        }
        let flag = &self.flags[status as usize];
        flag.is_used.set(true);
        let before = code.load(code.int_type(1), flag.address)?;
        let either = code.binary(InstructionOpcode::Or, before, code.anywhere(test)?)?;
        code.store(flag.address, either)
    }

    pub(super) fn branch(
        &mut self,
        test: Value<'c>,
        then: impl FnOnce(&mut Self) -> Built<()>,
        otherwise: impl FnOnce(&mut Self) -> Built<()>,
    ) -> Built<()> {
        let first = self.block();
        let second = self.block();
        let after = self.block();
        self.code.builder.build_conditional_branch(test.into_int_value(), first, second)?;
        self.fill(first, then, after)?;
        self.fill(second, otherwise, after)
    }

    fn fill(
        &mut self,
        block: BasicBlock<'c>,
        with: impl FnOnce(&mut Self) -> Built<()>,
        next: BasicBlock<'c>,
    ) -> Built<()> {
        self.code.builder.position_at_end(block);
        with(self)?;
        self.code.builder.build_unconditional_branch(next)?;
        self.code.builder.position_at_end(next);
        Ok(())
    }

    fn block(&self) -> BasicBlock<'c> {
        self.code.context.append_basic_block(self.function, "")
    }

    fn current_block(&self) -> BasicBlock<'c> {
        self.code.builder.get_insert_block().expect("the builder is in a block")
    }
}
