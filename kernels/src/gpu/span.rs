//! How long statements take on a GPU in each of the ways that they can be mapped, counted in one
//! thread's instructions.
//!
//! These are estimates, not fitted to hardware. They choose among mappings that are all correct,
//! before any kernel is built; `timing` looks at finished ones.

use super::mapper::SHARED_WORDS;
use super::rounds::HELD;
use super::{nest, staging};
use crate::analysis::work;
use crate::ir::*;
use crate::layout;

/// Threads that an A100 runs at once without slowing each other much.
pub const DEVICE_THREADS: f64 = 108.0 * 512.0;
/// Threads in a block that has the whole GPU to itself. More would leave each too few registers.
pub const TEAM: u32 = 384;
/// Threads that run in step.
pub const WARP: i64 = 32;
/// The span of an empty launch.
pub const LAUNCH: f64 = 1000.0;
const BARRIER: f64 = 10.0;
/// The sizes of team that a point may have.
const TEAM_SIZES: [u32; 4] = [1, 32, 128, TEAM];
/// Taking a statement away from its neighbours adds a launch or a barrier on each side of it.
const SIDES: f64 = 2.0;
/// A round that is not unrolled waits at least this long for memory.
const ROUND: f64 = 16.0;
/// A parallel loop with this many iterations is not cut into several kernels in search of more.
const PLENTY: f64 = 4096.0;
/// Words that may pass between the parts of a parallel loop that is cut: in a block,
const PASSED_IN_BLOCK: f64 = 8e3;
/// and from launch to launch.
const PASSED_ON_DEVICE: f64 = 2e8;
/// Words of large arrays that reach one block in the time of an instruction.
const STREAMED_WORDS: f64 = 50.0;
/// Cache lines that its warps can look up in that time.
const STREAMED_LINES: f64 = 5.0;
/// The share of its span that a product takes once it is tiled.
const TILED: f64 = 1.0 / 3.0;
/// Statements stay in one block if calls that are confined to one take this share of their span.
const CALLS_SHARE: f64 = 0.95;

/// What shares the iterations of a parallel loop.
#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    Block(u32),
    Device,
}

pub struct Spans<'a> {
    pub unit: &'a Unit,
    pub functions: &'a [FunctionSpans],
    pub launch: f64,
}

/// Of one call.
pub struct FunctionSpans {
    /// In a block of `TEAM` threads.
    pub in_team: f64,
    pub launched: f64,
}

/// The best way to cut a parallel loop.
pub struct Cut {
    span: f64,
    /// For each statement of its body, whether it is taken out into a nest of its own.
    pub apart: Vec<bool>,
}

/// How many threads each point of a nest gets, and the span of the nest then.
pub struct TeamSize {
    pub threads: u32,
    span: f64,
}

