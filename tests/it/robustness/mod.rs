//! Damaged files get a result or a diagnostic, never a panic.

mod damage;
mod optimiser;
mod tasks;
mod tiles;

use crate::common::repository;
use crate::generator::{self, Options};
use crate::properties::seeds;
use crate::suite;
use damage::{damage, damage_bytes, misedit};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use rayon::prelude::*;
use rung::internal::words::Coding;
use rung::judge::board::Board;
use rung::judge::{Entry, Terms};
use rung::{Cause, Model, Result, Settings, Source, Stream, Subject, Word};
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

/// Whether the file is accepted. An error must render, and must not be a disagreement between two methods.
fn survives(seed: u64, bytes: &[u8], attempt: impl FnOnce() -> Result<()>) -> bool {
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        attempt().map_err(|error| assert!(!error.to_string().is_empty() && error.cause != Cause::Mismatch, "{error}"))
    }));
    outcome.unwrap_or_else(|_| panic!("seed {seed}:\n{}", String::from_utf8_lossy(bytes))).is_ok()
}

/// Scores it, and if it is short, audits every access and runs it on each back end of this build.
fn exercise(subject: &Subject, model: Model) -> Result<()> {
    let counts = rung::score(subject, model)?.counts;
    if counts.expansion_steps() + counts.input_words() < 20_000.into() {
        crate::common::compared_score(subject, model)?;
        rung::backend::compare(subject, None, &rung::Progress::default())?;
        rung::dmd::dmd(subject)?;
    }
    Ok(())
}

/// The programs of one file of `tests/suite`, but for those that are there to try a limit, which takes seconds.
fn small_cases(file: &str) -> Vec<String> {
    let text = std::fs::read_to_string(repository("tests/suite").join(file)).unwrap();
    let programs = suite::cases(&text).map(suite::program_of);
    programs.filter(|program| !program.contains("**") && !program.contains("_000")).collect()
}

/// The cases of `tests/suite` use every statement and operator, and many lie just past what is allowed.
#[test]
fn misedited_cases_of_the_suite_never_panic() {
    let files = ["errors.rung", "lowering.rung", "quotients.rung", "tiles.rung", "traces.ir"];
    let cases = files.map(small_cases);
    let is_accepted = |seed: &u64| {
        let mut rng = Pcg64::seed_from_u64(*seed);
        let file = rng.random_range(0..files.len());
        let text = misedit(cases[file].choose(&mut rng).unwrap(), &mut rng);
        let model = *Model::ALL.choose(&mut rng).unwrap();
        survives(*seed, text.as_bytes(), || {
            let subject = Source::from_text(files[file], &*text)?.load(&Settings::default(), None)?;
            exercise(&subject, if subject.is_tiled() { Model::Grid } else { model })
        })
    };
    assert!(seeds(4_000).into_par_iter().filter(is_accepted).count() > 0);
}

#[test]
fn damaged_programs_never_panic() {
    let read = |name: &str| std::fs::read_to_string(repository(&format!("schedules/examples/{name}.rung"))).unwrap();
    let subject = Source::from_text("blur.rung", read("blur")).unwrap().load(&Settings::default(), None).unwrap();
    let loops = rung::internal::loops::export(&subject.program().unwrap()).unwrap().text;
    let trace = crate::common::trace_of(&subject).unwrap();
    let trace = String::from_utf8(trace).unwrap().lines().take(100).chain(["1"]).collect::<Vec<_>>().join("\n");
    let examples =
        ["naive", "panel", "fft", "bitonic", "ldl", "blur", "placement", "partial_maps", "halving"].map(read);
    let is_accepted = |seed: &u64| {
        let mut rng = Pcg64::seed_from_u64(*seed);
        let (name, text) = match seed % 8 {
            0 => ("damaged.json", loops.clone()),
            1 => ("damaged.ir", trace.clone()),
            2 | 3 => {
                ("damaged.rung", generator::schedule(*seed, Options { word: None, modes: seed.is_multiple_of(2) }))
            }
            _ => ("damaged.rung", examples.choose(&mut rng).unwrap().clone()),
        };
        let text = if rng.random() { damage(&text, &mut rng) } else { misedit(&text, &mut rng) };
        let model = *Model::ALL.choose(&mut rng).unwrap();
        survives(*seed, text.as_bytes(), || {
            exercise(&Source::from_text(name, &*text)?.load(&Settings::default(), None)?, model)
        })
    };
    assert!(seeds(2_000).into_par_iter().filter(is_accepted).count() > 0);
}

