//! `rung check`.

use super::Report;
use super::parameters::Parameters;
use crate::judge::Entry;
use crate::judge::check::{Compared, Options, check_with};
use crate::support::count::Count;
use rung_lang::{Progress, Result};
use serde::Serialize;

#[derive(Serialize)]
pub struct CheckReport {
    /// Always true, since a disagreement is an error.
    pub passed: bool,
    pub model: &'static str,
    pub energy: Count,
    pub instructions: Count,
    pub full_size: bool,
    pub compared: Vec<InstanceReport>,
    /// Of expanding the program as given.
    #[serde(skip)]
    pub steps: Count,
}

#[derive(Serialize)]
pub struct InstanceReport {
    pub parameters: Parameters,
    pub instructions: Count,
    pub addresses: Count,
    pub energy: Count,
    pub backends: Vec<&'static str>,
    pub inputs: usize,
    pub stopped: usize,
    #[serde(skip)]
    pub is_left_uncompiled: bool,
}

impl CheckReport {
    pub fn make(entry: &Entry, options: Options, progress: &Progress) -> Result<CheckReport> {
        let checked = check_with(entry, options, progress)?;
        Ok(CheckReport {
            passed: true,
            model: checked.score.model.name(),
            energy: Count(checked.score.energy()),
            instructions: Count(checked.score.instructions()),
            full_size: checked.full_size,
            compared: checked.compared.into_iter().map(InstanceReport::new).collect(),
            steps: Count(checked.score.counts.expansion_steps()),
        })
    }
}

impl Report for CheckReport {
    fn text(&self) -> String {
        let mut text = String::new();
        if !self.full_size {
            text += "The static checks pass at full size. ";
            text += &format!("It takes {} steps to expand, so smaller instances were compared.\n", self.steps);
        }
        for instance in &self.compared {
            let InstanceReport { parameters, instructions, addresses, energy, .. } = instance;
            let name = if parameters.0.is_empty() { "as given".to_owned() } else { parameters.to_string() };
            text += &format!("{name}: closed form and expander agree at all {addresses} addresses ");
            text += &format!("({instructions} instructions, {} energy {energy})\n", self.model);
            text += &format!("{name}: {}\n", instance.agreement());
            if instance.is_left_uncompiled {
                text +=
                    &format!("{name}: cpu was left out, since so long a text is slow to compile; `--full` adds it\n");
            }
        }
        text
    }
}

impl InstanceReport {
    fn new(Compared { parameters, comparison, agreement, is_left_uncompiled }: Compared) -> InstanceReport {
        InstanceReport {
            parameters: Parameters(parameters),
            instructions: Count(comparison.score.instructions()),
            addresses: Count::of(comparison.addresses),
            energy: Count(comparison.score.energy()),
            backends: agreement.backends.iter().map(|backend| backend.name()).collect(),
            inputs: agreement.inputs,
            stopped: agreement.stopped,
            is_left_uncompiled,
        }
    }

    fn agreement(&self) -> String {
        if self.backends.is_empty() {
            return "it is too large to run, so no back end was compared".to_owned();
        }
        let names = self.backends.join(", ");
        let stopped =
            if self.stopped == 0 { String::new() } else { format!(", of which {} stop the run", self.stopped) };
        format!("{names} and the reference interpreter agree bit for bit on {} random inputs{stopped}", self.inputs)
    }
}
