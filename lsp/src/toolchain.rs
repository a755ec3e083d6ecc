//! What the server needs from the rest of rung.

use rung_lang::{Diagnostic, Importer, Result, Schedule};
use std::path::{Path, PathBuf};

pub trait Toolchain: Send + Sync {
    /// What `use` finds on disk for a schedule in this folder, and in the standard library.
    fn importer<'a>(&self, folder: Option<&'a Path>) -> Box<dyn Importer + 'a>;

    /// Whether the importer gave this name to a file of the standard library. Any other name is a path.
    fn is_standard(&self, name: &str) -> bool;

    /// A read-only copy of such a file, for an editor to open. None if none can be written.
    fn copy_of_standard(&self, name: &str) -> Option<PathBuf>;

    /// The name of each task, and a sentence on it.
    fn tasks(&self) -> Vec<(&'static str, String)>;

    /// Checks a schedule at its default parameters, and prices it. `checked` is called between the two, with the
    /// warnings, and again if there are more.
    fn price(&self, schedule: Schedule, checked: &mut dyn FnMut(&[Diagnostic])) -> Result<Figures>;
}

/// A score, in the words that the editor shows.
#[derive(Default)]
pub struct Figures {
    /// A library has none.
    pub total: Option<Hint>,
    /// By ascending line of the schedule's own file, counted from 0.
    pub lines: Vec<(usize, Hint)>,
    /// Those that the schedule's own file declares.
    pub buffers: Vec<BufferFigures>,
}

pub struct Hint {
    pub label: String,
    pub tooltip: String,
}

pub struct BufferFigures {
    /// The offset of its `mem` statement.
    pub declaration: u32,
    /// In Markdown.
    pub description: String,
}
