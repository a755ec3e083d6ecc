//! Where each array lies: global ones in one arena, and shared ones in the memory of their block.

use crate::ir::*;
use memmap2::{MmapMut, MmapOptions};
use rung_lang::{Cause, Result};

/// Words in a cache line. The first line of the arena holds the `Status` words.
const LINE: i64 = 16;
/// Words that a thread of a GPU can load at once.
pub const VECTOR: i64 = 4;

#[derive(Default)]
pub struct Layout {
    offsets: Vec<Option<i64>>,
    words: i64,
}

/// Zeroed words that take memory only where they are touched.
pub struct Arena(MmapMut);

impl Layout {
    /// Places the arrays that a routine names, and gives the words of shared memory that it needs.
    pub fn place(&mut self, unit: &Unit, body: &[Stmt]) -> i64 {
        self.offsets.resize(unit.arrays.len(), None);
        let mut shared = 0;
        let mut place = |id: ArrayId| {
            let (array, offset) = (unit.array(id), &mut self.offsets[id.0 as usize]);
            if id > OUTPUT && array.space != Space::Private && offset.is_none() {
                let (top, line) =
                    if array.space == Space::Shared { (&mut shared, VECTOR) } else { (&mut self.words, LINE) };
                let start = if array.words >= line { (*top + line - 1) / line * line } else { *top };
                *offset = Some(start + if array.space == Space::Shared { 0 } else { LINE });
                *top = start + array.words;
            }
        };
        for stmt in body {
            stmt.each_cell(&mut |cell, _| place(cell.array));
            stmt.each_form(&mut |form| tables(unit, form, &mut place));
        }
        shared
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
        placed.filter_map(|(offset, array)| Some(((*offset)? as usize, array.contents.as_deref()?)))
    }

    pub fn arena(&self, unit: &Unit) -> Result<Arena> {
        let bytes = 4 * self.words();
        let memory = MmapOptions::new().len(bytes).no_reserve_swap().map_anon();
        let memory =
            memory.map_err(|error| Cause::Limit.error(format!("cannot get {bytes} bytes of memory: {error}")))?;
        let mut arena = Arena(memory);
        prefer_huge_pages(arena.words());
        for (offset, contents) in self.constants(unit) {
            arena.words()[offset..][..contents.len()].copy_from_slice(contents);
        }
        Ok(arena)
    }
}

impl Arena {
    pub fn words(&mut self) -> &mut [u32] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

/// The length to give rows in shared memory: an odd number of vectors, so that each row starts on one, and threads
/// that are a row apart use different banks.
pub fn shared_row(words: i64) -> i64 {
    (((words + VECTOR - 1) / VECTOR) | 1) * VECTOR
}

/// Faulting in small pages can take longer than the run. Vast memory is left alone, since it may be used sparsely.
pub fn prefer_huge_pages(words: &mut [u32]) {
    #[cfg(target_os = "linux")]
    if (1 << 20..1 << 30).contains(&words.len()) {
        let start = words.as_ptr().align_offset(1 << 16);
        let pages = &mut words[start..];
        // SAFETY: the memory is ours, and this advice changes none of it. Only speed depends on its success.
        unsafe { libc::madvise(pages.as_mut_ptr().cast(), size_of_val(pages), libc::MADV_HUGEPAGE) };
    }
}

fn tables(unit: &Unit, form: &Form, visit: &mut impl FnMut(ArrayId)) {
    for definition in form.vars().map(|var| unit.vars.definition(var)) {
        if let Definition::Lookup(array, _) = definition {
            visit(*array);
        }
        definition.operands().for_each(|operand| tables(unit, operand, visit));
    }
}
