//! How long statements take on a GPU in each of the ways that they can be mapped, counted in one thread's instructions.
//!
//! These are estimates, not fitted to hardware. They choose among mappings that are all correct.

use super::rounds::HELD;
use crate::analysis::work;
use crate::ir::*;

/// Threads that an A100 runs at once without slowing each other much.
pub const DEVICE_THREADS: f64 = 108.0 * 512.0;
/// Threads in a block that has the whole GPU to itself. More would leave each too few registers.
pub const TEAM: u32 = 384;
/// Threads that run in step.
pub const WARP: i64 = 32;
pub const LAUNCH: f64 = 1000.0;
const BARRIER: f64 = 10.0;
/// A round that is not unrolled waits at least this long for memory.
const ROUND: f64 = 16.0;
/// A parallel loop with this many iterations is not cut into several kernels in search of more.
const PLENTY: f64 = 4096.0;
/// Words that may pass between the parts of a parallel loop that is cut, in a block and in a whole launch.
const PASSED_WORDS: [f64; 2] = [8e3, 2e8];

/// What shares the iterations of a parallel loop.
#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    Block(u32),
    Device,
}

pub struct Spans<'a> {
    pub unit: &'a Unit,
    /// For each function, its span in a block of `TEAM` threads, and as launches.
    pub functions: &'a [(f64, f64)],
    pub launch: f64,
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
        match stmt {
            Stmt::Loop(repeat) if repeat.parallel => self.spread(repeat, 1.0, Level::Block(threads)),
            Stmt::Loop(repeat) => work::trips(self.unit, repeat) * (self.team(&repeat.body, threads) + BARRIER),
            Stmt::Call(function, _) => self.functions[*function].0 + BARRIER,
            Stmt::Assign(..) | Stmt::Barrier => f64::INFINITY,
            _ => stmt.bodies().iter().map(|arm| self.team(arm, threads)).fold(0.0, f64::max) + BARRIER,
        }
    }

    /// As launches from the host. Neighbouring statements that stay in one block share a launch.
    pub fn device(&self, body: &[Stmt]) -> f64 {
        let (mut total, mut open) = (0.0, false);
        for stmt in body {
            let launched = self.launched(stmt);
            total += launched
                .unwrap_or_else(|| self.team(std::slice::from_ref(stmt), TEAM) + if open { 0.0 } else { self.launch });
            open = launched.is_none();
        }
        total
    }

    /// With launches of its own, if that is better than staying in the block that runs its neighbours.
    pub fn launched(&self, stmt: &Stmt) -> Option<f64> {
        let staying = self.team(std::slice::from_ref(stmt), TEAM);
        let own = match stmt {
            _ if staying <= 2.0 * self.launch => return None,
            Stmt::Loop(repeat) if repeat.parallel => self.spread(repeat, 1.0, Level::Device),
            Stmt::Loop(repeat) => work::trips(self.unit, repeat) * self.device(&repeat.body),
            Stmt::If(_, arms) => self.device(&arms[0]).max(self.device(&arms[1])),
            Stmt::Call(function, _) => self.functions[*function].1,
            _ => return None,
        };
        (own + self.launch < staying).then_some(own)
    }

    /// A parallel loop inside `copies` independent iterations of others.
    fn spread(&self, repeat: &Loop, copies: f64, level: Level) -> f64 {
        let copies = copies * work::trips(self.unit, repeat);
        match repeat.only_child() {
            Some(inner) if inner.parallel => self.spread(inner, copies, level),
            _ => self.cut(repeat, copies, level).0,
        }
    }

    /// The span of a parallel loop's body, and which of its statements are better taken out into nests of their own.
    pub fn cut(&self, repeat: &Loop, copies: f64, level: Level) -> (f64, Vec<bool>) {
        let whole = (self.nest(&repeat.body, copies, level), vec![false; repeat.body.len()]);
        let passed = copies * work::words(self.unit, &repeat.locals) as f64;
        if copies >= PLENTY || passed > PASSED_WORDS[usize::from(level == Level::Device)] {
            return whole;
        }
        let sync = if level == Level::Device { self.launch } else { BARRIER };
        let (mut total, mut apart, mut start) = (0.0, Vec::new(), 0);
        let run = |run: &[Stmt]| if run.is_empty() { 0.0 } else { self.nest(run, copies, level) };
        for (at, stmt) in repeat.body.iter().enumerate() {
            let own = match stmt {
                Stmt::Loop(inner) if inner.parallel => self.spread(inner, copies, level),
                _ => f64::INFINITY,
            };
            apart.push(own.is_finite() && own + 2.0 * sync < run(std::slice::from_ref(stmt)));
            if apart[at] {
                total += run(&repeat.body[start..at]) + own;
                start = at + 1;
            }
        }
        total += run(&repeat.body[start..]);
        if total < whole.0 { (total, apart) } else { whole }
    }

    /// `copies` independent runs of a body.
    fn nest(&self, body: &[Stmt], copies: f64, level: Level) -> f64 {
        match level {
            Level::Block(threads) => {
                let (rounds, each) = ((copies / f64::from(threads)).ceil(), work::of(self.unit, body));
                (rounds * each).max((rounds - HELD as f64) * ROUND) + BARRIER
            }
            Level::Device => self.threads_for_each(body, copies).1 + self.launch,
        }
    }

    /// The best number of threads to give each of `copies` runs of a body, and the span with it.
    pub fn threads_for_each(&self, body: &[Stmt], copies: f64) -> (u32, f64) {
        let span = |threads: u32| {
            let one = if threads == 1 { work::of(self.unit, body) } else { self.team(body, threads) };
            (threads, one * (copies * f64::from(threads) / DEVICE_THREADS).max(1.0))
        };
        let choices: &[u32] = if copies >= DEVICE_THREADS { &[1] } else { &[1, 32, 128, TEAM] };
        choices.iter().copied().map(span).min_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a choice")
    }
}
