//! An estimate of how long a finished kernel takes on an H100.
//!
//! One block is followed warp by warp, with each loop at its middle iteration. That gives the
//! cycles that it waits, and how much it asks of its multiprocessor's schedulers, of its cache and
//! of the memory behind. The slowest of those sets the time.
//!
//! Two factors are fitted, each to one measurement that `docs/gpu.md` gives. All other constants
//! are round figures for the card. The estimate chooses among mappings that are all correct.
//!
//! A launch takes 2 µs, and then the longest of the following. The fitted factors, 1.2 and 1.15,
//! multiply the first two.
//!
//! - The cycles of the slowest warp from barrier to barrier: chains of operations, and loads that
//!   nothing overlaps.
//! - The instructions of all warps on a multiprocessor, over its four schedulers.
//! - The cache lines of the first cache, and passes over the banks of shared memory.
//! - The sectors of the second cache, and the words of arrays too large for it.
//!
//! The model is of the PTX. It ignores that NVRTC also unrolls the loops that are left.

use super::Kernel;
use super::span::WARP;
use crate::ir::*;
use rung_lang::Op;
use rustc_hash::{FxHashMap, FxHashSet};

/// Cycles taken for each one in which a scheduler could issue. Fitted to the product of 4096.
const ISSUE_FACTOR: f64 = 1.15;
/// Cycles taken for each one that a block is counted to wait. Fitted to `mnist/original.rung`.
const WAIT_FACTOR: f64 = 1.2;

const CYCLES_PER_MICROSECOND: f64 = 1980.0;
/// For an empty kernel in a graph.
const LAUNCH_MICROSECONDS: f64 = 2.0;
const MULTIPROCESSORS: f64 = 132.0;
/// What one multiprocessor has, or can hold at once. Registers limit its threads.
const SCHEDULERS: f64 = 4.0;
const RESIDENT_THREADS: f64 = 1024.0;
const RESIDENT_SHARED_BYTES: f64 = 200e3;
/// Sectors that reach one multiprocessor from the second cache in a cycle.
const SECTORS_PER_CYCLE: f64 = 1.0;
/// An array larger than this comes from the card's memory, at so many words in a cycle.
const CACHED_WORDS: i64 = 6_000_000;
const MEMORY_WORDS_PER_CYCLE: f64 = 350.0;

const SECTOR_WORDS: i64 = 8;
const LINE_WORDS: i64 = 32;
const BANKS: i64 = 32;
const VECTOR: f64 = crate::layout::VECTOR as f64;

/// Cycles until a result is ready: of an operation, of a load from the multiprocessor's own
/// memory, of one from further away, and of a barrier.
const OPERATION_WAIT: f64 = 4.0;
const NEAR_WAIT: f64 = 30.0;
const FAR_WAIT: f64 = 280.0;
const BARRIER_WAIT: f64 = 30.0;
/// Loads from further away that a thread has under way at once.
const LOADS_IN_FLIGHT: f64 = 16.0;
/// Instructions for a division, and for the control of an iteration or a call.
const DIVISION: f64 = 10.0;
const CONTROL: f64 = 4.0;
/// Blocks that are followed, if some of a kernel's have nothing to do.
const SAMPLED_BLOCKS: u64 = 13;

/// What one block takes.
#[derive(Clone, Default)]
struct Usage {
    /// For each warp.
    clocks: Vec<Clock>,
    /// Instructions of whole warps.
    issued: f64,
    /// Cycles of the first cache and of shared memory.
    near_cycles: f64,
    sectors: f64,
    uncached_words: f64,
}

#[derive(Clone, Copy, Default)]
struct Clock {
    cycles: f64,
    /// The loads of the current run of straight code, whose waits overlap.
    near_loads: f64,
    far_loads: f64,
}

/// Where a statement stands.
#[derive(Clone, Default)]
struct Place {
    /// Those that run it, in order.
    threads: Vec<i64>,
    /// The unrolled loops of its run of straight code, with their trips.
    unrolled: Vec<(Var, f64)>,
    /// The counter of the loop around that run.
    rolled: Option<Var>,
    /// Whether that loop has a barrier, so that a load into a register is a prefetch.
    overlaps_loads: bool,
}

