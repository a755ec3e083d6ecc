//! What is shown for the word under the pointer, and where it is defined.

use crate::cursor::{Cursor, Role};
use crate::names::{Named, Names, opening_comment};
use crate::requests::Context;
use crate::vocabulary::{FUNCTIONS, INNER_WORDS, STATEMENTS, Term, WORDS};
use crate::workspace::File;
use gen_lsp_types::{Contents, Hover, Location, MarkupContent, MarkupKind, Position};
use rung_lang::Kind;
use rung_lang::source::Span;

/// A generated list may take megabytes.
const LETTERS_SHOWN: usize = 400;

pub fn hover(context: &Context, position: Position) -> Option<Hover> {
    let text = &context.document.file.text;
    let cursor = Cursor::at(text, position)?;
    let paragraphs = match cursor.role {
        Role::Module => {
            let module = module(context, &cursor)?;
            vec![code(&format!("use {}", cursor.word)), opening_comment(&module.text)]
        }
        Role::Task => {
            let tasks = context.workspace.toolchain.tasks();
            let (name, sentence) = tasks.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(cursor.word))?;
            vec![code(&format!("task {name}")), sentence]
        }
        _ => match Names::new(&context.workspace, &context.document).resolve(&cursor) {
            Some(named) => vec![code(named.statement()), facts(context, named).unwrap_or_default(), named.comment()],
            None => {
                let (_, form, sentence) = term(&cursor)?;
                vec![code(form), (*sentence).to_owned()]
            }
        },
    };
    Some(Hover { contents: Contents::MarkupContent(markdown(paragraphs)), range: Some(text.range(cursor.span)) })
}

pub fn definition(context: &Context, position: Position) -> Option<Location> {
    let cursor = Cursor::at(&context.document.file.text, position)?;
    if cursor.role == Role::Module {
        return context.workspace.locate(&module(context, &cursor)?, Span::default());
    }
    let names = Names::new(&context.workspace, &context.document);
    let named = names.resolve(&cursor)?;
    context.workspace.locate(named.file, named.definition.name)
}

fn module(context: &Context, cursor: &Cursor) -> Option<File> {
    context.workspace.import(&context.document, cursor.word, &context.document.file.name).ok()?
}

fn term(cursor: &Cursor) -> Option<&'static Term> {
    let functions = if cursor.is_called && cursor.role == Role::Value { FUNCTIONS } else { &[] };
    [functions, STATEMENTS, INNER_WORDS, WORDS].into_iter().flatten().find(|(name, ..)| *name == cursor.word)
}

/// What is known of a name beyond its statement.
fn facts(context: &Context, named: Named) -> Option<String> {
    let name = named.name();
    match named.definition.kind {
        Kind::Parameter => {
            let values = context.analysis.values_of(name);
            let is_own = named.file.name == context.document.file.name;
            let value = values.last().filter(|_| is_own || values.len() == 1)?;
            Some(format!("`{name}` is {}.", shortened(value)))
        }
        Kind::Buffer => {
            let figures = context.analysis.figures()?;
            let buffer = figures.buffers.iter().find(|own| own.declaration == named.definition.statement.start)?;
            Some(buffer.description.clone())
        }
        Kind::View => Some(format!("`{name}` is an argument, passed by reference.")),
        Kind::Constant => Some(format!("`{name}` is a compile-time argument.")),
        Kind::Size => Some(format!("`{name}` is a size, taken from an argument's shape.")),
        Kind::Procedure | Kind::Let | Kind::Index => None,
    }
}

fn code(text: &str) -> String {
    format!("```rung\n{}\n```", shortened(text).replace("\r\n", "\n"))
}

pub fn shortened(text: &str) -> String {
    match text.char_indices().nth(LETTERS_SHOWN) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.to_owned(),
    }
}

pub fn markdown(mut paragraphs: Vec<String>) -> MarkupContent {
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    MarkupContent { kind: MarkupKind::Markdown, value: paragraphs.join("\n\n") }
}
