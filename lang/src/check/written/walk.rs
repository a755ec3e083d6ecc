//! Settles the buffers left in doubt by following the program at concrete indices.
//!
//! It passes over whatever touches no doubtful buffer that still has an unwritten cell. It leaves a loop after one
//! iteration that did not depend on the loop's counter, since the rest would repeat it with no fewer cells written.

use super::Doubts;
use crate::affine::Index;
use crate::diagnostic::{Cause, Result};
use crate::domain::Budget;
use crate::limits;
use crate::program::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// If the walk is too long, gives the buffer that it was reading.
pub fn settle(program: &Program, doubts: &Doubts) -> Result<Option<BufferId>> {
    let Some(&first) = doubts.keys().next() else { return Ok(None) };
    let mut walk = Walk {
        program,
        cells: (0..program.buffers.len() as u32)
            .map(|id| doubts.get(&BufferId(id)).map(|_| Cells::default()))
            .collect(),
        reach: FxHashMap::default(),
        declares: Vec::new(),
        walked: FxHashSet::default(),
        budget: Budget::new(limits::WALK_STEPS, "", ""),
        depth: 0,
        followed: 0,
        journal: None,
        last_touched: first,
    };
    for proc in &program.procs {
        let declares = walk.survey(&proc.body).declares;
        walk.declares.push(declares);
    }
    let mut frame = Frame {
        values: vec![0; program.main().ranges.len()],
        loops: vec![0; program.main().ranges.len()],
        views: Vec::new(),
    };
    match walk.block(&program.main().body, &mut frame) {
        Err(error) if error.cause == Cause::Limit => Ok(Some(walk.last_touched)),
        outcome => outcome.map(|()| None),
    }
}

/// A set of the enclosing loops, a bit for each depth. Those past the last bit share it.
type Loops = u64;

#[derive(Default)]
struct Cells {
    /// 64 cells a word.
    written: FxHashMap<i64, u64>,
    unwritten: i64,
}

/// What a list of nodes can touch.
#[derive(Default)]
struct Reach {
    /// Doubtful buffers and views.
    roots: Vec<Root>,
    declares: bool,
}

#[derive(Clone, Copy)]
struct Cell {
    buffer: BufferId,
    offset: i64,
    loops: Loops,
}

struct Frame {
    values: Vec<i64>,
    /// The loops that each value follows.
    loops: Vec<Loops>,
    views: Vec<Option<Cell>>,
}

struct Walk<'a> {
    program: &'a Program,
    /// `None` for a buffer that is not in doubt.
    cells: Vec<Option<Cells>>,
    reach: FxHashMap<*const Node, Reach>,
    /// For each procedure, whether it or a callee declares a doubtful buffer.
    declares: Vec<bool>,
    /// Calls that were walked only for the buffers that they declare.
    walked: FxHashSet<(ProcId, Vec<i64>)>,
    budget: Budget,
    depth: u32,
    /// The loops on which anything done in the current iteration depended.
    followed: Loops,
    /// Inside an arm of a mode, the cells newly written.
    journal: Option<Vec<(BufferId, i64)>>,
    last_touched: BufferId,
}

impl Frame {
    fn loops_of(&self, index: &Index) -> Loops {
        index.vars().fold(0, |loops, var| loops | self.loops[var.index()])
    }
}

