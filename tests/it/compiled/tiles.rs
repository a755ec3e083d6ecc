//! Nests with a long sum inside, in each shape of tile.

use super::gpu::{CHEAP_LAUNCH, simulation_agrees};
use super::*;
use rung::internal::kernels::gpu::{Device, Role};

/// A nest for each shape of tile, with the threads of its blocks.
pub const TILED: [(&str, u32); 5] = [
    // The last tile of each axis overlaps the one before, and no point may be run twice.
    (
        "mem A[48, 70]; mem B[90, 48]; mem C[70, 90]; input A, B, C\n\
         for i in 0..70 { for j in 0..90 { for k in 0..48 { C[i, j] += A[k, i] * B[j, k] } } }\noutput C",
        256,
    ),
    // Blocks above the diagonal have nothing to do.
    (
        "mem A[96, 40]; mem C[96, 96]; input A, C\nfor a in 0..96 by 32 { for b in 0..a + 32 by 32 {\n\
         for i in a..a + 32 { for j in b..b + 32 { for k in 0..40 { C[i, j] += A[i, k] * A[j, k] } } } } }\noutput C",
        256,
    ),
    // The diagonal cuts through tiles, and a cell that is read beyond it would lie outside its array.
    (
        "mem A[75, 40]; mem C[75, 75]; mem x[75]; input A, C, x\nfor i in 0..75 { for j in 0..i + 1 {\n\
         mem s = x[i - j]; for k in 0..40 { s += A[i, k] * A[j, k] }; C[i, j] -= s } }\noutput C",
        256,
    ),
    // Each thread walks along its own row, with a remainder after the last strip.
    (
        "mem A[150, 67]; mem x[67]; mem y[150]; input A, x\n\
         for i in 0..150 { y[i] = 0; for k in 0..67 { y[i] += A[i, k] * x[k] } }\noutput y",
        64,
    ),
    // Each thread takes the whole of a short axis.
    (
        "mem A[300, 32]; mem B[32, 10]; mem C[10, 300]; input A, B\nfor c in 0..10 { for i in 0..300 {\n\
         C[c, i] = 0; for k in 0..32 { C[c, i] += A[i, k] * B[k, c] } } }\noutput C",
        64,
    ),
];

/// A product of random sizes, layouts and bounds, perhaps repeated by a serial loop.
fn random_product(seed: u64) -> String {
    let mut random = Pcg64::seed_from_u64(seed);
    let mut pick = |choices: &[&str]| choices[random.random_range(0..choices.len())].to_owned();
    let word = pick(&["f32", "i32", "i8"]);
    let m = pick(&["3", "10", "16", "33", "64", "70"]);
    let n = pick(&["32", "47", "64", "97"]);
    let length = pick(&["16", "20", "24", "37", "272"]);
    let rounds = pick(&["1", "2"]);
    let columns = pick(&["0..n", "0..n", "0..min(i + 1, n)", "min(i, n)..n", "t..n", "0..n - i // 3"]);
    let first = pick(&["A[i, k]", "transpose(A)[k, m - 1 - i]", "reshape(A, length, m)[k, i]", "A[0, k]"]);
    let second = pick(&["B[j, k]", "reshape(B, length, n)[k, j]", "B[n - 1 - j, length - 1 - k]"]);
    let term = format!("{first} * {second}");
    let point = pick(&[
        &format!("for k in 0..length {{ C[i, j] += {term} }}"),
        &format!("C[i, j] = 1; for k in 0..length {{ C[i, j] -= {term} }}"),
        &format!(
            "mem s = C[i, j]; for k in 0..length {{ s = select(s < {term}, s + 1, s) }}; C[i, j] = s; D[j, i] += s"
        ),
    ]);
    format!(
        "word {word}\nlet m = {m}; let n = {n}; let length = {length}\n\
         mem A[m, length]; mem B[n, length]; mem C[m, n]; mem D[n, m]; input A, B, C, D\n\
         for t in 0..{rounds} {{ for i in 0..m {{ for j in {columns} {{ {point} }} }}; A[0, 0] += C[1, 2] }}\noutput C, D"
    )
}

#[test]
fn random_products_equal_the_reference() {
    let mut tiled = 0;
    for seed in seeds(10) {
        let text = random_product(seed);
        let subject = schedule(&text);
        let roles = simulation_agrees(&subject, Device::plan_with(program(&subject), CHEAP_LAUNCH).unwrap(), &text);
        tiled += usize::from(roles.contains(&Role::Tiles));
    }
    assert!(2 * tiled >= seeds(10).count(), "{tiled}");
}

#[test]
fn each_shape_of_tile_is_chosen_and_equals_the_reference() {
    for (text, threads) in TILED {
        let subject = schedule(text);
        let device = Device::plan_with(program(&subject), CHEAP_LAUNCH).unwrap();
        let tiled = device.kernels().find(|kernel| kernel.loops.iter().any(|each| each.role == Role::Tiles));
        assert_eq!(tiled.map(|kernel| kernel.threads), Some(threads), "{text}");
        simulation_agrees(&subject, device, text);
    }
}

/// Its divisors are zero only outside the triangle.
#[test]
fn a_point_outside_a_tiled_nest_stops_no_run() {
    let text = "word i32\nmem A[64, 32]; mem C[64, 64]; input A, C\nfor i in 0..64 { for j in 0..i + 1 {\n\
        mem s = 0; for k in 0..32 { s += A[i, k] * A[j, k] }; s /= i - j + 1; C[i, j] = s } }\noutput C";
    let subject = schedule(text);
    simulation_agrees(&subject, Device::plan_with(program(&subject), CHEAP_LAUNCH).unwrap(), text);
}
