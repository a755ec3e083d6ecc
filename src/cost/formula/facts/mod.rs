//! Decisions about the size. Each is taken as it falls at one sample, and kept as a condition of the formula.
//!
//! Invariant: every form handed out equals the value that it stands for at every size, and every setting of the open
//! levels, that meets the conditions gathered so far. The sample always meets them.
//!
//! For example, at the sample `n = 67`, `min(n, 8)` becomes `8` on the condition `n − 8 ≥ 0`, and `n // 8` becomes
//! `(n − 3)/8` on the condition that this is whole. The formula then holds for `n` = 11, 19, 27 and so on.

mod conversion;

use super::case::{Case, Demand, evaluate};
use super::form::{Atom, Form, Operator, Rational};
use crate::machine::Model;
use dashu_ratio::RBig;
use rung_lang::domain::Budget;
use rung_lang::traced::{Expression, Symbol};
use rung_lang::{Cause, Diagnostic, Result, limits};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Each unrelated test may multiply the terms of a weight.
const MOST_TERMS: u64 = 10_000;

/// A constant counts as a multiple of a length if it is off by less than one part in this many.
const NEAR_MULTIPLE: i64 = 4;

pub struct Facts {
    pub model: Model,
    sample: Vec<i64>,
    /// The size that was asked for, at which the formula must hold too.
    given: i64,
    /// Whether a condition that the formula will keep fails there.
    has_lost_given: bool,
    /// How many searches are open whose conditions may yet be dropped.
    asides: usize,
    /// Parallel to `sample`.
    cases: Vec<Case>,
    symbols: FxHashMap<Symbol, Form>,
    /// Expressions are shared, and all outlive this. Those with symbols are forgotten when a symbol changes.
    plain: FxHashMap<*const Expression, Form>,
    with_symbols: FxHashMap<*const Expression, Form>,
    reals: FxHashMap<*const Expression, bool>,
    pub budget: Budget,
    /// For closed sums. Past it the sums are left explicit, so running out refuses nothing.
    pub summing: Budget,
    /// Each length that was found to be a multiple of a tile that follows the size, with that tile.
    tiled: BTreeSet<(i64, Form)>,
}

pub fn unsupported(what: &str) -> Diagnostic {
    Cause::Unsupported.error(format!("no formula can be derived here: {what}"))
}

impl Facts {
    pub fn new(model: Model, size: i64, given: i64, budget: Budget) -> Facts {
        Facts {
            model,
            sample: vec![size],
            given,
            has_lost_given: false,
            asides: 0,
            cases: vec![Case::default()],
            symbols: FxHashMap::default(),
            plain: FxHashMap::default(),
            with_symbols: FxHashMap::default(),
            reals: FxHashMap::default(),
            summing: budget.clone(),
            tiled: BTreeSet::new(),
            budget,
        }
    }

    pub fn finish(mut self) -> Case {
        self.cases.swap_remove(0)
    }

    pub fn value(&self, form: &Form) -> Result<RBig> {
        evaluate(form, &self.sample).ok_or_else(|| unsupported("a value has no form in the size"))
    }

    pub fn integer(&self, form: &Form) -> Result<i64> {
        self.value(form)?.small_integer().ok_or_else(|| unsupported("a value is not a small integer"))
    }

    /// It goes to the outermost case that has all its levels.
    pub fn demand(&mut self, demand: Demand, form: Form) -> Result<()> {
        if !demand.is_met(&form, &self.sample) {
            return Err(unsupported("the levels do not all have one form"));
        }
        let has_fraction = |(monomial, coefficient): (&Vec<(Atom, i32)>, &RBig)| {
            !coefficient.is_int()
                || monomial
                    .iter()
                    .any(|(atom, exponent)| *exponent < 0 || atom.has(&|atom| matches!(atom, Atom::Log(..))))
        };
        let is_trivial = form.number().is_some()
            || match demand {
                Demand::Whole => !form.terms().any(has_fraction),
                Demand::NotNegative => form.terms().all(|(_, coefficient)| coefficient.is_positive()),
                _ => false,
            };
        if !is_trivial {
            let depth =
                (1..self.cases.len()).rfind(|depth| form.mentions(&Atom::Level(*depth as u32 - 1))).unwrap_or(0);
            self.keep(depth, demand, form);
        }
        Ok(())
    }

