//! Regroups sums, and any other chain whose operands may come in any order.

use super::{Ids, MANY, Mover};
use crate::search::draft::Slot;
use crate::values::Id;
use rung_lang::Op;

impl Mover<'_> {
    /// Takes one term out of a sum, and adds it at another time.
    pub(super) fn move_term(&mut self, id: Id) -> Option<()> {
        let value = self.draft.node(id).value;
        let side = self.random.usize(..2);
        let term = value.sources[side];
        let rest = value.sources[1 - side];
        if !self.laws.regroups(value.op) || term == rest || self.draft.readers(id).len() > MANY {
            return None;
        }
        let parent = self.next_in_sum(id, value.op);
        if parent.is_none() {
            self.next_in_sum(rest, value.op)?;
        }
        let mut block = Ids::new();
        let is_own = self.draft.readers(term).len() == 1 && self.draft.node(term).value.op.is_instruction();
        if is_own && self.next_in_sum(term, value.op).is_none() && !self.one_in(8) {
            self.gather(term, &mut block);
        }
        let guide = Mover::pick(&mut self.random, &block).unwrap_or(term);
        let slot = self.destination(guide)?;

        // The sum closes over the gap. If the line was its last, the one before becomes the result.
        for reader in Ids::from_slice(self.draft.readers(id)) {
            self.draft.redirect(reader, id, rest);
        }
        if parent.is_none() {
            self.draft.swap_families(id, rest);
        }
        self.draft.redirect(id, rest, term);
        self.draft.lift(id);
        for line in &block {
            self.draft.lift(*line);
        }
        let (partial, reader) = self.partial_sum_at(parent.unwrap_or(rest), slot)?;

        self.insert_all(&block, slot)?;
        let ready = self.draft.node(term).slot.max(self.draft.node(partial).slot) + 1;
        self.draft.insert(id, if block.is_empty() { ready.max(slot) } else { ready })?;
        match reader {
            Some(reader) => self.draft.redirect(reader, partial, id),
            None => {
                self.draft.swap_families(id, partial);
                for reader in Ids::from_slice(self.draft.readers(partial)) {
                    self.draft.redirect(reader, partial, id);
                }
            }
        }
        self.draft.redirect(id, term, partial);
        self.draft.set_ring(id, self.draft.node(partial).ring);
        self.require_order(&[id])?;
        self.reconnect(&block)?;
        for changed in [term, id, partial, rest] {
            self.loosen(changed);
        }
        Some(())
    }

    /// The line that carries on a partial sum, if nothing else reads that.
    fn next_in_sum(&self, id: Id, op: Op) -> Option<Id> {
        let is_part = |id: Id| self.draft.node(id).value.op == op;
        match self.draft.readers(id) {
            [reader] if is_part(id) && is_part(*reader) => Some(*reader),
            _ => None,
        }
    }

    /// In the sum that has this line, an operand that is live at a slot or else comes soon after, with its reader. Once
    /// the sum is finished, it is its result.
    fn partial_sum_at(&mut self, mut line: Id, slot: Slot) -> Option<(Id, Option<Id>)> {
        let op = self.draft.node(line).value.op;
        for _ in 0..MANY {
            let node = self.draft.node(line);
            if node.slot < slot {
                match self.next_in_sum(line, op) {
                    Some(next) => line = next,
                    None => return Some((line, None)),
                }
                continue;
            }
            let [first, second, _] = node.value.sources;
            let is_first_older = self.draft.node(first).slot < self.draft.node(second).slot;
            let wants_older = !self.one_in(8);
            let operand = if is_first_older == wants_older { first } else { second };
            if self.draft.node(operand).slot < slot || self.next_in_sum(operand, op).is_none() {
                return Some((operand, Some(line)));
            }
            line = operand;
        }
        None
    }
}
