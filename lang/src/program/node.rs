//! The statements of a procedure.

use super::{Across, BufferId, Claim, Constant, Name, On, ProcId};
use crate::affine::{Derived, Index, Test, Var};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::traced::{Int, Scalar};
use crate::word::Op;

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
    /// Reads the selector, a raw integer, and runs the arm with that number. Any other value stops
    /// the run.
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
    /// The rest of the list that holds this node runs on another tile. That changes no value.
    On(Box<On>),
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
    /// Only in a spread buffer, or in a view that spans its tiles.
    pub across: Option<Box<Across>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Root {
    Buffer(BufferId),
    /// The first cell of one of the procedure's views. Negative strides give negative offsets from
    /// it.
    Argument(u32),
    /// Written and read by consecutive instructions of one statement, and dead after it.
    Temporary(u32),
}

/// Runs its body with `counter` from 0 up to `trips`, which is excluded and may be negative.
#[derive(Clone, Debug)]
pub struct Loop {
    pub counter: Var,
    pub trips: Index,
    pub kind: LoopKind,
    /// A `par`. In a checked program, no iteration writes a cell that another touches.
    pub is_parallel: bool,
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
    /// For a callee with a template, the numbers in its static arguments and then the strides of
    /// its views.
    pub statics: Vec<Scalar>,
    pub span: Span,
}

impl Place {
    pub fn new(root: Root, offset: Index) -> Place {
        Place { root, offset, across: None }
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

    pub fn places_mut(&mut self) -> &mut [Place] {
        match self {
            Node::Instruction(instruction) => &mut instruction.operands,
            Node::Mode { selector, .. } => std::slice::from_mut(selector),
            Node::Call(call) => &mut call.views,
            _ => &mut [],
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
            Node::On(on) => Some(on.span),
            Node::Claim(claim) => Some(claim.span),
            Node::Block(_) | Node::Declare(_) => None,
        }
    }
}

impl Diagnostic {
    /// Sets the place to that of a node, unless a more exact one is known.
    pub(crate) fn at_node(self, node: &Node) -> Diagnostic {
        self.at(node.span().unwrap_or_default())
    }
}

/// Visits every node of a list in program order, each before those inside it. Calls are not
/// followed.
pub fn each_node<'a>(nodes: &'a [Node], visit: &mut impl FnMut(&'a Node)) {
    for node in nodes {
        visit(node);
        node.bodies().for_each(|body| each_node(body, visit));
    }
}
