//! What the instructions of a cycle schedule have to themselves, and where two of them clash.
//!
//! There are several holds for each access, and millions of accesses. So each kind is kept in a form of its own.

use crate::machine::mesh::{Heading, Leg};

/// A run of something that one instruction has to itself.
#[derive(Clone, Copy)]
pub struct Hold {
    pub resource: Resource,
    /// Positions for links, and cycles for the others. Both ends are included.
    pub low: i64,
    pub high: i64,
    pub instruction: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Resource {
    /// By tile number.
    Processor(u16),
    Slot(u16),
    /// Those of one line, in the cycles of one phase.
    Links(Heading, u8, i64),
}

/// Each kind is ordered by its resource, and then by where the hold begins.
#[derive(Default)]
pub struct Holds {
    processors: Vec<ProcessorHold>,
    slots: Vec<SlotHold>,
    links: Vec<LinkHold>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ProcessorHold {
    tile: u16,
    first: i64,
    last: i64,
    instruction: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SlotHold {
    tile: u16,
    cycle: i64,
    instruction: u32,
}

/// A position lies from 0 up to the number of columns, or is the −1 of a port, so it is kept as one more in a byte.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct LinkHold {
    heading: Heading,
    line: u8,
    phase: i64,
    positions: [u8; 2],
    instruction: u32,
}

impl Holds {
    pub fn add_processor(&mut self, tile: u16, [first, last]: [i64; 2], instruction: u32) {
        self.processors.push(ProcessorHold { tile, first, last, instruction });
    }

    pub fn add_slot(&mut self, tile: u16, cycle: i64, instruction: u32) {
        self.slots.push(SlotHold { tile, cycle, instruction });
    }

    /// `start` is the cycle in which the access starts.
    pub fn add_links(&mut self, leg: Leg, start: i64, instruction: u32) {
        let byte = |value: i32| u8::try_from(value).expect("the grid is narrower");
        let positions = [byte(leg.low + 1), byte(leg.high + 1)];
        let phase = start + i64::from(leg.phase);
        self.links.push(LinkHold { heading: leg.heading, line: byte(leg.line), phase, positions, instruction });
    }

    /// The tile of each instruction's processor.
    pub fn issuers(&self) -> impl Iterator<Item = u16> {
        self.processors.iter().map(|hold| hold.tile)
    }

    /// Of the neighbours that overlap, those whose later instruction comes first. The second starts no lower.
    pub fn first_clash(&mut self) -> Option<[Hold; 2]> {
        let all = clashes(&mut self.processors).chain(clashes(&mut self.slots)).chain(clashes(&mut self.links));
        all.min_by_key(|[first, second]| first.instruction.max(second.instruction))
    }
}

fn clashes<T: Copy + Ord + Into<Hold>>(holds: &mut [T]) -> impl Iterator<Item = [Hold; 2]> {
    holds.sort_unstable();
    let neighbours = holds.windows(2).map(|pair| -> [Hold; 2] { [pair[0].into(), pair[1].into()] });
    neighbours.filter(|[first, second]| first.resource == second.resource && second.low <= first.high)
}

impl From<ProcessorHold> for Hold {
    fn from(ProcessorHold { tile, first, last, instruction }: ProcessorHold) -> Hold {
        Hold { resource: Resource::Processor(tile), low: first, high: last, instruction }
    }
}

impl From<SlotHold> for Hold {
    fn from(SlotHold { tile, cycle, instruction }: SlotHold) -> Hold {
        Hold { resource: Resource::Slot(tile), low: cycle, high: cycle, instruction }
    }
}

impl From<LinkHold> for Hold {
    fn from(LinkHold { heading, line, phase, positions, instruction }: LinkHold) -> Hold {
        let [low, high] = positions.map(|position| i64::from(position) - 1);
        Hold { resource: Resource::Links(heading, line, phase), low, high, instruction }
    }
}
