//! A score split into parts that sum to it exactly.

use super::callees::{declaration, with_callees};
use super::{LineTime, Score, Totals, score, score_into};
use crate::cost::footprint::{Carriage, Sink, Site, Solid, Term};
use crate::machine::access::Access;
use crate::machine::{Cost, Model};
use crate::steps::{Shape, Stream};
use crate::support::limits;
use dashu_int::IBig;
use rung_lang::affine::Interval;
use rung_lang::domain::Budget;
use rung_lang::program::{Buffer, BufferId};
use rung_lang::source::{Location, Span};
use rung_lang::{Cause, Program, Result};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// What the parts of a score are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum By {
    /// Lines of the source.
    Line,
    /// Declarations of storage.
    Buffer,
    /// Procedures. The cost of each is that of its own statements.
    Proc,
}

impl By {
    /// Every way to split.
    pub const ALL: [By; 3] = [By::Line, By::Buffer, By::Proc];

    /// As `--by` takes it.
    pub fn name(self) -> &'static str {
        ["line", "buffer", "proc"][self as usize]
    }
}

/// One line, one declaration of a buffer or one procedure's own statements, over all their copies.
#[derive(Clone, Debug, Default)]
pub struct Part {
    /// The text of a line, or the name of a buffer or a procedure.
    pub name: String,
    /// The file and the line.
    pub place: Option<(String, usize)>,
    /// None are counted toward a buffer.
    pub instructions: IBig,
    /// Its share of the score.
    pub cost: Cost,
    /// For a procedure, the energy of its accesses and of all that it calls, where that can be told apart.
    pub with_callees: Option<IBig>,
    /// By ascending address. Their costs sum to the part's, except for the grid's ports, which have no address.
    pub regions: Vec<Region>,
}

/// The accesses of one part to one buffer.
#[derive(Clone, Debug)]
pub struct Region {
    /// The buffer's name.
    pub buffer: String,
    /// The lowest and the highest that is touched.
    pub addresses: Interval,
    /// With those that send a word.
    pub reads: IBig,
    /// With those that receive a word.
    pub writes: IBig,
    /// Of those accesses.
    pub cost: Cost,
}

/// Lines come in order, and other parts dearest first.
pub fn breakdown(subject: &impl Stream, model: Model, by: By) -> Result<(Score, Vec<Part>)> {
    timed_breakdown(subject, model, by, None)
}

/// The same. `times` is given what `time_by_line` would give, from the simulation that the score needs anyway.
pub(crate) fn timed_breakdown(
    subject: &impl Stream,
    model: Model,
    by: By,
    times: Option<&mut Vec<LineTime>>,
) -> Result<(Score, Vec<Part>)> {
    if matches!(subject.shape(), Shape::Trace(tally) if tally.mesh.is_some()) {
        return Err(Cause::Unsupported
            .error("a tile trace is priced only as a whole")
            .hint("give its schedule instead"));
    }
    let program = subject.program_within(if by == By::Line { limits::CONVERTED_LINES } else { limits::TRACE_LINES })?;
    let mut ledger = Ledger {
        program: &program,
        by,
        totals: Totals::new(&program, model),
        accounts: Vec::new(),
        positions: FxHashMap::default(),
        later_regions: FxHashMap::default(),
        recent: None,
    };
    let mut whole = score_into(&program, model, &mut ledger, |ledger| ledger.totals.accesses(), times)?;
    if let Shape::Trace(_) = subject.shape() {
        whole = score(subject, model)?;
    }
    if by == By::Proc {
        ledger.add_callees(&whole, model);
    }
    let mut parts = ledger.into_parts();
    for (name, cost) in [("(input ports)", &whole.tape_in), ("(output ports)", &whole.tape_out)] {
        if !cost.energy.is_zero() {
            parts.push(Part { name: name.to_owned(), cost: cost.clone(), ..Part::default() });
        }
    }
    if by != By::Line {
        parts.sort_by(|a, b| b.cost.energy.cmp(&a.cost.energy));
    }
    Ok((whole, parts))
}

