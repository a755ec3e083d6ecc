//! Random products, tiled and staged at several levels. Some have a flaw that makes them something else, which the
//! compiler must notice when it looks for the plain product.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

/// No matrix has a longer side.
const SIDE: u32 = 40;

const LEAVES: [&str; 11] = [
    "for i in 0..r { for j in 0..c { for k in 0..d { C[i, j] += A[i, k] * B[k, j] } } }",
    "for k in 0..d { for i in 0..r { mem a = A[i, k]; C[i] += a * B[k] } }",
    "for i in 0..r { for k in 0..d { C[i] -= 3 * A[i, k] * B[k] } }",
    "for j in 0..c { for i in 0..r { mem s = C[i, j]; for k in 0..d { t = B[k, j] * A[i, k]; s += t }; C[i, j] = s } }",
    "for i in 0..r { for j in 0..c { mem s = 0; for k in 0..d { s += A[i, k] * B[k, j] }; C[i, j] += s } }",
    "for i in 0..r { for k in 0..d { if k == 0 { C[i] = A[i, k] * B[k] } else { C[i] += A[i, k] * B[k] } } }",
    "for i in 0..r { C[i] *= 2; for k in 0..d { C[i] += abs(A[i, k] - B[k]) } }",
    "for i in 0..r { for j in 0..c { for k in 0..d { C[i, j] += A[i, d - 1 - k] * B[k, j] } } }",
    "for i in 0..r { for j in 0..c { for k in 0..d { C[i, j] = A[i, k] * B[k, j] + C[i, j] } } }",
    "for i in 0..r { for k in 0..d { C[i] = C[i] ^ (A[i, k] * B[k]) } }",
    "for i in 0..r { for k in 0..d { C[i] = C[i] | (A[i, k] & B[k] & B[d - 1 - k]) } }",
];
/// Statements that touch what a level has not set aside for them.
const FLAWS: [&str; 11] = [
    "A[0, 0] = C[0, 0]",
    "B[d - 1, c - 1] = 2",
    "C[r - 1] = 1",
    "C[.., 0] += 1",
    "C[0, 0] = C[r - 1, c - 1]",
    "A *= 2",
    "B[0] = C[0]",
    "t += C[0, 0]",
    "C += t",
    "t = A[r - 1, 0]",
    "S[0, 0] = 5",
];

struct Writer {
    random: Pcg64,
    is_flawed: bool,
}

/// The schedule may fail the static checks.
pub fn schedule(seed: u64) -> String {
    let mut writer = Writer { random: Pcg64::seed_from_u64(seed), is_flawed: seed % 2 == 1 };
    let word = writer.pick(&["f32", "f32", "f32", "i32", "i8"]);
    let [rows, depth, columns] = [(); 3].map(|()| writer.random.random_range(2..=SIDE));
    let levels = writer.random.random_range(0..4);

    let mut text = format!("word {word}\n{}", procedure(0, writer.pick(&LEAVES)));
    for level in 1..=levels {
        text += &procedure(level, &writer.level(level));
    }
    text +=
        &format!("mem t; mem S[{SIDE}, {SIDE}]; mem M[3, {SIDE}, {SIDE}]; mem N[{SIDE}, {SIDE}]\ninput t, S, M, N\n");
    let a = writer.matrix("M[0]", rows, depth);
    let b = writer.matrix("M[1]", depth, columns);
    let target = writer.pick(&["M[2]", "N"]);
    let c = writer.matrix(target, rows, columns);
    let call = format!("level{levels}({a}, {b}, {c}, S, t)");
    text += &match writer.random.random_range(0..6) {
        0 => format!("for again in 0..3 {{ {call} }}"),
        1 => format!("for again in 0..2 {{ {call}; send N[again, 0] }}"),
        _ => call,
    };
    text + "\nsend t, S, M, N\n"
}

fn procedure(level: u32, body: &str) -> String {
    format!("proc level{level}(A[r, d], B[d, c], C[r, c], S[h, w], t) {{\n  {body}\n}}\n")
}

impl Writer {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices.choose(&mut self.random).unwrap()
    }

    fn slips(&mut self) -> bool {
        self.is_flawed && self.random.random_ratio(1, 5)
    }

    fn matrix(&mut self, usual: &'static str, rows: u32, columns: u32) -> String {
        let whole = if self.slips() { self.pick(&["M[0]", "M[1]", "M[2]", "N", "S"]) } else { usual };
        let top = self.random.random_range(0..=SIDE - rows);
        let left = self.random.random_range(0..=SIDE - columns);
        let whole = if self.random.random_ratio(1, 6) { format!("transpose({whole})") } else { whole.to_owned() };
        format!("{whole}[{top}..{}, {left}..{}]", top + rows, left + columns)
    }

    /// Holds one operand or none in a buffer, and cuts one dimension.
    fn level(&mut self, level: u32) -> String {
        let buffer = if self.slips() { "S" } else { "own" };
        let buffer = if self.random.random_ratio(1, 4) { format!("transpose({buffer})") } else { buffer.to_owned() };
        let mut views = ["A", "B", "C"].map(str::to_owned);
        let held = self.random.random_range(0..5);
        let (before, after) = match held {
            0 => (format!("let held = {buffer}[..r, ..d]; held = A"), ""),
            1 => (format!("let held = {buffer}[..d, ..c]; held = B"), ""),
            2 => (format!("let held = {buffer}[..r, ..c]; held = C"), "C = held"),
            3 => (format!("let held = {buffer}[..r, ..c]; held = 0"), "C += held"),
            _ => (String::new(), ""),
        };
        if !before.is_empty() {
            views[held.min(2)] = "held".to_owned();
        }

        let [a, b, c] = views;
        let (length, pieces) = match self.random.random_range(0..3) {
            0 => ("r", format!("{a}[p..q], {b}, {c}[p..q]")),
            1 => ("d", format!("{a}[.., p..q], {b}[p..q], {c}")),
            _ => ("c", format!("{a}, {b}[.., p..q], {c}[.., p..q]")),
        };
        let step: u32 = self.random.random_range(1..12);
        let size = if self.slips() { (step + self.random.random_range(0..3)).max(2) - 1 } else { step };
        let flaws = [(); 3].map(|()| if self.slips() { self.pick(&FLAWS) } else { "" });
        format!(
            "mem own[{SIDE}, {SIDE}]\n  {before}\n  {}\n  for p in 0..{length} by {step} {{\n    \
             let q = min(p + {size}, {length})\n    level{}({pieces}, S, t)\n    {}\n  }}\n  {}\n  {after}",
            flaws[0],
            level - 1,
            flaws[1],
            flaws[2]
        )
    }
}
