//! What an elaboration has used of its limits. Wide values cost more than narrow ones, in steps and in bytes.

use crate::affine::{Index, Test};
use crate::diagnostic::{Cause, Diagnostic, Result};
use crate::limits;
use crate::program::{Constant, LoopKind, Node, Ramp};

#[derive(Clone, Default)]
pub struct Meter {
    nodes: usize,
    evaluations: usize,
    bytes: usize,
}

impl Meter {
    pub fn grow(&mut self, nodes: usize) -> Result<()> {
        self.nodes = self.nodes.saturating_add(nodes);
        if self.nodes > limits::ELABORATED_SIZE {
            return Err(refusal("the program has more than", limits::ELABORATED_SIZE, "nodes once unrolled"));
        }
        Ok(())
    }

    #[inline]
    pub fn spend(&mut self, evaluations: usize) -> Result<()> {
        self.evaluations = self.evaluations.saturating_add(evaluations);
        if self.evaluations > limits::EVALUATIONS {
            return Err(refusal("elaboration takes more than", limits::EVALUATIONS, "steps"));
        }
        Ok(())
    }

    /// Refuses now what would be refused after so many more steps.
    pub fn foresee(&self, evaluations: u64) -> Result<()> {
        self.clone().spend(usize::try_from(evaluations).unwrap_or(usize::MAX))
    }

    /// For memory that stays taken until elaboration ends.
    pub fn keep(&mut self, bytes: usize) -> Result<()> {
        self.bytes += bytes;
        if self.bytes > limits::PROGRAM_BYTES {
            return Err(refusal("the program takes more than", limits::PROGRAM_BYTES, "bytes once unrolled"));
        }
        Ok(())
    }

    /// The nodes inside it have been counted already.
    pub fn add(&mut self, node: &Node) -> Result<()> {
        self.grow(1).and_then(|()| self.keep(size_of::<Node>() + bytes_outside(node)))
    }
}

#[cold]
fn refusal(before: &str, limit: usize, after: &str) -> Diagnostic {
    let error = Cause::Limit.error(format!("{before} {limit} {after}"));
    error.hint("write `for` instead of `unroll`, and pass offsets as views, not constants")
}

pub fn term_bytes(index: &Index) -> usize {
    size_of_val(index.terms())
}

fn bytes_outside(node: &Node) -> usize {
    let places =
        size_of_val(node.places()) + node.places().iter().map(|place| term_bytes(&place.offset)).sum::<usize>();
    let others = match node {
        Node::Instruction(instruction) => instruction.constant.as_deref().map_or(0, constant_bytes),
        Node::Skip { words, .. } => term_bytes(words),
        Node::Loop(repeat) => match &repeat.kind {
            LoopKind::Written(index) => term_bytes(&repeat.trips) + size_of_val(&**index) + term_bytes(&index.1),
            _ => term_bytes(&repeat.trips),
        },
        Node::If { test, .. } => {
            // A test has about one connective for each comparison.
            let mut bytes = 0;
            test.each_value(&mut |value| bytes += 2 * size_of::<Test>() + term_bytes(value));
            bytes
        }
        Node::Mode { arms, .. } => size_of_val(&arms[..]),
        Node::Call(call) => {
            size_of_val(&call.scalars[..])
                + call.scalars.iter().map(term_bytes).sum::<usize>()
                + size_of_val(&call.statics[..])
        }
        Node::Let { value, .. } => size_of_val(&**value) + value.operands().map(term_bytes).sum::<usize>(),
        Node::Claim(claim) => {
            let forms = [&claim.value, &claim.low].into_iter().chain(&claim.high);
            size_of_val(&**claim) + size_of_val(&claim.copy[..]) + forms.map(term_bytes).sum::<usize>()
        }
        Node::Block(_) | Node::Declare(_) => 0,
    };
    places + others
}

fn constant_bytes(constant: &Constant) -> usize {
    let mut bytes = size_of::<Constant>() + if let Constant::Real(ramp) = constant { ramp_bytes(ramp) } else { 0 };
    constant.each_value(&mut |value| bytes += term_bytes(value));
    bytes
}

fn ramp_bytes(ramp: &Ramp) -> usize {
    if let Ramp::Binary(_, a, b) = ramp { 2 * size_of::<Ramp>() + ramp_bytes(a) + ramp_bytes(b) } else { 0 }
}
