//! The word at a position, and what kind of word belongs there. It reads only the text nearby, which may be any error.

use crate::text::{LINE_ENDS, Text};
use gen_lsp_types::Position;
use rung_lang::source::{FileId, Span};

pub struct Cursor<'a> {
    /// Empty where there is no word yet.
    pub word: &'a str,
    pub span: Span,
    /// The part of the word before the position.
    pub typed: &'a str,
    pub role: Role,
    /// Whether a `(` follows.
    pub is_called: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The first word of a statement.
    Statement,
    /// Any word of an expression, or a keyword inside a statement.
    Value,
    /// The name that a statement defines.
    NewName,
    Module,
    Task,
    Word,
}

/// A line that ends in one of these goes on in the next.
const CONTINUATIONS: &str = ",([+-*/%&|^~<>=";

impl Cursor<'_> {
    /// None in a comment or a number.
    pub fn at(text: &Text, position: Position) -> Option<Cursor<'_>> {
        let offset = text.offset(position);
        let string = &text.string;
        let before = string[..offset].trim_end_matches(is_in_word);
        let after = string[offset..].trim_start_matches(is_in_word);
        let span = Span::new(FileId::default(), before.len(), string.len() - after.len());
        let word = text.of(span);
        let line = &string[text.line_start(text.line_at(offset))..offset];
        if line.contains('#') || word.starts_with(char::is_numeric) {
            return None;
        }
        let is_called = after.trim_start_matches([' ', '\t']).starts_with('(');
        Some(Cursor { word, span, typed: &string[before.len()..offset], role: role_after(before), is_called })
    }
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// A line without its comment and its outer blanks.
pub fn code_of(line: &str) -> &str {
    let code = line.split_once('#').map_or(line, |(code, _)| code);
    code.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}')
}

fn role_after(before: &str) -> Role {
    // The statement so far, last line first.
    let mut parts = Vec::new();
    for line in before.rsplit(LINE_ENDS).map(code_of) {
        if !parts.is_empty() && line.ends_with(|last| !CONTINUATIONS.contains(last)) {
            break;
        }
        let part = line.rsplit([';', '{', '}']).next().unwrap_or(line);
        parts.push(part.trim_start());
        if part.len() < line.len() {
            break;
        }
    }
    parts.retain(|part| !part.is_empty());
    match parts[..] {
        [] => Role::Statement,
        ["task"] => Role::Task,
        ["word"] => Role::Word,
        ["mem" | "let" | "param" | "proc" | "for" | "par" | "unroll"] => Role::NewName,
        [.., first] if first.split_whitespace().next() == Some("use") && !first.contains('=') => Role::Module,
        _ => Role::Value,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_role_of_a_word_follows_from_the_statement_so_far() {
        for (before, role) in [
            ("", Role::Statement),
            ("x = y  # a, b,\r\n\r\n  ", Role::Statement),
            ("for i in 0..n { x = 1; ", Role::Statement),
            ("x = y +  # more\n\n  ", Role::Value),
            ("f(a,\n", Role::Value),
            ("use = ", Role::Value),
            ("\u{feff}use ", Role::Module),
            ("use a,\n  b, ", Role::Module),
            ("word i8; task\t", Role::Task),
            ("word ", Role::Word),
            ("{ mem ", Role::NewName),
        ] {
            assert_eq!(role_after(before), role, "{before:?}");
        }
    }
}
