use super::options::{Input, Machine};
use super::output::{Output, facts, grouped, joined, table};
use super::{parameters, progress};
use rung::figures::ratio;
use rung::tune::{Options, Pin, Tuned, tune};
use rung::{IBig, Result, Score, escape, files, floor, limits};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

/// Search the declared parameter ranges and the placement of buffers
#[derive(clap::Args)]
#[command(after_help = "\
A parameter is searched if it has a range, as in `param rows = 8 in 1..513`, and no `-p`.

Examples:
  rung tune schedules/examples/panel.rung -p n=8192 --budget 1000
  rung tune schedules/examples/naive.rung -p n=64 -o pinned.rung")]
pub struct Tune {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    machine: Machine,
    /// Candidates to try
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u64).range(1..=limits::CANDIDATES))]
    budget: u64,
    /// Stop after this long, even with budget left
    #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
    /// The same seed and budget give the same result, unless time runs out
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Search the parameters alone
    #[arg(long)]
    no_placement: bool,
    /// Write the schedule with its pins here
    #[arg(short, long, value_name = "FILE.rung")]
    output: Option<PathBuf>,
}

impl Tune {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let entry = self.input.entry()?;
        let options = Options {
            model: self.machine.model.unwrap_or(entry.model()),
            seed: self.seed,
            budget: self.budget,
            time: Duration::from_secs(self.seconds.into()),
            fixed: self.input.parameters.settings().values.into_iter().map(|(name, _)| name).collect(),
            placement: !self.no_placement,
        };
        let begun = Instant::now();
        let tuned = progress::counting("candidates", |progress| tune(entry, &options, progress))?;
        let seconds = begun.elapsed().as_secs_f64();
        self.output.iter().try_for_each(|path| files::write_text(path, &tuned.text))?;
        output.print(|| json(&tuned, seconds), || text(&tuned, seconds))
    }
}

fn arguments(tuned: &Tuned) -> impl Iterator<Item = String> {
    tuned.entry.settings.values.iter().map(|(name, value)| format!("{name}={value}"))
}

fn json(tuned: &Tuned, seconds: f64) -> Value {
    let pin = |Pin { line, old, new }: &Pin| json!({ "line": line, "old": old, "new": new });
    let search = json!({
        "model": tuned.best.model.name(),
        "energy": tuned.best.energy().to_string(),
        "energy_without_pins": tuned.unpinned.energy().to_string(),
        "energy_at_start": tuned.start.energy().to_string(),
        "parameters": parameters::json(tuned.entry.subject.parameters()),
        "settings": arguments(tuned).collect::<Vec<_>>(),
        "pins": tuned.pins.iter().map(pin).collect::<Vec<_>>(),
        "judged": tuned.judged,
        "candidates": tuned.tried,
        "valid": tuned.valid,
        "timed_out": tuned.timed_out,
        "seconds": seconds,
    });
    let floor = floor::of(&tuned.entry, &tuned.best);
    joined([search, floor::json(floor.as_ref(), &tuned.best.energy())])
}

fn text(tuned: &Tuned, seconds: f64) -> String {
    let (start, task) = (tuned.start.energy().max(IBig::ONE), tuned.entry.subject.task());
    let share = |score: &Score| format!("{} ({:.1}%)", grouped(score.energy()), 100.0 * ratio(&score.energy(), &start));
    let ending = if tuned.timed_out { ", when time ran out" } else { "" };
    let mut rows = vec![
        (
            "searched",
            format!("{} candidates, {} valid, in {seconds:.1} s{ending}", grouped(tuned.tried), grouped(tuned.valid)),
        ),
        ("start", format!("{} on {}", grouped(tuned.start.energy()), tuned.start.model.name())),
    ];
    rows.extend((!tuned.pins.is_empty()).then(|| ("without pins", share(&tuned.unpinned))));
    rows.push(("best", share(&tuned.best)));
    rows.extend(floor::of(&tuned.entry, &tuned.best).map(|floor| ("floor", floor.describe(&tuned.best.energy()))));
    let caution = "not run: new parameters may change the results, so use `rung judge`";
    let verdict = task.filter(|_| tuned.judged).map(|task| format!("`{}` is still solved", task.name()));
    rows.extend(verdict.or((tuned.unpinned != tuned.start).then(|| caution.to_owned())).map(|text| ("judged", text)));
    let settings: Vec<_> = arguments(tuned).map(|argument| format!("-p {}", escape::shell(&argument))).collect();
    rows.extend((!settings.is_empty()).then(|| ("settings", settings.join(" "))));
    if tuned.pins.is_empty() {
        return facts(rows);
    }
    let pins = table("<<", tuned.pins.iter().map(|pin| [format!("line {}:", pin.line), escape::line(&pin.new)]));
    format!("{}\nPins for these settings, in {}:\n{pins}", facts(rows), tuned.entry.file.display())
}
