//! The loop nests that both back ends work on.
//!
//! Against a `Program`: calls are inlined, temporaries are expression trees, tapes and tables are
//! arrays, and every array has storage of its own, so two accesses can meet only if they name the
//! same array.

mod print;
mod rewrite;
mod vars;
mod visit;

pub use rewrite::Rewrite;
pub use rung_lang::affine::{Form, Interval, Var};
pub use vars::{Definition, Vars};
pub use visit::{any, counters, each, each_outermost_loop, has_call, written_arrays};

use rung_lang::program::Name;
use rung_lang::source::Span;
use rung_lang::{Op, Word};
use std::sync::Arc;

pub struct Unit {
    pub word: Word,
    pub vars: Vars,
    pub arrays: Vec<Array>,
    /// The procedures that are too large to inline, callees first.
    pub functions: Vec<Function>,
    /// The size of the part of the arena in which arrays have a `start`.
    pub fixed_words: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ArrayId(pub u32);

pub const INPUT: ArrayId = ArrayId(0);
/// Each of its cells is written once and never read, so it carries no dependence.
pub const OUTPUT: ArrayId = ArrayId(1);

/// The most that `Unit::fixed_words` may be.
pub const WINDOW_WORDS: i64 = 1 << 44;

#[derive(Clone)]
pub struct Array {
    pub name: Name,
    pub words: i64,
    /// The length of a row, as a hint to the dependence test.
    pub row: i64,
    /// What a constant array holds.
    pub contents: Option<Arc<[u32]>>,
    /// A function names it, so it is never renamed or copied.
    pub pinned: bool,
    /// Where it lies in the arena, if shared nests are told that. Other arrays are placed last.
    pub start: Option<i64>,
    pub space: Space,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    /// One copy for each thread, in registers or on its stack.
    Private,
    /// One copy for each block of a GPU's threads.
    Shared,
}

pub struct Function {
    pub parameters: Vec<Var>,
    pub body: Vec<Stmt>,
    /// Estimated instructions in one call.
    pub work: f64,
}

#[derive(Clone, Debug)]
pub enum Stmt {
    Assign(Cell, Expr),
    Loop(Loop),
    /// Takes the first arm if the form is not negative.
    If(Form, [Vec<Stmt>; 2]),
    Mode(Cell, Vec<Vec<Stmt>>),
    Call(usize, Vec<Form>),
    /// Waits for all threads of the block.
    Barrier,
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub counter: Var,
    pub trips: Form,
    /// Arrays that are unwritten at the start of each iteration and dead at its end.
    pub locals: Vec<ArrayId>,
    pub body: Vec<Stmt>,
    pub style: Style,
    /// Its iterations are known to be independent. Only the GPU back end marks this.
    pub parallel: bool,
    /// It is a `par`, or some iterations of one, so the language's checks have shown them to be
    /// independent. That holds only for this body, inside the same loops.
    pub is_par: bool,
    /// The loop of the source that it comes from, if any.
    pub span: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Rolled,
    Unrolled,
    /// All iterations at once, in a vector with this many lanes. No test inside follows the counter.
    /// The trips of a loop may, and lanes that have made theirs then wait.
    Lanes(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    pub array: ArrayId,
    pub offset: Form,
}

#[derive(Clone, Debug)]
pub enum Expr {
    Load(Cell),
    Bits(u32),
    /// The low bits of an integer.
    Raw(Form),
    /// An integer rounded to `f32`.
    Integer(Form),
    Real(Ramp),
    Apply(Op, Vec<Expr>),
}

/// Computed in `f64`.
pub type Ramp = rung_lang::program::Ramp<Form>;

impl Unit {
    pub fn array(&self, id: ArrayId) -> &Array {
        &self.arrays[id.0 as usize]
    }

    pub fn array_mut(&mut self, id: ArrayId) -> &mut Array {
        &mut self.arrays[id.0 as usize]
    }

