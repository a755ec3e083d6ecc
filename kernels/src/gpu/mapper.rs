//! Cuts a program into GPU kernels, each in the way that `span` expects to be fastest.
//!
//! **Invariant.** Two accesses to one cell, of which one is a write, keep their program order.
//! Either one thread makes both, or a barrier of their block or the end of a launch lies between
//! them. So iterations go to different threads only in a loop that `mark_parallel` has marked.
//! Every estimate and threshold here chooses among mappings that are all correct.
//!
//! | Word | Meaning |
//! |---|---|
//! | span | The estimated time that statements take, counted in one thread's instructions |
//! | nest | Parallel loops, each the whole body of the one before. They are its *axes* |
//! | point | One iteration of all the axes of a nest |
//! | tile | The points of a nest that one block takes, with copies of what they read |
//! | team | The threads of one block, which can wait for each other at barriers |
//! | round | One pass of a team over the points of a nest, with a point for each thread |
//! | lone | Run by a team's first thread, while the others wait |
//! | common | Of an array: used by a whole team, and so meant for shared memory |
//! | draft | The report of the kernel in the making |
//!
//! A statement gets launches of its own if that shortens its span: a parallel loop becomes a grid
//! of blocks, and a serial loop a loop of launches on the host. Neighbouring statements that do not
//! gain share a kernel of one block. A nest that can be tiled is built in every way, and `timing`
//! picks among the finished kernels.
//!
//! ```
//! use rung_kernels::gpu::{Device, Role};
//! use rung_lang::{NoImports, Schedule, Settings};
//!
//! let text = "
//!     word i32
//!     mem x[1000000]; mem w[300]
//!     recv x, w
//!     x *= x                              # a nest of a million points: a thread for each
//!     for t in 0..5000 {                  # serial, and too light for a launch each time:
//!       mem s = w[0]                      #   one team, in which this is lone and `s` is common,
//!       w = w * s + x[t]                  #   and this takes one round, between barriers
//!     }
//!     send w";
//! let schedule = Schedule::parse("example.rung", text.to_owned(), &NoImports)?;
//! let device = Device::plan(&rung_lang::compile(&schedule, &Settings::default())?)?;
//! let first = device.kernels().next().unwrap();
//! let last = device.kernels().last().unwrap();
//! assert!(first.blocks > 1000 && first.loops[0].role == Role::Grid);
//! assert!(last.blocks == 1 && last.loops.iter().any(|each| each.role == Role::Barriers));
//! # Ok::<(), rung_lang::Diagnostic>(())
//! ```

use super::nest::{self, Nest};
use super::report::{KernelReport, LoopReport, Role};
use super::span::{DEVICE_THREADS, FunctionSpans, LAUNCH, Level, Spans, TEAM};
use super::team::{Team, TeamFunction};
use super::tiling::{Tiled, Tiling};
use super::{FUNCTION_WORDS, Kernel, prefetch, timing, unrolling};
use crate::analysis::owners::Owners;
use crate::analysis::{dependence, work};
use crate::ir::*;
use crate::layout::{self, VECTOR};
use crate::plan::{self, Plan, PlanStep};
use crate::transform::{self, Policy, tile};
use rustc_hash::FxHashMap;

/// Words of private arrays for one thread. The driver sets this much aside for every thread that
/// could be running.
const PRIVATE_WORDS: i64 = 6000;
/// Words of shared memory that a kernel may declare, less room for alignment.
pub const SHARED_WORDS: i64 = 11_500;
/// Those of them that arrays may take which only one block uses. The rest is for copies of others.
const OWN_WORDS: i64 = SHARED_WORDS / 2;
/// Words of locals, too large to be private, that all iterations of a parallel loop may have
/// together.
const SPILLED_WORDS: f64 = 1e9;
/// Iterations of one nest of parallel loops, so that its blocks can be numbered.
const POINTS: f64 = 1e11;
/// Instructions in a kernel of one block, above which the next statements start another.
const KERNEL_SIZE: usize = 3000;

/// Threads in a block of a nest with a thread for each point.
const BLOCK_THREADS: i64 = 256;
/// The same for a nest too short to fill the card. Small blocks spread it over more
/// multiprocessors.
const SMALL_BLOCK_THREADS: i64 = 64;
/// The most blocks in one launch.
const BLOCKS: i64 = i32::MAX as i64;

