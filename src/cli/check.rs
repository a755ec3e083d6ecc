use super::names::one_of;
use super::options::{Input, Machine};
use super::output::{Output, grouped};
use super::parameters;
use rung::Result;
use rung::backend::{Agreement, Backend};
use rung::check::{Checked, Compared, Options, check};
use serde_json::{Value, json};
use std::process::ExitCode;

/// Compare the closed form with the expander, at every address, and the back ends with the reference interpreter
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rung check schedules/examples/fft.rung -p n=256
  rung check schedules/examples/strassen.rung -p n=8192     # on smaller instances")]
pub struct Check {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    machine: Machine,
    /// Expand the program as given, however long that takes, instead of small instances of it
    #[arg(long)]
    full: bool,
    /// Compare this back end with the reference [default: interp and cpu]
    #[arg(long, value_parser = one_of(Backend::ALL, Backend::name), ignore_case = true)]
    backend: Option<Backend>,
}

impl Check {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let options = Options { model: self.machine.model, full: self.full, backend: self.backend };
        let checked = check(&self.input.entry()?, options)?;
        output.print(|| json(&checked), || text(&checked))
    }
}

fn json(Checked { score, full_size, compared }: &Checked) -> Value {
    let instance = |Compared { parameters, comparison, agreement }: &Compared| {
        json!({
            "parameters": parameters::json(parameters),
            "instructions": comparison.score.instructions().to_string(),
            "addresses": comparison.addresses.to_string(),
            "energy": comparison.score.energy().to_string(),
            "backends": names(agreement),
            "inputs": agreement.inputs,
            "stopped": agreement.stopped,
        })
    };
    json!({
        "passed": true,
        "model": score.model.name(),
        "energy": score.energy().to_string(),
        "instructions": score.instructions().to_string(),
        "full_size": full_size,
        "compared": compared.iter().map(instance).collect::<Value>(),
    })
}

fn text(checked: &Checked) -> String {
    let mut text = String::new();
    if !checked.full_size {
        let steps = grouped(checked.score.counts.expansion_steps());
        text += "The static checks pass at full size. ";
        text += &format!("It takes {steps} steps to expand, so smaller instances were compared.\n");
    }
    for Compared { parameters, comparison, agreement } in &checked.compared {
        let name = if parameters.is_empty() { "as given".to_owned() } else { parameters::text(parameters) };
        let (score, addresses) = (&comparison.score, grouped(comparison.addresses));
        let (instructions, model, energy) =
            (grouped(score.instructions()), score.model.name(), grouped(score.energy()));
        text += &format!("{name}: closed form and expander agree at all {addresses} addresses ");
        text += &format!("({instructions} instructions, {model} energy {energy})\n");
        text += &format!("{name}: {}\n", agreement_text(agreement));
    }
    text
}

fn names(agreement: &Agreement) -> Vec<&'static str> {
    agreement.backends.iter().map(|backend| backend.name()).collect()
}

fn agreement_text(agreement: &Agreement) -> String {
    if agreement.backends.is_empty() {
        return "it is too large to run, so no back end was compared".to_owned();
    }
    let (names, inputs) = (names(agreement).join(", "), agreement.inputs);
    let stopped =
        if agreement.stopped == 0 { String::new() } else { format!(", of which {} stop the run", agreement.stopped) };
    format!("{names} and the reference interpreter agree bit for bit on {inputs} random inputs{stopped}")
}
