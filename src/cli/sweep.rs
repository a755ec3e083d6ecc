use super::options::{Machine, Parameters};
use super::output::{Output, error_json, grouped, joined, table};
use super::progress;
use rung::sweep::{Crossover, Point, Range, Series, Sweep, open, sweep};
use rung::{Cause, Result, escape, files, floor};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::process::ExitCode;

/// Energy, floor and ratio of several schedules over a range
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rung sweep schedules/examples/panel.rung schedules/matmul/multilevel.rung --over 'n=16..8192*2' --plot energy.svg
  rung sweep schedules/examples/panel.rung -p n=1024 --over rows=8..64+8 --csv")]
pub struct SweepCommand {
    /// Schedules or manifests
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// The parameter and its values, end included: `n=16..8192*2`, `n=100..1000+100`, `n=1..64` or `n=4,16,100`
    #[arg(long, value_name = "NAME=RANGE")]
    over: String,
    #[command(flatten)]
    parameters: Parameters,
    #[command(flatten)]
    machine: Machine,
    /// Print the table as CSV
    #[arg(long)]
    csv: bool,
    /// Draw energy, floor and ratio on logarithmic axes
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
}

const LISTED_CROSSOVERS: usize = 20;

impl SweepCommand {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        if self.csv && output.json {
            return Err(Cause::Usage.error("give either `--csv` or `--json`"));
        }
        let (range, settings): (Range, _) = (self.over.parse()?, self.parameters.settings());
        let entries = self.files.iter().map(|path| open(path, &settings, &range)).collect::<Result<Vec<_>>>()?;
        let model = self.machine.model.unwrap_or(entries[0].model());
        if self.machine.model.is_none() && entries.iter().any(|entry| entry.model() != model) {
            return Err(Cause::Usage.error("the schedules' own machines differ").hint("choose one with `--model`"));
        }
        let sweep = progress::counting("sizes", |progress| sweep(&entries, &settings, range, model, progress))?;
        self.plot.iter().try_for_each(|path| files::write_text(path, &rung::plot::curves(&sweep)))?;
        output.print(|| json(&sweep), || if self.csv { csv(&sweep) } else { text(&sweep) })
    }
}

/// Series by series.
fn rows(sweep: &Sweep) -> impl Iterator<Item = (&Series, i64, &Result<Point>)> {
    let values = &sweep.range.values;
    sweep
        .series
        .iter()
        .flat_map(move |series| values.iter().zip(&series.points).map(move |(at, point)| (series, *at, point)))
}

fn json(sweep: &Sweep) -> Value {
    let row = |(series, value, point): (&Series, i64, &Result<Point>)| {
        let place = json!({ "schedule": series.name, "value": value });
        match point {
            Ok(Point { energy, instructions, floor }) => {
                let counts = json!({ "energy": energy.to_string(), "instructions": instructions.to_string() });
                joined([place, counts, floor::json(floor.as_ref(), energy)])
            }
            Err(error) => joined([place, json!({ "error": error_json(error) })]),
        }
    };
    let crossover = |&Crossover { cheaper, dearer, before, from }: &Crossover| {
        let (series, values) = (&sweep.series, &sweep.range.values);
        json!({ "cheaper": series[cheaper].name, "dearer": series[dearer].name, "before": values[before], "from": values[from] })
    };
    json!({
        "model": sweep.model.name(),
        "over": sweep.range.parameter,
        "rows": rows(sweep).map(row).collect::<Vec<_>>(),
        "crossovers": sweep.crossovers().iter().map(crossover).collect::<Vec<_>>(),
    })
}

/// Energy, floor, ratio, the floor's class, and why there is no energy.
fn cells(point: &Result<Point>, number: fn(&rung::IBig) -> String) -> [String; 5] {
    let mut cells: [String; 5] = Default::default();
    match point {
        Ok(Point { energy, floor: Some(floor), .. }) => {
            let (ratio, class) = (format!("{:.3}", floor.ratio(energy)), floor.class.name().to_owned());
            cells = [number(energy), number(&floor.energy), ratio, class, String::new()];
        }
        Ok(point) => cells[0] = number(&point.energy),
        Err(error) => cells[4] = escape::line(&error.message),
    }
    cells
}

fn csv(sweep: &Sweep) -> String {
    let row = |(series, value, point): (&Series, i64, _)| {
        let cells = cells(point, ToString::to_string).map(|cell| escape::csv(&cell)).join(",");
        format!("{},{value},{cells}\n", escape::csv(&series.name))
    };
    let heading = format!("schedule,{},energy,floor,ratio,floor_class,error\n", sweep.range.parameter);
    heading + &rows(sweep).map(row).collect::<String>()
}

fn text(sweep: &Sweep) -> String {
    let row = |(series, value, point): (&Series, i64, _)| {
        let [energy, floor, ratio, class, error] = cells(point, |count| grouped(count));
        vec![escape::line(&series.name), value.to_string(), energy, floor, ratio, class + &error]
    };
    let energy = format!("energy on {}", sweep.model.name());
    let heading = ["schedule", &sweep.range.parameter, &energy, "floor", "ratio", ""].map(String::from).to_vec();
    let mut text = table("<>>>><", [heading].into_iter().chain(rows(sweep).map(row)));
    let crossovers = sweep.crossovers();
    text.extend(crossovers.first().map(|_| '\n'));
    text.extend(crossovers.iter().take(LISTED_CROSSOVERS).map(|one| escape::line(&sweep.describe(one)) + "\n"));
    let unlisted = crossovers.len().saturating_sub(LISTED_CROSSOVERS);
    text.extend((unlisted > 0).then(|| format!("and {unlisted} more crossovers, which `--json` lists\n")));
    text
}
