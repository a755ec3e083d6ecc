//! The changes that the search tries. Each starts from one line, and keeps what the trace computes.
//!
//! A change gives None as soon as it turns out to be impossible, and is then undone.

mod order;
mod replicas;
mod rings;
mod sums;

use super::draft::{Draft, Slot};
use crate::cleaning::Laws;
use crate::values::Id;
use fastrand::Rng;
use smallvec::SmallVec;

/// A lifetime of more slots than this is weighed less often, in proportion, as it takes longer to weigh.
const LONG_LIFETIME: u32 = 256;
/// A family or a list of readers that is longer is not gone through.
const MANY: usize = 48;

type Ids = SmallVec<[Id; 16]>;

pub struct Mover<'a> {
    pub draft: Draft<'a>,
    random: Rng,
    laws: Laws,
    /// The nodes that choose their rings anew in this change.
    loose: Ids,
}

impl<'a> Mover<'a> {
    pub fn new(draft: Draft<'a>, laws: Laws, random: Rng) -> Mover<'a> {
        Mover { draft, random, laws, loose: Ids::new() }
    }

    /// Tries one change at a line. One that raises the cost and the fines by `x` is kept with a chance of
    /// `exp(-x / temperature)`.
    pub fn step(&mut self, id: Id, temperature: f32) {
        if !self.draft.node(id).is_present() {
            return;
        }
        let tolerance = -temperature * libm::logf(1.0 - self.random.f32());
        self.loose.clear();
        let proposal = match self.random.u32(..50) {
            0..6 => self.change_ring(id, tolerance),
            6..11 => self.take_ring(id),
            11..19 => self.move_line(id),
            19..26 => self.move_run(id),
            26..27 => self.slide(id),
            27..35 => self.add_replica(id),
            35..38 => self.read_relative(id),
            38..41 => self.remove_replica(id),
            _ => self.move_term(id),
        };
        if proposal.is_some() {
            self.draft.settle(&self.loose);
        }
        if proposal.is_some() && self.draft.increase() <= tolerance {
            self.draft.keep();
        } else {
            self.draft.undo();
        }
    }

    fn one_in(&mut self, chances: u32) -> bool {
        self.random.u32(..chances) == 0
    }

    fn pick(random: &mut Rng, ids: &[Id]) -> Option<Id> {
        (!ids.is_empty()).then(|| ids[random.u32(..ids.len() as u32) as usize])
    }

    fn any_source(&mut self, id: Id) -> Option<Id> {
        Mover::pick(&mut self.random, self.draft.node(id).value.sources())
    }

    /// From 1 to about `2^bits`, with each power of two as likely as the next.
    fn distance(&mut self, bits: u32) -> u32 {
        let scale = self.random.u32(1..=bits);
        self.random.u32(1..=1 << scale)
    }

    fn slot_near(&mut self, slot: Slot, bits: u32) -> Slot {
        let distance = self.distance(bits);
        if self.random.bool() { slot + distance } else { slot.saturating_sub(distance) }
    }

    fn is_worth_weighing(&mut self, id: Id) -> bool {
        let claim = self.draft.node(id).wanted_claim();
        let length = claim.end - claim.start;
        length > 0 && (length <= LONG_LIFETIME || self.random.u32(..length) < LONG_LIFETIME)
    }

    /// Lets a node choose its ring anew, if that is quick.
    fn loosen(&mut self, id: Id) {
        if !self.loose.contains(&id) && self.is_worth_weighing(id) {
            self.loose.push(id);
        }
    }
}
