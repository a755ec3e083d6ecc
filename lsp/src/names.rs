//! What the names of a document stand for. It needs only syntax, so it works beside errors and slow analyses.

use crate::cursor::{Cursor, Role, code_of};
use crate::text::Text;
use crate::workspace::{Document, File, Workspace};
use rung_lang::{Definition, Kind};

pub struct Names<'a> {
    own: &'a File,
    imports: Vec<File>,
}

/// A definition, with the file that it is in.
#[derive(Clone, Copy)]
pub struct Named<'a> {
    pub file: &'a File,
    pub definition: &'a Definition,
}

impl<'a> Names<'a> {
    /// An import that fails is left out.
    pub fn new(workspace: &Workspace, document: &'a Document) -> Names<'a> {
        let own = &document.file;
        let mut modules: Vec<_> = own.text.outline().modules.iter().map(|name| own.text.of(*name)).collect();
        modules.sort_unstable();
        modules.dedup();
        let import = |module| workspace.import(document, module, &own.name).ok().flatten();
        Names { own, imports: modules.into_iter().filter_map(import).collect() }
    }

    /// Each hides any of its name that comes later, though procedures and values do not hide one another.
    pub fn visible_at(&self, offset: u32) -> impl Iterator<Item = Named<'_>> {
        let own = self.own.text.outline().visible_at(offset).map(|definition| Named { file: self.own, definition });
        let imported = self.imports.iter().flat_map(|file| {
            let exported = file.text.outline().exported();
            exported.map(move |definition| Named { file, definition })
        });
        own.chain(imported)
    }

    pub fn resolve(&self, cursor: &Cursor) -> Option<Named<'_>> {
        let definitions = &self.own.text.outline().definitions;
        if let Some(definition) = definitions.iter().find(|definition| definition.name == cursor.span) {
            return Some(Named { file: self.own, definition });
        }
        let is_procedure = match cursor.role {
            Role::Statement => cursor.is_called,
            Role::Value if !cursor.is_called => false,
            _ => return None,
        };
        let mut visible = self.visible_at(cursor.span.start);
        visible.find(|named| named.name() == cursor.word && named.is_procedure() == is_procedure)
    }
}

impl<'a> Named<'a> {
    pub fn name(self) -> &'a str {
        self.file.text.of(self.definition.name)
    }

    pub fn is_procedure(self) -> bool {
        self.definition.kind == Kind::Procedure
    }

    pub fn statement(self) -> &'a str {
        self.file.text.of(self.definition.statement)
    }

    /// The comment at the end of its line, or else that just above, if its statement is the first on the line. That
    /// of a procedure is always above.
    pub fn comment(self) -> String {
        let text = &self.file.text;
        let start = self.definition.statement.start as usize;
        let line = text.line_at(start);
        let is_first = code_of(&text.string[text.line_start(line)..start]).is_empty();
        let is_declared = matches!(self.definition.kind, Kind::Procedure | Kind::Parameter | Kind::Let | Kind::Buffer);
        if !is_first || !is_declared {
            return String::new();
        }
        let beside = comments(text, line..line + 1);
        if !beside.is_empty() && !self.is_procedure() {
            return beside;
        }
        let above = (0..line).rev().take_while(|number| is_comment(text.line(*number))).count();
        comments(text, line - above..line)
    }
}

/// The comment with which a file begins.
pub fn opening_comment(text: &Text) -> String {
    comments(text, 0..(0..).take_while(|number| is_comment(text.line(*number))).count())
}

fn is_comment(line: &str) -> bool {
    line.contains('#') && code_of(line).is_empty()
}

fn comments(text: &Text, lines: std::ops::Range<usize>) -> String {
    let comments = lines.filter_map(|number| text.line(number).split_once('#'));
    comments.map(|(_, comment)| comment.strip_prefix(' ').unwrap_or(comment)).collect::<Vec<_>>().join("\n")
}
