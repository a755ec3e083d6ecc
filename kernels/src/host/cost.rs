//! Chooses which loop of each nest fills the vector lanes, and which is unrolled and jammed.
//!
//! A sum may not be reassociated, so lanes always come from independent iterations, and a chain of
//! additions is hidden only by running several of them at once. Costs are rough cycles, and include
//! those of compiling the code.

use super::iteration::{self, Iteration, Together};
use crate::analysis::{dependence, work};
use crate::ir::*;
use crate::transform::tile;
use rustc_hash::FxHashMap;

/// Cycles to optimise one instruction and generate its code.
pub const COMPILATION: f64 = 2e5;
/// Instructions in the largest loop that is optimised. Past this LLVM's time grows much faster than
/// the text.
pub const OPTIMISED_SIZE: usize = 6000;
/// Words of private arrays that a vector loop may take, with all its lanes.
const PRIVATE_WORDS: i64 = 1 << 20;
/// Instructions from which a loop is worth sharing among threads even once it is vectorised.
const HEAVY: f64 = 1e7;
/// The lengths of vector that are tried, in registers.
const VECTOR_REGISTERS: [u32; 3] = [1, 2, 4];
/// Copies that are tried for jamming: the greatest divisor of the trips up to each of these,
const JAM_DIVISORS: [i64; 2] = [5, 12];
/// and this, which may leave a remainder.
const JAM: i64 = 4;

/// Cycles to enter a loop, and to go round it.
const ENTRY_CYCLES: f64 = 2.0;
const STEP_CYCLES: f64 = 0.5;
/// Instructions to compile for the control of a loop.
const CONTROL_SIZE: f64 = 4.0;

/// What is done to one loop, and to each loop directly inside it.
#[derive(Clone, Default)]
pub struct Choice {
    pub way: Way,
    pub inner: Vec<Choice>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Way {
    #[default]
    Plain,
    Lanes(u32),
    Jam(u32),
}

#[derive(Clone, Copy)]
pub struct Processor {
    pub lanes: u32,
    pub registers: u32,
    pub cores: u32,
}

impl Processor {
    /// The one that this runs on.
    pub fn host() -> Processor {
        let cores = crate::threads::count() as u32;
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx512f") {
            return Processor { lanes: 16, registers: 32, cores };
        } else if is_x86_feature_detected!("avx2") {
            return Processor { lanes: 8, registers: 16, cores };
        }
        Processor { lanes: 4, registers: 16, cores }
    }

    /// How many of these iterations one vector can take. LLVM breaks up a long one unless it is a
    /// power of two.
    pub fn fill(self, iterations: i64) -> i64 {
        if iterations <= self.lanes.into() { iterations } else { 1 << iterations.ilog2() }
    }
}

/// A loop, with what the search asks of it many times.
pub struct Surveyed<'a> {
    pub repeat: &'a Loop,
    trips: f64,
    pub parallel: bool,
    in_step: bool,
    branches_alike: bool,
    heavy: bool,
    local_words: i64,
    /// The distinct cells that its own statements touch, and whether each is written.
    pub cells: Vec<(&'a Cell, bool)>,
    /// Cycles of arithmetic in its own statements.
    pub arithmetic: f64,
    /// Their instructions.
    pub size: f64,
    pub inner: Vec<Surveyed<'a>>,
}

/// The choices made further out.
#[derive(Clone, Copy)]
struct Outside {
    runs: f64,
    lanes: Option<Together>,
    jam: Option<Together>,
    /// Copies of the code, for remainders.
    copies: f64,
    /// No loop further in will be shared among threads.
    threaded: bool,
    /// A loop's trips differ between the lanes.
    masked: bool,
}

struct Search<'a> {
    unit: &'a Unit,
    processor: Processor,
    /// For each local array, the counters of the loops around its storage.
    depths: FxHashMap<ArrayId, Vec<Var>>,
}

struct Priced {
    /// For all runs of the loop.
    cycles: f64,
    choice: Choice,
}

pub fn choose(unit: &Unit, repeat: &Loop, runs: f64, processor: Processor) -> Choice {
    let mut search = Search { unit, processor, depths: Default::default() };
    let nest = search.survey(repeat, &mut Vec::new());
    let outside = Outside { runs, lanes: None, jam: None, copies: 1.0, threaded: false, masked: false };
    search.best(&nest, outside).choice
}

