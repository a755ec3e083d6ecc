//! The edits of which a change is made. Each is noted, so that it can be undone.

use super::{Draft, EMPTY, Edit, NOWHERE, Node, Slot, remove_one};
use crate::values::{Id, Value};
use rung_lang::Op;

/// The most lines that are pushed along to empty a slot.
const LONGEST_PUSH: u32 = 12;

impl Draft<'_> {
    #[inline]
    fn fill(&mut self, slot: Slot, id: Id) {
        let before = std::mem::replace(&mut self.slots[slot as usize], id);
        self.change.edits.push(Edit::Filled { slot, before });
    }

    /// Notes that a read of `source` has gone from one slot to another. Either may be `NOWHERE`.
    #[inline]
    fn shift_read(&mut self, source: Id, from: Slot, to: Slot) {
        let last_read = self.node(source).last_read;
        if to != NOWHERE && to > last_read {
            self.edit(source).last_read = to;
        } else if from == last_read {
            let slots = self.readers(source).iter().map(|reader| self.node(*reader).slot);
            self.edit(source).last_read = slots.filter(|slot| *slot != NOWHERE).max().unwrap_or(0);
        }
    }

    /// The slot is empty, or `NOWHERE`.
    #[inline]
    fn set_slot(&mut self, id: Id, to: Slot) {
        let node = self.edit(id);
        let from = std::mem::replace(&mut node.slot, to);
        let value = node.value;
        if from != NOWHERE {
            self.fill(from, EMPTY);
        }
        if to != NOWHERE {
            self.fill(to, id);
        }
        for source in value.sources() {
            self.shift_read(*source, from, to);
        }
    }

    /// Takes an instruction out of its slot, until `insert` gives it another.
    pub fn lift(&mut self, id: Id) {
        self.set_slot(id, NOWHERE);
    }

    /// Puts a lifted instruction before whatever is at `slot` or later, and after all else. It pushes a few lines
    /// along if it must, and fails where there is no empty slot nearby.
    pub fn insert(&mut self, id: Id, slot: Slot) -> Option<()> {
        let is_empty = |slot: Slot| slot > 0 && slot < self.last_slot() && self.at(slot).is_none();
        if slot == 0 || slot > self.last_slot() {
            return None;
        }
        let mut nearest_first =
            (0..LONGEST_PUSH).flat_map(|distance| [slot.saturating_sub(distance + 1), slot + distance]);
        let mut empty = nearest_first.find(|slot| is_empty(*slot))?;
        while empty != slot && empty + 1 != slot {
            let next = if empty < slot { empty + 1 } else { empty - 1 };
            self.set_slot(self.slots[next as usize], empty);
            empty = next;
        }
        self.set_slot(id, empty);
        Some(())
    }

    #[inline]
    fn add_reader(&mut self, source: Id, reader: Id) {
        self.readers[source as usize].push(reader);
        self.change.edits.push(Edit::ReaderAdded { source, reader });
        self.edit(source).accesses += self.rings.source_charge(self.node(reader).value.op);
        self.shift_read(source, NOWHERE, self.node(reader).slot);
    }

    #[inline]
    fn remove_reader(&mut self, source: Id, reader: Id) {
        remove_one(&mut self.readers[source as usize], reader);
        self.change.edits.push(Edit::ReaderRemoved { source, reader });
        self.edit(source).accesses -= self.rings.source_charge(self.node(reader).value.op);
        self.shift_read(source, self.node(reader).slot, NOWHERE);
    }

    /// Makes one operand of a line that reads `old` read `new`.
    pub fn redirect(&mut self, reader: Id, old: Id, new: Id) {
        let sources = &mut self.edit(reader).value.sources;
        *sources.iter_mut().find(|source| **source == old).expect("it is a reader") = new;
        self.remove_reader(old, reader);
        self.add_reader(new, reader);
    }

    pub fn set_ring(&mut self, id: Id, ring: u32) {
        self.edit(id).ring = ring;
    }

    fn join(&mut self, node: Id, family: u32) {
        self.edit(node).family = family;
        self.families[family as usize].push(node);
        self.change.edits.push(Edit::Joined { family, node });
    }

    fn leave_family(&mut self, node: Id) {
        let family = self.node(node).family;
        remove_one(&mut self.families[family as usize], node);
        self.change.edits.push(Edit::Left { family, node });
    }

    /// For two results that are about to stand for each other's words.
    pub fn swap_families(&mut self, one: Id, other: Id) {
        let families = [one, other].map(|id| self.node(id).family);
        self.leave_family(one);
        self.leave_family(other);
        self.join(one, families[1]);
        self.join(other, families[0]);
    }

    /// A lifted line that repeats a word: a copy of it, or the same `set` again. A change may make only one.
    pub fn replicate(&mut self, source: Id) -> Option<Id> {
        let id = *self.spare.last()?;
        let original = *self.node(source);
        let copy = Value { op: Op::Copy, sources: [source, 0, 0], constant: 0 };
        let value = if original.value.op == Op::Set { original.value } else { copy };
        let accesses = self.rings.target_charge(value.op);
        let node = self.edit(id);
        *node = Node { value, last_read: 0, ring: original.ring, accesses, ..*node };
        self.join(id, original.family);
        for source in value.sources() {
            self.add_reader(*source, id);
        }
        Some(id)
    }

    /// Removes a replica that has lost its readers, and so on for the one that it copied.
    pub fn remove_if_unread(&mut self, id: Id) {
        let node = *self.node(id);
        if !node.is_replica() || !node.is_present() || !self.readers(id).is_empty() {
            return;
        }
        self.lift(id);
        self.leave_family(id);
        self.edit(id).accesses = 0;
        for source in node.value.sources() {
            self.remove_reader(*source, id);
            self.remove_if_unread(*source);
        }
    }
}
