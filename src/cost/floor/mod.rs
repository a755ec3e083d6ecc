//! Lower bounds on energy, and which of them a program is subject to. `rfc/floors.md` has the proofs.
//!
//! On `dally`, with `Q(M)` reads above address `M`, energy is `Σ Q(r²)` over all radii `r ≥ 0`, so a floor is a bound on
//! each `Q`. On the grid, each word of a tape must pass its port.

mod cells;
mod census;
mod flow;
mod membership;

pub use census::compulsory_class;
pub(crate) use membership::{Floors, Purpose};

use crate::cost::score::profile;
use crate::machine::access::PORTS;
use crate::machine::grid::PORT_ENERGY;
use crate::machine::{Model, ceil_sqrt, root_sum};
use crate::steps::Stream;
use crate::support::count::Count;
use crate::support::figures;
use dashu_int::IBig;
use rung_lang::{Cause, Result};
use serde::Serialize;

/// The programs for which a floor holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Products that make each `a[i, k] * b[k, j]` with one `mul` and sum them with `add`.
    Classical {
        /// The side of the matrices.
        n: u64,
    },
    /// Programs that read so many of their resident inputs, and write so many of their resident outputs.
    Compulsory {
        /// Different cells.
        inputs: u64,
        /// Different cells.
        outputs: u64,
    },
    /// Programs on the grid whose tapes are so long.
    Ports {
        /// Words, skipped ones included.
        inputs: u64,
        /// Words.
        outputs: u64,
    },
}

/// Why a program has no floor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoFloor {
    /// It is priced on `tape`.
    Machine,
    /// Its task can be solved without reading every input.
    Learner,
    /// It has a `mode`.
    Modes,
    /// Its input comes from the tape, or it has none.
    NoResidentInput,
    /// It reads no input and writes no output.
    NothingCompulsory,
    /// It is on the grid, and no word passes a port.
    NoTape,
    /// Counting its cells would pass the limit on scoring work.
    TooIrregular,
}

/// A lower bound on energy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Floor {
    /// The programs that it bounds.
    pub class: Class,
    /// None of them costs less.
    pub energy: IBig,
}

/// The reads beyond one radius, and the fewest that the class allows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    /// That of the addresses up to its square.
    pub radius: u64,
    /// Of higher addresses.
    pub reads: IBig,
    /// The fewest such reads.
    pub bound: IBig,
}

/// The keys that every command gives for a floor.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct FloorKeys {
    pub floor: Option<Count>,
    pub floor_class: Option<&'static str>,
    pub ratio: Option<f64>,
    pub no_floor: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub floor_cycles: Option<Count>,
    /// The floor and how far above it the energy is, or why there is none.
    #[serde(skip)]
    pub description: String,
}

impl FloorKeys {
    /// For a program of this energy.
    pub fn new(floor: &std::result::Result<Floor, NoFloor>, energy: &IBig) -> FloorKeys {
        let found = floor.as_ref().ok();
        FloorKeys {
            floor: found.map(|floor| Count(floor.energy.clone())),
            floor_class: found.map(|floor| floor.class.name()),
            ratio: found.map(|floor| floor.ratio(energy)),
            no_floor: floor.as_ref().err().map(|why| why.reason()),
            floor_cycles: found.and_then(|floor| floor.class.cycles()).map(Count::of),
            description: match floor {
                Ok(floor) => floor.describe(energy),
                Err(why) => format!("none: {}", why.reason()),
            },
        }
    }
}

impl NoFloor {
    /// For people.
    pub fn reason(self) -> &'static str {
        match self {
            NoFloor::Machine => "floors are proved only for dally and grid",
            NoFloor::Learner => "a learner need not read all of its input",
            NoFloor::Modes => "with a mode, what is read depends on the data",
            NoFloor::NoResidentInput => "it has no resident input, and words from the tape can all share one cell",
            NoFloor::NothingCompulsory => "no output is made from a resident input",
            NoFloor::NoTape => "no word passes a port",
            NoFloor::TooIrregular => "its cells are too irregular to count",
        }
    }
}