impl Spans<'_> {
    /// In one block of threads.
    pub fn team(&self, body: &[Stmt], threads: u32) -> f64 {
        let one = |stmt| self.together(stmt, threads).min(work::of_stmt(self.unit, stmt));
        body.iter().map(one).sum()
    }

    /// Whether a statement is better left to all threads of a block than to one.
    pub fn is_shared_out(&self, stmt: &Stmt, threads: u32) -> bool {
        self.together(stmt, threads) < work::of_stmt(self.unit, stmt)
    }

    /// With all threads of a block entering the statement, and not only the first.
    fn together(&self, stmt: &Stmt, threads: u32) -> f64 {
        let with_barrier = |body: &Vec<Stmt>| self.team(body, threads) + BARRIER;
        match stmt {
            Stmt::Loop(repeat) if repeat.parallel => self.spread(repeat, 1.0, Level::Block(threads)),
            Stmt::Loop(repeat) => work::trips(self.unit, repeat) * with_barrier(&repeat.body),
            Stmt::Call(function, _) => self.functions[*function].in_team + BARRIER,
            Stmt::Assign(..) | Stmt::Barrier => f64::INFINITY,
            _ => stmt.bodies().iter().map(with_barrier).fold(BARRIER, f64::max),
        }
    }

    /// As launches from the host. Neighbouring statements that stay in one block share a launch.
    pub fn device(&self, body: &[Stmt]) -> f64 {
        let mut total = 0.0;
        let mut block_is_running = false;
        for stmt in body {
            if let Some(span) = self.launched(stmt) {
                total += span;
                block_is_running = false;
            } else {
                let start = if block_is_running { 0.0 } else { self.launch };
                total += self.staying(stmt) + start;
                block_is_running = true;
            }
        }
        total
    }

    /// With launches of its own, if that is better than staying in the block that runs its
    /// neighbours.
    pub fn launched(&self, stmt: &Stmt) -> Option<f64> {
        let staying = self.staying(stmt);
        let own = match stmt {
            _ if staying <= SIDES * self.launch => return None,
            Stmt::Loop(repeat) if repeat.parallel => self.spread(repeat, 1.0, Level::Device),
            Stmt::Loop(repeat) => work::trips(self.unit, repeat) * self.device(&repeat.body),
            Stmt::If(_, arms) => self.device(&arms[0]).max(self.device(&arms[1])),
            Stmt::Call(function, _) => self.functions[*function].launched,
            _ => return None,
        };
        (own + self.launch < staying).then_some(own)
    }

    /// Whether parallel loops are better off with a launch each than with one for a block that runs
    /// them all.
    pub fn is_faster_apart(&self, group: &[Stmt]) -> bool {
        let own = |stmt: &Stmt| match stmt {
            Stmt::Loop(repeat) if repeat.parallel => self.spread(repeat, 1.0, Level::Device),
            _ => f64::INFINITY,
        };
        let together: f64 = group.iter().map(|stmt| self.staying(stmt)).sum();
        group.iter().map(own).sum::<f64>() < self.launch + together
    }

    /// Whether launches could gain next to nothing beside calls that run in one block. They would
    /// cost much: NVIDIA's assembler compiles every function again for each kernel that reaches it.
    pub fn is_bound_by_calls(&self, body: &[Stmt]) -> bool {
        let confined = body.iter().filter(|stmt| has_call(std::slice::from_ref(stmt)) && self.launched(stmt).is_none());
        let calls: f64 = confined.map(|stmt| self.staying(stmt)).sum();
        calls > CALLS_SHARE * self.team(body, TEAM)
    }

    /// In a block that has the GPU to itself, and so only one multiprocessor's path to memory.
    fn staying(&self, stmt: &Stmt) -> f64 {
        self.team(std::slice::from_ref(stmt), TEAM).max(self.streaming(stmt))
    }

    /// How long that path takes over the large arrays of parallel loops.
    fn streaming(&self, stmt: &Stmt) -> f64 {
        let Stmt::Loop(repeat) = stmt else { return 0.0 };
        if !repeat.parallel {
            let iteration: f64 = repeat.body.iter().map(|inner| self.streaming(inner)).sum();
            return work::trips(self.unit, repeat) * iteration;
        }
        let arrays = layout::arrays(self.unit, std::slice::from_ref(stmt));
        let (large, small): (Vec<_>, Vec<_>) =
            arrays.into_iter().partition(|&id| self.unit.array(id).words > SHARED_WORDS);
        let words = work::words(self.unit, &large) as f64;
        let axes = std::iter::successors(Some(repeat), |axis| axis.only_child().filter(|inner| inner.parallel));
        let along = |axis: &Loop| nest::words_apart(self.unit, std::slice::from_ref(stmt), axis.counter, &small);
        let words_apart = axes.map(along).fold(f64::INFINITY, f64::min);
        (words.min(words_apart) / STREAMED_WORDS).max(words_apart / nest::LINE_WORDS as f64 / STREAMED_LINES)
    }

    /// A parallel loop inside `copies` independent iterations of others.
    fn spread(&self, repeat: &Loop, copies: f64, level: Level) -> f64 {
        let copies = copies * work::trips(self.unit, repeat);
        match repeat.only_child() {
            Some(inner) if inner.parallel => self.spread(inner, copies, level),
            _ => self.cut(repeat, copies, level).span,
        }
    }

    /// `copies` counts the iterations of this loop too.
    pub fn cut(&self, repeat: &Loop, copies: f64, level: Level) -> Cut {
        let span = self.nest(&repeat.body, copies, level);
        let whole = Cut { span, apart: vec![false; repeat.body.len()] };
        let passed = copies * work::words(self.unit, &repeat.locals) as f64;
        let most_passed = if level == Level::Device { PASSED_ON_DEVICE } else { PASSED_IN_BLOCK };
        if copies >= PLENTY || passed > most_passed {
            return whole;
        }
        let wait = if level == Level::Device { self.launch } else { BARRIER };
        let as_nest = |run: &[Stmt]| if run.is_empty() { 0.0 } else { self.nest(run, copies, level) };
        let mut cut = Cut { span: 0.0, apart: whole.apart.clone() };
        let mut start = 0;
        for (at, stmt) in repeat.body.iter().enumerate() {
            let Some(inner) = stmt.as_loop().filter(|inner| inner.parallel) else { continue };
            let mut own = self.spread(inner, copies, level);
            if level == Level::Device && self.is_product(repeat, inner) {
                own = wait + TILED * (own - wait);
            }
            if own + SIDES * wait < as_nest(std::slice::from_ref(stmt)) {
                cut.apart[at] = true;
                cut.span += as_nest(&repeat.body[start..at]) + own;
                start = at + 1;
            }
        }
        cut.span += as_nest(&repeat.body[start..]);
        if cut.span < whole.span { cut } else { whole }
    }

    /// Whether two parallel loops, once they are a nest, could share their reads through tiles.
    fn is_product(&self, outer: &Loop, inner: &Loop) -> bool {
        let written = written_arrays(&inner.body);
        let places = [outer.counter, inner.counter];
        let follows_inner_alone = |cell: &Cell| places.map(|var| cell.offset.coefficient(var) != 0) == [false, true];
        let mut long = inner.body.iter().filter_map(Stmt::as_loop).filter(|serial| staging::is_long(serial));
        long.any(|serial| staging::staged_reads(self.unit, serial, &places, &written).iter().any(follows_inner_alone))
    }

    /// `copies` independent runs of a body.
    fn nest(&self, body: &[Stmt], copies: f64, level: Level) -> f64 {
        match level {
            Level::Block(threads) => {
                let rounds = (copies / f64::from(threads)).ceil();
                let each = work::of(self.unit, body);
                (rounds * each).max((rounds - HELD as f64) * ROUND) + BARRIER
            }
            Level::Device => self.best_team(body, copies).span + self.launch,
        }
    }

    /// For `copies` independent runs of a body.
    pub fn best_team(&self, body: &[Stmt], copies: f64) -> TeamSize {
        let with = |threads: u32| {
            let one = match threads {
                1 => work::of(self.unit, body),
                _ => self.team(body, threads),
            };
            let waves = (copies * f64::from(threads) / DEVICE_THREADS).max(1.0);
            TeamSize { threads, span: one * waves }
        };
        if copies >= DEVICE_THREADS {
            return with(1);
        }
        let choices = TEAM_SIZES.into_iter().map(with);
        choices.min_by(|a, b| a.span.total_cmp(&b.span)).expect("there is a choice")
    }
}
