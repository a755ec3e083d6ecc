//! `rung lower`.

use super::table::table;
use super::{Position, Report};
use crate::judge::{Entry, a100_file};
use crate::support::count::Count;
use crate::support::figures::{grouped, grouped_figure, two_figures};
use crate::support::{escape, writing};
use crate::tasks::Task;
use rung_kernels::Host;
use rung_kernels::gpu::{self, Device, Interface, Reason};
use rung_lang::Result;
use rung_lang::source::Sources;
use serde::Serialize;
use std::path::Path;

const ESTIMATE_NOTE: &str = "Times are estimates for an H100, from a model that is fitted to two measured programs.";

/// What to show of a compiled program.
#[derive(Clone, Copy, PartialEq)]
pub enum Lowering {
    Llvm,
    HostNests,
    /// With its launch plan.
    Ptx,
    /// The same.
    Cuda,
    /// A Python file that runs the CUDA C.
    Submission,
    /// The plan, and how each loop was mapped.
    Explanation,
}

#[derive(Serialize)]
pub struct LowerReport {
    #[serde(flatten)]
    pub plan: Option<PlanReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    #[serde(flatten)]
    pub written: Option<Written>,
}

/// The file that has the text in place of the report.
#[derive(Serialize)]
pub struct Written {
    pub file: String,
    pub file_bytes: u64,
}

#[derive(Serialize)]
pub struct PlanReport {
    pub launches: Count,
    pub bytes: Count,
    pub estimated_microseconds: f64,
    pub steps: Vec<String>,
    pub host_loops: Vec<LoopReport>,
    pub kernels: Vec<KernelReport>,
}

#[derive(Serialize)]
pub struct KernelReport {
    pub name: String,
    pub launches: Count,
    pub blocks: u64,
    pub threads: u64,
    pub shared_bytes: u64,
    pub estimated_instructions: f64,
    pub estimated_on_a_lone_thread: f64,
    /// For one launch.
    pub estimated_microseconds: f64,
    pub loops: Vec<LoopReport>,
}

#[derive(Serialize)]
pub struct LoopReport {
    #[serde(flatten)]
    pub position: Position,
    pub trips: Count,
    pub role: String,
    pub parallel: bool,
    pub dependence: Option<String>,
    pub text: String,
}

impl LowerReport {
    pub fn make(entry: &Entry, lowering: Lowering) -> Result<LowerReport> {
        entry.subject.known_word()?;
        let program = entry.subject.program()?;
        let host = || Host::plan(&program, Default::default());
        let code = match lowering {
            Lowering::Llvm => host()?.llvm()?,
            Lowering::HostNests => host()?.nests(),
            Lowering::Submission if entry.task() == Some(Task::MNIST_A100) => a100_file(entry)?,
            Lowering::Submission => Device::plan(&program)?.launcher(Interface::Words)?,
            Lowering::Ptx | Lowering::Cuda | Lowering::Explanation => {
                let device = Device::plan(&program)?;
                let code = match lowering {
                    Lowering::Ptx => Some(device.ptx()),
                    Lowering::Cuda => Some(device.cuda()),
                    _ => None,
                };
                return Ok(LowerReport { plan: Some(PlanReport::new(&device, &program.sources)), code, written: None });
            }
        };
        Ok(LowerReport { plan: None, code: Some(code), written: None })
    }

    /// The same, with its text in a file.
    pub fn write(entry: &Entry, lowering: Lowering, path: &Path) -> Result<LowerReport> {
        writing::keep_apart(path, &entry.files())?;
        let report = LowerReport::make(entry, lowering)?;
        let text = report.text();
        writing::write_text(path, &text)?;
        let written = Written { file: path.display().to_string(), file_bytes: text.len() as u64 };
        Ok(LowerReport { code: None, written: Some(written), ..report })
    }
}

