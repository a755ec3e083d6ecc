use super::options::Input;
use super::output::{Output, grouped, table};
use rung::Result;
use serde_json::json;
use std::process::ExitCode;

/// Data movement distance, a cost that needs no placement
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  rung dmd schedules/examples/naive.rung -p n=64")]
pub struct Dmd {
    #[command(flatten)]
    program: Input,
}

impl Dmd {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let subject = self.program.load()?;
        let dmd = super::progress::showing(|_| rung::dmd::dmd(&subject))?;
        let (total, reads, cells) = (dmd.total(), dmd.reads.iter().sum::<u64>(), dmd.reads.len());
        let rows = [("dmd", format!("{total:.3}")), ("reads", grouped(reads)), ("cells", grouped(cells))];
        output.print(
            || json!({ "dmd": total, "reads": reads.to_string(), "cells": cells.to_string() }),
            || table("<>", rows.map(|(name, value)| [name.to_owned(), value])),
        )
    }
}
