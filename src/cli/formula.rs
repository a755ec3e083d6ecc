use super::options::Parameters;
use super::output::Output;
use rung::formula::Step;
use rung::{Entry, Result, Terms};
use serde_json::json;
use std::path::PathBuf;
use std::process::ExitCode;

/// The exact dally energy as a function of one parameter
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rung formula schedules/examples/naive.rung --in n
  rung formula schedules/examples/blur.rung --in images --emit python")]
pub struct FormulaCommand {
    /// A .rung schedule, or an entry's .yaml manifest
    file: PathBuf,
    #[command(flatten)]
    parameters: Parameters,
    /// The variable. The formula is valid at least at its present value
    #[arg(long = "in", value_name = "PARAMETER", default_value = "n")]
    variable: String,
    /// The notation
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    emit: Notation,
    /// Formulas are derived for dally alone
    #[arg(long, value_parser = ["dally"], ignore_case = true)]
    model: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Notation {
    Text,
    Latex,
    Python,
}

impl FormulaCommand {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let entry = Entry::open(&self.file, Terms { settings: self.parameters.settings(), ..Terms::default() })?;
        let formula = entry.formula(&self.variable)?;
        let json = || {
            let valid = formula.validity;
            let (kind, step) = match valid.step {
                Step::Plus(period) => ("plus", period),
                Step::Times(base) => ("times", base),
                Step::Divisor(whole) => ("divisor_of", whole),
            };
            json!({
                "model": "dally",
                "variable": formula.parameter,
                "formulas": formula.expressions().into_iter().map(|(name, text)| (name.to_owned(), text.into())).collect::<serde_json::Map<_, _>>(),
                "leading_term": formula.leading_text(),
                "valid": { "text": valid.describe(&formula.parameter), "first": valid.first.to_string(), "last": valid.last.to_string(), kind: step.to_string() },
                "latex": formula.latex(),
                "python": formula.python(),
            })
        };
        output.print(json, || match self.emit {
            Notation::Text => formula.text(),
            Notation::Latex => formula.latex(),
            Notation::Python => formula.python(),
        })
    }
}