    fn keep(&mut self, depth: usize, demand: Demand, form: Form) {
        if depth == 0 && self.asides == 0 && self.given != self.sample[0] {
            self.has_lost_given |= !demand.is_met(&form, &[self.given]);
        }
        self.cases[depth].conditions.insert((demand, form));
    }

    /// Ends a derivation whose formula is already known not to hold at the size that was asked for.
    pub fn check_given(&self) -> Result<()> {
        if self.has_lost_given { Err(unsupported("the sample is unlike the given size")) } else { Ok(()) }
    }

    /// Of a form that is a whole number.
    pub fn is_not_negative(&mut self, form: &Form) -> Result<bool> {
        let holds = !self.value(form)?.is_negative();
        self.demand(Demand::NotNegative, if holds { form.clone() } else { -form - &1.into() })?;
        Ok(holds)
    }

    pub fn is_zero(&mut self, form: &Form) -> Result<bool> {
        let holds = self.value(form)?.is_zero();
        self.demand(if holds { Demand::Zero } else { Demand::NotZero }, form.clone())?;
        Ok(holds)
    }

    pub fn pin(&mut self, form: &Form) -> Result<i64> {
        let value = self.integer(form)?;
        self.demand(Demand::Zero, form - &value.into())?;
        Ok(value)
    }

    /// `⌊dividend / divisor⌋`, by keeping the remainder as it is at the sample, or else the quotient.
    pub fn quotient(&mut self, dividend: &Form, divisor: &Form) -> Result<Form> {
        if !self.is_not_negative(divisor)? {
            return self.quotient(&-dividend, &-divisor);
        }
        if let Some((tiles, rest)) = self.whole_tiles(dividend, divisor)? {
            return Ok(tiles + &self.quotient(&rest, divisor)?);
        }
        let top = self.integer(dividend)?;
        let bottom = self.integer(divisor)?;
        let whole = top.div_euclid(bottom.max(1));
        let remainder = top.rem_euclid(bottom.max(1));
        let remainders = [Some(remainder.into()), (remainder == bottom - 1).then(|| divisor - &1.into())];
        // Tiles that fit exactly are a family of sizes. Those that leave one certain remainder are not.
        let is_natural = |remainder: &Form, quotient: &Form| {
            !quotient.divides_by_size() || (remainder.integer().unwrap_or(0) == 0 && top.abs() <= limits::ADDRESS)
        };
        let exact = remainders.into_iter().flatten().filter_map(|remainder: Form| {
            (dividend - &remainder).over(divisor).filter(|quotient| is_natural(&remainder, quotient))
        });
        let quotient = exact.min_by_key(|form| form.terms().len()).unwrap_or(whole.into());
        let remainder = dividend - &(&quotient * divisor);
        let length =
            quotient.by_power(&Atom::Size).remove(&-1).map(|factor| factor * divisor * &Form::from(Atom::Size).pow(-1));
        let length = length.and_then(|length| length.integer()?.checked_abs());
        if let Some(length) = length.filter(|length| *length <= limits::ADDRESS) {
            self.tiled.insert((length, divisor.clone()));
        }
        self.demand(Demand::Whole, quotient.clone())?;
        self.demand(Demand::NotNegative, divisor - &remainder - &1.into())?;
        self.demand(Demand::NotNegative, remainder)?;
        Ok(quotient)
    }

    /// Takes from a dividend's constant the nearest multiple of a length that the divisor tiles, if that is not 0.
    fn whole_tiles(&mut self, dividend: &Form, divisor: &Form) -> Result<Option<(Form, Form)>> {
        let constant = dividend.parts().find_map(|part| part.integer());
        let Some(constant) = constant.filter(|constant| (-limits::ADDRESS..=limits::ADDRESS).contains(constant)) else {
            return Ok(None);
        };
        let lengths = self.tiled.iter().filter(|(_, tile)| tile == divisor).map(|(length, _)| *length);
        let nearest = lengths.map(|length| (constant.abs() + (length - 1) / 2) / length * length * constant.signum());
        // Far from a multiple, the constant is more likely another length.
        let is_near = |multiple: &i64| (constant - multiple).abs() < multiple.abs() / NEAR_MULTIPLE;
        let Some(multiple) = nearest.filter(is_near).min_by_key(|multiple| (constant - multiple).abs()) else {
            return Ok(None);
        };
        let tiles = divisor.pow(-1) * &multiple.into();
        self.demand(Demand::Whole, tiles.clone())?;
        Ok(Some((tiles, dividend - &multiple.into())))
    }

