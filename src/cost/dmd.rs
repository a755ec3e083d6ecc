//! Data movement distance (Ding et al., arXiv:2312.14441), which needs no placement.
//!
//! Cells sit on a stack. A write moves its cell to the top, and a read costs the square root of its cell's depth.
//!
//! Each write takes the next slot of an array, and kills the slot that its cell had. A cell's depth is then the
//! number of live slots from its own on. Dead slots are bits, with a Fenwick tree over their words. When the array
//! is full its live slots are packed, so time and memory follow the number of cells and not the length of the trace:
//! about 4 bytes for each cell's slot, and 8 for each depth.

use crate::steps::{AddressMap, Observer, Step};
use crate::steps::{Polled, Stream};
use crate::support::limits;
use rung_lang::source::Span;
use rung_lang::{Cause, Diagnostic, Progress, Result};

/// Of dead bits.
const LEAST_WORDS: usize = 64;

/// How deep in the stack a program reads.
#[derive(Clone, Debug)]
pub struct Dmd {
    /// The reads at each depth, from 1.
    pub reads: Vec<u64>,
}

/// Follows every access, so it refuses what `expand` does.
pub fn dmd(subject: &impl Stream) -> Result<Dmd> {
    dmd_with(subject, &Progress::default())
}

/// The same, for another thread to follow or cancel.
pub fn dmd_with(subject: &impl Stream, progress: &Progress) -> Result<Dmd> {
    limits::allow_expansion(&crate::cost::score::counts(subject)?.expansion_steps())?;
    let mut stack = Stack::default();
    subject.expand(&mut Polled::new(&mut stack, progress))?;
    let Stack { mut reads, cells, .. } = stack;
    reads.resize(cells, 0);
    Ok(Dmd { reads })
}

impl Dmd {
    /// With a compensated sum, so that its error is a few parts in 10^16 however many depths there are.
    pub fn total(&self) -> f64 {
        let mut sum = 0.0;
        let mut lost = 0.0;
        for (depth, reads) in (1u64..).zip(&self.reads) {
            let term = *reads as f64 * (depth as f64).sqrt() - lost;
            let next = sum + term;
            lost = next - sum - term;
            sum = next;
        }
        sum
    }
}

#[derive(Default)]
struct Stack {
    /// One more than each cell's slot.
    slots: AddressMap<u32>,
    /// Slots, live or dead.
    taken: usize,
    /// Those that have been written.
    cells: usize,
    dead: Vec<u64>,
    /// Entry `i` counts the dead slots of the `i & -i` words from word `i - 1` on.
    tree: Vec<u32>,
    /// It grows only when a read is deeper than it is long.
    reads: Vec<u64>,
}

impl Observer for Stack {
    #[inline]
    fn step(&mut self, step: &Step) -> Result<()> {
        for address in step.sources() {
            let depth = self.depth(*address);
            if depth > self.reads.len() {
                self.reads.resize(self.cells, 0);
            }
            self.reads[depth - 1] += 1;
        }
        if step.op.writes() { self.raise(step.target) } else { Ok(()) }
    }

    fn skip(&mut self, _: u64, _: Span) -> Result<()> {
        Ok(())
    }
}

impl Stack {
    #[inline]
    fn depth(&mut self, address: u64) -> usize {
        let slot = *self.slots.at(address) as usize - 1;
        let mut dead = (self.dead[slot / 64] >> (slot % 64)).count_ones();
        let mut entry = slot / 64 + 2;
        while entry <= self.taken.div_ceil(64) {
            dead += self.tree[entry];
            entry += entry & entry.wrapping_neg();
        }
        self.taken - slot - dead as usize
    }

    #[inline]
    fn raise(&mut self, address: u64) -> Result<()> {
        if self.taken == 64 * self.dead.len() {
            self.pack();
        }
        self.taken += 1;
        let Some(slot) = std::mem::replace(self.slots.at(address), self.taken as u32).checked_sub(1) else {
            self.cells += 1;
            return if self.cells > limits::DMD_CELLS { Err(too_many_cells()) } else { Ok(()) };
        };
        self.dead[slot as usize / 64] |= 1 << (slot % 64);
        let mut entry = slot as usize / 64 + 1;
        while entry > 0 {
            self.tree[entry] += 1;
            entry &= entry - 1;
        }
        Ok(())
    }

    /// Lowers each cell's slot by the number of dead ones before it.
    #[cold]
    fn pack(&mut self) {
        let mut dead_before = Vec::with_capacity(self.dead.len());
        let mut dead = 0;
        for word in &self.dead {
            dead_before.push(dead);
            dead += word.count_ones();
        }
        for held in self.slots.values_mut().filter(|held| **held > 0) {
            let slot = *held as usize - 1;
            let earlier_in_word = self.dead[slot / 64] & ((1 << (slot % 64)) - 1);
            *held -= dead_before[slot / 64] + earlier_in_word.count_ones();
        }
        self.taken = self.cells;
        // Each packing goes through the whole map, so the writes until the next must be about as many.
        let words = LEAST_WORDS + (2 * self.cells + self.slots.held()) / 64;
        self.dead = vec![0; words];
        self.tree = vec![0; words + 1];
    }
}

#[cold]
fn too_many_cells() -> Diagnostic {
    let error = Cause::Limit.error(format!("DMD follows at most {} cells", limits::DMD_CELLS));
    error.hint("give smaller parameters with `-p`")
}
