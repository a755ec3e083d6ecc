//! Presents the gap to the floor, with radii taken together in octaves.

use crate::cli::output::{grouped, table};
use rung::IBig;
use rung::figures::ratio;
use rung::floor::Gap;
use serde_json::{Value, json};

fn octaves(gaps: &[Gap]) -> impl Iterator<Item = &[Gap]> {
    gaps.chunk_by(|_, next| !next.radius.is_power_of_two())
}

/// What the radii add to the energy, and to the floor.
fn sums(gaps: &[Gap]) -> (IBig, IBig) {
    (gaps.iter().map(|gap| &gap.reads).sum(), gaps.iter().map(|gap| &gap.bound).sum())
}

pub fn json(gaps: &[Gap]) -> Value {
    let row = |octave: &[Gap]| {
        let (first, (energy, floor)) = (&octave[0], sums(octave));
        json!({
            "radius": first.radius,
            "reads": first.reads.to_string(),
            "bound": first.bound.to_string(),
            "last_radius": octave[octave.len() - 1].radius,
            "energy": energy.to_string(),
            "floor": floor.to_string(),
        })
    };
    octaves(gaps).map(row).collect()
}

pub fn text(gaps: &[Gap]) -> String {
    let excess = |gaps: &[Gap]| {
        let (energy, floor) = sums(gaps);
        energy - floor
    };
    let whole = excess(gaps).max(IBig::ONE);
    let row = |octave: &[Gap]| {
        let (Gap { radius, reads, bound }, share) = (&octave[0], ratio(&excess(octave), &whole));
        let times = if bound.is_zero() { String::new() } else { format!("{:.2}", ratio(reads, bound)) };
        let bar = "#".repeat((40.0 * share).round() as usize);
        let figures = [grouped(radius), grouped(radius * radius), grouped(reads), grouped(bound), times];
        figures.into_iter().chain([format!("{:.1}%", 100.0 * share), bar]).collect()
    };
    let heading = ["radius", "address", "reads above it", "at least", "ratio", "excess", "(to the next row)"];
    table(">>>>>><", [heading.map(String::from).to_vec()].into_iter().chain(octaves(gaps).map(row)))
}
