//! Text to tokens, one at a time.

use crate::diagnostic::{Cause, Result};
use crate::number::Number;
use crate::source::{FileId, Span};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    /// Keywords too: a word is one only where the grammar expects it.
    Word(&'a str),
    Number(Number),
    Mark(&'a str),
    LineEnd,
    End,
}

#[derive(Clone)]
pub struct Lexer<'a> {
    text: &'a str,
    file: FileId,
    at: usize,
    /// Line ends are blanks inside round and square brackets.
    open_brackets: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, file: FileId) -> Lexer<'a> {
        Lexer { text, file, at: 0, open_brackets: 0 }
    }

    pub fn next_token(&mut self) -> Result<(Token<'a>, Span)> {
        self.skip_blanks();
        let start = self.at;
        let token = self.token().map_err(|error| error.at(Span::new(self.file, start, self.at)))?;
        Ok((token, Span::new(self.file, start, self.at)))
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|next| !keep(next)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn skip_blanks(&mut self) {
        let in_brackets = self.open_brackets > 0;
        loop {
            self.take_while(|next| next == '\u{feff}' || next.is_whitespace() && (in_brackets || !ends_line(next)));
            if !self.rest().starts_with('#') {
                return;
            }
            self.take_while(|next| !ends_line(next));
        }
    }

    fn token(&mut self) -> Result<Token<'a>> {
        let rest = self.rest();
        let Some(first) = rest.chars().next() else { return Ok(Token::End) };
        if first.is_alphabetic() || first == '_' {
            return Ok(Token::Word(self.take_while(in_word)));
        }
        let length = match rest.as_bytes() {
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => return self.number().map(Token::Number),
            [b'\r' | b'\n', ..] => {
                self.at += 1;
                return Ok(Token::LineEnd);
            }
            [b'*', b'*', ..] | [b'/', b'/', ..] | [b'.', b'.', ..] | [b'<', b'<', ..] | [b'>', b'>', ..] => 2,
            [first, b'=', ..] if b"+-*/&|^<>=!".contains(first) => 2,
            [first, ..] if b"+-*/%&|^~<>=()[]{},;".contains(first) => 1,
            _ => {
                self.at += first.len_utf8();
                let error = Cause::Syntax.error(format!("unexpected character {first:?}"));
                return Err(match first {
                    ':' => error.hint("a range is written `a..b`, and a block goes in `{ }`"),
                    '!' => error.hint("write `not`"),
                    _ => error,
                });
            }
        };
        match first {
            '(' | '[' => self.open_brackets += 1,
            ')' | ']' => self.open_brackets = self.open_brackets.saturating_sub(1),
            _ => {}
        }
        self.at += length;
        Ok(Token::Mark(&rest[..length]))
    }

    fn number(&mut self) -> Result<Number> {
        let start = self.at;
        let radix = match self.take_while(in_word).as_bytes() {
            [b'0', b'x' | b'X', ..] => 16,
            [b'0', b'b' | b'B', ..] => 2,
            _ => 10,
        };
        if radix == 10 && self.rest().starts_with('.') && !self.rest().starts_with("..") {
            self.at += 1;
            self.take_while(in_word);
        }
        if radix == 10 && self.text[..self.at].ends_with(['e', 'E']) && self.rest().starts_with(['+', '-']) {
            self.at += 1;
            self.take_while(in_word);
        }
        let written = &self.text[start..self.at];
        if let Ok(value) = written.parse() {
            return Ok(Number::Int(value));
        }
        let digits = written[if radix == 10 { 0 } else { 2 }..].replace('_', "");
        if !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix)) {
            return i64::from_str_radix(&digits, radix).map(Number::Int).map_err(|_| crate::number::overflow());
        }
        match digits.parse::<f64>() {
            Ok(value) if radix == 10 && value.is_finite() => Ok(Number::Real(value)),
            _ => Err(Cause::Syntax.error(format!("`{written}` is not a number")).hint("a product is written `2 * n`")),
        }
    }
}

fn in_word(next: char) -> bool {
    next.is_alphanumeric() || next == '_'
}

fn ends_line(next: char) -> bool {
    next == '\n' || next == '\r'
}
