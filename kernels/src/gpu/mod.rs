//! The back end for NVIDIA GPUs: kernels and a plan of launches, which run on a card or in a
//! simulation of one.
//!
//! | Statement | Mapping |
//! |---|---|
//! | A nest of parallel loops | A thread for each iteration. Neighbours lie along the axis that touches the fewest cache lines |
//! | The same, around a long loop | That, or tiles (`tiling`), whichever `timing` finds faster |
//! | A short parallel loop with parallel insides | A block for each iteration, or several kernels with the inner loops in the grid |
//! | A serial loop with parallel insides | One kernel of one block (`team`) |
//! | The same, with heavy iterations | A loop of launches in the plan |
//! | Recursion | Calls in the plan while the pieces are large, and below that a function that a whole block calls |
//!
//! If such functions take nearly all the time, one kernel makes all the calls, since the assembler
//! compiles every function again for each kernel that reaches it.
//!
//! A lone block hides no latency behind other work, so it gets four more steps. `caching` copies
//! what a serial loop reuses into shared memory. `phases` moves each phase to the first barrier
//! that its dependences allow. `unrolling` writes sums of up to 640 terms out whole, and others in
//! strips. `prefetch` reads global memory one iteration early.
//!
//! An array local to a thread lives in registers or on its stack, and one local to a block in
//! shared memory. What does not fit there gets a part of a global array. The sizes of teams and of
//! the largest square were chosen by timing on an H100.

mod caching;
mod mapper;
mod nest;
mod phases;
mod prefetch;
mod report;
mod rounds;
mod source;
mod span;
mod staging;
mod team;
mod tiling;
mod timing;
mod unrolling;

#[cfg(feature = "llvm")]
mod cuda;
#[cfg(feature = "llvm")]
pub(crate) mod driver;
#[cfg(feature = "llvm")]
mod local_memory;
#[cfg(feature = "llvm")]
mod ptx;
#[cfg(feature = "llvm")]
pub(crate) mod simulation;

#[cfg(feature = "llvm")]
pub use cuda::{Card, Loaded};
pub use report::{KernelReport, LoopReport, Reason, Role};
#[cfg(feature = "llvm")]
pub use simulation::Simulation;
pub use source::Interface;

use crate::analysis::work;
use crate::ir::*;
use crate::layout::Layout;
use crate::plan::{self, Plan};
use crate::routine::{self, Entry, Routine};
use crate::{lower, threads};
use mapper::Mapper;
use rung_lang::program::{LoopKind, Name, Node, each_node};
use rung_lang::source::Span;
use rung_lang::{Cause, Checked, Result};
use rustc_hash::FxHashMap;
use std::sync::OnceLock;

/// Words of private arrays in a function. Calls nest, and a thread's stack is small.
const FUNCTION_WORDS: i64 = 32;
/// Runs of each instruction that repay optimising a large kernel.
const HOT: f64 = 100.0;
/// Launches in one run.
const LAUNCHES: u64 = 1 << 26;
/// Launches in one graph, which takes kilobytes for each.
const GRAPH_LAUNCHES: u64 = 1 << 17;

/// A checked program, planned for a GPU.
pub struct Device {
    unit: Unit,
    plan: Plan<Kernel>,
    functions: Vec<usize>,
    layout: Layout,
    host_loops: Vec<LoopReport>,
    /// The name of the index of each `for` in the source.
    index_names: FxHashMap<Span, Name>,
    /// With `Nans::Watched`, once it has been needed.
    ptx: OnceLock<String>,
}

struct Kernel {
    body: Vec<Stmt>,
    parameters: Vec<Var>,
    block: Var,
    thread: Var,
    report: KernelReport,
}

impl Device {
    pub fn plan(program: &Checked) -> Result<Device> {
        Device::plan_with(program, span::LAUNCH)
    }

