//! `//` and `%` of an affine value by a static divisor. A remainder is `a − d × (a // d)`.

use super::Elaborator;
use crate::affine::Index;
use crate::diagnostic::Result;
use crate::limits;
use crate::source::Span;
use crate::traced::Int;
use crate::word::Predicate;

impl Elaborator<'_> {
    /// Rounds down, as the static operator does. The divisor is not 0.
    pub(super) fn floor_quotient(&mut self, dividend: &Index, divisor: &Int, span: Span) -> Result<Index> {
        if !divisor.is(Predicate::Gt, &0.into()) {
            divisor.record(Predicate::Lt, &0.into());
            let minus_one = Int::from(-1);
            return self.floor_quotient(&dividend.scaled(&minus_one)?, &divisor.times(&minus_one)?, span);
        }
        // As in `tile // t` where `tile` steps by `t`. A parameter that is 1 divides by chance alone.
        if divisor.value() > 1
            && let Some(quotient) = dividend.whole_quotient(divisor)?
        {
            return Ok(quotient);
        }
        let quotient = self.quotient(dividend.clone(), divisor, span)?;
        if divisor.value() > 1 {
            self.proc.quotients.extend(quotient.vars());
        }
        Ok(quotient)
    }

    /// Whether a product is kept affine. Rounds of a hash, each `x * large % modulus`, have small
    /// values but factors that soon overflow, so past any address they are left to a table.
    pub(super) fn stays_affine(&self, index: &Index, factor: &Int) -> bool {
        let is_small = |(_, own): &(_, Int)| {
            let product = i128::from(own.value()) * i128::from(factor.value());
            product.abs() <= limits::ADDRESS.into()
        };
        index.vars().all(|var| !self.proc.quotients.contains(&var)) || index.terms().iter().all(is_small)
    }
}
