//! The tiles on which each region runs, and on which each buffer lies.

use super::fold::{Fold, Marked, fold};
use super::plan::{Act, Plan, Region, Site};
use super::{HOME, numbered_tile, require_tile, tile_number};
use crate::affine::Var;
use crate::diagnostic::Result;
use crate::domain::Budget;
use crate::limits;
use crate::program::{BufferId, Node, Program, Tile};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// One of the different sets of tiles in an `Occupancy`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tiles(u32);

#[derive(Default)]
pub struct Occupancy {
    /// Ascending tile numbers. The first set is empty.
    sets: Vec<Rc<[u16]>>,
    numbers: FxHashMap<Rc<[u16]>, Tiles>,
    regions: FxHashMap<Region, Tiles>,
    buffers: FxHashMap<BufferId, Tiles>,
    shared: FxHashMap<[Tiles; 2], Option<u16>>,
    pub is_traced: bool,
}

/// Refuses a tile that does not exist.
///
/// An `on` has just the tiles at which it is reached. A procedure has those of every region that
/// calls it, and a buffer without an `on` has those of its region.
pub fn survey(program: &Program, plan: &Plan) -> Result<Occupancy> {
    let hint = "choose tiles by the indices of short loops, or by remainders";
    let mut budget = Budget::new(limits::MESH_STEPS, "cannot settle which tiles this program uses", hint);
    let mut visits = Visits { program, plan, tiles: FxHashMap::default() };
    let ((), is_traced) = fold(plan, &mut visits, &mut budget)?;
    let mut occupancy = Occupancy { is_traced, ..Occupancy::default() };
    occupancy.intern(Vec::new());
    let mut visited: Vec<_> = visits.tiles.into_iter().collect();
    visited.sort_unstable_by_key(|(holder, _)| *holder);
    for (holder, tiles) in visited {
        let tiles = occupancy.intern(tiles);
        match holder {
            Holder::Region(region) => occupancy.regions.insert(region, tiles),
            Holder::Buffer(id) => occupancy.buffers.insert(id, tiles),
        };
    }
    let mut callers = vec![Vec::new(); program.procs.len()];
    callers[program.main_id().0 as usize].push(occupancy.intern(vec![tile_number(HOME) as u16]));
    for (id, proc) in program.each_proc().rev() {
        let tiles = occupancy.union(std::mem::take(&mut callers[id.0 as usize]), &mut budget)?;
        occupancy.regions.insert(Region::of_proc(id), tiles);
        occupancy.hand_down(program, &proc.body, tiles, &mut callers);
    }
    Ok(occupancy)
}

impl Occupancy {
    pub fn of_region(&self, region: Region) -> Tiles {
        self.regions.get(&region).copied().unwrap_or_default()
    }

    pub fn of_buffer(&self, id: BufferId) -> Tiles {
        self.buffers.get(&id).copied().unwrap_or_default()
    }

    pub fn members(&self, tiles: Tiles) -> impl ExactSizeIterator<Item = Tile<i64>> + '_ {
        self.sets[tiles.0 as usize].iter().map(|number| numbered_tile((*number).into()))
    }

    /// The first tile that is in both.
    pub fn shared(&mut self, a: Tiles, b: Tiles) -> Option<Tile<i64>> {
        let mut pair = [a, b];
        pair.sort_by_key(|tiles| self.sets[tiles.0 as usize].len());
        let [small, large] = pair.map(|tiles| &self.sets[tiles.0 as usize]);
        let find = || small.iter().copied().find(|number| large.binary_search(number).is_ok());
        let first = if small.len() <= 1 { find() } else { *self.shared.entry(pair).or_insert_with(find) };
        first.map(|number| numbered_tile(number.into()))
    }

    fn intern(&mut self, mut numbers: Vec<u16>) -> Tiles {
        numbers.sort_unstable();
        numbers.dedup();
        let set: Rc<[u16]> = numbers.into();
        *self.numbers.entry(set.clone()).or_insert_with(|| {
            self.sets.push(set);
            Tiles(self.sets.len() as u32 - 1)
        })
    }

    fn union(&mut self, mut all: Vec<Tiles>, budget: &mut Budget) -> Result<Tiles> {
        all.sort_unstable();
        all.dedup();
        if let [only] = all[..] {
            return Ok(only);
        }
        let mut numbers = Vec::new();
        for tiles in all {
            budget.spend(self.sets[tiles.0 as usize].len() as u64)?;
            numbers.extend_from_slice(&self.sets[tiles.0 as usize]);
        }
        Ok(self.intern(numbers))
    }

    /// Gives the running tiles to the buffers that these nodes declare, and to their callees.
    fn hand_down(&mut self, program: &Program, nodes: &[Node], mut running: Tiles, callers: &mut [Vec<Tiles>]) {
        for node in nodes {
            match node {
                Node::On(on) => running = self.of_region(Region::of_on(program, on)),
                Node::Call(call) => callers[call.callee.0 as usize].push(running),
                Node::Declare(id) if program.buffer(*id).home.is_none() => drop(self.buffers.insert(*id, running)),
                _ => {}
            }
            for body in node.bodies() {
                self.hand_down(program, body, running, callers);
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Holder {
    Region(Region),
    Buffer(BufferId),
}

struct Visits<'a> {
    program: &'a Program,
    plan: &'a Plan,
    /// Tile numbers, which may repeat.
    tiles: FxHashMap<Holder, Vec<u16>>,
}

impl Fold for Visits<'_> {
    type Mark = (Holder, Site);
    type Summary = ();

    const ENTERS_ROUTINES: bool = false;

    fn marks(&mut self, act: &Act, _: &Tile) -> Result<Vec<Marked<Self::Mark>>> {
        let (holder, tile, site) = match act {
            Act::On { tile, site, .. } => (Holder::Region(site.region), tile, site),
            Act::Declare { buffer, tile, site } if self.program.buffer(*buffer).home.is_some() => {
                (Holder::Buffer(*buffer), tile, site)
            }
            _ => return Ok(Vec::new()),
        };
        Ok(vec![Marked { mark: (holder, *site), forms: tile.clone().into() }])
    }

    fn leaf(&mut self, (holder, site): &Self::Mark, values: &[i64]) -> Result<()> {
        let tile = [values[0], values[1]];
        require_tile(tile).map_err(|error| self.plan.locate(error, *site))?;
        let numbers = self.tiles.entry(*holder).or_default();
        if numbers.len() > 2 * super::TILES {
            numbers.sort_unstable();
            numbers.dedup();
        }
        numbers.push(tile_number(tile) as u16);
        Ok(())
    }

    fn group(&mut self, mark: &Self::Mark, values: &[i64], (): ()) -> Result<()> {
        self.leaf(mark, values)
    }

    fn sequence(&mut self, _: &[()]) -> Result<()> {
        Ok(())
    }

    fn repeat(&mut self, (): (), _: u64, _: Var, _: i64) -> Result<()> {
        Ok(())
    }
}
