//! The three cost models. Each supplies only prices; `rfc/machines.md` defines them.

pub mod access;
pub(crate) mod grid;
pub(crate) mod mesh;
mod price;

pub use grid::round_robin;
pub use price::{Price, ceil_sqrt, root_sum};

use crate::machine::access::{Access, PORTS};
use crate::support::named::Named;
use dashu_int::IBig;
use rung_lang::{Cause, Result};
use std::ops::AddAssign;

/// A machine, which gives each access its price.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Model {
    /// A read of address `a` costs `⌈√a⌉`, and all else is free.
    Dally,
    /// One core with free tapes, which pays time and energy for reads and writes.
    Tape,
    /// A mesh of tiles, with ports along one edge.
    Grid,
}

/// In the units of one model.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    /// In femtojoules, except on `dally`.
    pub energy: IBig,
    /// See `Model::femtoseconds`.
    pub time: IBig,
}

/// The 256 mm² of the `tape` machine, at 1 µm² a word.
const TAPE_CAPACITY: u64 = 256_000_000;

/// Words fetched from or sent to each port.
pub type PortCounts = [IBig; PORTS];

/// The words that pass the ports in one run.
pub struct TapeTraffic {
    /// At each port.
    pub fetched: PortCounts,
    /// At all ports together, since they cost the same at each.
    pub skipped: IBig,
    /// At each port.
    pub delivered: PortCounts,
}

/// What the leaderboard reports beside the energy and the time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GridUse {
    /// Of scratch memory.
    pub peak_bytes: u64,
    /// Those that hold data.
    pub tiles: usize,
    /// Those that issue instructions.
    pub processors: usize,
}

impl Model {
    /// Every machine.
    pub const ALL: [Model; 3] = [Model::Dally, Model::Tape, Model::Grid];

    /// As `--model` takes it.
    pub fn name(self) -> &'static str {
        ["dally", "tape", "grid"][self as usize]
    }

    /// In any letter case.
    pub fn named(name: &str) -> Option<Model> {
        Model::ALL.into_iter().find(|model| model.name().eq_ignore_ascii_case(name))
    }

    /// Femtoseconds in the unit of `Cost::time`. A model with time counts its energy in femtojoules.
    pub fn femtoseconds(self) -> Option<u64> {
        [None, Some(100), Some(1_000_000)][self as usize]
    }

    /// The words of memory that it has, if there is a limit.
    pub fn capacity(self) -> Option<u64> {
        match self {
            Model::Dally => None,
            Model::Tape => Some(TAPE_CAPACITY),
            Model::Grid => Some(grid::CAPACITY),
        }
    }

    /// The energy of a read, which every access that is not free shares.
    pub fn energy_price(self) -> Price {
        self.prices(Access::Read)[0]
    }

    /// Whether an access of this kind takes energy.
    pub fn charges(self, access: Access) -> bool {
        self.prices(access)[0] != Price::Free
    }

    /// The energy and the time of one access.
    pub fn prices(self, access: Access) -> [Price; 2] {
        let root = |scale, least| Price::Root { scale, least };
        match (self, access) {
            (Model::Dally, _) if access.reads() => [root(1, 0), Price::Free],
            (Model::Tape, Access::Read) => [root(2, 50), root(8, 500)],
            (Model::Tape, Access::Write) => [root(2, 50), root(4, 500)],
            (Model::Dally | Model::Tape, _) => [Price::Free; 2],
            (Model::Grid, _) if access.reads() => [grid::Measure::Energy, grid::Measure::ReadCycles].map(Price::Grid),
            (Model::Grid, _) => [grid::Measure::Energy, grid::Measure::WriteCycles].map(Price::Grid),
        }
    }
}

impl Model {
    /// Whether words pay to pass its ports.
    pub fn charges_tape(self) -> bool {
        self == Model::Grid
    }

    /// Refuses any machine but the grid, for a program that is tiled.
    pub fn check_tiled(self) -> Result<()> {
        if self.has_tiles() {
            return Ok(());
        }
        let message = format!("a tiled program runs on `grid`, and `{}` has one processor", self.name());
        Err(Cause::Unsupported.error(message).hint("leave out `--model`"))
    }

    /// Refuses a program that needs more memory than it has.
    pub fn check_capacity(self, top_address: u64) -> Result<()> {
        let Some(capacity) = self.capacity().filter(|capacity| top_address > *capacity) else { return Ok(()) };
        let machine = if self == Model::Grid { "the grid" } else { "the `tape` machine" };
        let message = format!("the program needs {top_address} words, but {machine} has {capacity}");
        Err(Cause::Unsupported.error(message).hint("stream the data through `recv`, or price it on another machine"))
    }

    /// Whether its memory lies in tiles, and not in rings around one core.
    pub fn has_tiles(self) -> bool {
        self == Model::Grid
    }

    /// How much of it a program takes, if it has tiles. `tape_words` are those of the longer tape.
    pub fn usage(self, top_address: u64, tape_words: &IBig) -> Option<GridUse> {
        self.has_tiles().then(|| GridUse {
            peak_bytes: grid::peak_bytes(top_address),
            tiles: grid::tiles_used(top_address),
            processors: grid::processors(tape_words),
        })
    }

    /// Whether the unit of `Cost::time` is a cycle.
    pub fn counts_cycles(self) -> bool {
        self == Model::Grid
    }

    /// Its name, with the revision of its published definition where a report must give that.
    pub fn description(self) -> &'static str {
        if self == Model::Grid { "grid, revision 01a0bd5e of simplified-dally-model" } else { self.name() }
    }

    /// Which port a word of the tape passes, on a machine that has ports.
    pub fn port_rule(self) -> Option<String> {
        self.charges_tape().then(|| format!("word k passes through port k mod {PORTS}"))
    }
}

impl Named for Model {
    const NOUN: &str = "machine";
    const VALUES: &[Model] = &Model::ALL;

    fn label(self) -> &'static str {
        self.name()
    }
}

impl TapeTraffic {
    /// What the ports and their stages charge for the input and for the output, where the machine has them.
    pub fn costs(&self) -> [Cost; 2] {
        let mut input = grid::stage_cost(&self.fetched, grid::Measure::ReadCycles);
        input += &grid::port_cost().times(&self.skipped);
        [input, grid::stage_cost(&self.delivered, grid::Measure::WriteCycles)]
    }
}

impl AddAssign<&Cost> for Cost {
    fn add_assign(&mut self, other: &Cost) {
        self.energy += &other.energy;
        self.time += &other.time;
    }
}

impl Cost {
    /// The cost of so many.
    pub fn times(&self, count: &IBig) -> Cost {
        Cost { energy: &self.energy * count, time: &self.time * count }
    }
}
