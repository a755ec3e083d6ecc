//! Small programs with their expected results inline, in `tests/suite/`.
//!
//! `#--- name` starts a case, and the lines that start with `#>` hold what it must give: its error, or its energy.
//! A name that ends in `(trace)` adds the trace. `RUNG_UPDATE=1` rewrites those lines.

use crate::common::{compared_score, repository, trace_of};
use rung::{Model, Result, Settings, Source, Stream, Subject};

/// Each has its name, its program and its expected result.
pub fn cases(file: &str) -> impl Iterator<Item = &str> {
    file.split("#--- ").skip(1)
}

pub fn program_of(case: &str) -> String {
    let lines = case.trim_end().lines().skip(1);
    lines.filter(|line| !line.starts_with("#>")).flat_map(|line| [line, "\n"]).collect()
}

fn outcome(file: &str, name: &str, text: &str) -> Result<String> {
    let subject = Source::from_text(file, text)?.load(&Settings::default(), None)?;
    let model = if subject.is_tiled() { Model::Grid } else { Model::Dally };
    let score = rung::score(&subject, model)?;
    let is_tile_trace = subject.is_tiled() && matches!(subject, Subject::Trace(_));
    if score.counts.expansion_steps() < 1_000_000.into() && !is_tile_trace {
        assert_eq!(compared_score(&subject, model)?.energy(), score.energy(), "{name}");
    }
    let cycles = score.time().map_or(String::new(), |cycles| format!(", cycles {cycles}"));
    let trace = if name.ends_with("(trace)") { trace_of(&subject)? } else { Vec::new() };
    let trace = String::from_utf8(trace).unwrap().trim_end().replace('\n', "; ");
    Ok(format!(
        "energy {}, instructions {}, fetch {}{cycles}\n{trace}",
        score.energy(),
        score.instructions(),
        score.fetch
    ))
}

#[test]
fn every_case_gives_its_expected_result() {
    let mut count = 0;
    let mut differences = String::new();
    for path in repository("tests/suite").read_dir().unwrap().map(|file| file.unwrap().path()) {
        let file = path.file_name().unwrap().to_str().unwrap();
        let mut updated = String::new();
        for case in cases(&std::fs::read_to_string(&path).unwrap()) {
            let name = case.lines().next().unwrap();
            let text = program_of(case);
            let found = outcome(file, name, &text).unwrap_or_else(|error| format!("[{}] {error}", error.cause.name()));
            let shown = found.lines().filter(|line| !line.trim_matches([' ', '|']).is_empty());
            let rewritten = format!("{name}\n{text}{}\n", shown.map(|line| format!("#> {line}\n")).collect::<String>());
            if rewritten.trim_end() != case.trim_end() {
                differences += &format!("{file}: expected\n{case}but found\n{rewritten}");
            }
            updated += &format!("#--- {rewritten}");
            count += 1;
        }
        if std::env::var_os("RUNG_UPDATE").is_some() {
            std::fs::write(&path, updated.trim_end().to_owned() + "\n").unwrap();
            differences.clear();
        }
    }
    assert!(count > 0 && differences.is_empty(), "{differences}");
}