impl<'a> Search<'a> {
    fn survey(&mut self, repeat: &'a Loop, around: &mut Vec<Var>) -> Surveyed<'a> {
        let unit = self.unit;
        around.push(repeat.counter);
        self.depths.extend(repeat.locals.iter().map(|&local| (local, around.clone())));
        let mut nest = Surveyed {
            repeat,
            trips: work::trips(unit, repeat),
            parallel: dependence::is_parallel(unit, repeat),
            in_step: tile::runs_in_step(unit, repeat),
            branches_alike: tile::branches_alike(unit, repeat),
            heavy: work::trips(unit, repeat) * work::of(unit, &repeat.body) > HEAVY,
            local_words: work::local_words(unit, repeat),
            cells: Vec::new(),
            arithmetic: 0.0,
            size: 0.0,
            inner: Vec::new(),
        };
        self.survey_body(&repeat.body, &mut nest, around);
        around.pop();
        nest.cells.sort_unstable_by_key(|&(cell, written)| (cell.array, &cell.offset, written));
        nest.cells.dedup();
        nest
    }

    fn survey_body(&mut self, body: &'a [Stmt], nest: &mut Surveyed<'a>, around: &mut Vec<Var>) {
        for stmt in body {
            match stmt {
                Stmt::Loop(inner) => nest.inner.push(self.survey(inner, around)),
                Stmt::Assign(_, value) => {
                    nest.arithmetic += iteration::arithmetic(value, self.unit.word);
                    nest.size += value.operators().max(1) as f64;
                    stmt.each_cell(&mut |cell, written| nest.cells.push((cell, written)));
                }
                _ => {
                    for arm in stmt.bodies() {
                        self.survey_body(arm, nest, around);
                    }
                }
            }
        }
    }

    fn best(&self, nest: &Surveyed<'a>, outside: Outside) -> Priced {
        let ways = self.ways(nest, outside).into_iter().map(|way| self.price(nest, outside, way));
        ways.min_by(|a, b| a.cycles.total_cmp(&b.cycles)).expect("a loop can always stay as it is")
    }

    fn ways(&self, nest: &Surveyed, outside: Outside) -> Vec<Way> {
        let mut ways = vec![Way::Plain];
        let most = self.unit.vars.upper(&nest.repeat.trips);
        if !nest.parallel || !nest.branches_alike || most < 2 || self.is_ragged(nest, outside) {
            return ways;
        }
        let copies = i64::from(Together::count(outside.lanes) * Together::count(outside.jam));
        let mut offer = |way: fn(u32) -> Way, count: i64| {
            let fits = nest.local_words.saturating_mul(copies * count) <= PRIVATE_WORDS;
            if fits && !ways.contains(&way(count as u32)) {
                ways.push(way(count as u32));
            }
        };
        if outside.lanes.is_none() {
            for registers in VECTOR_REGISTERS {
                let lanes = i64::from(registers * self.processor.lanes);
                offer(Way::Lanes, self.processor.fill(most.min(lanes)));
            }
        }
        if outside.jam.is_none() && nest.in_step && !nest.inner.is_empty() {
            for greatest in JAM_DIVISORS {
                if let Some(count) = (2..=greatest).rev().find(|&count| nest.is_multiple_of(count)) {
                    offer(Way::Jam, count);
                }
            }
            if most > JAM {
                offer(Way::Jam, JAM);
            }
        }
        ways
    }

    /// Whether the loop's trips differ between the lanes.
    fn is_ragged(&self, nest: &Surveyed, outside: Outside) -> bool {
        outside.lanes.is_some_and(|lanes| self.unit.vars.follows(&nest.repeat.trips, lanes.counter))
    }

    /// The typical trips of the lane that makes most.
    fn longest_trips(&self, nest: &Surveyed, outside: Outside) -> f64 {
        let Some(lanes) = outside.lanes else { return nest.trips };
        let vars = &self.unit.vars;
        let in_lane = |shift: i64| {
            let value = |var: Var| vars.typical(&var.into()) + if var == lanes.counter { shift } else { 0 };
            vars.evaluate_with(&nest.repeat.trips, &value) as f64
        };
        let half = i64::from(lanes.count) / 2;
        nest.trips.max(in_lane(-half)).max(in_lane(half))
    }

    fn price(&self, nest: &Surveyed<'a>, outside: Outside, way: Way) -> Priced {
        let mut inside = outside;
        let counter = nest.repeat.counter;
        let together = match way {
            Way::Plain => 1,
            Way::Lanes(count) => {
                inside.lanes = Some(Together { counter, count });
                count
            }
            Way::Jam(count) => {
                inside.jam = Some(Together { counter, count });
                count
            }
        };
        inside.masked |= self.is_ragged(nest, outside);
        let steps = (self.longest_trips(nest, outside) / f64::from(together)).ceil();
        inside.threaded |= (nest.parallel && steps > 1.0) || matches!(way, Way::Lanes(_));
        inside.runs *= steps;
        if together > 1 && !nest.is_multiple_of(together.into()) {
            inside.copies *= 2.0;
        }

        let mut choice = Choice { way, inner: Vec::new() };
        let mut inner_cycles = 0.0;
        for inner in &nest.inner {
            let best = self.best(inner, inside);
            inner_cycles += best.cycles;
            choice.inner.push(best.choice);
        }
        let Search { unit, processor, ref depths } = *self;
        let Outside { lanes, jam, masked, .. } = inside;
        let cost = Iteration { unit, processor, depths, nest, lanes, jam, masked }.cost();
        let mut control = 0.0;
        if steps > 1.0 {
            control = ENTRY_CYCLES * outside.runs + STEP_CYCLES * inside.runs;
        }
        let compilation = COMPILATION * inside.copies * (cost.size + CONTROL_SIZE);
        let own = control + inside.runs * cost.cycles + compilation;

        // Fewer and longer steps leave some cores idle at the end.
        let is_outermost = !outside.threaded && nest.repeat.only_child().is_none();
        let is_shared = nest.parallel && nest.heavy && is_outermost;
        let cores = f64::from(processor.cores);
        let idle = if is_shared { (steps / cores).ceil() * cores / steps } else { 1.0 };
        Priced { cycles: idle * (own + inner_cycles), choice }
    }
}

impl Surveyed<'_> {
    fn is_multiple_of(&self, count: i64) -> bool {
        self.repeat.trips.fixed().is_some_and(|trips| trips % count == 0)
    }
}
