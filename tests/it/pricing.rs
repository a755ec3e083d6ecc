//! The sum of a price over a box, against a count for every cell.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use rayon::prelude::*;
use rung::access::Access;
use rung::internal::footprint::{Factor, Pricer, Term, scoring_budget};
use rung::machine::Price;
use rung::{IBig, Model};

const ROOT: Price = Price::Root { scale: 1, least: 0 };

fn sum(price: Price, base: i64, factors: &[Factor]) -> IBig {
    Pricer::default().sum(price, &Term::new(IBig::ONE, base, factors.into()), &mut scoring_budget()).unwrap()
}

/// Multiplies the factors out. `C(t, d)` cut off at `count` is `d + 1` running sums of a few spikes.
fn by_cells(price: Price, base: i64, factors: &[Factor]) -> IBig {
    let mut weights = vec![0i128; 1 + factors.iter().map(|factor| factor.span() as usize).sum::<usize>()];
    weights[0] = 1;
    let choose = |top: i64, count: u32| {
        (0..i64::from(count)).fold(1i128, |product, k| product * i128::from(top - k) / i128::from(k + 1))
    };
    for &Factor { stride, count, degree } in factors {
        let own = |step: i64| if (0..count).contains(&step) { choose(step, degree) } else { 0 };
        let spike = |step: i64| {
            (0..=degree + 1)
                .map(|k| (-1i128).pow(k) * choose(i64::from(degree) + 1, k) * own(step - i64::from(k)))
                .sum::<i128>()
        };
        let before = std::mem::take(&mut weights);
        weights.resize(before.len(), 0);
        for (step, height) in
            (0..=count + i64::from(degree)).map(|step| (step, spike(step))).filter(|(_, height)| *height != 0)
        {
            weights
                .iter_mut()
                .skip((step * stride) as usize)
                .zip(&before)
                .for_each(|(weight, old)| *weight += height * old);
        }
        for at in (0..=degree).flat_map(|_| stride as usize..before.len()) {
            weights[at] += weights[at - stride as usize];
        }
    }
    weights.into_iter().zip(base as u64..).map(|(weight, address)| IBig::from(weight) * price.at(address)).sum()
}

#[test]
fn random_boxes_cost_what_their_cells_do() {
    let prices: Vec<Price> = Model::ALL
        .into_iter()
        .flat_map(|model| [Access::Read, Access::Write].map(|access| model.prices(access)))
        .flatten()
        .collect();
    crate::properties::seeds(400).into_par_iter().for_each(|seed| {
        let mut rng = Pcg64::seed_from_u64(seed);
        let factor = |rng: &mut Pcg64| {
            let largest = *[1, 3, 20, 3_000].choose(rng).unwrap();
            let stride = rng.random_range(1..=largest);
            let longest = (*[4, 40, 1_000, 30_000].choose(rng).unwrap()).min(60_000 / stride);
            Factor { stride, count: rng.random_range(3..=longest), degree: *[0, 0, 0, 0, 1, 2].choose(rng).unwrap() }
        };
        let mut factors: Vec<Factor> = (0..rng.random_range(1..=5)).map(|_| factor(&mut rng)).collect();
        for factor in factors.iter_mut().skip(1) {
            factor.degree = factor.degree.min(u32::from(seed % 2 == 0));
        }
        for factor in factors.iter_mut().skip(3) {
            *factor = Factor::plain(factor.stride, factor.count.min(100));
        }
        let price = *prices.choose(&mut rng).unwrap();
        let base = *[1, 600, 12_000, 300_000_000].choose(&mut rng).unwrap();
        assert_eq!(
            sum(price, base, &factors),
            by_cells(price, base, &factors),
            "seed {seed}: {price:?} {base} {factors:?}"
        );
    });
}

#[test]
fn the_benchmark_boxes_have_their_known_sums() {
    let cases: [(&[(i64, i64)], u64); 5] = [
        (&[(8192, 8192), (1, 8192)], 366545592247),
        (&[(524800, 128), (64, 128), (8200, 48), (1, 48)], 205989143130),
        (&[(530003, 128), (67, 120), (8209, 48), (1, 48)], 194061960666),
        (&[(8209, 4096), (8209, 5), (1, 4096), (1, 5)], 1622714985935),
        (&[(1000003, 3000), (530009, 3000), (108209, 3000)], 1307058357892033),
    ];
    for (sweeps, energy) in cases {
        let factors: Vec<_> = sweeps.iter().map(|&(stride, count)| Factor::plain(stride, count)).collect();
        assert_eq!(sum(ROOT, 1000, &factors), energy.into());
    }
}
