//! The sum of a form over one variable.

use super::{Atom, Form, Monomial};
use crate::counting::surjections;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Zero};
use std::collections::BTreeMap;

/// A sum of numbers with no more terms than this is worked out.
const LONGEST_WORKED_OUT: i64 = 1 << 16;

impl Form {
    /// The sum over a variable from 0 up to a count that is not negative. Polynomials and geometric terms are summed in
    /// closed form.
    pub fn sum(variable: &Atom, count: &Form, body: &Form) -> Form {
        let (mut total, mut explicit) = (Form::default(), BTreeMap::<Monomial, Form>::new());
        for (monomial, coefficient) in body.terms() {
            let (own, free): (Monomial, Monomial) =
                monomial.iter().cloned().partition(|(atom, _)| atom.has(&|inner| inner == variable));
            match closed_sum(variable, count, &own) {
                Some(sum) => total += sum * &Form::term(free, coefficient.clone()),
                // With other factors in front, a sum of fixed length may be all numbers.
                None if count.integer().is_some() => {
                    explicit.entry(free).or_default().add_term(own, coefficient.clone())
                }
                None => explicit.entry(Monomial::new()).or_default().add_term(monomial.clone(), coefficient.clone()),
            }
        }
        for (free, body) in explicit {
            let is_numeric = || !body.has(&|atom| atom.is_variable() && atom != variable);
            let sum = match count.integer() {
                Some(count) if count <= 1 || (count <= LONGEST_WORKED_OUT && is_numeric()) => {
                    (0..count).fold(Form::default(), |sum, at| sum + &body.substitute(variable, &at.into()))
                }
                _ => {
                    let scale = body.content();
                    let body = &body * &scale.pow(-1);
                    scale * &Atom::Sum((variable.clone(), count.clone(), body).into()).into()
                }
            };
            total += sum * &Form::term(free, BigRational::one());
        }
        total
    }

    /// The number that leaves coprime integer coefficients when it is taken out.
    fn content(&self) -> Form {
        use num_integer::Integer;
        let ends = (BigInt::zero(), BigInt::one());
        let (top, bottom) =
            self.0.values().fold(ends, |(top, bottom), value| (top.gcd(value.numer()), bottom.lcm(value.denom())));
        BigRational::new(top, bottom).into()
    }
}

fn closed_sum(variable: &Atom, count: &Form, monomial: &Monomial) -> Option<Form> {
    match &monomial[..] {
        [] => Some(count.clone()),
        // Faulhaber's sum, from v^k = Σ_d (maps of k things onto d) · C(v, d).
        [(atom, degree @ 1..)] if atom == variable => {
            let onto = surjections::<BigInt>().nth(*degree as usize).expect("the rows are endless");
            let terms = onto.into_iter().zip(1..).map(|(ways, d)| count.choose(d) * &BigRational::from(ways).into());
            Some(terms.fold(Form::default(), |total, term| total + &term))
        }
        _ => {
            let (mut ratio, mut last) = (Form::from(1), Form::from(1));
            for (atom, exponent) in monomial {
                let Atom::Power(prime, of) = atom else { return None };
                ratio = ratio * &Form::from(*prime).pow(*exponent);
                last = last * &Form::power(*prime, count).filter(|_| **of == *variable)?.pow(*exponent);
            }
            Some((last - &1.into()) * &(ratio - &1.into()).inverse()?)
        }
    }
}
