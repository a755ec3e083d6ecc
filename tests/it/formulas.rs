//! Formulas, run as the Python that they emit, against scores.
//!
//! `RUNG_LARGEST=1` takes every formula to the end of its range, which for explicit sums takes minutes.

use crate::common::repository;
use crate::generator::{self, Options};
use crate::properties::seeds;
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rayon::prelude::*;
use rung::formula::{Formula, Spacing, formula};
use rung::internal::lang::Schedule;
use rung::score::score_program;
use rung::{Entry, Model, Settings, Source, Terms};
use std::fmt::Write;

fn schedule(source: rung::Result<Source>) -> Schedule {
    let Source::Schedule(schedule) = source.unwrap() else { panic!("not a schedule") };
    schedule
}

/// Python that asserts the formula's values at those of the sizes where the schedule is valid, and how many those are.
pub fn assertions(name: &str, schedule: &Schedule, formula: &Formula, sizes: &[i64]) -> (String, usize) {
    let mut python = formula.python();
    let mut count = 0;
    for size in sizes {
        let Ok(program) = rung::internal::lang::compile(schedule, &Settings::default().with(&formula.parameter, size))
        else {
            continue;
        };
        let score = score_program(&program, formula.model).unwrap();
        let expected = format!("({}, {}, {})", score.energy(), score.instructions(), score.top_address);
        let found = format!("(energy({size}), instructions({size}), top_address({size}))");
        writeln!(python, "assert (found := {found}) == {expected}, ({name:?}, {size}, found, {expected})").unwrap();
        count += 1;
    }
    (python, count)
}

pub fn run_python(text: &str) {
    let file = tempfile::NamedTempFile::new().unwrap();
    // The text may be many modules, and only the first may import from the future.
    let future = "from __future__ import annotations\n";
    std::fs::write(&file, future.to_owned() + &text.replace(future, "")).unwrap();
    let output = std::process::Command::new("python3").arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).lines().last().unwrap_or_default());
}

/// The nine smallest, and the largest up to a limit.
fn ten_sizes(formula: &Formula, limit: i64) -> Vec<i64> {
    let valid = formula.validity;
    let limit = if std::env::var_os("RUNG_LARGEST").is_some() { valid.last } else { limit.min(valid.last) };
    let largest = match valid.step {
        Spacing::Plus(period) => limit - (limit - valid.first) % period,
        _ => valid.sizes().take_while(|size| *size <= limit).last().unwrap(),
    };
    valid.sizes().take(9).chain([largest]).collect()
}

#[track_caller]
fn assert_leads(schedule: &Schedule, formula: &Formula, size: i64, tolerance: f64) {
    let program = rung::internal::lang::compile(schedule, &Settings::default().with(&formula.parameter, size)).unwrap();
    let exact = score_program(&program, formula.model).unwrap().energy().to_f64().value();
    let ratio = formula.leading_estimate(size as f64).map(|estimate| exact / estimate);
    assert!(ratio.is_some_and(|ratio| (ratio - 1.0).abs() < tolerance), "{ratio:?} at {size} for {}", formula.text());
}

