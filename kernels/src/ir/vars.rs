//! What each variable means, and the bounds that follow from it.
//!
//! A definition names earlier variables only. A derived variable belongs to no statement: it is
//! computed wherever it is used, so statements can move freely.

use super::{ArrayId, Form, WINDOW_WORDS};
use rung_lang::affine::{Derived, Interval, Linear, Var};
use rung_lang::maps::BitMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Definition {
    /// Runs from 0 up to this many trips.
    Counter(Form),
    /// An argument of a function.
    Given,
    Min(Form, Form),
    /// Rounds down. The divisor is positive.
    Quotient(Form, i64),
    Map(BitMap, Form, Form, i64),
    /// A count of steps times a stride that a caller gives. Only the host's shared nests have it.
    Product(Form, Form),
    /// An entry of a constant array.
    Lookup(ArrayId, Form),
}

#[derive(Default)]
pub struct Vars {
    facts: Vec<Facts>,
    derived: FxHashMap<Definition, Var>,
    lookups: FxHashMap<ArrayId, Table>,
}

struct Table {
    entries: Arc<[u32]>,
    /// Holds them all.
    range: Interval,
}

struct Facts {
    definition: Definition,
    range: Interval,
    /// A value from the middle of a run, for estimates.
    typical: i64,
    /// The counters and arguments that its value follows.
    roots: SmallVec<[Var; 2]>,
    /// Definitions visited to compute it.
    size: u32,
}

/// Substitutions tried for one bound.
const BOUND_STEPS: u32 = 48;
/// Substitution stops before a coefficient passes this, so that no form wraps.
const SAFE: u128 = 1 << 50;
/// No value of a checked program comes near this.
const HUGE: i128 = (1 << 62) - 1;

impl Definition {
    pub fn operands(&self) -> impl Iterator<Item = &Form> {
        let (first, second) = match self {
            Definition::Counter(_) | Definition::Given => (None, None),
            Definition::Min(a, b) | Definition::Product(a, b) | Definition::Map(_, a, b, _) => (Some(a), Some(b)),
            Definition::Quotient(a, _) | Definition::Lookup(_, a) => (Some(a), None),
        };
        first.into_iter().chain(second)
    }
}

impl Vars {
    pub fn count(&self) -> usize {
        self.facts.len()
    }

    pub fn definition(&self, var: Var) -> &Definition {
        &self.facts[var.index()].definition
    }

    pub fn range(&self, var: Var) -> Interval {
        self.facts[var.index()].range
    }

    pub fn roots<'a>(&'a self, form: &'a Form) -> impl Iterator<Item = Var> + 'a {
        form.vars().flat_map(|var| self.facts[var.index()].roots.iter().copied())
    }

    pub fn follows(&self, form: &Form, root: Var) -> bool {
        self.roots(form).any(|other| other == root)
    }

    /// How much a form grows with each step of a counter, if that is constant.
    pub fn stride(&self, form: &Form, counter: Var) -> Option<i64> {
        let hides_it = |var: Var| var != counter && self.facts[var.index()].roots.contains(&counter);
        if form.vars().any(hides_it) { None } else { Some(form.coefficient(counter)) }
    }

    pub fn typical(&self, form: &Form) -> i64 {
        form.evaluate_with(|var| self.facts[var.index()].typical)
    }

    pub fn size(&self, form: &Form) -> u32 {
        form.vars().fold(0, |sum, var| sum.saturating_add(self.facts[var.index()].size))
    }

    pub fn counter(&mut self, trips: &Form) -> Var {
        let range = Interval::below(self.upper(trips).max(1));
        let typical = (self.typical(trips).max(1) - 1) / 2;
        self.push(Definition::Counter(trips.clone()), range, typical)
    }

    pub fn given(&mut self, range: Interval) -> Var {
        self.push(Definition::Given, range, range.low.midpoint(range.high))
    }

    pub fn min(&mut self, a: Form, b: Form) -> Form {
        let difference = self.bounds(&(a.clone() - &b));
        if difference.high <= 0 {
            return a;
        }
        if difference.low >= 0 {
            return b;
        }
        let of_a = self.bounds(&a);
        let of_b = self.bounds(&b);
        let range = Interval { low: of_a.low.min(of_b.low), high: of_a.high.min(of_b.high) };
        self.derive(Definition::Min(a, b), range)
    }

