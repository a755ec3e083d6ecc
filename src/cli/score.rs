mod gap;
mod parts;
pub mod totals;

use super::names::one_of;
use super::options::{Input, Machine};
use super::output::{Output, facts, joined};
use super::parameters;
use rung::score::{By, breakdown};
use rung::{Cause, Diagnostic, Result, floor};
use std::path::PathBuf;
use std::process::ExitCode;

/// Exact energy, in closed form
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rung score schedules/examples/panel.rung -p n=8192 -p rows=256 -p cols=128
  rung score schedules/examples/blur.rung --model grid --by line
  rung score schedules/mnist/original.yaml --json
  echo '1,2; mul 3,1,2; 3' | rung score -")]
pub struct ScoreCommand {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    machine: Machine,
    /// Split the energy into parts that sum to it
    #[arg(long, value_name = "PART", value_parser = one_of(By::ALL, By::name), ignore_case = true)]
    by: Option<By>,
    /// Show the reads beyond each radius against the fewest that the floor allows
    #[arg(long)]
    gap: bool,
    /// Draw where in memory the energy goes
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
}

#[derive(serde::Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    fields: serde_json::Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    parts: Option<parts::Json<'a>>,
}

impl ScoreCommand {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let entry = self.input.streamed()?;
        let (subject, model) = (&entry.subject, self.machine.model.unwrap_or(entry.model()));
        let (score, parts) = match self.by {
            Some(by) => breakdown(subject, model, by).map(|(score, parts)| (score, Some(parts)))?,
            None => (rung::score(subject, model)?, None),
        };
        let floor = floor::of(&entry, &score);
        let gaps = self.gap.then(|| floor.as_ref().ok_or_else(no_floor)?.class.gaps(subject)).transpose()?;
        if let Some(path) = &self.plot {
            let title = format!("{} {}", entry.name, parameters::text(subject.parameters()));
            rung::files::write_text(path, &rung::plot::memory(&title, subject, model)?)?;
        }
        let json = || {
            let mut fields = joined([totals::json(&score), floor::json(floor.as_ref(), &score.energy())]);
            gaps.iter().for_each(|gaps| fields["gap"] = gap::json(gaps));
            fields["parameters"] = parameters::json(subject.parameters());
            Json { fields, parts: parts.as_deref().map(|parts| parts::Json(parts, model)) }
        };
        let text = || {
            let mut rows =
                vec![("program", format!("{} {}", entry.file.display(), parameters::text(subject.parameters())))];
            rows.extend(totals::rows(&score));
            rows.extend(floor.iter().map(|floor| ("floor", floor.describe(&score.energy()))));
            let parts = parts.as_ref().map(|parts| parts::text(parts, &score.energy()));
            let tables = [Some(facts(rows)), parts, gaps.as_deref().map(gap::text)];
            tables.into_iter().flatten().collect::<Vec<_>>().join("\n")
        };
        let status = output.print(json, text);
        // The process is about to end, and freeing a long program node by node takes a twentieth of its time.
        std::mem::forget(entry);
        status
    }
}

fn no_floor() -> Diagnostic {
    let hint = "floors are for `dally`, and for programs other than learners whose outputs depend on `input`s";
    Cause::Unsupported.error("no floor is established for this program, so there is no gap to show").hint(hint)
}
