//! A GPU's kernels and plan, compiled for the host, to find races and wrong indices without a card.
//!
//! Blocks run one at a time in a shuffled order. Each thread of a block is a coroutine that runs up to the next
//! barrier, in an order that is shuffled afresh each time. Shared memory starts as garbage.

use super::{Device, Kernel};
use crate::analysis::stack;
use crate::emit::{HEADER, Nans};
use crate::ir::*;
use crate::jit::{Jit, Memory};
use crate::run::{self, Attempt, Outcome, Variants};
use crate::threads;
use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rung_lang::{Cause, Result};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Runs of each instruction that repay optimising it for the host.
const HOT: f64 = 5e4;
/// What a simulated thread gets beyond the needs of its kernel.
const SPARE_STACK_BYTES: usize = 1 << 20;

pub struct Simulation {
    device: Device,
    code: Variants<Jit>,
}

thread_local! {
    /// Suspends the simulated thread that is running.
    static RUNNING: std::cell::Cell<*const Yielder<(), ()>> = const { std::cell::Cell::new(std::ptr::null()) };
}

/// What a kernel on the host calls at a barrier.
pub extern "C" fn barrier() {
    let running = RUNNING.get();
    // SAFETY: only kernels that run as coroutines have barriers, and each sets `RUNNING` to its own yielder.
    unsafe { (*running).suspend(()) };
    RUNNING.set(running);
}

struct Run<'a> {
    jit: &'a Jit,
    memory: Memory,
    random: Pcg64Mcg,
    stacks: Vec<DefaultStack>,
    stack_bytes: usize,
}

impl Simulation {
    pub fn new(device: Device) -> Result<Simulation> {
        let simulation = Simulation { device, code: Variants::new() };
        threads::install(|| simulation.code(Nans::Watched).map(drop)).map(|()| simulation)
    }

    /// `seed` fixes the order of blocks and threads.
    pub fn run(&self, input: &[u32], seed: u64, progress: &AtomicU64) -> Result<Outcome> {
        threads::install(|| {
            run::run(self.device.unit.word, self.device.input_words(), input, |input, nans| {
                self.attempt(input, nans, seed, progress)
            })
        })
    }

    fn code(&self, nans: Nans) -> Result<&Jit> {
        let Device { unit, layout, .. } = &self.device;
        self.code.get(nans, || Jit::new(unit, layout, &self.device.routines(HOT), nans))
    }

    fn attempt(&self, input: &[u32], nans: Nans, seed: u64, progress: &AtomicU64) -> Result<Attempt> {
        let (Device { unit, plan, layout, .. }, jit) = (&self.device, self.code(nans)?);
        let (mut arena, mut output) = (layout.arena(unit)?, run::output(unit)?);
        let memory = Memory(arena.words().as_mut_ptr(), input.as_ptr(), output.as_mut_ptr());
        let needed = stack::deepest(unit, plan.kernels.iter().map(|kernel| &kernel.body[..]));
        let stack_bytes = SPARE_STACK_BYTES + needed as usize;
        let mut run = Run { jit, memory, stack_bytes, random: Pcg64Mcg::seed_from_u64(seed), stacks: Vec::new() };
        let waits = |kernel: &Kernel| any(&kernel.body, &mut |stmt| matches!(stmt, Stmt::Barrier | Stmt::Call(..)));
        let waits: Vec<bool> = plan.kernels.iter().map(waits).collect();
        plan.walk(unit, &mut |id, values| run.launch(id, &plan.kernels[id], waits[id], values, progress))?;
        Ok((output, [arena.words()[0], arena.words()[1]]))
    }
}

