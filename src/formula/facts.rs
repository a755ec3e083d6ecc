//! Decisions about the size. Each is taken as it falls at one sample, and kept as a condition of the formula.

use super::form::{Atom, Form, Operator};
use num_rational::Ratio;
use num_traits::{CheckedAdd, CheckedMul, One, Signed, ToPrimitive, Zero};
use rung_lang::domain::Budget;
use rung_lang::limits::deeper;
use rung_lang::number::{Function, Number};
use rung_lang::traced::{Expression, Int, Symbol};
use rung_lang::{Cause, Diagnostic, Predicate, Result};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Demand {
    Zero,
    NotNegative,
    NotZero,
    Whole,
}

/// What must hold at one setting of the levels around it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Case {
    pub conditions: BTreeSet<(Demand, Form)>,
    /// For each, a count, and the cases of which one must hold at every level below it.
    pub levels: BTreeSet<(Form, Vec<Case>)>,
}

/// The size, then each level from the outermost.
pub type Point = [i64];

pub struct Facts {
    sample: Vec<i64>,
    /// Parallel to `sample`.
    cases: Vec<Case>,
    symbols: FxHashMap<Symbol, Form>,
    /// Expressions are shared, and all outlive this. Those with symbols are forgotten when a symbol changes.
    plain: FxHashMap<*const Expression, Form>,
    with_symbols: FxHashMap<*const Expression, Form>,
    pub budget: Budget,
}

pub fn unsupported(what: &str) -> Diagnostic {
    Cause::Unsupported.error(format!("no formula can be derived here: {what}"))
}

impl Demand {
    pub fn is_met(self, form: &Form, point: &Point) -> bool {
        evaluate(form, point).is_some_and(|value| match self {
            Demand::Zero => value.is_zero(),
            Demand::NotNegative => !value.is_negative(),
            Demand::NotZero => !value.is_zero(),
            Demand::Whole => value.is_integer(),
        })
    }
}

/// `None` where it is undefined or too large, which no condition tolerates.
pub fn evaluate(form: &Form, point: &Point) -> Option<Ratio<i128>> {
    fn of_atom(atom: &Atom, point: &Point) -> Option<i128> {
        match atom {
            Atom::Size => Some(point[0].into()),
            Atom::Level(level) => point.get(1 + *level as usize).map(|value| i128::from(*value)),
            Atom::Log(base, form) => {
                let value = evaluate(form, point).filter(Ratio::is_integer)?.to_integer();
                let exponent = value.checked_ilog(i128::from(*base))?;
                (i128::from(*base).pow(exponent) == value).then_some(exponent.into())
            }
            Atom::Power(prime, exponent) => i128::from(*prime).checked_pow(of_atom(exponent, point)?.try_into().ok()?),
            _ => None,
        }
    }
    form.terms().try_fold(Ratio::zero(), |total, (monomial, coefficient)| {
        let (mut top, mut bottom) = (coefficient.numer().to_i128()?, coefficient.denom().to_i128()?);
        for (atom, exponent) in monomial {
            let side = if *exponent > 0 { &mut top } else { &mut bottom };
            *side = CheckedMul::checked_mul(side, &of_atom(atom, point)?.checked_pow(exponent.unsigned_abs())?)?;
        }
        let term =
            if top.checked_rem(bottom)? == 0 { Ratio::from_integer(top / bottom) } else { Ratio::new(top, bottom) };
        match total.is_integer() && term.is_integer() {
            true => CheckedAdd::checked_add(total.numer(), term.numer()).map(Ratio::from_integer),
            false => total.checked_add(&term),
        }
    })
}

impl Facts {
    pub fn new(size: i64, budget: Budget) -> Facts {
        let (symbols, plain, with_symbols) = Default::default();
        Facts { sample: vec![size], cases: vec![Case::default()], symbols, plain, with_symbols, budget }
    }

    pub fn finish(mut self) -> Case {
        self.cases.swap_remove(0)
    }

    pub fn value(&self, form: &Form) -> Result<Ratio<i128>> {
        evaluate(form, &self.sample).ok_or_else(|| unsupported("a value has no form in the size"))
    }

    pub fn integer(&self, form: &Form) -> Result<i64> {
        let value = Some(self.value(form)?).filter(Ratio::is_integer).and_then(|value| value.to_integer().to_i64());
        value.ok_or_else(|| unsupported("a value is not a small integer"))
    }

    /// It goes to the outermost case that has all its levels.
    pub fn demand(&mut self, demand: Demand, form: Form) -> Result<()> {
        if !demand.is_met(&form, &self.sample) {
            return Err(unsupported("the levels do not all have one form"));
        }
        let has_fraction = |(monomial, coefficient): (&Vec<(Atom, i32)>, &num_rational::BigRational)| {
            !coefficient.is_integer()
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
            self.cases[depth].conditions.insert((demand, form));
        }
        Ok(())
    }

    /// Of a form that is a whole number.
    pub fn is_not_negative(&mut self, form: &Form) -> Result<bool> {
        let holds = !self.value(form)?.is_negative();
        self.demand(Demand::NotNegative, if holds { form.clone() } else { -form - &1.into() }).map(|()| holds)
    }

