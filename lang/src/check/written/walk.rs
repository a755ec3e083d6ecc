//! Settles the buffers left in doubt by following the program at concrete indices.
//!
//! It passes over whatever touches no doubtful buffer that still has an unwritten cell. It leaves a
//! loop after one iteration that did not depend on the loop's counter, since the rest would repeat
//! it with no fewer cells written.

use super::Doubts;
use super::accesses::VARS_PER_STEP;
use crate::affine::Index;
use crate::check::cell_set::CellSet;
use crate::diagnostic::{Cause, Result};
use crate::domain::Budget;
use crate::limits;
use crate::program::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// If the walk is too long, gives the buffer that it was reading.
pub fn settle(program: &Program, doubts: &Doubts, steps: u64) -> Result<Option<BufferId>> {
    let Some(&first) = doubts.keys().next() else { return Ok(None) };
    let buffers = (0..program.buffers.len() as u32).map(BufferId);
    let mut walk = Walk {
        program,
        cells: buffers.map(|id| doubts.contains_key(&id).then(Cells::default)).collect(),
        reach: FxHashMap::default(),
        declares: Vec::new(),
        walked: FxHashSet::default(),
        budget: Budget::new(steps, "", ""),
        depth: 0,
        followed: 0,
        journal: None,
        last_touched: first,
    };
    for proc in &program.procs {
        let declares = walk.survey(&proc.body).declares;
        walk.declares.push(declares);
    }
    let vars = program.main().ranges.len();
    let mut state = CallState { values: vec![0; vars], loops: vec![0; vars], views: Vec::new() };
    match walk.block(&program.main().body, &mut state) {
        Err(error) if error.cause == Cause::Limit => Ok(Some(walk.last_touched)),
        Err(error) => Err(error),
        Ok(()) => Ok(None),
    }
}

/// Entering a callee takes about this many steps, beside its variables.
const CALL_STEPS: u64 = 8;

/// A set of the enclosing loops, a bit for each depth. Those past the last bit share it.
type Loops = u64;

