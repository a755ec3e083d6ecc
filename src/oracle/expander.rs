//! Walks a program in order and gives each instruction its addresses.

use super::{AddressMap, Observer, Step};
use rung_lang::affine::Interval;
use rung_lang::limits::deeper;
use rung_lang::program::*;
use rung_lang::{Cause, Diagnostic, Op, Result};
use std::collections::BTreeMap;

/// Expands a checked program, in memory that does not grow with its length.
pub fn expand(program: &Program, observer: &mut impl Observer) -> Result<()> {
    Expander { program, audit: None }.main(observer)
}

/// Expands any program, and rejects each fault that the static checks exist to find when it comes to it.
pub fn audit(program: &Program, observer: &mut impl Observer) -> Result<()> {
    let audit = Audit { lives: vec![0; program.buffers.len()], ..Audit::default() };
    Expander { program, audit: Some(audit) }.main(observer)
}

struct Expander<'a> {
    program: &'a Program,
    audit: Option<Audit>,
}

#[derive(Default)]
struct Audit {
    /// The buffers that have cells, as declared and by first address.
    live: Vec<BufferId>,
    occupied: BTreeMap<i64, BufferId>,
    /// Each entry to a buffer's block starts a life with a new number.
    lives: Vec<u64>,
    lives_begun: u64,
    /// The life during which each address was last written.
    written: AddressMap<u64>,
}

/// An address, and the buffer that it must lie in. A temporary has none.
#[derive(Clone, Copy)]
struct Cell {
    address: i64,
    buffer: Option<BufferId>,
}

struct Frame {
    values: Vec<i64>,
    views: Vec<Cell>,
}

impl Expander<'_> {
    fn main(&mut self, observer: &mut impl Observer) -> Result<()> {
        let main = self.program.main();
        let mut frame = Frame { values: vec![0; main.ranges.len()], views: Vec::new() };
        self.block(&main.body, &mut frame, observer).map_err(|error| error.within(&self.program.sources))
    }

    fn block<O: Observer + ?Sized>(&mut self, nodes: &[Node], frame: &mut Frame, observer: &mut O) -> Result<()> {
        let live = self.audit.as_ref().map_or(0, |audit| audit.live.len());
        for node in nodes {
            match node {
                Node::Instruction(instruction) => self.instruction(instruction, frame, observer),
                _ => self.control(node, frame, observer),
            }
            .map_err(|error| error.at(node.span().unwrap_or_default()))?;
        }
        self.audit.iter_mut().for_each(|audit| audit.end_lives(self.program, live));
        Ok(())
    }

    fn control<O: Observer + ?Sized>(&mut self, node: &Node, frame: &mut Frame, observer: &mut O) -> Result<()> {
        match node {
            Node::Instruction(_) => unreachable!("`block` handles instructions"),
            Node::Skip { words, span } => observer.skip(words.evaluate(&frame.values) as u64, *span),
            Node::Loop(repeat) => (0..repeat.trips.evaluate(&frame.values)).try_for_each(|count| {
                frame.values[repeat.counter.index()] = count;
                observer.jump(!matches!(repeat.kind, LoopKind::Rows));
                self.block(&repeat.body, frame, observer).map_err(|error| match &repeat.kind {
                    LoopKind::Written(index) => error.when(&index.0, index.1.evaluate(&frame.values)),
                    _ => error,
                })
            }),
            Node::If { test, then, otherwise, .. } => {
                self.block(if test.holds(&frame.values) { then } else { otherwise }, frame, observer)
            }
            Node::Mode { selector, arms, .. } => {
                let (program, selector) = (self.program, self.cell(selector, frame));
                self.audit.iter_mut().try_for_each(|audit| audit.read(program, selector))?;
                let arm = observer.choose(selector.address as u64, arms.len(), &mut |arm, other| {
                    Expander { program, audit: None }.block(&arms[arm], frame, other)
                })?;
                self.block(&arms[arm], frame, observer)
            }
            Node::Call(call) => {
                observer.jump(false);
                let callee = self.program.proc(call.callee);
                let mut values = Vec::with_capacity(callee.ranges.len());
                values.extend(call.scalars.iter().map(|scalar| scalar.evaluate(&frame.values)));
                values.resize(callee.ranges.len(), 0);
                let mut inner = Frame { values, views: call.views.iter().map(|view| self.cell(view, frame)).collect() };
                deeper(|| self.block(&callee.body, &mut inner, observer)).map_err(|error| error.called_from(call.span))
            }
            Node::Block(body) => self.block(body, frame, observer),
            Node::Declare(id) => self.audit.iter_mut().try_for_each(|audit| audit.declare(self.program, *id)),
            Node::Let { var, value, .. } => {
                frame.values[var.index()] = value.evaluate(&frame.values);
                Ok(())
            }
            Node::Claim(_) if self.audit.is_none() => Ok(()),
            Node::Claim(claim) => {
                let value = claim.value.evaluate(&frame.values);
                let too_high = claim.high.as_ref().is_some_and(|high| value > high.evaluate(&frame.values));
                if too_high || value < claim.low.evaluate(&frame.values) {
                    return Err(claim.failure(|index| index.evaluate(&frame.values)));
                }
                Ok(())
            }
        }
    }

    #[inline]
    fn cell(&self, place: &Place, frame: &Frame) -> Cell {
        let first = match place.root {
            Root::Buffer(id) => Cell { address: self.program.buffer(id).address.value(), buffer: Some(id) },
            Root::Argument(index) => frame.views[index as usize],
            Root::Temporary(index) => Cell { address: self.program.temporaries[index as usize].value(), buffer: None },
        };
        Cell { address: first.address.wrapping_add(place.offset.evaluate(&frame.values)), ..first }
    }

    #[inline]
    fn instruction<O>(&mut self, instruction: &Instruction, frame: &Frame, observer: &mut O) -> Result<()>
    where
        O: Observer + ?Sized,
    {
        let program = self.program;
        let mut step = Step { op: instruction.op, target: 0, sources: [0; 3], cell: 0, span: instruction.span };
        for (address, place) in step.sources.iter_mut().zip(instruction.sources()) {
            let cell = self.cell(place, frame);
            self.audit.iter_mut().try_for_each(|audit| audit.read(program, cell))?;
            *address = cell.address as u64;
        }
        if let Some(place) = instruction.target() {
            let cell = self.cell(place, frame);
            self.audit.iter_mut().try_for_each(|audit| audit.write(program, cell, instruction.op))?;
            step.target = cell.address as u64;
        }
        if let Some(constant) = &instruction.constant {
            if let (Constant::Table { table, entry }, Some(_)) = (&**constant, &self.audit) {
                let (holes, entry) = (&program.table(*table).holes, entry.evaluate(&frame.values) as usize);
                holes.iter().find(|(hole, _)| hole.contains(&entry)).map_or(Ok(()), |(_, why)| Err(why.clone()))?;
            }
            step.cell = constant.evaluate(program, &frame.values);
        }
        observer.step(&step)
    }
}

