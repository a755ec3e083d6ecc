//! Decides whether just one set of `k` columns gives an instance's labels.
//!
//! Parity and sum are linear, so each column has a linear hash, and the two halves of a set meet in a table. Where
//! fewer sets give just the labels' parities than there are halves, it is those that are tried instead.
//! For AND, a set can hold only columns that are 1 wherever the label is.

use super::elimination::{MOST_COLUMNS, Solutions};
use super::{Rule, Sizes};
use crate::support::random::Random;
use rung_lang::{Cause, Result};
use rustc_hash::FxHashMap;

/// Sets of columns visited for one seed, over all its attempts.
const STEPS: u64 = 20_000_000;
/// Sets of half the columns in one attempt.
const HALVES: f64 = 4e6;
/// So many solutions of the parities are gone through in the time of one set.
const SOLUTIONS_PER_SET: u64 = 16;
/// Random rows nearly always leave at most so many more columns without a pivot than they must.
const LOST_RANK: usize = 4;

/// Visiting one set takes about as long as this many instructions.
const INSTRUCTIONS_PER_SET: f64 = 256.0;

pub struct Search {
    rule: Rule,
    sizes: Sizes,
    steps: u64,
    /// What a 1 in each row adds to a hash.
    weights: Vec<u64>,
    /// A second solution is less likely than 2^-64, and is not looked for.
    certain: bool,
    /// By hash, the last of a chain of lower halves. Each half has the one before it, and its columns.
    table: FxHashMap<u64, usize>,
    chain: Vec<Option<usize>>,
    halves: Vec<usize>,
}

/// About how many instructions take as long as the search for one instance, at most.
pub fn work(rule: Rule, sizes: Sizes) -> u64 {
    if rule == Rule::And || is_certain(rule, sizes) {
        return 0;
    }
    (INSTRUCTIONS_PER_SET * sets(sizes.n, sizes.k.div_ceil(2))) as u64
}

/// A wrong set matches a row with a chance of at most a half. For AND it is far more.
fn is_certain(rule: Rule, Sizes { n, k, m }: Sizes) -> bool {
    rule != Rule::And && sets(n, k).log2() + 64.0 <= m as f64
}

fn sets(n: usize, k: usize) -> f64 {
    (0..k).map(|at| (n - at) as f64 / (at + 1) as f64).product()
}

/// Of going through the solutions of the parities.
fn elimination_steps(dimension: usize) -> f64 {
    (dimension as f64).exp2() / SOLUTIONS_PER_SET as f64
}

/// Of the larger half of a set, or of the columns that it leaves out if those are fewer.
fn halves(Sizes { n, k, .. }: Sizes) -> f64 {
    sets(n, k.min(n - k).div_ceil(2))
}

impl Search {
    pub fn new(rule: Rule, sizes @ Sizes { n, m, .. }: Sizes) -> Result<Search> {
        let certain = is_certain(rule, sizes);
        let can_eliminate = n <= MOST_COLUMNS && elimination_steps(n.saturating_sub(m) + LOST_RANK) <= HALVES;
        if rule != Rule::And && !certain && !can_eliminate && halves(sizes) > HALVES {
            return Err(too_hard(sizes));
        }
        let mut random = Random::new(0);
        let weights = (0..m).map(|_| u64::from(random.bits()) << 32 | u64::from(random.bits())).collect();
        let (table, chain, halves) = Default::default();
        Ok(Search { rule, sizes, steps: 0, weights, certain, table, chain, halves })
    }

    pub fn is_unique(&mut self, input: &[u32]) -> Result<bool> {
        let Sizes { n, k, m } = self.sizes;
        let (bits, labels) = input.split_at(n * m);
        let rule = self.rule;
        let solves = |set: &[usize]| {
            let ones = |row: &[u32]| set.iter().filter(|column| row[**column] == 1).count();
            bits.chunks(n).zip(labels).all(|(row, label)| rule.label(ones(row), k) == *label)
        };
        let mut solutions = 0;
        let mut another = |set: &[usize]| {
            solutions += usize::from(solves(set));
            solutions < 2
        };
        match rule {
            _ if self.certain => return Ok(true),
            Rule::And => self.among_candidates(bits, labels, &mut another),
            _ => self.by_linearity(bits, labels, &mut another)?,
        }
        match solutions {
            _ if self.steps <= STEPS => Ok(solutions == 1),
            2.. => Err(self.sizes.too_few_rows()),
            _ => Err(too_hard(self.sizes)),
        }
    }

    /// Offers every set that may be a solution, until `offer` says to stop.
    fn among_candidates(&mut self, bits: &[u32], labels: &[u32], offer: &mut impl FnMut(&[usize]) -> bool) {
        let Sizes { n, k, m } = self.sizes;
        let covers = |column: &usize| bits.chunks(n).zip(labels).all(|(row, label)| row[*column] >= *label);
        let candidates: Vec<_> = (0..n).filter(covers).collect();
        self.steps += (n * m) as u64;
        subsets(candidates.len(), k, &mut Vec::new(), 0, &|_, _| 0, &mut |set, _| {
            self.steps += k as u64;
            self.steps <= STEPS && offer(&set.iter().map(|at| candidates[*at]).collect::<Vec<_>>())
        });
    }

