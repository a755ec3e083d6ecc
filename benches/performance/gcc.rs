//! The host JIT beside gcc, on the same loop nests and one core each.

use crate::interpreter::Runnable;
use crate::timing::{median, median_reported, milliseconds, once};
use crate::{c, table};
use rung::internal::kernels::{Host, Outcome};
use std::fs::{self, File};
use std::process::{Command, Stdio};

const CASES: [&str; 10] = [
    "tiled.rung -p n=1024 -p t=64",
    "tiled.rung -p n=1000 -p t=40",
    "examples/panel.rung -p n=1024 -p rows=6 -p cols=64",
    "examples/strassen.rung -p n=1024 -p leaf=64",
    "examples/attention.rung -p n=4096 -p causal=1",
    "examples/attention.rung -p n=2048 -p d=64 -p block=64 -p causal=1",
    "convolution.rung",
    "examples/blur.rung -p images=60000 -p side=28",
    "published/loops/entries/small-mlp-h32.json",
    "published/loops/entries/small-mlp-h64.json.gz",
];
pub const FLAGS: &str = "-O3 -march=native -ffp-contract=off -fwrapv";
/// The JIT's threads are fixed for the life of a process, so each case gets one. This names its case.
pub const CHILD: &str = "RUNG_BENCH_JIT";

/// In seconds.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Times {
    pub compiling: f64,
    pub running: f64,
}

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Comparison {
    pub name: String,
    pub jit: Times,
    pub gcc: Times,
}

impl Comparison {
    pub fn ratio(&self) -> f64 {
        self.gcc.running / self.jit.running
    }

    pub fn ratio_with_compiling(&self) -> f64 {
        (self.gcc.compiling + self.gcc.running) / (self.jit.compiling + self.jit.running)
    }
}

pub fn version() -> String {
    let output = Command::new("gcc").arg("-dumpversion").output().expect("gcc is installed");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

pub fn section() -> String {
    let headings = [
        "Program",
        "JIT compiling (ms)>",
        "gcc compiling (ms)>",
        "JIT running (ms)>",
        "gcc running (ms)>",
        "Ratio>",
        "With compiling>",
    ];
    let row = |case: Comparison| {
        let times = [case.jit.compiling, case.gcc.compiling, case.jit.running, case.gcc.running].map(milliseconds);
        let ratios = [case.ratio(), case.ratio_with_compiling()].map(|ratio| format!("{ratio:.1}"));
        [case.name].into_iter().chain(times).chain(ratios).collect()
    };
    format!(
        "\
Each program's own loop nests are written as C and built by gcc {} with `{FLAGS}`.
Both sides compile and run on one core, and their outputs must be equal.\n\n{}",
        version(),
        table(&headings, measure().into_iter().map(row))
    )
}

/// A published program that is not at hand is left out.
pub fn measure() -> Vec<Comparison> {
    let in_child = |case: &str| -> Option<Comparison> {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.env(CHILD, case).env("RAYON_NUM_THREADS", "1").stderr(Stdio::inherit());
        serde_json::from_slice(&child.output().unwrap().stdout).expect("it prints its times")
    };
    CASES.into_iter().filter_map(in_child).collect()
}

pub fn run_as_child(case: &str) {
    println!("{}", serde_json::to_string(&Runnable::open(case).map(compare)).unwrap());
}

fn compare(case: Runnable) -> Comparison {
    let program = case.subject.program().unwrap();
    let input = case.inputs(1);
    let (compiling, host) = once(|| Host::compile(&program).unwrap());
    let run = || host.run(&input, &Default::default()).unwrap();
    let Outcome::Finished(output) = run() else { panic!("{} stops", case.name) };
    let jit = Times { compiling, running: median(run) };

    fs::write("nests.c", c::source(&program)).unwrap();
    fs::write("tape", bytemuck::cast_slice(&input)).unwrap();
    let (compiling, status) =
        once(|| Command::new("gcc").args(FLAGS.split(' ')).args(["-o", "nests", "nests.c"]).status());
    assert!(status.unwrap().success());
    let gcc = Times { compiling, running: median_reported(|| run_c(input.len(), &output)) };
    Comparison { name: case.name.clone(), jit, gcc }
}

/// The C program times itself, which leaves out its start and the reading of its input.
fn run_c(input_words: usize, expected: &[u32]) -> f64 {
    let sizes = [input_words, expected.len()].map(|words| words.to_string());
    let ran = Command::new("./nests").args(sizes).stdin(File::open("tape").unwrap()).output().unwrap();
    assert!(ran.stdout == bytemuck::cast_slice::<_, u8>(expected), "the outputs differ");
    String::from_utf8_lossy(&ran.stderr).parse().unwrap()
}
