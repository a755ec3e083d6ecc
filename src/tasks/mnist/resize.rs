//! Shrinks images by area, with the roundings of the published draws.

use super::data::SIDE;
use rayon::prelude::*;

pub fn brightness(byte: u8) -> f32 {
    f32::from(byte) / 255.0
}

/// Images of `side` × `side` pixels from those of 28 × 28. Rows are reduced first, then columns.
pub fn resize(images: &[u8], side: usize) -> Vec<f32> {
    let taps: Vec<_> = (0..side).map(|output| taps(output, side)).collect();
    let levels: [f32; 256] = std::array::from_fn(|byte| brightness(byte as u8));
    let mut resized = vec![0.0; images.len() / (SIDE * SIDE) * side * side];
    resized.par_chunks_mut(side * side).zip(images.par_chunks(SIDE * SIDE)).for_each(|(small, image)| {
        for (small_row, row_taps) in small.chunks_mut(side).zip(&taps) {
            let mut row = [0.0; SIDE];
            for (input, weight) in row_taps {
                for (sum, byte) in row.iter_mut().zip(&image[input * SIDE..][..SIDE]) {
                    *sum = accumulate(*sum, *weight, levels[usize::from(*byte)]);
                }
            }
            for (pixel, taps) in small_row.iter_mut().zip(&taps) {
                *pixel = taps.iter().fold(0.0, |sum, (input, weight)| accumulate(sum, *weight, row[*input]));
            }
        }
    });
    resized
}

/// The inputs that overlap one output, ascending, each with its weight.
fn taps(output: usize, side: usize) -> Vec<(usize, f32)> {
    let overlap =
        |input: usize| (SIDE * (output + 1)).min(side * (input + 1)).saturating_sub((SIDE * output).max(side * input));
    let weighed = |input| (input, (overlap(input) as f64 / SIDE as f64) as f32);
    (0..SIDE).filter(|input| overlap(*input) > 0).map(weighed).collect()
}

#[inline(always)]
fn accumulate(sum: f32, weight: f32, value: f32) -> f32 {
    (f64::from(sum) + f64::from(weight) * f64::from(value)) as f32
}
