//! Finds where a learner compares a label with `3` and not with `bits(3)`.
//!
//! A label is a raw integer, and `3` is the real 3.0, so the two are never equal. Whole buffers are followed here, in
//! no order of time, which is why this gives warnings and not errors.

use super::CLASSES;
use rung_lang::program::{Constant, Instruction, Node, ProcId, Root, each_node};
use rung_lang::source::Span;
use rung_lang::{Op, Predicate, Program};
use rustc_hash::{FxHashMap, FxHashSet};

/// Pixels are often 0 or 1, so a comparison with those may be meant.
const LEAST_SUSPECT: f32 = 2.0;

/// A buffer, or a view or a temporary of one procedure.
type Store = (Option<ProcId>, Root);

/// Where words may be copied, and what is put there in the first place.
#[derive(Default)]
struct Flow {
    copies: FxHashMap<Store, Vec<Store>>,
    received: Vec<Store>,
    class_numbers: Vec<Store>,
    raw_classes: Vec<Store>,
    comparisons: Vec<Comparison>,
    /// Those that hold a class as a real just now.
    numbered_temporaries: FxHashSet<Root>,
}

struct Comparison {
    span: Span,
    /// Each with whether it is a temporary that holds a class as a real.
    sides: [(Store, bool); 2],
}

/// Each place once, in the order of the source.
pub fn mistaken_comparisons(program: &Program) -> Vec<Span> {
    let mut flow = Flow::default();
    for (id, proc) in program.each_proc() {
        each_node(&proc.body, &mut |node| flow.add(id, node));
    }
    let received = flow.reached_from(&flow.received);
    let numbers = flow.reached_from(&flow.class_numbers);
    // A pool of constants may hold the classes in both forms.
    let raw = flow.reached_from(&flow.raw_classes);
    let may_be_right = |store: &Store| received.contains(store) || raw.contains(store);
    let is_label = |(store, _): &(Store, bool)| received.contains(store);
    let is_number = |(store, is_fresh): &(Store, bool)| *is_fresh || numbers.contains(store) && !may_be_right(store);
    let mut spans = Vec::new();
    for Comparison { span, sides: [left, right] } in &flow.comparisons {
        if is_label(left) && is_number(right) || is_label(right) && is_number(left) {
            spans.push(*span);
        }
    }
    spans.sort();
    spans.dedup();
    spans
}

fn store(proc: ProcId, root: Root) -> Store {
    (Some(proc).filter(|_| !matches!(root, Root::Buffer(_))), root)
}

fn is_class_as_real(constant: &Constant) -> bool {
    match constant {
        Constant::Integer(_) => true,
        Constant::Cell(cell) => {
            let value = f32::from_bits(*cell);
            value.fract() == 0.0 && (LEAST_SUSPECT..CLASSES as f32).contains(&value)
        }
        _ => false,
    }
}

/// The bits of 0 are the same in both forms, and so say nothing.
fn is_raw_class(constant: &Constant) -> bool {
    match constant {
        Constant::Raw(_) => true,
        Constant::Cell(cell) => (1..CLASSES as u32).contains(cell),
        _ => false,
    }
}

impl Flow {
    fn add(&mut self, proc: ProcId, node: &Node) {
        match node {
            Node::Instruction(instruction) => self.add_instruction(proc, instruction),
            Node::Call(call) => {
                for (position, view) in (0..).zip(&call.views) {
                    let outer = store(proc, view.root);
                    let inner = store(call.callee, Root::Argument(position));
                    self.copies.entry(outer).or_default().push(inner);
                    self.copies.entry(inner).or_default().push(outer);
                }
            }
            _ => {}
        }
    }

    fn add_instruction(&mut self, proc: ProcId, instruction: &Instruction) {
        let Some(target) = instruction.target().map(|place| place.root) else { return };
        let source = |position: usize| instruction.sources()[position].root;
        if let Op::Cmp(Predicate::Eq | Predicate::Ne) = instruction.op {
            let side = |root: Root| (store(proc, root), self.numbered_temporaries.contains(&root));
            self.comparisons.push(Comparison { span: instruction.span, sides: [side(source(0)), side(source(1))] });
        }
        let is_number = instruction.constant.as_deref().is_some_and(is_class_as_real);
        let is_raw = instruction.constant.as_deref().is_some_and(is_raw_class);
        match (target, instruction.op) {
            (Root::Temporary(_), _) if is_number => drop(self.numbered_temporaries.insert(target)),
            (Root::Temporary(_), _) => drop(self.numbered_temporaries.remove(&target)),
            (_, Op::Recv | Op::Input) => self.received.push(store(proc, target)),
            (_, Op::Copy) => self.copies.entry(store(proc, source(0))).or_default().push(store(proc, target)),
            _ if is_number => self.class_numbers.push(store(proc, target)),
            _ if is_raw => self.raw_classes.push(store(proc, target)),
            _ => {}
        }
    }

    fn reached_from(&self, starts: &[Store]) -> FxHashSet<Store> {
        let mut reached = FxHashSet::default();
        let mut waiting = starts.to_vec();
        while let Some(store) = waiting.pop() {
            if reached.insert(store) {
                waiting.extend(self.copies.get(&store).into_iter().flatten());
            }
        }
        reached
    }
}
