//! Exact expressions in the size: rational combinations of products of atoms, kept in one normal form.

mod arithmetic;
mod functions;
mod prices;
mod rational;
mod summation;
#[cfg(test)]
mod tests;

pub use functions::prime_factors;
pub use rational::{Rational, common_denominator};

use crate::machine::Model;
use dashu_ratio::RBig;
use rung_lang::maps::BitMap;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

/// Sorted by atom. An exponent may be negative, but not 0.
pub type Monomial = Vec<(Atom, i32)>;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Form(BTreeMap<Monomial, RBig>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom {
    Size,
    /// Defined only where the form is a whole power of the base.
    Log(i64, Arc<Form>),
    /// A prime to the power of a level or a logarithm.
    Power(i64, Arc<Atom>),
    /// Counts the levels of a recursion, or the copies of an `unroll`.
    Level(u32),
    /// Counts the iterations of a loop.
    Counter(u32),
    Apply(Operator, Arc<[Form]>),
    /// The body, summed over the variable from 0 up to the count.
    Sum(Arc<(Atom, Form, Form)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operator {
    /// A machine's energy for one access to an address, summed from 1 this many times. It is 0 below address 1.
    Price(Model, u32),
    /// What the grid's stages charge for so many words from the start of a tape.
    Stages,
    Min,
    Max,
    /// Rounds down.
    Quotient,
    /// 1 if its argument is not negative, else 0.
    Holds,
    /// Of an index, a mask and a size.
    Reverse,
    Gray,
    Xor,
    /// The real square root. It appears only in a leading term.
    Root,
}

impl Operator {
    pub fn of(map: BitMap) -> Operator {
        [Operator::Reverse, Operator::Gray, Operator::Xor][map as usize]
    }

    pub fn bit_map(self) -> Option<BitMap> {
        [BitMap::Reverse, BitMap::Gray, BitMap::Xor].into_iter().find(|map| Operator::of(*map) == self)
    }
}

impl Atom {
    pub fn inner(&self) -> Vec<&Form> {
        match self {
            Atom::Log(_, form) => vec![form],
            Atom::Power(_, exponent) => exponent.inner(),
            Atom::Apply(_, arguments) => arguments.iter().collect(),
            Atom::Sum(sum) => vec![&sum.1, &sum.2],
            _ => Vec::new(),
        }
    }

    /// Whether it, or an atom in it other than a sum's own variable, passes the test.
    pub fn has(&self, test: &dyn Fn(&Atom) -> bool) -> bool {
        test(self)
            || match self {
                Atom::Log(_, form) => form.has(test),
                Atom::Power(_, exponent) => exponent.has(test),
                Atom::Apply(_, arguments) => arguments.iter().any(|argument| argument.has(test)),
                Atom::Sum(sum) => sum.1.has(test) || sum.2.has(&|atom| *atom != sum.0 && test(atom)),
                _ => false,
            }
    }

    pub fn is_variable(&self) -> bool {
        matches!(self, Atom::Size | Atom::Level(_) | Atom::Counter(_))
    }
}

impl Form {
    pub fn term(monomial: Monomial, coefficient: RBig) -> Form {
        if coefficient.is_zero() { Form::default() } else { Form(BTreeMap::from([(monomial, coefficient)])) }
    }

    pub fn ratio(numerator: i64, denominator: i64) -> Form {
        RBig::from_parts_signed(numerator.into(), denominator.into()).into()
    }

    pub fn terms(&self) -> impl DoubleEndedIterator<Item = (&Monomial, &RBig)> + ExactSizeIterator + Clone {
        self.0.iter()
    }

    /// Each term as a form of its own.
    pub fn parts(&self) -> impl Iterator<Item = Form> + '_ {
        self.terms().map(|(monomial, coefficient)| Form::term(monomial.clone(), coefficient.clone()))
    }

    /// Those at the top, and not inside other atoms.
    pub fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.0.keys().flatten().map(|(atom, _)| atom)
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn number(&self) -> Option<RBig> {
        match self.0.last_key_value() {
            None => Some(RBig::ZERO),
            Some((monomial, value)) => monomial.is_empty().then(|| value.clone()),
        }
    }

    pub fn integer(&self) -> Option<i64> {
        self.number()?.small_integer()
    }

    pub fn has(&self, test: &dyn Fn(&Atom) -> bool) -> bool {
        self.atoms().any(|atom| atom.has(test))
    }

    pub fn mentions(&self, variable: &Atom) -> bool {
        self.has(&|atom| atom == variable)
    }

    pub fn has_counter(&self) -> bool {
        self.has(&|atom| matches!(atom, Atom::Counter(_)))
    }

    pub fn divides_by_size(&self) -> bool {
        self.0.keys().flatten().any(|(atom, exponent)| *atom == Atom::Size && *exponent < 0)
    }

    /// The exact quotient by a single term, or by a polynomial in the size.
    pub fn over(&self, divisor: &Form) -> Option<Form> {
        if let Some(inverse) = divisor.inverse() {
            return Some(self * &inverse);
        }
        let (degree, factor) = divisor.by_power(&Atom::Size).pop_last()?;
        let mut quotient = Form::default();
        let mut rest = self.clone();
        let per_factor = factor.inverse()?;
        while let Some((power, highest)) = rest.by_power(&Atom::Size).pop_last().filter(|(power, _)| *power >= degree) {
            let term = highest * &per_factor * &Form::from(Atom::Size).pow(power - degree);
            rest = rest - &(&term * divisor);
            quotient += term;
        }
        rest.is_zero().then_some(quotient)
    }

    /// `(whole, rest)` with `self = divisor × whole + rest`, where `whole` is an integer at every size.
    pub fn divided(&self, divisor: &Form) -> (Form, Form) {
        let scaled = divisor.inverse().map(|inverse| self * &inverse).unwrap_or_default();
        let is_whole = |(monomial, coefficient): &(Monomial, RBig)| {
            coefficient.is_int() && monomial.iter().all(|(_, exponent)| *exponent > 0)
        };
        let whole = Form(scaled.0.into_iter().filter(is_whole).collect());
        let rest = self - &(&whole * divisor);
        (whole, rest)
    }

    fn add_term(&mut self, monomial: Monomial, coefficient: RBig) {
        match self.0.entry(monomial) {
            Entry::Vacant(entry) => {
                entry.insert(coefficient);
            }
            Entry::Occupied(mut entry) => {
                *entry.get_mut() += coefficient;
                if entry.get().is_zero() {
                    entry.remove();
                }
            }
        }
    }

    /// `None` if it has no term, or several.
    pub fn single_term(&self) -> Option<(&Monomial, &RBig)> {
        self.0.first_key_value().filter(|_| self.0.len() == 1)
    }

    /// Only a single term has one.
    pub fn inverse(&self) -> Option<Form> {
        let (monomial, coefficient) = self.single_term()?;
        Some(Form::term(
            monomial.iter().map(|(atom, exponent)| (atom.clone(), -exponent)).collect(),
            RBig::ONE / coefficient,
        ))
    }

    /// A negative exponent needs a single term.
    pub fn pow(&self, exponent: i32) -> Form {
        let base = if exponent < 0 { self.inverse().expect("only single terms are divided by") } else { self.clone() };
        (1..exponent.abs()).fold(if exponent == 0 { 1.into() } else { base.clone() }, |product, _| &product * &base)
    }

    /// The coefficient of each power of an atom at the top.
    pub fn by_power(&self, atom: &Atom) -> BTreeMap<i32, Form> {
        let mut powers = BTreeMap::<i32, Form>::new();
        for (monomial, coefficient) in self.terms() {
            let exponent = monomial.iter().find(|(own, _)| own == atom).map_or(0, |(_, exponent)| *exponent);
            let rest = monomial.iter().filter(|(own, _)| own != atom).cloned().collect();
            powers.entry(exponent).or_default().add_term(rest, coefficient.clone());
        }
        powers
    }

    pub fn coefficient(&self, atom: &Atom) -> Form {
        let mut factor = Form::default();
        for (monomial, coefficient) in self.terms() {
            if monomial.iter().any(|(own, exponent)| own == atom && *exponent == 1) {
                factor.add_term(monomial.iter().filter(|(own, _)| own != atom).cloned().collect(), coefficient.clone());
            }
        }
        factor
    }

    pub fn substitute(&self, old: &Atom, new: &Form) -> Form {
        self.rewrite(&|atom| (atom == old).then(|| new.clone()))
    }

    /// Replaces the atoms that `rule` has a form for, at any depth.
    pub fn rewrite(&self, rule: &dyn Fn(&Atom) -> Option<Form>) -> Form {
        let mut result = Form::default();
        for (monomial, coefficient) in self.terms() {
            let mut kept = Monomial::new();
            let mut changed = Vec::new();
            for (atom, exponent) in monomial {
                match rewrite_atom(atom, rule) {
                    Some(form) => changed.push(form.pow(*exponent)),
                    None => kept.push((atom.clone(), *exponent)),
                }
            }
            if changed.is_empty() {
                result.add_term(kept, coefficient.clone());
                continue;
            }
            result += changed.iter().fold(Form::term(kept, coefficient.clone()), |product, factor| &product * factor);
        }
        result
    }
}

fn rewrite_atom(atom: &Atom, rule: &dyn Fn(&Atom) -> Option<Form>) -> Option<Form> {
    if let found @ Some(_) = rule(atom) {
        return found;
    }
    if !atom.has(&|inner| rule(inner).is_some()) {
        return None;
    }
    Some(match atom {
        Atom::Log(base, form) => Form::log(*base, &form.rewrite(rule)),
        Atom::Power(prime, exponent) => {
            Form::power(*prime, &rewrite_atom(exponent, rule)?).expect("a level stays a level")
        }
        Atom::Apply(operator, arguments) => {
            Form::apply(*operator, arguments.iter().map(|form| form.rewrite(rule)).collect())
        }
        Atom::Sum(sum) => {
            let body = sum.2.rewrite(&|inner| if *inner == sum.0 { None } else { rule(inner) });
            Form::sum(&sum.0, &sum.1.rewrite(rule), &body)
        }
        _ => unreachable!("a variable has no atoms inside"),
    })
}
