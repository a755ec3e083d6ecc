//! A sweep on logarithmic axes: energy with its floors, and beside it their ratio or a learner's error.

use super::axes::{Axes, BOTTOM, style};
use super::svg::{Anchor, INK, Point, Svg, shortened};
use crate::machine::Model;
use crate::search::sweep::{self, Crossover, Series, Sweep};
use dashu_int::IBig;
use libm::log10;

const FLOOR_COLOUR: &str = "#999999";
const WIDTH: f64 = 960.0;
const ROW: f64 = 18.0;
const LISTED_CROSSOVERS: usize = 8;
/// A floor is left out if the curves would keep less than this share of the height.
const LEAST_HEIGHT_OF_CURVES: f64 = 0.8;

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
    floors.retain(|floor| !floor.is_empty() && is_near(floor, &energies));
    let mut has_floor = !floors.is_empty();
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
        let mut level: Vec<_> = ratios.iter().flatten().map(|(x, _)| (*x, 0.0)).collect();
        if !is_near(&level, &ratios) {
            level.clear();
        }
        let axes = Axes::around(540.0, 920.0, ratios.iter().flatten().chain(&level));
        axes.draw(&mut svg, "Energy over its floor", &over);
        if let Some(point) = level.first() {
            let (_, y) = axes.place(*point);
            svg.line(&[(axes.left, y), (axes.right, y)], FLOOR_COLOUR, 1.5, true);
            has_floor = true;
        }
        axes.plot(&mut svg, &ratios);
    }
    let height = legend(&mut svg, sweep, &crossovers, has_floor);
    svg.finish((WIDTH, height))
}

/// Whether a floor can be drawn without flattening the curves.
fn is_near(floor: &[Point], curves: &[Vec<Point>]) -> bool {
    let heights = || curves.iter().flatten().map(|(_, y)| *y);
    let top = heights().fold(f64::MIN, f64::max);
    let bottom = heights().fold(f64::MAX, f64::min);
    let lowest = floor.iter().map(|(_, y)| *y).fold(bottom, f64::min);
    top - bottom >= LEAST_HEIGHT_OF_CURVES * (top - lowest)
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
    for (number, series) in sweep.series.iter().enumerate() {
        let (colour, is_dashed) = style(number);
        let mut classes: Vec<_> =
            series.points.iter().flatten().flat_map(|point| &point.floor).map(|floor| floor.class.name()).collect();
        classes.dedup();
        let floor = if classes.is_empty() { String::new() } else { format!(" ({} floor)", classes.join(", then ")) };
        keys.push((colour, is_dashed, shortened(&(shortened(&sweep.title(series), 36) + &floor), 56)));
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
