//! The elaborated program: the one interface between the language and all that prices or runs it.
//!
//! Loops stay loops, views are flattened to offsets, and every static value is folded. An offset is affine in the
//! variables of its procedure: scalar arguments, loop counters, and values derived from them by a `Let`.

use crate::affine::{Derived, Index, Interval, Test, Var};
use crate::diagnostic::Diagnostic;
use crate::number::Number;
use crate::source::{Sources, Span};
use crate::traced::{Conditions, Int, Scalar};
use crate::word::{Op, Word};
use std::ops::Range;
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
    /// Callees come before their callers, so the calls form no cycle. The last is the top level, which begins with
    /// every `input` and ends with every `output`.
    pub procs: Vec<Proc>,
    pub buffers: Vec<Buffer>,
    /// The address of each temporary, ascending.
    pub temporaries: Vec<Int>,
    pub tables: Vec<Table>,
    /// What must hold of the traced parameters for the program to keep this form.
    pub conditions: Conditions,
    pub sources: Arc<Sources>,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Name,
    pub value: Setting,
    /// The values that a search may try: start, excluded end and step.
    pub range: Option<(i64, i64, i64)>,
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
    /// The first procedure with the same static arguments. The two differ only in the strides of their views, have
    /// the same variables, and are one copy of program text.
    pub original: ProcId,
    pub arguments: Vec<Argument>,
    /// The names of the scalar arguments, which are the first variables: sizes and constants that follow loop indices.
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
    /// For each of `Call::statics`, whether the body has a symbol for it. The others must keep their values.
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Placement {
    Packed,
    Pinned,
    Far,
}

/// The values of a constant that follows loop indices in no affine way.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub entries: Vec<u32>,
    /// Entries that have no value, each run with the reason for its first. A checked program reaches none.
    pub holes: Vec<(Range<usize>, Diagnostic)>,
}

#[derive(Clone, Debug)]
pub enum Node {
    Instruction(Instruction),
    /// Consumes input words.
    Skip {
        words: Index,
        span: Span,
    },
    Loop(Loop),
    If {
        test: Test,
        then: Vec<Node>,
        otherwise: Vec<Node>,
        span: Span,
    },
    /// Reads the selector, a raw integer, and runs the arm with that number. Any other value stops the run.
    Mode {
        selector: Place,
        arms: Vec<Vec<Node>>,
        span: Span,
    },
    Call(Call),
    Block(Vec<Node>),
    /// The buffer is unwritten here, and lives to the end of the list that holds this node.
    Declare(BufferId),
    /// Defines a variable to the end of the list that holds this node.
    Let {
        var: Var,
        value: Box<Derived<Int>>,
        span: Span,
    },
    /// What the static checks must prove. It does nothing in a checked program.
    Claim(Box<Claim>),
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    /// The sources in order, then the target if the opcode writes.
    pub operands: Vec<Place>,
    /// What `set` writes.
    pub constant: Option<Box<Constant>>,
    pub span: Span,
}

