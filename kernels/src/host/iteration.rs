//! The rough cycles of one iteration of a loop's own statements, given which loops fill the lanes
//! and are jammed.

use super::cost::{Processor, Surveyed};
use crate::ir::*;
use crate::layout::SPACED;
use rung_lang::{Op, Word};
use rustc_hash::FxHashMap;

/// Cycles from one link of a chain of additions to the next.
const LATENCY: f64 = 3.0;
/// Cycles of one operation on one register. A store takes 1.
const OPERATION: f64 = 0.4;
const REAL_DIVISION: f64 = 4.0;
const INTEGER_DIVISION: f64 = 12.0;
const LOAD: f64 = 0.5;
const SPILL: f64 = 2.0;
/// The share of the lesser of memory and arithmetic that the greater does not hide.
const UNHIDDEN: f64 = 0.5;
/// The share of the registers that can hold sums.
const FREE_REGISTERS: f64 = 0.7;

/// Accesses for each register that may straddle two cache lines.
const UNALIGNED_ACCESSES: f64 = 1.5;
/// For a store under a mask: to a local array, which is read and blended, and to any other.
const BLENDED_ACCESSES: f64 = 1.5;
const MASKED_ACCESSES: f64 = 8.0;
/// Accesses for each register that spaced lanes span: a move and a shuffle.
const SPACED_ACCESSES: f64 = 2.0;
/// Accesses for each scattered lane, in the cache and outside it.
const SCATTERED_HIT: f64 = 2.5;
const SCATTERED_MISS: f64 = 10.0;
/// Instructions to compile for each scattered lane.
const SCATTERED_SIZE: f64 = 0.5;
/// Lanes scattered over a larger array miss the cache,
const CACHE_WORDS: i64 = 1 << 20;
/// unless they are no more than this many
const STREAMS: f64 = 32.0;
/// and each moves on by fewer words than this.
const STREAM_STRIDE: i64 = 16;

/// A loop of which several iterations run at once.
#[derive(Clone, Copy)]
pub struct Together {
    pub counter: Var,
    pub count: u32,
}

pub struct Iteration<'a> {
    pub unit: &'a Unit,
    pub processor: Processor,
    /// For each local array, the counters of the loops around its storage.
    pub depths: &'a FxHashMap<ArrayId, Vec<Var>>,
    pub nest: &'a Surveyed<'a>,
    pub lanes: Option<Together>,
    pub jam: Option<Together>,
    /// Some lanes may be idle.
    pub masked: bool,
}

pub struct Cost {
    pub cycles: f64,
    /// Instructions to compile.
    pub size: f64,
}

/// Where the lanes of one access lie.
#[derive(Clone, Copy)]
enum Spread {
    Same,
    Consecutive,
    /// This many cells apart.
    Spaced(i64),
    Scattered,
}

impl Together {
    pub fn count(together: Option<Together>) -> u32 {
        together.map_or(1, |together| together.count)
    }
}

