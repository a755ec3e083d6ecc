//! The back end for this machine's processor.

mod cost;
mod partition;
mod vectorise;

pub use partition::Thresholds;

use crate::analysis::stack;
use crate::emit::{Entry, HEADER, Nans, Options, Routine, Status, Target};
use crate::ir::*;
use crate::jit::{Jit, Memory};
use crate::layout::Layout;
use crate::plan::{self, Plan};
use crate::run::{self, Attempt, Outcome, Variants};
use crate::{llvm, lower, threads};
use rung_lang::{Cause, Program, Result};
use smallvec::SmallVec;
use std::sync::Mutex;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};

/// Instructions between two reports of progress, where a loop can be cut that finely.
const SLICE_WORK: f64 = 5e7;
/// Slices of a parallel loop for each thread, so that a thread that is held up delays little.
const SLICES_PER_THREAD: i64 = 4;
/// Runs that need more words than this take turns.
const LARGE_ARENA: usize = 1 << 26;

/// A checked program, planned for the host.
pub struct Host {
    unit: Unit,
    plan: Plan<Kernel>,
    /// The functions that kernels call, and whether each is worth optimising.
    functions: Vec<(usize, bool)>,
    layout: Layout,
    code: Variants<Jit>,
    turn: Mutex<()>,
}

struct Kernel {
    /// One loop.
    body: [Stmt; 1],
    parameters: Vec<Var>,
    parallel: bool,
    optimised: bool,
    /// Estimated instructions in one iteration.
    work: f64,
}

impl Host {
    /// Plans and compiles. Compiled code checks no bounds, so the program must have passed the static checks.
    pub fn compile(program: &Program) -> Result<Host> {
        let host = Host::plan(program, Thresholds::default())?;
        host.code(Nans::Watched)?;
        Ok(host)
    }

    /// Plans, and leaves compilation to the first run.
    pub fn plan(program: &Program, thresholds: Thresholds) -> Result<Host> {
        threads::install(|| {
            let (mut unit, top) = lower::lower(program).map_err(|error| error.within(&program.sources))?;
            let (plan, functions) = partition::partition(&mut unit, top, thresholds);
            let stack = stack::deepest(&unit, plan.kernels.iter().map(|kernel| &kernel.body[..]));
            if stack > threads::COMPILED_STACK_BYTES {
                let message = format!("compiled, this program would need {stack} bytes of stack");
                return Err(Cause::Limit.error(message).hint("use `--backend interp`"));
            }
            let mut host =
                Host { unit, plan, functions, layout: Layout::default(), code: Variants::new(), turn: ().into() };
            let mut layout = Layout::default();
            for routine in host.routines() {
                layout.place(&host.unit, routine.body);
            }
            host.layout = layout;
            Ok(host)
        })
    }

    /// The LLVM IR of all kernels, optimised but for large ones that run briefly.
    pub fn llvm(&self) -> Result<String> {
        llvm::check_size(&self.routines())?;
        let options = Options { target: Target::Host, nans: Nans::Watched, optimised: true };
        Ok(threads::install(|| llvm::text(&self.unit, &self.layout, &self.routines(), options)))
    }

    /// The loop nests of all functions and kernels.
    pub fn nests(&self) -> String {
        let mut text = String::new();
        for routine in self.routines() {
            let threads = matches!(routine.entry, Entry::Slice(id) if self.plan.kernels[id].parallel);
            let notes = [if threads { ", on all cores" } else { "" }, if routine.hot { "" } else { ", not optimised" }];
            text += &format!("{}{}\n", routine.entry.name(), notes.concat());
            self.unit.print(routine.body, 1, &mut text);
        }
        text
    }

    pub fn input_words(&self) -> usize {
        self.unit.array(INPUT).words as usize
    }

    /// The kernels that are shared among threads.
    pub fn parallel_kernels(&self) -> usize {
        self.plan.kernels.iter().filter(|kernel| kernel.parallel).count()
    }

    pub fn vector_loops(&self) -> usize {
        self.routines().iter().map(|routine| vectorise::count(routine.body)).sum()
    }

