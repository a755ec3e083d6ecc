//! Ways to spoil a file.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64;
use std::sync::LazyLock;

const NUMBERS: [&str; 12] = [
    "0",
    "1",
    "-1",
    "7",
    "1000",
    "4294967296",
    "1099511627776",
    "2305843009213693952",
    "9223372036854775807",
    "-9223372036854775807",
    "0.5",
    "1e308",
];
/// The last column, row and address of a tile, each with the one after it.
const EDGES_OF_THE_GRID: [&str; 6] = ["249", "250", "124", "125", "12288", "12289"];

/// What the other formats have, and the grammar of schedules lacks.
const OTHER_WORDS: [&str; 13] = [":", "&a ", "*a", "!t ", "null", "\\", "\n", "é", "\"", "bits(1)", "[]", "@", ".nan"];

/// Those, and every keyword and sign that the grammar quotes, so that a new one is tried as soon as it is added.
static WORDS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let rules = include_str!("../../../lang/src/syntax/grammar.pest").lines().filter(|line| !line.starts_with("//"));
    let quoted = rules.flat_map(|rule| rule.split('"').skip(1).step_by(2));
    let mut words: Vec<_> = quoted.filter(|word| !word.contains('\\')).map(|word| format!(" {word} ")).collect();
    words.extend(OTHER_WORDS.map(str::to_owned));
    words.sort();
    words.dedup();
    words
});

/// Any word of one group can stand where another does.
const ALIKE: [&[&str]; 9] = [
    &["for", "par", "unroll"],
    &["input", "output", "recv", "send"],
    &["let", "param", "mem"],
    &["i8", "i32", "f32"],
    &["min", "max"],
    &["and", "or", "xor", "add", "sub", "mul", "div"],
    &["+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^"],
    &["<", "<=", ">", ">=", "==", "!="],
    &["=", "+=", "-=", "*=", "/=", "&=", "|=", "^="],
];

/// Whole words, and signs such as `<=` and `//`.
fn tokens(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let word = rest.find(|next: char| !next.is_alphanumeric()).unwrap_or(rest.len());
        let signs = ALIKE.iter().copied().flatten().filter(|sign| rest.starts_with(**sign));
        let sign = signs.map(|sign| sign.len()).max().unwrap_or(0);
        let (token, after) = rest.split_at(word.max(sign).max(first.len_utf8()));
        tokens.push(token);
        rest = after;
    }
    tokens
}

/// Changes that mostly break the syntax, or put a number far out of range.
pub fn damage(text: &str, rng: &mut Pcg64) -> String {
    let mut tokens = tokens(text);
    for _ in 0..rng.random_range(1..=2) {
        let numbers: Vec<usize> = (0..tokens.len()).filter(|at| tokens[*at].parse::<u64>().is_ok()).collect();
        let at = rng.random_range(0..tokens.len());
        match (rng.random_range(0..10), numbers.choose(rng)) {
            (0, _) => tokens.truncate(at + 1),
            (1, _) => tokens[at] = "",
            (2, _) => tokens[at] = WORDS.choose(rng).unwrap(),
            (3, _) | (_, None) => tokens[at] = *tokens.choose(rng).unwrap(),
            (4, Some(number)) => tokens[*number] = EDGES_OF_THE_GRID.choose(rng).unwrap(),
            (_, Some(number)) => tokens[*number] = NUMBERS.choose(rng).unwrap(),
        }
    }
    tokens.concat()
}

/// Changes that mostly keep the syntax, so that they reach the checks and the scorer.
pub fn misedit(text: &str, rng: &mut Pcg64) -> String {
    let mut text = text.to_owned();
    for _ in 0..rng.random_range(1..=3) {
        text = match rng.random_range(0..8) {
            0 => change_lines(&text, rng),
            1 => enclose_line(&text, rng),
            _ => change_token(&text, rng),
        };
    }
    text
}