impl Iteration<'_> {
    pub fn cost(&self) -> Cost {
        let nest = self.nest;
        let lanes = Together::count(self.lanes);
        let registers = f64::from(lanes.div_ceil(self.processor.lanes));
        let jammed = f64::from(Together::count(self.jam));
        let mut loads = 0.0;
        let mut stores = 0.0;
        let mut held = 0.0;
        let mut size = nest.size * registers.sqrt() * jammed;
        for &(cell, written) in &nest.cells {
            let is_copied = self.jam.is_some_and(|jam| self.differs(cell, jam.counter));
            let copies = if is_copied { jammed } else { 1.0 };
            let spread = self.spread(cell);
            // LLVM keeps only plain vectors in registers across a loop.
            let is_plain = match (spread, self.lanes) {
                (Spread::Consecutive, Some(lanes)) => !self.masked || self.is_local_to(cell, lanes.counter),
                _ => matches!(spread, Spread::Same),
            };
            let is_steady = nest.inner.is_empty() && !self.differs(cell, nest.repeat.counter);
            let stays_in_registers = is_steady && (is_plain || !written);
            if stays_in_registers && written {
                held += copies * registers;
            }
            let is_local = self.depths.contains_key(&cell.array);
            if stays_in_registers || (is_local && self.unit.array(cell.array).words == 1) {
                continue;
            }
            let accesses = match spread {
                Spread::Same => 1.0,
                Spread::Consecutive => {
                    // A length that is no power of two is moved in pieces.
                    let pieces = (lanes % self.processor.lanes).count_ones().max(1);
                    (registers + f64::from(pieces - 1)) * self.accesses_for_register(cell, written)
                }
                Spread::Spaced(stride) => SPACED_ACCESSES * registers * stride as f64,
                Spread::Scattered => {
                    size += copies * f64::from(lanes) * SCATTERED_SIZE;
                    let misses = self.misses(cell, copies * f64::from(lanes));
                    f64::from(lanes) * if misses { SCATTERED_MISS } else { SCATTERED_HIT }
                }
            };
            if written {
                stores += copies * accesses;
            } else {
                loads += copies * accesses;
            }
        }

        let spilled = (held - f64::from(self.processor.registers) * FREE_REGISTERS).max(0.0);
        let memory = LOAD * loads + stores + SPILL * spilled;
        let arithmetic = nest.arithmetic * registers * jammed;
        let cycles = memory.max(arithmetic) + UNHIDDEN * memory.min(arithmetic);
        let is_chain = !nest.parallel && nest.inner.is_empty();
        Cost { cycles: if is_chain { cycles.max(LATENCY) } else { cycles }, size }
    }

    fn accesses_for_register(&self, cell: &Cell, written: bool) -> f64 {
        let counter = self.lanes.expect("only lanes are consecutive").counter;
        let is_whole = |words: i64| words % i64::from(self.processor.lanes) == 0;
        let start = cell.offset.without(counter);
        let is_aligned = is_whole(start.constant) && start.terms().iter().all(|&(_, stride)| is_whole(stride));
        match (self.is_local_to(cell, counter), self.masked && written) {
            (true, true) => BLENDED_ACCESSES,
            (false, true) => MASKED_ACCESSES,
            (false, false) if !is_aligned => UNALIGNED_ACCESSES,
            (_, false) => 1.0,
        }
    }

    /// Whether each iteration of the loop with this counter has its own copy of the cell's array.
    fn is_local_to(&self, cell: &Cell, counter: Var) -> bool {
        self.depths.get(&cell.array).is_some_and(|loops| loops.contains(&counter))
    }

    fn differs(&self, cell: &Cell, counter: Var) -> bool {
        self.is_local_to(cell, counter) || self.unit.vars.follows(&cell.offset, counter)
    }

    fn spread(&self, cell: &Cell) -> Spread {
        let Some(Together { counter, .. }) = self.lanes else { return Spread::Same };
        match (self.unit.vars.stride(&cell.offset, counter), self.is_local_to(cell, counter)) {
            (Some(0), false) => Spread::Same,
            (Some(1), false) | (Some(0), true) => Spread::Consecutive,
            (Some(stride @ 2..=SPACED), false) if !self.masked => Spread::Spaced(stride),
            _ => Spread::Scattered,
        }
    }

    /// Whether so many scattered lanes miss the cache.
    fn misses(&self, cell: &Cell, streams: f64) -> bool {
        let stride = self.unit.vars.stride(&cell.offset, self.nest.repeat.counter);
        let is_slow = stride.is_some_and(|stride| stride.abs() < STREAM_STRIDE);
        self.unit.array(cell.array).words > CACHE_WORDS && (!is_slow || streams > STREAMS)
    }
}

/// The cycles of an expression's operations, on one register.
pub fn arithmetic(value: &Expr, word: Word) -> f64 {
    let Expr::Apply(op, operands) = value else { return 0.0 };
    let own = match (op, word) {
        (Op::Div, Word::F32) => REAL_DIVISION,
        (Op::Div, _) => INTEGER_DIVISION,
        _ => OPERATION,
    };
    own + operands.iter().map(|operand| arithmetic(operand, word)).sum::<f64>()
}