    pub fn is_zero(&mut self, form: &Form) -> Result<bool> {
        let holds = self.value(form)?.is_zero();
        self.demand(if holds { Demand::Zero } else { Demand::NotZero }, form.clone()).map(|()| holds)
    }

    pub fn pin(&mut self, form: &Form) -> Result<i64> {
        let value = self.integer(form)?;
        self.demand(Demand::Zero, form - &value.into()).map(|()| value)
    }

    /// `⌊dividend / divisor⌋`, by keeping the remainder as it is at the sample, or else the quotient.
    pub fn quotient(&mut self, dividend: &Form, divisor: &Form) -> Result<Form> {
        if !self.is_not_negative(divisor)? {
            return self.quotient(&-dividend, &-divisor);
        }
        let (top, bottom) = (self.integer(dividend)?, self.integer(divisor)?);
        let (whole, remainder) = (top.div_euclid(bottom.max(1)), top.rem_euclid(bottom.max(1)));
        let remainders = [Some(remainder.into()), (remainder == bottom - 1).then(|| divisor - &1.into())];
        let exact = remainders
            .into_iter()
            .flatten()
            .filter_map(|remainder: Form| Some((dividend - &remainder) * &divisor.inverse()?));
        let divides_by_size = |form: &Form| {
            form.terms().flat_map(|(monomial, _)| monomial).any(|(atom, exponent)| *atom == Atom::Size && *exponent < 0)
        };
        let quotient =
            exact.filter(|form| !divides_by_size(form)).min_by_key(|form| form.terms().len()).unwrap_or(whole.into());
        let remainder = dividend - &(&quotient * divisor);
        self.demand(Demand::Whole, quotient.clone())?;
        self.demand(Demand::NotNegative, divisor - &remainder - &1.into())?;
        self.demand(Demand::NotNegative, remainder).map(|()| quotient)
    }