    fn by_linearity(&mut self, bits: &[u32], labels: &[u32], offer: &mut impl FnMut(&[usize]) -> bool) -> Result<()> {
        let Sizes { n, k, m } = self.sizes;
        self.steps += (n * m) as u64;
        let halves = halves(self.sizes);
        if n <= MOST_COLUMNS {
            let solutions = Solutions::of(bits, labels, n);
            if elimination_steps(solutions.dimension()) <= halves.min(STEPS as f64) {
                self.steps += solutions.each_of_size(k, offer) / SOLUTIONS_PER_SET;
                return Ok(());
            }
        }
        if halves > HALVES {
            return Err(too_hard(self.sizes));
        }
        if 2 * k <= n {
            self.by_halves(bits, labels, k, offer);
            return Ok(());
        }
        // The columns that a solution leaves out give what it leaves of each row's sum.
        let rest = |(row, label): (&[u32], &u32)| self.rule.label(row.iter().sum::<u32>().abs_diff(*label) as usize, k);
        let rests: Vec<_> = bits.chunks(n).zip(labels).map(rest).collect();
        self.by_halves(bits, &rests, n - k, &mut |others| {
            offer(&(0..n).filter(|column| !others.contains(column)).collect::<Vec<_>>())
        });
        Ok(())
    }

    fn by_halves(&mut self, bits: &[u32], labels: &[u32], k: usize, offer: &mut impl FnMut(&[usize]) -> bool) {
        let n = self.sizes.n;
        let is_sum = self.rule == Rule::Sum;
        let add = |a: u64, b: u64| if is_sum { a.wrapping_add(b) } else { a ^ b };
        let hash = |cells: &mut dyn Iterator<Item = &u32>| {
            cells.zip(&self.weights).fold(0, |sum, (cell, weight)| add(sum, weight.wrapping_mul((*cell).into())))
        };
        let columns: Vec<_> = (0..n).map(|column| hash(&mut bits[column..].iter().step_by(n))).collect();
        let goal = hash(&mut labels.iter());
        let lower = k / 2;
        self.table.clear();
        self.chain.clear();
        self.halves.clear();
        let less =
            |rest, column: usize| add(rest, if is_sum { columns[column].wrapping_neg() } else { columns[column] });
        subsets(n, lower, &mut Vec::new(), goal, &less, &mut |set, rest| {
            self.chain.push(self.table.insert(rest, self.chain.len()));
            self.halves.extend(set);
            true
        });
        self.steps += self.chain.len() as u64;
        subsets(n, k - lower, &mut Vec::new(), 0, &|sum, column| add(sum, columns[column]), &mut |upper, sum| {
            self.steps += 1;
            for at in std::iter::successors(self.table.get(&sum).copied(), |at| self.chain[*at]) {
                let half = &self.halves[at * lower..][..lower];
                self.steps += 1;
                if half.last().is_none_or(|last| *last < upper[0]) && !offer(&[half, upper].concat()) {
                    return false;
                }
            }
            self.steps <= STEPS
        });
    }
}

/// Visits each way to add `more` ascending numbers below `n` to `set`, with a hash of them, while `visit` is true.
fn subsets(
    n: usize,
    more: usize,
    set: &mut Vec<usize>,
    hash: u64,
    extend: &impl Fn(u64, usize) -> u64,
    visit: &mut impl FnMut(&[usize], u64) -> bool,
) -> bool {
    if more == 0 {
        return visit(set, hash);
    }
    (set.last().map_or(0, |last| last + 1)..(n + 1).saturating_sub(more)).all(|next| {
        set.push(next);
        let hash = extend(hash, next);
        let going = if more == 1 { visit(set, hash) } else { subsets(n, more - 1, set, hash, extend, visit) };
        set.pop();
        going
    })
}

fn too_hard(Sizes { n, k, m }: Sizes) -> rung_lang::Diagnostic {
    let message = format!("it would take too long to show that instances with n = {n}, k = {k} and m = {m} are unique");
    Cause::Limit.error(message).hint("use a smaller k, or many more rows")
}

#[test]
fn every_method_agrees_with_trying_all_sets() {
    let mut random = Random::new(0);
    let mut unique_instances = 0;
    for trial in 0..600 {
        let rule = [Rule::Parity, Rule::Sum][trial % 2];
        let n = 2 + random.below(15);
        let sizes @ Sizes { k, m, .. } = Sizes { n, k: 1 + random.below(n - 1), m: 1 + random.below(n + 4) };
        let secret = &random.permutation(n)[..k];
        let mut input: Vec<_> = (0..n * m).map(|_| random.bits() & 1).collect();
        rule.add_labels(&mut input, sizes, secret);

        let mut solutions = 0;
        subsets(n, k, &mut Vec::new(), 0, &|_, _| 0, &mut |set, _| {
            let mut other = input[..n * m].to_vec();
            rule.add_labels(&mut other, sizes, set);
            solutions += usize::from(other == input);
            solutions < 2
        });
        let is_unique = Search::new(rule, sizes).unwrap().is_unique(&input).unwrap();
        assert_eq!(is_unique, solutions == 1, "{rule:?} at {sizes:?} on {input:?}");
        unique_instances += usize::from(is_unique);
    }
    assert!((100..500).contains(&unique_instances), "{unique_instances}");
}
