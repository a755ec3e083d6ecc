//! Numbers as people read them.

/// Rounded to two significant figures, without an exponent: `0.00089`, `1.5`, `23000`.
pub fn two_figures(value: f64) -> String {
    let rounded: f64 = format!("{value:.1e}").parse().expect("a float's own text parses");
    let decimals = if rounded == 0.0 { 0.0 } else { 1.0 - rounded.abs().log10().floor() };
    format!("{rounded:.*}", decimals.max(0.0) as usize)
}
