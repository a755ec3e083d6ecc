//! The optimiser on damaged traces, and on the traces of random schedules.

use super::damage::{damage, misedit};
use super::survives;
use crate::common::{compared_score, interpret};
use crate::generator;
use crate::optimising::{random_trace, random_word};
use crate::properties::seeds;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use rayon::prelude::*;
use rung::backend::Workload;
use rung::optimise::{Budget, Options, optimise};
use rung::{Entry, Model, Progress, Result, Terms, Word};

/// A program of more steps than this, or of more words, is left out.
const MOST_STEPS: u64 = 2_000;
const INPUTS: usize = 4;

#[test]
fn an_optimised_trace_gives_the_same_bits_and_costs_what_it_is_said_to() {
    let is_accepted = |seed: &u64| {
        let mut rng = Pcg64::seed_from_u64(*seed);
        let word = *Word::ALL.choose(&mut rng).unwrap();
        let (name, text) = match seed % 4 {
            0 => ("random.rung", generator::schedule(*seed, generator::Options { word: Some(word), modes: false })),
            1 => ("random.ir", random_trace(&mut rng).0),
            2 => ("damaged.ir", damage(&random_trace(&mut rng).0, &mut rng)),
            _ => ("damaged.ir", misedit(&random_trace(&mut rng).0, &mut rng)),
        };
        survives(*seed, text.as_bytes(), || optimise_and_compare(name, &text, word, &mut rng))
    };
    assert!(seeds(200).into_par_iter().filter(is_accepted).count() > 0);
}

fn optimise_and_compare(name: &str, text: &str, word: Word, rng: &mut Pcg64) -> Result<()> {
    let terms = Terms { word: Some(word), ..Terms::default() };
    let original = Entry::from_text(name, text, terms.clone())?;
    let load = Workload::of(&original.subject)?;
    if load.steps + load.inputs > MOST_STEPS {
        return Ok(());
    }
    let model = *Model::ALL.choose(rng).unwrap();
    let budget = Budget::Steps(*[0, 1, 300, 5_000].choose(rng).unwrap());
    let options = Options { model: Some(model), budget, seed: rng.random(), chains: Some(rng.random_range(1..=2)) };
    let optimised = optimise(&original, &options, &Progress::default())?;

    let result = Entry::from_text("result.ir", &optimised.text, terms).unwrap();
    assert_eq!(compared_score(&result.subject, model).unwrap(), optimised.score);
    assert!(optimised.score.energy() <= optimised.placed_energy);
    assert!(optimised.placed_energy <= rung::score(&original.subject, model).unwrap().energy());
    if budget == Budget::Steps(0) {
        assert_eq!(optimised.score.energy(), optimised.placed_energy);
    }
    for _ in 0..INPUTS {
        let input: Vec<_> = (0..load.inputs).map(|_| word.wrap(random_word(rng).into())).collect();
        let run = |entry: &Entry| interpret(&entry.subject, word, &input).map_err(|error| error.message.clone());
        assert_eq!(run(&original), run(&result), "{}", optimised.text);
    }
    Ok(())
}
