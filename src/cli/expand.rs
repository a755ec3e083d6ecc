use super::options::Input;
use super::output::{Output, grouped, joined};
use super::score::totals;
use rung::files::{write_atomically, write_failure};
use rung::trace::write_trace;
use rung::{Model, Result, Subject, limits, loops};
use serde_json::json;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

/// Write the program out as a trace, or as loop JSON for the published grid scorer
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rung expand schedules/examples/naive.rung -p n=2
  rung expand schedules/examples/blur.rung --emit loops -o blur.json")]
pub struct Expand {
    #[command(flatten)]
    input: Input,
    /// A trace, or loop JSON
    #[arg(long, value_enum, default_value = "ir", ignore_case = true)]
    emit: Format,
    /// Write here instead of to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Ir,
    Loops,
}

impl Expand {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let subject = self.input.load()?;
        match self.emit {
            Format::Ir => self.trace(&subject, output),
            Format::Loops => self.loops(&subject, output),
        }
    }

    /// As text, since JSON cannot hold every path.
    fn file(&self) -> Option<String> {
        self.output.as_ref().map(|path| path.display().to_string())
    }

    fn write(&self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        match &self.output {
            Some(path) => write_atomically(path, write),
            None => write(&mut std::io::stdout().lock()),
        }
    }

    fn trace(&self, subject: &Subject, output: Output) -> Result<ExitCode> {
        let counts = rung::counts(subject)?;
        limits::allow_expansion(&counts.expansion_steps())?;
        let mut result = json!({ "instructions": counts.instructions().to_string(), "file": self.file() });
        if output.json && self.output.is_none() {
            limits::allow_in_memory(&counts.expansion_steps())?;
            let mut trace = Vec::new();
            write_trace(subject, &mut trace)?;
            result["trace"] = String::from_utf8_lossy(&trace).into();
        } else {
            self.write(|out| write_trace(subject, out))?;
        }
        output.print(|| result, String::new)
    }

    fn loops(&self, subject: &Subject, output: Output) -> Result<ExitCode> {
        let (export, own) = (loops::export(&*subject.program()?)?, rung::score(subject, Model::Grid)?.cost());
        let exported = export.score.cost();
        self.write(|out| out.write_all(export.text.as_bytes()).and_then(|()| out.flush()).map_err(write_failure))?;
        let rewrites: Vec<_> = export.rewrites.iter().map(|rewrite| rewrite.description()).collect();
        let mut text: String = rewrites.iter().map(|rewrite| format!("rewritten: {rewrite}\n")).collect();
        text += &format!(
            "the export costs {} fJ and {} cycles on the grid",
            grouped(&exported.energy),
            grouped(&exported.time)
        );
        text += &match exported == own {
            true => ", as the program does\n".to_owned(),
            false => {
                format!("; the program itself costs {} fJ and {} cycles\n", grouped(&own.energy), grouped(&own.time))
            }
        };
        // The document is then the one object on standard output.
        if self.output.is_none() {
            return std::io::stderr().write_all(text.as_bytes()).map(|()| ExitCode::SUCCESS).map_err(write_failure);
        }
        let json = || joined([totals::json(&export.score), json!({ "rewrites": rewrites, "file": self.file() })]);
        output.print(json, || text)
    }
}
