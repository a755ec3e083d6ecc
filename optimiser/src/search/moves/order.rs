//! Changes to the order of the lines.

use super::{Ids, Mover};
use crate::search::draft::Slot;
use crate::values::Id;

/// The most lines that move together.
const LONGEST_RUN: usize = 12;
/// The lengths of runs, and the slots that a line may move by, as powers of two.
const RUN_BITS: u32 = 4;
const MOVE_BITS: u32 = 6;

impl Mover<'_> {
    /// Moves a line with what feeds it.
    pub(super) fn move_line(&mut self, id: Id) -> Option<()> {
        if !self.draft.node(id).value.op.is_instruction() {
            return None;
        }
        let mut block = Ids::new();
        self.gather(id, &mut block);
        let guide = Mover::pick(&mut self.random, &block)?;
        let slot = self.destination(guide)?;
        self.move_block(&block, slot)?;
        let source = self.any_source(id)?;
        if self.random.bool() {
            self.loosen(source);
        }
        Some(())
    }

    /// Moves consecutive lines.
    pub(super) fn move_run(&mut self, id: Id) -> Option<()> {
        let first = self.draft.node(id).slot;
        let length = self.distance(RUN_BITS).min(LONGEST_RUN as u32) as usize;
        let slots = first..first + 4 * LONGEST_RUN as u32;
        let run: Ids = slots.filter_map(|slot| self.draft.at(slot)).take(length).collect();
        let last = self.draft.node(*run.last()?).slot;
        let slot = if self.random.bool() {
            last + 1 + self.distance(MOVE_BITS)
        } else {
            first.checked_sub(self.distance(MOVE_BITS))?
        };
        self.move_block(&run, slot)?;
        if self.random.bool() {
            self.loose.clear();
        }
        Some(())
    }

    /// Into an empty slot beside it, which keeps the empty slots spread out.
    pub(super) fn slide(&mut self, id: Id) -> Option<()> {
        let node = self.draft.node(id);
        let empty = if self.random.bool() { node.slot + 1 } else { node.slot.checked_sub(1)? };
        if !node.value.op.is_instruction() || self.draft.at(empty).is_some() {
            return None;
        }
        self.draft.lift(id);
        self.draft.insert(id, empty + 1)
    }

    /// A line, after some of the instructions that feed it alone.
    pub(super) fn gather(&mut self, id: Id, block: &mut Ids) {
        let value = self.draft.node(id).value;
        for source in value.sources() {
            let node = self.draft.node(*source);
            let is_close = self.draft.node(id).slot - node.slot < 2 * LONGEST_RUN as u32;
            let feeds_it_alone = node.value.op.is_instruction() && self.draft.readers(*source).len() == 1;
            if feeds_it_alone && is_close && block.len() < LONGEST_RUN && !self.one_in(4) {
                self.gather(*source, block);
            }
        }
        block.push(id);
    }

    /// A slot near a line, or beside another use of a word that it reads or writes.
    pub(super) fn destination(&mut self, id: Id) -> Option<Slot> {
        if self.random.bool() {
            return Some(self.slot_near(self.draft.node(id).slot, MOVE_BITS));
        }
        let word = if self.one_in(4) { id } else { self.any_source(id)? };
        let relative =
            if self.random.bool() { word } else { Mover::pick(&mut self.random, self.draft.relatives(word))? };
        let user = if self.one_in(4) { relative } else { Mover::pick(&mut self.random, self.draft.readers(relative))? };
        Some((self.draft.node(user).slot + self.random.u32(..8)).saturating_sub(2))
    }

    /// Inserts lifted lines in order.
    pub(super) fn insert_all(&mut self, block: &[Id], mut slot: Slot) -> Option<()> {
        for id in block {
            self.draft.insert(*id, slot)?;
            slot = self.draft.node(*id).slot + 1;
        }
        Some(())
    }

    /// Lets lines that have moved read whichever copies now suit them, and loosens what has changed most.
    pub(super) fn reconnect(&mut self, block: &[Id]) -> Option<()> {
        for id in block {
            let node = *self.draft.node(*id);
            for source in node.value.sources() {
                if !node.is_present() || block.contains(source) || self.draft.relatives(*source).len() == 1 {
                    continue;
                }
                let best = self.best_relative(*source, node.slot, None)?;
                if best != *source {
                    self.draft.redirect(*id, *source, best);
                    self.draft.remove_if_unread(*source);
                }
            }
        }
        self.require_order(block)?;
        for id in block {
            self.loosen(*id);
        }
        Some(())
    }

    pub(super) fn require_order(&self, lines: &[Id]) -> Option<()> {
        lines.iter().all(|id| !self.draft.node(*id).is_present() || self.draft.is_in_order(*id)).then_some(())
    }

    /// Whether a block that moved to a slot would still precede all else that reads it.
    fn precedes_readers(&self, block: &[Id], slot: Slot) -> bool {
        let mut readers = block.iter().flat_map(|id| self.draft.readers(*id));
        readers.all(|reader| self.draft.node(*reader).slot >= slot || block.contains(reader))
    }

    fn move_block(&mut self, block: &[Id], slot: Slot) -> Option<()> {
        if !self.precedes_readers(block, slot) {
            return None;
        }
        for id in block {
            self.draft.lift(*id);
        }
        self.insert_all(block, slot)?;
        self.reconnect(block)
    }
}