/// One cell, or the first cell of a view.
#[derive(Clone, Debug)]
pub struct Place {
    pub root: Root,
    pub offset: Index,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Root {
    Buffer(BufferId),
    /// The first cell of one of the procedure's views. Negative strides give negative offsets from it.
    Argument(u32),
    /// Written and read by consecutive instructions of one statement, and dead after it.
    Temporary(u32),
}

#[derive(Clone, Debug)]
pub enum Constant {
    Cell(u32),
    /// The low bits of an integer, as `Word::wrap` takes them.
    Raw(Index),
    /// An integer rounded to `f32`.
    Integer(Index),
    /// Computed in `f64`, then rounded to `f32`.
    Real(Ramp),
    Table {
        table: TableId,
        entry: Index,
    },
}

/// A real that is affine in the loop indices, with the operations that the source gives.
#[derive(Clone, Debug)]
pub enum Ramp {
    Literal(f64),
    Integer(Index),
    /// `Add`, `Sub`, `Mul` or `Div`.
    Binary(Op, Box<Ramp>, Box<Ramp>),
}

/// Runs its body with `counter` from 0 up to `trips`, which is excluded and may be negative.
#[derive(Clone, Debug)]
pub struct Loop {
    pub counter: Var,
    pub trips: Index,
    pub kind: LoopKind,
    pub body: Vec<Node>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum LoopKind {
    /// A `for`, with the name and value of its index.
    Written(Box<(Name, Index)>),
    /// The last axis of a view that a statement sweeps.
    Elements,
    /// Any other axis of such a view, or an axis of an `input` or `output`. It costs no fetch.
    Rows,
    /// One trip around one copy of an `unroll`, only where `Settings::levels` asked for it.
    Copy { owner: u32, position: i64, copies: Int },
}

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: ProcId,
    pub views: Vec<Place>,
    pub scalars: Vec<Index>,
    /// For a callee with a template, the numbers in its static arguments and then the strides of its views.
    pub statics: Vec<Scalar>,
    pub span: Span,
}

/// `low <= value <= high`, wherever control reaches it.
#[derive(Clone, Debug)]
pub struct Claim {
    pub about: Claimed,
    pub value: Index,
    pub low: Index,
    pub high: Option<Index>,
    /// The indices of the `unroll`s around it, for its error.
    pub copy: Vec<(Name, i64)>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claimed {
    Subscript,
    SliceStart,
    SliceLast,
    SliceLength,
    /// The length of an axis equals the one expected.
    Length,
    MapArgument,
    /// A constant fits the word.
    Constant,
    SkipCount,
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
        let buffers = self.buffers.iter().map(Buffer::cells).filter(|cells| cells.count() > 0).map(|cells| cells.high);
        buffers.chain(self.temporaries.iter().map(Int::value)).max().unwrap_or(0) as u64
    }
}

impl Proc {
    pub(crate) fn top_level(id: ProcId, body: Vec<Node>, vars: u32) -> Proc {
        let (name, ranges) = ("(top level)".into(), vec![Interval::point(0); vars as usize]);
        Proc {
            name,
            span: Span::default(),
            original: id,
            arguments: Vec::new(),
            scalars: Vec::new(),
            ranges,
            body,
            template: None,
        }
    }
}

impl Buffer {
    /// A buffer with one axis, at an address that the caller has worked out.
    pub fn packed(name: &str, span: Span, address: i64, words: i64) -> Buffer {
        let (name, shape, placement) = (name.into(), vec![words], Placement::Packed);
        Buffer { name, span, shape, words: words.into(), placement, address: address.into() }
    }

    pub fn cells(&self) -> Interval {
        Interval { low: self.address.value(), high: self.address.value() + self.words.value() - 1 }
    }

    /// A cell as the source would name it, such as `A[2, 0]`.
    pub fn cell_name(&self, offset: i64) -> String {
        let mut rest = offset;
        let mut subscripts = Vec::new();
        for length in self.shape.iter().rev() {
            subscripts.insert(0, rest.rem_euclid((*length).max(1)).to_string());
            rest = rest.div_euclid((*length).max(1));
        }
        if subscripts.is_empty() { self.name.to_string() } else { format!("{}[{}]", self.name, subscripts.join(", ")) }
    }
}

impl Instruction {
    pub fn sources(&self) -> &[Place] {
        &self.operands[..self.op.reads()]
    }

    pub fn target(&self) -> Option<&Place> {
        self.operands.get(self.op.reads())
    }
}

impl Constant {
    /// The cell written, given the variables' values.
    pub fn evaluate(&self, program: &Program, values: &[i64]) -> u32 {
        match self {
            Constant::Cell(cell) => *cell,
            Constant::Raw(value) => program.word.wrap(value.evaluate(values)),
            Constant::Integer(value) => (value.evaluate(values) as f32).to_bits(),
            Constant::Real(ramp) => (ramp.evaluate(values) as f32).to_bits(),
            Constant::Table { table, entry } => program.table(*table).entries[entry.evaluate(values) as usize],
        }
    }

    pub fn each_value<'a>(&'a self, visit: &mut impl FnMut(&'a Index)) {
        match self {
            Constant::Cell(_) => {}
            Constant::Raw(value) | Constant::Integer(value) | Constant::Table { entry: value, .. } => visit(value),
            Constant::Real(ramp) => ramp.each_value(visit),
        }
    }
}

impl Ramp {
    pub fn evaluate(&self, values: &[i64]) -> f64 {
        match self {
            Ramp::Literal(value) => *value,
            Ramp::Integer(value) => value.evaluate(values) as f64,
            Ramp::Binary(Op::Add, a, b) => a.evaluate(values) + b.evaluate(values),
            Ramp::Binary(Op::Sub, a, b) => a.evaluate(values) - b.evaluate(values),
            Ramp::Binary(Op::Mul, a, b) => a.evaluate(values) * b.evaluate(values),
            Ramp::Binary(_, a, b) => a.evaluate(values) / b.evaluate(values),
        }
    }

