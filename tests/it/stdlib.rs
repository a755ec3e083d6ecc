//! Each procedure of the standard library against a plain reference, in f64 or in integers.

use crate::common;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use rung::{Cause, Settings, Source, Subject, Word};
use std::f64::consts::TAU;

fn load(word: Word, body: &str) -> rung::Result<Subject> {
    let text = format!("word {}\n{body}", word.name());
    Source::from_text("test.rung", text)?.load(&Settings::default(), None)
}

/// Audits the program too, so that no result rests on an unwritten cell or an index out of range.
fn run(word: Word, body: &str, input: impl IntoIterator<Item = u32>) -> Vec<u32> {
    let input: Vec<u32> = input.into_iter().collect();
    let subject = load(word, body).unwrap_or_else(|error| panic!("{error}"));
    rung::internal::audit(&subject.program().unwrap(), &mut rung::internal::Tally::default())
        .unwrap_or_else(|error| panic!("{error}"));
    assert_exports(body, &input);
    crate::common::interpret(&subject, word, &input).unwrap()
}

/// Under f32, every procedure exports to loop JSON that gives the same bits.
fn assert_exports(body: &str, input: &[u32]) {
    let subject = load(Word::F32, body).unwrap();
    let exported = rung::internal::loops::export(&subject.program().unwrap()).unwrap_or_else(|error| panic!("{error}"));
    let copy = Source::from_text("export.json", exported.text).unwrap().load(&Settings::default(), None).unwrap();
    let outputs = |subject| crate::common::interpret(subject, Word::F32, input).unwrap();
    assert!(outputs(&copy) == outputs(&subject), "the export of this gives other outputs: {body}");
}

pub fn on_reals(body: &str, input: &[f64]) -> Vec<f64> {
    let output = run(Word::F32, body, input.iter().map(|&value| (value as f32).to_bits()));
    output.into_iter().map(|cell| f32::from_bits(cell).into()).collect()
}

fn on_integers(body: &str, input: &[i32]) -> Vec<i32> {
    run(Word::I32, body, input.iter().map(|&value| value as u32)).into_iter().map(|cell| cell as i32).collect()
}

pub fn reals(count: usize) -> Vec<f64> {
    let mut random = Pcg64::seed_from_u64(count as u64);
    (0..count).map(|_| random.random_range(-1.0f32..1.0).into()).collect()
}

/// From a narrow range, so that ties are common.
fn integers(count: usize) -> Vec<i32> {
    let mut random = Pcg64::seed_from_u64(count as u64);
    (0..count).map(|_| random.random_range(-9..10)).collect()
}

pub fn table<T>(rows: usize, columns: usize, cell: impl Fn(usize, usize) -> T) -> Vec<T> {
    (0..rows * columns).map(|at| cell(at / columns, at % columns)).collect()
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= tolerance, "cell {at} is {found}, not {expected}");
    }
}

/// Calls `name(x, x)` on each argument.
fn elementary(name: &str, arguments: &[f32]) -> Vec<f32> {
    let body = format!("use elementary\nfor i in 0..{} {{ mem x; recv x; {name}(x, x); send x }}", arguments.len());
    run(Word::F32, &body, arguments.iter().map(|x| x.to_bits())).into_iter().map(f32::from_bits).collect()
}

#[track_caller]
fn assert_within_ulps(name: &str, reference: fn(f64) -> f64, arguments: &[f32], ulps: f64) {
    for (&x, found) in arguments.iter().zip(elementary(name, arguments)) {
        let exact = reference(x.into());
        let nearest = (exact as f32).abs();
        let error = (f64::from(found) - exact).abs() / f64::from(nearest.next_up() - nearest);
        assert!(found == exact as f32 || error <= ulps, "{name}({x:e}) is {found:e}, {error} units from {exact:e}");
    }
}

/// Every exponent, subnormals included, each with its ends; and many values around 1.
fn positive_floats() -> Vec<f32> {
    let spread = (1..f32::MAX.to_bits()).step_by(100_003);
    let ends = (1..255).flat_map(|exponent| [exponent << 23, (exponent << 23) - 1]);
    let near_one = (0.5f32.to_bits()..2f32.to_bits()).step_by(1_009);
    spread.chain(ends).chain(near_one).map(f32::from_bits).chain([f32::MAX]).collect()
}

#[test]
fn sqrt_is_within_one_unit() {
    assert_within_ulps("sqrt", f64::sqrt, &positive_floats(), 1.0);
    assert_eq!(elementary("sqrt", &[0.0, 4.0]), [0.0, 2.0]);
}

