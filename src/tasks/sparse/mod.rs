//! Sparse parity, sum and AND: find the `k` of `n` bits from which the labels of `m` rows were made.

mod elimination;
mod suite;
mod unique;

pub use suite::Suite;

use super::protocol::Choice;
use super::runner::at_seed;
use super::trial::{Trial, plural, wrong};
use super::{Accuracy, Band, Cases, Control, Definition, Origin, control, published};
use crate::machine::Model;
use crate::support::random::Random;
use rung_lang::number::Number;
use rung_lang::program::Setting;
use rung_lang::{Cause, Result, Word};

pub(super) const PARITY: Definition = Definition {
    name: "sparse_parity",
    options: &[Choice::Suite],
    published: Some(&published::MASKS),
    check: |trial| try_out(Rule::Parity, trial),
    ..SUM
};

pub(super) const SUM: Definition = Definition {
    name: "sparse_sum",
    words: &[Word::I8],
    machine: Model::Dally,
    bands: &[Band::accuracy(20), Band::accuracy(40), Band::accuracy(60), Band::accuracy(80), Band::accuracy(100)],
    charges_fetch: false,
    floor: None,
    is_provable: false,
    layout: "the rows and then their labels in; the secret mask out",
    sizes: super::Sizes::Given(&["n", "k", "m"]),
    cases: Some(Cases { count: 2_048, noun: "instance", answers: 1, origin: Origin::Fresh }),
    needs_data: false,
    options: &[],
    published: None,
    check: |trial| try_out(Rule::Sum, trial),
};

pub(super) const AND: Definition = Definition { name: "sparse_and", check: |trial| try_out(Rule::And, trial), ..SUM };

/// How a row's label follows from its secret bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    /// Their XOR.
    Parity,
    /// Their sum.
    Sum,
    /// Whether all are 1.
    And,
}

/// The shape of an instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    /// Bits in a row.
    pub n: usize,
    /// Secret bits.
    pub k: usize,
    /// Rows.
    pub m: usize,
}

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
        let mut random = Random::new(seed);
        let mut search = unique::Search::new(self, sizes)?;
        for _ in 0..ATTEMPTS {
            let secret = &random.permutation(n)[..k];
            let mut input = Vec::with_capacity(m * (n + 1));
            while input.len() < m * n {
                let bits = random.bits();
                input.extend((0..32.min(m * n - input.len())).map(|at| bits >> at & 1));
            }
            self.add_labels(&mut input, sizes, secret);
            if search.is_unique(&input)? {
                return Ok((input, mask(secret, n)));
            }
        }
        Err(sizes.too_few_rows())
    }

    fn add_labels(self, rows: &mut Vec<u32>, Sizes { n, k, m }: Sizes, secret: &[usize]) {
        for row in 0..m {
            let ones = secret.iter().filter(|at| rows[row * n + **at] == 1).count();
            rows.push(self.label(ones, k));
        }
    }
}

fn mask(secret: &[usize], n: usize) -> Vec<u32> {
    (0..n).map(|at| secret.contains(&at).into()).collect()
}

impl Sizes {
    fn too_few_rows(self) -> rung_lang::Diagnostic {
        let Sizes { n, k, m } = self;
        let message = format!("almost no instance with n = {n}, k = {k} and m = {m} has just one solution");
        Cause::Limit.error(message).hint("give it more rows")
    }
}

fn try_out(rule: Rule, trial: &mut Trial) -> Result<()> {
    let sizes @ Sizes { n, k, m } = sizes(trial)?;
    trial.findings.sizes = vec![("n", n as u64), ("k", k as u64), ("m", m as u64)];
    if let Some(suite) = &trial.protocol.suite {
        return try_suite(suite, sizes, trial);
    }
    let seeds = trial.fresh_seeds(trial.cases().count);
    trial.require_all_cases();
    let runner = trial.runner(seeds.len())?;
    let run = |seeds: &[u64]| runner.run(seeds, at_seed, |seed| rule.instance(sizes, seed), is_recovered);
    let mut counts = run(&seeds)?;
    let text = format!("ran on {} at n = {n}, k = {k}, m = {m}", plural(seeds.len(), "uniquely solvable instance"));
    trial.passed("instances", text);
    trial.findings.accuracy = Some(accuracy(&counts));
    if trial.findings.pilot.is_none() {
        let work = trial.case_work().saturating_add(unique::work(rule, sizes));
        control::settle(trial, &mut counts, work, run)?;
        trial.findings.control = Some(Control::pooled(trial, &counts));
    }
    Ok(())
}

fn try_suite(suite: &Suite, sizes: Sizes, trial: &mut Trial) -> Result<()> {
    if sizes != LIVE {
        let Sizes { n, k, m } = LIVE;
        return Err(Cause::Usage.error(format!("the published suites are for n = {n}, k = {k} and m = {m}")));
    }
    trial.findings.pilot = Some("a named suite is known beforehand, so the program may know its cases".to_owned());
    let instances = suite.instances()?;
    let positions: Vec<_> = (0..instances.len() as u64).collect();
    let counts = trial.runner(instances.len())?.run(
        &positions,
        |position, error| error.when("instance", position),
        |position| Ok(instances[position as usize].clone()),
        is_recovered,
    )?;
    let text = format!("ran on the {} of the suite `{}`", plural(counts.len(), "instance"), suite.key.escape_debug());
    trial.passed("suite", text);
    trial.findings.accuracy = Some(accuracy(&counts));
    Ok(())
}

fn is_recovered(_: &[u32], mask: &Vec<u32>, output: &[u32]) -> Result<u64> {
    Ok(u64::from(mask == output))
}

fn accuracy(counts: &[u64]) -> Accuracy {
    Accuracy { correct: counts.iter().sum(), total: counts.len() as u64, draws: Vec::new() }
}

/// `n` and `m` follow from the counts of words, but `k` must be said.
fn sizes(trial: &Trial) -> Result<Sizes> {
    let said = |name: &str| {
        let given = trial.candidate.sizes.iter().rfind(|(size, _)| size == name);
        let own = trial.candidate.subject.parameters().iter().rfind(|parameter| &*parameter.name == name);
        match (given, own.map(|parameter| &parameter.value)) {
            (Some((_, value)), _) | (None, Some(Setting::Number(Number::Int(value)))) => Some(*value),
            _ => None,
        }
    };
    let inputs = trial.load.inputs;
    let n = trial.load.outputs;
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
    let n = n as usize;
    let m = m as usize;
    let k = said("k").or((n == LIVE.n && m == LIVE.m).then_some(LIVE.k as i64)).ok_or_else(|| {
        Cause::Usage.error("the number of secret bits is not known").hint("give it as `-p k=3`, or as `param k = 3`")
    })?;
    // A sum of more bits would not fit the word.
    match usize::try_from(k).ok().filter(|k| (1..n.min(128)).contains(k)) {
        Some(k) => Ok(Sizes { n, k, m }),
        None => Err(Cause::Usage.error(format!("k is {k}, and must be from 1 to {}", n.min(128) - 1))),
    }
}
