//! The inputs on which a sort is tried. Keys of `f32` include no NaN, which has no place in the order, and no -0,
//! which would have two.
//!
//! | Seed modulo 10 | Keys |
//! |---|---|
//! | 0, 9 | Any, with many extremes of the word; or with many of the program's own constants and their neighbours |
//! | 1, 2, 3 | Seven distinct keys; zeros and ones; any keys |
//! | 4, 5 | Nearly ascending; nearly descending |
//! | 6, 7, 8 | Sorted runs: concatenated; interleaved; concatenated with every other one descending |

use crate::formats::subject::Subject;
use crate::support::random::Random;
use rung_lang::Word;
use rung_lang::program::{Constant, Node, each_node};
use std::collections::BTreeSet;

/// A seed picks one by its remainder.
const ALL_KINDS: [Kind; 10] = [
    Kind::ManyExtremes,
    Kind::FewValues,
    Kind::ZerosAndOnes,
    Kind::Any,
    Kind::NearlyAscending,
    Kind::NearlyDescending,
    Kind::ConcatenatedRuns,
    Kind::InterleavedRuns,
    Kind::OpposedRuns,
    Kind::ManyConstants,
];
pub const KINDS: u64 = ALL_KINDS.len() as u64;

/// Of a program's own constants, so many different ones are tried as keys.
const MOST_CONSTANTS: usize = 256;
const FEW_VALUES: usize = 7;
/// One key in so many is an extreme or a constant, in the kinds that have them.
const SPECIAL_ODDS: usize = 4;

#[derive(Clone, Copy)]
enum Kind {
    ManyExtremes,
    FewValues,
    ZerosAndOnes,
    Any,
    NearlyAscending,
    NearlyDescending,
    /// Sorted runs pass through a merging network's early stages unchanged, and so reach its late ones in states that
    /// random keys almost never give.
    ConcatenatedRuns,
    InterleavedRuns,
    /// Concatenated, with every other run descending.
    OpposedRuns,
    /// A program may treat a key that equals its own padding differently.
    ManyConstants,
}

pub struct Keys {
    word: Word,
    n: usize,
    extremes: Vec<u32>,
    constants: Vec<u32>,
}

impl Keys {
    pub fn new(word: Word, n: usize, subject: &Subject) -> Keys {
        let [least, greatest] = ends(word);
        let mut extremes = vec![least, greatest, whole(word, -1), 0];
        if word == Word::F32 {
            extremes.extend([f32::MIN, f32::MAX, f32::from_bits(1), -f32::from_bits(1)].map(f32::to_bits));
        }
        let mut constants = extremes.clone();
        for cell in constants_of(subject) {
            let neighbours = [-1, 0, 1].map(|step| word.wrap(i64::from(cell) + step));
            constants.extend(neighbours.into_iter().filter(|cell| is_key(word, *cell)));
        }
        Keys { word, n, extremes, constants }
    }

    pub fn input(&self, seed: u64) -> Vec<u32> {
        let random = &mut Random::new(seed);
        match ALL_KINDS[(seed % KINDS) as usize] {
            Kind::ManyExtremes => self.sprinkled(&self.extremes, random),
            Kind::ManyConstants => self.sprinkled(&self.constants, random),
            Kind::FewValues => self.each(|| whole(self.word, random.below(FEW_VALUES) as i64 - FEW_VALUES as i64 / 2)),
            Kind::ZerosAndOnes => {
                let ones = random.below(self.n + 1);
                self.each(|| whole(self.word, (random.below(self.n) < ones).into()))
            }
            Kind::Any => self.each(|| self.any(random)),
            Kind::NearlyAscending => self.nearly_sorted(false, random),
            Kind::NearlyDescending => self.nearly_sorted(true, random),
            kind @ (Kind::ConcatenatedRuns | Kind::InterleavedRuns | Kind::OpposedRuns) => self.runs(kind, random),
        }
    }

    fn each(&self, key: impl FnMut() -> u32) -> Vec<u32> {
        std::iter::repeat_with(key).take(self.n).collect()
    }

