//! The grid with all its processors: what an access pays on its way, and what it holds in each cycle.

use super::access::Access;
use super::{Price, grid};
use rung_lang::program::Tile;
use smallvec::SmallVec;

/// Of one access crossing one link, as an address and a word.
pub const LINK_ENERGY: u64 = 256;
/// Of a word of a tape crossing its port's link, and crossing any other.
pub const PORT_LINK_ENERGY: u64 = 64;
pub const TAPE_LINK_ENERGY: u64 = 128;

/// The energy of an access within its owner's tile.
pub const CELL_PRICE: Price = Price::Mesh(Measure::Cell);
/// `|x|` at the address `ORIGIN + x`, since addresses are positive.
pub const DISTANCE: Price = Price::Mesh(Measure::Distance);
pub const ORIGIN: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Measure {
    Cell,
    Distance,
}

impl Measure {
    pub(super) fn band(self, address: u64) -> (u64, u64) {
        match self {
            Measure::Cell => grid::cell_band(address),
            Measure::Distance => (address.abs_diff(ORIGIN), address),
        }
    }

    pub(super) fn sum_to(self, top: u64) -> u64 {
        let triangle = |side: u64| side * (side + 1) / 2;
        match self {
            Measure::Cell => grid::cell_sum_to(top),
            Measure::Distance if top < ORIGIN => triangle(ORIGIN - 1) - triangle(ORIGIN - 1 - top),
            Measure::Distance => triangle(ORIGIN - 1) + triangle(top - ORIGIN),
        }
    }

    pub(super) fn extremes(self, first: u64, last: u64) -> (u64, u64) {
        let [at_first, at_last] = [first, last].map(|address| self.band(address).0);
        let holds_origin = self == Measure::Distance && (first..=last).contains(&ORIGIN);
        (if holds_origin { 0 } else { at_first.min(at_last) }, at_first.max(at_last))
    }

    /// Of an average band.
    pub(super) fn band_width(self) -> u64 {
        if self == Measure::Cell { grid::band_width(grid::Measure::Energy) } else { 1 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Heading {
    East,
    West,
    North,
    South,
}

impl Heading {
    pub const ALL: [Heading; 4] = [Heading::East, Heading::West, Heading::North, Heading::South];

    /// Which of a tile's coordinates it changes.
    pub fn axis(self) -> usize {
        usize::from(matches!(self, Heading::North | Heading::South))
    }

    pub fn sign(self) -> i32 {
        if matches!(self, Heading::East | Heading::North) { 1 } else { -1 }
    }
}

/// One word crossing links in a straight line, one in each cycle.
///
/// The link at position `p` of a row or a column joins its tiles `p` and `p + 1`, so a port's is at −1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Leg {
    pub heading: Heading,
    /// The row or the column.
    pub line: i32,
    /// The lowest and the highest position.
    pub low: i32,
    pub high: i32,
    /// It holds the link at `p` in the cycle `phase + sign × p` of its access. So two legs on one line
    /// collide just if their positions meet and their phases fall in the same cycle.
    pub phase: i32,
}

impl Leg {
    /// The same for an issuer that is so many columns and rows away.
    #[inline]
    pub fn moved(self, offset: Tile<i32>) -> Leg {
        let along = offset[self.heading.axis()];
        Leg {
            heading: self.heading,
            line: self.line + offset[1 - self.heading.axis()],
            low: self.low + along,
            high: self.high + along,
            phase: self.phase - self.heading.sign() * along,
        }
    }

    /// In words, with absolute coordinates.
    pub fn link_name(self, position: i32) -> String {
        let end = |position: i32| match self.heading.axis() {
            0 => format!("({position}, {})", self.line),
            _ if position < 0 => format!("port {}", self.line),
            _ => format!("({}, {position})", self.line),
        };
        let [from, to] = if self.heading.sign() > 0 { [position, position + 1] } else { [position + 1, position] };
        format!("the link from {} to {}", end(from), end(to))
    }
}

/// All that one access holds, for an issuer at (0, 0) and a start in cycle 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Route {
    pub legs: SmallVec<[Leg; 4]>,
    pub owner: Tile<i32>,
    /// In which it holds the owner's slot.
    pub slot_cycle: i32,
    pub cycles: i32,
}

impl Route {
    /// `row` is the issuer's, which matters only to a tape.
    pub fn new(access: Access, owner: Tile<i32>, row: i32) -> Route {
        let [across, up] = owner;
        let links = across.abs() + up.abs();
        let (slot_cycle, cycles) = match access {
            Access::Read => (links, 2 * links + 1),
            Access::Write if links == 0 => (0, 1),
            Access::Write => (links + 1, links + 2),
            Access::Receive => (row + 1, row + 2),
            Access::Deliver => (0, row + 2),
        };
        let mut route = Route { legs: SmallVec::new(), owner, slot_cycle, cycles };
        let port = [0, -row - 1];
        let corner = [across, 0];
        match access {
            Access::Read => {
                route.travel([[0, 0], corner, owner], 0);
                route.travel([owner, corner, [0, 0]], links + 1);
            }
            Access::Write => {
                route.travel([[0, 0], corner, owner], 0);
                route.travel([[0, 0], corner, owner], 1);
            }
            Access::Receive => route.travel([port, [0, 0]], 0),
            Access::Deliver => route.travel([[0, 0], port], 1),
        }
        route
    }

    /// Adds a word that passes these tiles, each in line with the last.
    fn travel<const N: usize>(&mut self, tiles: [Tile<i32>; N], mut cycle: i32) {
        for pair in tiles.windows(2).filter(|pair| pair[0] != pair[1]) {
            let axis = usize::from(pair[0][0] == pair[1][0]);
            let from = pair[0][axis];
            let to = pair[1][axis];
            let heading = Heading::ALL[2 * axis + usize::from(to < from)];
            let first = if to < from { from - 1 } else { from };
            let phase = cycle - heading.sign() * first;
            self.legs.push(Leg { heading, line: pair[0][1 - axis], low: from.min(to), high: from.max(to) - 1, phase });
            cycle += (to - from).abs();
        }
    }
}
