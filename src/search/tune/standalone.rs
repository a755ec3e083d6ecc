//! The result of a search as one file.

use crate::cost::score::{Score, score};
use crate::formats::source::Source;
use crate::judge::Entry;
use crate::support::imports::{self, Imports};
use rung_lang::{Cause, Result, Schedule, Settings};

/// `pinned` is the entry's schedule with its pins, and `best` its score at the entry's settings.
///
/// Gives its text with the settings as its defaults, with its task, and with the user's imports copied in. If names in
/// those clash they stay imports, and this says so with `false`.
pub fn standalone(entry: &Entry, pinned: &Source, best: &Score) -> Result<(String, bool)> {
    let schedule =
        pinned.schedule().ok_or_else(|| Cause::Usage.error("only a .rung schedule has settings to write"))?;
    let is_set = |name: &str| entry.settings().values.iter().any(|(set, _)| set == name);
    let parameters = entry.subject.parameters().iter().filter(|parameter| is_set(&parameter.name));
    let values: Vec<_> =
        parameters.map(|parameter| (parameter.name.to_string(), parameter.value.to_string())).collect();
    let declares_task = entry.subject.program()?.task.is_some();
    let task = entry.task().filter(|task| !declares_task && task.is_built_in());
    let heading = task.map_or(String::new(), |task| format!("task {}\n", task.name()));
    let is_same = |source: Source| {
        let subject = source.load(&Settings::default(), None)?;
        Ok(score(&subject, best.model)?.energy() == best.energy())
    };

    let whole = heading.clone() + &schedule.standalone(&values, |file| !imports::is_standard(file));
    let has_own_imports = schedule.sources.files().skip(1).any(|file| !imports::is_standard(&file.name));
    if !has_own_imports {
        return Ok((whole, true));
    }
    let alone = Schedule::parse("tuned.rung", whole.clone(), &Imports { folder: None }).map(Source::Schedule);
    if alone.and_then(is_same).unwrap_or(false) {
        return Ok((whole, true));
    }
    Ok((heading + &schedule.standalone(&values, |_| false), false))
}
