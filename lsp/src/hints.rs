//! The energy at the end of each line.

use crate::cursor::code_of;
use crate::text::Text;
use crate::toolchain::{Figures, Hint};
use gen_lsp_types::{InlayHint, Label, Position, Range, Tooltip};

/// The total stands on the first line that has any code.
pub fn hints(text: &Text, figures: &Figures, range: Range) -> Vec<InlayHint> {
    let wanted = range.start.line as usize..=range.end.line as usize;
    let first_statement = (0..text.line_count()).find(|line| !code_of(text.line(*line)).is_empty());
    let total = first_statement.zip(figures.total.as_ref());
    let lines = figures.lines.iter().map(|(line, hint)| (*line, hint));
    let shown = lines.chain(total).filter(|(line, _)| wanted.contains(line));
    shown.map(|(line, hint)| at_end_of_line(text, line, hint)).collect()
}

fn at_end_of_line(text: &Text, line: usize, hint: &Hint) -> InlayHint {
    InlayHint {
        position: Position { line: line as u32, character: text.line(line).encode_utf16().count() as u32 },
        label: Label::String(hint.label.clone()),
        tooltip: Some(Tooltip::String(hint.tooltip.clone())),
        padding_left: Some(true),
        padding_right: None,
        kind: None,
        text_edits: None,
        data: None,
    }
}