/// Instructions that unrolling may make of a short loop: in a tiled nest,
const UNROLLED_IN_TILES: f64 = 600.0;
/// in a point that has a team,
const UNROLLED_IN_TEAM: f64 = 32.0;
/// in a point that has one thread and at most `SMALL_POINT` instructions,
const UNROLLED_IN_SMALL_POINT: f64 = 160.0;
/// and in a larger one.
const UNROLLED_IN_LARGE_POINT: f64 = 16.0;
const SMALL_POINT: usize = 100;

/// A tiling is taken only if its estimate is below this share of that of the best before it.
const WORTH_TILING: f64 = 0.9;

const POLICY: Policy = Policy {
    enough_iterations: 4096.0,
    expanded_words: 1 << 28,
    keeps_tiling: false,
    least_work: 64.0,
    product_side: None,
};

pub struct Mapper<'a> {
    pub unit: &'a mut Unit,
    pub function_spans: Vec<FunctionSpans>,
    /// For each function that a team calls, the copy made for that.
    pub team_functions: FxHashMap<usize, TeamFunction>,
    pub draft: KernelReport,
    /// The span of an empty launch.
    launch: f64,
    plan: Plan<Kernel>,
    /// Only its loops are used.
    host_loops: KernelReport,
}

/// Neighbouring statements that each have launches of their own, or that could share a block.
struct Group {
    body: Vec<Stmt>,
    is_launched: bool,
}

/// The plan, and the loops that the host runs. `launch` is the span of an empty launch.
pub fn map(unit: &mut Unit, mut top: Loop, launch: f64) -> (Plan<Kernel>, Vec<LoopReport>) {
    transform::optimise(unit, &mut top, POLICY);
    mark_parallel(unit, &mut top.body, 1.0);
    let mut function_spans = Vec::new();
    for id in 0..unit.functions.len() {
        unit.change_function(id, |unit, scope| mark_parallel(unit, &mut scope.body, 1.0));
        let spans = Spans { unit, functions: &function_spans, launch };
        let body = &unit.functions[id].body;
        let own = FunctionSpans { in_team: spans.team(body, TEAM), launched: spans.device(body) };
        function_spans.push(own);
    }
    let mut mapper = Mapper {
        unit,
        function_spans,
        team_functions: FxHashMap::default(),
        draft: KernelReport::default(),
        launch,
        plan: Plan::default(),
        host_loops: KernelReport::default(),
    };
    mapper.plan.steps = mapper.steps(top.body, &[]);
    // What is left of the functions is called by single threads, and by one at a time.
    for id in 0..mapper.function_spans.len() {
        let body = mapper.unit.functions[id].body.clone();
        plan::make_private(mapper.unit, &body, FUNCTION_WORDS);
    }
    (mapper.plan, mapper.host_loops.loops)
}

/// Marks the loops whose iterations are independent and can all have storage at once.
/// `outer_points` is the product of the lengths of the marked loops around the statements.
fn mark_parallel(unit: &Unit, body: &mut [Stmt], outer_points: f64) {
    for stmt in body {
        let mut points = outer_points;
        if let Stmt::Loop(repeat) = stmt {
            let length = nest::length(unit, repeat);
            let all = outer_points * length as f64;
            let words = work::local_words(unit, repeat);
            let locals_fit = words <= PRIVATE_WORDS || all * words as f64 <= SPILLED_WORDS;
            let fits = all <= POINTS && locals_fit;
            repeat.parallel = fits && length > 1 && dependence::is_parallel(unit, repeat);
            if repeat.parallel {
                points = all;
            }
        }
        for inner in stmt.bodies_mut() {
            mark_parallel(unit, inner, points);
        }
    }
}

/// Unrolls the short loops that then have at most so many instructions.
fn unroll_up_to(unit: &Unit, body: &mut [Stmt], most: f64) {
    tile::unroll(unit, body, 1.0, &|_, trips, size| trips * size <= most);
}

