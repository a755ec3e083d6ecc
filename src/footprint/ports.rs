//! At which ports the fetched words of the input arrive, when some words are skipped.
//!
//! What a stretch of program does to the tape is a count for each port relative to where it starts, and how far it
//! advances, modulo the ports. These compose, so a loop is a power. A loop whose iterations differ is halved until
//! they do not.

use crate::access::PORTS;
use crate::machine::PortCounts;
use rung_lang::affine::{Index, Interval, Test};
use rung_lang::domain::Budget;
use rung_lang::limits::deeper;
use rung_lang::program::{Instruction, Loop, Node, ProcId};
use rung_lang::{Cause, Diagnostic, Op, Program, Result};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn fetched_ports(program: &Program, budget: &mut Budget) -> Result<PortCounts> {
    let mut tape = Tape {
        program,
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
    let counts = stretch.expect("the top level follows no outer index").spread()?.0;
    Ok(counts.map(Into::into))
}

#[derive(Clone, PartialEq)]
enum Stretch {
    Skip(usize),
    Fetch(u128),
    Mixed(Box<[u128; PORTS]>, usize),
}

const NOTHING: Stretch = Stretch::Skip(0);
/// For one operation on the counts of all ports.
const STEPS: u64 = 50;

fn too_long() -> Diagnostic {
    Cause::Limit.error("the input has more than 2^128 words")
}

impl Stretch {
    fn spread(self) -> Result<(Box<[u128; PORTS]>, usize)> {
        let ports = PORTS as u128;
        Ok(match self {
            Stretch::Skip(advance) => (Box::new([0; PORTS]), advance),
            Stretch::Fetch(words) => {
                let (rounds, rest) = (words / ports, (words % ports) as usize);
                (Box::new(std::array::from_fn(|port| rounds + u128::from(port < rest))), rest)
            }
            Stretch::Mixed(counts, advance) => (counts, advance),
        })
    }

    fn then(self, next: Stretch, budget: &mut Budget) -> Result<Stretch> {
        Ok(match (self, next) {
            (NOTHING, only) | (only, NOTHING) => only,
            (Stretch::Skip(a), Stretch::Skip(b)) => Stretch::Skip((a + b) % PORTS),
            (Stretch::Fetch(a), Stretch::Fetch(b)) => Stretch::Fetch(a.checked_add(b).ok_or_else(too_long)?),
            (Stretch::Mixed(counts, a), Stretch::Skip(b)) => Stretch::Mixed(counts, (a + b) % PORTS),
            (first, next) => {
                budget.spend(STEPS)?;
                let ((mut counts, advance), (mut later, further)) = (first.spread()?, next.spread()?);
                later.rotate_right(advance);
                for (count, more) in counts.iter_mut().zip(*later) {
                    *count = count.checked_add(more).ok_or_else(too_long)?;
                }
                Stretch::Mixed(counts, (advance + further) % PORTS)
            }
        })
    }

    fn repeated(self, times: u64, budget: &mut Budget) -> Result<Stretch> {
        if times == 1 {
            return Ok(self);
        }
        let half = self.clone().repeated(times / 2, budget)?;
        half.clone().then(half, budget)?.then(if times % 2 == 1 { self } else { NOTHING }, budget)
    }
}

struct Tape<'a> {
    program: &'a Program,
    budget: &'a mut Budget,
    uses_tape: FxHashSet<*const Node>,
    procs_use_tape: Vec<bool>,
    calls: FxHashMap<(ProcId, Vec<Interval>), Option<Stretch>>,
}

