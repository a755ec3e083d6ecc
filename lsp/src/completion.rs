//! The words that may stand at a position.

use crate::cursor::{Cursor, Role};
use crate::hover::{markdown, shortened};
use crate::names::{Named, Names, opening_comment};
use crate::requests::Context;
use crate::vocabulary::{FUNCTIONS, INNER_WORDS, STATEMENTS, Term, WORDS};
use gen_lsp_types::{CompletionItem, CompletionItemKind, CompletionList, Documentation, Position};
use rung_lang::Kind;
use std::collections::{BTreeSet, HashSet};

/// The editor filters the list as the user types. Past this many names, the server does.
const MOST_NAMES: usize = 500;

pub fn completion(context: &Context, position: Position) -> Option<CompletionList> {
    let cursor = Cursor::at(&context.document.file.text, position)?;
    let mut list = CompletionList::default();
    match cursor.role {
        Role::NewName => {}
        Role::Module => list.items = modules(context),
        Role::Word => list.items.extend(terms(WORDS, CompletionItemKind::Keyword)),
        Role::Task => {
            for (name, sentence) in context.workspace.toolchain.tasks() {
                list.items.push(item(name, CompletionItemKind::EnumMember, None, sentence));
            }
        }
        Role::Statement => {
            list = names(context, &cursor);
            list.items.extend(terms(STATEMENTS, CompletionItemKind::Keyword));
        }
        Role::Value => {
            list = names(context, &cursor);
            list.items.extend(terms(FUNCTIONS, CompletionItemKind::Function));
            list.items.extend(terms(INNER_WORDS, CompletionItemKind::Keyword));
        }
    }
    Some(list)
}

fn names(context: &Context, cursor: &Cursor) -> CompletionList {
    let names = Names::new(&context.workspace, &context.document);
    let fits = |named: &Named| match named.definition.kind {
        Kind::Procedure => cursor.role == Role::Statement,
        Kind::Buffer | Kind::View | Kind::Let => true,
        Kind::Parameter | Kind::Index | Kind::Constant | Kind::Size => cursor.role == Role::Value,
    };
    let candidates = |prefix: &str| {
        let mut seen = HashSet::new();
        let matching = names.visible_at(cursor.span.start).filter(|named| named.name().starts_with(prefix));
        let unhidden = matching.filter(|named| seen.insert((named.name(), named.is_procedure())));
        unhidden.filter(fits).take(MOST_NAMES).collect::<Vec<_>>()
    };
    let mut found = candidates("");
    let is_incomplete = found.len() == MOST_NAMES;
    if is_incomplete {
        found = candidates(cursor.typed);
    }
    CompletionList { is_incomplete, items: found.into_iter().map(named_item).collect(), ..Default::default() }
}

fn named_item(named: Named) -> CompletionItem {
    let kind = match named.definition.kind {
        Kind::Procedure => CompletionItemKind::Function,
        Kind::Buffer | Kind::View | Kind::Let | Kind::Index => CompletionItemKind::Variable,
        Kind::Parameter | Kind::Constant | Kind::Size => CompletionItemKind::Constant,
    };
    let statement = shortened(named.statement()).split_whitespace().collect::<Vec<_>>().join(" ");
    item(named.name(), kind, Some(statement), named.comment())
}

/// Those of the standard library, and the other files in the document's folder. None of the latter is read.
fn modules(context: &Context) -> Vec<CompletionItem> {
    let document = &context.document;
    let mut beside = BTreeSet::new();
    for entry in document.folder().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if let Some(module) = name.strip_suffix(".rung").filter(|_| Some(entry.path()) != document.path) {
            beside.insert(module.to_owned());
        }
    }
    let mut items: Vec<_> =
        beside.iter().map(|module| item(module, CompletionItemKind::Module, None, String::new())).collect();
    for module in context.workspace.importer(document).modules().iter().filter(|module| !beside.contains(*module)) {
        if let Ok(Some(file)) = context.workspace.import(document, module, &document.file.name) {
            let detail = Some("standard library".to_owned());
            items.push(item(module, CompletionItemKind::Module, detail, opening_comment(&file.text)));
        }
    }
    items
}

fn terms(terms: &'static [Term], kind: CompletionItemKind) -> impl Iterator<Item = CompletionItem> {
    terms.iter().map(move |&(name, form, sentence)| item(name, kind, Some(form.to_owned()), sentence.to_owned()))
}

fn item(label: &str, kind: CompletionItemKind, detail: Option<String>, comment: String) -> CompletionItem {
    let documentation = (!comment.is_empty()).then(|| Documentation::MarkupContent(markdown(vec![comment])));
    CompletionItem { label: label.to_owned(), kind: Some(kind), detail, documentation, ..Default::default() }
}
