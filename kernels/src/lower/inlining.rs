//! Which procedures are inlined. Only recursion that branches, and the like, is too large for it.

use rung_lang::Program;
use rung_lang::program::{BufferId, Node, Root, each_node};
use rustc_hash::FxHashSet;

/// Nodes in the largest recursive procedure that is inlined, its callees included.
const RECURSIVE_SIZE: usize = 250;
/// The same for any other procedure.
const PLAIN_SIZE: usize = 20_000;
/// Nodes that inlining may add to a program.
const GROWTH: usize = 400_000;

pub struct Inlining {
    /// For each procedure.
    pub inlined: Vec<bool>,
    /// The buffers that may be passed to a procedure that is not inlined.
    pub pinned: FxHashSet<BufferId>,
}

pub fn choose(program: &Program) -> Inlining {
    let (inlining, growth) = within(program, RECURSIVE_SIZE, PLAIN_SIZE);
    if growth <= GROWTH { inlining } else { within(program, 16, 16).0 }
}

fn within(program: &Program, recursive_size: usize, plain_size: usize) -> (Inlining, usize) {
    let mut result = Inlining { inlined: Vec::new(), pinned: FxHashSet::default() };
    let (mut sizes, mut makes_calls, mut growth) = (Vec::<usize>::new(), Vec::<bool>::new(), 0usize);
    for proc in &program.procs {
        let (mut own, mut added, mut calls, mut recursive) = (0usize, 0usize, false, false);
        each_node(&proc.body, &mut |node| {
            own += usize::from(!matches!(node, Node::Claim(_)));
            let Node::Call(call) = node else { return };
            let callee = call.callee.0 as usize;
            recursive |= program.proc(call.callee).span == proc.span;
            added = added.saturating_add(if result.inlined[callee] { sizes[callee] } else { 0 });
            if !result.inlined[callee] || makes_calls[callee] {
                calls = true;
                result.pinned.extend(call.views.iter().filter_map(|view| match view.root {
                    Root::Buffer(id) => Some(id),
                    _ => None,
                }));
            }
        });
        let size = own.saturating_add(added);
        let inlined = if recursive { !calls && size <= recursive_size } else { size <= plain_size };
        if !inlined || sizes.len() + 1 == program.procs.len() {
            growth = growth.saturating_add(added);
        }
        result.inlined.push(inlined);
        sizes.push(size);
        makes_calls.push(calls);
    }
    (result, growth)
}
