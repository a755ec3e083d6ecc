//! Lists the writes of each buffer and view in one procedure, and the reads that are not plainly
//! safe.

use super::Summary;
use super::effect::{Band, Effect};
use super::intervals::{Intervals, contiguous_pieces};
use super::life::{Access, Crumb, Life, Mode, Tag};
use crate::affine::{Derived, Interval, Linear, Var};
use crate::diagnostic::Result;
use crate::domain::{Budget, Domain, Nest};
use crate::program::*;
use crate::source::Span;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cell::OnceCell;

/// A callee that writes part of a view is inlined at once if it is no larger than this.
pub const SMALL_CALLEE: usize = 400;

/// Setting up this many variables of a callee takes about one step.
pub const VARS_PER_STEP: u64 = 8;

/// Whether a view has the rows and columns that a `Band` speaks of.
pub fn is_matrix(view: &Argument) -> bool {
    view.axes.len() >= 2
}

pub struct Scan<'a> {
    program: &'a Program,
    summaries: &'a [Summary],
    only: Option<&'a [BufferId]>,
    budget: &'a mut Budget,
    lives: Vec<Life>,
    open: FxHashMap<Root, usize>,
    /// Pieces that become sure when the loop with this counter ends.
    pending: Vec<(Var, usize, Interval)>,
    /// The lives that modes have written. Those past its start belong to the open one.
    written_in_mode: Vec<usize>,
    tags: Vec<Tag>,
    trail: Vec<Crumb>,
    /// Tests and loops around here that might not let control through.
    conditions: usize,
    inlined_calls: usize,
    clock: usize,
}

impl<'a> Scan<'a> {
    /// With `only`, it follows just those buffers, and inlines every call that touches them.
    pub(super) fn new(
        program: &'a Program,
        summaries: &'a [Summary],
        only: Option<&'a [BufferId]>,
        budget: &'a mut Budget,
    ) -> Self {
        Scan {
            program,
            summaries,
            only,
            budget,
            lives: Vec::new(),
            open: FxHashMap::default(),
            pending: Vec::new(),
            written_in_mode: Vec::new(),
            tags: Vec::new(),
            trail: Vec::new(),
            conditions: 0,
            inlined_calls: 0,
            clock: 0,
        }
    }

    /// Each view with two axes or more gets the given `parts`.
    pub fn run(mut self, proc: &Proc, parts: &[Band]) -> Result<Vec<Life>> {
        let mut nest = Nest::of_any_call(proc);
        let views = if self.only.is_none() { proc.arguments.len() } else { 0 };
        self.retag(&nest);
        for view in 0..views {
            let strides = proc.arguments[view].axes.iter().map(|axis| axis.stride.value().abs());
            self.begin(Root::Argument(view as u32), strides.collect(), None, &nest);
            for band in parts.iter().filter(|_| is_matrix(&proc.arguments[view])) {
                if let Some(cells) = self.probe(proc, view, *band, &mut nest)? {
                    self.lives[view].parts.push((*band, Access { order: usize::MAX, ..cells }));
                }
            }
        }
        self.block(&proc.body, &mut nest)?;
        for view in 0..views {
            if !self.lives[view].writes.is_empty() {
                self.lives[view].whole = self.probe(proc, view, Band::WHOLE, &mut nest)?;
            }
        }
        Ok(self.lives)
    }

    /// A read of part of one of the procedure's views, which is kept out of its lists. `None` if it
    /// is plainly safe.
    fn probe(&mut self, proc: &Proc, view: usize, band: Band, nest: &mut Nest) -> Result<Option<Access>> {
        let reads = std::mem::take(&mut self.lives[view].reads);
        self.access_view(view, (proc, view, band), false, proc.span, nest)?;
        Ok(std::mem::replace(&mut self.lives[view].reads, reads).pop())
    }

    fn begin(&mut self, root: Root, mut strides: Vec<i64>, extent: Option<Interval>, nest: &Nest) {
        strides.retain(|stride| *stride > 1);
        strides.sort_unstable_by(|a, b| b.cmp(a));
        strides.dedup();
        self.open.insert(root, self.lives.len());
        self.lives.push(Life {
            root,
            outer_dims: nest.domain.dims.len(),
            strides,
            modes: Vec::new(),
            reads: Vec::new(),
            writes: Vec::new(),
            whole: None,
            parts: Vec::new(),
            is_exact: true,
            sure: Intervals::default(),
            extent,
            outer_conditions: self.conditions,
        });
    }

    /// Tags the dimensions just added. Each scope drops the tags of its own as it ends.
    fn retag(&mut self, nest: &Nest) {
        while self.tags.len() < nest.domain.dims.len() {
            self.clock += 1;
            self.tags.push(Tag::Dim(self.clock));
        }
    }

