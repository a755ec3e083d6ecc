//! The three MNIST tiers: one program learns from labelled images, and labels others. `a100` is judged in the same way.

pub(crate) mod a100;
mod data;
mod download;
mod draws;
pub mod episodes;
mod labels;
mod lessons;
pub(crate) mod releases;
mod resize;

pub use data::Data;
pub use draws::{Draws, Sampling, TapeOrder, Tier};
pub(crate) use labels::mistaken_comparisons;
pub use lessons::{Confusion, Lesson, Lessons, Section};
pub use releases::Releases;

use super::protocol::Choice;
use super::runner::{Case, Runner, unplaced};
use super::trial::{Trial, expect_words, plural};
use super::{
    Accuracy, Band, Cases, Control, Definition, Draw, Origin, Seeds, Sizes, Task, Training, control, published,
};
use crate::cost::footprint::{Intake, received_before};
use crate::formats::subject::Subject;
use crate::machine::Model;
use crate::support::hash;
use rung_lang::{Cause, Diagnostic, Result, Word};

/// The digits.
pub const CLASSES: usize = 10;
/// The small and medium tiers are judged on the total over so many. Their default seeds are those of the records.
const DRAWS: u64 = 11;

pub(super) const SMALL: Definition = Definition {
    name: "mnist_small",
    words: &[Word::F32],
    machine: Model::Grid,
    bands: &[Band::accuracy(67)],
    charges_fetch: false,
    floor: None,
    is_provable: false,
    layout: TapeOrder::LabelsSecond.layout(),
    sizes: Sizes::Fixed(&Tier::Small.sizes()),
    cases: cases(Tier::Small, DRAWS, Origin::Declared(20262101)),
    needs_data: true,
    options: &[Choice::Draws, Choice::TapeOrder],
    published: Some(&published::GRID),
    check: |trial| try_out(Tier::Small, trial),
};

pub(super) const MEDIUM: Definition = Definition {
    name: "mnist_medium",
    bands: &[Band::error(12), Band::error(8), Band::error(5), Band::error(3), Band::error(2)],
    sizes: Sizes::Fixed(&Tier::Medium.sizes()),
    cases: cases(Tier::Medium, DRAWS, Origin::Declared(20261501)),
    check: |trial| try_out(Tier::Medium, trial),
    ..SMALL
};

pub(super) const ORIGINAL: Definition = Definition {
    name: "mnist_original",
    bands: &[Band::accuracy(99)],
    sizes: Sizes::Fixed(&Tier::Original.sizes()),
    cases: cases(Tier::Original, 1, Origin::Fixed),
    options: &[Choice::TapeOrder],
    check: |trial| try_out(Tier::Original, trial),
    ..SMALL
};

/// A control run may fall this many standard errors of independent answers below the accuracy. Draws differ in their
/// training images too, which makes the true spread up to half as wide again.
const DRAWN_ALLOWANCE: f64 = 6.0;
/// The same for the official split, whose control has the very same images.
const SPLIT_ALLOWANCE: f64 = 3.0;
/// Below this share correct a learner is probably broken, and the judge looks for the reason.
pub(crate) const NEAR_CHANCE: f64 = 0.25;

const fn cases(tier: Tier, count: u64, origin: Origin) -> Option<Cases> {
    Some(Cases { count, noun: "draw", answers: tier.test() as u64, origin })
}

impl Tier {
    /// The tier that a task is, if any.
    pub fn of(task: Task) -> Option<Tier> {
        let Sizes::Fixed(sizes) = task.definition().sizes else { return None };
        [Tier::Small, Tier::Medium, Tier::Original].into_iter().find(|tier| tier.sizes() == sizes)
    }
}

/// One run: a draw as the entry declares it, or one of the control.
#[derive(Clone, Copy)]
enum Run {
    Declared(Option<u64>),
    Control(u64),
}

/// Gives the input of a run, and the test labels that are kept from it.
type Tapes<'a> = dyn Fn(Run) -> Case<Vec<u8>> + Sync + 'a;

/// What came of one run.
struct Answers {
    correct: u64,
    /// Outputs that are no label at all.
    strays: usize,
    /// Only for a declared draw, whose hashes a report gives.
    draw: Option<Draw>,
}