struct Walk<'a> {
    unit: &'a Unit,
    thread: Var,
    warps: usize,
    /// Any other variable has its typical value.
    values: FxHashMap<Var, i64>,
    /// By function.
    calls: FxHashMap<usize, Usage>,
}

/// For one launch. With a `scale` below 1, the card has that share of its multiprocessors and a
/// launch that share of its time, so that small programs behave as large ones do.
pub fn microseconds(unit: &Unit, kernel: &Kernel, scale: f64) -> f64 {
    let blocks = kernel.report.blocks;
    let threads = f64::from(kernel.report.threads);
    let warps = kernel.report.threads.div_ceil(WARP as u32) as usize;
    let samples = if matches!(kernel.body[..], [Stmt::If(..)]) { SAMPLED_BLOCKS.min(blocks) } else { 1 };
    let mut mean = Usage::of(warps);
    let mut longest_wait = 0.0_f64;
    for sample in 0..samples {
        let block = (2 * sample + 1) * blocks / (2 * samples);
        let values = FxHashMap::from_iter([(kernel.block, block as i64)]);
        let mut walk = Walk { unit, thread: kernel.thread, warps, values, calls: FxHashMap::default() };
        let place = Place { threads: (0..kernel.report.threads.into()).collect(), ..Place::default() };
        let usage = walk.run(&kernel.body, &place);
        longest_wait = longest_wait.max(usage.longest());
        mean.add(&usage, 1.0 / samples as f64);
    }

    let blocks_on_each = (blocks as f64 / (scale * MULTIPROCESSORS).max(1.0)).ceil();
    let resident = (RESIDENT_THREADS / threads).min(RESIDENT_SHARED_BYTES / kernel.report.shared_bytes.max(1) as f64);
    let limits = [
        WAIT_FACTOR * longest_wait.max(mean.longest() * blocks_on_each / resident.floor().max(1.0)),
        ISSUE_FACTOR * blocks_on_each * mean.issued / SCHEDULERS,
        blocks_on_each * mean.near_cycles,
        blocks_on_each * mean.sectors / SECTORS_PER_CYCLE,
        (blocks as f64 * mean.uncached_words).min(uncached_words(unit, kernel)) / MEMORY_WORDS_PER_CYCLE,
    ];
    scale * LAUNCH_MICROSECONDS + limits.into_iter().fold(0.0, f64::max) / CYCLES_PER_MICROSECOND
}

/// Each word of a large array is taken to cross from the card's memory at most once in a launch.
fn uncached_words(unit: &Unit, kernel: &Kernel) -> f64 {
    let sizes = crate::layout::arrays(unit, &kernel.body).into_iter().map(|id| unit.array(id).words);
    sizes.filter(|&words| words > CACHED_WORDS).map(|words| words as f64).sum()
}

impl Usage {
    fn of(warps: usize) -> Usage {
        Usage { clocks: vec![Clock::default(); warps], ..Usage::default() }
    }

    fn add(&mut self, other: &Usage, times: f64) {
        for (own, other) in self.clocks.iter_mut().zip(&other.clocks) {
            own.cycles += times * other.cycles;
        }
        self.issued += times * other.issued;
        self.near_cycles += times * other.near_cycles;
        self.sectors += times * other.sectors;
        self.uncached_words += times * other.uncached_words;
    }

    fn longest(&self) -> f64 {
        self.clocks.iter().map(|clock| clock.cycles).fold(0.0, f64::max)
    }

    /// Ends a run of straight code.
    fn await_loads(&mut self) {
        for clock in &mut self.clocks {
            let near = clock.near_loads.min(1.0) * NEAR_WAIT;
            let far = clock.far_loads.min(1.0).max(clock.far_loads / LOADS_IN_FLIGHT) * FAR_WAIT;
            *clock = Clock { cycles: clock.cycles + near.max(far), ..Clock::default() };
        }
    }

    fn meet(&mut self, wait: f64) {
        self.await_loads();
        let cycles = self.longest() + wait;
        self.clocks.fill(Clock { cycles, ..Clock::default() });
    }

    /// Each warp of a place issues instructions, which take it at least so many cycles.
    fn issue(&mut self, place: &Place, instructions: f64, cycles: f64) {
        for warp in place.warps() {
            self.issued += instructions;
            self.clocks[warp].cycles += cycles.max(instructions);
        }
    }
}

