use super::output::Output;
use rung::Result;
use rung::report::shipped::FileReport;
use std::process::ExitCode;

/// The page that `rung guide` prints.
pub const GUIDE: &str = include_str!("../../docs/guide.md");

/// Print one page on the language, the costs and the research loop, to read or to give to an agent
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  rung guide > guide.md")]
pub struct Guide;

impl Guide {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        output.show(&FileReport { file: "guide.md", text: GUIDE })
    }
}