#[test]
fn every_example_has_an_exact_formula() {
    const ANY: i64 = i64::MAX;
    let cases = [
        ("naive", "n", ANY),
        ("panel", "n", ANY),
        ("halving", "n", ANY),
        ("bitonic", "n", ANY),
        ("fft", "n", 1 << 26),
        ("ldl", "n", 20_000),
        ("blur", "side", 20_000),
        ("blur", "images", 1 << 60),
        ("strassen", "n", 1 << 12),
        ("partial_maps", "n", 1 << 16),
        ("placement", "rows", 300_000),
        ("attention", "n", ANY),
        ("attention", "d", 1 << 24),
        ("stencil", "n", 8_192),
        ("stencil", "steps", 1 << 60),
        ("convnet", "train", 1 << 33),
    ];
    cases.into_par_iter().for_each(|(name, parameter, limit)| {
        let schedule = schedule(Source::open(&repository(&format!("schedules/examples/{name}.rung"))));
        let formula = formula(&schedule, &Settings::default(), parameter, Model::Dally).unwrap();
        let sizes = ten_sizes(&formula, limit);
        let (python, count) = assertions(name, &schedule, &formula, &sizes);
        assert_eq!(count, 10, "{name}");
        run_python(&python);
        if name != "strassen" {
            assert!(formula.text().lines().count() <= if name == "stencil" { 16 } else { 12 }, "{}", formula.text());
            // Beside a logarithm, or a large cost for each image, the next term dies away slowly.
            let tolerance = if ["fft", "bitonic", "convnet"].contains(&name) { 0.1 } else { 0.02 };
            assert_leads(&schedule, &formula, sizes[9], tolerance);
        }
    });
}

#[test]
fn the_multilevel_product_has_an_exact_formula_at_six_levels() {
    let text = std::fs::read_to_string(repository("schedules/matmul/multilevel.rung")).unwrap();
    let text = text.replace("param levels =", "let levels = 6\nparam usual_levels =");
    let schedule = schedule(Source::from_text("multilevel.rung", text));
    let formula = formula(&schedule, &Settings::default().with("n", 5_280), "n", Model::Dally).unwrap();
    let (python, count) = assertions("multilevel", &schedule, &formula, &ten_sizes(&formula, 100_000));
    assert_eq!(count, 10);
    run_python(&python);
}

#[test]
fn every_entry_has_an_exact_formula() {
    // The last keeps its formula for fewer than ten sizes, and is compared at all of them.
    let cases = [
        ("sparse/parity", "n", 10),
        ("sparse/sum", "n", 10),
        ("sparse/and", "m", 10),
        ("episodic/centroid", "bottom", 6),
    ];
    cases.into_par_iter().for_each(|(name, parameter, valid_sizes)| {
        let schedule = schedule(Source::open(&repository(&format!("schedules/{name}.rung"))));
        let formula = formula(&schedule, &Settings::default(), parameter, Model::Dally).unwrap();
        let mut sizes = ten_sizes(&formula, 100_000);
        sizes.dedup();
        let (python, count) = assertions(name, &schedule, &formula, &sizes);
        assert_eq!(count, valid_sizes, "{name}");
        run_python(&python);
    });
}

/// Compares at up to ten sizes, and returns the Python that does so with their number.
fn compared(name: &str, schedule: &Schedule, parameter: &str, model: Model, limit: i64) -> (String, usize) {
    let formula =
        formula(schedule, &Settings::default(), parameter, model).unwrap_or_else(|error| panic!("{name}: {error}"));
    assertions(&format!("{name} on {}", model.name()), schedule, &formula, &ten_sizes(&formula, limit))
}

#[test]
fn each_mnist_entry_has_a_formula_on_the_grid() {
    // The smaller learners pick their images by a static rule that changes with `train`, so it keeps one value there.
    let cases = [
        ("original", "train"),
        ("medium-2", "train"),
        ("medium-3", "train"),
        ("medium-5", "test"),
        ("medium-8", "test"),
        ("medium-12", "test"),
        ("small", "test"),
    ];
    cases.into_par_iter().for_each(|(name, parameter)| {
        let entry = Entry::open(repository(&format!("schedules/mnist/{name}.yaml")), Terms::default()).unwrap();
        let Source::Schedule(schedule) = entry.source() else { panic!("not a schedule") };
        let formula = entry.formula(parameter).unwrap();
        assert_eq!(formula.model, Model::Grid);
        assert!(formula.text().contains("on grid") && formula.latex().contains("on grid"));
        let (python, count) = assertions(name, schedule, &formula, &ten_sizes(&formula, 100_000));
        assert_eq!(count, 10, "{name}");
        run_python(&python);
    });
}

