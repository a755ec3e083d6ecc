//! Drops work that nothing uses, and work that was done before.

use crate::values::{Id, Value};
use rung_lang::{Op, Word};
use rustc_hash::FxHashMap;

/// What may be assumed of the arithmetic. A trace need not name its word.
#[derive(Clone, Copy)]
pub struct Laws(pub Option<Word>);

impl Laws {
    /// Whether the operands of a chain of this opcode may be taken in any order and grouping. Under `f32` even their
    /// order decides which NaN comes out.
    pub fn regroups(self, op: Op) -> bool {
        let is_integer = matches!(self.0, Some(Word::I8 | Word::I32));
        matches!(op, Op::And | Op::Or | Op::Xor) || (op == Op::Add && is_integer)
    }

    /// For an opcode that regroups, the operand that a constant makes its result equal to.
    fn side_that_decides(self, op: Op, operands: [&Value; 2]) -> Option<usize> {
        (0..2).filter(|side| operands[*side].op == Op::Set).find_map(|side| match operands[side].constant {
            0 if op == Op::And => Some(side),
            0 => Some(1 - side),
            // Without a word, -1 might be a float, which has other bits.
            u32::MAX if op == Op::And && self.0.is_some() => Some(1 - side),
            _ => None,
        })
    }

    /// Whether a line matters even if nothing reads its result. An integer division may stop the run.
    fn has_effect(self, op: Op) -> bool {
        is_transfer(op) || (op == Op::Div && self.0 != Some(Word::F32))
    }
}

fn is_transfer(op: Op) -> bool {
    matches!(op, Op::Input | Op::Output | Op::Recv | Op::Send)
}

/// The values that an effect depends on, and the position that each had.
pub fn without_dead(values: &[Value], laws: Laws) -> (Vec<Value>, Vec<Id>) {
    let mut is_live: Vec<bool> = values.iter().map(|value| laws.has_effect(value.op)).collect();
    for (id, value) in values.iter().enumerate().rev() {
        if is_live[id] {
            for source in value.sources() {
                is_live[*source as usize] = true;
            }
        }
    }
    let mut new_ids = vec![0; values.len()];
    let mut live = Vec::new();
    let mut old_ids = Vec::new();
    for (id, value) in values.iter().enumerate().filter(|(id, _)| is_live[*id]) {
        new_ids[id] = live.len() as Id;
        live.push(value.with_sources(|source| new_ids[source as usize]));
        old_ids.push(id as Id);
    }
    (live, old_ids)
}

/// For each value, the first that is the same word: what it is a copy of, or an equal constant.
pub fn originals(values: &[Value]) -> Vec<Id> {
    let mut constants = FxHashMap::default();
    let mut originals: Vec<Id> = Vec::with_capacity(values.len());
    for (id, value) in (0..).zip(values) {
        originals.push(match value.op {
            Op::Copy => originals[value.sources[0] as usize],
            Op::Set => *constants.entry(value.constant).or_insert(id),
            _ => id,
        });
    }
    originals
}

/// Reads the first result of each computation in place of its repeats, and an operand in place of a result that must
/// equal it. None if there is no such work.
pub fn without_repeats(values: &[Value], laws: Laws) -> Option<Vec<Value>> {
    let mut originals = originals(values);
    let mut stand_ins: Vec<Id> = (0..values.len() as Id).collect();
    let mut computations = FxHashMap::default();
    let mut has_repeats = false;
    let mut merged = values.to_vec();
    for (id, value) in merged.iter_mut().enumerate() {
        *value = value.with_sources(|source| stand_ins[source as usize]);
        if value.op == Op::Copy {
            originals[id] = originals[value.sources[0] as usize];
        }
        if matches!(value.op, Op::Copy | Op::Set) || is_transfer(value.op) {
            continue;
        }
        let mut computation = value.with_sources(|source| originals[source as usize]);
        let mut stand_in = None;
        if laws.regroups(value.op) {
            let operands = [0, 1].map(|side| &values[computation.sources[side] as usize]);
            stand_in = laws.side_that_decides(value.op, operands).map(|side| value.sources[side]);
            computation.sources[..2].sort_unstable();
        }
        let stand_in = stand_in.unwrap_or_else(|| *computations.entry(computation).or_insert(id as Id));
        if stand_in != id as Id {
            stand_ins[id] = stand_in;
            originals[id] = originals[stand_in as usize];
            // Nothing reads it now, and as a copy it has no effect.
            *value = Value { op: Op::Copy, sources: [stand_in, 0, 0], constant: 0 };
            has_repeats = true;
        }
    }
    has_repeats.then(|| without_dead(&merged, laws).0)
}
