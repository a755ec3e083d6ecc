//! The tapes of `mnist_a100`, on which every image is released as `z = Q W (x − mean)`.
//!
//! `W` whitens onto the leading principal directions of the training rows, and `Q` is a uniformly random rotation.
//! A tape is the same on every host: sums run in a fixed order, and nalgebra is built without the standard library,
//! so that it takes neither the host's elementary functions nor a product that is chosen by processor.

use super::data::{Data, Split, TRAINING};
use super::{CLASSES, resize};
use crate::support::random::Random;
use crate::tasks::runner::Case;
use nalgebra::{DMatrix, DVector};
use rung_lang::Result;

pub(crate) const TRAIN: usize = 10_000;
pub(crate) const TEST: usize = 10_000;
pub(crate) const FEATURES: usize = 60;
pub(super) const WORDS: usize = (TRAIN + TEST) * FEATURES + TRAIN;

const SIDE: usize = 9;
const PIXELS: usize = SIDE * SIDE;

/// The images from which the draws of `mnist_a100` are made.
pub struct Releases {
    pixels: Vec<f32>,
    labels: Vec<u8>,
}

impl Releases {
    /// Reads and verifies the files of MNIST.
    pub fn new(data: &Data) -> Result<Releases> {
        Ok(Releases::of(&data.split(&TRAINING)?))
    }

    /// The same for the hold-out, if it is at hand.
    pub fn of_fashion(data: &Data) -> Result<Option<Releases>> {
        Ok(data.fashion()?.as_ref().map(Releases::of))
    }

    fn of(split: &Split) -> Releases {
        // Rounding can leave a resized pixel just above 1.
        let pixels = resize::resize(split.pixels(), SIDE).iter().map(|pixel| pixel.min(1.0)).collect();
        Releases { pixels, labels: split.labels().to_vec() }
    }

    /// The input tape, and the test labels that are kept from it.
    pub fn draw(&self, seed: u64) -> Case<Vec<u8>> {
        let mut random = Random::new(seed);
        let images = random.permutation(self.labels.len());
        let (first_half, second_half) = images.split_at(images.len() / 2);
        let learned = &first_half[..TRAIN];
        let asked = &second_half[..TEST];
        let names = random.permutation(CLASSES);
        let label = |image: &usize| names[usize::from(self.labels[*image])] as u8;

        let mean = self.columns(learned, &DVector::zeros(PIXELS)).column_mean();
        let centred = self.columns(learned, &mean);
        let release = rotation(&mut random) * whitener(&centred);
        let word = |feature: &f64| (*feature as f32).to_bits();

        let mut tape = Vec::with_capacity(WORDS);
        tape.extend((&release * centred).iter().map(word));
        tape.extend(learned.iter().map(|image| u32::from(label(image))));
        tape.extend((&release * self.columns(asked, &mean)).iter().map(word));
        (tape, asked.iter().map(label).collect())
    }

    /// A column for each image, less `origin`.
    fn columns(&self, images: &[usize], origin: &DVector<f64>) -> DMatrix<f64> {
        let cell = |pixel, column: usize| f64::from(self.pixels[images[column] * PIXELS + pixel]) - origin[pixel];
        DMatrix::from_fn(PIXELS, images.len(), cell)
    }
}

/// A row for each leading principal direction of the columns, scaled so that they have a variance of 1 along it.
fn whitener(centred: &DMatrix<f64>) -> DMatrix<f64> {
    let covariance = centred * centred.transpose() / (centred.ncols() - 1) as f64;
    let eigen = covariance.symmetric_eigen();
    let mut order = Vec::from_iter(0..PIXELS);
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    let cell = |row: usize, pixel| eigen.eigenvectors[(pixel, order[row])] / eigen.eigenvalues[order[row]].sqrt();
    DMatrix::from_fn(FEATURES, PIXELS, cell)
}

/// The Q of a Gaussian matrix is uniform among rotations and reflections, once R has a positive diagonal.
fn rotation(random: &mut Random) -> DMatrix<f64> {
    let factors = DMatrix::from_fn(FEATURES, FEATURES, |_, _| random.gaussian()).qr();
    factors.q() * DMatrix::from_diagonal(&factors.r().diagonal().map(f64::signum))
}

#[test]
fn rotations_are_orthogonal_and_favour_no_sign() {
    let mut random = Random::new(0);
    let mut trace = 0.0;
    for _ in 0..4 {
        let turn = rotation(&mut random);
        assert!((&turn * turn.transpose()).is_identity(1e-12));
        trace += turn.trace();
    }
    // Each trace is nearly a standard Gaussian. With the signs that Householder's method leaves, it is near −4.
    assert!(trace.abs() < 6.0, "{trace}");
}
