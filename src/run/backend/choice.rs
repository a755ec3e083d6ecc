//! The default back end: compile only where that should save more time than it takes.
//!
//! The rates are round fits to `scripts/bench default`. They steer speed alone, never a result.

use super::{Backend, Executable, Workload, compiled, interpreted};
use crate::formats::subject::Subject;
use rung_interpreter::Interpreter;
use rung_kernels::{Host, Thresholds};
use rung_lang::program::{Node, each_node};
use rung_lang::{Checked, Program};

/// Seconds for one step: interpreted alone, interpreted in all lanes, and compiled.
const STEP_ALONE: f64 = 1.9e-9;
const STEP_IN_LANES: f64 = 2.0e-9;
const STEP_COMPILED: f64 = 0.15e-9;
/// Recursion that branches is not inlined, and leaves the compiler short loops and many calls.
const STEP_COMPILED_IN_RECURSION: f64 = 0.6e-9;
/// Seconds to move one word of the tape into or out of all lanes.
const WORD_IN_LANES: f64 = 30e-9;
/// Seconds to start LLVM and optimise the smallest kernel, and to plan or compile one instruction of text.
const START: f64 = 10e-3;
const PLAN: f64 = 5e-6;
const COMPILE_PLAIN: f64 = 10e-6;
const COMPILE_OPTIMISED: f64 = 180e-6;

/// A trace is never worth it: each of its instructions runs once.
pub fn fastest<'a>(
    subject: &'a Subject,
    program: &Checked,
    load: &Workload,
    runs: usize,
) -> (Backend, Box<dyn Executable + 'a>) {
    let interpreter = Interpreter::new(program);
    let cores = rayon::current_num_threads();
    let steps = load.steps as f64;
    let lanes = interpreted::lanes(&interpreter, runs);
    let passes = runs.div_ceil(lanes * cores) as f64;
    let interpreted = match lanes {
        1 => passes * steps * STEP_ALONE,
        _ => passes * (steps * STEP_IN_LANES + (load.inputs + load.outputs) as f64 * WORD_IN_LANES),
    };
    let step = if has_branching_recursion(program) { STEP_COMPILED_IN_RECURSION } else { STEP_COMPILED };
    let saving = interpreted - runs.div_ceil(cores) as f64 * steps * step - START;
    let is_worth_compiling = |host: &Host| {
        let (plain, optimised) = host.code_size();
        saving > (plain as f64 * COMPILE_PLAIN + optimised as f64 * COMPILE_OPTIMISED) / cores as f64
    };
    // A program that the compiler refuses is interpreted.
    let planned = (saving > interpreter.size() as f64 * PLAN).then(|| Host::plan(program, Thresholds::default()).ok());
    match planned.flatten().filter(is_worth_compiling) {
        Some(host) => (Backend::Cpu, compiled::on_host(subject, program.word, host)),
        None => (Backend::Interp, Box::new(interpreter)),
    }
}

fn has_branching_recursion(program: &Program) -> bool {
    program.procs.iter().any(|proc| {
        let mut calls = 0;
        each_node(&proc.body, &mut |node| {
            calls += usize::from(matches!(node, Node::Call(call) if program.proc(call.callee).span == proc.span));
        });
        calls > 1
    })
}