/// Each method below gives the one stretch for all values of the variables in `ranges`, or `None` if they may differ.
impl Tape<'_> {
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

    fn call(&mut self, id: ProcId, scalars: Vec<Interval>) -> Result<Option<Stretch>> {
        let key = (id, scalars);
        if let Some(known) = self.calls.get(&key) {
            return Ok(known.clone());
        }
        let proc = self.program.proc(id);
        let mut ranges = proc.ranges.clone();
        ranges[..key.1.len()].copy_from_slice(&key.1);
        self.budget.spend(ranges.len() as u64)?;
        let stretch = deeper(|| self.block(&proc.body, &mut ranges))?;
        if self.calls.len() < self.program.procs.len() * 64 {
            self.calls.insert(key, stretch.clone());
        }
        Ok(stretch)
    }

    fn block(&mut self, nodes: &[Node], ranges: &mut [Interval]) -> Result<Option<Stretch>> {
        let mut all = NOTHING;
        for node in nodes {
            let stretch = self.budget.spend(4).and_then(|()| self.node(node, ranges));
            let at = |error: Diagnostic| error.at(node.span().unwrap_or_default());
            let Some(stretch) = stretch.map_err(at)? else { return Ok(None) };
            all = all.then(stretch, self.budget).map_err(at)?;
        }
        Ok(Some(all))
    }

    fn node(&mut self, node: &Node, ranges: &mut [Interval]) -> Result<Option<Stretch>> {
        let range = |value: &Index| value.range(|var| ranges[var.index()]);
        match node {
            Node::Let { var, value, .. } => ranges[var.index()] = value.range(|var| ranges[var.index()])?,
            _ if !self.uses_tape.contains(&std::ptr::from_ref(node)) => {}
            Node::Instruction(_) => return Ok(Some(Stretch::Fetch(1))),
            Node::Skip { words, .. } => {
                return Ok(range(words)?
                    .as_point()
                    .map(|words| Stretch::Skip(words.rem_euclid(PORTS as i64) as usize)));
            }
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
                let spread = |stretch: Option<Stretch>| stretch.map(Stretch::spread).transpose();
                let stretches =
                    arms.iter().map(|arm| spread(self.block(arm, ranges)?)).collect::<Result<Option<Vec<_>>>>()?;
                let Some(mut stretches) = stretches else { return Ok(None) };
                stretches.dedup();
                if stretches.len() > 1 {
                    let error =
                        Cause::Unsupported.error("the arms of this mode fetch their words from different ports");
                    return Err(error.hint("receive and skip in the same order in every arm, or before the mode"));
                }
                return Ok(stretches.pop().map(|(counts, advance)| Stretch::Mixed(counts, advance)));
            }
            Node::Call(call) => return self.call(call.callee, call.scalars.iter().map(range).collect::<Result<_>>()?),
            Node::Block(body) => return self.block(body, ranges),
            Node::Declare(_) | Node::Claim(_) => {}
        }
        Ok(Some(NOTHING))
    }

    fn iterations(&mut self, repeat: &Loop, counter: Interval, ranges: &mut [Interval]) -> Result<Option<Stretch>> {
        ranges[repeat.counter.index()] = counter;
        match self.block(&repeat.body, ranges)? {
            Some(each) => each.repeated(counter.count(), self.budget).map(Some),
            None if counter.count() == 1 => Ok(None),
            None => {
                let [early, late] = counter.halves();
                let Some(early) = deeper(|| self.iterations(repeat, early, ranges))? else { return Ok(None) };
                deeper(|| self.iterations(repeat, late, ranges))?.map(|late| early.then(late, self.budget)).transpose()
            }
        }
    }
}

fn decide(test: &Test, ranges: &[Interval]) -> Option<bool> {
    let extremes = |value: &Index| value.extremes(|var| ranges[var.index()]);
    let inner = |test| deeper(|| decide(test, ranges));
    match test {
        Test::NotNegative(value) => {
            Some(extremes(value)).filter(|(least, most)| *least >= 0 || *most < 0).map(|(least, _)| least >= 0)
        }
        Test::Zero(value) => match extremes(value) {
            (0, 0) => Some(true),
            (least, most) => (least > 0 || most < 0).then_some(false),
        },
        Test::Not(test) => inner(test).map(|holds| !holds),
        Test::And(a, b) | Test::Or(a, b) => {
            let (decisive, outcomes) = (matches!(test, Test::Or(..)), [inner(a), inner(b)]);
            if outcomes.contains(&Some(decisive)) { Some(decisive) } else { outcomes[0].and(outcomes[1]) }
        }
    }
}