#[test]
fn log_is_within_two_units() {
    assert_within_ulps("log", f64::ln, &positive_floats(), 2.0);
}

#[test]
fn exp_is_within_two_units() {
    let both_signs = positive_floats().into_iter().flat_map(|x| [x, -x]);
    let arguments: Vec<f32> = both_signs.chain((-11_000..9_000).map(|i| i as f32 / 100.0)).collect();
    assert_within_ulps("exp", f64::exp, &arguments, 2.0);
    assert_eq!(elementary("exp", &[f32::NEG_INFINITY, 0.0, f32::INFINITY]), [0.0, 1.0, f32::INFINITY]);
}

#[test]
fn modules_for_reals_refuse_integer_words() {
    for module in ["elementary", "factor", "fourier", "neural"] {
        assert_eq!(load(Word::I32, &format!("use {module}")).err().unwrap().cause, Cause::Value);
    }
}

#[test]
fn the_manual_names_every_procedure_and_gives_a_valid_example() {
    let helpers = ["add_neighbours", "order_runs", "butterfly", "twiddled_butterfly"];
    let manual = std::fs::read_to_string(common::repository("docs/stdlib.md")).unwrap();
    load(Word::F32, manual.split("```\n").nth(1).unwrap()).unwrap_or_else(|error| panic!("{error}"));
    for module in common::repository("stdlib").read_dir().unwrap() {
        let path = module.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        let item = manual.split("\n- ").find(|item| item.starts_with(&format!("`{module}` "))).expect(module);
        let text = std::fs::read_to_string(&path).unwrap();
        for (name, _) in text.lines().filter_map(|line| line.strip_prefix("proc ")?.split_once('(')) {
            assert!(helpers.contains(&name) || item.contains(&format!("`{name}`")), "the manual lacks {name}");
        }
    }
}

#[test]
fn min_max_and_clamp() {
    let body = "use compare\nfor i in 0..50 { mem x[2]; mem y[2]; recv x
        min(x[0], x[1], y[0]); max(x[0], x[1], y[1]); clamp(x[0], -3, 4); send y, x[0] }";
    let input = integers(100);
    let expected = input.chunks(2).flat_map(|x| [x[0].min(x[1]), x[0].max(x[1]), x[0].clamp(-3, 4)]);
    assert_eq!(on_integers(body, &input), expected.collect::<Vec<_>>());
}

#[test]
fn extremes_and_their_first_positions() {
    for n in [2, 3, 10] {
        let body = format!(
            "use compare\nfor i in 0..40 {{ mem x[{n}]; mem y[8]; recv x; maximum(x, y[0]); minimum(x, y[1])
            argmax(x, y[2], y[3]); argmin(x, y[4], y[5]); argmax_lead(x, y[6], y[7]); send y }}"
        );
        let input = integers(40 * n);
        for (x, found) in input.chunks(n).zip(on_integers(&body, &input).chunks(8)) {
            let mut sorted = x.to_vec();
            sorted.sort();
            let least = sorted[0];
            let most = sorted[n - 1];
            let first = |value| x.iter().position(|&cell| cell == value).unwrap() as i32;
            assert_eq!(found, [most, least, most, first(most), least, first(least), most - sorted[n - 2], first(most)]);
        }
    }
}

#[test]
fn sums_and_products() {
    for (m, k, n) in [(1, 1, 1), (3, 5, 4), (6, 2, 7)] {
        let body = format!(
            "use linalg\nmem A[{m}, {k}]; mem B[{k}, {n}]; mem C[{m}, {n}]; mem y[{m}]; mem s[3]; input A, B
            matmul(A, B, C); matvec(A, B[.., 0], y); sum(A[0], s[0]); dot(A[0], B[.., 0], s[1])
            s[2] = 100; subtract_dot(A[0], B[.., 0], s[2]); output C, y, s"
        );
        let input = integers(m * k + k * n);
        let (a, b) = input.split_at(m * k);
        let product = table(m, n, |i, j| (0..k).map(|l| a[i * k + l] * b[l * n + j]).sum::<i32>());
        let first_column = product.iter().copied().step_by(n).collect();
        let scalars = vec![a[..k].iter().sum(), product[0], 100 - product[0]];
        assert_eq!(on_integers(&body, &input), [product, first_column, scalars].concat());
    }
}

