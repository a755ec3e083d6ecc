//! Changes of ring alone.

use super::Mover;
use crate::search::crowding::Claim;
use crate::values::Id;

/// How many rings a value may cross, and how many slots away a neighbour may be, as powers of two.
const RING_BITS: u32 = 2;
const NEIGHBOUR_BITS: u32 = 5;

impl Mover<'_> {
    pub(super) fn change_ring(&mut self, id: Id, tolerance: f32) -> Option<()> {
        let node = *self.draft.node(id);
        if !node.value.op.writes() {
            return None;
        }
        let ring = if self.random.bool() {
            node.ring + self.distance(RING_BITS)
        } else {
            node.ring.checked_sub(self.distance(RING_BITS))?
        };
        if ring >= self.draft.crowding.watched_rings() {
            return None;
        }
        // Most of these fail, which can be seen without an edit.
        let claim = node.wanted_claim();
        let reading = node.accesses as f32 * (self.draft.price(ring) - self.draft.price(node.ring));
        let limit = tolerance + self.draft.crowding.relief(claim) - reading;
        if limit < 0.0 || self.draft.crowding.quote(Claim { ring, ..claim }, limit) > limit {
            return None;
        }
        self.draft.set_ring(id, ring);
        Some(())
    }

    /// A value takes the ring of one that is written or read nearby, which then finds another.
    pub(super) fn take_ring(&mut self, id: Id) -> Option<()> {
        let slot = self.slot_near(self.draft.node(id).slot, NEIGHBOUR_BITS);
        let neighbour = self.draft.at(slot)?;
        let other = if self.random.bool() { neighbour } else { self.any_source(neighbour)? };
        let ring = self.draft.node(other).ring;
        if ring == self.draft.node(id).ring || ring >= self.draft.crowding.watched_rings() {
            return None;
        }
        if !self.is_worth_weighing(id) || !self.is_worth_weighing(other) {
            return None;
        }
        self.draft.set_ring(id, ring);
        self.loose.push(other);
        Some(())
    }
}
