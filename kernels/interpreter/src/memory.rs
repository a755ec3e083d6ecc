//! Where cells are kept: in an array, or in a hash table if the buffers are too large for one.

use bytemuck::Pod;
use rung_lang::{Cause, Result};
use rustc_hash::FxHashMap;

/// The largest array of cells. The system backs only the pages that a run touches.
pub const DENSE_BYTES: u64 = 1 << 33;
/// The cells that a run may write when its buffers are larger than that.
pub const SPARSE_CELLS: usize = 1 << 24;

pub trait Memory<V> {
    fn get(&self, address: i64) -> V;
    fn set(&mut self, address: i64, value: V);

    fn check(&self) -> Result<()> {
        Ok(())
    }
}

pub struct Sparse<V>(pub FxHashMap<i64, V>);

/// An array of cells, none of which straddles two cache lines.
pub struct Dense<T, const N: usize>(Vec<T>);

impl<T: Pod, const N: usize> Dense<T, N> {
    pub fn new(cells: u64) -> Option<Self> {
        if cells > DENSE_BYTES / size_of::<[T; N]>() as u64 {
            return None;
        }
        // One more, to leave room for alignment.
        let cells = usize::try_from(cells).ok()? + 1;
        rung_lang::memory::optional(|| bytemuck::try_zeroed_vec(cells * N)).ok().map(Dense)
    }

    pub fn cells(&mut self) -> &mut [[T; N]] {
        let padding = self.0.as_ptr().align_offset(size_of::<[T; N]>()).min(N);
        self.0[padding..].as_chunks_mut().0
    }
}

impl<V: Pod> Memory<V> for &mut [V] {
    #[inline(always)]
    fn get(&self, address: i64) -> V {
        self[address as usize]
    }

    #[inline(always)]
    fn set(&mut self, address: i64, value: V) {
        self[address as usize] = value;
    }
}

impl<V: Pod> Memory<V> for Sparse<V> {
    fn check(&self) -> Result<()> {
        if self.0.len() <= SPARSE_CELLS {
            return Ok(());
        }
        let message =
            format!("the buffers are too large to hold, and the run writes over {SPARSE_CELLS} of their cells");
        let hint = format!("a run holds at most {} GiB of buffers", DENSE_BYTES >> 30);
        Err(Cause::Limit.error(message).hint(hint))
    }

    fn get(&self, address: i64) -> V {
        self.0.get(&address).copied().unwrap_or(V::zeroed())
    }

    fn set(&mut self, address: i64, value: V) {
        self.0.insert(address, value);
    }
}
