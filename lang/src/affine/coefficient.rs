//! The two kinds of coefficient, and how a form keeps its terms under each.

use super::Var;
use crate::diagnostic::Result;
use crate::number::overflow;
use crate::traced::Int;
use smallvec::SmallVec;
use std::fmt::Debug;
use std::ops::DerefMut;
use thin_vec::ThinVec;

pub trait Terms<T>: Clone + Debug + Default + DerefMut<Target = [T]> + FromIterator<T> {
    fn insert_at(&mut self, at: usize, term: T);
    fn remove_at(&mut self, at: usize) -> T;
}

pub trait Coefficient: Clone + Default + From<i64> + Debug {
    type Terms: Terms<(Var, Self)>;

    fn get(&self) -> i64;
    fn is_zero(&self) -> bool;
    fn sum(&self, other: &Self) -> Result<Self>;
    fn product(&self, other: &Self) -> Result<Self>;
}

impl Coefficient for i64 {
    /// Inline, since analyses make and drop forms all the time.
    type Terms = SmallVec<[(Var, i64); 2]>;

    #[inline]
    fn get(&self) -> i64 {
        *self
    }
    #[inline]
    fn is_zero(&self) -> bool {
        *self == 0
    }
    // Leaving out `i64::MIN` makes negation and `abs` safe everywhere.
    #[inline]
    fn sum(&self, other: &i64) -> Result<i64> {
        self.checked_add(*other).filter(|&sum| sum != i64::MIN).ok_or_else(overflow)
    }
    #[inline]
    fn product(&self, other: &i64) -> Result<i64> {
        self.checked_mul(*other).filter(|&product| product != i64::MIN).ok_or_else(overflow)
    }
}

impl Coefficient for Int {
    /// One word, since a program may hold millions of forms, most of them constant.
    type Terms = ThinVec<(Var, Int)>;

    #[inline]
    fn get(&self) -> i64 {
        self.value()
    }
    #[inline]
    fn is_zero(&self) -> bool {
        self.equals(0)
    }
    #[inline]
    fn sum(&self, other: &Int) -> Result<Int> {
        self.plus(other)
    }
    #[inline]
    fn product(&self, other: &Int) -> Result<Int> {
        self.times(other)
    }
}

impl<T: Clone + Debug> Terms<T> for SmallVec<[T; 2]> {
    #[inline]
    fn insert_at(&mut self, at: usize, term: T) {
        self.insert(at, term);
    }
    #[inline]
    fn remove_at(&mut self, at: usize) -> T {
        self.remove(at)
    }
}

impl<T: Clone + Debug> Terms<T> for ThinVec<T> {
    #[inline]
    fn insert_at(&mut self, at: usize, term: T) {
        self.reserve_exact(1);
        self.insert(at, term);
    }
    #[inline]
    fn remove_at(&mut self, at: usize) -> T {
        self.remove(at)
    }
}