    pub fn max(&mut self, a: Form, b: Form) -> Form {
        -self.min(-a, -b)
    }

    pub fn quotient(&mut self, a: Form, divisor: i64) -> Form {
        let mut whole = Form::default();
        for &(var, factor) in a.terms() {
            if factor % divisor == 0 {
                whole = whole + Form::from(var) * (factor / divisor);
            }
        }
        let rest = a - whole.clone() * divisor;
        let Interval { low, high } = self.bounds(&rest);
        let range = Interval { low: low.div_euclid(divisor), high: high.div_euclid(divisor) };
        whole + self.derive(Definition::Quotient(rest, divisor), range)
    }

    /// It must be a distance within one array.
    pub fn product(&mut self, steps: Form, stride: Form) -> Form {
        if let Some(steps) = steps.fixed() {
            return stride * steps;
        }
        self.derive(Definition::Product(steps, stride), Interval { low: -WINDOW_WORDS, high: WINDOW_WORDS })
    }

    pub fn map(&mut self, map: BitMap, index: Form, mask: Form, size: i64) -> Form {
        let indices = self.bounds(&index);
        let masks = self.bounds(&mask);
        let within = indices.low >= 0 && indices.high < size;
        if map == BitMap::Xor
            && within
            && let Some(mask) = masks.as_point()
        {
            // A mask that keeps or flips all the bits that vary is affine.
            let mask = mask & (size - 1);
            let varying = (indices.high as u64 + 1).next_power_of_two() as i64 - 1;
            if mask & varying == 0 {
                return index + mask;
            }
            if mask & varying == varying {
                return -index + mask;
            }
        }
        let [first, second] = [Var(0), Var(1)].map(Linear::var);
        let derived = Derived::Map { map, index: first, mask: second, size };
        let range = derived.range(|var| [indices, masks][var.index()]);
        let range = range.unwrap_or(Interval::below(size));
        self.derive(Definition::Map(map, index, mask, size), range)
    }

    /// Makes a constant array known to `lookup`.
    pub fn add_table(&mut self, array: ArrayId, entries: Arc<[u32]>) {
        let points = entries.iter().map(|&entry| Interval::point(entry.into()));
        let range = points.reduce(Interval::hull).unwrap_or(Interval::point(0));
        self.lookups.insert(array, Table { entries, range });
    }

    pub fn lookup(&mut self, array: ArrayId, index: Form) -> Form {
        self.derive(Definition::Lookup(array, index), self.lookups[&array].range)
    }

    /// The same function of other operands.
    pub fn redefine(&mut self, var: Var, mut operand: impl FnMut(&mut Vars, &Form) -> Form) -> Form {
        match self.definition(var).clone() {
            Definition::Counter(_) | Definition::Given => var.into(),
            Definition::Min(a, b) => {
                let a = operand(self, &a);
                let b = operand(self, &b);
                self.min(a, b)
            }
            Definition::Quotient(a, divisor) => {
                let a = operand(self, &a);
                self.quotient(a, divisor)
            }
            Definition::Product(steps, stride) => {
                let steps = operand(self, &steps);
                let stride = operand(self, &stride);
                self.product(steps, stride)
            }
            Definition::Map(map, index, mask, size) => {
                let index = operand(self, &index);
                let mask = operand(self, &mask);
                self.map(map, index, mask, size)
            }
            Definition::Lookup(array, index) => {
                let index = operand(self, &index);
                self.lookup(array, index)
            }
        }
    }

    /// The value of a form, given those of the counters and arguments.
    pub fn evaluate(&self, form: &Form, values: &[i64]) -> i64 {
        self.evaluate_with(form, &|var| values[var.index()])
    }

    pub fn evaluate_with(&self, form: &Form, root: &impl Fn(Var) -> i64) -> i64 {
        form.evaluate_with(|var| {
            let derived = self.apply(self.definition(var), |form| self.evaluate_with(form, root));
            derived.unwrap_or_else(|| root(var))
        })
    }