    /// Decides an operator on arguments that follow no loop counter, and keeps any other as an atom.
    pub fn apply(&mut self, operator: Operator, arguments: Vec<Form>) -> Result<Form> {
        let (first, last) = (&arguments[0], &arguments[arguments.len() - 1]);
        match operator {
            Operator::Min | Operator::Max if !(first - last).has_counter() => {
                Ok(if self.is_not_negative(&(last - first))? == (operator == Operator::Min) { first } else { last }
                    .clone())
            }
            Operator::Quotient if !first.has_counter() => self.quotient(first, last),
            Operator::Holds if !first.has_counter() => Ok(i64::from(self.is_not_negative(first)?).into()),
            _ => Ok(Form::apply(operator, arguments)),
        }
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

    /// For decisions on which only the leading term rests.
    pub fn unrecorded<T>(&mut self, inside: impl FnOnce(&mut Facts) -> T) -> T {
        let blank = vec![Case::default(); self.cases.len()];
        let cases = std::mem::replace(&mut self.cases, blank);
        let result = inside(self);
        self.cases = cases;
        result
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

    pub fn bind(&mut self, symbol: Symbol, form: Form) {
        self.symbols.insert(symbol, form);
        self.with_symbols.clear();
    }

    pub fn unbind(&mut self, owner: u32) {
        self.symbols.retain(|symbol, _| symbol.owner != owner);
        self.with_symbols.clear();
    }

    pub fn of(&mut self, value: &Int) -> Result<Form> {
        if value.is_traced() { self.convert(&value.expression()) } else { Ok(value.value().into()) }
    }

    /// Adds a condition that elaboration recorded.
    pub fn impose(&mut self, condition: &Expression) -> Result<()> {
        let Expression::Apply(Function::Compare(predicate), sides) = condition else {
            unreachable!("conditions compare")
        };
        if sides[0] == sides[1] && self.is_real(&sides[0]) {
            return Ok(());
        }
        let holds = self.apply_function(Function::Compare(*predicate), sides)?;
        self.demand(Demand::NotZero, holds)
    }

    fn is_real(&self, expression: &Expression) -> bool {
        use Function::*;
        match expression {
            Expression::Literal(number) => number.integer().is_err(),
            Expression::Apply(Real | Sqrt | Exp | Log | Cos | Sin | Random, _) => true,
            Expression::Apply(Floor | Ceil | Compare(_) | And | Or | Not, _) => false,
            Expression::Apply(_, arguments) => {
                !self.is_known(expression) && arguments.iter().any(|argument| deeper(|| self.is_real(argument)))
            }
            _ => false,
        }
    }

    fn is_known(&self, expression: *const Expression) -> bool {
        self.plain.contains_key(&expression) || self.with_symbols.contains_key(&expression)
    }

    /// Of an integer expression.
    pub fn convert(&mut self, expression: &Arc<Expression>) -> Result<Form> {
        let (function, arguments) = match &**expression {
            Expression::Literal(number) => return number.integer().map(Form::from),
            Expression::Parameter(_) => return Ok(Atom::Size.into()),
            Expression::Symbol(symbol) => {
                return self
                    .symbols
                    .get(symbol)
                    .cloned()
                    .ok_or_else(|| unsupported("one level's placement follows another's"));
            }
            Expression::Apply(function, arguments) => (*function, arguments),
        };
        let key = Arc::as_ptr(expression);
        if let Some(known) = self.plain.get(&key).or(self.with_symbols.get(&key)) {
            return Ok(known.clone());
        }
        self.budget.spend(1)?;
        let form = deeper(|| self.apply_function(function, arguments))?;
        let is_plain = |argument: &Arc<Expression>| match &**argument {
            Expression::Apply(..) => self.plain.contains_key(&Arc::as_ptr(argument)),
            leaf => !matches!(leaf, Expression::Symbol(_)),
        };
        if arguments.iter().all(is_plain) { &mut self.plain } else { &mut self.with_symbols }.insert(key, form.clone());
        Ok(form)
    }

    fn apply_function(&mut self, function: Function, arguments: &[Arc<Expression>]) -> Result<Form> {
        use Function::*;
        if arguments.iter().any(|argument| self.is_real(argument)) {
            return self.pinned(function, arguments)?.integer().map(Form::from);
        }
        let forms = arguments.iter().map(|argument| self.convert(argument)).collect::<Result<Vec<_>>>()?;
        let (a, b) = (&forms[0], &forms[forms.len() - 1]);
        let truth = |holds: bool| Form::from(i64::from(holds));
        Ok(match function {
            Add => a + b,
            Sub => a - b,
            Mul => a * b,
            Neg => -a,
            Floor | Ceil => a.clone(),
            Div | FloorDiv | Mod => {
                let quotient = self.quotient(a, b)?;
                let remainder = a - &(&quotient * b);
                match function {
                    Div => self.demand(Demand::Zero, remainder).map(|()| quotient)?,
                    FloorDiv => quotient,
                    _ => remainder,
                }
            }
            Min => self.apply(Operator::Min, forms)?,
            Max => self.apply(Operator::Max, forms)?,
            Abs => self.apply(Operator::Max, vec![-a, a.clone()])?,
            Log2 => {
                let log = Form::log(2, a);
                self.demand(Demand::Whole, log.clone())?;
                self.demand(Demand::NotNegative, log.clone()).map(|()| log)?
            }
            Pow | ShiftLeft | ShiftRight => {
                let base = if function == Pow { a.clone() } else { 2.into() };
                self.demand(Demand::NotNegative, b.clone())?;
                let power = match base.integer().filter(|base| *base > 0).and_then(|base| Form::power(base, b)) {
                    Some(power) => power,
                    None => base.pow(
                        self.pin(b)?
                            .try_into()
                            .ok()
                            .filter(|exponent| *exponent <= 64)
                            .ok_or_else(|| unsupported("a large power"))?,
                    ),
                };
                match function {
                    Pow => power,
                    ShiftLeft => a * &power,
                    _ => self.quotient(a, &power)?,
                }
            }
            Compare(Predicate::Eq) => truth(self.is_zero(&(a - b))?),
            Compare(Predicate::Ne) => truth(!self.is_zero(&(a - b))?),
            Compare(Predicate::Ge) => truth(self.is_not_negative(&(a - b))?),
            Compare(Predicate::Lt) => truth(!self.is_not_negative(&(a - b))?),
            Compare(Predicate::Le) => truth(self.is_not_negative(&(b - a))?),
            Compare(Predicate::Gt) => truth(!self.is_not_negative(&(b - a))?),
            And => truth(!self.is_zero(a)? && !self.is_zero(b)?),
            Or => truth(!self.is_zero(a)? || !self.is_zero(b)?),
            Not => truth(self.is_zero(a)?),
            Select => if self.is_zero(a)? { b } else { &forms[1] }.clone(),
            _ => self.pinned(function, arguments)?.integer()?.into(),
        })
    }

    /// The value of a function that has no form, on the condition that its integer arguments keep theirs.
    fn pinned(&mut self, function: Function, arguments: &[Arc<Expression>]) -> Result<Number> {
        let number = |argument: &Arc<Expression>| match &**argument {
            Expression::Literal(number) => Ok(*number),
            Expression::Apply(function, inner) if self.is_real(argument) => deeper(|| self.pinned(*function, inner)),
            _ => self.convert(argument).and_then(|form| self.pin(&form)).map(Number::Int),
        };
        function.apply(&arguments.iter().map(number).collect::<Result<Vec<_>>>()?)
    }
}

impl Case {
    pub fn holds(&self, point: &mut Vec<i64>) -> bool {
        self.conditions.iter().all(|(demand, form)| demand.is_met(form, point))
            && self.levels.iter().all(|(count, cases)| {
                let count =
                    evaluate(count, point).filter(|count| count.denom().is_one()).map_or(0, |count| count.to_integer());
                // Neighbouring levels are usually in the same case, so the last one found is tried first.
                let mut recent = 0;
                (0..count as i64).all(|level| {
                    point.push(level);
                    let found =
                        (0..cases.len()).map(|at| (at + recent) % cases.len()).find(|at| cases[*at].holds(point));
                    point.pop();
                    found.inspect(|at| recent = *at).is_some()
                })
            })
    }
}
