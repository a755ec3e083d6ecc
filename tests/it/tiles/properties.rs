//! Random tiled programs against the oracle, and random faults against the checks.

use super::generator::{Variant, schedule};
use super::{entry, formula_assertions, load, tile_trace};
use crate::common::{compared_score, interpret};
use crate::formulas::run_python;
use crate::properties::{compile, seeds};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use rayon::prelude::*;
use rung::score::{By, breakdown, time_by_line};
use rung::{Cause, IBig, Model, Result, Subject, Word};
use std::collections::BTreeMap;

#[test]
fn closed_form_equals_the_oracle_and_tiles_change_no_value() {
    let waits = seeds(24).into_par_iter().map(|seed| {
        let (text, _) = schedule(seed, Variant::Tiled);
        compared(seed).unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"))
    });
    let waits: Vec<bool> = waits.collect();
    assert!(waits.len() < 10 || waits.iter().filter(|waits| **waits).count() > waits.len() / 2, "too few contend");
}

/// Whether any of its time is spent waiting.
fn compared(seed: u64) -> Result<bool> {
    let (text, words) = schedule(seed, Variant::Tiled);
    let tiled = Subject::Program(compile(&text)?);
    let score = compared_score(&tiled, Model::Grid)?;
    let cycles = score.time().expect("it is small enough to time");

    let (_, parts) = breakdown(&tiled, Model::Grid, By::ALL[seed as usize % 3])?;
    assert_eq!(parts.iter().map(|part| &part.cost.energy).sum::<IBig>(), score.energy(), "seed {seed}");
    let lines = time_by_line(&tiled)?;
    assert_eq!(lines.iter().map(|line| &line.work + &line.waiting).sum::<IBig>(), cycles, "seed {seed}");
    let program = tiled.program()?;
    let atlas = rung::internal::atlas(&program, program.mesh.as_ref().unwrap())?;
    assert_eq!(atlas.energy.iter().sum::<IBig>(), score.energy(), "seed {seed}");

    let trace = load("random.ir", &tile_trace(&tiled)?)?;
    let counted = rung::score(&trace, Model::Grid)?;
    assert_eq!([counted.energy(), counted.time().unwrap()], [score.energy(), cycles], "seed {seed}");

    let mut random = Pcg64::seed_from_u64(seed);
    let input: Vec<u32> = (0..words).map(|_| random.random()).collect();
    let serial = Subject::Program(compile(&schedule(seed, Variant::Serial).0)?);
    let expected = interpret(&serial, Word::I32, &input)?;
    assert_eq!(interpret(&tiled, Word::I32, &input)?, expected, "seed {seed}");
    assert_eq!(interpret(&trace, Word::I32, &input)?, expected, "seed {seed}");
    if seed.is_multiple_of(8) {
        rung::backend::compare(&tiled, None, &Default::default())?;
    }
    Ok(lines.iter().any(|line| !line.waiting.is_zero()))
}

#[test]
fn a_formula_in_the_count_of_rounds_equals_the_score() {
    seeds(2).into_par_iter().for_each(|seed| {
        let (text, _) = schedule(seed, Variant::Tiled);
        let assertions = formula_assertions(&entry(&text, "n", 2), "n", 2);
        run_python(&assertions.unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}")).0);
    });
}

#[test]
fn mutants_are_refused() {
    let faults = [
        (Variant::Race, Cause::Race, "share `"),
        (Variant::WrongPort, Cause::Port, "word 1 of the input passes port 1, but this runs in column 2"),
        (Variant::SharedProcessor, Cause::Race, "w = 0 and w = 1 both run on tile"),
    ];
    seeds(30).into_par_iter().for_each(|seed| {
        for (variant, cause, words) in faults {
            let (text, _) = schedule(seed, variant);
            let Err(error) = compile(&text) else { panic!("seed {seed}: {variant:?} is accepted\n{text}") };
            assert!(error.cause == cause && error.message.contains(words), "seed {seed}: {error}\n{text}");
        }
    });
}

