use super::WANTS_JSON;
use super::output::Output;
use rung::Cause;
use rung::report::editor::Installation;
use std::io::{self, BufWriter};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// Serve an editor over the Language Server Protocol: errors, each line's energy, hover, definitions and completion
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  rung lsp       # the editor runs this, and speaks to it on standard input and output")]
pub struct Lsp;

impl Lsp {
    pub fn run(self) -> ExitCode {
        // Standard output is the protocol's alone, even after `--json`.
        WANTS_JSON.store(false, Relaxed);
        let mut output = BufWriter::new(io::stdout().lock());
        match rung_lsp::serve(Arc::new(Installation), io::stdin(), &mut output) {
            Ok(true) => ExitCode::SUCCESS,
            Ok(false) => ExitCode::FAILURE,
            Err(error) => {
                let error = Cause::Usage.error(format!("cannot speak to the editor: {error}"));
                Output { json: false }.fail(&error.hint("`rung lsp` is for an editor to start"))
            }
        }
    }
}
