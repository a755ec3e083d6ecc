//! A sweep on logarithmic axes: energy with its floors, and beside it their ratio or a learner's error.

use super::svg::{Anchor, FAINT, INK, MUTED, Point, Svg, power_of_ten, shortened};
use crate::machine::Model;
use crate::search::sweep::{self, Crossover, Series, Sweep, to_figures};
use dashu_int::IBig;
use libm::{exp10, log10};

/// Okabe and Ito's colours, which stay apart under colour blindness.
const COLOURS: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const FLOOR_COLOUR: &str = "#999999";
const WIDTH: f64 = 960.0;
const TOP: f64 = 76.0;
const BOTTOM: f64 = 396.0;
const ROW: f64 = 18.0;
/// With more points than this, a curve has no dots.
const DOTTED: usize = 40;
const LISTED_CROSSOVERS: usize = 8;
/// A floor that is always further below its curve than this logarithm would flatten the curves, and is left out.
const FURTHEST_FLOOR: f64 = 1.5;
/// The room that the label of a tick needs.
const LETTER_WIDTH: f64 = 7.5;
const LABEL_HEIGHT: f64 = 14.0;

/// Values that are not positive have no place on these axes, and are left out.
pub fn curves(sweep: &Sweep) -> String {
    let over = shortened(&sweep.range.parameter, 30);
    let mut svg = Svg::titled(&format!("Energy on {} against {over}", sweep.model.name()));
    let gather = |height: &dyn Fn(&sweep::Point) -> Option<f64>| -> Vec<Vec<Point>> {
        sweep.series.iter().map(|series| curve(sweep, series, height)).collect()
    };
    let energies = gather(&|point| Some(real(&point.energy)));
    let mut floors = gather(&|point| Some(real(&point.floor.as_ref().ok()?.energy)));
    let ratios = gather(&|point| Some(point.floor.as_ref().ok()?.ratio(&point.energy)));
    let errors = gather(&|point| Some(100.0 * (1.0 - point.accuracy.as_ref()?.share())));
    let [has_ratio, has_error] = [&ratios, &errors].map(|curves| curves.iter().any(|curve| !curve.is_empty()));
    for (floor, ratio) in floors.iter_mut().zip(&ratios) {
        if ratio.iter().all(|(_, height)| *height > FURTHEST_FLOOR) {
            floor.clear();
        }
    }
    let has_floor = floors.iter().any(|floor| !floor.is_empty());
    let crossovers = sweep.crossovers();

    let right = if has_ratio || has_error { 460.0 } else { 920.0 };
    let axes = Axes::around(76.0, right, energies.iter().chain(&floors).flatten());
    axes.draw(&mut svg, if sweep.model == Model::Dally { "Energy" } else { "Energy (fJ)" }, &over);
    for floor in floors.iter() {
        svg.line(&axes.place_all(floor), FLOOR_COLOUR, 1.5, true);
    }
    axes.plot(&mut svg, &energies);
    for crossing in crossovers.iter().filter_map(|crossover| crossing(sweep, crossover)) {
        svg.circle(axes.place(crossing), 6.0, "none", INK);
    }
    if has_error {
        let axes = Axes::around(540.0, 920.0, errors.iter().flatten());
        axes.draw(&mut svg, "Error on pilot draws (%)", &over);
        axes.plot(&mut svg, &errors);
    } else if has_ratio {
        let level: Vec<_> = floors.iter().flatten().map(|(x, _)| (*x, 0.0)).collect();
        let axes = Axes::around(540.0, 920.0, ratios.iter().flatten().chain(&level));
        axes.draw(&mut svg, "Energy over its floor", &over);
        if has_floor {
            svg.line(&[(axes.left, BOTTOM), (axes.right, BOTTOM)], FLOOR_COLOUR, 1.5, true);
        }
        axes.plot(&mut svg, &ratios);
    }
    let height = legend(&mut svg, sweep, &crossovers, has_floor);
    svg.finish((WIDTH, height))
}

fn real(count: &IBig) -> f64 {
    count.to_f64().value()
}

/// In logarithms.
fn curve(sweep: &Sweep, series: &Series, height: &dyn Fn(&sweep::Point) -> Option<f64>) -> Vec<Point> {
    let points = sweep.range.values.iter().zip(&series.points);
    let points = points.filter_map(|(x, point)| Some((log10(x.real()), log10(height(point.as_ref().ok()?)?))));
    points.filter(|(x, y)| x.is_finite() && y.is_finite()).collect()
}

/// Where the two straight lines meet.
fn crossing(sweep: &Sweep, &Crossover { cheaper, dearer, before, from }: &Crossover) -> Option<Point> {
    let height = |series: usize, at: usize| Some(log10(real(&sweep.series[series].points[at].as_ref().ok()?.energy)));
    let [x0, x1] = [before, from].map(|at| log10(sweep.range.values[at].real()));
    let y0 = height(cheaper, before)?;
    let y1 = height(cheaper, from)?;
    let above = y0 - height(dearer, before)?;
    let below = height(dearer, from)? - y1;
    let along = above / (above + below);
    Some((x0 + along * (x1 - x0), y0 + along * (y1 - y0))).filter(|(x, y)| x.is_finite() && y.is_finite())
}

