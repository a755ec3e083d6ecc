//! Sums up what a program does to its input tape, in order.
//!
//! The summaries of two stretches of program compose, so a loop is a power. A loop whose iterations differ is halved
//! until they do not.

use rung_lang::affine::{Index, Interval, Test};
use rung_lang::domain::Budget;
use rung_lang::limits::deeper;
use rung_lang::program::{Instruction, Loop, Node, ProcId};
use rung_lang::{Diagnostic, Op, Program, Result};
use rustc_hash::{FxHashMap, FxHashSet};

/// Steps of the budget for visiting one node.
const NODE_STEPS: u64 = 4;
/// Calls whose summaries are remembered, for each procedure.
const REMEMBERED_CALLS: usize = 64;

/// A way to sum up a stretch of program.
pub trait Summary {
    type Stretch: Clone;

    /// One word is received.
    fn fetch(&mut self) -> Self::Stretch;

    fn skip(&mut self, words: i64) -> Self::Stretch;

    fn then(&mut self, first: Self::Stretch, next: Self::Stretch, budget: &mut Budget) -> Result<Self::Stretch>;

    /// The arms of a mode, of which there is at least one.
    fn either(&mut self, arms: Vec<Self::Stretch>) -> Result<Self::Stretch>;
}

pub fn summarise<S: Summary>(program: &Program, summary: &mut S, budget: &mut Budget) -> Result<S::Stretch> {
    let mut tape = Tape {
        program,
        summary,
        budget,
        uses_tape: FxHashSet::default(),
        procs_use_tape: Vec::new(),
        calls: FxHashMap::default(),
    };
    for proc in &program.procs {
        let uses = tape.survey(&proc.body);
        tape.procs_use_tape.push(uses);
    }
    let stretch = tape.call(program.main_id(), Vec::new()).map_err(|error| error.within(&program.sources))?;
    Ok(stretch.expect("the top level follows no outer index"))
}

struct Tape<'a, S: Summary> {
    program: &'a Program,
    summary: &'a mut S,
    budget: &'a mut Budget,
    uses_tape: FxHashSet<*const Node>,
    procs_use_tape: Vec<bool>,
    calls: FxHashMap<(ProcId, Vec<Interval>), Option<S::Stretch>>,
}

