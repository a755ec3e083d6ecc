//! The words of the language, each with its form and a sentence. `rfc/language.md` is the reference.

/// A word, how it is written, and what it does.
pub type Term = (&'static str, &'static str, &'static str);

/// Those that begin a statement.
pub const STATEMENTS: &[Term] = &[
    ("word", "word f32", "The arithmetic of every cell: `f32` (the default), `i32` or `i8`."),
    ("task", "task matmul", "What the program must compute."),
    ("use", "use linalg", "Imports a module's procedures and compile-time names."),
    ("param", "param n = 16 in 1..513", "A value that `-p` overrides. `rung tune` searches its range."),
    ("require", "require n % t == 0", "Refuses parameters that make it false."),
    ("let", "let h = n / 2", "Names a value or a view, at no cost."),
    ("mem", "mem a[h, h]", "Storage to the end of the block. Inner blocks get the cheapest addresses."),
    ("proc", "proc f(A[m, k], x, const t) { }", "A procedure. It takes views by reference, and calls are free."),
    ("input", "input A, B", "These views hold the first input words when the program starts."),
    ("output", "output C", "These views are read once when the program ends."),
    ("recv", "recv x", "Moves words from the input tape into views."),
    ("send", "send x", "Moves the words of views to the output tape."),
    ("skip", "skip k", "Passes over `k` words of the input tape."),
    ("for", "for i in a..b by s { }", "A loop, which excludes its end."),
    ("unroll", "unroll i in a..b { }", "One copy of the body for each value, in which the index is static."),
    ("par", "par i in a..b on (i, 0) { }", "A loop whose iterations run at the same time."),
    ("on", "on (column, row) { }", "Picks the tile of the grid that runs a block, or that holds a buffer."),
    ("if", "if i < n { }", "Tests static values or loop indices. To test a cell, use `select`."),
    ("else", "if i < n { } else { }", "Runs where the test fails."),
    ("mode", "mode c { 0 { } 1 { } }", "Runs the arm whose number is in a cell. It is priced at its worst case."),
];

/// Those inside a statement, and the one value that needs no definition.
pub const INNER_WORDS: &[Term] = &[
    ("in", "for i in a..b { }", "Gives an index or a parameter its range."),
    ("by", "a..b by s", "The step of a range, which descends if `s` is negative."),
    ("as", "mode c as k in 0..4 { }", "Makes one arm for each value of `k`."),
    ("at", "mem x[n] at 5", "Pins a buffer to an address."),
    ("far", "mem x[n] far", "Puts a buffer above all ordinary ones, so that it pushes none of them outward."),
    ("const", "proc f(const t) { }", "An argument that is a compile-time value, and not a cell."),
    ("and", "a and b", "Whether both compile-time tests hold."),
    ("or", "a or b", "Whether either compile-time test holds."),
    ("not", "not a", "Whether a compile-time test fails."),
    ("pi", "pi", "3.14159…, as a compile-time real."),
];

pub const WORDS: &[Term] = &[
    ("f32", "word f32", "32-bit floating point."),
    ("i32", "word i32", "32-bit integers, which wrap."),
    ("i8", "word i8", "8-bit integers, which wrap."),
];

pub const FUNCTIONS: &[Term] = &[
    ("min", "min(a, b, ...)", "The least of compile-time values."),
    ("max", "max(a, b, ...)", "The greatest of compile-time values."),
    ("select", "select(c, a, b)", "`a` if `c` is not zero, and otherwise `b`. On cells it is one instruction."),
    ("abs", "abs(x)", "The magnitude. On a cell it is one instruction."),
    ("log2", "log2(n)", "The logarithm to base 2, at compile time. That of an integer must be exact."),
    ("real", "real(n)", "A compile-time integer as a real."),
    ("floor", "floor(x)", "A compile-time real, rounded down to an integer."),
    ("ceil", "ceil(x)", "A compile-time real, rounded up to an integer."),
    ("sqrt", "sqrt(x)", "The square root, at compile time."),
    ("exp", "exp(x)", "The exponential, at compile time."),
    ("log", "log(x)", "The natural logarithm, at compile time."),
    ("cos", "cos(x)", "The cosine, at compile time."),
    ("sin", "sin(x)", "The sine, at compile time."),
    ("random", "random(seed, i, ...)", "A real in `[0, 1)` that is a hash of its integer arguments."),
    ("bitrev", "bitrev(i, n)", "The bits of `i` reversed, where `n` is a power of two."),
    ("gray", "gray(i, n)", "`i ^ (i >> 1)`, where `n` is a power of two."),
    ("xor", "xor(i, m, n)", "`i ^ m`, where `n` is a power of two."),
    ("stride", "stride(i, s, n)", "`(i % s) * (n / s) + i // s`, where `s` divides `n`."),
    ("rotate", "rotate(i, k, n)", "`(i + k) % n`."),
    ("bits", "bits(k)", "The raw word `k`, as class labels are."),
    ("len", "len(x)", "The length of a list, or of a view's first axis."),
    ("transpose", "transpose(A)", "The view with its axes reversed."),
    ("permute", "permute(A, 2, 0, 1)", "The view with its axes in this order."),
    ("reshape", "reshape(A, sizes...)", "The same cells in row-major order, on other axes. It moves nothing."),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_function_and_word_is_described() {
        let names = |terms: &'static [Term]| terms.iter().map(|(name, ..)| *name);
        assert!(names(FUNCTIONS).eq(rung_lang::function_names()));
        assert!(rung_lang::Word::ALL.iter().all(|word| names(WORDS).any(|name| name == word.name())));
    }
}
