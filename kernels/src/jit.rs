//! Machine code in this process. Routines are compiled on all cores, then linked by LLVM's ORC.

use crate::analysis::work;
use crate::emit::{Entry, Nans, Options, Routine, Target};
use crate::ir::Unit;
use crate::layout::Layout;
use crate::{llvm, threads};
use inkwell::llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use inkwell::llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use inkwell::llvm_sys::orc2::lljit::*;
use rayon::prelude::*;
use rung_lang::{Cause, Result};
use std::ffi::{CStr, CString};
use std::ptr::null_mut;

/// Instructions in one module: enough to outweigh its set-up, and few enough to keep every core busy.
const MODULE_SIZE: usize = 1500;

/// The arena, the input and the output of one run.
#[derive(Clone, Copy)]
pub struct Memory(pub *mut u32, pub *const u32, pub *mut u32);

// SAFETY: kernels that run at once write different cells, as the dependence analysis has shown.
unsafe impl Send for Memory {}
unsafe impl Sync for Memory {}

type Kernel = unsafe extern "C" fn(*mut u32, *const u32, *mut u32, *const i64);

pub struct Jit {
    session: LLVMOrcLLJITRef,
    kernels: Vec<Kernel>,
}

// SAFETY: the session is touched only to dispose of it.
unsafe impl Send for Jit {}
unsafe impl Sync for Jit {}

impl Jit {
    /// Only hot routines are optimised. Kernels come in the order of their numbers.
    pub fn new(unit: &Unit, layout: &Layout, routines: &[Routine], nans: Nans) -> Result<Jit> {
        let mut modules: Vec<(bool, usize, Vec<Routine>)> = Vec::new();
        for &routine @ Routine { hot: optimised, .. } in routines {
            let size = work::size(routine.body) * if optimised { 8 } else { 1 };
            match modules.iter_mut().rfind(|module| module.0 == optimised).filter(|module| module.1 < MODULE_SIZE) {
                Some((_, total, routines)) => (*total += size, routines.push(routine)).0,
                None => modules.push((optimised, size, vec![routine])),
            }
        }
        modules.sort_by_key(|module| std::cmp::Reverse(module.1));
        let compile = |&(optimised, _, ref routines): &(bool, usize, Vec<Routine>)| {
            llvm::code(unit, layout, routines, Options { target: Target::Host, nans, optimised })
        };
        let objects: Vec<_> = threads::install(|| modules.iter().par_bridge().map(compile).collect());
        let kernels = routines.iter().filter(|routine| !matches!(routine.entry, Entry::Function(_))).count();
        Jit::link(&objects, kernels)
    }

    fn link(objects: &[Vec<u8>], kernels: usize) -> Result<Jit> {
        llvm::initialise();
        let mut session = null_mut();
        // SAFETY: the calls follow LLVM's C interface, and each symbol was emitted with the signature `Kernel`.
        unsafe {
            checked(LLVMOrcCreateLLJIT(&raw mut session, null_mut()))?;
            let mut jit = Jit { session, kernels: Vec::new() };
            for object in objects {
                let copy =
                    LLVMCreateMemoryBufferWithMemoryRangeCopy(object.as_ptr().cast(), object.len(), c"".as_ptr());
                checked(LLVMOrcLLJITAddObjectFile(session, LLVMOrcLLJITGetMainJITDylib(session), copy))?;
            }
            for kernel in 0..kernels {
                let (name, mut address) = (CString::new(Entry::Slice(kernel).name()).expect("no zero byte"), 0);
                checked(LLVMOrcLLJITLookup(session, &raw mut address, name.as_ptr()))?;
                jit.kernels.push(std::mem::transmute::<usize, Kernel>(address as usize));
            }
            Ok(jit)
        }
    }

    /// # Safety
    /// `memory` has the sizes of the kernel's unit and layout, and `arguments` are as its `Entry` describes.
    pub unsafe fn call(&self, kernel: usize, memory: Memory, arguments: &[i64]) {
        unsafe { self.kernels[kernel](memory.0, memory.1, memory.2, arguments.as_ptr()) }
    }
}

impl Drop for Jit {
    fn drop(&mut self) {
        // SAFETY: no kernel outlives the borrow in `call`.
        let _ = unsafe { checked(LLVMOrcDisposeLLJIT(self.session)) };
    }
}

/// # Safety
/// `error` is null or an error that has not been consumed.
unsafe fn checked(error: LLVMErrorRef) -> Result<()> {
    if error.is_null() {
        return Ok(());
    }
    unsafe {
        let text = LLVMGetErrorMessage(error);
        let message = format!("LLVM cannot load the compiled program: {}", CStr::from_ptr(text).to_string_lossy());
        LLVMDisposeErrorMessage(text);
        Err(Cause::Unsupported.error(message).hint("use `--backend interp`"))
    }
}
