//! Damaged files get a result or a diagnostic, never a panic.

use crate::common::repository;
use crate::generator::{self, Options};
use crate::properties::seeds;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use rayon::prelude::*;
use rung::{Model, Settings, Source};

const NUMBERS: [&str; 12] = [
    "0",
    "1",
    "-1",
    "7",
    "1000",
    "4294967296",
    "1099511627776",
    "2305843009213693952",
    "9223372036854775807",
    "-9223372036854775807",
    "0.5",
    "1e308",
];
const WORDS: [&str; 20] = [
    "(", ")", "[", "]", "{", "}", "..", " by ", ",", ";", "\n", "-", "**", "//", "=", "é", " far", "\"", "bits(1)",
    "[]",
];

fn damage(text: &str, rng: &mut Pcg64) -> String {
    let mut tokens: Vec<&str> = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let word = rest.find(|next: char| !next.is_alphanumeric()).unwrap_or(rest.len());
        let (token, after) = rest.split_at(word.max(first.len_utf8()));
        tokens.push(token);
        rest = after;
    }
    for _ in 0..rng.random_range(1..=2) {
        let numbers: Vec<usize> = (0..tokens.len()).filter(|at| tokens[*at].parse::<u64>().is_ok()).collect();
        let at = rng.random_range(0..tokens.len());
        match (rng.random_range(0..10), numbers.choose(rng)) {
            (0, _) => tokens.truncate(at + 1),
            (1, _) => tokens[at] = "",
            (2, _) => tokens[at] = WORDS.choose(rng).unwrap(),
            (3, _) | (_, None) => tokens[at] = *tokens.choose(rng).unwrap(),
            (_, Some(number)) => tokens[*number] = NUMBERS.choose(rng).unwrap(),
        }
    }
    tokens.concat()
}

#[test]
fn damaged_files_never_panic() {
    let read = |name: &str| std::fs::read_to_string(repository(&format!("schedules/examples/{name}.rung"))).unwrap();
    let subject = Source::from_text("blur.rung", read("blur")).unwrap().load(&Settings::default(), None).unwrap();
    let (loops, mut trace) = (rung::loops::export(&subject.program().unwrap()).unwrap().text, Vec::new());
    rung::trace::write_trace(&subject, &mut trace).unwrap();
    let trace = String::from_utf8(trace).unwrap().lines().take(100).chain(["1"]).collect::<Vec<_>>().join("\n");
    let examples =
        ["naive", "panel", "fft", "bitonic", "ldl", "blur", "placement", "partial_maps", "halving"].map(read);
    let is_scored = |seed: &u64| {
        let mut rng = Pcg64::seed_from_u64(*seed);
        let (name, text) = match seed % 8 {
            0 => ("damaged.json", loops.clone()),
            1 => ("damaged.ir", trace.clone()),
            2 => ("damaged.rung", generator::schedule(*seed, Options::default())),
            _ => ("damaged.rung", examples.choose(&mut rng).unwrap().clone()),
        };
        let (text, model) = (damage(&text, &mut rng), *Model::ALL.choose(&mut rng).unwrap());
        let outcome = std::panic::catch_unwind(|| {
            let subject = Source::from_text(name, &*text).and_then(|source| source.load(&Settings::default(), None));
            subject.and_then(|subject| rung::score(&subject, model)).map_err(|error| error.to_string()).is_ok()
        });
        outcome.unwrap_or_else(|_| panic!("seed {seed}:\n{text}"))
    };
    assert!(seeds(4_000).into_par_iter().filter(is_scored).count() > 0);
}
