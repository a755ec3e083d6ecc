use super::names::TaskName;
use super::options::{BackendChoice, DataChoice};
use super::output::{Output, grouped, table};
use super::progress;
use rung::judge::Options;
use rung::judge::board::{self, Contest, Row};
use rung::tasks::Task;
use rung::{Result, escape};
use serde_json::{Value, json};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

/// Merge results logs, and rank their entries by task and band
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rung judge schedules/sparse/live-20.yaml --log results.jsonl
  rung board results.jsonl --verify
  rung board results.jsonl --task sparse_parity --format markdown")]
pub struct Board {
    /// Logs that `rung judge --log` has written
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,
    /// The form of the text
    #[arg(long, value_enum, default_value = "table", ignore_case = true)]
    format: Format,
    /// Only this task
    #[arg(long, value_parser = TaskName)]
    task: Option<String>,
    /// Only the first rows of each contest
    #[arg(long, value_name = "ROWS")]
    top: Option<usize>,
    /// Also list the entries that failed
    #[arg(long)]
    all: bool,
    /// Judge the entries again, and flag any whose source or score no longer matches
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    data: DataChoice,
    #[command(flatten)]
    backend: BackendChoice,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Table,
    #[value(alias = "md")]
    Markdown,
    Tsv,
}

const TERMS: [&str; 5] = ["task", "sizes", "band", "model", "tape"];
const COLUMNS: [&str; 8] = ["rank", "cost", "accuracy", "entry", "authors", "date", "program", "status"];

impl Board {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let task = self.task.as_deref().map(Task::named).transpose()?;
        let mut board = board::Board::read(&self.logs)?;
        board.results.retain(|outcome| task.is_none_or(|task| task == outcome.task));
        let failed = board.results.iter().filter(|outcome| !outcome.line.record.passed).count();
        board.results.retain(|outcome| self.all || outcome.line.record.passed);
        if self.verify {
            let options = Options { backend: self.backend.backend, data: self.data.data(), model: None };
            progress::showing(|progress| board.verify(&options, progress));
        }
        for warning in &board.warnings {
            let _ = writeln!(std::io::stderr(), "warning: {}", escape::line(warning));
        }
        let flagged = board.results.iter().filter(|outcome| outcome.flag().is_some()).count();
        let mut contests: Vec<_> = board.contests().into_iter().collect();
        for (_, rows) in &mut contests {
            let mut shown = 0..self.top.unwrap_or(usize::MAX);
            rows.retain(|row| shown.next().is_some() || row.outcome.flag().is_some());
        }
        let json = || {
            let contests: Vec<_> = contests.iter().map(|(contest, rows)| contest_json(contest, rows)).collect();
            let (duplicates, warnings, flagged) = (board.duplicates, &board.warnings, self.verify.then_some(flagged));
            json!({ "contests": contests, "duplicates": duplicates, "failed": failed, "flagged": flagged, "warnings": warnings })
        };
        output.print(json, || match self.format {
            Format::Tsv => tsv(&contests),
            format => {
                let parts = contests.iter().map(|(contest, rows)| section(format, contest, rows));
                let verified = if self.verify { format!(", {flagged} flagged") } else { String::new() };
                parts.collect::<String>() + &format!("{} duplicate, {failed} failed{verified}\n", board.duplicates)
            }
        })?;
        Ok(if flagged == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn contest_json(contest: &Contest, rows: &[Row]) -> Value {
    let row = |row: &Row| {
        let mut fields = json!(row.outcome.line);
        fields["rank"] = json!(row.rank);
        fields["verified"] = json!(row.outcome.verified.as_ref().map(|verified| verified.is_ok()));
        fields["flag"] = json!(row.outcome.flag());
        fields
    };
    json!({
        "task": contest.task.name(),
        "sizes": contest.sizes.iter().map(|(name, value)| (name.clone(), json!(value))).collect::<Value>(),
        "band": contest.band.map(|band| band.to_string()),
        "model": contest.model,
        "free_tape": contest.free_tape,
        "entries": rows.iter().map(row).collect::<Vec<_>>(),
    })
}

/// In the order of `TERMS`.
fn terms(contest: &Contest) -> [String; 5] {
    let sizes: Vec<_> = contest.sizes.iter().map(|(name, value)| format!("{name}={value}")).collect();
    let band = contest.band.map_or(String::new(), |band| band.to_string());
    let tape = if contest.free_tape { "free tape" } else { "" };
    [contest.task.name().into(), sizes.join(" "), band, contest.model.clone(), tape.into()]
}

/// In the order of `COLUMNS`.
fn cells(Row { rank, outcome }: &Row, format: Format) -> [String; 8] {
    let record = &outcome.line.record;
    let statuses = [
        (!record.passed).then(|| "failed".to_owned()),
        record.pilot.as_ref().map(|_| "pilot".to_owned()),
        record.worst_case.then(|| "worst case".to_owned()),
        outcome.verified.as_ref().map(|_| outcome.flag().map_or("verified".into(), |flag| format!("FLAGGED, {flag}"))),
    ];
    let accuracy = |(correct, total): (u64, u64)| format!("{:.2}%", 100.0 * correct as f64 / total as f64);
    [
        rank.map_or(String::new(), |rank| rank.to_string()),
        if format == Format::Tsv { record.cost.clone() } else { grouped(&record.cost) },
        record.correct.zip(record.total).map_or(String::new(), accuracy),
        record.name.clone(),
        record.authors.join(", "),
        outcome.line.time.chars().take(10).collect(),
        record.program_sha256.chars().take(12).collect(),
        statuses.into_iter().flatten().collect::<Vec<_>>().join("; "),
    ]
}

fn tsv(contests: &[(Contest, Vec<Row>)]) -> String {
    let mut text = format!("{}\t{}\n", TERMS.join("\t"), COLUMNS.join("\t"));
    for (contest, row) in contests.iter().flat_map(|(contest, rows)| rows.iter().map(move |row| (contest, row))) {
        let fields: Vec<_> =
            terms(contest).iter().chain(&cells(row, Format::Tsv)).map(|cell| escape::field(cell)).collect();
        text += &(fields.join("\t") + "\n");
    }
    text
}

fn section(format: Format, contest: &Contest, rows: &[Row]) -> String {
    let title = terms(contest).into_iter().filter(|term| !term.is_empty()).collect::<Vec<_>>().join(", ");
    let body = rows.iter().map(|row| cells(row, format).to_vec());
    let all: Vec<Vec<_>> = std::iter::once(COLUMNS.map(String::from).to_vec()).chain(body).collect();
    if format == Format::Markdown {
        return format!("### {}\n\n{}\n", escape::markdown(&title), escape::markdown_table(">>><<<<<", &all));
    }
    let plain = all.iter().map(|row| row.iter().map(|cell| escape::line(cell)).collect::<Vec<_>>());
    format!("{}\n{}\n", escape::line(&title), table(">>><<<<<", plain))
}