#[test]
fn examples_have_exact_formulas_on_tape_and_grid() {
    let cases = [
        ("naive", i64::MAX),
        ("panel", i64::MAX),
        ("ldl", 2_000),
        ("fft", 1 << 22),
        ("strassen", 256),
        ("partial_maps", i64::MAX),
    ];
    cases.into_par_iter().for_each(|(name, limit)| {
        let schedule = schedule(Source::open(&repository(&format!("schedules/examples/{name}.rung"))));
        for model in [Model::Tape, Model::Grid] {
            let formula = formula(&schedule, &Settings::default(), "n", model).unwrap();
            let sizes: Vec<i64> = ten_sizes(&formula, limit).into_iter().filter(|size| *size <= limit).collect();
            let (python, count) = assertions(name, &schedule, &formula, &sizes);
            assert_eq!(count, sizes.len(), "{name}");
            run_python(&python);
        }
    });
}

/// Checks the helpers' shortcuts against adding term by term.
const PLAIN_SUMS: &str = r#"
import random

random.seed(1)
for _ in range(150):
    order, first = random.randrange(2), random.randint(-50, random.choice([700, 30_000, 10**7]))
    stride = random.choice([1, -1]) * random.choice([1, 2, 5, 144, 20_000])
    count = random.randrange(random.choice([4, 3_000]))
    terms = [(F if order else R)(first + stride * k) for k in range(count)]
    assert sweep(order, first, [(stride, count)]) == sum(terms), (order, first, stride, count)
    expected = sum((k * k - 7) * term for k, term in enumerate(terms))
    assert weighted(order, first, stride, count, 2, lambda k: k * k - 7) == expected, (order, first, stride, count)
"#;

#[test]
fn python_sums_progressions_as_plain_addition_does() {
    let text = "param n = 16; mem x[n, 5]; mem y[n, 7]; input x, y; for i in 0..n { x[..i, 3] += 1; y[i, 0] += 1 }";
    let schedule = schedule(Source::from_text("sums.rung", text));
    Model::ALL
        .into_par_iter()
        .for_each(|model| run_python(&(compared(text, &schedule, "n", model, 1_000_000).0 + PLAIN_SUMS)));
}

#[test]
fn a_range_ends_where_the_machine_is_full() {
    let naive = schedule(Source::open(&repository("schedules/examples/naive.rung")));
    let derive = |size: i64, model| formula(&naive, &Settings::default().with("n", size), "n", model);
    // The top address is 3 n^2 + 1.
    assert_eq!(derive(9_000, Model::Tape).unwrap().validity.last, 9_237);
    assert_eq!(derive(16, Model::Grid).unwrap().validity.last, 11_313);
    assert!(derive(11_314, Model::Grid).is_err_and(|error| error.to_string().contains("the grid has")));
    assert_leads(&naive, &derive(16, Model::Tape).unwrap(), 9_237, 0.01);
}

#[test]
fn ports_follow_the_position_on_the_input() {
    let bodies = [
        "for i in 0..n { skip 3; recv x[i]; send x[i] }",
        "skip n; recv x; skip 7; recv x[..5]; send x",
        "for i in 0..n { skip i; recv x[..i + 1] }",
        "for i in 0..n { recv x[i]; skip n - i }",
        "for i in 0..n { for j in 9..i { recv x[j]; skip 2 } }",
        "for i in 0..n { for j in 0..n { recv x[j]; skip 24 }; skip 1 }",
        "for i in 0..n { if i < 5 or i > n - 3 { recv x[i] } else { skip 4 } }",
        "mem k = 0; for i in 0..n { skip 9; mode k { 0 { recv x[i]; skip 1 } 1 { recv x[0]; skip 1 } } }",
        "proc f(y[m]) { if m > 1 { f(y[..m / 2]); skip 1; f(y[m / 2..]) } else { recv y } }; f(x)",
    ];
    let case = |body: &str| {
        let schedule = schedule(Source::from_text("ports.rung", format!("word i32; param n = 16; mem x[n]; {body}")));
        let (python, count) = compared(body, &schedule, "n", Model::Grid, 601);
        assert!(count == 10 || body.starts_with("proc") && count > 0, "{body}");
        python
    };
    run_python(&bodies.into_par_iter().map(case).collect::<String>());
}

