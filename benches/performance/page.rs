//! docs/performance.md: the few figures that matter most.

use crate::timing::{self, figure, milliseconds};
use crate::{editor, gcc, inputs, numpy, published, python, table};
use std::time::SystemTime;

/// What each command line does, in words.
const COMMANDS: [(&str, &str); 6] = [
    ("Score a product of 10^12 instructions", "score matmul/multilevel.rung -p n=8192"),
    ("Score the 99% MNIST entry", "score mnist/original.yaml"),
    ("Find its tiled version's energy and time", "score mnist/tiled/original.yaml"),
    ("Judge it on the full data", "judge mnist/original.yaml"),
    ("Derive a formula for Strassen's product", "formula examples/strassen.rung"),
    ("Check 10^6 statements against the oracle", "check statements.rung"),
];

pub fn text() -> String {
    let load = timing::settled_load();
    let heading = heading(load);
    let mut rows: Vec<_> = COMMANDS.map(command).into();
    rows.push(vec![
        "Show the 99% entry's new energy after an edit".into(),
        "`lsp`".into(),
        format!("{} ms", milliseconds(editor::hints_after_an_edit("mnist/original.rung"))),
    ]);
    rows.push(vec![
        "Score with new parameters from Python".into(),
        "`entry.with_parameters(…).score()`".into(),
        format!("{} a second", figure(python::scores_a_second("vary"))),
    ]);
    let commands = table(&["Job", "Command", "Time>"], rows);
    format!("{heading}\n{commands}\n## Beside other tools\n\n{}\n\n{}\n\n{}\n", scorer(), numpy(), gcc())
}

fn heading(load: f64) -> String {
    let hardware = rung::internal::hardware::hardware();
    let now = humantime::format_rfc3339(SystemTime::now()).to_string();
    let date = &now[..10];
    format!(
        "\
# Performance

`scripts/bench` measures these figures and writes this page. `scripts/bench all` prints the full tables, with every command
on small and large inputs, and `scripts/bench WORD` prints the tables whose titles contain that word.

The figures are from {date}, for a release build with `llvm`, on {hardware}. The load average at the start was {load:.2}.
A command's time is the wall time of the whole process: the median of several runs, or one run if it takes over {} s.
",
        timing::LONG.as_secs()
    )
}

fn command((job, line): (&str, &str)) -> Vec<String> {
    let arguments: Vec<_> = line.split(' ').collect();
    inputs::generate(&arguments);
    let process = timing::process(env!("CARGO_BIN_EXE_rung"), &arguments).unwrap();
    vec![job.into(), format!("`{line}`"), format!("{} ms", milliseconds(process.seconds))]
}

fn scorer() -> String {
    let ratios = published::measure().map(|entry| entry.ratio());
    format!(
        "\
**The published scorer.** On {} loop files from the leaderboard, rung scores {} times as fast, with a geometric mean of {}.
Here rung is built without `llvm`. {}",
        ratios.len(),
        range(&ratios),
        figure(geometric_mean(&ratios)),
        published::method()
    )
}

fn numpy() -> String {
    let products = numpy::measure();
    let ratio = |product: &numpy::Product| {
        format!("{:.2} with `{}`", product.seconds / product.numpy_seconds, product.schedule)
    };
    let [naive, panel, multilevel] = products.each_ref().map(ratio);
    format!(
        "\
**NumPy with OpenBLAS.** A process that reads two `f32` matrices of side {}, multiplies them on all cores and writes the result
takes {} ms with NumPy. The time of `rung run`, divided by NumPy's, is {naive},
{panel}, and {multilevel}.
That includes checking and compiling the schedule. Unlike NumPy, rung keeps the schedule's order of additions.",
        numpy::SIDE,
        milliseconds(products[0].numpy_seconds)
    )
}

fn gcc() -> String {
    let cases = gcc::measure();
    let running: Vec<f64> = cases.iter().map(gcc::Comparison::ratio).collect();
    let in_all: Vec<f64> = cases.iter().map(gcc::Comparison::ratio_with_compiling).collect();
    format!(
        "\
**gcc {}.** The benchmark writes {} programs as C, Strassen's product and causal attention among them, and builds them with
`{}`. On one core each, the JIT's code runs {} times as fast, and gives the same bits.
Counting the time of both compilers, it is {} times as fast.",
        gcc::version(),
        cases.len(),
        gcc::FLAGS,
        range(&running),
        range(&in_all)
    )
}

fn range(ratios: &[f64]) -> String {
    let least = ratios.iter().copied().fold(f64::INFINITY, f64::min);
    let greatest = ratios.iter().copied().fold(0.0, f64::max);
    format!("{} to {}", figure(least), figure(greatest))
}

fn geometric_mean(ratios: &[f64]) -> f64 {
    ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64)
}
