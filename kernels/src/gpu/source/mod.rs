//! A plan's kernels as compact CUDA C, and as a Python file that launches them.
//!
//! A cell is a `word`, whose operators round as the interpreter's do, so expressions read as they
//! do in the schedule. Global arrays belong to the module. Every routine takes the input, the
//! output, and two words of status that mean what `emit::Status` does.
//!
//! | In the text | Is |
//! |---|---|
//! | `bx`, `tx`, `q`, `o` | The block, the thread, and parts of indices that follow from those |
//! | `loop`, `each`, `sync` | A loop, a loop that the compiler unrolls, and a barrier |
//! | `code1(…)` | A macro for code that comes several times with other names and numbers |
//!
//! The tests also compile this text for the host, under the real launcher. Stand-ins for NVRTC and
//! the driver run blocks and threads in shuffled orders, and give each computed NaN the bits that a
//! card would.

mod bases;
mod expressions;
mod indices;
mod launcher;
mod names;
mod prelude;
mod sharing;
mod statements;
mod text;

pub use launcher::Interface;

use super::{Device, HOT};
use crate::ir::*;
use crate::threads;
use names::Names;
use rung_lang::program::Name;
use rung_lang::source::Span;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use text::{Line, Text};

/// What is known while a module is printed.
struct Printer<'a> {
    unit: &'a Unit,
    index_names: &'a FxHashMap<Span, Name>,
    names: Names,
    /// The names of those in scope.
    arrays: FxHashMap<ArrayId, String>,
    vars: FxHashMap<Var, String>,
    bases: BTreeMap<Form, String>,
    text: Text,
}

/// All of a module but its prelude.
struct Module {
    code: String,
    /// Whether any statement may set a word of the status.
    reports: bool,
}

impl Device {
    /// The kernels of [`Device::steps`] as CUDA C, which needs no header.
    pub fn cuda(&self) -> String {
        prelude::with_helpers(self.unit.word, &self.module().code, true)
    }

    fn module(&self) -> Module {
        threads::install(|| {
            let mut printer = Printer {
                unit: &self.unit,
                index_names: &self.index_names,
                names: Names::default(),
                arrays: FxHashMap::default(),
                vars: FxHashMap::default(),
                bases: BTreeMap::new(),
                text: Text::default(),
            };
            let routines = self.routines(HOT);
            let mut used = BTreeSet::new();
            for routine in &routines {
                used.extend(crate::layout::arrays(&self.unit, routine.body));
            }
            let globals = printer.globals(used);
            let lines: Vec<Line> = routines.iter().map(|routine| printer.routine(routine)).collect();
            let top = printer.text.add(lines);
            let macros = sharing::share(&mut printer.text, top);

            let mut code = globals;
            for shared in macros {
                code += &printer.text.as_macro(&shared.heading, shared.body);
            }
            code += &printer.text.layout(top, 0);
            let reports = text::words(&code).any(|word| word == "status");
            Module { code, reports }
        })
    }
}

impl Printer<'_> {
    /// Names and declares the arrays that outlive a kernel.
    fn globals(&mut self, mut arrays: BTreeSet<ArrayId>) -> String {
        arrays.retain(|&id| id > OUTPUT && self.unit.array(id).space == Space::Global);
        self.arrays.insert(INPUT, "input".to_owned());
        self.arrays.insert(OUTPUT, "output".to_owned());
        let mut declarations = String::new();
        let mut written = Vec::new();
        for id in arrays {
            let declarator = self.declare(id);
            let Some(contents) = &self.unit.array(id).contents else {
                written.push(declarator);
                continue;
            };
            let entries: Vec<_> = contents.iter().map(|&entry| (entry as i32).to_string()).collect();
            declarations += &text::wrapped(&format!("__device__ const int {declarator}={{"), &entries, "};");
        }
        if !written.is_empty() {
            declarations += &text::wrapped("__device__ __align__(16) word ", &written, ";");
        }
        declarations
    }

    /// Brings an array into scope, and gives its name and size.
    fn declare(&mut self, id: ArrayId) -> String {
        let name = self.names.take(&self.unit.array(id).name);
        self.arrays.insert(id, name.clone());
        if self.is_scalar(id) { name } else { format!("{name}[{}]", self.unit.array(id).words.max(1)) }
    }

    fn is_scalar(&self, id: ArrayId) -> bool {
        let array = self.unit.array(id);
        id > OUTPUT && array.words == 1 && array.contents.is_none()
    }
}
