//! Checks anyone's cycle schedule against the rules of the grid, and counts what it is charged for.

use super::holds::{Hold, Holds, Resource};
use super::timed::{TimedCell, TimedStep};
use super::{AddressMap, Observer, Tally};
use crate::machine::access::{Access, PORTS};
use crate::machine::mesh::{Leg, Route};
use crate::support::limits;
use rung_lang::mesh::{TILES, numbered_tile, tile_number};
use rung_lang::program::Tile;
use rung_lang::source::{Sources, Span};
use rung_lang::{Cause, Diagnostic, Result};
use rustc_hash::FxHashMap;

/// What a legal schedule adds to a `Tally`, whose addresses are then those within tiles.
#[derive(Clone, Debug, Default)]
pub struct MeshTally {
    /// By `Access`: the links between issuer and owner, or for a tape the issuer's row.
    pub links: [u128; 4],
    pub cycles: u64,
    pub processors: usize,
    /// Different cells, on all tiles.
    pub cells: u64,
    /// The highest address of each tile that has one.
    pub tops: Vec<u32>,
    /// Whether it lists the words of each tape in the tape's own order.
    pub follows_tapes: bool,
}

pub struct Legality<'a> {
    sources: &'a Sources,
    tally: Tally,
    mesh: MeshTally,
    /// Of each instruction so far.
    spans: Vec<Span>,
    accesses: u64,
    holds: Holds,
    cells: FxHashMap<u64, History>,
    /// For the input and the output.
    ports: [Vec<Port>; 2],
    words: [u64; 2],
    tops: AddressMap<u32>,
}

/// An access, by the cycle in which it ends.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Ending {
    cycle: u64,
    instruction: u32,
}

/// Of a cell that has been written.
#[derive(Clone, Copy)]
struct History {
    write: Ending,
    /// The last to end of that write and the reads since.
    any: Ending,
}

#[derive(Clone, Copy, Default)]
struct Port {
    words: u64,
    /// Of its last word on the port's own link.
    last: Ending,
}

/// No cycle is later, so that sums fit.
pub const LAST_CYCLE: u64 = 1 << 60;

