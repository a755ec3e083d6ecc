//! Cuts a program into GPU kernels, each in the way that `span` expects to be fastest.

use super::nest::{self, Nest};
use super::report::{KernelReport, LoopReport, Role};
use super::span::{DEVICE_THREADS, Level, Spans, TEAM};
use super::staging::{self, Tiling};
use super::team::Team;
use super::{FUNCTION_WORDS, Kernel, prefetch, unrolling};
use crate::analysis::{dependence, work};
use crate::ir::*;
use crate::layout::VECTOR;
use crate::plan::{self, Plan, Step};
use crate::transform::{self, Policy, tile};
use rustc_hash::FxHashMap;

/// Words of private arrays for one thread. The driver sets this much aside for every thread that could be running.
const PRIVATE_WORDS: i64 = 6000;
/// Words of shared memory that a kernel may declare, less room for alignment.
pub const SHARED_WORDS: i64 = 11_500;
/// Words of locals, too large to be private, that all iterations of a parallel loop may have together.
const SPILLED_WORDS: f64 = 1e9;
/// Iterations of one nest of parallel loops, so that its blocks can be numbered.
const POINTS: f64 = 1e11;
/// Instructions in a kernel of one block, above which the next statements start another.
const KERNEL_SIZE: usize = 3000;

pub struct Mapper<'a> {
    pub unit: &'a mut Unit,
    pub function_spans: Vec<(f64, f64)>,
    /// For each function that a block calls, the copy made for that.
    pub team_functions: FxHashMap<usize, usize>,
    /// For each such copy, the instructions that its first thread runs alone.
    pub lone_work: FxHashMap<usize, f64>,
    /// Of the kernel in the making.
    pub draft: KernelReport,
    launch: f64,
    plan: Plan<Kernel>,
    host_loops: KernelReport,
}

/// The plan, and the loops that the host runs. `launch` is the span of an empty launch.
pub fn map(unit: &mut Unit, mut top: Loop, launch: f64) -> (Plan<Kernel>, Vec<LoopReport>) {
    let policy = Policy { enough_iterations: 4096.0, expanded_words: 1 << 28, keeps_tiling: false, least_work: 64.0 };
    transform::optimise(unit, &mut top, policy);
    mark_parallel(unit, &mut top.body, 1.0);
    let mut function_spans = Vec::new();
    for id in 0..unit.functions.len() {
        unit.change_function(id, |unit, scope| mark_parallel(unit, &mut scope.body, 1.0));
        let (spans, body) = (Spans { unit, functions: &function_spans, launch }, &unit.functions[id].body);
        function_spans.push((spans.team(body, TEAM), spans.device(body)));
    }
    let (team_functions, lone_work, draft, plan, host_loops) = Default::default();
    let mut mapper = Mapper { unit, function_spans, team_functions, lone_work, draft, launch, plan, host_loops };
    mapper.plan.steps = mapper.steps(top.body);
    // What is left of the functions is called by single threads, and by one at a time.
    for id in 0..mapper.function_spans.len() {
        let body = mapper.unit.functions[id].body.clone();
        plan::make_private(mapper.unit, &body, FUNCTION_WORDS);
    }
    (mapper.plan, mapper.host_loops.loops)
}

fn mark_parallel(unit: &Unit, body: &mut [Stmt], points: f64) {
    for stmt in body {
        let mut points = points;
        if let Stmt::Loop(repeat) = stmt {
            let (all, words) = (points * nest::length(unit, repeat) as f64, work::local_words(unit, repeat));
            let fits = all <= POINTS && (words <= PRIVATE_WORDS || all * words as f64 <= SPILLED_WORDS);
            repeat.parallel = fits && nest::length(unit, repeat) > 1 && dependence::is_parallel(unit, repeat);
            points = if repeat.parallel { all } else { points };
        }
        stmt.bodies_mut().iter_mut().for_each(|inner| mark_parallel(unit, inner, points));
    }
}