    fn each_value<'a>(&'a self, visit: &mut impl FnMut(&'a Index)) {
        match self {
            Ramp::Literal(_) => {}
            Ramp::Integer(value) => visit(value),
            Ramp::Binary(_, a, b) => [a, b].into_iter().for_each(|ramp| ramp.each_value(visit)),
        }
    }
}

impl Node {
    /// The lists of nodes directly inside this one.
    pub fn bodies(&self) -> impl Iterator<Item = &Vec<Node>> {
        let (first, rest): (_, &[Vec<Node>]) = match self {
            Node::Loop(Loop { body, .. }) | Node::Block(body) => (Some(body), &[]),
            Node::If { then, otherwise, .. } => (Some(then), std::slice::from_ref(otherwise)),
            Node::Mode { arms, .. } => (None, arms),
            _ => (None, &[]),
        };
        first.into_iter().chain(rest)
    }

    pub fn bodies_mut(&mut self) -> impl Iterator<Item = &mut Vec<Node>> {
        let (first, rest): (_, &mut [Vec<Node>]) = match self {
            Node::Loop(Loop { body, .. }) | Node::Block(body) => (Some(body), &mut []),
            Node::If { then, otherwise, .. } => (Some(then), std::slice::from_mut(otherwise)),
            Node::Mode { arms, .. } => (None, arms),
            _ => (None, &mut []),
        };
        first.into_iter().chain(rest)
    }

    /// The cells and views that this node itself names.
    pub fn places(&self) -> &[Place] {
        match self {
            Node::Instruction(instruction) => &instruction.operands,
            Node::Mode { selector, .. } => std::slice::from_ref(selector),
            Node::Call(call) => &call.views,
            _ => &[],
        }
    }

    /// Blocks and declarations have no span of their own.
    pub fn span(&self) -> Option<Span> {
        match self {
            Node::Instruction(Instruction { span, .. })
            | Node::Loop(Loop { span, .. })
            | Node::Call(Call { span, .. })
            | Node::Skip { span, .. }
            | Node::If { span, .. }
            | Node::Mode { span, .. }
            | Node::Let { span, .. } => Some(*span),
            Node::Claim(claim) => Some(claim.span),
            Node::Block(_) | Node::Declare(_) => None,
        }
    }
}

/// Visits every node of a list in program order, each before those inside it. Calls are not followed.
pub fn each_node<'a>(nodes: &'a [Node], visit: &mut impl FnMut(&'a Node)) {
    for node in nodes {
        visit(node);
        node.bodies().for_each(|body| each_node(body, visit));
    }
}

impl Claim {
    /// The error for a point at which the claim fails, given a way to evaluate there.
    pub fn failure(&self, evaluate: impl Fn(&Index) -> i64) -> Diagnostic {
        use crate::diagnostic::Cause::{Bounds, Shape, Value};
        let (value, low) = (evaluate(&self.value), evaluate(&self.low));
        let high = self.high.as_ref().map_or(0, &evaluate);
        let range = format!("{low}..{}", i128::from(high) + 1);
        let shorten = "the end of a range is excluded; cut a ragged edge short with `min`";
        let (cause, message, hint) = match self.about {
            Claimed::Subscript => (Bounds, format!("index {value} is outside {range}"), shorten),
            Claimed::SliceStart => (Bounds, format!("this slice starts at {value}, outside its axis"), shorten),
            Claimed::SliceLast => (Bounds, format!("this slice reaches index {value}, outside its axis"), shorten),
            Claimed::SliceLength => {
                (Bounds, "this slice ends before it starts".to_owned(), "to go backwards, give a step such as `by -1`")
            }
            Claimed::Length => (
                Shape,
                format!("shapes differ: this has length {value} where {low} is expected"),
                "slice both sides to the same shape; only single cells and constants are broadcast",
            ),
            Claimed::MapArgument => (
                Bounds,
                format!("the map's argument {value} is outside {range}"),
                "a map permutes `0..n`: add any offset outside it",
            ),
            Claimed::Constant => (
                Value,
                format!("the constant {value} does not fit the word"),
                "reduce it with `%`, or use a wider word",
            ),
            Claimed::SkipCount => {
                (Bounds, format!("cannot skip {value} words"), "a tape only moves forward; write `max(0, ...)`")
            }
        };
        let error = cause.error(message).at(self.span).hint(hint);
        self.copy.iter().rev().fold(error, |error, (name, value)| error.when(name, value))
    }
}

impl std::fmt::Display for Setting {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Setting::Number(number) => number.fmt(out),
            Setting::List(items) => {
                write!(out, "[{}]", items.iter().map(Setting::to_string).collect::<Vec<_>>().join(", "))
            }
        }
    }
}
