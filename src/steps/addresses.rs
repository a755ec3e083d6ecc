//! A value for each address.

use rustc_hash::FxHashMap;

/// Addresses below this are always an array. Those above may be spread as thinly as a program likes.
const DENSE: u64 = 1 << 22;
/// The array grows past that to hold addresses up to so many times the number of values.
const SPARSEST: usize = 2;
/// Whether it can is asked once the other addresses are this small a part of it, and whenever they have doubled.
const FIRST_REVIEW: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct AddressMap<T> {
    near: Vec<T>,
    far: FxHashMap<u64, T>,
    /// How many `far` held after the last review.
    reviewed: usize,
}

impl<T: Clone + Default + PartialEq> AddressMap<T> {
    #[inline]
    pub fn at(&mut self, address: u64) -> &mut T {
        if address < self.near.len() as u64 { &mut self.near[address as usize] } else { self.beyond(address) }
    }

    #[inline(never)]
    fn beyond(&mut self, address: u64) -> &mut T {
        if address < DENSE {
            self.cover(address);
        } else if self.far.len() > (2 * self.reviewed).max(self.near.len().max(DENSE as usize) / FIRST_REVIEW) {
            self.review();
        }
        match usize::try_from(address).ok().filter(|address| *address < self.near.len()) {
            Some(address) => &mut self.near[address],
            None => self.far.entry(address).or_default(),
        }
    }

    fn cover(&mut self, address: u64) {
        self.near.resize((address as usize + 1).next_power_of_two(), T::default());
    }

    /// Moves to the array the addresses that are dense enough, where they take less room and far less time.
    fn review(&mut self) {
        let reach = (SPARSEST * self.iter().count()) as u64;
        if let Some(top) = self.far.keys().copied().filter(|address| *address < reach).max() {
            self.cover(top);
            let covered = self.near.len() as u64;
            for (address, value) in self.far.extract_if(|address, _| *address < covered) {
                self.near[address as usize] = value;
            }
            self.far.shrink_to_fit();
        }
        self.reviewed = self.far.len();
    }

    /// The addresses whose value is not the default, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (u64, &T)> {
        let all = (0..).zip(&self.near).chain(self.far.iter().map(|(address, value)| (*address, value)));
        all.filter(|(_, value)| **value != T::default())
    }

    /// Every value that it holds, with some that are the default.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.near.iter_mut().chain(self.far.values_mut())
    }

    /// How many those are.
    pub fn held(&self) -> usize {
        self.near.len() + self.far.len()
    }
}

#[test]
fn dense_addresses_move_to_the_array_with_their_values_and_sparse_ones_do_not() {
    let value = |address: u64| (address % 255 + 1) as u8;
    let sparse = (1..100_000).map(|at| (1 << 30) + at * 1_000_003);
    let addresses = || sparse.clone().chain(1..DENSE + 200_000);
    let mut map = AddressMap::<u8>::default();
    for address in addresses() {
        *map.at(address) = value(address);
    }
    assert_eq!((map.near.len() as u64, map.far.len()), (2 * DENSE, sparse.clone().count()));
    assert!(addresses().all(|address| *map.at(address) == value(address)));
}
