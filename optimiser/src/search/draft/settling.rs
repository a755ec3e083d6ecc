//! What a change costs, and keeping or undoing it.

use super::{Draft, Edit, Node, remove_one};
use crate::search::crowding::Claim;
use crate::values::Id;

/// So that of two traces with one cost the shorter is preferred, where `set` is free.
const LINE_COST: f32 = 0.02;

impl Draft<'_> {
    #[inline]
    fn set_claim(&mut self, id: Id, claim: Claim) {
        let old = self.node(id).claim;
        if old != claim {
            self.edit(id).claim = claim;
            self.change.fines += self.crowding.exchange(old, claim);
        }
    }

    /// Brings the claims up to date with the edits. Each of the `loose` nodes then takes the ring that is cheapest
    /// for it, in turn.
    pub fn settle(&mut self, loose: &[Id]) {
        for id in loose {
            self.set_claim(*id, Claim::default());
        }
        for at in 0..self.change.saved.len() {
            let id = self.change.saved[at].0;
            if !loose.contains(&id) {
                self.set_claim(id, self.node(id).wanted_claim());
            }
        }
        for id in loose {
            if self.node(*id).claim != self.node(*id).wanted_claim() {
                self.set_ring(*id, self.cheapest_ring(self.node(*id)));
                self.set_claim(*id, self.node(*id).wanted_claim());
            }
        }
    }

    fn cheapest_ring(&self, node: &Node) -> u32 {
        let claim = node.wanted_claim();
        let reading = |ring: u32| node.accesses as f32 * self.price(ring);
        let mut cheapest = node.ring;
        let mut least = reading(node.ring) + self.crowding.quote(claim, f32::INFINITY);
        for ring in (0..self.crowding.watched_rings()).filter(|ring| *ring != node.ring) {
            if reading(ring) >= least {
                break;
            }
            let cost = reading(ring) + self.crowding.quote(Claim { ring, ..claim }, least - reading(ring));
            if cost < least {
                least = cost;
                cheapest = ring;
            }
        }
        cheapest
    }

    /// By how much a settled change raises the cost and the fines, in steps between two prices.
    pub fn increase(&self) -> f32 {
        let cost =
            |node: &Node| f64::from(node.accesses) * f64::from(self.price(node.ring)) + f64::from(fine_for_line(node));
        let costs: f64 = self.change.saved.iter().map(|(id, before)| cost(self.node(*id)) - cost(before)).sum();
        costs as f32 + self.change.fines
    }

    pub fn keep(&mut self) {
        let cost = |node: &Node| u64::from(node.accesses) * self.rings.all()[node.ring as usize].price;
        let changed = || self.change.saved.iter().map(|(id, before)| (*id, before, &self.nodes[*id as usize]));
        if changed().any(|(_, before, now)| now.is_present() && !before.is_present()) {
            self.spare.pop();
        }
        for (id, before, now) in changed() {
            self.cost = self.cost + cost(now) - cost(before);
            if before.is_present() && !now.is_present() {
                self.spare.push(id);
            }
        }
        self.change.saved.clear();
        self.change.edits.clear();
        self.begin_change();
    }

    pub fn undo(&mut self) {
        while let Some(edit) = self.change.edits.pop() {
            match edit {
                Edit::Filled { slot, before } => self.slots[slot as usize] = before,
                Edit::ReaderAdded { source, reader } => remove_one(&mut self.readers[source as usize], reader),
                Edit::ReaderRemoved { source, reader } => self.readers[source as usize].push(reader),
                Edit::Joined { family, node } => remove_one(&mut self.families[family as usize], node),
                Edit::Left { family, node } => self.families[family as usize].push(node),
            }
        }
        while let Some((id, before)) = self.change.saved.pop() {
            let now = std::mem::replace(&mut self.nodes[id as usize], before);
            if now.claim != before.claim {
                self.crowding.restore(now.claim, before.claim);
            }
        }
        self.begin_change();
    }

    fn begin_change(&mut self) {
        self.change.stamp += 1;
        self.change.fines = 0.0;
    }
}

fn fine_for_line(node: &Node) -> f32 {
    if node.is_present() { LINE_COST } else { 0.0 }
}
