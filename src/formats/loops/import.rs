//! From loop JSON to a checked `Program`.

use super::document::{Document, Item, ItemKind, Name, Operand, Region, outermost};
use super::header::{CURRENT, FIXED_KEYS, OLDER, Version};
use super::parser::parse;
use crate::machine::{Model, grid};
use rung_lang::affine::{Coefficient, Index, Interval, Var};
use rung_lang::program::*;
use rung_lang::source::{FileId, Sources};
use rung_lang::{Cause, Checked, Diagnostic, Result, Word};
use std::sync::Arc;

pub fn import(sources: &Arc<Sources>) -> Result<Checked> {
    Checked::flat(unchecked(sources)?)
}

/// The machine that the header of a valid loop file names.
pub fn machine(sources: &Sources) -> Model {
    let text = &sources.file(FileId(0)).text;
    // Searching takes far less time than parsing, and settles nearly every file.
    if memchr::memmem::find(text.as_bytes(), OLDER.values[1].as_bytes()).is_none() {
        return CURRENT.machine;
    }
    parse(text).and_then(|document| version(&document)).unwrap_or(&CURRENT).machine
}

/// Its operands are in bounds, but it may read an unwritten word.
pub(super) fn unchecked(sources: &Arc<Sources>) -> Result<Program> {
    read(sources).map_err(|error| error.within(sources))
}

fn read(sources: &Arc<Sources>) -> Result<Program> {
    let document = parse(&sources.file(FileId(0)).text)?;
    version(&document)?;
    let mut resolver = Resolver {
        document: &document,
        buffers: Vec::new(),
        regions: vec![None; document.names.len()],
        loops: Vec::new(),
        ranges: Vec::new(),
    };
    let mut body = Vec::new();
    for region in &document.regions {
        body.push(Node::Declare(resolver.region(region)?));
    }
    resolver.items(&document.items, &mut body)?;
    let counters = resolver.ranges.len() as u32;
    Ok(Program::flat(Word::F32, resolver.buffers, body, counters, sources.clone()))
}

/// The one that `format` names, with which the rest of the header must agree.
fn version(document: &Document) -> Result<&'static Version> {
    let is_older = document.spelling(document.fixed[0]) == OLDER.values[0];
    let version = if is_older { &OLDER } else { &CURRENT };
    for ((key, found), expected) in FIXED_KEYS.into_iter().zip(document.fixed).zip(version.values) {
        if document.spelling(found) != expected {
            let message = match key {
                "format" => format!("`format` must be \"{expected}\" or the older \"{}\"", OLDER.values[0]),
                _ => format!("`{key}` must be \"{expected}\" in this format"),
            };
            return Err(Cause::Unsupported.error(message).at(document.span(found)));
        }
    }
    Ok(version)
}

struct OpenLoop {
    name: Name,
    counter: Var,
    start: i64,
    count: i64,
}

struct Resolver<'a> {
    document: &'a Document<'a>,
    buffers: Vec<Buffer>,
    /// By symbol.
    regions: Vec<Option<BufferId>>,
    loops: Vec<OpenLoop>,
    /// Of each counter.
    ranges: Vec<Interval>,
}

