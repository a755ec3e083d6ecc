//! Which parts of a block's work may run side by side, on different warps, between the same two barriers.

use crate::analysis::dependence;
use crate::ir::*;

/// Phases that are ordered together. The comparisons grow with the square of this.
const WINDOW: usize = 64;
/// A longer run of statements for one thread stays in one piece.
const RUN: usize = 16;

pub enum Phase {
    /// For one thread.
    Alone(Vec<Stmt>),
    /// One parallel loop.
    Shared(Stmt),
}

/// Work that needs no barrier within it.
#[derive(Default)]
pub struct Stage {
    /// In order, for one thread.
    pub alone: Vec<Stmt>,
    pub shared: Vec<Loop>,
}

/// Puts each phase in the first stage that its dependences allow.
pub fn stages(unit: &Unit, phases: Vec<Phase>) -> Vec<Stage> {
    let (mut stages, mut phases) = (Vec::<Stage>::new(), phases.into_iter().flat_map(Phase::pieces).peekable());
    while phases.peek().is_some() {
        let (window, first) = (phases.by_ref().take(WINDOW).collect::<Vec<_>>(), stages.len());
        let mut numbers = Vec::new();
        for phase in &window {
            let before = window.iter().zip(&numbers);
            let needed = before.filter(|(other, _)| dependence::conflict(unit, other.body(), phase.body()));
            let one_thread = |other: &Phase| matches!((other, phase), (Phase::Alone(_), Phase::Alone(_)));
            numbers.push(needed.map(|(other, at)| at + usize::from(!one_thread(other))).max().unwrap_or(first));
        }
        for (phase, number) in window.into_iter().zip(numbers) {
            stages.resize_with(stages.len().max(number + 1), Stage::default);
            match phase {
                Phase::Alone(body) => stages[number].alone.extend(body),
                Phase::Shared(Stmt::Loop(repeat)) => stages[number].shared.push(repeat),
                Phase::Shared(_) => unreachable!("only a loop is shared"),
            }
        }
    }
    stages
}

impl Phase {
    fn body(&self) -> &[Stmt] {
        match self {
            Phase::Alone(body) => body,
            Phase::Shared(repeat) => std::slice::from_ref(repeat),
        }
    }

    fn pieces(self) -> Vec<Phase> {
        match self {
            Phase::Alone(body) if body.len() <= RUN => body.into_iter().map(|stmt| Phase::Alone(vec![stmt])).collect(),
            whole => vec![whole],
        }
    }
}
