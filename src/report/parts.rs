//! A score's split by line, buffer or procedure.

use super::table::{Table, table};
use super::totals::{CostKeys, share};
use crate::cost::score::{LineTime, Part, Region, Score};
use crate::support::count::Count;
use crate::support::escape;
use crate::support::figures::grouped;
use dashu_int::IBig;
use serde::{Serialize, Serializer};
use std::cmp::Reverse;
use std::io::{self, Write};
use std::iter::once;

/// It is serialised one part at a time, since there may be a million.
pub struct Parts {
    pub parts: Vec<Part>,
    /// That they sum to.
    pub whole: Score,
}

#[derive(Serialize)]
struct PartKeys<'a> {
    name: &'a str,
    file: Option<&'a str>,
    line: Option<usize>,
    #[serde(flatten)]
    cost: CostKeys,
    #[serde(skip_serializing_if = "Option::is_none")]
    with_callees: Option<Count>,
    instructions: Count,
    reads: Count,
    writes: Count,
    regions: Vec<RegionKeys<'a>>,
}

#[derive(Serialize)]
struct RegionKeys<'a> {
    buffer: &'a str,
    first_address: Count,
    last_address: Count,
    reads: Count,
    writes: Count,
    #[serde(flatten)]
    cost: CostKeys,
}

impl Serialize for Parts {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.parts.iter().map(|part| self.keys(part)))
    }
}

impl Parts {
    /// The dearest come first, a procedure by its energy with its callees. Those past `top` become one part.
    pub fn new(mut parts: Vec<Part>, whole: Score, top: Option<usize>) -> Parts {
        let rank = |part: &Part| part.with_callees.as_ref().unwrap_or(&part.cost.energy).clone();
        parts.sort_by_cached_key(|part| Reverse(rank(part)));
        if let Some(top) = top.filter(|top| *top < parts.len()) {
            let mut rest = Part { name: format!("({} more)", grouped(parts.len() - top)), ..Part::default() };
            for part in parts.drain(top..) {
                rest.cost += &part.cost;
                rest.instructions += part.instructions;
            }
            parts.push(rest);
        }
        Parts { parts, whole }
    }

    fn keys<'a>(&self, part: &'a Part) -> PartKeys<'a> {
        let region = |region: &'a Region| RegionKeys {
            buffer: &region.buffer,
            first_address: Count::of(region.addresses.low),
            last_address: Count::of(region.addresses.high),
            reads: Count(region.reads.clone()),
            writes: Count(region.writes.clone()),
            cost: CostKeys::of_part(&region.cost, &self.whole),
        };
        PartKeys {
            name: &part.name,
            file: part.place.as_ref().map(|(file, _)| file.as_str()),
            line: part.place.as_ref().map(|(_, line)| *line),
            cost: CostKeys::of_part(&part.cost, &self.whole),
            with_callees: part.with_callees.clone().map(Count),
            instructions: Count(part.instructions.clone()),
            reads: Count(part.regions.iter().map(|region| &region.reads).sum()),
            writes: Count(part.regions.iter().map(|region| &region.writes).sum()),
            regions: part.regions.iter().map(region).collect(),
        }
    }

    /// `total` is the whole energy.
    pub fn write_text(&self, total: &IBig, out: &mut dyn Write) -> io::Result<()> {
        let has_callees = self.parts.iter().any(|part| part.with_callees.is_some());
        let energies: &[&str] = if has_callees { &["with callees", "own"] } else { &["energy"] };
        let alignment = ">>".repeat(energies.len()) + ">>><";
        let mut table = Table::new(&alignment);
        for energy in energies {
            table.cell(energy);
            table.cell("share");
        }
        for heading in ["reads", "writes", "addresses", ""] {
            table.cell(heading);
        }
        for part in &self.parts {
            if has_callees {
                add_energy(&mut table, part.with_callees.as_ref(), total);
            }
            add_energy(&mut table, Some(&part.cost.energy), total);
            let (own, listed) = match &part.regions[..] {
                [only] if only.buffer == part.name => (Some(only), &[][..]),
                regions => (None, regions),
            };
            add_accesses(&mut table, own);
            table.cell(title(part));
            for region in listed {
                table.blanks(2 * energies.len());
                add_accesses(&mut table, Some(region));
                table.cell(format_args!("    {}: {}", region.buffer, grouped(&region.cost.energy)));
            }
        }
        if has_callees {
            add_energy(&mut table, None, total);
        }
        add_energy(&mut table, Some(total), total);
        add_accesses(&mut table, None);
        table.cell("total");
        table.write(out)
    }
}

