//! Lists the files that the binary carries, for `src/shipped.rs`.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    for folder in ["schedules", "stdlib"] {
        println!("cargo::rerun-if-changed={folder}");
        let mut names = sources(Path::new(folder), "")?;
        names.sort();
        let row = |name: &String| {
            format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/{folder}/\", {name:?}))),\n")
        };
        fs::write(out.join(format!("{folder}.rs")), format!("&[{}]", names.iter().map(row).collect::<String>()))?;
    }
    Ok(())
}

/// The schedules, traces and manifests at any depth, which leaves out the reports.
fn sources(folder: &Path, prefix: &str) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name().display());
        let kind = entry.file_type()?;
        if kind.is_dir() && entry.file_name() != "reports" {
            names.extend(sources(&entry.path(), &format!("{name}/"))?);
        } else if kind.is_file() && [".rung", ".ir", ".yaml"].iter().any(|ending| name.ends_with(ending)) {
            names.push(name);
        }
    }
    Ok(names)
}