impl Walk<'_> {
    fn survey(&mut self, nodes: &[Node]) -> Reach {
        let mut all = Reach::default();
        for node in nodes {
            let mut own = Reach::default();
            own.roots.extend(node.places().iter().map(|place| place.root).filter(|root| match root {
                Root::Buffer(id) => self.cells[id.0 as usize].is_some(),
                _ => matches!(root, Root::Argument(_)),
            }));
            own.declares = match node {
                Node::Declare(id) => self.cells[id.0 as usize].is_some(),
                Node::Call(call) => self.declares[call.callee.0 as usize],
                _ => false,
            };
            node.bodies().for_each(|body| own.absorb(&self.survey(body)));
            own.roots.sort_unstable();
            own.roots.dedup();
            all.absorb(&own);
            if node.bodies().next().is_some() {
                self.reach.insert(node, own);
            }
        }
        all
    }

    fn is_open(&self, buffer: BufferId) -> bool {
        self.cells[buffer.0 as usize].as_ref().is_some_and(|cells| cells.unwritten > 0)
    }

    /// Where a root starts, if its buffer is in doubt and has unwritten cells.
    fn start(&self, root: Root, frame: &Frame) -> Option<Cell> {
        match root {
            Root::Buffer(buffer) => Some(Cell { buffer, offset: 0, loops: 0 }),
            Root::Argument(index) => frame.views[index as usize],
            Root::Temporary(_) => None,
        }
        .filter(|cell| self.is_open(cell.buffer))
    }

    fn cell(&self, place: &Place, frame: &Frame) -> Option<Cell> {
        let Cell { buffer, offset, loops } = self.start(place.root, frame)?;
        let offset = offset.wrapping_add(place.offset.evaluate(&frame.values));
        Some(Cell { buffer, offset, loops: loops | frame.loops_of(&place.offset) })
    }

    fn matters(&self, node: &Node, frame: &Frame) -> bool {
        let reach = &self.reach[&std::ptr::from_ref(node)];
        reach.declares || reach.roots.iter().any(|root| self.start(*root, frame).is_some())
    }

    fn block(&mut self, nodes: &[Node], frame: &mut Frame) -> Result<()> {
        self.budget.spend(1 + nodes.len() as u64)?;
        nodes
            .iter()
            .try_for_each(|node| self.node(node, frame).map_err(|error| error.at(node.span().unwrap_or_default())))
    }

    fn node(&mut self, node: &Node, frame: &mut Frame) -> Result<()> {
        match node {
            Node::Instruction(instruction) => {
                instruction.sources().iter().try_for_each(|place| self.read(place, frame))?;
                if let Some(cell) = instruction.target().and_then(|place| self.cell(place, frame)) {
                    self.followed |= cell.loops;
                    self.mark(cell.buffer, cell.offset, true);
                }
            }
            Node::Declare(id) => {
                if let Some(cells) = &mut self.cells[id.0 as usize] {
                    *cells = Cells { written: FxHashMap::default(), unwritten: self.program.buffer(*id).words.value() };
                }
            }
            Node::Let { var, value, .. } => {
                frame.values[var.index()] = value.evaluate(&frame.values);
                frame.loops[var.index()] = value.operands().fold(0, |loops, operand| loops | frame.loops_of(operand));
            }
            Node::Call(call) => self.call(call, frame)?,
            Node::Skip { .. } | Node::Claim(_) => {}
            _ if !self.matters(node, frame) => {}
            Node::Loop(repeat) => self.repeat(node, repeat, frame)?,
            Node::If { test, then, otherwise, .. } => {
                test.each_value(&mut |value| self.followed |= frame.loops_of(value));
                self.block(if test.holds(&frame.values) { then } else { otherwise }, frame)?;
            }
            Node::Mode { selector, arms, .. } => self.read(selector, frame).and_then(|()| self.arms(arms, frame))?,
            Node::Block(body) => self.block(body, frame)?,
        }
        Ok(())
    }

    fn read(&mut self, place: &Place, frame: &Frame) -> Result<()> {
        let Some(Cell { buffer, offset, loops }) = self.cell(place, frame) else { return Ok(()) };
        (self.followed, self.last_touched) = (self.followed | loops, buffer);
        let word = self.cells[buffer.0 as usize].as_ref().and_then(|cells| cells.written.get(&(offset >> 6)));
        match word.is_some_and(|word| word >> (offset & 63) & 1 == 1) {
            true => Ok(()),
            false => Err(super::unwritten(&self.program.buffer(buffer).cell_name(offset))),
        }
    }

    fn mark(&mut self, buffer: BufferId, offset: i64, written: bool) {
        let cells = self.cells[buffer.0 as usize].as_mut().expect("only doubtful buffers are followed");
        let (word, bit) = (cells.written.entry(offset >> 6).or_default(), 1 << (offset & 63));
        if (*word & bit != 0) != written {
            *word ^= bit;
            cells.unwritten += if written { -1 } else { 1 };
            self.journal.iter_mut().for_each(|journal| journal.push((buffer, offset)));
        }
    }

    fn repeat(&mut self, node: &Node, repeat: &Loop, frame: &mut Frame) -> Result<()> {
        let (own, has_own_bit) = (1 << self.depth.min(Loops::BITS - 1), self.depth < Loops::BITS - 1);
        self.followed |= frame.loops_of(&repeat.trips);
        frame.loops[repeat.counter.index()] = own;
        self.depth += 1;
        for count in 0..repeat.trips.evaluate(&frame.values) {
            frame.values[repeat.counter.index()] = count;
            self.followed &= if has_own_bit { !own } else { !0 };
            self.block(&repeat.body, frame).map_err(|error| match &repeat.kind {
                LoopKind::Written(index) => error.when(&index.0, index.1.evaluate(&frame.values)),
                _ => error,
            })?;
            if self.followed & own == 0 || !self.matters(node, frame) {
                break;
            }
        }
        self.depth -= 1;
        Ok(())
    }

    /// Every arm starts from the same cells, and only those that every arm writes stay written.
    fn arms(&mut self, arms: &[Vec<Node>], frame: &mut Frame) -> Result<()> {
        let outer = self.journal.take();
        let mut common: Option<FxHashSet<_>> = None;
        for arm in arms {
            self.journal = Some(Vec::new());
            self.block(arm, frame)?;
            let journal = self.journal.take().expect("set above");
            self.budget.spend(journal.len() as u64)?;
            journal.iter().for_each(|&(buffer, offset)| self.mark(buffer, offset, false));
            common =
                Some(journal.into_iter().filter(|cell| common.as_ref().is_none_or(|all| all.contains(cell))).collect());
        }
        self.journal = outer;
        common.into_iter().flatten().for_each(|(buffer, offset)| self.mark(buffer, offset, true));
        Ok(())
    }

    fn call(&mut self, call: &Call, frame: &Frame) -> Result<()> {
        let has_views = call.views.iter().any(|view| self.start(view.root, frame).is_some());
        if !has_views && !self.declares[call.callee.0 as usize] {
            return Ok(());
        }
        let callee = self.program.proc(call.callee);
        let mut values: Vec<i64> = call.scalars.iter().map(|scalar| scalar.evaluate(&frame.values)).collect();
        let mut loops: Vec<Loops> = call.scalars.iter().map(|scalar| frame.loops_of(scalar)).collect();
        if !has_views && !self.walked.insert((call.callee, values.clone())) {
            self.followed |= loops.iter().fold(0, |all, loops| all | loops);
            return Ok(());
        }
        self.budget.spend(8 + callee.ranges.len() as u64 / 8)?;
        values.resize(callee.ranges.len(), 0);
        loops.resize(callee.ranges.len(), 0);
        let mut inner = Frame { values, loops, views: call.views.iter().map(|view| self.cell(view, frame)).collect() };
        limits::deeper(|| self.block(&callee.body, &mut inner)).map_err(|error| error.called_from(call.span))
    }
}

impl Reach {
    fn absorb(&mut self, other: &Reach) {
        self.roots.extend(&other.roots);
        self.declares |= other.declares;
    }
}
