//! Indices in C. They are `int` wherever bounds allow, since a GPU's registers have 32 bits.

use super::{Printer, bases};
use crate::ir::*;
use rung_lang::maps::BitMap;

/// A term of a sum: its factor, and the text of what it multiplies.
pub type Term = (i64, String);

/// `suffix` follows every number.
pub fn sum_text(terms: &[Term], constant: i64, suffix: &str) -> String {
    let mut parts = Vec::new();
    for (factor, text) in terms {
        let size = factor.unsigned_abs();
        let part = if size == 1 && suffix.is_empty() { text.clone() } else { format!("{size}{suffix}*{text}") };
        parts.push((*factor < 0, part));
    }
    if constant != 0 || parts.is_empty() {
        parts.push((constant < 0, format!("{}{suffix}", constant.unsigned_abs())));
    }
    parts.sort_by_key(|(is_negative, _)| *is_negative);
    let signed = |(is_negative, part): &(bool, String)| format!("{}{part}", if *is_negative { '-' } else { '+' });
    parts.iter().map(signed).collect::<String>().trim_start_matches('+').to_owned()
}

/// Whether every partial sum of a form, and one more, fits in an `int`.
pub fn is_narrow(vars: &Vars, form: &Form) -> bool {
    let size = |&(var, factor): &(Var, i64)| {
        let Interval { low, high } = vars.range(var);
        u128::from(factor.unsigned_abs()) * u128::from(low.unsigned_abs().max(high.unsigned_abs()).max(1))
    };
    let total = form.terms().iter().map(size).fold(form.constant.unsigned_abs().into(), u128::saturating_add);
    total < i32::MAX as u128
}

/// Forms that are all not negative exactly where `test` is not.
pub fn conditions(vars: &Vars, test: &Form) -> Vec<Form> {
    if let &[(var, 1)] = test.terms()
        && let Definition::Min(a, b) = vars.definition(var)
    {
        let operands = [a, b].map(|operand| operand.clone() + test.constant);
        let open = operands.iter().filter(|operand| operand.fixed().is_none_or(|value| value < 0));
        return open.flat_map(|operand| conditions(vars, operand)).collect();
    }
    vec![test.clone()]
}

impl Printer<'_> {
    pub(super) fn index(&self, form: &Form) -> String {
        let terms = self.terms(form);
        if is_narrow(&self.unit.vars, form) {
            return sum_text(&terms, form.constant, "");
        }
        // Forms wrap, which in C only unsigned numbers may.
        format!("(long long)({})", sum_text(&terms, form.constant, "ull"))
    }

    /// Whether a form is not negative.
    pub(super) fn test(&self, test: &Form) -> String {
        let one = |form: &Form| {
            if !is_narrow(&self.unit.vars, form) {
                return format!("{}>=0", self.index(form));
            }
            let (greater, lesser): (Vec<_>, Vec<_>) = self.terms(form).into_iter().partition(|(factor, _)| *factor > 0);
            let lesser: Vec<_> = lesser.into_iter().map(|(factor, text)| (-factor, text)).collect();
            if lesser.is_empty() {
                return format!("{}>={}", sum_text(&greater, 0, ""), -form.constant);
            }
            format!("{}<{}", sum_text(&lesser, 0, ""), sum_text(&greater, form.constant + 1, ""))
        };
        conditions(&self.unit.vars, test).iter().map(one).collect::<Vec<_>>().join("&&")
    }

    pub(super) fn type_of(&self, var: Var) -> &'static str {
        if is_narrow(&self.unit.vars, &var.into()) { "int" } else { "long long" }
    }

    /// Such as the counter of a loop that runs once, which is not written as a loop.
    pub(super) fn is_zero(&self, var: Var) -> bool {
        self.unit.vars.range(var).as_point() == Some(0)
    }

    fn terms(&self, form: &Form) -> Vec<Term> {
        let text = |var: Var| match (self.vars.get(&var), self.unit.vars.definition(var)) {
            (Some(name), _) => name.clone(),
            (None, Definition::Quotient(..) | Definition::Map(BitMap::Xor, ..)) => format!("({})", self.derived(var)),
            (None, _) => self.derived(var),
        };
        let mut terms = Vec::new();
        let mut rest = form.clone();
        if let Some((factor, base)) = bases::within(self.bases.keys(), form) {
            terms.push((factor, self.bases[base].clone()));
            rest = rest - base.clone() * factor;
        }
        let open = rest.terms().iter().filter(|(var, _)| !self.is_zero(*var));
        terms.extend(open.map(|&(var, factor)| (factor, text(var))));
        terms
    }

    /// In parentheses, unless it is one variable.
    fn operand(&self, form: &Form) -> String {
        let is_variable = form.constant == 0 && matches!(self.terms(form)[..], [(1, _)]);
        if is_variable { self.index(form) } else { format!("({})", self.index(form)) }
    }

    pub(super) fn derived(&self, var: Var) -> String {
        match self.unit.vars.definition(var) {
            Definition::Counter(_) | Definition::Given => unreachable!("{var:?} is not in scope"),
            Definition::Min(a, b) => format!("min({},{})", self.index(a), self.index(b)),
            Definition::Quotient(a, divisor) if self.unit.vars.lower(a) >= 0 => {
                format!("{}/{divisor}", self.operand(a))
            }
            Definition::Quotient(a, divisor) => format!("floored({},{divisor})", self.index(a)),
            Definition::Map(BitMap::Xor, index, mask, size) => {
                format!("({}^{})&{}", self.operand(index), self.operand(mask), size - 1)
            }
            Definition::Map(BitMap::Gray, index, _, size) => format!("gray({}&{})", self.operand(index), size - 1),
            Definition::Map(BitMap::Reverse, index, _, size) => {
                format!("({})reversed({},{})", self.type_of(var), self.index(index), size.trailing_zeros())
            }
            Definition::Product(..) => unreachable!("only the host shares nests"),
            Definition::Lookup(table, index) => {
                format!("({})entry({},{})", self.type_of(var), self.arrays[table], self.index(index))
            }
        }
    }
}