/// Each with whether its formula is free of quotients.
const QUOTIENTS: [(&str, bool); 14] = [
    ("for i in 0..n { send x[i // 4] }", true),
    ("for i in 0..n { x[i % 3] += x[i] }", true),
    ("for i in 0..n { for j in 0..i // 2 { send x[j] } }", true),
    ("for i in 0..n { send x[i // 32], x[i % 100] }", true),
    ("for i in 0..n { for j in 0..n { send x[(i + j) // 2], x[(i + j) % 20] } }", true),
    ("for i in 0..n { send x[(n - i) // 24], x[(i - 50) % 7] }", true),
    ("for i in 0..n { if i % 3 == 1 { send x[i] } else { x[i] = 0 } }", true),
    ("for i in 0..n { for j in i % 4..i % 5 { send x[i // 2 // 3 + j] } }", true),
    ("for i in 0..2 * n { send x[i % n], x[i // n] }", true),
    ("for i in 0..n * n { send x[i % n], x[i // n] }", false),
    ("for i in 0..n { send x[(7 * i) % 101], x[(i + 200) // -3 + n] }", false),
    ("for i in 0..n { for j in 0..i // 20 { send x[j] } }", false),
    ("for i in 0..n { skip i % 3; recv x[i // 2] }", false),
    ("for i in 0..n { if i % 2 == 0 { recv x[i] } else { skip 3 } }", false),
];

#[test]
fn quotients_and_remainders_of_indices_have_exact_formulas() {
    let case = |(body, is_closed): (&str, bool)| {
        let schedule = schedule(Source::from_text("quotient.rung", format!("param n = 203; mem x[n] = 1; {body}")));
        let mut python = String::new();
        for model in [Model::Dally, Model::Grid] {
            let formula = formula(&schedule, &Settings::default(), "n", model).unwrap();
            assert!(!is_closed || !formula.text().contains("quotient"), "{body}: {}", formula.text());
            let valid = formula.validity;
            let sizes: Vec<i64> =
                valid.sizes().take(2).chain(valid.sizes().skip_while(|size| *size < 203).take(2)).collect();
            let (text, count) = assertions(body, &schedule, &formula, &sizes);
            assert!(count >= 2, "{body}: {}", formula.text());
            python += &text;
        }
        python
    };
    run_python(&QUOTIENTS.into_par_iter().map(case).collect::<String>());
}

#[test]
fn strassens_leading_term_is_what_its_scores_approach() {
    let strassen = schedule(Source::open(&repository("schedules/examples/strassen.rung")));
    let formula = formula(&strassen, &Settings::default(), "n", Model::Dally).unwrap();
    let energy = |size: i64| {
        let program = rung::internal::lang::compile(&strassen, &Settings::default().with("n", size)).unwrap();
        score_program(&program, Model::Dally).unwrap().energy().to_f64().value()
    };
    // The next term grows sevenfold when n doubles, and so drops out of this difference, which leaves c n^3.
    let difference = energy(1 << 16) - 7.0 * energy(1 << 15);
    let ratio = difference / formula.leading_estimate(32_768.0).unwrap();
    assert!((ratio - 1.0).abs() < 1e-3, "{ratio}");
}