impl Mapper<'_> {
    pub fn spans(&self) -> Spans<'_> {
        Spans { unit: self.unit, functions: &self.function_spans, launch: self.launch }
    }

    /// `locals` do not outlive the statements.
    fn steps(&mut self, body: Vec<Stmt>, locals: &[ArrayId]) -> Vec<PlanStep> {
        let groups = self.groups(body);
        let mut owners = Owners::default();
        for (number, group) in groups.iter().enumerate() {
            for stmt in &group.body {
                owners.note(number, stmt);
            }
        }
        let mut steps = Vec::new();
        for (number, Group { body, is_launched }) in groups.into_iter().enumerate() {
            if is_launched || self.spans().is_faster_apart(&body) {
                for stmt in body {
                    self.launches(stmt, &mut steps);
                }
            } else if let Some(kernel) = self.one_block(body, owners.owned_by(number, locals)) {
                steps.push(self.plan.add(kernel));
            }
        }
        steps
    }

    fn groups(&self, body: Vec<Stmt>) -> Vec<Group> {
        let stays_whole = self.spans().is_bound_by_calls(&body);
        let mut groups: Vec<Group> = Vec::new();
        let mut size = 0;
        for stmt in body {
            let is_launched = !stays_whole && self.spans().launched(&stmt).is_some();
            if size > KERNEL_SIZE || groups.last().is_none_or(|last| last.is_launched != is_launched) {
                groups.push(Group { body: Vec::new(), is_launched });
                size = 0;
            }
            size += work::size(std::slice::from_ref(&stmt));
            groups.last_mut().expect("there is one").body.push(stmt);
        }
        groups
    }

    /// For a statement that has launches of its own.
    fn launches(&mut self, stmt: Stmt, steps: &mut Vec<PlanStep>) {
        match stmt {
            Stmt::Loop(repeat) if repeat.parallel => {
                for part in self.cut(repeat, 1.0, Level::Device, &mut Vec::new()) {
                    let nest = Nest::of(self.unit, part);
                    let kernel = self.many_blocks(nest);
                    steps.push(self.plan.add(kernel));
                }
            }
            Stmt::Loop(repeat) => {
                self.host_loops.note_serial(self.unit, &repeat, Role::Host);
                let inner = self.steps(repeat.body, &repeat.locals);
                steps.push(PlanStep::Loop(repeat.counter, repeat.trips, inner));
            }
            Stmt::If(test, arms) => steps.push(PlanStep::If(test, arms.map(|arm| self.steps(arm, &[])))),
            Stmt::Call(function, arguments) => {
                if !self.plan.functions.contains_key(&function) {
                    let body = plan::copy_of_function(self.unit, function);
                    let inner = self.steps(body, &[]);
                    self.plan.functions.insert(function, inner);
                }
                steps.push(PlanStep::Call(function, arguments));
            }
            _ => unreachable!("no other statement has launches of its own"),
        }
    }

    /// A kernel of one team, unless there is nothing to run. No other kernel uses its `own` arrays.
    fn one_block(&mut self, mut body: Vec<Stmt>, own: Vec<ArrayId>) -> Option<Kernel> {
        self.draft.work = work::of(self.unit, &body);
        let shared_out = self.spans().team(&body, TEAM) < self.draft.work;
        let mut team = Team::new(self.unit, if shared_out { TEAM } else { 1 });
        if work::words(self.unit, &own) <= OWN_WORDS {
            team.common = own;
        }
        self.cache(&mut team, &mut body);
        let block = self.blocks(1);
        let mut body = self.for_team(&mut team, body, 1.0);
        unrolling::unroll(self.unit, &mut body, 1.0);
        prefetch::prefetch(self.unit, &mut body, team.thread, &team.common);
        if body.is_empty() {
            return None;
        }
        Some(self.finish(body, block, team))
    }

    fn many_blocks(&mut self, mut nest: Nest) -> Kernel {
        let threads = self.spans().best_team(&nest.point.body, nest.typical_points(self.unit)).threads;
        if threads > 1 && nest.points(self.unit) <= BLOCKS {
            return self.team_for_each_point(&nest, threads);
        }
        nest.hold_accumulators(self.unit);
        let mut best = self.thread_for_each_point(&nest);
        let mut tilings = Tiling::choices(self.unit, &nest);
        tilings.retain(|tiling| tiling.blocks(self.unit, &nest) <= BLOCKS);
        let scale = (self.launch / LAUNCH).min(1.0);
        for tiling in tilings {
            let tiled = self.tiled(&nest, &tiling);
            let [time, least] = [&tiled, &best].map(|kernel| timing::microseconds(self.unit, kernel, scale));
            if time < WORTH_TILING * least {
                best = tiled;
            }
        }
        best
    }

    fn tiled(&mut self, nest: &Nest, tiling: &Tiling) -> Kernel {
        self.begin(nest, Role::Tiles);
        let block = self.blocks(tiling.blocks(self.unit, nest));
        let mut team = Team::new(self.unit, tiling.threads());
        let Tiled { mut body, room } = tiling.body(self.unit, nest, block, &mut team);
        unroll_up_to(self.unit, &mut body, UNROLLED_IN_TILES);
        prefetch::prefetch(self.unit, &mut body, team.thread, &team.common);
        let body = nest::guarded(self.unit, room, body);
        self.finish(body, block, team)
    }

    fn team_for_each_point(&mut self, nest: &Nest, threads: u32) -> Kernel {
        self.begin(nest, Role::Blocks);
        let block = self.blocks(nest.points(self.unit));
        let mut team = Team::new(self.unit, threads);
        let point = nest.at(self.unit, block.into());
        let mut body = self.for_block(&mut team, point);
        // The other blocks are busy meanwhile.
        self.draft.lone_work = 0.0;
        unrolling::unroll(self.unit, &mut body, 1.0);
        unroll_up_to(self.unit, &mut body, UNROLLED_IN_TEAM);
        self.finish(body, block, team)
    }

    fn thread_for_each_point(&mut self, nest: &Nest) -> Kernel {
        self.begin(nest, Role::Grid);
        let typical_points = nest.typical_points(self.unit);
        let fills_card = typical_points >= DEVICE_THREADS;
        let threads = if fills_card { BLOCK_THREADS } else { SMALL_BLOCK_THREADS };
        let block = self.blocks((nest.points(self.unit) + threads - 1) / threads);
        let team = Team::new(self.unit, threads as u32);
        let mut body = nest.at(self.unit, Form::from(block) * threads + team.thread);
        let is_small = work::size(&body) <= SMALL_POINT;
        if is_small && !fills_card {
            unrolling::unroll(self.unit, &mut body, typical_points);
        }
        let most = if is_small { UNROLLED_IN_SMALL_POINT } else { UNROLLED_IN_LARGE_POINT };
        unroll_up_to(self.unit, &mut body, most);
        self.finish(body, block, team)
    }

    /// The point of a nest, for a whole block. It may stand under a test.
    fn for_block(&mut self, team: &mut Team, mut body: Vec<Stmt>) -> Vec<Stmt> {
        match body.pop() {
            Some(Stmt::If(test, [point, _])) => {
                let point = self.for_block(team, point);
                vec![Stmt::If(test, [point, Vec::new()])]
            }
            Some(Stmt::Loop(point)) => {
                team.common.extend(point.locals);
                self.for_team(team, point.body, 1.0)
            }
            _ => unreachable!("a point is one loop"),
        }
    }

    /// Starts the draft of a nest's kernel.
    fn begin(&mut self, nest: &Nest, role: Role) {
        self.draft.work = nest.typical_points(self.unit) * work::of(self.unit, &nest.point.body);
        self.draft.note_nest(self.unit, nest, role);
    }

    /// A variable that numbers so many blocks.
    fn blocks(&mut self, count: i64) -> Var {
        self.unit.vars.given(Interval::below(count))
    }

    fn finish(&mut self, mut body: Vec<Stmt>, block: Var, team: Team) -> Kernel {
        self.give_storage(&mut body, &team, Some(block), PRIVATE_WORDS);
        let mut parameters = plan::parameters(self.unit, &body);
        parameters.retain(|&var| var != block && var != team.thread);
        let report = KernelReport {
            blocks: self.unit.vars.range(block).count(),
            threads: team.threads,
            shared_bytes: 4 * layout::shared_words(self.unit, &body) as u64,
            ..std::mem::take(&mut self.draft)
        };
        Kernel { body, parameters, block, thread: team.thread, report }
    }

    /// Locals go to registers or the stack, and common arrays of a kernel to shared memory,
    /// smallest first. Those that do not fit get a part of a global array for each thread or block.
    pub fn give_storage(&mut self, body: &mut [Stmt], team: &Team, block: Option<Var>, private_words: i64) {
        plan::make_private(self.unit, body, private_words);
        let mut spilled = work::locals_in(body);
        spilled.retain(|&local| self.unit.array(local).space == Space::Global);
        let mut per_thread = spilled.clone();
        per_thread.retain(|local| !team.lone_locals.contains(local));
        tile::expand(self.unit, body, &per_thread, team.thread);
        let Some(block) = block else { return };
        let mut common = team.common.clone();
        let mut room = SHARED_WORDS;
        common.sort_by_key(|&array| self.unit.array(array).words);
        for array in common {
            room -= self.unit.array(array).words + VECTOR - 1;
            if room >= 0 {
                self.unit.array_mut(array).space = Space::Shared;
            } else {
                spilled.push(array);
            }
        }
        tile::expand(self.unit, body, &spilled, block);
    }
}