const TEMPORARIES: &str = "(temporaries)";
/// A generated file may be one long line.
const NAME_LENGTH: usize = 120;

/// The start of a span's line, and where that line is.
pub(super) fn line_of(program: &Program, span: Span) -> (Span, Location<'_>) {
    let place = program.sources.locate(span);
    let start = span.start - place.offset as u32;
    (Span { start, end: start, ..span }, place)
}

pub(super) fn part_name(text: &str) -> String {
    let end = text.char_indices().nth(NAME_LENGTH).map_or(text.len(), |(at, _)| at);
    text[..end].to_owned()
}

/// The place of a line, a declaration or a procedure. The top level and the temporaries have none.
pub(super) type PartKey = Option<Span>;

/// A buffer's first address, and its declaration.
type RegionKey = (i64, Option<Span>);

/// So many regions of a part are found by a search, which spares a million short lines an entry in a map.
const EARLY_REGIONS: usize = 4;

struct Ledger<'a> {
    program: &'a Program,
    by: By,
    totals: Totals,
    /// In the order in which they were met.
    accounts: Vec<Account>,
    positions: FxHashMap<PartKey, usize>,
    /// By the position of its account, the position of each region that is not an early one.
    later_regions: FxHashMap<(usize, RegionKey), usize>,
    /// The last statement that was met, and the position of its line's account.
    recent: Option<(Span, usize)>,
}

/// A part, as it is being summed.
struct Account {
    key: PartKey,
    part: Part,
    regions: Vec<(RegionKey, Region)>,
}

fn region_key(buffer: &Buffer) -> RegionKey {
    (buffer.address.value(), Some(buffer.span))
}

