//! Sparse parity, sum and AND: find the `k` of `n` bits from which the labels of `m` rows were made.

mod unique;

use super::Accuracy;
use super::random::Random;
use super::trial::{Trial, plural, wrong};
use rung_lang::number::Number;
use rung_lang::program::Setting;
use rung_lang::{Cause, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    Parity,
    Sum,
    And,
}

#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub n: usize,
    pub k: usize,
    pub m: usize,
}

const INSTANCES: u64 = 2_048;
/// The sizes of the live competition.
const LIVE: Sizes = Sizes { n: 32, k: 5, m: 18 };
/// Instances drawn from one seed before giving up on a uniquely solvable one.
const ATTEMPTS: usize = 10_000;

impl Rule {
    /// The label of a row with so many of the `k` secret bits set.
    fn label(self, ones: usize, k: usize) -> u32 {
        match self {
            Rule::Parity => ones as u32 % 2,
            Rule::Sum => ones as u32,
            Rule::And => (ones == k).into(),
        }
    }

    /// The rows and then the labels; and the secret mask, which no other of its weight matches on these rows.
    pub fn instance(self, sizes @ Sizes { n, k, m }: Sizes, seed: u64) -> Result<(Vec<u32>, Vec<u32>)> {
        let (mut random, mut search) = (Random::new(seed), unique::Search::new(self, sizes)?);
        for _ in 0..ATTEMPTS {
            let secret = &random.permutation(n)[..k];
            let mut input = Vec::with_capacity(m * (n + 1));
            while input.len() < m * n {
                let bits = random.bits();
                input.extend((0..32.min(m * n - input.len())).map(|at| bits >> at & 1));
            }
            for row in 0..m {
                input.push(self.label(secret.iter().filter(|at| input[row * n + **at] == 1).count(), k));
            }
            if search.is_unique(&input)? {
                return Ok((input, (0..n).map(|at| secret.contains(&at).into()).collect()));
            }
        }
        Err(sizes.too_few_rows())
    }
}

impl Sizes {
    fn too_few_rows(self) -> rung_lang::Diagnostic {
        let Sizes { n, k, m } = self;
        let message = format!("almost no instance with n = {n}, k = {k} and m = {m} has just one solution");
        Cause::Limit.error(message).hint("give it more rows")
    }
}

pub(super) fn try_out(rule: Rule, trial: &mut Trial) -> Result<()> {
    let sizes @ Sizes { n, k, m } = sizes(trial)?;
    trial.findings.sizes = vec![("n", n as u64), ("k", k as u64), ("m", m as u64)];
    let seeds = trial.fresh_seeds(INSTANCES);
    trial.require_seeds(INSTANCES, "instances");
    let examine = |_: &[u32], mask: &Vec<u32>, output: &[u32]| Ok(mask == output);
    let recovered = trial.run(
        &trial.entry.subject,
        trial.word,
        &seeds,
        Some("seed"),
        |seed| rule.instance(sizes, seed),
        examine,
    )?;
    let text = format!("ran on {} at n = {n}, k = {k}, m = {m}", plural(seeds.len(), "uniquely solvable instance"));
    trial.passed("instances", text);
    let correct = recovered.iter().filter(|exactly| **exactly).count() as u64;
    trial.findings.accuracy = Some(Accuracy { correct, total: seeds.len() as u64, draws: Vec::new() });
    Ok(())
}

/// `n` and `m` follow from the counts of words, but `k` must be said.
fn sizes(trial: &Trial) -> Result<Sizes> {
    let said = |name: &str| {
        let own = trial
            .entry
            .subject
            .parameters()
            .iter()
            .rfind(|parameter| &*parameter.name == name)
            .map(|parameter| &parameter.value);
        let own =
            own.and_then(|value| if let Setting::Number(Number::Int(value)) = value { Some(*value) } else { None });
        trial.entry.sizes.iter().rfind(|(size, _)| size == name).map(|(_, value)| *value).or(own)
    };
    let (inputs, n) = (trial.load.inputs, trial.load.outputs);
    let m = inputs / (n + 1);
    if n == 0 || m == 0 || inputs != m * (n + 1) {
        let message = format!("the program gives {n} bits, so it must take m rows of {n} bits and then m labels");
        return Err(wrong(format!("{message}, but it takes {inputs} words")));
    }
    for (name, value) in [("n", n), ("m", m)] {
        if let Some(other) = said(name).filter(|other| *other != value as i64) {
            return Err(wrong(format!(
                "{name} is {other}, but the program's inputs and outputs are for {name} = {value}"
            )));
        }
    }
    let (n, m) = (n as usize, m as usize);
    let k = said("k").or((n == LIVE.n && m == LIVE.m).then_some(LIVE.k as i64)).ok_or_else(|| {
        Cause::Usage.error("the number of secret bits is not known").hint("give it as `-p k=3`, or as `param k = 3`")
    })?;
    // A sum of more bits would not fit the word.
    match usize::try_from(k).ok().filter(|k| (1..n.min(128)).contains(k)) {
        Some(k) => Ok(Sizes { n, k, m }),
        None => Err(Cause::Usage.error(format!("k is {k}, and must be from 1 to {}", n.min(128) - 1))),
    }
}
