//! The three MNIST tiers: one program learns from labelled images, and labels others.

mod data;
mod download;
#[doc(hidden)]
pub mod episodes;
mod resize;

pub use data::Data;

use super::random::Random;
use super::trial::{Case, Trial, plural};
use super::{Accuracy, Draw, Seeds, Task};
use crate::hash;
use data::{SIDE, Split};
use rung_lang::{Cause, Result};

/// A size of the MNIST task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// 1,000 training and 1,000 test images of 3 × 3.
    Small,
    /// 10,000 and 10,000 of 9 × 9.
    Medium,
    /// The official 60,000 and 10,000 of 28 × 28.
    Original,
}

/// The small and medium tiers are judged on the total over so many.
const DRAWS: u64 = 11;

impl Tier {
    /// Training images, test images, and pixels along a side.
    fn sizes(self) -> (usize, usize, usize) {
        match self {
            Tier::Small => (1_000, 1_000, 3),
            Tier::Medium => (10_000, 10_000, 9),
            Tier::Original => (60_000, 10_000, SIDE),
        }
    }
}

/// The images of one tier, from which its tapes are made.
pub struct Draws {
    tier: Tier,
    training: Split,
    /// The official test images, or else the training images resized.
    rest: Rest,
}

enum Rest {
    Test(Split),
    Resized(Vec<f32>),
}

impl Draws {
    /// Reads and verifies the files.
    pub fn new(tier: Tier, data: &Data) -> Result<Draws> {
        let training = data.split(&data::TRAINING)?;
        let rest = match tier {
            Tier::Original => Rest::Test(data.split(&data::TEST)?),
            _ => Rest::Resized(resize::resize(training.pixels(), tier.sizes().2)),
        };
        Ok(Draws { tier, training, rest })
    }

    /// The input tape, and the test labels that are kept from it. The original tier has one tape for every seed.
    pub fn draw(&self, seed: u64) -> Case<Vec<u8>> {
        let ((train, test, side), labels) = (self.tier.sizes(), self.training.labels());
        let mut tape = Vec::with_capacity((train + test) * side * side + train);
        match &self.rest {
            Rest::Test(split) => {
                let bits = |byte: &u8| resize::brightness(*byte).to_bits();
                tape.extend(self.training.pixels().iter().map(bits));
                tape.extend(labels.iter().map(|label| u32::from(*label)));
                tape.extend(split.pixels().iter().map(bits));
                (tape, split.labels().to_vec())
            }
            Rest::Resized(pixels) => {
                let order = Random::new(seed).permutation(labels.len());
                let (learned, asked) = (&order[..train], &order[train..train + test]);
                let image = |at: &usize| bytemuck::cast_slice::<f32, u32>(&pixels[at * side * side..][..side * side]);
                learned.iter().for_each(|at| tape.extend_from_slice(image(at)));
                tape.extend(learned.iter().map(|at| u32::from(labels[*at])));
                asked.iter().for_each(|at| tape.extend_from_slice(image(at)));
                (tape, asked.iter().map(|at| labels[*at]).collect())
            }
        }
    }
}

pub(super) fn try_out(tier: Tier, trial: &mut Trial) -> Result<()> {
    let (train, test, side) = tier.sizes();
    trial.findings.sizes = vec![("train", train as u64), ("test", test as u64), ("side", side as u64)];
    let words = ((train + test) * side * side + train) as u64;
    trial.load.expect(words, test as u64, &format!("`{}`", Task::Mnist(tier).name()))?;
    let seeds = match tier {
        Tier::Original if trial.entry.seeds.is_some() => {
            return Err(Cause::Usage.error("`mnist_original` takes no seeds: it is the official split, in file order"));
        }
        Tier::Original => vec![0],
        // The seeds of the leaderboard's records.
        Tier::Small => trial.seeds(Seeds::from(20262101, DRAWS)),
        Tier::Medium => trial.seeds(Seeds::from(20261501, DRAWS)),
    };
    let draws = Draws::new(tier, trial.data)?;
    let make = |seed| {
        let (tape, labels) = draws.draw(seed);
        Ok((tape, ((tier != Tier::Original).then_some(seed), labels)))
    };
    let examine = |tape: &[u32], (seed, labels): &(Option<u64>, Vec<u8>), output: &[u32]| {
        let (tape_sha256, labels_sha256) = (hash::of_words(tape), hash::of_words(output));
        let draw =
            Draw { seed: *seed, correct: agreeing(labels, output), total: test as u64, tape_sha256, labels_sha256 };
        Ok((draw, output.iter().filter(|label| **label > 9).count()))
    };
    let key = (tier != Tier::Original).then_some("seed");
    let results = trial.run(&trial.entry.subject, trial.word, &seeds, key, make, examine)?;
    let (draws, strays): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    trial.findings.data = data::TRAINING.to_vec();
    let mut text = if tier == Tier::Original {
        trial.findings.data.extend(data::TEST);
        "ran on the official split".to_owned()
    } else {
        trial.require_seeds(DRAWS, "draws");
        format!("ran on {}", plural(draws.len(), "draw"))
    };
    if let strays @ 1.. = strays.iter().sum::<usize>() {
        text += &format!("; {strays} outputs are not labels, which are the raw words `bits(0)` to `bits(9)`");
    }
    trial.passed("draws", text);
    let (correct, total) = (draws.iter().map(|draw| draw.correct).sum(), (test * draws.len()) as u64);
    trial.findings.accuracy = Some(Accuracy { correct, total, draws });
    Ok(())
}

fn agreeing(labels: &[u8], output: &[u32]) -> u64 {
    labels.iter().zip(output).filter(|(label, cell)| u32::from(**label) == **cell).count() as u64
}
