//! Presents a score's split by line, buffer or procedure.

use super::totals::{cost_json, share};
use crate::cli::output::{grouped, joined, table};
use rung::score::{Part, Region};
use rung::{IBig, Model, escape};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use std::iter::once;

/// As JSON, made one part at a time: the tree of a million parts would take gigabytes.
pub struct Json<'a>(pub &'a [Part], pub Model);

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.0.iter().map(|part| part_json(part, self.1)))
    }
}

fn part_json(part: &Part, model: Model) -> Value {
    let region = |region: &Region| {
        let fields = json!({
            "buffer": region.buffer,
            "first_address": region.addresses.low.to_string(),
            "last_address": region.addresses.high.to_string(),
            "reads": region.reads.to_string(),
            "writes": region.writes.to_string(),
        });
        joined([fields, cost_json(&region.cost, model)])
    };
    let (file, line) = part.place.clone().unzip();
    let counts = json!({
        "instructions": part.instructions.to_string(),
        "reads": part.regions.iter().map(|region| &region.reads).sum::<IBig>().to_string(),
        "writes": part.regions.iter().map(|region| &region.writes).sum::<IBig>().to_string(),
        "regions": part.regions.iter().map(region).collect::<Value>(),
    });
    joined([json!({ "name": part.name, "file": file, "line": line }), cost_json(&part.cost, model), counts])
}

pub fn text(parts: &[Part], total: &IBig) -> String {
    let row = |energy: Option<&IBig>, region: Option<&Region>, name: String| {
        let [energy, share] = energy.map(|energy| [grouped(energy), share(energy, total)]).unwrap_or_default();
        let [reads, writes, addresses] = region.map(accesses).unwrap_or_default();
        [energy, share, reads, writes, addresses, name]
    };
    let of_part = |part: &Part| match &part.regions[..] {
        [only] if only.buffer == part.name => vec![row(Some(&part.cost.energy), Some(only), title(part))],
        regions => {
            let name = |region: &Region| format!("    {}: {}", region.buffer, grouped(&region.cost.energy));
            let inner = regions.iter().map(|region| row(None, Some(region), name(region)));
            once(row(Some(&part.cost.energy), None, title(part))).chain(inner).collect()
        }
    };
    let heading = ["energy", "share", "reads", "writes", "addresses", ""].map(String::from);
    let foot = row(Some(total), None, "total".to_owned());
    table(">>>>><", once(heading).chain(parts.iter().flat_map(of_part)).chain([foot]))
}

fn accesses(Region { reads, writes, addresses, .. }: &Region) -> [String; 3] {
    let (low, high) = (addresses.low, addresses.high);
    [grouped(reads), grouped(writes), if low == high { low.to_string() } else { format!("{low} to {high}") }]
}

fn title(part: &Part) -> String {
    let place =
        |(file, line): &(String, usize)| format!("{}:{line}  ", file.rsplit(['/', '\\']).next().unwrap_or(file));
    escape::line(&(part.place.as_ref().map(place).unwrap_or_default() + &part.name))
}