/// With its share.
fn add_energy(table: &mut Table, energy: Option<&IBig>, total: &IBig) {
    let Some(energy) = energy else { return table.blanks(2) };
    table.cell(grouped(energy));
    table.cell(share(energy, total));
}

fn add_accesses(table: &mut Table, region: Option<&Region>) {
    let Some(Region { reads, writes, addresses, .. }) = region else { return table.blanks(3) };
    table.cell(grouped(reads));
    table.cell(grouped(writes));
    match addresses.as_point() {
        Some(address) => table.cell(address),
        None => table.cell(format_args!("{} to {}", addresses.low, addresses.high)),
    }
}

fn title(part: &Part) -> String {
    titled(part.place.as_ref(), &part.name)
}

pub(super) fn titled(place: Option<&(String, usize)>, name: &str) -> String {
    let Some((path, line)) = place else { return escape::line(name) };
    let file = path.rsplit(['/', '\\']).next().unwrap_or(path);
    escape::line(&format!("{file}:{line}  {name}"))
}

/// What one line adds to the time of a tiled program.
#[derive(Serialize)]
pub struct LineKeys {
    pub name: String,
    pub file: Option<String>,
    pub line: Option<usize>,
    pub work: Count,
    pub waiting: Count,
}

impl From<LineTime> for LineKeys {
    fn from(LineTime { name, place: (file, line), work, waiting }: LineTime) -> LineKeys {
        LineKeys { name, file: Some(file), line: Some(line), work: Count(work), waiting: Count(waiting) }
    }
}

/// The longest come first. Those past `top` become one line, which has no file.
pub fn ranked_times(mut lines: Vec<LineTime>, top: Option<usize>) -> Vec<LineKeys> {
    lines.sort_by_cached_key(|line| Reverse(&line.work + &line.waiting));
    let rest = lines.split_off(top.map_or(lines.len(), |top| top.min(lines.len())));
    let mut ranked: Vec<_> = lines.into_iter().map(LineKeys::from).collect();
    if !rest.is_empty() {
        ranked.push(LineKeys {
            name: format!("({} more)", grouped(rest.len())),
            file: None,
            line: None,
            work: Count(rest.iter().map(|line| &line.work).sum()),
            waiting: Count(rest.iter().map(|line| &line.waiting).sum()),
        });
    }
    ranked
}

pub fn time_text(lines: &[LineKeys]) -> String {
    let work: IBig = lines.iter().map(|line| &line.work.0).sum();
    let waiting: IBig = lines.iter().map(|line| &line.waiting.0).sum();
    let whole = &work + &waiting;
    let row = |work: &IBig, waiting: &IBig, name: String| {
        let cycles = work + waiting;
        [grouped(&cycles), share(&cycles, &whole), grouped(work), grouped(waiting), name]
    };
    let of_line =
        |own: &LineKeys| row(&own.work.0, &own.waiting.0, titled(own.file.clone().zip(own.line).as_ref(), &own.name));
    let heading =
        ["cycles", "share", "work", "waiting", "(of the last iteration to end in each `par`)"].map(String::from);
    let foot = row(&work, &waiting, "total".to_owned());
    table(">>>><", once(heading).chain(lines.iter().map(of_line)).chain([foot]))
}