#[test]
fn gram_at_any_panel_width() {
    let n = 6;
    let d = 7;
    let x = integers(n * d);
    let expected = table(d, d, |i, j| x.chunks(d).map(|row| row[i] * row[j]).sum::<i32>());
    for width in [1, 3, 7, 9] {
        let body = format!("use linalg\nmem X[{n}, {d}]; mem G[{d}, {d}]; input X; gram(X, G, {width}); output G");
        assert_eq!(on_integers(&body, &x), expected);
    }
}

#[test]
fn mean_and_covariance() {
    let n = 30;
    let d = 4;
    let body = format!(
        "use linalg\nmem X[{n}, {d}]; mem mean[{d}]; mem S[{d}, {d}]; input X; covariance(X, mean, S)
        send mean; for i in 0..{d} {{ send S[i, ..i + 1] }}"
    );
    let x = reals(n * d);
    let average = |term: &dyn Fn(&[f64]) -> f64| x.chunks(d).map(term).sum::<f64>() / n as f64;
    let mut expected: Vec<f64> = (0..d).map(|i| average(&|row| row[i])).collect();
    for (i, j) in (0..d).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        expected.push(average(&|row| row[i] * row[j]) - expected[i] * expected[j]);
    }
    assert_close(&on_reals(&body, &x), &expected, 1e-6);
}

#[test]
fn ldl_factors_and_solves() {
    for n in [1, 2, 9] {
        let root = reals(n * n);
        let solution = reals(n);
        let a = table(n, n, |i, j| (0..n).map(|k| root[i * n + k] * root[j * n + k]).sum::<f64>() + f64::from(i == j));
        let b = table(n, 1, |i, _| (0..n).map(|j| a[i * n + j] * solution[j]).sum());
        let body = format!("use factor\nmem A[{n}, {n}]; mem b[{n}]; input A, b; ldl(A); ldl_solve(A, b); output A, b");
        let output = on_reals(&body, &[a.clone(), b].concat());
        let (factors, solved) = output.split_at(n * n);
        let lower = |i: usize, k: usize| if k < i { factors[i * n + k] } else { f64::from(k == i) };
        let rebuilt = table(n, n, |i, j| (0..n).map(|k| lower(i, k) * factors[k * n + k] * lower(j, k)).sum());
        assert_close(&rebuilt, &a, 1e-5);
        assert_close(solved, &solution, 1e-5);
    }
}

#[test]
fn gram_schmidt_is_a_qr_factorisation() {
    let k = 5;
    let d = 8;
    let v = reals(k * d);
    let q = on_reals(&format!("use factor\nmem V[{k}, {d}]; input V; orthonormalise(V); output V"), &v);
    let products = |a: &[f64]| table(k, k, |i, j| (0..d).map(|l| a[i * d + l] * q[j * d + l]).sum::<f64>());
    assert_close(&products(&q), &table(k, k, |i, j| f64::from(i == j)), 1e-6);
    let r = products(&v);
    assert!((0..k).all(|i| r[i * k + i] > 0.0));
    assert_close(&table(k, d, |i, l| (0..=i).map(|j| r[i * k + j] * q[j * d + l]).sum()), &v, 1e-6);
}

#[test]
fn convolution_and_pooling() {
    let h = 7;
    let w = 9;
    let input = integers(h * w + 6);
    let (x, taps) = input.split_at(h * w);
    for step in [1, 2, 3] {
        let m = (h - 3) / step + 1;
        let n = (w - 3) / step + 1;
        let body = format!(
            "use filter\nmem x[{h}, {w}]; mem taps[2, 3]; mem y[3, {m}, {n}]; input x, taps
            convolve(x, taps, {step}, y[0]); max_pool(x, 3, {step}, y[1]); sum_pool(x, 3, {step}, y[2]); output y"
        );
        let window = |r: usize, c: usize| table(3, 3, |u, v| x[(step * r + u) * w + step * c + v]);
        let convolved = table(m, n, |r, c| window(r, c).iter().zip(taps).map(|(x, tap)| x * tap).sum());
        let greatest = table(m, n, |r, c| window(r, c).into_iter().max().unwrap());
        let sums = table(m, n, |r, c| window(r, c).iter().sum());
        assert_eq!(on_integers(&body, &input), [convolved, greatest, sums].concat());
    }
}

