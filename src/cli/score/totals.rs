//! Presents a whole score.

use crate::cli::output::{grouped, joined};
use rung::access::Access;
use rung::figures::millis;
use rung::lang::Op;
use rung::machine::Cost;
use rung::{IBig, Model, Score};
use serde_json::{Value, json};

pub fn json(score: &Score) -> Value {
    let (model, counts) = (score.model, &score.counts);
    let opcodes = Op::OPCODES.iter().map(|op| (op.name(), counts.of(*op)));
    let opcodes = opcodes.chain([("skip", &counts.skipped_words), ("mode", &counts.selections)]);
    let used = opcodes.filter(|(_, count)| !count.is_zero()).map(|(name, count)| (name, count.to_string()));
    let component = |(name, count, cost): (&'static str, IBig, _)| {
        (name, joined([cost_json(cost, model), json!({ "count": count.to_string() })]))
    };
    let figures = json!({
        "instructions": score.instructions().to_string(),
        "fetch": score.fetch.to_string(),
        "energy_with_fetch": (score.energy() + &score.fetch).to_string(),
        "worst_case": score.is_worst_case(),
        "top_address": score.top_address.to_string(),
        "input_words": counts.input_words().to_string(),
        "output_words": counts.output_words().to_string(),
        "opcodes": used.collect::<Value>(),
        "components": components(score).into_iter().map(component).collect::<Value>(),
    });
    let on_grid = grid_figures(score).into_iter().map(|(name, count)| (name.replace(' ', "_"), count)).collect();
    joined([json!({ "model": model.name() }), cost_json(&score.cost(), model), figures, on_grid])
}

pub fn cost_json(cost: &Cost, model: Model) -> Value {
    let cycles = (model == Model::Grid).then(|| ("cycles", cost.time.to_string()));
    let time = model.femtoseconds().map(|unit| ("time_fs", (&cost.time * unit).to_string()));
    [("energy", cost.energy.to_string())].into_iter().chain(cycles).chain(time).collect()
}

/// Names and values, for a table.
pub fn rows(score: &Score) -> Vec<(&'static str, String)> {
    let (model, Cost { energy, time }) = (score.model, score.cost());
    let unit = if model == Model::Dally { String::new() } else { format!(" fJ = {} mJ", millis(&energy)) };
    let worst = if score.is_worst_case() { ", in the worst case over its modes" } else { "" };
    let mut rows = vec![("machine", model.name().to_owned()), ("energy", grouped(&energy) + &unit + worst)];
    if let Some(unit) = model.femtoseconds() {
        for (name, _, cost) in components(score).into_iter().filter(|(_, _, cost)| !cost.energy.is_zero()) {
            rows.push(("", format!("{:>6} {name}: {}", share(&cost.energy, &energy), grouped(&cost.energy))));
        }
        let count = match model {
            Model::Grid => format!("{} cycles", grouped(&time)),
            _ => format!("{}.{} ps", grouped(&time / 10), &time % 10u8),
        };
        rows.push(("time", format!("{count} = {} ms", millis(&(&time * unit)))));
    }
    let (fetch, with_fetch) = (grouped(&score.fetch), grouped(&energy + &score.fetch));
    rows.push(("fetch", format!("{fetch}, with which the energy is {with_fetch}")));
    rows.push(("instructions", grouped(score.instructions())));
    rows.push(("top address", grouped(score.top_address)));
    rows.extend(grid_figures(score).into_iter().map(|(name, count)| (name, grouped(count))));
    rows
}

pub fn share(part: &IBig, whole: &IBig) -> String {
    if whole.is_zero() {
        return String::new();
    }
    format!("{:.1}%", (part * 100_000u32 / whole).to_f64().value() / 1000.0)
}

/// What the components of a score are called, with how many accesses or words each has.
fn components(score: &Score) -> Vec<(&'static str, IBig, &Cost)> {
    let accesses = Access::ALL.into_iter().zip(&score.accesses);
    let accesses = accesses.map(|(access, traffic)| (access.name(), traffic.count.clone(), &traffic.cost));
    let ports = [
        ("tape_in", score.counts.input_words(), &score.tape_in),
        ("tape_out", score.counts.output_words(), &score.tape_out),
    ];
    accesses.chain(ports.into_iter().filter(|_| score.model == Model::Grid)).collect()
}

/// None on another machine.
fn grid_figures(score: &Score) -> Vec<(&'static str, String)> {
    let Some(used) = score.grid_use() else { return Vec::new() };
    vec![
        ("hops", score.energy().to_string()),
        ("peak bytes", used.peak_bytes.to_string()),
        ("tiles", used.tiles.to_string()),
        ("processors", used.processors.to_string()),
    ]
}
