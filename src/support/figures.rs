//! Numbers as people read them.

use dashu_int::IBig;

/// A count with its thousands set apart.
pub fn grouped(count: impl ToString) -> String {
    let mut text = count.to_string();
    for comma in (1..text.len().saturating_sub(2)).rev().step_by(3) {
        text.insert(comma, ',');
    }
    text
}

/// The same for a figure that may have decimals.
pub fn grouped_figure(figure: &str) -> String {
    let (whole, decimals) = figure.split_at(figure.find('.').unwrap_or(figure.len()));
    grouped(whole) + decimals
}

pub fn ratio(part: &IBig, whole: &IBig) -> f64 {
    part.to_f64().value() / whole.to_f64().value()
}

/// Rounded to two significant figures, without an exponent: `0.00089`, `1.5`, `23000`.
pub fn two_figures(value: f64) -> String {
    let rounded: f64 = format!("{value:.1e}").parse().expect("a float's own text parses");
    let decimals = if rounded == 0.0 { 0.0 } else { 1.0 - rounded.abs().log10().floor() };
    format!("{rounded:.*}", decimals.max(0.0) as usize)
}

/// Femtojoules in millijoules, or femtoseconds in milliseconds, to two significant figures.
pub fn millis(femtos: &IBig) -> String {
    two_figures(femtos.to_f64().value() / 1e12)
}