/// An access starts as early as it can. So one that waited is in a conflict a cycle sooner, as is one that did not.
#[test]
fn a_trace_with_one_access_a_cycle_early_is_refused() {
    let text = "word i32
        mem x[p in 0..6, 2] on (p, 0)
        par p in 0..6 on (p, 0) { recv x[p, 0] }
        par w in 0..4 on (2 + w % 2, 1 + w // 2) { mem s = 0; for k in 0..6 { s += x[k, 0] }; x[w, 1] = s }";
    let trace = tile_trace(&Subject::Program(compile(text).unwrap())).unwrap();
    let mut refusals = BTreeMap::<&str, usize>::new();
    for (at, _) in trace.match_indices('@') {
        let digits = trace[at + 1..].find([' ', '\n']).unwrap();
        let cycle: u64 = trace[at + 1..][..digits].parse().unwrap();
        // A `par` starts all its iterations together, which the machine itself does not ask.
        if cycle <= 2 {
            continue;
        }
        let moved = format!("{}@{}{}", &trace[..at], cycle - 1, &trace[at + 1 + digits..]);
        let error = load("moved.ir", &moved).err().unwrap_or_else(|| panic!("accepted at byte {at}:\n{moved}"));
        assert_eq!(error.cause, Cause::Race, "{error}");
        let kinds = ["the link", "the slot", "the processor", "the one before it", "lasts until"];
        *refusals.entry(kinds.into_iter().find(|kind| error.message.contains(kind)).unwrap()).or_default() += 1;
    }
    assert!(refusals.len() >= 4, "{refusals:?}");
}

/// `(a × i + b × k + c × t + d) % m // q`.
#[derive(Clone, Copy)]
struct Subscript([i64; 6]);

impl Subscript {
    fn random(random: &mut Pcg64) -> Subscript {
        let [a, b, c, d] = [40, 3, 30, 50].map(|end| random.random_range(0..end));
        Subscript([a, b, c, d, random.random_range(20..250), *[1, 1, 2].get(random.random_range(0..3)).unwrap()])
    }

    fn text(self) -> String {
        let [a, b, c, d, m, q] = self.0;
        format!("({a} * i + {b} * k + {c} * t + {d}) % {m} // {q}")
    }

    fn at(self, i: i64, k: i64, t: i64) -> i64 {
        let [a, b, c, d, m, q] = self.0;
        (a * i + b * k + c * t + d) % m / q
    }
}

#[test]
fn a_par_is_refused_just_if_two_iterations_share_a_written_cell() {
    let verdicts = seeds(150).into_par_iter().map(|seed| {
        let mut random = Pcg64::seed_from_u64(seed);
        let [written, read] = [(); 2].map(|()| Subscript::random(&mut random));
        let workers = random.random_range(2..7);
        let rounds = random.random_range(1..5);
        let buffer = ["x[250] on (9, 9)", "x[p in 0..250] on (p, 7)"][seed as usize % 2];
        let text = format!(
            "mem {buffer} = 0\nfor t in 0..{rounds} {{ par i in 0..{workers} on (i, 1) {{\n\
             for k in 0..min(i + 1, 3) {{ if k != t {{ x[{}] = x[{}] }} }} }} }}",
            written.text(),
            read.text()
        );
        let cells = |subscript: Subscript, i: i64, t: i64| -> Vec<i64> {
            (0..(i + 1).min(3)).filter(|k| *k != t).map(|k| subscript.at(i, k, t)).collect()
        };
        let clashes = |t, i, j| {
            let touched = [cells(written, j, t), cells(read, j, t)].concat();
            i != j && cells(written, i, t).iter().any(|cell| touched.contains(cell))
        };
        let has_race = (0..rounds).any(|t| (0..workers).any(|i| (0..workers).any(|j| clashes(t, i, j))));
        let cause = compile(&text).err().map(|error| error.cause);
        assert_eq!(cause, has_race.then_some(Cause::Race), "seed {seed}\n{text}");
        has_race
    });
    let verdicts: Vec<bool> = verdicts.collect();
    assert!(verdicts.len() < 10 || (verdicts.contains(&true) && verdicts.contains(&false)));
}