    /// Runs `inside`, then makes sure what waited for the dimensions that it added.
    fn scoped(&mut self, nest: &mut Nest, inside: impl FnOnce(&mut Self, &mut Nest) -> Result<()>) -> Result<()> {
        let dims = nest.domain.dims.len();
        let waiting = self.pending.len();
        let conditions = self.conditions;
        nest.scoped(|nest| inside(self, nest))?;
        self.tags.truncate(dims);
        self.conditions = conditions;
        let ended = self.pending.extract_if(waiting.., |(counter, ..)| counter.index() >= dims);
        for (_, life, piece) in ended {
            let life = &mut self.lives[life];
            life.sure.insert(piece);
            if life.extent.is_some_and(|extent| life.sure.contains(extent)) {
                self.open.remove(&life.root);
            }
        }
        Ok(())
    }

    fn block(&mut self, nodes: &[Node], nest: &mut Nest) -> Result<()> {
        self.scoped(nest, |scan, nest| {
            for node in nodes {
                scan.node(node, nest).map_err(|error| error.at_node(node))?;
            }
            Ok(())
        })
    }

    fn node(&mut self, node: &Node, nest: &mut Nest) -> Result<()> {
        self.budget.spend(1)?;
        match node {
            Node::Instruction(instruction) => {
                for place in instruction.sources() {
                    self.access_cell(place, false, instruction.span, nest)?;
                }
                if let Some(place) = instruction.target() {
                    self.access_cell(place, true, instruction.span, nest)?;
                }
                Ok(())
            }
            Node::Declare(id) if self.follows(*id) => {
                let buffer = self.program.buffer(*id);
                let stride = |axis: usize| buffer.shape[axis..].iter().copied().fold(1, i64::saturating_mul);
                let strides = (1..buffer.shape.len()).map(stride).collect();
                self.begin(Root::Buffer(*id), strides, Some(Interval::below(buffer.words.value())), nest);
                Ok(())
            }
            Node::Let { var, value, .. } => {
                nest.define(*var, value)?;
                self.retag(nest);
                Ok(())
            }
            Node::Loop(repeat) => self.scoped(nest, |scan, nest| {
                let constraints = nest.domain.constraints.len();
                nest.enter_count_from(repeat.counter, &repeat.trips, origin(repeat, nest)?, |nest| {
                    scan.conditions += nest.domain.constraints.len() - constraints;
                    scan.retag(nest);
                    let crumbs = scan.trail.len();
                    if let LoopKind::Written(index) = &repeat.kind {
                        scan.trail.push(Crumb::Index(index.0.clone(), nest.value(&index.1)?));
                    }
                    scan.block(&repeat.body, nest)?;
                    scan.trail.truncate(crumbs);
                    Ok(())
                })
            }),
            Node::If { test, then, otherwise, .. } => self.scoped(nest, |scan, nest| {
                scan.conditions += 1;
                nest.enter_arms(test, [then, otherwise], |nest, arm| {
                    scan.budget.spend(nest.domain.size())?;
                    scan.block(arm, nest)
                })
            }),
            Node::Mode { selector, arms, span } => {
                self.access_cell(selector, false, *span, nest)?;
                self.mode(arms, nest)
            }
            Node::Call(call) => self.call(call, nest),
            Node::Block(body) => self.block(body, nest),
            Node::Declare(_) | Node::Skip { .. } | Node::On(_) | Node::Claim(_) => Ok(()),
        }
    }

    fn mode(&mut self, arms: &[Vec<Node>], nest: &mut Nest) -> Result<()> {
        self.clock += 1;
        let tag = Tag::Arm(self.clock);
        let dim = nest.domain.dims.len();
        let outer_lives = self.lives.len();
        let outer_writes = self.written_in_mode.len();
        for (number, arm) in arms.iter().enumerate() {
            self.scoped(nest, |scan, nest| {
                nest.domain.add_dim(Interval::point(number as i64));
                scan.tags.push(tag);
                scan.conditions += 1;
                scan.block(arm, nest)
            })?;
        }
        self.clock += 1;
        let mut written = self.written_in_mode.split_off(outer_writes);
        written.retain(|life| *life < outer_lives);
        written.sort_unstable();
        written.dedup();
        for life in &written {
            self.lives[*life].modes.push(Mode { tag, dim, arms: arms.len(), end: self.clock });
        }
        self.written_in_mode.extend(written);
        Ok(())
    }

    /// An inlined callee's own buffers were settled with it.
    fn follows(&self, buffer: BufferId) -> bool {
        self.inlined_calls == 0 && self.only.is_none_or(|only| only.contains(&buffer))
    }

    fn call(&mut self, call: &Call, nest: &mut Nest) -> Result<()> {
        let callee = self.program.proc(call.callee);
        let summary = &self.summaries[call.callee.0 as usize];
        let followed = |(index, view)| {
            let life = *self.open.get(&nest.root(view))?;
            Some((index, life, summary.effects[index]))
        };
        let mut views: SmallVec<[(usize, usize, Effect); 4]> =
            call.views.iter().enumerate().filter_map(followed).collect();
        views.retain(|(_, _, effect)| effect.is_touched);
        if views.is_empty() {
            return Ok(());
        }
        let writes_part = views.iter().any(|(_, _, effect)| effect.hides_writes());
        self.budget.spend(callee.ranges.len() as u64 / VARS_PER_STEP)?;
        nest.inline(call, callee, |nest| {
            if self.only.is_some() || (writes_part && summary.size <= SMALL_CALLEE) {
                self.inlined_calls += 1;
                self.trail.push(Crumb::Call(call.span));
                self.block(&callee.body, nest)?;
                self.trail.pop();
                self.inlined_calls -= 1;
                return Ok(());
            }
            // Reads first: views may share cells, and the order inside the callee is not known.
            for writes in [false, true] {
                for &(index, life, effect) in &views {
                    self.lives[life].is_exact = false;
                    if let Some(band) = if writes { effect.writes } else { effect.needs } {
                        self.access_view(life, (callee, index, band), writes, call.span, nest)?;
                    }
                }
            }
            Ok(())
        })
    }

