use super::output::{Output, table};
use rung::shipped::{Copied, Folder};
use rung::{Result, escape};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Shipped {
    /// Print this file. Its folder and its ending may be left out
    name: Option<String>,
    /// Write all the files into a folder, replacing none [default: one named as this command]
    #[arg(long, value_name = "DIR", conflicts_with = "name", value_hint = clap::ValueHint::DirPath)]
    copy: Option<Option<PathBuf>>,
}

impl Shipped {
    pub fn run(self, folder: Folder, output: Output) -> Result<ExitCode> {
        match (self.name, self.copy) {
            (Some(name), _) => {
                let (file, text) = folder.find(&name)?;
                output.print(|| json!({ "file": file, "text": text }), || text.to_owned())
            }
            (None, Some(to)) => copy(folder, &to.unwrap_or(folder.name.into()), output),
            (None, None) => list(folder, output),
        }
    }
}

fn list(folder: Folder, output: Output) -> Result<ExitCode> {
    let rows = || folder.files.iter().map(|(file, text)| (*file, summary(text)));
    output.print(
        || json!({ "files": rows().map(|(file, about)| json!({ "file": file, "about": about })).collect::<Vec<_>>() }),
        || table("<<", rows().map(|(file, about)| [file.to_owned(), about])),
    )
}

/// The first sentence of a schedule's opening comment, or what a manifest names.
fn summary(text: &str) -> String {
    if let Some(schedule) = text.lines().find_map(|line| line.strip_prefix("schedule: ")) {
        return format!("A manifest for {schedule}");
    }
    let comment = text.lines().map_while(|line| line.strip_prefix("# ")).collect::<Vec<_>>().join(" ");
    comment.split(". ").next().unwrap_or_default().trim_end_matches('.').to_owned()
}

fn copy(folder: Folder, to: &Path, output: Output) -> Result<ExitCode> {
    let Copied { written, unchanged, kept } = folder.copy_to(to)?;
    let shown = |path: &Path| escape::line(&path.display().to_string());
    let text = || {
        let line = |name: &&str| format!("kept {}, which differs from the shipped file\n", shown(&to.join(name)));
        let counts = format!("{} written, {} unchanged, {} kept", written.len(), unchanged.len(), kept.len());
        format!("{}{}: {counts}\n", kept.iter().map(line).collect::<String>(), shown(to))
    };
    let folder = to.display().to_string();
    output.print(|| json!({ "folder": folder, "written": written, "unchanged": unchanged, "kept": kept }), text)
}