    /// Runs on the input words, resident ones first, and adds an estimate of the instructions done to `progress`.
    pub fn run(&self, input: &[u32], progress: &AtomicU64) -> Result<Outcome> {
        let _turn = (self.layout.words() > LARGE_ARENA).then(|| self.turn.lock());
        threads::install(|| {
            run::run(self.unit.word, self.input_words(), input, |input, nans| self.attempt(input, nans, progress))
        })
    }

    /// The instructions to compile without optimisation, and with it.
    pub fn code_size(&self) -> (usize, usize) {
        let size = |optimised| {
            let routines = self.routines().into_iter().filter(|routine| routine.hot == optimised);
            routines.map(|routine| crate::analysis::work::size(routine.body)).sum()
        };
        (size(false), size(true))
    }

    fn routines(&self) -> Vec<Routine<'_>> {
        let functions = self.functions.iter().map(|&(id, hot)| plan::function_routine(&self.unit, id, hot));
        let kernels = self.plan.kernels.iter().enumerate().map(|(id, kernel)| Routine {
            entry: Entry::Slice(id),
            parameters: &kernel.parameters,
            body: &kernel.body,
            hot: kernel.optimised,
        });
        functions.chain(kernels).collect()
    }

    fn code(&self, nans: Nans) -> Result<&Jit> {
        self.code.get(nans, || threads::install(|| Jit::new(&self.unit, &self.layout, &self.routines(), nans)))
    }

    fn attempt(&self, input: &[u32], nans: Nans, progress: &AtomicU64) -> Result<Attempt> {
        let (jit, mut arena) = (self.code(nans)?, self.layout.arena(&self.unit)?);
        let mut output = run::output(&self.unit)?;
        let memory = Memory(arena.words().as_mut_ptr(), input.as_ptr(), output.as_mut_ptr());
        // SAFETY: the arena begins with the status words, and no kernel is running when this is called.
        let status = || unsafe { memory.0.cast::<[u32; 2]>().read() };
        let ends_early = |status: [u32; 2]| status[Status::Stopped as usize] + status[Status::SawNan as usize] > 0;
        // The only error is the one that ends the walk early, whose reason is in the status.
        let _ = self.plan.walk(&self.unit, &mut |kernel, values| {
            self.launch(jit, kernel, memory, values, progress);
            if ends_early(status()) { Err(()) } else { Ok(()) }
        });
        Ok((output, status()))
    }

    fn launch(&self, jit: &Jit, id: usize, memory: Memory, values: &[i64], progress: &AtomicU64) {
        let kernel = &self.plan.kernels[id];
        let [Stmt::Loop(repeat)] = &kernel.body else { unreachable!("a kernel is one loop") };
        let trips = self.unit.vars.evaluate(&repeat.trips, values);
        let threads = if kernel.parallel { threads::count() as i64 } else { 1 };
        let share = if threads > 1 { trips / (threads * SLICES_PER_THREAD) } else { trips };
        let (slice, next) = (share.min((SLICE_WORK / kernel.work) as i64).max(1), AtomicI64::new(0));
        let work = || {
            let passed = kernel.parameters.iter().map(|parameter| values[parameter.index()]);
            let mut arguments: SmallVec<[i64; 16]> = [0; HEADER].into_iter().chain(passed).collect();
            while let begin = next.fetch_add(slice, Relaxed)
                && begin < trips
            {
                let end = trips.min(begin + slice);
                arguments[..2].copy_from_slice(&[begin, end]);
                // SAFETY: the program is checked, so it stays inside its arrays, which `memory` holds.
                unsafe { jit.call(id, memory, &arguments) };
                progress.fetch_add(((end - begin) as f64 * kernel.work) as u64, Relaxed);
            }
        };
        on_threads(threads.min(trips), &work);
    }
}

fn on_threads(count: i64, work: &(impl Fn() + Sync)) {
    if count <= 1 {
        return work();
    }
    rayon::join(|| on_threads(count / 2, work), || on_threads(count - count / 2, work));
}
