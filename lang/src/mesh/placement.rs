//! Gives every buffer and temporary its address within its tiles, inside out.
//!
//! A buffer has one address on all its tiles. It lies above whatever its block's nested blocks,
//! callees and earlier buffers use on any of those tiles.

use super::occupancy::{Occupancy, Tiles};
use super::plan::{Plan, Region};
use super::{Mesh, TILE_WORDS, TILES, numbered_tile, tile_number};
use crate::check::overlapping_pins;
use crate::diagnostic::{Cause, Result};
use crate::domain::Budget;
use crate::limits;
use crate::placement::{Pin, fit, pinned_ranges, temporaries};
use crate::program::{Buffer, BufferId, Node, Placement, Program, Tile, each_node};
use crate::traced::Int;
use crate::word::Predicate;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

pub fn place(program: &Program, plan: Plan, occupancy: Occupancy) -> Result<Mesh> {
    let share = |buffer: &Buffer| Buffer {
        words: buffer.home.as_ref().map_or(&buffer.words, |home| &home.share).clone(),
        home: None,
        ..buffer.clone()
    };
    let shares: Vec<Buffer> = program.buffers.iter().map(share).collect();
    let ids = (0..).map(BufferId).zip(&shares);
    let (pinned, pins) = ids.filter(|(_, share)| share.placement == Placement::Pinned).unzip();
    // This refuses a pin that is no address.
    pinned_ranges(pins)?;
    let mut regions = program.procs.len();
    for proc in &program.procs {
        each_node(&proc.body, &mut |node| regions += usize::from(matches!(node, Node::On(_))));
    }
    let hint = "write `par` or `for` instead of `unroll`, and spread buffers instead of many small ones";
    let mut placer = Placer {
        program,
        occupancy,
        shares,
        pinned,
        pins: FxHashMap::default(),
        temporaries: vec![Vec::new(); regions],
        procs: Vec::new(),
        tops: BTreeMap::new(),
        storage: Vec::new(),
        budget: Budget::new(limits::MESH_STEPS, "this program has too many buffers to place on its tiles", hint),
    };
    for (id, proc) in program.each_proc() {
        let usage = placer.block(&proc.body, Region::of_proc(id))?;
        placer.procs.push(usage);
    }
    let mut first_temporaries = vec![0];
    for addresses in &placer.temporaries {
        first_temporaries.push(first_temporaries[first_temporaries.len() - 1] + addresses.len() as u32);
    }
    Ok(Mesh {
        plan,
        tops: placer.tops_by_tile()?,
        spreads: placer.spreads(),
        storage: placer.storage,
        tiles_are_traced: placer.occupancy.is_traced,
        shares: placer.shares,
        temporaries: placer.temporaries.concat(),
        first_temporaries,
    })
}

/// Where some storage lies, as a block sees it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lodging {
    /// On the tile that runs the block, which for a procedure depends on the call.
    Running,
    On(Tiles),
}

/// What a block uses, with all that is inside it.
#[derive(Clone, Default)]
struct Usage {
    /// The first address above the packed buffers and the temporaries.
    ends: BTreeMap<Lodging, Int>,
    pins: BTreeSet<(Lodging, BufferId)>,
}

impl Usage {
    fn raise(&mut self, lodging: Lodging, end: Int) {
        let highest = match self.ends.get(&lodging) {
            Some(known) => end.larger(known),
            None => end,
        };
        self.ends.insert(lodging, highest);
    }

    fn add(&mut self, other: Usage) {
        for (lodging, end) in other.ends {
            self.raise(lodging, end);
        }
        self.pins.extend(other.pins);
    }

    /// As it is seen from outside an `on` with these tiles.
    fn moved_to(mut self, tiles: Tiles) -> Usage {
        if let Some(end) = self.ends.remove(&Lodging::Running) {
            self.raise(Lodging::On(tiles), end);
        }
        let moved = |(lodging, id)| (if lodging == Lodging::Running { Lodging::On(tiles) } else { lodging }, id);
        Usage { pins: self.pins.into_iter().map(moved).collect(), ..self }
    }

