//! The seeds of a judgement: one for each draw, episode, instance or trial.

use crate::limits;
use rung_lang::{Cause, Diagnostic, Result};
use std::fmt;
use std::str::FromStr;

/// At least one, and no two alike, since a lucky seed must not count twice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seeds(Vec<u64>);

impl Seeds {
    pub(crate) fn from(first: u64, count: u64) -> Seeds {
        Seeds((first..first + count).collect())
    }

    /// In the order given.
    pub fn all(&self) -> &[u64] {
        &self.0
    }
}

/// Seeds and ranges `A..B`, with `B` excluded, between commas.
impl FromStr for Seeds {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Seeds> {
        let refuse =
            |why: String| Cause::Usage.error(why).hint("write seeds as `0..11`, which excludes 11, or `3,5,8`");
        let number = |field: &str| {
            field.trim().parse::<u64>().map_err(|_| refuse(format!("`{}` is not a seed", field.trim().escape_debug())))
        };
        let mut seeds = Vec::new();
        for part in text.split(',') {
            let (first, count) = match part.split_once("..") {
                Some((first, end)) => (number(first)?, number(end)?.saturating_sub(number(first)?)),
                None => (number(part)?, 1),
            };
            if count == 0 {
                return Err(refuse(format!("`{}` holds no seed", part.trim())));
            }
            if count > limits::SEEDS - seeds.len() as u64 {
                return Err(Cause::Usage.error(format!("a judgement takes at most {} seeds", limits::SEEDS)));
            }
            seeds.extend((0..count).map(|step| first + step));
        }
        let mut sorted = seeds.clone();
        sorted.sort_unstable();
        match sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(Cause::Usage.error(format!("the seed {} is given twice", pair[0]))),
            None => Ok(Seeds(seeds)),
        }
    }
}

impl fmt::Display for Seeds {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let runs = self.0.chunk_by(|a, b| a.checked_add(1) == Some(*b) && *b != u64::MAX);
        let show = |run: &[u64]| match run {
            [first, .., last] => format!("{first}..{}", last + 1),
            _ => run[0].to_string(),
        };
        out.write_str(&runs.map(show).collect::<Vec<_>>().join(","))
    }
}