impl Class {
    /// None if there are not so many addresses.
    pub(crate) fn compulsory(inputs: u64, outputs: u64) -> Option<Class> {
        (inputs.max(outputs) <= rung_lang::limits::ADDRESS as u64).then_some(Class::Compulsory { inputs, outputs })
    }

    /// As JSON has it.
    pub fn name(self) -> &'static str {
        match self {
            Class::Classical { .. } => "classical",
            Class::Compulsory { .. } => "compulsory",
            Class::Ports { .. } => "ports",
        }
    }

    /// The fewest cycles, on the grid. A port passes one word in a cycle, and the last still needs its cell.
    pub fn cycles(self) -> Option<u64> {
        let Class::Ports { inputs, outputs } = self else { return None };
        Some(inputs.max(outputs).div_ceil(PORTS as u64) + 1)
    }

    /// The fewest reads above address `radius²`. All of a class's cells have addresses, so its sizes are below 2^40.
    pub fn bound(self, radius: u64) -> u64 {
        let near = radius * radius;
        match self {
            Class::Ports { .. } => 0,
            Class::Compulsory { inputs, outputs } => inputs.saturating_sub(near) + outputs.saturating_sub(near),
            Class::Classical { n } if radius == 0 => 4 * n.pow(3) - n * n,
            Class::Classical { n } => {
                let pieces = if radius <= n { n.pow(3) / radius.pow(3) } else { 0 };
                let compulsory = Class::Compulsory { inputs: 2 * n * n, outputs: n * n };
                (near * (2 * pieces).saturating_sub(1)).max(compulsory.bound(radius))
            }
        }
    }

    /// On `dally`, the sum of its bounds over all radii.
    pub fn floor(self) -> Floor {
        let energy: u128 = match self {
            Class::Ports { inputs, outputs } => (u128::from(inputs) + u128::from(outputs)) * u128::from(PORT_ENERGY),
            Class::Compulsory { inputs, outputs } => (root_sum(inputs) + root_sum(outputs)).into(),
            Class::Classical { n } => (0..=(2 * n * n).isqrt()).map(|radius| u128::from(self.bound(radius))).sum(),
        };
        Floor { class: self, energy: energy.into() }
    }

    /// One for every radius that a read passes. The reads sum to the energy, and the bounds to the floor.
    pub fn gaps(self, subject: &impl Stream) -> Result<Vec<Gap>> {
        if let Class::Ports { .. } = self {
            return Err(Cause::Unsupported.error("the gap is by radius, which only `dally` has"));
        }
        let bands = profile(subject, Model::Dally)?;
        let mut gaps = Vec::new();
        let mut reads: IBig = bands.iter().map(|band| &band.accesses).sum();
        for band in bands {
            let radii = gaps.len() as u64..ceil_sqrt(band.last_address);
            gaps.extend(radii.map(|radius| Gap { radius, reads: reads.clone(), bound: self.bound(radius).into() }));
            reads -= band.accesses;
        }
        Ok(gaps)
    }
}

impl Floor {
    /// An energy over the floor.
    pub fn ratio(&self, energy: &IBig) -> f64 {
        figures::ratio(energy, &self.energy)
    }

    /// The floor, its class, and how far above it an energy is.
    pub fn describe(&self, energy: &IBig) -> String {
        let class = match self.class {
            Class::Classical { .. } => "any classical product".to_owned(),
            Class::Ports { inputs, outputs } => {
                format!(
                    "any program that passes {} words through the ports",
                    figures::grouped(IBig::from(inputs) + outputs)
                )
            }
            Class::Compulsory { inputs, outputs } => {
                format!(
                    "any program that reads {} inputs and writes {} results",
                    figures::grouped(inputs),
                    figures::grouped(outputs)
                )
            }
        };
        let time =
            self.class.cycles().map_or(String::new(), |cycles| format!(" fJ and {} cycles", figures::grouped(cycles)));
        let least = figures::grouped(&self.energy);
        format!("{least}{time} for {class}; the energy is {:.3} times that", self.ratio(energy))
    }
}