#[test]
fn smoothing_has_the_stated_weights() {
    let h = 12;
    let w = 2;
    let x = integers(h * w);
    let filters: [(&[usize], &[i32]); 4] = [
        (&[1], &[1, 1]),
        (&[1, 1], &[1, 2, 1]),
        (&[2, 1, 1], &[1, 2, 2, 2, 1]),
        (&[1, 1, 1, 3], &[1, 3, 3, 2, 3, 3, 1]),
    ];
    for (gaps, weights) in filters {
        for starts in [&[0][..], &[0, 1, 2], &[1, 4, 6, 9], &[0, 8, 11]] {
            let m = starts.len();
            let body = format!(
                "use filter\nmem x[{h}, {w}]; mem y[{m}, {w}]; input x; smooth_rows(x, {starts:?}, {gaps:?}, y); output y"
            );
            let expected =
                table(m, w, |j, c| x.chunks(w).skip(starts[j]).zip(weights).map(|(row, k)| k * row[c]).sum::<i32>());
            assert_eq!(on_integers(&body, &x), expected, "gaps {gaps:?} from {starts:?}");
        }
    }
}

/// A network that sorts every sequence of zeros and ones sorts everything.
#[test]
fn sort_orders_every_binary_sequence() {
    for n in 1..=11 {
        let body = format!("use sorting\nfor i in 0..{} {{ mem x[{n}]; recv x; sort(x); send x }}", 1 << n);
        let mut input = table(1 << n, n, |pattern, bit| (pattern >> bit & 1) as i32);
        let output = on_integers(&body, &input);
        input.chunks_mut(n).for_each(<[i32]>::sort);
        assert_eq!(output, input, "{n} cells");
    }
}

#[test]
fn sorting_and_selection_at_larger_sizes() {
    for n in [3, 16, 17, 64, 100, 257] {
        let body = format!(
            "use sorting\nmem x[{n}]; mem y[{n}]; mem middle; input x; y = x; median(x, middle); sort_least(y, 3); output x, middle, y"
        );
        let mut x = reals(n);
        let mut output = on_reals(&body, &x);
        x.sort_by(f64::total_cmp);
        output[n + 4..].sort_by(f64::total_cmp);
        assert_eq!(output, [&x[..], &[x[(n - 1) / 2]], &x].concat());
    }
}

#[test]
fn slots_keep_the_items_with_the_least_keys() {
    let body = "use sorting\nmem keys[4]; mem items[4, 2]; for i in 0..4 { recv keys[i], items[i] }
        for i in 4..30 { mem key; mem item[2]; recv key, item; keep_least(key, item, keys, items) }
        for i in 0..4 { send keys[i], items[i] }";
    let least = |cells: &[f64]| {
        let mut rows: Vec<&[f64]> = cells.chunks(3).collect();
        rows.sort_by(|a, b| a[0].total_cmp(&b[0]));
        rows[..4].concat()
    };
    let input = reals(90);
    assert_eq!(least(&on_reals(body, &input)), least(&input));
}

#[test]
fn fft_matches_the_definition_and_inverts() {
    for n in [1, 2, 8, 256] {
        let body = format!(
            "use fourier\nmem x[{n}, 2]; mem y[{n}, 2]; mem z[{n}, 2]; input x; fft(x, y); inverse_fft(y, z); output y, z"
        );
        let x = reals(2 * n);
        let term = |j: usize, k: usize| {
            let (sin, cos) = (-TAU * (j * k) as f64 / n as f64).sin_cos();
            [x[2 * j] * cos - x[2 * j + 1] * sin, x[2 * j] * sin + x[2 * j + 1] * cos]
        };
        let output = on_reals(&body, &x);
        assert_close(&output[..2 * n], &table(n, 2, |k, part| (0..n).map(|j| term(j, k)[part]).sum()), 1e-5);
        assert_close(&output[2 * n..], &x, 1e-6);
    }
}

#[test]
fn a_tiled_product_is_right_at_ragged_sizes() {
    let input = integers(5 * 3 + 3 * 7);
    let (a, b) = input.split_at(5 * 3);
    let expected = table(5, 7, |i, j| (0..3).map(|k| a[i * 3 + k] * b[k * 7 + j]).sum::<i32>());
    for (rows, cols) in [(1, 1), (2, 3), (8, 8)] {
        let body = format!(
            "use tiling; mem A[5, 3]; mem B[3, 7]; mem C[5, 7]; recv A, B; tiled_matmul(A, B, {rows}, {cols}, C); send C"
        );
        assert_eq!(on_integers(&body, &input), expected);
    }
}

#[test]
fn tape_readers_keep_the_first_examples() {
    let body = "use tape; mem x[2, 3]; mem y[2]; mem next; read_examples(4, x, y); recv next; send x, y, next";
    assert_eq!(on_integers(body, &Vec::from_iter(0..17)), [0, 1, 2, 3, 4, 5, 12, 13, 16]);
}
