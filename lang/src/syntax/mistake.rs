//! The message for each of the grammar's rules that stand for an error.

use super::builder::{Builder, not_a_number};
use super::matcher::{Match, Matcher, Rule};
use crate::diagnostic::{Cause, Diagnostic};
use crate::source::Span;

/// What a misspelt first word of a statement may have been meant for.
pub const KEYWORDS: [&str; 19] = [
    "word", "task", "use", "param", "require", "let", "mem", "input", "output", "recv", "send", "skip", "for", "par",
    "on", "unroll", "if", "mode", "proc",
];

pub const TILE_HINT: &str = "a tile is written `on (column, row)`";

impl Builder<'_> {
    #[cold]
    pub fn mistake(&self, found: &Match) -> Diagnostic {
        let span = self.span(found);
        let expected = |what| self.expected(what, span, |error| error);
        match found.rule {
            Rule::while_loop => Cause::NotAffine
                .error("a `while` loop cannot be scored: its trip count would follow data")
                .at(self.without_trailing_blanks(span))
                .hint("write `for` with a fixed bound, and keep finished values by `select`"),
            Rule::missing_statement => {
                let hint = match self.text[span.start as usize..].starts_with("//") {
                    true => "a comment starts with `#`",
                    false => "to continue a line, end the one before with the operator, or use brackets",
                };
                self.expected("a statement", span, |error| error.hint(hint))
            }
            Rule::missing_range => {
                let hint = "write `a..b` or `a..b by step`; `b` is excluded";
                self.expected("a range with both ends", span, |error| error.hint(hint))
            }
            Rule::missing_tile => self.expected("`(`", span, |error| error.hint(TILE_HINT)),
            Rule::missing_brace => expected("`{`"),
            Rule::missing_formals => expected("`(`"),
            Rule::missing_in => expected("`in`"),
            Rule::missing_equals => expected("`=`"),
            Rule::missing_end => expected("the end of the statement"),
            Rule::missing_end_of_value => expected("the end of the value"),
            Rule::missing_value => expected("a value"),
            Rule::missing_name => expected("a name"),
            Rule::missing_group_end => expected("`)`"),
            Rule::missing_square => expected("`,` or `]`"),
            Rule::missing_round => expected("`,` or `)`"),
            rule => unreachable!("`{rule:?}` is no error, or has its message where it is met"),
        }
    }

    /// Names the token that starts at `place`. One that is wrong anywhere has its own message and
    /// hint, and the error for any other goes through `advise`.
    pub fn expected(&self, what: &str, place: Span, advise: impl FnOnce(Diagnostic) -> Diagnostic) -> Diagnostic {
        let start = place.start as usize;
        let mut matcher = Matcher::default();
        let tokens = matcher.matches(Rule::found, &self.text[start..]);
        let token = tokens.expect("a token does not nest").certain();
        let mut span = Span::new(self.file, start, start + token.text.len());
        let found = match token.rule {
            Rule::bad_number => return not_a_number(token.text).at(span),
            Rule::bad_character => return unexpected_character(token.text).at(span),
            Rule::end_of_line => "the end of the line".to_owned(),
            Rule::end_of_file => {
                span = self.last_character();
                "the end of the file".to_owned()
            }
            _ => format!("`{}`", token.text),
        };
        advise(Cause::Syntax.error(format!("expected {what}, found {found}")).at(span))
    }

    fn last_character(&self) -> Span {
        let text = self.text.trim_end();
        let start = text.char_indices().next_back().map_or(0, |(start, _)| start);
        Span::new(self.file, start, text.len())
    }
}

fn unexpected_character(text: &str) -> Diagnostic {
    let character = text.chars().next().expect("the rule matches one character");
    let error = Cause::Syntax.error(format!("unexpected character {character:?}"));
    match character {
        ':' => error.hint("a range is written `a..b`, and a block goes in `{ }`"),
        '!' => error.hint("write `not`"),
        _ => error,
    }
}
