//! The Python package beside the library that it calls.

use crate::table;
use crate::timing::{figure, median, milliseconds};
use rung::{Entry, Terms};
use std::ffi::OsString;
use std::process::{Command, Stdio};

const PANEL: &str = "examples/panel.rung";
const SUM: &str = "word i32; param n = 1; mem A[n, n]; mem B[n, n]; input A, B; A += B; output A";
/// The settings of `rows` that one timing goes through.
const ROWS: u32 = 256;
/// Each job of python.py, and what it calls.
const SCORING: [(&str, &str); 4] = [
    ("score", "entry.score().energy"),
    ("set", "entry.with_parameters(rows=256).score().energy"),
    ("vary", "entry.with_parameters(rows=rows).score().energy"),
    ("load", "rung.load(file, …, rows=rows).score().energy"),
];

/// One that has the package, and so NumPy.
pub fn interpreter() -> OsString {
    std::env::var_os("RUNG_PYTHON").expect("scripts/bench names a Python with the package")
}

fn in_python(arguments: &[&str]) -> f64 {
    let mut command = Command::new(interpreter());
    command.args(["-c", include_str!("python.py")]).args(arguments).stderr(Stdio::inherit());
    String::from_utf8(command.output().unwrap().stdout).unwrap().trim().parse().expect("it prints the seconds")
}

/// For one of the jobs in `SCORING`.
pub fn scores_a_second(job: &str) -> f64 {
    f64::from(ROWS) / in_python(&[job, PANEL, &ROWS.to_string()])
}

pub fn section() -> String {
    std::fs::write("sum.rung", SUM).unwrap();

    let scoring = SCORING.map(|(job, call)| {
        vec![format!("`{call}`"), figure(f64::from(ROWS) / scores(job)), figure(scores_a_second(job))]
    });
    let running = [(PANEL, 1024), (PANEL, 2048), ("sum.rung", 4096)].map(|(file, n)| {
        let own = run(file, n);
        let called = in_python(&["run", file, &n.to_string()]);
        vec![format!("`{file} -p n={n}`"), milliseconds(own), milliseconds(called), format!("{:.2}", called / own)]
    });
    format!(
        "\
The scores are of `{PANEL}` at n = 8192 and 128 columns. `rows` goes from 1 to {ROWS}, so most of its values leave a
ragged edge. New parameters are checked again, and the floor is not asked for.

{}
A run takes two arrays of `int32` and gives one, on the default back end. `sum.rung` only adds them, so its time is
that of moving the words.

{}",
        table(&["Call", "Rust (scores a second)>", "Python (scores a second)>"], scoring),
        table(&["Run", "Rust (ms)>", "Python (ms)>", "Ratio>"], running)
    )
}

fn scores(job: &str) -> f64 {
    let terms = |rows: u32| Terms::default().with("n", 8192).with("cols", 128).with("rows", rows);
    let entry = Entry::open(PANEL, terms(256)).unwrap();
    let score = |rows| match job {
        "score" => entry.score(),
        "set" => entry.draft().load_at(&terms(256).settings)?.score(),
        "vary" => entry.draft().load_at(&terms(rows).settings)?.score(),
        _ => Entry::open(PANEL, terms(rows))?.score(),
    };
    median(|| (1..=ROWS).map(|rows| score(rows).unwrap().energy()).collect::<Vec<_>>())
}

fn run(file: &str, n: usize) -> f64 {
    let entry = Entry::open(file, Terms::default().with("n", n)).unwrap();
    let input = vec![1i32; 2 * n * n];
    entry.run(&input).unwrap();
    median(|| entry.run(&input).unwrap())
}