impl Mapper<'_> {
    pub fn spans(&self) -> Spans<'_> {
        Spans { unit: self.unit, functions: &self.function_spans, launch: self.launch }
    }

    fn steps(&mut self, body: Vec<Stmt>) -> Vec<Step> {
        let (mut steps, mut group, mut size) = (Vec::new(), Vec::new(), 0);
        for stmt in body {
            let launched = self.spans().launched(&stmt).is_some();
            if launched || size > KERNEL_SIZE {
                steps.extend(self.one_block(std::mem::take(&mut group)));
                size = 0;
            }
            if launched {
                self.launches(stmt, &mut steps);
            } else {
                size += work::size(std::slice::from_ref(&stmt));
                group.push(stmt);
            }
        }
        steps.extend(self.one_block(group));
        steps
    }

    fn launches(&mut self, stmt: Stmt, steps: &mut Vec<Step>) {
        match stmt {
            Stmt::Loop(repeat) if repeat.parallel => {
                for part in self.cut(repeat, 1.0, Level::Device, &mut Vec::new()) {
                    let nest = Nest::of(self.unit, part);
                    self.many_blocks(nest, steps);
                }
            }
            Stmt::Loop(repeat) => {
                self.host_loops.note_serial(self.unit, &repeat, Role::Host);
                steps.push(Step::Loop(repeat.counter, repeat.trips, self.steps(repeat.body)));
            }
            Stmt::If(test, arms) => steps.push(Step::If(test, arms.map(|arm| self.steps(arm)))),
            Stmt::Call(function, arguments) => {
                if !self.plan.functions.contains_key(&function) {
                    let body = plan::copy_of_function(self.unit, function);
                    let inner = self.steps(body);
                    self.plan.functions.insert(function, inner);
                }
                steps.push(Step::Call(function, arguments));
            }
            _ => unreachable!("no other statement has launches of its own"),
        }
    }

    fn one_block(&mut self, mut body: Vec<Stmt>) -> Option<Step> {
        self.draft.work = work::of(self.unit, &body);
        let shared_out = self.spans().team(&body, TEAM) < self.draft.work;
        let mut team = Team::new(self.unit, if shared_out { TEAM } else { 1 });
        self.cache(&mut team, &mut body);
        let (block, mut body) = (self.blocks(1), self.for_team(&mut team, body, 1.0));
        unrolling::unroll(self.unit, &mut body, 1.0);
        prefetch::prefetch(self.unit, &mut body, team.thread, &team.common);
        (!body.is_empty()).then(|| self.finish(body, block, team))
    }

    fn many_blocks(&mut self, mut nest: Nest, steps: &mut Vec<Step>) {
        let threads = self.threads_for_each(&nest);
        let Some(tiling) = (threads == 1).then(|| Tiling::choose(self.unit, &nest)).flatten() else {
            return steps.push(self.untiled(nest, threads));
        };
        let margins;
        (nest, margins) = tiling.trim(self.unit, nest);
        self.begin(&nest, Role::Tiles);
        nest.hold_accumulators(self.unit);
        let (block, mut team) = (self.blocks(tiling.blocks(self.unit, &nest)), Team::new(self.unit, staging::THREADS));
        let mut body = tiling.body(self.unit, &nest, [block, team.thread], &mut team.common);
        tile::unroll(self.unit, &mut body, 1.0, &|_, trips, size| trips * size <= 600.0);
        prefetch::prefetch(self.unit, &mut body, team.thread, &team.common);
        steps.push(self.finish(body, block, team));
        for margin in margins {
            let threads = self.threads_for_each(&margin);
            steps.push(self.untiled(margin, threads));
        }
    }

    fn threads_for_each(&self, nest: &Nest) -> u32 {
        self.spans().threads_for_each(&nest.point.body, nest.typical_points(self.unit)).0
    }

    /// With this many threads for each point.
    fn untiled(&mut self, mut nest: Nest, threads: u32) -> Step {
        let (points, typical) = (nest.points(self.unit), nest.typical_points(self.unit));
        if threads > 1 && points <= i32::MAX.into() {
            self.begin(&nest, Role::Blocks);
            let (block, mut team) = (self.blocks(points), Team::new(self.unit, threads));
            let body = nest.at(self.unit, block.into());
            let mut body = self.for_block(&mut team, body);
            // The other blocks are busy meanwhile.
            self.draft.lone_work = 0.0;
            unrolling::unroll(self.unit, &mut body, 1.0);
            tile::unroll(self.unit, &mut body, 1.0, &|_, trips, size| trips * size <= 32.0);
            return self.finish(body, block, team);
        }
        self.begin(&nest, Role::Grid);
        nest.hold_accumulators(self.unit);
        // Small blocks spread a short nest over more multiprocessors.
        let threads = if typical < DEVICE_THREADS { 64 } else { 256 };
        let (block, team) = (self.blocks((points + threads - 1) / threads), Team::new(self.unit, threads as u32));
        let mut body = nest.at(self.unit, Form::from(block) * threads + team.thread);
        let small = work::size(&body) <= 100;
        if small && typical < DEVICE_THREADS {
            unrolling::unroll(self.unit, &mut body, typical);
        }
        tile::unroll(self.unit, &mut body, 1.0, &|_, trips, size| trips * size <= if small { 160.0 } else { 16.0 });
        self.finish(body, block, team)
    }

    /// The point of a nest, for a whole block. It may stand under a test.
    fn for_block(&mut self, team: &mut Team, mut body: Vec<Stmt>) -> Vec<Stmt> {
        match body.pop() {
            Some(Stmt::If(test, [point, _])) => vec![Stmt::If(test, [self.for_block(team, point), Vec::new()])],
            Some(Stmt::Loop(point)) => {
                team.common.extend(point.locals);
                self.for_team(team, point.body, 1.0)
            }
            _ => unreachable!("a point is one loop"),
        }
    }

    fn begin(&mut self, nest: &Nest, role: Role) {
        self.draft.work = nest.typical_points(self.unit) * work::of(self.unit, &nest.point.body);
        self.draft.note_nest(self.unit, nest, role);
    }

    fn blocks(&mut self, count: i64) -> Var {
        self.unit.vars.given(Interval::below(count))
    }

    fn finish(&mut self, mut body: Vec<Stmt>, block: Var, team: Team) -> Step {
        self.give_storage(&mut body, &team, Some(block), PRIVATE_WORDS);
        let mut parameters = plan::parameters(self.unit, &body);
        parameters.retain(|&var| var != block && var != team.thread);
        let report = KernelReport {
            blocks: self.unit.vars.range(block).count(),
            threads: team.threads,
            ..std::mem::take(&mut self.draft)
        };
        self.plan.add(Kernel { body, parameters, block, thread: team.thread, report })
    }

    /// Locals go to registers or the stack, and common arrays of a kernel to shared memory, smallest first. Those that
    /// do not fit get a part of a global array for each thread or block.
    pub fn give_storage(&mut self, body: &mut [Stmt], team: &Team, block: Option<Var>, private_words: i64) {
        plan::make_private(self.unit, body, private_words);
        let mut spilled = work::locals_in(body);
        spilled.retain(|&local| self.unit.array(local).space == Space::Global);
        let per_thread: Vec<_> = spilled.iter().copied().filter(|local| !team.lone_locals.contains(local)).collect();
        tile::expand(self.unit, body, &per_thread, team.thread);
        let Some(block) = block else { return };
        let (mut common, mut room) = (team.common.clone(), SHARED_WORDS);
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
