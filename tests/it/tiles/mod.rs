//! Programs on many tiles of the grid. `tests/suite/tiles.rung` and `tiles.ir` have their errors.

mod entries;
pub mod generator;
mod properties;

use crate::common::{compared_score, read_tsv, rung_json, shared};
use crate::formulas::{assertions, run_python};
use rung::score::time_by_line;
use rung::{Entry, IBig, Model, Result, Score, Settings, Source, Subject, Terms};

pub fn load(name: &str, text: &str) -> Result<Subject> {
    Source::from_text(name, text)?.load(&Settings::default(), None)
}

pub fn tile_trace(subject: &Subject) -> Result<String> {
    let program = subject.program()?;
    let mut trace = Vec::new();
    rung::internal::trace::write_tile_trace(&program, program.mesh.as_ref().unwrap(), &mut trace, &Default::default())?;
    Ok(String::from_utf8(trace).unwrap())
}

fn figures(score: &Score) -> [IBig; 2] {
    [score.energy(), score.time().unwrap()]
}

fn entry(text: &str, name: &str, value: i64) -> Entry {
    Entry::from_text("tiled.rung", text, Terms::default().with(name, value)).unwrap()
}

#[test]
fn every_expected_row_is_met_by_the_closed_form_and_the_oracle() {
    let Some(table) = shared("tiles/expected.tsv") else { return };
    for row in read_tsv(&table) {
        let settings = row["parameters"].split_whitespace().map(|setting| setting.split_once('=').unwrap());
        let terms = settings.fold(Terms::default(), |terms, (name, value)| terms.with(name, value));
        let entry = Entry::open(table.with_file_name(&row["file"]), terms).unwrap();
        let score = compared_score(&entry.subject, entry.model()).unwrap();
        let [energy, cycles] = figures(&score);
        let found = [score.instructions(), energy, cycles, score.grid_use().unwrap().processors.into()];
        let expected = ["instructions", "energy", "cycles", "processors"].map(|column| row[column].parse().unwrap());
        assert_eq!(found, expected, "{row:?}");
    }
}

/// The figures are those of the spatial computer's specification. Address 4,000 is 64 hops from its core.
#[test]
fn the_published_worked_checks_hold() {
    let score = |statements: &str| {
        let text = format!("word i32; mem a on (0, 0) at 4000; mem b on (0, 1) at 4000\n{statements}");
        figures(&compared_score(&load("check.rung", &text).unwrap(), Model::Grid).unwrap())
    };
    let checks = [
        ("", "on (0, 0) { a = 7 }", [128, 1]),
        ("", "on (0, 0) { recv a }", [192, 2]),
        ("", "on (0, 1) { recv b }", [320, 3]),
        ("a = 1", "on (0, 1) { b = a }", [512, 4]),
        ("a = 1", "on (0, 0) { b = a }", [512, 4]),
        ("b = 1", "on (0, 1) { send b }", [320, 3]),
        ("", "on (0, 0) { recv a; b = a }; on (0, 1) { send b }", [1024, 9]),
        ("", "on (0, 124) { mem c at 4000; recv c }", [16_064, 126]),
    ];
    for (preparation, statement, expected) in checks {
        let before = score(preparation);
        let after = score(&format!("{preparation}\n{statement}"));
        assert_eq!([0, 1].map(|at| &after[at] - &before[at]), expected.map(IBig::from), "{statement}");
    }
}

#[test]
fn a_trace_has_the_documented_form_however_it_is_saved() {
    let text = "mem a on (0, 0) at 4000; mem b on (0, 1) at 4000; on (0, 0) { recv a; b = a }; on (0, 1) { send b }";
    let trace = tile_trace(&load("relay.rung", text).unwrap()).unwrap();
    assert_eq!(trace, "recv 0,0 0,0,4000@0\ncopy 0,0 0,1,4000@3 0,0,4000@2\nsend 0,1 0,1,4000@6\n");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("relay.txt");
    let untidy = trace.to_uppercase().replace(' ', " \t").replace(',', ", ").replace('\n', " # @ comment\r\n\r\n");
    std::fs::write(&path, format!("\u{feff}# A relay\r\n{untidy}")).unwrap();
    let (status, score) = rung_json(&["score", path.to_str().unwrap()]);
    assert_eq!((status, &score["energy"], &score["cycles"]), (0, &"1024".into(), &"9".into()), "{score}");
}

const CROWD: &str = "word i32
    param repeats = 10
    mem shared[4] on (10, 3) = 1
    par w in 0..6 on (8 + w % 3, 4 + w // 3) {
      mem sum = 0
      for r in 0..repeats { sum += shared[w % 4]; for k in 0..w { sum += sum } }
    }";

/// The steady round is skipped at each of these counts, and the oracle skips nothing.
#[test]
fn a_long_contended_loop_is_timed_exactly_without_its_iterations() {
    for repeats in [500, 1001, 2002] {
        let entry = entry(CROWD, "repeats", repeats);
        let cycles = compared_score(&entry.subject, Model::Grid).unwrap().time().unwrap();
        let lines = time_by_line(&entry.subject).unwrap();
        assert_eq!(lines.iter().map(|line| &line.work + &line.waiting).sum::<IBig>(), cycles);
    }
    // Simulating every access of this would pass the limit. The last worker alone takes 22 cycles a repeat.
    let cycles = entry(CROWD, "repeats", 10i64.pow(12)).score().unwrap().time().unwrap();
    assert!(cycles > IBig::from(22 * 10i64.pow(12)));
}

