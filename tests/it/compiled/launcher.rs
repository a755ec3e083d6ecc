//! The Python launcher and the CUDA C in it, run on the host against stand-ins for torch, NVRTC and the driver.

use super::gpu::CHEAP_LAUNCH;
use super::tiles::TILED;
use super::*;
use rung::backend::Backend;
use rung::internal::kernels::gpu::{Device, Interface};
use rung::tasks::mnist::{Data, Releases};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

const FEATURES: usize = 60;

/// The folder of the stand-in, under both its names.
static LIBRARIES: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("card");
    std::fs::create_dir_all(&folder).unwrap();
    let mut compiler = Command::new("g++");
    // A fortified `_longjmp` refuses to change stacks.
    compiler.args(["-O1", "-U_FORTIFY_SOURCE", "-fcf-protection=none", "-Wall", "-Werror", "-shared", "-fPIC", "-o"]);
    common::printed(compiler.arg(folder.join("libcuda.so.1")).arg(common::repository("tests/stand-in/card.cpp")));
    let _ = std::fs::remove_file(folder.join("libnvrtc.so.13"));
    std::fs::hard_link(folder.join("libcuda.so.1"), folder.join("libnvrtc.so.13")).unwrap();
    folder
});

/// Calls of launchers, each with what it must give.
struct Calls {
    folder: tempfile::TempDir,
    files: usize,
    calls: Vec<Value>,
    expected: Vec<(Value, String)>,
}

impl Calls {
    fn new() -> Calls {
        Calls { folder: tempfile::tempdir().unwrap(), files: 0, calls: Vec::new(), expected: Vec::new() }
    }

    /// The calls that follow are of this file.
    fn load(&mut self, launcher: &str) {
        self.files += 1;
        std::fs::write(self.folder.path().join(format!("{}.py", self.files)), launcher).unwrap();
    }

    fn call(&mut self, function: &str, tensors: Value, expected: Value, label: &str) {
        self.calls.push(json!([format!("{}.py", self.files), function, tensors]));
        self.expected.push((expected, label.to_owned()));
    }

    /// On ordinary numbers, and then on awkward ones. Gives the number of runs that stop.
    fn compare(&mut self, subject: &Subject, launch: f64, label: &str) -> usize {
        let word = subject.word().unwrap();
        let dtype = ["int8", "int32", "float32"][word as usize];
        self.load(&Device::plan_with(program(subject), launch).unwrap().launcher(Interface::Words).unwrap());
        let mut stops = 0;
        for input in inputs(subject) {
            let expected = match Backend::Interp.prepare(subject, word).unwrap().run(&input, &Default::default()) {
                Ok(output) => json!([dtype, signed(&output)]),
                Err(_) => json!("ArithmeticError"),
            };
            stops += usize::from(expected.is_string());
            let (first, rest) = input.split_at(input.len() / 3);
            self.call("run", json!([[dtype, first], ["int64", rest]]), expected, label);
        }
        stops
    }

    fn make(self, optimisation: &str) {
        let calls = self.folder.path().join("calls.json");
        std::fs::write(&calls, Value::from(self.calls).to_string()).unwrap();
        let header = common::repository("tests/stand-in/device.h");
        let compiler = format!("g++ {optimisation} -w -ffp-contract=off -include '{}'", header.display());
        let mut python = Command::new("python3");
        python.arg(common::repository("tests/stand-in/launch.py")).current_dir(&self.folder);
        python.env("LD_LIBRARY_PATH", &*LIBRARIES).env("STAND_IN_COMPILER", compiler);
        let printed = common::printed(python.stdin(std::fs::File::open(calls).unwrap()));
        let results: Vec<Value> = serde_json::from_str(&printed).unwrap();
        assert_eq!(results.len(), self.expected.len());
        for (found, (expected, label)) in results.iter().zip(&self.expected) {
            assert!(
                found == expected,
                "{:.200} differs from {:.200}: {label}",
                found.to_string(),
                expected.to_string()
            );
        }
    }
}

fn signed(words: &[u32]) -> Vec<i32> {
    words.iter().map(|&word| word as i32).collect()
}

