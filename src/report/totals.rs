//! A whole score, which several commands give.

use crate::cost::score::Score;
use crate::machine::access::Access;
use crate::machine::{Cost, Model};
use crate::support::count::Count;
use crate::support::figures::{grouped, millis};
use crate::support::named;
use dashu_int::IBig;
use indexmap::IndexMap;
use rung_lang::Op;
use serde::Serialize;

#[derive(Clone, Serialize)]
pub struct Totals {
    #[serde(with = "named")]
    pub model: Model,
    #[serde(flatten)]
    pub cost: CostKeys,
    pub instructions: Count,
    pub fetch: Count,
    pub energy_with_fetch: Count,
    pub worst_case: bool,
    pub top_address: Count,
    pub input_words: Count,
    pub output_words: Count,
    pub opcodes: IndexMap<&'static str, Count>,
    pub components: IndexMap<&'static str, Component>,
    #[serde(flatten)]
    pub grid: Option<GridKeys>,
}

/// An energy, with a time on the machines that have one.
#[derive(Clone, Serialize)]
pub struct CostKeys {
    pub energy: Count,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cycles: Option<Count>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_fs: Option<Count>,
}

#[derive(Clone, Serialize)]
pub struct Component {
    #[serde(flatten)]
    pub cost: CostKeys,
    /// Accesses, or words.
    pub count: Count,
}

#[derive(Clone, Serialize)]
pub struct GridKeys {
    pub hops: Count,
    pub peak_bytes: Count,
    pub tiles: Count,
    pub processors: Count,
    pub tiled: bool,
    /// Why a tiled program has no time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub no_time: Option<String>,
}

impl CostKeys {
    /// Of a whole run.
    pub fn of_score(score: &Score) -> CostKeys {
        CostKeys::new(score.energy(), score.time(), score.model)
    }

    /// Of a part of that score. Where parts overlap in time, they have none.
    pub fn of_part(cost: &Cost, whole: &Score) -> CostKeys {
        CostKeys::new(cost.energy.clone(), whole.tiled.is_none().then(|| cost.time.clone()), whole.model)
    }

    fn new(energy: IBig, time: Option<IBig>, model: Model) -> CostKeys {
        CostKeys {
            energy: Count(energy),
            cycles: time.clone().filter(|_| model.counts_cycles()).map(Count),
            time_fs: time.zip(model.femtoseconds()).map(|(time, unit)| Count(time * unit)),
        }
    }
}

impl Totals {
    pub fn new(score: &Score) -> Totals {
        let Score { model, counts, .. } = score;
        let opcodes = Op::OPCODES.iter().map(|op| (op.name(), counts.of(*op)));
        let opcodes = opcodes.chain([("skip", &counts.skipped_words), ("mode", &counts.selections)]);
        let used = opcodes.filter(|(_, count)| !count.is_zero());
        let component = |cost, count| Component { cost: CostKeys::of_part(cost, score), count: Count(count) };
        let mut components = IndexMap::new();
        for (access, traffic) in Access::ALL.into_iter().zip(&score.accesses) {
            components.insert(access.name(), component(&traffic.cost, traffic.count.clone()));
        }
        if model.charges_tape() {
            components.insert("tape_in", component(&score.tape_in, counts.input_words()));
            components.insert("tape_out", component(&score.tape_out, counts.output_words()));
        }
        Totals {
            model: *model,
            cost: CostKeys::of_score(score),
            instructions: Count(score.instructions()),
            fetch: Count(score.fetch.clone()),
            energy_with_fetch: Count(score.energy() + &score.fetch),
            worst_case: score.is_worst_case(),
            top_address: Count::of(score.top_address),
            input_words: Count(counts.input_words()),
            output_words: Count(counts.output_words()),
            opcodes: used.map(|(name, count)| (name, Count(count.clone()))).collect(),
            components,
            grid: score.grid_use().map(|used| GridKeys {
                hops: Count(score.energy()),
                peak_bytes: Count::of(used.peak_bytes),
                tiles: Count::of(used.tiles),
                processors: Count::of(used.processors),
                tiled: score.tiled.is_some(),
                no_time: score.tiled.as_ref().and_then(|tiled| tiled.cycles.clone().err()),
            }),
        }
    }

    /// Names and values, for a table.
    pub fn rows(&self) -> Vec<(&'static str, String)> {
        let energy = &self.cost.energy;
        let unit = self.model.femtoseconds().map_or(String::new(), |_| format!(" fJ = {} mJ", millis(&energy.0)));
        let worst = if self.worst_case { ", in the worst case over its modes" } else { "" };
        let mut rows = vec![("machine", self.model.name().to_owned()), ("energy", format!("{energy}{unit}{worst}"))];
        if self.model.femtoseconds().is_some() {
            for (name, Component { cost, .. }) in &self.components {
                if !cost.energy.0.is_zero() {
                    rows.push(("", format!("{:>6} {name}: {}", share(&cost.energy.0, &energy.0), cost.energy)));
                }
            }
        }
        if let Some(why) = self.grid.as_ref().and_then(|grid| grid.no_time.as_ref()) {
            rows.push(("time", format!("none: {why}")));
        }
        if let Some(Count(time)) = &self.cost.time_fs {
            let count = match &self.cost.cycles {
                Some(cycles) => format!("{cycles} cycles"),
                None => format!("{}.{} ps", grouped(time / 1000), time / 100 % 10u8),
            };
            rows.push(("time", format!("{count} = {} ms", millis(time))));
        }
        rows.push(("fetch", format!("{}, with which the energy is {}", self.fetch, self.energy_with_fetch)));
        rows.push(("instructions", self.instructions.to_string()));
        rows.push(("top address", self.top_address.to_string()));
        if let Some(GridKeys { hops, peak_bytes, tiles, processors, .. }) = &self.grid {
            let figures = [("hops", hops), ("peak bytes", peak_bytes), ("tiles", tiles), ("processors", processors)];
            rows.extend(figures.map(|(name, count)| (name, count.to_string())));
        }
        rows
    }
}

/// A percentage to one decimal, or nothing if the whole is 0.
pub fn share(part: &IBig, whole: &IBig) -> String {
    if whole.is_zero() {
        return String::new();
    }
    format!("{:.1}%", (part * 100_000u32 / whole).to_f64().value() / 1000.0)
}
