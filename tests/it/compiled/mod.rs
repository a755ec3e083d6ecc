//! The compiled back ends against the reference interpreter.

mod descents;
mod driver;
mod energy;
mod gpu;
mod host;
mod launcher;
mod nests;
mod products;
mod source;
mod tiles;

use crate::common;
use crate::generator;
use crate::interpreter::awkward_cells;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use rung::internal::kernels::Outcome;
use rung::{Checked, Result, Settings, Source, Subject, Word};

/// Every example, at sizes that leave remainders and that make recursion real.
const EXAMPLES: &[(&str, &[(&str, i64)])] = &[
    ("bitonic", &[("n", 256)]),
    ("blur", &[("images", 37), ("side", 28)]),
    ("fft", &[("n", 1024)]),
    ("halving", &[("n", 128)]),
    ("ldl", &[("n", 70)]),
    ("naive", &[("n", 67)]),
    ("naive", &[("n", 128)]),
    ("panel", &[("n", 128)]),
    ("panel", &[("n", 53), ("cols", 20)]),
    ("partial_maps", &[]),
    ("placement", &[]),
    ("strassen", &[("n", 32)]),
    ("strassen", &[("n", 128), ("leaf", 16)]),
];

fn example(name: &str, parameters: &[(&str, i64)]) -> Subject {
    open(&format!("schedules/examples/{name}.rung"), parameters)
}

fn open(path: &str, parameters: &[(&str, i64)]) -> Subject {
    let settings = parameters.iter().fold(Settings::default(), |settings, (name, value)| settings.with(name, value));
    Source::open(&common::repository(path)).unwrap().load(&settings, None).unwrap()
}

fn schedule(text: &str) -> Subject {
    Source::from_text("test.rung", text).and_then(|source| source.load(&Settings::default(), None)).unwrap()
}

fn program(subject: &Subject) -> &Checked {
    let Subject::Program(program) = subject else { panic!("a trace") };
    program
}

/// The seeds of a property test. `RUNG_SEEDS=A..B` asks for others.
fn seeds(count: u64) -> std::ops::Range<u64> {
    let Ok(asked) = std::env::var("RUNG_SEEDS") else { return 0..count };
    let (first, end) = asked.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

fn input_words(subject: &Subject) -> usize {
    rung::counts(subject).unwrap().input_words().try_into().unwrap()
}

/// Schedules from both generators: one that reaches the whole language, and one that makes deep loop nests.
fn random_schedules(count: u64) -> impl Iterator<Item = (Subject, String)> {
    let texts = |seed: u64| {
        let options = generator::Options { word: Some(Word::ALL[seed as usize % 3]), modes: true };
        [nests::schedule(seed), generator::schedule(seed, options)]
            .map(|text| (schedule(&text), format!("seed {seed}\n{text}")))
    };
    seeds(count).flat_map(texts)
}

/// Ordinary numbers, and then subnormals, infinities, NaNs and zeros.
fn inputs(subject: &Subject) -> [Vec<u32>; 2] {
    let word = subject.word().unwrap();
    let words = input_words(subject);
    let mut random = Pcg64::seed_from_u64(1);
    let mut cell = || if word == Word::F32 { random.random_range(-1f32..1.0).to_bits() } else { random.random() };
    let ordinary: Vec<u32> = (0..words).map(|_| cell()).collect();
    [ordinary, awkward_cells(&mut random, words)]
}

/// Compares on both kinds of input. Counts the runs that stop.
fn agrees(subject: &Subject, label: &str, run: impl Fn(&[u32]) -> Result<Outcome>) -> usize {
    let word = subject.word().unwrap();
    let compare = |input: &Vec<u32>| {
        let expected = crate::common::interpret(subject, word, input).map_or(Outcome::Stopped, Outcome::Finished);
        assert!(run(input).unwrap() == expected, "differs from the reference: {label}");
        usize::from(expected == Outcome::Stopped)
    };
    inputs(subject).iter().map(compare).sum()
}

/// Loop files keep all their scratch at the top level, in flat regions.
#[test]
fn published_loop_files_equal_the_interpreter_on_the_host_and_in_simulation() {
    use rung::backend::Backend;
    let Some(folder) = common::shared("published/loops") else { return };
    let edges = std::fs::read_dir(folder.join("edges")).unwrap().map(|file| file.unwrap().path());
    let entries = ["small-qda.json.gz", "small-adam-nr-k8.json.gz"].map(|name| folder.join("entries").join(name));
    let mut compared = 0;
    for path in edges.chain(entries) {
        let subject = Source::open(&path).unwrap().load(&Settings::default(), None).unwrap();
        if rung::counts(&subject).unwrap().instructions() > 1_000_000_000.into() {
            continue;
        }
        let mut random = Pcg64::seed_from_u64(3);
        // Small raw integers are labels, and as pixels they are nearly zero.
        let mut cell = || if random.random() { random.random_range(0..10) } else { random.random::<f32>().to_bits() };
        let input: Vec<u32> = (0..input_words(&subject)).map(|_| cell()).collect();
        let run =
            |backend: Backend| backend.prepare(&subject, Word::F32).unwrap().run(&input, &Default::default()).unwrap();
        let expected = run(Backend::Interp);
        assert!(run(Backend::Cpu) == expected && run(Backend::CudaSim) == expected, "{}", path.display());
        compared += 1;
    }
    assert!(compared >= 9, "{compared}");
}
