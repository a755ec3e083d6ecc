//! What the body of one `par` uses.

use crate::affine::{Derived, Index, Interval, Linear, Var};
use crate::diagnostic::Result;
use crate::domain::{Budget, Domain, Nest};
use crate::limits;
use crate::mesh::{Act, Cell, Mesh, Plan, Region, Repeat, Site};
use crate::program::{BufferId, Node, ProcId, Program, Root, Tile, each_node};
use crate::word::Op;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// In the order in which their clashes are reported.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Resource {
    /// Its forms are a column and a row.
    Processor,
    /// Its form is a column.
    Tape(Op),
    /// Of a buffer from outside the loop. Its forms are the named subscripts and the offset.
    Cells(BufferId),
    /// What an iteration declares, and its temporaries. Its forms are a column and a row.
    Storage,
}

/// The instances of a resource that are used at each point of a domain.
pub struct Reach {
    pub domain: Domain,
    pub forms: Vec<Linear>,
}

pub struct Use {
    pub reach: Reach,
    /// True for any resource but cells.
    pub writes: bool,
    /// By a routine, so that the offset is only that of the view's first cell.
    pub is_whole_view: bool,
    /// For storage, whose it is and which addresses it takes.
    pub root: Option<Root>,
    pub addresses: Interval,
    pub site: Site,
}

/// Uses that reach the same tiles.
pub struct Group {
    /// It holds every tile that one of them reaches in each iteration, and perhaps more.
    pub tiles: Reach,
    pub writes: bool,
    pub uses: Vec<Use>,
}

impl Use {
    pub fn may_clash_with(&self, other: &Use) -> bool {
        (self.writes || other.writes) && self.addresses.meets(other.addresses)
    }
}

/// The loop's counter is the last dimension of the nest.
pub fn gather(
    program: &Program,
    mesh: &Mesh,
    plan: &Plan,
    repeat: &Repeat,
    running: &Tile,
    nest: &mut Nest,
    budget: &mut Budget,
) -> Result<BTreeMap<Resource, Vec<Group>>> {
    let mut gatherer = Gatherer {
        program,
        mesh,
        plan,
        budget,
        shared_dims: nest.domain.dims.len(),
        private: FxHashSet::default(),
        groups: BTreeMap::new(),
        positions: FxHashMap::default(),
        seen: FxHashSet::default(),
    };
    gatherer.acts(&repeat.body, running, nest)?;
    Ok(gatherer.groups)
}

/// What tells one `Reach` from another.
type Identity = (Vec<Linear>, Vec<Linear>, Vec<(Interval, Option<Box<Derived<i64>>>)>);

struct Gatherer<'a> {
    program: &'a Program,
    mesh: &'a Mesh,
    plan: &'a Plan,
    budget: &'a mut Budget,
    /// Those of the loop and of the loops around it.
    shared_dims: usize,
    /// Declared inside the loop.
    private: FxHashSet<BufferId>,
    groups: BTreeMap<Resource, Vec<Group>>,
    positions: FxHashMap<(Resource, Identity), usize>,
    seen: FxHashSet<(Resource, Identity, [bool; 2], Interval)>,
}

