//! Runs a plan on a card, through the CUDA driver.

use super::driver::{self, SIMULATION_HINT};
use super::{Device, GRAPH_LAUNCHES};
use crate::emit::Nans;
use crate::ir::{INPUT, OUTPUT};
use crate::run::{self, Attempt, Outcome, Statuses};
use cudarc::driver::sys::{self, CUdevice_attribute, CUresult};
use cudarc::driver::{
    CudaContext, CudaFunction, CudaGraph, CudaSlice, CudaStream, DriverError, LaunchConfig, PushKernelArg,
};
use cudarc::nvrtc::Ptx;
use rung_lang::{Cause, Diagnostic, Result};
use std::sync::Arc;

const MEBIBYTE: u64 = 1 << 20;
/// The kernels are for `sm_80`.
const LEAST_MAJOR_VERSION: i32 = 8;
const SMALLER_HINT: &str = "use smaller parameters, or `--backend cpu`";

type Driven<T> = std::result::Result<T, DriverError>;

/// The first card that CUDA shows. `CUDA_VISIBLE_DEVICES` picks another.
pub struct Card {
    pub name: String,
    /// As NVML writes it.
    pub uuid: String,
    stream: Arc<CudaStream>,
}

/// A program on a card, with its memory.
pub struct Loaded {
    device: Device,
    stream: Arc<CudaStream>,
    /// For each way of treating NaNs that has been needed.
    code: [Option<Code>; 2],
    /// The way that gave the last result.
    last: Nans,
    arena: CudaSlice<u32>,
    input: CudaSlice<u32>,
    output: CudaSlice<u32>,
}

struct Code {
    /// Comes first, to be dropped before the functions that it launches.
    graph: Option<CudaGraph>,
    functions: Vec<CudaFunction>,
}

// SAFETY: a graph may be used from any thread, by one at a time, and every method here that does
// takes `&mut self`.
#[allow(unsafe_code)]
unsafe impl Send for Loaded {}

fn failure(error: DriverError) -> Diagnostic {
    let message = match error.0 {
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => {
            return Cause::Limit.error("the card has too little free memory").hint(SMALLER_HINT);
        }
        CUresult::CUDA_ERROR_NO_DEVICE => "the CUDA driver finds no card".to_owned(),
        code => format!("the CUDA driver fails with {code:?}"),
    };
    Cause::Unsupported.error(message).hint(SIMULATION_HINT)
}

impl Card {
    pub fn open() -> Result<Card> {
        driver::check()?;
        let context = CudaContext::new(0).map_err(failure)?;
        let name = context.name().map_err(failure)?;
        let (major, minor) = context.compute_capability().map_err(failure)?;
        if major < LEAST_MAJOR_VERSION {
            let needs = "the kernels need sm_80 or newer";
            let message = format!("the {name} is sm_{major}{minor}, and {needs}");
            return Err(Cause::Unsupported.error(message));
        }
        let bytes = context.uuid().map_err(failure)?.bytes;
        let hex: String = bytes.iter().map(|&byte| format!("{:02x}", byte as u8)).collect();
        let groups = [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]];
        let uuid = format!("GPU-{}", groups.join("-"));
        // SAFETY: all work goes through one stream. Events would break the capture of a graph.
        #[allow(unsafe_code)]
        unsafe {
            context.disable_event_tracking()
        };
        Ok(Card { name, uuid, stream: context.new_stream().map_err(failure)? })
    }

    pub fn load(&self, device: Device) -> Result<Loaded> {
        self.check_room(&device)?;
        let stream = self.stream.clone();
        let unit = &device.unit;
        let zeros = |words: usize| stream.alloc_zeros::<u32>(words.max(1)).map_err(failure);
        let mut arena = zeros(device.layout.words())?;
        let input = zeros(unit.array(INPUT).words as usize)?;
        let output = zeros(unit.array(OUTPUT).words as usize)?;
        for (offset, contents) in device.layout.constants(unit) {
            if !contents.is_empty() {
                let mut place = arena.slice_mut(offset..offset + contents.len());
                stream.memcpy_htod(contents, &mut place).map_err(failure)?;
            }
        }
        Ok(Loaded { device, stream, code: [None, None], last: Nans::Watched, arena, input, output })
    }

    fn check_room(&self, device: &Device) -> Result<()> {
        use CUdevice_attribute::*;
        let context = self.stream.context();
        let attribute = |which| context.attribute(which).map_err(failure);
        let multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?;
        let threads_on_each = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?;
        let local = device.local_bytes() * multiprocessors as u64 * threads_on_each as u64;
        let needed = device.array_bytes() + local;
        let (free, _total) = context.mem_get_info().map_err(failure)?;
        if needed <= free as u64 {
            return Ok(());
        }
        let mut message = format!("this program needs {} MiB", needed.div_ceil(MEBIBYTE));
        if local > 0 {
            let mebibytes = local.div_ceil(MEBIBYTE);
            message += &format!(", of which {mebibytes} are its threads' local memory");
        }
        message += &format!(", and the {} has {} MiB free", self.name, free as u64 / MEBIBYTE);
        Err(Cause::Limit.error(message).hint(SMALLER_HINT))
    }
}

