//! Finds, one step at a time, each fault that the static checks exist to rule out.

use crate::steps::{Address, AddressMap, Observer, Watch, expand_watched};
use rung_lang::affine::Interval;
use rung_lang::program::{Buffer, BufferId, Claim, Constant};
use rung_lang::{Cause, Diagnostic, Op, Program, Result};
use std::collections::BTreeMap;

/// Expands any program, and rejects each fault when it comes to it.
pub fn audit(program: &Program, observer: &mut impl Observer) -> Result<()> {
    let audit = Audit {
        program,
        live: Vec::new(),
        occupied: BTreeMap::new(),
        lives: vec![0; program.buffers.len()],
        lives_begun: 0,
        written: AddressMap::default(),
    };
    expand_watched(program, audit, observer)
}

struct Audit<'a> {
    program: &'a Program,
    /// The buffers that have cells, as declared and by first address.
    live: Vec<BufferId>,
    occupied: BTreeMap<i64, BufferId>,
    /// Each entry to a buffer's block starts a life with a new number.
    lives: Vec<u64>,
    lives_begun: u64,
    /// The life during which each address was last written.
    written: AddressMap<u64>,
}

impl Watch for Audit<'_> {
    fn live_buffers(&self) -> usize {
        self.live.len()
    }

    fn end_lives(&mut self, kept: usize) {
        for id in self.live.drain(kept..) {
            self.occupied.remove(&self.program.buffer(id).cells().low);
        }
    }

    fn declare(&mut self, id: BufferId, _: &[i64]) -> Result<()> {
        let new = self.program.buffer(id);
        if new.words.value() > 0 {
            if let Some(old) = self.live_in(new.cells()) {
                return Err(Cause::Overlap.error(format!("`{}` overlaps `{}`", new.name, old.name)).at(new.span));
            }
            self.occupied.insert(new.cells().low, id);
            self.live.push(id);
        }
        self.lives_begun += 1;
        self.lives[id.0 as usize] = self.lives_begun;
        Ok(())
    }

    fn read(&mut self, Address { cell, buffer }: Address) -> Result<()> {
        match buffer {
            Some(id) if !self.is_written(cell, id)? => {
                Err(self.fault(Cause::Unwritten, cell, id, "is read before it is written"))
            }
            _ => Ok(()),
        }
    }

    fn write(&mut self, Address { cell, buffer }: Address, op: Op) -> Result<()> {
        let Some(id) = buffer else {
            // A buffer may lie on a temporary that nothing uses during its life.
            return match self.live_in(Interval::point(cell)) {
                Some(buffer) => Err(Cause::Overlap.error(format!("`{}` overlaps a temporary", buffer.name))),
                None => Ok(()),
            };
        };
        if self.is_written(cell, id)? && op == Op::Input {
            return Err(self.fault(Cause::Overlap, cell, id, "is an input twice"));
        }
        *self.written.at(cell as u64) = self.lives[id.0 as usize];
        Ok(())
    }

    fn claim(&mut self, claim: &Claim, values: &[i64]) -> Result<()> {
        let value = claim.value.evaluate(values);
        let is_too_high = claim.high.as_ref().is_some_and(|high| value > high.evaluate(values));
        if is_too_high || value < claim.low.evaluate(values) {
            return Err(claim.failure(|index| index.evaluate(values)));
        }
        Ok(())
    }

    fn constant(&mut self, constant: &Constant, values: &[i64]) -> Result<()> {
        let Constant::Table { table, entry } = constant else { return Ok(()) };
        let entry = entry.evaluate(values) as usize;
        match self.program.table(*table).holes.iter().find(|(hole, _)| hole.contains(&entry)) {
            Some((_, why)) => Err(why.clone()),
            None => Ok(()),
        }
    }
}

impl<'a> Audit<'a> {
    /// Live buffers are disjoint, so only the last that starts in time can reach the cells.
    fn live_in(&self, cells: Interval) -> Option<&'a Buffer> {
        let (_, last) = self.occupied.range(..=cells.high).next_back()?;
        Some(self.program.buffer(*last)).filter(|buffer| buffer.cells().high >= cells.low)
    }

    /// Whether a cell was written during its buffer's present life. It must lie in that buffer.
    fn is_written(&mut self, cell: i64, id: BufferId) -> Result<bool> {
        let buffer = self.program.buffer(id);
        if !(buffer.cells().low..=buffer.cells().high).contains(&cell) {
            return Err(Cause::Bounds.error(format!("address {cell} is outside `{}`", buffer.name)));
        }
        Ok(*self.written.at(cell as u64) == self.lives[id.0 as usize])
    }

    fn fault(&self, cause: Cause, cell: i64, id: BufferId, what: &str) -> Diagnostic {
        let buffer = self.program.buffer(id);
        cause.error(format!("`{}` {what}", buffer.cell_name(cell - buffer.address.value())))
    }
}
