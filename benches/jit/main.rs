//! The host JIT beside gcc on the same loop nests: `cargo bench --features llvm --bench jit [-- "FILE name=value"…]`.

mod c;

use rand::{RngExt, SeedableRng};
use rung::kernels::{Host, Outcome};
use rung::{Program, Settings, Source};
use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

const CASES: &[&str] = &[
    "benches/jit/tiled.rung",
    "benches/jit/tiled.rung n=1000 t=40",
    "schedules/examples/panel.rung n=1024 rows=6 cols=64",
    "schedules/examples/strassen.rung n=1024 leaf=64",
    "benches/jit/convolution.rung",
    "schedules/examples/blur.rung images=60000 side=28",
    "../shared/published/loops/entries/small-mlp-h32.json",
    "../shared/published/loops/entries/small-mlp-h64.json.gz",
    "../shared/published/loops/entries/medium-mlp-h512.json.gz",
];
/// Runs are repeated, and the fastest counts, until they have taken this many seconds.
const BUDGET: f64 = 1.0;

fn main() {
    let (flags, asked): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|argument| argument.starts_with("--"));
    let cases = if asked.is_empty() { CASES.iter().map(|case| case.to_string()).collect() } else { asked };
    println!("{:48}{:>11}{:>9}{:>9}{:>9}", "seconds", "compiling", "JIT", "gcc", "ratio");
    for case in &cases {
        let mut words = case.split(' ');
        let path = Path::new(words.next().unwrap());
        if !path.exists() {
            println!("skipped: {} is missing", path.display());
            continue;
        }
        let settings = words.map(|setting| setting.split_once('=').unwrap());
        let settings = settings.fold(Settings::default(), |settings, (name, value)| settings.with(name, value));
        let subject = Source::open(path).unwrap().load(&settings, None).unwrap();
        let program = subject.program().unwrap();
        let start = Instant::now();
        let host = Host::compile(&program).unwrap();
        let compiling = start.elapsed().as_secs_f64();
        let mut random = rand_pcg::Pcg64::seed_from_u64(0);
        let input: Vec<u32> = (0..host.input_words()).map(|_| random.random::<f32>().to_bits()).collect();
        let (jit, output) = fastest(|| {
            let start = Instant::now();
            let Outcome::Finished(output) = host.run(&input, &0.into()).unwrap() else { panic!("{case} stops") };
            (start.elapsed().as_secs_f64(), output)
        });
        print!("{:48}{compiling:>11.3}{jit:>9.3}", case.rsplit('/').next().unwrap());
        if !flags.contains(&"--alone".to_owned()) {
            let (gcc, expected) = with_gcc(&program, &input, output.len());
            assert!(output == expected, "the outputs differ");
            print!("{gcc:>9.3}{:>9.1}", gcc / jit);
        }
        println!();
    }
}

fn fastest(mut run: impl FnMut() -> (f64, Vec<u32>)) -> (f64, Vec<u32>) {
    let (start, (mut best, output)) = (Instant::now(), run());
    while start.elapsed().as_secs_f64() < BUDGET {
        best = best.min(run().0);
    }
    (best, output)
}

/// The time excludes compiling, starting and reading the input.
fn with_gcc(program: &Program, input: &[u32], outputs: usize) -> (f64, Vec<u32>) {
    let folder = tempfile::tempdir().unwrap();
    let (source, binary) = (folder.path().join("nests.c"), folder.path().join("nests"));
    std::fs::write(&source, c::source(program)).unwrap();
    let flags = ["-O3", "-march=native", "-ffp-contract=off", "-fwrapv", "-o"];
    assert!(Command::new("gcc").args(flags).args([&binary, &source]).status().unwrap().success());
    let mut tape = tempfile::tempfile().unwrap();
    tape.write_all(bytemuck::cast_slice(input)).unwrap();
    fastest(|| {
        tape.rewind().unwrap();
        let sizes = [input.len(), outputs].map(|words| words.to_string());
        let ran = Command::new(&binary).args(sizes).stdin(tape.try_clone().unwrap()).output().unwrap();
        (String::from_utf8_lossy(&ran.stderr).parse().unwrap(), bytemuck::pod_collect_to_vec(&ran.stdout))
    })
}
