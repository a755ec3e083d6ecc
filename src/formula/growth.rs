//! The leading term of the energy as the size grows.
//!
//! Every read costs something, so parts cannot cancel, and each may be replaced by its own leading behaviour: an address
//! by its highest-order terms, `⌈√a⌉` by `√a`, and a long sum by an integral.

use super::facts::{Facts, unsupported};
use super::form::{Atom, Form, Monomial, Operator, prime_factors};
use super::polytope::{Piece, Ranges};
use num_traits::{Signed, ToPrimitive};
use rung_lang::Result;

/// Where in its range a typical level lies. Any share that causes no accidental tie serves.
const TYPICAL_LEVEL: f64 = 0.37;
const TIE: f64 = 1e-9;

/// The power of the size at which a monomial grows, with each counter at its largest.
fn monomial_degree(monomial: &Monomial, ranges: &Ranges) -> f64 {
    let of_atom = |atom: &Atom| match atom {
        Atom::Size => 1.0,
        Atom::Counter(_) => {
            ranges.iter().find(|(counter, _)| counter == atom).map_or(0.0, |(_, count)| degree(count, ranges))
        }
        Atom::Power(prime, of) => match &**of {
            Atom::Log(base, form) => degree(form, ranges) * (*prime as f64).log(*base as f64),
            Atom::Level(level) => TYPICAL_LEVEL.powi(*level as i32 + 1) * (*prime as f64).log2(),
            _ => unreachable!("an exponent is a level or a logarithm"),
        },
        Atom::Apply(Operator::Root, inner) => degree(&inner[0], ranges) / 2.0,
        Atom::Apply(Operator::Min, inner) => degree(&inner[0], ranges).min(degree(&inner[1], ranges)),
        Atom::Apply(_, inner) => inner.iter().map(|form| degree(form, ranges)).fold(0.0, f64::max),
        _ => 0.0,
    };
    monomial.iter().map(|(atom, exponent)| of_atom(atom) * f64::from(*exponent)).sum()
}

fn degree(form: &Form, ranges: &Ranges) -> f64 {
    form.terms().map(|(monomial, _)| monomial_degree(monomial, ranges)).reduce(f64::max).unwrap_or(0.0)
}

fn highest_terms(form: &Form, measure: impl Fn(&Monomial) -> f64) -> Form {
    let top = form.terms().map(|(monomial, _)| measure(monomial)).fold(f64::MIN, f64::max);
    let kept = form.terms().filter(|(monomial, _)| measure(monomial) > top - TIE);
    kept.fold(Form::default(), |total, (monomial, coefficient)| {
        total + &Form::term(monomial.clone(), coefficient.clone())
    })
}

fn dominant(form: &Form, ranges: &Ranges) -> Form {
    highest_terms(form, |monomial| monomial_degree(monomial, ranges))
}

pub fn grows(address: &Form, ranges: &Ranges) -> bool {
    degree(address, ranges) > TIE
}

/// A form with the same leading term as the piece's energy, for an address that grows.
pub fn approximate(piece: &Piece, ranges: &Ranges, facts: &mut Facts) -> Result<Form> {
    let (mut piece, mut summands) = (piece.clone(), Vec::new());
    piece.address = dominant(&piece.address, ranges);
    piece.weight = &piece.weight * &Form::apply(Operator::Root, vec![piece.address.clone()]);
    piece.total(facts, &mut summands)?;
    let mut total = Form::default();
    for (ranges, body) in summands {
        let roots: std::collections::BTreeSet<&Atom> =
            body.atoms().filter(|atom| matches!(atom, Atom::Apply(Operator::Root, _))).collect();
        for atom in roots {
            total += integrate(&body.coefficient(atom), atom.inner()[0], &ranges)
                .ok_or_else(|| unsupported("no simple leading term"))?;
        }
    }
    Ok(total)
}