    fn size(&self) -> u64 {
        (1 + self.ends.len() + self.pins.len()) as u64
    }
}

struct Placer<'a> {
    program: &'a Program,
    occupancy: Occupancy,
    shares: Vec<Buffer>,
    pinned: Vec<BufferId>,
    /// All the pins that meet a set of tiles.
    pins: FxHashMap<Tiles, Rc<[Pin]>>,
    /// By region.
    temporaries: Vec<Vec<Int>>,
    procs: Vec<Usage>,
    /// The highest address on each set of tiles.
    tops: BTreeMap<Tiles, i64>,
    storage: Vec<(Int, Int)>,
    budget: Budget,
}

impl Placer<'_> {
    fn block(&mut self, nodes: &[Node], outer: Region) -> Result<Usage> {
        // Nothing that takes storage comes before an `On` in its list.
        let on = nodes.iter().find_map(|node| if let Node::On(on) = node { Some(on) } else { None });
        let region = on.map_or(outer, |on| Region::of_on(self.program, on));
        let running = self.occupancy.of_region(region);
        let mut usage = Usage::default();
        // Going backward, the pins met so far are those that live beside a declaration.
        for node in nodes.iter().rev() {
            self.node(node, region, &mut usage).map_err(|error| error.at_node(node))?;
        }
        for node in nodes {
            if let Node::Declare(id) = node {
                self.declare(*id, running, &mut usage).map_err(|error| error.at(self.program.buffer(*id).span))?;
            }
        }
        Ok(if on.is_some() { usage.moved_to(running) } else { usage })
    }

    fn node(&mut self, node: &Node, region: Region, usage: &mut Usage) -> Result<()> {
        let running = self.occupancy.of_region(region);
        match node {
            Node::Call(call) => {
                let callee = &self.procs[call.callee.0 as usize];
                self.budget.spend(callee.size())?;
                usage.add(callee.clone());
            }
            Node::Declare(id) if self.shares[id.0 as usize].placement == Placement::Pinned => {
                self.pin(*id, running, usage).map_err(|error| error.at(self.program.buffer(*id).span))?;
            }
            _ => {}
        }
        if let Some(last) = temporaries(node).checked_sub(1) {
            usage.raise(Lodging::Running, self.temporary(region, last)?.plus(&1.into())?);
        }
        for body in node.bodies() {
            let inside = self.block(body, region)?;
            self.budget.spend(inside.size())?;
            usage.add(inside);
        }
        Ok(())
    }

    fn temporary(&mut self, region: Region, index: usize) -> Result<Int> {
        let running = self.occupancy.of_region(region);
        while self.temporaries[region.index()].len() <= index {
            let next = self.temporaries[region.index()].last().map_or(Ok(1.into()), |last| last.plus(&1.into()))?;
            let address = fit(next, &1.into(), &self.pins_on(running)?)?;
            self.occupy(running, address.clone(), 1.into(), "a temporary")?;
            self.temporaries[region.index()].push(address);
        }
        Ok(self.temporaries[region.index()][index].clone())
    }

    fn pin(&mut self, id: BufferId, running: Tiles, usage: &mut Usage) -> Result<()> {
        let lodging = self.lodging(id);
        let cells = self.shares[id.0 as usize].cells();
        if cells.count() == 0 {
            return Ok(());
        }
        self.budget.spend(usage.size())?;
        for (other_lodging, other) in &usage.pins {
            if self.shares[other.0 as usize].cells().meets(cells)
                && let Some([column, row]) = self.shared(lodging, *other_lodging, running)
            {
                let pair = [*other, id].map(|id| &self.shares[id.0 as usize]);
                let mut error = overlapping_pins(self.program, pair[0], pair[1]);
                error.message += &format!(" of tile ({column}, {row})");
                return Err(error);
            }
        }
        usage.pins.insert((lodging, id));
        Ok(())
    }

    fn declare(&mut self, id: BufferId, running: Tiles, usage: &mut Usage) -> Result<()> {
        let tiles = self.occupancy.of_buffer(id);
        let lodging = self.lodging(id);
        let pins = self.pins_on(tiles)?;
        if self.shares[id.0 as usize].placement == Placement::Packed {
            self.budget.spend(usage.size())?;
            let mut floor = Int::from(1);
            for (other, end) in &usage.ends {
                if self.shared(lodging, *other, running).is_some() {
                    floor = floor.larger(end);
                }
            }
            let share = &mut self.shares[id.0 as usize];
            share.address = fit(floor, &share.words, &pins)?;
            usage.raise(lodging, share.address.plus(&share.words)?);
        }
        let share = &self.shares[id.0 as usize];
        self.occupy(tiles, share.address.clone(), share.words.clone(), &format!("`{}`", share.name))
    }

    /// Notes that something takes so many words on these tiles, and refuses any that they lack.
    fn occupy(&mut self, tiles: Tiles, address: Int, words: Int, what: &str) -> Result<()> {
        let Some([column, row]) = self.occupancy.members(tiles).next().filter(|_| !words.equals(0)) else {
            return Ok(());
        };
        let last = address.plus(&words)?.plus(&(-1).into())?;
        if last.is(Predicate::Gt, &TILE_WORDS.into()) {
            let reach = format!("{what} reaches address {}, and a tile has {TILE_WORDS}", last.value());
            let error = Cause::Limit.error(format!("tile ({column}, {row}) is overfull: {reach}"));
            return Err(error.hint("spread it over more tiles, or end other buffers' lives with a block `{ }`"));
        }
        let top = self.tops.entry(tiles).or_default();
        *top = last.value().max(*top);
        self.storage.push((address, words));
        Ok(())
    }

    fn spreads(&self) -> Vec<(usize, [Tile<i64>; 2])> {
        let mut known = FxHashMap::default();
        let spread = |id: usize| {
            let tiles = self.occupancy.of_buffer(BufferId(id as u32));
            *known.entry(tiles).or_insert_with(|| {
                let along = |axis: usize| self.occupancy.members(tiles).map(move |tile| tile[axis]);
                let low = [0, 1].map(|axis| along(axis).min().unwrap_or(0));
                let high = [0, 1].map(|axis| along(axis).max().unwrap_or(0));
                (self.occupancy.members(tiles).len(), [low, high])
            })
        };
        (0..self.shares.len()).map(spread).collect()
    }

    fn lodging(&self, id: BufferId) -> Lodging {
        match self.program.buffer(id).home {
            Some(_) => Lodging::On(self.occupancy.of_buffer(id)),
            None => Lodging::Running,
        }
    }

    fn shared(&mut self, a: Lodging, b: Lodging, running: Tiles) -> Option<Tile<i64>> {
        let [a, b] = [a, b].map(|lodging| if let Lodging::On(tiles) = lodging { tiles } else { running });
        self.occupancy.shared(a, b)
    }

    fn pins_on(&mut self, tiles: Tiles) -> Result<Rc<[Pin]>> {
        if let Some(pins) = self.pins.get(&tiles) {
            return Ok(pins.clone());
        }
        self.budget.spend(self.pinned.len() as u64)?;
        let mut met = Vec::new();
        for id in &self.pinned {
            if self.occupancy.shared(tiles, self.occupancy.of_buffer(*id)).is_some() {
                met.push(&self.shares[id.0 as usize]);
            }
        }
        let pins: Rc<[Pin]> = pinned_ranges(met)?.into();
        self.pins.insert(tiles, pins.clone());
        Ok(pins)
    }

    fn tops_by_tile(&mut self) -> Result<Vec<(Tile<i64>, i64)>> {
        let mut tops = vec![0; TILES];
        for (tiles, top) in &self.tops {
            let members = self.occupancy.members(*tiles);
            self.budget.spend(members.len() as u64)?;
            for tile in members {
                tops[tile_number(tile)] = tops[tile_number(tile)].max(*top);
            }
        }
        let used = tops.into_iter().enumerate().filter(|(_, top)| *top > 0);
        Ok(used.map(|(number, top)| (numbered_tile(number), top)).collect())
    }
}
