//! The shipped tiled entries, and the library that they share.

use crate::common::{compared_score, repository, rung_json, shared};
use rung::{Entry, Model, Terms};
use serde_json::Value;

/// Each MNIST entry, with the most millijoules and milliseconds that it may take.
const ENTRIES: [(&str, f64, f64); 4] =
    [("original", 0.2, 10.0), ("medium-5", 0.022, 15.0), ("medium-12", 0.0065, 5.0), ("small", 0.00038, 1.5)];

fn read(path: &str) -> String {
    std::fs::read_to_string(repository(path)).unwrap()
}

#[test]
fn each_entry_repeats_its_report_within_its_budgets() {
    let Some(data) = shared("mnist") else { return };
    for (name, millijoules, milliseconds) in ENTRIES {
        let manifest = format!("schedules/mnist/tiled/{name}.yaml");
        let (status, verdict) = rung_json(&["judge", &manifest, "--data", data.to_str().unwrap()]);
        assert_eq!((status, &verdict["pilot"]), (0, &Value::Null), "{name}");
        let figure = |key: &str| verdict[key].as_str().unwrap().parse::<f64>().unwrap();
        assert!(figure("energy") <= millijoules * 1e12 && figure("cycles") <= milliseconds * 1e6, "{name}: {verdict}");

        let report: Value =
            serde_json::from_str(&read(&format!("schedules/mnist/reports/tiled-{name}/data.json"))).unwrap();
        for key in ["program_sha256", "energy", "cycles", "processors", "draws"] {
            assert_eq!(
                verdict[key], report[key],
                "{key} of {name}: docs/architecture.md says how to write a report again"
            );
        }
    }
}

#[test]
fn the_product_takes_every_processor_and_is_right_at_ragged_sizes() {
    let open = |n: i64| Entry::open(repository("schedules/matmul/mesh.rung"), Terms::default().with("n", n)).unwrap();
    let score = open(4096).score().unwrap();
    assert_eq!(score.grid_use().unwrap().processors, 31_250);
    assert!(score.time().unwrap() <= 60_000_000.into());
    for n in [1, 5, 16] {
        let entry = open(n);
        compared_score(&entry.subject, Model::Grid).unwrap();
        assert!(entry.judge().unwrap().passed(), "at n = {n}");
    }
}

#[test]
fn the_library_moves_and_sums_the_right_words() {
    let entry = Entry::open(repository("tests/cases/mesh_library.rung"), Terms::default()).unwrap();
    let sums = [0, 1, 2].map(|k| (0..4).map(|worker| 496 + 3 * worker + k).sum::<i32>());
    let expected: Vec<_> = sums.into_iter().chain(503..747).chain(sums).chain([1000, 1001, 1000, 1001]).collect();
    assert_eq!(entry.run(&Vec::from_iter(0..1002)).unwrap(), expected);
    compared_score(&entry.subject, Model::Grid).unwrap();
}
