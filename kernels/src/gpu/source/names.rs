//! C names that stay as close to the schedule's as the language allows.

use rustc_hash::{FxHashMap, FxHashSet};

/// The keywords of C++, what CUDA or a preprocessor defines, and the names of the prelude.
const RESERVED: &str = "alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char char8_t \
    char16_t char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit \
    continue decltype default defined delete do double dynamic_cast else enum explicit export extern false float for \
    friend goto i386 if inline int linux long mutable namespace new noexcept not not_eq nullptr offsetof operator or \
    or_eq private protected public register reinterpret_cast requires return short signed sizeof static static_assert \
    static_cast struct switch template this thread_local throw true try typedef typeid typename typeof union unix \
    unsigned using va_arg va_copy va_end va_start virtual void volatile wchar_t while xor xor_eq \
    blockIdx threadIdx errno stderr stdin stdout EOF NAN \
    abs bit_and bit_not bit_or bit_xor bits bx differ each entry floored fn gray input is_nan kernel loop min op \
    ordered output quotient rank raw real reversed rounded same select settled shared status sync tapes tx watch word";

/// With a number after it, each of these names a routine or a macro.
const NUMBERED: [&str; 3] = ["kernel", "function", SHARED_CODE];
pub const SHARED_CODE: &str = "code";

/// A name in capitals of this length may be a macro of the compiler's.
const MACRO_LENGTH: usize = 4;

/// The names in scope.
#[derive(Default)]
pub struct Names {
    taken: FxHashSet<String>,
    /// For each stem, how many of its numbers have been tried.
    tried: FxHashMap<String, usize>,
    /// The latest comes last.
    stack: Vec<Taken>,
}

struct Taken {
    name: String,
    stem: String,
    tried_before: usize,
}

pub fn is_reserved(name: &str) -> bool {
    static WORDS: std::sync::LazyLock<FxHashSet<&str>> = std::sync::LazyLock::new(|| RESERVED.split(' ').collect());
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    WORDS.contains(name) || (stem != name && NUMBERED.contains(&stem))
}

impl Names {
    /// `wanted` itself if that is free, and otherwise with a number.
    pub fn take(&mut self, wanted: &str) -> String {
        let stem = stem(wanted);
        let tried = self.tried.entry(stem.clone()).or_default();
        let tried_before = *tried;
        let name = loop {
            *tried += 1;
            let name = if *tried == 1 { stem.clone() } else { format!("{stem}{tried}") };
            if !is_reserved(&name) && self.taken.insert(name.clone()) {
                break name;
            }
        };
        self.stack.push(Taken { name: name.clone(), stem, tried_before });
        name
    }

    pub fn count(&self) -> usize {
        self.stack.len()
    }

    /// Frees all but the first `count` names.
    pub fn truncate(&mut self, count: usize) {
        for Taken { name, stem, tried_before } in self.stack.drain(count..).rev() {
            self.taken.remove(&name);
            self.tried.insert(stem, tried_before);
        }
    }
}

/// Starts with a letter, since C keeps other names for itself and `sharing` for its parameters.
fn stem(wanted: &str) -> String {
    // Such as "the input", of which a tile may be a copy.
    let last_word = wanted.rsplit(' ').next().unwrap_or(wanted);
    let plain: String = last_word.chars().filter(|letter| letter.is_ascii_alphanumeric() || *letter == '_').collect();
    let is_in_capitals = plain.len() >= MACRO_LENGTH && plain == plain.to_ascii_uppercase();
    let is_numbered = NUMBERED.contains(&plain.trim_end_matches(|letter: char| letter.is_ascii_digit()));
    let starts_well = plain.starts_with(|letter: char| letter.is_ascii_alphabetic()) && !plain.starts_with("cuda");
    if starts_well && !is_in_capitals && !is_numbered { plain } else { format!("v{plain}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_differ_from_each_other_and_from_those_of_c() {
        let mut names = Names::default();
        let wanted = ["x", "x2", "x", "int", "kernel3", "code", "_a", "größe", "NULL", "π"];
        let given = wanted.map(|name| names.take(name));
        assert_eq!(given, ["x", "x2", "x3", "int2", "vkernel3", "vcode", "v_a", "gre", "vNULL", "v"]);
        names.truncate(1);
        assert_eq!(names.take("x"), "x2");
    }
}
