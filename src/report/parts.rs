//! A score's split by line, buffer or procedure.

use super::table::table;
use super::totals::{CostKeys, share};
use crate::cost::score::{LineTime, Part, Region, Score};
use crate::support::count::Count;
use crate::support::escape;
use crate::support::figures::grouped;
use dashu_int::IBig;
use serde::{Serialize, Serializer};
use std::cmp::Reverse;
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
    pub fn text(&self, total: &IBig) -> String {
        let priced = |energy: &IBig| [grouped(energy), share(energy, total)];
        let has_callees = self.parts.iter().any(|part| part.with_callees.is_some());
        let row = |own: [String; 2], with_callees: [String; 2], accesses: [String; 3], name: String| {
            let with_callees = with_callees.into_iter().filter(|_| has_callees);
            with_callees.chain(own).chain(accesses).chain([name]).collect::<Vec<_>>()
        };
        let of_part = |part: &Part| {
            let with_callees = part.with_callees.as_ref().map(priced).unwrap_or_default();
            let heading = |accesses| row(priced(&part.cost.energy), with_callees, accesses, title(part));
            let of_region = |region: &Region| {
                let name = format!("    {}: {}", region.buffer, grouped(&region.cost.energy));
                row(Default::default(), Default::default(), accesses(region), name)
            };
            match &part.regions[..] {
                [only] if only.buffer == part.name => vec![heading(accesses(only))],
                regions => once(heading(Default::default())).chain(regions.iter().map(of_region)).collect(),
            }
        };
        let own = [if has_callees { "own" } else { "energy" }, "share"].map(String::from);
        let with_callees = ["with callees", "share"].map(String::from);
        let heading = row(own, with_callees, ["reads", "writes", "addresses"].map(String::from), String::new());
        let alignment = ">".repeat(heading.len() - 1) + "<";
        let foot = row(priced(total), Default::default(), Default::default(), "total".to_owned());
        table(&alignment, once(heading).chain(self.parts.iter().flat_map(of_part)).chain([foot]))
    }
}

fn accesses(Region { reads, writes, addresses, .. }: &Region) -> [String; 3] {
    let range = match addresses.as_point() {
        Some(address) => address.to_string(),
        None => format!("{} to {}", addresses.low, addresses.high),
    };
    [grouped(reads), grouped(writes), range]
}

fn title(part: &Part) -> String {
    titled(part.place.as_ref(), &part.name)
}

pub(super) fn titled(place: Option<&(String, usize)>, name: &str) -> String {
    let place = place.map(|(file, line)| {
        let name = file.rsplit(['/', '\\']).next().unwrap_or(file);
        format!("{name}:{line}  ")
    });
    escape::line(&(place.unwrap_or_default() + name))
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