/// `Σ weight × √address` over at most one counter.
fn integrate(weight: &Form, address: &Form, ranges: &Ranges) -> Option<Form> {
    let none = &Ranges::new();
    let (counter, count) = match &ranges[..] {
        [] => return Some(weight * &root(&dominant(address, none))?),
        [(counter, count)] => (counter, count),
        _ => return None,
    };
    if let Some(count) = count.integer().filter(|count| *count <= 64) {
        let at = |step: i64| {
            integrate(&weight.substitute(counter, &step.into()), &address.substitute(counter, &step.into()), none)
        };
        return (0..count).try_fold(Form::default(), |total, step| Some(total + &at(step)?));
    }
    let (stride, count) = (
        dominant(&address.coefficient(counter), none),
        Some(dominant(count, none)).filter(|count| grows(count, none))?,
    );
    let (start, sweep) = (dominant(&address.substitute(counter, &0.into()), none), &stride * &count);
    let start = if degree(&start, none) < degree(&sweep, none) - TIE { Form::default() } else { start };
    if degree(&start, none) > degree(&sweep, none) + TIE {
        return Some(Form::sum(counter, &count, weight) * &root(&start)?);
    }
    // With y the address, the integrand is a polynomial in y times √y.
    let (end, per_address) = (&start + &sweep, stride.inverse()?);
    let in_y = weight.substitute(counter, &((Form::from(counter.clone()) - &start) * &per_address));
    in_y.by_power(counter).into_iter().try_fold(Form::default(), |total, (power, coefficient)| {
        let at = |y: &Form| Some(y.pow(power + 1) * &root(y)?);
        Some(
            total
                + &(coefficient
                    * &per_address
                    * &Form::ratio(2, 2 * i64::from(power) + 3)
                    * &(at(&end)? - &at(&start)?)),
        )
    })
}

/// The square root of `q·n^d`, with square factors taken out.
fn root(form: &Form) -> Option<Form> {
    let (monomial, coefficient) = match form.terms().collect::<Vec<_>>()[..] {
        [] => return Some(Form::default()),
        [(monomial, coefficient)] if coefficient.is_positive() => (monomial, coefficient),
        _ => return None,
    };
    let (mut outside, mut inside) = (Form::ratio(1, coefficient.denom().to_i64()?), 1i64);
    for prime in prime_factors((coefficient.numer() * coefficient.denom()).to_i64()?) {
        if inside % prime == 0 {
            (outside, inside) = (outside * &prime.into(), inside / prime)
        } else {
            inside *= prime
        }
    }
    let surd = |form: Form| Form::from(Atom::Apply(Operator::Root, [form].into()));
    match monomial[..] {
        [(Atom::Size, power)] => {
            let half = if power % 2 == 0 { 1.into() } else { surd(Atom::Size.into()) };
            Some(
                outside
                    * &if inside == 1 { 1.into() } else { surd(inside.into()) }
                    * &Form::from(Atom::Size).pow(power / 2)
                    * &half,
            )
        }
        _ => None,
    }
}

/// The fastest-growing terms of the sum of all the approximations, if none of them is an explicit sum.
pub fn leading_term(approximation: &Form) -> Option<Form> {
    let is_plain =
        |atom: &Atom| matches!(atom, Atom::Size | Atom::Log(..) | Atom::Power(..) | Atom::Apply(Operator::Root, _));
    let logs = |monomial: &Monomial| {
        monomial.iter().filter(|(atom, _)| matches!(atom, Atom::Log(..))).map(|(_, power)| f64::from(*power)).sum()
    };
    approximation.atoms().all(is_plain).then(|| highest_terms(&dominant(approximation, &Ranges::new()), logs))
}

/// The value of a form without sums, in floating point.
pub fn estimate(form: &Form, size: f64) -> f64 {
    fn of_atom(atom: &Atom, size: f64) -> f64 {
        match atom {
            Atom::Log(base, form) => estimate(form, size).log(*base as f64),
            Atom::Power(prime, exponent) => (*prime as f64).powf(of_atom(exponent, size)),
            Atom::Apply(_, inner) => estimate(&inner[0], size).sqrt(),
            _ => size,
        }
    }
    let term = |(monomial, coefficient): (&Monomial, &num_rational::BigRational)| {
        monomial.iter().map(|(atom, exponent)| of_atom(atom, size).powi(*exponent)).product::<f64>()
            * coefficient.to_f64().unwrap_or(f64::NAN)
    };
    form.terms().map(term).sum()
}
