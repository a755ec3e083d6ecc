//! The elaborated program: the one interface between the language and all that prices or runs it.
//!
//! Loops stay loops, views are flattened to offsets, and every static value is folded. An offset is
//! affine in the variables of its procedure: scalar arguments, loop counters, and values derived
//! from them by a `Let`.

mod claim;
mod constant;
mod node;
mod print;
mod tiles;

pub use claim::{Claim, Claimed};
pub use constant::{Constant, Ramp, Table};
pub use node::{Call, Instruction, Loop, LoopKind, Node, Place, Root, each_node};
pub use tiles::{Across, Along, Home, On, Tile};

use crate::affine::{Index, Interval};
use crate::mesh::Mesh;
use crate::number::Number;
use crate::source::{Sources, Span};
use crate::traced::{Conditions, Int};
use crate::word::Word;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProcId(pub u32);
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BufferId(pub u32);
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TableId(pub u32);

pub type Name = Arc<str>;

#[derive(Clone, Debug)]
pub struct Program {
    pub word: Word,
    pub task: Option<(Name, Span)>,
    pub parameters: Vec<Parameter>,
    /// Callees come before their callers, so the calls form no cycle. The last is the top level,
    /// which begins with every `input` and ends with every `output`.
    pub procs: Vec<Proc>,
    pub buffers: Vec<Buffer>,
    /// The address of each temporary, ascending.
    pub temporaries: Vec<Int>,
    pub tables: Vec<Table>,
    /// What must hold of the traced parameters for the program to keep this form.
    pub conditions: Conditions,
    pub sources: Arc<Sources>,
    /// Only for a tiled program. Its other fields then describe the same computation on one
    /// processor, with `par` read as `for`, and their addresses are not those that are priced.
    pub mesh: Option<Arc<Mesh>>,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Name,
    pub value: Setting,
    /// The values that a search may try: start, excluded end and step.
    pub range: Option<(i64, i64, i64)>,
    /// In place of that, where an end or the step is a real.
    pub real_range: Option<RealRange>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RealRange {
    pub start: f64,
    /// Above the start, and excluded.
    pub end: f64,
    /// Above 0. Without one, any value between the ends will do.
    pub step: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    Number(Number),
    List(Vec<Setting>),
}

/// A procedure at one set of static arguments and one layout of its views.
#[derive(Clone, Debug)]
pub struct Proc {
    pub name: Name,
    pub span: Span,
    /// The first procedure with the same static arguments. The two differ only in the strides of
    /// their views, have the same variables, and are one copy of program text.
    pub original: ProcId,
    pub arguments: Vec<Argument>,
    /// The names of the scalar arguments, which are the first variables: sizes and constants that
    /// follow loop indices.
    pub scalars: Vec<Name>,
    /// For each variable, an interval that holds every value it takes.
    pub ranges: Vec<Interval>,
    pub body: Vec<Node>,
    /// Only where `Settings::levels` asked for it.
    pub template: Option<Box<Template>>,
}

/// What lets a procedure stand for its copies at other static arguments.
#[derive(Clone, Debug, Default)]
pub struct Template {
    /// Of its symbols.
    pub owner: u32,
    /// For each of `Call::statics`, whether the body has a symbol for it. The others must keep
    /// their values.
    pub is_symbol: Vec<bool>,
    /// The first address above its packed buffers, and above its far ones if the program has any.
    pub ends: Vec<Int>,
}

/// A view passed by reference. Its cells are distinct, but two arguments may share cells.
#[derive(Clone, Debug)]
pub struct Argument {
    pub name: Name,
    pub axes: Vec<Axis>,
}

#[derive(Clone, Debug)]
pub struct Axis {
    pub length: Index,
    pub stride: Int,
    pub along: Option<Box<Along>>,
}

#[derive(Clone, Debug)]
pub struct Buffer {
    pub name: Name,
    pub span: Span,
    pub shape: Vec<i64>,
    pub words: Int,
    pub placement: Placement,
    /// Of its first cell. Cells follow in row-major order.
    pub address: Int,
    pub home: Option<Box<Home>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Placement {
    Packed,
    Pinned,
    Far,
}

impl Program {
    /// A program that is all top level, with `vars` variables whose ranges are not yet inferred.
    pub fn flat(word: Word, buffers: Vec<Buffer>, body: Vec<Node>, vars: u32, sources: Arc<Sources>) -> Program {
        Program {
            word,
            task: None,
            parameters: Vec::new(),
            procs: vec![Proc::top_level(ProcId(0), body, vars)],
            buffers,
            temporaries: Vec::new(),
            tables: Vec::new(),
            conditions: Conditions::default(),
            sources,
            mesh: None,
        }
    }

    pub fn main_id(&self) -> ProcId {
        ProcId(self.procs.len() as u32 - 1)
    }

    pub fn main(&self) -> &Proc {
        self.proc(self.main_id())
    }

    pub fn proc(&self, id: ProcId) -> &Proc {
        &self.procs[id.0 as usize]
    }

    pub fn buffer(&self, id: BufferId) -> &Buffer {
        &self.buffers[id.0 as usize]
    }

    pub fn table(&self, id: TableId) -> &Table {
        &self.tables[id.0 as usize]
    }

    /// The procedures with their ids, callees first.
    pub fn each_proc(&self) -> impl DoubleEndedIterator<Item = (ProcId, &Proc)> {
        self.procs.iter().enumerate().map(|(id, proc)| (ProcId(id as u32), proc))
    }

    /// The highest address of any buffer or temporary, used or not.
    pub fn top_address(&self) -> u64 {
        let occupied = self.buffers.iter().map(Buffer::cells).filter(|cells| cells.count() > 0);
        let tops = occupied.map(|cells| cells.high);
        tops.chain(self.temporaries.iter().map(Int::value)).max().unwrap_or(0) as u64
    }
}

impl Proc {
    pub(crate) fn top_level(id: ProcId, body: Vec<Node>, vars: u32) -> Proc {
        Proc {
            name: "(top level)".into(),
            span: Span::default(),
            original: id,
            arguments: Vec::new(),
            scalars: Vec::new(),
            ranges: vec![Interval::point(0); vars as usize],
            body,
            template: None,
        }
    }
}

impl Buffer {
    /// A buffer with one axis, at an address that the caller has worked out.
    pub fn packed(name: &str, span: Span, address: i64, words: i64) -> Buffer {
        Buffer {
            name: name.into(),
            span,
            shape: vec![words],
            words: words.into(),
            placement: Placement::Packed,
            address: address.into(),
            home: None,
        }
    }

    pub fn cells(&self) -> Interval {
        let low = self.address.value();
        Interval { low, high: low + self.words.value() - 1 }
    }

    /// A cell as the source would name it, such as `A[2, 0]`.
    pub fn cell_name(&self, offset: i64) -> String {
        let mut rest = offset;
        let mut subscripts = Vec::new();
        for length in self.shape.iter().rev() {
            subscripts.insert(0, rest.rem_euclid((*length).max(1)).to_string());
            rest = rest.div_euclid((*length).max(1));
        }
        if let Some(home) = &self.home {
            subscripts = home.order.iter().map(|position| subscripts[*position].clone()).collect();
        }
        if subscripts.is_empty() {
            return self.name.to_string();
        }
        format!("{}[{}]", self.name, subscripts.join(", "))
    }
}

impl std::fmt::Display for Setting {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Setting::Number(number) => number.fmt(out),
            Setting::List(items) => {
                let items: Vec<String> = items.iter().map(Setting::to_string).collect();
                write!(out, "[{}]", items.join(", "))
            }
        }
    }
}
