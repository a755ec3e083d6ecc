//! The folder in which everything runs, and the large files that are generated there.

use crate::case::Case;
use rung::judge::{Record, log::Log};
use std::fs::{self, File};
use std::path::Path;
use tempfile::TempDir;

/// Makes a new folder the current one, with the shipped schedules, the benchmark's own, and the published programs.
pub fn enter_folder(repository: &Path) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::env::set_current_dir(&folder).unwrap();
    rung::shipped::SCHEDULES.copy_to(Path::new(".")).unwrap();
    for own in repository.join("benches/performance/schedules").read_dir().unwrap().map(Result::unwrap) {
        fs::copy(own.path(), own.file_name()).unwrap();
    }
    for name in ["published", "cases"] {
        std::os::unix::fs::symlink(repository.join("../shared").join(name), name).unwrap();
    }
    folder
}

/// Writes those of the generated files that a command names.
pub fn generate(arguments: &[&str]) {
    for name in arguments.iter().filter(|name| !Path::new(name).exists()) {
        let text = match name.split_once('.') {
            Some((count, "txt")) => "1\n".repeat(count.parse().unwrap()),
            Some((count, "jsonl")) => log(count.parse().unwrap()),
            Some(("statements", "rung")) => {
                let line = |at: u64| format!("x[{}] += x[{}]\n", at * 7 % 1000, at * at % 997);
                format!("word f32\nmem x[1000]\ninput x\n{}output x\n", (0..1_000_000).map(line).collect::<String>())
            }
            Some(("buffers", "rung")) => {
                let line = |at: u64| format!("mem b{at}[n] = b{} + b{}\n", at - 1, at / 2);
                let lines: String = (1..10_000).map(line).collect();
                format!("word f32\nparam n = 16\nmem b0[n]\ninput b0\n{lines}output b9999\n")
            }
            Some(("trace", "ir")) => {
                let product = Case("examples/naive.rung -p n=172").entry().unwrap();
                Case::expand(&product, &mut File::create(name).unwrap()).unwrap();
                continue;
            }
            Some(("tiles", "ir")) => {
                let crowd = Case("crowd.rung -p repeats=4000").entry().unwrap();
                Case::expand(&crowd, &mut File::create(name).unwrap()).unwrap();
                continue;
            }
            _ => continue,
        };
        fs::write(name, text).unwrap();
    }
}

/// One real verdict, repeated with costs that differ.
fn log(lines: u64) -> String {
    let entry = Case("matmul/naive.yaml").entry().unwrap();
    let file = tempfile::NamedTempFile::new_in(".").unwrap();
    Log::open(file.path(), &[]).unwrap().append(Record::new(&entry, &entry.judge().unwrap())).unwrap();
    let mut line: serde_json::Value = fs::read_to_string(file).unwrap().parse().unwrap();
    let another = |at: u64| {
        line["energy"] = (1_000_000_000 + at * 7919 % 1_000_003).to_string().into();
        line["cost"] = line["energy"].clone();
        line["program_sha256"] = format!("{at:064x}").into();
        // Its seeds would no longer follow from its hash.
        line["seeds"] = serde_json::Value::Null;
        line["evidence"] = "proved".into();
        format!("{line}\n")
    };
    (0..lines).map(another).collect()
}