    pub fn add_array(&mut self, name: Name, words: i64) -> ArrayId {
        let space = Space::Global;
        self.arrays.push(Array { name, words, row: words, contents: None, pinned: false, start: None, space });
        ArrayId(self.arrays.len() as u32 - 1)
    }

    /// A new array with the name of another.
    pub fn add_array_like(&mut self, id: ArrayId, words: i64) -> ArrayId {
        self.add_array(self.array(id).name.clone(), words)
    }

    /// An array whose cells are those of all arrays with a `start`.
    pub fn add_window(&mut self, name: Name) -> ArrayId {
        let id = self.add_array(name, WINDOW_WORDS);
        self.array_mut(id).pinned = true;
        self.array_mut(id).start = Some(0);
        id
    }

    pub fn add_constants(&mut self, contents: Arc<[u32]>) -> ArrayId {
        let id = self.add_array("constants".into(), contents.len() as i64);
        self.array_mut(id).contents = Some(contents);
        id
    }

    pub fn duplicate(&mut self, id: ArrayId) -> ArrayId {
        self.arrays.push(self.array(id).clone());
        ArrayId(self.arrays.len() as u32 - 1)
    }

    /// Whether a pass may move an array's cells to another array.
    pub fn is_movable(&self, id: ArrayId) -> bool {
        id > OUTPUT && !self.array(id).pinned && self.array(id).contents.is_none()
    }

    /// Whether a cell is in its array at all iterations of the loops around it, whatever tests it
    /// stands under.
    pub fn is_inside(&self, cell: &Cell) -> bool {
        let words = self.array(cell.array).words;
        self.vars.lower(&cell.offset) >= 0 && self.vars.upper(&cell.offset) < words
    }

    /// A loop with a fresh counter and no body yet.
    pub fn new_loop(&mut self, trips: Form, span: Option<Span>) -> Loop {
        Loop {
            counter: self.vars.counter(&trips),
            trips,
            locals: Vec::new(),
            body: Vec::new(),
            style: Style::Rolled,
            parallel: false,
            is_par: false,
            span,
        }
    }

    pub fn change_function(&mut self, id: usize, change: impl FnOnce(&mut Unit, &mut Loop)) {
        let mut body = std::mem::take(&mut self.functions[id].body);
        let [Stmt::Loop(scope)] = &mut body[..] else { unreachable!("a function is one scope") };
        change(self, scope);
        self.functions[id].body = body;
    }

    pub fn empty_scope(&mut self) -> Loop {
        self.scope(Vec::new(), Vec::new())
    }

    /// A loop that runs once, to give arrays a scope.
    pub fn scope(&mut self, locals: Vec<ArrayId>, body: Vec<Stmt>) -> Loop {
        Loop { locals, body, ..self.new_loop(1.into(), None) }
    }
}

impl Loop {
    /// The same loop with no locals and no body.
    pub fn header(&self) -> Loop {
        Loop { trips: self.trips.clone(), locals: Vec::new(), body: Vec::new(), is_par: false, ..*self }
    }

    /// The loop that is this one's whole body.
    pub fn only_child(&self) -> Option<&Loop> {
        match &self.body[..] {
            [Stmt::Loop(inner)] => Some(inner),
            _ => None,
        }
    }

    /// Takes that loop out. There must be one.
    pub fn take_only_child(&mut self) -> Loop {
        match self.body.pop() {
            Some(Stmt::Loop(inner)) if self.body.is_empty() => inner,
            _ => unreachable!("the body is one loop"),
        }
    }

    /// Whether the body is all assignments.
    pub fn is_straight(&self) -> bool {
        self.body.iter().all(|stmt| matches!(stmt, Stmt::Assign(..)))
    }

    pub fn is_vector(&self) -> bool {
        matches!(self.style, Style::Lanes(_))
    }

    pub fn is_innermost(&self) -> bool {
        !any(&self.body, &mut |stmt| matches!(stmt, Stmt::Loop(_) | Stmt::Call(..)))
    }
}
