//! What a cell holds after some code, in terms of what cells held before it.

use super::region::{Ranges, Region, Subscripts, axis, term};
use rung_lang::Op;
use rung_lang::affine::{Form, Var};
use rung_lang::program::Root;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Load(Load),
    Bits(u32),
    Apply(Op, Vec<Value>),
    /// The first value, with the terms of each stretch added to it one by one.
    Sum(Box<Value>, Vec<Stretch>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Load {
    pub root: Root,
    pub subscripts: Subscripts,
}

/// Terms that differ only in their subscripts. Inside the terms of `depth` other stretches, they
/// are numbered by `term(depth)`. A lone term does not name that variable.
#[derive(Clone, Debug, PartialEq)]
pub struct Stretch {
    /// `Add` or `Sub`, or one of the sums of bits, `Or` and `Xor`.
    pub op: Op,
    pub count: i64,
    pub term: Value,
}

impl Value {
    /// The operands must hold no stretch of more than one term, whose variable would change.
    pub fn apply(op: Op, mut operands: Vec<Value>) -> Value {
        if !matches!(op, Op::Add | Op::Sub | Op::Or | Op::Xor) {
            return Value::Apply(op, operands);
        }
        let term = operands.remove(1);
        Value::Sum(Box::new(operands.remove(0)), vec![Stretch { op, count: 1, term }])
    }

    pub fn size(&self) -> usize {
        match self {
            Value::Load(_) | Value::Bits(_) => 1,
            Value::Apply(_, operands) => 1 + operands.iter().map(Value::size).sum::<usize>(),
            Value::Sum(first, stretches) => {
                let terms: usize = stretches.iter().map(|stretch| 1 + stretch.term.size()).sum();
                first.size() + terms
            }
        }
    }

    /// How many sums lie in one another's terms.
    pub fn depth(&self) -> usize {
        match self {
            Value::Load(_) | Value::Bits(_) => 0,
            Value::Apply(_, operands) => operands.iter().map(Value::depth).max().unwrap_or(0),
            Value::Sum(first, stretches) => {
                let of_terms = stretches.iter().map(|stretch| 1 + stretch.term.depth());
                of_terms.fold(first.depth(), usize::max)
            }
        }
    }

    /// The operations that it takes to compute.
    pub fn work(&self) -> f64 {
        match self {
            Value::Load(_) | Value::Bits(_) => 0.0,
            Value::Apply(_, operands) => 1.0 + operands.iter().map(Value::work).sum::<f64>(),
            Value::Sum(first, stretches) => {
                let of_stretch = |stretch: &Stretch| stretch.count as f64 * (1.0 + stretch.term.work());
                first.work() + stretches.iter().map(of_stretch).sum::<f64>()
            }
        }
    }

    /// Each load, with the counts of the stretches around it.
    pub fn loads(&self) -> Vec<(&Load, Vec<i64>)> {
        let mut loads = Vec::new();
        self.add_loads(&mut Vec::new(), &mut loads);
        loads
    }

    fn add_loads<'a>(&'a self, counts: &mut Vec<i64>, loads: &mut Vec<(&'a Load, Vec<i64>)>) {
        match self {
            Value::Load(load) => loads.push((load, counts.clone())),
            Value::Bits(_) => {}
            Value::Apply(_, operands) => {
                for operand in operands {
                    operand.add_loads(counts, loads);
                }
            }
            Value::Sum(first, stretches) => {
                first.add_loads(counts, loads);
                for stretch in stretches {
                    counts.push(stretch.count);
                    stretch.term.add_loads(counts, loads);
                    counts.pop();
                }
            }
        }
    }

    /// With each load replaced, given the counts of the stretches around it. Stretches that then
    /// continue one another are joined.
    pub fn replace_loads(&self, replace: &mut impl FnMut(&Load, &[i64]) -> Option<Value>) -> Option<Value> {
        self.replace_within(&mut Vec::new(), replace)
    }

    fn replace_within(
        &self,
        counts: &mut Vec<i64>,
        replace: &mut impl FnMut(&Load, &[i64]) -> Option<Value>,
    ) -> Option<Value> {
        match self {
            Value::Load(load) => replace(load, counts),
            Value::Bits(_) => Some(self.clone()),
            Value::Apply(op, operands) => {
                let operands = operands.iter().map(|operand| operand.replace_within(counts, replace));
                Some(Value::Apply(*op, operands.collect::<Option<_>>()?))
            }
            Value::Sum(first, stretches) => {
                let (first, mut joined) = match first.replace_within(counts, replace)? {
                    Value::Sum(first, earlier) => (first, earlier),
                    other => (Box::new(other), Vec::new()),
                };
                for stretch in stretches {
                    counts.push(stretch.count);
                    let replaced = stretch.term.replace_within(counts, replace);
                    counts.pop();
                    let next = Stretch { op: stretch.op, count: stretch.count, term: replaced? };
                    append(&mut joined, next, term(counts.len()));
                }
                Some(Value::Sum(first, joined))
            }
        }
    }

    /// With all variables replaced at once.
    pub fn replace_vars(&self, replace: impl Fn(Var) -> Form) -> Value {
        let mut value = self.clone();
        for subscript in value.subscripts_mut() {
            *subscript = subscript.replace_vars(&replace);
        }
        value
    }

    pub fn with(&self, var: Var, form: Form) -> Value {
        self.replace_vars(|other| if other == var { form.clone() } else { other.into() })
    }

    fn subscripts_mut(&mut self) -> Vec<&mut Form> {
        match self {
            Value::Load(load) => load.subscripts.iter_mut().collect(),
            Value::Bits(_) => Vec::new(),
            Value::Apply(_, operands) => operands.iter_mut().flat_map(Value::subscripts_mut).collect(),
            Value::Sum(first, stretches) => {
                let terms = stretches.iter_mut().flat_map(|stretch| stretch.term.subscripts_mut());
                first.subscripts_mut().into_iter().chain(terms).collect()
            }
        }
    }

    /// The value that is this one for the first `length` values of `var`, and `next` for the
    /// `next_length` after those.
    pub fn continued(&self, length: i64, next: &Value, next_length: i64, var: Var) -> Option<Value> {
        let mut whole = self.clone();
        let mut second = next.clone();
        // Where neither part moves, the step is the distance between them.
        for (own, other) in whole.subscripts_mut().into_iter().zip(second.subscripts_mut()) {
            if length == 1 {
                let step = (other.without(var) - &*own).fixed()?;
                *own = Form::from(var) * step + &*own;
            }
        }
        let position = if next_length == 1 { length.into() } else { Form::from(var) + length };
        (whole.with(var, position) == *next).then_some(whole)
    }

    /// The same value with `outer` and `inner` as the digits of one number, which is called `inner`.
    /// `inner` takes `base` values.
    pub fn with_digits_joined(&self, outer: Var, inner: Var, base: i64) -> Option<Value> {
        if base == 1 {
            return Some(self.with(outer, inner.into()));
        }
        let joined = self.with(outer, 0.into());
        (joined.with(inner, Form::from(outer) * base + inner) == *self).then_some(joined)
    }
}

fn append(stretches: &mut Vec<Stretch>, next: Stretch, var: Var) {
    if let Some(last) = stretches.last_mut()
        && last.op == next.op
        && let Some(count) = last.count.checked_add(next.count)
        && let Some(term) = last.term.continued(last.count, &next.term, next.count, var)
    {
        *last = Stretch { op: next.op, count, term };
    } else {
        stretches.push(next);
    }
}

impl Load {
    /// The box around all that it reads, for a region of these extents and inside stretches of these
    /// counts.
    pub fn region(&self, extents: &[i64], counts: &[i64]) -> Region {
        let axes = extents.iter().enumerate().map(|(at, &extent)| (axis(at), extent));
        let terms = counts.iter().enumerate().map(|(depth, &count)| (term(depth), count));
        let mut region = Region::cell(self.root, self.subscripts.clone());
        for (var, count) in axes.chain(terms) {
            region = region.swept(var, count);
        }
        region
    }

    /// Whether it reads, for each cell of a region, that cell itself.
    pub fn is_own_cell(&self, region: &Region) -> bool {
        *self == Load::own_cell(region)
    }

    pub fn own_cell(region: &Region) -> Load {
        let mut subscripts = region.origin.clone();
        for (at, subscript) in subscripts.iter_mut().enumerate() {
            if region.extents[at] > 1 {
                *subscript = Form::from(axis(at)) + &*subscript;
            }
        }
        Load { root: region.root, subscripts }
    }

    pub fn may_touch(&self, extents: &[i64], counts: &[i64], other: &Region, ranges: &Ranges) -> bool {
        self.root == other.root && self.region(extents, counts).may_meet(other, ranges)
    }
}
