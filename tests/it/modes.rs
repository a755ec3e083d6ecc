//! The worst case of modes against every sequence of selectors.

use crate::generator::{self, Options};
use crate::properties::{elaborate, seeds};
use rayon::prelude::*;
use rung::lang::source::Span;
use rung::oracle::{self, Observer, Preview, Step, Tally};
use rung::score::score_program;
use rung::{Model, Result, Score};

/// Follows a list of choices, taking arm 0 wherever the list has run out.
struct Scripted {
    tally: Tally,
    /// Each choice, and the number of arms that it had.
    script: Vec<(usize, usize)>,
}

impl Observer for Scripted {
    fn step(&mut self, step: &Step) -> Result<()> {
        self.tally.step(step)
    }

    fn skip(&mut self, words: u64, span: Span) -> Result<()> {
        self.tally.skip(words, span)
    }

    fn choose(&mut self, selector: u64, arms: usize, _: Preview) -> Result<usize> {
        let encounter = self.tally.selections as usize;
        self.tally.select(selector);
        self.script.extend((encounter == self.script.len()).then_some((0, arms)));
        Ok(self.script[encounter].0)
    }
}

#[test]
fn the_score_is_that_of_the_dearest_sequence_of_selectors() {
    let is_compared = |seed: &u64| {
        let program = elaborate(&generator::schedule(*seed, Options { word: None, modes: true })).unwrap();
        let model = Model::ALL[*seed as usize % 3];
        let score = score_program(&program, model).unwrap();
        if !score.is_worst_case()
            || score.counts.selections > 5.into()
            || score.counts.expansion_steps() > 20_000.into()
        {
            return false;
        }
        let (mut script, mut energies) = (Vec::new(), Vec::new());
        while energies.len() < 300 {
            let mut run = Scripted { tally: Tally::default(), script };
            oracle::expand(&program, &mut run).unwrap();
            energies.push(Score::of_tally(model, &run.tally, 0).energy());
            script = run.script;
            let Some(last) = script.iter().rposition(|(arm, arms)| arm + 1 < *arms) else {
                assert_eq!(energies.into_iter().max(), Some(score.energy()), "seed {seed}");
                return true;
            };
            script.truncate(last + 1);
            script[last].0 += 1;
        }
        false
    };
    assert!(seeds(800).into_par_iter().filter(is_compared).count() >= seeds(800).count() / 20);
}

/// Each level reads its selector, and its dearer arm holds the next. The same reads without modes are the reference.
#[test]
fn modes_nest_deeply() {
    let score = |step: &str| {
        let text =
            format!("word i32\nproc f(c, x, const d) {{ if d > 0 {{ {step} }} }}\nmem c = 0; mem x = 0\nf(c, x, 200)");
        score_program(&elaborate(&text).unwrap(), Model::Dally).unwrap()
    };
    let (nested, plain) = (score("mode c { 0 { } 1 { x += x; f(c, x, d - 1) } }"), score("x += x; f(c, x, d - 1)"));
    assert_eq!(nested.counts.selections, 200.into());
    assert_eq!(nested.energy(), plain.energy() + 200);
}
