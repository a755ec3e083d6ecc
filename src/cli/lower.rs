use super::options::Input;
use super::output::Output;
use rung::{Cause, Result};
use std::process::ExitCode;

/// Print the code that a program compiles to, or how its loops map to a GPU
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rung lower schedules/examples/panel.rung -p n=4096 --emit ptx\n  \
    rung lower schedules/examples/ldl.rung -p n=512 --explain")]
pub struct Lower {
    #[command(flatten)]
    program: Input,
    /// [default: llvm, or ptx with --explain]
    #[arg(long, value_enum)]
    emit: Option<Emit>,
    /// In place of the PTX, say how each loop was mapped, and what keeps each serial one so
    #[arg(long)]
    explain: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Emit {
    /// LLVM IR for this machine
    Llvm,
    /// PTX for sm_80, after its launch plan
    Ptx,
    /// The loop nests that become the LLVM IR
    HostNests,
    /// The loop nests that become the PTX
    GpuNests,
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
mod with_llvm {
    use super::super::output::{grouped, table};
    use super::*;
    use rung::kernels::Host;
    use rung::kernels::gpu::{Device, KernelReport, LoopReport, Reason};
    use rung::lang::source::Sources;
    use serde_json::{Value, json};

    impl Lower {
        pub fn run(self, output: Output) -> Result<ExitCode> {
            let emit = self.emit.unwrap_or(if self.explain { Emit::Ptx } else { Emit::Llvm });
            if self.explain && emit != Emit::Ptx {
                return Err(Cause::Usage
                    .error("`--explain` describes the GPU's kernels")
                    .hint("give it alone, or with `--emit ptx`"));
            }
            let subject = self.program.load()?;
            subject.known_word()?;
            let (program, sources) = (subject.program()?, subject.sources());
            let code = match emit {
                Emit::Llvm => Host::plan(&program, Default::default())?.llvm()?,
                Emit::HostNests => Host::plan(&program, Default::default())?.nests(),
                Emit::GpuNests => Device::plan(&program)?.nests(),
                Emit::Ptx => {
                    let device = Device::plan(&program)?;
                    if self.explain {
                        return output.print(|| plan_json(&device, sources), || explanation(&device, sources));
                    }
                    let (ptx, plan) = (device.ptx(), plan_text(&device));
                    let json = || {
                        let mut json = plan_json(&device, sources);
                        json["code"] = ptx.clone().into();
                        json
                    };
                    return output
                        .print(json, || plan.lines().map(|line| format!("// {line}\n")).collect::<String>() + &ptx);
                }
            };
            output.print(|| json!({ "code": code }), || code.clone())
        }
    }

    fn plan_text(device: &Device) -> String {
        let (launches, bytes) = (grouped(device.launches()), grouped(device.bytes()));
        format!("Launches: {launches}. Bytes on the card: {bytes}.\n{}", device.steps())
    }

    fn explanation(device: &Device, sources: &Sources) -> String {
        let loops = |loops: &[LoopReport]| {
            let row = |report: &LoopReport| {
                let place = sources.locate(report.span);
                let file = rung::escape::line(place.file);
                vec![
                    format!("  {file}:{}:{}", place.line, place.column()),
                    format!("{} trips", grouped(report.trips)),
                    report.to_string(),
                ]
            };
            table("<><", loops.iter().map(row))
        };
        let total: f64 = device.kernels().map(|kernel| kernel.work * kernel.launches as f64).sum();
        let mut text = plan_text(device) + &loops(device.host_loops());
        for kernel in device.kernels() {
            let percent = |work: f64| 100.0 * work * kernel.launches as f64 / total.max(1.0);
            text += &format!(
                "\n{}: {} blocks of {} threads, {} bytes shared; {:.1}% of the work, {:.1}% on a lone thread\n{}",
                kernel.name,
                grouped(kernel.blocks),
                kernel.threads,
                grouped(kernel.shared_bytes),
                percent(kernel.work),
                percent(kernel.lone_work),
                loops(&kernel.loops)
            );
        }
        text
    }

    fn plan_json(device: &Device, sources: &Sources) -> Value {
        let each_loop = |report: &LoopReport| {
            let place = sources.locate(report.span);
            json!({
                "file": place.file,
                "line": place.line,
                "column": place.column(),
                "trips": report.trips.to_string(),
                "role": format!("{:?}", report.role).to_lowercase(),
                "parallel": report.serial.is_none(),
                "dependence": if let Some(Reason::Buffer(name)) = &report.serial { Some(&**name) } else { None },
                "text": report.to_string(),
            })
        };
        let kernel = |kernel: &KernelReport| {
            json!({
                "name": kernel.name,
                "launches": kernel.launches.to_string(),
                "blocks": kernel.blocks,
                "threads": kernel.threads,
                "shared_bytes": kernel.shared_bytes,
                "estimated_instructions": kernel.work,
                "estimated_on_a_lone_thread": kernel.lone_work,
                "loops": kernel.loops.iter().map(each_loop).collect::<Vec<_>>(),
            })
        };
        json!({
            "launches": device.launches().to_string(),
            "bytes": device.bytes().to_string(),
            "steps": device.steps().lines().collect::<Vec<_>>(),
            "host_loops": device.host_loops().iter().map(each_loop).collect::<Vec<_>>(),
            "kernels": device.kernels().map(kernel).collect::<Vec<_>>(),
        })
    }
}
