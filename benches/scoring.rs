//! Times scoring from source text to score, through the library and as a whole process.
//!
//! `cargo bench --bench scoring [-- WORD]` runs the cases whose names contain WORD. With `--json` it prints only the
//! boxes, for `benches/peers.py`.

use rung::footprint::{Factor, Pricer, Term, scoring_budget};
use rung::machine::Price;
use rung::{IBig, Model, Settings, Source};
use std::hint::black_box;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const SCHEDULES: [(&str, &str); 14] = [
    ("naive", "n=8192"),
    ("naive", "n=500000"),
    ("panel", "n=8192 rows=256 cols=128"),
    ("panel", "n=8191 rows=100 cols=77"),
    ("halving", "n=8192"),
    ("strassen", "n=8192"),
    ("strassen", "n=6144 leaf=12"),
    ("fft", "n=1048576"),
    ("bitonic", "n=1048576"),
    ("partial_maps", "n=1048576"),
    ("ldl", "n=8192"),
    ("blur", "images=1000 side=28"),
    ("blur", "images=1000000000 side=28"),
    ("placement", "rows=3000000"),
];

const FORMULAS: [(&str, &str); 8] = [
    ("naive", "n"),
    ("panel", "n"),
    ("halving", "n"),
    ("strassen", "n"),
    ("fft", "n"),
    ("bitonic", "n"),
    ("ldl", "n"),
    ("blur", "side"),
];

/// Strides and counts from address 1000.
const BOXES: [&[(i64, i64)]; 4] = [
    &[(8192, 8192), (1, 8192)],
    &[(524800, 128), (64, 128), (8200, 48), (1, 48)],
    &[(530003, 128), (67, 120), (8209, 48), (1, 48)],
    &[(8209, 4096), (8209, 5), (1, 4096), (1, 5)],
];

/// The median over a third of a second, and at least five runs.
fn time<T>(mut run: impl FnMut() -> T) -> Duration {
    let (begun, mut times) = (Instant::now(), Vec::new());
    while times.len() < 5 || begun.elapsed() < Duration::from_millis(300) {
        let start = Instant::now();
        black_box(run());
        times.push(start.elapsed());
    }
    times.sort();
    times[times.len() / 2]
}

fn milliseconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64() * 1e3)
}

/// One row: the library from text in memory, then the whole process and its peak memory.
fn case(name: &str, path: &Path, parameters: &str, model: Model) -> [Duration; 2] {
    let assignments: Vec<_> = parameters.split_whitespace().collect();
    let pairs = assignments.iter().filter_map(|assignment| assignment.split_once('='));
    let settings = pairs.fold(Settings::default(), |settings, (name, value)| settings.with(name, value));
    let library = time(|| rung::score(&Source::stream(path).unwrap().load(&settings, None).unwrap(), model).unwrap());
    let mut arguments = vec!["score", path.to_str().unwrap(), "--model", model.name()];
    arguments.extend(assignments.iter().flat_map(|assignment| ["-p", assignment]));
    let rung = env!("CARGO_BIN_EXE_rung");
    let process =
        time(|| assert!(Command::new(rung).args(&arguments).stdout(Stdio::null()).status().unwrap().success()));
    let measured = Command::new("time").args(["-f", "%M", rung]).args(&arguments).output().ok();
    let kilobytes = measured.and_then(|output| String::from_utf8_lossy(&output.stderr).trim().parse::<f64>().ok());
    let memory = kilobytes.map_or("—".to_owned(), |kilobytes| format!("{:.0}", kilobytes * 1.024e-3));
    println!(
        "| {name} {parameters} | {} | {} | {} | {memory} |",
        model.name(),
        milliseconds(library),
        milliseconds(process)
    );
    [library, process]
}

fn price_box(sweeps: &[(i64, i64)]) -> IBig {
    let term = Term::new(IBig::ONE, 1000, sweeps.iter().map(|&(stride, count)| Factor::plain(stride, count)).collect());
    Pricer::default().sum(Price::Root { scale: 1, least: 0 }, &term, &mut scoring_budget()).unwrap()
}

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if arguments.iter().any(|argument| argument == "--json") {
        let row = |sweeps| serde_json::json!({ "sweeps": sweeps, "energy": price_box(sweeps).to_string(), "seconds": time(|| price_box(sweeps)).as_secs_f64() });
        return println!("{}", serde_json::json!(BOXES.map(row)));
    }
    let wanted = |name: &str| arguments.iter().all(|word| word.starts_with('-') || name.contains(word.as_str()));
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    println!("| Program | Machine | Library (ms) | Process (ms) | Peak (MB) |\n|---|---|--:|--:|--:|");
    for (name, parameters) in SCHEDULES.into_iter().filter(|(name, _)| wanted(name)) {
        let model = if name == "placement" { Model::Grid } else { Model::Dally };
        case(name, &root.join(format!("schedules/examples/{name}.rung")), parameters, model);
    }
    for (name, variable) in FORMULAS.into_iter().filter(|_| wanted("formula")) {
        let path = root.join(format!("schedules/examples/{name}.rung"));
        let library = time(|| {
            let Source::Schedule(schedule) = Source::open(&path).unwrap() else { panic!("not a schedule") };
            rung::formula::formula(&schedule, &Settings::default(), variable).unwrap().text()
        });
        let process = time(|| {
            Command::new(env!("CARGO_BIN_EXE_rung")).arg("formula").arg(&path).args(["--in", variable]).output()
        });
        println!("| the formula of {name} | dally | {} | {} | |", milliseconds(library), milliseconds(process));
    }
    let mut published: Vec<_> =
        root.join("../shared/published/loops/entries").read_dir().into_iter().flatten().flatten().collect();
    published.sort_by_key(|file| file.file_name());
    for file in published.iter().filter(|file| wanted(&file.file_name().to_string_lossy())) {
        case(&file.file_name().to_string_lossy(), &file.path(), "", Model::Grid);
    }
    for size in [16, 170].into_iter().filter(|_| wanted("trace")) {
        let subject = Source::open(&root.join("schedules/examples/naive.rung"))
            .unwrap()
            .load(&Settings::default().with("n", size), None)
            .unwrap();
        let (file, lines) = (
            tempfile::Builder::new().suffix(".ir").tempfile().unwrap(),
            rung::counts(&subject).unwrap().instructions(),
        );
        rung::trace::write_trace(&subject, &mut file.as_file()).unwrap();
        let times = case(&format!("trace of {lines} lines"), file.path(), "", Model::Dally);
        let [library, process] = times.map(|time| lines.to_f64().value() / time.as_secs_f64() / 1e6);
        println!("| the same, in million lines a second | | {library:.0} | {process:.0} | |");
    }
}
