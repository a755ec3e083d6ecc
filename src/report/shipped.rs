//! `rung schedules`, `rung stdlib` and `rung completions`.

use super::Report;
use super::table::table;
use crate::support::escape;
use crate::support::shipped::{Copied, Folder};
use rung_lang::Result;
use serde::Serialize;
use std::path::Path;

#[derive(Serialize)]
pub struct ListReport {
    pub files: Vec<Listed>,
}

#[derive(Serialize)]
pub struct Listed {
    pub file: &'static str,
    pub about: String,
}

#[derive(Serialize)]
pub struct FileReport {
    pub file: &'static str,
    pub text: &'static str,
}

#[derive(Serialize)]
pub struct CopyReport {
    pub folder: String,
    pub written: Vec<&'static str>,
    pub unchanged: Vec<&'static str>,
    pub kept: Vec<&'static str>,
}

#[derive(Serialize)]
pub struct ScriptReport {
    pub script: String,
}

impl ListReport {
    pub fn make(folder: Folder) -> ListReport {
        ListReport {
            files: folder.files.iter().map(|(file, text)| Listed { file, about: summary(file, text) }).collect(),
        }
    }
}

impl FileReport {
    pub fn make(folder: Folder, name: &str) -> Result<FileReport> {
        let (file, text) = folder.find(name)?;
        Ok(FileReport { file, text })
    }
}

impl CopyReport {
    pub fn make(folder: Folder, to: &Path) -> Result<CopyReport> {
        let Copied { written, unchanged, kept } = folder.copy_to(to)?;
        Ok(CopyReport { folder: to.display().to_string(), written, unchanged, kept })
    }
}

impl Report for ListReport {
    fn text(&self) -> String {
        table("<<", self.files.iter().map(|listed| [listed.file.to_owned(), listed.about.clone()]))
    }
}

impl Report for FileReport {
    fn text(&self) -> String {
        self.text.to_owned()
    }
}

impl Report for CopyReport {
    fn text(&self) -> String {
        let mut text = String::new();
        for name in &self.kept {
            let path = Path::new(&self.folder).join(name).display().to_string();
            text += &format!("kept {}, which differs from the shipped file\n", escape::line(&path));
        }
        let [written, unchanged, kept] = [&self.written, &self.unchanged, &self.kept].map(Vec::len);
        text + &format!("{}: {written} written, {unchanged} unchanged, {kept} kept\n", escape::line(&self.folder))
    }
}

impl Report for ScriptReport {
    fn text(&self) -> String {
        self.script.clone()
    }
}

/// The first sentence of a schedule's opening comment, or what a manifest names. A trace may have no comments.
fn summary(file: &str, text: &str) -> String {
    if file.ends_with(".ir") {
        return "A trace from `rung optimise`, whose manifest has the command".to_owned();
    }
    if let Some(schedule) = text.lines().find_map(|line| line.strip_prefix("schedule: ")) {
        return format!("A manifest for {schedule}");
    }
    let comment = text.lines().map_while(|line| line.strip_prefix("# ")).collect::<Vec<_>>().join(" ");
    comment.split(". ").next().unwrap_or_default().trim_end_matches('.').to_owned()
}
