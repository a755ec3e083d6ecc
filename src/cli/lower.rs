use super::options::Input;
use super::output::Output;
use rung::Result;
use std::process::ExitCode;

/// Print the code that a program compiles to
#[derive(clap::Args)]
pub struct Lower {
    #[command(flatten)]
    program: Input,
    #[arg(long, value_enum, default_value = "llvm")]
    emit: Emit,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Emit {
    /// LLVM IR for this machine
    Llvm,
    /// The loop nests of the kernels for this machine
    Nests,
}

impl Lower {
    #[cfg(not(feature = "llvm"))]
    pub fn run(self, _: Output) -> Result<ExitCode> {
        Err(rung::Cause::Usage.error("this build cannot compile programs").hint("build with `--features llvm`"))
    }

    #[cfg(feature = "llvm")]
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let subject = self.program.load()?;
        let host = rung::kernels::Host::plan(&*subject.program()?, Default::default())?;
        let code = match self.emit {
            Emit::Llvm => host.llvm(),
            Emit::Nests => host.nests(),
        };
        output.print(|| serde_json::json!({ "code": code }), || code.clone())
    }
}
