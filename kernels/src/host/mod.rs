//! The back end for this machine's processor.
//!
//! After the common passes, products are tiled and packed (`pack`). In each other nest a cost model
//! picks one parallel loop to fill the vector lanes, and one to unroll and jam. Either may be an
//! outer loop: with images in the lanes, every local array holds a vector for each cell. The model
//! counts the time to compile, so code that runs briefly is not optimised.
//!
//! LLVM allocates registers and picks instructions, but neither vectorises nor unrolls. Modules are
//! compiled on all cores, and the outermost parallel loop of each heavy nest is shared among them.

#[cfg(feature = "llvm")]
mod compiled;
mod cost;
mod iteration;
mod lookahead;
mod pack;
mod partition;
mod vectorise;

pub use partition::Thresholds;

use crate::analysis::{stack, work};
use crate::ir::*;
use crate::layout::Layout;
use crate::plan::Plan;
use crate::routine::{Entry, Lookahead, Routine};
use crate::{lower, threads};
use rung_lang::{Cause, Checked, Result};

/// Slices of a parallel loop for each thread, so that a thread that is held up delays little.
const SLICES_PER_THREAD: i64 = 4;

/// A checked program, planned for the host.
pub struct Host {
    unit: Unit,
    plan: Plan<Kernel>,
    functions: Vec<CalledFunction>,
    layout: Layout,
    #[cfg(feature = "llvm")]
    compiled: compiled::Compiled,
}

/// A function that kernels call.
struct CalledFunction {
    id: usize,
    optimised: bool,
}

struct Kernel {
    /// One loop.
    body: [Stmt; 1],
    parameters: Vec<Var>,
    parallel: bool,
    optimised: bool,
    /// Estimated instructions in one iteration.
    work: f64,
    lookahead: Option<Lookahead>,
}

impl Host {
    /// Plans, and leaves compilation to the first run. Compiled code checks no bounds, so the
    /// program must have passed the static checks.
    pub fn plan(program: &Checked, thresholds: Thresholds) -> Result<Host> {
        threads::install(|| {
            let purpose = lower::Purpose::Host { product_side: thresholds.product_side };
            let (mut unit, top) = lower::lower(program, purpose)?;
            let (plan, functions) = partition::partition(&mut unit, top, thresholds);
            let stack = stack::deepest(&unit, plan.kernels.iter().map(|kernel| &kernel.body[..]));
            if stack > threads::COMPILED_STACK_BYTES {
                let message = format!("compiled, this program would need {stack} bytes of stack");
                return Err(Cause::Limit.error(message).hint("use `--backend interp`"));
            }
            let mut layout = Layout::default();
            for function in &functions {
                layout.place(&unit, &unit.functions[function.id].body);
            }
            for kernel in &plan.kernels {
                layout.place(&unit, &kernel.body);
            }
            Ok(Host {
                unit,
                plan,
                functions,
                layout,
                #[cfg(feature = "llvm")]
                compiled: Default::default(),
            })
        })
    }

    /// The loop nests of all functions and kernels.
    pub fn nests(&self) -> String {
        let mut text = String::new();
        for routine in self.routines() {
            text += &routine.entry.name();
            if matches!(routine.entry, Entry::Slice(id) if self.plan.kernels[id].parallel) {
                text += ", on all cores";
            }
            if !routine.hot {
                text += ", not optimised";
            }
            text.push('\n');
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

    /// The instructions to compile without optimisation, and with it.
    pub fn code_size(&self) -> (usize, usize) {
        let size = |optimised| {
            let routines = self.routines().into_iter().filter(|routine| routine.hot == optimised);
            routines.map(|routine| work::size(routine.body)).sum()
        };
        (size(false), size(true))
    }

    fn routines(&self) -> Vec<Routine<'_>> {
        let functions = self
            .functions
            .iter()
            .map(|&CalledFunction { id, optimised }| Routine::of_function(&self.unit, id, optimised));
        let kernels = self.plan.kernels.iter().enumerate().map(|(id, kernel)| Routine {
            entry: Entry::Slice(id),
            parameters: &kernel.parameters,
            body: &kernel.body,
            hot: kernel.optimised,
            lookahead: kernel.lookahead.as_ref(),
        });
        functions.chain(kernels).collect()
    }
}