impl Audit {
    fn declare(&mut self, program: &Program, id: BufferId) -> Result<()> {
        let new = program.buffer(id);
        if new.words.value() > 0 {
            if let Some(old) = self.live_in(program, new.cells()) {
                return Err(Cause::Overlap.error(format!("`{}` overlaps `{}`", new.name, old.name)).at(new.span));
            }
            self.occupied.insert(new.cells().low, id);
            self.live.push(id);
        }
        self.lives_begun += 1;
        self.lives[id.0 as usize] = self.lives_begun;
        Ok(())
    }

    fn end_lives(&mut self, program: &Program, kept: usize) {
        for id in self.live.drain(kept..) {
            self.occupied.remove(&program.buffer(id).cells().low);
        }
    }

    /// Live buffers are disjoint, so only the last that starts in time can reach the cells.
    fn live_in<'a>(&self, program: &'a Program, cells: Interval) -> Option<&'a Buffer> {
        let last = self.occupied.range(..=cells.high).next_back();
        last.map(|(_, id)| program.buffer(*id)).filter(|buffer| buffer.cells().high >= cells.low)
    }

    /// Whether the cell was written during its buffer's present life, and that life's number.
    fn state(&mut self, program: &Program, cell: Cell, id: BufferId) -> Result<(bool, u64)> {
        let (buffer, life) = (program.buffer(id), self.lives[id.0 as usize]);
        if !(buffer.cells().low..=buffer.cells().high).contains(&cell.address) {
            return Err(Cause::Bounds.error(format!("address {} is outside `{}`", cell.address, buffer.name)));
        }
        Ok((*self.written.at(cell.address as u64) == life, life))
    }

    fn read(&mut self, program: &Program, cell: Cell) -> Result<()> {
        match cell.buffer {
            Some(id) if !self.state(program, cell, id)?.0 => {
                Err(fault(Cause::Unwritten, program.buffer(id), cell, "is read before it is written"))
            }
            _ => Ok(()),
        }
    }

    fn write(&mut self, program: &Program, cell: Cell, op: Op) -> Result<()> {
        let Some(id) = cell.buffer else {
            // A buffer may lie on a temporary that nothing uses during its life.
            return match self.live_in(program, Interval::point(cell.address)) {
                Some(buffer) => Err(Cause::Overlap.error(format!("`{}` overlaps a temporary", buffer.name))),
                None => Ok(()),
            };
        };
        let (written, life) = self.state(program, cell, id)?;
        if written && op == Op::Input {
            return Err(fault(Cause::Overlap, program.buffer(id), cell, "is an input twice"));
        }
        *self.written.at(cell.address as u64) = life;
        Ok(())
    }
}

fn fault(cause: Cause, buffer: &Buffer, cell: Cell, what: &str) -> Diagnostic {
    cause.error(format!("`{}` {what}", buffer.cell_name(cell.address - buffer.address.value())))
}