impl Resolver<'_> {
    fn region(&mut self, region: &Region) -> Result<BufferId> {
        let id = BufferId(self.buffers.len() as u32);
        let name = self.document.spelling(region.name);
        let span = self.document.span(region.name);
        let is_taken = self.regions[region.name.symbol as usize].replace(id).is_some();
        if region.words < 1 || name.is_empty() || is_taken {
            return Err(Cause::Value.error("a region needs a name of its own and at least one word").at(span));
        }
        let below = self.buffers.last().map_or(0, |last| last.cells().high);
        if below.saturating_add(region.words) as u64 > grid::CAPACITY {
            let message = format!("the regions need more than the {} words that the grid has", grid::CAPACITY);
            return Err(Cause::Limit.error(message).at(span));
        }
        self.buffers.push(Buffer::packed(name, span, below + 1, region.words));
        Ok(id)
    }

    fn items(&mut self, items: &[Item], nodes: &mut Vec<Node>) -> Result<()> {
        nodes.reserve_exact(outermost(items).count());
        for (item, inside) in outermost(items) {
            nodes.push(match item.kind {
                ItemKind::Loop { start, count, .. } => self.repeat(item.name, start, count, inside)?,
                ItemKind::Instruction { op, immediate, ref operands, .. } => {
                    let mut places = Vec::with_capacity(operands.len());
                    for operand in &self.document.operands[operands.start as usize..operands.end as usize] {
                        let place = self.place(operand);
                        places.push(place.map_err(|error| error.at(self.document.span(operand.region)))?);
                    }
                    let constant = immediate.map(|cell| Constant::Cell(cell).into());
                    let span = self.document.span(item.name);
                    Node::Instruction(Instruction { op, operands: places, constant, span })
                }
            });
        }
        Ok(())
    }

    fn repeat(&mut self, name: Name, start: i64, count: i64, items: &[Item]) -> Result<Node> {
        let spelling = self.document.spelling(name);
        let span = self.document.span(name);
        if spelling.is_empty() || self.open_loop(name).is_some() {
            let message = format!("the loop variable `{spelling}` is empty or shadows an outer one");
            return Err(Cause::Name.error(message).at(span));
        }
        if count < 0 {
            return Err(Cause::Value.error(format!("the count {count} is negative")).at(span));
        }
        let counter = Var(self.ranges.len() as u32);
        self.ranges.push(Interval::below(count));
        self.loops.push(OpenLoop { name, counter, start, count });
        let mut body = Vec::new();
        self.items(items, &mut body)?;
        self.loops.pop();
        let index = Index::var(counter).offset(start).map_err(|error| error.at(span))?;
        let kind = LoopKind::Written((spelling.into(), index).into());
        Ok(Node::Loop(Loop { counter, trips: Index::of(count), kind, is_parallel: false, body, span }))
    }

    fn open_loop(&self, name: Name) -> Option<&OpenLoop> {
        self.loops.iter().find(|open| open.name.symbol == name.symbol)
    }

    fn place(&self, operand: &Operand) -> Result<Place> {
        let Some(id) = self.regions[operand.region.symbol as usize] else {
            let region = self.document.spelling(operand.region);
            let known = self.buffers.iter().map(|buffer| &*buffer.name);
            return Err(Cause::Name.error(format!("there is no region `{region}`")).suggest(region, known));
        };
        let offset = self.offset(operand)?;
        let buffer = &self.buffers[id.0 as usize];
        let (least, greatest) = offset.extremes(|var| self.ranges[var.index()]);
        let is_outside = least < 0 || greatest >= buffer.words.value().into();
        if is_outside && self.loops.iter().all(|open| open.count > 0) {
            return Err(self.outside(buffer, &offset, if least < 0 { least } else { greatest }));
        }
        Ok(Place::new(Root::Buffer(id), offset))
    }

    /// In the counters, which start at 0.
    fn offset(&self, operand: &Operand) -> Result<Index> {
        let range = &operand.coefficients;
        let coefficients = &self.document.coefficients[range.start as usize..range.end as usize];
        let mut offset = Index::of(0);
        let mut constant = operand.offset;
        for (at, &(name, coefficient)) in coefficients.iter().enumerate() {
            let is_repeated = coefficients[..at].iter().any(|(earlier, _)| earlier.symbol == name.symbol);
            let Some(open) = self.open_loop(name).filter(|_| !is_repeated) else {
                let fault = if is_repeated { "has two coefficients" } else { "belongs to no enclosing loop" };
                let message = format!("the variable `{}` {fault}", self.document.spelling(name));
                return Err(Cause::Name.error(message).at(self.document.span(name)));
            };
            offset.add_term(open.counter, coefficient.into())?;
            constant = Coefficient::sum(&constant, &Coefficient::product(&open.start, &coefficient)?)?;
        }
        offset.constant = constant.into();
        Ok(offset)
    }

    /// With the values of the loops' variables at which the offset reaches that far.
    fn outside(&self, buffer: &Buffer, offset: &Index, reached: i128) -> Diagnostic {
        let words = buffer.words.value();
        let message = format!("offset {reached} is outside `{}`, which has {words} words", buffer.name);
        let direction = if reached < 0 { -1 } else { 1 };
        let mut error = Cause::Bounds.error(message);
        for open in self.loops.iter().rev() {
            let is_last = offset.coefficient(open.counter).signum() == direction;
            let trip = if is_last { open.count - 1 } else { 0 };
            error = error.when(self.document.spelling(open.name), i128::from(open.start) + i128::from(trip));
        }
        error
    }
}