fn try_out(tier: Tier, trial: &mut Trial) -> Result<()> {
    expect_words(&trial.load, tier.words() as u64, tier.test() as u64, &format!("`{}`", trial.task.name()))?;
    let runs = first_runs(trial)?;
    let sampling = trial.protocol.draws.unwrap_or_default();
    let order = trial.protocol.tape_order.unwrap_or_default();
    let draws = Draws::new(tier, trial.data)?.under(sampling, order);
    trial.findings.data = data::TRAINING.to_vec();
    if tier == Tier::Original {
        trial.findings.data.extend(data::TEST);
    }
    trial.findings.training = Some(training(trial.candidate.subject, &tier.training_words(order)));

    let runner = trial.runner(runs.len())?;
    let share = learn_and_control(trial, &runner, &runs, &|run| tape_of(&draws, run))?;
    if share < NEAR_CHANCE {
        trial.findings.hint = other_order_hint(&runner, draws, runs[0], sampling, order);
    }
    Ok(())
}

/// Those that the entry declares, and as many of the control.
fn first_runs(trial: &mut Trial) -> Result<Vec<Run>> {
    let mut runs = declared_runs(trial)?;
    let control_draws = trial.cases().count.min(runs.len() as u64);
    runs.extend(trial.fresh.seeds(0..control_draws).all().iter().map(|seed| Run::Control(*seed)));
    Ok(runs)
}

/// Records the accuracy and the control, and gives the share of the declared draws that is correct.
fn learn_and_control(trial: &mut Trial, runner: &Runner, runs: &[Run], tapes: &Tapes) -> Result<f64> {
    let declared = runs.iter().filter(|run| matches!(run, Run::Declared(_))).count();
    let mut answers = answer(runner, tapes, runs)?;
    let mut counts: Vec<_> = answers.drain(declared..).map(|answers| answers.correct).collect();
    let share = record_accuracy(trial, answers);
    if trial.findings.pilot.is_none() && trial.cases().origin != Origin::Fixed {
        control::settle(trial, &mut counts, trial.case_work(), |seeds| {
            let more: Vec<_> = seeds.iter().map(|seed| Run::Control(*seed)).collect();
            Ok(answer(runner, tapes, &more)?.iter().map(|answers| answers.correct).collect())
        })?;
    }
    trial.findings.control = Some(control_of(trial, &counts, declared));
    Ok(share)
}

fn declared_runs(trial: &mut Trial) -> Result<Vec<Run>> {
    let Cases { count, origin, .. } = trial.cases();
    let Origin::Declared(first) = origin else {
        if trial.protocol.seeds.is_some() {
            return Err(Cause::Usage.error("`mnist_original` takes no seeds: it is the official split, in file order"));
        }
        return Ok(vec![Run::Declared(None)]);
    };
    let seeds = trial.seeds(Seeds::counting(first, count));
    trial.require_all_cases();
    Ok(seeds.into_iter().map(|seed| Run::Declared(Some(seed))).collect())
}

fn answer(runner: &Runner, tapes: &Tapes, runs: &[Run]) -> Result<Vec<Answers>> {
    let locate = |at: u64, error: Diagnostic| match runs[at as usize] {
        Run::Declared(None) => error,
        Run::Declared(Some(seed)) => error.when("seed", seed),
        Run::Control(seed) => error.when("control seed", seed),
    };
    let make = |at: u64| {
        let run = runs[at as usize];
        let (tape, labels) = tapes(run);
        Ok((tape, (run, labels)))
    };
    let examine = |tape: &[u32], (run, labels): &(Run, Vec<u8>), output: &[u32]| {
        let correct = agreeing(labels, output);
        let draw = match *run {
            Run::Declared(seed) => Some(Draw {
                seed,
                correct,
                total: labels.len() as u64,
                tape_sha256: hash::of_words(tape),
                labels_sha256: hash::of_words(output),
            }),
            Run::Control(_) => None,
        };
        Ok(Answers { correct, strays: output.iter().filter(|label| **label > 9).count(), draw })
    };
    let positions: Vec<_> = (0..runs.len() as u64).collect();
    runner.run(&positions, locate, make, examine)
}

