//! MNIST on an A100: whitened, rotated features, a rule for every single draw, and a hold-out of other images.

use super::releases::{FEATURES, Releases, TEST, TRAIN, WORDS};
use super::{DRAWS, Run, agreeing, data, first_runs, learn_and_control, training};
use crate::machine::Model;
use crate::run::backend::Workload;
use crate::tasks::runner::Runner;
use crate::tasks::trial::{Trial, expect_words, plural, wrong};
use crate::tasks::{Band, Cases, Definition, Origin, Sizes, percent_text};
use rung_lang::{Diagnostic, Result, Word};

pub(in crate::tasks) const TASK: Definition = Definition {
    name: "mnist_a100",
    words: &[Word::F32],
    machine: Model::Grid,
    bands: &[band(54), band(34), band(27), band(23), band(19)],
    charges_fetch: false,
    floor: None,
    is_provable: false,
    layout: "all training features, all training labels and all test features in; a label out for each test row",
    sizes: Sizes::Fixed(&[("train", TRAIN as u64), ("test", TEST as u64), ("features", FEATURES as u64)]),
    cases: Some(Cases { count: DRAWS, noun: "draw", answers: TEST as u64, origin: Origin::Declared(20270101) }),
    needs_data: true,
    options: &[],
    published: None,
    check: try_out,
};

/// The further errors in a thousand that a single draw may make.
const DRAW_SLACK: u16 = 15;
const HOLD_OUT_DRAWS: u64 = 4;
const HOLD_OUT_BAND: Band = Band::accuracy(15);

const fn band(errors_in_a_thousand: u16) -> Band {
    Band::for_every_draw(errors_in_a_thousand, DRAW_SLACK)
}

/// Fails a program that takes or gives other words than a draw has.
pub(crate) fn expect_tape(load: &Workload) -> Result<()> {
    expect_words(load, WORDS as u64, TEST as u64, "`mnist_a100`")
}

fn try_out(trial: &mut Trial) -> Result<()> {
    expect_tape(&trial.load)?;
    let runs = first_runs(trial)?;
    let releases = Releases::new(trial.data)?;
    let hold_out = Releases::of_fashion(trial.data)?;
    trial.findings.data = data::TRAINING.to_vec();
    let training_words = TRAIN * FEATURES + TRAIN;
    trial.findings.training = Some(training(trial.candidate.subject, &[(0, training_words as u64)]));

    let runner = trial.runner(runs.len())?;
    // Every draw renames its classes, so one of the control needs no further disguise.
    let tapes = |run| match run {
        Run::Declared(seed) => releases.draw(seed.unwrap_or_default()),
        Run::Control(seed) => releases.draw(seed),
    };
    learn_and_control(trial, &runner, &runs, &tapes)?;
    match hold_out {
        Some(fashion) => try_hold_out(trial, &runner, &fashion),
        None => {
            let note = "the hold-out did not run, since Fashion-MNIST is not at hand: install Debian's \
                `dataset-fashion-mnist`, or put its files in `fashion-mnist` in the data's folder";
            trial.findings.notes.push(note.to_owned());
            Ok(())
        }
    }
}

/// A pilot of fewer draws has no more in its hold-out.
fn try_hold_out(trial: &mut Trial, runner: &Runner, fashion: &Releases) -> Result<()> {
    let declared = trial.findings.seeds.as_ref().map_or(DRAWS, |seeds| seeds.all().len() as u64);
    let seeds = trial.fresh.seeds(0..HOLD_OUT_DRAWS.min(declared));
    let locate = |seed, error: Diagnostic| error.when("hold-out seed", seed);
    let examine = |_: &[u32], labels: &Vec<u8>, output: &[u32]| Ok(agreeing(labels, output));
    let counts = runner.run(seeds.all(), locate, |seed| Ok(fashion.draw(seed)), examine)?;

    let correct = counts.iter().sum();
    let total = (counts.len() * TEST) as u64;
    let result =
        format!("{} correct on {} of Fashion-MNIST", percent_text(correct, total), plural(counts.len(), "draw"));
    if !HOLD_OUT_BAND.is_met(correct, total) {
        let error = wrong(format!("it is {result}, and the hold-out needs {HOLD_OUT_BAND}"));
        return Err(error.hint("a learner must learn from the images that it is given, whatever they show"));
    }
    trial.passed("hold-out", format!("the hold-out is {result}"));
    Ok(())
}