#[test]
fn a_formula_states_its_range_and_refuses_other_sizes() {
    let derive = |name: &str, size: i64| {
        let schedule = schedule(Source::open(&repository(&format!("schedules/examples/{name}.rung"))));
        formula(&schedule, &Settings::default().with("n", size), "n", Model::Dally).unwrap()
    };
    assert_eq!(derive("naive", 16).leading_text().unwrap(), "3√3 n^4 ≈ 5.1962 n^4");
    assert_eq!(derive("halving", 16).validity.describe("n"), "n a power of 2, from 2 to 524288");
    let ragged = derive("panel", 67);
    assert!(ragged.validity.describe("n").starts_with("n = 3 modulo 8"));
    run_python(
        &(ragged.python() + "try:\n    energy(68)\nexcept ValueError:\n    raise SystemExit(0)\nraise SystemExit(1)\n"),
    );
}

/// Ways in which attention, stencils and ConvNets go over an `n` by `n` matrix `A`.
const SWEEPS: [&str; 12] = [
    "for i in 0..n by 4 { for j in 0..i + 4 by 4 { send A[j..j + 4] } }",
    "for i in 0..n by 4 { for j in 0..i + 1 by 4 { for r in 0..4 { send A[i + r, j..min(j + 4, i + r + 1)] } } }",
    "for i in 0..n { for j in 0..n { send A[rotate(i, -1, n), j], A[i, rotate(j, 1, n)] } }",
    "for i in 0..n { send A[rotate(0, i, 3)], A[rotate(i, i, n), 0] }",
    "for i in 0..n { for j in rotate(0, i, 2)..n by 2 { send A[i, j] } }",
    "for i in 0..n { send A[max(0, i - 3)..i + 1] }",
    "for i in 0..n { if i < 3 { send A[i] } }",
    "for i in 0..n { if i > n - 4 { send A[i, ..i], A[0, 5] } }",
    "mem U[5, n, n] = 1; for t in 0..4 { send U[t, 1..n - 1, 1..n - 1] }",
    "for i in 0..n { for j in i..n { send A[j, i] } }",
    "for t in 0..n { mem B[4, 8] = 1; for i in 0..4 { send B[i, ..8 - i] } }",
    "send reshape(reshape(A[..n - 2], (n - 2) * n), n, n - 2)[.., 1..]",
];

#[test]
fn common_sweeps_have_wide_formulas_with_the_right_leading_term() {
    let case = |body: &str| {
        let schedule = schedule(Source::from_text("sweep.rung", format!("param n = 24; mem A[n, n]; input A; {body}")));
        let formula = formula(&schedule, &Settings::default(), "n", Model::Dally).unwrap();
        assert!(!formula.text().contains("quotient") && !formula.text().contains(">="), "{}", formula.text());
        assert_leads(&schedule, &formula, ten_sizes(&formula, 100_000)[9], 0.02);
        let (python, count) = assertions(body, &schedule, &formula, &ten_sizes(&formula, 300));
        assert!(count >= 8, "{body}: {}", formula.text());
        python
    };
    run_python(&SWEEPS.into_par_iter().map(case).collect::<String>());
}

#[test]
fn a_map_whose_mask_follows_its_index_is_no_permutation() {
    let text = "param n = 16; mem x[n]; input x; for i in 0..n { send x[xor(i, i, n)], x[xor(i, n - 1 - i, n)] }";
    let schedule = schedule(Source::from_text("mask.rung", text));
    let (python, count) =
        assertions(text, &schedule, &formula(&schedule, &Settings::default(), "n", Model::Dally).unwrap(), &[16, 64]);
    assert_eq!(count, 2);
    run_python(&python);
}

#[test]
fn long_chains_of_tests_and_of_names_have_formulas() {
    let arms: Vec<_> = (0..100).map(|arm| format!("if i == {arm} or i > {} {{ x[i] *= x[0] }}", 250 - arm)).collect();
    let names: String = (0..50_000).map(|at| format!("let a{} = a{at} + 1\n", at + 1)).collect();
    let bodies = [
        format!("mem x[n]; input x; for i in 0..n {{ {} }}", arms.join(" else ")),
        format!("let a0 = n\n{names}mem x[a50000]; input x; output x"),
    ];
    for body in bodies {
        let schedule = schedule(Source::from_text("chain.rung", format!("param n = 300\n{body}")));
        let formula = formula(&schedule, &Settings::default(), "n", Model::Dally).unwrap();
        let (python, count) = assertions("chain", &schedule, &formula, &[300, 301, 1000]);
        assert_eq!(count, 3);
        run_python(&python);
    }
}

