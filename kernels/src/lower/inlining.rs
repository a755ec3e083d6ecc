//! Which procedures are inlined. Only recursion that branches, and the like, is too large for it.

use rung_lang::Program;
use rung_lang::program::{BufferId, Node, ProcId, Root, each_node};
use rustc_hash::FxHashSet;

/// Nodes in the largest recursive procedure that is inlined, its callees included.
const RECURSIVE_SIZE: usize = 250;
/// The same for any other procedure.
const PLAIN_SIZE: usize = 20_000;
/// The same for all procedures, in a program that would otherwise grow too much.
const TINY_SIZE: usize = 16;
/// Nodes that inlining may add to a program.
const GROWTH: usize = 400_000;
/// A procedure shares its nests only if it calls itself from this many places.
const SHARING_CALLS: usize = 3;

pub struct Inlining {
    /// For each procedure.
    pub inlined: Vec<bool>,
    /// The buffers that may be passed to a procedure that is not inlined.
    pub pinned: FxHashSet<BufferId>,
    /// The procedures whose loop nests become calls of shared code.
    pub sharing: FxHashSet<ProcId>,
}

/// A procedure, with the callees that are inlined in it.
struct Expanded {
    size: usize,
    still_calls: bool,
}

/// A recursion shares its nests where it has a buffer of `sharing_words`.
pub fn choose(program: &Program, sharing_words: i64) -> Inlining {
    let (generous, growth) = within(program, RECURSIVE_SIZE, PLAIN_SIZE, sharing_words);
    if growth <= GROWTH {
        return generous;
    }
    let (sparing, _) = within(program, TINY_SIZE, TINY_SIZE, sharing_words);
    sparing
}

/// Also gives the nodes that this adds to the program.
fn within(program: &Program, recursive_size: usize, plain_size: usize, sharing_words: i64) -> (Inlining, usize) {
    let mut result = Inlining { inlined: Vec::new(), pinned: FxHashSet::default(), sharing: FxHashSet::default() };
    let mut expanded: Vec<Expanded> = Vec::new();
    let mut growth = 0usize;
    for (id, proc) in program.each_proc() {
        let mut own = 0usize;
        let mut added = 0usize;
        let mut still_calls = false;
        let mut recursive_calls = 0;
        let mut buffers = Vec::new();
        each_node(&proc.body, &mut |node| {
            own += usize::from(!matches!(node, Node::Claim(_)));
            if let Node::Declare(buffer) = node {
                buffers.push(*buffer);
            }
            let Node::Call(call) = node else { return };
            let callee = call.callee.0 as usize;
            recursive_calls += usize::from(program.proc(call.callee).span == proc.span);
            if result.inlined[callee] {
                added = added.saturating_add(expanded[callee].size);
            }
            if !result.inlined[callee] || expanded[callee].still_calls {
                still_calls = true;
                for view in &call.views {
                    if let Root::Buffer(buffer) = view.root {
                        result.pinned.insert(buffer);
                    }
                }
            }
        });
        buffers.retain(|&buffer| program.buffer(buffer).words.value() >= sharing_words);
        let is_sharing = recursive_calls >= SHARING_CALLS && !buffers.is_empty();
        if is_sharing {
            result.sharing.insert(id);
            result.pinned.extend(buffers);
        }
        let recursive = recursive_calls > 0;
        let size = own.saturating_add(added);
        let limit = if recursive { recursive_size } else { plain_size };
        let inlined = size <= limit && !(recursive && still_calls) && !is_sharing;
        if !inlined || id == program.main_id() {
            growth = growth.saturating_add(added);
        }
        result.inlined.push(inlined);
        expanded.push(Expanded { size, still_calls });
    }
    (result, growth)
}
