//! The text of a file. The language counts bytes in it, and the protocol counts lines and UTF-16 code units.

use gen_lsp_types::{Position, Range};
use rung_lang::Outline;
use rung_lang::source::Span;
use std::sync::OnceLock;

pub struct Text {
    pub string: String,
    line_starts: OnceLock<Vec<usize>>,
    outline: OnceLock<Outline>,
}

pub const LINE_ENDS: [char; 2] = ['\n', '\r'];

impl Text {
    pub fn new(string: String) -> Text {
        Text { string, line_starts: OnceLock::new(), outline: OnceLock::new() }
    }

    /// The first call parses the text.
    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| rung_lang::outline_of(&self.string))
    }

    pub fn of(&self, span: Span) -> &str {
        &self.string[span.start as usize..span.end as usize]
    }

    /// Without its ending. Past the last line it is empty.
    pub fn line(&self, number: usize) -> &str {
        self.string[self.line_start(number)..self.line_start(number + 1)].trim_end_matches(LINE_ENDS)
    }

    pub fn line_count(&self) -> usize {
        self.line_starts().len()
    }

    pub fn line_at(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|start| *start <= offset) - 1
    }

    pub fn line_start(&self, number: usize) -> usize {
        self.line_starts().get(number).copied().unwrap_or(self.string.len())
    }

    /// A position past the end of a line or of the text stands for that end.
    pub fn offset(&self, position: Position) -> usize {
        let mut offset = self.line_start(position.line as usize);
        let mut units = 0;
        for letter in self.line(position.line as usize).chars() {
            units += letter.len_utf16();
            if units > position.character as usize {
                break;
            }
            offset += letter.len_utf8();
        }
        offset
    }

    pub fn position(&self, offset: usize) -> Position {
        let line = self.line_at(offset);
        let units = self.string[self.line_start(line)..offset].encode_utf16().count();
        Position { line: line as u32, character: units as u32 }
    }

    pub fn range(&self, span: Span) -> Range {
        Range { start: self.position(span.start as usize), end: self.position(span.end as usize) }
    }

    pub fn replaced(&self, range: Range, replacement: &str) -> Text {
        let start = self.offset(range.start);
        let end = self.offset(range.end).max(start);
        Text::new([&self.string[..start], replacement, &self.string[end..]].concat())
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let bytes = self.string.as_bytes();
            let is_in_pair = |at: usize| bytes[at..].starts_with(b"\r\n");
            let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|at| !is_in_pair(*at));
            std::iter::once(0).chain(ends.map(|at| at + 1)).collect()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(line: u32, character: u32) -> Position {
        Position { line, character }
    }

    #[test]
    fn positions_count_utf16_units_after_every_kind_of_line_end() {
        let text = Text::new("\u{feff}a\r\nß𝑥b\rc\n".to_owned());
        for (letter, position) in [('a', at(0, 1)), ('b', at(1, 3)), ('c', at(2, 0))] {
            let offset = text.string.find(letter).unwrap();
            assert_eq!(text.position(offset), position);
            assert_eq!(text.offset(position), offset);
        }
    }

    #[test]
    fn an_edit_outside_the_text_or_inside_a_letter_is_moved_to_a_boundary() {
        let text = Text::new("a𝑥\r\nb".to_owned());
        for (start, end, expected) in [
            (at(0, 9), at(0, 9), "a𝑥!\r\nb"),
            (at(0, 2), at(0, 2), "a!𝑥\r\nb"),
            (at(1, 0), at(u32::MAX, u32::MAX), "a𝑥\r\n!"),
            (at(1, 1), at(0, 0), "a𝑥\r\nb!"),
        ] {
            assert_eq!(text.replaced(Range { start, end }, "!").string, expected);
        }
    }
}