impl Place {
    fn by_warp(&self) -> impl Iterator<Item = &[i64]> {
        self.threads.chunk_by(|a, b| a / WARP == b / WARP)
    }

    fn warps(&self) -> impl Iterator<Item = usize> {
        self.by_warp().map(|threads| (threads[0] / WARP) as usize)
    }

    /// How many copies unrolling makes of what follows the counters that pass a test.
    fn copies(&self, follows: impl Fn(Var) -> bool) -> f64 {
        self.unrolled.iter().filter(|(counter, _)| follows(*counter)).map(|(_, trips)| trips).product()
    }
}

impl Walk<'_> {
    /// Statements that start and end a run of straight code.
    fn run(&mut self, body: &[Stmt], place: &Place) -> Usage {
        let mut usage = Usage::of(self.warps);
        self.body(body, place, &mut usage);
        usage.await_loads();
        usage
    }

    fn body(&mut self, body: &[Stmt], place: &Place, usage: &mut Usage) {
        if place.threads.is_empty() {
            return;
        }
        for stmt in body {
            match stmt {
                Stmt::Assign(target, value) => self.assignment(target, value, place, usage),
                Stmt::Loop(repeat) => self.repeat(repeat, place, usage),
                Stmt::If(test, [then, otherwise]) => {
                    let (passed, failed) = place.threads.iter().partition(|&&thread| self.value(test, thread) >= 0);
                    self.body(then, &Place { threads: passed, ..place.clone() }, usage);
                    self.body(otherwise, &Place { threads: failed, ..place.clone() }, usage);
                }
                Stmt::Mode(_, arms) => {
                    let arms = arms.iter().map(|arm| self.run(arm, place));
                    let slowest = arms.max_by(|a, b| a.longest().total_cmp(&b.longest()));
                    usage.add(&slowest.unwrap_or_default(), 1.0);
                }
                Stmt::Call(function, arguments) => self.call(*function, arguments, place, usage),
                Stmt::Barrier => usage.meet(BARRIER_WAIT),
            }
        }
    }

    fn value(&self, form: &Form, thread: i64) -> i64 {
        let vars = &self.unit.vars;
        let root = |var: Var| match self.values.get(&var) {
            _ if var == self.thread => thread,
            Some(&value) => value,
            None => vars.typical(&var.into()),
        };
        vars.evaluate_with(form, &root)
    }

    fn repeat(&mut self, repeat: &Loop, place: &Place, usage: &mut Usage) {
        let ends = [place.threads[0], place.threads[place.threads.len() - 1]];
        let trips = ends.map(|thread| self.value(&repeat.trips, thread)).into_iter().fold(0, i64::max);
        if trips == 0 {
            return;
        }
        self.values.insert(repeat.counter, (trips - 1) / 2);
        let mut inside = place.clone();
        if repeat.style == Style::Unrolled || repeat.trips.fixed() == Some(1) {
            inside.unrolled.push((repeat.counter, trips as f64));
            return self.body(&repeat.body, &inside, usage);
        }
        inside.unrolled.clear();
        inside.rolled = Some(repeat.counter);
        inside.overlaps_loads = repeat.body.iter().any(|stmt| matches!(stmt, Stmt::Barrier));
        if inside.overlaps_loads {
            usage.meet(0.0);
        }
        let mut iteration = self.run(&repeat.body, &inside);
        iteration.issue(place, CONTROL, CONTROL * OPERATION_WAIT);
        usage.add(&iteration, trips as f64 * place.copies(|_| true));
    }

    /// Every call of a function is taken to cost what the first does.
    fn call(&mut self, id: usize, arguments: &[Form], place: &Place, usage: &mut Usage) {
        if !self.calls.contains_key(&id) {
            let function = &self.unit.functions[id];
            let caller_thread = self.thread;
            // A function for a whole team takes the thread's number last.
            if arguments.last() == Some(&self.thread.into()) {
                self.thread = function.parameters[arguments.len() - 1];
            }
            let mut called = self.run(&function.body, &Place { threads: place.threads.clone(), ..Place::default() });
            called.issue(place, CONTROL + arguments.len() as f64, 0.0);
            self.thread = caller_thread;
            self.calls.insert(id, called);
        }
        usage.add(&self.calls[&id], place.copies(|_| true));
    }

    fn assignment(&self, target: &Cell, value: &Expr, place: &Place, usage: &mut Usage) {
        let vars = &self.unit.vars;
        let copies = place.copies(|_| true);
        // Copies that write different cells do not wait for each other.
        let in_a_chain = place.copies(|counter| !vars.follows(&target.offset, counter));
        let (instructions, depth) = instructions_and_depth(value);
        let mut is_sum = false;
        value.each_load(&mut |cell| is_sum |= cell == target);
        let steps = if is_sum { depth + in_a_chain - 1.0 } else { depth * in_a_chain };
        usage.issue(place, copies * instructions, steps * OPERATION_WAIT);

        let is_private = self.unit.array(target.array).space == Space::Private;
        let is_prefetch = place.overlaps_loads && is_private && matches!(value, Expr::Load(_));
        value.each_load(&mut |cell| self.access(cell, !is_prefetch, place, usage));
        self.access(target, false, place, usage);
    }

    fn access(&self, cell: &Cell, is_awaited: bool, place: &Place, usage: &mut Usage) {
        let vars = &self.unit.vars;
        let array = self.unit.array(cell.array);
        let stride = |counter: Var| vars.stride(&cell.offset, counter).map_or(LINE_WORDS, i64::saturating_abs);
        let is_in_registers = array.words <= LINE_WORDS || place.rolled.is_none_or(|counter| stride(counter) == 0);
        if array.space == Space::Private && is_in_registers {
            return;
        }
        let count = place.copies(|counter| stride(counter) != 0);
        let along_vector = |&(counter, trips): &(Var, f64)| stride(counter) == 1 && trips >= VECTOR;
        let is_vector = array.space == Space::Shared && place.unrolled.iter().any(along_vector);
        let instructions = if is_vector { count / VECTOR } else { count };
        usage.issue(place, instructions, 0.0);

        let first_warp = place.by_warp().next().expect("some thread runs it");
        let offsets: FxHashSet<i64> = first_warp.iter().map(|&thread| self.value(&cell.offset, thread)).collect();
        let distinct =
            |words: i64| offsets.iter().map(|at| at.div_euclid(words)).collect::<FxHashSet<_>>().len() as f64;
        let warps = place.warps().count() as f64;
        let mut far_share = 0.0;
        match array.space {
            Space::Private => usage.near_cycles += warps * count,
            Space::Shared if is_vector => {
                usage.near_cycles += warps * instructions * (VECTOR * distinct(1) / BANKS as f64).ceil()
            }
            Space::Shared => usage.near_cycles += warps * count * bank_conflicts(&offsets),
            Space::Global => {
                // A sector that the iteration before has brought is in the first cache.
                let counters = place.unrolled.iter().map(|(counter, _)| *counter).chain(place.rolled);
                let step = counters.map(stride).filter(|&step| step != 0).min().unwrap_or(SECTOR_WORDS);
                far_share = (step as f64 / SECTOR_WORDS as f64).min(1.0);
                let sectors = warps * count * far_share * distinct(SECTOR_WORDS);
                usage.near_cycles += warps * count * distinct(LINE_WORDS);
                usage.sectors += sectors;
                if array.words > CACHED_WORDS {
                    usage.uncached_words += sectors * SECTOR_WORDS as f64;
                }
            }
        }
        if is_awaited {
            for warp in place.warps() {
                usage.clocks[warp].near_loads += count;
                usage.clocks[warp].far_loads += count * far_share;
            }
        }
    }
}

/// The most words that lie in one bank of shared memory.
fn bank_conflicts(offsets: &FxHashSet<i64>) -> f64 {
    let mut words = [0; BANKS as usize];
    for offset in offsets {
        words[offset.rem_euclid(BANKS) as usize] += 1;
    }
    words.into_iter().fold(1, i32::max).into()
}

/// Of an expression: all its instructions, and those on its longest chain.
fn instructions_and_depth(expr: &Expr) -> (f64, f64) {
    let Expr::Apply(op, operands) = expr else { return (0.0, 0.0) };
    let own = if *op == Op::Div { DIVISION } else { 1.0 };
    let mut instructions = own;
    let mut depth = 0.0_f64;
    for (inner_instructions, inner_depth) in operands.iter().map(instructions_and_depth) {
        instructions += inner_instructions;
        depth = depth.max(inner_depth);
    }
    (instructions, depth + own)
}