#[derive(Default)]
struct Cells {
    written: CellSet,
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

/// One call of a procedure.
struct CallState {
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

impl CallState {
    fn loops_of(&self, index: &Index) -> Loops {
        index.vars().fold(0, |loops, var| loops | self.loops[var.index()])
    }
}

impl Walk<'_> {
    fn survey(&mut self, nodes: &[Node]) -> Reach {
        let mut all = Reach::default();
        for node in nodes {
            let mut own = Reach::default();
            let roots = node.places().iter().map(|place| place.root);
            own.roots.extend(roots.filter(|root| match root {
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
    fn start(&self, root: Root, state: &CallState) -> Option<Cell> {
        let start = match root {
            Root::Buffer(buffer) => Some(Cell { buffer, offset: 0, loops: 0 }),
            Root::Argument(index) => state.views[index as usize],
            Root::Temporary(_) => None,
        };
        start.filter(|cell| self.is_open(cell.buffer))
    }

    fn cell(&self, place: &Place, state: &CallState) -> Option<Cell> {
        let Cell { buffer, offset, loops } = self.start(place.root, state)?;
        let offset = offset.wrapping_add(place.offset.evaluate(&state.values));
        Some(Cell { buffer, offset, loops: loops | state.loops_of(&place.offset) })
    }

    fn matters(&self, node: &Node, state: &CallState) -> bool {
        let reach = &self.reach[&std::ptr::from_ref(node)];
        reach.declares || reach.roots.iter().any(|root| self.start(*root, state).is_some())
    }

    fn block(&mut self, nodes: &[Node], state: &mut CallState) -> Result<()> {
        self.budget.spend(1 + nodes.len() as u64)?;
        for node in nodes {
            self.node(node, state).map_err(|error| error.at_node(node))?;
        }
        Ok(())
    }

    fn node(&mut self, node: &Node, state: &mut CallState) -> Result<()> {
        match node {
            Node::Instruction(instruction) => {
                instruction.sources().iter().try_for_each(|place| self.read(place, state))?;
                if let Some(cell) = instruction.target().and_then(|place| self.cell(place, state)) {
                    self.followed |= cell.loops;
                    self.mark(cell.buffer, cell.offset, true);
                }
            }
            Node::Declare(id) => {
                if let Some(cells) = &mut self.cells[id.0 as usize] {
                    let unwritten = self.program.buffer(*id).words.value();
                    *cells = Cells { written: CellSet::default(), unwritten };
                }
            }
            Node::Let { var, value, .. } => {
                state.values[var.index()] = value.evaluate(&state.values);
                let followed = value.operands().map(|operand| state.loops_of(operand));
                state.loops[var.index()] = followed.fold(0, |all, loops| all | loops);
            }
            Node::Call(call) => self.call(call, state)?,
            Node::Skip { .. } | Node::On(_) | Node::Claim(_) => {}
            _ if !self.matters(node, state) => {}
            Node::Loop(repeat) => self.repeat(node, repeat, state)?,
            Node::If { test, then, otherwise, .. } => {
                self.budget.spend(test.comparisons() - 1)?;
                test.each_value(&mut |value| self.followed |= state.loops_of(value));
                self.block(if test.holds(&state.values) { then } else { otherwise }, state)?;
            }
            Node::Mode { selector, arms, .. } => {
                self.read(selector, state)?;
                self.arms(arms, state)?;
            }
            Node::Block(body) => self.block(body, state)?,
        }
        Ok(())
    }

    fn read(&mut self, place: &Place, state: &CallState) -> Result<()> {
        let Some(Cell { buffer, offset, loops }) = self.cell(place, state) else { return Ok(()) };
        self.followed |= loops;
        self.last_touched = buffer;
        let cells = self.cells[buffer.0 as usize].as_ref();
        if cells.is_some_and(|cells| cells.written.contains(offset)) {
            return Ok(());
        }
        Err(super::unwritten(&self.program.buffer(buffer).cell_name(offset)))
    }

    fn mark(&mut self, buffer: BufferId, offset: i64, written: bool) {
        let cells = self.cells[buffer.0 as usize].as_mut().expect("only doubts are followed");
        if cells.written.replace(offset, written) != written {
            cells.unwritten += if written { -1 } else { 1 };
            if let Some(journal) = &mut self.journal {
                journal.push((buffer, offset));
            }
        }
    }

    fn repeat(&mut self, node: &Node, repeat: &Loop, state: &mut CallState) -> Result<()> {
        let own = 1 << self.depth.min(Loops::BITS - 1);
        let has_own_bit = self.depth < Loops::BITS - 1;
        self.followed |= state.loops_of(&repeat.trips);
        state.loops[repeat.counter.index()] = own;
        self.depth += 1;
        for count in 0..repeat.trips.evaluate(&state.values) {
            state.values[repeat.counter.index()] = count;
            if has_own_bit {
                self.followed &= !own;
            }
            self.block(&repeat.body, state).map_err(|error| match &repeat.kind {
                LoopKind::Written(index) => error.when(&index.0, index.1.evaluate(&state.values)),
                _ => error,
            })?;
            if self.followed & own == 0 || !self.matters(node, state) {
                break;
            }
        }
        self.depth -= 1;
        Ok(())
    }

    /// Every arm starts from the same cells, and only those that every arm writes stay written.
    fn arms(&mut self, arms: &[Vec<Node>], state: &mut CallState) -> Result<()> {
        let outer = self.journal.take();
        let mut common: Option<FxHashSet<_>> = None;
        for arm in arms {
            self.journal = Some(Vec::new());
            self.block(arm, state)?;
            let journal = self.journal.take().expect("set above");
            self.budget.spend(journal.len() as u64)?;
            for &(buffer, offset) in &journal {
                self.mark(buffer, offset, false);
            }
            let is_common = |cell: &_| common.as_ref().is_none_or(|all| all.contains(cell));
            common = Some(journal.into_iter().filter(is_common).collect());
        }
        self.journal = outer;
        for (buffer, offset) in common.unwrap_or_default() {
            self.mark(buffer, offset, true);
        }
        Ok(())
    }

    fn call(&mut self, call: &Call, state: &CallState) -> Result<()> {
        let has_views = call.views.iter().any(|view| self.start(view.root, state).is_some());
        if !has_views && !self.declares[call.callee.0 as usize] {
            return Ok(());
        }
        let callee = self.program.proc(call.callee);
        let scalars = || call.scalars.iter();
        let mut values: Vec<i64> = scalars().map(|scalar| scalar.evaluate(&state.values)).collect();
        let mut loops: Vec<Loops> = scalars().map(|scalar| state.loops_of(scalar)).collect();
        if !has_views && !self.walked.insert((call.callee, values.clone())) {
            self.followed |= loops.iter().fold(0, |all, loops| all | loops);
            return Ok(());
        }
        self.budget.spend(CALL_STEPS + callee.ranges.len() as u64 / VARS_PER_STEP)?;
        values.resize(callee.ranges.len(), 0);
        loops.resize(callee.ranges.len(), 0);
        let views = call.views.iter().map(|view| self.cell(view, state)).collect();
        let mut inner = CallState { values, loops, views };
        let outcome = limits::deeper(|| self.block(&callee.body, &mut inner));
        outcome.map_err(|error| error.called_from(call.span))
    }
}

impl Reach {
    fn absorb(&mut self, other: &Reach) {
        self.roots.extend(&other.roots);
        self.declares |= other.declares;
    }
}