    /// Of part of a procedure's view with this number.
    fn access_view(
        &mut self,
        life: usize,
        (proc, view, band): (&Proc, usize, Band),
        writes: bool,
        span: Span,
        nest: &mut Nest,
    ) -> Result<()> {
        self.scoped(nest, |scan, nest| {
            let constraints = nest.domain.constraints.len();
            let first = Place::new(Root::Argument(view as u32), Default::default());
            let mut offset = nest.offset(&first)?;
            let mut row = Linear::default();
            let mut column = Linear::default();
            for axis in &proc.arguments[view].axes {
                let length = nest.value(&axis.length)?;
                let origin = clipped_start(&length, &nest.domain)?;
                let Some(counter) = nest.add_counter_from(length, origin)? else { return Ok(()) };
                offset.add_scaled(&counter, &axis.stride.value())?;
                row = column;
                column = counter;
            }
            let below = row.minus(&column)?;
            if let Some(least) = band.least {
                nest.domain.constraints.push(below.clone().offset(-least)?);
            }
            if let Some(most) = band.most {
                nest.domain.constraints.push(Linear::of(most).minus(&below)?);
            }
            scan.conditions += nest.domain.constraints.len() - constraints;
            scan.retag(nest);
            scan.access(life, offset, writes, span, nest)
        })
    }

    fn access_cell(&mut self, place: &Place, writes: bool, span: Span, nest: &mut Nest) -> Result<()> {
        match self.open.get(&nest.root(place)) {
            Some(&life) => self.access(life, nest.offset(place)?, writes, span, nest),
            None => Ok(()),
        }
    }

    fn access(&mut self, index: usize, offset: Linear, writes: bool, span: Span, nest: &Nest) -> Result<()> {
        let life = &mut self.lives[index];
        let hull = offset.range(|var| nest.domain.range(var))?;
        if life.sure.contains(hull) {
            return Ok(());
        }
        // After a read its cells count as written too: if they were not, that read is reported.
        let is_unconditional = self.conditions == life.outer_conditions;
        if is_unconditional && offset.vars().all(|var| var.index() >= life.outer_dims) {
            match offset.vars().next() {
                None => life.sure.insert(hull),
                Some(outermost) => {
                    let pieces = contiguous_pieces(&offset, hull, &nest.domain);
                    self.pending.extend(pieces.into_iter().map(|piece| (outermost, index, piece)));
                }
            }
        }
        self.budget.spend(nest.domain.size())?;
        self.clock += 1;
        let domain = Domain { value: offset, ..nest.domain.clone() };
        let trail = if writes { Vec::new() } else { self.trail.clone() };
        let access =
            Access { domain, hull, tags: self.tags.clone(), order: self.clock, span, trail, cases: OnceCell::new() };
        if access.is_in_arm_from(0) {
            life.is_exact = false;
            if writes {
                self.written_in_mode.push(index);
            }
        }
        let list = if writes { &mut life.writes } else { &mut life.reads };
        list.push(access);
        Ok(())
    }
}

/// Where a loop's dimension should start. Any form is right. For `for i in max(a, b)..n` it is that
/// maximum, which then stands in a bound, where it is convex, and not in the offsets.
fn origin(repeat: &Loop, nest: &Nest) -> Result<Linear> {
    let trips = nest.value(&repeat.trips)?;
    let descends = matches!(&repeat.kind, LoopKind::Written(index) if index.1.coefficient(repeat.counter) == -1);
    if !descends {
        return clipped_start(&trips, &nest.domain);
    }
    // A loop that descends from a minimum ascends in the negated index.
    terms_where(&trips, &nest.domain, |derived, factor| matches!(derived, Derived::Min(..)) && factor == 1)?.scaled(&-1)
}

/// The maxima that a length subtracts.
fn clipped_start(length: &Linear, domain: &Domain) -> Result<Linear> {
    terms_where(length, domain, |derived, factor| matches!(derived, Derived::Max(..)) && factor == -1)?.scaled(&-1)
}

fn terms_where(form: &Linear, domain: &Domain, is_wanted: impl Fn(&Derived<i64>, i64) -> bool) -> Result<Linear> {
    let mut wanted = Linear::default();
    for &(var, factor) in form.terms() {
        if domain.definition(var).is_some_and(|derived| is_wanted(derived, factor)) {
            wanted.add_term(var, factor)?;
        }
    }
    Ok(wanted)
}
