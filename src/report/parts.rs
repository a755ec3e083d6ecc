//! A score's split by line, buffer or procedure.

use super::table::table;
use super::totals::{CostKeys, share};
use crate::cost::score::{LineTime, Part, Region, Score};
use crate::support::count::Count;
use crate::support::escape;
use crate::support::figures::grouped;
use dashu_int::IBig;
use serde::{Serialize, Serializer};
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
            instructions: Count(part.instructions.clone()),
            reads: Count(part.regions.iter().map(|region| &region.reads).sum()),
            writes: Count(part.regions.iter().map(|region| &region.writes).sum()),
            regions: part.regions.iter().map(region).collect(),
        }
    }

    /// `total` is the whole energy.
    pub fn text(&self, total: &IBig) -> String {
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
        table(">>>>><", once(heading).chain(self.parts.iter().flat_map(of_part)).chain([foot]))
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

fn titled(place: Option<&(String, usize)>, name: &str) -> String {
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
    pub file: String,
    pub line: usize,
    pub work: Count,
    pub waiting: Count,
}

impl From<LineTime> for LineKeys {
    fn from(LineTime { name, place: (file, line), work, waiting }: LineTime) -> LineKeys {
        LineKeys { name, file, line, work: Count(work), waiting: Count(waiting) }
    }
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
        |own: &LineKeys| row(&own.work.0, &own.waiting.0, titled(Some(&(own.file.clone(), own.line)), &own.name));
    let heading =
        ["cycles", "share", "work", "waiting", "(of the last iteration to end in each `par`)"].map(String::from);
    let foot = row(&work, &waiting, "total".to_owned());
    table(">>>><", once(heading).chain(lines.iter().map(of_line)).chain([foot]))
}
