//! The sets of columns that give each label's parity, by elimination over GF(2).
//!
//! They are one set plus any sum of a basis of the kernel, which has a vector for each column without a pivot. With
//! nearly as many rows as columns there are few of those, however large `k` is.

/// A set of columns. In a row, the bit above the last column is its label's.
type Bits = u128;

/// The label needs a bit too.
pub const MOST_COLUMNS: usize = Bits::BITS as usize - 1;

pub struct Solutions {
    first: Bits,
    kernel: Vec<Bits>,
}

impl Solutions {
    /// Some set gives the labels. `n` is the length of a row.
    pub fn of(bits: &[u32], labels: &[u32], n: usize) -> Solutions {
        // Each has a column that no other of them has.
        let mut pivots: Vec<(Bits, Bits)> = Vec::new();
        for (cells, label) in bits.chunks(n).zip(labels) {
            let mut row = cells.iter().rev().fold(Bits::from(label & 1), |row, cell| row << 1 | Bits::from(*cell));
            for (column, earlier) in &pivots {
                if row & column != 0 {
                    row ^= earlier;
                }
            }
            if row == 0 {
                continue;
            }
            let column = 1 << row.trailing_zeros();
            for (_, earlier) in pivots.iter_mut().filter(|(_, earlier)| earlier & column != 0) {
                *earlier ^= row;
            }
            pivots.push((column, row));
        }
        let pivots_with =
            |bit: Bits| -> Bits { pivots.iter().filter(|(_, row)| row & bit != 0).map(|(column, _)| column).sum() };
        let free = (0..n).map(|at| 1 << at).filter(|bit| pivots.iter().all(|(column, _)| column != bit));
        Solutions { first: pivots_with(1 << n), kernel: free.map(|bit| bit | pivots_with(bit)).collect() }
    }

    /// There are 2 to this power.
    pub fn dimension(&self) -> usize {
        self.kernel.len()
    }

    /// Offers each that has `k` columns, until `offer` says to stop. Gives how many it went through.
    pub fn each_of_size(&self, k: usize, offer: &mut impl FnMut(&[usize]) -> bool) -> u64 {
        let mut set = self.first;
        let mut visited = 0u64;
        loop {
            visited += 1;
            if set.count_ones() as usize == k {
                let columns: Vec<_> = (0..MOST_COLUMNS).filter(|at| set >> at & 1 == 1).collect();
                if !offer(&columns) {
                    return visited;
                }
            }
            // In the order of a Gray code, each differs from the last by one vector.
            let Some(vector) = self.kernel.get(visited.trailing_zeros() as usize) else { return visited };
            set ^= vector;
        }
    }
}
