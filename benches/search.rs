//! Times `sweep`, `tune` and `score` with its floor, as whole processes: `cargo bench --bench search`.

use serde_json::Value;
use std::process::Command;
use std::time::Instant;

const PANEL: &str = "schedules/examples/panel.rung";
const MULTILEVEL: &str = "schedules/matmul/multilevel.rung";
/// Of `panel.rung` at n = 8192, with blocks of 256 × 128.
const PUBLISHED: u64 = 118_953_083_721_334;

/// The median time in seconds, and the result.
fn time(runs: usize, arguments: &str) -> (f64, Value) {
    let run = |_| {
        let (mut rung, start) = (Command::new(env!("CARGO_BIN_EXE_rung")), Instant::now());
        let output =
            rung.current_dir(env!("CARGO_MANIFEST_DIR")).args(arguments.split(' ')).arg("--json").output().unwrap();
        assert!(output.status.success(), "{output:?}");
        (start.elapsed().as_secs_f64(), serde_json::from_slice(&output.stdout).unwrap())
    };
    let mut results: Vec<(f64, Value)> = (0..runs).map(run).collect();
    results.sort_by(|a, b| a.0.total_cmp(&b.0));
    results.swap_remove(runs / 2)
}

fn main() {
    println!("| Command | Time (ms) | |\n|---|--:|---|");
    let row = |command: &str, seconds: f64, note: String| println!("| `{command}` | {:.1} | {note} |", seconds * 1e3);
    let examples =
        ["naive", "panel", "halving", "strassen", "fft"].map(|name| format!("schedules/examples/{name}.rung"));
    let scored = examples.iter().map(|file| (file.as_str(), 8192)).chain([(MULTILEVEL, 8192), (MULTILEVEL, 10_000)]);
    for command in scored.map(|(file, n)| format!("score {file} -p n={n}")) {
        let (seconds, json) = time(21, &command);
        row(&command, seconds, format!("{} floor", json["floor_class"].as_str().unwrap()));
    }
    for (file, range) in [(PANEL, "1..1000"), (PANEL, "7193..8192"), (MULTILEVEL, "16..65536*2")] {
        let command = format!("sweep {file} --over n={range}");
        let (seconds, json) = time(5, &command);
        row(&command, seconds, format!("{} sizes", json["rows"].as_array().unwrap().len()));
    }
    for seed in 0..3 {
        let command = format!("tune {PANEL} -p n=8192 --seed {seed}");
        let (seconds, json) = time(1, &command);
        let (rate, energy) = (json["candidates"].as_f64().unwrap() / seconds, json["energy"].as_str().unwrap());
        assert!(energy.parse::<u64>().unwrap() <= PUBLISHED);
        let [rows, cols] = ["rows", "cols"].map(|name| &json["parameters"][name]);
        row(&command, seconds, format!("{rate:.0} candidates a second; {rows} × {cols}, energy {energy}"));
    }
}
