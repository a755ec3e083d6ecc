//! Logarithmic axes, their ticks, and the curves on them.

use super::svg::{Anchor, FAINT, INK, MUTED, Point, Svg, power_of_ten};
use libm::{exp10, log10};
use std::ops::RangeInclusive;

/// Okabe and Ito's colours, which stay apart under colour blindness.
const COLOURS: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const TOP: f64 = 76.0;
pub const BOTTOM: f64 = 396.0;
/// With more points than this, a curve has no dots.
const DOTTED: usize = 40;
/// The room that the label of a tick needs.
const LETTER_WIDTH: f64 = 7.5;
const LABEL_HEIGHT: f64 = 14.0;
/// In decades, around a single value.
const LONE_SPAN: f64 = 0.3;
/// A shorter upright axis would need labels too long for the margin.
const LEAST_HEIGHT: f64 = 1e-3;
/// A level axis is as narrow as its values, unless the errors of their logarithms would show.
const LEAST_WIDTH: f64 = 1e-9;
/// Below so many decades an axis is nearly linear, and its ticks are evenly spaced.
const NEARLY_LINEAR: f64 = 0.4;
/// Numbers of these decades are written without an exponent.
const PLAIN_DECADES: RangeInclusive<i32> = -3..=4;

/// The colour of a curve, and whether it is dashed, as it is when the colours come round again.
pub fn style(number: usize) -> (&'static str, bool) {
    (COLOURS[number % COLOURS.len()], number / COLOURS.len() % 2 == 1)
}

/// A pair of axes. Their ends are logarithms.
pub struct Axes {
    pub left: f64,
    pub right: f64,
    x: [f64; 2],
    y: [f64; 2],
}

impl Axes {
    pub fn around<'a>(left: f64, right: f64, points: impl Iterator<Item = &'a Point>) -> Axes {
        let (xs, ys): (Vec<f64>, Vec<f64>) = points.copied().unzip();
        let [low, high] = ends(&ys, LEAST_HEIGHT);
        Axes { left, right, x: ends(&xs, LEAST_WIDTH), y: [low, high + 0.04 * (high - low)] }
    }

    pub fn place(&self, (x, y): Point) -> Point {
        let along = |value: f64, [low, high]: [f64; 2]| (value - low) / (high - low);
        (self.left + (self.right - self.left) * along(x, self.x), BOTTOM - (BOTTOM - TOP) * along(y, self.y))
    }

    pub fn place_all(&self, points: &[Point]) -> Vec<Point> {
        points.iter().map(|point| self.place(*point)).collect()
    }

    pub fn draw(&self, svg: &mut Svg, heading: &str, over: &str) {
        svg.heading((self.left, TOP - 12.0), 13, heading);
        let mut free_from = f64::MIN;
        for (at, label) in ticks(self.x, 7) {
            let (x, _) = self.place((at, 0.0));
            let half_width = LETTER_WIDTH * (label.chars().count() + 1) as f64 / 2.0;
            if x - half_width < free_from {
                continue;
            }
            free_from = x + half_width;
            svg.line(&[(x, TOP), (x, BOTTOM)], FAINT, 1.0, false);
            svg.text((x, BOTTOM + 16.0), Anchor::Middle, MUTED, &label);
        }
        let mut free_above = f64::MAX;
        for (at, label) in ticks(self.y, 14) {
            let (_, y) = self.place((0.0, at));
            if y > free_above {
                continue;
            }
            free_above = y - LABEL_HEIGHT;
            svg.line(&[(self.left, y), (self.right, y)], FAINT, 1.0, false);
            svg.text((self.left - 6.0, y + 4.0), Anchor::End, MUTED, &label);
        }
        svg.line(&[(self.left, TOP), (self.left, BOTTOM)], MUTED, 1.0, false);
        svg.text(((self.left + self.right) / 2.0, BOTTOM + 34.0), Anchor::Middle, INK, over);
    }

    pub fn plot(&self, svg: &mut Svg, curves: &[Vec<Point>]) {
        for (number, curve) in curves.iter().enumerate() {
            let (colour, is_dashed) = style(number);
            let points = self.place_all(curve);
            svg.line(&points, colour, 2.0, is_dashed);
            if points.len() <= DOTTED {
                for point in points {
                    svg.circle(point, 2.0, colour, colour);
                }
            }
        }
    }
}

