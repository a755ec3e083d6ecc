//! Guesses the iteration of a write that hits the same cell as a read: the digits of the offset in the write's strides.

use crate::affine::{Derived, Interval, Linear, Var};
use crate::diagnostic::Result;
use crate::domain::Domain;

pub struct Guess<'a> {
    pub write: &'a Domain,
    pub known: &'a [Option<Linear>],
    /// For dimensions that do not move the offset, whether to take the last iteration or the first.
    pub latest: bool,
}

impl Guess<'_> {
    /// The forms over `read`, which gains dimensions, that are all at least 0 where the guess is right.
    pub fn conditions(&self, read: &mut Domain) -> Result<Vec<Linear>> {
        let write = self.write;
        let mut values = self.known.to_vec();
        self.solve_offset(&mut values, read)?;
        for var in write.vars() {
            if values[var.index()].is_none() {
                values[var.index()] = Some(self.extreme(var, &values, read)?);
            }
        }
        let value = |var: Var| values[var.index()].as_ref().expect("all were guessed");
        let miss = write.value.compose(value)?.minus(&read.value)?;
        let mut conditions = vec![miss.scaled(&-1)?, miss];
        for var in write.vars() {
            let Interval { low, high } = write.range(var);
            conditions.extend([value(var).clone().offset(-low)?, Linear::of(high).minus(value(var))?]);
        }
        for constraint in &write.constraints {
            conditions.push(constraint.compose(value)?);
        }
        Ok(conditions)
    }

    /// Guesses the dimensions that move the offset, from the largest stride down.
    fn solve_offset(&self, values: &mut [Option<Linear>], read: &mut Domain) -> Result<()> {
        let write = self.write;
        let mut digits: Vec<_> =
            write.value.terms().iter().filter(|(var, _)| values[var.index()].is_none()).copied().collect();
        digits.sort_by_key(|(_, stride)| std::cmp::Reverse(stride.abs()));
        for &(var, stride) in &digits {
            let range = write.range(var);
            values[var.index()] = Some(Linear::of(if stride > 0 { range.low } else { range.high }));
        }
        let mut base = write.value.compose(|var| values[var.index()].as_ref().expect("set above"))?;
        let mut target = read.value.clone();
        for (at, &(var, stride)) in digits.iter().enumerate() {
            let size = stride.abs();
            let sweep =
                |(var, stride): &(Var, i64)| i128::from(stride.abs()) * i128::from(write.range(*var).count() - 1);
            let (whole, part) = divide(&base, size, false)?;
            let (least, greatest) = read.extremes(&part);
            // If the finer digits cannot carry, the read's own quotient serves, and writes that differ by a column share it.
            let carries = least < 0 || greatest + digits[at + 1..].iter().map(sweep).sum::<i128>() >= size.into();
            if carries {
                target = target.minus(&part)?;
            }
            let quotient = quotient(&target, size, read)?;
            target.add_scaled(&quotient, &-size)?;
            base = if carries { Linear::default() } else { part };
            values[var.index()].as_mut().expect("set above").add_scaled(&quotient.minus(&whole)?, &stride.signum())?;
        }
        Ok(())
    }

    /// The first or last value of a dimension that the constraints allow, given those guessed so far.
    fn extreme(&self, var: Var, values: &[Option<Linear>], read: &mut Domain) -> Result<Linear> {
        let (range, sign) = (self.write.range(var), if self.latest { -1 } else { 1 });
        let mut extreme = Linear::of(if self.latest { range.high } else { range.low });
        for constraint in self.write.constraints.iter().filter(|constraint| constraint.coefficient(var) * sign > 0) {
            let mut others = constraint.clone();
            let factor = others.take(var).expect("filtered above");
            if others.vars().all(|other| values[other.index()].is_some()) {
                let others = others.compose(|other| values[other.index()].as_ref().expect("tested above"))?;
                let bound = quotient(&others, factor.abs(), read)?.scaled(&-sign)?;
                extreme =
                    read.define(if self.latest { Derived::Min(extreme, bound) } else { Derived::Max(extreme, bound) })?;
            }
        }
        Ok(extreme)
    }
}

/// `(whole, part)` with `form = divisor × whole + part`.
fn divide(form: &Linear, divisor: i64, to_nearest: bool) -> Result<(Linear, Linear)> {
    let mut whole = Linear::of(form.constant.div_euclid(divisor));
    for &(var, factor) in form.terms() {
        let rounds_away = to_nearest && (factor % divisor).abs() > divisor / 2;
        whole.add_term(var, factor / divisor + if rounds_away { factor.signum() } else { 0 })?;
    }
    let mut part = form.clone();
    part.add_scaled(&whole, &-divisor).map(|()| (whole, part))
}

/// `⌊form / divisor⌋`, with a new dimension only where no affine form serves.
fn quotient(form: &Linear, divisor: i64, domain: &mut Domain) -> Result<Linear> {
    for to_nearest in [false, true] {
        let (whole, part) = divide(form, divisor, to_nearest)?;
        if let Some(carry) = Derived::Quotient(part, divisor).range(|var| domain.range(var))?.as_point() {
            return whole.offset(carry);
        }
    }
    let (whole, part) = divide(form, divisor, false)?;
    whole.plus(&domain.define(Derived::Quotient(part, divisor))?)
}