/// Each method below gives the one stretch for all values of the variables in `ranges`, or `None` if they may differ.
impl<S: Summary> Tape<'_, S> {
    fn survey(&mut self, nodes: &[Node]) -> bool {
        let mut any = false;
        for node in nodes {
            let uses = match node {
                Node::Instruction(Instruction { op, .. }) => matches!(op, Op::Recv | Op::Input),
                Node::Skip { .. } => true,
                Node::Call(call) => self.procs_use_tape[call.callee.0 as usize],
                _ => node.bodies().fold(false, |uses, body| self.survey(body) | uses),
            };
            if uses {
                any = true;
                self.uses_tape.insert(node);
            }
        }
        any
    }

    fn call(&mut self, id: ProcId, scalars: Vec<Interval>) -> Result<Option<S::Stretch>> {
        let key = (id, scalars);
        if let Some(known) = self.calls.get(&key) {
            return Ok(known.clone());
        }
        let proc = self.program.proc(id);
        let mut ranges = proc.ranges.clone();
        ranges[..key.1.len()].copy_from_slice(&key.1);
        self.budget.spend(ranges.len() as u64)?;
        let stretch = deeper(|| self.block(&proc.body, &mut ranges))?;
        if self.calls.len() < self.program.procs.len() * REMEMBERED_CALLS {
            self.calls.insert(key, stretch.clone());
        }
        Ok(stretch)
    }

    fn block(&mut self, nodes: &[Node], ranges: &mut [Interval]) -> Result<Option<S::Stretch>> {
        let mut all = self.summary.skip(0);
        for node in nodes {
            let at = |error: Diagnostic| error.at(node.span().unwrap_or_default());
            self.budget.spend(NODE_STEPS).map_err(at)?;
            let Some(stretch) = self.node(node, ranges).map_err(at)? else { return Ok(None) };
            all = self.summary.then(all, stretch, self.budget).map_err(at)?;
        }
        Ok(Some(all))
    }

    fn node(&mut self, node: &Node, ranges: &mut [Interval]) -> Result<Option<S::Stretch>> {
        let range = |value: &Index| value.range(|var| ranges[var.index()]);
        match node {
            Node::Let { var, value, .. } => ranges[var.index()] = value.range(|var| ranges[var.index()])?,
            _ if !self.uses_tape.contains(&std::ptr::from_ref(node)) => {}
            Node::Instruction(_) => return Ok(Some(self.summary.fetch())),
            Node::Skip { words, .. } => return Ok(range(words)?.as_point().map(|words| self.summary.skip(words))),
            Node::Loop(repeat) => match range(&repeat.trips)? {
                trips if trips.high <= 0 => {}
                trips if trips.low < trips.high => return Ok(None),
                trips => return self.iterations(repeat, Interval::below(trips.high), ranges),
            },
            Node::If { test, then, otherwise, .. } => {
                let Some(holds) = decide(test, ranges) else { return Ok(None) };
                return self.block(if holds { then } else { otherwise }, ranges);
            }
            Node::Mode { arms, .. } => {
                let stretches = arms.iter().map(|arm| self.block(arm, ranges)).collect::<Result<Option<Vec<_>>>>()?;
                return stretches.map(|stretches| self.summary.either(stretches)).transpose();
            }
            Node::Call(call) => return self.call(call.callee, call.scalars.iter().map(range).collect::<Result<_>>()?),
            Node::Block(body) => return self.block(body, ranges),
            Node::Declare(_) | Node::On(_) | Node::Claim(_) => {}
        }
        Ok(Some(self.summary.skip(0)))
    }

    fn iterations(&mut self, repeat: &Loop, counter: Interval, ranges: &mut [Interval]) -> Result<Option<S::Stretch>> {
        ranges[repeat.counter.index()] = counter;
        match self.block(&repeat.body, ranges)? {
            Some(each) => self.repeated(each, counter.count()).map(Some),
            None if counter.count() == 1 => Ok(None),
            None => {
                let [early, late] = counter.halves();
                let Some(early) = deeper(|| self.iterations(repeat, early, ranges))? else { return Ok(None) };
                let Some(late) = deeper(|| self.iterations(repeat, late, ranges))? else { return Ok(None) };
                self.summary.then(early, late, self.budget).map(Some)
            }
        }
    }

    fn repeated(&mut self, stretch: S::Stretch, times: u64) -> Result<S::Stretch> {
        if times == 1 {
            return Ok(stretch);
        }
        let half = self.repeated(stretch.clone(), times / 2)?;
        let even = self.summary.then(half.clone(), half, self.budget)?;
        if times % 2 == 1 { self.summary.then(even, stretch, self.budget) } else { Ok(even) }
    }
}

fn decide(test: &Test, ranges: &[Interval]) -> Option<bool> {
    let extremes = |value: &Index| value.extremes(|var| ranges[var.index()]);
    let inner = |test| deeper(|| decide(test, ranges));
    match test {
        Test::NotNegative(value) => {
            let (least, most) = extremes(value);
            (least >= 0 || most < 0).then_some(least >= 0)
        }
        Test::Zero(value) => match extremes(value) {
            (0, 0) => Some(true),
            (least, most) => (least > 0 || most < 0).then_some(false),
        },
        Test::Not(test) => inner(test).map(|holds| !holds),
        Test::And(a, b) | Test::Or(a, b) => {
            let decisive = matches!(test, Test::Or(..));
            let outcomes = [inner(a), inner(b)];
            if outcomes.contains(&Some(decisive)) { Some(decisive) } else { outcomes[0].and(outcomes[1]) }
        }
    }
}
