//! The inputs on which a user's task is tried.

use crate::support::random::Random;
use rung_lang::Word;
use serde::{Deserialize, Serialize};

/// Integers up to this size are all exact in `f32`.
const EXACT_IN_F32: i64 = 1 << f32::MANTISSA_DIGITS;

/// Some consecutive words, as a task file has them.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a distribution, such as `integers: [0, 1]`")]
pub struct Stretch {
    /// The last stretch may leave it out, and takes the rest.
    words: Option<u64>,
    integers: Option<[i64; 2]>,
    uniform: Option<[f64; 2]>,
    normal: Option<[f64; 2]>,
}

#[derive(Clone, Copy, Serialize)]
enum Distribution {
    /// Both ends are included.
    Integers(i64, i64),
    Uniform(f64, f64),
    /// A mean and a standard deviation.
    Normal(f64, f64),
}

/// Each distribution with its number of words. Every word is drawn by itself.
#[derive(Serialize)]
pub struct Inputs {
    stretches: Vec<(Distribution, u64)>,
    #[serde(skip)]
    word: Word,
}

impl Inputs {
    /// `words` is what the reference takes.
    pub fn new(stretches: &[Stretch], word: Word, words: u64) -> Result<Inputs, String> {
        let mut inputs = Inputs { stretches: Vec::new(), word };
        let mut left = words;
        for (position, stretch) in stretches.iter().enumerate() {
            let is_last = position + 1 == stretches.len();
            let count = stretch.words.or(is_last.then_some(left)).ok_or("each input but the last needs `words`")?;
            left = left.checked_sub(count).ok_or(format!("`inputs` has more words than the reference's {words}"))?;
            inputs.stretches.push((stretch.distribution(word)?, count));
        }
        if left > 0 {
            return Err(format!("`inputs` has {} words, but the reference takes {words}", words - left));
        }
        Ok(inputs)
    }

    /// How many different inputs there are. None if they are not integers, or past counting.
    pub fn count(&self) -> Option<u64> {
        self.stretches.iter().try_fold(1u64, |count, (distribution, words)| {
            let Distribution::Integers(low, high) = distribution else { return None };
            count.checked_mul((high.abs_diff(*low) + 1).checked_pow((*words).try_into().ok()?)?)
        })
    }

    /// For a number below `count`.
    pub fn numbered(&self, mut number: u64) -> Vec<u32> {
        self.words(|distribution| {
            let Distribution::Integers(low, high) = distribution else { unreachable!("only integers are counted") };
            let choices = high.abs_diff(low) + 1;
            let digit = number % choices;
            number /= choices;
            self.integer(low + digit as i64)
        })
    }

    pub fn drawn(&self, seed: u64) -> Vec<u32> {
        let mut random = Random::new(seed);
        let real = |value: f64| (value as f32).to_bits();
        self.words(|distribution| match distribution {
            Distribution::Integers(low, high) => self.integer(low + random.below((high - low + 1) as usize) as i64),
            Distribution::Uniform(low, high) => real(low + (high - low) * random.uniform()),
            Distribution::Normal(mean, deviation) => real(mean + deviation * random.gaussian()),
        })
    }

    fn words(&self, make: impl FnMut(Distribution) -> u32) -> Vec<u32> {
        let each = self.stretches.iter().flat_map(|(own, words)| std::iter::repeat_n(*own, *words as usize));
        each.map(make).collect()
    }

    fn integer(&self, value: i64) -> u32 {
        if self.word == Word::F32 { (value as f32).to_bits() } else { self.word.wrap(value) }
    }
}

impl Stretch {
    fn distribution(&self, word: Word) -> Result<Distribution, String> {
        let held = match word {
            Word::I8 => i8::MIN.into()..=i8::MAX.into(),
            Word::I32 => i32::MIN.into()..=i32::MAX.into(),
            Word::F32 => -EXACT_IN_F32..=EXACT_IN_F32,
        };
        let are_finite = |pair: [f64; 2]| pair.iter().all(|value| (*value as f32).is_finite());
        match (self.integers, self.uniform, self.normal) {
            (Some([low, high]), None, None) if low <= high && held.contains(&low) && held.contains(&high) => {
                Ok(Distribution::Integers(low, high))
            }
            (Some(_), None, None) => Err(format!("`integers` must ascend, from {} to {}", held.start(), held.end())),
            (None, Some(_), None) | (None, None, Some(_)) if word != Word::F32 => {
                Err(format!("the reference's word is {}, so its inputs must be `integers`", word.name()))
            }
            (None, Some([low, high]), None) if are_finite([low, high]) && low < high => {
                Ok(Distribution::Uniform(low, high))
            }
            (None, Some(_), None) => Err("`uniform` needs two finite ends that ascend".to_owned()),
            (None, None, Some([mean, deviation])) if are_finite([mean, deviation]) && deviation > 0.0 => {
                Ok(Distribution::Normal(mean, deviation))
            }
            (None, None, Some(_)) => Err("`normal` needs a finite mean, and a deviation above 0".to_owned()),
            _ => Err("each input needs one of `integers`, `uniform` and `normal`".to_owned()),
        }
    }
}
