//! Two iterations of a `par` share no processor, no port's tape, no storage that they declare, and no
//! cell that either writes.
//!
//! Each of those is a *resource*, and each use of one is a set of iterations with forms that say
//! which instance is used. Two uses clash if the forms can be equal in different iterations. Uses are
//! first compared by their tiles alone, which settles most pairs in groups.

mod uses;

use crate::affine::{Linear, Var};
use crate::diagnostic::{Cause, Diagnostic, Result};
use crate::domain::{Budget, Domain, Nest};
use crate::limits;
use crate::mesh::{self, Act, Cell, HOME, Mesh, Order, Plan, Repeat};
use crate::program::{BufferId, Program, Root, Tile};
use rustc_hash::FxHashSet;
use uses::{Group, Reach, Resource, Use, gather};

pub fn forbid(program: &Program) -> Result<()> {
    let Some(mesh) = &program.mesh else { return Ok(()) };
    let opened = search(program, mesh, &mesh.plan)?;
    if !opened.is_empty() {
        let is_opened = |cell: &Cell| matches!(cell.root, Root::Buffer(id) if opened.contains(&id));
        let plan = mesh::inline(program, &|views| views.iter().any(is_opened))?;
        let still_opened = search(program, mesh, &plan)?;
        assert!(still_opened.is_empty(), "inlining adds no use of another buffer");
    }
    Ok(())
}

/// Gives the buffers for which it must see inside the routines that they are passed to.
fn search(program: &Program, mesh: &Mesh, plan: &Plan) -> Result<FxHashSet<BufferId>> {
    let what = "cannot settle whether the iterations of this `par` are independent";
    let hint = "let each iteration write only its own tile, and copy between tiles in a `par` of its own";
    let budget = Budget::new(limits::PROOF_STEPS, what, hint);
    let mut search = Search { program, mesh, plan, budget, opened: FxHashSet::default(), point: None };
    let home = HOME.map(crate::affine::Index::of);
    search.acts(&plan.main, &home, &mut Nest::of_plan(plan))?;
    Ok(search.opened)
}

struct Search<'a> {
    program: &'a Program,
    mesh: &'a Mesh,
    plan: &'a Plan,
    budget: Budget,
    opened: FxHashSet<BufferId>,
    /// Where the earlier iteration of a clash is, once one is found.
    point: Option<Vec<i64>>,
}

/// A point for each of two uses, in the dimensions of its own domain.
type Clash = [Vec<i64>; 2];

