//! Tiled programs: which tile runs each statement, and where each cell lies. `rfc/tiles.md` has the
//! rules.

mod fold;
mod inline;
mod occupancy;
mod period;
mod placement;
mod plan;
mod sketch;

pub use fold::{Fold, Marked, fold};
pub use inline::inline;
pub use plan::{Act, Cell, Order, Plan, Region, Repeat, Routine, Site, Variable};

use crate::affine::Interval;
use crate::diagnostic::{Cause, Diagnostic, Result};
use crate::program::{Buffer, Instruction, Node, Placement, Program, Root, Tile, each_node};
use crate::source::Span;
use crate::traced::Int;
use crate::word::Op;
use std::sync::Arc;

/// Each has a port.
pub const COLUMNS: i64 = 250;
pub const ROWS: i64 = 125;
pub const TILES: usize = (COLUMNS * ROWS) as usize;
/// The addresses of a tile, which start at 1.
pub const TILE_WORDS: i64 = 12_288;
/// The tile that runs whatever is outside every `on`.
pub const HOME: Tile<i64> = [125, 0];

#[derive(Debug)]
pub struct Mesh {
    pub plan: Plan,
    /// Each buffer of the program as it lies on one of its tiles.
    pub shares: Vec<Buffer>,
    /// For each, how many tiles hold it, and the lowest and the highest corner of a box around them.
    pub spreads: Vec<(usize, [Tile<i64>; 2])>,
    /// The first address and the words of each share and temporary that is on any tile.
    pub storage: Vec<(Int, Int)>,
    /// The addresses of the temporaries of every region in turn.
    pub temporaries: Vec<Int>,
    /// Where each region's start in that list, and where the last one's end.
    first_temporaries: Vec<u32>,
    /// The tiles that have storage, each with its highest address, by ascending `tile_number`.
    pub tops: Vec<(Tile<i64>, i64)>,
    /// Whether a traced parameter may change which buffers share a tile. The recorded conditions
    /// then do not cover the addresses.
    pub tiles_are_traced: bool,
}

/// Counts the tiles row by row, from 0.
pub fn tile_number([column, row]: Tile<i64>) -> usize {
    (row * COLUMNS + column) as usize
}

pub fn numbered_tile(number: usize) -> Tile<i64> {
    [number as i64 % COLUMNS, number as i64 / COLUMNS]
}

/// Refuses a tile that the grid lacks.
pub fn require_tile([column, row]: Tile<i64>) -> Result<()> {
    if (0..COLUMNS).contains(&column) && (0..ROWS).contains(&row) {
        return Ok(());
    }
    let error = Cause::Bounds.error(format!("there is no tile ({column}, {row})"));
    Err(error.hint(format!("the grid has the columns 0..{COLUMNS} and the rows 0..{ROWS}, and does not wrap")))
}

impl Mesh {
    /// The addresses of a region's temporaries, on each tile that runs it.
    pub fn temporaries(&self, region: Region) -> &[Int] {
        let first = self.first_temporaries[region.index()];
        let end = self.first_temporaries[region.index() + 1];
        &self.temporaries[first as usize..end as usize]
    }

    /// The address of every share and every temporary.
    pub fn addresses(&self) -> impl Iterator<Item = &Int> {
        self.shares.iter().map(|share| &share.address).chain(&self.temporaries)
    }

    /// The addresses that a root takes on its tile. A view that is passed in takes none.
    pub fn extent(&self, root: Root, region: Region) -> Interval {
        match root {
            Root::Buffer(id) => self.shares[id.0 as usize].cells(),
            Root::Temporary(index) => Interval::point(self.temporaries(region)[index as usize].value()),
            Root::Argument(_) => Interval::below(0),
        }
    }

    /// The tiled program with all its tiles laid over one another, so that every access is at its
    /// address within its tile. Live buffers then overlap, so it is only for pricing.
    pub fn overlay(&self, program: &Program) -> Result<Program> {
        let mut overlay = program.clone();
        overlay.mesh = None;
        overlay.buffers = self.shares.clone();
        overlay.temporaries = self.temporaries.clone();
        for ((id, _), proc) in program.each_proc().zip(&mut overlay.procs) {
            self.move_into_tile(program, &mut proc.body, Region::of_proc(id))?;
        }
        Ok(overlay)
    }

    fn move_into_tile(&self, program: &Program, nodes: &mut [Node], mut region: Region) -> Result<()> {
        for node in nodes {
            if let Node::On(on) = node {
                region = Region::of_on(program, on);
            }
            for place in node.places_mut() {
                place.offset = place.offset_in_tile()?;
                place.across = None;
                if let Root::Temporary(index) = &mut place.root {
                    *index += self.first_temporaries[region.index()];
                }
            }
            for body in node.bodies_mut() {
                self.move_into_tile(program, body, region)?;
            }
        }
        Ok(())
    }
}

/// Gives a tiled program its mesh. `first` is the statement that makes it tiled.
pub(crate) fn lay_out(program: &mut Program, first: Span) -> Result<()> {
    refuse_serial_forms(program, first)?;
    let plan = inline(program, &|_| false)?;
    let occupancy = occupancy::survey(program, &plan)?;
    let mesh = placement::place(program, plan, occupancy)?;
    program.mesh = Some(Arc::new(mesh));
    // A pin is an address within a tile, and means nothing to a back end.
    for buffer in &mut program.buffers {
        buffer.placement = Placement::Packed;
    }
    Ok(())
}

fn refuse_serial_forms(program: &Program, first: Span) -> Result<()> {
    let mut found = Vec::new();
    for buffer in program.buffers.iter().filter(|buffer| buffer.placement == Placement::Far) {
        found.push((buffer.span, "far", "give the buffer a tile of its own, as in `mem x[n] on (125, 1)`"));
    }
    for proc in &program.procs {
        each_node(&proc.body, &mut |node| found.extend(serial_form(node)));
    }
    let Some((span, form, hint)) = found.into_iter().min() else { return Ok(()) };
    let line = program.sources.locate(first).line;
    let message = format!("a tiled program cannot use `{form}`, and line {line} makes this one tiled");
    Err(Diagnostic::new(Cause::Unsupported, message).at(span).hint(hint))
}

/// Its place, its keyword, and what to write instead.
fn serial_form(node: &Node) -> Option<(Span, &'static str, &'static str)> {
    let (form, hint) = match node {
        Node::Skip { .. } => ("skip", "`recv` each unwanted word into a spare cell at its port"),
        Node::Mode { .. } => ("mode", "compute every arm, and keep one result with `select`"),
        Node::Instruction(Instruction { op: Op::Input, .. }) => {
            ("input", "`recv` word k on a tile of column k % 250, and copy it from there")
        }
        Node::Instruction(Instruction { op: Op::Output, .. }) => {
            ("output", "copy word k to a tile of column k % 250, and `send` it from there")
        }
        _ => return None,
    };
    Some((node.span()?, form, hint))
}