#[test]
fn a_formula_in_a_tile_holds_for_the_tiles_that_fit() {
    let cases = [("panel", "rows", 16), ("attention", "block", 64), ("stencil", "tile", 32)];
    cases.into_par_iter().for_each(|(name, parameter, length)| {
        let schedule = schedule(Source::open(&repository(&format!("schedules/examples/{name}.rung"))));
        let formula = formula(&schedule, &Settings::default(), parameter, Model::Dally).unwrap();
        assert_eq!(formula.validity.step, Spacing::Divisor(length), "{name}");
        assert!(!formula.text().contains("max(") && formula.leading_text().is_none(), "{}", formula.text());
        let (python, count) = assertions(name, &schedule, &formula, &formula.validity.sizes().collect::<Vec<_>>());
        assert!(count >= 2, "{}", formula.text());
        run_python(&python);
    });
}

/// Each with whether its levels are regular, so that its formula must hold at many sizes.
const LEVELS: [(&str, bool); 18] = [
    ("proc f(x[m]) { if m > 1 { f(x[..m / 2]); f(x[..m / 2]); x += 1 } else { x *= 2 } }; f(x); f(x[..n / 2])", true),
    (
        "proc g(y[k]) { y += y }; proc f(x[m]) { if m > 1 { g(x); f(x[..m / 2]); f(x[m / 2..]) } }; for r in 0..3 { f(x) }",
        true,
    ),
    ("proc f(x[m]) { mem t = x[0]; if m > 1 { f(x[..m / 2]); f(x[m / 2..]) }; x[0] = t }; f(x)", true),
    ("proc f(x[m]) { if m > 1 { mem t[m / 2] = x[..m / 2] + x[m / 2..]; f(t); x[..m / 2] = t } }; f(x)", true),
    ("proc f(x[m]) { if m > 2 { mem t[m] far = x; f(t[..m / 2]); f(t[m / 2..]); x = t } else { x *= 2 } }; f(x)", true),
    ("proc f(x[m]) { if m > 1 { f(x[..m / 2]); f(x[..m / 2]); x += 1 } else { send x } }; f(x); f(x[..n / 2])", false),
    (
        "proc g(y[k]) { mem u[k] = y; y = u * u }; proc f(x[m]) { if m > 1 { g(x); f(x[..m / 2]); f(x[m / 2..]) } }; f(x)",
        false,
    ),
    (
        "proc f(x[m]) { if m > 1 { mem p at 3 = x[0]; send p; { mem t[m] = x }; f2(x[m / 2..]) } }; proc f2(x[m]) { send x }; f(x)",
        true,
    ),
    (
        "proc f(x[m]) { if m > 1 { for i in 0..m { send x[..i] }; f(x[..m / 2]); f(x[m / 2..]) } }; for r in 0..3 { f(x) }",
        true,
    ),
    ("proc f(const m) { if m > 1 { mem t[m] = 1; send t; f(m / 2); f(m / 2); f(m / 2) } }; f(n)", true),
    ("proc f(x[m]) { if m > 1 { f(x[0..m by 2]); f(x[1..m by 2]); x += x[0] } }; f(x)", false),
    ("proc f(x[m]) { if m > 1 { f(x[m / 2..]); x += 1 } }; f(x)", false),
    ("proc f(x[m]) { if m > 1 { if m == 8 { send x }; f(x[..m / 2]); f(x[m / 2..]) } }; f(x)", false),
    ("unroll s in 0..log2(n) { for i in 0..n by 2 ** (s + 1) { x[i] += x[i + 2 ** s] } }", true),
    ("unroll s in 1..log2(n) + 1 { mem t = x[n - 2 ** s]; x[..2 ** s] *= t }", true),
    ("unroll s in 0..log2(n) { mem t[2 ** s] = x[..2 ** s]; send t }", false),
    ("unroll s in 0..log2(n) { if s == 7 { send x }; if s % 2 == 0 { x += 1 } }", false),
    ("unroll i in 0..n { send x[i..] }", true),
];

