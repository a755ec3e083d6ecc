use super::names::one_of;
use super::options::{Input, Machine};
use super::output::{Output, grouped};
use super::score::{parameters_json, parameters_text};
use rung::backend::{self, Agreement, Backend};
use rung::score::{compare, small_instances};
use rung::{Cause, Result, Source, Subject, limits};
use serde_json::json;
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

/// Steps that take a few seconds to expand. A smaller instance is given a tenth of them.
const QUICK_STEPS: u64 = 100_000_000;

impl Check {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let entry = self.input.entry_with(Default::default())?;
        let model = self.machine.model.unwrap_or(entry.model());
        let given = rung::score(&entry.subject, model)?;
        let steps = given.counts.expansion_steps();
        let is_quick = steps <= QUICK_STEPS.into();
        let smaller = match &entry.source {
            Source::Schedule(schedule) if !self.full && !is_quick => {
                small_instances(schedule, &entry.settings, QUICK_STEPS / 10)
            }
            _ => Vec::new(),
        };
        let is_whole = smaller.is_empty();
        if is_whole {
            limits::allow_expansion(&steps)?;
            if !self.full && steps > (10 * QUICK_STEPS).into() {
                let message =
                    format!("the program takes {} steps to expand, and no smaller instance is valid", grouped(&steps));
                return Err(Cause::Limit
                    .error(message)
                    .hint("give smaller parameters with `-p`, or wait for `--full`"));
            }
        }
        let smaller: Vec<_> = smaller.into_iter().map(|instance| Subject::Program(instance.program)).collect();
        let subjects = if is_whole { std::slice::from_ref(&entry.subject) } else { &smaller[..] };
        let comparisons =
            subjects.iter().map(|subject| compare(&*subject.program()?, model)).collect::<Result<Vec<_>>>()?;
        let agreements =
            subjects.iter().map(|subject| backend::compare(subject, self.backend)).collect::<Result<Vec<_>>>()?;
        let compared = || subjects.iter().zip(&comparisons).zip(&agreements);
        let json = || {
            let instances = compared().map(|((subject, comparison), agreement)| {
                json!({
                    "parameters": parameters_json(subject),
                    "instructions": comparison.score.instructions().to_string(),
                    "addresses": comparison.addresses.to_string(),
                    "energy": comparison.score.energy().to_string(),
                    "backends": names(agreement),
                    "inputs": agreement.inputs,
                    "stopped": agreement.stopped,
                })
            });
            json!({
                "passed": true,
                "model": model.name(),
                "energy": given.energy().to_string(),
                "instructions": given.instructions().to_string(),
                "full_size": is_whole,
                "compared": instances.collect::<Vec<_>>(),
            })
        };
        let text = || {
            let mut text = String::new();
            if !is_whole {
                text += &format!(
                    "The static checks pass at full size. It takes {} steps to expand, so smaller instances were compared.\n",
                    grouped(&steps)
                );
            }
            for ((subject, comparison), agreement) in compared() {
                let (addresses, instructions) =
                    (grouped(comparison.addresses), grouped(comparison.score.instructions()));
                let name = Some(parameters_text(subject)).filter(|name| !name.is_empty()).unwrap_or("as given".into());
                let energy = grouped(comparison.score.energy());
                text += &format!(
                    "{name}: closed form and expander agree at all {addresses} addresses ({instructions} instructions, {} energy {energy})\n",
                    model.name()
                );
                text += &format!("{name}: {}\n", agreement_text(agreement));
            }
            text
        };
        output.print(json, text)
    }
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
