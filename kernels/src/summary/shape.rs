//! The axes of a buffer or a view, and the subscripts that a flat offset stands for.

use super::region::{DEPTH, Kind, Ranges, Subscripts, kind};
use rung_lang::affine::Form;

#[derive(Clone, PartialEq)]
pub struct Shape {
    pub lengths: Vec<i64>,
    pub strides: Vec<i64>,
}

impl Shape {
    pub fn row_major(lengths: &[i64]) -> Shape {
        let strides = (1..=lengths.len()).map(|after| lengths[after..].iter().product());
        Shape { lengths: lengths.to_vec(), strides: strides.collect() }
    }

    pub fn offset(&self, subscripts: &[Form]) -> Form {
        let steps = subscripts.iter().zip(&self.strides).map(|(subscript, &stride)| subscript.clone() * stride);
        steps.fold(Form::default(), |sum, step| sum + step)
    }

    /// Subscripts that give this offset and stay in bounds. Any that do are the right ones, since
    /// the cells of a view are distinct. The offset may follow the axes of a view of `lengths`.
    pub fn subscripts(&self, offset: &Form, lengths: &[i64], ranges: &Ranges) -> Option<Subscripts> {
        let mut order: Vec<usize> = (0..self.lengths.len()).filter(|&at| self.lengths[at] > 1).collect();
        order.sort_by_key(|&at| -self.strides[at]);
        if self.lengths.len() > DEPTH || order.iter().any(|&at| self.strides[at] <= 0) {
            return None;
        }
        let mut subscripts: Subscripts = self.lengths.iter().map(|_| Form::default()).collect();
        for &(var, factor) in offset.terms() {
            let mut rest = factor;
            for &at in &order {
                subscripts[at] = Form::from(var) * (rest / self.strides[at]) + &subscripts[at];
                rest %= self.strides[at];
            }
        }

        // The constant is shared out at the corner where each subscript is least.
        let mut corner = i128::from(offset.constant);
        let extremes: Vec<_> = subscripts.iter().map(|subscript| extremes(subscript, lengths, ranges)).collect();
        for &at in &order {
            corner = corner.checked_add(extremes[at].0.checked_mul(self.strides[at].into())?)?;
        }
        for &at in &order {
            let (least, greatest) = extremes[at];
            let first = corner / i128::from(self.strides[at]);
            corner %= i128::from(self.strides[at]);
            if first < 0 || greatest.saturating_sub(least) >= i128::from(self.lengths[at]) - first {
                return None;
            }
            subscripts[at].constant = (first - least).try_into().ok()?;
        }
        (self.offset(&subscripts) == *offset).then_some(subscripts)
    }
}

fn extremes(form: &Form, lengths: &[i64], ranges: &Ranges) -> (i128, i128) {
    let mut named = form.clone();
    let mut below = 0;
    let mut above = 0;
    for &(var, factor) in form.terms() {
        if let Kind::Axis(at) = kind(var) {
            let reach = i128::from(factor) * i128::from(lengths[at] - 1);
            below += reach.min(0);
            above += reach.max(0);
            named.take(var);
        }
    }
    let (least, greatest) = ranges.extremes(&named);
    (least.saturating_add(below), greatest.saturating_add(above))
}