#[test]
fn levels_are_summed_where_they_are_regular_and_are_exact_everywhere() {
    let case = |(body, is_regular): (&str, bool)| {
        let schedule =
            schedule(Source::from_text("levels.rung", format!("param n = 32\nmem x[n]\ninput x\n{body}\noutput x")));
        let formula = formula(&schedule, &Settings::default(), "n", Model::Dally).unwrap();
        let sizes: Vec<i64> = formula.validity.sizes().take_while(|size| *size <= 4096).take(12).collect();
        let (python, count) = assertions(body, &schedule, &formula, &sizes);
        if formula.leading_text().is_some() {
            assert_leads(&schedule, &formula, ten_sizes(&formula, 1 << 13).pop().unwrap(), 0.3);
        }
        assert!(count >= if is_regular { 8 } else { 1 }, "{body}: {}", formula.validity.describe("n"));
        python
    };
    run_python(&LEVELS.into_par_iter().map(case).collect::<String>());
}

/// Makes one number of a random schedule, wherever it stands, the parameter.
#[test]
fn random_schedules_have_exact_formulas() {
    let case = |seed: u64| {
        let text = generator::schedule(seed, Options { word: None, modes: seed.is_multiple_of(4) });
        let (heading, body) = text.split_at(text.find("proc").unwrap());
        let words: Vec<&str> = body.split_inclusive(|letter: char| !letter.is_alphanumeric()).collect();
        let number = |word: &str| word.trim_end_matches(|letter: char| !letter.is_alphanumeric()).parse::<i64>().ok();
        let size = *words
            .iter()
            .filter_map(|word| number(word))
            .filter(|size| *size > 6 && *size != 25)
            .collect::<Vec<_>>()
            .choose(&mut rand_pcg::Pcg64::seed_from_u64(seed))?;
        let body: String =
            words
                .iter()
                .map(|word| {
                    if number(word) == Some(size) { word.replace(&size.to_string(), "size") } else { word.to_string() }
                })
                .collect();
        let schedule = schedule(Source::from_text("random.rung", format!("{heading}param size = {size}\n{body}")));
        let mut python = String::new();
        let mut fewest = usize::MAX;
        // The other machines take longer, so each gets one seed in eight.
        let other = [(0, Model::Grid), (4, Model::Tape)].into_iter().find(|(turn, _)| seed / 2 % 8 == *turn);
        for model in [Model::Dally].into_iter().chain(other.map(|(_, model)| model)) {
            let name = format!("seed {seed} on {}", model.name());
            let formula = formula(&schedule, &Settings::default(), "size", model)
                .unwrap_or_else(|error| panic!("{name}: {error}"));
            let sizes: Vec<i64> = (size - 3..=size + 3)
                .chain([size / 2, 2 * size])
                .filter(|size| formula.validity.contains(*size))
                .collect();
            let (text, count) = assertions(&name, &schedule, &formula, &sizes);
            python += &text;
            fewest = fewest.min(count);
        }
        Some((python, fewest))
    };
    let (python, counts): (String, Vec<usize>) = seeds(100).into_par_iter().filter_map(case).unzip();
    assert!(
        counts.iter().all(|count| *count >= 1) && counts.iter().filter(|count| **count > 1).count() >= counts.len() / 5
    );
    run_python(&python);
}