impl Run<'_> {
    fn launch(&mut self, id: usize, kernel: &Kernel, waits: bool, values: &[i64], progress: &AtomicU64) -> Result<()> {
        let report = &kernel.report;
        let mut shared = vec![0u32; report.shared_bytes as usize / 4];
        let passed = kernel.parameters.iter().map(|parameter| values[parameter.index()]);
        let mut arguments: Vec<i64> = [0; HEADER].into_iter().chain(passed).collect();
        let (mut blocks, mut threads) = (Vec::from_iter(0..report.blocks as u32), Vec::from_iter(0..report.threads));
        blocks.shuffle(&mut self.random);
        for block in blocks {
            shared.fill(self.random.random());
            threads.shuffle(&mut self.random);
            (arguments[0], arguments[2]) = (block.into(), shared.as_mut_ptr() as i64);
            if waits {
                self.in_step(id, &arguments, &threads)?;
            } else {
                for &thread in &threads {
                    arguments[1] = thread.into();
                    // SAFETY: the program is checked, so it stays inside its arrays, which `memory` holds.
                    unsafe { self.jit.call(id, self.memory, &arguments) };
                }
            }
            progress.fetch_add((report.work / report.blocks as f64) as u64, Relaxed);
        }
        Ok(())
    }

    fn in_step(&mut self, id: usize, arguments: &[i64], threads: &[u32]) -> Result<()> {
        let mut running = Vec::new();
        for &thread in threads {
            let stack = self.stacks.pop().map_or_else(|| DefaultStack::new(self.stack_bytes), Ok);
            let stack = stack
                .map_err(|error| Cause::Limit.error(format!("cannot get a stack for a simulated thread: {error}")))?;
            let (jit, memory, mut arguments) = (std::ptr::from_ref(self.jit), self.memory, arguments.to_vec());
            arguments[1] = thread.into();
            running.push(Box::new(Coroutine::with_stack(stack, move |yielder: &Yielder<(), ()>, ()| {
                RUNNING.set(yielder);
                // SAFETY: as in `launch`, and every coroutine ends before this function does.
                unsafe { (*jit).call(id, memory, &arguments) }
            })));
        }
        let mut divided = false;
        while !running.is_empty() {
            let waiting = running
                .iter_mut()
                .map(|thread| thread.resume(()))
                .filter(|end| *end == CoroutineResult::Yield(()))
                .count();
            divided |= 0 < waiting && waiting < running.len();
            self.stacks.extend(running.extract_if(.., |thread| thread.done()).map(|thread| thread.into_stack()));
            running.shuffle(&mut self.random);
        }
        if divided {
            Err(Cause::Mismatch.error(format!("some threads of kernel{id} end while others wait at a barrier")))
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rung_lang::{NoImports, Schedule, Settings};

    /// Removes the barrier with this number, counting down as it passes others.
    fn remove_barrier(body: &mut Vec<Stmt>, number: &mut isize) {
        body.retain(|stmt| {
            *number -= isize::from(matches!(stmt, Stmt::Barrier));
            !matches!(stmt, Stmt::Barrier) || *number != -1
        });
        body.iter_mut().flat_map(Stmt::bodies_mut).for_each(|inner| remove_barrier(inner, number));
    }

    #[test]
    fn a_missing_barrier_changes_the_result() {
        let product = "mem A[64, 64]; mem C[64, 64]; input A\n\
            for i in 0..64 { for j in 0..64 { C[i, j] = 0; for k in 0..64 { C[i, j] += A[i, k] * A[k, j] } } }\noutput C";
        let steps = "mem x[4096]; input x\nfor t in 0..2 { mem y[4096] = x[4095..-1 by -1] * x; x = y[4095..-1 by -1] + 1 }\n\
            mem z = x[9]; x += z\noutput x";
        for (text, launch, wanted) in [(product, 10.0, 2), (steps, 1e9, 4)] {
            let schedule = Schedule::parse("test.rung", format!("word i32\n{text}"), &NoImports).unwrap();
            let program = rung_lang::compile(&schedule, &Settings::default()).unwrap();
            let run = |mut removed: isize| {
                let mut device = Device::plan_with(&program, launch).unwrap();
                device.plan.kernels.iter_mut().for_each(|kernel| remove_barrier(&mut kernel.body, &mut removed));
                (removed < 0, Simulation::new(device).unwrap().run(&Vec::from_iter(1..=4096), 0, &0.into()).unwrap())
            };
            let expected = crate::Host::compile(&program).unwrap().run(&Vec::from_iter(1..=4096), &0.into()).unwrap();
            assert!(run(isize::MAX).1 == expected);
            let broken = (0..).map(run).take_while(|(removed, _)| *removed).filter(|(_, outcome)| *outcome != expected);
            assert!(broken.count() >= wanted, "{text}");
        }
    }
}
