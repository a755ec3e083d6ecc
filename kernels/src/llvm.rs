//! Optimisation and code generation.

use crate::analysis::work;
use crate::emit::{self, Options, Routine, Target};
use crate::ir::Unit;
use crate::layout::Layout;
use inkwell::OptimizationLevel;
use inkwell::attributes::AttributeLoc;
use inkwell::context::Context;
use inkwell::llvm_sys::core::{LLVMBuildFreeze, LLVMGetOperand, LLVMIsAFCmpInst, LLVMIsConstant, LLVMSetOperand};
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{self, CodeModel, FileType, InitializationConfig, RelocMode, TargetMachine, TargetTriple};
use inkwell::values::{AsValueRef, InstructionOpcode};
use rung_lang::{Cause, Result};
use std::sync::Once;

/// Instructions in a module that holds a whole program. LLVM takes some kilobytes for each.
const MODULE_SIZE: usize = 500_000;

/// Loops arrive vectorised and unrolled, so all that is left is to keep values in registers.
const HOST_PASSES: &str = "function(sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,\
    loop-mssa(licm),early-cse<memssa>,dse,simplifycfg)";

/// Loading the lanes one by one is faster than x86's own gather and scatter.
const HOST_TUNING: &str = if cfg!(target_arch = "x86_64") { ",+prefer-no-gather,+prefer-no-scatter" } else { "" };

pub fn initialise() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        targets::Target::initialize_native(&InitializationConfig::default()).expect("LLVM knows this processor");
        targets::Target::initialize_nvptx(&InitializationConfig::default());
    });
}

/// The 32-bit lanes in one of the host's vector registers, and how many such registers it has.
pub fn host_vectors() -> (u32, u32) {
    let features = TargetMachine::get_host_cpu_features().to_string();
    let has = |feature: &str| features.split(',').any(|other| other == feature);
    match (has("+avx512f"), has("+avx2")) {
        (true, _) => (16, 32),
        (_, true) => (8, 16),
        _ => (4, 16),
    }
}

/// Refuses routines that are too many for one module.
pub fn check_size(routines: &[Routine]) -> Result<()> {
    let size: usize = routines.iter().map(|routine| work::size(routine.body)).sum();
    if size <= MODULE_SIZE {
        return Ok(());
    }
    let error =
        Cause::Limit.error(format!("lowered, this program has {size} instructions, and may have {MODULE_SIZE}"));
    Err(error.hint("write loops in place of long `unroll`s, or run it with `--backend interp` or `cpu`"))
}

pub fn text(unit: &Unit, layout: &Layout, routines: &[Routine], options: Options) -> String {
    with_module(unit, layout, routines, options, |module, _| module.to_string())
}

/// An object file for the host, or PTX.
pub fn code(unit: &Unit, layout: &Layout, routines: &[Routine], options: Options) -> Vec<u8> {
    with_module(unit, layout, routines, options, |module, machine| {
        let kind = if options.target == Target::Ptx { FileType::Assembly } else { FileType::Object };
        let buffer = machine.write_to_memory_buffer(module, kind).expect("the module is valid");
        buffer.as_slice().to_vec()
    })
}

fn with_module<R>(
    unit: &Unit,
    layout: &Layout,
    routines: &[Routine],
    options: Options,
    finish: impl FnOnce(&Module, &TargetMachine) -> R,
) -> R {
    let (context, machine) = (Context::create(), machine(options));
    let module = emit::module(&context, unit, layout, routines, options);
    module.set_triple(&machine.get_triple());
    module.set_data_layout(&machine.get_target_data().get_data_layout());
    let (cpu, features) = (machine.get_cpu(), machine.get_feature_string());
    let attributes = [("target-cpu", cpu.to_string_lossy()), ("target-features", features.to_string_lossy())];
    for function in module.get_functions().filter(|function| function.count_basic_blocks() > 0) {
        for (key, value) in &attributes {
            function.add_attribute(AttributeLoc::Function, context.create_string_attribute(key, value));
        }
    }
    let passes = match options.target {
        Target::Ptx => Some("default<O3>"),
        Target::Host => options.optimised.then_some(HOST_PASSES),
    };
    if let Some(passes) = passes {
        let settings = PassBuilderOptions::create();
        settings.set_loop_unrolling(false);
        settings.set_loop_vectorization(false);
        settings.set_loop_slp_vectorization(false);
        module.run_passes(passes, &machine, settings).expect("the passes exist");
    }
    // The minimum of x86 is itself a comparison and a selection.
    if options.target == Target::Ptx || !cfg!(target_arch = "x86_64") {
        keep_selections(&module);
    }
    finish(&module, &machine)
}

/// The code generator takes `x < 0 ? x : 0` for a minimum, which gives −0 for −0. It does so only where one side is a
/// constant, and not if the test is frozen.
fn keep_selections(module: &Module) {
    let builder = module.get_context().create_builder();
    let blocks = module.get_functions().flat_map(|function| function.get_basic_blocks());
    let instructions = blocks.flat_map(|block| block.get_instructions());
    for selection in instructions.filter(|instruction| instruction.get_opcode() == InstructionOpcode::Select) {
        builder.position_before(&selection);
        let selection = selection.as_value_ref();
        // SAFETY: a selection has three operands, and its frozen test has the test's type. inkwell cannot freeze.
        unsafe {
            let [test, arms @ ..] = [0, 1, 2].map(|at| LLVMGetOperand(selection, at));
            if !LLVMIsAFCmpInst(test).is_null() && arms.into_iter().any(|arm| LLVMIsConstant(arm) != 0) {
                LLVMSetOperand(selection, 0, LLVMBuildFreeze(builder.as_mut_ptr(), test, c"".as_ptr()));
            }
        }
    }
}

fn machine(options: Options) -> TargetMachine {
    initialise();
    let (triple, cpu, features) = match options.target {
        Target::Host => (
            TargetMachine::get_default_triple(),
            TargetMachine::get_host_cpu_name().to_string(),
            TargetMachine::get_host_cpu_features().to_string() + HOST_TUNING,
        ),
        Target::Ptx => (TargetTriple::create("nvptx64-nvidia-cuda"), "sm_80".into(), "+ptx70".into()),
    };
    let level = if options.optimised { OptimizationLevel::Default } else { OptimizationLevel::None };
    let target = targets::Target::from_triple(&triple).expect("the target is linked in");
    let machine = target.create_target_machine(&triple, &cpu, &features, level, RelocMode::PIC, CodeModel::Default);
    machine.expect("the target generates code")
}