/// The lowest and the highest value, moved apart if they are closer than `least`.
fn ends(values: &[f64], least: f64) -> [f64; 2] {
    let [low, high] = [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick).unwrap_or(0.0));
    let span = if low == high { LONE_SPAN } else { least };
    let margin = (span - (high - low)).max(0.0) / 2.0;
    [low - margin, high + margin]
}

/// At most so many round values between two logarithms, each with its label.
fn ticks([low, high]: [f64; 2], most: usize) -> Vec<(f64, String)> {
    let multiples: &[f64] = match high - low {
        ..NEARLY_LINEAR => return even_ticks([low, high], most),
        span if 3.0 * span > most as f64 => &[1.0],
        1.0.. => &[1.0, 2.0, 5.0],
        _ => &[1.0, 1.5, 2.0, 3.0, 5.0, 7.0],
    };
    let mut ticks = Vec::new();
    for decade in low.floor() as i32..=high.floor() as i32 {
        for multiple in multiples {
            let at = log10(*multiple) + f64::from(decade);
            if (low - LEAST_WIDTH..=high).contains(&at) {
                let text = if *multiple == 1.0 { power_of_ten(decade) } else { label(multiple * 10.0, decade - 1) };
                ticks.push((at, text));
            }
        }
    }
    let every = ticks.len().div_ceil(most).max(1);
    ticks.into_iter().step_by(every).collect()
}

/// The multiples of a step, which is 1, 2 or 5 times a power of ten.
fn even_ticks([low, high]: [f64; 2], most: usize) -> Vec<(f64, String)> {
    let least_step = (exp10(high) - exp10(low)) / (most - 1) as f64;
    let exponent = log10(least_step).floor() as i32;
    let unit = exp10(exponent.into());
    let step = [1.0, 2.0, 5.0].into_iter().find(|step| step * unit >= least_step).unwrap_or(10.0);
    // A tick at an end stays, however its logarithm was rounded.
    let slack = (high - low) / 1e3;
    let first = (exp10(low - slack) / (step * unit)).ceil() as u64;
    let last = (exp10(high + slack) / (step * unit)).floor() as u64;
    let units = (first..=last).map(|count| count as f64 * step);
    units.map(|units| (log10(units * unit), label(units, exponent))).collect()
}

/// A whole number times ten to a power, in the fewest digits.
fn label(units: f64, exponent: i32) -> String {
    let value: f64 = format!("{units}e{exponent}").parse().expect("a float's own text parses");
    let plain = value.to_string();
    let scientific = format!("{value:e}");
    let is_plain = PLAIN_DECADES.contains(&(log10(value).floor() as i32)) || plain.len() <= scientific.len();
    if is_plain { plain } else { scientific }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_range_has_ticks_that_are_where_their_labels_say() {
        for start in [3e-7, 0.02, 1.0, 64.0, 1e5, 3.19e19] {
            for factor in [1.0, 1.000_001, 1.000_1, 1.01, 1.3, 2.4, 2.6, 9.0, 11.0, 300.0, 1e12] {
                for (least, most) in [(LEAST_WIDTH, 7), (LEAST_HEIGHT, 14)] {
                    let [low, high] = ends(&[log10(start), log10(start * factor)], least);
                    let ticks = ticks([low, high], most);
                    assert!((2..=most).contains(&ticks.len()), "{start} {factor}: {ticks:?}");
                    for (at, label) in ticks {
                        assert!((log10(label.parse().unwrap()) - at).abs() < (high - low) / 1e4, "{label}");
                        assert!(least == LEAST_WIDTH || label.len() <= "1.0002e19".len(), "{label}");
                    }
                }
            }
        }
    }
}
