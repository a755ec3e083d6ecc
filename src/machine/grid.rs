//! The geometry of the spatial computer: which tile and cell an address is, and what its ports charge.

use super::{Cost, PortCounts};
use crate::machine::access::PORTS;
use dashu_int::IBig;
use rung_lang::mesh;
use std::sync::LazyLock;

pub const CAPACITY: u64 = (PORTS * ROWS) as u64 * TILE_CELLS - PORTS as u64;

const ROWS: usize = mesh::ROWS as usize;
/// The column of the tile that computes.
pub const HOME: usize = mesh::HOME[0] as usize;
const TILE_SIDE: usize = 128;
/// The rows and columns of a tile that its core takes.
const CORE: std::ops::Range<usize> = 32..96;
const TILE_CELLS: u64 = mesh::TILE_WORDS as u64;
const STAGE_HOPS: u64 = 32;
/// Of one word passing a port.
pub const PORT_ENERGY: u64 = 128;
const PORT_CYCLES: u64 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Measure {
    Energy,
    ReadCycles,
    WriteCycles,
}

pub struct Tile {
    pub column: u8,
    pub row: u8,
    /// Addresses on nearer tiles.
    pub before: u32,
    /// Each measure's sum over those.
    sums_before: [u64; 3],
}

/// One of the cells of a tile, which addresses fill by their distance from its core.
#[derive(Clone, Copy)]
struct TileCell {
    hops: u8,
    /// The sum over the cells before it.
    hops_before: u32,
    /// The position after the last cell with as many hops.
    run_end: u16,
}

struct Geometry {
    /// In the order that addresses fill them.
    tiles: Vec<Tile>,
    cells: Vec<TileCell>,
}

/// Laying out every tile takes longer than scoring most programs, and they lie within this many.
const NEAR_TILES: usize = 1_024;

static NEAR: LazyLock<Geometry> = LazyLock::new(|| Geometry::new(NEAR_TILES));
static WHOLE: LazyLock<Geometry> = LazyLock::new(|| Geometry::new(PORTS * ROWS));

impl Measure {
    const ALL: [Measure; 3] = [Measure::Energy, Measure::ReadCycles, Measure::WriteCycles];

    /// The sum over `count` cells of one tile whose hops add up to `hops`.
    #[inline]
    fn of(self, links: u64, count: u64, hops: u64) -> u64 {
        match self {
            Measure::Energy => 256 * links * count + 2 * hops,
            Measure::ReadCycles => (2 * links + 1) * count,
            Measure::WriteCycles => (if links == 0 { 1 } else { links + 2 }) * count,
        }
    }
}

impl Tile {
    fn links(&self) -> u64 {
        (usize::from(self.column).abs_diff(HOME) + usize::from(self.row)) as u64
    }

    /// A tile with a port keeps its first cell as the stage.
    fn reserved(&self) -> u64 {
        (self.row == 0).into()
    }

    pub fn words(&self) -> u64 {
        TILE_CELLS - self.reserved()
    }
}

fn cells_of_a_tile() -> Vec<TileCell> {
    let mut at_hops = [0u16; TILE_SIDE + 1];
    for u in 0..TILE_SIDE {
        for v in 0..TILE_SIDE {
            let is_core = CORE.contains(&u) && CORE.contains(&v);
            at_hops[u.abs_diff(TILE_SIDE / 2) + v.abs_diff(TILE_SIDE / 2 - 1)] += u16::from(!is_core);
        }
    }
    let mut cells = Vec::with_capacity(TILE_CELLS as usize);
    let mut hops_before = 0;
    for (hops, count) in (0..).zip(at_hops) {
        let run_end = cells.len() as u16 + count;
        for _ in 0..count {
            cells.push(TileCell { hops, hops_before, run_end });
            hops_before += u32::from(hops);
        }
    }
    cells
}

/// The column and the row of each tile, nearest first.
fn tile_order() -> impl Iterator<Item = (usize, usize)> {
    let at_distance = |links: usize| {
        (0..ROWS.min(links + 1)).flat_map(move |row| {
            let across = links - row;
            let left = HOME.checked_sub(across);
            let right = Some(HOME + across).filter(|column| across > 0 && *column < PORTS);
            left.into_iter().chain(right).map(move |column| (column, row))
        })
    };
    (0..HOME + ROWS).flat_map(at_distance)
}

impl Geometry {
    fn new(tile_count: usize) -> Geometry {
        let cells = cells_of_a_tile();
        let all_hops: u64 = cells.iter().map(|cell| u64::from(cell.hops)).sum();
        let mut tiles = Vec::with_capacity(tile_count);
        let mut before = 0;
        let mut sums_before = [0; 3];
        for (column, row) in tile_order().take(tile_count) {
            let tile = Tile { column: column as u8, row: row as u8, before, sums_before };
            let hops = all_hops - tile.reserved() * STAGE_HOPS;
            for measure in Measure::ALL {
                sums_before[measure as usize] += measure.of(tile.links(), tile.words(), hops);
            }
            before += tile.words() as u32;
            tiles.push(tile);
        }
        Geometry { tiles, cells }
    }

    /// One that reaches an address.
    #[inline]
    fn holding(address: u64) -> &'static Geometry {
        let is_near = address <= (NEAR_TILES as u64 - 1) * TILE_CELLS;
        if is_near { &NEAR } else { &WHOLE }
    }

    /// The tile's position in the order, and the cell's position in it.
    #[inline]
    fn locate(&self, address: u64) -> (usize, usize) {
        // All the stages together displace an address by less than one tile.
        let guess = ((address - 1) / TILE_CELLS) as usize;
        let index = guess + usize::from(self.tiles.get(guess + 1).is_some_and(|next| u64::from(next.before) < address));
        let tile = &self.tiles[index];
        (index, (address - 1 - u64::from(tile.before) + tile.reserved()) as usize)
    }
}

