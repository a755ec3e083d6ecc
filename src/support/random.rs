//! NumPy's `Generator(PCG64(seed))`, on which the published draws rest. Every task draws from it.

use rand_pcg::Pcg64;
use rand_pcg::rand_core::Rng;

pub struct Random {
    pcg: Pcg64,
    /// The high half of the last output, which is the next 32 bits.
    spare: Option<u32>,
}

impl Random {
    pub fn new(seed: u64) -> Random {
        Random::keyed(seed, None)
    }

    /// The stream of `SeedSequence(seed).spawn(…)[child]`.
    pub fn spawned(seed: u64, child: u32) -> Random {
        Random::keyed(seed, Some(child))
    }

    fn keyed(seed: u64, child: Option<u32>) -> Random {
        let mut hash = hasher(0x43b0_d7e5, 0x931e_8875);
        let mut pool = [seed as u32, (seed >> 32) as u32, 0, 0].map(&mut hash);
        for source in 0..pool.len() {
            for target in (0..pool.len()).filter(|target| *target != source) {
                pool[target] = mix(pool[target], hash(pool[source]));
            }
        }
        if let Some(child) = child {
            pool = pool.map(|word| mix(word, hash(child)));
        }
        let mut emit = hasher(0x8b51_f9dd, 0x58f3_8ded);
        let mut wide = || {
            let [a, b, c, d] = pool.map(&mut emit).map(u128::from);
            b << 96 | a << 64 | d << 32 | c
        };
        Random { pcg: Pcg64::new(wide(), wide()), spare: None }
    }

    pub fn bits(&mut self) -> u32 {
        self.spare.take().unwrap_or_else(|| {
            let output = self.pcg.next_u64();
            self.spare = Some((output >> 32) as u32);
            output as u32
        })
    }

    /// Uniform in `0..end`, by masking and rejection as NumPy's shuffle does.
    pub fn below(&mut self, end: usize) -> usize {
        let mask = end.next_power_of_two() - 1;
        loop {
            let value = self.bits() as usize & mask;
            if value < end {
                return value;
            }
        }
    }

    /// Strictly between 0 and 1.
    pub fn uniform(&mut self) -> f64 {
        (f64::from(self.bits()) + 0.5) / (f64::from(u32::MAX) + 1.0)
    }

    /// By Box and Muller's method.
    pub fn gaussian(&mut self) -> f64 {
        let radius = (-2.0 * libm::log(self.uniform())).sqrt();
        radius * libm::cos(std::f64::consts::TAU * self.uniform())
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }

    pub fn permutation(&mut self, length: usize) -> Vec<usize> {
        let mut items: Vec<_> = (0..length).collect();
        self.shuffle(&mut items);
        items
    }
}

fn mix(word: u32, other: u32) -> u32 {
    let mixed = word.wrapping_mul(0xca01_f9dd).wrapping_sub(other.wrapping_mul(0x4973_f715));
    mixed ^ (mixed >> 16)
}

/// The hash of NumPy's `SeedSequence`, whose key moves on with each word.
fn hasher(mut key: u32, multiplier: u32) -> impl FnMut(u32) -> u32 {
    move |word| {
        let word = word ^ key;
        key = key.wrapping_mul(multiplier);
        let word = word.wrapping_mul(key);
        word ^ (word >> 16)
    }
}

#[test]
fn permutations_are_numpys() {
    assert_eq!(Random::new(20262101).permutation(60_000)[..3], [27089, 10302, 25759]);
    assert_eq!(Random::spawned(20270201, 0).permutation(60_000)[..4], [5157, 38248, 24316, 50752]);
    assert_eq!(Random::new(0).permutation(8), [2, 4, 3, 6, 5, 0, 1, 7]);
    assert_eq!(Random::new(u64::MAX - 5).permutation(8), [1, 5, 0, 7, 2, 6, 3, 4]);
}
