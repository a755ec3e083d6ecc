//! Where each array lies: global ones in one arena, and shared ones in the memory of their block.

use crate::ir::*;
use rustc_hash::FxHashSet;

/// Words in a cache line. The first line of the arena holds the `Status` words.
pub const LINE: i64 = 16;
/// Words that a thread of a GPU can load at once.
pub const VECTOR: i64 = 4;
/// On the host, lanes up to this many cells apart are moved as whole vectors and shuffled, which is
/// faster than a gather.
pub const SPACED: i64 = 4;

#[derive(Default)]
pub struct Layout {
    offsets: Vec<Option<i64>>,
    words: i64,
}

impl Layout {
    /// Places the arrays that a routine names.
    pub fn place(&mut self, unit: &Unit, body: &[Stmt]) {
        self.offsets.resize(unit.arrays.len(), None);
        self.words = self.words.max(unit.fixed_words);
        let mut shared = 0;
        for id in arrays(unit, body) {
            let array = unit.array(id);
            let offset = &mut self.offsets[id.0 as usize];
            if id <= OUTPUT || offset.is_some() {
                continue;
            }
            match array.space {
                Space::Global => {
                    let start = array.start.unwrap_or_else(|| take(&mut self.words, array.words, LINE));
                    *offset = Some(LINE + start);
                }
                Space::Shared => *offset = Some(take(&mut shared, array.words, VECTOR)),
                Space::Private => {}
            }
        }
    }

    pub fn offset(&self, array: ArrayId) -> i64 {
        self.offsets[array.0 as usize].expect("the array is placed")
    }

    /// The size of the arena.
    pub fn words(&self) -> usize {
        (self.words + LINE) as usize
    }

    /// What the arena must hold before a run, and where.
    pub fn constants<'a>(&'a self, unit: &'a Unit) -> impl Iterator<Item = (usize, &'a [u32])> {
        let placed = self.offsets.iter().zip(&unit.arrays);
        placed.filter_map(|(offset, array)| {
            let contents = array.contents.as_deref()?;
            Some(((*offset)? as usize, contents))
        })
    }
}

/// Gives an array its place before any routine is placed, if there is room.
pub fn fix(unit: &mut Unit, id: ArrayId) {
    let words = unit.array(id).words;
    if unit.fixed_words + words + LINE < WINDOW_WORDS {
        unit.array_mut(id).start = Some(take(&mut unit.fixed_words, words, LINE));
    }
}

/// The shared memory that `place` gives to a kernel.
pub fn shared_words(unit: &Unit, body: &[Stmt]) -> i64 {
    let mut top = 0;
    for array in arrays(unit, body).into_iter().map(|id| unit.array(id)) {
        if array.space == Space::Shared {
            take(&mut top, array.words, VECTOR);
        }
    }
    top
}

/// Those that statements name, in the order of their first use.
pub fn arrays(unit: &Unit, body: &[Stmt]) -> Vec<ArrayId> {
    let mut seen = FxHashSet::default();
    let mut arrays = Vec::new();
    let mut note = |id: ArrayId| {
        if seen.insert(id) {
            arrays.push(id);
        }
    };
    for stmt in body {
        stmt.each_cell(&mut |cell, _| note(cell.array));
        stmt.each_form(&mut |form| tables(unit, form, &mut note));
    }
    arrays
}

/// Gives where so many words start above `top`, and raises it. They are aligned if they are at
/// least that many.
fn take(top: &mut i64, words: i64, alignment: i64) -> i64 {
    let aligned = (*top + alignment - 1) / alignment * alignment;
    let start = if words >= alignment { aligned } else { *top };
    *top = start + words;
    start
}

/// The length to give rows in shared memory: an odd number of vectors, so that each row starts on
/// one, and threads that are a row apart use different banks.
pub fn shared_row(words: i64) -> i64 {
    (((words + VECTOR - 1) / VECTOR) | 1) * VECTOR
}

fn tables(unit: &Unit, form: &Form, visit: &mut impl FnMut(ArrayId)) {
    for definition in form.vars().map(|var| unit.vars.definition(var)) {
        if let Definition::Lookup(array, _) = definition {
            visit(*array);
        }
        for operand in definition.operands() {
            tables(unit, operand, visit);
        }
    }
}