/// Returns the height of the picture.
fn legend(svg: &mut Svg, sweep: &Sweep, crossovers: &[Crossover], has_floor: bool) -> f64 {
    let y = |row: usize| BOTTOM + 62.0 + ROW * row as f64;
    let mut keys = Vec::new();
    for (series, colour) in sweep.series.iter().zip(COLOURS.iter().cycle()) {
        let mut classes: Vec<_> =
            series.points.iter().flatten().flat_map(|point| &point.floor).map(|floor| floor.class.name()).collect();
        classes.dedup();
        let floor = if classes.is_empty() { String::new() } else { format!(" ({} floor)", classes.join(", then ")) };
        keys.push((*colour, false, shortened(&(shortened(&sweep.title(series), 36) + &floor), 56)));
    }
    if has_floor {
        keys.push((FLOOR_COLOUR, true, "floors".to_owned()));
    }
    for (row, (colour, dashed, text)) in keys.iter().enumerate() {
        svg.line(&[(76.0, y(row) - 4.0), (102.0, y(row) - 4.0)], colour, 2.0, *dashed);
        svg.text((110.0, y(row)), Anchor::Start, INK, text);
    }
    let mut notes: Vec<_> = crossovers.iter().take(LISTED_CROSSOVERS).map(|one| sweep.describe(one)).collect();
    if crossovers.len() > LISTED_CROSSOVERS {
        notes.push(format!("and {} more", crossovers.len() - LISTED_CROSSOVERS));
    }
    for (row, note) in notes.iter().enumerate() {
        svg.circle((500.0, y(row) - 4.0), 5.0, "none", INK);
        svg.text((512.0, y(row)), Anchor::Start, INK, &shortened(note, 70));
    }
    y(keys.len().max(notes.len()))
}

/// A pair of axes. Their ends are logarithms.
struct Axes {
    left: f64,
    right: f64,
    x: [f64; 2],
    y: [f64; 2],
}

impl Axes {
    fn around<'a>(left: f64, right: f64, points: impl Iterator<Item = &'a Point>) -> Axes {
        let (xs, ys): (Vec<f64>, Vec<f64>) = points.copied().unzip();
        let ends = |values: &[f64]| {
            let [low, high] = [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick).unwrap_or(0.0));
            [low, high.max(low + 0.01)]
        };
        let [low, high] = ends(&ys);
        Axes { left, right, x: ends(&xs), y: [low, high + 0.04 * (high - low)] }
    }

    fn place(&self, (x, y): Point) -> Point {
        let along = |value: f64, [low, high]: [f64; 2]| (value - low) / (high - low);
        (self.left + (self.right - self.left) * along(x, self.x), BOTTOM - (BOTTOM - TOP) * along(y, self.y))
    }

    fn place_all(&self, points: &[Point]) -> Vec<Point> {
        points.iter().map(|point| self.place(*point)).collect()
    }

    fn draw(&self, svg: &mut Svg, heading: &str, over: &str) {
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

    fn plot(&self, svg: &mut Svg, curves: &[Vec<Point>]) {
        for (curve, colour) in curves.iter().zip(COLOURS.iter().cycle()) {
            let points = self.place_all(curve);
            svg.line(&points, colour, 2.0, false);
            if points.len() <= DOTTED {
                for point in points {
                    svg.circle(point, 2.0, colour, colour);
                }
            }
        }
    }
}

/// At most so many round values between two logarithms, each with its label.
fn ticks([low, high]: [f64; 2], most: usize) -> Vec<(f64, String)> {
    let decades = low.floor() as i32..=high.floor() as i32;
    let multiples: Vec<f64> = match high - low {
        span if 3.0 * span > most as f64 => vec![1.0],
        1.0.. => vec![1.0, 2.0, 5.0],
        0.4.. => vec![1.0, 1.5, 2.0, 3.0, 5.0, 7.0],
        _ => (100..1000).map(|hundredths| f64::from(hundredths) / 100.0).collect(),
    };
    let all = decades.flat_map(|decade| multiples.iter().map(move |multiple| (*multiple, decade)));
    let mut within: Vec<_> = all
        .filter(|(multiple, decade)| (low - 1e-9..=high).contains(&(log10(*multiple) + f64::from(*decade))))
        .collect();
    let hundredths = |multiple: f64| (multiple * 100.0).round() as u32;
    for round in [2, 10, 20, 100] {
        if within.len() > most && multiples.len() > 6 {
            within.retain(|(multiple, _)| hundredths(*multiple).is_multiple_of(round));
        }
    }
    let label = |(multiple, decade): (f64, i32)| match decade {
        _ if multiple == 1.0 => power_of_ten(decade),
        0..=4 => (f64::from(hundredths(multiple)) * exp10(decade.into()).round() / 100.0).to_string(),
        -3..0 => to_figures(multiple * exp10(decade.into()), 3).to_string(),
        _ => format!("{multiple}e{decade}"),
    };
    let every = within.len().div_ceil(most).max(1);
    within.into_iter().step_by(every).map(|tick| (log10(tick.0) + f64::from(tick.1), label(tick))).collect()
}
