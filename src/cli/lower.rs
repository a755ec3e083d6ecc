use super::options::Input;
use super::output::Output;
use rung::{Cause, Result};
use std::path::PathBuf;
use std::process::ExitCode;

/// Print the code that a program compiles to, or how its loops map to a GPU
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rung lower schedules/examples/panel.rung -p n=4096 --emit ptx\n  \
    rung lower schedules/examples/ldl.rung -p n=512 --explain\n  \
    rung lower schedules/mnist/a100-1.yaml --emit submission -o a100_1.py")]
pub struct Lower {
    #[command(flatten)]
    program: Input,
    /// [default: llvm, or ptx with --explain]
    #[arg(long, value_enum)]
    emit: Option<Emit>,
    /// In place of the code, say how each loop was mapped, what keeps each serial one so, and the estimated times
    #[arg(long)]
    explain: bool,
    /// Write here instead of to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Emit {
    /// LLVM IR for this machine
    Llvm,
    /// PTX for sm_80, after its launch plan
    Ptx,
    /// The same kernels as CUDA C
    #[value(alias = "gpu-nests")]
    Cuda,
    /// A Python file that runs that CUDA C through torch; for `mnist_a100`, an entry of its competition
    Submission,
    /// The loop nests that become the LLVM IR
    HostNests,
}

#[cfg(not(feature = "llvm"))]
pub fn needs_llvm() -> rung::Diagnostic {
    Cause::Usage.error("this build cannot compile programs").hint("build with `--features llvm`")
}

#[cfg(not(feature = "llvm"))]
impl Lower {
    pub fn run(self, _: Output) -> Result<ExitCode> {
        Err(needs_llvm())
    }
}

#[cfg(feature = "llvm")]
impl Lower {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        use rung::report::lower::{LowerReport, Lowering};

        let lowering = match (self.emit, self.explain) {
            (None | Some(Emit::Ptx | Emit::Cuda), true) => Lowering::Explanation,
            (Some(_), true) => {
                let error = Cause::Usage.error("`--explain` describes the GPU's kernels");
                return Err(error.hint("give it alone, or with `--emit ptx`"));
            }
            (None | Some(Emit::Llvm), false) => Lowering::Llvm,
            (Some(Emit::Ptx), false) => Lowering::Ptx,
            (Some(Emit::HostNests), false) => Lowering::HostNests,
            (Some(Emit::Cuda), false) => Lowering::Cuda,
            (Some(Emit::Submission), false) => Lowering::Submission,
        };
        let entry = self.program.streamed()?;
        match &self.output {
            Some(path) => output.show(&LowerReport::write(&entry, lowering, path)?),
            None => output.show(&LowerReport::make(&entry, lowering)?),
        }
    }
}
