//! Every link between the pages leads to a file, and to a heading if it names one. So does every mention of
//! a page in the code.

use crate::common::repository;
use std::fs::read_to_string;
use std::path::{Path, PathBuf};

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|letter| letter.is_alphanumeric() || "-_".contains(*letter)).collect()
}

#[test]
fn no_link_is_broken() {
    let files = ["", "docs", "rfc"].into_iter().flat_map(|folder| repository(folder).read_dir().unwrap());
    let pages = files.map(|file| file.unwrap().path()).filter(|path| path.extension() == Some("md".as_ref()));
    let mut links = 0;
    let mut broken = Vec::new();
    for page in pages {
        let prose: String = read_to_string(&page).unwrap().split('`').step_by(2).collect();
        let targets = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for target in targets.filter(|target| !target.contains("://")) {
            let (file, wanted) = target.split_once('#').unwrap_or((target, ""));
            let path = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_wanted = |line: &str| line.starts_with('#') && anchor(line) == wanted;
            if !path.exists() || !(wanted.is_empty() || read_to_string(path).unwrap().lines().any(is_wanted)) {
                broken.push(format!("{}: {target}", page.display()));
            }
            links += 1;
        }
    }
    assert!(links > 0 && broken.is_empty(), "{broken:#?}");
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

#[test]
fn every_page_that_the_code_mentions_exists() {
    let folders = "benches editors kernels lang lsp optimiser python schedules scripts src stdlib tests";
    let files = folders.split(' ').flat_map(|folder| files_under(&repository(folder)));
    let is_in_path = |letter: char| letter.is_alphanumeric() || "/._-".contains(letter);
    let mut mentions = 0;
    let mut broken = Vec::new();
    for file in files.filter(|file| !file.components().any(|part| part.as_os_str() == "node_modules")) {
        let Ok(text) = read_to_string(&file) else { continue };
        for word in text.split(|letter| !is_in_path(letter)).map(|word| word.trim_end_matches('.')) {
            if (word.starts_with("docs/") || word.starts_with("rfc/")) && word.contains('.') {
                mentions += 1;
                if !repository(word).exists() {
                    broken.push(format!("{}: {word}", file.display()));
                }
            }
        }
    }
    assert!(mentions > 0 && broken.is_empty(), "{broken:#?}");
}
