use super::options::Input;
use super::output::Output;
use rung::Result;
use std::process::ExitCode;

/// Write out the whole trace
#[derive(clap::Args)]
pub struct Expand {
    #[command(flatten)]
    input: Input,
}

impl Expand {
    pub fn run(self, _: Output) -> Result<ExitCode> {
        rung::trace::write_trace(&self.input.load()?, &mut std::io::stdout().lock()).map(|()| ExitCode::SUCCESS)
    }
}
