//! Measures a learner on draws that it will not be judged on.

use crate::formats::subject::Subject;
use crate::judge::Entry;
use crate::run::backend::{self, Executable, Workload};
use crate::tasks::mnist::{Data, Lessons, agreeing};
use rayon::prelude::*;
use rung_lang::{Progress, Result, Word};

/// Pilot seeds count up from here, far from every task's own.
const FIRST_SEED: u64 = 1_000_000;
/// A screen has draws for about so many answers, which tells an accuracy near 92% to a tenth of a point.
const SCREEN_ANSWERS: u64 = 60_000;
/// Its tapes are kept, unless they have more words than this. It has at least one.
const SCREEN_WORDS: u64 = 1 << 24;
/// A confirmation has as many draws as so many screens.
const CONFIRMING_SCREENS: usize = 5;
/// With fewer draws than this, their spread is not trusted, and that of independent answers stands in.
const TRUSTED_DRAWS: usize = 16;

/// The draws on which a search measures accuracy. Every candidate meets the same ones, so that luck cancels.
pub struct Pilots {
    lessons: Lessons,
    screen: Batch,
    confirming_seeds: Vec<u64>,
}

struct Batch {
    /// End to end.
    tapes: Vec<u32>,
    labels: Vec<Vec<u8>>,
}

/// The right answers in each of some draws.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sample {
    /// One for each draw.
    pub correct: Vec<u64>,
    /// In each draw.
    pub answers: u64,
}

impl Pilots {
    /// For the entry's task and protocol, without any seed that the entry declares.
    pub fn of(entry: &Entry, data: &Data) -> Result<Pilots> {
        let lessons = entry.lessons(data)?;
        let declared = entry.protocol().seeds.as_ref().map_or(&[][..], |seeds| seeds.all());
        let draws = (SCREEN_ANSWERS / lessons.answers()).min(SCREEN_WORDS / lessons.words()).max(1) as usize;
        let unjudged = (FIRST_SEED..).filter(|seed| !declared.contains(seed));
        let mut seeds: Vec<_> = unjudged.take(draws * (1 + CONFIRMING_SCREENS)).collect();
        let confirming_seeds = seeds.split_off(draws);
        Ok(Pilots { screen: Batch::new(&lessons, &seeds), lessons, confirming_seeds })
    }

    /// A quick measurement.
    pub fn screen(&self, subject: &Subject) -> Result<Sample> {
        let program = self.prepare(subject, self.screen.labels.len())?;
        Ok(Sample { correct: self.screen.mark(&*program)?, answers: self.lessons.answers() })
    }

    /// A longer one, on other draws.
    pub fn confirm(&self, subject: &Subject, progress: &Progress) -> Result<Sample> {
        let program = self.prepare(subject, self.confirming_seeds.len())?;
        let mut correct = Vec::new();
        for seeds in self.confirming_seeds.chunks(self.screen.labels.len()) {
            progress.check()?;
            correct.extend(Batch::new(&self.lessons, seeds).mark(&*program)?);
        }
        Ok(Sample { correct, answers: self.lessons.answers() })
    }

    fn prepare<'a>(&self, subject: &'a Subject, runs: usize) -> Result<Box<dyn Executable + 'a>> {
        let load = Workload::of(subject)?;
        let word = subject.word().unwrap_or(Word::F32);
        self.lessons.expect_program(&load, word)?;
        Ok(backend::prepare(subject, word, None, &load, runs)?.1)
    }
}

impl Batch {
    fn new(lessons: &Lessons, seeds: &[u64]) -> Batch {
        let drawn: Vec<_> = seeds.par_iter().map(|seed| lessons.draw(*seed)).collect();
        let mut batch = Batch { tapes: Vec::with_capacity(seeds.len() * lessons.words() as usize), labels: Vec::new() };
        for lesson in drawn {
            batch.tapes.extend(lesson.tape);
            batch.labels.push(lesson.test_labels);
        }
        batch
    }

    fn mark(&self, program: &dyn Executable) -> Result<Vec<u64>> {
        let draws = self.labels.len();
        let outputs = program.run_many(&self.tapes, draws, &Progress::default()).map_err(|(_, error)| error)?;
        let pairs = self.labels.iter().zip(outputs.chunks(outputs.len() / draws));
        Ok(pairs.map(|(labels, answers)| agreeing(labels, answers)).collect())
    }
}

impl Sample {
    /// The right answers in all the draws.
    pub fn total_correct(&self) -> u64 {
        self.correct.iter().sum()
    }

    /// The answers in all the draws.
    pub fn total(&self) -> u64 {
        self.answers * self.correct.len() as u64
    }

    /// From 0 to 1.
    pub fn share(&self) -> f64 {
        self.total_correct() as f64 / self.total() as f64
    }

    /// The standard deviation of one draw's share, for a learner whose mean share is `near`.
    pub fn deviation(&self, near: f64) -> f64 {
        let independent = (near * (1.0 - near) / self.answers as f64).sqrt();
        if self.correct.len() < TRUSTED_DRAWS {
            return independent;
        }
        let square = |correct: &u64| (*correct as f64 / self.answers as f64 - self.share()).powi(2);
        let variance = self.correct.iter().map(square).sum::<f64>() / (self.correct.len() - 1) as f64;
        variance.sqrt().max(independent)
    }
}
