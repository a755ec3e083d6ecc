//! Sorting, ascending, against the standard library's sort.

use super::random::Random;
use super::trial::{Trial, plural, wrong};
use crate::words::Coding;
use rung_lang::{Result, Word};

/// Up to this length, every input of zeros and ones is tried. That proves a network of comparators, in which a
/// missing one may fail on a single such input.
const EXHAUSTIVE: u64 = 18;
/// The seed picks one of so many kinds of input.
const KINDS: u64 = 6;

pub(super) fn try_out(trial: &mut Trial) -> Result<()> {
    let (subject, word, n) = (&trial.entry.subject, trial.word, trial.load.inputs);
    if n == 0 {
        return Err(wrong("a sort takes at least one input, but the program takes none"));
    }
    trial.findings.sizes = vec![("n", n)];
    // Bytes allow methods that wider keys do not, so they compete apart.
    trial.findings.sizes.extend((word == Word::I8).then_some(("bits", 8)));
    trial.load.expect(n, n, &format!("a sort at n = {n}"))?;
    let examine = |input: &[u32], _: &(), output: &[u32]| compare(word, input, output);
    let seeds = trial.fresh_seeds(trial.affordable(KINDS..=600 * KINDS));
    trial.run(subject, word, &seeds, Some("seed"), |seed| Ok((input(word, n as usize, seed), ())), examine)?;
    trial.passed("random", format!("{} at n = {n}", plural(seeds.len(), "random trial")));
    if n <= EXHAUSTIVE && trial.affordable(0..=1 << n) == 1 << n {
        let make = |bits: u64| Ok(((0..n).map(|at| cell(word, (bits >> at & 1) as i64)).collect(), ()));
        let keys: Vec<_> = (0..1 << n).collect();
        trial.run(subject, word, &keys, None, make, examine)?;
        trial.passed("exhaustive", format!("all {} inputs of zeros and ones at n = {n}", keys.len()));
    }
    Ok(())
}

/// Under `f32` there is no NaN, which has no place in the order, and no -0, which would have two.
fn input(word: Word, n: usize, seed: u64) -> Vec<u32> {
    let mut random = Random::new(seed);
    let edges = match word {
        Word::I8 => [-128, 127, -1, 0].map(|edge| word.wrap(edge)),
        Word::I32 => [i32::MIN, i32::MAX, -1, 0].map(|edge| edge as u32),
        Word::F32 => [f32::MIN, f32::MAX, f32::from_bits(1), 0.0].map(f32::to_bits),
    };
    let any = |random: &mut Random| match word.wrap(random.bits().into()) {
        bits if word == Word::F32 && !f32::from_bits(bits).is_normal() => 0,
        bits => bits,
    };
    let ones = random.below(n + 1);
    let mut one = |_| match seed % KINDS {
        0 if random.below(4) == 0 => edges[random.below(edges.len())],
        1 => cell(word, random.below(7) as i64 - 3),
        2 => cell(word, (random.below(n) < ones).into()),
        _ => any(&mut random),
    };
    let mut cells: Vec<_> = (0..n).map(&mut one).collect();
    if seed % KINDS >= 4 {
        // In order or reversed, but for one exchange or none.
        cells.sort_unstable_by_key(|cell| if seed % KINDS == 4 { rank(word, *cell) } else { !rank(word, *cell) });
        let (a, b) = (random.below(n), random.below(n));
        cells.swap(a, if random.below(2) == 0 { a } else { b });
    }
    cells
}

fn cell(word: Word, value: i64) -> u32 {
    if word == Word::F32 { (value as f32).to_bits() } else { word.wrap(value) }
}

/// An integer in the order of the cells' values.
fn rank(word: Word, cell: u32) -> i32 {
    if word == Word::F32 && (cell as i32) < 0 { cell as i32 ^ i32::MAX } else { cell as i32 }
}

fn compare(word: Word, input: &[u32], output: &[u32]) -> Result<()> {
    let mut sorted = input.to_vec();
    sorted.sort_unstable_by_key(|cell| rank(word, *cell));
    let Some(at) = sorted.iter().zip(output).position(|(right, found)| right != found) else { return Ok(()) };
    let show = |cell: &u32| Coding { word, raw: false }.show(*cell).to_string();
    let error =
        wrong(format!("output {at} is wrong: it is {}, and should be {}", show(&output[at]), show(&sorted[at])));
    if input.len() > 32 {
        return Err(error);
    }
    Err(error.hint(format!("the input is {}", input.iter().map(show).collect::<Vec<_>>().join(" "))))
}