impl Gatherer<'_> {
    fn acts(&mut self, acts: &[Act], running: &Tile, nest: &mut Nest) -> Result<()> {
        nest.scoped(|nest| acts.iter().try_for_each(|act| limits::deeper(|| self.act(act, running, nest))))
    }

    fn act(&mut self, act: &Act, running: &Tile, nest: &mut Nest) -> Result<()> {
        match act {
            Act::Let { var, value } => nest.define(*var, value),
            Act::On { tile, body, .. } => self.acts(body, tile, nest),
            Act::If { test, then, otherwise } => {
                nest.enter_arms(test, [then, otherwise], |nest, arm| self.acts(arm, running, nest))
            }
            Act::Loop(repeat) => {
                nest.enter_count(repeat.counter, &repeat.trips, |nest| self.acts(&repeat.body, running, nest))
            }
            Act::Declare { buffer, tile, site } => {
                self.private.insert(*buffer);
                self.storage(Root::Buffer(*buffer), site.region, tile, *site, nest)
            }
            Act::Instruction { op, cells, site } => {
                self.exclusive(Resource::Processor, running, *site, nest)?;
                if matches!(op, Op::Recv | Op::Send) {
                    self.exclusive(Resource::Tape(*op), &running[..1], *site, nest)?;
                }
                for cell in cells {
                    self.cell(cell, false, *site, nest)?;
                }
                Ok(())
            }
            Act::Call { routine, cells, site, .. } => {
                self.exclusive(Resource::Processor, running, *site, nest)?;
                for (root, region) in self.storage_of(self.plan.routines[*routine].proc)? {
                    self.storage(root, region, running, *site, nest)?;
                }
                for cell in cells {
                    self.cell(cell, true, *site, nest)?;
                }
                Ok(())
            }
        }
    }

    /// The buffers and temporaries of a routine and of all that it calls, one for each extent.
    fn storage_of(&mut self, routine: ProcId) -> Result<Vec<(Root, Region)>> {
        let mut procs = vec![routine];
        let mut known = FxHashSet::from_iter([routine]);
        let mut storage = Vec::new();
        while let Some(id) = procs.pop() {
            let region = Region::of_proc(id);
            let temporaries = 0..self.mesh.temporaries(region).len() as u32;
            storage.extend(temporaries.map(|index| (Root::Temporary(index), region)));
            let mut nodes = 0;
            each_node(&self.program.proc(id).body, &mut |node| {
                nodes += 1;
                match node {
                    Node::Declare(buffer) => storage.push((Root::Buffer(*buffer), region)),
                    Node::Call(call) if known.insert(call.callee) => procs.push(call.callee),
                    _ => {}
                }
            });
            self.budget.spend(nodes / NODES_PER_STEP)?;
        }
        let mut extents = FxHashSet::default();
        storage.retain(|(root, region)| extents.insert(self.mesh.extent(*root, *region)));
        Ok(storage)
    }

    fn exclusive(&mut self, resource: Resource, forms: &[Index], site: Site, nest: &Nest) -> Result<()> {
        let own = self.plain_use(forms.iter(), site, nest)?;
        self.add(resource, forms.len(), own)
    }

    fn storage(&mut self, root: Root, region: Region, tile: &Tile, site: Site, nest: &Nest) -> Result<()> {
        let addresses = self.mesh.extent(root, region);
        if addresses.count() == 0 {
            return Ok(());
        }
        let own = Use { root: Some(root), addresses, ..self.plain_use(tile.iter(), site, nest)? };
        self.add(Resource::Storage, tile.len(), own)
    }

    fn cell(&mut self, cell: &Cell, is_whole_view: bool, site: Site, nest: &Nest) -> Result<()> {
        match cell.root {
            Root::Buffer(id) if self.private.contains(&id) => Ok(()),
            Root::Buffer(id) => {
                let forms = cell.named.iter().chain([&cell.offset]);
                let own = Use { writes: cell.is_written, is_whole_view, ..self.plain_use(forms, site, nest)? };
                self.add(Resource::Cells(id), cell.named.len(), own)
            }
            root => self.storage(root, site.region, &cell.tile, site, nest),
        }
    }

    fn plain_use<'f>(&mut self, forms: impl Iterator<Item = &'f Index>, site: Site, nest: &Nest) -> Result<Use> {
        self.budget.spend(nest.domain.size())?;
        let forms: Vec<Linear> = forms.map(|form| nest.value(form)).collect::<Result<_>>()?;
        let needed = forms.iter().chain(&nest.domain.constraints).flat_map(Linear::vars);
        let domain = self.restricted(&nest.domain, needed);
        let reach = Reach { domain, forms };
        Ok(Use { reach, writes: true, is_whole_view: false, root: None, addresses: Interval::point(0), site })
    }

    /// The first `tile_forms` of its forms settle its tile.
    fn add(&mut self, resource: Resource, tile_forms: usize, own: Use) -> Result<()> {
        if !self.seen.insert((resource, own.reach.identity(), [own.writes, own.is_whole_view], own.addresses)) {
            return Ok(());
        }
        let forms = own.reach.forms[..tile_forms].to_vec();
        let domain = self.restricted(&own.reach.domain, forms.iter().flat_map(Linear::vars));
        let tiles = Reach { domain, forms };
        let groups = self.groups.entry(resource).or_default();
        let position = *self.positions.entry((resource, tiles.identity())).or_insert(groups.len());
        if position == groups.len() {
            groups.push(Group { tiles, writes: false, uses: Vec::new() });
        }
        groups[position].writes |= own.writes;
        groups[position].uses.push(own);
        Ok(())
    }

    /// Without the inner dimensions that the needed ones do not follow from, and without the
    /// constraints on those.
    fn restricted(&self, domain: &Domain, needed: impl Iterator<Item = Var>) -> Domain {
        let mut is_kept: Vec<bool> = domain.vars().map(|var| var.index() < self.shared_dims).collect();
        for var in needed {
            is_kept[var.index()] = true;
        }
        let mut restricted = domain.clone();
        for var in domain.vars().rev() {
            if !is_kept[var.index()] {
                restricted.retire(var);
                continue;
            }
            for used in domain.definition(var).into_iter().flat_map(Derived::vars) {
                is_kept[used.index()] = true;
            }
        }
        restricted.constraints.retain(|constraint| constraint.vars().all(|var| is_kept[var.index()]));
        restricted.dims.truncate(is_kept.iter().rposition(|is_kept| *is_kept).map_or(0, |last| last + 1));
        restricted
    }
}

/// Looking through a routine for its storage is quicker than reasoning is.
const NODES_PER_STEP: u64 = 8;

impl Reach {
    fn identity(&self) -> Identity {
        let dims = self.domain.dims.iter().map(|dim| (dim.range, dim.definition.clone()));
        (self.forms.clone(), self.domain.constraints.clone(), dims.collect())
    }
}
