//! Times scoring and judging each MNIST entry: `RUNG_DATA=DIR cargo bench --bench entries [-- WORD]`.
//!
//! Scoring runs from the manifest on disk, with every check. Without `RUNG_DATA` nothing is judged.

use rung::Model;
use rung::judge::{Entry, Terms};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn median_seconds(runs: usize, run: impl Fn()) -> f64 {
    let timed = |_| {
        let start = Instant::now();
        run();
        start.elapsed()
    };
    let mut times: Vec<_> = (0..runs).map(timed).collect();
    times.select_nth_unstable(runs / 2).1.as_secs_f64()
}

fn rung(command: &str, manifest: &Path) {
    let output = Command::new(env!("CARGO_BIN_EXE_rung")).arg(command).arg(manifest).stdout(Stdio::null()).output();
    assert!(output.as_ref().unwrap().status.success(), "{output:?}");
}

fn main() {
    let word = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("schedules/mnist");
    let mut manifests: Vec<_> = folder.read_dir().unwrap().map(|file| file.unwrap().path()).collect();
    manifests.retain(|path| path.extension().is_some_and(|ending| ending == "yaml"));
    manifests.sort();
    println!("| Entry | Score, library (ms) | Score, process (ms) | Judge, process (s) |\n|---|--:|--:|--:|");
    for manifest in &manifests {
        let name = manifest.file_stem().unwrap().to_string_lossy();
        if !name.contains(&word) {
            continue;
        }
        let library = median_seconds(21, || {
            rung::score(&Entry::open(manifest, Terms::default()).unwrap().subject, Model::Grid).unwrap();
        });
        let process = median_seconds(21, || rung("score", manifest));
        let judged = std::env::var_os("RUNG_DATA").map(|_| median_seconds(3, || rung("judge", manifest)));
        let judged = judged.map_or("—".to_owned(), |seconds| format!("{seconds:.2}"));
        println!("| {name} | {:.1} | {:.1} | {judged} |", library * 1e3, process * 1e3);
    }
}