    fn apply(&self, definition: &Definition, value: impl Fn(&Form) -> i64) -> Option<i64> {
        Some(match definition {
            Definition::Counter(_) | Definition::Given => return None,
            Definition::Min(a, b) => value(a).min(value(b)),
            Definition::Quotient(a, divisor) => value(a).div_euclid(*divisor),
            Definition::Product(steps, stride) => value(steps).wrapping_mul(value(stride)),
            Definition::Map(map, index, mask, size) => map.apply(value(index), value(mask), *size),
            Definition::Lookup(array, index) => {
                let entry = self.lookups[array].entries.get(value(index) as usize);
                entry.map_or(0, |&entry| entry.into())
            }
        })
    }

    fn derive(&mut self, definition: Definition, range: Interval) -> Form {
        let typical = self.apply(&definition, |form| self.typical(form));
        let typical = typical.expect("the variable is derived");
        if definition.operands().all(|form| form.fixed().is_some()) {
            return typical.into();
        }
        if let Some(value) = range.as_point() {
            return value.into();
        }
        if let Some(&var) = self.derived.get(&definition) {
            return var.into();
        }
        let var = self.push(definition.clone(), range, typical);
        self.derived.insert(definition, var);
        var.into()
    }

    fn push(&mut self, definition: Definition, range: Interval, typical: i64) -> Var {
        let var = Var(self.facts.len() as u32);
        let all_roots = definition.operands().flat_map(|form| self.roots(form));
        let mut roots: SmallVec<[Var; 2]> = all_roots.collect();
        roots.sort_unstable();
        roots.dedup();
        if roots.is_empty() {
            roots.push(var);
        }
        let size = definition.operands().map(|form| self.size(form)).fold(1, u32::saturating_add);
        self.facts.push(Facts { definition, range, typical, roots, size });
        var
    }

    /// Holds every value that a form takes inside the loops of its counters.
    pub fn bounds(&self, form: &Form) -> Interval {
        Interval { low: self.lower(form), high: self.upper(form) }
    }

    /// Whether bounds show that two forms are never equal.
    pub fn differ(&self, a: &Form, b: &Form) -> bool {
        let difference = self.bounds(&(a.clone() - b));
        difference.low > 0 || difference.high < 0
    }

    pub fn lower(&self, form: &Form) -> i64 {
        -self.upper(&-form.clone())
    }

    pub fn upper(&self, form: &Form) -> i64 {
        let mut steps = BOUND_STEPS;
        self.eliminate(form, &mut steps).clamp(-HUGE, HUGE) as i64
    }

    /// Bounds a form by replacing its latest variable with that variable's own bound, which may
    /// cancel others.
    fn eliminate(&self, form: &Form, steps: &mut u32) -> i128 {
        let extreme = |var, factor: i64| {
            let range = self.range(var);
            if factor > 0 { range.high } else { range.low }
        };
        let mut boxed = i128::from(form.constant);
        for &(var, factor) in form.terms() {
            boxed = boxed.saturating_add(i128::from(factor) * i128::from(extreme(var, factor)));
        }
        // A lone variable has nothing to cancel.
        let &[_, .., (var, factor)] = form.terms() else { return boxed };
        if *steps == 0 || boxed.unsigned_abs() >= SAFE {
            return boxed;
        }
        *steps -= 1;

        let mut with = |value: Form, factor: i64| {
            let is_safe = |part: i64| (i128::from(part) * i128::from(factor)).unsigned_abs() < SAFE;
            if !is_safe(value.constant) || !value.terms().iter().all(|&(_, part)| is_safe(part)) {
                return boxed;
            }
            self.eliminate(&(form.without(var) + value * factor), steps)
        };
        boxed.min(match self.definition(var) {
            Definition::Counter(trips) if factor > 0 => with(trips.clone() - 1, factor),
            Definition::Min(a, b) => {
                let with_a = with(a.clone(), factor);
                let with_b = with(b.clone(), factor);
                if factor > 0 { with_a.min(with_b) } else { with_a.max(with_b) }
            }
            Definition::Quotient(a, divisor) if factor % divisor == 0 => {
                let remainder = if factor > 0 { 0 } else { divisor - 1 };
                with(a.clone() - remainder, factor / divisor)
            }
            _ => with(extreme(var, factor).into(), factor),
        })
    }
}
