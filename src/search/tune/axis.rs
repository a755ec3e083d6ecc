//! The values that one parameter may take in a search.

use crate::search::sweep::{Range, stepped, to_figures};
use crate::support::limits;
use rung_lang::number::Number;
use rung_lang::program::{Parameter, RealRange, Setting};

/// A range of reals without a step is tried at about so many values.
const REAL_VALUES: u32 = 200;
/// Those are rounded to at least so many figures.
const LEAST_FIGURES: usize = 2;

/// A search holds a mark on each axis: the value itself if the axis is stepped, and else its position in the list.
pub struct Axis {
    pub name: String,
    /// The program's own value.
    pub start: f64,
    values: Values,
}

enum Values {
    Stepped {
        first: i128,
        step: i128,
        count: i128,
    },
    /// Ascending.
    Listed(Vec<Number>),
}

impl Axis {
    /// None for a parameter without a range. One that the caller gives replaces the declared one.
    pub fn of(parameter: &Parameter, given: &[Range]) -> Option<Axis> {
        let Setting::Number(start) = parameter.value else { return None };
        let given = given.iter().rfind(|range| range.parameter == *parameter.name && !range.values.is_empty());
        let values = match (given, parameter.real_range, parameter.range) {
            (Some(range), ..) => Values::Listed(range.values.clone()),
            (None, Some(range), _) => Values::Listed(reals(range, start.real())),
            (None, None, range) => {
                let [first, end, step] =
                    <[i64; 3]>::from(range.filter(|(first, end, _)| first != end)?).map(i128::from);
                Values::Stepped { first, step, count: (end - first) / step }
            }
        };
        Some(Axis { name: parameter.name.to_string(), start: start.real(), values })
    }

    pub fn count(&self) -> i128 {
        match &self.values {
            Values::Stepped { count, .. } => *count,
            Values::Listed(values) => values.len() as i128,
        }
    }

    pub fn is_real(&self) -> bool {
        matches!(self.number(self.at(0)), Number::Real(_))
    }

    /// The mark at a position, or at the nearer end.
    pub fn at(&self, position: i128) -> i64 {
        let position = position.clamp(0, self.count() - 1);
        match &self.values {
            Values::Stepped { first, step, .. } => (first + position * step) as i64,
            Values::Listed(_) => position as i64,
        }
    }

    /// The mark so many positions further on.
    pub fn moved(&self, mark: i64, positions: i128) -> i64 {
        match &self.values {
            Values::Stepped { first, step, .. } => self.at((i128::from(mark) - first) / step + positions),
            Values::Listed(_) => self.at(i128::from(mark) + positions),
        }
    }

    pub fn number(&self, mark: i64) -> Number {
        match &self.values {
            Values::Stepped { .. } => Number::Int(mark),
            Values::Listed(values) => values[mark as usize],
        }
    }

    pub fn nearest(&self, value: f64) -> i64 {
        match &self.values {
            Values::Stepped { first, step, .. } => self.at(((value - *first as f64) / *step as f64).round() as i128),
            Values::Listed(values) => {
                let above = values.partition_point(|own| own.real() < value) as i128;
                let [lower, upper] = [above - 1, above].map(|position| self.at(position));
                let distance = |mark| (self.number(mark).real() - value).abs();
                if distance(lower) <= distance(upper) { lower } else { upper }
            }
        }
    }

    /// From 0 at the first value to 1 at the last, and logarithmic if all are positive.
    pub fn fraction(&self, mark: i64) -> f64 {
        let values = [self.at(0), self.at(self.count()), mark].map(|mark| self.number(mark).real());
        let [first, last, own] =
            if values.iter().take(2).all(|end| *end > 0.0) { values.map(libm::log) } else { values };
        if first == last { 0.0 } else { (own - first) / (last - first) }
    }
}

/// With the program's own value, if the range has room for it.
fn reals(RealRange { start, end, step }: RealRange, own: f64) -> Vec<Number> {
    let widest_step = end / limits::SWEEP_VALUES as f64 - start / limits::SWEEP_VALUES as f64;
    let mut values: Vec<_> = match step.filter(|step| *step >= widest_step) {
        Some(step) => (0..=limits::SWEEP_VALUES as u32)
            .map(|count| stepped(start, step, count))
            .take_while(|value| *value < end)
            .collect(),
        None => {
            let between = |count: u32| {
                let part = f64::from(count) / f64::from(REAL_VALUES);
                if start > 0.0 { start * libm::pow(end / start, part) } else { start * (1.0 - part) + end * part }
            };
            let rounded = (1..REAL_VALUES).map(|count| roundest(between(count), between(count + 1) - between(count)));
            rounded.chain([own]).filter(|value| (start..end).contains(value)).collect()
        }
    };
    values.push(start);
    values.sort_by(f64::total_cmp);
    values.dedup();
    values.into_iter().map(Number::Real).collect()
}

/// The number of fewest figures within half the spacing.
fn roundest(value: f64, spacing: f64) -> f64 {
    let mut choices = (LEAST_FIGURES..f64::DIGITS as usize).map(|figures| to_figures(value, figures));
    choices.find(|choice| (choice - value).abs() <= spacing / 2.0).unwrap_or(value)
}
