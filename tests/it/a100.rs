//! The task `mnist_a100`: its draws, its rules and its entries.

use crate::common;
use crate::folder::Folder;
use rung::tasks::mnist::{Data, Releases};
use rung::tasks::{Accuracy, Draw, Task};
use serde_json::Value;
use std::path::Path;

const ROWS: usize = 10_000;
const FEATURES: usize = 60;

/// Gives every test row the same label.
const CONSTANT: &str = "task mnist_a100\nskip 1210000\nmem label = bits(1)\nfor i in 0..10000 { send label }";

/// The mean over some rows of the product of two features.
fn moment(rows: &[u32], a: usize, b: usize) -> f64 {
    let real = |word: u32| f64::from(f32::from_bits(word));
    rows.chunks(FEATURES).map(|row| real(row[a]) * real(row[b])).sum::<f64>() / (ROWS - 1) as f64
}

#[test]
fn a_draw_is_white_and_is_the_same_on_every_host() {
    let Some(folder) = common::shared("mnist") else { return };
    let (tape, test_labels) = Releases::new(&Data { folder: Some(folder), ..Data::default() }).unwrap().draw(7);
    let (train, rest) = tape.split_at(ROWS * FEATURES);
    let (labels, test) = rest.split_at(ROWS);
    assert_eq!((test.len(), test_labels.len()), (ROWS * FEATURES, ROWS));
    for (a, b) in (0..FEATURES).flat_map(|a| [(a, a), (a, (7 * a + 1) % FEATURES)]) {
        let expected = f64::from(u8::from(a == b));
        assert!((moment(train, a, b) - expected).abs() < 1e-6, "{a}, {b}");
        assert!((moment(test, a, b) - expected).abs() < 0.1, "{a}, {b}");
    }
    // The digit 1 is the most common, and here has another name.
    let count = |class: &u32| labels.iter().filter(|&label| label == class).count();
    assert!(labels.iter().all(|&label| label < 10) && (0..10).max_by_key(count) != Some(1));
    let hash = tape.iter().fold(0_u64, |hash, &word| hash.wrapping_mul(1_000_003).wrapping_add(word.into()));
    assert_eq!(hash, 12_309_095_147_013_774_549);
}

#[test]
fn the_bands_and_the_rule_for_one_draw_have_the_published_thresholds() {
    let bands = Task::MNIST_A100.bands();
    let needed: Vec<_> = bands.iter().map(|band| band.needed(110_000)).collect();
    assert_eq!(needed, [104_060, 106_260, 107_030, 107_470, 107_910]);
    for spelling in ["5.4", "5.40%", "5.4% error", "94.6%"] {
        assert_eq!(Task::MNIST_A100.band(spelling).unwrap().to_string(), "5.4% error");
    }
    assert!(Task::MNIST_A100.band("5%").is_err());

    let with_weakest = |weakest: u64| {
        let draw = |correct| Draw {
            seed: Some(correct),
            correct,
            total: 10_000,
            tape_sha256: String::new(),
            labels_sha256: String::new(),
        };
        Accuracy { correct: 9_900 + weakest, total: 20_000, draws: vec![draw(9_900), draw(weakest)] }
    };
    assert!(bands[0].admits(&with_weakest(9_310)) && !bands[0].admits(&with_weakest(9_309)));
    assert!(bands[1].admits(&with_weakest(9_510)) && !bands[1].admits(&with_weakest(9_509)));
}

/// On one draw. Without `system` it does not see the system's copy of Fashion-MNIST.
fn judge(file: &Path, data: &Path, system: bool) -> (i32, Value) {
    let mut command = common::rung();
    if !system {
        command.env("XDG_DATA_DIRS", data);
    }
    let output = command.arg("judge").arg(file).args(["--seeds", "7", "--json", "--data"]).arg(data).output().unwrap();
    (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap())
}

fn lacks_hold_out(verdict: &Value) -> bool {
    verdict["notes"].to_string().contains("the hold-out did not run")
}

#[test]
fn the_hold_out_fails_a_program_that_learns_nothing() {
    let Some(data) = common::shared("mnist") else { return };
    let folder = Folder::new();
    folder.write("constant.rung", CONSTANT);
    let (status, verdict) = judge(&folder.path("constant.rung"), &data, true);
    if lacks_hold_out(&verdict) {
        assert!(std::env::var_os("CI").is_none(), "Fashion-MNIST is missing");
        return common::skip("Fashion-MNIST is missing; scripts/test installs it");
    }
    assert!(status == 1 && verdict["failure"].to_string().contains("the hold-out needs 15%"), "{verdict}");
}

#[test]
fn other_images_in_place_of_the_hold_out_are_refused() {
    let Some(data) = common::shared("mnist") else { return };
    let folder = Folder::new();
    folder.write("constant.rung", CONSTANT);
    std::fs::create_dir(folder.path("fashion-mnist")).unwrap();
    for name in ["train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz"] {
        std::fs::copy(data.join(name), folder.path(name)).unwrap();
        std::fs::copy(data.join(name), folder.path("fashion-mnist").join(name)).unwrap();
    }
    let (status, json) = judge(&folder.path("constant.rung"), &folder.path(""), false);
    assert!(status == 2 && json["error"]["message"].as_str().unwrap().contains("is not Fashion-MNIST's"), "{json}");
}

/// With `RUNG_LARGEST` both entries are judged in full, which takes minutes.
#[cfg(feature = "llvm")]
#[test]
fn the_entries_pass_and_a_verdict_says_when_the_hold_out_did_not_run() {
    let Some(data) = common::shared("mnist") else { return };
    let manifest = |name: &str| common::repository(&format!("schedules/mnist/{name}.yaml"));
    if std::env::var_os("RUNG_LARGEST").is_none() {
        let (status, verdict) = judge(&manifest("a100-1"), &data, false);
        assert!(status == 0 && verdict["band"] == "5.4% error" && lacks_hold_out(&verdict), "{verdict}");
        return;
    }
    for name in ["a100-1", "a100-2"] {
        let path = manifest(name);
        let (status, verdict) = common::rung_json(&["judge", path.to_str().unwrap(), "--data", data.to_str().unwrap()]);
        assert_eq!((status, &verdict["pilot"]), (0, &Value::Null), "{verdict}");
    }
}