impl Report for LowerReport {
    fn text(&self) -> String {
        if let Some(Written { file, file_bytes }) = &self.written {
            return format!("Wrote {}, of {} bytes.\n", escape::line(file), grouped(file_bytes));
        }
        match (&self.plan, &self.code) {
            (Some(plan), Some(code)) => {
                plan.outline().lines().map(|line| format!("// {line}\n")).collect::<String>() + code
            }
            (Some(plan), None) => plan.explanation(),
            (None, code) => code.clone().unwrap_or_default(),
        }
    }
}

impl PlanReport {
    fn new(device: &Device, sources: &Sources) -> PlanReport {
        let loops = |loops: &[gpu::LoopReport]| loops.iter().map(|one| LoopReport::new(one, sources)).collect();
        let kernel = |(kernel, microseconds): (&gpu::KernelReport, f64)| KernelReport {
            name: kernel.name.clone(),
            launches: Count::of(kernel.launches),
            blocks: kernel.blocks,
            threads: kernel.threads.into(),
            shared_bytes: kernel.shared_bytes,
            estimated_instructions: kernel.work,
            estimated_on_a_lone_thread: kernel.lone_work,
            estimated_microseconds: microseconds,
            loops: loops(&kernel.loops),
        };
        let kernels: Vec<_> = device.kernels().zip(device.estimated_microseconds()).map(kernel).collect();
        PlanReport {
            launches: Count::of(device.launches()),
            bytes: Count::of(device.bytes()),
            estimated_microseconds: kernels.iter().map(|kernel| kernel.runs() * kernel.estimated_microseconds).sum(),
            steps: device.steps().lines().map(str::to_owned).collect(),
            host_loops: loops(device.host_loops()),
            kernels,
        }
    }

    fn outline(&self) -> String {
        let steps: String = self.steps.iter().map(|step| format!("{step}\n")).collect();
        format!("Launches: {}. Bytes on the card: {}.\n{steps}", self.launches, self.bytes)
    }

    fn explanation(&self) -> String {
        let total: f64 = self.kernels.iter().map(|kernel| kernel.estimated_instructions * kernel.runs()).sum();
        let mut text = self.outline() + &loop_table(&self.host_loops);
        for kernel in &self.kernels {
            let percent = |work: f64| 100.0 * work * kernel.runs() / total.max(1.0);
            text += &format!(
                "\n{}: {} blocks of {} threads, {} bytes shared; {:.1}% of the work, {:.1}% on a lone thread; \
                 about {} a launch\n{}",
                kernel.name,
                grouped(kernel.blocks),
                kernel.threads,
                grouped(kernel.shared_bytes),
                percent(kernel.estimated_instructions),
                percent(kernel.estimated_on_a_lone_thread),
                time_text(kernel.estimated_microseconds),
                loop_table(&kernel.loops)
            );
        }
        text + &format!("\nAbout {} in all. {ESTIMATE_NOTE}\n", time_text(self.estimated_microseconds))
    }
}

impl KernelReport {
    fn runs(&self) -> f64 {
        self.launches.0.to_f64().value()
    }
}

fn time_text(microseconds: f64) -> String {
    let (amount, unit) = if microseconds < 1e3 { (microseconds, "µs") } else { (microseconds / 1e3, "ms") };
    format!("{} {unit}", grouped_figure(&two_figures(amount)))
}

impl LoopReport {
    fn new(report: &gpu::LoopReport, sources: &Sources) -> LoopReport {
        LoopReport {
            position: Position::of(sources.locate(report.span)),
            trips: Count::of(report.trips),
            role: format!("{:?}", report.role).to_lowercase(),
            parallel: report.serial.is_none(),
            dependence: if let Some(Reason::Buffer(name)) = &report.serial { Some(name.to_string()) } else { None },
            text: report.to_string(),
        }
    }
}

fn loop_table(loops: &[LoopReport]) -> String {
    let row = |LoopReport { position, trips, text, .. }: &LoopReport| {
        let place = format!("  {}:{}:{}", escape::line(&position.file), position.line, position.column);
        [place, format!("{trips} trips"), text.clone()]
    };
    table("<><", loops.iter().map(row))
}