impl Search<'_> {
    fn acts(&mut self, acts: &[Act], running: &Tile, nest: &mut Nest) -> Result<()> {
        nest.scoped(|nest| acts.iter().try_for_each(|act| limits::deeper(|| self.act(act, running, nest))))
    }

    fn act(&mut self, act: &Act, running: &Tile, nest: &mut Nest) -> Result<()> {
        match act {
            Act::Let { var, value } => nest.define(*var, value),
            Act::On { tile, body, .. } => self.acts(body, tile, nest),
            Act::If { test, then, otherwise } => nest.enter_arms(test, [then, otherwise], |nest, arm| {
                self.budget.spend(nest.domain.size())?;
                self.acts(arm, running, nest)
            }),
            Act::Loop(repeat) => nest.enter_count(repeat.counter, &repeat.trips, |nest| {
                if repeat.order != Order::Serial {
                    self.independent(repeat, running, nest).map_err(|error| self.plan.locate(error, repeat.site))?;
                }
                self.acts(&repeat.body, running, nest).map_err(|error| {
                    match (&self.point, self.plan.index(repeat.counter)) {
                        (Some(point), Some((name, index))) => {
                            error.when(name, nest.value(index).map_or(0, |index| index.evaluate(point)))
                        }
                        _ => error,
                    }
                })
            }),
            Act::Instruction { .. } | Act::Call { .. } | Act::Declare { .. } => Ok(()),
        }
    }

    /// The loop's counter is the last dimension of the nest.
    fn independent(&mut self, repeat: &Repeat, running: &Tile, nest: &mut Nest) -> Result<()> {
        let counter = nest.domain.vars().next_back().expect("the loop has been entered");
        let resources = gather(self.program, self.mesh, self.plan, repeat, running, nest, &mut self.budget)?;
        for (resource, groups) in &resources {
            for earlier in groups {
                for later in groups {
                    if let Some((uses, clash)) = self.clash_of_groups(*resource, [earlier, later], counter)? {
                        let error = self.describe(repeat, nest, *resource, uses, &clash)?;
                        let [point, _] = clash;
                        self.point = Some(point);
                        return Err(error);
                    }
                }
            }
        }
        Ok(())
    }

    fn clash_of_groups<'u>(
        &mut self,
        resource: Resource,
        [earlier, later]: [&'u Group; 2],
        counter: Var,
    ) -> Result<Option<([&'u Use; 2], Clash)>> {
        self.budget.spend(1)?;
        if !(earlier.writes || later.writes) || self.clash([&earlier.tiles, &later.tiles], counter)?.is_none() {
            return Ok(None);
        }
        for first in &earlier.uses {
            self.budget.spend(later.uses.len() as u64)?;
            for second in later.uses.iter().filter(|second| first.may_clash_with(second)) {
                if let Resource::Cells(id) = resource
                    && (first.is_whole_view || second.is_whole_view)
                {
                    self.opened.insert(id);
                } else if let Some(clash) = self.clash([&first.reach, &second.reach], counter)? {
                    return Ok(Some(([first, second], clash)));
                }
            }
        }
        Ok(None)
    }

    /// Equal forms, with the second use in a later iteration of the same run of the loop.
    fn clash(&mut self, [first, second]: [&Reach; 2], counter: Var) -> Result<Option<Clash>> {
        let mut both = first.domain.clone();
        let renamed = add_copy(&mut both, &second.domain, counter)?;
        let rename = |form: &Linear| form.compose(|var| &renamed[var.index()]);
        both.constraints.push(renamed[counter.index()].clone().minus(&Linear::var(counter))?.offset(-1)?);
        for (own, other) in first.forms.iter().zip(&second.forms) {
            both.require_zero(rename(other)?.minus(own)?)?;
        }
        self.budget.spend(both.size())?;
        let Some(point) = both.first_point(&mut self.budget)? else { return Ok(None) };
        let later = renamed.iter().map(|dim| dim.evaluate(&point)).collect();
        Ok(Some([point, later]))
    }

    fn describe(
        &self,
        repeat: &Repeat,
        nest: &Nest,
        resource: Resource,
        uses: [&Use; 2],
        clash: &Clash,
    ) -> Result<Diagnostic> {
        let (name, index) = self.plan.index(repeat.counter).expect("a `par` has an index");
        let index = nest.value(index)?;
        let pair = format!("{name} = {} and {name} = {}", index.evaluate(&clash[0]), index.evaluate(&clash[1]));
        let values: Vec<i64> = uses[0].reach.forms.iter().map(|form| form.evaluate(&clash[0])).collect();
        let lines = match uses.map(|own| self.program.sources.locate(own.site.span).line) {
            [first, second] if first == second => format!("line {first}"),
            [first, second] => format!("lines {first} and {second}"),
        };
        let (fault, hint) = match resource {
            Resource::Processor => (
                format!("both run on tile ({}, {})", values[0], values[1]),
                "give each iteration a tile of its own with `on`, or write `for`",
            ),
            Resource::Tape(op) => (
                format!("both `{}` at port {}", op.name(), values[0]),
                "a port's words pass one at a time: take each round of 250 in a `par` of its own",
            ),
            Resource::Cells(id) => {
                let verbs = uses.map(|own| if own.writes { "writes" } else { "reads" });
                let cell = self.cell_name(id, &values);
                (
                    format!("share `{cell}`: the first {} it and the second {} it", verbs[0], verbs[1]),
                    "read and write in two `par`s, one after the other, or write to a second buffer",
                )
            }
            Resource::Storage if repeat.order == Order::Spread => {
                let message = format!("{pair} both pick tile ({}, {})", values[0], values[1]);
                return Ok(Cause::Overlap.error(message).hint("each value of the named axes needs a tile of its own"));
            }
            Resource::Storage => {
                let names = uses.map(|own| self.storage_name(own.root));
                let address = uses[0].addresses.low.max(uses[1].addresses.low);
                let place = format!("address {address} of tile ({}, {})", values[0], values[1]);
                (
                    format!("put {} and {} at {place}", names[0], names[1]),
                    "declare one spread buffer before the `par`, with a part for each iteration",
                )
            }
        };
        Ok(Cause::Race.error(format!("the iterations {pair} {fault} ({lines})")).hint(hint))
    }

    /// `values` are its subscripts on the named axes, and then its offset in the share.
    fn cell_name(&self, id: BufferId, values: &[i64]) -> String {
        let buffer = self.program.buffer(id);
        let (within, named) = values.split_last().expect("there is an offset");
        let share = named.iter().zip(&buffer.shape).fold(0, |share, (subscript, length)| share * length + subscript);
        buffer.cell_name(share * self.mesh.shares[id.0 as usize].words.value() + within)
    }

    fn storage_name(&self, root: Option<Root>) -> String {
        match root {
            Some(Root::Buffer(id)) => format!("`{}`", self.program.buffer(id).name),
            _ => "a temporary".to_owned(),
        }
    }
}

/// Adds the points of `other` to a domain. The two share the dimensions before `first_own`, and each
/// has its own from there on. Gives each dimension of `other` as a form in the domain.
fn add_copy(domain: &mut Domain, other: &Domain, first_own: Var) -> Result<Vec<Linear>> {
    let mut renamed: Vec<Linear> = Vec::new();
    for var in other.vars() {
        let range = other.range(var);
        let form = match other.definition(var) {
            Some(derived) => domain.define(derived.map(|operand| operand.compose(|var| &renamed[var.index()]))?)?,
            None if var >= first_own => Linear::var(domain.add_dim(range)),
            None => {
                let shared = Linear::var(var);
                domain.constraints.extend([shared.clone().offset(-range.low)?, Linear::of(range.high).minus(&shared)?]);
                shared
            }
        };
        renamed.push(form);
    }
    for constraint in &other.constraints {
        domain.constraints.push(constraint.compose(|var| &renamed[var.index()])?);
    }
    Ok(renamed)
}
