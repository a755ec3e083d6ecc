//! The values that a sweep gives to one parameter.

use crate::support::limits;
use rung_lang::number::Number;
use rung_lang::{Cause, Diagnostic, Result};
use std::str::FromStr;

/// A range of reals that gives no step is cut into so many equal parts.
const REAL_PARTS: f64 = 20.0;
/// A real value is rounded to so many figures, so that three steps of 0.1 make 0.3.
const REAL_FIGURES: usize = 12;

/// Parsed from text such as `n=16..8192*2`.
#[derive(Clone, Debug, PartialEq)]
pub struct Range {
    /// Its name.
    pub parameter: String,
    /// Ascending.
    pub values: Vec<Number>,
}

/// `n=16..8192*2`, `n=100..1000+100`, `n=1..64`, `n=4,16,100` or `rate=0.5..2+0.25`. The end is included.
impl FromStr for Range {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Range> {
        let (parameter, parts) = text.split_once('=').ok_or_else(|| wrong(format!("`{text}` names no parameter")))?;
        let parts = parts.replace("**", "^").replace(" by ", "+");
        let parts: Vec<_> = parts.split(',').map(Part::new).collect();
        let has_reals = parts.iter().any(Part::has_reals);
        let mut values = Vec::new();
        for part in &parts {
            if has_reals {
                values.extend(reals(part)?.map(Number::Real).take(limits::SWEEP_VALUES + 1));
            } else {
                values.extend(integers(part)?.map(Number::Int).take(limits::SWEEP_VALUES + 1));
            }
            if values.len() > limits::SWEEP_VALUES {
                return Err(wrong(format!("a sweep may have at most {} values", limits::SWEEP_VALUES)));
            }
        }
        values.sort_unstable_by(|a, b| match (a, b) {
            (Number::Int(a), Number::Int(b)) => a.cmp(b),
            _ => a.real().total_cmp(&b.real()),
        });
        values.dedup();
        Ok(Range { parameter: parameter.trim().to_owned(), values })
    }
}

/// One item between commas.
struct Part<'a> {
    text: &'a str,
    first: &'a str,
    last: &'a str,
    /// With its `*` or `+`, or empty.
    stride: &'a str,
}

impl Part<'_> {
    fn new(text: &str) -> Part<'_> {
        let (first, rest) = text.split_once("..").unwrap_or((text, text));
        let (last, stride) = rest.split_at(rest.find(['*', '+']).unwrap_or(rest.len()));
        Part { text, first, last: last.trim_start_matches('='), stride }
    }

    /// A factor does not count, since whole numbers may grow by a tenth.
    fn has_reals(&self) -> bool {
        let step = self.stride.strip_prefix('+').unwrap_or_default();
        [self.first, self.last, step].iter().any(|field| field.contains(['.', 'e', 'E']) && real(field).is_ok())
    }

    fn factor(&self, is_start_positive: bool) -> Result<Option<f64>> {
        let Some(factor) = self.stride.strip_prefix('*') else { return Ok(None) };
        let factor = factor.trim().parse().ok().filter(|factor: &f64| *factor > 1.0 && is_start_positive);
        factor.map(Some).ok_or_else(|| wrong(format!("`{}` needs a factor above 1 and a start above 0", self.text)))
    }

    fn not_ascending(&self) -> Diagnostic {
        wrong(format!("`{}` does not ascend", self.text))
    }
}

/// Rounds away the error that repeated steps gather.
pub(crate) fn tidied(value: f64) -> f64 {
    to_figures(value, REAL_FIGURES)
}

pub(crate) fn to_figures(value: f64, figures: usize) -> f64 {
    format!("{value:.*e}", figures - 1).parse().expect("it is a number")
}

fn reals(part: &Part) -> Result<impl Iterator<Item = f64> + use<>> {
    let first = real(part.first)?;
    let last = real(part.last)?;
    let factor = part.factor(first > 0.0)?;
    let step = match part.stride.strip_prefix('+') {
        Some(step) => real(step)?,
        None if last > first => last / REAL_PARTS - first / REAL_PARTS,
        None => first.abs() + 1.0,
    };
    if step <= 0.0 || last < first {
        return Err(part.not_ascending());
    }
    let value = move |count: u32| match factor {
        Some(factor) => tidied(first * libm::pow(factor, count.into())),
        None => stepped(first, step, count),
    };
    Ok((0..).map(value).take_while(move |value| *value <= tidied(last)))
}

/// So many steps from a start. Where the two cancel, the result is exactly 0.
pub(crate) fn stepped(start: f64, step: f64, count: u32) -> f64 {
    let way = tidied(step * f64::from(count));
    if way == -tidied(start) { 0.0 } else { tidied(start + way) }
}

fn real(text: &str) -> Result<f64> {
    let value = text.trim().replace('_', "").parse().ok().filter(|value: &f64| value.is_finite());
    value.ok_or_else(|| wrong(format!("`{}` is not a number", text.trim())))
}

fn integers(part: &Part) -> Result<impl Iterator<Item = i64> + use<>> {
    let first = integer(part.first)?;
    let last = integer(part.last)?;
    let factor = part.factor(first > 0)?;
    let step = part.stride.strip_prefix('+').map_or(Ok(1), integer)?;
    if step < 1 || last < first {
        return Err(part.not_ascending());
    }
    let next = move |value: &i64| {
        let least = value.checked_add(step)?;
        match factor {
            Some(factor) if factor.fract() == 0.0 => value.checked_mul(factor as i64),
            Some(factor) => Some(least.max((*value as f64 * factor).round() as i64)),
            None => Some(least),
        }
    };
    Ok(std::iter::successors(Some(first), next).take_while(move |value| *value <= last))
}

fn integer(text: &str) -> Result<i64> {
    let (base, power) = text.split_once('^').unwrap_or((text, "1"));
    let value = || base.trim().replace('_', "").parse::<i64>().ok()?.checked_pow(power.trim().parse().ok()?);
    value().ok_or_else(|| wrong(format!("`{}` is not a whole number of 64 bits", text.trim().replace('^', "**"))))
}

fn wrong(message: String) -> Diagnostic {
    Cause::Usage
        .error(message)
        .hint("write `n=16..8192*2`, `n=100..1000+100`, `n=1..64`, `n=4,16,100` or `rate=0.5..2+0.25`")
}