    fn any(&self, random: &mut Random) -> u32 {
        let cell = self.word.wrap(random.bits().into());
        if is_key(self.word, cell) { cell } else { 0 }
    }

    fn sprinkled(&self, special: &[u32], random: &mut Random) -> Vec<u32> {
        self.each(|| match random.below(SPECIAL_ODDS) {
            0 => special[random.below(special.len())],
            _ => self.any(random),
        })
    }

    fn ascending(&self, random: &mut Random) -> Vec<u32> {
        let mut cells = self.each(|| self.any(random));
        cells.sort_unstable_by_key(|cell| rank(self.word, *cell));
        cells
    }

    /// In order, but for one exchange or none.
    fn nearly_sorted(&self, descends: bool, random: &mut Random) -> Vec<u32> {
        let mut cells = self.ascending(random);
        if descends {
            cells.reverse();
        }
        if random.below(2) == 0 {
            cells.swap(random.below(self.n), random.below(self.n));
        }
        cells
    }

    /// Each run draws from a stretch of the keys of its own, so that runs overlap in every way.
    fn runs(&self, kind: Kind, random: &mut Random) -> Vec<u32> {
        let sorted = self.ascending(random);
        // Few runs most often: the last merges are the largest.
        let levels = self.n.next_power_of_two().ilog2() as usize;
        let level = 1 + random.below(levels.max(1)).min(random.below(levels.max(1)));
        let (count, length) = match random.below(3) {
            0 => {
                let count = 2 + random.below(1 << level);
                (count, self.n.div_ceil(count))
            }
            _ => (1 << level, (self.n.next_power_of_two() >> level).max(1)),
        };
        let mut cells = vec![0; self.n];
        for run in 0..count {
            let mut places: Vec<_> = match kind {
                Kind::InterleavedRuns => (run..self.n).step_by(count).collect(),
                _ => (run * length..self.n).take(length).collect(),
            };
            if matches!(kind, Kind::OpposedRuns) && run % 2 == 1 {
                places.reverse();
            }
            let width = 1 + random.below(self.n);
            let first = random.below(self.n - width + 1);
            let mut ranks: Vec<_> = places.iter().map(|_| first + random.below(width)).collect();
            ranks.sort_unstable();
            for (place, rank) in places.into_iter().zip(ranks) {
                cells[place] = sorted[rank];
            }
        }
        cells
    }
}

/// The least key and the greatest.
pub fn ends(word: Word) -> [u32; 2] {
    match word {
        Word::I8 => [i8::MIN, i8::MAX].map(|end| end as u32),
        Word::I32 => [i32::MIN, i32::MAX].map(|end| end as u32),
        Word::F32 => [f32::NEG_INFINITY, f32::INFINITY].map(f32::to_bits),
    }
}

/// The key for a small whole number.
pub fn whole(word: Word, value: i64) -> u32 {
    if word == Word::F32 { (value as f32).to_bits() } else { word.wrap(value) }
}

/// An integer in the order of the keys.
pub fn rank(word: Word, cell: u32) -> i32 {
    if word == Word::F32 && (cell as i32) < 0 { cell as i32 ^ i32::MAX } else { cell as i32 }
}

fn is_key(word: Word, cell: u32) -> bool {
    word != Word::F32 || !(f32::from_bits(cell).is_nan() || cell == (-0.0f32).to_bits())
}

fn constants_of(subject: &Subject) -> BTreeSet<u32> {
    let mut found = BTreeSet::new();
    let Ok(program) = subject.program() else { return found };
    let mut keep = |cell: u32| {
        if found.len() < MOST_CONSTANTS {
            found.insert(cell);
        }
    };
    for proc in &program.procs {
        each_node(&proc.body, &mut |node| {
            if let Node::Instruction(instruction) = node
                && let Some(Constant::Cell(cell)) = instruction.constant.as_deref()
            {
                keep(*cell);
            }
        });
    }
    for entry in program.tables.iter().flat_map(|table| &table.entries) {
        keep(*entry);
    }
    found
}