#[test]
fn waiting_is_charged_to_the_line_that_waits() {
    // Both reads would take the slot of (1, 0) in their cycle 1, so the second starts a cycle late.
    let text = "mem x on (1, 0)\non (1, 0) { x = 1 }\npar w in 0..2 on (2 * w, 0) {\nmem y = x\ny = 0 }";
    let lines = time_by_line(&load("two.rung", text).unwrap()).unwrap();
    let found: Vec<_> = lines.iter().map(|line| format!("{} {} {}", line.place.1, line.work, line.waiting)).collect();
    assert_eq!(found, ["2 1 0", "4 4 1", "5 1 0"]);
}

#[test]
fn past_the_limit_on_timing_the_energy_is_still_given() {
    let text = "mem x on (0, 0) = 1\nfor i in 0..2 ** 60 { for j in 0..2 ** 60 { for k in 0..2 ** 60 { x += x } } }";
    let score = rung::score(&load("long.rung", text).unwrap(), Model::Grid).unwrap();
    let access = 256 * 125 + 64;
    assert_eq!(score.energy(), (IBig::from(3) << 180) * access + access);
    assert_eq!((score.time(), score.femtoseconds()), (None, None));
    assert!(score.tiled.unwrap().cycles.unwrap_err().contains("too long"));
}

#[test]
fn buffers_lift_one_another_only_on_shared_tiles() {
    let text = "mem evens[i in 0..9, 100] on (2 * i, 1); mem odds[i in 0..9, 50] on (2 * i + 1, 1)
        mem both[i in 0..2, 7] on (i, 1); mem pinned[20] on (1, 1) at 40; mem apart[5] on (0, 2)
        par i in 0..9 on (2 * i, 1) { mem inner[3] = 0; inner[0] = inner[1] * inner[2] + inner[1] }";
    let subject = load("placed.rung", text).unwrap();
    let program = subject.program().unwrap();
    let shares = program.mesh.as_ref().unwrap().shares.iter();
    let found: Vec<_> = shares.map(|share| format!("{} {}", share.name, share.address.value())).collect();
    assert_eq!(found, ["evens 5", "odds 60", "both 110", "pinned 40", "apart 1", "inner 2"]);
}

#[test]
fn a_formula_equals_the_score_at_each_size_in_its_range() {
    let spreading = "param n = 6
        mem left[i in 0..n, n] on (i, 1) = 1
        mem right[i in 0..4, 3] on (9 + i, 1)
        par i in 0..4 on (3 * i, 2) { for k in 0..n { right[i] = left[k, (k + i) // 4] } }";
    let streaming = "param n = 500
        mem words[p in 0..250] on (p, 1)
        for first in 0..n by 250 {
          par p in 0..min(250, n - first) on (p, 1) { recv words[p] }
          on (100, 3) { mem sum = 0; for p in 0..min(250, n - first) { sum += words[p] * words[p] } }
        }";
    let mut python = String::new();
    for (text, name, size) in [(CROWD, "repeats", 10), (spreading, "n", 40), (streaming, "n", 500)] {
        let (assertions, count) = formula_assertions(&entry(text, name, size), name, size).unwrap();
        assert!(count > 2, "{text}");
        python += &assertions;
    }
    run_python(&python);
}

/// Python that compares an entry's formula with its score at some sizes, and how many those are.
fn formula_assertions(entry: &Entry, name: &str, size: i64) -> Result<(String, usize)> {
    let formula = entry.formula(name)?;
    let sizes: Vec<i64> = formula.validity.sizes().take(5).chain([size]).collect();
    Ok(assertions(entry.subject.sources().entry_text(), entry.source().schedule().unwrap(), &formula, &sizes))
}

#[test]
fn the_floor_is_met_by_a_program_that_only_receives() {
    let text = "for round in 0..4 { par p in 0..250 on (p, 0) { mem word; recv word } }";
    let entry = Entry::from_text("intake.rung", text, Terms::default()).unwrap();
    let score = entry.score().unwrap();
    let floor = entry.floor(&score).unwrap();
    assert_eq!((&floor.energy, floor.class.cycles()), (&score.energy(), Some(5)));
    assert_eq!(figures(&score), [128_000.into(), 8.into()]);
}

#[test]
fn on_and_par_are_still_names() {
    let text = "word i32\nproc on(x, y) { x = y }\nproc par(x) { x += x }\n\
                mem on[2]; mem par = 3\non(on[0], par)\n{ par(on[0]) }\npar += on[0]\nsend par";
    let entry = Entry::from_text("names.rung", text, Terms::default()).unwrap();
    assert_eq!((entry.model(), entry.run::<i32>(&[]).unwrap()), (Model::Dally, vec![9]));
}
