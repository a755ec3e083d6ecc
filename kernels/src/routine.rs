//! A kernel or a function, as it is handed to the emitter.

use crate::analysis::work;
use crate::ir::*;
use rung_lang::{Cause, Result};

/// Instructions in a module that holds a whole program. LLVM takes some kilobytes for each.
const MODULE_SIZE: usize = 500_000;
/// Words that come before the parameters of a kernel on the host.
pub const HEADER: usize = 3;

#[derive(Clone, Copy)]
pub struct Routine<'a> {
    pub entry: Entry,
    pub parameters: &'a [Var],
    pub body: &'a [Stmt],
    /// Whether it runs long enough to repay optimising.
    pub hot: bool,
    pub lookahead: Option<&'a Lookahead>,
}

/// Cache lines of the input that each iteration of one loop asks for. They may lie past its end.
pub struct Lookahead {
    /// The counter of that loop.
    pub during: Var,
    pub first: Form,
    pub lines: i64,
}

/// On the host, a kernel's fourth argument points to `HEADER` words and then the values of its
/// parameters.
#[derive(Clone, Copy)]
pub enum Entry {
    /// Is called by other routines, with its parameters as arguments.
    Function(usize),
    /// The body is one loop, and the header holds the first iteration to run and the excluded last.
    Slice(usize),
    /// A GPU kernel, with the variables that number its block and thread. On the host the header
    /// holds those two, and the address of the block's shared memory.
    Threads { kernel: usize, block: Var, thread: Var, threads: u32, shared_words: i64 },
}

impl Routine<'_> {
    pub fn of_function(unit: &Unit, id: usize, hot: bool) -> Routine<'_> {
        let Function { parameters, body, .. } = &unit.functions[id];
        Routine { entry: Entry::Function(id), parameters, body, hot, lookahead: None }
    }
}

impl Entry {
    pub fn name(self) -> String {
        match self {
            Entry::Function(function) => format!("function{function}"),
            Entry::Slice(kernel) | Entry::Threads { kernel, .. } => format!("kernel{kernel}"),
        }
    }

    pub fn is_function(self) -> bool {
        matches!(self, Entry::Function(_))
    }
}

/// Refuses routines that are too many for one module.
pub fn check_size(routines: &[Routine]) -> Result<()> {
    let size: usize = routines.iter().map(|routine| work::size(routine.body)).sum();
    if size <= MODULE_SIZE {
        return Ok(());
    }
    let message = format!("lowered, this program has {size} instructions, and may have {MODULE_SIZE}");
    let hint = "write loops in place of long `unroll`s, or run it with `--backend interp` or `cpu`";
    Err(Cause::Limit.error(message).hint(hint))
}
