//! Episodic MNIST: four examples of each class under labels that change with every episode, and ten queries.

use super::data::{Data, TRAINING};
use super::{agreeing, resize};
use crate::tasks::Accuracy;
use crate::tasks::random::Random;
use crate::tasks::trial::{Case, Trial, plural, wrong};
use crate::{Source, Subject};
use rung_lang::{Cause, Result, Settings, Word};

const CLASSES: usize = 10;
const EXAMPLES: usize = 4;
const QUERIES: usize = 10;
const SIDE: usize = 8;
const PIXELS: usize = SIDE * SIDE;
const WORDS: usize = CLASSES * EXAMPLES * (PIXELS + 1) + QUERIES * PIXELS;
const EPISODES: u64 = 1_000;
/// Instruction lines of the trace.
const LINES: u64 = 200_000;

pub struct Episodes {
    /// From 0 to 127.
    pixels: Vec<u8>,
    /// The images of each digit.
    classes: [Vec<usize>; CLASSES],
}

impl Episodes {
    pub fn new(data: &Data) -> Result<Episodes> {
        let (split, mut classes) = (data.split(&TRAINING)?, <[Vec<usize>; CLASSES]>::default());
        split.labels().iter().enumerate().for_each(|(image, digit)| classes[usize::from(*digit)].push(image));
        let pixels = resize::resize(split.pixels(), SIDE).iter().map(|pixel| (pixel * 127.0 + 0.5) as u8).collect();
        Ok(Episodes { pixels, classes })
    }

    /// The input, and the queries' labels. No image appears twice.
    pub fn episode(&self, seed: u64) -> Case<Vec<u8>> {
        let mut random = Random::new(seed);
        let labels = random.permutation(CLASSES);
        let mut digits: Vec<_> = random.permutation(CLASSES * EXAMPLES).iter().map(|at| at / EXAMPLES).collect();
        digits.extend((0..QUERIES).map(|_| random.below(CLASSES)));
        let (mut input, mut answers, mut used) = (Vec::with_capacity(WORDS), Vec::new(), Vec::new());
        for digit in digits {
            let mut picks = std::iter::repeat_with(|| self.classes[digit][random.below(self.classes[digit].len())]);
            let image = picks.find(|image| !used.contains(image)).expect("the picks never end");
            used.push(image);
            input.extend(self.pixels[image * PIXELS..][..PIXELS].iter().map(|pixel| u32::from(*pixel)));
            if used.len() <= CLASSES * EXAMPLES {
                input.push(labels[digit] as u32);
            } else {
                answers.push(labels[digit] as u8);
            }
        }
        (input, answers)
    }
}

pub(in crate::tasks) fn try_out(trial: &mut Trial) -> Result<()> {
    trial.load.expect(WORDS as u64, QUERIES as u64, "an episode")?;
    let too_long = |lines| wrong(format!("the trace has {lines} lines, and may have {LINES}"));
    // A line is one instruction, or one `skip` of any number of words.
    if trial.load.instructions > LINES + WORDS as u64 {
        return Err(too_long(trial.load.instructions));
    }
    trial.expanded = expanded(&trial.entry.subject)?;
    let Subject::Trace(trace) = trial.expanded.as_ref().unwrap_or(&trial.entry.subject) else {
        unreachable!("it has been expanded")
    };
    let counted = rung_lang::Op::OPCODES.iter().map(|op| trace.tally.ops[op.number()]);
    let lines = counted.sum::<u64>() + trace.tally.skips;
    if lines > LINES {
        return Err(too_long(lines));
    }
    trial.passed("lines", format!("its trace has {lines} of the {LINES} lines allowed"));
    let (seeds, episodes) = (trial.fresh_seeds(EPISODES), Episodes::new(trial.data)?);
    trial.require_seeds(EPISODES, "episodes");
    trial.findings.data = TRAINING.to_vec();
    let examine = |_: &[u32], answers: &Vec<u8>, output: &[u32]| Ok(agreeing(answers, output));
    let scores =
        trial.run(&trial.entry.subject, Word::I8, &seeds, Some("seed"), |seed| Ok(episodes.episode(seed)), examine)?;
    trial.passed("episodes", format!("ran on {}", plural(seeds.len(), "episode")));
    let (correct, total) = (scores.iter().sum(), (QUERIES * seeds.len()) as u64);
    trial.findings.accuracy = Some(Accuracy { correct, total, draws: Vec::new() });
    Ok(())
}

/// The competition is for traces, so a schedule is priced as its trace, with a fetch for every line.
fn expanded(subject: &Subject) -> Result<Option<Subject>> {
    if let Subject::Trace(_) = subject {
        return Ok(None);
    }
    let mut text = Vec::new();
    crate::trace::write_trace(subject, &mut text).map_err(|mut error| {
        error.cause = if error.cause == Cause::Unsupported { Cause::Task } else { error.cause };
        error
    })?;
    let text = String::from_utf8(text).expect("a trace is text");
    Source::from_text("expanded.ir", text)?.load(&Settings::default(), Some(Word::I8)).map(Some)
}