impl Loaded {
    pub fn device(&self) -> &Device {
        &self.device
    }

    pub fn run(&mut self, input: &[u32]) -> Result<Outcome> {
        let word = self.device.unit.word;
        let words = self.device.input_words();
        run::run(word, words, input, |input, nans| self.attempt(input, nans).map_err(failure))
    }

    /// Repeats the last run, on the input that is already on the card, and waits for the end.
    pub fn replay(&mut self, runs: u64) -> Result<()> {
        for _ in 0..runs {
            self.start().map_err(failure)?;
        }
        self.stream.synchronize().map_err(failure)
    }

    /// What the last run or replay left.
    pub fn output(&mut self) -> Result<Vec<u32>> {
        Ok(self.results().map_err(failure)?.output)
    }

    fn attempt(&mut self, input: &[u32], nans: Nans) -> Driven<Attempt> {
        if self.code[nans as usize].is_none() {
            self.code[nans as usize] = Some(self.compile(nans)?);
        }
        self.last = nans;
        self.stream.memcpy_htod(&[0u32; 2][..], &mut self.arena)?;
        if !input.is_empty() {
            self.stream.memcpy_htod(input, &mut self.input)?;
        }
        self.start()?;
        self.results()
    }

    fn results(&self) -> Driven<Attempt> {
        let mut output = self.stream.clone_dtoh(&self.output)?;
        let status = self.stream.clone_dtoh(&self.arena.slice(..2))?;
        self.stream.synchronize()?;
        output.truncate(self.device.unit.array(OUTPUT).words as usize);
        Ok(Attempt { output, status: Statuses::of(&status) })
    }

    fn compile(&self, nans: Nans) -> Driven<Code> {
        let ptx = match nans {
            Nans::Watched => self.device.ptx(),
            Nans::Exact => self.device.ptx_with(nans),
        };
        let module = self.stream.context().load_module(Ptx::from_src(ptx))?;
        let functions = self.device.kernels().map(|kernel| module.load_function(&kernel.name));
        let mut code = Code { graph: None, functions: functions.collect::<Driven<_>>()? };
        if (1..=GRAPH_LAUNCHES).contains(&self.device.launches()) {
            self.stream.synchronize()?;
            let mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
            self.stream.begin_capture(mode)?;
            // The capture must end even if a launch fails.
            let launched = self.launch_each(&code);
            let graph = self.stream.end_capture(sys::CUgraphInstantiate_flags(0));
            code.graph = launched.and(graph)?;
        }
        Ok(code)
    }

    fn start(&self) -> Driven<()> {
        let code = self.code[self.last as usize].as_ref().expect("a run comes before any replay");
        code.graph.as_ref().map_or_else(|| self.launch_each(code), CudaGraph::launch)
    }

    fn launch_each(&self, code: &Code) -> Driven<()> {
        self.device.plan.walk(&self.device.unit, &mut |id, values| {
            let kernel = &self.device.plan.kernels[id];
            let mut launch = self.stream.launch_builder(&code.functions[id]);
            launch.arg(&self.arena).arg(&self.input).arg(&self.output);
            for parameter in &kernel.parameters {
                launch.arg(&values[parameter.index()]);
            }
            let shape = LaunchConfig {
                grid_dim: (kernel.report.blocks as u32, 1, 1),
                block_dim: (kernel.report.threads, 1, 1),
                shared_mem_bytes: 0,
            };
            // SAFETY: the arguments are the kernel's parameters, and a checked program stays inside
            // its arrays.
            #[allow(unsafe_code)]
            unsafe { launch.launch(shape) }?;
            Ok(())
        })
    }
}
