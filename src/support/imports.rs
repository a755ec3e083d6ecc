//! Where `use` looks: beside the entry, then in the standard library.

use crate::support::files;
use crate::support::shipped::{SCHEDULES, STDLIB};
use rung_lang::{Cause, Importer, Result, limits};
use std::path::Path;

/// Begins the names of the standard library's files.
const STDLIB_PREFIX: &str = "<stdlib>/";

/// Whether an import has come from the standard library.
pub fn is_standard(name: &str) -> bool {
    name.starts_with(STDLIB_PREFIX)
}

/// Imports from the standard library, and from one folder if there is one.
pub struct Imports<'a> {
    pub folder: Option<&'a Path>,
}

impl Importer for Imports<'_> {
    fn import(&self, module: &str, from: &str) -> Result<Option<(String, String)>> {
        let file = format!("{module}.rung");
        let standard = STDLIB.files.iter().find(|(name, _)| *name == file).map(|(_, text)| *text);
        // The user's file wins, so that a module added to the standard library changes no existing schedule.
        if let Some(folder) = self.folder.filter(|_| !is_standard(from)) {
            let path = folder.join(&file);
            let name = path.display().to_string();
            if path.is_file() && (name != from || standard.is_none()) {
                let real = |path: &Path| path.canonicalize().map_err(|error| files::failure("read", path, &error));
                if !real(&path)?.starts_with(real(&folder.join("."))?) {
                    let error = Cause::Name.error(format!("{name} is a link that leaves the schedule's folder"));
                    return Err(error.hint("copy the file beside the schedule"));
                }
                return Ok(Some((name, files::read_text(&path, limits::SOURCE_BYTES as u64)?)));
            }
        }
        Ok(standard.map(|text| (format!("{STDLIB_PREFIX}{file}"), text.to_owned())))
    }

    fn modules(&self) -> Vec<String> {
        STDLIB.files.iter().filter_map(|(name, _)| name.strip_suffix(".rung")).map(str::to_owned).collect()
    }

    /// A shipped entry that is copied alone lacks the modules that lay beside it.
    fn source_of(&self, module: &str) -> Option<String> {
        let (path, _) = SCHEDULES.find(&format!("{module}.rung")).ok()?;
        Some(format!("`rung schedules {path}` prints the one that comes with rung"))
    }
}