    /// Decides an operator on arguments that follow no loop counter, and keeps any other as an atom.
    pub fn apply(&mut self, operator: Operator, arguments: Vec<Form>) -> Result<Form> {
        let first = &arguments[0];
        let last = &arguments[arguments.len() - 1];
        match operator {
            Operator::Min | Operator::Max if !(first - last).has_counter() => {
                let is_ascending = self.is_not_negative(&(last - first))?;
                Ok(if is_ascending == (operator == Operator::Min) { first.clone() } else { last.clone() })
            }
            Operator::Quotient if !first.has_counter() => self.quotient(first, last),
            Operator::Quotient => match self.whole_tiles(first, last)?.unwrap_or_else(|| first.divided(last)) {
                (whole, rest) if !whole.is_zero() => Ok(whole + &self.apply(operator, vec![rest, last.clone()])?),
                _ => Ok(Form::apply(operator, arguments)),
            },
            Operator::Holds if !first.has_counter() => Ok(i64::from(self.is_not_negative(first)?).into()),
            _ => Ok(Form::apply(operator, arguments)),
        }
    }

    /// The product of two weights made of tests. Of tests that differ by a number only the strictest is kept, or a chain
    /// of `else if` would triple the terms with each link.
    pub fn both(&mut self, a: &Form, b: &Form) -> Result<Form> {
        let terms = (a.terms().len() * b.terms().len()) as u64;
        self.budget.spend(if terms > MOST_TERMS { u64::MAX } else { terms })?;
        let implies = |strict: &Atom, loose: &Atom| match (strict, loose) {
            (Atom::Apply(Operator::Holds, x), Atom::Apply(Operator::Holds, y)) => {
                (&y[0] - &x[0]).number().is_some_and(|slack| slack.is_positive())
            }
            _ => false,
        };
        let mut product = Form::default();
        for (monomial, coefficient) in (a * b).terms() {
            self.budget.spend(monomial.len().pow(2) as u64)?;
            let needed = monomial.iter().filter(|(atom, _)| !monomial.iter().any(|(other, _)| implies(other, atom)));
            let once = |(atom, exponent): &(Atom, i32)| {
                (atom.clone(), if matches!(atom, Atom::Apply(Operator::Holds, _)) { 1 } else { *exponent })
            };
            product += Form::term(needed.map(once).collect(), coefficient.clone());
        }
        Ok(product)
    }

    /// Starts the case of one level, at a sample of it, and returns the level's variable.
    pub fn open_level(&mut self, sample: i64) -> Atom {
        self.sample.push(sample);
        self.cases.push(Case::default());
        self.with_symbols.clear();
        Atom::Level(self.sample.len() as u32 - 2)
    }

    /// Whether a case of the innermost level holds at the sample.
    pub fn meets(&mut self, case: &Case) -> bool {
        case.holds(&mut self.sample)
    }

    /// Runs a search without imposing its conditions, which are returned.
    pub fn aside<T>(&mut self, search: impl FnOnce(&mut Facts) -> T) -> (T, Vec<Case>) {
        let blank = vec![Case::default(); self.cases.len()];
        let cases = std::mem::replace(&mut self.cases, blank);
        self.asides += 1;
        let found = search(self);
        self.asides -= 1;
        (found, std::mem::replace(&mut self.cases, cases))
    }

    /// Runs a search whose conditions narrow the formula's range only if it succeeds.
    pub fn attempt<T>(&mut self, search: impl FnOnce(&mut Facts) -> Option<T>) -> Option<T> {
        let (found, added) = self.aside(search);
        if found.is_some() {
            for (depth, added) in added.into_iter().enumerate().take(self.cases.len()) {
                for (demand, form) in added.conditions {
                    self.keep(depth, demand, form);
                }
            }
        }
        found
    }

    pub fn close_level(&mut self) -> Case {
        self.sample.pop();
        self.with_symbols.clear();
        self.cases.pop().expect("a level is open")
    }

    pub fn demand_levels(&mut self, count: Form, mut cases: Vec<Case>) -> Result<()> {
        self.demand(Demand::NotNegative, count.clone())?;
        self.demand(Demand::Whole, count.clone())?;
        cases.sort();
        cases.dedup();
        self.cases.last_mut().expect("the top case stays").levels.insert((count, cases));
        Ok(())
    }
}
