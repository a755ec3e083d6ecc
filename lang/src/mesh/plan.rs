//! A tiled program with the tile of every cell spelt out.
//!
//! Calls that reach beyond the running tile are inlined. The others stay calls, of *routines*. All
//! variables have one numbering, in which a variable comes after those in scope where it is defined.

use crate::affine::{Derived, Index, Test, Var};
use crate::diagnostic::Diagnostic;
use crate::program::{BufferId, Name, On, ProcId, Program, Root, Tile};
use crate::source::Span;
use crate::traced::Int;
use crate::word::Op;

#[derive(Debug, Default)]
pub struct Plan {
    pub variables: Vec<Variable>,
    pub main: Vec<Act>,
    /// Callees come first.
    pub routines: Vec<Routine>,
    /// Each inlined call, with the one that it lies in.
    pub(super) calls: Vec<(Span, Option<u32>)>,
}

#[derive(Debug)]
pub enum Variable {
    /// With the name and the value of its loop's index, if the source has one.
    Counter(Option<(Name, Index)>),
    /// An argument of a routine.
    Scalar,
    Derived(Derived<i64>),
}

/// A procedure that stays on the running tile, and uses no tape.
#[derive(Debug)]
pub struct Routine {
    pub proc: ProcId,
    pub scalars: Vec<Var>,
    /// It lists no cell and no declaration.
    pub body: Vec<Act>,
}

#[derive(Debug)]
pub enum Act {
    /// The cells are the sources in order, then the target if the opcode writes.
    Instruction {
        op: Op,
        cells: Vec<Cell>,
        site: Site,
    },
    /// The cells are the first of each view. All lie on the running tile.
    Call {
        routine: usize,
        scalars: Vec<Index>,
        cells: Vec<Cell>,
        site: Site,
    },
    Loop(Repeat),
    If {
        test: Test,
        then: Vec<Act>,
        otherwise: Vec<Act>,
    },
    /// Defines a variable to the end of its list.
    Let {
        var: Var,
        value: Derived<Int>,
    },
    On {
        tile: Tile,
        body: Vec<Act>,
        site: Site,
    },
    /// One share of a buffer. That of a spread buffer stands in a loop for each named axis.
    Declare {
        buffer: BufferId,
        tile: Tile,
        site: Site,
    },
}

#[derive(Debug)]
pub struct Repeat {
    pub counter: Var,
    pub trips: Index,
    pub order: Order,
    pub body: Vec<Act>,
    pub site: Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Serial,
    Parallel,
    /// Over a named axis, around a declaration.
    Spread,
}

#[derive(Clone, Debug)]
pub struct Cell {
    /// A buffer or a temporary.
    pub root: Root,
    /// Its subscript on each named axis.
    pub named: Vec<Index>,
    /// From the start of its tile's share.
    pub offset: Index,
    pub tile: Tile,
    /// By the instruction, or anywhere in the view by the call.
    pub is_written: bool,
}

/// Where in the source an act comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub span: Span,
    pub proc: ProcId,
    /// For an `On`, the region that it opens.
    pub region: Region,
    pub(super) call: Option<u32>,
}

/// The statements of one `on`, or those of a procedure that are outside any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Region(u32);

impl Region {
    pub fn of_proc(id: ProcId) -> Region {
        Region(id.0)
    }

    pub fn of_on(program: &Program, on: &On) -> Region {
        Region(program.procs.len() as u32 + on.number)
    }

    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

impl Plan {
    /// Gives an error its place, and the calls that led there.
    pub fn locate(&self, mut error: Diagnostic, site: Site) -> Diagnostic {
        if error.span.is_some() {
            return error;
        }
        error.calls.extend(self.calls_to(site));
        error.at(site.span)
    }

    /// The inlined calls that lead to a site, innermost first.
    pub fn calls_to(&self, site: Site) -> impl Iterator<Item = Span> {
        let numbers = std::iter::successors(site.call, |number| self.calls[*number as usize].1);
        numbers.map(|number| self.calls[number as usize].0)
    }

    /// The name and the value of a loop's index.
    pub fn index(&self, counter: Var) -> Option<&(Name, Index)> {
        match &self.variables[counter.index()] {
            Variable::Counter(index) => index.as_ref(),
            _ => None,
        }
    }

    /// Adds the indices of some loops to an error, given the counts of those loops, outermost first.
    pub fn witness(&self, mut error: Diagnostic, counts: &[(Var, i64)]) -> Diagnostic {
        let mut values = vec![0; self.variables.len()];
        for (counter, count) in counts {
            values[counter.index()] = *count;
        }
        for (number, variable) in self.variables.iter().enumerate() {
            if let Variable::Derived(derived) = variable {
                values[number] = derived.evaluate(&values);
            }
        }
        for (name, index) in counts.iter().rev().filter_map(|(counter, _)| self.index(*counter)) {
            error = error.when(name, index.evaluate(&values));
        }
        error
    }
}