#[inline]
pub(super) fn band(measure: Measure, address: u64) -> (u64, u64) {
    let geometry = Geometry::holding(address);
    let (tile, position) = geometry.locate(address);
    let cell = geometry.cells[position];
    let end = if measure == Measure::Energy { cell.run_end.into() } else { TILE_CELLS };
    let price = measure.of(geometry.tiles[tile].links(), 1, cell.hops.into());
    (price, address + (end - 1 - position as u64))
}

#[inline]
pub(super) fn sum_to(measure: Measure, top: u64) -> u64 {
    if top == 0 {
        return 0;
    }
    let geometry = Geometry::holding(top);
    let (tile, position) = geometry.locate(top);
    let tile = &geometry.tiles[tile];
    let cell = geometry.cells[position];
    let hops = u64::from(cell.hops_before) + u64::from(cell.hops) - tile.reserved() * STAGE_HOPS;
    tile.sums_before[measure as usize] + measure.of(tile.links(), top - u64::from(tile.before), hops)
}

/// The same as `band` for the energy of an address within any tile, which has no stage. Past the last
/// cell it is free.
pub(super) fn cell_band(address: u64) -> (u64, u64) {
    match NEAR.cells.get(address as usize - 1) {
        Some(cell) => (Measure::Energy.of(0, 1, cell.hops.into()), cell.run_end.into()),
        None => (0, u64::MAX),
    }
}

pub(super) fn cell_sum_to(top: u64) -> u64 {
    let last = NEAR.cells[..top.min(TILE_CELLS) as usize].last();
    last.map_or(0, |cell| Measure::Energy.of(0, top, u64::from(cell.hops_before) + u64::from(cell.hops)))
}

/// A price rises within a tile, and with a tile's links.
pub(super) fn extremes(measure: Measure, first: u64, last: u64) -> (u64, u64) {
    let geometry = Geometry::holding(last);
    let (first_tile, _) = geometry.locate(first);
    let (last_tile, _) = geometry.locate(last);
    let at_first = band(measure, first).0;
    let at_last = band(measure, last).0;
    if first_tile == last_tile {
        return (at_first, at_last);
    }
    let at = |tile: usize, cell: usize| measure.of(geometry.tiles[tile].links(), 1, geometry.cells[cell].hops.into());
    (at_first.min(at(first_tile + 1, 0)), at_last.max(at(last_tile - 1, TILE_CELLS as usize - 1)))
}

/// Of an average band.
pub(super) fn band_width(measure: Measure) -> u64 {
    if measure == Measure::Energy { TILE_CELLS / 96 } else { TILE_CELLS }
}

/// The tiles that hold addresses `1..=top`.
pub fn tiles_to(top: u64) -> &'static [Tile] {
    if top == 0 {
        return &[];
    }
    let geometry = Geometry::holding(top);
    &geometry.tiles[..=geometry.locate(top).0]
}

/// The tiles with a stage, and the others that hold addresses `1..=top`.
pub fn tiles_used(top: u64) -> usize {
    PORTS + tiles_to(top).iter().filter(|tile| tile.row > 0).count()
}

pub fn peak_bytes(top: u64) -> u64 {
    4 * (top + PORTS as u64)
}

/// The home tile, and the ports that the longer tape uses.
pub fn processors(longer_tape: &IBig) -> usize {
    let ports = usize::try_from(longer_tape).map_or(PORTS, |words| words.min(PORTS));
    ports + usize::from(ports <= HOME)
}

/// One word passing a port, without any access to its stage.
pub fn port_cost() -> Cost {
    Cost { energy: PORT_ENERGY.into(), time: PORT_CYCLES.into() }
}

/// Words passing the ports, each with one access to its stage that takes `cycles`.
pub fn stage_cost(words: &PortCounts, cycles: Measure) -> Cost {
    let mut total = Cost::default();
    for (port, count) in words.iter().enumerate() {
        let access = |measure: Measure| measure.of(port.abs_diff(HOME) as u64, 1, STAGE_HOPS);
        let energy = PORT_ENERGY + access(Measure::Energy);
        let time = PORT_CYCLES + access(cycles);
        total += &Cost { energy: energy.into(), time: time.into() }.times(count);
    }
    total
}

/// Of one access to the stage of a port.
pub fn stage_energy(port: usize) -> u64 {
    Measure::Energy.of(port.abs_diff(HOME) as u64, 1, STAGE_HOPS)
}

/// The ports of a tape none of whose words is skipped.
pub fn round_robin(words: &IBig) -> PortCounts {
    std::array::from_fn(|port| (words + (PORTS - 1 - port)) / PORTS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_addresses_and_the_last_lie_where_the_model_says() {
        let energy = |address| band(Measure::Energy, address).0;
        assert_eq!([1, 2, 9, 10].map(energy), [64, 66, 66, 68]);
        let second = tiles_to(12_288).last().unwrap();
        assert_eq!((second.column, second.row, second.before), (124, 0, 12_287));
        assert_eq!((CAPACITY, tiles_used(CAPACITY)), (383_999_750, 31_250));
    }

    #[test]
    fn sums_carry_on_past_the_near_tiles() {
        let edge = NEAR_TILES as u64 * TILE_CELLS;
        for address in edge - 2 * TILE_CELLS..edge + TILE_CELLS {
            let step = sum_to(Measure::Energy, address) - sum_to(Measure::Energy, address - 1);
            assert_eq!(step, band(Measure::Energy, address).0, "{address}");
        }
    }
}