#[test]
fn damaged_manifests_inputs_and_logs_never_panic() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str| folder.path().join(name);
    std::fs::copy(repository("schedules/examples/naive.rung"), file("naive.rung")).unwrap();
    let manifest = "version: 1\nname: 'a b'\nschedule: naive.rung\nparameters: {n: 2}\ntask: sparse_parity\nband: 60%\n\
                    seeds: [5, 10..20]\nauthors:\n  - A\n  - B\n";
    let parity = repository("schedules/sparse/parity.rung");
    for (entry, setting) in [(file("naive.rung"), "n=2"), (parity, "m=30")] {
        let mut judge = crate::common::rung();
        judge.arg("judge").arg(entry).args(["-p", setting, "--seeds", "0..2", "--log"]).arg(file("log"));
        judge.output().unwrap();
    }
    let coding = Coding { word: Word::F32, raw: false };
    rung::internal::words::Words { coding, cells: vec![1, 2, 3, 4, 5, 6], shape: vec![2, 3] }
        .write(&file("words.npy"))
        .unwrap();
    let log = std::fs::read_to_string(file("log")).unwrap();
    let npy = std::fs::read(file("words.npy")).unwrap();
    let words = |path: &Path| Word::ALL.iter().try_for_each(|&word| Coding { word, raw: false }.read(path).map(drop));
    let is_accepted = |seed: &u64| {
        let rng = &mut Pcg64::seed_from_u64(*seed);
        let (mut bytes, open): (Vec<u8>, &dyn Fn(&Path) -> _) = match seed % 5 {
            0 => (damage(manifest, rng).into(), &|path| Entry::open(path, Terms::default()).map(drop)),
            1 => (damage(&log, rng).into(), &|path| Board::read(&[path.into()]).map(|board| drop(board.contests()))),
            2 => (damage("1, -2; 0x3f\n4e2 # five\n", rng).into(), &words),
            3 => (damage(r#"{"inputs": [[1, "0x2"], [3.0, -4]]}"#, rng).into(), &words),
            _ => (damage_bytes(npy.clone(), rng), &words),
        };
        if !bytes.is_empty() && rng.random_ratio(1, 4) {
            if rng.random() {
                let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
                bytes = packer.write_all(&bytes).and_then(|()| packer.finish()).unwrap();
            }
            bytes = damage_bytes(bytes, rng);
        }
        let mut damaged = tempfile::Builder::new().suffix(".yaml").tempfile_in(&folder).unwrap();
        damaged.write_all(&bytes).unwrap();
        survives(*seed, &bytes, || open(damaged.path()))
    };
    assert!(seeds(4_000).into_par_iter().filter(is_accepted).count() > 0);
}

#[test]
fn damaged_idx_files_are_refused() {
    let entry = Entry::open(repository("schedules/mnist/original.yaml"), Terms::default()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let data = rung::tasks::mnist::Data { folder: Some(folder.path().into()), ..Default::default() };
    let options = rung::judge::Options { data, ..Default::default() };
    for seed in seeds(20).take(200) {
        let image = [&[0, 0, 8, 3, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 2][..], &[9; 4]].concat();
        let bytes = damage_bytes(image, &mut Pcg64::seed_from_u64(seed));
        std::fs::write(folder.path().join("train-images-idx3-ubyte"), bytes).unwrap();
        let error = rung::judge::judge(&entry, &options, &Default::default()).err().unwrap();
        assert!(error.message.contains("is not MNIST's"), "{error}");
    }
}
