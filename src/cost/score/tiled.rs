//! The score of a tiled program or of a tile trace.

use super::breakdown::{line_of, part_name};
use super::{Score, Traffic, counts_of_tally, text};
use crate::cost::footprint::{Sink, footprints, scoring_budget};
use crate::cost::mesh::{Clock, Delay, carry, processors};
use crate::machine::access::Access;
use crate::machine::mesh::{CELL_PRICE, LINK_ENERGY, PORT_LINK_ENERGY, TAPE_LINK_ENERGY};
use crate::machine::{Cost, GridUse, Model};
use crate::steps::{MeshTally, Shape, Stream, Tally};
use dashu_int::IBig;
use rung_lang::mesh::Mesh;
use rung_lang::source::Span;
use rung_lang::{Cause, Diagnostic, Program, Result};
use std::collections::BTreeMap;

/// What a score on many processors has beside its energy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tiled {
    /// From the start until the last access ends; or why that is not known.
    pub cycles: std::result::Result<IBig, String>,
    /// Its peak bytes count each tile up to its highest address.
    pub used: GridUse,
}

/// What one line adds to the time of a tiled program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineTime {
    /// The text of the line.
    pub name: String,
    /// The file and the line.
    pub place: (String, usize),
    /// The cycles that its accesses would take alone.
    pub work: IBig,
    /// The cycles that they wait for links and slots.
    pub waiting: IBig,
}

/// The cells are priced on the overlay of all tiles, and then `sink` is told what each operand pays for links.
pub(super) fn score_into<S: Sink>(
    program: &Program,
    mesh: &Mesh,
    sink: &mut S,
    totals: fn(&S) -> [Traffic; 4],
    times: Option<&mut Vec<LineTime>>,
) -> Result<Score> {
    let mut budget = scoring_budget();
    let counts = footprints(&mesh.overlay(program)?, Model::Grid, sink, &mut budget)?;
    let [tape_in, tape_out] = carry(&mesh.plan, &mut budget, &mut |carriage| sink.carry(carriage))?.map(energy_alone);
    let mut accesses = totals(sink);
    for access in Access::ALL {
        accesses[access as usize].count = counts.accesses(access);
    }
    let tops: Vec<u64> = mesh.tops.iter().map(|(_, top)| *top as u64).collect();
    let clock = Clock::new(&mesh.plan, times.is_some());
    if let (Ok(clock), Some(times)) = (&clock, times) {
        *times = lines_of(program, clock);
    }
    let tiled = Tiled {
        cycles: clock.map(|clock| clock.cycles().into()).map_err(|limit| why_untimed(&limit)),
        used: usage(&tops, processors(&mesh.plan)?.len()),
    };
    let text = text::measure(program);
    let fetch = &counts.iterations + text.words;
    let top_address = tops.into_iter().max().unwrap_or(0);
    Ok(Score { model: Model::Grid, counts, fetch, text, top_address, accesses, tape_in, tape_out, tiled: Some(tiled) })
}

/// Prices counted accesses one address at a time. The fetch charge is left at 0.
pub(super) fn of_tally(tally: &Tally, mesh: &MeshTally) -> Score {
    let mut accesses = <[Traffic; 4]>::default();
    for (address, counts) in tally.accesses.iter() {
        for (traffic, count) in accesses.iter_mut().zip(counts) {
            traffic.count += *count;
            traffic.cost.energy += IBig::from(*count) * CELL_PRICE.at(address);
        }
    }
    let links = |access: Access| IBig::from(mesh.links[access as usize]);
    for access in [Access::Read, Access::Write] {
        accesses[access as usize].cost.energy += links(access) * LINK_ENERGY;
    }
    let [tape_in, tape_out] = [Access::Receive, Access::Deliver].map(|access| {
        energy_alone(&accesses[access as usize].count * PORT_LINK_ENERGY + links(access) * TAPE_LINK_ENERGY)
    });
    let tops: Vec<u64> = mesh.tops.iter().map(|top| u64::from(*top)).collect();
    Score {
        model: Model::Grid,
        counts: counts_of_tally(tally),
        fetch: IBig::ZERO,
        text: Default::default(),
        top_address: tally.top_address(),
        accesses,
        tape_in,
        tape_out,
        tiled: Some(Tiled { cycles: Ok(mesh.cycles.into()), used: usage(&tops, mesh.processors) }),
    }
}

/// Where the time of a tiled schedule goes, by line and in their order.
///
/// It follows the chain of accesses that sets the time: in each `par`, the iteration that ends last. So the work and
/// the waiting of all lines sum to the time.
pub fn time_by_line(subject: &impl Stream) -> Result<Vec<LineTime>> {
    let untiled = || Cause::Unsupported.error("only a tiled schedule has a time by line");
    let Shape::Program(program) = subject.shape() else { return Err(untiled()) };
    let clock = Clock::new(&program.mesh.as_ref().ok_or_else(untiled)?.plan, true)?;
    Ok(lines_of(program, &clock))
}

pub(crate) fn lines_of(program: &Program, clock: &Clock) -> Vec<LineTime> {
    let mut lines = BTreeMap::<Span, LineTime>::new();
    for (span, Delay { work, waiting }) in clock.delays() {
        let (start, place) = line_of(program, span);
        let line = lines.entry(start).or_insert_with(|| {
            let name = part_name(place.text.trim_start());
            LineTime { name, place: (place.file.to_owned(), place.line), work: IBig::ZERO, waiting: IBig::ZERO }
        });
        line.work += work;
        line.waiting += waiting;
    }
    lines.into_values().collect()
}

fn why_untimed(limit: &Diagnostic) -> String {
    match &limit.hint {
        Some(hint) => format!("{}; {hint}", limit.message),
        None => limit.message.clone(),
    }
}

/// Accesses overlap in time, so a part of the score has none of its own.
fn energy_alone(energy: IBig) -> Cost {
    Cost { energy, time: IBig::ZERO }
}

/// `tops` has the highest address of each tile that has storage.
fn usage(tops: &[u64], processors: usize) -> GridUse {
    GridUse { peak_bytes: 4 * tops.iter().sum::<u64>(), tiles: tops.len(), processors }
}