impl<'a> Ledger<'a> {
    /// A buffer at the addresses that are priced.
    fn priced(&self, id: BufferId) -> &'a Buffer {
        self.program.mesh.as_ref().map_or(self.program.buffer(id), |mesh| &mesh.shares[id.0 as usize])
    }

    /// The position of the account to which an access goes. It is opened if need be.
    fn account(&mut self, site: Site, buffer: Option<BufferId>) -> usize {
        let program = self.program;
        let (key, name) = match (self.by, buffer.map(|id| program.buffer(id))) {
            (By::Line, _) => return self.account_of_line(site.span),
            (By::Buffer, Some(buffer)) => (Some(buffer.span), &*buffer.name),
            (By::Buffer, None) => (None, TEMPORARIES),
            (By::Proc, _) => (declaration(program, site.proc), &*program.proc(site.proc).name),
        };
        self.open(key, name, || key.map(|span| program.sources.locate(span)))
    }

    fn account_of_line(&mut self, span: Span) -> usize {
        if let Some((_, position)) = self.recent.filter(|(recent, _)| *recent == span) {
            return position;
        }
        let (start, place) = line_of(self.program, span);
        let position = self.open(Some(start), place.text.trim_start(), || Some(place));
        self.recent = Some((span, position));
        position
    }

    fn open(&mut self, key: PartKey, name: &str, locate: impl FnOnce() -> Option<Location<'a>>) -> usize {
        *self.positions.entry(key).or_insert_with(|| {
            let place = locate().map(|place| (place.file.to_owned(), place.line));
            let part = Part { name: part_name(name), place, ..Part::default() };
            self.accounts.push(Account { key, part, regions: Vec::new() });
            self.accounts.len() - 1
        })
    }

    fn part(&mut self, site: Site) -> &mut Part {
        let account = self.account(site, None);
        &mut self.accounts[account].part
    }

    fn find_region(&self, account: usize, key: RegionKey) -> Option<usize> {
        let mut early = self.accounts[account].regions.iter().take(EARLY_REGIONS);
        early.position(|(own, _)| *own == key).or_else(|| self.later_regions.get(&(account, key)).copied())
    }

    fn add_region(&mut self, account: usize, key: RegionKey, region: Region) -> usize {
        let regions = &mut self.accounts[account].regions;
        let position = regions.len();
        if position < EARLY_REGIONS {
            regions.reserve_exact(1);
        } else {
            self.later_regions.insert((account, key), position);
        }
        regions.push((key, region));
        position
    }

    /// Adds to the region of a site's accesses in one buffer.
    fn enter(
        &mut self,
        site: Site,
        access: Access,
        id: Option<BufferId>,
        addresses: Interval,
        count: IBig,
        cost: &Cost,
    ) {
        let buffer = id.map(|id| self.priced(id));
        let key = buffer.map_or((addresses.low, None), region_key);
        let account = self.account(site, id);
        let position = self.find_region(account, key).unwrap_or_else(|| {
            let buffer = buffer.map_or(TEMPORARIES, |buffer| &buffer.name).to_owned();
            let empty = Region { buffer, addresses, reads: IBig::ZERO, writes: IBig::ZERO, cost: Cost::default() };
            self.add_region(account, key, empty)
        });
        let (_, region) = &mut self.accounts[account].regions[position];
        region.addresses = region.addresses.hull(addresses);
        if access.reads() {
            region.reads += count;
        } else {
            region.writes += count;
        }
        region.cost += cost;
    }

    /// A procedure that only calls others gets a part too.
    fn add_callees(&mut self, whole: &Score, model: Model) {
        let mut own = BTreeMap::<PartKey, IBig>::new();
        for Account { key, regions, .. } in &self.accounts {
            for (_, region) in regions {
                *own.entry(*key).or_default() += &region.cost.energy;
            }
        }
        for (proc, energy) in with_callees(self.program, model, whole, &own) {
            if !energy.is_zero() {
                self.part(Site { proc, span: Span::default() }).with_callees = Some(energy);
            }
        }
    }

    fn into_parts(mut self) -> Vec<Part> {
        self.accounts.sort_unstable_by_key(|account| account.key);
        self.accounts.into_iter().map(Account::into_part).collect()
    }
}

impl Account {
    fn into_part(mut self) -> Part {
        self.regions.sort_unstable_by_key(|(key, _)| *key);
        for (_, region) in &self.regions {
            self.part.cost += &region.cost;
        }
        Part { regions: self.regions.into_iter().map(|(_, region)| region).collect(), ..self.part }
    }
}

impl Sink for Ledger<'_> {
    fn touch(
        &mut self,
        site: Site,
        access: Access,
        id: Option<BufferId>,
        term: &Term,
        budget: &mut Budget,
    ) -> Result<()> {
        let cost = self.totals.add(access, term, budget)?;
        let addresses = Interval { low: term.base, high: term.last() };
        self.enter(site, access, id, addresses, term.total(), &cost);
        Ok(())
    }

    fn takes_solids(&self) -> bool {
        true
    }

    fn touch_solid(
        &mut self,
        site: Site,
        access: Access,
        id: Option<BufferId>,
        solid: &Solid,
        budget: &mut Budget,
    ) -> Result<()> {
        let cost = self.totals.add_solid(access, solid, budget)?;
        self.enter(site, access, id, solid.addresses, solid.total(budget)?, &cost);
        Ok(())
    }

    fn carry(&mut self, carriage: Carriage) {
        let account = self.account(carriage.site, Some(carriage.buffer));
        let key = region_key(self.priced(carriage.buffer));
        let position = self.find_region(account, key).expect("its cells have been priced");
        let (_, region) = &mut self.accounts[account].regions[position];
        region.cost.energy += &carriage.energy;
        self.totals.carry(carriage);
    }

    fn execute(&mut self, site: Site, count: &IBig) {
        if self.by != By::Buffer && !count.is_zero() {
            self.part(site).instructions += count;
        }
    }
}
