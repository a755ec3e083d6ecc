//! Affine forms with wrapping arithmetic. A checked program's values fit 64 bits, so wrapping on the way is harmless.

use rung_lang::affine::Var;
use smallvec::SmallVec;
use std::ops::{Add, Mul, Neg, Sub};

/// `constant + Σ coefficient × variable`, sorted by variable and without zero coefficients.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Form {
    terms: SmallVec<[(Var, i64); 2]>,
    pub constant: i64,
}

impl Form {
    pub fn terms(&self) -> &[(Var, i64)] {
        &self.terms
    }

    pub fn vars(&self) -> impl Iterator<Item = Var> + '_ {
        self.terms.iter().map(|term| term.0)
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn coefficient(&self, var: Var) -> i64 {
        self.terms.iter().find(|term| term.0 == var).map_or(0, |term| term.1)
    }

    pub fn without(&self, var: Var) -> Form {
        Form { terms: self.terms.iter().copied().filter(|term| term.0 != var).collect(), constant: self.constant }
    }

    pub fn varying_part(&self) -> Form {
        Form { terms: self.terms.clone(), constant: 0 }
    }

    pub fn evaluate(&self, mut value: impl FnMut(Var) -> i64) -> i64 {
        self.terms.iter().fold(self.constant, |sum, &(var, factor)| sum.wrapping_add(factor.wrapping_mul(value(var))))
    }

    /// The form with each variable replaced.
    pub fn compose(&self, mut value: impl FnMut(Var) -> Form) -> Form {
        self.terms.iter().fold(self.constant.into(), |sum: Form, &(var, factor)| sum + value(var) * factor)
    }
}

impl From<i64> for Form {
    fn from(constant: i64) -> Form {
        Form { terms: SmallVec::new(), constant }
    }
}

impl From<Var> for Form {
    fn from(var: Var) -> Form {
        Form { terms: smallvec::smallvec![(var, 1)], constant: 0 }
    }
}

impl From<&Form> for Form {
    fn from(form: &Form) -> Form {
        form.clone()
    }
}

impl<T: Into<Form>> Add<T> for Form {
    type Output = Form;
    fn add(mut self, other: T) -> Form {
        let other = other.into();
        self.constant = self.constant.wrapping_add(other.constant);
        for (var, factor) in other.terms {
            match self.terms.binary_search_by_key(&var, |term| term.0) {
                Ok(at) => self.terms[at].1 = self.terms[at].1.wrapping_add(factor),
                Err(at) => self.terms.insert(at, (var, factor)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        self
    }
}

impl<T: Into<Form>> Sub<T> for Form {
    type Output = Form;
    fn sub(self, other: T) -> Form {
        self.add(-other.into())
    }
}

impl Mul<i64> for Form {
    type Output = Form;
    fn mul(mut self, factor: i64) -> Form {
        self.constant = self.constant.wrapping_mul(factor);
        self.terms.iter_mut().for_each(|term| term.1 = term.1.wrapping_mul(factor));
        self.terms.retain(|term| term.1 != 0);
        self
    }
}

impl Neg for Form {
    type Output = Form;
    fn neg(self) -> Form {
        self * -1
    }
}
