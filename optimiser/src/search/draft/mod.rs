//! A trace in the form that the search changes: lines in slots, each value in a ring, and a way to undo.
//!
//! Slots are moments, and about half of them are empty, so that a line can move without disturbing the others. All
//! inputs share the first slot, and all outputs the last. A change is a few edits, and then `keep` or `undo`.

mod building;
mod editing;
mod settling;

use super::crowding::{Claim, Crowding};
use crate::placement::Placed;
use crate::rings::Rings;
use crate::values::{Id, Value};
use rung_lang::Op;
use smallvec::SmallVec;

pub type Slot = u32;

/// Stands in an empty slot.
const EMPTY: Id = Id::MAX;
/// The slot of a line that has been lifted out, or removed.
const NOWHERE: Slot = Slot::MAX;

#[derive(Clone, Copy)]
pub struct Node {
    pub value: Value,
    pub slot: Slot,
    /// The slot of its last reader, or 0 if it has none.
    pub last_read: Slot,
    pub ring: u32,
    /// Those that the machine charges.
    pub accesses: u32,
    /// Shared by the nodes that hold the same word: a result and its copies, or equal constants.
    pub family: u32,
    /// As `Draft::crowding` has it now.
    claim: Claim,
    /// The last change that edited it.
    stamp: u64,
}

enum Edit {
    Filled { slot: Slot, before: Id },
    ReaderAdded { source: Id, reader: Id },
    ReaderRemoved { source: Id, reader: Id },
    Joined { family: u32, node: Id },
    Left { family: u32, node: Id },
}

pub struct Draft<'a> {
    rings: &'a Rings,
    /// Of each ring, in steps between two prices.
    prices: Vec<f32>,
    nodes: Vec<Node>,
    /// One entry for each operand that reads the node.
    readers: Vec<SmallVec<[Id; 4]>>,
    families: Vec<SmallVec<[Id; 4]>>,
    slots: Vec<Id>,
    inputs: Vec<Id>,
    outputs: Vec<Id>,
    /// The lines that use a tape, whose order is fixed.
    transfers: Vec<Id>,
    /// Nodes that may become copies. Their number bounds the length of the trace.
    spare: Vec<Id>,
    pub crowding: Crowding,
    /// What the trace costs, if no ring is overfull.
    cost: u64,
    change: Change,
}

/// The edits since the last `keep` or `undo`.
#[derive(Default)]
struct Change {
    stamp: u64,
    /// Each edited node as it was.
    saved: Vec<(Id, Node)>,
    edits: Vec<Edit>,
    fines: f32,
}

impl Node {
    /// Whether it only repeats a word that its family has.
    pub fn is_replica(&self) -> bool {
        matches!(self.value.op, Op::Copy | Op::Set)
    }

    pub fn is_present(&self) -> bool {
        self.slot != NOWHERE
    }

    pub fn wanted_claim(&self) -> Claim {
        if !self.is_present() || !self.value.op.writes() {
            return Claim::default();
        }
        Claim { ring: self.ring, start: self.slot, end: self.last_read.max(self.slot + 1) }
    }
}

impl Draft<'_> {
    /// The lines in order.
    pub fn order(&self) -> impl Iterator<Item = Id> {
        let instructions = self.slots.iter().filter(|id| **id != EMPTY);
        self.inputs.iter().chain(instructions).chain(&self.outputs).copied()
    }

    /// A valid trace with these lines in this order: the cheaper of their present rings and a fresh placement.
    pub fn placed(&self) -> Placed {
        let mut positions = vec![0; self.nodes.len()];
        let mut values = Vec::new();
        let mut wishes = Vec::new();
        for id in self.order() {
            positions[id as usize] = values.len() as Id;
            values.push(self.node(id).value.with_sources(|source| positions[source as usize]));
            wishes.push(self.node(id).ring as usize);
        }
        let as_wished = Placed::by_wishes(values.clone(), &wishes, self.rings);
        as_wished.into_iter().fold(Placed::by_lifetimes(values, self.rings), Placed::or)
    }

    /// Moves the values to the rings that they have in what `placed` has just given.
    pub fn adopt(&mut self, placed: &Placed) {
        let order: Vec<Id> = self.order().collect();
        for (id, cell) in order.into_iter().zip(&placed.cells) {
            self.set_ring(id, self.rings.ring_of(*cell) as u32);
        }
        self.settle(&[]);
        self.keep();
    }

    pub fn cost(&self) -> u64 {
        self.cost
    }

    #[inline]
    pub fn node(&self, id: Id) -> &Node {
        &self.nodes[id as usize]
    }

    #[inline]
    pub fn readers(&self, id: Id) -> &[Id] {
        &self.readers[id as usize]
    }

    /// The nodes that hold the same word, with itself.
    #[inline]
    pub fn relatives(&self, id: Id) -> &[Id] {
        &self.families[self.node(id).family as usize]
    }

    #[inline]
    pub fn price(&self, ring: u32) -> f32 {
        self.prices[ring as usize]
    }

    /// That of the outputs.
    #[inline]
    pub fn last_slot(&self) -> Slot {
        self.slots.len() as Slot - 1
    }

    #[inline]
    pub fn at(&self, slot: Slot) -> Option<Id> {
        self.slots.get(slot as usize).copied().filter(|id| *id != EMPTY)
    }

    /// Whether a line follows its sources, precedes its readers, and has kept its turn on the tapes.
    pub fn is_in_order(&self, id: Id) -> bool {
        let node = self.node(id);
        let slot_of = |other: &Id| self.node(*other).slot;
        let has_kept_turn = || {
            let turn = self.transfers.partition_point(|other| *other < id);
            let neighbours = &self.transfers[turn.saturating_sub(1)..self.transfers.len().min(turn + 2)];
            neighbours.iter().map(slot_of).is_sorted()
        };
        node.value.sources().iter().all(|source| slot_of(source) < node.slot)
            && self.readers(id).iter().all(|reader| slot_of(reader) > node.slot)
            && (!matches!(node.value.op, Op::Recv | Op::Send) || has_kept_turn())
    }

    #[inline]
    fn edit(&mut self, id: Id) -> &mut Node {
        let node = &mut self.nodes[id as usize];
        if node.stamp != self.change.stamp {
            self.change.saved.push((id, *node));
            node.stamp = self.change.stamp;
        }
        node
    }
}

#[inline]
fn remove_one(list: &mut SmallVec<[Id; 4]>, id: Id) {
    let at = list.iter().rposition(|other| *other == id).expect("it was added");
    list.swap_remove(at);
}
