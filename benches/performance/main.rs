//! The benchmark, which `scripts/bench` runs.
//!
//! Without arguments it writes docs/performance.md. With words, it prints the tables whose titles hold one of them, and
//! with `all` every table.

mod barvinok;
mod c;
mod case;
mod commands;
mod editor;
mod gcc;
mod inputs;
mod interpreter;
mod numpy;
mod optimising;
mod page;
mod polybench;
mod published;
mod python;
mod timing;

use std::path::Path;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A title, and what measures its text.
type Section = (&'static str, fn() -> String);

const SECTIONS: &[Section] = &[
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
    ("In an editor", editor::section),
    ("From Python", python::section),
    ("The interpreter", interpreter::alone),
    ("Many instances", interpreter::in_lanes),
    ("The default back end", interpreter::default_choice),
    ("The JIT beside gcc", gcc::section),
    ("A large product beside NumPy", numpy::section),
    ("Footprints beside barvinok", barvinok::section),
];

fn main() -> rung::Result<()> {
    if let Ok(case) = std::env::var(gcc::CHILD) {
        gcc::run_as_child(&case);
        return Ok(());
    }
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
    let _folder = inputs::enter_folder(repository);
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if words.is_empty() {
        let page = page::text();
        print!("{page}");
        return rung::internal::writing::write_text(&repository.join("docs/performance.md"), &page);
    }

    let is_asked =
        |title: &str| words.iter().any(|word| word == "all" || title.to_lowercase().contains(&word.to_lowercase()));
    let sections: Vec<_> = SECTIONS.iter().filter(|(title, _)| is_asked(title)).collect();
    let titles: Vec<_> = SECTIONS.iter().map(|(title, _)| title).collect();
    assert!(!sections.is_empty(), "the sections are {titles:?}");
    print!("{}", legend());
    for (title, measure) in sections {
        print!("\n## {title}\n\n{}", measure());
    }
    Ok(())
}

fn legend() -> String {
    format!(
        "\
| | |
|---|---|
| Hardware | {} |
| Times | Wall time: the median of the runs that fit in {} s, and of three at least. A run of over {} s is made once |
| Process | The whole command, from its start to its exit, with its output discarded |
| Library | The same work in a running program, from reading the file to the result, without the floor or any printing |
| Peak | The process's greatest resident memory, by GNU `time` |
| Files | Paths are within `schedules/`, or `benches/performance/schedules/` if they name no folder. `N.txt` holds N ones |
| Published programs | Those of github.com/cybertronai/sutro-problems, under `published/`. They and MNIST are read from a folder `shared` beside the repository |
",
        rung::internal::hardware::hardware(),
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
