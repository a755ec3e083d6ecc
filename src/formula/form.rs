//! Exact expressions in the size: rational combinations of products of atoms, kept in one normal form.

use crate::machine::ceil_sqrt;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};
use rung_lang::maps::BitMap;
use std::collections::BTreeMap;
use std::ops::{Add, AddAssign, Mul, Neg, Sub};
use std::rc::Rc;

/// Sorted by atom. An exponent may be negative, but not 0.
pub type Monomial = Vec<(Atom, i32)>;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Form(BTreeMap<Monomial, BigRational>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom {
    Size,
    /// Defined only where the form is a whole power of the base.
    Log(i64, Rc<Form>),
    /// A prime to the power of a level or a logarithm.
    Power(i64, Rc<Atom>),
    /// Counts the levels of a recursion, or the copies of an `unroll`.
    Level(u32),
    /// Counts the iterations of a loop.
    Counter(u32),
    Apply(Operator, Rc<[Form]>),
    /// The body, summed over the variable from 0 up to the count.
    Sum(Rc<(Atom, Form, Form)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operator {
    /// `⌈√x⌉`, summed from 1 this many times.
    Price(u32),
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

/// A sum of numbers with no more terms than this is worked out.
const LONGEST_WORKED_OUT: i64 = 1 << 16;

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
    pub fn term(monomial: Monomial, coefficient: BigRational) -> Form {
        Form((!coefficient.is_zero()).then_some((monomial, coefficient)).into_iter().collect())
    }

    pub fn ratio(numerator: i64, denominator: i64) -> Form {
        BigRational::new(numerator.into(), denominator.into()).into()
    }

    pub fn terms(&self) -> impl DoubleEndedIterator<Item = (&Monomial, &BigRational)> + ExactSizeIterator + Clone {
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

    pub fn number(&self) -> Option<BigRational> {
        match self.0.last_key_value() {
            None => Some(BigRational::zero()),
            Some((monomial, value)) => monomial.is_empty().then(|| value.clone()),
        }
    }

    pub fn integer(&self) -> Option<i64> {
        self.number().filter(BigRational::is_integer)?.to_integer().to_i64()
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

    fn add_term(&mut self, monomial: Monomial, coefficient: BigRational) {
        match self.0.entry(monomial) {
            std::collections::btree_map::Entry::Vacant(entry) => drop(entry.insert(coefficient)),
            std::collections::btree_map::Entry::Occupied(mut entry) => {
                let sum = match entry.get().is_integer() && coefficient.is_integer() {
                    true => BigRational::from_integer(entry.get().numer() + coefficient.numer()),
                    false => entry.get() + coefficient,
                };
                if sum.is_zero() {
                    entry.remove()
                } else {
                    entry.insert(sum)
                };
            }
        }
    }

    /// Only a single term has one.
    pub fn inverse(&self) -> Option<Form> {
        let (monomial, coefficient) = self.0.first_key_value().filter(|_| self.0.len() == 1)?;
        Some(Form::term(
            monomial.iter().map(|(atom, exponent)| (atom.clone(), -exponent)).collect(),
            coefficient.recip(),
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
        if self.atoms().any(|own| own == atom) {
            self.by_power(atom).remove(&1).unwrap_or_default()
        } else {
            Form::default()
        }
    }

    pub fn substitute(&self, old: &Atom, new: &Form) -> Form {
        self.rewrite(&|atom| (atom == old).then(|| new.clone()))
    }

    /// Replaces the atoms that `rule` has a form for, at any depth.
    pub fn rewrite(&self, rule: &dyn Fn(&Atom) -> Option<Form>) -> Form {
        let mut result = Form::default();
        for (monomial, coefficient) in self.terms() {
            let (mut kept, mut changed) = (Monomial::new(), Vec::new());
            for (atom, exponent) in monomial {
                match rewrite_atom(atom, rule) {
                    Some(form) => changed.push(form.pow(*exponent)),
                    None => kept.push((atom.clone(), *exponent)),
                }
            }
            result += changed.iter().fold(Form::term(kept, coefficient.clone()), |product, factor| &product * factor);
        }
        result
    }

    pub fn apply(operator: Operator, arguments: Vec<Form>) -> Form {
        let numbers: Option<Vec<BigInt>> = arguments
            .iter()
            .map(|form| form.number().filter(BigRational::is_integer).map(|n| n.to_integer()))
            .collect();
        numbers
            .and_then(|numbers| fold(operator, &numbers))
            .unwrap_or_else(|| Atom::Apply(operator, arguments.into()).into())
    }

    pub fn price(order: u32, address: Form) -> Form {
        Form::apply(Operator::Price(order), vec![address])
    }

    /// `Price(order)` of `x`, as a polynomial in `x` and `root = ⌈√x⌉`: each `r` with `r² < a` adds 1 to the price of `a`.
    pub fn price_polynomial(order: u32, x: &Form, root: &Form) -> Form {
        let radius = Atom::Counter(u32::MAX);
        let beyond = x - &Form::from(radius.clone()).pow(2) + &(i64::from(order) - 1).into();
        Form::sum(&radius, root, &beyond.choose(order))
    }

    pub fn choose(&self, count: u32) -> Form {
        (0..i64::from(count))
            .fold(1.into(), |product: Form, taken| &product * &(self - &taken.into()) * &Form::ratio(1, taken + 1))
    }

    /// Whole powers of the base in a single term come out in front.
    pub fn log(base: i64, form: &Form) -> Form {
        let (Some((monomial, coefficient)), 1) = (form.0.first_key_value(), form.0.len()) else {
            return Atom::Log(base, form.clone().into()).into();
        };
        let (mut whole, mut factor, mut rest) = (Form::default(), coefficient.clone(), Monomial::new());
        let step = BigRational::from_integer(base.into());
        while (factor.numer() % base).is_zero() {
            (factor, whole) = (factor / &step, whole + &1.into());
        }
        while (factor.denom() % base).is_zero() {
            (factor, whole) = (factor * &step, whole - &1.into());
        }
        for (atom, exponent) in monomial {
            match atom {
                Atom::Power(prime, of) if *prime == base => {
                    whole += Form::from((**of).clone()) * &i64::from(*exponent).into()
                }
                _ => rest.push((atom.clone(), *exponent)),
            }
        }
        if rest.is_empty() && factor.is_one() {
            whole
        } else {
            whole + &Atom::Log(base, Form::term(rest, factor).into()).into()
        }
    }

    /// For a positive base, and an exponent that is a small integer combination of levels and logarithms.
    pub fn power(base: i64, exponent: &Form) -> Option<Form> {
        exponent.terms().try_fold(Form::from(1), |product, (monomial, times)| {
            let times = times.is_integer().then(|| times.to_integer().to_i32())?.filter(|times| times.abs() <= 256)?;
            let factor = match &monomial[..] {
                [] => base.into(),
                [(Atom::Log(own, form), 1)] if *own == base && form.inverse().is_some() => (**form).clone(),
                [(atom @ (Atom::Level(_) | Atom::Log(..)), 1)] => {
                    prime_factors(base).into_iter().fold(1.into(), |product: Form, prime| match atom {
                        Atom::Log(own, form) if *own == prime && form.inverse().is_some() => &product * form,
                        _ => product * &Atom::Power(prime, atom.clone().into()).into(),
                    })
                }
                _ => return None,
            };
            Some(product * &factor.pow(times))
        })
    }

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

fn closed_sum(variable: &Atom, count: &Form, monomial: &Monomial) -> Option<Form> {
    match &monomial[..] {
        [] => Some(count.clone()),
        // Faulhaber's sum, from v^k = Σ_d (maps of k things onto d) · C(v, d).
        [(atom, degree @ 1..)] if atom == variable => {
            let mut onto = vec![BigInt::one()];
            for _ in 0..*degree {
                onto.push(BigInt::zero());
                (1..onto.len()).rev().for_each(|d| onto[d] = (&onto[d] + &onto[d - 1]) * d);
                onto[0] = BigInt::zero();
            }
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

fn fold(operator: Operator, numbers: &[BigInt]) -> Option<Form> {
    let (first, last) = (&numbers[0], &numbers[numbers.len() - 1]);
    let value = match operator {
        Operator::Price(_) if !first.is_positive() => BigInt::zero(),
        Operator::Price(0) => ceil_sqrt(first.to_u64()?).into(),
        Operator::Price(1) if first.bits() <= 41 => crate::machine::root_sum(first.to_u64()?).into(),
        Operator::Price(order) => {
            let root = ceil_sqrt(first.to_u64()?) as i64;
            return Some(Form::price_polynomial(order, &first.to_i64()?.into(), &root.into()));
        }
        Operator::Min => first.min(last).clone(),
        Operator::Max => first.max(last).clone(),
        Operator::Quotient => num_integer::Integer::div_floor(first, Some(last).filter(|divisor| !divisor.is_zero())?),
        Operator::Holds => u8::from(!first.is_negative()).into(),
        Operator::Root => return None,
        _ => operator.bit_map()?.apply(first.to_i64()?, numbers[1].to_i64()?, last.to_i64()?).into(),
    };
    Some(BigRational::from(value).into())
}

/// With repeats. What trial division leaves of a large number is taken as one factor, which is exact all the same.
pub fn prime_factors(mut number: i64) -> Vec<i64> {
    let (mut factors, mut trial) = (Vec::new(), 2);
    while trial * trial <= number && trial < 1 << 20 {
        if number % trial == 0 {
            factors.push(trial);
            number /= trial;
        } else {
            trial += 1;
        }
    }
    factors.extend((number > 1).then_some(number));
    factors
}

impl From<BigRational> for Form {
    fn from(value: BigRational) -> Form {
        Form::term(Monomial::new(), value)
    }
}

impl From<i64> for Form {
    fn from(value: i64) -> Form {
        BigRational::from_integer(value.into()).into()
    }
}

impl From<Atom> for Form {
    fn from(atom: Atom) -> Form {
        Form::term(vec![(atom, 1)], BigRational::one())
    }
}

impl AddAssign for Form {
    fn add_assign(&mut self, other: Form) {
        other.0.into_iter().for_each(|(monomial, coefficient)| self.add_term(monomial, coefficient));
    }
}

impl Add<&Form> for Form {
    type Output = Form;
    fn add(mut self, other: &Form) -> Form {
        other.terms().for_each(|(monomial, coefficient)| self.add_term(monomial.clone(), coefficient.clone()));
        self
    }
}

impl Sub<&Form> for Form {
    type Output = Form;
    fn sub(mut self, other: &Form) -> Form {
        other.terms().for_each(|(monomial, coefficient)| self.add_term(monomial.clone(), -coefficient));
        self
    }
}

impl Mul<&Form> for &Form {
    type Output = Form;
    fn mul(self, other: &Form) -> Form {
        let mut product = Form::default();
        for ((left, a), (right, b)) in self.terms().flat_map(|left| other.terms().map(move |right| (left, right))) {
            let mut monomial = left.clone();
            for (atom, exponent) in right {
                match monomial.binary_search_by(|(own, _)| own.cmp(atom)) {
                    Ok(at) if monomial[at].1 + exponent == 0 => drop(monomial.remove(at)),
                    Ok(at) => monomial[at].1 += exponent,
                    Err(at) => monomial.insert(at, (atom.clone(), *exponent)),
                }
            }
            // Reducing a fraction is most of the cost, and integers need none.
            let both_whole = a.is_integer() && b.is_integer();
            product
                .add_term(monomial, if both_whole { BigRational::from_integer(a.numer() * b.numer()) } else { a * b });
        }
        product
    }
}

impl Add<&Form> for &Form {
    type Output = Form;
    fn add(self, other: &Form) -> Form {
        self.clone() + other
    }
}

impl Sub<&Form> for &Form {
    type Output = Form;
    fn sub(self, other: &Form) -> Form {
        self.clone() - other
    }
}

impl Mul<&Form> for Form {
    type Output = Form;
    fn mul(self, other: &Form) -> Form {
        &self * other
    }
}

impl Neg for &Form {
    type Output = Form;
    fn neg(self) -> Form {
        Form::default() - self
    }
}
