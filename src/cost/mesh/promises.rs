//! The links and slots that accesses under way will hold.

use crate::machine::mesh::{Leg, Route};
use rung_lang::program::Tile;
use std::collections::VecDeque;

/// More than any coordinate in a crowd.
const SIDE: usize = 256;
/// More than the phases that can be in use on one line at once: an access lasts under 750 cycles, and a position
/// shifts its phase by under 250.
const PHASES: usize = 1024;

/// The positions on one line that are held in one phase.
#[derive(Clone, Copy, Default)]
struct Wave {
    phase: u64,
    positions: [u64; SIDE / 64],
}

#[derive(Default)]
pub struct Slot {
    /// The cycles that are promised, ascending.
    pub cycles: VecDeque<u64>,
    /// Whether its own processor is in a local stretch, and has yet to count those that have passed.
    pub is_counted: bool,
}

impl Slot {
    /// Takes the first promise, if it is for a cycle before this one.
    #[inline]
    pub fn take_before(&mut self, cycle: u64) -> Option<u64> {
        self.cycles.front().filter(|first| **first < cycle)?;
        self.cycles.pop_front()
    }

    #[inline]
    pub fn forget_before(&mut self, cycle: u64) {
        while self.take_before(cycle).is_some() {}
    }
}

/// Cycles start at `FIRST_CYCLE` and never go back, so old promises need no clearing.
pub struct Promises {
    /// By heading and line. Each is empty until it is used.
    lines: Vec<Vec<Wave>>,
    slots: Vec<Slot>,
}

pub const FIRST_CYCLE: u64 = PHASES as u64;

impl Promises {
    pub fn new() -> Promises {
        let slots = std::iter::repeat_with(Slot::default).take(SIDE * SIDE / 2).collect();
        Promises { lines: vec![Vec::new(); 4 * SIDE], slots }
    }

    #[inline]
    pub fn slot(&mut self, [column, row]: Tile<i32>) -> &mut Slot {
        &mut self.slots[row as usize * SIDE + column as usize]
    }

    /// Promises all that an access would hold from this cycle, unless any of it is promised already.
    #[inline]
    pub fn claim(&mut self, route: &Route, issuer: Tile<i32>, now: u64) -> bool {
        for leg in &route.legs {
            let leg = leg.moved(issuer);
            let held = &self.wave(leg, now).positions;
            if words(leg).any(|(word, bits)| held[word] & bits != 0) {
                return false;
            }
        }
        let slot = self.slot([issuer[0] + route.owner[0], issuer[1] + route.owner[1]]);
        if !slot.is_counted {
            slot.forget_before(now);
        }
        let cycle = now + route.slot_cycle as u64;
        let Err(position) = slot.cycles.binary_search(&cycle) else { return false };
        slot.cycles.insert(position, cycle);
        for leg in &route.legs {
            let leg = leg.moved(issuer);
            let held = &mut self.wave(leg, now).positions;
            for (word, bits) in words(leg) {
                held[word] |= bits;
            }
        }
        true
    }

    #[inline]
    fn wave(&mut self, leg: Leg, now: u64) -> &mut Wave {
        let line = &mut self.lines[leg.heading as usize * SIDE + leg.line as usize];
        if line.is_empty() {
            line.resize(PHASES, Wave::default());
        }
        let phase = now.wrapping_add_signed(leg.phase.into());
        let wave = &mut line[phase as usize % PHASES];
        if wave.phase != phase {
            *wave = Wave { phase, ..Wave::default() };
        }
        wave
    }
}

/// A leg's positions, as the bits of each word that holds some.
#[inline]
fn words(leg: Leg) -> impl Iterator<Item = (usize, u64)> {
    let low = leg.low as usize;
    let high = leg.high as usize;
    (low / 64..high / 64 + 1).map(move |word| {
        let from_low = u64::MAX << low.saturating_sub(64 * word);
        let to_high = u64::MAX >> (64 * word + 63).saturating_sub(high);
        (word, from_low & to_high)
    })
}