#[test]
fn random_schedules_equal_the_interpreter() {
    let mut calls = Calls::new();
    for (at, (subject, label)) in random_schedules(5).enumerate() {
        calls.compare(&subject, [CHEAP_LAUNCH, 30.0, 1e4][(at + at / 6) % 3], &label);
    }
    for seed in seeds(1) {
        calls.compare(&schedule(&descents::schedule(seed)), 1e9, &format!("descent {seed}"));
    }
    calls.make("-O0");
}

#[test]
fn maps_tables_recursion_and_faults_equal_the_interpreter() {
    let on_the_host = "word i32\nmem x[16, 300]\nfor t in 0..8 { for i in 0..t { recv x[0, i] } }\nx[0, 7..] = 1\n\
        for t in 1..16 { x[t] = x[t - 1, 299..-1 by -1] }\n\
        for t in 0..16 {\n  x[bitrev(t, 16)] += x[gray(t, 16), 299..-1 by -1] * 0 + 1\n  \
        x[xor(t, 5, 16)] *= 3\n  if (t - 7) // 3 < 0 { for i in 0..t { send x[t] } }\n}";
    let clashing = "word f32\nmem int[4]; mem NULL; mem kernel1; mem tx; mem code1; input int, NULL\n\
        for loop in 0..4 { mem word = int[loop] & NULL; tx = word == int[0]; kernel1 = 0.1 * loop - 1e-40\n\
        code1 = kernel1 - (NULL - -2) / (NULL * word); send tx, code1 }";
    let dividing = "word i8\nmem x[40]; input x\nx[..20] /= abs(x[20..]) | 1\nx[0] /= x[1] - x[1]\noutput x";
    let mut calls = Calls::new();
    for text in [on_the_host, clashing] {
        assert_eq!(calls.compare(&schedule(text), CHEAP_LAUNCH, text), 0);
    }
    assert_eq!(calls.compare(&schedule(dividing), CHEAP_LAUNCH, dividing), 2);
    calls.call("run", json!([["int8", [1, 2]]]), json!("ValueError"), "too few words");
    calls.call("run", json!([["float32", vec![0; 40]]]), json!("TypeError"), "reals for integers");
    calls.compare(&example("strassen", &[("n", 16)]), CHEAP_LAUNCH, "strassen");
    calls.compare(&schedule(TILED[2].0), CHEAP_LAUNCH, TILED[2].0);
    calls.make("-O0");
}

/// With `RUNG_LARGEST` they run at their own size, which takes minutes.
#[test]
fn the_entries_of_the_a100_competition_give_the_interpreters_labels() {
    let Some(folder) = common::shared("mnist") else { return };
    let releases = Releases::new(&Data { folder: Some(folder), ..Data::default() }).unwrap();
    let is_full = std::env::var_os("RUNG_LARGEST").is_some();
    let (train, test) = if is_full { (10_000, 10_000) } else { (400, 70) };
    let (tape, labels) = releases.draw(0);
    let (train_x, rest) = tape.split_at(10_000 * FEATURES);
    let (train_y, test_x) = rest.split_at(10_000);
    let parts = [&train_x[..train * FEATURES], &train_y[..train], &test_x[..test * FEATURES]];

    let smaller = [("train", 400), ("test", 70), ("counted", 256), ("probed", 64), ("sampled", 400), ("centres", 64)];
    let mut calls = Calls::new();
    for (name, own) in [("a100-1", ("grouped", 400)), ("a100-2", ("kept", 5))] {
        let parameters = if is_full { Vec::new() } else { [&smaller[..], &[own]].concat() };
        let subject = open(&format!("schedules/mnist/{name}.rung"), &parameters);
        let interpreter = Backend::Interp.prepare(&subject, Word::F32).unwrap();
        let expected = interpreter.run(&parts.concat(), &Default::default()).unwrap();
        let correct = expected.iter().zip(&labels).filter(|(found, label)| **found == u32::from(**label)).count();
        assert!(correct > test / 2, "{name} has {correct} of {test} correct");

        calls.load(&Device::plan(program(&subject)).unwrap().launcher(Interface::Learner).unwrap());
        let tensors = json!([["float32", parts[0]], ["int64", parts[1]], ["float32", parts[2]]]);
        calls.call("learn", tensors, json!(["int32", signed(&expected)]), name);
    }
    calls.make(if is_full { "-O2" } else { "-Og" });
}
