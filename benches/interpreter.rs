//! The interpreter's speed, alone and in lanes, and the default back end against the others.
//!
//! `cargo bench --bench interpreter`, with `--features llvm` for the last table. The published programs are read from
//! `../shared/published` where that exists.

use cpu_time::ThreadTime;
use rung::backend::{self, Backend, Progress, Workload};
use rung::tasks::mnist::{Data, Draws, Tier};
use rung::{Settings, Source, Subject, Word};
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Instant;

fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

struct Case {
    name: String,
    subject: Subject,
    word: Word,
    load: Workload,
}

impl Case {
    /// `line` is a file and then `name=value` settings.
    fn open(line: &str) -> Option<Case> {
        let mut parts = line.split(' ');
        let file = Some(path(parts.next()?)).filter(|file| file.exists())?;
        let pairs = parts.filter_map(|part| part.split_once('='));
        let settings = pairs.fold(Settings::default(), |settings, (name, value)| settings.with(name, value));
        let subject = Source::open(&file).unwrap().load(&settings, line.ends_with(".ir").then_some(Word::I8)).unwrap();
        let (word, load) = (subject.word()?, Workload::of(&subject).unwrap());
        Some(Case { name: line.rsplit('/').next()?.to_owned(), subject, word, load })
    }

    /// Real draws for a learner, and otherwise reals between 0.5 and 1, or bits.
    fn inputs(&self, count: usize) -> Vec<u32> {
        if let Some((_, tier)) =
            [(19_000, Tier::Small), (1_630_000, Tier::Medium)].iter().find(|(words, _)| *words == self.load.inputs)
        {
            let draws = Draws::new(*tier, &Data { folder: Some(path("../shared/mnist")), ..Data::default() }).unwrap();
            return (0..count as u64).flat_map(|seed| draws.draw(seed).0).collect();
        }
        let bits = |at: u64| (at.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 41) as u32;
        let cell = |at| if self.word == Word::F32 { 0x3f00_0000 | bits(at) } else { bits(at) & 1 };
        (0..self.load.inputs * count as u64).map(cell).collect()
    }

    /// Translation or compilation included.
    fn seconds(&self, clock: Clock, backend: Option<Backend>, count: usize) -> f64 {
        let inputs = self.inputs(count);
        best(clock, || backend::run(&self.subject, self.word, backend, &inputs, count, &Progress::default()).unwrap())
    }
}

#[derive(Clone, Copy)]
enum Clock {
    Wall,
    /// For work on one core, so that other processes do not count.
    Thread,
}

/// The shortest of as many runs as fit in half a second, and at least one.
fn best<R>(clock: Clock, mut work: impl FnMut() -> R) -> f64 {
    let (start, mut least) = (Instant::now(), f64::INFINITY);
    while start.elapsed().as_secs_f64() < 0.5 {
        let (wall, thread) = (Instant::now(), ThreadTime::now());
        black_box(work());
        least = least.min([wall.elapsed(), thread.elapsed()][clock as usize].as_secs_f64());
    }
    least
}

const ALONE: [&str; 14] = [
    "schedules/examples/naive.rung n=400",
    "schedules/examples/panel.rung n=400",
    "schedules/examples/panel.rung n=401 rows=7 cols=5",
    "schedules/examples/halving.rung n=256",
    "schedules/examples/strassen.rung n=512",
    "schedules/examples/ldl.rung n=700",
    "schedules/examples/blur.rung images=20000 side=28",
    "schedules/examples/fft.rung n=2**18",
    "schedules/examples/bitonic.rung n=2**18",
    "schedules/sparse/parity.rung n=200 m=400",
    "../shared/published/loops/entries/small-qda.json.gz",
    "../shared/published/loops/entries/small-mlp-h32.json",
    "../shared/published/loops/entries/medium-pca-qda.json.gz",
    "../shared/published/loops/entries/reduced-cg-pair.json.gz",
];

const SHORT: [&str; 6] = [
    "schedules/examples/naive.rung n=16",
    "schedules/examples/naive.rung n=128",
    "schedules/examples/strassen.rung n=128",
    "schedules/examples/fft.rung n=4096",
    "schedules/episodic/centroid.rung",
    "../shared/published/traces/sparse-parity/ge_medium_packed.ir",
];

fn alone() {
    println!(
        "One instance on one core, in millions of instructions a second\n{:>40} {:>12} {:>10}",
        "", "interpreter", "reference"
    );
    for case in ALONE.into_iter().filter_map(Case::open) {
        let rate = |seconds: f64| format!("{:.0}", case.load.instructions as f64 / seconds / 1e6);
        let input = case.inputs(1);
        let reference = (case.load.instructions < 200_000_000)
            .then(|| rate(best(Clock::Thread, || rung::oracle::interpret(&case.subject, case.word, &input).unwrap())));
        println!(
            "{:>40} {:>12} {:>10}",
            case.name,
            rate(case.seconds(Clock::Thread, Some(Backend::Interp), 1)),
            reference.unwrap_or_default()
        );
    }
}

fn in_lanes() {
    const INSTANCES: usize = 2048;
    println!("\n{INSTANCES} instances of an 8-bit trace on one core, in 10^9 instruction-instances a second");
    let Ok(folder) = std::fs::read_dir(path("../shared/published/traces/sparse-parity")) else { return };
    let mut files: Vec<_> = folder.map(|file| file.unwrap().path()).collect();
    files.sort();
    let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for case in files.iter().filter_map(|file| Case::open(file.to_str()?)) {
        let (program, inputs) = (Backend::Interp.prepare(&case.subject, case.word).unwrap(), case.inputs(INSTANCES));
        let program = &*program;
        let seconds = one_core
            .install(|| best(Clock::Thread, || program.run_many(&inputs, INSTANCES, &Default::default()).unwrap()));
        println!("{:>40} {:>12.1}", case.name, (case.load.instructions * INSTANCES as u64) as f64 / seconds / 1e9);
    }
}

fn default_choice() {
    println!(
        "\nSeconds with compilation\n{:>40} {:>5} {:>9} {:>9} {:>8} {:>6}",
        "", "runs", "interp", "cpu", "default", "loss"
    );
    for case in SHORT.into_iter().chain(ALONE).filter_map(Case::open) {
        for count in [1, 11] {
            let [interp, cpu] =
                [Backend::Interp, Backend::Cpu].map(|backend| case.seconds(Clock::Wall, Some(backend), count));
            let (chosen, _) = backend::prepare(&case.subject, case.word, None, &case.load, count).unwrap();
            let loss = case.seconds(Clock::Wall, None, count) / interp.min(cpu);
            println!("{:>40} {count:>5} {interp:>9.4} {cpu:>9.4} {:>8} {loss:>5.1}x", case.name, chosen.name());
        }
    }
}

fn main() {
    let wanted =
        |table: &str| std::env::args().skip(1).find(|word| !word.starts_with('-')).is_none_or(|word| word == table);
    wanted("alone").then(alone);
    wanted("lanes").then(in_lanes);
    (wanted("default") && Backend::on_host().contains(&Backend::Cpu)).then(default_choice);
}
