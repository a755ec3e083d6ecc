//! The matrix product: a polynomial identity where that is affordable, and random trials where it is not.

mod polynomial;

use super::random::Random;
use super::trial::{Check, Trial, plural, wrong};
use crate::Subject;
use crate::backend::Workload;
use rayon::prelude::*;
use rung_lang::program::{Constant, Node, each_node};
use rung_lang::{Diagnostic, Op, Program, Result, Word};

/// The sizes at which a large schedule may be proved, in the order tried.
const SMALL: [u64; 6] = [16, 32, 8, 64, 4, 2];
/// A schedule with more instructions is not expanded on symbols.
const SYMBOLIC_INSTRUCTIONS: u64 = 1 << 20;
/// Terms handled in a proof. A trace has no smaller size to fall back on, and gets more.
const SCHEDULE_TERMS: u64 = 20_000_000;
const TRACE_TERMS: u64 = 1_000_000_000;
/// Each random vector misses a wrong row with a chance of at most a half.
const VECTORS: usize = 32;

pub(super) fn try_out(trial: &mut Trial) -> Result<()> {
    let entry = trial.entry;
    let n = side(&trial.load)?;
    trial.findings.sizes = vec![("n", n)];
    let proved = match &entry.subject {
        Subject::Trace(_) => polynomial::prove(&entry.subject, n, TRACE_TERMS)?,
        subject => prove(subject, &trial.load)?,
    };
    let proof = |n| format!("exact at n = {n}, as a polynomial identity over the integers");
    if proved {
        trial.passed("exact", proof(n));
        return Ok(());
    }
    let mut program = entry.subject.program()?.into_owned();
    check_opcodes(&program)?;
    if let Some(small) = prove_smaller(trial, n)? {
        trial.findings.checks.push(Check { method: "exact", sizes: vec![("n", small)], text: proof(small) });
    }
    // The only constant is zero, so the same program computes the same polynomials in any word.
    program.word = Word::I32;
    let seeds = trial.fresh_seeds(trial.affordable(1..=4));
    let make = |seed| {
        let mut random = Random::new(seed);
        let input = (0..2 * n * n).map(|_| random.bits()).collect();
        Ok((input, (0..n).map(|_| std::array::from_fn(|_| random.bits())).collect::<Vec<_>>()))
    };
    let mut subject = Subject::Program(program);
    trial.run(&subject, Word::I32, &seeds, Some("seed"), make, |input, vectors, output| {
        compare(input, vectors, output)
    })?;
    trial.passed("random", format!("{} at n = {n}, on 32-bit integers", plural(seeds.len(), "random trial")));
    let Subject::Program(program) = &mut subject else { unreachable!("it was made from one") };
    program.procs.iter_mut().for_each(|proc| track_degrees(&mut proc.body));
    trial.run(
        &subject,
        Word::I32,
        &[0],
        None,
        |_| Ok((vec![2; (2 * n * n) as usize], ())),
        |_, (), output| {
            let message = |at| format!("{} is built from a product of degree above 2", output_name(at, n));
            output.iter().position(|degrees| *degrees >= 8).map_or(Ok(()), |at| Err(wrong(message(at as u64))))
        },
    )?;
    trial.passed("degree", format!("no output is built from a product above degree 2 at n = {n}"));
    Ok(())
}

fn side(load: &Workload) -> Result<u64> {
    let n = (load.inputs / 2).isqrt();
    if n == 0 || load.inputs != 2 * n * n {
        return Err(wrong(format!("a product takes 2n² inputs, A and then B, but the program takes {}", load.inputs)));
    }
    load.expect(2 * n * n, n * n, &format!("a product at n = {n}")).map(|()| n)
}

/// False if the proof would take too long.
fn prove(subject: &Subject, load: &Workload) -> Result<bool> {
    Ok(load.instructions <= SYMBOLIC_INSTRUCTIONS && polynomial::prove(subject, side(load)?, SCHEDULE_TERMS)?)
}