    /// Takes a launch to last as long as this many instructions of one thread. Tests set it low, to
    /// reach every mapping with small programs.
    pub fn plan_with(program: &Checked, launch: f64) -> Result<Device> {
        threads::install(|| {
            let (mut unit, top) = lower::lower(program, lower::Purpose::AsWritten)?;
            let (mut plan, host_loops) = mapper::map(&mut unit, top, launch);
            let functions = plan::called(&unit, plan.kernels.iter().map(|kernel| &kernel.body[..]));
            let mut layout = Layout::default();
            for &function in &functions {
                layout.place(&unit, &unit.functions[function].body);
            }
            let launches = count_launches(&unit, &plan)?;
            for (id, kernel) in plan.kernels.iter_mut().enumerate() {
                layout.place(&unit, &kernel.body);
                kernel.report.name = kernel.entry(id).name();
                kernel.report.launches = launches[id];
            }
            let index_names = index_names(program);
            let device = Device { unit, plan, functions, layout, host_loops, index_names, ptx: OnceLock::new() };
            routine::check_size(&device.routines(HOT))?;
            Ok(device)
        })
    }

    pub fn kernels(&self) -> impl Iterator<Item = &KernelReport> {
        self.plan.kernels.iter().map(|kernel| &kernel.report)
    }

    pub fn host_loops(&self) -> &[LoopReport] {
        &self.host_loops
    }

    pub fn launches(&self) -> u64 {
        self.kernels().map(|kernel| kernel.launches).sum()
    }

    pub fn input_words(&self) -> usize {
        self.unit.array(INPUT).words as usize
    }

    /// The plan's steps, as indented lines.
    pub fn steps(&self) -> String {
        self.plan.print(&self.unit, |id| {
            let Kernel { parameters, report, .. } = &self.plan.kernels[id];
            let KernelReport { name, blocks, threads, .. } = report;
            let arguments: Vec<_> = parameters.iter().map(|var| format!("i{}", var.0)).collect();
            format!("{name}<<<{blocks}, {threads}>>>({})", arguments.join(", "))
        })
    }

    /// For each kernel, an estimate of the microseconds that one launch takes on an H100.
    pub fn estimated_microseconds(&self) -> Vec<f64> {
        let estimate = |kernel| timing::microseconds(&self.unit, kernel, 1.0);
        threads::install(|| self.plan.kernels.iter().map(estimate).collect())
    }

    /// A kernel is hot if it runs each instruction this many times, and all functions are if any
    /// kernel is.
    fn routines(&self, hot_runs: f64) -> Vec<Routine<'_>> {
        let numbered = self.plan.kernels.iter().enumerate();
        let kernels: Vec<_> = numbered.map(|(id, kernel)| kernel.routine(id, hot_runs)).collect();
        let hot = kernels.iter().any(|kernel| kernel.hot);
        let functions = self.functions.iter().map(|&id| Routine::of_function(&self.unit, id, hot));
        functions.chain(kernels).collect()
    }
}

fn index_names(program: &Checked) -> FxHashMap<Span, Name> {
    let mut names = FxHashMap::default();
    for proc in &program.procs {
        each_node(&proc.body, &mut |node| {
            if let Node::Loop(repeat) = node
                && let LoopKind::Written(index) = &repeat.kind
            {
                names.insert(repeat.span, index.0.clone());
            }
        });
    }
    names
}

/// How often each kernel is launched in one run.
fn count_launches(unit: &Unit, plan: &Plan<Kernel>) -> Result<Vec<u64>> {
    let mut launches = vec![0; plan.kernels.len()];
    let mut total = 0;
    plan.walk(unit, &mut |kernel, _| {
        launches[kernel] += 1;
        total += 1;
        if total > LAUNCHES {
            let message = format!("this program would take over {LAUNCHES} launches");
            return Err(Cause::Limit.error(message).hint("use `--backend cpu`, or larger leaves"));
        }
        Ok(())
    })?;
    Ok(launches)
}

impl Kernel {
    fn routine(&self, id: usize, hot_runs: f64) -> Routine<'_> {
        let all_work = self.report.work * self.report.launches as f64;
        let hot = all_work > hot_runs * work::size(&self.body) as f64;
        Routine { entry: self.entry(id), parameters: &self.parameters, body: &self.body, hot, lookahead: None }
    }

    fn entry(&self, kernel: usize) -> Entry {
        let threads = self.report.threads;
        let shared_words = self.report.shared_bytes as i64 / 4;
        Entry::Threads { kernel, block: self.block, thread: self.thread, threads, shared_words }
    }
}
