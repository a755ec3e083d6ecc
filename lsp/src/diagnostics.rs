//! Where the editor shows each error, and which errors it is showing.

use crate::workspace::{Document, File, Workspace};
use gen_lsp_types as lsp;
use gen_lsp_types::{DiagnosticRelatedInformation, DiagnosticSeverity, Location, Uri};
use rung_lang::Diagnostic;
use rung_lang::source::{FileId, Span};
use std::collections::{HashMap, HashSet};
use std::path::Path;

const ENTRY: FileId = FileId(0);

/// One name of a `use`.
pub struct Import {
    pub from: String,
    pub module: String,
    pub file: Option<File>,
}

/// A diagnostic, with the file in which it is shown.
pub type Placed = (Uri, lsp::Diagnostic);

pub struct Placer<'a> {
    workspace: &'a Workspace,
    document: &'a Document,
    imports: &'a [Import],
}

impl<'a> Placer<'a> {
    pub fn new(workspace: &'a Workspace, document: &'a Document, imports: &'a [Import]) -> Placer<'a> {
        Placer { workspace, document, imports }
    }

    /// An error in a library is shown there, and also on the call or the `use` that leads there from the document.
    pub fn place(&self, errors: &[Diagnostic], severity: DiagnosticSeverity) -> Vec<Placed> {
        let mut placed = Vec::new();
        for error in errors.iter().flat_map(|first| std::iter::once(first).chain(&first.others)) {
            let mut show = |location: Location, message: String, related: Vec<_>| {
                let diagnostic = lsp::Diagnostic {
                    range: location.range,
                    severity: Some(severity),
                    code: Some(lsp::Code::String(error.cause.name().to_owned())),
                    source: Some("rung".to_owned()),
                    message: lsp::Message::String(message),
                    related_information: Some(related),
                    ..Default::default()
                };
                placed.push((location.uri, diagnostic));
            };
            let span = error.span.unwrap_or_default();
            let calls = self.calls(error);
            let Some(library) = self.file(error, span).filter(|_| span.file != ENTRY) else {
                show(self.in_document(span), message(error), calls);
                continue;
            };
            let mut related = calls.clone();
            if let Some(location) = self.workspace.locate(library, span) {
                let own = DiagnosticRelatedInformation { location: location.clone(), message: error.message.clone() };
                related.insert(0, own);
                show(location, message(error), calls);
            }
            let call = error.calls.iter().find(|call| call.file == ENTRY).copied();
            let cause = call.or_else(|| self.use_that_reaches(library)).unwrap_or_default();
            let name = Path::new(&library.name).file_name().unwrap_or_default().display();
            let line = library.text.line_at(span.start as usize) + 1;
            show(self.in_document(cause), format!("in {name}:{line}: {}", message(error)), related);
        }
        placed
    }

    fn calls(&self, error: &Diagnostic) -> Vec<DiagnosticRelatedInformation> {
        let related = |call: Span| {
            let location = self.workspace.locate(self.file(error, call)?, call)?;
            Some(DiagnosticRelatedInformation { location, message: "called from here".to_owned() })
        };
        error.call_chain().0.into_iter().filter_map(related).collect()
    }

    fn in_document(&self, span: Span) -> Location {
        let span = if span.file == ENTRY { span } else { Span::default() };
        Location { uri: self.document.uri.clone(), range: self.document.file.text.range(span) }
    }

    fn file(&self, error: &Diagnostic, span: Span) -> Option<&'a File> {
        if span.file == ENTRY {
            return Some(&self.document.file);
        }
        self.first_import_of(&error.sources.as_ref()?.file(span.file).name)?.file.as_ref()
    }

    /// A file is first imported from one that was read before it, so this ends at the document.
    fn use_that_reaches(&self, library: &File) -> Option<Span> {
        let own = &self.document.file;
        let mut import = self.first_import_of(&library.name)?;
        while import.from != own.name {
            import = self.first_import_of(&import.from)?;
        }
        own.text.outline().modules.iter().copied().find(|name| own.text.of(*name) == import.module)
    }

    fn first_import_of(&self, name: &str) -> Option<&'a Import> {
        self.imports.iter().find(|import| import.file.as_ref().is_some_and(|file| file.name == name))
    }
}

fn message(error: &Diagnostic) -> String {
    let mut message = error.message.clone();
    if !error.values.is_empty() {
        let values: Vec<_> = error.values.iter().map(|(name, value)| format!("{name} = {value}")).collect();
        message += &format!("\nwhen {}", values.join(", "));
    }
    if let Some(hint) = &error.hint {
        message += &format!("\nhelp: {hint}");
    }
    message
}

/// A library shows its own diagnostics together with those that its importers find in it.
#[derive(Default)]
pub struct Board {
    /// By the document whose analysis found them.
    found: HashMap<Uri, Vec<Placed>>,
    shown: HashMap<Uri, Vec<lsp::Diagnostic>>,
}

impl Board {
    pub fn set(&mut self, document: Uri, found: Vec<Placed>) {
        self.found.insert(document, found);
    }

    pub fn forget(&mut self, document: &Uri) {
        self.found.remove(document);
    }

    pub fn has_heard_from(&self, document: &Uri) -> bool {
        self.found.contains_key(document)
    }

    /// The lists to send: that of `document`, and any other that has changed. An open file is left as it is until its
    /// own analysis reports, so that it does not flicker.
    pub fn changes(&mut self, document: Option<&Uri>, workspace: &Workspace) -> Vec<(Uri, Vec<lsp::Diagnostic>)> {
        let all = || self.found.values().flatten();
        let uris: HashSet<_> = all().map(|(uri, _)| uri).chain(self.shown.keys()).chain(document).cloned().collect();
        let mut changes = Vec::new();
        for uri in uris {
            let mut list = Vec::new();
            for (_, diagnostic) in all().filter(|(own, _)| *own == uri) {
                if !list.contains(diagnostic) {
                    list.push(diagnostic.clone());
                }
            }
            let is_awaited = workspace.document(&uri).is_some() && !self.found.contains_key(&uri);
            if !is_awaited && (Some(&uri) == document || self.shown.get(&uri) != Some(&list)) {
                self.shown.insert(uri.clone(), list.clone());
                changes.push((uri, list));
            }
        }
        self.shown.retain(|_, list| !list.is_empty());
        changes
    }
}
