//! Keeps other people's text as text in what we write.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// On one line, and without codes that steer a terminal.
pub fn line(text: &str) -> String {
    text.replace(|character: char| character.is_control() || matches!(character, '\u{2028}'..='\u{202e}'), " ")
}

/// A field between tabs, which no spreadsheet takes for a formula or the start of a quotation.
pub fn field(text: &str) -> String {
    let text = line(text);
    if text.trim_start().starts_with(['=', '+', '-', '@', '"']) { format!("'{text}") } else { text }
}

/// Inside a line of Markdown.
pub fn markdown(text: &str) -> String {
    let text = line(text).chars().collect::<Vec<_>>();
    let mut escaped = String::new();
    for (at, character) in text.iter().enumerate() {
        let within_word =
            at > 0 && [at - 1, at + 1].iter().all(|at| text.get(*at).is_some_and(|c| c.is_alphanumeric()));
        if "\\`*[]<>|&~#$".contains(*character) || (*character == '_' && !within_word) {
            escaped.push('\\');
        }
        escaped.push(*character);
    }
    escaped
}

/// The first row is the heading. `alignment` has `<` or `>` for each column.
pub fn markdown_table(alignment: &str, rows: &[Vec<String>]) -> String {
    let row =
        |cells: &Vec<String>| cells.iter().map(|cell| format!("| {} ", markdown(cell))).collect::<String>() + "|\n";
    let rule = alignment.chars().map(|side| if side == '>' { "|--:" } else { "|---" }).collect::<String>() + "|\n";
    rows.iter().take(1).map(row).chain([rule]).chain(rows.iter().skip(1).map(row)).collect()
}

/// Between the tags of an SVG.
pub fn xml(text: &str) -> String {
    line(text).replace(['\u{fffe}', '\u{ffff}'], " ").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// A field between commas.
pub fn csv(text: &str) -> String {
    let text = field(text);
    if text.contains([',', '"']) { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}

/// One part of a link's path.
pub fn url_part(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED).to_string()
}

/// Assignments such as `n=4`, as the options of a shell command.
pub fn parameter_options(assignments: &[String]) -> String {
    assignments.iter().map(|assignment| format!("-p {}", shell(assignment))).collect::<Vec<_>>().join(" ")
}

/// One argument of a shell command.
pub fn shell(text: &str) -> String {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "%+,-./:=_".contains(character);
    if !text.is_empty() && text.chars().all(is_plain) {
        text.into()
    } else {
        format!("'{}'", line(text).replace('\'', r"'\''"))
    }
}
