//! The files as the user sees them: those open in the editor stand in for those on disk.

use crate::text::Text;
use crate::toolchain::Toolchain;
use crate::uri::{path_of, uri_of};
use gen_lsp_types::{Location, Uri};
use rung_lang::source::Span;
use rung_lang::{Importer, Result};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A copy is cheap, and later edits do not change it.
#[derive(Clone)]
pub struct Workspace {
    pub toolchain: Arc<dyn Toolchain>,
    documents: Vec<Document>,
}

/// A file that is open.
#[derive(Clone)]
pub struct Document {
    pub uri: Uri,
    pub version: i32,
    pub file: File,
    pub path: Option<PathBuf>,
    /// With links followed.
    real_path: Option<PathBuf>,
}

#[derive(Clone)]
pub struct File {
    /// As the language knows it.
    pub name: String,
    pub text: Arc<Text>,
}

impl Document {
    pub fn new(uri: Uri, version: i32, text: String) -> Document {
        let path = path_of(&uri);
        let name = path.as_ref().map_or_else(|| uri.0.clone(), |path| path.display().to_string());
        let real_path = path.as_deref().map(real_path);
        Document { uri, version, file: File::new(name, text), path, real_path }
    }

    pub fn folder(&self) -> Option<&Path> {
        self.path.as_deref()?.parent()
    }
}

impl File {
    pub fn new(name: String, text: String) -> File {
        File { name, text: Arc::new(Text::new(text)) }
    }
}

impl Workspace {
    pub fn new(toolchain: Arc<dyn Toolchain>) -> Workspace {
        Workspace { toolchain, documents: Vec::new() }
    }

    pub fn document(&self, uri: &Uri) -> Option<&Document> {
        self.documents.iter().find(|document| document.uri == *uri)
    }

    pub fn insert(&mut self, document: Document) {
        self.remove(&document.uri);
        self.documents.push(document);
    }

    pub fn remove(&mut self, uri: &Uri) {
        self.documents.retain(|document| document.uri != *uri);
    }

    /// The file that `use module` means in the file named `from`, which is `entry` or one of its imports.
    pub fn import(&self, entry: &Document, module: &str, from: &str) -> Result<Option<File>> {
        if let Some(folder) = entry.folder().filter(|_| !self.toolchain.is_standard(from)) {
            let path = folder.join(format!("{module}.rung"));
            let name = path.display().to_string();
            let is_never_saved = name != from && path.symlink_metadata().is_err();
            if let Some(document) = self.open_at(&path).filter(|_| is_never_saved) {
                return Ok(Some(File { name, text: document.file.text.clone() }));
            }
        }
        let Some((name, text)) = self.importer(entry).import(module, from)? else { return Ok(None) };
        match self.open_at(Path::new(&name)).filter(|_| !self.toolchain.is_standard(&name)) {
            Some(document) => Ok(Some(File { name, text: document.file.text.clone() })),
            None => Ok(Some(File::new(name, text))),
        }
    }

    /// It knows nothing of the open files.
    pub fn importer<'a>(&self, entry: &'a Document) -> Box<dyn Importer + 'a> {
        self.toolchain.importer(entry.folder())
    }

    /// None if the editor could not open the file.
    pub fn locate(&self, file: &File, span: Span) -> Option<Location> {
        Some(Location { uri: self.uri(&file.name)?, range: file.text.range(span) })
    }

    /// An open file keeps the editor's own spelling of its URI.
    fn uri(&self, name: &str) -> Option<Uri> {
        if let Some(document) = self.documents.iter().find(|document| document.file.name == name) {
            return Some(document.uri.clone());
        }
        let is_standard = self.toolchain.is_standard(name);
        let path = if is_standard { self.toolchain.copy_of_standard(name)? } else { name.into() };
        Some(self.open_at(&path).map_or_else(|| uri_of(&path), |document| document.uri.clone()))
    }

    fn open_at(&self, path: &Path) -> Option<&Document> {
        let wanted = Some(real_path(path));
        self.documents.iter().find(|document| document.real_path == wanted)
    }
}

/// Of a file that may not exist yet.
fn real_path(path: &Path) -> PathBuf {
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| path.to_owned())
}