fn tape_of(draws: &Draws, run: Run) -> (Vec<u32>, Vec<u8>) {
    match run {
        Run::Declared(seed) => draws.draw(seed.unwrap_or_default()),
        Run::Control(seed) => draws.disguised(seed),
    }
}

/// Gives the share that is correct.
fn record_accuracy(trial: &mut Trial, answers: Vec<Answers>) -> f64 {
    let mut text = match trial.protocol.sampling(trial.task) {
        Some(sampling) => format!("ran on {}", plural(answers.len(), &format!("{} draw", sampling.name()))),
        None if trial.cases().origin == Origin::Fixed => "ran on the official split".to_owned(),
        None => format!("ran on {}", plural(answers.len(), "draw")),
    };
    if trial.protocol.tape_order == Some(TapeOrder::LabelsLast) {
        text += ", with the labels last";
    }
    if let strays @ 1.. = answers.iter().map(|answers| answers.strays).sum::<usize>() {
        text += &format!("; {strays} outputs are not labels, which are the raw words `bits(0)` to `bits(9)`");
    }
    trial.passed("draws", text);
    let draws: Vec<_> = answers.into_iter().filter_map(|answers| answers.draw).collect();
    let correct = draws.iter().map(|draw| draw.correct).sum();
    let total = draws.iter().map(|draw| draw.total).sum();
    trial.findings.accuracy.insert(Accuracy { correct, total, draws }).percent() / 100.0
}

fn control_of(trial: &Trial, counts: &[u64], declared: usize) -> Control {
    let answers = trial.cases().answers;
    let correct = counts.iter().sum();
    let total = counts.len() as u64 * answers;
    let share = correct as f64 / total as f64;
    let variance = share * (1.0 - share) * (1.0 / total as f64 + 1.0 / (declared as u64 * answers) as f64);
    let origin = trial.fresh.origin();
    let (errors, cases) = match trial.cases().origin {
        Origin::Fixed => {
            (SPLIT_ALLOWANCE, format!("the same images, reordered and with the classes renamed by {origin}"))
        }
        _ => (DRAWN_ALLOWANCE, format!("{} from {origin}, with the classes renamed", plural(counts.len(), "draw"))),
    };
    Control { correct, total, cases, allowance: Some(100.0 * errors * variance.sqrt()) }
}

/// A program that was written for the other order of the tape does no better than chance on this one.
fn other_order_hint(runner: &Runner, draws: Draws, run: Run, sampling: Sampling, order: TapeOrder) -> Option<String> {
    let other = TapeOrder::ALL.into_iter().find(|other| *other != order)?;
    let draws = draws.under(sampling, other);
    let examine =
        |_: &[u32], labels: &Vec<u8>, output: &[u32]| Ok(agreeing(labels, output) as f64 / labels.len() as f64);
    let share = runner.run(&[0], unplaced, |_| Ok(tape_of(&draws, run)), examine).ok()?[0];
    let name = other.name();
    (share >= NEAR_CHANCE).then(|| {
        let percent = 100.0 * share;
        format!("it is {percent:.0}% correct on the other order of the tape: give `--tape-order {name}`, or `tape_order: {name}` in a manifest")
    })
}

/// `stretches` are where the training words start and end.
fn training(subject: &Subject, stretches: &[(u64, u64)]) -> Training {
    let ends: Vec<_> = stretches.iter().flat_map(|(start, end)| [*start, *end]).collect();
    let before = match subject {
        Subject::Program(program) => received_before(program, &ends).ok(),
        Subject::Trace(trace) => {
            let mut intake = Intake::before(&ends);
            trace.replay(&mut intake).is_ok().then_some(intake.received)
        }
    };
    Training {
        received: before.map(|before| before.chunks(2).map(|pair| pair[1] - pair[0]).sum()),
        offered: stretches.iter().map(|(start, end)| end - start).sum(),
    }
}

pub(crate) fn agreeing(labels: &[u8], output: &[u32]) -> u64 {
    labels.iter().zip(output).filter(|(label, cell)| u32::from(**label) == **cell).count() as u64
}
