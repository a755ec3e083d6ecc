//! Lists of forms that are affine in the counters, and each at least 0.

use crate::cost::formula::case::Demand;
use crate::cost::formula::facts::{Facts, unsupported};
use crate::cost::formula::form::{Atom, Form, Rational};
use rung_lang::Result;
use smallvec::SmallVec;

/// Elimination gives up past this many.
const MOST_CONSTRAINTS: usize = 64;

/// Whether it has no operator, and counters have plain numbers for factors.
pub fn is_affine(constraint: &Form) -> bool {
    let is_counter = |(atom, exponent): &(Atom, i32)| matches!(atom, Atom::Counter(_)) && *exponent == 1;
    let is_steep = |monomial: &[(Atom, i32)]| monomial.len() > 1 && monomial.iter().any(is_counter);
    let has_operator = constraint.atoms().any(|atom| matches!(atom, Atom::Apply(..)));
    !has_operator && !constraint.terms().any(|(monomial, _)| is_steep(monomial))
}

/// The factor of a counter, if one follows the size.
pub fn steep_factor(constraint: &Form) -> Option<Form> {
    counters_in(constraint).map(|counter| constraint.coefficient(counter)).find(|factor| factor.number().is_none())
}

pub fn counters_in(form: &Form) -> impl Iterator<Item = &Atom> {
    let mut counters: SmallVec<[&Atom; 8]> = form.atoms().filter(|atom| matches!(atom, Atom::Counter(_))).collect();
    counters.sort_unstable();
    counters.dedup();
    counters.into_iter()
}

/// Decides the constraints without counters, and divides out common factors. `None` if one fails.
pub fn normalised(constraints: Vec<Form>, facts: &mut Facts) -> Result<Option<Vec<Form>>> {
    let mut kept = Vec::new();
    for constraint in constraints {
        let factors: Vec<Form> = counters_in(&constraint).map(|counter| constraint.coefficient(counter)).collect();
        let common = match &factors[..] {
            [] if facts.is_not_negative(&constraint)? => continue,
            [] => return Ok(None),
            [only] if only.inverse().is_some() => {
                if facts.is_not_negative(only)? {
                    only.clone()
                } else {
                    -only
                }
            }
            _ => {
                let numbers: Option<Vec<i64>> = factors.iter().map(Form::integer).collect();
                numbers
                    .ok_or_else(|| unsupported("a bound whose slope follows the size"))?
                    .into_iter()
                    .fold(0, num_integer::gcd)
                    .into()
            }
        };
        if common == 1.into() {
            kept.push(constraint);
            continue;
        }
        facts.demand(Demand::NotZero, common.clone())?;
        let constant = constraint.rewrite(&|atom| matches!(atom, Atom::Counter(_)).then(Form::default));
        kept.push((&constraint - &constant) * &common.pow(-1) + &facts.quotient(&constant, &common)?);
    }
    kept.sort();
    kept.dedup();
    Ok(Some(kept))
}

/// By Fourier–Motzkin elimination. Only a proof of emptiness becomes a condition.
pub fn is_empty(constraints: Vec<Form>, facts: &mut Facts) -> bool {
    facts.attempt(|facts| eliminates_to_nothing(constraints, facts).ok().filter(|is_empty| *is_empty)).is_some()
}

fn eliminates_to_nothing(mut constraints: Vec<Form>, facts: &mut Facts) -> Result<bool> {
    loop {
        facts.summing.spend(constraints.len() as u64)?;
        for constraint in constraints.extract_if(.., |constraint| !constraint.has_counter()).collect::<Vec<_>>() {
            if facts.value(&constraint)?.is_negative() {
                facts.is_not_negative(&constraint)?;
                return Ok(true);
            }
        }
        if constraints.len() > MOST_CONSTRAINTS {
            return Ok(false);
        }
        let Some(counter) = rarest_counter(&constraints) else { return Ok(false) };
        let bounds: Vec<Form> = constraints.extract_if(.., |constraint| constraint.mentions(&counter)).collect();
        let Some(factors) =
            bounds.iter().map(|bound| bound.coefficient(&counter).integer()).collect::<Option<Vec<_>>>()
        else {
            return Ok(false);
        };
        for (lower, up) in bounds.iter().zip(&factors).filter(|(_, factor)| **factor > 0) {
            for (upper, down) in bounds.iter().zip(&factors).filter(|(_, factor)| **factor < 0) {
                let combined = lower * &(-down).into() + &(upper * &(*up).into());
                match combined.has_counter() {
                    true => constraints.extend(normalised(vec![combined], facts)?.into_iter().flatten()),
                    false => constraints.push(combined),
                }
            }
        }
        constraints.sort();
        constraints.dedup();
    }
}

/// The one that the fewest constraints mention, and of those the first to be met.
fn rarest_counter(constraints: &[Form]) -> Option<Atom> {
    let mut counters = SmallVec::<[&Atom; 8]>::new();
    for counter in constraints.iter().flat_map(counters_in) {
        if !counters.contains(&counter) {
            counters.push(counter);
        }
    }
    let mentions = |counter: &&Atom| constraints.iter().filter(|constraint| constraint.mentions(counter)).count();
    counters.into_iter().min_by_key(mentions).cloned()
}
