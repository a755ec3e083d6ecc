//! A score split into parts that sum to it exactly.

use super::callees::{declaration, with_callees};
use super::{Score, Totals, Traffic, score, score_into};
use crate::cost::footprint::{Carriage, Sink, Site, Solid, Term};
use crate::machine::access::Access;
use crate::machine::{Cost, Model};
use crate::steps::{Shape, Stream};
use crate::support::limits;
use dashu_int::IBig;
use rung_lang::affine::Interval;
use rung_lang::domain::Budget;
use rung_lang::program::{Buffer, BufferId};
use rung_lang::source::Span;
use rung_lang::{Cause, Program, Result};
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
        parts: BTreeMap::new(),
        regions: BTreeMap::new(),
    };
    let mut whole = score_into(&program, model, &mut ledger, |ledger| -> [Traffic; 4] { ledger.totals.accesses() })?;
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

/// The start of a span's line, and the text of that line.
pub(super) fn line_of(program: &Program, span: Span) -> (Span, &str) {
    let place = program.sources.locate(span);
    let start = span.start - place.offset as u32;
    (Span { start, end: start, ..span }, place.text.trim_start())
}

pub(super) fn part_name(text: &str) -> String {
    text.chars().take(NAME_LENGTH).collect()
}

/// The place of a line, a declaration or a procedure. The top level and the temporaries have none.
pub(super) type PartKey = Option<Span>;

struct Ledger<'a> {
    program: &'a Program,
    by: By,
    totals: Totals,
    parts: BTreeMap<PartKey, Part>,
    /// By part, and then by the buffer's first address and declaration. A map for each of a million parts would take
    /// gigabytes.
    regions: BTreeMap<(PartKey, (i64, Option<Span>)), Region>,
}

fn region_key(buffer: &Buffer) -> (i64, Option<Span>) {
    (buffer.address.value(), Some(buffer.span))
}

impl<'a> Ledger<'a> {
    /// A buffer at the addresses that are priced.
    fn priced(&self, id: BufferId) -> &'a Buffer {
        self.program.mesh.as_ref().map_or(self.program.buffer(id), |mesh| &mesh.shares[id.0 as usize])
    }

    fn part(&mut self, site: Site, buffer: Option<BufferId>) -> (PartKey, &mut Part) {
        let program = self.program;
        let (span, name) = match (self.by, buffer.map(|id| program.buffer(id))) {
            (By::Line, _) => {
                let (start, text) = line_of(program, site.span);
                (Some(start), text)
            }
            (By::Buffer, Some(buffer)) => (Some(buffer.span), &*buffer.name),
            (By::Buffer, None) => (None, TEMPORARIES),
            (By::Proc, _) => (declaration(program, site.proc), &*program.proc(site.proc).name),
        };
        let part = self.parts.entry(span).or_insert_with(|| {
            let place = span.map(|span| program.sources.locate(span)).map(|place| (place.file.to_owned(), place.line));
            Part { name: part_name(name), place, ..Part::default() }
        });
        (span, part)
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
        let (part, _) = self.part(site, id);
        let region = self.regions.entry((part, key)).or_insert_with(|| Region {
            buffer: buffer.map_or(TEMPORARIES, |buffer| &buffer.name).to_owned(),
            addresses,
            reads: IBig::ZERO,
            writes: IBig::ZERO,
            cost: Cost::default(),
        });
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
        for ((owner, _), region) in &self.regions {
            *own.entry(*owner).or_default() += &region.cost.energy;
        }
        for (proc, energy) in with_callees(self.program, model, whole, &own) {
            if !energy.is_zero() {
                self.part(Site { proc, span: Span::default() }, None).1.with_callees = Some(energy);
            }
        }
    }

    fn into_parts(self) -> Vec<Part> {
        let mut regions = self.regions.into_iter().peekable();
        let finish = |(key, mut part): (PartKey, Part)| {
            while let Some((_, region)) = regions.next_if(|((owner, _), _)| *owner == key) {
                part.cost += &region.cost;
                part.regions.push(region);
            }
            part.regions.shrink_to_fit();
            part
        };
        self.parts.into_iter().map(finish).collect()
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
        let (part, _) = self.part(carriage.site, Some(carriage.buffer));
        let key = (part, region_key(self.priced(carriage.buffer)));
        self.regions.get_mut(&key).expect("its cells have been priced").cost.energy += &carriage.energy;
        self.totals.carry(carriage);
    }

    fn execute(&mut self, site: Site, count: &IBig) {
        if self.by != By::Buffer && !count.is_zero() {
            self.part(site, None).1.instructions += count;
        }
    }
}
