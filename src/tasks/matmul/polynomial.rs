//! Runs a product on symbols: each cell holds a polynomial of degree at most 2, with integer coefficients.

use super::{allow, forbidden, output_name};
use crate::formats::subject::Subject;
use crate::steps::{AddressMap, Observer, Preview, Step, Stream};
use crate::tasks::trial::wrong;
use dashu_int::IBig;
use dashu_int::ops::BitTest;
use rung_lang::source::Span;
use rung_lang::{Cause, Op, Result};
use std::rc::Rc;

/// Terms that all cells together may hold.
const LIVE_TERMS: usize = 1 << 24;

/// Inputs are numbered from 1, and 0 stands for no factor. The first factor is the lesser. A program that is
/// judged takes at most `limits::RUN_WORDS` of them.
type Monomial = (u32, u32);
/// Ascending, without zero coefficients. There is never a constant term.
type Terms = Vec<(Monomial, IBig)>;

/// Whether the outputs are the product's. False means that finding out would take more than so many terms.
pub fn prove(subject: &Subject, n: u64, terms: u64) -> Result<bool> {
    let mut symbols = Symbols { n, cells: AddressMap::default(), taken: 0, given: 0, budget: terms, live: 0 };
    match subject.expand(&mut symbols) {
        Err(error) if error.cause == Cause::Limit => Ok(false),
        Err(error) => Err(error),
        Ok(()) => Ok(true),
    }
}

struct Symbols {
    n: u64,
    cells: AddressMap<Option<Rc<Terms>>>,
    taken: u64,
    given: u64,
    budget: u64,
    live: usize,
}

impl Observer for Symbols {
    fn step(&mut self, step: &Step) -> Result<()> {
        allow(step.op, step.cell == 0)?;
        let mut source = |at: usize| self.cells.at(step.sources()[at]).clone().unwrap_or_default();
        let value = match step.op {
            Op::Send | Op::Output => {
                let terms = source(0);
                return self.check_output(&terms);
            }
            Op::Recv | Op::Input => {
                self.taken += 1;
                Rc::new(vec![((0, self.taken as u32), IBig::ONE)])
            }
            Op::Set => Rc::default(),
            Op::Copy => source(0),
            op => {
                let a = source(0);
                let b = source(1);
                // Letting go of the target first lets a running sum grow in place.
                self.store(step.target, None);
                if op == Op::Mul { self.product(&a, &b) } else { self.sum(a, &b, op == Op::Sub) }?
            }
        };
        self.store(step.target, Some(value));
        Ok(())
    }

    fn skip(&mut self, words: u64, _: Span) -> Result<()> {
        self.taken += words;
        Ok(())
    }

    fn choose(&mut self, _: u64, _: usize, _: Preview) -> Result<usize> {
        Err(forbidden("`mode`"))
    }
}

impl Symbols {
    fn store(&mut self, address: u64, value: Option<Rc<Terms>>) {
        self.live += value.as_ref().map_or(0, |terms| terms.len());
        self.live -= std::mem::replace(self.cells.at(address), value).map_or(0, |terms| terms.len());
    }

    /// Pays for making so many terms.
    fn spend(&mut self, terms: usize) -> Result<()> {
        let left = self.budget.checked_sub(terms as u64).filter(|_| self.live + terms <= LIVE_TERMS);
        left.map(|left| self.budget = left).ok_or_else(|| Cause::Limit.error("the proof is too long"))
    }

    fn sum(&mut self, mut a: Rc<Terms>, b: &Terms, subtract: bool) -> Result<Rc<Terms>> {
        // The terms of `a` below all of `b` stay as they are.
        let kept = a.partition_point(|(monomial, _)| b.first().is_none_or(|(least, _)| monomial < least));
        self.spend(weight(b) + weight(&a[if Rc::strong_count(&a) == 1 { kept } else { 0 }..]))?;
        let terms = Rc::make_mut(&mut a);
        let added = b.iter().map(|(monomial, factor)| (*monomial, if subtract { -factor } else { factor.clone() }));
        if kept == terms.len() {
            terms.extend(added);
            return Ok(a);
        }
        let mut rest = terms.split_off(kept);
        rest.extend(added);
        terms.extend(collected(rest));
        Ok(a)
    }

    fn product(&mut self, a: &Terms, b: &Terms) -> Result<Rc<Terms>> {
        let degree = |terms: &Terms| terms.last().map(|((first, _), _)| if *first == 0 { 1 } else { 2 });
        if let Some(degree @ 3..) = degree(a).zip(degree(b)).map(|(a, b)| a + b) {
            return Err(wrong(format!("this product has degree {degree}, and the most allowed is 2")));
        }
        self.spend(weight(a).saturating_mul(weight(b)))?;
        let mut pairs = Vec::with_capacity(a.len() * b.len());
        for ((_, x), p) in a {
            pairs.extend(b.iter().map(|((_, y), q)| ((*x.min(y), *x.max(y)), p * q)));
        }
        Ok(Rc::new(collected(pairs)))
    }

    fn check_output(&mut self, found: &Terms) -> Result<()> {
        let n = self.n;
        let position = self.given;
        self.given += 1;
        let term = |k: u64| {
            let of_a = 1 + position / n * n + k;
            let of_b = 1 + n * n + k * n + position % n;
            ((of_a as u32, of_b as u32), IBig::NEG_ONE)
        };
        let difference = collected(found.iter().cloned().chain((0..n).map(term)).collect());
        let Some((monomial, excess)) = difference.first() else { return Ok(()) };
        let has = found.iter().find(|(other, _)| other == monomial).map_or(IBig::ZERO, |(_, factor)| factor.clone());
        let term = self.name(*monomial);
        let should = &has - excess;
        let fault = match (has.is_zero(), should.is_zero()) {
            (true, _) => format!("it lacks the term {term}"),
            (_, true) => format!("it has a term in {term}, and should not"),
            _ if has.bit_len() > 128 => format!("its term {term} has a vast coefficient, not 1"),
            _ => format!("its term {term} has the coefficient {has}, not 1"),
        };
        Err(wrong(format!("{} is wrong at n = {n}: {fault}", output_name(position, n))))
    }

    fn name(&self, (first, second): Monomial) -> String {
        let n = self.n;
        let name = |at: u64| format!("{}[{}, {}]", if at < n * n { "A" } else { "B" }, at / n % n, at % n);
        [first, second]
            .iter()
            .filter(|input| **input > 0)
            .map(|input| name(u64::from(*input) - 1))
            .collect::<Vec<_>>()
            .join(" * ")
    }
}

/// A long coefficient counts as several terms.
fn weight(terms: &[(Monomial, IBig)]) -> usize {
    terms.iter().map(|(_, factor)| 1 + factor.bit_len() / 256).sum()
}

fn collected(mut terms: Terms) -> Terms {
    // The stable sort merges the sorted runs that it finds.
    terms.sort_by_key(|(monomial, _)| *monomial);
    terms.dedup_by(|(later, more), (earlier, total)| {
        if later == earlier {
            *total += &*more;
        }
        later == earlier
    });
    terms.retain(|(_, factor)| !factor.is_zero());
    terms
}
