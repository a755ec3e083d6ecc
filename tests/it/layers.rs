//! The folders of `src/` are a stack: each imports only from those below it.

use crate::common::repository;
use std::path::{Path, PathBuf};

/// From the bottom up. `cli` names the library as `rung`, as any other caller does.
const LAYERS: [&str; 12] =
    ["support", "machine", "steps", "oracle", "cost", "formats", "run", "tasks", "judge", "search", "report", "cli"];

/// The oracle tests the summation, so the summation itself must not lean on it. A tile trace is its schedule.
const USERS_OF_THE_ORACLE: [&str; 3] = ["oracle/", "cost/score/compare.rs", "formats/trace/tiled.rs"];

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() { files.extend(files_under(&path)) } else { files.push(path) }
    }
    files
}

/// The first name of each path that starts at the crate's root, for a file that lies so many modules deep.
fn imports(text: &str, depth: usize) -> Vec<String> {
    let code: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let code = code.join("\n").replace(&"super::".repeat(depth), "crate::");
    let first_name = |path: &str| path.chars().take_while(|letter| letter.is_alphanumeric()).collect();
    code.split("crate::").skip(1).map(first_name).collect()
}

/// Names that are no layer count too, since `lib.rs` shows items from every layer.
fn faults(file: &str, text: &str) -> Vec<String> {
    let layer = file.split('/').next().unwrap();
    let height = LAYERS.iter().position(|name| *name == layer).unwrap();
    let depth = file.trim_end_matches("/mod.rs").split('/').count();
    let may_use_oracle = USERS_OF_THE_ORACLE.iter().any(|user| file.starts_with(user));
    let is_allowed = |name: &str| LAYERS[..=height].contains(&name) && (name != "oracle" || may_use_oracle);
    // In a file's own tests, `super` is the file.
    let text = text.replace("use super::*;", "");
    imports(&text, depth).into_iter().filter(|name| !is_allowed(name)).collect()
}

#[test]
fn each_folder_imports_only_from_those_below_it() {
    let root = repository("src");
    for path in files_under(&root) {
        let file = path.strip_prefix(&root).unwrap().to_str().unwrap();
        if !["lib.rs", "main.rs"].contains(&file) && file.ends_with(".rs") {
            assert_eq!(faults(file, &std::fs::read_to_string(&path).unwrap()), [""; 0], "{file}");
        }
    }
}

#[test]
fn an_import_from_above_is_found_however_it_is_written() {
    assert_eq!(faults("cost/dmd.rs", "use crate::steps::Step; use super::score;"), [""; 0]);
    assert_eq!(faults("cost/dmd.rs", "use crate::judge::Entry;"), ["judge"]);
    assert_eq!(faults("cost/dmd.rs", "fn f(_: super::super::run::Cell) {}"), ["run"]);
    assert_eq!(faults("cost/mod.rs", "use super::tasks;"), ["tasks"]);
    assert_eq!(faults("cost/dmd.rs", "use crate::Entry; use crate::{judge};"), ["Entry", ""]);
    assert_eq!(faults("cost/dmd.rs", "use crate::oracle::audit;"), ["oracle"]);
}
