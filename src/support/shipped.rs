//! The files that rung carries inside itself, so that an installed copy needs no checkout.

use crate::support::files;
use rung_lang::{Cause, Diagnostic, Result};
use std::path::Path;

/// A folder of the repository, as it was when rung was built.
#[derive(Clone, Copy)]
pub struct Folder {
    /// Its name in the repository, which is also that of the command that shows it.
    pub name: &'static str,
    /// Each file's path within the folder and its text, in the order of the paths.
    pub files: &'static [(&'static str, &'static str)],
}

/// The examples, and the entries with their manifests.
pub const SCHEDULES: Folder = Folder { name: "schedules", files: include!(concat!(env!("OUT_DIR"), "/schedules.rs")) };

/// The modules that `use` finds.
pub const STDLIB: Folder = Folder { name: "stdlib", files: include!(concat!(env!("OUT_DIR"), "/stdlib.rs")) };

/// What `Folder::copy_to` did with each file.
#[derive(Debug, Default)]
pub struct Copied {
    /// Those that were missing.
    pub written: Vec<&'static str>,
    /// Those that were there already, with the same text.
    pub unchanged: Vec<&'static str>,
    /// Those that were there with another text, which they still have.
    pub kept: Vec<&'static str>,
}

impl Folder {
    /// The path and the text of one file. Folders before its name may be left out, and so may its ending.
    /// Of two with that name, the one in fewer folders is meant.
    pub fn find(self, name: &str) -> Result<(&'static str, &'static str)> {
        let ending_in = |name: String| {
            let matches = |(path, _): &&(&str, &str)| Path::new(self.name).join(path).ends_with(&name);
            let depth = |(path, _): &&(&str, &str)| path.matches('/').count();
            let least = self.files.iter().filter(matches).map(|file| depth(&file)).min()?;
            Some(self.files.iter().filter(matches).filter(|file| depth(file) == least).collect::<Vec<_>>())
        };
        let wanted = name.trim_start_matches("./").to_lowercase();
        let found = ["", ".rung", ".yaml"].into_iter().find_map(|ending| ending_in(format!("{wanted}{ending}")));
        let listing = format!("`rung {}` lists the files", self.name);
        match found.filter(|_| !wanted.is_empty()).as_deref() {
            Some([only]) => Ok(**only),
            Some(several) => {
                let paths: Vec<_> = several.iter().map(|(path, _)| *path).collect();
                Err(Cause::Usage.error(format!("`{name}` may be {}", paths.join(" or "))).hint("give its folder too"))
            }
            None => {
                let error = Cause::Usage.error(format!("there is no `{name}` in the shipped {}/", self.name));
                Err(error.hint(listing).suggest(stem(&wanted), self.files.iter().map(|(path, _)| stem(path))))
            }
        }
    }

    /// Writes the files that `folder` lacks, and replaces none.
    pub fn copy_to(self, folder: &Path) -> Result<Copied> {
        let mut copied = Copied::default();
        for &(name, text) in self.files {
            let path = folder.join(name);
            if path.symlink_metadata().is_err() {
                crate::support::writing::create_folder(&path.with_file_name(""))?;
                crate::support::writing::write_text(&path, text)?;
                copied.written.push(name);
            } else if path.is_file() && files::read(&path).is_ok_and(|bytes| bytes == text.as_bytes()) {
                copied.unchanged.push(name);
            } else {
                copied.kept.push(name);
            }
        }
        Ok(copied)
    }
}

fn stem(path: &str) -> &str {
    Path::new(path).file_stem().and_then(|stem| stem.to_str()).unwrap_or(path)
}

/// The docs name files as they lie in the repository, so a user without one is told how to get them.
pub(crate) fn hint_if_missing(path: &Path, error: Diagnostic) -> Diagnostic {
    if error.cause != Cause::Usage || path.exists() || path == Path::new("-") {
        return error;
    }
    error.hint(match path.file_name().and_then(|name| SCHEDULES.find(name.to_str()?).ok()) {
        Some((name, _)) => format!("`rung schedules --copy` writes out the shipped schedules, with schedules/{name}"),
        None => "`rung schedules` lists the schedules that come with rung".to_owned(),
    })
}
