//! A Gaussian process, which guesses a slow measurement at a new point from those that have been made.

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

/// The variance of a measurement's noise, as a part of that of all measurements.
const NOISE: f64 = 0.01;
/// Distances along one axis of the unit cube over which the measurement may change wholly.
const FIRST_SCALE: f64 = 0.5;
const LEAST_SCALE: f64 = 0.05;
const GREATEST_SCALE: f64 = 8.0;
const SCALE_STEP: f64 = 1.5;

pub struct Surrogate {
    /// One for each axis. They are kept from fit to fit, and improve a little in each.
    scales: Vec<f64>,
}

pub struct Fit<'a> {
    points: &'a [Vec<f64>],
    scales: Vec<f64>,
    factor: Cholesky<f64, Dyn>,
    weights: DVector<f64>,
    mean: f64,
    variance: f64,
    /// Less twice the logarithm of the likelihood, but for a constant.
    misfit: f64,
}

#[derive(Clone, Copy)]
pub struct Guess {
    pub mean: f64,
    pub deviation: f64,
}

impl Surrogate {
    pub fn new(axes: usize) -> Surrogate {
        Surrogate { scales: vec![FIRST_SCALE; axes] }
    }

    /// There must be a point.
    pub fn fit<'a>(&mut self, points: &'a [Vec<f64>], values: &[f64]) -> Fit<'a> {
        let mut best = Fit::new(points, values, self.scales.clone());
        // Fewer points than this cannot tell which axes matter.
        let axes = if points.len() > 2 * self.scales.len() { self.scales.len() } else { 0 };
        for axis in 0..axes {
            for factor in [SCALE_STEP, 1.0 / SCALE_STEP] {
                let mut scales = best.scales.clone();
                scales[axis] = (scales[axis] * factor).clamp(LEAST_SCALE, GREATEST_SCALE);
                let other = Fit::new(points, values, scales);
                if other.misfit < best.misfit {
                    best = other;
                    break;
                }
            }
        }
        self.scales.clone_from(&best.scales);
        best
    }
}

impl<'a> Fit<'a> {
    fn new(points: &'a [Vec<f64>], values: &[f64], scales: Vec<f64>) -> Fit<'a> {
        let count = points.len();
        let entry = |i: usize, j: usize| match i.cmp(&j) {
            std::cmp::Ordering::Equal => 1.0 + NOISE,
            std::cmp::Ordering::Greater => likeness(&points[i], &points[j], &scales),
            // The factorisation reads only the lower triangle.
            std::cmp::Ordering::Less => 0.0,
        };
        let factor = DMatrix::from_fn(count, count, entry).cholesky().expect("noise keeps it positive definite");
        let mean = values.iter().sum::<f64>() / count as f64;
        let centred = DVector::from_iterator(count, values.iter().map(|value| value - mean));
        let weights = factor.solve(&centred);
        // One pretended measurement of unit variance keeps a few equal values from seeming certain.
        let variance = (centred.dot(&weights) + 1.0) / (count + 1) as f64;
        let misfit = count as f64 * libm::log(variance) + factor.ln_determinant();
        Fit { points, scales, factor, weights, mean, variance, misfit }
    }

    pub fn guess(&self, point: &[f64]) -> Guess {
        let likenesses = self.points.iter().map(|known| likeness(known, point, &self.scales));
        let mut alike = DVector::from_iterator(self.points.len(), likenesses);
        let mean = self.mean + alike.dot(&self.weights);
        self.factor.l_dirty().solve_lower_triangular_unchecked_mut(&mut alike);
        let unexplained = (1.0 + NOISE - alike.norm_squared()).max(NOISE);
        Guess { mean, deviation: (self.variance * unexplained).sqrt() }
    }
}

impl Guess {
    pub fn chance_below(self, bound: f64) -> f64 {
        libm::erfc((self.mean - bound) / self.deviation / std::f64::consts::SQRT_2) / 2.0
    }
}

/// Matérn's kernel of order 5/2.
fn likeness(a: &[f64], b: &[f64], scales: &[f64]) -> f64 {
    let squares: f64 = a.iter().zip(b).zip(scales).map(|((a, b), scale)| ((a - b) / scale).powi(2)).sum();
    let distance = (5.0 * squares).sqrt();
    (1.0 + distance + distance * distance / 3.0) * libm::exp(-distance)
}

#[test]
fn a_smooth_function_is_guessed_between_its_points_and_doubted_far_from_them() {
    let points: Vec<_> = (0..12).map(|at| vec![f64::from(at) / 24.0, f64::from(at * 5 % 12) / 12.0]).collect();
    let values: Vec<_> = points.iter().map(|point| 10.0 * point[0] * point[0]).collect();
    let fit = Surrogate::new(2).fit(&points, &values);
    let [near, far] = [0.3, 1.0].map(|x| fit.guess(&[x, 0.5]));
    assert!((near.mean - 0.9).abs() < 0.1, "{}", near.mean);
    assert!(far.deviation > 3.0 * near.deviation);
}