/// Proves the schedule at a smaller `n`, if there is one that it accepts.
fn prove_smaller(trial: &Trial, n: u64) -> Result<Option<u64>> {
    for small in SMALL.into_iter().filter(|small| *small < n) {
        let mut settings = trial.entry.settings.clone();
        settings.values.retain(|(name, _)| name != "n");
        let Ok(subject) = trial.entry.source.load(&settings.with("n", small), None) else { continue };
        let Some(load) = Workload::of(&subject).ok().filter(|load| side(load).is_ok_and(|n| n == small)) else {
            continue;
        };
        let hint = "if the schedule is not meant for this size, say so with `require`";
        if prove(&subject, &load).map_err(|error| error.when("n", small).hint(hint))? {
            return Ok(Some(small));
        }
    }
    Ok(None)
}

fn check_opcodes(program: &Program) -> Result<()> {
    let mut outcome = Ok(());
    let mut check = |node: &Node| {
        let checked = match node {
            Node::Mode { .. } => Err(forbidden("`mode`")),
            Node::Instruction(instruction) => {
                allow(instruction.op, matches!(instruction.constant.as_deref(), Some(Constant::Cell(0))))
            }
            _ => Ok(()),
        };
        if outcome.is_ok() {
            outcome = checked.map_err(|error| error.at(node.span().unwrap_or_default()));
        }
    };
    program.procs.iter().for_each(|proc| each_node(&proc.body, &mut check));
    outcome
}

fn allow(op: Op, sets_zero: bool) -> Result<()> {
    match op {
        Op::Add | Op::Sub | Op::Mul | Op::Copy | Op::Recv | Op::Send | Op::Input | Op::Output => Ok(()),
        Op::Set if sets_zero => Ok(()),
        Op::Set => Err(forbidden("a constant other than 0")),
        _ => Err(forbidden(&format!("`{}`", op.name()))),
    }
}

fn forbidden(what: &str) -> Diagnostic {
    wrong(format!("a matrix product may not use {what}")).hint("it has `add`, `sub`, `mul`, `copy`, and `set` of 0")
}

/// With every input 2, bit `d` of a cell then says that it has a term of degree `d`, before any cancel.
fn track_degrees(nodes: &mut [Node]) {
    for node in nodes {
        match node {
            Node::Instruction(instruction) if matches!(instruction.op, Op::Add | Op::Sub) => instruction.op = Op::Or,
            _ => node.bodies_mut().for_each(|body| track_degrees(body)),
        }
    }
}

/// Freivalds' check: `C x = A (B x)` for random `x` takes n² steps, and a row that fails it is then worked out.
fn compare(input: &[u32], vectors: &[[u32; VECTORS]], output: &[u32]) -> Result<()> {
    let (n, (a, b)) = (vectors.len(), input.split_at(output.len()));
    let bx = times(b, vectors);
    let Some(row) = times(a, &bx).iter().zip(times(output, vectors)).position(|(right, found)| *right != found) else {
        return Ok(());
    };
    let entry =
        |column: usize| (0..n).fold(0u32, |sum, k| sum.wrapping_add(a[row * n + k].wrapping_mul(b[k * n + column])));
    let column = (0..n).find(|column| entry(*column) != output[row * n + column]).expect("the row differs");
    let (name, found) = (output_name((row * n + column) as u64, n as u64), output[row * n + column] as i32);
    Err(wrong(format!("{name} is wrong at n = {n}: it is {found}, and should be {}", entry(column) as i32)))
}

fn times(matrix: &[u32], vectors: &[[u32; VECTORS]]) -> Vec<[u32; VECTORS]> {
    let row = |row: &[u32]| {
        let mut sums = [0u32; VECTORS];
        for (entry, factors) in row.iter().zip(vectors) {
            (0..VECTORS).for_each(|at| sums[at] = sums[at].wrapping_add(entry.wrapping_mul(factors[at])));
        }
        sums
    };
    matrix.par_chunks(vectors.len()).map(row).collect()
}

fn output_name(position: u64, n: u64) -> String {
    format!("output {position}, C[{}, {}],", position / n, position % n)
}
