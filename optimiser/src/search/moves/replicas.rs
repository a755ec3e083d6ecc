//! Changes to copies and repeated constants, and to which of them a line reads.

use super::{Ids, MANY, Mover};
use crate::search::crowding::Claim;
use crate::search::draft::Slot;
use crate::values::Id;
use rung_lang::Op;

/// The slots for which a new copy may serve, if not for ever, as a power of two.
const HORIZON_BITS: u32 = 12;

impl Mover<'_> {
    /// Gives a line, and some later ones, a new copy of an operand to read. It is made either just before, or at an
    /// earlier use of the same word.
    pub(super) fn add_replica(&mut self, id: Id) -> Option<()> {
        let old = self.any_source(id)?;
        let first_read = self.draft.node(id).slot;
        let mut source = old;
        let mut slot = first_read.saturating_sub(self.random.u32(..2) * self.random.u32(..4));
        if self.random.bool() {
            let relatives = self.near_relatives(old, first_read);
            source = Mover::pick(&mut self.random, &relatives)?;
            let uses = self.draft.readers(source).iter().chain([&source]).map(|user| self.draft.node(*user).slot);
            slot = uses.filter(|slot| *slot < first_read).max()? + self.random.u32(..2);
        }
        let is_set = self.draft.node(source).value.op == Op::Set;
        if !is_set && slot <= self.draft.node(source).slot {
            return None;
        }
        let horizon = if self.random.bool() { Slot::MAX } else { first_read + self.distance(HORIZON_BITS) };
        let is_served = |reader: &Id| (first_read..horizon).contains(&self.draft.node(*reader).slot);
        let served: Ids = self.draft.readers(old).iter().copied().filter(is_served).take(MANY).collect();
        let replica = self.draft.replicate(source)?;
        self.draft.insert(replica, slot)?;
        for reader in served {
            self.draft.redirect(reader, old, replica);
        }
        if !self.is_worth_weighing(replica) && !self.one_in(8) {
            return None;
        }
        self.draft.remove_if_unread(old);
        self.loose.push(replica);
        if self.random.bool() {
            self.loose.insert(self.random.usize(..2), old);
        }
        Some(())
    }

    /// Reads another copy of an operand.
    pub(super) fn read_relative(&mut self, id: Id) -> Option<()> {
        let old = self.any_source(id)?;
        let new = self.best_relative(old, self.draft.node(id).slot, Some(old))?;
        self.draft.redirect(id, old, new);
        self.draft.remove_if_unread(old);
        if self.random.bool() {
            self.loosen(new);
            self.loosen(old);
        }
        Some(())
    }

    pub(super) fn remove_replica(&mut self, id: Id) -> Option<()> {
        if !self.draft.node(id).is_replica() || self.draft.readers(id).len() > MANY {
            return None;
        }
        let mut heir = id;
        for reader in Ids::from_slice(self.draft.readers(id)) {
            heir = self.best_relative(id, self.draft.node(reader).slot, Some(id))?;
            self.draft.redirect(reader, id, heir);
        }
        self.draft.remove_if_unread(id);
        if self.random.bool() {
            self.loose.push(heir);
        }
        Some(())
    }

    /// Of the nodes that hold the same word as `word`, the cheapest to read at a slot.
    pub(super) fn best_relative(&self, word: Id, slot: Slot, except: Option<Id>) -> Option<Id> {
        let mut best = None;
        let mut least = f32::INFINITY;
        for relative in self.near_relatives(word, slot) {
            let node = self.draft.node(relative);
            let price = self.draft.price(node.ring);
            if node.slot >= slot || Some(relative) == except || price >= least {
                continue;
            }
            let end = node.wanted_claim().end;
            let extension = Claim { ring: node.ring, start: end, end: end.max(slot) };
            let cost = price + self.draft.crowding.quote(extension, least - price);
            if cost < least {
                least = cost;
                best = Some(relative);
            }
        }
        best
    }

    /// The whole family if it is small, and else those that are used shortly before a slot.
    fn near_relatives(&self, word: Id, slot: Slot) -> Ids {
        let relatives = self.draft.relatives(word);
        if relatives.len() <= MANY {
            return Ids::from_slice(relatives);
        }
        let family = self.draft.node(word).family;
        let mut near = Ids::from_slice(&[word]);
        for line in (slot.saturating_sub(MANY as u32)..slot).filter_map(|slot| self.draft.at(slot)) {
            let used = self.draft.node(line).value.sources().iter().chain([&line]);
            near.extend(used.copied().filter(|id| self.draft.node(*id).family == family));
        }
        near
    }
}