fn change_lines(text: &str, rng: &mut Pcg64) -> String {
    let mut lines: Vec<_> = text.split('\n').collect();
    let from = rng.random_range(0..lines.len());
    let to = rng.random_range(0..lines.len());
    match rng.random_range(0..3) {
        0 => lines[from] = "",
        1 => lines.insert(to, lines[from]),
        _ => lines.swap(from, to),
    }
    lines.join("\n")
}

/// Puts a line of a schedule in a block of any kind, or a statement before it.
fn enclose_line(text: &str, rng: &mut Pcg64) -> String {
    let names: Vec<_> = tokens(text).into_iter().filter(|token| is_short_name(token)).collect();
    let mut lines: Vec<_> = text.split('\n').map(str::to_owned).collect();
    let at = rng.random_range(0..lines.len());
    let line = &lines[at];
    let name = names.choose(rng).unwrap_or(&"1");
    let count = rng.random_range(0..4);
    lines[at] = match rng.random_range(0..10) {
        0 => format!("for extra in 0..{count} {{ {line}\n}}"),
        1 => format!("unroll extra in 0..{count} {{ {line}\n}}"),
        2 => format!("par extra in 0..{count} on (extra, {name}) {{ {line}\n}}"),
        3 => format!("on ({name}, {count}) {{ {line}\n}}"),
        4 => format!("if {name} < {count} {{ {line}\n}} else if not {name} % 2 == 0 {{ {line}\n}} else {{}}"),
        5 => format!("{{ mem selector = {count}; mode selector {{ 0 {{ {line}\n}} 1 {{}} }} }}"),
        6 => format!("{{ mem selector = 0; mode selector as extra in 0..{count} {{ {line}\n}} }}"),
        7 => format!("skip {name}\n{line}"),
        8 => format!("require {name} >= {count}\n{line}"),
        _ => format!("mem extra[{count}] far = 0\n{line}"),
    };
    lines.join("\n")
}

fn change_token(text: &str, rng: &mut Pcg64) -> String {
    const TRIES: usize = 50;
    let tokens = tokens(text);
    for _ in 0..TRIES.min(tokens.len()) {
        let at = rng.random_range(0..tokens.len());
        if let Some(other) = substitute(&tokens, at, rng) {
            return tokens[..at].concat() + &other + &tokens[at + 1..].concat();
        }
    }
    text.to_owned()
}

/// A number close to a number, a name from close by for a name, and for an operator or a keyword its like.
fn substitute(tokens: &[&str], at: usize, rng: &mut Pcg64) -> Option<String> {
    const REACH: usize = 60;
    let token = tokens[at];
    if let Ok(number) = token.parse::<u32>() {
        let number = i64::from(number);
        return [number - 1, number + 1, 2 * number, number / 2, 0].choose(rng).map(i64::to_string);
    }
    if let Some(group) = ALIKE.iter().find(|group| group.contains(&token)) {
        return group.choose(rng).map(|other| other.to_string());
    }
    if !is_short_name(token) {
        return None;
    }
    let near = &tokens[at.saturating_sub(REACH)..tokens.len().min(at + REACH)];
    let names: Vec<_> = near.iter().filter(|other| is_short_name(other)).collect();
    names.choose(rng).map(|other| other.to_string())
}

/// As indices, parameters and buffers mostly have.
fn is_short_name(token: &str) -> bool {
    token.len() == 1 && token.as_bytes()[0].is_ascii_alphabetic()
}

pub fn damage_bytes(mut bytes: Vec<u8>, rng: &mut Pcg64) -> Vec<u8> {
    let at = rng.random_range(0..bytes.len());
    match rng.random_range(0..4) {
        0 => bytes.truncate(at),
        1 => bytes[at] = *b"\0\xff9([,".choose(rng).unwrap(),
        2 => drop(bytes.splice(at..at, *b"99999999999")),
        _ => bytes[at] ^= 1 << rng.random_range(0..8),
    }
    bytes
}
