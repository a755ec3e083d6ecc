//! Damaged task files, and damaged references.

use super::damage::{damage, damage_bytes, misedit};
use super::survives;
use crate::properties::seeds;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use rayon::prelude::*;
use rung::Result;
use rung::judge::{Entry, Terms};
use rung::tasks::Task;
use std::path::Path;

const REFERENCE: &str = "\
param n = 4
mem x[n]
mem total = 1
input x
for i in 0..n { total += x[i] / 3 }
output total
";

/// Each with the word of its reference. Between them they have every key.
const TASKS: [(&str, &str); 3] = [
    ("i8", "version: 1\nname: total\nreference: total.rung\nparameters: {n: 3}\ninputs: {integers: [0, 1]}\n"),
    ("i32", "name: a-b\nreference: total.rung\ninputs:\n  integers: [-7, 9]\ncases: 5\nmachine: grid\n"),
    (
        "f32",
        "name: total\ndescription: 'A sum'\nreference: total.rung\nparams:\n  n: 2 * 3\ntolerance: 1e-5\ncases: 8\n\
         inputs:\n  - {words: 2, uniform: [-1, 1]}\n  - {words: 1, integers: [0, 3]}\n  - normal: [0, 2]\n",
    ),
];

/// A judgement of more instructions than this, or of more words, is left out.
const MOST_STEPS: u64 = 200;

#[test]
fn a_damaged_task_is_refused_or_is_passed_by_its_own_reference() {
    let is_accepted = |seed: &u64| {
        let mut rng = Pcg64::seed_from_u64(*seed);
        let (word, task) = TASKS.choose(&mut rng).unwrap();
        let mut reference = format!("word {word}\n{REFERENCE}");
        let mut task = task.as_bytes().to_vec();
        let text = std::str::from_utf8(&task).unwrap();
        match rng.random_range(0..8) {
            0 => reference = misedit(&reference, &mut rng),
            1 => task = damage_bytes(task, &mut rng),
            2 | 3 => task = misedit(text, &mut rng).into(),
            _ => task = damage(text, &mut rng).into(),
        }
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("total.rung"), &reference).unwrap();
        std::fs::write(folder.path().join("total.task.yaml"), &task).unwrap();
        survives(*seed, &[&task, reference.as_bytes()].concat(), || judge_reference(folder.path()))
    };
    assert!(seeds(400).into_par_iter().filter(is_accepted).count() > 0);
}

fn judge_reference(folder: &Path) -> Result<()> {
    let path = folder.join("total.task.yaml");
    let task = Task::open(&path)?;
    let mut terms = Terms { task: Some(task), ..Terms::default() };
    let written: yaml_serde::Value = yaml_serde::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    let parameters = written.get("parameters").or(written.get("params"));
    if let Some(value) = parameters.and_then(|parameters| parameters.get("n")) {
        let value = value.as_str().map_or_else(|| yaml_serde::to_string(value).unwrap(), str::to_owned);
        terms = terms.with("n", value.trim());
    }
    let entry = Entry::open(folder.join("total.rung"), terms)?;
    let counts = entry.score()?.counts;
    if counts.expansion_steps() + counts.input_words() > MOST_STEPS.into() {
        return Ok(());
    }
    if let Some(failure) = entry.judge()?.failure {
        panic!("{failure}");
    }
    Ok(())
}
