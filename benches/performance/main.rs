//! Measures every figure of docs/performance.md. `scripts/bench` runs it.
//!
//! Without arguments it writes that page. With words, it prints only the sections whose titles hold one of them.

mod barvinok;
mod c;
mod case;
mod commands;
mod gcc;
mod inputs;
mod interpreter;
mod optimising;
mod polybench;
mod published;
mod python;
mod timing;

use std::path::Path;
use std::time::SystemTime;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A title, and what measures its text.
type Section = (&'static str, fn() -> String);

const SECTIONS: [Section; 19] = [
    ("Start-up", commands::start_up),
    ("Every command on a small input", commands::small),
    ("Ten times the usual size", commands::large),
    ("Scoring schedules", commands::schedules),
    ("Tiled schedules", commands::tiled),
    ("PolyBench", polybench::section),
    ("Irregular schedules", commands::irregular),
    ("Formulas", commands::formulas),
    ("Loop files", commands::loop_files),
    ("Beside the published scorer", published::section),
    ("Judging", commands::judging),
    ("Searching", commands::searching),
    ("Optimising traces", optimising::section),
    ("From Python", python::section),
    ("The interpreter", interpreter::alone),
    ("Many instances", interpreter::in_lanes),
    ("The default back end", interpreter::default_choice),
    ("The JIT beside gcc", gcc::section),
    ("Footprints beside barvinok", barvinok::section),
];

fn main() -> rung::Result<()> {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_asked = |title: &str| words.iter().any(|word| title.to_lowercase().contains(&word.to_lowercase()));
    let sections: Vec<_> = SECTIONS.iter().filter(|(title, _)| words.is_empty() || is_asked(title)).collect();
    assert!(!sections.is_empty(), "the sections are {:?}", SECTIONS.map(|(title, _)| title));
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut page = heading();
    let _folder = inputs::enter_folder(repository);
    for (title, measure) in sections {
        let section = format!("\n## {title}\n\n{}", measure());
        print!("{section}");
        page += &section;
    }
    if words.is_empty() {
        rung::internal::writing::write_text(&repository.join("docs/performance.md"), &page)
    } else {
        Ok(())
    }
}

fn heading() -> String {
    let hardware = rung::internal::hardware::hardware();
    let now = humantime::format_rfc3339(SystemTime::now()).to_string();
    let version = env!("CARGO_PKG_VERSION");
    let date = &now[..10];
    let load = std::fs::read_to_string("/proc/loadavg").unwrap_or_default();
    let load = load.split(' ').next().unwrap_or_default();
    format!(
        "\
# Performance

`scripts/bench` writes this whole page, and `scripts/bench WORD...` prints only the sections whose titles hold one of the
words. The figures of the GPU are on [its own page](gpu.md).

| | |
|---|---|
| Measured | {date}, with rung {version} in a release build with `llvm`, unless a table says otherwise |
| Hardware | {hardware}. The load average at the start was {load} |
| Times | Wall time: the median of the runs that fit in {} s, and of three at least. A run of over {} s is made once |
| Process | The whole command, from its start to its exit, with its output discarded |
| Library | The same work in a running program, from reading the file to the result, without the floor or any printing |
| Peak | The process's greatest resident memory, by GNU `time` |
| Files | Paths are within `schedules/`, or `benches/performance/schedules/` if they name no folder. `N.txt` holds N ones |
| Published programs | Those of github.com/cybertronai/sutro-problems, under `published/`. They and MNIST are read from a folder `shared` beside the repository |
",
        timing::REPEAT.as_secs_f64(),
        timing::LONG.as_secs_f64()
    )
}

/// In Markdown. A heading that ends in `>` is that of a column of numbers.
fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let names = line(headings.iter().map(|heading| heading.trim_end_matches('>').to_owned()).collect());
    let rule: String = headings.iter().map(|heading| if heading.ends_with('>') { "|--:" } else { "|---" }).collect();
    format!("{names}{rule}|\n{}", rows.into_iter().map(line).collect::<String>())
}