impl<'a> Legality<'a> {
    /// The sources hold the spans of the steps.
    pub fn new(sources: &'a Sources) -> Legality<'a> {
        Legality {
            sources,
            tally: Tally::default(),
            mesh: MeshTally { follows_tapes: true, ..MeshTally::default() },
            spans: Vec::new(),
            accesses: 0,
            holds: Holds::default(),
            cells: FxHashMap::default(),
            ports: [(); 2].map(|()| vec![Port::default(); PORTS]),
            words: [0; 2],
            tops: AddressMap::default(),
        }
    }

    /// Its tiles and addresses exist, and its cycles are at most `LAST_CYCLE`.
    pub fn step(&mut self, step: &TimedStep) -> Result<()> {
        self.accesses += step.cells.len() as u64;
        limits::allow_timing(&self.accesses.into()).map_err(|error| error.at(step.span))?;
        self.spans.push(step.span);
        let mut end = 0;
        for (access, cell) in step.accesses() {
            if cell.cycle < end {
                let start = format!("the access to {} starts in cycle {}", cell.name(), cell.cycle);
                let error = Cause::Race.error(format!("{start}, but the one before it lasts until {end}"));
                return Err(error.at(step.span).hint("an instruction makes its reads in order and then its write"));
            }
            end = self.access(access, step.issuer, cell).map_err(|error| error.at(step.span))?;
        }
        self.holds.add_processor(number(step.issuer), [step.cells[0].cycle as i64, end as i64 - 1], self.instruction());
        self.mesh.cycles = self.mesh.cycles.max(end);
        self.tally.step(&step.untimed(|cell| cell.address.into()))
    }

    /// Gives the cycle in which it ends.
    fn access(&mut self, access: Access, issuer: Tile<i32>, cell: &TimedCell) -> Result<u64> {
        let gap = [0, 1].map(|axis| cell.tile[axis] - issuer[axis]);
        let route = Route::new(access, gap, issuer[1]);
        let ending = Ending { cycle: cell.cycle + route.cycles as u64, instruction: self.instruction() };
        if let Access::Receive | Access::Deliver = access {
            self.pass_port(access, issuer, cell, ending)?;
            self.mesh.links[access as usize] += issuer[1] as u128;
        } else {
            self.mesh.links[access as usize] += (gap[0].abs() + gap[1].abs()) as u128;
        }
        self.follow_earlier(access, cell, ending)?;
        let start = cell.cycle as i64;
        self.holds.add_slot(number(cell.tile), start + i64::from(route.slot_cycle), ending.instruction);
        for leg in route.legs {
            self.holds.add_links(leg.moved(issuer), start, ending.instruction);
        }
        let top = self.tops.at(number(cell.tile).into());
        *top = cell.address.max(*top);
        Ok(ending.cycle)
    }

    fn instruction(&self) -> u32 {
        self.spans.len() as u32 - 1
    }

    fn line(&self, instruction: u32) -> usize {
        self.sources.locate(self.spans[instruction as usize]).line
    }

    fn pass_port(&mut self, access: Access, issuer: Tile<i32>, cell: &TimedCell, ending: Ending) -> Result<()> {
        if cell.tile != issuer {
            let error =
                Cause::Port.error(format!("a word of a tape needs a cell of the issuer's tile, not {}", cell.name()));
            return Err(error.hint("use a cell of that tile, and copy the word"));
        }
        let tape = usize::from(access == Access::Deliver);
        let column = issuer[0] as usize;
        let passage = if access == Access::Deliver { ending } else { Ending { cycle: cell.cycle + 1, ..ending } };
        let Port { words, last } = self.ports[tape][column];
        if passage.cycle <= last.cycle {
            let earlier = format!("that of line {} passes it in cycle {}", self.line(last.instruction), last.cycle - 1);
            let message = format!("this word passes port {column} in cycle {}, and {earlier}", passage.cycle - 1);
            return Err(Cause::Race.error(message).hint("the words of a port pass one at a time, in the order listed"));
        }
        self.ports[tape][column] = Port { words: words + 1, last: passage };
        self.mesh.follows_tapes &= self.words[tape] % PORTS as u64 == column as u64;
        self.words[tape] += 1;
        Ok(())
    }

    fn follow_earlier(&mut self, access: Access, cell: &TimedCell, ending: Ending) -> Result<()> {
        let history = self.cells.get(&cell.number()).copied();
        let (earlier, after) = match history {
            Some(History { write, any }) if access.reads() => (write, History { write, any: any.max(ending) }),
            None if access.reads() => {
                return Err(Cause::Unwritten.error(format!("{} is read before it is written", cell.name())));
            }
            _ => (history.map(|history| history.any).unwrap_or_default(), History { write: ending, any: ending }),
        };
        if cell.cycle < earlier.cycle {
            let own = format!("the access to {} starts in cycle {}", cell.name(), cell.cycle);
            let other = format!("that of line {} lasts until {}", self.line(earlier.instruction), earlier.cycle);
            let hint =
                "where either of two accesses to a cell writes it, the later one starts once the earlier has ended";
            return Err(Cause::Race.error(format!("{own}, but {other}")).hint(hint));
        }
        self.cells.insert(cell.number(), after);
        Ok(())
    }

    pub fn finish(mut self) -> Result<Tally> {
        if let Some([first, second]) = self.holds.first_clash() {
            return Err(self.clash(first, second));
        }
        for (tape, name) in ["input", "output"].into_iter().enumerate() {
            self.check_striping(tape, name)?;
        }
        let mut issued = vec![false; TILES];
        for number in self.holds.issuers() {
            issued[usize::from(number)] = true;
        }
        self.mesh.processors = issued.iter().filter(|issued| **issued).count();
        self.mesh.cells = self.cells.len() as u64;
        self.mesh.tops = self.tops.iter().map(|(_, top)| *top).collect();
        Ok(Tally { mesh: Some(self.mesh.into()), ..self.tally })
    }

    /// The second starts no lower than the first.
    fn clash(&self, first: Hold, second: Hold) -> Diagnostic {
        let tile = |number: u16| {
            let [column, row] = numbered_tile(number.into());
            format!("tile ({column}, {row})")
        };
        let (what, cycle) = match first.resource {
            Resource::Processor(number) => (format!("the processor of {}", tile(number)), second.low),
            Resource::Slot(number) => (format!("the slot of {}", tile(number)), second.low),
            Resource::Links(heading, line, phase) => {
                let leg = Leg { heading, line: line.into(), low: 0, high: 0, phase: 0 };
                (leg.link_name(second.low as i32), phase + i64::from(heading.sign()) * second.low)
            }
        };
        let earlier = first.instruction.min(second.instruction);
        let later = first.instruction.max(second.instruction);
        let error = Cause::Race.error(format!("this and line {} both use {what} in cycle {cycle}", self.line(earlier)));
        error.at(self.spans[later as usize]).hint("start one of the two later")
    }

    /// A tape's words are dealt to the ports in turn, so no port has more than the one before it.
    fn check_striping(&self, tape: usize, name: &str) -> Result<()> {
        let share = |column: usize| (self.words[tape] + (PORTS - 1 - column) as u64) / PORTS as u64;
        let mut ports = self.ports[tape].iter().enumerate();
        let Some((column, port)) = ports.find(|(column, port)| port.words > share(*column)) else { return Ok(()) };
        let dealt = format!("an {name} of {} word(s) has {} there", self.words[tape], share(column));
        let error = Cause::Port.error(format!("{} word(s) pass port {column}, but {dealt}", port.words));
        Err(error.at(self.spans[port.last.instruction as usize]).hint("word k of a tape passes port k % 250"))
    }
}

fn number(tile: Tile<i32>) -> u16 {
    tile_number(tile.map(i64::from)) as u16
}
